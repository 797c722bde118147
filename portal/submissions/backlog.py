"""Everyone's unfinished work as it stands, read from the database for `forecast`."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import repeat

from django.db.models import Count, Min

from portal.submissions import forecast
from portal.submissions.models import Evaluation, Turn, Worker

State = Evaluation.State


class Backlog:
    def __init__(self, now: datetime) -> None:
        self._running = [
            (worker, forecast.Job(pk, owner, time_left(usual, elapsed_since(started_at, now))))
            for worker, pk, owner, usual, started_at in Evaluation.objects.filter(
                state=State.RUNNING
            ).values_list("worker", "id", "owner_id", "expected_seconds", "started_at")
        ]
        turns = Turn.objects.exclude(served_at=None).order_by("served_at")
        self._rotation = list(turns.values_list("owner_id", flat=True))

    def starts(
        self, workers: Sequence[Worker], owners: Collection[int]
    ) -> Iterator[tuple[forecast.Job, float]]:
        """Of the work that these workers could take. Only the jobs of `owners` have true ids."""
        names = {worker.name for worker in workers}
        return forecast.starts(
            queued=_jobs({version for worker in workers for version in worker.serves}, owners),
            running=[job for worker, job in self._running if worker in names],
            workers=len(workers),
            rotation=self._rotation,
        )


def elapsed_since(started_at: datetime | None, now: datetime) -> float:
    return (now - (started_at or now)).total_seconds()


def time_left(usual: float, elapsed: float) -> float:
    """A run that is overdue is taken to need a tenth more, rather than to end this instant."""
    return max(usual - elapsed, elapsed / 10)


def _jobs(versions: Collection[int], owners: Collection[int]) -> Iterator[forecast.Job]:
    """What is queued. Other accounts' jobs of equal length are alike, and are read as one row."""
    queued = Evaluation.objects.filter(state=State.QUEUED, version__in=versions)
    own = queued.filter(owner__in=owners).order_by("-expected_seconds", "id")
    yield from map(forecast.Job._make, own.values_list("id", "owner", "expected_seconds"))
    others = queued.exclude(owner__in=owners).order_by("owner", "-expected_seconds")
    groups = others.values_list("owner", "expected_seconds").annotate(Min("id"), Count("id"))
    for owner, seconds, first, count in groups:
        yield from repeat(forecast.Job(first, owner, seconds), count)
