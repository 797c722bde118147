"""Putting uploaded files in the store, and reading logs back from it."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import IO

from portal import blobs
from portal.uploads.files import UploadFile
from portal.uploads.usage import Usage, read_usage

# Storing a small file is nearly all waiting, for the disk to flush or an object store to answer.
_WRITERS = 8


def store(files: Iterable[UploadFile]) -> None:
    """Returns once every file is durable."""
    paths = {file.digest: file.path for file in files}
    with ThreadPoolExecutor(_WRITERS) as writers:
        list(writers.map(blobs.adopt, paths.values(), paths))


def usage_in(logs: Mapping[str, str]) -> Usage:
    """What stored logs, given as digests by name, say that the agent used."""
    return read_usage(_opened(logs))


def _opened(logs: Mapping[str, str]) -> Iterator[tuple[str, IO[bytes]]]:
    for name, digest in logs.items():
        with blobs.open_blob(digest) as log:
            yield name, log
