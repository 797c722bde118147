"""What the tables show in their heads and rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.html import format_html
from django.utils.safestring import SafeString

from evaluator.verdict import Outcome
from leaderboard.boards import Board, Rank
from leaderboard.comparison import Comparison, compare
from leaderboard.entries import Entry, Method, Metric
from leaderboard.figures import style
from leaderboard.links import Links
from leaderboard.selection import SORT_KEYS, Selection
from leaderboard.statistics import Interval

_ASCENDING_FIRST = {"agent", "cost", "source"}


@dataclass(frozen=True, kw_only=True)
class Row:
    entry: Entry
    rank: Rank
    interval: Interval | None
    gauge: SafeString
    colour: str
    url: str
    against_leader: Comparison
    comparison_url: str


@dataclass(frozen=True, kw_only=True)
class Heading:
    column: str
    query: str
    # A value of aria-sort, if the table is sorted by this column.
    order: str


@dataclass(frozen=True, kw_only=True)
class TaskResult:
    rates: list[float]
    gauge: SafeString
    solved: int
    outcomes: list[tuple[Outcome, int]]

    @property
    def contradictory(self) -> bool:
        """Final success above execution success, as the paper prints in two places."""
        return self.rates[0] > self.rates[1]


def row(board: Board, links: Links, entry: Entry, method: Method) -> Row:
    leader = board.leader(entry.hint_level)
    interval = entry.interval(Metric.FINAL_SUCCESS, method)
    return Row(
        entry=entry,
        rank=board.rank(entry),
        interval=interval,
        gauge=gauge(entry.score, interval),
        colour=style.colour(board, entry.agent.framework),
        url=links.entry(entry),
        against_leader=compare(leader, entry),
        comparison_url=links.comparison(leader, entry),
    )


def gauge(value: float, interval: Interval | None = None) -> SafeString:
    low, high = interval or (value, value)
    return format_html(
        '<span class="gauge" style="{}"></span>',
        f"--at:{value:.1%};--low:{low:.1%};--high:{high:.1%}",
    )


def headings(selection: Selection, entries: Sequence[Entry]) -> dict[str, Heading]:
    """Without the columns that would be empty, unless the table is sorted by one."""
    every = ((_heading(selection, column), key) for column, key in SORT_KEYS.items())
    return {
        heading.column: heading
        for heading, key in every
        if heading.order or any(key(entry) is not None for entry in entries)
    }


def _heading(selection: Selection, column: str) -> Heading:
    orders = {column: "ascending", f"-{column}": "descending"}
    first, second = list(orders)[:: 1 if column in _ASCENDING_FIRST else -1]
    return Heading(
        column=column,
        query=selection.but(sort=second if selection.sort == first else first, page=1).query,
        order=orders.get(selection.sort or "", ""),
    )


def task_result(entry: Entry, position: int) -> TaskResult:
    rates = [entry.by_task[metric][position] for metric in Metric]
    counts = Counter(entry.outcomes[position] if entry.outcomes else ())
    return TaskResult(
        rates=rates,
        gauge=gauge(rates[0]),
        solved=entry.successes()[position],
        outcomes=[(outcome, counts[outcome]) for outcome in Outcome if outcome in counts],
    )
