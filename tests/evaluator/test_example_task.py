"""What can be checked of the PyTorch example without PyTorch or its image."""

import ast
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import evaluator
from evaluator.hints import HintLevel
from evaluator.instructions import split_instructions
from evaluator.task import load_task

EXAMPLE = Path(evaluator.__file__).parent / "examples" / "label-smoothing"


def test_it_runs_under_apptainer_with_or_without_a_gpu():
    run = load_task(EXAMPLE).spec.run
    assert (run.gpus, run.gpu_optional) == (1, True)
    assert run.backends == ("apptainer",)
    assert f"apptainer build {run.image} image.def" in (EXAMPLE / "image.def").read_text()


def test_the_instructions_have_every_hint_level():
    assert list(split_instructions((EXAMPLE / "instructions.md").read_text())) == list(HintLevel)


@pytest.mark.parametrize("name", ["gold", "samples/correct", "samples/wrong", "samples/crashing"])
def test_a_patch_applies_and_adds_the_loss_that_its_script_asks_for(name, tmp_path):
    codebase = shutil.copytree(EXAMPLE / "codebase", tmp_path / "codebase")
    subprocess.run(
        ["git", "apply", EXAMPLE / "private" / f"{name}.patch"],
        cwd=codebase,
        env=os.environ | {"GIT_CEILING_DIRECTORIES": str(tmp_path)},
        check=True,
    )
    loss = (codebase / "run_final.sh").read_text().split()[-1]
    module = ast.parse((codebase / "spirals" / "training.py").read_text())
    assert loss in {node.name for node in module.body if isinstance(node, ast.FunctionDef)}
