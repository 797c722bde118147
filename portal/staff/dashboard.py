"""The admin's front page: what is running, what waits, and what needs a person."""

import statistics
from collections import defaultdict
from datetime import timedelta
from typing import Any

from django.db.models import Count, Exists, Min, OuterRef, Q, Subquery, Sum
from django.utils import timezone

from portal.lifecycle.leases import UNFINISHED
from portal.models import Work
from portal.operations.health import online_workers
from portal.staff import fleet, review
from portal.staff.bundles import without_scratch
from portal.submissions.models import Attempt, Evaluation, Worker
from portal.tasks.models import Task, TaskImport, TaskVersion

State = Evaluation.State
_LISTED = 10
_RECENT_STARTS = 200
_DAY = timedelta(days=1)


def gather() -> dict[str, Any]:
    online = list(online_workers())
    named = TaskVersion.objects.order_by("task__slug", "id").values_list("id", "task", "task__slug")
    versions = {pk: (task, slug) for pk, task, slug in named}
    queue, imports = _queue(online, versions), _pending_imports()
    return {
        "workers": _describe_workers(online, versions, imports),
        "online": len(online),
        "gpus": sum(len(worker.gpus) for worker in online),
        "nobody": fleet.NOBODY,
        "queue": queue,
        "totals": {key: sum(row[key] for row in queue) for key in UNFINISHED},
        "waits": _waits(),
        "parked": _parked(),
        "imports": imports,
        "switching": Task.objects.exclude(next_version=None).defer("paper", "instructions"),
        "to_review": review.awaiting_review().count(),
        "to_approve": review.awaiting_approval().count(),
    }


def _queue(online: list[Worker], versions: dict[int, tuple[int, str]]) -> list[dict[str, Any]]:
    """Unfinished work by task version."""
    groups = Evaluation.objects.filter(state__in=UNFINISHED).values_list("version", "state")
    rows: dict[int, dict[str, Any]] = defaultdict(lambda: dict.fromkeys(UNFINISHED, 0))
    for version, state, count, oldest, seconds in groups.annotate(
        Count("id"), Min("created_at"), Sum("expected_seconds")
    ):
        rows[version][state] = count
        if state == State.QUEUED:
            rows[version].update(oldest=oldest, seconds=seconds)
    able = [worker for worker in online if not worker.problem]
    return [
        {
            **rows[pk],
            "task": task,
            "task__slug": slug,
            "workers": sum(pk in each.serves for each in able),
        }
        for pk, (task, slug) in versions.items()
        if pk in rows
    ]


def _waits() -> dict[str, float] | None:
    """From being sent to being started, for the latest starts of the past day."""
    latest = Attempt.objects.filter(number=1).order_by("-id")[:_RECENT_STARTS]
    waits = [
        (started - sent).total_seconds()
        for started, sent in latest.values_list("started_at", "evaluation__created_at")
        if started > timezone.now() - _DAY
    ]
    return {"median": statistics.median(waits), "longest": max(waits)} if waits else None


def _parked() -> list[dict[str, Any]]:
    faults = Attempt.objects.filter(evaluation=OuterRef("pk")).order_by("-number").values("fault")
    parked = Evaluation.objects.filter(state=State.PARKED).annotate(fault=Subquery(faults[:1]))
    return [
        dict(row) for row in parked.values("id", "task__slug", "fault").order_by("id")[:_LISTED]
    ]


def _pending_imports() -> list[TaskImport]:
    """One that has ended is pending for a week, or until a later import of its task exists."""
    later = TaskImport.objects.filter(
        suite=OuterRef("suite"), slug=OuterRef("slug"), id__gt=OuterRef("id")
    )
    at_work = Q(state__in=(State.QUEUED, State.RUNNING))
    set_aside = Q(Exists(later)) | Q(finished_at__lt=timezone.now() - 7 * _DAY)
    pending = TaskImport.objects.filter(at_work | ~set_aside, activated_at=None)
    return list(pending.select_related("suite").defer("log", "spec"))


def _describe_workers(
    online: list[Worker], versions: dict[int, tuple[int, str]], imports: list[TaskImport]
) -> list[dict[str, Any]]:
    jobs: dict[str, list[Work]] = defaultdict(list)
    running = Evaluation.objects.filter(state=State.RUNNING).select_related("task")
    for job in (*running.defer("task__paper", "task__instructions"), *imports):
        if job.state == State.RUNNING:
            jobs[job.worker].append(job)
    # A worker goes on reporting obstacles to imports that another worker has since run.
    names = {str(pk): slug for pk, (_, slug) in versions.items()} | {
        f"import {each.pk}": str(each) for each in imports if each.state == State.QUEUED
    }
    return [
        {
            "worker": worker,
            "online": worker in online,
            "jobs": jobs[worker.name],
            "obstacles": [
                (names[key], without_scratch(reason))
                for key, reason in worker.obstacles.items()
                if key in names
            ],
        }
        for worker in Worker.objects.filter(seen_at__gt=timezone.now() - _DAY).order_by("name")
    ]
