import pytest

from evaluator.verdict import Outcome
from tests.evaluator.patch.manglings import powershell, recount
from tests.evaluator.patch.trees import Workshop, contents, numbered

BASE = {"f": numbered(20)}
EDITED = {"f": numbered(20, n5="five")}
HEAD = b"--- a/f\n+++ b/f\n"
BODY = b" line 2\n line 3\n line 4\n-line 5\n+five\n line 6\n line 7\n line 8\n"
PATCH = HEAD + b"@@ -2,7 +2,7 @@\n" + BODY
SECOND = b"@@ -14,3 +14,3 @@\n line 14\n-line 15\n+fifteen\n line 16\n"
NEW = b"--- /dev/null\n+++ b/new\n@@ -0,0 +1,3 @@\n+a\n+b\n"


@pytest.mark.parametrize(
    ("patch", "repair"),
    [
        (recount(PATCH, 5, 1), "line counts"),
        (recount(PATCH, -4, -4), "line counts"),
        (recount(PATCH, 2, 2) + b"\n\n", "line counts"),
        (recount(PATCH, 2, 2).rstrip(), "line counts"),
        (HEAD + b"@@ ... @@\n" + BODY, "line counts"),
        (HEAD + b"@@ -11,7 +11,7 @@\n" + BODY, "one place that it fits"),
        (b"".join(b"   " + line for line in PATCH.splitlines(True)), "indentation"),
        (PATCH + b"\n- Changed five.\n- That is all.\n", None),
        (PATCH + b" f | 2 +-\n 1 file changed\n", None),
        (b"Index: f\n" + b"=" * 67 + b"\n" + PATCH, None),
        (PATCH.replace(b"\n", b"\r"), "carriage returns"),
        (PATCH.replace(b"\n", b"\r\r\n"), "carriage return"),
        (PATCH.decode().encode("utf-16-be"), "UTF-16"),
        (PATCH.decode().encode("utf-32"), "UTF-32"),
        (HEAD + b"@@ -5 +5 @@\n-line 5\n+five\n", None),
    ],
)
def test_forms_of_one_edit(apply_to, patch, repair):
    result = apply_to(BASE, patch)

    assert contents(result) == EDITED
    assert repair in " ".join(result.repairs) if repair else result.repairs == ()
    assert result.lines == 2


@pytest.mark.parametrize(
    "patch",
    [
        PATCH + SECOND,
        HEAD + SECOND + b"@@ -2,7 +2,7 @@\n" + BODY,
        PATCH + HEAD + SECOND,
        b"```diff\n%b```\nAnd:\n```diff\n%b```\n" % (PATCH, HEAD + SECOND),
        PATCH.replace(b"\n", b"\r\n") + HEAD + SECOND,
    ],
)
def test_forms_of_two_edits(apply_to, patch):
    assert contents(apply_to(BASE, patch)) == {"f": numbered(20, n5="five", n15="fifteen")}


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        (PATCH.replace(b" line 8", b" other"), "hunk 1 expects line 8 to be `other`"),
        (PATCH + SECOND.replace(b"line 14", b"line 14 "), "hunk 2 expects line 14"),
        (PATCH.replace(b" line 4", b"line 4"), "starts with none of"),
        (PATCH + b"line 9\n-line 10\n+ten\n", "starts with none of"),
        (PATCH + b"In another file:\n" + SECOND, "text where a hunk should begin"),
        (PATCH + b"[... output truncated ...]\n", "cut short"),
        (PATCH + b"diff --gi", "cut short"),
        (PATCH + b"@@ -14,3 +1", "not a whole hunk header"),
        (
            PATCH + b"diff --git a/g b/g\n--- a/g\n+++ b/g\n",
            "g: its header is followed by no changes",
        ),
        (PATCH.removesuffix(b" line 8\n"), "cut short"),
        (PATCH[: PATCH.index(b" line 6")], "cut short"),
        (NEW, "cut short"),
        (b"```diff\n" + NEW + b"+half a li", "cut short"),
        (NEW + b"+c\n\\ No new", "cut short"),
        (PATCH + b"@@ -2,7 +2,7 @@\n" + BODY, "two hunks change line 5"),
        (HEAD + b"@@ -4,2 +4,3 @@\n line 4\n line 5\n+more\n", "the file goes on"),
        (HEAD + b"@@ -1,7 +1,7 @@\n" + BODY, "must be at the start"),
        (HEAD + b"@@ -9 +9 @@\n-line 5\n+five\n", "no context lines"),
        (HEAD + b"@@ -0,0 +1 @@\n+first\n", "expects an empty file"),
        (HEAD + b"@@ -4,2 +4,2 @@\n line 4\n line 5\n", "adds and removes nothing"),
        (b"--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-line 1\n", "not all of its lines"),
        (b"--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+x\n", "but it exists"),
        (SECOND, "has no file header"),
        (b"5c5\n< line 5\n---\n> five\n", "not in unified diff format"),
        (b"*** Begin Patch\n*** Add File: g\n+x\n*** End Patch\n", "not in unified diff format"),
        (PATCH + b"\nThen:\n```diff\n-line 9\n+nine\n```\n", "not in unified diff format"),
        (b'{"patch": "%b"}' % PATCH.replace(b"\n", b"\\n"), "as in JSON"),
        (b"PK\x03\x04\x14\0", "archive"),
        (b"diff --cc f\nindex 1,2..3\n", "combined diff"),
    ],
)
def test_what_is_not_applied_names_the_cause(apply_to, patch, cause):
    result = apply_to(BASE, patch)

    assert result.outcome is Outcome.DOES_NOT_APPLY
    assert cause in result.feedback
    assert result.changes == {}


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        (b" \n\n", "is empty"),
        (b"\xff\xfe", "is empty"),
        (b"# I could not finish.\n- sorry\n", "no diff"),
        (PATCH.replace(b"+five", b"+line 5"), "cancel out"),
    ],
)
def test_empty_patches(apply_to, patch, cause):
    result = apply_to(BASE, patch)

    assert result.outcome is Outcome.EMPTY_PATCH
    assert cause in result.feedback


def test_an_undercounted_new_file_keeps_all_its_lines(apply_to):
    assert contents(apply_to({}, NEW + b"+c\n+d\n+e\n")) == {"new": b"a\nb\nc\nd\ne\n"}


@pytest.mark.parametrize("end", [b"```\n", b"--- a/f\n+++ b/f\n" + SECOND])
def test_an_overcounted_new_file_is_whole_if_something_closes_it(apply_to, end):
    assert contents(apply_to(BASE, NEW + end))["new"] == b"a\nb\n"


def test_a_count_beyond_the_end_of_the_file_is_no_sign_of_a_cut(apply_to):
    patch = HEAD + b"@@ -19,4 +19,6 @@\n line 19\n line 20\n+line 21\n"
    assert contents(apply_to(BASE, patch)) == {"f": numbered(21)}


def test_a_repeated_passage_is_chosen_only_by_a_right_line_number(apply_to):
    base, body = {"f": b"top\n" + b"a\nb\nc\n" * 2}, b" a\n-b\n+B\n c\n"

    right = apply_to(base, HEAD + b"@@ -5,3 +5,3 @@\n" + body)
    wrong = apply_to(base, HEAD + b"@@ -4,3 +4,3 @@\n" + body)

    assert contents(right) == {"f": b"top\na\nb\nc\na\nB\nc\n"}
    assert "fits at line 2 and at line 5" in wrong.feedback


def test_many_misnumbered_hunks_do_not_each_search_the_file(apply_to):
    lines = range(5, 60_000, 10)
    hunk = b"@@ -%d,3 +%d,3 @@\n line %d\n-line %d\n+x\n line %d\n"
    patch = HEAD + b"".join(hunk % (n, n, n - 1, n, n + 1) for n in lines)

    result = apply_to({"f": numbered(60_000)}, patch)

    assert contents(result) == {"f": numbered(60_000, **{f"n{n}": "x" for n in lines})}


@pytest.mark.parametrize(
    "name", ["new file mode 100644\n", "new file mode 100644\n--- /dev/null\n+++ b/e\n"]
)
def test_a_typed_empty_file(apply_to, name):
    patch = f"diff --git a/e b/e\n{name}diff --git a/f b/f\n".encode() + PATCH
    assert contents(apply_to(BASE, patch)) == {"e": b"", **EDITED}


def test_colour_codes_in_a_file_are_content(tmp_path):
    start = b"RED = '\x1b[31m'\n"
    workshop = Workshop(tmp_path, {"f": start + b" x\n" * 9}, {"f": start + b" x\n" * 9 + start})
    assert workshop.is_right(workshop.apply(workshop.git_diff()))


@pytest.mark.parametrize("page", ["utf-8", "cp437", "cp850", "cp1252"])
def test_powershell_with_any_console_code_page(apply_to, page):
    patch = powershell(PATCH.replace(b"five", "cinq été".encode()), page)
    assert contents(apply_to(BASE, patch)) == {"f": numbered(20, n5="cinq été")}


def test_the_hash_restores_the_line_endings_of_a_new_file(tmp_path):
    workshop = Workshop(tmp_path, {}, {"run.bat": b"echo\r\necho\r\n"})
    assert workshop.is_right(workshop.apply(workshop.git_diff().replace(b"\r\n", b"\n")))


def test_mixed_line_endings_are_not_guessed(apply_to):
    result = apply_to({"f": BASE["f"].replace(b"4\n", b"4\r\n")}, PATCH)
    assert "mixes two kinds of line ending" in result.feedback


def test_trimmed_context_is_restored_only_with_the_hash(tmp_path):
    trees = ({"f": numbered(9, n4="four  ", n5=five)} for five in ("line 5", "five"))
    workshop = Workshop(tmp_path, *trees)
    patch = workshop.git_diff().replace(b"  \n", b"\n")

    assert workshop.is_right(workshop.apply(patch))
    assert workshop.apply(patch[patch.index(b"---") :]).outcome is Outcome.DOES_NOT_APPLY


def test_a_stale_hash_is_accepted_only_without_repairs(tmp_path):
    workshop = Workshop(tmp_path, BASE, {"f": numbered(20, n5="/workspace/five")})
    patch = workshop.git_diff().replace(b"/workspace/", b"")

    assert contents(workshop.apply(patch)) == EDITED
    assert contents(workshop.apply(b"```diff\n%b```\n" % patch)) == EDITED
    for repaired in (recount(patch, -1, -1), patch.replace(b"\n", b"\r\n")):
        assert "does not have the hash" in workshop.apply(repaired).feedback


def test_a_series_with_a_commit_missing(tmp_path):
    workshop = Workshop(tmp_path, BASE, EDITED, {**EDITED, "g": b"x\n"})
    patch = workshop.git("format-patch", "--stdout", "main~2..main")

    assert "commit 2 of 2 is not in it" in workshop.apply(patch[: patch.rindex(b"From ")]).feedback


@pytest.mark.parametrize(("added", "outcome"), [(b"new\n", None), (b"new \n", "does_not_apply")])
def test_lines_filled_to_a_terminals_width_must_give_the_hash(tmp_path, added, outcome):
    workshop = Workshop(tmp_path, {"f": b"kept \n\nold\n"}, {"f": b"kept \n\n" + added})
    copied = b"".join(line.ljust(80) + b"\n" for line in workshop.git_diff().splitlines())
    result = workshop.apply(copied)
    assert result.outcome == outcome
    assert outcome or result.changes["f"].content == b"kept \n\nnew\n"
