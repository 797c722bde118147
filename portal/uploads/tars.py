"""Reading a tar archive, plain or gzipped, that may be damaged or hostile."""

import gzip
import tarfile
import zlib
from collections.abc import Iterator
from typing import IO, cast

from portal.uploads import limits, links, names
from portal.uploads.errors import BadUpload
from portal.uploads.files import CHUNK, Store, UploadFile, chunks_of

_LARGEST_HEADER = 1 << 16
_MOST_GLOBAL_HEADERS = 100
_DAMAGE = (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, IndexError)


def read_tar(name: str, stream: IO[bytes], store: Store, *, gzipped: bool) -> list[UploadFile]:
    if gzipped:
        stream = cast(IO[bytes], gzip.GzipFile(fileobj=stream, mode="rb"))
    try:
        return list(_files(name, _Tape(name, stream), store))
    except (*_DAMAGE, OverflowError, RecursionError) as error:
        raise BadUpload(
            f"{name} is a truncated or damaged tar archive. Pack or copy it again."
        ) from error


def _files(name: str, tape: "_Tape", store: Store) -> Iterator[UploadFile]:
    earlier: dict[str, UploadFile] = {}
    targets: dict[str, str] = {}
    for archive, info in _entries(name, tape):
        member = names.clean(info.name)
        if not member or names.is_clutter(member):
            continue
        if info.isreg():
            store.expect(member, size=info.size)
            content = archive.extractfile(info)
            assert content
            with content:
                earlier[member] = store.write(member, chunks_of(content))
            yield earlier[member]
        elif info.islnk() and (original := earlier.get(names.clean(info.linkname))):
            earlier[member] = store.alias(member, original)
            yield earlier[member]
        elif info.issym():
            targets[member] = info.linkname[: limits.MAX_NAME_LENGTH]
    yield from links.copies(targets, list(earlier.values()), store)


def _entries(name: str, tape: "_Tape") -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]:
    try:
        archive = tarfile.TarFile(fileobj=cast(IO[bytes], tape), encoding="utf-8")
    except tarfile.ReadError as error:
        raise BadUpload(
            f"{name} is not an archive, or is truncated: it holds no readable tar file. "
            "Pack the files again as ZIP or tar.gz."
        ) from error
    for count, info in enumerate(iter(archive.next, None)):
        if count >= limits.MAX_ENTRIES:
            raise limits.too_many_files(name)
        if info.size < 0 or len(archive.pax_headers) > _MOST_GLOBAL_HEADERS:
            raise tarfile.ReadError("The header makes no sense.")
        if info.size > limits.MAX_UPLOAD_BYTES:
            raise limits.too_large(name)
        tape.stop = archive.offset + _LARGEST_HEADER
        yield archive, info
        archive.members.clear()  # type: ignore[attr-defined]
    tape.finish()


class _Tape:
    """A stream that only moves forward, and no further than the next header may reach."""

    def __init__(self, name: str, stream: IO[bytes]) -> None:
        self.stop = _LARGEST_HEADER
        self._name = name
        self._stream = stream
        self._position = 0
        self._last = b""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= self.stop - self._position:
            raise tarfile.ReadError("The header is too long.")
        self._last = self._stream.read(size)
        self._position += len(self._last)
        if self._position > limits.MAX_UPLOAD_BYTES + limits.MAX_ENTRIES * 4 * tarfile.BLOCKSIZE:
            raise limits.too_large(self._name)
        return self._last

    def tell(self) -> int:
        return self._position

    def seekable(self) -> bool:
        return True

    def seek(self, position: int) -> None:
        if position < self._position:
            raise tarfile.ReadError("The header points backwards.")
        while self._position < position:
            if not self.read(min(CHUNK, position - self._position)):
                raise EOFError

    def finish(self) -> None:
        """The library takes a missing or garbled header for the end. Gzip's checksum is last."""
        if self._last != bytes(tarfile.BLOCKSIZE):
            raise EOFError
        while self._last:
            self.stop += CHUNK
            self.read(CHUNK)
