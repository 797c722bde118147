"""A submission's evaluations, as its owner sees them. Pages and the API both start here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple
from uuid import UUID

from django.db.models import Count, Q, QuerySet

from evaluator.verdict import Outcome
from portal.submissions import access
from portal.submissions.grid import Place
from portal.submissions.models import Evaluation, Submission
from portal.submissions.progress import Progress, Unfinished, progress_of

_FINISHED = Evaluation.State.FINISHED
_COLUMNS = ("id", "state", "outcome", "file_recall", "feedback", "repairs", "cost_usd")
_PLACE = ("task__slug", "run__hint_level", "run__number")


class Result(NamedTuple):
    place: Place
    id: int
    state: str
    outcome: str
    file_recall: float | None
    feedback: str
    repairs: list[str]
    cost_usd: float | None


class Counts(NamedTuple):
    total: int
    finished: int
    succeeded: int


@dataclass(frozen=True, kw_only=True)
class Tally:
    total: int
    finished: int
    succeeded: int
    executed: int
    missing: int
    file_recall: float | None
    cost_usd: float | None


def shown(submission: Submission) -> QuerySet[Evaluation]:
    """Current evaluations, each followed by the patch on its way to fill it, if there is one."""
    filling = Q(replaces__outcome=Outcome.MISSING_PATCH, replaces__current=True, outcome="")
    rows = Evaluation.objects.filter(Q(current=True) | filling, run__submission=submission)
    return rows.order_by("id")


def results_of(submission: Submission) -> list[Result]:
    by_place = {}
    recall_shown = access.shows_recall(submission)
    for row in shown(submission).values_list(*_PLACE, *_COLUMNS):
        result = Result(Place(*row[:3]), *row[3:])
        by_place[result.place] = result if recall_shown else result._replace(file_recall=None)
    return sorted(by_place.values(), key=lambda result: result.place.order)


def evaluation_at(submission: Submission, place: Place) -> Evaluation:
    at_place = shown(submission).filter(**dict(zip(_PLACE, place, strict=True)))
    evaluation = (
        at_place.select_related("run", "task__suite")
        .defer("task__paper", "task__instructions")
        .last()
    )
    if evaluation is None:
        raise access.NotFound(f"This submission has nothing at {place}.")
    return evaluation


def evaluation_now(submission: Submission, number: int) -> Evaluation:
    """This evaluation or, after a rerun or a fill, the one that is shown in its place."""
    places = Evaluation.objects.filter(run__submission=submission).values_list(*_PLACE)
    place = access.one(places, "This submission has no such evaluation.", pk=number)
    return evaluation_at(submission, Place(*place))


def progress_in(evaluations: QuerySet[Evaluation]) -> dict[int, Progress]:
    unfinished = evaluations.exclude(state=_FINISHED).values_list(*Unfinished._fields)
    return progress_of(map(Unfinished._make, unfinished))


def stamp(submission: Submission) -> str:
    """Changes whenever an evaluation changes state, and is far cheaper than the results."""
    states = Evaluation.objects.filter(run__submission=submission).values_list("state")
    counts = sorted(states.annotate(Count("id")))
    return "-".join([submission.state, *(f"{state}{count}" for state, count in counts)])


def outcome_counts(submissions: Iterable[Submission]) -> dict[UUID, Counts]:
    """For a list of submissions, in one query."""
    counts = dict.fromkeys((submission.pk for submission in submissions), Counts(0, 0, 0))
    rows = Evaluation.objects.filter(run__submission__in=list(counts), current=True)
    for pk, *numbers in rows.values_list("run__submission").annotate(
        total=Count("id"),
        finished=Count("id", filter=Q(state=_FINISHED)),
        succeeded=Count("id", filter=Q(outcome=Outcome.SUCCESS)),
    ):
        counts[pk] = Counts(*numbers)
    return counts


def tally(results: Sequence[Result]) -> Tally:
    outcomes = [Outcome(result.outcome) for result in results if result.outcome]
    recalls = [result.file_recall for result in results if result.file_recall is not None]
    costs = [result.cost_usd for result in results if result.cost_usd is not None]
    return Tally(
        total=len(results),
        finished=len(outcomes),
        succeeded=sum(outcome.final_success for outcome in outcomes),
        executed=sum(outcome.execution_success for outcome in outcomes),
        missing=outcomes.count(Outcome.MISSING_PATCH),
        file_recall=fmean(recalls) if recalls else None,
        cost_usd=sum(costs) if costs else None,
    )
