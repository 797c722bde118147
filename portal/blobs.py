"""Stored files, named by their SHA-256. No URL serves them directly.

A file that nothing refers to lies in the trash for a while before it is deleted, and can be read
there. So an upload of the same content or a backup needs no lock against the clean-up.
"""

import contextlib
import hashlib
import io
from pathlib import Path
from typing import IO, cast

from django.core.files import File
from django.core.files.storage import default_storage

from portal.stores import Store

CHUNK = 1 << 16
store = cast(Store, default_storage)


class Damaged(OSError):
    """The store answers, but the file is missing or is not what was stored."""


def name_of(digest: str) -> str:
    return f"{digest[:2]}/{digest}"


def name_in_trash(digest: str) -> str:
    return f"trash/{digest}"


def digest_of(stream: IO[bytes]) -> str:
    """Of a seekable stream, which is left at its start."""
    stream.seek(0)
    hasher = hashlib.sha256()
    while chunk := stream.read(CHUNK):
        hasher.update(chunk)
    stream.seek(0)
    return hasher.hexdigest()


def put(stream: IO[bytes]) -> str:
    """Store a seekable stream from its start, and return its digest."""
    digest = digest_of(stream)
    if not store.exists(name_of(digest)):
        store.save(name_of(digest), File(stream))
    return digest


def adopt(path: Path, digest: str) -> None:
    """Store a temporary file whose digest is known, and that nobody will write to again."""
    if not store.exists(name_of(digest)):
        store.adopt(name_of(digest), path)


def open_blob(digest: str) -> File[bytes]:
    # It may come back from the trash while we look.
    for name in (name_of(digest), name_in_trash(digest), name_of(digest)):
        with contextlib.suppress(FileNotFoundError):
            return store.open(name)
    raise Damaged(
        f"The stored file {name_of(digest)} is missing. Check that every machine has the same "
        "REXBENCH_STORE_URL, or copy it from a backup."
    )


def copy_to(digest: str, target: IO[bytes]) -> None:
    """The content, checked: a damaged patch must not be scored as the submitter's."""
    hasher = hashlib.sha256()
    with open_blob(digest) as file:
        while chunk := file.read(CHUNK):
            hasher.update(chunk)
            target.write(chunk)
    if hasher.hexdigest() != digest:
        raise Damaged(f"The stored file {name_of(digest)} is damaged. Copy it from a backup.")
    target.seek(0)


def read(digest: str) -> bytes:
    content = io.BytesIO()
    copy_to(digest, content)
    return content.getvalue()


def probe() -> None:
    """Raises `OSError` unless the store takes a file and gives it back."""
    store.save("health/probe", io.BytesIO(b"probe"))
    store.open("health/probe").close()
