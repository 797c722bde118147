"""What a task version does to the verdicts that came before it."""

from dataclasses import dataclass

from django.core.paginator import Page
from django.db.models import Count, F, Q
from django.http import HttpRequest

from evaluator.verdict import Outcome
from portal.lifecycle import switching
from portal.staff.flags import JUDGED
from portal.staff.lists import page_of
from portal.submissions.models import Evaluation
from portal.tasks.models import Task, TaskVersion

_FLIPPED = JUDGED & ~Q(outcome=F("replaces__outcome"))


@dataclass(frozen=True, kw_only=True)
class Flips:
    pending: bool
    total: int
    done: int
    parked: int
    gained: int
    lost: int
    page: Page[Evaluation]


def flips_of(request: HttpRequest, task: Task, version: TaskVersion) -> Flips:
    """Those to come if the version is waiting to take over, and otherwise those that it made."""
    pending = version.pk == task.next_version_id
    if pending:
        rows = switching.re_evaluations(task)
    else:
        # A rerun stays on its version, and a filled gap had no patch before.
        rows = version.evaluations.filter(replaces__patch=F("patch"))
        rows = rows.exclude(replaces__version=version)
    counts = rows.aggregate(
        total=Count("id"),
        done=Count("id", filter=Q(state=Evaluation.State.FINISHED)),
        parked=Count("id", filter=Q(state=Evaluation.State.PARKED)),
        gained=Count("id", filter=_FLIPPED & Q(outcome=Outcome.SUCCESS)),
        lost=Count("id", filter=_FLIPPED & Q(replaces__outcome=Outcome.SUCCESS)),
    )
    flipped = rows.filter(_FLIPPED).select_related("replaces", "run__submission__agent")
    listed = flipped.order_by("id") if counts["done"] else flipped.none()
    return Flips(pending=pending, page=page_of(request, listed, 25), **counts)
