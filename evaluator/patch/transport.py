"""Undo what terminals, shells and editors do to a patch as a whole."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, pairwise

from evaluator.patch.limits import MAX_COMMITS, MAX_FILES, MAX_HUNKS, MAX_PATCH_BYTES
from evaluator.patch.repairs import Repair

_SGR = rb"\x1b\[[0-9;]{0,32}m"
_COLOUR = re.compile(_SGR)
# Lines that can't be a file's content, since that always follows a "+", a "-" or a space.
_HEADER = re.compile(rb"^(?:%b){0,4}(?:diff -|@@|commit |From |Binary files ).*" % _SGR, re.M)
_FIRST_HEADER = re.compile(rb"^([ \t]{0,16})(?:diff --git |@@ -\d)", re.M)
_PADDING = re.compile(rb"(?<! ) +\n")
_UNPADDED = re.compile(rb"(?<! )\n")
_COMMIT = re.compile(rb"^commit [0-9a-f]{7,64}\b", re.M)
# Windows PowerShell decodes git's output with the console's code page before it saves UTF-16.
_CONSOLES = ("cp437", "cp1252", "cp850")


@dataclass(frozen=True)
class Reading:
    text: bytes
    repairs: tuple[Repair, ...] = ()

    def then(self, text: bytes, repair: Repair) -> "Reading":
        return self if text == self.text else Reading(text, (*self.repairs, repair))


def readings(patch: bytes) -> Iterator[Reading]:
    """What the patch may have been when it left git, likeliest first. Mostly there is just one."""
    for reading in map(_unwrapped, _decodings(patch)):
        yield reading
        starts = [
            match.start() for match in islice(_COMMIT.finditer(reading.text), MAX_COMMITS + 1)
        ]
        if 1 < len(starts) <= MAX_COMMITS:  # `git log -p` lists the newest commit first.
            text = reading.text
            commits = [text[start:end] for start, end in pairwise([*starts, len(text)])]
            yield reading.then(text[: starts[0]] + b"\n".join(reversed(commits)), Repair.ORDER)


def patch_text(patch: bytes) -> str:
    """The patch as text to show, with control characters made visible."""
    text = next(readings(patch[:MAX_PATCH_BYTES])).text.decode(errors="replace")
    pictures = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n"}
    return text.replace("\r\n", "\n").translate(pictures)


def _decodings(patch: bytes) -> list[Reading]:
    encoding = json.detect_encoding(patch)  # Like JSON, a diff starts with ASCII or with a mark.
    if encoding.startswith("utf-8"):
        return [Reading(patch)]
    text = patch.decode(encoding, errors="replace")
    plain = Reading(text.encode(), (Repair.UNICODE,))
    found = [plain]
    for page in _CONSOLES:
        with suppress(UnicodeEncodeError):
            reading = plain.then(text.encode(page), Repair.CODE_PAGE)
            if reading not in found:
                found.append(reading)
    # Text that was never garbled is all but certain not to be UTF-8 when written in a code page.
    return sorted(found, key=lambda reading: reading is plain or not _is_utf8(reading.text))


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def _unwrapped(reading: Reading) -> Reading:
    reading = reading.then(reading.text.removeprefix(codecs.BOM_UTF8), Repair.BOM)
    if b"\n" not in reading.text:
        reading = reading.then(reading.text.replace(b"\r", b"\n"), Repair.CR)
    if _is_coloured(reading.text):
        parts = (_without_colour(part) for _, part in _parts(reading))
        reading = reading.then(b"".join(parts), Repair.COLOUR)
    if (first := _FIRST_HEADER.search(reading.text)) and first[1]:
        reading = reading.then(_dedented(reading.text, first[1]), Repair.INDENT)
    if b"\r" in reading.text:
        parts = (_without_returns(head, part) for head, part in _parts(reading))
        reading = reading.then(b"".join(parts), Repair.CRLF)
    if b"\n" in reading.text and not _UNPADDED.search(reading.text):
        reading = reading.then(_unpadded(reading.text), Repair.PADDING)
    return reading


def _parts(reading: Reading) -> Iterator[tuple[bytes, bytes]]:
    """Each header line with the text that it speaks for. Joined patches may differ in form."""
    start, head = 0, None
    for match in chain(islice(_HEADER.finditer(reading.text), MAX_FILES + MAX_HUNKS), [None]):
        end = match.start() if match else len(reading.text)
        if head is not None or match is None:
            yield head or b"", reading.text[start:end]
            start = end
        head = match[0] if match else None


def _is_coloured(text: bytes) -> bool:
    """A file's own colour codes come after a line's mark, never at the start of the line."""
    return text.startswith(b"\x1b") or b"\n\x1b" in text


def _without_colour(text: bytes) -> bytes:
    return _substituted(_COLOUR, b"", text) if _is_coloured(text) else text


def _substituted(pattern: re.Pattern[bytes], new: bytes, text: bytes) -> bytes:
    """In blocks, since `sub` holds an object for each match until it is done."""
    plain, lines = io.BytesIO(), io.BytesIO(text)
    while block := lines.read(1 << 20) + lines.readline(1 << 20):
        plain.write(pattern.sub(new, block))
    return plain.getvalue()


def _dedented(text: bytes, indent: bytes) -> bytes:
    return (b"\n" + text).replace(b"\n" + indent, b"\n")[1:]


def _unpadded(text: bytes) -> bytes:
    """Lines that all got the same spaces lose just those. Lines filled to a width lose all."""
    first, *others = (match[0] for match in islice(_PADDING.finditer(text), 3))
    if all(other == first for other in others):
        return text.replace(first, b"\n")
    return _substituted(_PADDING, b"\n", text)


def _without_returns(head: bytes, text: bytes) -> bytes:
    for _ in range(min(len(head) - len(head.rstrip(b"\r")), 3)):
        text = text.replace(b"\r\n", b"\n").removesuffix(b"\r")
    return text
