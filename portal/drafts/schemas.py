"""Drafts as the API gives and takes them."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest
from ninja import Field, Schema
from pydantic import BaseModel

from evaluator.hints import HintLevel
from portal.drafts.problems import problems_in
from portal.drafts.review import File, Review


class PlaceIn(Schema):
    task: str
    hint_level: HintLevel = HintLevel.DEFAULT
    run: int = 1


class SubmitIn(Schema):
    agent: str = Field(description="The framework's name", examples=["OpenHands"])
    model: str = Field(description="The backbone model's name", examples=["Claude 4 Sonnet"])
    trial: bool = Field(False, description="A trial is private, and is never ranked")


class FileOut(BaseModel):
    id: int
    name: str


class PatchOut(BaseModel):
    id: int
    task: str
    hint_level: HintLevel
    run: int
    patch: str = Field(description="The file's name")
    log: str | None = Field(description="The name of its fullest log")
    logs: list[FileOut]
    status: str = Field(description="`pending`, `applies`, or the outcome that it would get")
    feedback: str
    repairs: list[str]
    warnings: list[str]


class DraftOut(Schema):
    id: UUID
    url: str
    suite: str
    checked: bool = Field(description="If false, get the draft again to have more of it checked")
    patches: list[PatchOut]
    conflicts: list[PatchOut] = Field(description="Patches that share a place. They bar submitting")
    unplaced: list[FileOut] = Field(description="Patches that are left out until they are moved")
    spare_logs: list[FileOut] = Field(description="Logs that belong to no patch")
    problems: list[str]
    refusals: list[str] = Field(description="Why it would not be taken as a scored submission")
    missing: int = Field(description="Absent patches that a scored submission counts as failures")
    gpu_hours: float
    quota_left: int


def detail(request: HttpRequest, review: Review) -> dict[str, Any]:
    plan = review.plan(scored=True)
    return {
        "id": review.draft.pk,
        "url": request.build_absolute_uri(review.draft.get_absolute_url()),
        "suite": review.draft.suite.slug,
        "checked": review.checked,
        "patches": [_patch(patch) for patch in review.patches],
        "conflicts": [_patch(patch) for claims in review.conflicts.values() for patch in claims],
        "unplaced": _files(review.unplaced),
        "spare_logs": _files(review.spare_logs),
        "problems": problems_in(review),
        "refusals": plan.refusals,
        "missing": plan.missing,
        "gpu_hours": review.gpu_hours,
        "quota_left": plan.quota.left,
    }


def _patch(patch: File) -> dict[str, Any]:
    check = patch.check
    return {
        "id": patch.id,
        **patch.place._asdict(),
        "patch": patch.name,
        "log": patch.logs[0].name if patch.logs else None,
        "logs": _files(patch.logs),
        "status": patch.status,
        "feedback": check.feedback if check else "",
        "repairs": check.repairs if check else [],
        "warnings": check.warnings if check else [],
    }


def _files(files: list[File]) -> list[dict[str, Any]]:
    return [{"id": file.id, "name": file.name} for file in files]
