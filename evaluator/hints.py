"""Hint levels, and the part of `instructions.md` that each one shows."""

import re
from enum import StrEnum


class HintLevel(StrEnum):
    DEFAULT = "default"
    HINTS = "hints"
    MORE_DETAILED_HINTS = "more_detailed_hints"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    HintLevel.DEFAULT: "No hints",
    HintLevel.HINTS: "Hints",
    HintLevel.MORE_DETAILED_HINTS: "Detailed hints",
}

_FENCED = re.compile(r"^ {0,3}(`{3,}(?![^\n]*`)|~{3,}).*?\n {0,3}\1", re.MULTILINE | re.DOTALL)
# A line that is marked with #, is all bold, or is underlined.
_HEADING = re.compile(
    r"^[^\S\n]*(?:#+[^\n]*|\*\*[^*\n]+\*\*[^\w\n]*|[^\n]+(?=\n {0,3}[-=]{3,}[^\S\n]*$))$",
    re.MULTILINE,
)
# Even inside a code block, these are more likely the sign of a fence that was never closed.
_OFFICIAL = re.compile(r"^### (?:More detailed hints|Hints) *$", re.MULTILINE)
# Lenient on purpose: a heading that went unrecognised would publish its hints to everyone.
_OF_HINTS = re.compile(r"\W*(?:more\s+)?(detailed\s+)?hints?\W*(?:\(.*\)\W*)?", re.IGNORECASE)


def split_instructions(text: str) -> dict[HintLevel, str]:
    """The instructions at each level that has text. Hints are cumulative."""
    starts: dict[HintLevel, re.Match[str]] = {}
    for heading in _headings(text):
        if found := _OF_HINTS.fullmatch(heading[0]):
            starts.setdefault(
                HintLevel.MORE_DETAILED_HINTS if found[1] else HintLevel.HINTS, heading
            )
            if found[1]:
                break  # Whatever follows stays at the highest level.
    ends = [heading.start() for heading in starts.values()] + [len(text)]
    levels = {HintLevel.DEFAULT: text[: ends[0]].strip() + "\n"}
    for (level, heading), end in zip(starts.items(), ends[1:], strict=True):
        if text[heading.end() : end].strip("-= \t\r\n"):
            levels[level] = text[:end].strip() + "\n"
    return levels


def stray_headings(levels: dict[HintLevel, str]) -> list[str]:
    """Those that speak of hints, but start no level and so are shown at a lower one."""
    lower = {HintLevel.DEFAULT: r"\bhints?\b", HintLevel.HINTS: r"\bdetailed\b.*\bhints?\b"}
    return [
        heading[0].strip()
        for level, pattern in lower.items()
        for text in [levels.get(level, "")]
        for heading in (*_headings(text), *_OFFICIAL.finditer(text))
        if re.search(pattern, heading[0], re.IGNORECASE) and "type hint" not in heading[0].lower()
    ]


def _headings(text: str) -> list[re.Match[str]]:
    prose = _FENCED.sub(lambda fence: "x" * len(fence[0]), text)
    return list(_HEADING.finditer(prose))
