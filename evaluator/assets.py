"""Images and mounted files, which may lie outside the task folder."""

import functools
import hashlib
import os
import stat
from collections.abc import Callable, Iterable
from pathlib import Path

from evaluator import tree
from evaluator.errors import Fault, TaskError
from evaluator.workspace import sandbox_user

_PRIVATE = ("/private/gold.patch", "/private/targets.json")


def is_external(source: str) -> bool:
    return source.startswith(("assets:", "oci:", "/"))


def locate(source: str, task_folder: Path) -> Path:
    path = task_folder / source
    if source.startswith("assets:"):
        if not (root := os.environ.get("REXBENCH_ASSETS_DIR")):
            raise Fault(f"The task needs {source}, but REXBENCH_ASSETS_DIR is not set.")
        path = Path(root, source.removeprefix("assets:"))
    if not os.path.exists(path):
        raise Fault(f"{path} is missing on this machine, or can't be read.")
    return path.resolve()


def entries(path: Path, enter: Callable[[str], bool] = lambda folder: True) -> list[tree.Entry]:
    try:
        return [("", path.stat()), *(tree.walk(path, enter) if path.is_dir() else ())]
    except OSError as error:
        raise Fault(f"{path} can't be read: {error}") from error


def check_mount(path: Path, listing: Iterable[tree.Entry], *, read_only: bool) -> None:
    """A run must see all of it, and nothing private in it."""
    user = sandbox_user()[0]
    for name, status in listing:
        if f"/{path.name}/{name}".rstrip("/").endswith(_PRIVATE):
            raise TaskError(f"Mounting {path} would put {path / name} into the sandbox.")
        if stat.S_ISLNK(status.st_mode):
            target = Path(os.path.realpath(path / name))
            if os.path.exists(target) and not target.is_relative_to(path):
                raise Fault(
                    f"{path / name} is a link that leaves the mount, so a run could not follow it. "
                    "Mount a copy made with `cp -rL`."
                )
        elif read_only:
            needed = os.R_OK | os.X_OK if stat.S_ISDIR(status.st_mode) else os.R_OK
            allowed = status.st_mode >> 6 if status.st_uid == user else status.st_mode
            if not (os.access(path / name, needed) if os.geteuid() else allowed & needed == needed):
                raise Fault(f"A run could not read {path / name}. Run: chmod -R a+rX {path}")


def outline(listing: Iterable[tree.Entry]) -> str:
    """A digest of names and sizes: enough to notice half a download, without reading a model."""
    hasher = hashlib.sha256()
    for name, status in listing:
        if stat.S_ISREG(status.st_mode) and tree.is_source(name):
            hasher.update(os.fsencode(f"{name}\0{status.st_size}\0"))
    return hasher.hexdigest()


def image_digest(path: Path) -> str:
    if path.is_dir():
        # A root file system has folders that only root can list. All workers must see the same.
        listing = entries(path, lambda folder: bool((path / folder).stat().st_mode & stat.S_IROTH))
        return f"names and sizes {outline(listing)}"
    return _file_digest(path, path.stat().st_ctime_ns)


@functools.lru_cache(maxsize=64)
def _file_digest(path: Path, changed: int) -> str:
    with path.open("rb") as file:
        return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"
