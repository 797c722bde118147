"""Turning a draft into a submission."""

from typing import NamedTuple
from uuid import UUID

from django.http import Http404

from portal.accounts.models import User
from portal.drafts import access
from portal.drafts.problems import conflict
from portal.drafts.review import review
from portal.errors import Refusal
from portal.lifecycle import intake
from portal.submissions.access import own_submission
from portal.submissions.grid import columns_of
from portal.submissions.models import Submission


class Submitted(NamedTuple):
    submission: Submission
    # Left out, because the agent has them already.
    repeated_runs: int


def submit(owner: User, pk: UUID, *, framework: str, model: str, scored: bool) -> Submitted:
    """Asked again, even at the same moment, it returns the same submission."""
    try:
        draft = access.own_draft(owner, pk)
    except Http404:
        return Submitted(own_submission(owner, pk), 0)
    reviewed = review(draft, seconds=None)
    for place, claims in reviewed.conflicts.items():
        raise Refusal(conflict(place, claims))
    submission = intake.submit(
        owner=owner,
        suite=draft.suite,
        framework=framework,
        model=model,
        scored=scored,
        patches=reviewed.for_intake,
        upload_name=draft.name,
        id=draft.pk,
    )
    draft.delete()
    return Submitted(submission, max(len(columns_of(reviewed.places)) - submission.runs.count(), 0))
