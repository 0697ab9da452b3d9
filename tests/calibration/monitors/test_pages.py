import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from assay_site.models import LogEntry
from calibration.models import Alert, Monitor
from calibration.monitors.readings import Reading
from calibration.monitors.recorder import record
from packs.store import named
from rounds.models import Attempt, Round, Scoreboard
from tests.browser import accessibility_faults
from tests.calibration.monitors.conftest import Sender

SETTINGS = {"every_hours": 24, "baseline_runs": 20, "min_effect": 0.1, "false_alarms": 0.4}


def pages(monitor):
    home, alert = monitor.get_absolute_url(), monitor.alerts.first()
    return [
        *("/monitors/", "/alerts/", "/alerts/?show=all", "/alerts/destinations/"),
        *(home, f"{home}runs/", f"{home}runs/8/", alert.get_absolute_url()),
    ]


def test_a_code_monitor_is_made_in_the_browser_and_starts_at_once(maintainer, endpoint):
    named("split-the-bill")
    form = SETTINGS | {
        "name": "bills",
        "pack": "split-the-bill",
        "subjects": "openai:a, openai:b",
        "sample": 5,
    }
    assert (
        "Raise the cap"
        in maintainer.post("/monitors/new/?kind=code", form | {"max_tokens": 10}).text
    )
    page = maintainer.post("/monitors/new/?kind=code", form | {"max_tokens": 10**6}, follow=True)
    assert "Scoring a run" in page.text
    assert Monitor.objects.get().subjects == ["openai:a", "openai:b"]


def test_settings_change_only_what_was_edited(sender, maintainer):
    form = SETTINGS | {"name": "replies", "lower_is_better": "quality"}
    maintainer.post(f"{sender.monitor.get_absolute_url()}settings/", form)
    monitor = sender.send(subject=1)
    assert (monitor.run_count, monitor.every_hours) == (8, 24)
    assert "rose" in Alert.objects.open().get().summary


def test_scores_are_uploaded_and_a_bad_file_loses_nothing(maintainer):
    monitor = Sender().monitor

    def upload(text):
        file = SimpleUploadedFile("scores.csv", text.encode())
        return maintainer.post(
            f"{monitor.get_absolute_url()}send/", {"scores": file}, follow=True
        ).text

    assert "row 3" in upload("run,value\n1,4\n2,good\n3,5")
    assert "2 new runs" in upload("run,value,n\n1,80%,50\n2,78%,50")
    assert "1 new run." in upload("run,value,n\n1,80%,50\n2,78%,50\n3,82%,50")
    assert (
        "no run has followed"
        in maintainer.post(f"{monitor.get_absolute_url()}baseline/freeze/", follow=True).text
    )


def test_an_acknowledged_alert_stays_open_until_it_is_resolved(sender, maintainer, viewer):
    url = sender.send(subject=-1).alerts.get().get_absolute_url()
    assert viewer.post(f"{url}acknowledge/").status_code == 403
    assert "Mine" in maintainer.post(f"{url}acknowledge/", {"note": "Mine"}, follow=True).text
    assert Alert.objects.open().get().state == "acknowledged"
    for note in ("Rolled back", "Twice"):
        assert note in maintainer.post(f"{url}resolve/", {"note": note}, follow=True).text
    assert Alert.objects.get().resolution == "Rolled back"
    assert [entry.action for entry in LogEntry.objects.order_by("pk")] == [
        "acknowledged",
        "resolved",
    ]


def test_a_reset_needs_a_reason_and_is_marked_on_the_chart(sender, maintainer):
    url = f"{sender.monitor.get_absolute_url()}baseline/reset/"
    assert "required" in maintainer.post(url, {"reason": "", "keep": 0}).text
    page = maintainer.post(url, {"reason": "New rubric", "keep": 0}, follow=True).text
    assert "Baseline reset by maintainer: New rubric" in page


def test_an_alert_links_to_the_item_that_changed_most(sender, viewer):
    run = sender.run(subject=-1)
    run["metrics"]["quality"]["scores"][17] -= 5
    record(sender.monitor, [Reading.from_json(run)])
    item = Alert.objects.get().evidence["series"][0]["items"][0]
    assert item["item"] == "q17"
    assert ">q17<" in viewer.get(item["url"]).text


def test_markup_stays_text_on_every_page(db, viewer):
    sender, hostile = Sender(), "<img src=x>"
    for level in [0] * 7 + [-1]:
        scores = sender.scores(level) | {"items": [f"{hostile}{at}" for at in range(40)]}
        sender.sent += 1
        run = {
            "run": f"{hostile}{sender.sent}",
            "metrics": {hostile: scores},
            "stamps": {hostile: f"{hostile}{level}"},
        }
        record(sender.monitor, [Reading.from_json(run)])
    for url in pages(sender.monitor):
        text = viewer.get(url).text
        assert "<img" not in text
        assert "\\u003Cimg" not in text  # As a chart's JSON would hand it to Plotly.


@pytest.mark.slow
def test_no_page_asks_more_as_history_grows(sender, viewer):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert {viewer.get(url).status_code for url in pages(sender.monitor)} == {200}
        return len(captured)

    sender.send(subject=-1)
    early = queries()
    record(sender.monitor, [Reading.from_json(sender.run(subject=-1)) for _ in range(110)])
    assert queries() == early
    assert (
        len(
            viewer.get(sender.monitor.get_absolute_url())
            .context["panel"]
            .control_chart.data[0]["x"]
        )
        == 100
    )


def test_deleting_a_monitor_takes_its_name(sender, maintainer):
    url = f"{sender.monitor.get_absolute_url()}delete/"
    maintainer.post(url, {"name": "other"})
    assert Monitor.objects.exists()
    maintainer.post(url, {"name": "replies"})
    assert not Monitor.objects.exists()


@pytest.mark.parametrize(
    ("status", "answer"), [("finished", "has fallen for a:m"), ("ready", "No pass rate is below")]
)
def test_the_scoreboard_is_charted_from_revealed_rounds_alone(viewer, status, answer):
    version = named("split-the-bill")
    board = Scoreboard.objects.create(version=version)
    for outcome, own in (
        [("pass", "finished")] * 6 + [("transport_error", "finished")] * 2 + [("fail", status)] * 2
    ):
        round_ = Round.objects.create(version=version, pack=version.pack, status=own)
        Attempt.objects.bulk_create(
            Attempt(round=round_, label=at, model="a:m", outcome=outcome, state="done")
            for at in range(5)
        )
    assert answer in viewer.get(f"/scoreboard/charts/?scoreboard={board.pk}").text


@pytest.mark.parametrize("last", [1, 4])
def test_a_round_smaller_than_the_baselines_is_still_checked(viewer, last):
    version = named("split-the-bill")
    board = Scoreboard.objects.create(version=version)
    for size in [6] * 8 + [last]:
        round_ = Round.objects.create(version=version, pack=version.pack, status="finished")
        Attempt.objects.bulk_create(
            Attempt(round=round_, label=at, model="a:m", outcome=outcome, state="done")
            for at, outcome in enumerate((["pass"] * 5 + ["fail"])[:size])
        )
    assert "keeps to its baseline" in viewer.get(f"/scoreboard/charts/?scoreboard={board.pk}").text


def test_charts_draw_and_the_sensitivity_button_answers(page):
    from playwright.sync_api import expect

    sender = Sender()
    sender.send(8)
    monitor = sender.send(2, subject=-1)
    page.goto(monitor.get_absolute_url())
    page.get_by_text("Other signs").click()
    expect(page.locator(".js-plotly-plot")).to_have_count(3)
    page.get_by_text("What would it catch?").click()
    page.get_by_role("button", name="Test sensitivity").click()
    expect(page.get_by_text("would be caught within three runs")).to_be_visible()
    assert accessibility_faults(page) == []
    page.get_by_role("link", name="The subject model moved").click()
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Acknowledged")
    assert accessibility_faults(page) == []
