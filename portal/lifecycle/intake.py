"""Letting work in: a new submission, a patch for a gap in one, or an admin's rerun."""

import uuid
from collections.abc import Sequence

from django.utils import timezone

from evaluator.verdict import Outcome, file_recall
from portal.accounts.models import User
from portal.errors import Refusal
from portal.lifecycle import queue, verdicts
from portal.lifecycle.lock import exclusive
from portal.lifecycle.patches import Patch, run_holding
from portal.lifecycle.plan import (
    Plan,
    account_refusals,
    agents_named,
    plan,
    tidy,
)
from portal.submissions.checks import Checks, check_patches
from portal.submissions.models import Agent, Evaluation, Run, Submission
from portal.submissions.quota import quota_of
from portal.tasks.models import Suite, TaskVersion

__all__ = ["Patch", "Plan", "fill", "plan", "rerun", "submit"]

_LONGEST_NAME = 80


def submit(
    *,
    owner: User,
    suite: Suite,
    framework: str,
    model: str,
    scored: bool,
    patches: Sequence[Patch],
    upload_name: str = "",
    id: uuid.UUID | None = None,
) -> Submission:
    """With the same `id` again, the submission that the first call made."""
    framework, model, id = tidy(framework), tidy(model), id or uuid.uuid4()
    if not all(0 < len(name) <= _LONGEST_NAME for name in (framework, model)):
        raise Refusal(f"Name the agent and its model, in up to {_LONGEST_NAME} characters each.")
    versions = suite.active_versions()
    checks = check_patches(
        (versions[patch.task], patch.digest) for patch in patches if patch.task in versions
    )
    with exclusive():
        if done := Submission.objects.filter(pk=id, agent__owner=owner).first():
            return done
        edition, versions = suite.edition, suite.active_versions()
        planned = plan(
            owner, suite, versions, patches, scored=scored, framework=framework, model=model
        )
        if planned.refusals or not edition:
            raise Refusal(" ".join(planned.refusals))
        agent = agents_named(owner, framework, model).first() or Agent.objects.create(
            owner=owner, framework=framework, model=model
        )
        submission = Submission.objects.create(
            id=id,
            agent=agent,
            edition=edition,
            scored=scored,
            upload_name=upload_name[:255],
        )
        runs = Run.objects.bulk_create(
            Run(submission=submission, hint_level=level, number=number)
            for level, number in planned.runs
        )
        queue.add(
            [
                _evaluation(run, owner, version, by_task.get(slug), checks)
                for run, by_task in zip(runs, planned.runs.values(), strict=True)
                for slug, version in versions.items()
                if scored or slug in by_task
            ]
        )
        verdicts.settle(submission)
    return submission


def fill(evaluation: Evaluation, patch: Patch) -> Evaluation:
    """Supply a patch that a run lacked. The gap counts as a failure until it has a verdict."""
    task, owner = evaluation.task, evaluation.owner
    if not task.version or task.retired:
        raise Refusal(f"{task} is retired, so it takes no more patches.")
    checks = check_patches([(task.version, patch.digest)])
    with exclusive():
        gaps = Evaluation.objects.filter(outcome=Outcome.MISSING_PATCH, replacements=None)
        if not gaps.filter(pk=evaluation.pk).exists():
            raise Refusal("Only a missing patch can be added, and only once.")
        submission = Submission.objects.get(runs=evaluation.run_id)
        if submission.state == Submission.State.WITHDRAWN or submission.void_note:
            raise Refusal("This submission no longer counts, so it takes no more patches.")
        if run := run_holding(submission, patch):
            raise Refusal(f"{patch.name} and its logs are in this submission already, in {run}.")
        quota = quota_of(owner, task.suite)
        for refusal in account_refusals(
            owner, task.suite, [patch], [task.version], quota, scored=True
        ):
            raise Refusal(refusal)
        task.refresh_from_db()
        # An earlier edition stays on the versions that it had.
        frozen = submission.edition != task.suite.edition
        version = evaluation.version if frozen else task.version
        new = _evaluation(evaluation.run, owner, version, patch, checks)
        new.current, new.replaces = False, evaluation
        queue.add([new])
        if submission.verified:  # No admin has read the new log.
            submission.verified = False
            submission.save(update_fields=["verified"])
        if new.outcome:
            verdicts.follow_up(new)
    return new


def rerun(evaluation: Evaluation) -> Evaluation:
    """Run a patch again, at no cost to its owner. The new verdict replaces the old one."""
    with exclusive():
        evaluation.refresh_from_db()
        if not (evaluation.current and evaluation.patch and evaluation.outcome):
            raise Refusal(f"{evaluation} has no patch, has no verdict yet, or has been replaced.")
        if evaluation.replacements.exclude(state=Evaluation.State.FINISHED).exists():
            raise Refusal(f"{evaluation} is already being run again.")
        new = queue.repeat_of(evaluation, evaluation.version)
        queue.add([new])
    return new


def _evaluation(
    run: Run, owner: User, version: TaskVersion, patch: Patch | None, checks: Checks
) -> Evaluation:
    """Already finished, if no run is needed to know the verdict."""
    new = Evaluation(run_id=run.pk, owner_id=owner.pk, task_id=version.task_id, version=version)
    if patch is None:
        new.outcome, new.file_recall, new.files_touched = Outcome.MISSING_PATCH, 0, 0
    else:
        new.patch, new.patch_name, new.logs = patch.digest, patch.name, dict(patch.logs)
        new.charged, new.expected_seconds = True, version.gold_seconds
        vars(new).update(vars(patch.usage))
        # There is no check if the task changed this very moment. The worker then makes it.
        if check := checks.get((version.pk, patch.digest)):
            new.fingerprint, new.repairs = check.fingerprint, check.repairs
            if check.outcome:
                new.outcome, new.feedback = check.outcome, check.feedback
                new.file_recall = file_recall(check.touched, version.gold_files)
                new.files_touched = len(check.touched)
    if new.outcome:
        new.state, new.finished_at = Evaluation.State.FINISHED, timezone.now()
    return new
