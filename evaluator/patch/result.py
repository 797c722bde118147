"""What comes of a patch."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from evaluator.verdict import Outcome


@dataclass(frozen=True)
class NewFile:
    content: bytes  # A link's content is its target.
    executable: bool = False
    symlink: bool = False


@dataclass(frozen=True, kw_only=True)
class Patched:
    # None if the patch applies.
    outcome: Outcome | None
    touched: tuple[str, ...] = ()
    feedback: str = ""
    repairs: tuple[str, ...] = ()
    # None stands for a deleted file. Write deletions first, and remove the folders they empty.
    changes: Mapping[str, NewFile | None] = field(default_factory=dict)
    fingerprint: str = ""
    lines: int = 0
    # The last file, if its result lacks the hash that the patch gives: it was edited, or cut.
    unconfirmed_end: str = ""


class Rejected(Exception):
    """The patch can't be used. The message is for the submitter."""

    outcome = Outcome.DOES_NOT_APPLY


class Refused(Rejected):
    outcome = Outcome.REFUSED


class Empty(Rejected):
    outcome = Outcome.EMPTY_PATCH


def printable(text: str | bytes, limit: int = 200) -> str:
    """Text from a patch, short and safe to store or print."""
    short = text[:limit]
    if isinstance(short, bytes):
        short = short.decode(errors="backslashreplace")
    if not short.isprintable():
        short = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in short)
    return short + "…" * (len(text) > limit)
