"""Uploading, correcting and submitting drafts with a token."""

from uuid import UUID

from django.http import HttpRequest
from ninja import Router, Status

from evaluator.hints import HintLevel
from portal.accounts.tokens import token_auth
from portal.api import Json
from portal.drafts import access, adding, editing, submitting
from portal.drafts.review import review
from portal.drafts.schemas import DraftOut, PlaceIn, SubmitIn, detail
from portal.submissions import schemas
from portal.submissions.access import token_holder
from portal.submissions.grid import Place
from portal.submissions.receiving import receive
from portal.submissions.schemas import FILE, FILES, multipart

router = Router(tags=["Drafts"], auth=token_auth)

_PATHS = {
    "type": "array",
    "items": {"type": "string"},
    "description": "The relative name of each of `files`, in the same order",
}


class SubmittedOut(schemas.SubmissionOut):
    repeated_runs: int


@router.post(
    "",
    response={201: DraftOut},
    url_name="drafts",
    openapi_extra=multipart(
        ["suite", "files"], suite={"type": "string"}, files=FILES, paths=_PATHS
    ),
)
def create_draft(request: HttpRequest) -> Status[Json]:
    """Uploads archives or loose files. It answers once they are stored, before they are checked."""
    with receive(request) as incoming:
        suite = adding.suite_named(request.POST.get("suite", ""))
        files = incoming.unpacked()
        draft = adding.start(
            owner=token_holder(request), suite=suite, name=incoming.name, files=files
        )
    return Status(201, detail(request, review(draft, seconds=0)))


@router.get("/{id}", response=DraftOut, url_name="draft")
def get_draft(request: HttpRequest, id: UUID) -> Json:
    """Each call checks more of the draft. Call it until `checked` is true."""
    return detail(request, review(access.own_draft(token_holder(request), id)))


@router.delete("/{id}", response={204: None}, url_name="draft")
def discard_draft(request: HttpRequest, id: UUID) -> Status[None]:
    access.own_draft(token_holder(request), id).delete()
    return Status(204, None)


@router.post("/{id}/submit", response=SubmittedOut, url_name="draft_submit")
def submit_draft(request: HttpRequest, id: UUID, body: SubmitIn) -> Json:
    """The submission takes the draft's id. It is safe to ask again."""
    submission, repeated = submitting.submit(
        token_holder(request), id, framework=body.agent, model=body.model, scored=not body.trial
    )
    return {**schemas.detail(request, submission), "repeated_runs": repeated}


@router.post(
    "/{id}/files",
    response=DraftOut,
    url_name="draft_files",
    openapi_extra=multipart(["files"], files=FILES, paths=_PATHS),
)
def add_files(request: HttpRequest, id: UUID) -> Json:
    """Adds patches and logs by their names. A patch replaces the one in its place."""
    draft = access.own_draft(token_holder(request), id)
    with receive(request) as incoming:
        adding.add(draft, incoming.unpacked())
    return get_draft(request, id)


@router.patch("/{id}/files/{int:file}", response=DraftOut, url_name="draft_file")
def move_file(request: HttpRequest, id: UUID, file: int, body: PlaceIn) -> Json:
    """Gives a patch or a log another task, hint level or run."""
    place = Place(body.task, body.hint_level.value, body.run)
    editing.move(access.own_file(token_holder(request), id, file), place)
    return get_draft(request, id)


@router.delete("/{id}/files/{int:file}", response=DraftOut, url_name="draft_file")
def remove_file(request: HttpRequest, id: UUID, file: int) -> Json:
    """Removes a log, or a patch with its logs."""
    editing.remove(access.own_file(token_holder(request), id, file))
    return get_draft(request, id)


@router.post(
    "/{id}/patches/{slug:task}/{hint_level}/{int:run}",
    response=DraftOut,
    url_name="draft_place",
    openapi_extra=multipart([], patch=FILE, logs=FILES),
)
def put_patch(request: HttpRequest, id: UUID, task: str, hint_level: HintLevel, run: int) -> Json:
    """Gives one place a patch, more logs, or both, whatever the files are named."""
    draft = access.own_draft(token_holder(request), id)
    with receive(request) as incoming:
        adding.put(draft, Place(task, hint_level.value, run), *incoming.patch_and_logs())
    return get_draft(request, id)
