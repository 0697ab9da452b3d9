import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from rating import results as stored_results
from rating.models import Study
from tests.browser import accessibility_faults
from tests.calibration.systems.conftest import results, stored, tab, write


def url(study, view="systems"):
    return reverse(f"calibration:{view}", args=[study.pk])


def test_a_study_of_results_leads_to_the_tab(bench, viewer):
    overview = BeautifulSoup(viewer.get(bench.get_absolute_url()).text, "html.parser")
    assert overview.select_one(".answer a")["href"] == url(bench)
    assert "Ranked by the check “resolved”." in tab(viewer, bench).text


def test_a_broken_item_opens_both_outputs_with_the_difference_marked(bench, viewer):
    link = tab(viewer, bench, baseline="large", system="small").select_one(".broke a")
    page = BeautifulSoup(viewer.get(link["href"]).text, "html.parser")
    sides = [
        [card.h2.text, card.select_one(".badge").text] for card in page.select(".outputs .card")
    ]
    assert sides == [["large", "Pass"], ["small", "Fail"]]
    assert [mark.text for mark in page.select("del, ins")] == ["large", "small"]


def test_outputs_of_another_study_are_not_shown(bench, viewer):
    other = stored("other", items=[{"item": "a", "text": "secret"}])
    for right in (other.items.get().pk, "x", "9" * 30):
        assert viewer.get(url(bench, "outputs"), {"right": right}).status_code == 404


def test_an_owners_prices_stand_apart_from_the_reported_cost(bench, maintainer, viewer, assay):
    prices = {"input:large": 1, "output:large": 10, "input:small": 5, "output:small": 0}
    assert viewer.post(url(bench), prices).status_code == 403
    assert "Give both prices" in maintainer.post(url(bench), {"input:large": 1}).text
    assert maintainer.post(url(bench), prices).status_code == 302
    assert len(tab(viewer, bench).select(".chart")) == 2
    rows = {row["system"]: row for row in assay("compare", "bench", "--json").json["systems"]}
    assert [rows["large"]["cost"], rows["large"]["at_your_prices"]] == pytest.approx([0.085, 0.002])
    assert rows["medium"]["at_your_prices"] is None


def test_a_corrected_cost_shows_at_once(bench, viewer, assay, tmp_path):
    assert "$7.00" not in tab(viewer, bench).text
    assay("import", "bench", write(tmp_path / "r.csv", [r | {"cost_usd": 7} for r in results()]))
    assert "$7.00" in tab(viewer, bench).text


def test_a_column_that_describes_items_can_slice_them(bench, viewer):
    shown = tab(viewer, bench, slice="topic")
    assert [link.text for link in shown.select("#slices nav a")] == ["topic"]
    assert [part.summary.text.split()[0] for part in shown.select(".slice")] == ["sums", "words"]


def test_a_large_studys_page_reads_no_item_or_rating(bench, viewer, run_jobs, monkeypatch):
    monkeypatch.setattr(stored_results, "SMALL", 0)
    assert "Comparing the systems" in tab(viewer, bench).text
    run_jobs()
    with CaptureQueriesContext(connection) as queries:
        assert "large" in tab(viewer, bench, page=2).select_one(".answer").text
    read = [q["sql"] for q in queries if "rating_rating" in q["sql"] or "rating_item" in q["sql"]]
    assert all("LIMIT" in sql for sql in read)


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({"baseline": "none"}, "There is no system 'none'"),
        ({"margin": "5"}, "2 points of a rate are 0.02"),
        ({"margin": "-1"}, "at least 0"),
        ({"by": "nobody\0"}, "Choose from: resolved"),
        ({"criterion": "x"}, "There are no ratings on 'x'"),
        ({"page": "99999999", "changes": "99", "baseline": "large", "system": "?"}, "with"),
    ],
)
def test_a_wrong_address_is_answered_in_words(bench, viewer, query, words):
    where = "#margin-error" if "margin" in query else ".answer"
    assert words in tab(viewer, bench, **query).select_one(where).text


def test_a_study_with_nothing_to_compare_says_why(db, viewer):
    bare = stored("bare", items=[{"item": "a", "text": "A."}])
    assert "Nothing here has been rated yet" in tab(viewer, bare).text
    nameless = stored("nameless", [{"item": n, "rater": "ann", "value": n % 2} for n in range(9)])
    assert "do not say which system made them" in tab(viewer, nameless).text


def test_pairs_are_offered_only_where_two_systems_have_outputs(bench, maintainer):
    rows = [
        {"item": n, "system": "ab"[n % 2], "group": n // 2, "rater": "ann", "value": n % 3}
        for n in range(18)
    ]
    assert "Make a pair study" in tab(maintainer, bench).text
    assert "Make a pair study" not in tab(maintainer, stored("figures", rows)).text


def test_pairs_go_to_the_systems_whose_order_is_least_sure(bench, maintainer, assay):
    for _ in range(2):  # A double click.
        response = maintainer.post(url(bench, "pairs"), {"name": "duel", "total": 30})
    duel = Study.objects.get(name="duel")
    assert response.url == reverse("rating:raters", args=[duel.pk])
    pairs = list(duel.items.all())
    assert len(pairs) == 30
    assert sum({each.system, each.system_b} == {"large", "medium"} for each in pairs) >= 18
    for each in pairs:
        assert each.text_b == f"The answer is {each.group[1:]} says {each.system_b}"
    assert assay("pairs", "bench", "--name", "duel", "--count", 45, "--json").json["added"] == 15
    assert len({(i.group, *sorted([i.system, i.system_b])) for i in duel.items.all()}) == 45
    assert assay("pairs", "duel", "--count", 5, "--json").json["added"] == 5
    assert "already a study" in assay("pairs", "bench", "--name", "bench").err


def test_on_a_phone_a_baseline_leads_to_the_outputs(bench, page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(url(bench))
    page.locator("summary", has_text="Choose a baseline").click()
    page.get_by_label("Baseline").select_option("small")
    page.get_by_role("button", name="Compare").click()
    page.wait_for_url("**baseline=small**")
    page.get_by_text("Score against cost").click()
    page.locator(".chart .scatterlayer .point").first.wait_for()
    for _ in range(2):
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert accessibility_faults(page) == []
        if "outputs" not in page.url:
            page.locator(".fixed a").first.click()
            page.locator(".outputs ins").wait_for()
