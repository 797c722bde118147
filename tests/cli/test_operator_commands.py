import json
import os
import subprocess
import sys

import pytest

from portal.tasks import samples
from tests import tiny


@pytest.fixture
def rexbench(tmp_path):
    def run(*arguments, **env):
        env = {**os.environ, "REXBENCH_DATA_DIR": str(tmp_path / "data"), **env}
        for name in ("DJANGO_SETTINGS_MODULE", "DATABASE_URL"):
            env.pop(name, None)
        command = [sys.executable, "-m", "portal.cli", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    ("patch", "run", "code", "expected"),
    [
        (tiny.CORRECT, "", 0, {"outcome": "success", "final_success": True, "file_recall": 1}),
        (tiny.WRONG, "", 1, {"execution_success": True, "metrics": {"score": 3}}),
        (b"", "", 1, {"outcome": "empty_patch", "execution_success": False, "touched": []}),
        (tiny.CORRECT, 'image = "missing.sif"', 2, {"outcome": None}),
        (tiny.CORRECT, "unknown = 1", 2, {"outcome": None}),
    ],
)
def test_evaluate_answers_in_json_and_in_its_exit_code(
    rexbench, tmp_path, patch, run, code, expected
):
    tiny.write_task(tmp_path / "tiny", run=run)
    (tmp_path / "patch").write_bytes(patch)
    done = rexbench("evaluate", "tiny", "patch", "--json")
    assert done.returncode == code
    assert json.loads(done.stdout).items() >= expected.items()
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "data").exists()


def test_a_runs_output_cannot_drive_the_terminal(rexbench, tmp_path):
    tiny.write_task(tmp_path / "tiny")
    (tmp_path / "patch").write_bytes(tiny.script("printf 'a\\033]0;title\\007'; exit 1"))
    assert rexbench("evaluate", "tiny", "patch").stdout.startswith("a\ufffd]0;title\ufffd")


def test_a_task_goes_from_a_template_to_the_site(rexbench, tmp_path):
    assert rexbench("task", "new", "--from", "othello").returncode == 0
    assert "exists already" in rexbench("task", "new", "othello").stderr
    assert "replace FILL_IN" in rexbench("task", "check", "othello").stderr

    tiny.write_task(tmp_path / "tiny", targets=False)
    assert json.loads(rexbench("task", "calibrate", "tiny", "--json").stdout)["metrics"] == {
        "score": [2]
    }
    assert rexbench("task", "check", "tiny").returncode == 0
    added = rexbench("task", "add", "tiny", "--suite", "mine")
    assert (added.returncode, added.stdout) == (0, "tiny is active in the suite mine.\n")

    tiny.write_task(tmp_path / "tiny", gold=tiny.WRONG)
    refused = rexbench("task", "add", "tiny", "--suite", "mine", "--json")
    assert refused.returncode == 1
    assert "Gold gives wrong_result" in json.loads(refused.stdout)["problems"][0]


def test_health_says_in_plain_text_that_there_is_no_site_yet(rexbench):
    done = rexbench("health")
    assert done.returncode == 1
    assert "Start `rexbench serve`" in done.stdout
    assert "no such table" not in done.stdout
    assert "B free in" in done.stdout
    assert "\ufffd" not in done.stdout


def test_the_starter_suite_can_be_added_without_the_demo(rexbench):
    first, again = (rexbench("task", "add-starter") for _ in range(2))
    assert (first.returncode, again.returncode, first.stdout) == (0, 0, again.stdout)
    assert all(slug in first.stdout for slug in samples.task_slugs())


def test_an_account_is_added_once(rexbench):
    first, second = (rexbench("user", "add", "A@example.org", "--token") for _ in range(2))
    assert first.returncode == 0
    assert " " not in first.stdout.splitlines()[-1]
    assert (second.returncode, "already exists" in second.stderr) == (2, True)


def test_doctor_says_what_is_missing_and_how_to_get_it(rexbench, tmp_path):
    tiny.write_task(tmp_path / "tiny")
    healthy = json.loads(rexbench("doctor", "tiny", "--json").stdout)
    assert healthy["ok"]
    assert "all its limits enforced" in healthy["checks"][-1]["detail"]

    bare = rexbench("doctor", PATH=str(tmp_path))
    assert bare.returncode == 1
    for package in ("git", "redis-server", "bubblewrap"):
        assert f"apt-get install {package}" in bare.stdout
