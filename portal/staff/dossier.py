"""All that an admin may want to know of one evaluation."""

from typing import Any, NamedTuple

from evaluator.targets import Band
from portal.staff import excerpts, flags, fleet, review, target_search
from portal.staff.contents import contents_of
from portal.staff.flags import Flag
from portal.submissions.models import Attempt, Evaluation, PatchCheck, Run

_MOST_FILES = 100


class Measurement(NamedTuple):
    name: str
    value: float | None
    band: Band | None
    # None for a hidden variant that was never run, or a target that can't be read.
    on_target: bool | None


class Files(NamedTuple):
    label: str
    count_all: int
    names: list[str]


def of(evaluation: Evaluation, *, log: str) -> dict[str, Any]:
    attempts = list(evaluation.attempts.all())
    ran = next((attempt for attempt in reversed(attempts) if attempt.outcome), None)
    slot = Evaluation.objects.filter(run=evaluation.run_id, task=evaluation.task_id)
    version, log = evaluation.version, log_named(evaluation, log)
    is_queued = evaluation.state == Evaluation.State.QUEUED
    return {
        "submission": evaluation.run.submission,
        "attempts": attempts,
        "ran": ran,
        "last_fault": attempts[-1].fault if attempts else "",
        "history": list(slot.select_related("version").defer("version__public").order_by("id")),
        "obstacles": fleet.obstacles_to_version(version.pk) if is_queued else [],
        "measurements": _measurements(evaluation, ran) if ran and ran.metrics else [],
        "reasons": [each for each in ran.reasons if each != evaluation.feedback] if ran else [],
        "files": _files(evaluation, ran),
        "provenance": _provenance(evaluation, ran),
        "diff": evaluation.patch
        and excerpts.diff(evaluation.patch, target_search.literals_of(version)),
        "log": log,
        "conversation": log and excerpts.conversation(log, evaluation.logs[log]),
        "output": ran and ran.output and excerpts.output(ran.output),
        **_flags(evaluation),
        **_neighbours(evaluation),
    }


def log_named(evaluation: Evaluation, name: str) -> str:
    """That log if there is one of the name, or else the first."""
    return name if name in evaluation.logs else min(evaluation.logs, default="")


def _measurements(evaluation: Evaluation, ran: Attempt) -> list[Measurement]:
    contents = contents_of(evaluation.version)
    bands = {target.name: target.band for target in contents.table} if contents else {}
    rows = []
    for name in bands | ran.metrics:
        value, band = ran.metrics.get(name), bands.get(name)
        on_target = (
            value is not None and band.holds(value) if band and name in ran.metrics else None
        )
        rows.append(Measurement(name, value, band, on_target))
    return rows


def _files(evaluation: Evaluation, ran: Attempt | None) -> list[Files]:
    # A patch that does not apply is never attempted, but its check knows what it touches.
    checks = PatchCheck.objects.filter(patch=evaluation.patch, version=evaluation.version_id)
    if (known := ran or checks.first()) is None:
        return []
    touched, gold = set(known.touched), set(evaluation.version.gold_files)
    groups = {
        "Touched beyond gold's": touched - gold,
        "Gold's that it missed": gold - touched,
        "Touched by both": gold & touched,
    }
    return [Files(label, len(each), sorted(each)[:_MOST_FILES]) for label, each in groups.items()]


def _provenance(evaluation: Evaluation, ran: Attempt | None) -> list[tuple[str, str]]:
    known = {"task version": evaluation.version.digest, "patch": evaluation.patch}
    return [pair for pair in (known | (ran.provenance if ran else {})).items() if pair[1]]


def _flags(evaluation: Evaluation) -> dict[str, Any]:
    if not evaluation.patch:
        return {}
    submission = evaluation.run.submission_id
    runs = Run.objects.filter(submission=submission)
    of_task = Evaluation.objects.filter(run__in=runs, task=evaluation.task_id)
    found = flags.flags_in(of_task)[submission].get(evaluation.pk, [])
    return {
        "passages": target_search.passages_of(evaluation),
        "twins": {
            flag.name: flags.evidence(evaluation, flag) for flag in found if flag is not Flag.TARGET
        },
    }


def _neighbours(evaluation: Evaluation) -> dict[str, Any]:
    ids = list(review.in_reading_order(evaluation.run.submission).values_list("id", flat=True))
    if evaluation.pk not in ids:
        return {}
    index = ids.index(evaluation.pk)
    return {
        "position": f"{index + 1} of {len(ids)}",
        "previous": ids[index - 1] if index else None,
        "next": ids[index + 1] if index + 1 < len(ids) else None,
    }
