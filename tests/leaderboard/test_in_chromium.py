"""The pages as a visitor uses them. The `page` fixture fails a test on any console error."""

import csv
import struct
from itertools import combinations
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from leaderboard import paper
from portal.submissions.models import Agent
from tests.factories import make_agent, make_submission, make_suite, make_user
from tests.leaderboard.helpers import OPUS, SONNET

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def patience():
    expect.set_options(timeout=30_000)


@pytest.fixture
def visit(page, live_server):
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    def visit(address):
        page.goto(live_server.url + address)
        drawn(page)

    yield visit
    assert [url for url in requests if not url.startswith((live_server.url, "blob:"))] == []


def drawn(page):
    expect(page.locator(".chart:not(:has(.main-svg))")).to_have_count(0)


def traces(page, name):
    expect(page.locator(f"#chart-{name} .main-svg").first).to_be_attached()
    return page.locator(f"#chart-{name}").evaluate("chart => chart.data")


def rows(page):
    return page.locator("#entries tbody tr")


def check_with_axe(page):
    violations = Axe().run(page, context={"exclude": [".chart > *"]}).response["violations"]
    assert [
        (violation["id"], violation["nodes"][0]["html"])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
    ] == []


def printed(name, **wanted):
    return [line for line in paper.read(name) if wanted.items() <= line.items()]


def result(outcome, cost):
    return {"outcome": outcome, "cost_usd": cost, "agent_seconds": 100 / cost}


@pytest.fixture
def evaluated():
    suite = make_suite()
    strong = [[result("success", 4)] * 2] + [[result("success", 4), result("wrong_result", 4)]] * 3
    weak = [[result("success", 1), result("timeout", 1)], [result("crashed", 1)] * 2]
    make_submission(make_agent("Strong"), suite, strong, verified=True)
    make_submission(make_agent("Weak", sample=True), suite, weak, finished_at="2026-01-01T00:00Z")
    return suite


def test_the_charts_plot_the_papers_numbers_and_shift_nothing(page, visit):
    page.add_init_script(
        """window.shifted = 0;
        new PerformanceObserver(list => {
            if (window.Plotly) for (const shift of list.getEntries()) window.shifted += shift.value;
        }).observe({type: "layout-shift"})"""
    )
    page.set_viewport_size({"width": 1280, "height": 5000})
    visit("/")
    assert page.evaluate("shifted") == 0
    names = [name.split(" + ") for name in rows(page).locator("th > a").all_inner_texts()]
    assert page.locator("#chart-metrics .ytick").all_text_contents() == list(map(" + ".join, names))
    agents = [{"agent": agent, "model": model} for agent, model in names]

    def column(table, name, hint_level="default"):
        lines = (printed(table, hint_level=hint_level, **agent)[0] for agent in agents)
        return pytest.approx([float(line[name]) for line in lines], abs=0.0051)

    bars = traces(page, "metrics")
    for trace in bars:
        assert trace["x"] == column("summary.csv", trace["meta"])
    final, whiskers = bars[0]["x"][0], bars[0]["error_x"]
    ends = (final - whiskers["arrayminus"][0], final + whiskers["array"][0])
    assert ends == pytest.approx((0.24, 0.65), abs=0.005)
    colours = set(zip((agent for agent, _ in names), bars[0]["marker"]["color"], strict=True))
    assert len(colours) == len({colour for _, colour in colours}) == 2

    for trace in traces(page, "hints")[1:]:
        assert trace["x"] == column("summary.csv", "final_success", trace["meta"])
    shares = [trace["x"][0] for trace in traces(page, "shares")]
    assert shares == pytest.approx([25 / 60, 17 / 60, 18 / 60])
    assert traces(page, "tasks")[0]["z"] == [
        [
            float(line["final_success"])
            for line in printed("per_task.csv", hint_level="default", **a)
        ]
        for a in agents
    ]
    frontier, points = traces(page, "cost")
    assert points["x"] == column("usage.csv", "cost_usd")
    assert frontier["x"] == [0.02, 0.03, 0.2, 0.37, 1.34]
    assert traces(page, "time")[1]["x"] == column("usage.csv", "duration_s")
    [tasks] = traces(page, "difficulty")
    othello = tasks["text"].index("Othello")
    assert (tasks["x"][othello], tasks["y"][othello]) == (8, pytest.approx(0.5))
    check_with_axe(page)


@pytest.mark.parametrize(("width", "fewest"), [(1280, 12), (375, 8)])
def test_no_tasks_label_covers_another(page, visit, width, fewest):
    page.set_viewport_size({"width": width, "height": 800})
    visit("/")
    boxes = page.locator("#chart-difficulty .textpoint text").evaluate_all(
        "labels => labels.map(label => label.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) >= fewest
    for one, other in combinations(boxes, 2):
        across = min(one["right"], other["right"]) - max(one["left"], other["left"])
        down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
        assert min(across, down) < 4  # A box has a margin around its letters.


def test_each_filter_moves_the_table_the_charts_and_the_address(page, visit):
    def shows(count, in_address):
        page.wait_for_url(lambda url: in_address in url)
        expect(rows(page)).to_have_count(count)
        cells = page.locator("#entries [data-metric=final_success]").all_inner_texts()
        assert [f"{x:.1%}" for x in traces(page, "metrics")[0]["x"]] == cells

    visit("/?q=claude")
    page.get_by_role("link", name="All 18").click()
    shows(18, "hint_level=all")
    page.get_by_label("Framework").first.select_option("OpenHands")
    shows(9, "framework=OpenHands")
    page.get_by_role("searchbox").press("End")
    page.keyboard.type(" sonnet")
    shows(6, "sonnet")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.locator("#model").select_option("Claude 4 Sonnet")
    shows(3, "model=Claude")
    page.get_by_role("link", name="Recall", exact=True).press("Enter")
    shows(3, "sort=-file_recall")
    expect(page.locator("[data-metric=file_recall]")).to_have_text(["89.0%", "83.0%", "76.0%"])
    expect(page.locator("#sort-file_recall")).to_be_focused()

    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    lines = csv.DictReader(Path(download.value.path()).read_text().splitlines())
    assert [line["file_recall"] for line in lines] == ["0.89", "0.83", "0.76"]

    page.locator("#source").select_option("verified")
    expect(page.get_by_text("No entry matches")).to_be_visible()
    page.go_back()
    shows(3, "sort=-file_recall")
    expect(page.get_by_role("searchbox")).to_have_value("claude sonnet")


def test_evaluated_entries_their_charts_and_the_way_to_a_cell(page, visit, evaluated):
    page.emulate_media(color_scheme="dark")
    visit("/?q=opus")
    page.get_by_role("link", name="Toy").click()
    expect(rows(page)).to_have_count(2)
    expect(rows(page).last).to_contain_text("sample")
    assert {trace["name"]: trace["x"] for trace in traces(page, "outcomes")} == {
        "Success": [0.625, 0.25],
        "Wrong result": [0.375, 0],
        "Crashed": [0, 0.5],
        "Timeout": [0, 0.25],
    }
    records = traces(page, "history")[0]
    assert (records["x"][0], records["y"][:2]) == ("2026-01-01 00:00:00", [0.25, 0.625])
    assert traces(page, "time")[0]["x"] == [25]
    assert traces(page, "difficulty")[0]["x"] == [10, 10]
    check_with_axe(page)

    page.get_by_role("link", name="±2 SE across runs").click()
    expect(rows(page).first).to_contain_text("38–88%")
    assert traces(page, "metrics")[0]["error_x"]["array"][0] == 0.25

    page.get_by_role("link", name="Execution success").click()
    expect(page.locator("#metric-2")).to_have_attribute("aria-current", "true")
    assert traces(page, "tasks")[0]["z"] == [[1, 1], [0.5, 0]]
    drawn(page)
    cells = page.locator("#chart-tasks .nsewdrag")
    box = cells.bounding_box()
    cells.click(position={"x": box["width"] * 0.75, "y": box["height"] * 0.75}, force=True)
    expect(page.locator("h1")).to_contain_text("Weak + Model")
    expect(page.locator("tr:target")).to_contain_text("Beta")
    expect(page.locator("tr:target")).to_contain_text("1 crashed 1 timeout")


def test_head_to_head_and_the_other_pages_on_a_phone(page, visit):
    page.set_viewport_size({"width": 375, "height": 800})
    visit("/leaderboard/compare/?b=paper-aider-o1-default")
    page.get_by_label("Entry B").select_option(f"{SONNET}-default")
    expect(page.locator("#wins, #ties, #losses, #p-value")).to_have_text(
        ["4", "7", "1", "p = 0.3125"]
    )
    assert [sum(trace["x"]) for trace in traces(page, "pair")] == pytest.approx([5, 4])
    check_with_axe(page)
    for address in (f"/leaderboard/agents/{OPUS}/", "/leaderboard/tasks/rexbench/cogs/", "/about/"):
        visit(address)
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        check_with_axe(page)


def test_names_stay_text_in_the_table_the_charts_and_saved_images(page, visit):
    name, model = '<a href="/x">A</a>', "<b>B</b>%{x}$x$"
    agent = make_agent(name, model, make_user(name="<img src=x>"))
    make_submission(agent, make_suite(), [[result("success", 1)] * 2])
    visit("/?suite=toy")
    expect(rows(page).locator("th > a")).to_have_text(f"{name} + {model}")
    for chart in ("metrics", "hints", "shares", "tasks", "outcomes"):
        expect(page.locator(f"#chart-{chart} .ytick")).to_have_text(f"{name} + {model}")
    expect(page.locator("#chart-cost .textpoint")).to_have_text(model)
    page.locator("#chart-metrics .point path").first.hover(force=True)
    expect(page.locator("#chart-metrics .hovertext")).to_contain_text(f"{name} + {model}")
    expect(page.locator(".chart a, main img")).to_have_count(0)

    def save(kind):
        with page.expect_download() as download:
            page.get_by_label(f"Save “The three metrics” as {kind}").click()
        return Path(download.value.path()).read_bytes()

    image = save("SVG").decode()
    assert "The three metrics" in image
    assert "<a " not in image.replace('data-unformatted="<a ', "")
    assert struct.unpack(">4s8xI", save("PNG")[4:20])[1] == 2200


def test_sample_agents_arrive_without_a_reload(page, visit):
    suite = make_suite()
    first, second = (
        make_submission(make_agent(sample=True), suite, [["success", "crashed"]], state="running")
        for _ in range(2)
    )
    visit("/?q=nothing")
    page.get_by_role("link", name="Watch them arrive").click()
    expect(page.get_by_role("status")).to_contain_text("2 sample submissions are being evaluated")
    page.evaluate("window.loadedOnce = true")
    for count, submission in enumerate((first, second), 1):
        submission.state = "finished"
        submission.save()
        expect(rows(page)).to_have_count(count)
        assert traces(page, "metrics")[0]["x"] == [0.5] * count
    expect(page.get_by_role("status")).to_have_count(0)
    assert page.evaluate("loadedOnce")


def test_a_tap_on_a_bar_shows_its_numbers(browser, live_server):
    with browser.new_context(has_touch=True, viewport={"width": 375, "height": 800}) as context:
        page = context.new_page()
        page.goto(f"{live_server.url}/leaderboard/agents/{OPUS}/")
        page.locator("#chart-metrics .point path").nth(1).tap(force=True)
        expect(page.locator("#chart-metrics .hovertext")).to_contain_text("Final success: 61.7%")
        assert "?" not in page.url


def test_a_filter_that_fails_leaves_no_old_results_on_show(browser, live_server, evaluated):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{live_server.url}/leaderboard/compare/?suite=toy")
        Agent.objects.update(published=False)
        make_submission(make_agent(), evaluated, [["success"] * 2])
        page.get_by_label("Entry B").select_option(index=0)
        expect(page.locator("h1")).to_have_text("There is no such page")


def test_the_table_works_without_javascript(browser, live_server):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(live_server.url)
        page.locator("#framework").select_option("aider")
        page.get_by_role("button", name="Filter").click()
        expect(rows(page)).to_have_count(7)
        page.get_by_role("link", name="Cost").click()
        expect(rows(page).first).to_contain_text("$0.02")


def test_the_api_docs_load_from_this_site_alone(page, visit):
    visit("/api/v1/docs")
    expect(page.locator('[data-path="/api/v1/leaderboard"]')).to_be_visible()
