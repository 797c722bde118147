"""Ending a submission early, and deciding what the public sees of an agent."""

from collections import defaultdict

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, When
from django.utils import timezone

from evaluator.verdict import Outcome, file_recall
from portal.errors import Refusal
from portal.lifecycle import switching, verdicts, versions
from portal.lifecycle.lock import exclusive
from portal.submissions.models import Agent, Evaluation, PatchCheck, Submission

State = Evaluation.State
# Reruns and re-evaluations are the admins' work, and go on while the submission counts.
_THE_OWNERS = Q(current=True) | Q(replaces__outcome=Outcome.MISSING_PATCH)


def withdrawable() -> Q:
    """Once a result has been seen, cancelling must not be a way to take it back."""
    ran = Evaluation.objects.filter(run__submission=OuterRef("pk"), attempt__gt=0)
    seen = Exists(ran.exclude(outcome__in=("", Outcome.CANCELLED)))
    return Q(~seen, state=Submission.State.RUNNING)


def would_withdraw(submission: Submission) -> bool:
    return Submission.objects.filter(withdrawable(), pk=submission.pk).exists()


def can_cancel(submission: Submission) -> bool:
    """A finished submission can have a patch on its way to fill a gap."""
    return _unfinished(submission).filter(_THE_OWNERS).exists()


def cancel(submission: Submission, *, only_to_withdraw: bool = False) -> None:
    """Workers notice within a second that they no longer hold its evaluations."""
    with exclusive():
        submission.refresh_from_db()
        if not can_cancel(submission):
            raise Refusal(f"This submission is already {submission.state}.")
        if would_withdraw(submission):
            submission.state, submission.finished_at = Submission.State.WITHDRAWN, timezone.now()
            submission.save(update_fields=["state", "finished_at"])
            _stop(submission, everything=True)
        elif only_to_withdraw:
            raise Refusal("A result has just come in, so it is too late to withdraw.")
        else:
            _stop(submission, everything=False)


def void(submission: Submission, note: str) -> None:
    """Take an honest mistake off the board, and say so in public."""
    if not note.strip():
        raise Refusal("Voiding needs a note, which the public will read.")
    with exclusive():
        submission.refresh_from_db()
        submission.void_note = note.strip()
        submission.save(update_fields=["void_note"])
        _stop(submission, everything=True)


def set_published(agent: Agent, published: bool) -> None:
    with exclusive():
        agent.published = published
        agent.save(update_fields=["published"])


def _unfinished(submission: Submission) -> QuerySet[Evaluation]:
    return Evaluation.objects.filter(run__submission=submission, outcome="")


def _stop(submission: Submission, *, everything: bool) -> None:
    unfinished = (
        _unfinished(submission) if everything else _unfinished(submission).filter(_THE_OWNERS)
    )
    switching.make_current(unfinished.filter(_THE_OWNERS, current=False))
    switching.end_attempts(unfinished, "The submission was cancelled.")
    _set_recall(unfinished)
    unfinished.exclude(state=State.RUNNING).update(charged=False)
    unfinished.update(
        state=State.FINISHED, outcome=Outcome.CANCELLED, due_at=None, finished_at=timezone.now()
    )
    versions.advance_all()
    verdicts.settle(submission)


def _set_recall(evaluations: QuerySet[Evaluation]) -> None:
    """It needs no run, so a cancelled patch has it too."""
    checks = PatchCheck.objects.filter(
        patch__in=evaluations.values("patch"), version__in=evaluations.values("version")
    )
    known = {
        (version, patch): (file_recall(touched, gold), len(touched))
        for version, patch, touched, gold in checks.values_list(
            "version", "patch", "touched", "version__gold_files"
        )
    }
    # Few patches differ in these, and `bulk_update` would spend a clause on each row.
    alike = defaultdict(list)
    for pk, version, patch in evaluations.values_list("pk", "version", "patch"):
        if figures := known.get((version, patch)):
            alike[figures].append(pk)
    evaluations.update(
        file_recall=Case(
            *(When(pk__in=ids, then=float(recall)) for (recall, _), ids in alike.items())
        ),
        files_touched=Case(*(When(pk__in=ids, then=count) for (_, count), ids in alike.items())),
    )
