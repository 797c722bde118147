"""Reasons to read a patch closely. None of them proves anything."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from enum import Enum
from typing import Any
from uuid import UUID

from django.db.models import Count, Min, Q, QuerySet

from evaluator.verdict import Outcome
from portal.staff.target_search import HOLDS_A_TARGET
from portal.submissions.models import Evaluation, Run

JUDGED = ~Q(outcome__in=("", Outcome.CANCELLED))


class Flag(Enum):
    TARGET = "Holds a target value"
    SHARED = "Matches another account"
    TRIED = "Evaluated before"
    REPEATED = "Repeats another run"


def flags_in(evaluations: QuerySet[Evaluation]) -> dict[UUID, dict[int, list[Flag]]]:
    """By submission, then by current evaluation with a flag. Pass replaced evaluations too."""
    flags: dict[UUID, dict[int, list[Flag]]] = defaultdict(dict)
    repeated = _repeated_fingerprints(evaluations)
    rows = (
        evaluations.exclude(patch="")
        .annotate(holds_a_target=HOLDS_A_TARGET)
        .filter(Q(fingerprint__in=repeated) | Q(current=False) | Q(holds_a_target=True))
        .values(
            "id", "run", "task", "owner", "fingerprint", "current", "created_at", "holds_a_target"
        )
        .order_by("id")
    )
    if not rows:
        return flags
    runs = Run.objects.filter(pk__in={row["run"] for row in rows})
    named = runs.values_list("id", "submission", "submission__scored", "hint_level")
    submissions = {row[0]: row[1:] for row in named}
    first_verdicts = _first_verdicts(repeated)
    # A rerun is newer than the verdict that it repeats, so the first row of a slot gives its date.
    sent: dict[tuple[int, int], datetime] = {}
    first_runs: dict[tuple[object, ...], int] = {}
    for row in rows:
        sent_at = sent.setdefault((row["run"], row["task"]), row["created_at"])
        if not row["current"]:
            continue
        submission, scored, level = submissions[row["run"]]
        patch = row["task"], row["fingerprint"]
        found = list(_flags(row, first_verdicts[patch], sent_at, scored))
        first_run = first_runs.setdefault((submission, level, patch), row["run"])
        if scored and row["fingerprint"] and first_run != row["run"]:
            found.append(Flag.REPEATED)
        if found:
            flags[submission][row["id"]] = found
    return flags


def _flags(
    row: Any, owners: dict[int, datetime | None], sent_at: datetime, scored: bool
) -> Iterator[Flag]:
    if row["holds_a_target"]:
        yield Flag.TARGET
    if len(owners) > 1:
        yield Flag.SHARED
    if scored and (owners.get(row["owner"]) or sent_at) < sent_at:
        yield Flag.TRIED


def _repeated_fingerprints(evaluations: QuerySet[Evaluation]) -> QuerySet[Any, Any]:
    """Most patches are like no other, and need not be loaded to know that."""
    own = evaluations.exclude(fingerprint="").values("fingerprint")
    groups = Evaluation.objects.filter(fingerprint__in=own).values("fingerprint")
    return groups.annotate(count=Count("id")).filter(count__gt=1).values("fingerprint")


def _first_verdicts(
    fingerprints: QuerySet[Any, Any],
) -> dict[tuple[int, str], dict[int, datetime | None]]:
    """For each task and fingerprint: who sent it, and when they first had a verdict on it."""
    groups = (
        Evaluation.objects.filter(fingerprint__in=fingerprints)
        .values_list("task", "fingerprint", "owner")
        .annotate(first=Min("finished_at", filter=JUDGED))
    )
    found: dict[tuple[int, str], dict[int, datetime | None]] = defaultdict(dict)
    for task, fingerprint, owner, first in groups:
        found[task, fingerprint][owner] = first
    return found


def evidence(evaluation: Evaluation, flag: Flag) -> QuerySet[Evaluation]:
    """The earliest evaluations behind a flag for an equal patch."""
    twins = Evaluation.objects.filter(task=evaluation.task_id, fingerprint=evaluation.fingerprint)
    if flag is Flag.SHARED:
        twins = twins.exclude(owner=evaluation.owner_id)
    elif flag is Flag.REPEATED:
        run = evaluation.run
        twins = twins.filter(
            current=True, run__submission=run.submission_id, run__hint_level=run.hint_level
        ).exclude(run=run)
    else:
        twins = twins.filter(
            JUDGED, owner=evaluation.owner_id, finished_at__lt=evaluation.created_at
        ).exclude(run=evaluation.run_id)
    return twins.select_related("owner", "run__submission").order_by("id")[:3]
