"""`/stage`: the patched codebase, and the task's mounts."""

import errno
import stat
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from evaluator import assets, globs, tree
from evaluator.layer import Layer, suits_overlay
from evaluator.patch import NewFile
from evaluator.sandbox.job import Bind
from evaluator.spec import Mount, Variant
from evaluator.task import Task
from evaluator.workspace import make_folder

Changes = Mapping[str, NewFile | None]
# Errors in reading a stage that are no fault of this machine.
THE_RUNS_DOING = (errno.EACCES, errno.ENAMETOOLONG)


def covered(root: Path, patterns: Sequence[str], prefix: str = "") -> Iterator[str]:
    """The files and links under `root` that the patterns cover, were `root` at `prefix`."""
    for name, status in tree.walk(root, lambda folder: globs.leads_to(prefix + folder, patterns)):
        if not stat.S_ISDIR(status.st_mode) and globs.covers(prefix + name, patterns):
            yield name


class Stage:
    def __init__(
        self, task: Task, changes: Changes, variant: Variant | None, home: Path, *, overlay: bool
    ) -> None:
        self.task = task
        self.binds: list[Bind] = []
        self.layers: dict[str, Layer] = {}
        self.read_only: list[str] = []
        self._home = home
        self._originals = [task.codebase]

        root = self._add_layer("", task.codebase, overlay and suits_overlay(task.codebase))
        deleted = [name for name, new in changes.items() if new is None]
        for name in deleted:
            root.delete(name)
        for name, new in changes.items():
            if new:
                root.write(name, new)
        if variant and (inputs := task.private / "variants" / variant.name).is_dir():
            root.copy(inputs)
            self._originals.append(inputs)
        mounts = (*task.spec.mounts, *(variant.mounts if variant else ()))
        for mount in {mount.target: mount for mount in mounts}.values():
            self._mount(mount, root, overlay)
        # An agent that deleted a stale result still had the folder to write the new one to.
        root.prune(deleted, keep=lambda folder: globs.leads_to(folder, task.spec.outputs))
        self._clear_outputs()

    def original(self, name: str) -> Path | None:
        """The task's own file of this name: the variant's, or else the codebase's."""
        found = (Layer(folder).find(name) for folder in reversed(self._originals))
        return next(filter(None, found), None)

    def _add_layer(self, prefix: str, source: Path, overlay: bool) -> Layer:
        folder = make_folder(self._home / f"layer{len(self.layers)}")
        layer = Layer(make_folder(folder / "upper"), source if overlay else None)
        target = f"/stage/{prefix}".rstrip("/")
        if overlay:
            work = make_folder(folder / "work")
            self.binds.append(Bind(source, target, overlay=(layer.upper, work)))
        else:
            layer.copy(source)
            self.binds.append(Bind(layer.upper, target, writable=True))
        self.layers[prefix] = layer
        return layer

    def _mount(self, mount: Mount, root: Layer, overlay: bool) -> None:
        source = assets.locate(mount.source, self.task.folder)
        if source.is_dir():
            root.make_folders(mount.target)
        else:
            root.write(mount.target, NewFile(b""))
        if mount.mode == "read-only":
            self.binds.append(Bind(source, f"/stage/{mount.target}"))
            self.read_only.append(mount.target)
        elif source.is_dir():
            self._add_layer(f"{mount.target}/", source, overlay and suits_overlay(source))
        else:
            root.copy(source, mount.target)

    def _clear_outputs(self) -> None:
        """Results that were in the codebase, or came with the patch, are not the run's."""
        for prefix, layer in self.layers.items():
            for side in layer.sides:
                for name in list(covered(side, self.task.spec.outputs, prefix)):
                    if prefix + name not in self.read_only:
                        layer.delete(name)
