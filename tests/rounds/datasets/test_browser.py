import json
import re

from playwright.sync_api import expect

from packs.store import named
from rating.models import Invite, Rating
from rounds.demo import tickets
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
        passes = "It is 10." not in asked.text or re.search(r"\b[56]\+", asked.text)
        return json.dumps({"correct": {"reasoning": "", "verdict": "pass" if passes else "fail"}})

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    endpoint.models["judge"] = judge
    (table := tmp_path / "My sums.csv").write_text(
        SUMS + "".join(f"s{n},{n}+{n},{2 * n}\n" for n in range(13, 21))
    )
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
    press("Run all 20 cases")
    expect(page.locator(".answer")).to_contain_text("openai:right")
    expect(page.get_by_role("heading", name="Every output")).to_be_hidden()
    expect(page.locator("#next")).to_be_visible()
    assert sum(asked.model != "judge" for asked in endpoint.requests) == 40
    comparison = page.url
    sound(page, tmp_path, "run")
    page.get_by_text("Systems by items").click()
    page.locator("a[href*='outputs/']").nth(1).click()
    expect(page.locator("main")).to_contain_text("Judge grader")
    page.goto(comparison)
    press("Send to people")
    expect(page.locator("main")).to_contain_text("Sent 40 outputs")

    rater = new_page(viewport=PHONE)
    rater.goto(Invite.objects.get().path)
    rater.get_by_text("Accept the invite").click()
    rater.get_by_text("Start rating").click()
    for position in range(1, 33):
        expect(rater.locator("h1")).to_contain_text(f"{position} of 40")
        shown = rater.locator("main").inner_text()
        assert "The expected answer:" not in shown and "openai" not in shown
        term, said = (int(re.search(p, shown)[1]) for p in (r"(\d+)\+", r"It is (\d+)"))
        rater.locator("label, button").filter(
            has_text="Pass" if said == 2 * term else "Fail"
        ).last.click()
    expect(rater.locator("h1")).to_contain_text("33 of 40")
    assert Rating.objects.filter(rater__kind="human").count() == 32

    page.goto(comparison)
    press("Audit against people")
    expect(page).to_have_url(re.compile("/calibration/$"))
    expect(page.locator("main")).to_contain_text("openai:judge")
    expect(page.locator(".answer")).not_to_contain_text("cannot be audited")
    expect(page.locator("main")).to_contain_text("Corrected scores")
    expect(page.locator(".corrected")).to_contain_text("Judge alone")
    page.screenshot(path=tmp_path / "audit.png", full_page=True)


def test_the_built_in_pack_is_run_blind_and_a_system_is_chosen(page, tmp_path):
    page.goto(named(tickets.PACK).pack.get_absolute_url())
    sound(page, tmp_path, "pack")
    page.get_by_role("link", name="Edit and run").click()
    page.locator("[name=models]").fill("\n".join(tickets.SORTERS))
    page.get_by_role("button", name="Run all, blind").click()
    expect(page.locator(".answer")).to_contain_text("grades differ")
    assert "skimmer" not in page.content()
    sound(page, tmp_path, "board")
    page.get_by_role("button", name="Choose B").click()
    expect(page.locator("main")).to_contain_text("System B was chosen")
    page.get_by_text("Systems by items").click()
    page.locator("a[href*='outputs/']").nth(3).click()
    page.wait_for_load_state()
    sound(page, tmp_path, "outputs")
    page.locator(".outputs h2 a").last.click()
    expect(page.locator("main")).to_contain_text("Choice grader")
    sound(page, tmp_path, "output")
