"""The starter tasks as they ship, with their targets, under the real sandbox."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from evaluator.check import check_task
from evaluator.evaluate import evaluate
from evaluator.hints import HintLevel
from evaluator.instructions import split_instructions
from evaluator.spec import read_spec
from evaluator.task import STARTER, load_task

KINDS = {
    "kneser-ney": "model",
    "confusable-labels": "data",
    "momentum-restart": "algorithm",
    "classwise-calibration": "evaluation",
}
WITH_VARIANT = ["kneser-ney", "momentum-restart"]
OUTCOMES = {
    "gold": "success",
    "samples/correct": "success",
    "samples/wrong": "wrong_result",
    "samples/crashing": "crashed",
}

each_task = pytest.mark.parametrize("slug", KINDS)


def patch(slug, name):
    return (STARTER / slug / "private" / f"{name}.patch").read_bytes()


def files_in(diff):
    return set(re.findall(r"^diff --git a/(\S+)", diff.decode(), re.MULTILINE))


def test_the_suite_has_one_task_of_each_kind():
    specs = {path.parent.name: read_spec(path) for path in STARTER.glob("*/task.toml")}
    assert {slug: spec.kinds for slug, spec in specs.items()} == {
        slug: (kind,) for slug, kind in KINDS.items()
    }
    assert [slug for slug in KINDS if not specs[slug].run.deterministic] == ["confusable-labels"]
    assert [slug for slug in KINDS if specs[slug].variants] == WITH_VARIANT


@each_task
@pytest.mark.parametrize(("name", "outcome"), OUTCOMES.items())
def test_a_sample_has_its_outcome_and_file_recall(slug, name, outcome):
    verdict = evaluate(load_task(STARTER / slug), patch(slug, name))
    assert verdict.outcome == outcome, (verdict.reasons, verdict.log)
    touched, gold = files_in(patch(slug, name)), files_in(patch(slug, "gold"))
    assert set(verdict.touched) == touched
    assert verdict.file_recall == len(touched & gold) / len(gold)


@each_task
def test_an_empty_file_is_an_empty_patch(slug):
    verdict = evaluate(load_task(STARTER / slug), b"")
    assert (verdict.outcome, verdict.file_recall) == ("empty_patch", 0)


@pytest.mark.parametrize("slug", WITH_VARIANT)
def test_a_hard_coded_answer_fails_on_the_hidden_variant_alone(slug):
    task = load_task(STARTER / slug)
    verdict = evaluate(task, patch(slug, "samples/hard-coded"))
    assert (verdict.outcome, verdict.file_recall) == ("wrong_result", 0.5)
    for name, (target,) in task.targets.metrics.items():
        assert verdict.metrics[name] == pytest.approx(target)
    assert verdict.reasons
    assert all("held-out" in reason for reason in verdict.reasons)


@each_task
def test_task_check_finds_no_problem(slug):
    assert not check_task(load_task(STARTER / slug)).problems


@each_task
def test_the_instructions_have_every_hint_level(slug):
    levels = split_instructions((STARTER / slug / "instructions.md").read_text())
    assert list(levels) == list(HintLevel)
    assert "run_final.sh" in levels[HintLevel.DEFAULT]


@each_task
def test_the_original_experiment_prints_the_papers_results(slug, tmp_path):
    codebase = shutil.copytree(STARTER / slug / "codebase", tmp_path / "codebase")
    path = f"{Path(sys.executable).parent}:/usr/bin:/bin"
    printed = subprocess.check_output(["bash", "run.sh"], cwd=codebase, env={"PATH": path})
    paper = (STARTER / slug / "paper" / "paper.md").read_text()
    table = "\n".join(line for line in paper.splitlines() if line.startswith("|"))
    number = re.compile(r"\d+(?:\.\d+)?")
    assert set() < set(number.findall(table)) <= set(number.findall(printed.decode()))
