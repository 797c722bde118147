"""A row of the leaderboard, whether the paper reported it or this site evaluated it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from statistics import fmean

from evaluator.hints import HintLevel
from evaluator.verdict import Outcome
from leaderboard import statistics
from leaderboard.statistics import Interval


class Metric(StrEnum):
    FINAL_SUCCESS = "final_success"
    EXECUTION_SUCCESS = "execution_success"
    FILE_RECALL = "file_recall"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()


class Source(StrEnum):
    REPORTED = "reported"
    EVALUATED = "evaluated"
    VERIFIED = "verified"


class Method(StrEnum):
    """What an interval allows to vary."""

    TASKS = "tasks"
    RUNS = "runs"

    @property
    def label(self) -> str:
        return "95% interval" if self is Method.TASKS else "±2 SE across runs"


@dataclass(frozen=True, kw_only=True)
class Profile:
    """All that the public may know of an agent."""

    key: str
    framework: str
    model: str
    owner: str
    affiliation: str = ""
    paper_url: str = ""
    code_url: str = ""
    sample: bool = False

    @property
    def name(self) -> str:
        return f"{self.framework} + {self.model}"


@dataclass(frozen=True, kw_only=True)
class Usage:
    """Means per patch, as the agent's own logs tell them. Unknown is None."""

    cost_usd: float | None
    agent_seconds: float | None
    turns: float | None
    prompt_tokens: float | None
    output_tokens: float | None

    @property
    def known(self) -> bool:
        return any(mean is not None for mean in vars(self).values())


@dataclass(frozen=True, kw_only=True, eq=False)
class Entry:
    agent: Profile
    hint_level: HintLevel
    source: Source
    runs: int
    # Means over runs, in the order of the edition's tasks.
    by_task: Mapping[Metric, tuple[float, ...]]
    usage: Usage

    # Only the paper has this: its Table 5 and its per-task tables disagree on recall.
    printed_recall: float | None = None

    # The paper has none of these.
    by_run: Mapping[Metric, tuple[float, ...]] | None = None
    outcomes: tuple[tuple[Outcome, ...], ...] | None = None  # By task and run.
    files_touched: float | None = None
    unpublished_evaluations: int | None = None
    date: datetime | None = None

    @cached_property
    def id(self) -> str:
        return f"{self.agent.key}-{self.hint_level}"

    @property
    def name(self) -> str:
        return f"{self.agent.name} ({self.hint_level.label.lower()})"

    @property
    def provenance(self) -> str:
        return f"{self.source}, sample" if self.agent.sample else self.source.value

    @cached_property
    def scores(self) -> Mapping[Metric, float]:
        scores = {metric: round(fmean(self.by_task[metric]), 12) for metric in Metric}
        if self.printed_recall is not None:
            scores[Metric.FILE_RECALL] = self.printed_recall
        return scores

    @property
    def score(self) -> float:
        return self.scores[Metric.FINAL_SUCCESS]

    def successes(self, metric: Metric = Metric.FINAL_SUCCESS) -> tuple[int, ...]:
        return tuple(round(rate * self.runs) for rate in self.by_task[metric])

    def interval(self, metric: Metric, method: Method = Method.TASKS) -> Interval | None:
        if method is Method.RUNS:
            run_means = self.by_run[metric] if self.by_run else ()
            return statistics.two_standard_errors(self.scores[metric], run_means)
        if metric is Metric.FILE_RECALL:
            return statistics.task_mean_interval(self.scores[metric], self.by_task[metric])
        return statistics.clustered_interval(tuple(sorted(self.successes(metric))), self.runs)

    def pass_at(self, k: int) -> float:
        return statistics.pass_at(k, self.successes(), self.runs)

    def pass_all(self, k: int) -> float:
        return statistics.pass_all(k, self.successes(), self.runs)

    @property
    def shares(self) -> tuple[float, float, float]:
        """Success, implicit error and explicit error."""
        ran = max(self.scores[Metric.EXECUTION_SUCCESS], self.score)
        return self.score, ran - self.score, 1 - ran
