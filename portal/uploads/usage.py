"""What an agent's own log says that it used."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO, Any

from portal.uploads import jsontext, limits
from portal.uploads.formats import FORMATS, format_of
from portal.uploads.formats.log import Log, amount

# For one task. More is a mistake, and would flatten every chart that showed it.
_MOST = {
    "cost_usd": 100_000,
    "prompt_tokens": 2_000_000_000,
    "output_tokens": 2_000_000_000,
    "turns": 1_000_000,
    "agent_seconds": 90 * 24 * 3600,
}
_COUNTS = ("prompt_tokens", "output_tokens", "turns")


@dataclass(frozen=True, kw_only=True)
class Usage:
    """Unknown is None, never zero. The names are those of the evaluation's columns."""

    cost_usd: float | None = None
    prompt_tokens: int | None = None
    output_tokens: int | None = None
    turns: int | None = None
    agent_seconds: float | None = None


def read_usage(logs: Iterable[tuple[str, IO[bytes]]]) -> Usage:
    """The logs of one patch tell of the same work, so they fill each other's gaps and never add."""
    known: dict[str, Any] = {}
    for _, figures in sorted(_read(name, stream) for name, stream in logs):
        known = dict(figures) | known
    return Usage(**known)


def _read(name: str, stream: IO[bytes]) -> tuple[tuple[int, bool, str], list[tuple[str, float]]]:
    """How far the log is to be preferred, and its believable figures."""
    too_large = stream.seek(0, os.SEEK_END) > limits.MAX_READ_LOG_BYTES
    stream.seek(0)
    log = Log(name, "" if too_large else jsontext.decode(stream.read()))
    if not (kind := format_of(log)):
        return (len(FORMATS), False, name), []
    figures = [
        (key, round(number) if key in _COUNTS else number)
        for key, value in kind.figures(log).items()
        # Agents write a cost of 0 for a model whose price they don't know.
        if (number := amount(value))
        and number <= _MOST[key]
        and (key not in _COUNTS or number >= 1)
    ]
    # Figures in JSON are exact, while those in prose are rounded.
    return (FORMATS.index(kind), log.document is None, name), figures
