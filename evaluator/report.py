"""What `evaluator.check` found out about a task."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Report:
    problems: list[str]
    warnings: list[str]
    gold_seconds: float | None = None
    # For a stochastic task: the estimated share of correct patches that would fail.
    false_failure_rate: float | None = None
