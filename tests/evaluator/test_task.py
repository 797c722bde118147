import io
import os
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluator import bundle
from evaluator.errors import TaskError
from evaluator.forecast import forecast
from evaluator.hints import HintLevel
from evaluator.instructions import misplaced_hints, split_instructions
from evaluator.kit import write_kit
from evaluator.patch.hashes import blob_hash
from evaluator.reading import read_text
from evaluator.sandbox.log import Log
from evaluator.task import load_task
from tests import tiny

SCRIPT_HASH = blob_hash(tiny.SCRIPT.encode()).encode()


def mount(source, target="m"):
    return f'{tiny.METRIC}[[mounts]]\nsource = "{source}"\ntarget = "{target}"\n'


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"run": "timeout = 5"}, "run.timeout: is not a known key"),
        ({"run": "timeout_seconds = -1"}, "run.timeout_seconds: Input should be greater than 0"),
        ({"steps": "[]"}, "run.steps"),
        ({"steps": "[{cwd = 'a'}]"}, "run.steps[1].run: is missing"),
        ({"run": 'outputs = ["../x"]'}, "run.outputs[1]: must be a relative path"),
        ({"run": 'image = "a.sif"\nbackend = "podman"'}, "use apptainer"),
        ({"run": "env = {REXBENCH_SEED = 1}"}, "is set by the evaluator"),
        ({"run": "network = true"}, "run.network: is not a known key"),
        ({"rest": ""}, "metrics: is missing"),
        ({"rest": tiny.METRIC * 2}, "two metrics have the name 'score'"),
        ({"rest": "[[metrics]]\nname = 'a'\nregex = 'a'"}, "metrics[1].regex: needs exactly one"),
        ({"rest": "[[metrics]]\nname = 'a'"}, "needs regex, json or column, or a [scorer]"),
        ({"rest": tiny.METRIC + "[limits]\nmemory = 512"}, "limits.memory: needs a unit"),
        ({"rest": tiny.METRIC + "[[variants]]\nname = 'v'"}, "changes nothing"),
        ({"rest": mount("data", "/etc")}, "mounts[1].target"),
        ({"rest": mount("private")}, "would put private files"),
        ({"rest": mount(".")}, "would put private files"),
        ({"rest": mount("/")}, "would put private files"),
        ({"rest": mount("../other")}, "leaves the task folder"),
        ({"run": "= 1"}, "line 4"),
    ],
)
def test_a_wrong_task_file_gets_a_message_that_names_the_key(tmp_path, options, message):
    with pytest.raises(TaskError, match=r"task\.toml") as error:
        tiny.make_task(tmp_path, **options)
    assert message in str(error.value)


@pytest.mark.parametrize(
    "targets", ['{"metrics": {"other": 2}}', '{"metrics": {"score": NaN}}', "[]", "{", ""]
)
def test_wrong_targets_are_refused(tmp_path, targets):
    task = tiny.make_task(tmp_path)
    (task.private / "targets.json").write_text(targets)
    with pytest.raises(TaskError, match=r"targets\.json"):
        task.digest()


@pytest.mark.parametrize(
    ("options", "changes"),
    [
        ({"files": {"instructions.md": "New", "paper/p.md": "New", "private/notes": "x"}}, False),
        ({"files": {"codebase/.git/HEAD": "x", "codebase/__pycache__/a.pyc": "x"}}, False),
        ({"files": {"codebase/Thumbs.db": "x", "codebase/._run.sh": "x"}}, False),
        ({"run": "# A comment\ndeterministic = true"}, False),
        ({"targets": {"metrics": {"score": [2.0]}, "calibration": {"seconds": 9}}}, False),
        ({"targets": {"metrics": {"score": 3}}}, True),
        ({"files": {"codebase/new": ""}}, True),
        ({"files": {"private/scorer/s.py": ""}}, True),
        ({"run": "timeout_seconds = 5"}, True),
        ({"gold": tiny.CORRECT}, True),
    ],
)
def test_the_digest_covers_what_affects_a_verdict(tmp_path, options, changes):
    plain = tiny.make_task(tmp_path / "a").digest()
    assert (tiny.make_task(tmp_path / "b", **options).digest() != plain) == changes


def test_the_order_of_keys_makes_no_new_version(tmp_path):
    first, second = (
        tiny.make_task(tmp_path / str(number), run=f"env = {{{keys}}}").digest()
        for number, keys in enumerate(["A = 1, B = 2", "B = 2, A = 1"])
    )
    assert first == second


def test_a_bundle_gives_back_the_same_task_and_always_the_same_bytes(tmp_path):
    task = tiny.make_task(tmp_path, rest=mount("./data/"), files={"data/é x": "1", "notes": "x"})
    (task.codebase / "run.sh").chmod(0o700)
    (task.codebase / "link").symlink_to("/nowhere")
    (task.codebase / "empty").mkdir()
    first, second = io.BytesIO(), io.BytesIO()
    bundle.pack(task, first)
    bundle.unpack(io.BytesIO(first.getvalue()), tmp_path / "copy")
    copy = load_task(tmp_path / "copy")
    bundle.pack(copy, second)
    assert copy.digest() == task.digest()
    assert first.getvalue() == second.getvalue()
    assert os.access(copy.codebase / "run.sh", os.X_OK)
    assert not (copy.folder / "notes").exists()


def test_a_kit_holds_the_public_part_at_one_hint_level(tmp_path):
    task = tiny.make_task(tmp_path, files={"codebase/.git/HEAD": "x", "paper/paper.md": "Paper"})
    (task.codebase / "link").symlink_to("../private/gold.patch")
    write_kit(task, HintLevel.HINTS, file := io.BytesIO())
    kit = zipfile.ZipFile(file)
    assert {name: kit.read(name).decode() for name in kit.namelist()} == {
        "tiny/instructions.md": "Print two.\n\n### Hints\nIn run.sh.\n",
        "tiny/paper/paper.md": "Paper",
        "tiny/codebase/run.sh": tiny.SCRIPT,
        "tiny/codebase/link": "../private/gold.patch",
    }


@pytest.mark.parametrize(
    "heading",
    ["### Hints", "## hints:", "**Hints**", "###Hints ###", "Hints\n-----", "# Hints (optional)"],
)
def test_hints_stay_out_of_the_default_level(heading):
    levels = split_instructions(f"Do it.\n{heading}\nSecret.\n### More detailed hints\n\n")
    assert levels[HintLevel.DEFAULT] == "Do it.\n"
    assert "Secret" in levels[HintLevel.HINTS]
    assert HintLevel.MORE_DETAILED_HINTS not in levels


def test_code_within_one_line_opens_no_fence_over_the_hints():
    levels = split_instructions("Run\n```bash run.sh```\n### Hints\nSecret:\n```\nx = 1\n```\n")
    assert "Secret" not in levels[HintLevel.DEFAULT]


@pytest.mark.parametrize("heading", ["### Hints", "## Hints", "### Hint:", "**Hints**"])
def test_hints_that_an_unclosed_fence_would_publish_are_reported(heading):
    levels = split_instructions(f"Run\n```\nbash run.sh\n{heading}\nSecret:\n```\nx = 1\n```\n")
    assert repr(heading) in misplaced_hints(levels)


@pytest.mark.parametrize(
    "code",
    ["1. ```bash\n   bash run.sh\n   ```\n", "- ~~~\n  a\n  ~~~\n", "> ```\n> a\n> ```\n"],
)
def test_code_in_a_list_or_a_quote_hides_no_hints(code):
    levels = split_instructions(f"{code}\n## Hints\nSecret:\n```python\nx = 2\n```\n")
    assert levels[HintLevel.DEFAULT] == code


@pytest.mark.parametrize(
    "line", ["Hints:", "> ### Hints", "<details><summary>Hints</summary>", "\x1b[1m## Hints\x1b[0m"]
)
def test_a_line_that_only_looks_like_the_heading_is_reported(line):
    assert "Hints" in misplaced_hints(split_instructions(f"Do it.\n\n{line}\nSecret.\n"))
    assert not misplaced_hints(split_instructions(f"Do it.\n```\n{line}\n```\nSo.\n"))


def test_a_fence_that_stays_open_to_the_end_hides_no_hints():
    assert "Secret" not in split_instructions("```\na\n# Hints\nSecret\n")[HintLevel.DEFAULT]


def test_code_is_no_heading_and_detailed_hints_never_move_down():
    task = "Do it.\n```sh\n# hint:\n```\nAll of it.\n"
    hints = "### Hints\nLook.\n"
    detailed = "### More detailed hints (step by step)\nFirst.\n**Hint:**\nSecond.\n"
    assert list(split_instructions(task + hints + detailed).values()) == [
        task,
        task + hints,
        task + hints + detailed,
    ]


@pytest.mark.parametrize(
    ("patch", "warnings"),
    [
        (tiny.CORRECT, []),
        (tiny.diff("run.sh", tiny.SCRIPT, None), ["runs run.sh, which does not exist"]),
        (tiny.diff("é.py", None, "x = 1\ndef f(:\n"), ["é.py, line 2, has a syntax error"]),
        (
            b"diff --git a/run.sh b/run.sh\nindex %b..1234567\n%b" % (SCRIPT_HASH, tiny.CORRECT),
            ["run.sh, the patch's last file, does not get the hash"],
        ),
    ],
)
def test_a_likely_crash_is_forecast(tmp_path, patch, warnings):
    task = tiny.make_task(tmp_path)
    found = forecast(task, task.apply(patch))
    assert all(part in line for part, line in zip(warnings, found, strict=True))


@given(st.lists(st.text("abc", max_size=12)), st.integers(0, 8), st.integers(1, 8))
def test_a_log_keeps_both_ends_however_it_is_fed(chunks, head, tail):
    log, whole = Log(head + tail, head=head), "".join(chunks)
    for chunk in chunks:
        log.feed(chunk.encode())
    gap = len(whole) - head - tail
    cut = f"{whole[:head]}\n[{gap} bytes left out]\n{whole[-tail:]}"
    assert log.text() == (cut if gap > 0 else whole)


def test_a_nul_in_the_instructions_is_found_before_a_database_meets_it(tmp_path):
    (tmp_path / "instructions.md").write_text("Do it.\nLike\0 this.\n")
    with pytest.raises(TaskError, match="NUL character in line 2"):
        read_text(tmp_path / "instructions.md")
