"""Every page and endpoint on a large site, beside a bare Django view under the same server.

Run `python -m benchmarks.pages` in a checkout. It needs `wrk` and Redis. The site has 25,200
finished evaluations. It is measured with a submission and a draft of 180 cells, and again with
900 cells and 10,000 evaluations in the queue.
"""

import io
import time
import zipfile
from typing import NamedTuple

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from benchmarks.harness import (
    TARGET_FLOORS,
    Page,
    Server,
    compare,
    floor_seconds,
    headers_of,
    in_floors,
    report,
    report_memory,
    site_and_floor,
    timed,
)
from benchmarks.seeding import RUNS, SUITE, add_attempts, large_site, queue_for_others, study

ROUNDS = 5


class Load(NamedTuple):
    runs_per_level: int
    queued_accounts: int


LOADS = {"180 cells": Load(RUNS, 0), "900 cells, 10,000 queued": Load(5 * RUNS, 51)}


def pages_under(load: Load) -> dict[str, Page]:
    """A researcher's draft and two submissions are added, and every route is given an address.

    They hold the same patches, so the admin's pages have a flag to work out for each.
    """

    from portal.submissions.models import Evaluation, Submission
    from portal.tasks.models import TaskImport
    from tests.submissions.researcher import Researcher
    from tests.test_every_url import look_up, routes

    queue_for_others(load.queued_accounts)
    owner, admin = Researcher(), Researcher(is_staff=True, is_superuser=True)
    files = study(load.runs_per_level)
    draft, *sent = (owner.draft(files, SUITE) for _ in range(3))
    done, waiting = (owner.submit(each, model=each["id"]) for each in sent)
    ended = Evaluation.objects.filter(run__submission=done["id"])
    ended.update(state="finished", outcome="wrong_result", file_recall=1, output_released=True)
    evaluation = ended.earliest("id")
    add_attempts(ended, output=evaluation.patch)
    Submission.objects.filter(pk=done["id"]).update(state="finished", finished_at=timezone.now())
    task, agent = evaluation.task, evaluation.run.submission.agent_id

    shared = {"suite": SUITE, "slug": task.slug, "task": task.slug, "level": "default", "run": 1}
    shared |= {"pk": done["id"], "id": done["id"], "number": evaluation.pk, "queue_index": 0}
    shared |= {"entry_id": "1-default", "app_label": "tasks"}
    queued = {"case": ", queued", "pk": waiting["id"], "id": waiting["id"]}
    queued |= {"number": waiting["evaluations"][-1]["id"], "object_id": waiting["id"]}
    special = {
        "*draft*": [{"pk": draft["id"], "id": draft["id"]}],
        "submission evaluation api:submission cancel": [{}, queued],
        "admin:django_rq_worker_details": [{"key": "rq:worker:any"}],
        "agent_links": [{"pk": agent}],
        "api:leaderboard_compare": [{"query": "a=1-default&b=2-default"}],
        "admin:tasks_task_*": [{"object_id": task.pk}],
        "admin:tasks_taskversion_*": [{"object_id": task.version_id}],
        "admin:tasks_taskimport_*": [{"object_id": TaskImport.objects.earliest("id").pk}],
        "admin:submissions_submission_change": [{"object_id": done["id"]}, queued],
        "admin:submissions_submission_cancel": [queued],
        "admin:submissions_submission_*": [{"object_id": done["id"]}],
        "admin:submissions_evaluation_changelist": [
            {},
            {"case": ", searched", "query": "q=model+77"},
            {"case": ", filtered", "query": "state__exact=queued"},
        ],
        "admin:submissions_evaluation_*": [{"object_id": evaluation.pk}],
    }
    pages = {}
    for name, template, parameters in routes():
        for case in look_up(special, name) or [{}]:
            values = shared | case
            path = template % {parameter: values.get(parameter, 1) for parameter in parameters}
            visitor = admin if name.startswith(("admin", "health_", "metrics")) else owner
            page = Page(f"/{path}?{case.get('query', '')}", headers_of(visitor))
            pages[name + case.get("case", "")] = page
    return pages


def queries_of(page: Page) -> int:
    with CaptureQueriesContext(connection) as queries:
        Client().get(page.address, headers=page.headers).getvalue()
    return len(queries)


def measure_export(page: Page, site: Server, floor: float) -> None:
    """Its time is that of compressing the files, so it has a floor of its own."""
    server, start = site.connect(), time.perf_counter()
    server.request("GET", page.address, headers=page.headers)
    response = server.getresponse()
    head, begun = response.read(1), time.perf_counter() - start
    content, ended = head + response.read(), time.perf_counter() - start
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    start = time.perf_counter()
    with zipfile.ZipFile(io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, file in files.items():
            archive.writestr(name, file)
    zipping = time.perf_counter() - start
    report("an export begins", in_floors(begun, floor), f"≤ {TARGET_FLOORS}")
    compare(f"all {len(content) / 1e6:.0f} MB, against zipping from memory", ended, zipping, "")


def measure(pages: dict[str, Page], site: Server, bare: Server) -> None:
    """The best of several rounds that take turns, since other work only ever slows one down."""
    server = site.connect()
    statuses = {name: timed(server, page)[1] for name, page in pages.items()}
    failed = [name for name, status in statuses.items() if status >= 500]
    assert not failed, failed
    shown = {name: page for name, page in pages.items() if statuses[name] == 200}
    others, export = len(pages) - len(shown), shown.pop("export_data")
    rounds = [
        [floor_seconds(bare), *(timed(server, page)[0] for page in shown.values())]
        for _ in range(ROUNDS)
    ]
    floor, *times = map(min, zip(*rounds, strict=True))
    over = sum(seconds > TARGET_FLOORS * floor for seconds in times)
    print(f"  floor: {floor * 1000:.3f} ms. Over {TARGET_FLOORS} floors: {over} of {len(shown)}.")
    for seconds, name in sorted(zip(times, shown, strict=True), reverse=True):
        figures = f"{seconds / floor:6,.0f} floors {seconds * 1000:7.1f} ms"
        print(f"  {name:<52}{figures}{queries_of(shown[name]):4} queries", flush=True)
    print(f"  {others} more routes only redirect, take a POST or are turned off.")
    measure_export(export, site, floor)
    report_memory("after these pages", site)


def main() -> None:
    with large_site(), site_and_floor() as (site, bare):
        for title, load in LOADS.items():
            print(title, flush=True)
            measure(pages_under(load), site, bare)


if __name__ == "__main__":
    main()
