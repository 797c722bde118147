"""The part of `instructions.md` that each hint level shows."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from evaluator.hints import HintLevel

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# A line that is marked with #, is all bold, or is underlined.
_HEADING = re.compile(
    r"^[^\S\n]*+(?:#+[^\n]*|\*\*[^*\n]+\*\*[^\w\n]*|[^\n]+(?=\n {0,3}[-=]{3,}[^\S\n]*$))$",
    re.MULTILINE,
)
# Even inside a code block, these are more likely the sign of a fence that was never closed.
_NO_COMMENT = re.compile(r"^(?:##+ |\*\*)[^\n]*$", re.MULTILINE)
# HTML's tags and a terminal's colours, which may stand around a heading.
_MARKUP = re.compile(r"</?\w[^<>\n]*>|\x1b\[[0-9;]*m")
# Lenient on purpose: a heading that went unrecognised would publish its hints to everyone.
_OF_HINTS = re.compile(r"\W*(?:more\s+)?(detailed\s+)?hints?\W*(?:\(.*\)\W*)?", re.IGNORECASE)


def split_instructions(text: str) -> dict[HintLevel, str]:
    """The instructions at each level that has text. Hints are cumulative."""
    starts: dict[HintLevel, re.Match[str]] = {}
    for heading in _HEADING.finditer(_without_code(text)):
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


def misplaced_hints(levels: dict[HintLevel, str]) -> str:
    """A complaint about a heading that speaks of hints but starts no level, or nothing."""
    for heading in _stray_headings(levels):
        return (
            f"has the heading {heading!r}, which a lower hint level would show. "
            "Hints go under '### Hints' and '### More detailed hints', outside any code block."
        )
    return ""


def _stray_headings(levels: dict[HintLevel, str]) -> Iterator[str]:
    lower = {HintLevel.DEFAULT: r"\bhints?\b", HintLevel.HINTS: r"\bdetailed\b.*\bhints?\b"}
    for level, pattern in lower.items():
        text = levels.get(level, "")
        prose = _without_code(text)
        lines = (*_MARKUP.sub("", prose).splitlines(), *_NO_COMMENT.findall(text))
        for heading in (*_HEADING.findall(prose), *filter(_OF_HINTS.fullmatch, lines)):
            if re.search(pattern, heading, re.IGNORECASE) and "type hint" not in heading.lower():
                yield heading.strip()


def _without_code(text: str) -> str:
    """Fenced code is crossed out, so that every other character stays where it is."""
    lines = _LINE.findall(text)
    for token in MarkdownIt("commonmark", {"html": False}).disable("inline").parse(text):
        if token.type == "fence" and token.map:
            start, end = token.map
            # One that is never closed would hide all that follows.
            if end - start == len(_LINE.findall(token.content)) + 2:
                lines[start:end] = [re.sub(r"[^\r\n]", "x", line) for line in lines[start:end]]
    return "".join(lines)
