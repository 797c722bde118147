"""Reads a folder or a file on this machine as the site would read it once uploaded."""

import dataclasses
import itertools
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from portal.uploads import links, names, predictions
from portal.uploads.files import Store, UploadFile, with_unique_names
from portal.uploads.layout import Layout, Slot, arrange
from portal.uploads.logmatch import best_first
from portal.uploads.unpack import unpack
from portal.uploads.words import Vocabulary


class LocalUpload(NamedTuple):
    suite: str
    layout: Layout
    # The patches and their logs. The rest of the folder is none of the site's business.
    files: list[UploadFile]


def read_path(path: Path, suites: Mapping[str, Sequence[str]], scratch: Path) -> LocalUpload:
    """For the suite that fits best. A folder's files stay in place; others go to `scratch`."""
    path, store = Path(os.path.abspath(path)), Store(scratch)
    if path.is_dir() or names.is_patch(path.name) or names.is_log(path.name):
        found = _find(path, [task for tasks in suites.values() for task in tasks])
        listed = (_glance(names.clean(name), file, store) for name, file in found)
        files = with_unique_names(one for file in listed for one in predictions.expand(file, store))
    else:
        with path.open("rb") as stream:
            files = unpack([(path.name, stream)], scratch)
    suite, layout = _best_fit(files, suites)
    layout = dataclasses.replace(layout, patches=[_settled(slot, store) for slot in layout.patches])
    logs = {log.name for slot in layout.slots for log in slot.logs}
    sent = [file for file in files if file.name in logs or names.is_patch(file.name)]
    return LocalUpload(suite, layout, sent)


def _best_fit(files: list[UploadFile], suites: Mapping[str, Sequence[str]]) -> tuple[str, Layout]:
    layouts = {}
    for suite, tasks in suites.items():
        layouts[suite] = arrange(files, tasks)
        if not layouts[suite].unplaced:
            break
    return max(layouts.items(), key=lambda item: len(item[1].slots))


def _find(path: Path, tasks: Sequence[str]) -> Iterator[tuple[str, Path]]:
    if path.is_dir():
        return _walk(path, _telling_folders(path, tasks))
    return iter([(f"{_telling_folders(path.parent, tasks)}/{path.name}", path)])


def _glance(name: str, path: Path, store: Store) -> UploadFile:
    """Anything but a patch is left unread, with its path in place of a digest.

    Nor is it held to the limits yet, since data sets and copies of the codebase are never sent.
    """
    if names.is_patch(name):
        return store.keep_in_place(name, path)
    return UploadFile(name, path, path.stat().st_size, str(path))


def _settled(slot: Slot, store: Store) -> Slot:
    """Holds its logs to the limits, and reads just those that may be copies of one another."""
    sizes = Counter(log.size for log in slot.logs)

    def admitted(log: UploadFile) -> UploadFile:
        if sizes[log.size] > 1:
            return store.keep_in_place(log.name, log.path)
        log.path.open("rb").close()  # Or it would fail only once it is being sent.
        store.admit(log.name, log.size)
        return log

    return slot._replace(logs=best_first(map(admitted, slot.logs)))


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
            if not wanted or names.is_clutter(name):
                continue
            if (path := Path(folder, name)).is_file():
                yield f"{prefix}/{inside}/{name}", path
            elif names.is_patch(name) and path.is_symlink():
                raise links.leads_nowhere(str(path))


def _raise(error: OSError) -> None:
    raise error
