"""Adding a task: store it and, once `validation` passes it, activate it."""

import tempfile
from pathlib import Path
from typing import Any

from evaluator.kit import write_kit
from evaluator.task import Task, check_slug, load_task
from portal import blobs
from portal.accounts.models import User
from portal.errors import Refusal
from portal.lifecycle import versions
from portal.tasks import store
from portal.tasks.models import Suite, TaskImport, TaskVersion
from portal.workers.wake import wake


def draft_import(
    folder: Path, suite: Suite, *, calibration_runs: int | None = None, by: User | None = None
) -> TaskImport:
    """Not saved yet. A folder with no targets is calibrated; 0 runs means as many as usual."""
    task = load_task(folder)
    check_slug(task.slug)
    task.gold, task.instructions, task.paper  # noqa: B018 - refuse what is unreadable right away.
    if calibration_runs is None and not (task.private / "targets.json").exists():
        calibration_runs = 0
    return TaskImport(
        suite=suite,
        slug=task.slug,
        archive=store.put(task),
        spec=task.spec.model_dump(mode="json", by_alias=True),
        calibration_runs=calibration_runs,
        created_by=by,
    )


def queue_import(request: TaskImport) -> TaskImport:
    request.save()
    wake()
    return request


def activate(request: TaskImport) -> str:
    """Make a validated import the task's version. Returns a sentence on what happened."""
    if not request.valid:
        raise Refusal(f"{request.slug} has not passed validation.")
    with store.unpacked(request.archive, request.slug) as task:
        version = TaskVersion(
            digest=task.digest(),
            archive=request.archive,
            spec=request.spec,
            public=public_fields(task),
            gpus=0 if task.spec.run.gpu_optional else task.spec.run.gpus,
            gold_seconds=request.report["gold_seconds"],
            gold_lines=task.gold.lines,
            gold_files=list(task.gold.touched),
        )
    if waiting := versions.adopt(request, version):
        return (
            f"{request.slug} has a new version. It takes over once the workers have evaluated "
            f"{waiting} scored patches on it."
        )
    return f"{request.slug} is active in the suite {request.suite.slug}."


def public_fields(task: Task) -> dict[str, Any]:
    kits = {}
    for level in task.instructions:
        with tempfile.TemporaryFile(dir=store.cache_dir()) as file:
            write_kit(task, level, file)
            kits[level.value] = blobs.put(file)
    return {
        "title": task.spec.title,
        "summary": task.spec.summary,
        "kinds": list(task.spec.kinds),
        "paper": task.paper,
        "instructions": {level.value: text for level, text in task.instructions.items()},
        "kits": kits,
    }
