"""What the figures have in common."""

import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.utils.text import Truncator

from evaluator.hints import HintLevel
from leaderboard import formats
from leaderboard.boards import Board
from leaderboard.entries import Entry, Method, Metric, Source

Figure = dict[str, Any]

HINT_SYMBOLS = dict(zip(HintLevel, ("circle", "diamond", "square"), strict=True))
_PLOT_HEIGHT = 340
_ROW_HEIGHT = 32
_ROW_HEIGHT_WITH_NOTE = 42
_FRAMEWORK_COLOURS = 6
_OTHER_FRAMEWORKS = "var(--series-other)"
_LONGEST_LABEL = 36
_LONGEST_NARROW_LABEL = 24
_SMALL = '<span style="font-size:10px">'


class Swatch(NamedTuple):
    """One item of a chart's key."""

    label: str
    colour: str
    symbol: str = "square"


@dataclass(frozen=True, kw_only=True)
class Chart:
    """A place on a page. Its size is known before its figure is, so that nothing shifts."""

    id: str
    title: str
    caption: str
    draw: Callable[[], Figure]
    height: int = _PLOT_HEIGHT
    wide: bool = False
    key: Sequence[Swatch] = ()
    # Shown in place of a figure that has no data.
    absence: str = ""


def figures(charts: Sequence[Chart]) -> dict[str, Figure]:
    return {chart.id: chart.draw() for chart in charts if not chart.absence}


def text(plain: str) -> str:
    """Plotly reads some HTML in labels, links included."""
    return html.escape(plain, quote=False)


def short(plain: str, length: int = _LONGEST_LABEL) -> str:
    return text(Truncator(plain).chars(length) if len(plain) > length else plain)


def colour(board: Board, framework: str) -> str:
    coloured = board.frameworks[:_FRAMEWORK_COLOURS]
    return (
        f"var(--series-{coloured.index(framework)})" if framework in coloured else _OTHER_FRAMEWORKS
    )


def colours(board: Board, entries: Sequence[Entry]) -> list[str]:
    return [colour(board, entry.agent.framework) for entry in entries]


def framework_key(board: Board, entries: Sequence[Entry]) -> list[Swatch]:
    shown = {entry.agent.framework for entry in entries}
    coloured = [name for name in board.frameworks[:_FRAMEWORK_COLOURS] if name in shown]
    others = [Swatch("Other frameworks", _OTHER_FRAMEWORKS)] if len(shown) > len(coloured) else []
    return [Swatch(name, colour(board, name)) for name in coloured] + others


def point_key(board: Board, entries: Sequence[Entry]) -> list[Swatch]:
    """A point's colour is its framework, and its shape its hint level."""
    levels = {entry.hint_level for entry in entries}
    return framework_key(board, entries) + [
        Swatch(level.label, "var(--muted)", symbol)
        for level, symbol in HINT_SYMBOLS.items()
        if level in levels and len(levels) > 1
    ]


def hover(entry: Entry, *lines: str) -> str:
    origin = f"{entry.hint_level.label} · {short(entry.agent.owner)} · {entry.provenance}"
    return "<br>".join([f"<b>{short(entry.agent.name, 60)}</b>", origin, *map(text, lines)])


def estimate(entry: Entry, metric: Metric, method: Method) -> str:
    interval = entry.interval(metric, method)
    spread = f" ({formats.span(interval)})" if interval else ""
    return f"{metric.label}: {formats.percent(entry.scores[metric])}{spread}"


def error_bars(entries: Sequence[Entry], metric: Metric, method: Method) -> Figure:
    pairs = [(entry.scores[metric], entry.interval(metric, method)) for entry in entries]
    return {
        "array": [ends and round(ends[1] - score, 4) for score, ends in pairs],
        "arrayminus": [ends and round(score - ends[0], 4) for score, ends in pairs],
        "color": "var(--whisker)",
        "thickness": 1.2,
        "width": 3,
    }


def rate_axis(title: str = "", **settings: Any) -> Figure:
    return {"tickformat": ".0%", "title": {"text": title}, **settings}


def _row_notes(entries: Sequence[Entry], name_levels: bool) -> list[str]:
    """What tells a row from another of the same name."""
    levels_differ = name_levels and len({entry.hint_level for entry in entries}) > 1
    any_evaluated = any(entry.source is not Source.REPORTED for entry in entries)
    return [
        ", ".join(
            [entry.hint_level.label] * levels_differ
            + ["reported"] * (any_evaluated and entry.source is Source.REPORTED)
            + ["sample"] * entry.agent.sample
        )
        for entry in entries
    ]


def rows_height(entries: Sequence[Entry], around: int = 40) -> int:
    noted = any(_row_notes(entries, name_levels=True))
    return (_ROW_HEIGHT_WITH_NOTE if noted else _ROW_HEIGHT) * len(entries) + around


def row_axis(labels: Sequence[str]) -> Figure:
    """Rows are numbered from the top, since two may share a label."""
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": labels,
        "range": [len(labels) - 0.5, -0.5],
        "showgrid": False,
        "ticks": "",
        "ticklabelstandoff": 6,
    }


def with_rows(figure: Figure, entries: Sequence[Entry], *, name_levels: bool = True) -> Figure:
    """Names the rows."""
    wide, narrow = [], []
    for entry, note in zip(entries, _row_notes(entries, name_levels), strict=True):
        agent = entry.agent
        wide.append(short(agent.name) + (f"<br>{_SMALL}{note}</span>" if note else ""))
        lines = [short(line, _LONGEST_NARROW_LABEL) for line in (agent.model, agent.framework)]
        narrow.append("<b>{}</b><br>{}".format(*lines) + (f"<br>{note}" if note else ""))
    figure["layout"] |= {"yaxis": row_axis(wide), "dragmode": False}
    figure["narrow"] = {"yaxis": {"ticktext": narrow, "tickfont": {"size": 9}}}
    return figure
