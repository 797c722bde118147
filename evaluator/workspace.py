"""The temporary folder of one run."""

import contextlib
import fcntl
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from evaluator.errors import Fault

_PREFIX = "rexbench-run-"
_NOBODY = 65534
# A folder is locked just after it is made.
_GRACE_SECONDS = 5


def work_dir() -> Path:
    return Path(os.environ.get("REXBENCH_WORK_DIR") or tempfile.gettempdir()).resolve()


def usable_work_dir() -> Path:
    folder = work_dir()
    folder.mkdir(parents=True, exist_ok=True)
    if os.statvfs(folder).f_flag & os.ST_NOEXEC:
        raise Fault(
            f"{folder} is mounted noexec, so a patch could not run its own programs. "
            "Set REXBENCH_WORK_DIR to a folder on another file system."
        )
    return folder


def sandbox_user() -> tuple[int, int]:
    """Whom a run is, as the host sees it. Never root, who could leave a setuid file behind."""
    return (os.geteuid(), os.getegid()) if os.geteuid() else (_NOBODY, _NOBODY)


def hand_over(path: Path, mode: int | None = None) -> None:
    if mode is not None:
        path.chmod(mode)
    if not os.geteuid():
        os.lchown(path, *sandbox_user())


def make_folder(path: Path) -> Path:
    path.mkdir()
    hand_over(path, 0o755)
    return path


@contextlib.contextmanager
def workspace() -> Iterator[Path]:
    """A folder that the sandbox's user owns, inside one that only we can enter."""
    outer = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=usable_work_dir()))
    with _held(outer):
        try:
            yield make_folder(outer / "run")
        finally:
            remove(outer)


def remove_abandoned() -> None:
    """Delete the workspaces of processes that were killed."""
    for path in work_dir().glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):
            status = path.lstat()
            if status.st_uid == os.geteuid() and status.st_mtime < time.time() - _GRACE_SECONDS:
                with _held(path):
                    remove(path)


def remove(path: Path) -> None:
    # A run may leave folders that are unreadable, or nested deeper than Python can recurse.
    if not _succeeds("rm", "-rf", "--", path) and not path.is_symlink():
        _succeeds("chmod", "-R", "u+rwx", "--", path)
        _succeeds("rm", "-rf", "--", path)


def _succeeds(*command: str | Path) -> bool:
    return not subprocess.run(command, stderr=subprocess.DEVNULL, check=False).returncode


@contextlib.contextmanager
def _held(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
