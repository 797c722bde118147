"""Proving that a task is fit to score patches."""

from collections.abc import Callable, Iterator, Sequence

from evaluator import globs, kit, leaks
from evaluator.evaluate import judge
from evaluator.false_failures import false_failure_rate
from evaluator.gpus import Gpu
from evaluator.hints import HintLevel
from evaluator.instructions import misplaced_hints
from evaluator.layer import Layer
from evaluator.report import Report
from evaluator.sandbox.backends import choose
from evaluator.sandbox.selftest import unenforced_limits
from evaluator.spec import PLACEHOLDER
from evaluator.targets import bands, label
from evaluator.task import Task
from evaluator.verdict import Outcome


def check_task(
    task: Task,
    *,
    gpus: Sequence[Gpu] | None = None,
    stop: Callable[[], bool] = lambda: False,
    progress: Callable[[str], None] = lambda line: None,
) -> Report:
    progress("Reading the kit")
    if problems := problems_on_paper(task):
        return Report(problems=problems, warnings=[])  # The runs may take hours.

    progress("Running gold")
    gold = judge(task, task.gold.changes, gpus=gpus, stop=stop)
    if gold.outcome is not Outcome.SUCCESS:
        tail = [] if gold.outcome.execution_success else [gold.log[-2000:].rstrip()]
        problems.append("\n".join([f"Gold gives {gold.outcome}.", *gold.reasons, *tail]))
    else:
        progress("Running the codebase without a patch")
        if judge(task, {}, gpus=gpus, stop=stop).outcome is Outcome.SUCCESS:
            problems.append("The codebase passes without any patch, so every patch would.")

    progress("Trying the limits")
    warnings = [*limit_warnings(task), *leaks.copied_by_gold(task)]
    if gold.seconds > task.spec.run.timeout_seconds * len(task.spec.run_names) / 2:
        warnings.append("Gold needs over half of timeout_seconds. A slower solution may time out.")
    rate = None if task.spec.run.deterministic else false_failure_rate(task.spec, task.targets)
    if rate is not None and rate >= 0.01:
        warnings.append(
            f"A correct patch that draws other random numbers than gold would fail about "
            f"{rate:.0%} of the time. To lower that, calibrate on more seeds or set a tolerance."
        )
    return Report(
        problems=problems, warnings=warnings, gold_seconds=gold.seconds, false_failure_rate=rate
    )


def problems_on_paper(task: Task) -> list[str]:
    """Those that can be found without running anything."""
    found = (_instruction_problems, kit.problems, leaks.in_kit, _linked_outputs, _idle_variants)
    return [problem for each in found for problem in each(task)]


def limit_warnings(task: Task) -> list[str]:
    sandbox = choose(task.spec.run, task.folder)
    return [
        f"{sandbox.backend.name} can't enforce limits.{name} on this machine."
        for name in unenforced_limits(sandbox.backend, sandbox.image)
    ]


def _instruction_problems(task: Task) -> Iterator[str]:
    instructions = task.instructions
    if not instructions[HintLevel.DEFAULT].strip():
        yield "instructions.md has no text before the hints."
    if complaint := misplaced_hints(instructions):
        yield f"instructions.md {complaint}"
    if any(PLACEHOLDER in text for text in instructions.values()):
        yield f"instructions.md still has a {PLACEHOLDER} mark."


def _linked_outputs(task: Task) -> Iterator[str]:
    outputs, mounts = task.spec.outputs, [mount.target for mount in task.spec.mounts]
    for link in Layer(task.codebase).links_above(outputs):
        cleared = globs.covers(link, outputs)
        mounted = globs.covers(link, mounts) or globs.leads_to(link, mounts)
        if not (cleared or mounted):
            yield (
                f"codebase/{link} is a link, and outputs are never read through one. Make it a "
                "folder, or have task.toml name the folder that it leads to."
            )


def _idle_variants(task: Task) -> Iterator[str]:
    targets = bands(task.spec, task.targets)
    names = [metric.name for metric in task.spec.metrics]
    for variant in task.spec.variants:
        if all(targets[label(name, variant.name)].holds(targets[name].centre) for name in names):
            yield (
                f"The variant {variant.name!r} has the same targets as the main run, "
                "so a hard-coded answer would pass it."
            )
