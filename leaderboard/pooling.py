"""Pools the evaluations that count into one entry for each agent and hint level."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields
from datetime import datetime
from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet
from django.db.models.functions import Coalesce

from evaluator.hints import HintLevel
from evaluator.verdict import Outcome
from leaderboard import counting
from leaderboard.entries import Entry, Metric, Profile, Source, Usage
from leaderboard.statistics import Floats
from portal.submissions.models import Evaluation, Run

_USAGE = [field.name for field in fields(Usage)]
_COLUMNS = ["outcome", "file_recall", "files_touched", *_USAGE]
_OUTCOMES = np.array(list(Outcome), dtype=object)
_CODES = {outcome.value: code for code, outcome in enumerate(_OUTCOMES)}
_MISSING = _CODES[Outcome.MISSING_PATCH]
_SUCCEEDED = np.array([outcome.final_success for outcome in _OUTCOMES])
_EXECUTED = np.array([outcome.execution_success for outcome in _OUTCOMES])


class _Run(NamedTuple):
    verified: bool
    finished_at: datetime
    # By task and column, with NaN for unknown.
    results: Floats


def evaluated_entries(*, suite_id: int, edition_id: int, task_ids: Sequence[int]) -> list[Entry]:
    runs = Run.objects.filter(submission__in=counting.counted().filter(edition=edition_id))
    results = _results(Evaluation.objects.filter(run__in=runs, current=True), task_ids)
    pools: dict[tuple[int, str], list[_Run]] = defaultdict(list)
    for run_id, agent_id, hint_level, verified, finished_at in runs.values_list(
        "id",
        "submission__agent",
        "hint_level",
        "submission__verified",
        Coalesce("submission__finished_at", "submission__created_at"),
    ).order_by("id"):
        if run_id in results:
            pools[agent_id, hint_level].append(_Run(verified, finished_at, results[run_id]))
    agents = counting.public_agents().select_related("owner").order_by("id")
    profiles = {agent: counting.profile(agent) for agent in agents}
    unpublished = counting.unpublished_evaluations(suite_id)
    return [
        _entry(profile, level, pool, unpublished.get(agent.owner_id, 0))
        for agent, profile in profiles.items()
        for level in HintLevel
        if (pool := pools.get((agent.pk, level)))
    ]


def _results(evaluations: QuerySet[Evaluation], task_ids: Sequence[int]) -> dict[int, Floats]:
    """By run. A task that a run has no verdict for is a missing patch, so it scores zero."""
    positions = {task_id: position for position, task_id in enumerate(task_ids)}
    blank = np.full((len(task_ids), len(_COLUMNS)), np.nan)
    blank[:, 0] = _MISSING
    results: dict[int, Floats] = defaultdict(blank.copy)
    rows = evaluations.values_list("run", "task", *_COLUMNS).iterator(chunk_size=500)
    for run_id, task_id, outcome, *measures in rows:
        if task_id in positions and outcome:
            results[run_id][positions[task_id]] = (_CODES[outcome], *measures)
    return results


def _entry(agent: Profile, hint_level: HintLevel, runs: list[_Run], unpublished: int) -> Entry:
    results = np.array([run.results for run in runs])
    codes = results[..., 0].astype(int)
    recall = np.fmax(results[..., 1], 0)  # Zero for NaN.
    values = np.array([_SUCCEEDED[codes], _EXECUTED[codes], recall])
    files_touched, *usage = _known_means(results[codes != _MISSING][:, 2:])
    return Entry(
        agent=agent,
        hint_level=hint_level,
        source=Source.VERIFIED if all(run.verified for run in runs) else Source.EVALUATED,
        runs=len(runs),
        by_task=_metric_means(values, axis=1),
        by_run=_metric_means(values, axis=2),
        outcomes=tuple(map(tuple, _OUTCOMES[codes.T].tolist())),
        usage=Usage(**dict(zip(_USAGE, usage, strict=True))),
        files_touched=files_touched,
        unpublished_evaluations=unpublished,
        date=max(run.finished_at for run in runs),
    )


def _metric_means(values: Floats, axis: int) -> dict[Metric, tuple[float, ...]]:
    means = values.sum(axis) / values.shape[axis]
    return dict(zip(Metric, map(tuple, means.tolist()), strict=True))


def _known_means(table: Floats) -> list[float | None]:
    known = ~np.isnan(table)
    totals, counts = table.sum(axis=0, where=known).tolist(), known.sum(axis=0).tolist()
    return [total / count if count else None for total, count in zip(totals, counts, strict=True)]
