"""What waits for an admin's judgement: new accounts, and submissions to read."""

from collections import Counter
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

from portal.accounts.models import User
from portal.staff import flags, target_search
from portal.staff.lists import page_of
from portal.submissions.models import Evaluation, Submission
from portal.submissions.results import outcome_counts

_PAGE_SIZE = 20


def awaiting_approval() -> QuerySet[User]:
    confirmed = User.objects.filter(emailaddress__verified=True)
    return User.objects.filter(approved=False, is_active=True, pk__in=confirmed)


def awaiting_review() -> QuerySet[Submission]:
    """Those that the public sees come first, and then the oldest."""
    return Submission.objects.filter(
        scored=True,
        state=Submission.State.FINISHED,
        verified=False,
        void_note="",
        agent__hidden_reason="",
    ).order_by("-agent__published", "finished_at", "id")


def in_reading_order(submission: Submission) -> QuerySet[Evaluation]:
    current = Evaluation.objects.filter(run__submission=submission, current=True)
    return current.order_by("task__slug", "run__hint_level", "run__number")


def flagging(request: HttpRequest, evaluations: QuerySet[Evaluation]) -> dict[str, Any]:
    """A page comes at once with the flags that are known, and then asks for the rest."""
    current = evaluations.filter(current=True)
    stalled = "search" in request.GET and not target_search.search_some(current)
    return {
        "flags": flags.flags_in(evaluations),
        "unsearched": target_search.unsearched(current).count(),
        "stalled": stalled,
    }


def queue(request: HttpRequest) -> dict[str, Any]:
    submissions = awaiting_review().select_related("agent__owner", "edition__suite")
    page = page_of(request, submissions, _PAGE_SIZE)
    listed = list(page)
    context = flagging(request, Evaluation.objects.filter(run__submission__in=listed))
    counts, found = outcome_counts(listed), context["flags"]
    rows = [(each, counts[each.pk], _flag_counts(found[each.pk])) for each in listed]
    return {"title": "Review", "page": page, "rows": rows, **context}


def _flag_counts(by_evaluation: dict[int, list[flags.Flag]]) -> list[tuple[flags.Flag, int]]:
    counts = Counter(flag for found in by_evaluation.values() for flag in found)
    return [(flag, counts[flag]) for flag in flags.Flag if counts[flag]]
