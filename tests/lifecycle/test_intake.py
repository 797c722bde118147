import dataclasses
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from portal.errors import Refusal
from portal.lifecycle import closing, intake
from portal.models import Mail
from portal.submissions.models import Agent, Allowance, Evaluation, Run, Submission
from portal.tasks.models import Task
from tests import factories, tiny
from tests.factories import drain, make_patch, submit
from tests.lifecycle.helpers import claim, distinct, finish, results, state, used


def test_a_submission_is_evaluated_finished_and_announced(owner, suite):
    submission = submit(owner, suite, {"alpha": tiny.CORRECT, "beta": tiny.WRONG})
    assert results(submission) == {"alpha": "queued", "beta": "queued"}
    drain()
    assert results(submission) == {"alpha": "success", "beta": "wrong_result"}
    assert state(submission) == "finished"
    mail = Mail.objects.get()
    assert (mail.to, mail.subject) == (owner.email, "Framework + Model: 1 of 2 succeeded")


def test_a_task_that_a_run_lacks_counts_as_a_failure_but_not_in_a_trial(owner, suite):
    scored = submit(owner, suite, {"alpha": tiny.CORRECT})
    trial = submit(owner, suite, {"alpha": tiny.CORRECT}, scored=False)
    assert results(scored) == {"alpha": "queued", "beta": "missing_patch"}
    assert results(trial) == {"alpha": "queued"}
    assert used(owner, suite) == 2


def test_a_patch_that_cannot_run_is_decided_with_no_worker(owner, suite):
    stale = tiny.diff("run.sh", "old\n", "new\n")
    submission = submit(owner, suite, {"alpha": b"", "beta": stale})
    assert results(submission) == {"alpha": "empty_patch", "beta": "does_not_apply"}
    assert state(submission) == "finished"
    assert list(Evaluation.objects.order_by("id").values_list("file_recall", flat=True)) == [0, 1]


def test_the_same_id_submits_once(owner, suite):
    id = uuid.uuid4()
    first, second = (submit(owner, suite, {"alpha": tiny.CORRECT}, id=id) for _ in range(2))
    assert first == second
    assert used(owner, suite) == 1


def test_uploading_a_run_again_adds_no_run(owner, suite):
    submit(owner, suite, [make_patch("alpha", tiny.CORRECT)])
    with pytest.raises(Refusal, match="already has every run"):
        submit(owner, suite, [make_patch("alpha", tiny.CORRECT, run=7)], model=" mODEL ")
    again = [make_patch("alpha", tiny.CORRECT), make_patch("alpha", tiny.WRONG, run=2)]
    assert [run.number for run in submit(owner, suite, again).runs.all()] == [2]
    assert (Agent.objects.count(), Run.objects.count()) == (1, 2)


@pytest.mark.parametrize(
    ("patches", "fields", "message"),
    [
        ([], {}, "no patch"),
        ([("alpha", tiny.CORRECT), ("alpha", tiny.WRONG)], {}, "same task"),
        ([("gamma", tiny.CORRECT)], {}, "not active here: gamma"),
        ([("alpha", tiny.CORRECT, "default", 1, None)], {}, "needs the agent's log"),
        ([("alpha", tiny.CORRECT)], {"model": " \0"}, "Name the agent"),
    ],
)
def test_a_refused_submission_stores_nothing(owner, suite, patches, fields, message):
    with pytest.raises(Refusal, match=message):
        submit(owner, suite, [make_patch(*each) for each in patches], **fields)
    assert not Agent.objects.exists()


def test_a_gpu_needs_an_approved_account(suite):
    factories.add_real_task(suite, "heavy", seconds=7200, run="gpus = 2")
    newcomer = factories.make_user(approved=False)
    submit(newcomer, suite, {"alpha": tiny.CORRECT})
    planned = intake.plan(
        newcomer, suite, suite.active_versions(), [make_patch("heavy", tiny.CORRECT)], scored=True
    )
    assert planned.missing == 2
    assert "approve your account" in planned.refusals[0]


def test_an_incomplete_suite_takes_only_trials(owner, db):
    suite = factories.make_real_suite(complete_only=True)
    Task.objects.create(suite=suite, slug="listed")
    with pytest.raises(Refusal, match="only when all 3 tasks are active"):
        submit(owner, suite, {"alpha": tiny.CORRECT})
    assert submit(owner, suite, {"alpha": tiny.CORRECT}, scored=False)


def test_the_quota_rolls_and_an_allowance_replaces_it(owner, suite):
    suite.quota = 1
    submit(owner, suite, {"alpha": distinct(1)})
    with pytest.raises(Refusal, match="0 left of 1"):
        submit(owner, suite, {"alpha": distinct(2)})
    Evaluation.objects.update(created_at=timezone.now() - timedelta(days=31))
    submit(owner, suite, {"alpha": distinct(2)})
    Allowance.objects.create(owner=owner, suite=suite, quota=2)
    assert submit(owner, suite, {"alpha": distinct(3)})


def test_the_quota_holds_under_concurrent_requests(transactional_db):
    suite, owner = factories.make_real_suite(quota=3), factories.make_user()

    def attempt(number):
        try:
            return bool(submit(owner, suite, {"alpha": distinct(number)}))
        except Refusal:
            return False
        finally:
            connection.close()

    with ThreadPoolExecutor(12) as pool:
        assert sum(pool.map(attempt, range(12))) == 3
    assert (Submission.objects.count(), Agent.objects.count()) == (3, 1)


def test_a_gap_is_filled_once_and_counts_as_a_failure_until_then(owner, suite):
    submission = submit(owner, suite, {"alpha": tiny.CORRECT})
    drain()
    present, gap = Evaluation.objects.order_by("task__slug")
    Submission.objects.update(verified=True)
    intake.fill(gap, make_patch("beta", tiny.CORRECT))
    assert not Submission.objects.get().verified
    assert (state(submission), results(submission)["beta"]) == ("finished", "missing_patch")
    for evaluation in (gap, present):
        with pytest.raises(Refusal, match="only once"):
            intake.fill(evaluation, make_patch("beta", tiny.WRONG))
    drain()
    assert results(submission) == {"alpha": "success", "beta": "success"}
    assert used(owner, suite) == 2
    for tasks in (["alpha"], ["alpha", "beta"]):
        with pytest.raises(Refusal, match="already has every run"):
            submit(owner, suite, dict.fromkeys(tasks, tiny.CORRECT))


def test_identical_patches_run_once_unless_an_admin_reruns_one(owner, suite):
    noisy = tiny.script("date +%N; echo 'score: 2'")
    submit(owner, suite, {"alpha": noisy})
    submit(factories.make_user(), suite, {"alpha": b"Here it is:\n" + noisy})
    drain()
    first, second = Evaluation.objects.filter(outcome="success").order_by("id")
    assert first.attempts.get().output == second.attempts.get().output

    again = intake.rerun(second)
    drain()
    assert again.attempts.get().output != second.attempts.get().output
    assert list(second.run.evaluations.filter(task=second.task, current=True)) == [again]
    assert used(second.owner, suite) == 1


def test_identical_patches_on_a_stochastic_task_each_run(owner, suite):
    targets = {"metrics": {"score": [1, 2, 3]}}
    factories.add_real_task(suite, "luck", run="deterministic = false", targets=targets)
    noisy = tiny.script("date +%N; echo 'score: 2'")
    submit(owner, suite, [make_patch("luck", noisy, run=run) for run in (1, 2)])
    drain()
    ran = Evaluation.objects.filter(outcome="success")
    assert len({each.attempts.get().output for each in ran}) == 2


def test_a_run_is_known_again_with_another_file_beside_it_or_its_gap_filled(owner, suite):
    first = make_patch("alpha", tiny.CORRECT)
    submit(owner, suite, [first])
    with_notes = dataclasses.replace(first, logs={**first.logs, "notes.md": first.digest})
    with pytest.raises(Refusal, match="already has every run"):
        submit(owner, suite, [with_notes])
    with pytest.raises(Refusal, match="with patches added for beta"):
        submit(owner, suite, [first, make_patch("beta", tiny.CORRECT)])
    submit(owner, suite, [make_patch("alpha", tiny.CORRECT, log=b"The same patch, found anew.")])
    assert Run.objects.count() == 2


def test_one_attempt_fills_no_second_gap(owner, suite):
    submit(owner, suite, [make_patch("alpha", tiny.CORRECT, run=run) for run in (1, 2)])
    first, second = Evaluation.objects.filter(outcome="missing_patch").order_by("run__number")
    intake.fill(first, make_patch("beta", tiny.CORRECT))
    with pytest.raises(Refusal, match=r"already, in run 1 \(no hints\)"):
        intake.fill(second, make_patch("beta", tiny.CORRECT))
    intake.fill(second, make_patch("beta", tiny.CORRECT, log=b"The same patch, found anew."))


def test_a_patch_that_fills_a_gap_can_be_cancelled(owner, suite):
    submission = submit(owner, suite, {"alpha": b""})
    gap = Evaluation.objects.get(outcome="missing_patch")
    intake.fill(gap, make_patch("beta", tiny.CORRECT))
    running = claim()
    closing.cancel(submission)
    assert not finish(running)
    assert state(submission) == "finished"
    assert results(submission) == {"alpha": "empty_patch", "beta": "cancelled"}
    assert Evaluation.objects.get(outcome="cancelled").file_recall == 1
