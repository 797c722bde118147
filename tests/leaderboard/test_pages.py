import re
from dataclasses import replace

import pytest
from django.urls import reverse
from plotly import graph_objects

from leaderboard import paper
from leaderboard.selection import SORT_KEYS
from portal import revision
from portal.tasks.models import Suite
from tests.factories import make_agent, make_submission
from tests.leaderboard.helpers import OPUS, SONNET, entries, listings, row_ids

pytestmark = pytest.mark.django_db


def test_a_large_board_opens_without_hints_and_a_small_one_whole(client, suite):
    assert len(row_ids(client.get("/"))) == 14
    assert len(row_ids(client.get("/?hint_level=all"))) == 42
    agent = make_agent()
    for level in ("hints", "default"):
        make_submission(agent, suite, [["success", "crashed"]], level)
    assert row_ids(client.get("/?suite=toy")) == [f"{agent.pk}-default", f"{agent.pk}-hints"]


@pytest.mark.parametrize(
    ("filters", "count"),
    [
        ({}, 42),
        ({"hint_level": "hints"}, 14),
        ({"framework": "openhands"}, 21),
        ({"model": "o1"}, 6),
        ({"source": "evaluated"}, 0),
        ({"q": "sonnet  AIDER"}, 6),
        ({"q": "\0"}, 0),
        ({"framework": "", "hint_level": "", "source": "", "edition": ""}, 42),
    ],
)
def test_filters(client, filters, count):
    assert len(entries(client, "rexbench", **filters)) == count


def test_a_filter_does_not_change_a_rank(client):
    assert entries(client, "rexbench", framework="aider")[0]["rank"] == 5


def test_sorting_puts_unknown_values_last_both_ways(client):
    for sort in ("cost", "-cost"):
        costs = [entry["cost_usd"] for entry in entries(client, "rexbench", sort=sort)]
        assert costs == sorted(costs[:14], reverse=sort == "-cost") + [None] * 28
    for column in SORT_KEYS:
        assert 'aria-sort="descending"' in client.get("/", {"sort": f"-{column}"}).text


def test_a_column_that_no_entry_fills_is_left_out(client):
    def columns(**query):
        page = client.get("/", query).text
        head, first_row = re.findall(r"<tr.*?</tr>", page, re.DOTALL)[:2]
        assert len(re.findall("<t[hd]", head)) == len(re.findall("<t[hd]", first_row))
        return set(re.findall(r'id="sort-(\w+)"', head))

    assert set(SORT_KEYS) - columns() == {"date"}
    assert set(SORT_KEYS) - columns(hint_level="hints") == {"date", "cost"}
    assert "cost" in columns(hint_level="hints", sort="cost")


def test_a_task_keeps_its_tabs_at_a_hint_level_with_no_entries(client, suite):
    make_submission(make_agent(), suite, [["success", "crashed"]])
    page = client.get("/leaderboard/tasks/toy/alpha/?hint_level=hints").text
    assert "No entry matches" in page
    assert "hint_level=default" in page


def test_an_agents_page_shows_usage_only_if_some_is_known(client, suite):
    for usage, shown in (({}, False), ({"cost_usd": 0}, True)):
        agent = make_agent()
        make_submission(agent, suite, [[{"outcome": "success", **usage}] * 2])
        page = client.get(reverse("agent_results", args=[agent.pk])).text
        assert ("<dt>Cost</dt>" in page, "give no cost" in page) == (shown, not shown)


@pytest.mark.parametrize("query", ["hint_level=some", "sort=email", "edition=x", "source=me"])
def test_a_bad_filter_is_named(client, query):
    name = query.partition("=")[0]
    page, api = client.get(f"/?{query}"), client.get(f"/api/v1/leaderboard?{query}")
    assert (page.status_code, api.status_code) == (400, 422)
    assert f"“{name}”" in page.text
    assert name in api.text


@pytest.mark.parametrize(
    "address",
    [
        "/?suite=none",
        "/?suite=%00",
        "/?edition=9",
        "/api/v1/leaderboard?suite=none",
        "/leaderboard/agents/nobody/",
        f"/leaderboard/agents/{'9' * 30}/",
        "/leaderboard/tasks/rexbench/none/",
        "/leaderboard/compare/?a=none",
    ],
)
def test_what_does_not_exist_is_not_found(client, address):
    assert client.get(address).status_code == 404


def test_a_suite_with_no_entries_or_no_tasks_has_every_page(client, suite):
    Suite.objects.create(slug="bare", title="Bare").tasks.create(slug="alpha", title="Alpha")
    for address in listings("toy") + listings("bare"):
        assert client.get(address).status_code == 200, address
    assert "No results yet" in client.get("/?suite=toy").text
    assert "can’t evaluate here yet" in client.get("/?suite=bare").text


def test_every_link_leads_somewhere(client, suite):
    agent = make_agent()
    make_submission(agent, suite, [["success", "crashed"]] * 2)
    starts = [
        "/?suite=toy",
        reverse("about"),
        reverse("agent_results", args=[agent.pk]),
        reverse("task_results", args=["toy", "alpha"]),
        "/leaderboard/compare/?suite=toy",
    ]
    links = {
        (start.partition("?")[0] if link.startswith("?") else "") + link.replace("&amp;", "&")
        for start in starts
        for link in re.findall(r'<a [^>]*href="([/?][^"#]*)', client.get(start).text)
    }
    assert len(links) > 30
    for link in links:
        assert client.get(link).status_code in (200, 302), link


def test_the_table_says_which_gaps_are_real(client):
    page = client.get("/").text
    assert (page.count("Can’t tell <small>"), page.count("Yes <small>")) == (5, 8)
    assert "<b>5</b> <span>of 13 others" in page


@pytest.mark.parametrize(
    ("b", "words"),
    [
        (f"{OPUS}-default", "the same final success on every task"),
        (f"{SONNET}-default", "is 8.3 points ahead of OpenHands + Claude 4 Sonnet"),
        (f"{SONNET}-default", "too few tasks"),
        ("paper-aider-claude-4-5-opus-default", "the choice of tasks could explain"),
        ("paper-aider-o1-default", "unlikely to be chance"),
        (f"{OPUS}-hints", "(hints) is 20.0 points ahead"),
    ],
)
def test_head_to_head_in_plain_words(client, b, words):
    query = {"a": f"{OPUS}-default", "b": b}
    assert words in client.get("/api/v1/leaderboard/compare", query).json()["sentence"]
    assert words in client.get("/leaderboard/compare/", query).text


def test_the_papers_error_bar_needs_two_runs(client, suite):
    runs = [["success", "success"]] + [["success", "crashed"]] * 3
    make_submission(make_agent(), suite, runs)
    make_submission(make_agent(), suite, [["crashed"] * 2])
    intervals = [entry["final_success_interval"] for entry in entries(client, interval="runs")]
    assert intervals == [[0.375, 0.875], None]
    assert "±2 SE across runs" in client.get("/?suite=toy").text
    assert "±2 SE across runs" not in client.get("/").text


def test_every_figure_is_one_that_plotly_knows(client, suite):
    usage = {"cost_usd": 0, "agent_seconds": 9}
    make_submission(make_agent(), suite, [[{"outcome": "success", **usage}, "timeout"]])
    evaluated = client.get("/leaderboard/figures.json?suite=toy&interval=runs").json()
    assert len(evaluated) == 9
    for figure in [*evaluated.values(), *client.get("/leaderboard/figures.json").json().values()]:
        assert graph_objects.Figure(data=figure["data"], layout=figure["layout"]).data


def test_a_thousand_entries_are_paged_and_their_charts_follow(client, monkeypatch):
    many = [
        replace(entry, agent=replace(entry.agent, key=f"{entry.agent.key}-{n}", framework=f"F{n}"))
        for n in range(24)
        for entry in paper.entries()
    ]
    monkeypatch.setattr(paper, "entries", lambda: many)
    revision.bump()
    first, second = (client.get("/", {"hint_level": "all", "page": page}) for page in (1, 2))
    assert len({*row_ids(first), *row_ids(second)}) == 50
    assert "26–50 of 1008" in second.text
    assert "Other frameworks" in second.text
    figures = client.get("/leaderboard/figures.json?hint_level=all&page=2").json()
    assert len(figures["metrics"]["data"][0]["x"]) == len(figures["tasks"]["data"][0]["z"]) == 25
    frontier, points = figures["cost"]["data"]
    assert (len(frontier["x"]), len(points["x"])) == (5, 14 * 24)
    assert row_ids(client.get("/?hint_level=all&page=999"))
