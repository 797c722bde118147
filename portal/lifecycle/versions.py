"""Adding, changing and retiring the tasks of a suite."""

from django.db.models import F, Q
from django.utils import timezone

from evaluator.verdict import Outcome
from portal.errors import Refusal
from portal.lifecycle import leases, switching
from portal.lifecycle.lock import exclusive
from portal.submissions.models import Evaluation, Submission
from portal.tasks.models import Edition, Suite, Task, TaskImport, TaskVersion


def adopt(request: TaskImport, new: TaskVersion) -> int:
    """Start the move to this version. Returns how many evaluations it has to wait for."""
    with exclusive():
        task, _ = Task.objects.get_or_create(suite=request.suite, slug=request.slug)
        new.task = task
        version = task.versions.filter(digest=new.digest).first() or new
        version.public, version.archive = new.public, new.archive
        version.save()
        if task.next_version_id not in (None, version.pk):
            _drop_next_version(task)
        task.retired = False
        if version.pk == task.version_id:
            task.show(version)
        else:
            task.next_version = version
        task.save()
        request.activated_at = timezone.now()
        request.save()
        _update_edition(request.suite)
        return switching.advance(task) if task.next_version else 0


def cancel_import(request: TaskImport) -> None:
    """A worker that is validating it loses its lease, and stops."""
    unfinished = TaskImport.objects.filter(pk=request.pk, state__in=leases.UNFINISHED)
    report = {"problems": ["An admin cancelled the validation."], "warnings": []}
    with exclusive():
        unfinished.update(
            state=TaskImport.State.FINISHED, due_at=None, finished_at=timezone.now(), report=report
        )


def advance_all() -> None:
    """What a switch waits for can also vanish, when its owner deletes their account."""
    waiting = Task.objects.exclude(next_version=None)
    if waiting.exists():
        with exclusive():
            for task in waiting.all():
                switching.advance(task)


def abandon_next_version(task: Task) -> None:
    with exclusive():
        task.refresh_from_db()
        if not task.next_version_id:
            raise Refusal(f"{task} has no version that is waiting to take over.")
        _drop_next_version(task)


def set_retired(task: Task, retired: bool) -> None:
    with exclusive():
        task.refresh_from_db()
        task.retired = retired
        task.save(update_fields=["retired"])
        _update_edition(task.suite)


def _drop_next_version(task: Task) -> None:
    # By version alone would also take the history of a version that the task had before.
    rows = task.evaluations.filter(version=task.next_version_id, current=False)
    rows.filter(Q(replaces__current=True) | Q(outcome="")).delete()
    task.next_version = None
    task.save(update_fields=["next_version"])


def _update_edition(suite: Suite) -> None:
    """Scores over different tasks don't compare, so they get an edition of their own."""
    tasks = set(suite.tasks.filter(retired=False).values_list("pk", flat=True))
    edition = suite.edition
    if edition and tasks == set(edition.tasks.values_list("pk", flat=True)):
        return
    if not edition or _is_ranked(edition):
        suite.editions.create(number=edition.number + 1 if edition else 1).tasks.set(tasks)
        return
    previous = suite.editions.filter(number=edition.number - 1).first()
    if previous and _is_still_valid(previous, tasks):
        # The change was undone before anyone scored under it.
        edition.submissions.update(edition=previous)
        edition.delete()
    else:
        edition.tasks.set(tasks)


def _is_still_valid(edition: Edition, tasks: set[int]) -> bool:
    """Whether it has just these tasks, and none of them has changed since its scores were made."""
    scores = Evaluation.objects.filter(
        run__submission__edition=edition, run__submission__scored=True, current=True
    ).exclude(outcome__in=(Outcome.MISSING_PATCH, Outcome.CANCELLED))
    same_tasks = tasks == set(edition.tasks.values_list("pk", flat=True))
    return same_tasks and not scores.exclude(version=F("task__version")).exists()


def _is_ranked(edition: Edition) -> bool:
    reported = edition.suite.complete_only and edition.number == 1
    scored = edition.submissions.filter(scored=True).exclude(state=Submission.State.WITHDRAWN)
    return reported or scored.exists()
