"""A review, laid out for the draft's page."""

from collections.abc import Sequence
from typing import Any

from portal.drafts.problems import notes_on
from portal.drafts.review import File, Review
from portal.submissions import grid
from portal.submissions.grid import Cell, Mark, Place
from portal.submissions.outcomes import MARKS

# The grid shows the rest.
MOST_FINDINGS = 30
MOST_UNPLACED = 5

_ABSENT = Mark("absent", "No patch")
_CONFLICT = Mark("bad", "Conflict")
_PENDING = Mark("waiting", "Checking")
_WARNING = Mark("caution", "Warning")
_NO_LOG = Mark("caution", "No log")
_REPAIRED = Mark("mended", "Repaired")
_APPLIES = Mark("good", "Applies")


def mark_of(patch: File) -> Mark:
    """The gravest thing that is known of it."""
    if patch.check is None:
        return _PENDING
    if patch.check.outcome:
        return MARKS[patch.check.outcome]
    if patch.check.warnings:
        return _WARNING
    if not patch.logs:
        return _NO_LOG
    return _REPAIRED if patch.check.repairs else _APPLIES


def sheet(review: Review) -> dict[str, Any]:
    url = review.draft.get_absolute_url()
    cells = {
        place: Cell(_mark_at(review.places.get(place, ())), f"{url}{task}/{level}/{run}/")
        for level, run in grid.columns_of(review.places) or [("default", 1)]
        for task in review.tasks
        if (place := Place(task, level, run))
    }
    findings = [
        (place, claims, cells[place])
        for place, claims in review.places.items()
        if cells[place].mark not in (_PENDING, _NO_LOG, _APPLIES)
    ]
    findings.sort(key=lambda finding: ("bad", "caution", "mended").index(finding[2].mark.style))
    statuses = [patch.status for patch in review.patches]
    scored = review.plan(scored=True)
    return {
        "grid": grid.build(cells),
        "notes": notes_on(review),
        "findings": findings[:MOST_FINDINGS],
        "more_findings": len(findings[MOST_FINDINGS:]),
        "unplaced": review.unplaced[:MOST_UNPLACED],
        "applying": statuses.count("applies"),
        "pending": statuses.count("pending"),
        "failing": len(statuses) - statuses.count("applies") - statuses.count("pending"),
        "scored": scored,
        # Whatever bars a trial bars a scored submission too.
        "trial": review.plan(scored=False) if scored.refusals else scored,
    }


def _mark_at(claims: Sequence[File]) -> Mark:
    if len(claims) == 1:
        return mark_of(claims[0])
    return _CONFLICT if claims else _ABSENT
