"""What is wrong with the host's disk is a fault, never an outcome."""

import json
import os
import subprocess

import pytest

from tests import servers, tiny

pytestmark = pytest.mark.full
SAVE = "python3 -c 'import numpy; numpy.save(\"x\", numpy.ones(10_000_000))'"
TEMPORARY = "head -c 80000000 /dev/zero >x || { rm x; exit 1; }"
PRETEND = "echo 'No space left on device' >&2; exit 1"


@pytest.fixture
def evaluate_on(tmp_path):
    """With a file system of these options for its work folder."""

    def run(options, script, limits=""):
        tiny.write_task(tmp_path / "tiny", rest=tiny.METRIC + limits)
        (tmp_path / "patch").write_bytes(tiny.script(f"{script}\necho score: 2"))
        (tmp_path / "work").mkdir()
        mount = f'mount -t tmpfs -o {options} disk work && exec "$@"'
        if os.geteuid():
            private = ["unshare", "--mount", "--map-current-user", "--keep-caps"]
            without_rights = ["setpriv", "--ambient-caps=-all", "--inh-caps=-all"]
        else:
            private, without_rights = ["unshare", "--mount"], []
        command = [*without_rights, *servers.PROGRAM, "evaluate", "tiny", "patch", "--json"]
        done = subprocess.run(
            [*private, "sh", "-c", mount, "sh", *command],
            cwd=tmp_path,
            env={**os.environ, "REXBENCH_WORK_DIR": str(tmp_path / "work")},
            stdout=subprocess.PIPE,
        )
        return json.loads(done.stdout)

    return run


@pytest.mark.parametrize(
    ("options", "script", "cause"),
    [
        ("size=60m", SAVE, "disk that holds"),
        ("size=60m", TEMPORARY, "disk that holds"),
        ("size=30g,nr_inodes=500", "touch {1..999} || exit 1", "disk that holds"),
        ("noexec", "true", "REXBENCH_WORK_DIR"),
    ],
)
def test_a_correct_patch_on_an_unfit_disk_has_no_verdict(evaluate_on, options, script, cause):
    answer = evaluate_on(options, script)
    assert answer["outcome"] is None
    assert cause in answer["error"]


def test_a_run_that_had_its_room_cannot_blame_the_disk(evaluate_on):
    assert evaluate_on("size=60m", PRETEND, '[limits]\ndisk = "20MB"')["outcome"] == "crashed"


def test_a_small_disk_excuses_no_other_crash(evaluate_on):
    assert evaluate_on("size=60m", "exit 1")["outcome"] == "crashed"
