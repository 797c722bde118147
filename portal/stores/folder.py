import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import IO

from django.core.files.storage import FileSystemStorage

from portal.stores import Store


class FolderStore(FileSystemStorage, Store):
    """A file is there whole, and on the disk, or not at all."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def adopt(self, name: str, source: Path) -> None:
        path = self._prepare(name)
        flush(source)
        try:
            os.link(source, path)
        except OSError:  # The files are on another disk, or another upload has just brought it.
            super().adopt(name, source)
        else:
            flush(path.parent)

    def listing(self) -> Iterator[tuple[str, datetime]]:
        for path in Path(self.location).glob("*/*"):
            name = f"{path.parent.name}/{path.name}"
            with contextlib.suppress(FileNotFoundError):
                yield name, self.get_modified_time(name)

    def move(self, name: str, new_name: str) -> None:
        os.utime(self.path(name))
        self._place(self.path(name), self._prepare(new_name))

    def _save(self, name: str, content: IO[bytes]) -> str:
        path = self._prepare(name)
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".")
        try:
            with open(descriptor, "wb") as file:
                shutil.copyfileobj(content, file)
                file.flush()
                os.fsync(descriptor)
            self._place(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)
        return name

    def _prepare(self, name: str) -> Path:
        path = Path(self.path(name))
        if not path.parent.is_dir():
            for folder in (Path(self.location), path.parent):
                folder.mkdir(mode=0o700, exist_ok=True)
                flush(folder.parent)
        return path

    def _place(self, source: str, path: Path) -> None:
        os.replace(source, path)
        flush(path.parent)


def flush(path: Path) -> None:
    """Wait until a file's content, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
