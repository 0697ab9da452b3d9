"""Runs that come late, in bulk, or not at all, and who is told."""

from datetime import timedelta

import pytest
from django.utils import timezone

from calibration.audits.lapses import drifted
from calibration.models import Alert, Delivery, Monitor
from calibration.monitors import frozen
from calibration.monitors.readings import Reading
from calibration.monitors.recorder import RunConflict, record, reset_baseline
from calibration.monitors.state import monitor_state
from rating.models import Rater, Study
from tests.calibration.monitors.conftest import Sender


def upload(sender, labels, **fault):
    record(sender.monitor, [Reading.from_json(sender.run(**fault) | {"run": r}) for r in labels])
    return monitor_state(sender.monitor, points=100)


def days(month, count):
    return [f"2026-{month:02}-{day:02}" for day in range(1, count + 1)]


def send(sender, **levels):
    """One run with these metrics at these levels, beside the golden set."""
    run = sender.run(metrics=[*levels])
    run["metrics"] = {metric: sender.scores(level) for metric, level in levels.items()}
    record(sender.monitor, [Reading.from_json(run)])
    return monitor_state(sender.monitor)


@pytest.fixture
def two_metrics(db):
    sender = Sender()
    upload(sender, range(1, 8), metrics=("a", "b"))
    return sender


@pytest.mark.parametrize("older", [0, -1])
def test_older_runs_take_their_place_and_leave_a_live_alert_open(db, webhook, viewer, older):
    sender = Sender()
    upload(sender, days(2, 7))
    alert = upload(sender, days(3, 2), subject=-1)["alerts"][0]
    state = upload(sender, days(1, 8), subject=older)
    assert [p["run"] for p in state["series"][0]["points"]] == days(1, 8) + days(2, 7) + days(3, 2)
    assert (state["verdict"], [own["id"] for own in state["alerts"]]) == ("FAIL", [alert["id"]])
    assert ("dates" in state["order"], Delivery.objects.count()) == (True, 1)
    page = viewer.get(state["alerts"][0]["evidence"]["series"][0]["items"][0]["url"])
    assert "Run 2026-03-02" in page.text
    assert upload(sender, days(4, 1), subject=-1)["verdict"] == "FAIL"


def test_older_runs_do_not_undo_a_reset(db):
    sender = Sender()
    upload(sender, days(2, 7))
    upload(sender, days(3, 7), subject=-1)
    reset_baseline(sender.monitor, "A cheaper model", keep=6)
    upload(sender, days(4, 1), subject=-1)
    assert upload(sender, days(1, 5))["verdict"] == "PASS"
    assert sender.monitor.resets.get().after == 19


def test_a_date_orders_runs_whose_names_do_not(db):
    sender = Sender()
    for label, date in (("fe12a0c", "2026-03-02T10:00Z"), ("0b1c2d3", "2026-03-01")):
        state = upload(sender, [label], date=date)
    assert [p["run"] for p in state["series"][0]["points"]] == ["0b1c2d3", "fe12a0c"]


def test_a_monitor_may_keep_the_order_in_which_runs_come(db):
    sender = Sender(keep_order=True)
    state = upload(sender, ["pr-9", "pr-4"])
    assert [p["run"] for p in state["series"][0]["points"]] == ["pr-9", "pr-4"]


def test_a_refused_upload_keeps_none_of_its_runs(sender):
    with pytest.raises(RunConflict):
        upload(sender, [*range(8, 68), 7])
    assert sender.monitor.runs.count() == Monitor.objects.get().run_count == 7


def test_uploaded_history_tells_only_of_what_still_goes_on(sender, webhook):
    study = Study.objects.create(name="audited")
    sender.monitor.judge = Rater.objects.create(study=study, kind="judge", name="j")
    sender.monitor.save()
    faults = [{"judge": -0.6}] * 2 + [{}] * 9 + [{"failure": "Down."}, {}, {"subject": -1}]
    record(sender.monitor, [Reading.from_json(sender.run(**fault)) for fault in faults])
    assert (Alert.objects.count(), drifted(study)) == (3, {})
    assert Delivery.objects.get().alert == Alert.objects.open().get()


@pytest.mark.slow
def test_a_second_metric_that_falls_later_gets_its_own_alert_and_message(two_metrics, webhook):
    for b in (0, 0, -1, -1):
        state = send(two_metrics, a=-0.6, b=b)
    assert [alert["metric"] for alert in state["alerts"]] == ["b", "a"]
    assert Delivery.objects.count() == 2
    for _ in range(9):
        state = send(two_metrics, a=0, b=-1)
    assert ([alert["metric"] for alert in state["alerts"]], Alert.objects.count()) == (["b"], 2)


def test_a_drop_that_goes_on_after_resolve_still_needs_attention(sender, maintainer, assay):
    sender.send(subject=-1)
    maintainer.post(f"/alerts/{Alert.objects.get().pk}/resolve/")
    sender.send(subject=-1)
    for page in ("/", "/monitors/", "/alerts/"):
        assert "the drop goes on" in maintainer.get(page).text
    assert assay("drift-check", "--no-run").status == 1


def test_a_metric_that_stops_is_told_once_and_can_be_retired(two_metrics, maintainer, webhook):
    send(two_metrics, a=0)
    state = send(two_metrics, a=0)
    assert (state["verdict"], Delivery.objects.count()) == ("CANNOT_CHECK", 1)
    assert state["text"] == "A metric stopped coming: For “b”, no score has come since run 7."
    monitor = two_metrics.monitor
    maintainer.post(f"/alerts/{state['alerts'][0]['id']}/resolve/")
    assert monitor_state(Monitor.objects.get())["verdict"] == "CANNOT_CHECK"
    retire = f"/monitors/{monitor.pk}/series/{monitor.series.get(metric='b').pk}/retire/"
    assert retire in maintainer.get(monitor.get_absolute_url()).text
    maintainer.post(retire)
    assert send(two_metrics, a=0)["verdict"] == "PASS"
    assert send(two_metrics, a=0, b=-1)["verdict"] == "FAIL"


def test_blanks_are_an_alert_and_a_chart(sender, viewer):
    run = sender.run()
    run["metrics"]["quality"]["scores"][4:] = [None] * 36
    record(sender.monitor, [Reading.from_json(run)])
    alert = Alert.objects.get()
    assert (alert.kind, "36 of the 40 results" in alert.summary) == ("unscored", True)
    for page in (alert, sender.monitor):
        assert "Unscored results" in viewer.get(page.get_absolute_url()).text
    assert monitor_state(sender.send())["verdict"] == "PASS"


def test_a_direction_for_no_metric_never_passes_and_is_mended_in_the_settings(db, maintainer):
    sender = Sender(lower_is_better=["qualty"])
    upload(sender, range(7))
    state = upload(sender, [8], subject=1)
    assert (state["verdict"], "'qualty'" in state["text"]) == ("CANNOT_CHECK", True)
    form = {"name": "replies", "every_hours": 0, "baseline_runs": 6}
    form |= {"min_effect": 0.1, "false_alarms": 0.4}
    url = f"/monitors/{sender.monitor.pk}/settings/"
    assert "No metric is named" in maintainer.post(url, form | {"lower_is_better": "x"}).text
    maintainer.post(url, form | {"lower_is_better": "QUALITY"})
    assert monitor_state(Monitor.objects.get())["verdict"] == "FAIL"


def test_only_a_monitor_that_is_gathering_exits_0_on_cannot_check(assay):
    sender = Sender()
    sender.send(2)
    assert assay("drift-check").status == 0
    sender.send(5)
    Monitor.objects.update(due=timezone.now() - timedelta(hours=1))
    ran = assay("drift-check", "--no-run", "--json")
    assert (ran.status, ran.json["monitors"][0]["verdict"]) == (1, "CANNOT_CHECK")


def test_charts_of_an_earlier_method_are_drawn_again_and_nothing_is_sent(db, webhook, viewer):
    """As the first release left it: runs as they came, and a series for each spelling."""
    sender = Sender(keep_order=True)
    upload(sender, days(3, 2), subject=-1, metrics=["other"])
    upload(sender, days(2, 9))
    sender.monitor.series.filter(metric="other").update(metric="Quality")
    sender.monitor.series.update(coverage={})
    Alert.objects.all().delete()
    Monitor.objects.update(method=1, keep_order=False, standing="no_drift")
    assert "1 alert is open" in viewer.get("/").text
    state = monitor_state(Monitor.objects.get())
    assert (state["verdict"], state["alerts"][0]["run"]) == ("FAIL", "2026-03-01")
    assert (len(state["series"]), Delivery.objects.count()) == (2, 0)


def behind(sender, folder):
    """Leave the site as it is now, and in the folder a file with two bad runs more."""
    earlier = frozen.dump(sender.monitor)
    sender.send(2, subject=-1)
    (path,) = frozen.write(folder)
    sender.monitor.delete()
    sender.monitor = frozen.restore(earlier)
    return path


@pytest.mark.parametrize("options", [["--frozen", "assay-frozen"], []])
def test_a_site_that_is_behind_its_file_catches_up(assay, sender, tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    path = behind(sender, tmp_path / "assay-frozen")
    written = path.read_text()
    assert "would erase them" in assay("freeze").err
    ran = assay("drift-check", *options, "--save", "--json")
    assert (ran.status, ran.json["monitors"][0]["runs"], len(ran.json["alerts"])) == (1, 9, 1)
    assert path.read_text() == written


def test_a_site_and_a_file_with_different_runs_are_merged_or_refused(assay, sender, tmp_path):
    path = behind(sender, tmp_path)
    written = path.read_text()
    upload(sender, [9])
    assert assay("drift-check", "--frozen", tmp_path, "--save").status == 2
    assert path.read_text() == written
    sender.monitor.runs.filter(label="9").update(label="0")
    ran = assay("drift-check", "--frozen", tmp_path, "--json")
    assert (ran.status, ran.json["monitors"][0]["runs"]) == (1, 10)
