"""One agent's results."""

from statistics import fmean
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from leaderboard import counting, paper, table
from leaderboard.boards import Board
from leaderboard.entries import Entry, Method, Metric, Profile, Source
from leaderboard.figures import charts, style
from leaderboard.links import Links
from leaderboard.selection import Scope
from leaderboard.views import page, parse, public
from portal.tasks.models import Edition

_MOST_KS = 10


@public
def agent(request: HttpRequest, key: str) -> HttpResponse:
    scope, site = parse(request, Scope), request.build_absolute_uri("/").rstrip("/")
    return page(request, "agent.html", (key, scope, site), lambda: _context(key, scope, site))


def _find(key: str) -> tuple[Profile, list[Edition]]:
    """The agent, and the editions in which it has results, latest first."""
    if key.isdigit():
        found = get_object_or_404(counting.public_agents().select_related("owner"), pk=key)
        editions = Edition.objects.filter(
            pk__in=counting.counted().filter(agent=found).values("edition")
        )
        ordered = editions.select_related("suite").order_by("suite__position", "suite", "-number")
        return counting.profile(found), list(ordered)
    for entry in paper.entries():
        if entry.agent.key == key:
            return entry.agent, []
    raise Http404("There is no such agent.")


def _context(key: str, scope: Scope, site: str) -> dict[str, Any]:
    profile, editions = _find(key)
    if not scope.suite and editions:
        scope = Scope(suite=editions[0].suite.slug, edition=editions[0].number)
    elif not scope.suite and not key.isdigit():
        scope = Scope(suite=paper.SUITE, edition=1)
    board = scope.board()
    links = Links(board)
    entries = board.entries_of(profile.key)
    shown = [charts.metrics(board, entries, Method.TASKS)] if entries else []
    shown += charts.outcomes(board, entries)
    return {
        "title": profile.name,
        "agent": profile,
        "any_reported": any(entry.source is Source.REPORTED for entry in entries),
        "board": board,
        "links": links,
        "editions": editions,
        "site": site,
        "sections": [_section(board, links, entry) for entry in entries],
        "voided": [voided for voided in board.voided if voided.agent.key == profile.key],
        "charts": shown,
        "figures": style.figures(shown),
    }


def _section(board: Board, links: Links, entry: Entry) -> dict[str, Any]:
    ks = sorted({*range(1, min(entry.runs, _MOST_KS)), entry.runs})
    return {
        "entry": entry,
        "rank": board.rank(entry),
        "rivals": len(board.by_level[entry.hint_level]),
        "metrics": [(metric, entry.scores[metric], entry.interval(metric)) for metric in Metric],
        "passes": [(k, entry.pass_at(k), entry.pass_all(k)) for k in ks],
        "tasks": [
            (task, links.task(task), table.task_result(entry, at))
            for at, task in enumerate(board.tasks)
        ],
        "recall_by_task": fmean(entry.by_task[Metric.FILE_RECALL]),
        "comparison_url": links.comparison(entry),
        "badge_url": links.badge(entry),
        "url": links.entry(entry),
    }
