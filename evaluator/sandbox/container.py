"""A launched container, which is gone afterwards however we end."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Iterator
from subprocess import DEVNULL, PIPE

import psutil

from evaluator.sandbox.job import Backend, Job
from evaluator.workspace import sandbox_user

# Waits for the end of its input, which comes only if we die. Not every back end dies with us.
# It ends the launcher's whole session: Apptainer gives squashfuse a process group of its own.
_JANITOR = """read -r _; kill -s KILL -- "-$0"
in_session() { read -r line <"$1/stat" && set -- ${line##*) } && [ "$4" = "$0" ]; }
for each in /proc/[0-9]*; do in_session "$each" && kill -s KILL "${each#/proc/}"; done
[ $# = 0 ] || exec "$@"
"""


@contextlib.contextmanager
def launched(backend: Backend, job: Job) -> Iterator[subprocess.Popen[bytes]]:
    """The launcher, waiting for a script. Don't reap it: its id must stay ours until the end."""
    env, cleanup = backend.environment(), backend.cleanup_command(job)
    with contextlib.ExitStack() as stack:

        def start(command: list[str], output: int) -> subprocess.Popen[bytes]:
            process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=PIPE,
                stdout=output,
                stderr=output,
                env=env,
                cwd="/",
                start_new_session=True,
            )
            return stack.enter_context(process)

        # A signal that we ignore, as under nohup, would be ignored by the run too.
        launcher = start(["/usr/bin/env", "--default-signal", *backend.command(job)], PIPE)
        janitor = ["/bin/sh", "-c", _JANITOR, str(launcher.pid), *cleanup]
        try:
            stack.callback(start(janitor, DEVNULL).kill)
            for pipe in filter(None, (launcher.stdout, launcher.stderr)):
                os.fchown(pipe.fileno(), *sandbox_user())  # Or the run can't open /dev/stderr.
            yield launcher
        finally:
            was_killed = (exit_status(launcher.pid) or 0) < 0
            _end(launcher.pid)
            if cleanup or was_killed:
                start(janitor, DEVNULL).communicate(b"\n")


def exit_status(launcher: int) -> int | None:
    """Its exit code, or minus the signal that ended it, or None while it runs."""
    ended = os.waitid(os.P_PID, launcher, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    if ended is None:
        return None
    return ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status


def _end(launcher: int) -> None:
    running = exit_status(launcher) is None
    family = psutil.Process(launcher).children(recursive=True) if running else []
    for process in family:
        with contextlib.suppress(psutil.Error):
            process.kill()
    os.killpg(launcher, signal.SIGKILL)
    for _ in range(3000):
        if not (family := [process for process in family if _alive(process)]):
            return
        psutil.wait_procs(family[:1], timeout=0.01)


def _alive(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
