"""The leaderboard itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.safestring import SafeString

from evaluator.hints import HintLevel
from leaderboard import controls, suites, table
from leaderboard.boards import Board
from leaderboard.comparison import FEWEST_DECISIVE_TASKS, compare
from leaderboard.entries import Entry, Method, Metric, Source
from leaderboard.figures import charts, style
from leaderboard.links import Links
from leaderboard.selection import ALL, LEVEL_LABELS, METRIC_LABELS, Selection
from leaderboard.views import page, parse, public
from leaderboard.views.arrivals import samples


@dataclass(frozen=True)
class _Showing:
    board: Board
    selection: Selection
    picked: list[Entry]
    page: Page[Entry]
    pages: list[controls.Tab | None]
    charts: list[style.Chart]


@public
def leaderboard(request: HttpRequest) -> HttpResponse:
    asked = parse(request, Selection)
    return page(request, "board.html", (asked,), lambda: _context(asked))


@public
def figures(request: HttpRequest) -> HttpResponse:
    drawn = style.figures(_show(parse(request, Selection)).charts)
    return JsonResponse(drawn, json_dumps_params={"separators": (",", ":")})


def _show(asked: Selection) -> _Showing:
    board = asked.board()
    selection = asked.opened_on(board)
    picked = selection.pick(board)
    shown, pages = controls.paginate(picked, selection)
    drawn = charts.for_board(board, selection, picked=picked, on_page=list(shown))
    return _Showing(board, selection, picked, shown, pages, drawn)


def _context(asked: Selection) -> dict[str, Any]:
    # Read first, so that the page polls again for whatever finishes while it is being built.
    arriving = samples()
    showing = _show(asked)
    board, selection, shown = showing.board, showing.selection, showing.page
    links = Links(board)
    return {
        **vars(showing),
        **_toolbars(board, selection),
        "title": f"{board.suite.title} leaderboard",
        "asked": asked,
        "links": links,
        "task_links": [(task, links.task(task)) for task in board.tasks],
        "too_few_tasks": len(board.tasks) < FEWEST_DECISIVE_TASKS,
        "suites": suites.listings(),
        "samples": arriving,
        "summary": _summary(board, selection),
        "rows": [table.row(board, links, entry, selection.interval) for entry in shown],
        "headings": table.headings(selection, showing.picked),
        "export_query": selection.but(page=1, metric=Metric.FINAL_SUCCESS).query,
        "any_reported": any(entry.source is Source.REPORTED for entry in shown),
        "any_evaluated": any(entry.source is not Source.REPORTED for entry in shown),
    }


def _toolbars(board: Board, selection: Selection) -> dict[str, Any]:
    matching = selection.but(hint_level=None, sort=None).pick(board)
    counts = [sum(level in (ALL, entry.hint_level) for entry in matching) for level in LEVEL_LABELS]
    spread_known = any(entry.by_run and entry.runs > 1 for entry in board.entries)
    return {
        "level_tabs": zip(
            controls.tabs(selection.but(page=1), "hint_level", LEVEL_LABELS), counts, strict=True
        ),
        "metric_tabs": controls.tabs(selection, "metric", METRIC_LABELS),
        "interval_tabs": controls.tabs(
            selection, "interval", {method: method.label for method in Method}
        )
        if spread_known or selection.interval is Method.RUNS
        else [],
        "choices": [
            ("framework", _options(board.frameworks, selection.framework)),
            ("model", _options([entry.agent.model for entry in board.entries], selection.model)),
            ("source", _options(list(Source), selection.source)),
        ],
        "kept": selection.parameters(without=("q", "framework", "model", "source", "page")),
    }


def _options(names: Sequence[str], chosen: str | None) -> SafeString:
    """Names that differ only in case are one filter."""
    spellings = {name.casefold(): name for name in [*names, *filter(None, [chosen])]}
    return controls.options(((name, name) for _, name in sorted(spellings.items())), chosen)


def _summary(board: Board, selection: Selection) -> dict[str, Any] | None:
    """Of one hint level, whatever the other filters: levels are never ranked together."""
    if not board.entries:
        return None
    level = selection.hint_level
    entries = board.by_level[level if isinstance(level, HintLevel) else board.entries[0].hint_level]
    if not entries:
        return None
    leader, *others = entries
    by_task = zip(*(entry.by_task[Metric.FINAL_SUCCESS] for entry in entries), strict=True)
    return {
        "leader": leader,
        "interval": leader.interval(Metric.FINAL_SUCCESS),
        "others": len(others),
        "inseparable": sum(not compare(leader, other).significant for other in others),
        "unsolved": sum(not any(rates) for rates in by_task),
    }
