"""Every entry's results on one task."""

from statistics import fmean
from typing import Any

from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from evaluator.hints import HintLevel
from leaderboard import boards, controls, paper, table
from leaderboard.boards import Board
from leaderboard.entries import Entry, Metric
from leaderboard.figures import style
from leaderboard.links import Links
from leaderboard.selection import ALL, LEVEL_LABELS, Selection
from leaderboard.views import page, parse, public
from portal.tasks.models import Task


@public
def task(request: HttpRequest, suite: str, slug: str) -> HttpResponse:
    asked = parse(request, Selection).but(suite=suite)
    asked = asked.but(hint_level=asked.hint_level or ALL)
    return page(request, "task.html", (slug, asked), lambda: _context(slug, asked))


def _context(slug: str, selection: Selection) -> dict[str, Any]:
    found = get_object_or_404(Task, suite__slug=selection.suite, slug=slug)
    latest = found.editions.aggregate(number=Max("number"))["number"]
    board = boards.load(selection.suite, selection.edition or latest)
    context = {"title": found.title, "task": found, "board": board, "links": Links(board)}
    positions = [at for at, task in enumerate(board.tasks) if task.slug == slug]
    return context | _results(board, positions[0], selection) if positions else context


def _results(board: Board, at: int, selection: Selection) -> dict[str, Any]:
    def rates(entry: Entry) -> list[float]:
        return [entry.by_task[metric][at] for metric in Metric]

    links, task = Links(board), board.tasks[at]
    shown, pages = controls.paginate(
        sorted(selection.pick(board), key=rates, reverse=True), selection
    )
    levels: list[tuple[HintLevel, int, int, list[float]]] = [
        (
            level,
            sum(rates(entry)[0] > 0 for entry in entries),
            len(entries),
            [fmean(column) for column in zip(*map(rates, entries), strict=True)],
        )
        for level, entries in board.by_level.items()
        if entries
    ]
    return {
        "facts": task,
        "printed": paper.tasks().get(task.slug) if board.suite.slug == paper.SUITE else None,
        "levels": levels,
        "level_tabs": controls.tabs(selection.but(page=1), "hint_level", LEVEL_LABELS),
        "page": shown,
        "pages": pages,
        "any_reported": any(entry.outcomes is None for entry in shown),
        "rows": [
            (
                entry,
                links.cell(entry, task),
                style.colour(board, entry.agent.framework),
                table.task_result(entry, at),
            )
            for entry in shown
        ],
    }
