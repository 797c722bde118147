"""What holds for every admin page."""

from datetime import timedelta

import pytest
from django.contrib.admin import site
from django.contrib.admin.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from django_rq.models import Dashboard

from portal.lifecycle import queue
from portal.staff.operation import url_of
from portal.staff.record import RecordAdmin
from portal.submissions.models import Agent, Evaluation, Submission, Worker
from portal.tasks.models import TaskImport
from tests import tiny
from tests.factories import (
    add_real_task,
    drain,
    make_agent,
    make_patch,
    make_real_suite,
    make_submission,
    make_suite,
    make_user,
    submit,
)
from tests.staff.helpers import IMPORT, REVIEW, audit_log, do, evaluation_of, read, words

pytestmark = pytest.mark.usefixtures("admin")
MARKUP = "<i onx=y>"


def populate(suite, name):
    owner = make_user(name=MARKUP)
    patch = tiny.script(f"echo '{MARKUP} \u202e{name}'")
    patches = [make_patch("alpha", patch, run=run, log=MARKUP.encode()) for run in (1, 2)]
    submit(owner, suite, patches, framework=MARKUP, model=name, upload_name=MARKUP)
    drain()
    submit(owner, suite, {"alpha": tiny.script(f"echo {name}")}, model=name)
    queue.claim_evaluation(name, [suite.tasks.get(slug="alpha").version_id])
    Worker.objects.create(name=name, seen_at=timezone.now(), problem=MARKUP)
    TaskImport.objects.create(suite=suite, slug=name, spec={}, log=MARKUP, state="parked")


@pytest.fixture
def rows(db):
    suite = make_real_suite(tasks=["alpha"])
    populate(suite, "one")
    task, evaluation = suite.tasks.get(), Evaluation.objects.earliest("id")
    submission = evaluation.run.submission
    imports = list(TaskImport.objects.all())
    return [suite, task, task.version, *imports, submission.agent, submission, evaluation]


def pages(rows):
    lists = [f"/admin/{row._meta.app_label}/{row._meta.model_name}/" for row in rows]
    others = ["/admin/", "/admin/admin/logentry/", "/admin/tasks/task/instructions/"]
    return [*lists, *map(url_of, rows), *others, IMPORT, f"{REVIEW}?search=1"]


def operations(rows):
    return [
        url_of(row, operation.name)
        for row in rows
        for operation in getattr(site.get_model_admin(type(row)), "operations", [])
    ]


def test_only_admins_get_in(rows):
    *_, evaluation = rows
    files = [url_of(evaluation, name) for name in ("patch", "log", "output")]
    files += [url_of(row, "bundle") for row in rows[2:4]]
    queues = [f"/admin/django_rq/dashboard/{page}" for page in ("", "stats.json/x", "metrics")]
    owner = Client()
    owner.force_login(evaluation.owner)
    for url in [*pages(rows), *operations(rows), *files, *queues]:
        for response in (Client().get(url), owner.get(url), owner.post(url, {"note": "x"})):
            assert response.status_code == 302, url
            assert response.url.startswith("/admin/login/")
    assert audit_log() == []


def test_looking_changes_nothing_and_users_text_stays_text(client, rows):
    def state():
        models = (Agent, Submission, Evaluation, TaskImport, type(rows[1]))
        return [list(model.objects.order_by("pk").values()) for model in models]

    do(client, rows[-3], "hide", reason=MARKUP)
    before = state()
    for url in [*pages(rows), *operations(rows), *(url_of(row, "history") for row in rows)]:
        response = client.get(url, follow=True)
        assert response.status_code == 200, url
        assert MARKUP not in response.text, url
        assert "no-store" in response["Cache-Control"]
    assert state() == before
    assert f"+echo '{MARKUP} \\u202eone'" in read(client, rows[-1])


def test_no_form_edits_or_deletes_a_row(client, rows):
    read(client, rows[-1])
    for row in [*rows, LogEntry.objects.get()]:
        assert client.post(url_of(row, "delete"), {"post": "yes"}).status_code == 403
        if isinstance(site.get_model_admin(type(row)), RecordAdmin):
            before = list(type(row).objects.filter(pk=row.pk).values())
            client.post(url_of(row), {"verified": "on", "retired": "on", "outcome": "success"})
            assert list(type(row).objects.filter(pk=row.pk).values()) == before


def test_a_constant_number_of_queries(client, rows):
    def counts():
        found = {}
        for url in pages(rows):
            client.get(url)
            with CaptureQueriesContext(connection) as queries:
                client.get(url)
            found[url] = len(queries)
        return found

    before = counts()
    for name in ("two", "three"):
        populate(rows[0], name)
        add_real_task(rows[0], name)
        make_suite(name)
    assert counts() == before


@pytest.mark.parametrize("key", ["0", "nonsense", "9" * 30])
def test_rows_that_do_not_exist(client, key):
    for page in ("submissions/evaluation", "submissions/submission", "tasks/task"):
        assert client.get(f"/admin/{page}/{key}/change/").status_code == 404


def test_the_dashboard(client):
    suite = make_real_suite()
    alpha, beta = (task.version_id for task in suite.tasks.all())
    patches = [make_patch("alpha", tiny.script(f"echo {run}"), run=run) for run in (1, 2, 3)]
    submit(make_user(), suite, [*patches, make_patch("beta", tiny.WRONG)])
    Evaluation.objects.update(created_at=timezone.now() - timedelta(minutes=10))
    running = queue.claim_evaluation("gpu-1", [alpha])
    make_user(approved=False)
    now, gpus = timezone.now(), ["A100", "A100"]
    abilities = {"backends": ["apptainer"], "serves": [alpha], "obstacles": {beta: "No image."}}
    Worker.objects.create(name="gpu-1", seen_at=now, gpus=gpus, **abilities)
    Worker.objects.create(name="gone", seen_at=now - timedelta(hours=1), gpus=gpus, serves=[beta])

    response = client.get("/admin/")
    page = words(response)
    for expected in [
        *("1 worker online 2 GPUs", "3 queued 1 running", "1 to approve", "0 pending"),
        *("A100, A100 · apptainer", f"{running}, alpha", "Can’t run beta: No image."),
        *("gone Offline", "a median of 10 minutes"),
    ]:
        assert expected in page
    table = [
        (row["task__slug"], row["queued"], row["workers"])
        for row in response.context["now"]["queue"]
    ]
    assert table == [("alpha", 2, 1), ("beta", 1, 0)]


def test_an_import_that_nobody_wants_leaves_the_dashboard(client):
    suite, now = make_suite(), timezone.now()
    for slug, fields in {
        "recent": {"state": "finished", "finished_at": now},
        "old": {"state": "finished", "finished_at": now - timedelta(days=8)},
        "parked": {"state": "parked"},
    }.items():
        TaskImport.objects.create(suite=suite, slug=slug, spec={}, **fields)
    pending = client.get("/admin/").context["now"]["imports"]
    assert [each.slug for each in pending] == ["parked", "recent"]


def test_searching_the_audit_log(client, admin):
    submission = submit(make_user(), make_real_suite(), {"alpha": tiny.WRONG})
    read(client, evaluation_of(submission))
    do(client, submission, "void", note="Sent twice")

    def listed(**query):
        found = client.get("/admin/admin/logentry/", query).context["cl"].result_list
        return [entry.change_message.split()[0] for entry in found]

    assert listed(q=admin.email) == ["Voided", "Viewed"]
    assert listed(q="twice") == listed(kind="change") == ["Voided"]
    assert listed(q="gold") == listed(kind="sight") == ["Viewed"]


def test_the_queue_pages_without_redis(client):
    for page in ("", "dashboard/", "dashboard/queues/0/", "dashboard/workers/0/"):
        response = client.get(f"/admin/django_rq/{page}", follow=True)
        assert response.status_code == 503
        assert "Redis does not answer" in response.text


def test_passwords_are_changed_on_the_account_pages(client):
    assert client.get("/admin/password_change/").url == "/accounts/password/change/"


def test_no_address_asks_for_the_table_that_queues_lack(client):
    kind = ContentType.objects.get_for_model(Dashboard)
    assert client.get(f"/admin/r/{kind.pk}/1/").status_code == 404


def test_a_rows_history_is_its_own_and_newest_first(client):
    agent, other = make_agent(), make_agent()
    assert "has nothing on this" in words(client.get(url_of(agent, "history")))
    do(client, agent, "hide", reason="Spam.")
    do(client, agent, "unhide")
    do(client, other, "hide", reason="Another.")
    page = client.get(url_of(agent, "history")).context["page"]
    assert [entry.change_message for entry in page] == audit_log()[1::-1]


@pytest.mark.parametrize("kind", ["agent", "submission", "evaluation"])
def test_an_agent_is_found_by_its_name_as_pages_write_it(client, kind):
    suite = make_suite(tasks=["alpha"])
    for model in ("Claude 4 Sonnet", "o1"):
        make_submission(make_agent("OpenHands", model), suite, [["success"]])
    response = client.get(f"/admin/submissions/{kind}/", {"q": "OpenHands + Claude 4 Sonnet"})
    assert response.context["cl"].result_count == 1
