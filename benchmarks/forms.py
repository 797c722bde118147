"""Multipart bodies, in pieces, so that a gigabyte is never held or built while the clock runs."""

from collections.abc import Iterable, Iterator, Mapping

from benchmarks.harness import Headers
from benchmarks.seeding import SUITE

_BOUNDARY = "a-boundary-that-no-file-holds"
_END = f"\r\n--{_BOUNDARY}--\r\n".encode()


def _head(field: str, more: str = "") -> bytes:
    header = f'Content-Disposition: form-data; name="{field}"{more}'
    return f"\r\n--{_BOUNDARY}\r\n{header}\r\n\r\n".encode()


def upload_form(files: Mapping[str, Iterable[bytes]]) -> Iterator[bytes]:
    yield _head("suite").lstrip() + SUITE.encode()
    for path, chunks in files.items():
        yield _head("paths") + path.encode() + _head("files", '; filename="file"')
        yield from chunks
    yield _END


def patch_form(patch: bytes, log: bytes) -> Iterator[bytes]:
    yield _head("patch", '; filename="agent.patch"').lstrip() + patch
    yield _head("logs", '; filename="agent.log"') + log + _END


def form_headers(body: list[bytes]) -> Headers:
    return {
        "Content-Type": f"multipart/form-data; boundary={_BOUNDARY}",
        "Content-Length": str(sum(map(len, body))),
    }
