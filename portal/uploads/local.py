"""Reads a folder or a file on this machine as the site would read it once uploaded."""

import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from portal.uploads import names, predictions
from portal.uploads.files import Store, UploadFile, with_unique_names
from portal.uploads.layout import arrange
from portal.uploads.unpack import unpack
from portal.uploads.words import Vocabulary


def read_path(path: Path, tasks: Sequence[str], scratch: Path) -> list[UploadFile]:
    """A folder's patches and their logs stay in place. What must be unpacked goes to `scratch`."""
    path = Path(os.path.abspath(path))
    if path.is_dir():
        found = _walk(path, _telling_folders(path, tasks))
    elif names.is_patch(path.name) or names.is_log(path.name):
        found = iter([(f"{_telling_folders(path.parent, tasks)}/{path.name}", path)])
    else:
        with path.open("rb") as stream:
            return unpack([(path.name, stream)], scratch)
    store = Store(scratch)
    listed = (_glance(names.clean(name), file, store) for name, file in found)
    files = with_unique_names(each for file in listed for each in predictions.expand(file, store))
    # Data sets and copies of the codebase are never sent, so they are not held to the limits.
    spare = set(arrange(files, tasks).spare_logs)
    return [
        store.keep_in_place(file.name, file.path) if names.is_log(file.name) else file
        for file in files
        if file not in spare
    ]


def _glance(name: str, path: Path, store: Store) -> UploadFile:
    """Anything but a patch is left unread, with its path in place of a digest."""
    if names.is_patch(name):
        return store.keep_in_place(name, path)
    return UploadFile(name, path, 0, str(path))


def _telling_folders(folder: Path, tasks: Sequence[str]) -> str:
    """The end of the path that names a task, level or run: `hints/run_2` of `out/hints/run_2`."""
    vocabulary = Vocabulary(tasks)
    telling = itertools.takewhile(lambda part: vocabulary.read(part).is_exact, folder.parts[::-1])
    if parts := list(telling):
        return "/".join(parts[::-1])
    phrase = vocabulary.read(folder.name)
    return folder.name if phrase.tasks or phrase.levels else ""


def _walk(root: Path, prefix: str) -> Iterator[tuple[str, Path]]:
    # A link may lead round in a circle, or up and out to the whole disk.
    visited = set(map(str, root.resolve().parents))
    for folder, subfolders, files in os.walk(root, onerror=_raise, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(
            (name for name in subfolders if not names.is_clutter(name)),
            key=lambda name: (os.path.islink(os.path.join(folder, name)), name),
        )
        inside = folder.removeprefix(str(root)).replace(os.sep, "/")
        for name in sorted(files):
            wanted = names.is_patch(name) or names.is_log(name) or names.is_archive(name)
            if wanted and not names.is_clutter(name) and (path := Path(folder, name)).is_file():
                yield f"{prefix}/{inside}/{name}", path


def _raise(error: OSError) -> None:
    raise error
