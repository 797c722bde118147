"""What this machine has and lacks. Works without Django, and with any of the programs missing."""

import os
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import redis

from evaluator import gpus
from evaluator.check import limit_warnings
from evaluator.errors import Fault, NoVerdict
from evaluator.machine import equip
from evaluator.sandbox import selftest
from evaluator.sandbox.backends import BACKENDS
from evaluator.sandbox.job import Backend, first_line
from evaluator.task import load_task
from evaluator.workspace import usable_work_dir
from portal.operations.programs import redis_server

_NAMESPACES = (
    "It needs unprivileged user namespaces. On Ubuntu 24.04, install apparmor-profiles and enable "
    "bwrap-userns-restrict. Inside Docker, the container needs --privileged."
)


@dataclass(frozen=True, kw_only=True)
class Finding:
    name: str
    ok: bool
    required: bool
    detail: str


def examine(task_folders: Iterable[Path] = ()) -> list[Finding]:
    bubblewrap, *others = BACKENDS.values()
    return [
        _try("git", _git),
        _try("Redis", _redis),
        _try("work folder", _work_folder),
        _try(bubblewrap.name, partial(_bubblewrap, bubblewrap)),
        *(_try(each.name, partial(_needs_an_image, each), required=False) for each in others),
        _try("GPUs", _gpus, required=False),
        *(_try(folder.resolve().name, partial(_task, folder)) for folder in task_folders),
    ]


def _try(name: str, check: Callable[[], str], *, required: bool = True) -> Finding:
    try:
        return Finding(name=name, ok=True, required=required, detail=check())
    except (NoVerdict, OSError) as error:
        return Finding(name=name, ok=False, required=required, detail=str(error))


def _git() -> str:
    if not shutil.which("git"):
        raise Fault("git is not installed. Run: sudo apt-get install git")
    return first_line("git", "--version")


def _redis() -> str:
    if not (url := os.environ.get("REDIS_URL")):
        return " ".join(first_line(redis_server(), "--version").split()[:3])
    try:
        with redis.Redis.from_url(url, socket_timeout=5, socket_connect_timeout=5) as connection:
            connection.ping()
    except (redis.RedisError, ValueError) as error:
        raise Fault(f"The server in REDIS_URL does not answer: {error}") from error
    return "The server in REDIS_URL answers."


def _work_folder() -> str:
    folder = usable_work_dir()
    free = shutil.disk_usage(folder).free / 1e9
    return f"{folder} has {free:,.1f} GB free. Each worker needs room for its tasks' limits.disk."


def _bubblewrap(backend: Backend) -> str:
    version = backend.version()
    usable_work_dir()  # Its fault has nothing to do with namespaces.
    try:
        selftest.probe(backend, None)
    except Fault as fault:
        raise Fault(f"{fault} {_NAMESPACES}") from fault
    lax = selftest.unenforced_limits(backend, None)
    limits = f"can't enforce limits on {', '.join(lax)}" if lax else "enforces all limits"
    overlays = "overlays work" if backend.has_overlays else "no overlays, so codebases are copied"
    return f"{version}; {limits}; {overlays}"


def _needs_an_image(backend: Backend) -> str:
    return f"{backend.version()} is installed. Name a task that uses it, to see it run."


def _gpus() -> str:
    if not (cards := gpus.discover()):
        raise Fault("nvidia-smi finds none. Tasks that need a GPU wait for a worker that has one.")
    if not gpus.libraries():
        raise Fault("ldconfig does not list libcuda. Install the driver's libraries.")
    return ", ".join(f"{gpu.index}: {gpu.name}{' (busy)' * gpu.busy}" for gpu in cards)


def _task(folder: Path) -> str:
    task = load_task(folder)
    calibrated = (task.private / "targets.json").exists()
    equipment = equip(task, None, task.targets.assets if calibrated else {})
    if warnings := limit_warnings(task):
        raise Fault(" ".join(warnings))
    return f"Runs under {equipment.sandbox.backend.name}, with all its limits enforced."
