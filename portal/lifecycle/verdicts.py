"""Storing a result, and everything that follows from it."""

import dataclasses
from collections import Counter

from django.utils import timezone

from evaluator.report import Report
from evaluator.verdict import Outcome, Verdict
from portal import revision
from portal.lifecycle import leases, switching
from portal.lifecycle.lock import exclusive
from portal.models import Mail
from portal.submissions.models import Evaluation, Submission
from portal.tasks.models import Task, TaskImport

State = Evaluation.State


def finish(evaluation: Evaluation, verdict: Verdict, output: str) -> bool:
    """False if this attempt is no longer the current one, and then nothing is stored."""
    now = timezone.now()
    with exclusive():
        stored = leases.held(evaluation).update(
            state=State.FINISHED,
            due_at=None,
            finished_at=now,
            outcome=verdict.outcome,
            file_recall=verdict.file_recall,
            files_touched=len(verdict.touched),
            fingerprint=verdict.fingerprint,
            feedback=verdict.feedback,
            exception=verdict.exception,
            repairs=list(verdict.repairs),
        )
        if stored:
            evaluation.attempts.filter(number=evaluation.attempt).update(
                ended_at=now,
                outcome=verdict.outcome,
                touched=list(verdict.touched),
                metrics=dict(verdict.metrics),
                reasons=[storable(reason) for reason in verdict.reasons],
                output=output,
                seconds=verdict.seconds,
                provenance=dict(verdict.provenance),
            )
            follow_up(evaluation)
    return bool(stored)


def finish_import(request: TaskImport, archive: str, report: Report) -> bool:
    report = dataclasses.replace(report, problems=list(map(storable, report.problems)))
    finished = leases.held(request).update(
        state=State.FINISHED,
        due_at=None,
        finished_at=timezone.now(),
        archive=archive,
        report=dataclasses.asdict(report),
    )
    return bool(finished)


def follow_up(evaluation: Evaluation) -> None:
    """Inside the lock, once an evaluation has its verdict."""
    task = Task.objects.only("next_version").get(pk=evaluation.task_id)
    if not evaluation.current and evaluation.version_id != task.next_version_id:
        switching.make_current(Evaluation.objects.filter(pk=evaluation.pk))
    if task.next_version_id:
        switching.advance(Task.objects.get(pk=task.pk))
    settle(Submission.objects.get(runs=evaluation.run_id))


def settle(submission: Submission) -> None:
    """Inside the lock: finish a submission that has nothing left to wait for."""
    evaluations = Evaluation.objects.filter(run__submission=submission, current=True)
    if submission.state != Submission.State.RUNNING:
        revision.bump()
    elif not evaluations.filter(state__in=leases.UNFINISHED).exists():
        submission.state, submission.finished_at = Submission.State.FINISHED, timezone.now()
        submission.save(update_fields=["state", "finished_at"])
        if not submission.agent.sample:
            _announce(submission, Counter(evaluations.values_list("outcome", flat=True)))


def storable(text: str) -> str:
    """A run can name a file with bytes that no database takes as text."""
    return text[:10_000].encode(errors="backslashreplace").decode().replace("\0", "\\0")


def _announce(submission: Submission, outcomes: Counter[str]) -> None:
    agent = submission.agent
    lines = [f"  {each.label}: {outcomes[each]}" for each in Outcome if outcomes[each]]
    Mail.objects.create(
        to=agent.owner.email,
        subject=f"{agent}: {outcomes[Outcome.SUCCESS]} of {outcomes.total()} succeeded",
        body="\n".join([f"Your submission to {submission.edition.suite} is finished.", "", *lines]),
        path=submission.get_absolute_url(),
    )
