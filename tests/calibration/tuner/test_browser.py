from tests.browser import accessibility_faults
from tests.calibration.tuner.conftest import FLAW, TEMPLATE, flawed_judge, run


def test_from_a_failing_audit_to_a_promoted_version(page, replies, endpoint):
    endpoint.models["judge"] = flawed_judge
    run(replies, TEMPLATE)
    page.goto(f"/studies/{replies.pk}/calibration/")
    page.get_by_role("table").get_by_role("link", name="grader").first.click()
    page.get_by_role("link", name="Versions").click()
    page.get_by_label("Prompt template").fill(TEMPLATE.replace(FLAW, "Only the facts count."))
    page.get_by_role("button", name="Try on development items").click()
    page.get_by_text("Promote it to test it").wait_for(timeout=90_000)
    page.get_by_role("button", name="Promote").click()
    page.get_by_text("changes kappa by").wait_for(timeout=90_000)
    assert not accessibility_faults(page)
    page.get_by_role("link", name="Tune a judge").click()
    page.get_by_role("button", name="Tune").click()
    page.get_by_text("No gain for grader v2").wait_for(timeout=90_000)
    assert not accessibility_faults(page)
