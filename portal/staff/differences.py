"""How one stored task folder differs from another.

A checkout on Windows, or a ZIP made there, changes line ends and executable bits unasked, and that
alone makes a new version.
"""

import functools
import tarfile
import zlib
from collections import defaultdict
from typing import IO, NamedTuple

from portal import blobs
from portal.uploads import names
from portal.uploads.files import chunks_of

_MOST_NAMES = 12


class _Entry(NamedTuple):
    link: str
    mode: int
    checksum: int
    checksum_without_returns: int


@functools.lru_cache(maxsize=32)
def between(old_archive: str, new_archive: str) -> dict[str, str]:
    """The names of the files, by kind of difference."""
    old, new = _entries(old_archive), _entries(new_archive)
    found = defaultdict(list)
    for name in sorted(old | new):
        if old.get(name) != new.get(name):
            found[_kind(old.get(name), new.get(name))].append(names.clean(name))
    return {kind: _listed(files) for kind, files in sorted(found.items())}


def _kind(old: _Entry | None, new: _Entry | None) -> str:
    if not (old and new):
        return "Added" if new else "Removed"
    if (old.link, old.checksum_without_returns) != (new.link, new.checksum_without_returns):
        return "Changed"
    return "Other line ends" if old.checksum != new.checksum else "Other executable bit"


def _listed(files: list[str]) -> str:
    rest = len(files) - _MOST_NAMES
    return ", ".join(files[:_MOST_NAMES]) + (f" and {rest:,} more" if rest > 0 else "")


def _entries(archive: str) -> dict[str, _Entry]:
    with blobs.open_blob(archive) as file, tarfile.open(fileobj=file) as bundle:
        return {
            each.name: _Entry(
                each.linkname,
                each.mode,
                *_checksums(bundle.extractfile(each) if each.isfile() else None),
            )
            for each in bundle
        }


def _checksums(content: IO[bytes] | None) -> tuple[int, int]:
    whole = without_returns = 0
    for chunk in chunks_of(content) if content else ():
        whole = zlib.crc32(chunk, whole)
        without_returns = zlib.crc32(chunk.replace(b"\r", b""), without_returns)
    return whole, without_returns
