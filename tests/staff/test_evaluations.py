import json

import pytest
from django.test import Client

from portal import blobs
from portal.lifecycle import leases, queue
from portal.staff import excerpts
from portal.staff.operation import url_of
from portal.submissions.models import Evaluation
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
from tests.staff.helpers import audit_log, content_of, do, evaluation_of, read, words

pytestmark = pytest.mark.usefixtures("admin")
LIST = "/admin/submissions/evaluation/"


@pytest.fixture
def suite(db):
    return make_real_suite(tasks=["alpha"])


def send(suite, patch, **options):
    return evaluation_of(submit(make_user(), suite, [make_patch("alpha", patch, **options)]))


def park(evaluation):
    claimed = queue.claim_evaluation("flaky", [evaluation.version_id])
    claimed.faults = leases.MAX_FAULTS - 1
    leases.fault(claimed, "The image is gone.")


def test_all_that_is_known_of_a_run(client):
    suite = make_real_suite(tasks=[])
    add_real_task(suite, "alpha", gold=tiny.GOLD + tiny.diff("model.py", None, "pass\n"))
    messages = [{"role": "user", "content": "Go on."}, {"role": "assistant", "content": "Done."}]
    log = json.dumps({"trajectory_format": "mini-swe-agent-1", "messages": messages}).encode()
    patch = (tiny.WRONG + tiny.diff("notes.txt", None, "mine\n")).replace(b"\n", b"\r\n")
    evaluation = send(suite, patch, log=log)
    drain()
    evaluation.refresh_from_db()
    [attempt] = evaluation.attempts.all()

    response = client.get(url_of(evaluation))
    assert '<span class="added">+mine' in response.text
    assert '<span class="removed">-echo' in response.text
    page = words(response)
    for expected in [
        *("score 3 ✗ 2 ± 2e-09", attempt.reasons[0], evaluation.repairs[0], "test-worker"),
        *("beyond gold's notes.txt", "that it missed model.py", "by both run.sh"),
        *("UserGo on.AgentDone.", "Download score: 3", attempt.provenance["hardware"]),
        *(attempt.provenance["image"], evaluation.patch, evaluation.version.digest),
    ]:
        assert expected in page

    assert content_of(client.get(url_of(evaluation, "patch"))) == patch
    assert content_of(client.get(url_of(evaluation, "log"))) == log
    assert b"score: 3" in content_of(client.get(url_of(evaluation, "output")))
    assert audit_log() == [
        "Viewed its measured values, targets, output and gold's files.",
        *("Downloaded the patch.", "Downloaded the agent's log.", "Downloaded the run's output."),
    ]


def test_the_hidden_variant_that_failed(client):
    suite = make_real_suite(tasks=[])
    add_real_task(
        suite,
        "alpha",
        rest=tiny.METRIC + '[[variants]]\nname = "other"\nenv = { N = "5" }\n',
        gold=tiny.script('echo "score: ${N:-2}"'),
        targets={"metrics": {"score": 2}, "variants": {"other": {"score": 5}}},
    )
    evaluation = send(suite, tiny.GOLD)
    drain()
    page = read(client, evaluation)
    assert "the hidden variant 'other' was not" in page
    assert "score 2 ✓" in page
    assert "score (variant other) 2 ✗ 5 ±" in page


def test_a_patch_that_does_not_apply(client, suite):
    page = read(client, send(suite, tiny.diff("run.sh", "other\n", "new\n")))
    assert "Does not apply" in page
    assert "by both run.sh" in page


def test_large_files_are_cut_with_a_link(client, suite):
    added = "".join(f"line {number}\n" for number in range(50_000))
    patch = tiny.script("seq 100000") + tiny.diff("big.txt", None, added)
    evaluation = send(suite, patch, log=b"word " * 200_000)
    drain()
    response = client.get(url_of(evaluation))
    assert len(response.content) < 3 * excerpts.MOST_BYTES
    page = words(response)
    assert all(f"Download the whole {what}" in page for what in ("patch", "log", "output"))
    assert "99999 100000" in page
    assert content_of(client.get(url_of(evaluation, "patch"))) == patch


def test_a_lost_file_is_named(client, suite):
    evaluation = send(suite, tiny.WRONG)
    Evaluation.objects.update(patch="0" * 64, logs={"a.log": "0" * 64})
    page = read(client, evaluation)
    assert "The stored patch can’t be read" in page
    assert "The stored log can’t be read" in page
    assert "is missing" in words(client.get(url_of(evaluation, "patch"), follow=True))
    assert client.get(url_of(evaluation, "output")).status_code == 404


def test_several_logs(client, suite):
    evaluation = send(suite, tiny.WRONG, log=b"The first.")
    other = make_patch("alpha", b"The second.").digest
    Evaluation.objects.update(logs={**evaluation.logs, "b/more & more.log": other})
    assert "The first." in read(client, evaluation)
    assert "The second." in read(client, evaluation, log="b/more & more.log")
    response = client.get(url_of(evaluation, "log"), {"log": "b/more & more.log"})
    assert content_of(response) == blobs.read(other)


def test_releasing_the_output_and_taking_it_back(client, suite):
    evaluation = send(suite, tiny.script("echo 'score: 2'; echo $((7000 + 77))x"))
    drain()
    owner = Client()
    owner.force_login(evaluation.owner)

    def owner_reads_it():
        return "7077x" in owner.get(evaluation.get_absolute_url()).text

    assert "a passing run prints the gold values" in words(
        client.get(url_of(evaluation, "release"))
    )
    assert not owner_reads_it()
    do(client, evaluation, "release")
    assert owner_reads_it()
    do(client, evaluation, "withhold")
    assert not owner_reads_it()


def test_reruns_add_rows(client, suite):
    evaluation = send(suite, tiny.CORRECT)
    drain()
    assert "This is not the verdict that counts" in do(client, evaluation, "rerun")
    assert "already being run again" in do(client, evaluation, "rerun")
    drain()
    submission = evaluation.run.submission
    assert "Queued 1 rerun" in do(client, submission, "rerun")
    drain()
    chosen = list(Evaluation.objects.values_list("pk", flat=True))
    response = client.post(LIST, {"action": "rerun", "_selected_action": chosen}, follow=True)
    assert "Queued 1 rerun" in words(response)
    assert list(Evaluation.objects.order_by("id").values_list("outcome", "current")) == [
        *[("success", False)] * 2,
        *[("success", True), ("", False)],
    ]


def test_parked_work_is_shown_and_retried(client, suite):
    first, second = send(suite, tiny.CORRECT), send(suite, tiny.WRONG)
    park(first)
    park(second)
    assert "Parked after 4 faults of ours. The image is gone." in read(client, first)
    assert "The image is gone." in words(client.get("/admin/"))
    do(client, first, "retry")
    assert first.state == "queued"

    fields = {"action": "retry", "select_across": 1, "_selected_action": first.pk, "index": 0}
    assert "Put 1 evaluation back" in words(client.post(LIST, fields, follow=True))
    assert not Evaluation.objects.exclude(state="queued").exists()
    assert "Put it back in the queue." in audit_log()


def test_searching_and_filtering(client, suite):
    queued, empty = send(suite, tiny.CORRECT), send(suite, b"")

    def listed(**query):
        return list(client.get(LIST, query).context["cl"].result_list)

    assert listed(q=queued.owner.email) == listed(state__exact="queued") == [queued]
    assert listed(outcome__exact="empty_patch", task__id__exact=empty.task_id) == [empty]
    assert empty in listed(q=empty.pk)
    queue.claim_evaluation("gpu-node-7", [queued.version_id])
    assert listed(q="GPU-node") == listed(q=f"{queued.task} 'node-7' framew") == [queued]
    assert listed(q="9" * 30) == listed(q="node-7 nothing") == listed(q="٣²") == []


def test_the_list_pages_in_order(client):
    make_submission(make_agent(), make_suite(), [["success", "crashed"]] * 20)
    pages = [client.get(LIST, {"p": page}).context["cl"].result_list for page in (1, 2)]
    assert pages[0] + pages[1] == list(Evaluation.objects.order_by("-id"))
    first = pages[1][-1]
    assert client.get(LIST, {"o": 1}).context["cl"].result_list[0] == first
    assert client.get(LIST, {"q": str(first)}).context["cl"].result_list == [first]


def test_a_crash_is_told_once_and_without_a_table(client, suite):
    evaluation = send(suite, tiny.CRASHING)
    drain()
    evaluation.refresh_from_db()
    page = read(client, evaluation)
    assert page.count(evaluation.feedback) == 1
    assert "Nothing was measured." in page
