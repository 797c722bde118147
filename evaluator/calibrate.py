"""Finding a task's targets by running its gold solution."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime

from evaluator.errors import TaskError
from evaluator.experiment import Experiment
from evaluator.gpus import Gpu
from evaluator.machine import equip
from evaluator.spec import Spec, Variant
from evaluator.targets import (
    DETERMINISTIC_RUNS,
    SEEDS,
    Targets,
    band,
    label,
    problems,
    write_targets,
)
from evaluator.task import Task

Measured = dict[str, tuple[float, ...]]


def calibrate(
    task: Task,
    *,
    runs: int | None = None,
    gpus: Sequence[Gpu] | None = None,
    stop: Callable[[], bool] = lambda: False,
    progress: Callable[[str], None] = lambda line: None,
) -> Targets:
    """Write `private/targets.json`. If gold does not behave, the file stays as it was."""
    spec = task.spec
    least = DETERMINISTIC_RUNS if spec.run.deterministic else SEEDS
    count = max(runs or 0, least)
    seeds = [0] * count if spec.run.deterministic else list(range(count))
    equipment = equip(task, gpus, {})
    experiment = Experiment(task=task, changes=task.gold.changes, equipment=equipment, stop=stop)

    main, seconds = _measure(experiment, None, seeds, progress)
    variants = {}
    for variant in spec.variants:
        variants[variant.name], more = _measure(experiment, variant, seeds, progress)
        seconds += more
    targets = Targets(
        metrics=main,
        variants=variants,
        assets=equipment.assets,
        calibration={
            "date": datetime.now(UTC).date().isoformat(),
            "seeds": seeds,
            "seconds": round(seconds, 2),
            **equipment.describe(),
        },
    )
    if found := list(problems(spec, targets)) or list(_unusable(spec, targets)):
        raise TaskError("\n".join(found))
    write_targets(task.private / "targets.json", targets)
    return targets


def pin_assets(task: Task, gpus: Sequence[Gpu] | None = None) -> bool:
    """Record the images and mounts in targets that were written by hand. True if there were any."""
    targets = task.targets
    found = equip(task, gpus, targets.assets).assets
    if changed := found != targets.assets:
        write_targets(task.private / "targets.json", targets.model_copy(update={"assets": found}))
    return changed


def _unusable(spec: Spec, targets: Targets) -> Iterator[str]:
    if not spec.run.deterministic and all(len(set(each)) == 1 for each in targets.metrics.values()):
        yield "Every metric has a spread of zero, so the codebase ignores REXBENCH_SEED."
    for variant in spec.run_names:
        for metric in spec.metrics:
            values = targets.of(variant)[metric.name]
            if not (target := band(metric, values)).holds(values[0]):
                yield (
                    f"With seed 0, gold itself misses {label(metric.name, variant)!r}: it gives "
                    f"{values[0]!r}, and the target is {target}. Give it a wider tolerance."
                )


def _measure(
    experiment: Experiment,
    variant: Variant | None,
    seeds: list[int],
    progress: Callable[[str], None],
) -> tuple[Measured, float]:
    spec, name = experiment.task.spec, variant.name if variant else None
    measured: Measured = {metric.name: () for metric in spec.metrics}
    durations = []
    for number, seed in enumerate(seeds, 1):
        progress(f"Running {label('gold', name)}, {number} of {len(seeds)}, with seed {seed}")
        run = experiment.measure(variant, seed)
        values = {key: value for key, value in run.values.items() if value is not None}
        if len(values) < len(measured):
            said = [*run.reasons, "Its output ended with:", run.ending.log[-2000:].rstrip()]
            raise TaskError("\n".join([f"{label('Gold', name)} gave no result.", *said]))
        measured = {key: (*before, values[key]) for key, before in measured.items()}
        durations.append(run.ending.seconds)
    if spec.run.deterministic:
        measured = _agreed(spec, measured, name)
    return measured, statistics.fmean(durations)


def _agreed(spec: Spec, measured: Measured, variant: str | None) -> Measured:
    for metric in spec.metrics:
        first, *others = measured[metric.name]
        if not all(map(band(metric, (first,)).holds, others)):
            raise TaskError(
                f"The runs of gold disagree on {label(metric.name, variant)!r}: "
                f"{', '.join(map(repr, measured[metric.name]))}. Fix the seeds in the codebase, "
                "give the metric a tolerance, or set deterministic = false."
            )
    return {name: values[:1] for name, values in measured.items()}
