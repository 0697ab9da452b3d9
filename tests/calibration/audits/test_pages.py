import html
import re

import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.test.utils import CaptureQueriesContext

from assay_site.models import LogEntry
from calibration.audits import lapses
from rating import results
from rating.models import Rater, Rating, Study
from tests.browser import accessibility_faults
from tests.calibration.audits.conftest import TRUTH
from tests.forms import forms_in
from tests.rating.studies import add_items, make_study, rate

MARKUP = "<img src=x onerror=alert(1)>"


def overview(study):
    return f"/studies/{study.pk}/calibration/"


def audit(study, name="sharp"):
    criterion, judge = study.rubric.criteria.first(), study.raters.get(name=name)
    return f"{overview(study)}criteria/{criterion.pk}/judges/{judge.pk}/"


def test_pages_open_with_their_verdict(viewer, study):
    assert "Open it to calibrate it" in viewer.get("/calibration/").text
    assert "1 of 2 judges can be believed" in viewer.get(overview(study)).text
    assert "1 of 2 judges can be believed" in viewer.get("/calibration/").text
    assert "kind cannot be believed" in viewer.get(audit(study, "kind")).text
    assert "still owes: holdout, provenance" in viewer.get(audit(study) + "ledger/").text


def test_every_cell_opens_as_many_items_as_it_counts(viewer, study):
    cells = re.findall(r'<a href="([^"]+people=[^"]+)">(\d+)</a>', viewer.get(audit(study)).text)
    assert sum(int(count) for _, count in cells) == 200
    for url, count in cells:
        assert f": {count} item" in viewer.get(html.unescape(url)).text


def test_disagreements_show_the_judges_reasoning_as_text(viewer, study):
    Rating.objects.filter(rater__name="kind").update(comment=MARKUP)
    Rater.objects.filter(name="sharp").update(name=MARKUP)
    study.items.filter(system="beta").update(system=MARKUP, text=MARKUP)
    page = viewer.get(audit(study, "kind")).text
    assert html.escape(MARKUP) in page.partition("Its reasoning:")[2] and MARKUP not in page
    for text in (page, viewer.get(overview(study)).text):
        assert MARKUP not in text and "\\u003Cimg" not in text


def test_a_system_can_be_left_out(viewer, study):
    page = viewer.get(overview(study), {"without": "beta"}).text
    assert "Without the system beta." in page and "100 of 100 items" in page
    assert viewer.get(overview(study), {"without": "gamma"}).status_code == 404


@pytest.mark.parametrize("kind", ["binary", "scale", "categories", "pair"])
@pytest.mark.parametrize("rated", [0, 2, 40])
def test_every_kind_of_criterion_has_its_pages(viewer, kind, rated):
    study = make_study(items=48, criteria={"quality": kind}, systems=("sharp", "beta"))
    assert "No judge yet" in viewer.get(overview(study)).text
    low = 0 if kind == "binary" else 2
    rate(study, "ann", ([1, 1, low, low] * 10)[:rated])
    rate(study, "bob", ([1, low, low, low] * 10)[:rated])
    rate(study, "sharp", [1, 1, low, low] * 11 + [None, 7], kind="judge")
    views = ["", "ledger/", "items/", "items/?point=0", "items/?length=0", "items/?order=1"]
    views += ["items/?system=beta", "items/?group=none", "items/?judge=99&people=99"]
    for url in (overview(study), *(audit(study) + view for view in views)):
        assert viewer.get(url).status_code == 200, url


def test_a_large_study_is_calibrated_in_the_background(viewer, study, run_jobs, monkeypatch):
    monkeypatch.setattr(results, "SMALL", 10)
    assert "Calibrating" in viewer.get(overview(study)).text
    assert "Auditing this judge" in viewer.get(audit(study)).text
    run_jobs()
    assert "1 of 2 judges can be believed" in viewer.get(overview(study)).text


@pytest.mark.slow
def test_queries_do_not_grow_with_the_study(viewer, study):
    def queries():
        urls = [overview(study), audit(study), audit(study) + "items/", "/calibration/"]
        for url in urls:
            viewer.get(url)
        with CaptureQueriesContext(connection) as captured:
            for url in urls:
                viewer.get(url)
        return len(captured)

    before = queries()
    add_items(study, 200)
    rate(study, "another", TRUTH.tolist() * 2, kind="judge")
    make_study("second")
    assert queries() == before


def test_the_button_queues_the_ratings_that_it_promises(maintainer):
    study = make_study(items=400, criteria={"correct": "binary"}, systems=("alpha", "beta"))
    rate(study, "sharp", TRUTH.tolist() * 2, kind="judge")
    rate(study, "ann", [1 - TRUTH[n] if n % 7 == 0 else TRUTH[n] for n in range(80)])
    assert "Cannot correct" in maintainer.get(overview(study)).text
    Study.objects.update(declared_random=True)
    study.touch()
    page = maintainer.get(overview(study)).text
    more = int(re.search(r"(\d+) more ratings would narrow it", page)[1])
    assert f'name="system" value="alpha"><input type="hidden" name="count" value="{more}"' in page
    tabs = [forms_in(maintainer.get(overview(study))) for _ in range(2)]
    for forms in tabs:
        next(form for form in forms if form.values().get("system") == ["alpha"]).press()
        assert study.items.filter(drawn=True, system="alpha").count() == 40 + more
    page = maintainer.get(overview(study)).text
    assert f"{more} drawn items are waiting" in page and 'name="system" value="alpha"' not in page


def test_thresholds_waivers_and_reinstating_need_a_maintainer_and_are_logged(
    viewer, maintainer, study
):
    lapses.lapse(study.raters.get(name="sharp"), "It drifted.")
    assert "This audit has lapsed" in viewer.get(audit(study)).text
    waiver = {"obligation": "holdout", "state": "waived", "note": "A pilot."}
    for url, data in (
        (audit(study) + "reinstate/", {"reason": "Rolled back."}),
        (audit(study) + "ledger/", waiver),
        (overview(study) + "thresholds/", {"min_kappa": "0.99"}),
    ):
        assert viewer.post(url, data).status_code == 403
        assert maintainer.post(url, data).status_code == 302
    assert LogEntry.objects.filter(actor="maintainer").count() == 3
    assert "None of 2 judges" in viewer.get(overview(study)).text
    assert "A pilot. (maintainer)" in viewer.get(audit(study) + "ledger/").text
    refused = maintainer.post(overview(study) + "thresholds/", {"max_flips": "10"})
    assert "must be a number from 0 to 1" in refused.text


def test_a_click_on_a_chart_opens_its_items(page, study):
    page.goto(overview(study) + "#scores")  # A link to a fold opens it, and its chart is drawn.
    dot = page.locator(".chart").nth(1).locator(".scatterlayer .point").last
    dot.scroll_into_view_if_needed()
    assert accessibility_faults(page) == []
    dot.click(force=True)
    page.wait_for_url("**/items/?point=*")
    assert page.locator(".disagreements > details").count() == 25


def test_an_audit_leads_with_its_next_step_and_folds_the_rest(maintainer, study):
    for name, step in (("kind", "Mend it"), ("sharp", "Which system is better?")):
        shown = BeautifulSoup(maintainer.get(audit(study, name)).text, "html.parser").main
        assert shown.select_one(".page-head .primary").text == step
        for fold in shown.select("details:not([open])"):
            fold.extract()
        assert len(shown.text.split()) < 300


def test_printing_unfolds_an_audit_and_draws_its_charts(page, study):
    page.goto(audit(study))
    assert page.locator(".chart svg").count() == 0
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("details:not([open]), .chart:not(:has(.point))").count() == 0
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert not page.get_by_text("Kendall tau-b").is_visible()
