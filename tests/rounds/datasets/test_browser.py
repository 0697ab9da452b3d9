import json
import re

from playwright.sync_api import expect

from rating.models import Invite, Rating
from tests.browser import accessibility_faults
from tests.rounds.datasets.conftest import SUMS

PHONE = {"width": 360, "height": 740}


def sound(page, folder, name):
    """It fits a phone and axe finds nothing. The pictures are for whoever changes the page."""
    wide = page.viewport_size
    page.screenshot(path=folder / f"{name}.png", full_page=True)
    page.set_viewport_size(PHONE)
    page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")
    page.screenshot(path=folder / f"{name}-phone.png", full_page=True)
    page.set_viewport_size(wide)
    assert not accessibility_faults(page)


def test_a_spreadsheet_becomes_a_comparison_then_ratings_then_an_audit(
    page, new_page, sums, endpoint, tmp_path
):
    def judge(asked):
        passes = "It is 10." not in asked.text or "5+5" in asked.text
        return json.dumps({"correct": {"reasoning": "", "verdict": "pass" if passes else "fail"}})

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    endpoint.models["judge"] = judge
    (table := tmp_path / "My sums.csv").write_text(SUMS)
    page.goto("/")
    page.get_by_role("link", name="Start from a spreadsheet").click()
    page.get_by_label("Table").set_input_files(table)
    press("Upload")
    page.wait_for_load_state()
    page.locator("[name=prompt1-text]").fill("Work out {{question}}, please.")
    expect(page.locator("#preview")).to_contain_text("Work out 1+1, please.")
    expect(page.locator("[name=grader1-rubric]")).to_be_hidden()
    page.locator("[name=grader1-type]").select_option("judge")
    page.locator("[name=grader1-rubric]").fill("The sum is right.")
    page.locator("[name=grader1-model]").fill("openai:judge")
    page.locator("[name=models]").fill("openai:right\nopenai:small")
    sound(page, tmp_path, "workbench")
    page.get_by_role("button", name="Try five cases").dblclick()
    expect(page.get_by_role("heading", name="Every output")).to_be_visible()
    sound(page, tmp_path, "trial")
    press("Run all 12 cases")
    expect(page.locator(".answer")).to_contain_text("openai:right")
    expect(page.get_by_role("heading", name="Every output")).to_be_hidden()
    expect(page.locator("#next")).to_be_visible()
    assert sum(asked.model != "judge" for asked in endpoint.requests) == 24
    comparison = page.url
    sound(page, tmp_path, "run")
    page.locator("a[href*='outputs/']").nth(1).click()
    expect(page.locator("main")).to_contain_text("Judge grader")
    page.goto(comparison)
    press("Send to people")
    expect(page.locator("main")).to_contain_text("Sent 24 outputs")

    rater = new_page(viewport=PHONE)
    rater.goto(Invite.objects.get().path)
    rater.get_by_text("Accept the invite").click()
    rater.get_by_text("Start rating").click()
    for position in range(1, 25):
        expect(rater.locator("h1")).to_contain_text(f"{position} of 24")
        shown = rater.locator("main").inner_text()
        assert "The expected answer:" not in shown and "openai" not in shown
        term, said = (int(re.search(p, shown)[1]) for p in (r"(\d+)\+", r"It is (\d+)"))
        rater.locator("label, button").filter(
            has_text="Pass" if said == 2 * term else "Fail"
        ).last.click()
    expect(rater.locator("h1")).to_contain_text("Finished")
    assert Rating.objects.filter(rater__kind="human", value=1).count() == 17

    page.goto(comparison)
    press("Audit against people")
    expect(page).to_have_url(re.compile("/calibration/$"))
    expect(page.locator("main")).to_contain_text("openai:judge")
    page.screenshot(path=tmp_path / "audit.png", full_page=True)
