"""Running a job to its end, the same way on every back end."""

import contextlib
import dataclasses
import os
import selectors
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass

from evaluator import gpus
from evaluator.errors import Fault, Stopped
from evaluator.sandbox import driver
from evaluator.sandbox.container import exit_status, launched
from evaluator.sandbox.job import Backend, Bind, Job
from evaluator.sandbox.log import Log
from evaluator.sandbox.watchdog import Watchdog
from evaluator.verdict import Outcome
from evaluator.workspace import make_folder, work_dir

_START_SECONDS = 600
_KILLED = 128 + 9


@dataclass(frozen=True, kw_only=True)
class Ending:
    # None if every step exited with 0, within the limits.
    failure: Outcome | None
    limit: str | None
    # Of the step that failed, or 0.
    step: int
    exit_code: int
    seconds: float
    log: str
    stderr_tail: str


def run(
    backend: Backend,
    job: Job,
    *,
    on_stdout: Callable[[bytes], None] = lambda chunk: None,
    stop: Callable[[], bool] = lambda: False,
) -> Ending:
    job = _with_standard_mounts(job)
    log, errors = Log(job.limits.log, head=job.limits.log // 4), Log(64 << 10)
    out, err = _Stream(log.feed, on_stdout), _Stream(log.feed, errors.feed)
    with launched(backend, job) as launcher:
        watchdog = Watchdog(job, lambda: backend.first_process(job, launcher.pid))
        _send(launcher, driver.script(job, has_cgroup=backend.has_cgroup))
        limit = _follow(launcher, job, out, err, watchdog, stop) or watchdog.look_at_disk()
        status = exit_status(launcher.pid)
        if (
            not limit
            and status
            and (status == driver.OUT_OF_MEMORY or backend.ran_out_of_memory(job))
        ):
            limit = "memory"

    output, stderr = log.text(), errors.text()
    step, code = driver.failed_step(stderr if status == driver.STEP_FAILED else "")
    if out.started_at is None:
        said = err.preamble.decode(errors="replace").strip()[-1000:]
        raise Fault(f"{backend.name} could not start the sandbox: {said}")
    failure: Outcome | None
    if limit:
        failure = Outcome.TIMEOUT if limit == "time" else Outcome.RESOURCE_LIMIT
    elif status not in driver.OWN_CODES:
        raise Fault(f"{backend.name} was ended from outside, with status {status}.")
    elif code == _KILLED and watchdog.host_ran_out_of_memory():
        raise Fault("The machine ran out of memory while the run was within its limit.")
    elif status and watchdog.host_ran_out_of_disk(output):
        raise Fault(f"The disk that holds {work_dir()} had less room than the task's limits.disk.")
    else:
        failure = Outcome.CRASHED if status else None
    return Ending(
        failure=failure,
        limit=limit,
        step=step,
        exit_code=code,
        seconds=time.monotonic() - out.started_at,
        log=output,
        stderr_tail=stderr,
    )


class _Stream:
    """Passes on what follows the driver's first line. Before it, the back end is speaking."""

    def __init__(self, *readers: Callable[[bytes], None]) -> None:
        self.started_at: float | None = None
        self.preamble = b""
        self._readers = readers

    def feed(self, chunk: bytes) -> None:
        if self.started_at is None:
            self.preamble, started, chunk = (self.preamble[-4096:] + chunk).partition(
                driver.STARTED
            )
            if not started:
                return
            self.started_at = time.monotonic()
        for read in self._readers:
            read(chunk)


def _send(launcher: subprocess.Popen[bytes], script: bytes) -> None:
    assert launcher.stdin
    with contextlib.suppress(BrokenPipeError), launcher.stdin:
        launcher.stdin.write(script)


def _follow(
    launcher: subprocess.Popen[bytes],
    job: Job,
    out: _Stream,
    err: _Stream,
    watchdog: Watchdog,
    stop: Callable[[], bool],
) -> str | None:
    """Read the output until the launcher exits, or until the limit that is returned is passed."""
    assert launcher.stdout
    assert launcher.stderr
    start_by = time.monotonic() + _START_SECONDS
    with selectors.DefaultSelector() as selector:
        selector.register(launcher.stdout, selectors.EVENT_READ, out.feed)
        selector.register(launcher.stderr, selectors.EVENT_READ, err.feed)
        while True:
            status = exit_status(launcher.pid)
            ready = selector.select(0.01 if selector.get_map() and status is None else 0.0005)
            for key, _ in ready:
                if chunk := os.read(key.fd, 1 << 20):
                    key.data(chunk)
                else:
                    selector.unregister(key.fileobj)
            if stop():
                raise Stopped("The run was stopped.")
            if status is not None:
                # A launcher that was killed may leave a container that is still writing.
                if not ready or status not in driver.OWN_CODES:
                    return None
            elif out.started_at is None:
                if time.monotonic() > start_by:
                    return "time"
            elif time.monotonic() > out.started_at + job.timeout_seconds:
                return "time"
            elif limit := watchdog.passed_limit():
                return limit


def _with_standard_mounts(job: Job) -> Job:
    binds = [Bind(make_folder(job.home / "tmp"), "/tmp", writable=True), *job.binds]
    env = dict(job.env)
    if job.gpus:
        binds += [Bind(path, f"{gpus.LIBRARIES}/{name}") for name, path in gpus.libraries().items()]
        env["CUDA_VISIBLE_DEVICES"] = ",".join(gpu.uuid for gpu in job.gpus)
    return dataclasses.replace(job, binds=tuple(binds), env=env)
