"""Where unfinished evaluations stand, in words."""

import functools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.contrib.humanize.templatetags.humanize import ordinal
from django.template.defaultfilters import pluralize
from django.utils import timezone

from portal.operations.health import online_workers
from portal.submissions import forecast
from portal.submissions.backlog import Backlog, elapsed_since, time_left
from portal.submissions.models import Evaluation, Worker

State = Evaluation.State
# Django looks up ten translations for each number.
_ordinal = functools.lru_cache(maxsize=10_000)(ordinal)

PARKED = (
    "Held up by a fault on our side, not in your patch. The admins have been told, and it will run "
    "once they have fixed it. The fault costs you no quota."
)
NO_WORKER = "No worker that can run this task is online. It keeps its place until one is."


class Unfinished(NamedTuple):
    """The columns of an evaluation that its progress depends on."""

    id: int
    owner_id: int
    version_id: int
    state: str
    expected_seconds: float
    started_at: datetime | None
    faults: int


@dataclass(frozen=True, kw_only=True)
class Progress:
    sentence: str
    position: int | None = None
    # None if it waits for someone to step in.
    ends_in: float | None = None


def progress_of(evaluations: Iterable[Unfinished]) -> dict[int, Progress]:
    now = timezone.now()
    found, queued = {}, []
    for evaluation in evaluations:
        if evaluation.state == State.QUEUED:
            queued.append(evaluation)
        elif evaluation.state == State.RUNNING:
            found[evaluation.id] = _running(evaluation, now)
        elif evaluation.state == State.PARKED:
            found[evaluation.id] = Progress(sentence=PARKED)
    return found | _queued(queued, now) if queued else found


def overall(progress: Collection[Progress]) -> str:
    """A few lines on a whole submission."""
    stuck = Counter(each.sentence for each in progress if each.ends_in is None)
    lines = [f"{count} waiting. {sentence}" for sentence, count in stuck.items()]
    if moving := [each for each in progress if each.ends_in is not None]:
        queued = [each for each in moving if each.position]
        counts = f"{len(moving) - len(queued)} running, {len(queued)} queued."
        if len(queued) == len(moving):
            first = min(queued, key=lambda each: each.position or 0).sentence
            counts = f"{len(queued)} queued. The first is {first[0].lower()}{first[1:]}"
        longest = roughly(max(each.ends_in or 0 for each in moving))
        lines.insert(0, f"{counts} {'These' if stuck else 'All'} should be done in {longest}.")
    return "\n".join(lines)


def obstacles_to(evaluation: Evaluation) -> list[tuple[str, str]]:
    """Why each worker can't take it. For admins: a reason may quote the task's private files."""
    key = str(evaluation.version_id)
    workers = _online() if evaluation.state == State.QUEUED else []
    return [(worker.name, worker.obstacles[key]) for worker in workers if key in worker.obstacles]


def roughly(seconds: float) -> str:
    return "under a minute" if seconds < 60 else f"about {duration(seconds)}"


def duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{round(seconds / length)} {unit}"
    whole = max(round(seconds), 1)
    return f"{whole} second{pluralize(whole)}"


def _running(evaluation: Unfinished, now: datetime) -> Progress:
    elapsed, usual = elapsed_since(evaluation.started_at, now), evaluation.expected_seconds
    return Progress(
        sentence=f"Running for {duration(elapsed)}. This task usually takes {duration(usual)}.",
        ends_in=time_left(usual, elapsed),
    )


def _online() -> list[Worker]:
    return list(online_workers().order_by("name"))


def _queued(queued: Sequence[Unfinished], now: datetime) -> dict[int, Progress]:
    online = _online()
    able = {
        version: tuple(each for each in online if version in each.serves and not each.problem)
        for version in {evaluation.version_id for evaluation in queued}
    }
    pools = defaultdict(list)
    for evaluation in queued:
        pools[able[evaluation.version_id]].append(evaluation)
    stuck = Progress(sentence=_why_no_worker(online))
    found = {evaluation.id: stuck for evaluation in pools.pop((), [])}
    if pools:
        backlog = Backlog(now)
        for workers, wanted in pools.items():
            found |= _served_by(workers, wanted, backlog)
    return found


def _served_by(
    workers: Sequence[Worker], wanted: Sequence[Unfinished], backlog: Backlog
) -> dict[int, Progress]:
    faults = {evaluation.id: evaluation.faults for evaluation in wanted}
    # What is missing from the forecast was claimed between the two queries.
    found = dict.fromkeys(faults, Progress(sentence="Starting.", ends_in=0))
    starts = backlog.starts(workers, owners={evaluation.owner_id for evaluation in wanted})
    for position, (job, wait) in enumerate(starts, 1):
        if job.id in faults:
            found[job.id] = _waiting(job, position, wait, retried=faults.pop(job.id) > 0)
            if not faults:
                break
    return found


def _why_no_worker(online: Iterable[Worker]) -> str:
    problem = next((worker.problem for worker in online if worker.problem), "")
    return f"{NO_WORKER} A worker reports: {problem}" if problem else NO_WORKER


def _waiting(job: forecast.Job, position: int, wait: float, *, retried: bool) -> Progress:
    place = "Next" if position == 1 else _ordinal(position)
    sentence = f"{place} in the queue, and should start in {roughly(wait)}."
    if retried:
        sentence += " It runs again after a fault on our side, which costs you no quota."
    return Progress(sentence=sentence, position=position, ends_in=wait + job.seconds)
