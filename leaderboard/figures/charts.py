"""Which charts a page shows, and what it says of them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from leaderboard.boards import Board
from leaderboard.comparison import Comparison
from leaderboard.entries import Entry, Method, Metric
from leaderboard.figures import pair, points, rows, style
from leaderboard.figures.style import Chart
from leaderboard.selection import Selection

# The labels of more tasks need the page's whole width.
_FEW_TASKS = 6


def for_board(
    board: Board, selection: Selection, *, picked: Sequence[Entry], on_page: Sequence[Entry]
) -> list[Chart]:
    """Charts with a row for each entry follow the table's page, and so stay readable."""
    if not on_page:
        return []
    return [
        metrics(board, on_page, selection.interval),
        *_side_by_side(
            _hints(board, on_page, selection.interval),
            _shares(board, on_page),
            *outcomes(board, on_page),
        ),
        _heat_map(board, on_page, selection.metric),
        _trade_off("cost", "Cost against success", board, picked, points.COST),
        _trade_off("time", "Time against success", board, picked, points.TIME),
        _difficulty(board, picked),
        *_history(board, picked),
    ]


def _side_by_side(*charts: Chart) -> list[Chart]:
    """The first two neighbours of equal height share a line. The others get their own."""
    equal = ((left, right) for left, right in pairwise(charts) if left.height == right.height)
    neighbours = next(equal, ())
    return [replace(chart, wide=chart not in neighbours) for chart in charts]


def metrics(board: Board, entries: Sequence[Entry], method: Method) -> Chart:
    return Chart(
        id="metrics",
        title="The three metrics",
        caption=f"Whiskers show the {method.label}.",
        draw=partial(rows.metrics, board, entries, method),
        height=style.rows_height(entries, 60),
        wide=True,
        key=style.framework_key(board, entries),
    )


def _hints(board: Board, entries: Sequence[Entry], method: Method) -> Chart:
    return Chart(
        id="hints",
        title="Do hints help?",
        caption="Final success of each agent at every hint level.",
        draw=partial(rows.hints, board, entries, method),
        height=style.rows_height(rows.one_per_agent(entries)),
        key=rows.HINT_KEY,
    )


def _shares(board: Board, entries: Sequence[Entry]) -> Chart:
    return Chart(
        id="shares",
        title="How patches fail",
        caption="Implicit errors miss the target; explicit ones don’t run.",
        draw=partial(rows.shares, board, entries),
        height=style.rows_height(entries),
        key=rows.SHARE_KEY,
    )


def _heat_map(board: Board, entries: Sequence[Entry], metric: Metric) -> Chart:
    return Chart(
        id="tasks",
        title="Task by task",
        caption=f"{metric.label}, as the mean over runs. A cell opens its detail.",
        draw=partial(rows.heat_map, board, entries, metric),
        height=style.rows_height(entries, 60),
        wide=True,
    )


def outcomes(board: Board, entries: Sequence[Entry]) -> list[Chart]:
    evaluated = [entry for entry in entries if entry.outcomes]
    chart = Chart(
        id="outcomes",
        title="Errors by class",
        caption="Every outcome, for entries that were evaluated here.",
        draw=partial(rows.outcomes, board, evaluated),
        height=style.rows_height(evaluated),
        wide=True,
        key=rows.outcome_key(evaluated),
    )
    return [chart] if evaluated else []


def _trade_off(
    name: str, title: str, board: Board, entries: Sequence[Entry], expense: points.Expense
) -> Chart:
    known = list(expense.known(entries))
    return Chart(
        id=name,
        title=title,
        caption=f"The dotted line is the Pareto frontier. The {name} is self-reported, "
        f"and known for {len(known)} of {len(entries)} entries.",
        draw=partial(points.trade_off, board, known, expense),
        key=style.point_key(board, known),
        absence="" if known else f"None of these entries reports its {name}.",
    )


def _difficulty(board: Board, entries: Sequence[Entry]) -> Chart:
    _, sizes = points.gold_sizes(board.tasks)
    wide = len(board.tasks) > _FEW_TASKS or not any(entry.date for entry in entries)
    return Chart(
        id="difficulty",
        title="Are larger extensions harder?",
        caption="Mean over these entries, against the size of gold.",
        draw=partial(points.difficulty, board, entries, wide=wide),
        wide=wide,
        absence="" if sizes else "The size of these tasks’ gold solutions is not known.",
    )


def _history(board: Board, entries: Sequence[Entry]) -> list[Chart]:
    dated = [entry for entry in entries if entry.date]
    chart = Chart(
        id="history",
        title="Best score over time",
        caption="Each entry’s score today, at the date of its latest submission.",
        draw=partial(points.history, board, dated),
        wide=len(board.tasks) > _FEW_TASKS,
        key=style.point_key(board, dated),
    )
    return [chart] if dated else []


def head_to_head(board: Board, comparison: Comparison) -> Chart:
    return Chart(
        id="pair",
        title=f"{comparison.metric.label} by task",
        caption="The mean over each entry’s runs.",
        draw=partial(pair.by_task, board, comparison),
        height=pair.ROW_HEIGHT * len(board.tasks) + 40,
        key=list(map(style.Swatch, comparison.names, pair.COLOURS)),
    )
