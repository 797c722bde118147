"""Whether a run left the task's protected files alone.

They are not mounted read-only, because `chmod +x` would then crash an honest run.
"""

import contextlib
import filecmp
import os
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from evaluator import globs, tree
from evaluator.layer import Layer
from evaluator.stage import THE_RUNS_DOING, Stage, covered

Files = dict[str, tuple[Path, os.stat_result]]


@dataclass(frozen=True)
class Breach:
    feedback: str
    # For admins alone: a run chooses the names of the files that it adds.
    details: tuple[str, ...] = ()


class Protection:
    """Make it before the run, and ask it afterwards."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._before = self._files()

    def breach(self) -> Breach | None:
        try:
            after = self._files()
        except OSError as error:
            if error.errno not in THE_RUNS_DOING:
                raise
            return Breach("The run made a protected path unreadable.", (str(error),))
        for name in self._before:
            if name not in after or not self._is_intact(name, *after[name]):
                return Breach(f"The run changed {name}, which is protected.")
        if added := sorted(after.keys() - self._before.keys()):
            feedback = f"The run added a file at a protected path{self._known_folder(added[0])}."
            return Breach(feedback, (f"It added {added[0]!r}.",))
        return None

    def _files(self) -> Files:
        spec, root = self._stage.task.spec, self._stage.layers[""]
        replaced = (*spec.outputs, *(mount.target for mount in spec.mounts))
        sides = root.sides if spec.run.protected else ()
        return {
            name: (path, path.lstat())
            for side in sides
            for name in covered(side, spec.run.protected)
            if tree.is_source(name) and not globs.covers(name, replaced)
            if (path := root.find(name))
        }

    def _is_intact(self, name: str, path: Path, now: os.stat_result) -> bool:
        place, before = self._before[name]
        # An overlay moves a file to its upper side, with its times, even for a chmod.
        replaced = path == place and now.st_ino != before.st_ino
        if replaced or now.st_mtime_ns != before.st_mtime_ns:
            return False
        original = self._stage.original(name)
        if original is None or original.is_symlink() != path.is_symlink():
            return False
        if path.is_symlink():
            return os.readlink(path) == os.readlink(original)
        with contextlib.suppress(PermissionError):
            return path == original or filecmp.cmp(original, path, shallow=False)
        return False

    def _known_folder(self, name: str) -> str:
        codebase = Layer(self._stage.task.codebase)
        folders = map(str, PurePosixPath(name).parents[:-1])
        return next((f" in {folder}" for folder in folders if codebase.find(folder)), "")
