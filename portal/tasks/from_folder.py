"""`rexbench task add`: from a folder on this machine to an active task, while the admin waits."""

import dataclasses
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from evaluator.errors import Fault
from evaluator.report import Report
from evaluator.task import check_slug
from portal.tasks import store
from portal.tasks.adding import activate, draft_import, queue_import
from portal.tasks.models import Suite, TaskImport
from portal.tasks.validation import validate


def add_task(
    folder: Path, suite_slug: str, *, on_workers: bool, progress: Callable[[str], None]
) -> tuple[Report, str]:
    """Returns the report and, if it has no problems, what became of the task."""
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
