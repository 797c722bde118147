"""The files of one upload, held to its limits as they arrive."""

import hashlib
import os
import posixpath
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from portal.uploads import limits, names

CHUNK = 1 << 18


class UploadFile(NamedTuple):
    name: str
    path: Path
    size: int
    digest: str


def chunks_of(stream: IO[bytes], size: int = CHUNK) -> Iterator[bytes]:
    return iter(lambda: stream.read(size), b"")


class Store:
    """Writes files into one folder, under names of its own choosing."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._written: list[Path] = []
        self._count = 0
        self._bytes = 0

    def expect(self, name: str, *, count: int = 1, size: int = 0) -> None:
        """Refuse what would pass a limit, before any work is spent on it."""
        if self._count + count > limits.MAX_FILES:
            raise limits.too_many_files(name)
        if self._bytes + size > limits.MAX_UPLOAD_BYTES:
            raise limits.too_large(name)
        if size > limits.MAX_PATCH_BYTES and names.is_patch(name):
            raise limits.patch_too_large(name)

    def admit(self, name: str, size: int) -> None:
        self.expect(name, size=size)
        self._count += 1
        self._bytes += size

    def write(self, name: str, chunks: Iterable[bytes]) -> UploadFile:
        self._folder.mkdir(parents=True, exist_ok=True)
        descriptor, path = tempfile.mkstemp(dir=self._folder, prefix="file-")
        self._written.append(Path(path))
        with os.fdopen(descriptor, "wb") as target:
            return self._measure(name, Path(path), _copied(chunks, target))

    def alias(self, name: str, original: UploadFile) -> UploadFile:
        """The same content under another name. It counts towards the limits like a copy."""
        self.admit(name, original.size)
        return original._replace(name=name)

    def keep_in_place(self, name: str, path: Path) -> UploadFile:
        self.expect(name, size=path.stat().st_size)
        with path.open("rb", buffering=0) as stream:
            return self._measure(name, path, chunks_of(stream))

    def discard(self) -> None:
        for path in self._written:
            path.unlink(missing_ok=True)

    def _measure(self, name: str, path: Path, chunks: Iterable[bytes]) -> UploadFile:
        self.expect(name)
        digest, size = hashlib.sha256(), 0
        for chunk in chunks:
            size += len(chunk)
            self.expect(name, size=size)
            digest.update(chunk)
        self.admit(name, size)
        return UploadFile(name, path, size, digest.hexdigest())


def _copied(chunks: Iterable[bytes], target: IO[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        yield chunk
        target.write(chunk)


def with_unique_names(files: Iterable[UploadFile]) -> list[UploadFile]:
    """Drop exact repeats, and number different files that share a name: `agent (2).patch`."""
    distinct = {(file.name, file.digest): file for file in files}.values()
    taken = {file.name for file in distinct}
    uses: Counter[str] = Counter()
    unique = []
    for file in distinct:
        name = file.name
        uses[file.name] += 1
        if uses[file.name] > 1:
            folder, base = posixpath.split(file.name)
            stem = names.stem(base)
            while name in taken:
                name = posixpath.join(folder, f"{stem} ({uses[file.name]}){base[len(stem) :]}")
                uses[file.name] += name in taken
            taken.add(name)
        unique.append(file._replace(name=name))
    return unique
