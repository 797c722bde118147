"""The admin's main paths in a browser. Any console error, as from the CSP, fails a test."""

import pytest
from playwright.sync_api import expect

from portal.lifecycle import leases, queue
from portal.staff.operation import url_of
from portal.submissions.models import Evaluation
from portal.tasks.models import Suite
from portal.workers.wake import rq_queue, wake
from tests import servers, tiny
from tests.factories import add_real_task, drain, make_real_suite, make_user, submit
from tests.staff.helpers import as_zip, audit_log
from tests.submissions.researcher import serious_faults


@pytest.fixture(autouse=True)
def _signed_in(live_server, admin, client, page):
    expect.set_options(timeout=30_000)
    cookie = {"name": "sessionid", "value": client.cookies["sessionid"].value}
    page.context.add_cookies([{**cookie, "url": live_server.url}])
    yield
    page.goto("about:blank")  # A page that refreshes itself would outlive the database.


def check(page):
    assert serious_faults(page) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def follow(page, name):
    page.get_by_role("main").get_by_role("link", name=name, exact=True).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_from_an_uploaded_bundle_to_an_active_task(page, live_server, tmp_path):
    suite = Suite.objects.create(slug="toy", title="Toy")
    folder = tiny.write_task(tmp_path / "probe", targets=False)
    (tmp_path / "Archive.zip").write_bytes(as_zip(folder, "probe/", {"__MACOSX/._probe": b"x"}))
    page.goto(f"{live_server.url}/admin/")
    follow(page, "Import a task")
    page.get_by_label("Suite", exact=True).select_option(label="Toy")
    page.get_by_label("Archive").set_input_files(tmp_path / "Archive.zip")
    expect(page.get_by_label("Seeds", exact=True)).to_be_hidden()
    check(page)
    press(page, "Import and validate")
    expect(page.get_by_text("No worker is online")).to_be_visible()

    drain()
    expect(page.get_by_text("The task is valid.")).to_be_visible()
    expect(page.get_by_role("cell", name="2 ± 2e-09")).to_be_visible()
    follow(page, "Hints")
    expect(page.get_by_text("In run.sh.")).to_be_visible()
    check(page)
    follow(page, "Activate")
    press(page, "Activate")
    expect(page.get_by_role("status")).to_have_text("probe is active in the suite toy.")
    assert suite.tasks.get().active


def test_reviewing_on_a_phone_in_the_dark(page, live_server):
    suite = make_real_suite(tasks=[])
    add_real_task(suite, "alpha", targets={"metrics": {"score": 0.8125}})
    submission = submit(make_user(), suite, {"alpha": tiny.script("echo 'score: 0.8125'")})
    drain()
    page.set_viewport_size({"width": 375, "height": 740})
    page.emulate_media(color_scheme="dark")
    page.goto(f"{live_server.url}/admin/")
    check(page)
    follow(page, "Review")
    follow(page, "Holds a target value: 1")
    follow(page, "alpha")
    expect(page.locator(".diff .flagged")).to_contain_text("0.8125")
    check(page)
    follow(page, f"Submission {submission}")
    press(page, "Verify")
    expect(page.get_by_text("Nothing is waiting for review.")).to_be_visible()
    follow(page, "Audit log")
    page.get_by_text("Kind", exact=True).click()
    follow(page, "Changes")
    expect(page.locator("#result_list tbody tr")).to_contain_text(["Verified submission"])
    check(page)


def test_the_dashboard_refreshes_and_retries_parked_work(page, live_server):
    submit(make_user(), make_real_suite(tasks=["alpha"]), {"alpha": tiny.CORRECT})
    page.clock.install()
    page.goto(f"{live_server.url}/admin/")
    claimed = queue.claim_evaluation("flaky", [Evaluation.objects.get().version_id])
    claimed.faults = leases.MAX_FAULTS - 1
    leases.fault(claimed, "The image is gone.")
    page.clock.fast_forward(5000)
    press(page, "Retry it")
    expect(page.get_by_role("status")).to_have_text("Put 1 evaluation back in the queue.")
    assert Evaluation.objects.get().state == "queued"


def test_the_rq_pages_work_under_the_csp(page, live_server, settings):
    with servers.redis_server() as redis:
        settings.REDIS_URL = redis.url
        options = {"URL": redis.url, "SERIALIZER": "rq.serializers.JSONSerializer"}
        settings.RQ_QUEUES = {"evaluations": options}
        wake()
        [job] = rq_queue().job_ids
        for each in ("workers/0/", "queues/0/details/", "queues/0/failed/", f"queues/0/{job}/"):
            assert page.goto(f"{live_server.url}/admin/django_rq/dashboard/{each}").ok
        page.goto(f"{live_server.url}/admin/django_rq/")
        follow(page, "Queues")
        expect(page.get_by_text("A job here only wakes a worker.")).to_be_visible()
        page.get_by_role("link", name="1", exact=True).click()
        page.locator("#action-toggle").check()
        expect(page.locator("input.action-select")).to_be_checked()
        page.locator("select[name=action]").select_option("delete")
        press(page, "Go")
        page.locator("[type=submit]").click()
        expect(page.get_by_role("status")).to_contain_text("deleted 1 job")
        assert rq_queue().count == 0
        for gone in (f"queues/0/{job}/delete/", "workers/0/rq:worker:gone/"):
            page.goto(f"{live_server.url}/admin/django_rq/dashboard/{gone}")
            expect(page.get_by_role("status")).to_contain_text("is gone")
    assert audit_log() == ["Used /admin/django_rq/dashboard/queues/actions/0/ delete"]


def test_approving_an_account_and_deleting_it(page, live_server):
    user = make_user(approved=False)
    page.goto(f"{live_server.url}/admin/")
    page.get_by_role("link", name="1 to approve").click()
    follow(page, user.email)
    press(page, "Approve")
    expect(page.get_by_role("status")).to_have_text("Approved: 1 account.")
    follow(page, "Clear")
    follow(page, user.email)
    follow(page, "Delete")
    check(page)
    press(page, "Delete the account")
    expect(page.get_by_role("status")).to_contain_text("was deleted")


def test_an_evaluations_page_shows_its_verdict_when_it_comes(page, live_server):
    submit(make_user(), make_real_suite(tasks=["alpha"]), {"alpha": tiny.CORRECT})
    with page.expect_response("**/watch/*") as watched:
        page.goto(live_server.url + url_of(Evaluation.objects.get()))
    assert (watched.value.status, len(audit_log())) == (204, 1)
    drain()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Success")


def test_the_dashboard_asks_to_sign_in_once_the_session_has_ended(page, live_server):
    page.clock.install()
    page.goto(f"{live_server.url}/admin/")
    page.context.clear_cookies()
    page.clock.fast_forward(5000)
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
