"""Who may see a submission, and how much of its verdicts."""

from typing import Any, TypeVar, cast
from uuid import UUID

from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest

from evaluator.verdict import Outcome
from portal.accounts.models import User
from portal.lifecycle import closing
from portal.submissions.models import Evaluation, Submission

_FAILED_TO_EXECUTE = (Outcome.CRASHED, Outcome.TIMEOUT, Outcome.RESOURCE_LIMIT)


T = TypeVar("T")


class NotFound(Http404):
    """The message is for the person who asked. It is the same for what belongs to someone else."""


def one(rows: QuerySet[Any, T], missing: str, **lookup: object) -> T:
    for row in rows.filter(**lookup).order_by()[:1]:
        return row
    raise NotFound(missing)


def signed_in(request: HttpRequest) -> User:
    """The account behind `login_required`."""
    return cast(User, request.user)


def token_holder(request: HttpRequest) -> User:
    """The account behind `token_auth`."""
    return cast(User, vars(request)["auth"])


def submissions_of(user: User) -> QuerySet[Submission]:
    return _submissions().filter(agent__owner=user)


def own_submission(user: User, pk: UUID) -> Submission:
    return one(submissions_of(user), f"This account has no submission {pk}.", pk=pk)


def visible_submission(user: User, pk: UUID) -> Submission:
    """Admins may look at anyone's. They act on them from the admin site."""
    if user.is_staff:
        return one(_submissions(), f"There is no submission {pk}.", pk=pk)
    return own_submission(user, pk)


def _submissions() -> QuerySet[Submission]:
    return Submission.objects.select_related("agent", "edition__suite")


def showing_recall() -> QuerySet[Submission]:
    """File recall tells which files gold touches, so it is only for work that is bound to count.

    A patch that does not apply has its recall at once, while the submission can still be withdrawn.
    """
    gone = Q(state=Submission.State.WITHDRAWN) | closing.withdrawable()
    return Submission.objects.filter(~gone, scored=True)


def shows_recall(submission: Submission) -> bool:
    return showing_recall().filter(pk=submission.pk).exists()


def readable_output(evaluation: Evaluation) -> str:
    """The stored output of the run, if its owner may read it. A passing run prints gold values.

    Admins read the others on their own site, which keeps a record of it.
    """
    harmless = evaluation.task.suite.gold_public and evaluation.outcome in _FAILED_TO_EXECUTE
    if not evaluation.outcome or not (evaluation.output_released or harmless):
        return ""
    return evaluation.attempts.values_list("output", flat=True).last() or ""
