import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from calibration.audits import ledger
from calibration.models import Alert
from calibration.monitors.readings import Reading
from calibration.monitors.recorder import record
from calibration.report import cache, report_data
from rating.models import Study
from tests.browser import accessibility_faults
from tests.calibration.audits.conftest import noisy
from tests.rating.studies import make_study, rate


@pytest.fixture
def renewed(viewer, run_jobs, monkeypatch):
    """The page, once the background job has had its turn."""
    monkeypatch.setattr("assay_site.jobs.cache.REST", 0)

    def get():
        viewer.get("/report/")
        run_jobs()
        return viewer.get("/report/").text

    return get


@pytest.mark.slow
def test_a_viewer_waits_then_reads_and_downloads_what_the_command_writes(
    viewer, renewed, write, study
):
    assert "is being written" in viewer.get("/report/").text
    assert viewer.get("/report/html/")["Location"] == "/report/"
    assert "1 of 2 judges can be believed" in renewed()
    written, download = write(), viewer.get("/report/html/")
    assert download["Content-Disposition"].startswith("attachment")
    assert (download.text, viewer.get("/report/json/").text) == (written.html, written.json)


@pytest.mark.slow
def test_each_kind_of_change_renews_it(viewer, maintainer, renewed, study, sender, play):
    changes = [
        lambda: rate(study, "new", noisy(0.9, 3), kind="judge"),
        lambda: ledger.enter(study, None, "holdout", "failed", "It was tuned."),
        lambda: sender.send(3, subject=-1),
        lambda: maintainer.post(f"/alerts/{Alert.objects.get().pk}/acknowledge/"),
        lambda: maintainer.post(f"/alerts/{Alert.objects.get().pk}/resolve/"),
        lambda: play("chatterbox", n=1),
    ]
    for change in changes:
        assert "Up to date" in renewed()
        before = viewer.get("/report/json/").text
        change()
        assert "The data has changed since" in viewer.get("/report/").text
        renewed()
        assert viewer.get("/report/json/").text != before


def test_a_stored_report_is_withdrawn_when_a_study_in_it_may_no_longer_be_published(
    viewer, renewed, study
):
    assert "sharp" in renewed()
    Study.objects.update(publishable=False)
    assert "sharp" not in viewer.get("/report/").text
    assert viewer.get("/report/json/").status_code == 302
    assert "Left out of this report: 1 study" in renewed()


@pytest.mark.slow
def test_the_page_costs_the_same_queries_and_reads_no_rating_or_round(viewer, renewed, study, play):
    def queries():
        renewed()
        with CaptureQueriesContext(connection) as made:
            viewer.get("/report/")
        return [query["sql"] for query in made]

    few = queries()
    for number in range(3):
        rate(make_study(f"s{number}"), "ann", [1, 2, 3])
        play("chatterbox", n=1, max_tokens=500 + number)
    assert len(queries()) == len(few)
    assert not any(
        t in sql for sql in few for t in ("rating_rating", "rating_item", "rounds_round")
    )


def test_a_very_long_report_shows_its_opening_and_downloads_whole(
    viewer, renewed, study, monkeypatch
):
    monkeypatch.setattr(cache, "LONGEST_PAGE", 1000)
    page = renewed()
    assert "Download it to read the rest" in page
    assert "Krippendorff" not in page
    assert "Krippendorff" in viewer.get("/report/html/").text


def test_a_failure_is_shown_as_ours(renewed, monkeypatch):
    monkeypatch.setattr(report_data, "gather", lambda *_, **__: 1 / 0)
    assert "Assay failed while doing this" in renewed()


def test_the_file_is_accessible_and_fits_a_phone_and_a_sheet_of_paper(
    write, study, sender, browser, tmp_path
):
    tab = browser.new_page(viewport={"width": 360, "height": 800}, bypass_csp=True)
    tab.set_content(write().html)
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert accessibility_faults(tab) == []
    assert "Data hash" not in tab.evaluate("document.body.innerText")
    tab.set_viewport_size({"width": 680, "height": 1000})  # A4, less its margins.
    tab.emulate_media(media="print")
    assert "Data hash" in tab.evaluate("document.body.innerText")
    assert tab.evaluate("[...document.querySelectorAll('li')].every((e) => e.checkVisibility())")
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    tab.close()


def test_the_unscored_share_is_drawn_once_a_run_has_blanks(write, sender):
    assert "the share unscored" not in write().words
    sender.sent += 1
    blanks = {"run": sender.sent, "metrics": {"quality": {"scores": [None] * 30 + [0.5] * 10}}}
    record(sender.monitor, [Reading.from_json(blanks)])
    chart = write().page.select_one('[aria-label*="unscored, 75% in the latest run"]')
    assert [dot["cy"] for dot in chart.select("circle")][-2:] == ["100.00%", "25.00%"]
