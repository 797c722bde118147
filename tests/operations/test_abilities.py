"""What a worker reports about itself."""

import os

import pytest

from portal.lifecycle import versions
from portal.submissions.models import Worker
from tests import factories

pytestmark = pytest.mark.django_db


def reported(runner):
    runner.abilities.survey()
    runner.report()
    return Worker.objects.get()


def test_an_engine_that_is_installed_but_broken_is_not_listed(tmp_path, monkeypatch):
    for name in ("podman", "docker"):
        (tmp_path / name).write_text("#!/bin/sh\necho No engine runs. >&2\nexit 1\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    suite = factories.make_real_suite(tasks=[])
    task = factories.add_real_task(suite, "beta", run='image = "oci:localhost/any"')
    worker = reported(factories.make_runner())
    assert worker.backends == ["bubblewrap"]
    assert "No engine runs." in worker.obstacles[str(task.version_id)]


def test_what_is_no_longer_in_use_is_forgotten():
    suite, runner = factories.make_real_suite(tasks=["alpha"]), factories.make_runner()
    before = factories.add_real_task(suite, "beta", run='image = "assets:missing.sif"')
    assert list(reported(runner).obstacles) == [str(before.version_id)]

    mended = factories.add_real_task(suite, "beta")
    versions.set_retired(suite.tasks.get(slug="alpha"), True)
    worker = reported(runner)
    assert (worker.obstacles, worker.serves) == ({}, [mended.version_id])
