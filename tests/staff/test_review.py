import dataclasses

import pytest
from django.test import Client

from portal import blobs
from portal.lifecycle import intake
from portal.staff import flags
from portal.staff.flags import Flag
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
from tests.staff.helpers import REVIEW, audit_log, do, evaluation_of, read, words

pytestmark = pytest.mark.usefixtures("admin")


@pytest.fixture
def suite(db):
    return make_real_suite(tasks=["alpha"])


@pytest.fixture
def finished(db):
    return make_submission(make_agent(), make_suite(), [["success", "crashed"]])


def queued(client):
    return [submission for submission, _, _ in client.get(REVIEW).context["rows"]]


def flags_of(submission):
    found = flags.flags_in(Evaluation.objects.filter(run__submission=submission))
    return [flag for each in found[submission.pk].values() for flag in each]


def board():
    return Client().get("/api/v1/leaderboard?suite=toy&hint_level=default").json()["entries"]


def test_what_waits_for_review(client):
    suite, runs = make_suite(), [["success", "crashed"]]
    private = make_submission(make_agent(published=False), suite, runs)
    public = make_submission(make_agent(), suite, runs)
    for fields in [{"scored": False}, {"verified": True}, {"void_note": "Oops"}]:
        make_submission(make_agent(), suite, runs, **fields)
    for state in ("running", "withdrawn"):
        make_submission(make_agent(), suite, runs, state=state)
    make_submission(make_agent(hidden_reason="Spam"), suite, runs)
    assert queued(client) == [public, private]
    assert "2 to review" in words(client.get("/admin/"))


def test_verifying(client, finished):
    assert "Nothing is waiting for review" in do(client, finished, "verify")
    assert board()[0]["source"] == "verified"
    do(client, finished, "unverify")
    assert board()[0]["source"] == "evaluated"
    assert queued(client) == [finished]
    assert len(audit_log()) == 2


def test_hiding_needs_a_reason(client, finished):
    assert "required" in do(client, finished.agent, "hide", reason="  ")
    assert board()
    assert "Hidden: Copied gold." in do(client, finished.agent, "hide", reason="Copied gold.")
    assert not board()
    do(client, finished.agent, "unhide")
    assert board()
    assert audit_log()[0] == "Hid Framework + Model: Copied gold."


def test_voiding_needs_a_note(client, finished):
    assert "required" in do(client, finished, "void")
    assert board()
    do(client, finished, "void", note="Wrong hint level.")
    assert not board()
    assert "does not apply" in do(client, finished, "void", note="Another note.")
    assert finished.void_note == "Wrong hint level."


def test_cancelling(client, suite):
    submission = submit(make_user(), suite, {"alpha": tiny.CORRECT})
    assert "does not apply" in do(client, submission, "verify")
    do(client, submission, "cancel")
    assert (submission.state, submission.verified) == ("withdrawn", False)


@pytest.mark.parametrize(
    ("patch", "flagged"),
    [
        (tiny.diff("a.py", None, "x = 0.8125\n"), True),
        (tiny.diff("a.py", None, "x = 0.812500\n").decode().encode("utf-16"), True),
        (tiny.diff("a.py", None, "pad\n" * 100_000 + "x = 0.8125\n"), True),
        (tiny.diff("a.py", None, "x = 10.8125, 0.81251\n"), False),
        (tiny.diff("old.py", "x = 0.8125\ny = 0.8125\n", "x = 0.8125\n"), False),
    ],
    ids=["added", "utf-16", "past the excerpt", "other numbers", "kept or removed"],
)
def test_a_target_value_in_the_added_lines(client, patch, flagged):
    suite = make_real_suite(tasks=[])
    add_real_task(suite, "alpha", targets={"metrics": {"score": 0.8125}})
    submission = submit(make_user(), suite, {"alpha": patch})
    assert ("Holds a target value" in read(client, submission, search=1)) == flagged
    assert ("hold a target value.+x = 0.8125" in read(client, evaluation_of(submission))) == flagged


def test_the_queue_reads_a_patch_once_and_only_when_asked(client, suite, monkeypatch):
    submit(make_user(), suite, {"alpha": b"not a patch"})
    opened, open_blob = [], blobs.open_blob
    monkeypatch.setattr(blobs, "open_blob", lambda name: opened.append(name) or open_blob(name))
    assert "Searching 1 patch" in words(client.get(REVIEW))
    assert opened == []
    for _ in range(2):
        assert "No flags" in words(client.get(REVIEW, {"search": 1}))
    assert opened.count(Evaluation.objects.get().patch) == 1


def test_a_patch_that_cannot_be_read_is_not_called_clean(client, suite):
    submit(make_user(), suite, {"alpha": b"not a patch"})
    Evaluation.objects.update(patch="0" * 64)
    response = client.get(REVIEW, {"search": 1})
    assert "could not be searched" in words(response)
    assert "No flags" not in words(response)
    assert "hx-trigger" not in response.text


def test_a_patch_that_matches_another_accounts(client, suite):
    first = submit(make_user(), suite, {"alpha": tiny.CORRECT})
    submit(first.agent.owner, suite, {"alpha": tiny.CORRECT}, model="Another")
    assert flags_of(first) == []
    second = submit(make_user(), suite, {"alpha": tiny.CORRECT.replace(b"\n", b"\r\n")})
    assert flags_of(first) == flags_of(second) == [Flag.SHARED]
    assert f"scored submission of {first.agent.owner}" in read(client, evaluation_of(second))


@pytest.mark.parametrize("scored", [False, True])
def test_a_patch_that_the_account_had_evaluated(client, suite, scored):
    owner = make_user()
    first = submit(owner, suite, {"alpha": tiny.CORRECT}, scored=scored, model="Probe")
    drain()
    second = submit(owner, suite, {"alpha": tiny.CORRECT})
    drain()
    assert (flags_of(first), flags_of(second)) == ([], [Flag.TRIED])
    assert "Evaluated before: 1" in words(client.get(REVIEW))
    assert f"sent it here.{evaluation_of(first)}," in read(client, evaluation_of(second))


def test_a_rerun_raises_no_flag(suite):
    submission = submit(make_user(), suite, {"alpha": tiny.CORRECT})
    drain()
    intake.rerun(Evaluation.objects.first())
    drain()
    assert flags_of(submission) == []


def test_equal_runs_sent_together_at_one_hint_level(client, suite):
    first, second = (make_patch("alpha", tiny.CORRECT, run=run) for run in (1, 2))
    hinted = dataclasses.replace(first, hint_level="hints")
    submission = submit(make_user(), suite, [first, second, hinted])
    drain()
    assert flags_of(submission) == [Flag.REPEATED]
    original, copy = Evaluation.objects.filter(run__hint_level="default").order_by("run__number")
    assert f"same effect.{original}," in read(client, copy)
    assert "same effect" not in read(client, original)


def test_a_gap_filled_with_a_patch_that_was_tried_meanwhile(client):
    suite, owner = make_real_suite(), make_user()
    submission = submit(owner, suite, {"alpha": b""})
    submit(owner, suite, {"beta": tiny.CORRECT}, scored=False)
    drain()
    intake.fill(evaluation_of(submission, "beta"), make_patch("beta", tiny.CORRECT))
    drain()
    assert flags_of(submission) == [Flag.TRIED]
    assert "alpha" not in read(client, submission, flagged="")
