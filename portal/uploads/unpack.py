"""From archives and loose files to one flat list of files."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from portal.uploads import limits, names, predictions
from portal.uploads.errors import BadUpload
from portal.uploads.files import Store, UploadFile, chunks_of, with_unique_names
from portal.uploads.words import is_telling_archive

__all__ = ["UploadFile", "unpack"]

_OTHER_FORMATS = {
    b"7z\xbc\xaf\x27\x1c": "7-Zip",
    b"Rar!\x1a\x07": "RAR",
    b"\xfd7zXZ\x00": "xz",
    b"\x28\xb5\x2f\xfd": "Zstandard",
    b"BZh91AY&SY": "bzip2",
}


def unpack(sources: Iterable[tuple[str, IO[bytes]]], into: Path) -> list[UploadFile]:
    """Write every file of the sources into a folder. On failure nothing is left there.

    Streams must be seekable. An archive inside a folder or another archive is not opened.
    """
    store = Store(into)
    try:
        groups = [_read(names.clean(name), stream, store) for name, stream in sources]
        files = [file for group in groups for file in _named(*group, alone=len(groups) == 1)]
        if len(groups) == 1 and not groups[0][0] and files and not _is_useful(files[0].name):
            raise _not_an_archive(files[0].name)
        return with_unique_names(each for file in files for each in predictions.expand(file, store))
    except BaseException:
        store.discard()
        raise


def _read(name: str, stream: IO[bytes], store: Store) -> tuple[str, list[UploadFile]]:
    """The source's name if it is an archive, and its files."""
    name = name or "upload"
    if names.is_clutter(name):
        return "", []
    size = stream.seek(0, io.SEEK_END)
    if size > limits.MAX_UPLOAD_BYTES:
        raise limits.too_large(name)
    stream.seek(0)
    if "/" not in name and (members := _read_archive(name, stream, store)) is not None:
        return name, members
    store.expect(name, size=size)
    return "", [store.write(name, chunks_of(stream))]


def _read_archive(name: str, stream: IO[bytes], store: Store) -> list[UploadFile] | None:
    head = stream.read(512)
    stream.seek(0)
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08")):
        from portal.uploads.zips import read_zip

        return read_zip(name, stream, store)
    gzipped = head.startswith(b"\x1f\x8b")
    if gzipped or head[257:263] == b"ustar\0" or head[257:265] == b"ustar  \0":
        from portal.uploads.tars import read_tar

        return read_tar(name, stream, store, gzipped=gzipped)
    for magic, kind in _OTHER_FORMATS.items():
        if head.startswith(magic):
            raise BadUpload(f"{name} is packed with {kind}. Pack it again as ZIP or tar.gz.")
    if names.is_archive(name):
        raise _not_an_archive(name)
    return None


def _named(archive: str, files: list[UploadFile], *, alone: bool) -> list[UploadFile]:
    """An archive's name counts as a folder if it sets it apart, or may give what its files lack."""
    folder = names.stem(archive).strip(".")
    if not folder or (alone and not is_telling_archive(folder) and not _is_one_attempt(files)):
        return files
    if all(file.name.startswith(f"{folder}/") for file in files):
        return files
    return [file._replace(name=names.clean(f"{folder}/{file.name}")) for file in files]


def _is_one_attempt(files: list[UploadFile]) -> bool:
    """As when the contents of one task's folder are packed: its name is then only the archive's."""
    patches = [file.name for file in files if names.is_patch(file.name)]
    return len(patches) == 1 and "/" not in patches[0]


def _is_useful(name: str) -> bool:
    return names.is_patch(name) or names.is_log(name)


def _not_an_archive(name: str) -> BadUpload:
    return BadUpload(
        f"{name} is not an archive. Upload a ZIP or tar.gz archive, a folder, "
        "or patches whose names end in .patch or .diff."
    )
