"""Corrections by hand: moving and removing a draft's files."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from evaluator.hints import HintLevel
from portal.drafts import spare_logs
from portal.drafts.models import Draft, DraftFile
from portal.errors import Refusal
from portal.lifecycle.plan import MAX_RUNS
from portal.submissions.access import NotFound
from portal.submissions.grid import Place
from portal.uploads.limits import MAX_RUN


@contextmanager
def changing(draft: Draft) -> Iterator[None]:
    """A transaction that holds the draft, so that changes to it come one after another."""
    with transaction.atomic():
        row = Draft.objects.filter(pk=draft.pk)
        if not row.update(updated_at=timezone.now(), notes=draft.notes):
            raise NotFound("The draft has been submitted or discarded.")
        yield
        _drop_outdated_logs(draft)


def _drop_outdated_logs(draft: Draft) -> None:
    """A log that is sent again replaces the one of that name."""
    logs = list(draft.files.filter(kind=DraftFile.Kind.LOG).values_list("patch_id", "name", "id"))
    latest = {(patch, name): pk for patch, name, pk in logs}
    draft.files.filter(
        pk__in=[pk for patch, name, pk in logs if latest[patch, name] != pk]
    ).delete()


def move(file: DraftFile, place: Place) -> None:
    """A patch takes its logs along. If the place is taken, both stay until one is moved on."""
    draft = file.draft
    check_place(draft, place)
    with changing(draft):
        if file.kind == DraftFile.Kind.LOG:
            _forget_usage(file.patch_id)
            attach(patch_at(draft, place), [file])
        else:
            draft.files.filter(pk=file.pk).update(**place._asdict())
            check_run_count(places_in(draft))
            spare_logs.attach_by_name(draft)


def remove(file: DraftFile) -> None:
    """A patch takes its logs along."""
    with changing(file.draft):
        _forget_usage(file.patch_id)
        delete_with_logs([file])


def delete_with_logs(files: Sequence[DraftFile]) -> None:
    ids = [file.pk for file in files]
    DraftFile.objects.filter(Q(pk__in=ids) | Q(patch__in=ids)).delete()


def attach(patch: DraftFile, logs: Sequence[DraftFile]) -> None:
    DraftFile.objects.filter(pk__in=[log.pk for log in logs]).update(patch=patch)
    _forget_usage(patch.pk)


def _forget_usage(patch_id: int | None) -> None:
    DraftFile.objects.filter(pk=patch_id or 0).update(usage=None)


def patch_at(draft: Draft, place: Place) -> DraftFile:
    patch = draft.patches().filter(**place._asdict()).first()
    if patch is None:
        raise Refusal(f"There is no patch at {place} for the log to go with. Add the patch first.")
    return patch


def places_in(draft: Draft) -> Iterable[Place]:
    return map(Place._make, draft.patches().values_list(*Place._fields))


def check_place(draft: Draft, place: Place) -> None:
    if place.task not in (tasks := draft.suite.active_versions()):
        raise Refusal(f'"{place.task[:100]}" is not one of the tasks: {", ".join(tasks)}.')
    if place.hint_level not in list(HintLevel):
        raise Refusal(f"The hint level must be one of {', '.join(HintLevel)}.")
    if not 1 <= place.run <= MAX_RUN:
        raise Refusal(f"The run must be a number from 1 to {MAX_RUN}.")


def check_run_count(places: Iterable[Place]) -> None:
    count = len({(place.hint_level, place.run) for place in places if place.task})
    if count > MAX_RUNS:
        raise Refusal(f"That makes {count} runs, and a draft holds {MAX_RUNS}. Send them in parts.")
