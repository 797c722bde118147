import pytest

from evaluator.report import Report
from evaluator.task import load_task
from portal.errors import Refusal
from portal.lifecycle import intake, queue, switching, verdicts, versions
from portal.submissions.models import Evaluation, Submission
from portal.tasks import adding, from_folder, store
from portal.tasks.instructions import import_instructions
from portal.tasks.models import Suite, Task
from tests import factories, tiny
from tests.factories import add_real_task, drain, make_patch, submit
from tests.lifecycle.helpers import claim, finish, results, state, used

NOW_THREE = {"gold": tiny.WRONG, "targets": {"metrics": {"score": 3}}}


@pytest.fixture
def two(owner, suite):
    """Two finished submissions whose verdicts on alpha both flip under NOW_THREE."""
    made = [submit(owner, suite, {"alpha": patch}) for patch in (tiny.CORRECT, tiny.WRONG)]
    drain()
    return made


def alphas(submissions):
    return [results(each)["alpha"] for each in submissions]


def test_a_new_version_takes_over_at_once_when_all_is_evaluated_again(two, owner, suite):
    task = add_real_task(suite, "alpha", files={"instructions.md": "Print three."}, **NOW_THREE)
    old = task.version
    assert factories.make_runner().run_next()
    flips = switching.re_evaluations(task).exclude(outcome="")
    assert [(each.replaces.outcome, each.outcome) for each in flips] == [
        ("success", "wrong_result")
    ]
    assert alphas(two) == ["success", "wrong_result"]
    assert "two" in Task.objects.get(pk=task.pk).instructions["default"]

    drain()
    task.refresh_from_db()
    assert alphas(two) == ["wrong_result", "success"]
    assert (task.next_version, task.instructions) == (None, {"default": "Print three.\n"})
    assert task.evaluations.filter(version=old, current=False).count() == 2
    assert used(owner, suite) == 2


def test_work_that_arrives_during_the_move_ends_up_on_the_new_version(two, owner, suite):
    task = add_real_task(suite, "alpha", **NOW_THREE)
    late = [submit(factories.make_user(), suite, {"alpha": tiny.WRONG}) for _ in range(3)]
    drain()
    assert alphas(late) == ["success"] * 3
    current = task.evaluations.filter(current=True)
    assert {each.version_id for each in current} == {task.next_version_id}


def test_a_new_version_rescues_work_that_the_old_one_could_not_run(owner, suite):
    add_real_task(suite, "alpha", run='image = "/no/such.sif"')
    submission = submit(owner, suite, {"alpha": tiny.CORRECT})
    stale = claim()
    add_real_task(suite, "alpha", run="timeout_seconds = 60")
    assert not finish(stale, "crashed")
    drain()
    assert (results(submission)["alpha"], state(submission)) == ("success", "finished")


def test_a_move_can_be_abandoned_and_a_version_can_come_back(two, suite):
    task = add_real_task(suite, "alpha", **NOW_THREE)
    factories.make_runner().run_next()
    versions.abandon_next_version(task)
    assert (claim(), task.evaluations.count()) == (None, 2)
    for options, expected in [(NOW_THREE, "wrong_result"), ({}, "success")] * 2:
        add_real_task(suite, "alpha", **options)
        drain()
        assert alphas(two)[0] == expected
    assert task.versions.count() == 2


def test_a_move_completes_when_what_it_waited_for_is_deleted(two, suite):
    task = add_real_task(suite, "alpha", **NOW_THREE)
    Submission.objects.all().delete()
    versions.advance_all()
    assert Task.objects.get(pk=task.pk).version == task.next_version


def test_new_instructions_alone_make_no_version(two, suite):
    task = add_real_task(suite, "alpha", files={"instructions.md": "Reworded."})
    assert (task.versions.count(), task.instructions) == (1, {"default": "Reworded.\n"})
    assert list(task.kits) == ["default"]
    assert claim() is None


def test_new_instructions_leave_a_queued_fill_alone(two, suite):
    gap = Evaluation.objects.filter(task__slug="beta").first()
    intake.fill(gap, make_patch("beta", tiny.CORRECT))
    for text in ("Reworded.", "Reworded again."):
        task = add_real_task(suite, "beta", files={"instructions.md": text})
        assert (task.next_version, task.instructions["default"]) == (None, f"{text}\n")
    drain()
    assert results(gap.run.submission)["beta"] == "success"


def test_a_cancelled_import_is_never_activated(suite, tmp_path):
    request = adding.queue_import(adding.draft_import(tiny.write_task(tmp_path / "new"), suite))
    running = queue.claim_import("worker", request)
    versions.cancel_import(request)
    assert not verdicts.finish_import(running, request.archive, Report(problems=[], warnings=[]))
    assert (state(request), request.valid) == ("finished", False)


def test_a_change_of_tasks_starts_an_edition_only_once_there_are_scores(owner, suite):
    submit(owner, suite, {"alpha": tiny.CORRECT}, scored=False)
    gamma = add_real_task(suite, "gamma")
    assert suite.edition.number == 1
    first = submit(owner, suite, {"alpha": tiny.CORRECT})
    versions.set_retired(gamma, True)
    second = submit(owner, suite, {"alpha": tiny.CORRECT})
    assert (first.edition.number, first.edition.tasks.count()) == (1, 3)
    assert (second.edition.number, sorted(results(second))) == (2, ["alpha", "beta"])
    with pytest.raises(Refusal, match="not active"):
        submit(owner, suite, [make_patch("gamma", tiny.CORRECT)])


def test_workers_calibrate_and_validate_an_import(suite, tmp_path):
    good = adding.draft_import(tiny.write_task(tmp_path / "good", targets=False), suite)
    bad = adding.draft_import(tiny.write_task(tmp_path / "bad", gold=tiny.WRONG), suite)
    for request in (good, bad):
        adding.queue_import(request)
    drain()
    assert (state(good), state(bad)) == ("finished", "finished")
    assert "Running gold, 2 of 2" in good.log
    with pytest.raises(Refusal, match="not passed validation"):
        adding.activate(bad)
    adding.activate(good)
    assert store.checkout(suite.tasks.get(slug="good").version).targets.metrics == {"score": (2,)}


def test_a_torn_task_cache_is_fetched_again(owner, suite, monkeypatch):
    version = add_real_task(suite, "torn", files={"codebase/only-here": "1"}).version
    (store.checkout(version).codebase / "run.sh").write_text("")
    monkeypatch.setattr(store, "_checked_out", {})
    submit(owner, suite, {"torn": tiny.CORRECT})
    drain()
    assert Evaluation.objects.get(task__slug="torn").outcome == "success"


def test_instructions_are_imported_for_listed_tasks(suite, tmp_path):
    listed = Task.objects.create(suite=suite, slug="implicit-ins")
    for name in ("implicit_instructions", "alpha"):
        (tmp_path / "instructions" / name).mkdir(parents=True)
        (tmp_path / "instructions" / name / "instructions.md").write_text("Do.\n### Hints\nSo.")
    assert import_instructions(tmp_path, suite.slug) == ["implicit-ins"]
    listed.refresh_from_db()
    assert listed.instructions == {"default": "Do.\n", "hints": "Do.\n### Hints\nSo.\n"}
    with pytest.raises(Refusal, match="has no"):
        import_instructions(tmp_path / "instructions/alpha", suite.slug)


def test_instructions_whose_hints_would_be_public_are_not_imported(suite, tmp_path):
    listed = Task.objects.create(suite=suite, slug="listed")
    (tmp_path / "listed").mkdir()
    (tmp_path / "listed/instructions.md").write_text("Do.\n## Some hints for you\nSo.")
    with pytest.raises(Refusal, match="Some hints for you"):
        import_instructions(tmp_path, suite.slug)
    listed.refresh_from_db()
    assert listed.instructions == {}


def test_an_earlier_edition_finishes_on_the_version_that_it_had(owner, suite):
    submission = submit(owner, suite, {"alpha": tiny.CORRECT})
    add_real_task(suite, "gamma")
    add_real_task(suite, "alpha", **NOW_THREE)
    drain()
    assert results(submission)["alpha"] == "success"


def test_undoing_a_retirement_leaves_no_empty_edition(two, suite):
    for retired, number in ((True, 2), (False, 1)):
        versions.set_retired(suite.tasks.get(slug="beta"), retired)
        assert suite.edition.number == number


def test_adding_a_task_keeps_its_targets_and_a_failure_leaves_no_suite(db, tmp_path):
    folder = tiny.write_task(tmp_path / "new", gold=tiny.CRASHING, targets=False)
    report, _ = from_folder.add_task(folder, "mine", on_workers=False, progress=print)
    assert report.problems
    assert not Suite.objects.filter(slug="mine").exists()
    tiny.write_task(folder, targets=False)
    from_folder.add_task(folder, "mine", on_workers=False, progress=print)
    assert load_task(folder).digest() == Task.objects.get(suite__slug="mine").version.digest


def test_targets_written_by_hand_get_the_mounts_pinned(db, tmp_path):
    (tmp_path / "model").write_text("weights")
    mount = f'[[mounts]]\nsource = "{tmp_path}/model"\ntarget = "model"'
    folder = tiny.write_task(tmp_path / "new", rest=tiny.METRIC + mount)
    from_folder.add_task(folder, "mine", on_workers=False, progress=print)
    version = Task.objects.get(suite__slug="mine").version
    assert list(store.checkout(version).targets.assets) == [f"{tmp_path}/model"]


def test_an_edition_whose_task_has_changed_is_not_returned_to(two, suite):
    gamma = add_real_task(suite, "gamma")
    add_real_task(suite, "alpha", **NOW_THREE)
    versions.set_retired(gamma, True)
    assert suite.edition.number == 2
