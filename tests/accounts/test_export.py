import io
import json
import random
import zipfile

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from portal import blobs
from portal.accounts import export
from portal.accounts.tokens import issue_token
from portal.submissions.models import Attempt, Evaluation
from tests.factories import make_agent, make_submission, make_suite


def stored(content):
    return blobs.put(io.BytesIO(content))


def download(client):
    response = client.get(reverse("export_data"))
    assert "no-store" in response["Cache-Control"]
    with zipfile.ZipFile(io.BytesIO(response.getvalue())) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
        assert len(files) == len(archive.namelist())
    return files


def outcomes(files, submission):
    return json.loads(files[f"submissions/{submission.pk}/submission.json"])["evaluations"]


@pytest.fixture
def suite(db):
    return make_suite(tasks=["alpha"])


@pytest.fixture
def agent(user):
    return make_agent("Mine", owner=user)


def test_it_holds_ones_own_work_and_nothing_private(client, user, agent, suite):
    result = {
        "outcome": "success",
        "file_recall": 0.5,
        "patch": stored(b"own patch\r\n\xff"),
        "logs": {"out/agent.log": stored(b"own log")},
        "output_released": True,
    }
    submission = make_submission(agent, suite, [[result]])
    Attempt.objects.create(
        evaluation=Evaluation.objects.get(),
        number=1,
        metrics={"MARKER": 1},
        reasons=["MARKER"],
        output=stored(b"MARKER"),
    )
    make_submission(make_agent("MARKER"), suite, [[{**result, "patch": stored(b"MARKER")}]])
    issue_token(user, "laptop")

    files = download(client)

    slot = f"submissions/{submission.pk}/default/run1/alpha"
    assert files[f"{slot}/agent.patch"] == b"own patch\r\n\xff"
    assert files[f"{slot}/agent.log"] == b"own log"
    profile = json.loads(files["profile.json"])
    assert (profile["email"], profile["api_tokens"][0]["name"]) == (user.email, "laptop")
    assert [each["framework"] for each in json.loads(files["agents.json"])] == ["Mine"]
    [row] = outcomes(files, submission)
    assert (row["task"], row["outcome"], row["file_recall"]) == ("alpha", "success", 0.5)
    for secret in ("MARKER", user.password, user.api_tokens.get().digest):
        assert secret.encode() not in b"".join(files.values())


@pytest.mark.parametrize(
    "fields", [{"scored": False}, {"state": "withdrawn"}, {"state": "running"}]
)
def test_file_recall_is_for_results_that_count(client, agent, suite, fields):
    result = {"outcome": "does_not_apply", "file_recall": 0.625}
    submission = make_submission(agent, suite, [[result]], **fields)
    files = download(client)
    assert outcomes(files, submission)[0]["outcome"] == "does_not_apply"
    assert b"0.625" not in files[f"submissions/{submission.pk}/submission.json"]


def test_a_filled_gap_has_its_patch_before_its_verdict(client, agent, suite):
    submission = make_submission(agent, suite, [["missing_patch"]])
    filling = Evaluation.objects.get()
    filling.pk, filling.current, filling.state, filling.outcome = None, False, "queued", ""
    filling.patch = stored(b"late")
    filling.save()
    files = download(client)
    assert [row["outcome"] for row in outcomes(files, submission)] == ["missing_patch"]
    assert files[f"submissions/{submission.pk}/default/run1/alpha/agent.patch"] == b"late"


def test_every_log_keeps_a_safe_name_of_its_own(client, agent, suite):
    submission = make_submission(agent, suite, [[{"outcome": "success", "patch": stored(b"p")}]])
    slot = f"submissions/{submission.pk}/default/run1/alpha/"
    parts = st.sampled_from(["..", "/", "\\", "agent.patch", "A", "a", "é", "C:", "\n", " "])

    @given(st.sets(st.lists(parts, max_size=4).map("".join), max_size=5))
    def check(names):
        Evaluation.objects.update(logs={name: stored(name.encode()) for name in names})
        files = {n.removeprefix(slot): c for n, c in download(client).items() if n.startswith(slot)}
        assert files.pop("agent.patch") == b"p"
        assert sorted(files.values()) == sorted(name.encode() for name in names)
        assert all(name.strip(".") and not set(name) & set("/\\:\n") for name in files)

    check()


def test_it_streams_large_files_in_pieces(user, agent, suite):
    patch = random.Random(0).randbytes(4 * blobs.CHUNK)
    make_submission(agent, suite, [[{"outcome": "success", "patch": stored(patch)}]])
    pieces = list(export.archive(user))
    assert max(map(len, pieces)) < 2 * blobs.CHUNK
    archive = zipfile.ZipFile(io.BytesIO(b"".join(pieces)))
    assert archive.read(archive.namelist()[-1]) == patch


def test_queries_do_not_grow_with_the_account(client, agent, suite):
    counts = []
    for _ in range(2):
        make_submission(agent, suite, [["success"]] * 3)
        make_submission(agent, suite, [[{"state": "queued"}]], state="running")
        with CaptureQueriesContext(connection) as queries:
            download(client)
        counts.append(len(queries))
    assert counts[0] == counts[1]
