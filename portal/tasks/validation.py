"""Calibrating and checking a stored task. It runs gold, so the web process never does this."""

from collections.abc import Callable, Sequence

from evaluator.calibrate import calibrate, pin_assets
from evaluator.check import check_task, problems_on_paper
from evaluator.errors import TaskError
from evaluator.gpus import Gpu
from evaluator.report import Report
from portal.tasks import store
from portal.tasks.models import TaskImport, TaskVersion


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
