"""A folder that a run may change: a copy, or an overlay on the original."""

import contextlib
import os
import shutil
import stat
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from evaluator import tree
from evaluator.patch import NewFile
from evaluator.workspace import hand_over, make_folder, remove, sandbox_user

# Below this a copy is quick, and unlike an overlay it lets a run rename the original's folders.
OVERLAY_FROM_FILES = 1000
OVERLAY_FROM_BYTES = 50_000_000


def suits_overlay(folder: Path) -> bool:
    """Whether it is large, and the run could edit all of it through an overlay."""
    if not folder.is_dir():
        return False
    files, size, user = 0, 0, sandbox_user()
    for name, status in tree.walk(folder):
        editable = (status.st_uid, status.st_gid) == user and status.st_mode & stat.S_IWUSR
        if not (editable and tree.is_source(name)):
            return False
        files, size = files + 1, size + status.st_size
    return files >= OVERLAY_FROM_FILES or size >= OVERLAY_FROM_BYTES


@dataclass(frozen=True)
class Layer:
    """All changes go to `upper`. No method follows a link, whoever made it."""

    upper: Path
    lower: Path | None = None

    @property
    def sides(self) -> list[Path]:
        return [self.upper, self.lower] if self.lower else [self.upper]

    def find(self, name: str) -> Path | None:
        """Where the thing that the run sees under this name lies on the host."""
        *parents, last = name.split("/")
        found = self._visible(self._folders(parents), last)
        return found[0] if found else None

    def links_above(self, names: Iterable[str]) -> list[str]:
        """The links that stand in place of folders in these names."""
        folders = {str(folder) for name in names for folder in PurePosixPath(name).parents[:-1]}
        return [each for each in sorted(folders) if (at := self.find(each)) and at.is_symlink()]

    def copy(self, source: Path, name: str = "") -> None:
        """Put a file, or the content of a folder, over what is there."""
        if not source.is_dir():
            self._copy_file(source, self._vacate(name), source.stat())
            return
        prefix = f"{name}/" if name else ""
        self.make_folders(name)
        was_empty = not os.listdir(self.upper / name)
        for inner, status in tree.sources(source):
            path = self.upper / prefix / inner
            if not stat.S_ISDIR(status.st_mode):
                target = path if was_empty else self._vacate(prefix + inner)
                self._copy_file(source / inner, target, status)
            elif was_empty:
                make_folder(path)
            else:
                self.make_folders(prefix + inner)

    def write(self, name: str, new: NewFile) -> None:
        path = self._vacate(name)
        if new.symlink:
            path.symlink_to(os.fsdecode(new.content))
            hand_over(path)
        else:
            path.write_bytes(new.content)
            hand_over(path, 0o755 if new.executable else 0o644)

    def delete(self, name: str) -> None:
        if self.find(name):
            path = self._vacate(name)
            if self.find(name):
                os.mknod(path, stat.S_IFCHR, 0)  # How an overlay marks a deletion.

    def prune(self, deleted: Iterable[str], keep: Callable[[str], bool]) -> None:
        """Remove the folders that these deletions left empty, as git does."""
        folders = {parent for name in deleted for parent in PurePosixPath(name).parents[:-1]}
        for folder in sorted(folders, reverse=True):
            places = self._folders(folder.parts)
            names = (name for place in places for name in os.listdir(place))
            empty = places and not any(self._visible(places, name) for name in names)
            if empty and not keep(str(folder)):
                self.delete(str(folder))

    def make_folders(self, name: str) -> None:
        path = self.upper
        for part in PurePosixPath(name).parts:
            path /= part
            if not stat.S_ISDIR(_mode(path)):
                path.unlink(missing_ok=True)
                make_folder(path)

    def _vacate(self, name: str) -> Path:
        self.make_folders(name.rpartition("/")[0])
        path = self.upper / name
        if stat.S_ISDIR(_mode(path)):
            remove(path)
        path.unlink(missing_ok=True)
        return path

    def _folders(self, parts: Iterable[str]) -> list[Path]:
        places = self.sides
        for part in parts:
            found = self._visible(places, part)
            folders = [path for path in found if stat.S_ISDIR(_mode(path))]
            if folders[:1] != found[:1]:
                return []
            places = folders[:1] if folders and _hides_lower(folders[0]) else folders
        return places

    @staticmethod
    def _visible(places: list[Path], name: str) -> list[Path]:
        found = [place / name for place in places if _mode(place / name)]
        return [] if found and stat.S_ISCHR(_mode(found[0])) else found

    @staticmethod
    def _copy_file(source: Path, target: Path, status: os.stat_result) -> None:
        if stat.S_ISLNK(status.st_mode):
            target.symlink_to(os.readlink(source))
            hand_over(target)
        elif stat.S_ISREG(status.st_mode):
            shutil.copyfile(source, target)
            hand_over(target, tree.plain_mode(status.st_mode))


def _hides_lower(folder: Path) -> bool:
    """How an overlay marks a folder that the run deleted and made again."""
    with contextlib.suppress(OSError):
        return os.getxattr(folder, "user.overlay.opaque") == b"y"
    return False


def _mode(path: Path) -> int:
    with contextlib.suppress(OSError):
        return path.lstat().st_mode
    return 0
