"""The account and task pages in a browser, each checked by axe."""

import zipfile

import pytest
from playwright.sync_api import expect

from evaluator.instructions import split_instructions
from evaluator.task import STARTER
from tests.accounts.helpers import code_for
from tests.factories import PASSWORD, make_suite
from tests.submissions.researcher import serious_faults


@pytest.fixture(autouse=True)
def _patient():
    expect.set_options(timeout=30_000)


def check(page, heading):
    expect(page.get_by_role("heading", level=1)).to_have_text(heading)
    assert serious_faults(page) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def press(page, name):
    page.get_by_role("main").get_by_role("button", name=name).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def test_from_signing_up_to_deleting_the_account(page, live_server, settings):
    settings.DEMO = True
    page.goto(f"{live_server.url}/accounts/signup/")
    page.get_by_label("Name or team").fill("Ada")
    page.get_by_label("Email").fill("ada@example.org")
    page.get_by_label("Password").fill("password")
    press(page, "Sign up")
    expect(page.get_by_text("This password is too common")).to_be_visible()
    check(page, "Sign up")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign up")
    follow(page, "Open the confirmation link")
    press(page, "Confirm")
    expect(page.get_by_role("link", name="Sign out")).to_be_visible()

    page.goto(f"{live_server.url}/accounts/")
    check(page, "Profile")
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 740})
    follow(page, "API tokens")
    page.get_by_label("Name").fill("laptop")
    press(page, "Make a token")
    expect(page.locator("#new-token")).to_contain_text("rxb_")
    check(page, "API tokens")

    follow(page, "Two-factor")
    follow(page, "Activate")
    check(page, "Confirm that it’s you")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Confirm")
    check(page, "Activate authenticator app")
    secret = page.get_by_label("Authenticator secret").input_value()
    page.get_by_label("Authenticator code").fill(code_for(secret))
    press(page, "Activate")
    assert len(page.locator("pre").inner_text().split()) == 10

    follow(page, "Your data")
    with page.expect_download() as download:
        follow(page, "Download your data")
    assert b"ada@example.org" in zipfile.ZipFile(download.value.path()).read("profile.json")
    follow(page, "Delete my account…")
    check(page, "Delete your account")
    press(page, "Delete my account for good")
    expect(page.get_by_text("Your account is deleted")).to_be_visible()
    check(page, "Sign in")


def test_reading_a_task_and_its_hints(page, live_server):
    folder = STARTER / "kneser-ney"
    make_suite("starter", [folder.name], hints_public=True, gold_public=True).tasks.update(
        instructions=split_instructions((folder / "instructions.md").read_text()),
        paper=(folder / "paper/paper.md").read_text(),
    )
    page.goto(f"{live_server.url}/tasks/")
    check(page, "Tasks")
    follow(page, "Kneser-Ney")
    check(page, "Kneser-Ney")
    expect(page.get_by_text("jelinek_mercer")).to_have_count(0)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 740})
    follow(page, "Hints")
    expect(page.get_by_text("jelinek_mercer")).to_be_visible()
    check(page, "Kneser-Ney")
