import numpy as np
import pytest

from evaluator.calibrate import calibrate
from evaluator.check import check_task
from evaluator.errors import TaskError
from evaluator.false_failures import miss_rate
from evaluator.sandbox.watchdog import Watchdog
from tests import tiny

STOCHASTIC = "deterministic = false"
SEEDED = tiny.script("echo score: $((10 + REXBENCH_SEED))")


def test_a_deterministic_task_runs_twice_and_records_how(tmp_path):
    task, said = tiny.make_task(tmp_path, targets=False), []
    calibrate(task, progress=said.append)
    assert task.targets.metrics == {"score": (2,)}
    assert len(said) == 2
    assert task.targets.calibration["seeds"] == [0, 0]
    assert {"hardware", "seconds", "image", "backend", "date"} <= task.targets.calibration.keys()


@pytest.mark.parametrize(("runs", "count"), [(None, 5), (7, 7)])
def test_a_stochastic_task_runs_one_seed_after_another(tmp_path, runs, count):
    task = tiny.make_task(tmp_path, run=STOCHASTIC, gold=SEEDED, targets=False)
    assert calibrate(task, runs=runs).metrics["score"] == tuple(range(10, 10 + count))


@pytest.mark.parametrize(
    ("run", "gold", "message"),
    [
        ("", "echo score: $(date +%N)", "disagree on 'score'"),
        (STOCHASTIC, "echo score: 5", "ignores REXBENCH_SEED"),
        ("", "echo out of cheese >&2; exit 1", "out of cheese"),
        ("", "echo nothing", "gave no result"),
    ],
)
def test_a_refused_calibration_keeps_the_old_targets(tmp_path, run, gold, message):
    task = tiny.make_task(tmp_path, run=run, gold=tiny.script(gold))
    before = (task.private / "targets.json").read_bytes()
    with pytest.raises(TaskError, match=message):
        calibrate(task)
    assert (task.private / "targets.json").read_bytes() == before


def test_each_variant_gets_its_own_targets(tmp_path):
    rest = tiny.METRIC + '[[variants]]\nname = "big"\nenv = {N = 9}'
    task = tiny.make_task(tmp_path, rest=rest, gold=tiny.script("echo score: ${N:-2}"))
    assert calibrate(task).variants == {"big": {"score": (9,)}}
    report = check_task(task)
    assert (report.problems, report.warnings, report.false_failure_rate) == ([], [], None)


LONG_GOLD = tiny.script("# A line that makes the file long enough to be telling.\necho 'score: 2'")


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"targets": {"metrics": {"score": 5}}}, "Gold gives wrong_result"),
        ({"rest": tiny.METRIC + "tolerance = 1"}, "passes without any patch"),
        ({"files": {"codebase/fix.diff": tiny.GOLD}}, "copy of private/gold.patch"),
        ({"files": {"paper/gold.patch": "an older one"}}, "earlier copy"),
        (
            {
                "gold": LONG_GOLD,
                "files": {
                    "codebase/run.sh.new": "# A line that makes the file long enough to be "
                    "telling.\necho 'score: 2'\n"
                },
            },
            "a file of the gold solution",
        ),
        (
            {"targets": {"metrics": {"score": 2 / 31}}, "files": {"codebase/log": "0.06451612903"}},
            "codebase/log holds a target value",
        ),
        ({"files": {"instructions.md": "Do FILL_IN."}}, "FILL_IN"),
        ({"files": {"codebase/caf\udce9": ""}}, "is not UTF-8"),
        ({"files": {"instructions.md": "Do.\n### Some hints\nSo."}}, "lower hint level"),
        (
            {
                "rest": tiny.METRIC + '[[variants]]\nname = "same"\nenv = {N = 9}',
                "targets": {"metrics": {"score": 2}, "variants": {"same": {"score": 2}}},
            },
            "a hard-coded answer would pass",
        ),
    ],
)
def test_check_names_what_is_wrong(tmp_path, options, problem):
    [found] = check_task(tiny.make_task(tmp_path, **options)).problems
    assert problem in found


@pytest.mark.parametrize(("keys", "fine"), [("", False), ('outputs = ["results"]', True)])
def test_check_names_a_result_folder_that_is_a_link_unless_it_is_cleared(tmp_path, keys, fine):
    gold = tiny.script("mkdir -p results; echo score: 2 >results/score")
    task = tiny.make_task(tmp_path, run=keys, rest=tiny.METRIC + 'file = "results/*"', gold=gold)
    (task.codebase / "results").symlink_to("/scratch/results")
    named = ["codebase/results is a link" in each for each in check_task(task).problems]
    assert named == ([] if fine else [True])


def test_only_mounts_outside_the_task_folder_are_outlined(tmp_path, monkeypatch):
    (tmp_path / "model").write_text("weights")
    mount = '[[mounts]]\nsource = "{}"\ntarget = "{}"\n'
    rest = tiny.METRIC + mount.format("data", "data") + mount.format(tmp_path / "model", "model")
    task, outlined = tiny.make_task(tmp_path, rest=rest, files={"data/rows": "1"}), []
    monkeypatch.setattr("evaluator.assets.outline", lambda each: outlined.append(each) or "digest")
    assert calibrate(task).assets == {str(tmp_path / "model"): "digest"}
    assert len(outlined) == 1


def test_gold_may_copy_a_public_file(tmp_path):
    config = "setting = 1\n" * 10
    gold = tiny.GOLD + tiny.diff("new.cfg", None, config)
    report = check_task(tiny.make_task(tmp_path, gold=gold, files={"codebase/old.cfg": config}))
    assert report.problems == []
    assert "copy of codebase/old.cfg" in report.warnings[0]


def test_targets_that_gold_itself_would_miss_are_refused(tmp_path):
    gold = tiny.script("echo score: $((REXBENCH_SEED ? 10 : 0))")
    with pytest.raises(TaskError, match="gold itself misses"):
        calibrate(tiny.make_task(tmp_path, run=STOCHASTIC, gold=gold), runs=7)


def test_check_reports_a_limit_that_cannot_be_enforced(tmp_path, monkeypatch):
    monkeypatch.setattr(Watchdog, "_find_container", lambda self: None)
    monkeypatch.setattr("evaluator.sandbox.selftest._WAIT", "sleep 0.2")
    assert check_task(tiny.make_task(tmp_path)).warnings == [
        "bubblewrap can't enforce limits.memory on this machine.",
        "bubblewrap can't enforce limits.processes on this machine.",
    ]


def test_check_estimates_how_often_a_correct_patch_would_fail(tmp_path):
    task = tiny.make_task(tmp_path, run=STOCHASTIC, gold=SEEDED, targets=False)
    calibrate(task)
    report = check_task(task)
    assert report.false_failure_rate == pytest.approx(0.142, abs=0.003)
    assert "about 14%" in report.warnings[0]


@pytest.mark.parametrize("seeds", [5, 20])
def test_the_estimate_agrees_with_a_simulation(seeds):
    runs = np.random.default_rng(1).normal(size=(200_000, seeds + 1))
    gold, fresh = runs[:, :-1], runs[:, -1]
    missed = np.abs(fresh - gold.mean(axis=1)) > 2 * gold.std(axis=1, ddof=1)
    estimate = miss_rate(tuple(gold[0]), 2 * gold[0].std(ddof=1))
    assert estimate == pytest.approx(missed.mean(), abs=0.004)
