"""From a task folder to an active task: store it, validate it, activate it."""

import dataclasses
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from evaluator.calibrate import calibrate, pin_assets
from evaluator.check import Report, check_task, problems_on_paper
from evaluator.errors import Fault, TaskError
from evaluator.gpus import Gpu
from evaluator.kit import write_kit
from evaluator.task import Task, check_slug, load_task
from portal import blobs
from portal.accounts.models import User
from portal.errors import Refusal
from portal.lifecycle import versions
from portal.tasks import store
from portal.tasks.models import Suite, TaskImport, TaskVersion
from portal.workers.wake import wake


def add_task(
    folder: Path, suite_slug: str, *, on_workers: bool, progress: Callable[[str], None]
) -> tuple[Report, str]:
    """All three steps. Returns the report and, if it has no problems, what became of the task."""
    check_slug(suite_slug)
    title = suite_slug.replace("-", " ").capitalize()
    suite, is_new = Suite.objects.get_or_create(slug=suite_slug, defaults={"title": title})
    try:
        request = draft_import(folder, suite)
        if on_workers:
            _wait_for_workers(queue_import(request), progress)
        else:
            _validate_here(request, progress)
        if request.calibration_runs is not None:
            _keep_targets(request, folder, progress)
        return Report(**request.report), activate(request) if request.valid else ""
    finally:
        if is_new and not suite.tasks.exists():
            suite.imports.filter(slug=Path(os.path.abspath(folder)).name).delete()
            if not suite.imports.exists():
                suite.delete()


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


def validate(
    request: TaskImport,
    *,
    gpus: Sequence[Gpu] | None = None,
    stop: Callable[[], bool] = lambda: False,
    progress: Callable[[str], None],
) -> tuple[str, Report]:
    """The folder as stored after any calibration, and what is wrong with it."""
    archive = request.archive
    try:
        with store.unpacked(archive, request.slug) as task:
            if request.calibration_runs is not None:
                runs = request.calibration_runs
                calibrate(task, runs=runs, gpus=gpus, stop=stop, progress=progress)
                archive = store.put(task)
            elif pin_assets(task, gpus):
                archive = store.put(task)
            known = TaskVersion.objects.filter(task__suite=request.suite, digest=task.digest())
            if version := known.first():
                progress("Nothing that affects a verdict has changed, so gold need not run again")
                problems, seconds = problems_on_paper(task), version.gold_seconds
                return archive, Report(problems=problems, warnings=[], gold_seconds=seconds)
            return archive, check_task(task, gpus=gpus, stop=stop, progress=progress)
    except TaskError as error:
        return archive, Report(problems=[str(error)], warnings=[])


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


def _validate_here(request: TaskImport, progress: Callable[[str], None]) -> None:
    try:
        request.archive, report = validate(request, progress=progress)
    except Fault as fault:
        raise Fault(f"{fault}\nTo validate on the site's workers, add --on-workers.") from fault
    request.state, request.report = TaskImport.State.FINISHED, dataclasses.asdict(report)
    request.save()


def _keep_targets(request: TaskImport, folder: Path, progress: Callable[[str], None]) -> None:
    kept = folder / "private/targets.json"
    with store.unpacked(request.archive) as task:
        if not (calibrated := task.private / "targets.json").exists():
            return
        try:
            shutil.copyfile(calibrated, kept)
        except OSError as error:
            progress(f"Can't write {kept}: {error.strerror}. Adding it again will calibrate again.")


def _wait_for_workers(request: TaskImport, progress: Callable[[str], None]) -> None:
    progress("Waiting for a worker that can run it")
    shown = 0
    while request.state != TaskImport.State.FINISHED:
        time.sleep(0.5)
        request.refresh_from_db()
        lines = request.log.splitlines()
        for line in lines[shown:]:
            progress(line)
        shown = len(lines)
        if request.state == TaskImport.State.PARKED:
            raise Fault("The workers gave up after several faults.")
