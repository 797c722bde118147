"""`private/targets.json`, and the rule for being on target."""

import json
import statistics
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from evaluator.errors import TaskError
from evaluator.fields import Table
from evaluator.reading import validated
from evaluator.spec import Metric, Spec

RELATIVE_TOLERANCE = 1e-9
DEVIATIONS = 2
# How often calibration runs gold, at least.
DETERMINISTIC_RUNS = 2
SEEDS = 5
# 0.302 - 0.3 is a hair over 0.002 in binary, and must still count as within 0.002.
_ROUNDING = 1e-14

Values = Annotated[
    tuple[Annotated[float, Field(strict=True, allow_inf_nan=False)], ...],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
    Field(min_length=1),
]


class Targets(Table):
    """What gold measured: one value for each metric, or one for each seed."""

    metrics: dict[str, Values]
    variants: dict[str, dict[str, Values]] = {}
    assets: dict[str, str] = {}
    calibration: dict[str, Any] = {}

    def of(self, variant: str | None) -> Mapping[str, tuple[float, ...]]:
        return self.metrics if variant is None else self.variants.get(variant, {})


@dataclass(frozen=True)
class Band:
    centre: float
    radius: float

    def holds(self, value: float) -> bool:
        return abs(value - self.centre) <= self.radius + _ROUNDING * abs(self.centre)

    def __str__(self) -> str:
        return f"{self.centre:.10g} ± {self.radius:.3g}"


def band(metric: Metric, values: tuple[float, ...]) -> Band:
    centre = statistics.fmean(values)
    if metric.tolerance is not None:
        return Band(centre, metric.tolerance)
    if len(values) == 1:
        return Band(centre, RELATIVE_TOLERANCE * abs(centre))
    return Band(centre, DEVIATIONS * statistics.stdev(values))


def label(metric: str, variant: str | None) -> str:
    return metric if variant is None else f"{metric} (variant {variant})"


def bands(spec: Spec, targets: Targets) -> dict[str, Band]:
    """Every target, under the name that a verdict gives its measured value."""
    return {
        label(metric.name, variant): band(metric, targets.of(variant)[metric.name])
        for variant in spec.run_names
        for metric in spec.metrics
    }


def problems(spec: Spec, targets: Targets) -> Iterator[str]:
    for variant in spec.run_names:
        for metric in spec.metrics:
            name, values = label(metric.name, variant), targets.of(variant).get(metric.name)
            if values is None:
                yield f"{name!r} has no target. Run `rexbench task calibrate`."
            elif spec.run.deterministic:
                if len(values) > 1:
                    yield f"{name!r} has several values, but the task is deterministic."
            elif metric.tolerance is None and len(set(values)) == 1:
                yield (
                    f"{name!r} has a spread of zero. Either the codebase ignores REXBENCH_SEED, "
                    "or the task is deterministic, or this metric needs a tolerance."
                )


def read_targets(path: Path, spec: Spec) -> Targets:
    try:
        targets = validated(Targets, json.loads(path.read_bytes()), path)
    except FileNotFoundError as error:
        raise TaskError(f"{path} is missing. `rexbench task calibrate` writes it.") from error
    except (OSError, ValueError) as error:
        raise TaskError(f"{path} is not readable JSON: {error}") from error
    if found := [f"{path}: {problem}" for problem in problems(spec, targets)]:
        raise TaskError("\n".join(found))
    return targets


def write_targets(path: Path, targets: Targets) -> None:
    draft = path.with_suffix(".new")
    draft.write_text(targets.model_dump_json(indent=2, exclude_defaults=True) + "\n", "utf-8")
    draft.replace(path)
