"""From starting a round to the calibration page, in Chromium."""

import re

from playwright.sync_api import expect

from rating.models import Rating
from rounds.providers.scripted import writes
from tests.team.conftest import PACK, solver


def test_a_round_is_started_chosen_revealed_rated_and_calibrated(page, new_page, endpoint):
    endpoint.models["meticulous"] = solver()
    endpoint.models["slapdash"] = writes({"solution.py": "def split_bill(*_):\n    return {}\n"})
    page.get_by_role("link", name="Start a round").click()
    page.get_by_label("Pack", exact=True).select_option(PACK)
    page.get_by_label("Models", exact=True).fill("openai:meticulous\nopenai:slapdash\n" * 2)
    page.get_by_role("button", name="Start").click()

    choices = page.get_by_role("button", name=re.compile("Choose [A-D]"))
    expect(choices).to_have_count(2, timeout=120_000)
    assert not re.search(r"meticulous|slapdash|\$0\.5", page.content())
    page.on("dialog", lambda dialog: dialog.accept())
    choices.first.click()
    expect(page.locator("main")).to_contain_text("openai:meticulous")
    expect(page.locator("main")).to_contain_text("$0.5")

    page.get_by_role("button", name="Send to a study").click()
    tabs = page.get_by_role("navigation", name="This study")
    tabs.get_by_role("link", name="Raters").click()
    page.get_by_role("button", name=re.compile("invite link")).click()
    invite = page.locator(".copy input").input_value()
    for _ in range(2):
        rate_everything(new_page(), invite)
    assert Rating.objects.filter(rater__kind="human").count() == 8

    tabs.get_by_role("link", name="Calibration").click()
    expect(page.locator(".answer")).to_contain_text(re.compile("cannot", re.IGNORECASE))
    expect(page.locator("main")).to_contain_text(re.compile("hidden check", re.IGNORECASE))
    expect(page.locator("main")).to_contain_text("n\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}4")


def rate_everything(tab, invite):
    tab.goto(invite)
    tab.get_by_text("Accept the invite").click()
    tab.get_by_text("Start rating").click()
    tab.wait_for_load_state()
    for position in range(1, 5):
        expect(tab.locator("h1")).to_contain_text(f"{position} of 4")
        assert not re.search("meticulous|slapdash", tab.content())
        tab.keyboard.press("2" if "return {}" in tab.locator("main").text_content() else "1")
    expect(tab.locator("h1")).to_contain_text("Finished")
