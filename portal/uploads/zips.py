"""Reading a ZIP archive that may be damaged or hostile."""

import copy
import stat
import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any, cast

from portal.uploads import limits, links, names
from portal.uploads.errors import BadUpload
from portal.uploads.files import Store, UploadFile, chunks_of

_DEFLATE64 = 9
# The library expands its other methods, bzip2 and LZMA, without a bound on memory.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, _DEFLATE64)
_ENCRYPTED = 0x41
_LARGEST_INDEX = 24_000_000
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, OverflowError)


def read_zip(name: str, stream: IO[bytes], store: Store) -> list[UploadFile]:
    try:
        with zipfile.ZipFile(cast(IO[bytes], _IndexGuard(name, stream))) as archive:
            entries = _members(name, archive)
            members = [(member, info) for member, info in entries if not _is_link(info)]
            store.expect(name, count=len(members), size=sum(i.file_size for _, i in members))
            for member, info in members:
                store.expect(member, size=info.file_size)
            files = [store.write(member, _content(archive, info)) for member, info in members]
            targets = {member: _target(archive, info) for member, info in entries if _is_link(info)}
            return files + links.copies(targets, files, store)
    except (*_DAMAGE, NotImplementedError) as error:
        raise BadUpload(
            f"{name} is a truncated or damaged ZIP archive. Pack or copy it again."
        ) from error


def _members(name: str, archive: zipfile.ZipFile) -> list[tuple[str, zipfile.ZipInfo]]:
    members = []
    for info in archive.infolist():
        member = names.clean(info.filename)
        is_file = member and not info.filename.endswith(("/", "\\"))
        if not is_file or names.is_clutter(member):
            continue
        if info.flag_bits & _ENCRYPTED:
            raise BadUpload(f"{name} is encrypted. Pack it again without a password.")
        if info.compress_type not in _METHODS:
            method = zipfile.compressor_names.get(info.compress_type, info.compress_type)  # type: ignore[attr-defined]
            raise BadUpload(
                f"{name} uses a compression method ({method}) that can't be read here. "
                "Pack it again with Deflate, the usual one."
            )
        members.append((member, info))
    return members


def _is_link(info: zipfile.ZipInfo) -> bool:
    return stat.S_ISLNK(info.external_attr >> 16)


def _target(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> str:
    if info.file_size > limits.MAX_NAME_LENGTH:
        return ""
    return next(_content(archive, info), b"")[: limits.MAX_NAME_LENGTH].decode(errors="replace")


def _content(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    if info.header_offset < 0:
        raise zipfile.BadZipFile("The archive lost its beginning.")
    if info.compress_type == _DEFLATE64:
        yield from _inflate64(archive, info)
    else:
        with archive.open(info) as member:
            yield from chunks_of(member)


def _inflate64(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    import inflate64

    raw = copy.copy(info)
    raw.compress_type, raw.file_size = zipfile.ZIP_STORED, info.compress_size
    del raw.CRC  # It is the checksum of the expanded bytes.
    inflater, checksum = inflate64.Inflater(), 0
    with archive.open(raw) as member:
        # Small bites, because the inflater takes no limit and one byte can grow 30,000-fold.
        for packed in chunks_of(member, 512):
            chunk = inflater.inflate(packed)
            checksum = zlib.crc32(chunk, checksum)
            yield chunk
    if checksum != info.CRC:
        raise zipfile.BadZipFile("The checksum is wrong.")


class _IndexGuard:
    """The library reads the whole index in one call, and builds an object for every entry."""

    def __init__(self, name: str, stream: IO[bytes]) -> None:
        self._name = name
        self._stream = stream

    def read(self, size: int = -1) -> bytes:
        if size > _LARGEST_INDEX:
            raise limits.too_many_files(self._name)
        data = self._stream.read(size)
        if data.count(b"PK\x01\x02") > limits.MAX_ENTRIES:
            raise limits.too_many_files(self._name)
        return data

    def __getattr__(self, attribute: str) -> Any:
        return getattr(self._stream, attribute)
