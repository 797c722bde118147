"""What can be said of a draft before any GPU time is spent. Nothing here depends on gold."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from portal.drafts.models import Draft, DraftFile
from portal.lifecycle import intake
from portal.submissions.checks import Check, check_patches
from portal.submissions.grid import Place
from portal.submissions.stored import usage_in
from portal.tasks.models import TaskVersion
from portal.uploads.usage import Usage

# How long one request works on patches, and again on logs. What is left falls to the next.
SLICE_SECONDS = 0.4


@dataclass(slots=True)
class File:
    """A row of `DraftFile`. Thousands load far faster as these than as models."""

    id: int
    name: str
    digest: str
    size: int
    place: Place
    usage: dict[str, Any] | None
    logs: list["File"]
    check: Check | None = None

    @property
    def status(self) -> str:
        return (self.check.outcome or "applies") if self.check else "pending"

    def for_intake(self) -> intake.Patch:
        return intake.Patch(
            task=self.place.task,
            hint_level=self.place.hint_level,
            run=self.place.run,
            digest=self.digest,
            name=self.name,
            logs={log.name: log.digest for log in self.logs},
            usage=Usage(**self.usage or {}),
        )


@dataclass(frozen=True, kw_only=True)
class Review:
    draft: Draft
    tasks: dict[str, TaskVersion]
    # More than one patch in a place is a conflict, which the researcher has to settle.
    places: dict[Place, list[File]]
    unplaced: list[File]
    spare_logs: list[File]

    @cached_property
    def patches(self) -> list[File]:
        return [claims[0] for claims in self.places.values() if len(claims) == 1]

    @cached_property
    def conflicts(self) -> dict[Place, list[File]]:
        return {place: claims for place, claims in self.places.items() if len(claims) > 1}

    @property
    def checked(self) -> bool:
        return all(patch.check and patch.usage is not None for patch in self.patches)

    @cached_property
    def gpu_hours(self) -> float:
        """If each patch that can be run takes as long as gold."""
        runnable = (each for each in self.patches if each.status in ("applies", "pending"))
        versions = (self.tasks[patch.place.task] for patch in runnable)
        return sum(version.gpus * version.gold_seconds for version in versions) / 3600

    @cached_property
    def cost_usd(self) -> float | None:
        costs = [cost for each in self.patches if (cost := (each.usage or {}).get("cost_usd"))]
        return sum(costs) if costs else None

    @cached_property
    def for_intake(self) -> list[intake.Patch]:
        return [claims[0].for_intake() for claims in self.places.values()]

    def plan(self, *, scored: bool) -> intake.Plan:
        return intake.plan(
            self.draft.owner, self.draft.suite, self.tasks, self.for_intake, scored=scored
        )


def review(
    draft: Draft, seconds: float | None = SLICE_SECONDS, only: Place | None = None
) -> Review:
    """Check what there is time for, in the whole draft or `only` one place. None is no limit."""
    found = load(draft)
    placed = [
        patch for at, claims in found.places.items() if only in (None, at) for patch in claims
    ]
    pairs = [(found.tasks[patch.place.task], patch.digest) for patch in placed]
    checks = check_patches(pairs, seconds)
    for patch, (version, digest) in zip(placed, pairs, strict=True):
        patch.check = checks.get((version.pk, digest))
    _read_logs(draft, placed, seconds)
    return found


def load(draft: Draft) -> Review:
    """Its files in their places, with nothing checked."""
    tasks = draft.suite.active_versions()
    patches: list[File] = []
    logs: dict[int | None, list[File]] = defaultdict(list)
    for kind, owner, pk, name, digest, size, usage, task, level, run in draft.files.values_list(
        "kind", "patch", "id", "name", "digest", "size", "usage", "task", "hint_level", "run"
    ):
        file = File(pk, name, digest, size, Place(task, level, run), usage, logs[pk])
        (patches if kind == DraftFile.Kind.PATCH else logs[owner]).append(file)
    places = defaultdict(list)
    for patch in sorted(patches, key=lambda patch: patch.place.order):
        if patch.place.task in tasks:
            places[patch.place].append(patch)
    return Review(
        draft=draft,
        tasks=tasks,
        places=dict(places),
        unplaced=[patch for patch in patches if patch.place.task not in tasks],
        spare_logs=logs[None],
    )


def _read_logs(draft: Draft, patches: Iterable[File], seconds: float | None) -> None:
    deadline = time.monotonic() + (math.inf if seconds is None else seconds)
    read = []
    for patch in patches:
        if patch.usage is None and not patch.logs:
            patch.usage = {}
        elif patch.usage is None and time.monotonic() < deadline:
            patch.usage = vars(usage_in({log.name: log.digest for log in patch.logs}))
            read.append(DraftFile(pk=patch.id, usage=patch.usage))
    # If the draft has changed meanwhile, these may be the figures of logs that are gone.
    DraftFile.objects.filter(draft__updated_at=draft.updated_at).bulk_update(read, ["usage"])
