"""Following, cancelling and publishing submissions with a token."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from ninja import Router

from evaluator.hints import HintLevel
from portal.accounts.tokens import token_auth
from portal.api import Json, api
from portal.lifecycle import closing
from portal.submissions import access, filling, results
from portal.submissions.access import token_holder
from portal.submissions.grid import Place
from portal.submissions.receiving import receive
from portal.submissions.schemas import (
    FILE,
    FILES,
    SubmissionList,
    SubmissionOut,
    detail,
    multipart,
    summary,
)

router = Router(tags=["Submissions"], auth=token_auth)


@api.exception_handler(access.NotFound)
def _not_found(request: HttpRequest, error: Exception | type[Exception]) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=404)


@router.get("", response=SubmissionList, url_name="submissions")
def list_submissions(request: HttpRequest) -> Json:
    """Your submissions, newest first, without their evaluations."""
    own = access.submissions_of(token_holder(request))
    return {"submissions": [summary(request, each) for each in own]}


@router.get("/{id}", response=SubmissionOut, url_name="submission")
def get_submission(request: HttpRequest, id: UUID) -> Json:
    """A submission, with where each of its evaluations stands."""
    return detail(request, access.visible_submission(token_holder(request), id))


@router.post("/{id}/cancel", response=SubmissionOut, url_name="cancel")
def cancel(request: HttpRequest, id: UUID) -> Json:
    """Withdraws it if no patch has finished running. Otherwise the rest score as `cancelled`."""
    closing.cancel(access.own_submission(token_holder(request), id))
    return get_submission(request, id)


@router.post("/{id}/publish", response=SubmissionOut, url_name="publish")
def publish(request: HttpRequest, id: UUID) -> Json:
    """Puts the submission's agent on the leaderboard, with all of its scored submissions."""
    return _set_published(request, id, True)


@router.post("/{id}/unpublish", response=SubmissionOut, url_name="unpublish")
def unpublish(request: HttpRequest, id: UUID) -> Json:
    """Takes the submission's agent off the leaderboard."""
    return _set_published(request, id, False)


def _set_published(request: HttpRequest, id: UUID, published: bool) -> Json:
    submission = access.own_submission(token_holder(request), id)
    closing.set_published(submission.agent, published)
    return detail(request, submission)


@router.post(
    "/{id}/patches/{slug:task}/{hint_level}/{int:run}",
    response=SubmissionOut,
    url_name="fill",
    openapi_extra=multipart(["patch", "logs"], patch=FILE, logs=FILES),
)
def fill(
    request: HttpRequest,
    id: UUID,
    task: str,
    hint_level: HintLevel,
    run: int,
    even_if_failing: bool = False,
) -> Json:
    """Fills in a missing patch, once. One that can't be run is refused, unless you insist."""
    submission = access.own_submission(token_holder(request), id)
    evaluation = results.evaluation_at(submission, Place(task, hint_level.value, run))
    with receive(request) as incoming:
        filling.fill(evaluation, incoming.patch_and_logs(), even_if_failing=even_if_failing)
    return detail(request, submission)
