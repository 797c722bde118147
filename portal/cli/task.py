"""Commands for those who make tasks."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from portal.cli.common import (
    FOLDER,
    json_option,
    print_json,
    progress,
    reporting_errors,
    say,
    start_django,
)

if TYPE_CHECKING:
    from evaluator.report import Report


@click.group()
def task() -> None:
    """Make, calibrate, check and import tasks."""


@task.command()
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--from", "template", default="blank", help="A RExBench task, such as othello.")
def new(folder: Path | None, template: str) -> None:
    """Start a task folder from a template. The folder is named after it unless you name one."""
    from evaluator.scaffold import new_task

    folder = folder or Path("new-task" if template == "blank" else template)
    with reporting_errors():
        new_task(folder, template)
    say(f"Wrote {folder}. Fill in each FILL_IN, codebase/ and private/gold.patch.")
    say(f"Then run: rexbench task calibrate {folder}")


@task.command()
@click.argument("folder", type=FOLDER)
@click.option("--seeds", type=click.IntRange(2, 1000), help="Run gold more often than usual.")
@json_option
def calibrate(folder: Path, seeds: int | None, as_json: bool) -> None:
    """Run the gold solution, and write its results as the targets."""
    from evaluator import calibrate
    from evaluator.targets import bands
    from evaluator.task import load_task

    with reporting_errors(as_json):
        task = load_task(folder)
        targets = calibrate.calibrate(task, runs=seeds, progress=progress)
    if as_json:
        print_json(targets.model_dump(mode="json"))
        return
    for name, band in bands(task.spec, targets).items():
        say(f"  {name} = {band}")
    say(f"Wrote {folder / 'private/targets.json'}. Next, run: rexbench task check {folder}")


@task.command()
@click.argument("folder", type=FOLDER)
@json_option
def check(folder: Path, as_json: bool) -> None:
    """Prove that gold passes, the bare codebase does not, and the kit holds nothing private."""
    from evaluator.check import check_task
    from evaluator.task import load_task

    with reporting_errors(as_json):
        report = check_task(load_task(folder), progress=progress)
    _show(report, "The task is valid.", as_json)


@task.command()
@click.argument("folder", type=FOLDER)
@click.option("--suite", required=True, help="Made if it does not exist.")
@click.option("--on-workers", is_flag=True, help="Validate on the site's workers, not here.")
@json_option
def add(folder: Path, suite: str, on_workers: bool, as_json: bool) -> None:
    """Import a task into the site: calibrate it if need be, validate it, and make it active."""
    with reporting_errors(as_json):
        start_django()
        from portal.tasks.from_folder import add_task

        report, summary = add_task(folder, suite, on_workers=on_workers, progress=progress)
    _show(report, summary, as_json)


@task.command("add-starter")
def add_starter() -> None:
    """Add the starter suite: four small tasks on which people can try the site."""
    with reporting_errors():
        start_django()
        from portal.tasks.starter import add_starter_suite

        slugs = add_starter_suite().active_versions()
    say(f"The suite starter has {', '.join(slugs)}.")


@task.command("import-instructions")
@click.argument("checkout", type=FOLDER)
@click.option("--suite", default="rexbench", show_default=True)
def import_instructions(checkout: Path, suite: str) -> None:
    """Take the tasks' instructions from a checkout of the RExBench repository."""
    with reporting_errors():
        start_django()
        from portal.tasks.instructions import import_instructions

        slugs = import_instructions(checkout, suite)
    say(f"Imported the instructions of {', '.join(slugs)}.")


def _show(report: "Report", success: str, as_json: bool) -> None:
    from dataclasses import asdict

    if as_json:
        print_json({"ok": not report.problems, **asdict(report)})
    else:
        for kind, lines in (("Warning", report.warnings), ("Problem", report.problems)):
            for line in lines:
                say(f"{kind}: {line}")
        say("The task is not valid." if report.problems else success)
    sys.exit(1 if report.problems else 0)
