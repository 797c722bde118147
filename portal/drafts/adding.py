"""Starting a draft from an upload, and adding more files to it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Max, Sum

from portal.accounts.models import User
from portal.drafts import editing, spare_logs
from portal.drafts.models import Draft, DraftFile
from portal.errors import Refusal
from portal.submissions.grid import Place
from portal.submissions.stored import store
from portal.tasks.models import Suite
from portal.uploads import limits
from portal.uploads.files import UploadFile
from portal.uploads.layout import Layout, arrange

MAX_DRAFTS = 50
# An agent's whole workspace holds thousands of text files that only look like logs.
MAX_SPARE_LOGS = 200


class _Patch(NamedTuple):
    file: UploadFile
    place: Place
    logs: Sequence[UploadFile]


_NOWHERE = Place("", "default", 1)


def open_suites() -> list[Suite]:
    """Those with a task to evaluate."""
    return list(Suite.objects.filter(tasks__version__isnull=False, tasks__retired=False).distinct())


def suite_named(slug: str) -> Suite:
    suites = {suite.slug: suite for suite in open_suites()}
    if slug not in suites:
        raise Refusal(
            f'No suite named "{slug[:50]}" takes submissions here. '
            f"Those that do: {', '.join(suites) or 'none yet'}."
        )
    return suites[slug]


def start(*, owner: User, suite: Suite, name: str, files: Sequence[UploadFile]) -> Draft:
    if owner.drafts.count() >= MAX_DRAFTS:
        raise Refusal(
            f"You have {MAX_DRAFTS} drafts, which is the limit. "
            "Submit or discard some on the My agents page."
        )
    draft = Draft(owner=owner, suite=suite, name=name)
    layout = arrange(files, draft.task_names())
    patches, spare = _patches(layout), layout.spare_logs[:MAX_SPARE_LOGS]
    if not patches:
        raise Refusal(layout.problems[0])
    editing.check_run_count(patch.place for patch in patches)
    draft.notes = _notes(draft, layout)
    store(_files(patches, spare))
    with transaction.atomic():
        draft.save()
        _insert(draft, patches, spare)
    return draft


def add(draft: Draft, files: Sequence[UploadFile]) -> None:
    """A patch takes over the place that its name gives, and a log joins the patch that it names."""
    layout = arrange(files, draft.task_names())
    patches = _patches(layout)
    if not patches and not layout.spare_logs:
        raise Refusal(layout.problems[0])
    owners = spare_logs.owners(draft, layout.spare_logs)
    strays = [log for log in layout.spare_logs if log not in owners]
    _add(draft, patches, [*owners, *strays[:MAX_SPARE_LOGS]], notes=_notes(draft, layout))


def put(draft: Draft, place: Place, patch: UploadFile | None, logs: Sequence[UploadFile]) -> None:
    """Give one place a patch, more logs, or both."""
    editing.check_place(draft, place)
    if patch:
        _add(draft, [_Patch(patch, place, logs)], [])
        return
    if not logs:
        raise Refusal("No files arrived. Choose a patch or its logs.")
    editing.patch_at(draft, place)
    _check_room(draft, logs)
    store(logs)
    with editing.changing(draft):
        editing.attach(editing.patch_at(draft, place), _insert(draft, [], logs))


def _add(
    draft: Draft, patches: list[_Patch], spare: Sequence[UploadFile], notes: Iterable[str] = ()
) -> None:
    editing.check_run_count([*editing.places_in(draft), *(patch.place for patch in patches)])
    _check_room(draft, _files(patches, spare))
    store(_files(patches, spare))
    draft.notes = list(dict.fromkeys([*draft.notes, *notes]))
    with editing.changing(draft):
        newest = draft.files.aggregate(id=Max("id", default=0))["id"]
        _insert(draft, patches, spare)
        _replace(draft, newest)
        spare_logs.attach_by_name(draft)


def _replace(draft: Draft, last_old_id: int) -> None:
    """Drop the patches whose place a new one has taken. One that came without logs gets theirs."""
    added = draft.patches().filter(id__gt=last_old_id)
    heirs = {new.place: new for new in added.exclude(task="").annotate(own_logs=Count("logs"))}
    earlier = draft.patches().filter(id__lte=last_old_id, task__in={place.task for place in heirs})
    replaced = [old for old in earlier if old.place in heirs]
    for old in replaced:
        if not heirs[old.place].own_logs:
            old.logs.update(patch=heirs[old.place])
    editing.delete_with_logs(replaced)


def _patches(layout: Layout) -> list[_Patch]:
    return [
        *(_Patch(s.patch, Place(s.task, s.hint_level.value, s.run), s.logs) for s in layout.slots),
        *(_Patch(file, _NOWHERE, ()) for file in layout.unplaced),
    ]


def _notes(draft: Draft, layout: Layout) -> list[str]:
    """The problems that no correction can settle. The others are found afresh after each one."""
    if not (layout.problems and layout.patches):
        return []
    return arrange([slot.patch for slot in layout.patches], draft.task_names()).problems


def _files(patches: Iterable[_Patch], spare: Iterable[UploadFile]) -> list[UploadFile]:
    return [*(file for patch in patches for file in (patch.file, *patch.logs)), *spare]


def _check_room(draft: Draft, files: Sequence[UploadFile]) -> None:
    held = draft.files.aggregate(count=Count("id"), size=Sum("size", default=0))
    if held["count"] + len(files) > limits.MAX_FILES:
        raise Refusal(str(limits.too_many_files(files[-1].name)))
    if held["size"] + sum(file.size for file in files) > limits.MAX_UPLOAD_BYTES:
        raise Refusal(str(limits.too_large(files[-1].name)))


def _insert(
    draft: Draft, patches: Sequence[_Patch], spare: Iterable[UploadFile]
) -> list[DraftFile]:
    """Returns the rows of the logs."""

    def row(file: UploadFile, kind: str, **rest: object) -> DraftFile:
        return DraftFile(
            draft=draft, kind=kind, name=file.name, digest=file.digest, size=file.size, **rest
        )

    rows = DraftFile.objects.bulk_create(
        row(patch.file, DraftFile.Kind.PATCH, **patch.place._asdict()) for patch in patches
    )
    logs = [(log, owner) for patch, owner in zip(patches, rows, strict=True) for log in patch.logs]
    return DraftFile.objects.bulk_create(
        row(log, DraftFile.Kind.LOG, patch=owner)
        for log, owner in [*logs, *((log, None) for log in spare)]
    )
