"""What visitors and workers do while something that they depend on is away."""

import shutil
import socket
from types import SimpleNamespace

import pytest
from django.core import mail as django_mail
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection

from portal import blobs, mail
from portal.accounts.tokens import issue_token
from portal.drafts.models import Draft
from portal.lifecycle import verdicts
from portal.models import Mail
from portal.stores.choice import storage_for
from portal.submissions.models import Evaluation, Worker
from tests import factories, tiny

pytestmark = pytest.mark.django_db


@pytest.fixture
def suite():
    return factories.make_real_suite(tasks=["alpha"])


@pytest.fixture
def evaluation(suite):
    factories.submit(factories.make_user(), suite, {"alpha": tiny.CORRECT})
    return Evaluation.objects.get()


@pytest.fixture
def closed_port():
    """Ours, so that nobody else can listen on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def store_goes_down(settings, closed_port, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    env = {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret"}
    env["REXBENCH_STORE_URL"] = f"http://127.0.0.1:{closed_port}/bucket"
    return lambda: setattr(settings, "STORAGES", {**settings.STORAGES, "default": storage_for(env)})


def test_visitors_are_told_that_the_store_is_down(client, suite, store_goes_down):
    owner = factories.make_user()
    store_goes_down()
    upload = client.post(
        "/api/v1/drafts",
        {"suite": "toy", "files": SimpleUploadedFile("alpha.patch", tiny.CORRECT)},
        headers={"Authorization": f"Bearer {issue_token(owner, 'Tests')}"},
    )
    assert upload.status_code == 503
    assert upload.json()["detail"].startswith("The file store does not answer.")
    assert not Draft.objects.exists()
    page = client.get("/tasks/toy/alpha/kit-default.zip")
    assert page.status_code == 503
    assert "The file store does not answer." in page.text
    assert "127.0.0.1" not in page.text


def test_a_worker_without_its_store_gives_the_work_back_and_waits(
    evaluation, settings, store_goes_down
):
    runner, working = factories.make_runner(), settings.STORAGES
    runner.abilities.survey()
    store_goes_down()
    assert runner.run_next()
    assert not runner.run_next()
    evaluation.refresh_from_db()
    assert (evaluation.state, evaluation.attempt, evaluation.faults) == ("queued", 1, 0)

    settings.STORAGES = working
    assert runner.run_next()
    assert Evaluation.objects.get().outcome == "success"


def test_a_worker_with_a_full_disk_takes_no_work(evaluation, monkeypatch):
    runner = factories.make_runner()
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=1000))
        assert not runner.run_next()
    runner.report()
    assert Worker.objects.get().problem == "The disk is full."
    assert runner.run_next()


def test_a_damaged_patch_is_a_fault_and_no_verdict(own_store, evaluation):
    (own_store / blobs.name_of(evaluation.patch)).write_bytes(tiny.WRONG)
    factories.drain()
    evaluation.refresh_from_db()
    assert (evaluation.outcome, evaluation.faults) == ("", 1)
    assert "is damaged" in evaluation.attempts.get().fault


def test_a_result_that_can_never_be_stored_does_not_hold_the_worker(evaluation, monkeypatch):
    monkeypatch.setattr(verdicts, "finish", lambda *arguments: int("a mistake"))
    factories.drain()
    evaluation.refresh_from_db()
    assert (evaluation.state, evaluation.faults) == ("queued", 1)


def test_the_site_is_not_ready_without_its_database(client, monkeypatch):
    def fail():
        raise OperationalError("Connection refused")

    monkeypatch.setattr("portal.revision.current", fail)
    assert client.get("/healthz").status_code == 503


@pytest.mark.parametrize("path", ["/", "/api/v1/leaderboard?suite=rexbench"])
def test_a_cached_leaderboard_explains_that_the_database_is_down(client, path):
    def fail(*query):
        raise OperationalError("Connection refused")

    assert client.get(path).status_code == 200
    with connection.execute_wrapper(fail):
        response = client.get(path)
    assert response.status_code == 503
    assert "The database does not answer." in response.text


def test_mail_waits_for_the_mail_server(settings, closed_port):
    Mail.objects.create(to="a@example.org", subject="Two\nlines", body="Text", path="/page")
    working = settings.EMAIL_BACKEND
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", closed_port
    assert not mail.send_pending("https://site")

    settings.EMAIL_BACKEND = working
    assert mail.send_pending("https://site")
    [sent] = django_mail.outbox
    assert (sent.subject, sent.body) == ("[RExBench] Two lines", "Text\n\nhttps://site/page\n")
    assert not Mail.objects.exists()
