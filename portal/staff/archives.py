"""Unpacking an admin's archive as a folder, with its executable bits and symbolic links.

Researchers' uploads keep neither, so `portal.uploads` can't do this.
"""

import gzip
import io
import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from evaluator import tree
from portal.errors import Refusal
from portal.uploads import names
from portal.uploads.errors import BadUpload
from portal.uploads.files import chunks_of

# Once unpacked.
MAX_BYTES = 2_000_000_000
MAX_ENTRIES = 200_000

_LONGEST_LINK = 4096
_DAMAGE = (
    *(tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError),
    *(EOFError, ValueError, KeyError),
)


@dataclass(frozen=True, kw_only=True)
class _Member:
    name: str
    mode: int
    size: int
    link: str
    open: Callable[[], IO[bytes] | None]


def limits() -> str:
    return f"{MAX_BYTES / 1e9:g} GB and {MAX_ENTRIES:,} files and folders"


def unpack(name: str, stream: IO[bytes], into: Path, *, keep_links: bool = True) -> None:
    try:
        _write(name, _members(name, stream, into), into, keep_links)
    except BadUpload as error:
        raise Refusal(str(error)) from error
    except UnicodeDecodeError as error:
        raise Refusal(
            f"{name} has a file name that is not UTF-8, {_shown(error)}. Pack it as tar.gz."
        ) from error
    except NotImplementedError as error:
        raise Refusal(f"{name} uses a rare kind of compression. Pack it as tar.gz.") from error
    except _DAMAGE as error:
        raise Refusal(f"{name} is truncated or damaged. Pack or copy it again.") from error
    except (FileExistsError, NotADirectoryError) as error:
        clash = Path(error.filename2 or error.filename).relative_to(into)
        raise Refusal(
            f"{name} holds {names.clean(str(clash))} twice, or has files beneath a link or a file "
            "of that name. Pack the folder again."
        ) from error
    except OSError as error:
        raise Refusal(f"{name} can't be unpacked: {error.strerror or error}.") from error


def _shown(error: UnicodeDecodeError) -> str:
    return repr(error.object[:200].decode(errors="replace"))


def _write(name: str, members: Iterator[_Member], into: Path, keep_links: bool) -> None:
    links, size = [], 0
    into.mkdir()
    for count, member in enumerate(members, 1):
        size += member.size
        if count > MAX_ENTRIES or size > MAX_BYTES:
            raise Refusal(f"{name} is past the limit of {limits()}, unpacked.")
        if not (parts := _parts(member.name)):
            continue
        path = into.joinpath(*parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        if stat.S_ISDIR(member.mode):
            path.mkdir(exist_ok=True)
        elif stat.S_ISLNK(member.mode):
            links.append((path, member.link))
        elif content := member.open():
            with content, path.open("xb") as file:
                shutil.copyfileobj(content, file)
            path.chmod(tree.plain_mode(member.mode))
    # Links come last, into folders that already exist, so nothing is ever written through one.
    for path, target in links if keep_links else ():
        path.symlink_to(target)


def _parts(name: str) -> list[str]:
    """Empty for litter. The name is kept as it is, since the codebase may open it."""
    names.clean(name)  # Refuses "..".
    parts = [part for part in name.split("/") if part not in ("", ".")]
    return parts if tree.is_source(name) else []


def _members(name: str, stream: IO[bytes], into: Path) -> Iterator[_Member]:
    is_zip = stream.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
    stream.seek(0)
    return _zip_members(name, stream) if is_zip else _tar_members(name, stream, into)


def _zip_members(name: str, stream: IO[bytes]) -> Iterator[_Member]:
    # macOS writes UTF-8 names without saying so.
    with zipfile.ZipFile(stream, metadata_encoding="utf-8") as archive:
        for info in archive.infolist():
            if info.flag_bits & 1:
                raise Refusal(f"{name} is encrypted. Pack it again without a password.")
            path, link = info.filename.replace("\\", "/"), ""
            mode = stat.S_IFDIR if path.endswith("/") else info.external_attr >> 16
            if stat.S_ISLNK(mode):
                with archive.open(info) as target:
                    link = target.read(_LONGEST_LINK).decode()
            opener = partial(archive.open, info)
            yield _Member(name=path, mode=mode, size=info.file_size, link=link, open=opener)


def _tar_members(name: str, stream: IO[bytes], into: Path) -> Iterator[_Member]:
    try:
        archive = tarfile.open(fileobj=stream, encoding="utf-8")  # noqa: SIM115
    except tarfile.ReadError as error:
        raise Refusal(f"{name} is not a ZIP or tar archive. Pack the folder as one.") from error
    with archive:
        sizes: dict[str, int] = {}
        for info in archive:
            kind = stat.S_IFDIR if info.isdir() else stat.S_IFLNK if info.issym() else stat.S_IFREG
            opener: Callable[[], IO[bytes] | None] = partial(archive.extractfile, info)
            sizes[info.name] = max(info.size, 0)
            if info.islnk():  # Copied from the disk: going back in a gzip stream starts it over.
                opener = partial(io.FileIO, into.joinpath(*_parts(info.linkname)))
                sizes[info.name] = sizes[info.linkname]
            yield _Member(
                name=info.name,
                mode=kind | stat.S_IMODE(info.mode),
                size=sizes[info.name],
                link=info.linkname,
                open=opener,
            )
        _require_end(archive.fileobj)  # type: ignore[arg-type]


def _require_end(rest: IO[bytes]) -> None:
    """The library takes a missing header for the end, which would lose files without a word."""
    size = 0
    for chunk in chunks_of(rest):
        size += len(chunk)
        if chunk.strip(b"\0") or size > MAX_BYTES:
            raise EOFError
    if not size:
        raise EOFError
