"""What an admin would want to be woken for. `/healthz` only says whether the site can answer."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from redis import RedisError

from portal import blobs
from portal.models import Mail, Revision, Work
from portal.submissions.models import Evaluation, Worker
from portal.tasks.models import TaskImport
from portal.workers.wake import rq_queue

_ROOM_FOR_UPLOADS = 2 << 30
_Examination = Callable[[], tuple[bool, str]]


@dataclass(frozen=True, kw_only=True)
class Check:
    name: str
    ok: bool
    detail: str


def examine() -> list[Check]:
    database = _run(_database)
    # A database that has gone silent would make each of these wait for its own timeout.
    run_query = _run if database.ok else _unknown
    return [
        database,
        *map(_run, (_store, _redis, _disk)),
        *map(run_query, (_workers, _queue, _leases, _parked, _mail)),
    ]


def online_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gt=timezone.now() - timedelta(0, settings.LEASE_SECONDS))


def _run(check: _Examination) -> Check:
    try:
        ok, detail = check()
    except (DatabaseError, OSError, RedisError) as error:
        ok, detail = False, str(error).partition("\n")[0]
    return Check(name=check.__name__.strip("_"), ok=ok, detail=detail)


def _unknown(check: _Examination) -> Check:
    return Check(name=check.__name__.strip("_"), ok=False, detail="Unknown without the database.")


def _database() -> tuple[bool, str]:
    if Revision._meta.db_table not in connection.introspection.table_names():
        return False, "It holds no site. Start `rexbench serve`, or check REXBENCH_DATA_DIR."
    return True, f"{connection.display_name} answers."


def _store() -> tuple[bool, str]:
    blobs.probe()
    return True, "It takes a file and gives it back."


def _redis() -> tuple[bool, str]:
    rq_queue().connection.ping()
    return True, "It answers."


def _disk() -> tuple[bool, str]:
    free = shutil.disk_usage(settings.DATA_DIR).free
    return free >= _ROOM_FOR_UPLOADS, f"{filesizeformat(free)} free in {settings.DATA_DIR}."


def _workers() -> tuple[bool, str]:
    online = list(online_workers())
    problems = [f"{worker}: {worker.problem}" for worker in online if worker.problem]
    return bool(online) and not problems, " ".join([f"{len(online)} online.", *problems])


def _queue() -> tuple[bool, str]:
    served = {version for worker in online_workers() for version in worker.serves}
    stranded = Evaluation.objects.filter(state=Work.State.QUEUED).exclude(version__in=served)
    if tasks := sorted(stranded.values_list("task__slug", flat=True).distinct()):
        return False, f"No worker can run what waits for {', '.join(tasks)}."
    return True, "Everything that waits has a worker that can run it."


def _leases() -> tuple[bool, str]:
    long_ago = Now() - timedelta(seconds=2 * settings.LEASE_SECONDS)
    count = _count_work(state=Work.State.RUNNING, due_at__lt=long_ago)
    return not count, f"{count} expired and not taken back."


def _parked() -> tuple[bool, str]:
    count = _count_work(state=Work.State.PARKED)
    return not count, f"{count} waiting for an admin."


def _mail() -> tuple[bool, str]:
    count = Mail.objects.filter(created_at__lt=timezone.now() - timedelta(hours=1)).count()
    return not count, f"{count} unsent for more than an hour."


def _count_work(**conditions: object) -> int:
    return sum(model.objects.filter(**conditions).count() for model in (Evaluation, TaskImport))
