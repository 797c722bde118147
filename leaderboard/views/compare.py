"""Two entries, head to head."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from leaderboard import controls, statistics
from leaderboard.comparison import compare
from leaderboard.entries import Source
from leaderboard.figures import charts, style
from leaderboard.links import Links
from leaderboard.selection import METRIC_LABELS, Pair
from leaderboard.views import page, parse, public


@public
def head_to_head(request: HttpRequest) -> HttpResponse:
    pair = parse(request, Pair)
    return page(request, "compare.html", (pair,), lambda: _context(pair))


def _context(pair: Pair) -> dict[str, Any]:
    board, metric = pair.board(), pair.metric
    links = Links(board)
    context = {"title": "Head to head", "board": board, "links": links}
    if not board.entries:
        return context
    first, second = pair.entries(board)
    pair = pair.on(board).but(a=first.id, b=second.id)
    values = first.by_task[metric], second.by_task[metric]
    result = compare(first, second, metric)
    shown = [charts.head_to_head(board, result)]
    labels = [(entry.id, f"{entry.name} · {entry.agent.owner}") for entry in board.entries]
    return context | {
        "kept": pair.parameters(without=("a", "b")),
        "any_reported": Source.REPORTED in (first.source, second.source),
        "result": result,
        "sides": [
            {
                "field": field,
                "entry": entry,
                "url": links.entry(entry),
                "score": entry.scores[metric],
                "interval": entry.interval(metric),
                "options": controls.options(labels, entry.id),
            }
            for field, entry in (("a", first), ("b", second))
        ],
        "metric_tabs": controls.tabs(pair, "metric", METRIC_LABELS),
        "tasks": [
            (task, links.task(task), mine, theirs, gap)
            for task, mine, theirs, gap in zip(
                board.tasks, *values, statistics.differences(*values), strict=True
            )
        ],
        "charts": shown,
        "figures": style.figures(shown),
    }
