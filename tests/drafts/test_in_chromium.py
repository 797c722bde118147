import pytest
from playwright.sync_api import expect

from portal.drafts.models import Draft
from portal.drafts.problems import problems_in
from portal.drafts.review import review
from portal.submissions.checks import check_patches
from portal.submissions.models import Agent, Submission
from tests import factories, tiny
from tests.submissions.researcher import serious_faults, with_logs
from tests.uploads.layouts import LAYOUTS, PACKINGS, Upload, as_zip

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def page(page, live_server, me, suite):
    me.sign_in(page, live_server)
    page.set_default_timeout(60_000)
    expect.set_options(timeout=60_000)
    return page


def open_upload_page(page, live_server):
    page.goto(f"{live_server.url}/submit/")
    page.wait_for_selector("form[data-stage=ready]")


def payload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def drop(page, *paths):
    """As the desktop does it, so that the page gets real folders to walk."""
    box = page.locator(".target").bounding_box()
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        event = {"type": step, "x": box["x"] + 20, "y": box["y"] + 20, "data": data}
        session.send("Input.dispatchDragEvent", event)


def slots(page, folder=""):
    page.wait_for_url("**/drafts/*/")
    reviewed = review(Draft.objects.get(pk=page.url.split("/")[-2]), seconds=0)
    assert problems_in(reviewed) == []
    return {
        tuple(patch.place): (
            patch.name.removeprefix(folder),
            {log.name.removeprefix(folder) for log in patch.logs},
        )
        for patch in reviewed.patches
    }


def test_every_layout_gives_its_slots_dropped_or_zipped(page, live_server, tmp_path):
    for number, build in enumerate(LAYOUTS.values()):
        upload = build()
        open_upload_page(page, live_server)
        drop(page, upload.write(tmp_path / str(number) / "work"))
        assert slots(page, "work/") == upload.slots
        expect(page.locator("#grid a")).to_have_count(len(upload.slots))

        open_upload_page(page, live_server)
        page.set_input_files("#files", payload("work.zip", PACKINGS["explorer"](upload.files)))
        assert slots(page) == upload.slots


def test_a_chosen_folder_and_a_dropped_one_of_many_files(page, live_server, tmp_path):
    upload = LAYOUTS["aider"]()
    open_upload_page(page, live_server)
    page.set_input_files("#folder", upload.write(tmp_path / "work"))
    assert slots(page, "work/") == upload.slots

    # Chromium lists a folder a hundred entries at a time.
    upload = Upload()
    for run in range(1, 121):
        patch = tiny.diff("run.sh", "old\n", f"{run}\n")
        upload.add("alpha", patch, f"alpha_run{run}.patch", run=run)
    open_upload_page(page, live_server)
    drop(page, upload.write(tmp_path / "many"))
    assert slots(page, "many/") == upload.slots


def test_from_a_bad_archive_to_a_published_agent(page, live_server, monkeypatch):
    # One check in each request, so that the draft has to fill in.
    monkeypatch.setattr(
        "portal.drafts.review.check_patches",
        lambda pairs, seconds: check_patches(pairs, seconds and 0.001),
    )
    files = with_logs({"alpha": tiny.CORRECT}) | with_logs({"mystery": tiny.WRONG})
    files |= with_logs({"hints/alpha": tiny.diff("run.sh", "other\n", "text\n")})
    files |= with_logs({"hints/beta": tiny.CRASHING})
    open_upload_page(page, live_server)
    page.set_input_files("#files", payload("work.zip", as_zip(files)[:-30]))
    expect(page.get_by_role("alert")).to_contain_text("work.zip")
    assert serious_faults(page) == []

    page.set_input_files("#files", payload("work.zip", as_zip(files)))
    page.get_by_label("Agent framework").fill("Typed while it polls")
    grid = page.locator("#grid a")
    expect(grid).to_have_text(["Applies", "Does not apply", "No patch", "Applies"])
    expect(page.locator("#findings")).to_contain_text("run.sh")
    expect(page.locator("#cautions")).to_contain_text("1 patch can’t be run")
    expect(page.locator("#poll")).to_have_count(0)
    expect(page.get_by_label("Agent framework")).to_have_value("Typed while it polls")
    assert serious_faults(page) == []

    page.get_by_label("Task", exact=True).select_option("beta")
    page.get_by_role("button", name="Place").click()
    expect(grid).to_have_text(["Applies", "Does not apply", "Applies", "Applies"])
    grid.nth(1).click()
    page.get_by_label("Patch", exact=True).set_input_files(payload("mended", tiny.CORRECT))
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("heading", name="Applies")).to_be_visible()
    assert serious_faults(page) == []

    page.get_by_role("link", name="Back to the draft").click()
    page.get_by_label("Agent framework").fill("<b>Bold</b>")
    page.get_by_label("Backbone model").fill("Model")
    page.get_by_role("button", name="Submit for evaluation").dblclick()
    expect(grid).to_have_text(["Queued"] * 4)
    expect(page.locator("#progress")).to_contain_text("No worker")
    page.evaluate("window.neverReloaded = true")
    factories.drain()
    expect(grid).to_have_text(["Success", "Success", "Wrong result", "Crashed"])
    expect(page.locator("#poll")).to_have_count(0)
    expect(page.get_by_role("heading", level=1)).to_have_text("<b>Bold</b> + Model")
    assert page.evaluate("window.neverReloaded")
    assert Submission.objects.count() == 1

    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_role("heading", name="This agent is public")).to_be_visible()
    assert Agent.objects.get().published
    assert serious_faults(page) == []


def test_a_draft_points_out_copies_of_a_run(page, live_server):
    open_upload_page(page, live_server)
    page.set_input_files("#files", [payload(f"alpha_run{n}.patch", tiny.CORRECT) for n in (1, 2)])
    expect(page.get_by_text("have the very same patches")).to_be_visible()


def test_discarding_a_draft_asks_first(page, live_server):
    open_upload_page(page, live_server)
    page.set_input_files("#files", payload("alpha.patch", tiny.CORRECT))
    page.get_by_role("button", name="Discard…").click()
    expect(page.get_by_role("button", name="Keep it")).to_be_focused()
    assert serious_faults(page) == []
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert Draft.objects.exists()

    page.goto(f"{live_server.url}/submissions/")
    page.get_by_role("button", name="Discard…").click()
    page.get_by_role("button", name="Discard it").click()
    expect(page.get_by_text("The draft is discarded")).to_be_visible()
    assert not Draft.objects.exists()


def test_too_many_files_are_refused_before_anything_is_sent(page, live_server):
    open_upload_page(page, live_server)
    page.locator("[data-part=limits]").evaluate("limits => limits.dataset.maxFiles = 1")
    page.set_input_files("#files", [payload(f"{task}.patch", b"") for task in ("alpha", "beta")])
    expect(page.get_by_role("alert")).to_contain_text("too many files")
    assert not Draft.objects.exists()


def test_the_form_works_without_scripts(browser, live_server, me, suite):
    upload = LAYOUTS["task_folders"]()
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        me.sign_in(page, live_server)
        page.goto(f"{live_server.url}/submit/")
        page.set_input_files("#files", payload("work.zip", as_zip(upload.files)))
        page.get_by_role("button", name="Upload").click()
        assert slots(page) == upload.slots
