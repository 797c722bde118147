import pytest

from portal.submissions.models import Evaluation
from tests import factories, tiny
from tests.submissions.researcher import with_logs
from tests.uploads.layouts import Upload

pytestmark = pytest.mark.usefixtures("toy")
SENT = {"run1/alpha": tiny.CORRECT, "run2/alpha": tiny.WRONG}
STALE = tiny.diff("run.sh", "not there\n", "text\n")


@pytest.fixture
def write(tmp_path):
    return lambda patches, name="out": Upload(with_logs(patches)).write(tmp_path / name)


@pytest.fixture
def gappy(rexbench, write):
    names = ("--suite", "toy", "--agent", "Script", "--model", "Big 1")
    return rexbench("submit", write(SENT), *names, "--yes", "--json").json["id"]


def outcomes(submission):
    return {(each["task"], each["run"]): each["outcome"] for each in submission["evaluations"]}


def test_the_same_folder_once_complete_fills_the_gaps_alone(rexbench, gappy, write):
    more = {"run1/beta": tiny.CRASHING, "run2/beta": tiny.CORRECT, "run2/alpha": tiny.CORRECT}
    folder = write(more)
    rexbench("fill", gappy, folder, "--yes")
    factories.drain()
    assert outcomes(rexbench("status", gappy, "--json").json) == {
        ("alpha", 1): "success",
        ("alpha", 2): "wrong_result",
        ("beta", 1): "crashed",
        ("beta", 2): "success",
    }
    assert "lacks no patch" in rexbench("fill", gappy, folder, "--yes", exits=1).stderr


def test_a_patch_that_can_only_fail_does_not_use_up_the_try(rexbench, gappy, write):
    folder = write({"run1/beta": STALE, "run2/beta": tiny.CORRECT}, "late")
    first = rexbench("fill", gappy, folder, "--yes", "--json", exits=1)
    assert "Turned down: run1/beta.patch" in first.stderr
    assert [outcomes(first.json)["beta", run] for run in (1, 2)] == ["missing_patch", None]
    second = rexbench("fill", gappy, folder, "--yes", "--even-if-failing", "--json")
    assert outcomes(second.json)["beta", 1] == "does_not_apply"


def test_nothing_is_sent_unasked_or_to_another_run(rexbench, gappy, write):
    folder = write({"run2/beta": tiny.CORRECT})
    assert "Fill in 1 gap?" in rexbench("fill", gappy, folder, answer="n\n", exits=1).stderr
    part = rexbench("fill", gappy, folder / "run2", "--yes", exits=1)
    assert "lacks the submission's run 1" in part.stderr
    assert "logs" in rexbench("fill", gappy, folder / "run2/beta.patch", "--yes", exits=1).stderr
    assert not Evaluation.objects.exclude(replaces=None).exists()


def test_a_gap_with_two_patches_stays_open(rexbench, gappy, write):
    late = {"run1/beta": tiny.CORRECT, "run2/beta/a": tiny.CRASHING, "run2/beta/b": tiny.WRONG}
    filled = rexbench("fill", gappy, write(late), "--yes", "--json", exits=1).json
    assert [outcomes(filled)["beta", run] for run in (1, 2)] == [None, "missing_patch"]
