from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from portal.drafts.models import Draft
from portal.submissions.models import Evaluation, Submission
from portal.tasks.models import TaskVersion
from tests import tiny
from tests.submissions.researcher import Researcher, as_form, cells, with_logs, words

pytestmark = pytest.mark.usefixtures("suite")
BOTH = with_logs({"alpha": tiny.CORRECT, "beta": tiny.WRONG})
STALE = tiny.diff("run.sh", "<script>\n", "text\n")


def test_each_cell_says_what_the_checks_found(me):
    patches = {
        "run1/alpha": tiny.CORRECT,
        "run2/alpha": tiny.CORRECT.replace(b"\n", b"\r\n"),
        "run3/alpha": tiny.CORRECT + tiny.diff("broken.py", None, "def f(:\n"),
        "run4/alpha": STALE,
        "run1/beta": b"",
        "run2/beta": tiny.diff(".git/config", None, "x\n"),
    }
    draft = me.draft(with_logs(patches) | {"run3/beta.patch": tiny.WRONG})
    page = me.pages.get(draft["url"])
    assert cells(page) == [
        *("Applies", "Repaired", "Warning", "Does not apply"),
        *("Empty patch", "Refused", "No log", "No patch"),
    ]
    assert "run.sh: hunk 1" in words(page)
    assert "broken.py, line 1" in words(page)
    assert b"<script>" not in page.content
    assert [each["status"] for each in draft["patches"]] == [
        *("applies", "empty_patch", "applies", "refused", "applies", "applies", "does_not_apply")
    ]


def test_what_it_would_cost_and_nothing_of_gold(me):
    TaskVersion.objects.update(gpus=2, gold_seconds=2700, gold_files=["MARKER.py"])
    draft = me.draft(with_logs({"alpha": tiny.CORRECT, "beta": STALE, "hints/beta": tiny.WRONG}))
    assert (draft["missing"], draft["gpu_hours"], draft["quota_left"]) == (1, 3, 540)
    page = words(me.pages.get(draft["url"]))
    assert "1 missing patch will count as a failure" in page
    assert "GPU-hours 3 expected" in page
    shown = page + words(me.pages.get(f"{draft['url']}alpha/default/1/")) + str(draft)
    assert "MARKER" not in shown
    assert "%" not in shown


def test_a_refusal_keeps_the_draft_and_what_was_typed(me):
    draft = me.draft({"alpha.patch": tiny.CORRECT})
    form = {"framework": "Typed", "model": "Model", "kind": "scored"}
    page = me.pages.post(f"{draft['url']}submit/", form)
    assert "Not submitted. A scored submission needs the agent's log" in words(page)
    assert b'value="Typed"' in page.content

    page = me.pages.post(f"{draft['url']}submit/", {**form, "kind": "trial"}, follow=True)
    assert cells(page) == ["Queued"]
    assert not Submission.objects.get().scored
    assert not Draft.objects.exists()
    assert me.pages.get(draft["url"])["Location"] == f"/submissions/{draft['id']}/"
    assert "HX-Redirect" in me.pages.get(draft["url"], headers={"HX-Request": "true"})


def test_an_unchecked_draft_can_be_submitted(me):
    draft = me.api("post", "drafts", 201, suite="toy", **as_form(BOTH | {"beta.patch": STALE}))
    assert [each["status"] for each in draft["patches"]] == ["pending"] * 2
    outcomes = [each["outcome"] for each in me.submit(draft)["evaluations"]]
    assert outcomes == [None, "does_not_apply"]


def test_runs_that_are_left_out_are_told_of(me):
    me.submit(me.draft(BOTH))
    draft = me.draft(BOTH | with_logs({"run2/alpha": tiny.WRONG}))
    form = {"framework": "Framework", "model": "Model", "kind": "scored"}
    page = me.pages.post(f"{draft['url']}submit/", form, follow=True)
    assert "Left out 1 run that this agent already has" in words(page)


def test_a_patch_for_a_task_retired_meanwhile_is_left_out(me, suite):
    draft = me.draft(BOTH)
    suite.tasks.filter(slug="beta").update(retired=True)
    assert "does not evaluate beta" in me.api("get", f"drafts/{draft['id']}")["problems"][0]
    assert [each["task"] for each in me.submit(draft, trial=True)["evaluations"]] == ["alpha"]


@pytest.mark.django_db(transaction=True)
def test_clicks_at_the_same_moment_submit_once(me):
    def click(researcher):
        together.wait()
        try:
            return researcher.submit(draft)["id"]
        finally:
            connection.close()

    draft, together = me.draft(BOTH), Barrier(4)
    with ThreadPoolExecutor(4) as hands:
        assert set(hands.map(click, [Researcher(me.user) for _ in range(4)])) == {draft["id"]}
    assert me.submit(draft)["id"] == draft["id"]
    assert Evaluation.objects.count() == 2


@pytest.mark.parametrize("admin", [False, True])
def test_a_draft_is_nobody_elses(me, admin):
    draft, other = me.draft(BOTH), Researcher(is_staff=admin)
    file, api = f"files/{draft['patches'][0]['id']}", f"drafts/{draft['id']}"
    for path in ("", "files/", "alpha/default/1/"):
        assert other.pages.get(draft["url"] + path).status_code == 404
    form = {"framework": "F", "model": "M", "kind": "trial", "remove": ""}
    for path in ("", "submit/", "discard/", f"{file}/", "alpha/default/1/"):
        assert other.pages.post(draft["url"] + path, form).status_code == 404
    for method, path in [("get", ""), ("delete", ""), ("delete", f"/{file}"), ("post", "/files")]:
        assert "has no draft" in other.api(method, api + path, 404)["detail"]
    other.api("post", f"{api}/patches/alpha/default/1", 404)
    other.api("patch", f"{api}/{file}", 404, json={"task": "beta"})
    other.submit(draft, 404)
    assert me.api("get", api) == draft


def test_queries_do_not_grow_with_the_draft(me):
    def queries(runs):
        files = {f"run{run}/{name}": each for run in runs for name, each in BOTH.items()}
        with CaptureQueriesContext(connection) as uploading:
            draft = me.api("post", "drafts", 201, suite="toy", **as_form(files))
        # SQLite takes so many values to a statement, which says nothing of the code.
        reads = sum(not query["sql"].startswith("INSERT") for query in uploading)
        me.checked(draft)
        with CaptureQueriesContext(connection) as viewing:
            for path in ("", "files/", "alpha/default/1/"):
                assert me.pages.get(draft["url"] + path).status_code == 200
            me.api("get", f"drafts/{draft['id']}")
        return reads, len(viewing)

    me.draft(BOTH)
    assert queries([1]) == queries(range(1, 20))


def test_runs_that_are_byte_for_byte_alike_are_pointed_out(me):
    folders = ("run1", "run2", "run3", "run4", "hints/run1")
    files = {f"{folder}/{name}": content for folder in folders for name, content in BOTH.items()}
    draft = me.draft(files | {"run3/beta.log": b"Another day."})
    [note] = draft["problems"]
    assert note.startswith("Runs 1, 2 and 4 (no hints) have the very same patches and logs.")
    assert note in words(me.pages.get(draft["url"]))


def test_a_draft_says_how_long_it_is_kept(me, settings):
    url = me.draft(BOTH)["url"]
    Draft.objects.update(updated_at="2030-01-01T12:00Z")
    settings.KEEP_DRAFTS_DAYS = 30
    assert "until 31 Jan" in words(me.pages.get(url))
    settings.KEEP_DRAFTS_DAYS = 0
    assert "kept until" not in words(me.pages.get(url))
