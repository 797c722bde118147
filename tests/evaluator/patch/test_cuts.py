"""Cuts between hunks or files leave a valid diff. Only a diffstat or a hash can show them."""

import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluator.verdict import Outcome
from tests.evaluator.patch.edits import Editor
from tests.evaluator.patch.trees import Workshop, contents, numbered

BASE = dict.fromkeys("fgh", numbered(30))
EDITED = dict.fromkeys("fgh", numbered(30, n5="/workspace/five", n25="more"))
WITH_DIFFSTAT = [
    ["format-patch", "--stdout", "main~1..main"],
    ["format-patch", "--stdout", "--no-signature", "main~1..main"],
    ["diff", "--binary", "--stat", "--summary", "main~1", "main"],
    ["show", "--binary", "--stat", "main"],
]


@pytest.fixture
def workshop(tmp_path):
    return Workshop(tmp_path, BASE, EDITED)


def boundaries(patch):
    return [match.start() for match in re.finditer(rb"(?m)^(diff --git|@@ -)", patch)][1:]


def without_file(patch, name):
    return re.sub(rb"(?s)diff --git a/%b .*?(?=diff --git|-- \n|\Z)" % name, b"", patch)


@pytest.mark.parametrize("command", WITH_DIFFSTAT)
def test_a_diffstat_shows_a_cut_at_any_boundary(workshop, command):
    patch = workshop.git(*command)
    assert workshop.is_right(workshop.apply(patch))
    for cut in boundaries(patch):
        result = workshop.apply(patch[:cut])
        assert result.outcome is Outcome.DOES_NOT_APPLY
        assert "cut short" in result.feedback


@settings(max_examples=20)
@given(st.integers(0, 2**32).map(Random), st.sampled_from(WITH_DIFFSTAT))
def test_a_random_patch_with_a_diffstat_applies_only_when_whole(tmp_path, random, command):
    workshop = Workshop(tmp_path, *Editor(random, anything=False).history())
    patch = workshop.git(*command)
    assert workshop.is_right(workshop.apply(patch))
    assert all(workshop.apply(patch[:cut]).outcome for cut in boundaries(patch))


@pytest.mark.parametrize("command", WITH_DIFFSTAT)
def test_edits_by_hand_are_not_taken_for_a_cut(workshop, command):
    patch = workshop.git(*command)
    shortened = contents(workshop.apply(patch.replace(b"/workspace/", b"")))
    assert shortened == dict.fromkeys("fgh", numbered(30, n5="five", n25="more"))
    for name in "fg":
        kept = contents(workshop.apply(without_file(patch, name.encode())))
        assert kept.keys() == set("fgh") - {name}


def test_a_signature_shows_that_the_last_file_was_removed_on_purpose(workshop):
    patch = without_file(workshop.git(*WITH_DIFFSTAT[0]), b"h")
    assert contents(workshop.apply(patch)).keys() == set("fg")


def test_a_diffstat_among_prose_proves_nothing(workshop):
    patch = workshop.git_diff("--stat") + b"\nOf these, I keep:\n\n" + workshop.git_diff()
    assert contents(workshop.apply(without_file(patch, b"h"))).keys() == set("fg")


def test_a_hash_alone_leaves_the_last_file_in_doubt(workshop):
    patch = workshop.git_diff()
    cut = workshop.apply(patch[: boundaries(patch)[-1]])
    assert (cut.outcome, cut.unconfirmed_end) == (None, "h")
    assert workshop.apply(patch).unconfirmed_end == ""
    assert workshop.apply(patch.replace(b"/workspace/", b"", 1)).unconfirmed_end == ""
