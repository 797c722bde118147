import os

import pytest

from evaluator.patch import NewFile
from evaluator.verdict import Outcome
from tests.evaluator.patch.trees import Workshop, contents, creation, run, write_tree

CHANGE = b"@@ -1 +1 @@\n-old\n+new\n"
BASE = dict.fromkeys(["m.py", "src/m.py", "a/m.py", "b/m.py", "src/only.py"], b"old\n")
LINKED = {"real/f": b"old\n", "link": NewFile(b"real", symlink=True)}


def edit(old, new):
    return f"--- {old}\n+++ {new}\n".encode() + CHANGE


@pytest.mark.parametrize(
    ("old", "new", "path"),
    [
        ("a/m.py", "b/m.py", "m.py"),
        ("a/a/m.py", "b/a/m.py", "a/m.py"),
        ("i/src/m.py", "w/src/m.py", "src/m.py"),
        ("src/m.py", "src/m.py", "src/m.py"),
        ("a/m.py", "a/m.py", "a/m.py"),
        ("./src/m.py", "./src/m.py", "src/m.py"),
        ("src/m.py.orig", "src/m.py", "src/m.py"),
        ("a/src/m.py~", "b/src/m.py", "src/m.py"),
        ("src/m.py", "src/m.py.new", "src/m.py"),
        ("src/m_old.py", "src/m.py", "src/m.py"),
        ("/tmp/x/src/m.py", "/tmp/y/src/m.py", "src/m.py"),
        ("../clean/src/m.py", "src/m.py", "src/m.py"),
        ("src.orig/only.py", "src/only.py", "src/only.py"),
        ("a/m.py 2024-01-01 10:00:00", "b/m.py 2024-01-02 10:00:00", "m.py"),
        ("a/m.py\t1970-01-01 00:00:00 +0000", "b/m.py\t1970-01-01 00:00:00 +0000", "m.py"),
    ],
)
def test_the_headers_choose_the_file(apply_to, old, new, path):
    assert contents(apply_to(BASE, edit(old, new))) == {path: b"new\n"}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("a/m.py", "b/other.py", "names two files"),
        ("a/src/m.py", "b/lib/m.py", "names two files"),
        ("/tmp/m.py", "src/m.py", "two places"),
        ("a/repo/m.py", "b/repo/m.py", "If m.py is meant"),
        ("a/only.py", "b/only.py", "no such file"),
    ],
)
def test_a_file_is_never_guessed(apply_to, old, new, cause):
    result = apply_to(BASE, edit(old, new))

    assert result.outcome is Outcome.DOES_NOT_APPLY
    assert cause in result.feedback


def test_git_diff_between_two_folders(tmp_path):
    before = {"edit": b"1\n", "gone": b"2\n", "moved": b"3\n"}
    workshop = Workshop(tmp_path, before, {"edit": b"4\n", "new": b"5\n", "d/moved": b"3\n"})
    patch = workshop.compare_folders("git", "diff", "--no-index", "before", "after")

    assert workshop.is_right(workshop.apply(patch))


def test_a_file_that_diff_only_lists(tmp_path):
    workshop = Workshop(tmp_path, {"f": b"1\n"}, {"f": b"2\n", "new": b"3\n"})
    result = workshop.apply(workshop.compare_folders("diff", "-ru", "before", "after"))

    assert (result.outcome, result.touched) == (Outcome.DOES_NOT_APPLY, ("f", "new"))
    assert "-N" in result.feedback


def test_generated_files_are_left_out_in_any_form(tmp_path):
    noise = {"src/__pycache__/m.cpython-311.pyc": b"\0code", "._m.py": b"\0\5", ".DS_Store": b"\0"}
    workshop = Workshop(tmp_path, BASE, {**BASE, "m.py": b"new\n", **noise})
    patches = [workshop.git_diff(), workshop.git_diff("--binary")]
    patches += [workshop.compare_folders("diff", o, "before", "after") for o in ("-ru", "-ruN")]

    for result in map(workshop.apply, patches):
        assert (contents(result), result.touched) == ({"m.py": b"new\n"}, ("m.py",))
        assert "generated files" in result.repairs[0]
        assert "__pycache__" in result.repairs[0]
    assert workshop.apply(creation("__pycache__/x.pyc")).outcome is Outcome.EMPTY_PATCH


def test_a_nested_repository(apply_to):
    result = apply_to({}, creation("lib", b"Subproject commit " + b"1" * 40, 160000))

    assert (result.outcome, result.touched) == (Outcome.DOES_NOT_APPLY, ("lib",))
    assert "submodule" in result.feedback


def moved(verb, old, new):
    lines = f"similarity index 100%\n{verb} from {old}\n{verb} to {new}\n"
    return f"diff --git a/{old} b/{new}\n{lines}".encode()


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        (creation("../x"), "outside"),
        (creation("real/../../x"), "outside"),
        (creation("../__pycache__/x.pyc"), "outside"),
        (b"--- /dev/null\n+++ /tmp/x\n@@ -0,0 +1 @@\n+x\n", "outside"),
        (moved("rename", "real/f", "../f"), "outside"),
        (moved("copy", "../f", "f"), "outside"),
        (creation(".git/hooks/post-checkout"), "git's own"),
        (creation("sub/.GiT/config"), "git's own"),
        (creation(".git"), "git's own"),
        (creation("link/new"), "symbolic link link"),
        (edit("a/link/f", "b/link/f"), "symbolic link link"),
        (edit("a/link", "b/link"), "symbolic link link"),
        (moved("copy", "link/f", "f"), "symbolic link link"),
        (creation("l", b"..", 120000) + creation("l/x"), "symbolic link l"),
        (creation("l/x") + creation("l", b"..", 120000), "symbolic link l"),
        (moved("rename", "link", "l") + creation("l/x"), "symbolic link l"),
        (creation("l", b"a\0b", 120000), "can't be a path"),
        (creation("x" * 256), "255 bytes"),
        (creation("d/" * 64 + "x"), "64 levels"),
        (creation("a\0b"), "NUL"),
        (creation("eval/deep/x"), "protected"),
        (moved("rename", "real/f", "run.sh"), "protected"),
        (creation("conf", b"real", 120000), "must be a folder"),
        (creation("data/model"), "provided by the task"),
        (creation("data/model/w"), "provided by the task"),
        (creation("data"), "must be a folder"),
    ],
)
def test_refusals(apply_to, patch, cause):
    protected = ["eval", "*.sh", "conf/fixed.ini"]
    result = apply_to(LINKED, patch, protected=protected, mounts=["data/model"])

    assert result.outcome is Outcome.REFUSED
    assert cause in result.feedback
    assert result.touched
    assert result.changes == {}


def test_near_misses_are_not_refused(apply_to):
    names = [".github/x", ".gitignore", "a..b", "data/model2", "data/x", "evaluate.py", "d/run.sh"]
    patch = b"".join(map(creation, names)) + moved("copy", "real/f", "copy")
    result = apply_to(LINKED, patch, protected=["eval", "*.sh", "real"], mounts=["data/model"])

    assert contents(result) == {**dict.fromkeys(names, b"x"), "copy": b"old\n"}
    assert result.touched == tuple(sorted([*names, "copy"]))


def test_a_refusal_outranks_a_hunk_that_does_not_fit(apply_to):
    result = apply_to({}, edit("a/missing", "b/missing") + creation("../x"))
    assert (result.outcome, result.touched) == (Outcome.REFUSED, ("../x", "missing"))


@pytest.mark.parametrize(
    "patch", [creation("real"), creation("real/f/x"), creation("n") + creation("n/x")]
)
def test_a_file_and_a_folder_of_one_name(apply_to, patch):
    assert "both a file and a folder" in apply_to(LINKED, patch).feedback


def test_a_link_is_replaced_by_a_folder_without_being_followed(tmp_path):
    workshop = Workshop(tmp_path, LINKED, {"real/f": b"old\n", "link/f": b"old\n"})
    assert contents(workshop.apply(workshop.git_diff())) == {"link": None, "link/f": b"old\n"}


def test_odd_names_are_written_as_they_are_and_shown_safely(apply_to, tmp_path):
    name = os.fsdecode(b"caf\xe9\n\x1b")
    result = apply_to({}, creation(name))

    assert result.touched == ("caf\\udce9\\n\\x1b",)
    assert (
        run(write_tree(tmp_path, result.changes), "find", ".", "-type", "f") == b"./caf\xe9\n\x1b\n"
    )
