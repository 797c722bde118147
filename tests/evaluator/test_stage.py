"""An overlay must give a run the same stage as a copy."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluator import globs, layer, tree
from evaluator.evaluate import judge
from evaluator.patch import NewFile
from evaluator.sandbox.backends import BACKENDS
from evaluator.workspace import hand_over
from tests import tiny

paths = st.lists(st.sampled_from("ab"), min_size=1, max_size=3).map("/".join)


def without_clashes(names):
    return {name for name in names if not any(other.startswith(f"{name}/") for other in names)}


@pytest.fixture(params=["copy", "overlay"])
def own(request, monkeypatch):
    """Hands a folder to the sandbox's user. With overlays, any size then gets one."""
    if request.param == "overlay":
        monkeypatch.setattr(layer, "OVERLAY_FROM_FILES", 0)

    def own(folder):
        for name, _ in tree.walk(folder):
            hand_over(folder / name)
        assert layer.suits_overlay(folder) == (request.param == "overlay")

    return own


def run(task, changes):
    return judge(task, changes, gpus=[], stop=lambda: False)


@settings(max_examples=25)
@given(before=st.sets(paths).map(without_clashes), after=st.sets(paths).map(without_clashes))
def test_the_stage_is_exactly_the_patched_tree(own, before, after):
    changes = dict.fromkeys(before - after) | {name: NewFile(b"new") for name in after - before}
    find = r"find . -mindepth 1 -printf '%P ' \( -type f -printf %s -o -true \) -printf '\n'"
    steps = json.dumps([find])
    with tempfile.TemporaryDirectory() as folder:
        files = {f"codebase/{name}": "older" for name in before}
        task = tiny.make_task(Path(folder), files=files, steps=steps)
        own(task.codebase)
        seen = set(run(task, changes).log.splitlines())
    folders = {f"{parent} " for name in after for parent in Path(name).parents[:-1]}
    files = {f"{name} {5 if name in before else 3}" for name in after}
    assert seen == files | folders | {f"run.sh {len(tiny.SCRIPT)}"}


def test_a_run_edits_its_stage_and_its_data_but_not_the_originals(own, tmp_path):
    files = {"codebase/kept": "1\n", "data/rows": "1\n", "data/old.json": '{"score": 2}'}
    rest = """
        [[metrics]]
        name = "score"
        file = "data/*.json"
        json = ["score"]
        [[mounts]]
        source = "data"
        target = "data"
        mode = "copy-on-write"
    """
    task = tiny.make_task(tmp_path, files=files, rest=rest)
    own(task.codebase)
    own(task.folder / "data")
    script = b"""echo 2 | tee -a kept data/rows
        grep -c ' /stage.* overlay overlay' /proc/self/mountinfo || :
        echo "{\\"score\\": $(wc -l <data/rows)}" >data/new.json"""
    verdict = run(task, {"run.sh": NewFile(script)})
    assert verdict.outcome == "success", verdict.reasons
    if layer.OVERLAY_FROM_FILES == 0 and BACKENDS["bubblewrap"].has_overlays:
        assert verdict.log.split() == ["2", "2"]
    assert run(task, {}).outcome == "wrong_result"
    assert {name: (task.folder / name).read_text() for name in files} == files


def test_a_link_from_the_patch_does_not_redirect_a_variants_files(own, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    task = tiny.make_task(
        tmp_path,
        rest=tiny.METRIC + '[[variants]]\nname = "other"\n',
        files={"private/variants/other/data/n": "3\n"},
        targets={"metrics": {"score": 2}, "variants": {"other": {"score": 3}}},
    )
    own(task.codebase)
    changes = {
        "data": NewFile(bytes(outside), symlink=True),
        "run.sh": NewFile(b"echo score: $(cat data/n || echo 2)"),
    }
    assert run(task, changes).outcome == "success"
    assert list(outside.iterdir()) == []


@given(path=paths, parts=st.lists(st.sampled_from(["a", "b", "*", "**"]), min_size=1, max_size=3))
def test_no_folder_on_the_way_to_a_covered_file_is_skipped(path, parts):
    patterns = ["/".join(parts)]
    on_the_way = all(globs.leads_to(str(folder), patterns) for folder in Path(path).parents[:-1])
    assert on_the_way or not globs.covers(path, patterns)


@pytest.mark.parametrize("script", ["rm -r judge; mkdir judge", "rm judge/*", "echo >>judge/j"])
def test_a_protected_file_that_the_run_removes_or_edits_is_noticed(own, tmp_path, script):
    task = tiny.make_task(tmp_path, run='protected = ["judge"]', files={"codebase/judge/j": "1"})
    own(task.codebase)
    assert run(task, {"run.sh": NewFile(f"{script}; echo score: 2".encode())}).outcome == "refused"


def test_deleting_a_stale_result_keeps_its_folder(own, tmp_path):
    task = tiny.make_task(tmp_path, run='outputs = ["out/*"]', files={"codebase/out/old": "1"})
    own(task.codebase)
    changes = {"out/old": None, "run.sh": NewFile(b"touch out/new; echo score: 2")}
    assert run(task, changes).outcome == "success"


JUDGE = {"codebase/judge/j": "1", "codebase/judge/deep/k": "1"}


def with_judge(own, folder, script, keys=""):
    task = tiny.make_task(folder, run=f'protected = ["judge"]\n{keys}', files=JUDGE)
    (task.codebase / "judge/link").symlink_to("j")
    own(task.codebase)
    return run(task, {"run.sh": NewFile(f"{script}; echo score: 2".encode())})


@pytest.mark.parametrize(
    "script",
    [
        "cp judge/j old; echo 2 >judge/j; cp old judge/j",
        "cp judge/j old; sed -i s/1/2/ judge/j; mv old judge/j",
        "sed -i s/1/2/ judge/j; sed -i s/2/1/ judge/j",
        "touch -r judge/j old; printf 2 >judge/j; touch -r old judge/j",
        "ln -sf deep/k judge/link",
        "chmod 0 judge/deep; rm judge/j",
    ],
)
def test_a_protected_file_that_is_put_back_or_disguised_is_noticed(own, tmp_path, script):
    assert with_judge(own, tmp_path, script).outcome == "refused"


@pytest.mark.parametrize(
    "script",
    [
        "chmod -R +x judge; ln judge/j twin; cp -a judge copy",
        "mkdir judge/__pycache__; touch judge/__pycache__/j.pyc",
        "touch judge/score.json judge.log",
        "mkdir judge/cache; touch judge/cache/j.npy judge/deep/k.lock",
    ],
)
def test_ordinary_use_of_protected_files_is_allowed(own, tmp_path, script):
    assert with_judge(own, tmp_path, script, 'outputs = ["judge/*.json"]').outcome == "success"


def test_outputs_behind_a_link_are_a_miss_that_names_the_link(own, tmp_path):
    rest = tiny.METRIC + 'file = "results/score"'
    task = tiny.make_task(tmp_path, rest=rest, files={"codebase/real/kept": ""})
    (task.codebase / "results").symlink_to("real")
    own(task.codebase)
    verdict = run(task, {"run.sh": NewFile(b"echo score: 2 >results/score")})
    assert verdict.outcome == "wrong_result"
    assert "'results' is a link" in verdict.reasons[0]
