"""Figures with a point for each entry or task."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Any

from django.utils.text import Truncator

from leaderboard import formats, statistics
from leaderboard.boards import Board, TaskFacts
from leaderboard.entries import Entry, Metric
from leaderboard.figures import labels, scatter, style
from leaderboard.figures.style import Figure
from leaderboard.links import Links

_MOST_LABELS = 20
_MANY_POINTS = 100
# As a share of the highest score.
_LABEL_HEIGHT = 0.06


@dataclass(frozen=True, kw_only=True)
class Expense:
    title: str
    of: Callable[[Entry], float | None]
    format: Callable[[float], str]
    ticks: Figure

    def known(self, entries: Sequence[Entry]) -> dict[Entry, float]:
        return {entry: spent for entry in entries if (spent := self.of(entry)) is not None}


COST = Expense(
    title="Cost per task",
    of=lambda entry: entry.usage.cost_usd,
    format=formats.dollars,
    ticks={"tickprefix": "$"},
)
TIME = Expense(
    title="Agent's time per task",
    of=lambda entry: entry.usage.agent_seconds,
    format=formats.duration,
    ticks={"ticksuffix": " s"},
)


def trade_off(board: Board, entries: Sequence[Entry], expense: Expense) -> Figure:
    known = expense.known(entries)
    entries, spent = list(known), list(known.values())
    frontier = statistics.pareto_frontier(spent, [entry.score for entry in entries])
    details = [f"{expense.title}: {expense.format(value)}" for value in spent]
    steps = _steps("Pareto frontier", [spent[i] for i in frontier], [entries[i] for i in frontier])
    return scatter.figure(
        [steps, _entry_points(board, entries, spent, details)],
        scatter.size_axis(expense.title, spent, left=0.3, right=0.06) | expense.ticks,
        scatter.success_axis("Final success", [entry.score for entry in entries]),
    )


def history(board: Board, entries: Sequence[Entry]) -> Figure:
    dated = {entry: entry.date for entry in entries if entry.date}
    entries, dates = list(dated), list(dated.values())
    times, scores = list(map(scatter.timestamp, dates)), [entry.score for entry in entries]
    records = statistics.pareto_frontier([date.timestamp() for date in dates], scores)
    steps = _steps("Best so far", [times[i] for i in records], [entries[i] for i in records])
    # The last record stands until the latest date.
    steps |= {"x": [*steps["x"], max(times)], "y": [*steps["y"], max(scores)]}
    return scatter.figure(
        [steps, _entry_points(board, entries, times, times)],
        scatter.time_axis("Latest submission (UTC)", dates),
        scatter.success_axis("Final success", scores),
    )


def _steps(name: str, x: Sequence[Any], entries: Sequence[Entry]) -> Figure:
    return {
        "mode": "lines+markers+text",
        "name": name,
        "x": x,
        "y": [entry.score for entry in entries],
        "text": _step_labels(entries),
        # No point lies above and to the left of a step.
        "textposition": "top left",
        "textfont": {"color": "var(--text)"},
        "marker": {"size": 4, "opacity": 0},
        "line": {"shape": "hv", "dash": "dot", "width": 1.5, "color": "var(--line-strong)"},
        "cliponaxis": False,
        "hoverinfo": "skip",
    }


def _step_labels(entries: Sequence[Entry]) -> list[str]:
    """From the top down, leaving out those that would overlap."""
    labels, ceiling = [], math.inf
    for entry in reversed(entries):
        fits = entry.score <= ceiling
        labels.append(style.short(entry.agent.model, 20) if fits else "")
        if fits:
            ceiling = entry.score - entries[-1].score * _LABEL_HEIGHT
    return labels[::-1]


def _entry_points(
    board: Board, entries: Sequence[Entry], x: Sequence[Any], details: Sequence[str]
) -> Figure:
    links = Links(board)
    return {
        "mode": "markers",
        "name": "Entries",
        "showlegend": False,
        "x": x,
        "y": [entry.score for entry in entries],
        "marker": {
            "color": style.colours(board, entries),
            "symbol": [style.HINT_SYMBOLS[entry.hint_level] for entry in entries],
            "size": 6 if len(entries) > _MANY_POINTS else 11,
            "opacity": 0.75 if len(entries) > _MANY_POINTS else 1,
            "line": {"color": "var(--surface)", "width": 1},
        },
        "cliponaxis": False,
        "hovertext": [
            style.hover(entry, f"Final success: {formats.percent(entry.score)}", detail)
            for entry, detail in zip(entries, details, strict=True)
        ],
        "customdata": [links.entry(entry) for entry in entries],
    }


def gold_sizes(tasks: Sequence[TaskFacts]) -> tuple[str, dict[int, int]]:
    """The measure that covers most tasks, and its values by the task's position."""
    lines = {at: task.gold_lines for at, task in enumerate(tasks) if task.gold_lines is not None}
    branches = {at: task.complexity for at, task in enumerate(tasks) if task.complexity is not None}
    if len(lines) >= len(branches):
        return "Lines that gold changes", lines
    return "Cyclomatic complexity that gold adds", branches


def difficulty(board: Board, entries: Sequence[Entry], *, wide: bool) -> Figure:
    links = Links(board)
    measure, sizes = gold_sizes(board.tasks)
    positions = sorted(sizes, key=sizes.__getitem__)
    tasks = [board.tasks[at] for at in positions]
    rates = [fmean(e.by_task[Metric.FINAL_SUCCESS][at] for e in entries) for at in positions]
    x = [sizes[at] for at in positions]
    points = {
        "mode": "markers+text",
        "name": "Tasks",
        "showlegend": False,
        "x": x,
        "y": rates,
        "marker": {"size": 11, "color": "var(--accent)"},
        "cliponaxis": False,
        "hovertext": [
            f"<b>{style.text(task.title)}</b><br>Mean final success: {formats.percent(rate)}"
            f"<br>{measure}: {sizes[at]}"
            for at, task, rate in zip(positions, tasks, rates, strict=True)
        ],
        "customdata": [links.task(task) for task in tasks],
    }
    figure = scatter.figure(
        [points],
        scatter.size_axis(measure, x, left=0.14, right=0.2),
        scatter.success_axis("Mean final success", rates),
    )
    if len(tasks) <= _MOST_LABELS:
        place = partial(labels.place, figure, [Truncator(task.title).chars(24) for task in tasks])
        points |= place(width=900 if wide else 440, font_size=12)
        figure["narrow_data"] = [place(width=240, font_size=scatter.NARROW_FONT_SIZE)]
    return figure
