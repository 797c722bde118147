import io
import json
from dataclasses import astuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from portal.uploads import limits
from portal.uploads.transcript import Turn, readable
from portal.uploads.usage import read_usage
from tests.uploads import logs
from tests.uploads.logs import LOGS

UNKNOWN = (None,) * 5
# Cost, prompt tokens, output tokens, turns and seconds.
EXPECTED = {
    "openhands": (1.25, 3000, 250, 2, 42),
    "aider": (0.0512, 13_200, 1840, 2, 33.5),
    "claude_code": (0.75, 10_000, 400, 7, 61.5),
    "atif": (2.0, 5000, 60, 3, 30),
    "mini_swe_agent": (0.3, None, None, 12, None),
}


@pytest.fixture
def usage(tmp_path):
    def usage(files, encoding="utf-8", newline="\n"):
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding, newline=newline)
        logs = [(f"alpha/{name}", io.BytesIO((tmp_path / name).read_bytes())) for name in files]
        return astuple(read_usage(logs))

    return usage


@pytest.mark.parametrize(
    "saved", [("utf-8", "\n"), ("utf-8", "\r"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
@pytest.mark.parametrize("kind", LOGS)
def test_each_format(kind, saved, usage):
    assert usage(LOGS[kind], *saved) == EXPECTED[kind]


def test_aider_counts_each_of_its_sessions_once(usage):
    assert usage({"chat.md": logs.AIDER_CHAT * 2}) == (0.1, 26_400, 3680, 4, None)


def test_atif_without_totals_sums_its_steps(usage):
    log = json.dumps({**logs.ATIF, "final_metrics": None})
    assert usage({"a.json": log}) == (0.5, 1000, 40, 2, 30)


def test_claude_code_among_other_output_or_as_one_array(usage):
    noisy = f"warning: old node\n{LOGS['claude_code']['agent.log']}{{cut sho"
    assert usage({"a.log": noisy}) == EXPECTED["claude_code"]
    assert usage({"a.json": json.dumps(logs.CLAUDE_CODE, indent=2)}) == EXPECTED["claude_code"]


def test_a_shell_script_may_quote_its_numbers(usage):
    log = '{"cost": "0.25", "duration": "90"}'
    assert usage({".aider.results.json": log}) == (0.25, None, None, None, 90)


def test_two_logs_of_the_same_work_do_not_add_up(usage):
    assert usage(LOGS["claude_code"] | LOGS["atif"]) == EXPECTED["atif"]


@pytest.mark.parametrize(
    "cost",
    ["0", "-1", "NaN", "Infinity", "1e999", "1e9", "9" * 400, "true", '"free"', "null", "[]"],
)
def test_a_cost_that_can_not_be_right_is_unknown(cost, usage):
    log = f'{{"type": "result", "total_cost_usd": {cost}, "num_turns": 3}}'
    assert usage({"a.jsonl": log}) == (None, None, None, 3, None)


@pytest.mark.parametrize(
    "text",
    ["", "Cost: $3", "{}", "[1]", "[" * 100_000, LOGS["openhands"]["run1.json"][:-40]],
    ids=range(6),
)
def test_an_unknown_or_broken_log_is_no_error(text, usage):
    assert usage({"a.json": text}) == UNKNOWN


def test_a_log_past_the_limit_is_not_read(usage, monkeypatch):
    monkeypatch.setattr(limits, "MAX_READ_LOG_BYTES", 100)
    assert usage(LOGS["atif"]) == UNKNOWN
    assert "too long" in readable("a.log", b"x" * 101)[-1].text


@pytest.mark.parametrize("kind", LOGS)
def test_each_format_reads_as_a_conversation(kind):
    name, text = next(iter(LOGS[kind].items()))
    turns = readable(name, text.encode())
    assert Turn("user", "Add smoothing.") in turns
    assert any(turn.role == "agent" for turn in turns)
    assert any("Done." in turn.text for turn in turns)
    if kind in ("openhands", "claude_code", "atif"):
        assert Turn("tool", "models.py") in turns
        assert any(turn.role == "agent" and "command: ls" in turn.text for turn in turns)


def test_any_other_log_reads_as_plain_text():
    assert readable("a.log", b"\x1b[31mred\x1b[0m\r\n<b>\xff") == [Turn("log", "red\n<b>\ufffd")]


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("type"), inner),
    max_leaves=3,
)


def spoil(value, data):
    if not isinstance(value, list | dict) or data.draw(st.integers(0, 9)) == 9:
        return data.draw(st.just(value) | anything)
    if isinstance(value, list):
        return [spoil(each, data) for each in value]
    return {key: spoil(each, data) for key, each in value.items()}


@given(
    st.sampled_from([logs.OPENHANDS, logs.CLAUDE_CODE, logs.ATIF, logs.MINI_SWE_AGENT]), st.data()
)
def test_any_value_anywhere_gives_sane_figures_and_text(usage, document, data):
    text = json.dumps(spoil(document, data))
    assert all(figure is None or 0 < figure < 2**31 for figure in usage({"a.json": text}))
    assert all(turn.text.encode() for turn in readable("a.json", text.encode()))
