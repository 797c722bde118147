"""However a run ends, the outcome is right and nothing is left. Every hog here is bounded."""

import contextlib
import signal
import subprocess
import sys

import psutil
import pytest

from evaluator import workspace
from evaluator.errors import Fault, Stopped
from evaluator.evaluate import evaluate
from evaluator.sandbox import selftest
from evaluator.sandbox.backends import choose
from evaluator.verdict import Outcome
from tests import tiny
from tests.servers import alive, wait_for


@pytest.mark.parametrize("code", [1, 75, 97, 98, 125, 127, 137, 255])
def test_a_steps_exit_code_is_never_taken_for_a_fault(run, code):
    assert run(f"echo 'score: 2'; exit {code}").outcome is Outcome.CRASHED


@pytest.mark.parametrize("line", ["kill -KILL 0", "kill -KILL -1; exit 1", "kill -INT 1 $$"])
def test_a_step_that_signals_everything_has_only_crashed(run, line):
    assert run(line).outcome is Outcome.CRASHED


def test_a_step_starts_with_no_signal_ignored(run):
    assert run("grep SigIgn /proc/self/status").log.split() == ["SigIgn:", "0" * 16]


def test_later_steps_do_not_run_after_a_failure(run):
    verdict = run("exit 3", steps='["bash run.sh", "echo second"]')
    assert verdict.outcome is Outcome.CRASHED
    assert "second" not in verdict.log


@pytest.mark.parametrize("loop", ["while :; do :; done", "yes", "kill -STOP $$"])
def test_an_endless_run_times_out_with_all_its_descendants(run, sleeper, loop):
    verdict = run(f"trap '' TERM; setsid {sleeper} &\n{loop}", run="timeout_seconds = 0.5")
    assert verdict.outcome is Outcome.TIMEOUT
    assert not sleeper.running()


def test_a_detached_child_neither_holds_up_the_verdict_nor_outlives_it(run, sleeper):
    verdict = run(f"(setsid nohup {sleeper} &); sleep 0.1; echo 'score: 2'")
    assert verdict.outcome is Outcome.SUCCESS
    assert not sleeper.running()


HOGS = {
    "memory": ('memory = "50MB"', "python3 -c 'import time; x = b\"x\" * 10**8; time.sleep(300)'"),
    "memory in a burst": (
        'memory = "20MB"',
        "python3 -c 'import time; x = b\"x\" * 4 * 10**8; time.sleep(300)'",
    ),
    "memory over many processes": (
        'memory = "50MB"',
        "for i in 1 2 3 4; do python3 -c 'import time; x=b\"x\"*2*10**7; time.sleep(300)' & done",
    ),
    "memory in /dev/shm": ('memory = "20MB"', "head -c 30000000 /dev/zero >/dev/shm/x"),
    "processes": ("processes = 16", "for i in {1..40}; do SLEEP & done"),
    "disk": ('disk = "5MB"', "for i in {1..20}; do head -c 1000000 /dev/zero >f$i; done"),
    "disk in /tmp": ('disk = "5MB"', "head -c 50000000 /dev/zero >/tmp/x"),
    "disk in a locked folder": (
        'disk = "5MB"',
        "mkdir d; exec 3>d/x; chmod 0 d; head -c 8000000 /dev/zero >&3",
    ),
    "disk in a deleted file": ('disk = "5MB"', "exec 3>x; rm x; head -c 8000000 /dev/zero >&3"),
}


@pytest.mark.parametrize("hog", HOGS)
def test_passing_a_limit_is_a_resource_limit(run, sleeper, hog):
    limit, line = HOGS[hog]
    script = f"{line}\nSLEEP".replace("SLEEP", str(sleeper))
    verdict = run(script, run="timeout_seconds = 60", rest=f"[limits]\n{limit}")
    assert verdict.outcome is Outcome.RESOURCE_LIMIT
    assert hog.split()[0] in verdict.feedback
    assert not sleeper.running()
    assert run("echo 'score: 2'").outcome is Outcome.SUCCESS


def test_a_run_that_fills_the_disk_and_exits_at_once_is_still_caught(run):
    verdict = run("head -c 200000 /dev/zero >x; echo 'score: 2'", rest='[limits]\ndisk = "100kB"')
    assert verdict.outcome is Outcome.RESOURCE_LIMIT


def test_address_space_and_shared_pages_do_not_count_as_memory(run):
    verdict = run(
        """
python3 - <<'END'
import mmap, os, time
reserved = mmap.mmap(-1, 1 << 32, mmap.MAP_PRIVATE, 0)
shared = b"x" * 40_000_000
for _ in range(5):
    if not os.fork():
        break
time.sleep(1)
END
echo 'score: 2'""",
        rest='[limits]\nmemory = "100MB"',
    )
    assert verdict.outcome is Outcome.SUCCESS


def test_the_log_keeps_both_ends_and_the_score_is_read_from_the_middle(run):
    verdict = run(
        "echo first; seq 50000; echo 'score: 2'; seq 50000; echo last", rest='[limits]\nlog = "2kB"'
    )
    assert verdict.outcome is Outcome.SUCCESS
    assert len(verdict.log) < 2100
    assert verdict.log.startswith("first\n")
    assert verdict.log.endswith("last\n")


def test_unreadable_and_very_deep_folders_are_cleaned_up(run):
    verdict = run("""
        mkdir -p locked/in; touch locked/in/x; chmod 0 locked/in locked
        python3 -c 'import os
        for _ in range(3000): os.mkdir("d"); os.chdir("d")'
        echo 'score: 2'
    """)
    assert verdict.outcome is Outcome.SUCCESS


def test_every_limit_is_enforced(container, tmp_path):
    task = tiny.make_task(tmp_path, run=container)
    sandbox = choose(task.spec.run, task.folder)
    assert selftest.unenforced_limits(sandbox.backend, sandbox.image) == []


def test_stopping_ends_the_container(container, tmp_path, sleeper, work_dir):
    with pytest.raises(Stopped):
        evaluate(
            tiny.make_task(tmp_path, run=container),
            tiny.script(str(sleeper)),
            stop=lambda: bool(sleeper.running()),
        )
    assert not sleeper.running()
    assert list(work_dir.iterdir()) == []


def descendants(parent, besides=()):
    children = set(parent.children()).difference(besides)
    with contextlib.suppress(psutil.NoSuchProcess):
        for child in list(children):
            children.update(child.children(recursive=True))
    return children


def test_a_killed_launcher_is_a_fault_and_leaves_nothing(container, tmp_path, sleeper):
    before = set(psutil.Process().children())
    family = []

    def kill_launcher():
        if sleeper.running():
            family.extend(descendants(psutil.Process(), besides=before))
            new = set(psutil.Process().children()) - before
            min(new, key=lambda child: (child.name() == "sh", child.pid)).kill()
        return False

    with pytest.raises(Fault, match="ended from outside"):
        evaluate(
            tiny.make_task(tmp_path, run=container), tiny.script(str(sleeper)), stop=kill_launcher
        )
    wait_for(lambda: not sleeper.running())
    wait_for(lambda: not any(map(alive, family)))


def test_the_container_dies_with_the_evaluator(container, tmp_path, sleeper, work_dir, monkeypatch):
    task = tiny.make_task(tmp_path, run=container)
    (tmp_path / "patch").write_bytes(tiny.script(str(sleeper)))
    command = [sys.executable, "-m", "portal.cli", "evaluate", task.folder, tmp_path / "patch"]
    monkeypatch.setattr(workspace, "_GRACE_SECONDS", 0)
    with subprocess.Popen(command) as evaluator:
        wait_for(sleeper.running)
        workspace.remove_abandoned()
        assert list(work_dir.iterdir()), "a workspace in use must stay"
        family = descendants(psutil.Process(evaluator.pid))
        evaluator.send_signal(signal.SIGKILL)
    wait_for(lambda: not sleeper.running())
    wait_for(lambda: not any(map(alive, family)))
    workspace.remove_abandoned()
    assert list(work_dir.iterdir()) == []


def test_a_run_can_open_its_own_standard_streams(run):
    verdict = run("echo start >/dev/stderr; echo 'score: 2' >/dev/stdout")
    assert verdict.outcome is Outcome.SUCCESS, verdict.log


def test_output_that_is_still_in_a_filter_is_not_lost(run):
    assert run("exec > >(sleep 0.2; cat); echo 'score: 2'").outcome is Outcome.SUCCESS


def test_a_server_from_one_step_is_there_for_the_next(run, sleeper):
    steps = f'["{sleeper} & echo $! >pid", "bash -e run.sh"]'
    assert run("kill -0 $(cat pid); echo 'score: 2'", steps=steps).outcome is Outcome.SUCCESS
