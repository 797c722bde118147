"""Intervals, tests and ranks. The task is the unit: runs of one task are not independent."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Interval = tuple[float, float]

TAILS = (0.025, 0.975)
RESAMPLES = 1000
MOST_TASKS_FOR_EXACT_TEST = 20
_SAMPLED_FLIPS = 20_000
# Means that differ by less than this are equal but for the order of a sum.
_DECIMALS = 9
# For Python's own generator, since importing NumPy's would cost each web worker 2 MB.
_SEED = 0

_RATE_EDGES = np.linspace(0, 1, 201)
_RATES = (_RATE_EDGES[1:] + _RATE_EDGES[:-1]) / 2
_DISPERSIONS = np.exp(np.arange(-8, 4.6, 0.3))
# Gamma(1, 1), on a grid that is even in log d.
_LOG_PRIOR = np.log(_DISPERSIONS) - _DISPERSIONS
_log_gamma = np.vectorize(math.lgamma, otypes=[float])


@lru_cache(maxsize=64)
def _log_gamma_grid(count: int) -> Floats:
    """log Γ(dθ + count) by θ and d. Upside down, it is log Γ(d(1 − θ) + count)."""
    return np.asarray(_log_gamma(np.outer(_RATES, _DISPERSIONS) + count))


@lru_cache(maxsize=8192)
def clustered_interval(successes: tuple[int, ...], runs: int) -> Interval:
    """The 95% interval of θ, where each task's successes are BetaBinomial(runs, dθ, d(1 − θ)).

    Bowyer et al. 2025, arXiv:2503.01747.
    """
    tasks = len(successes)
    posterior = -tasks * (_log_gamma_grid(0) + _log_gamma_grid(0)[::-1])
    posterior += _LOG_PRIOR + tasks * (_log_gamma(_DISPERSIONS) - _log_gamma(_DISPERSIONS + runs))
    for count, times in Counter(successes).items():
        posterior += times * (_log_gamma_grid(count) + _log_gamma_grid(runs - count)[::-1])
    mass = np.exp(posterior - posterior.max()).sum(axis=1).cumsum()
    low, high = np.interp(TAILS, np.append(0, mass / mass[-1]), _RATE_EDGES)
    # Equal tails would leave out a score of 0 or 1.
    rate = sum(successes) / (tasks * runs)
    return min(float(low), rate), max(float(high), rate)


@cache
def student_quantile(degrees: int) -> float:
    """The 97.5% point of Student's t. With t = √ν tan φ, φ has the density cos(φ)^(ν − 1)."""
    edges = np.linspace(0, np.pi / 2, 4001)
    mass = (np.cos((edges[1:] + edges[:-1]) / 2) ** (degrees - 1)).cumsum()
    angle = np.interp(TAILS[1] - TAILS[0], mass / mass[-1], edges[1:])
    return math.sqrt(degrees) * math.tan(angle)


def task_mean_interval(center: float, task_means: Sequence[float]) -> Interval | None:
    """The 95% t interval over tasks."""
    if len(task_means) < 2:
        return None
    return _around(center, student_quantile(len(task_means) - 1) * _standard_error(task_means))


def two_standard_errors(center: float, run_means: Sequence[float]) -> Interval | None:
    """The paper's error bar. It treats the tasks as fixed."""
    return _around(center, 2 * _standard_error(run_means)) if len(run_means) > 1 else None


def _standard_error(values: Sequence[float]) -> float:
    count = len(values)
    return math.dist(values, [sum(values) / count] * count) / math.sqrt(count * (count - 1))


def _around(center: float, margin: float) -> Interval:
    return max(0.0, center - margin), min(1.0, center + margin)


def pass_at(k: int, successes: Sequence[int], runs: int) -> float:
    """The chance that at least one of k runs solves a task."""
    return 1 - pass_all(k, [runs - count for count in successes], runs)


def pass_all(k: int, successes: Sequence[int], runs: int) -> float:
    """pass^k: the chance that every one of k runs solves a task."""
    return sum(math.comb(count, k) for count in successes) / (math.comb(runs, k) * len(successes))


def differences(first: Sequence[float], second: Sequence[float]) -> Floats:
    """Per task, and exactly zero for a tie."""
    gaps = np.subtract(first, second)
    return np.where(gaps.round(_DECIMALS) == 0, 0.0, gaps)


def sign_flip_p(gaps: Floats) -> float:
    """Two-sided: how often the sum is as far from zero if each task's sign is a coin toss."""
    gaps = gaps[gaps != 0]
    threshold = abs(gaps.sum()) - 10.0**-_DECIMALS
    if threshold <= 0:
        return 1.0
    if len(gaps) > MOST_TASKS_FOR_EXACT_TEST:
        as_far = np.count_nonzero(np.abs(_random_signs(len(gaps)) @ gaps) >= threshold)
        return float(as_far + 1) / (_SAMPLED_FLIPS + 1)
    # Pairing the sums of two halves counts all 2^n flips in 2^(n/2) steps.
    left, right = (_all_signs(len(half)) @ half for half in (gaps[::2], gaps[1::2]))
    below = np.searchsorted(np.sort(right), -threshold - left, side="right").sum()
    return 2 * float(below) / (len(left) * len(right))


@cache
def _all_signs(count: int) -> Floats:
    return np.asarray(1.0 - 2 * ((np.arange(2**count)[:, None] >> np.arange(count)) & 1))


@lru_cache(maxsize=4)
def _random_signs(count: int) -> NDArray[np.int8]:
    tosses = np.frombuffer(random.Random(_SEED).randbytes(_SAMPLED_FLIPS * count), np.int8)
    return np.where(tosses < 0, np.int8(-1), np.int8(1)).reshape(_SAMPLED_FLIPS, count)


def ranks(scores: Floats) -> Integers:
    """Along the last axis: one more than the number of higher scores."""
    scores = scores.round(_DECIMALS)
    order = np.argsort(-scores, axis=-1)
    falling = np.take_along_axis(scores, order, axis=-1)
    is_first_of_tie = np.diff(falling, axis=-1, prepend=np.inf) != 0
    places = np.maximum.accumulate(is_first_of_tie * np.arange(1, scores.shape[-1] + 1), axis=-1)
    result = np.empty_like(order)
    np.put_along_axis(result, order, places, axis=-1)
    return result


@lru_cache(maxsize=4)
def _resampled_weights(tasks: int) -> Floats:
    """By resample: each task's share of it."""
    drawn = random.Random(_SEED).choices(range(tasks), k=RESAMPLES * tasks)
    counts = [np.bincount(row, minlength=tasks) for row in np.reshape(drawn, (RESAMPLES, tasks))]
    return np.array(counts) / tasks


def rank_ranges(by_task: Floats) -> Integers:
    """Each entry's best and worst rank in the middle 95% of resamples of the tasks."""
    entries, tasks = by_task.shape
    # In batches, so that a large board needs little memory.
    batches = np.array_split(_resampled_weights(tasks), math.ceil(entries / 16))
    resampled = np.concatenate([ranks(batch @ by_task.T).astype(np.int32) for batch in batches])
    resampled.sort(axis=0)
    tail = round(TAILS[0] * RESAMPLES)
    return resampled[[tail, -1 - tail]].T.astype(np.int64)


def pareto_frontier(costs: Sequence[float], scores: Sequence[float]) -> list[int]:
    """Indices of the points that outscore every cheaper one, cheapest first."""
    frontier: list[int] = []
    for index in sorted(range(len(costs)), key=lambda index: (costs[index], -scores[index])):
        if not frontier or scores[index] > scores[frontier[-1]]:
            frontier.append(index)
    return frontier
