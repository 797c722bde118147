"""Whether a run left the task's protected files alone.

They are not mounted read-only, because `chmod +x` would then crash an honest run. Files that a
run adds beside them are let be: honest code keeps caches beside its data.
"""

import filecmp
import os
from pathlib import Path

from evaluator import globs, tree
from evaluator.stage import THE_RUNS_DOING, Stage, covered


class Protection:
    """Make it before the run, and ask it afterwards."""

    def __init__(self, stage: Stage) -> None:
        spec, root = stage.task.spec, stage.layers[""]
        replaced = (*spec.outputs, *(mount.target for mount in spec.mounts))
        self._stage = stage
        self._before = {
            name: (path, path.lstat())
            for side in (root.sides if spec.run.protected else ())
            for name in covered(side, spec.run.protected)
            if tree.is_source(name) and not globs.covers(name, replaced)
            if (path := root.find(name))
        }

    def changed_file(self) -> str | None:
        for name in self._before:
            try:
                path = self._stage.layers[""].find(name)
                if not (path and self._is_intact(name, path)):
                    return name
            except OSError as error:
                if error.errno not in THE_RUNS_DOING:
                    raise
                return name
        return None

    def _is_intact(self, name: str, path: Path) -> bool:
        (place, before), now = self._before[name], path.lstat()
        # An overlay moves a file to its upper side, with its times, even for a chmod.
        replaced = path == place and now.st_ino != before.st_ino
        if replaced or now.st_mtime_ns != before.st_mtime_ns:
            return False
        original = self._stage.original(name)
        if original is None or original.is_symlink() != path.is_symlink():
            return False
        if path.is_symlink():
            return os.readlink(path) == os.readlink(original)
        return path == original or filecmp.cmp(original, path, shallow=False)
