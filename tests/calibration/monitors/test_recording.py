import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from assay.errors import InputError
from calibration.audits.lapses import drifted
from calibration.demo import monitors as demo
from calibration.models import Alert, ChartPoint
from calibration.monitors.readings import Reading
from calibration.monitors.recorder import RunConflict, record, reset_baseline
from calibration.monitors.state import monitor_state
from rating.models import Rater, Study
from tests.calibration.monitors.conftest import Sender


def test_a_monitor_cannot_check_until_a_run_follows_its_baseline(db):
    sender = Sender()
    state = monitor_state(sender.send(2))
    assert (state["verdict"], state["text"]) == (
        "CANNOT_CHECK",
        "Cannot check yet. The baseline has 2 of its 6 runs.",
    )
    assert monitor_state(sender.send(4))["verdict"] == "CANNOT_CHECK"
    state = monitor_state(sender.send(), points=3)
    assert (state["verdict"], state["status"]) == ("PASS", "no_drift")
    assert [point["run"] for point in state["series"][0]["points"]] == ["5", "6", "7"]
    assert state["series"][1]["points"][0]["agreement"]["value"] > 0.8
    json.dumps(state, allow_nan=False)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"subject": -1}, "subject"),
        ({"judge": -1}, "judge"),
        ({"judge": 1}, "judge"),
        ({"subject": -1, "judge": -1}, "both"),
    ],
)
def test_one_incident_gives_one_alert_that_names_its_cause(sender, fault, cause):
    sender.send(6, **fault)
    alert = Alert.objects.get()
    assert (alert.kind, alert.cause, alert.run, alert.began) == ("drift", cause, "8", "8")
    assert monitor_state(sender.monitor)["verdict"] == "FAIL"


def test_metrics_that_fall_together_share_an_alert(db):
    sender = Sender()
    sender.send(7, metrics=("a", "b", "c"))
    sender.send(2, metrics=("a", "b", "c"), subject=-1)
    assert [series["metric"] for series in Alert.objects.get().evidence["series"]] == [
        "a",
        "b",
        "c",
    ]


def test_an_alert_resolves_itself_and_the_next_drop_raises_another(sender):
    sender.send(2, subject=-0.6)
    sender.send(8)
    assert "It was over by run" in Alert.objects.get().resolution
    assert Alert.objects.get().cause == "subject"
    sender.send(subject=-1)
    assert (Alert.objects.count(), Alert.objects.open().count()) == (2, 1)


def test_a_resolved_alert_is_not_raised_again_until_something_else_moves(sender, maintainer):
    sender.send(subject=-1)
    maintainer.post(f"/alerts/{Alert.objects.get().pk}/resolve/", {"note": "Known"})
    state = monitor_state(sender.send(3, subject=-1))
    assert (Alert.objects.count(), state["verdict"]) == (1, "PROVISIONAL")
    sender.send(subject=-1, judge=-1)
    assert Alert.objects.open().get().cause == "both"


def test_an_improvement_is_only_a_notice(sender, webhook):
    state = monitor_state(sender.send(2, subject=1))
    assert (state["verdict"], state["alerts"], len(state["notices"])) == ("PASS", [], 1)
    assert not webhook.destination.deliveries.exists()


def test_a_failed_run_is_an_alert_of_its_own_kind_and_on_no_chart(sender):
    points = ChartPoint.objects.count()
    for label in ("x", "y"):
        record(
            sender.monitor,
            [Reading.from_json({"run": label, "metrics": {"quality": {"scores": [None]}}})],
        )
    assert (Alert.objects.get().kind, ChartPoint.objects.count()) == ("failed", points)
    assert monitor_state(sender.monitor)["verdict"] == "CANNOT_CHECK"
    assert monitor_state(sender.send())["verdict"] == "PASS"


@pytest.mark.parametrize(("fault", "lapses"), [({"judge": -1}, True), ({"subject": -1}, False)])
def test_judge_drift_lapses_that_judges_audit(sender, fault, lapses):
    study = Study.objects.create(name="audited")
    sender.monitor.judge = judge = Rater.objects.create(study=study, kind="judge", name="j")
    sender.monitor.save()
    sender.send(2, **fault)
    assert (judge.pk in drifted(study)) == lapses


def test_sending_a_run_again_changes_nothing_and_other_scores_are_refused(sender):
    run = sender.run()
    results = [record(sender.monitor, [Reading.from_json(run)]) for _ in range(2)]
    assert [is_new for ((_, is_new),) in results] == [True, False]
    with pytest.raises(RunConflict, match="already has a run 8"):
        record(sender.monitor, [Reading.from_json(sender.run() | {"run": 8})])
    assert sender.monitor.runs.count() == 8


def test_a_change_is_marked_and_ends_a_baseline_that_was_still_gathering(db):
    sender = Sender()
    sender.send(4, stamps={"model": "a"})
    sender.send(subject=-2, stamps={"model": "b"})
    assert Alert.objects.get().evidence["changes"] == [["5", "model", "a", "b"]]


def test_a_new_golden_set_gets_a_new_baseline_and_is_no_judge_drift(sender):
    sender.send(stamps={"golden set": "one"})
    sender.send(3, golden={"quality": sender.scores(3)}, stamps={"golden set": "two"})
    assert not Alert.objects.exists()
    assert sender.monitor.series.get(golden=True).baseline == [9, 10, 11]


def test_a_reset_accepts_the_new_normal(sender):
    monitor = sender.send(6, subject=-1)
    with pytest.raises(InputError, match="Say why"):
        reset_baseline(monitor, " ")
    reset_baseline(monitor, "A cheaper model", keep=6, by="ann")
    assert monitor_state(sender.send(2, subject=-1))["verdict"] == "PASS"
    assert Alert.objects.get().resolution == "The baseline was reset: A cheaper model"
    assert monitor_state(sender.send(subject=-2))["verdict"] == "FAIL"


def test_recording_takes_no_more_queries_as_history_grows(sender):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            sender.send()
        return len(captured)

    early = queries()
    record(sender.monitor, [Reading.from_json(sender.run()) for _ in range(45)])
    assert queries() == early


@pytest.mark.parametrize(
    "run",
    [
        [],
        {"run": ""},
        {"run": "a\0"},
        {"run": "\ud800"},
        {"run": "a" * 201},
        {"run": "a", "metric": {}},
        {"run": "a", "metrics": [1]},
        {"run": "a", "metrics": {"m": [1, 2]}},
        {"run": "a", "metrics": {"m": {"scores": ["x"]}}},
        {"run": "a", "metrics": {"m": {"scores": [1], "items": ["a", "b"]}}},
        {"run": "a", "metrics": {"m": {"mean": 1, "n": -1}}},
        {"run": "a", "metrics": {"m": {"mean": 1, "n": 10**12}}},
        {"run": "a", "golden": {"m": {"scores": [1], "human": [1]}}},
        {"run": "a", "links": {"q": "javascript:alert(1)"}},
        {"run": "a", "metrics": {str(at): {"mean": 1} for at in range(101)}},
    ],
)
def test_a_malformed_run_is_refused(run):
    with pytest.raises(InputError):
        Reading.from_json(run)


@pytest.mark.slow
def test_the_demo_shows_one_incident_of_each_cause_once(db, webhook):
    for _ in range(2):
        demo.populate(print)
    found = {alert.monitor.name: alert.cause for alert in Alert.objects.all()}
    assert found == {name: fault for name, (fault, _) in demo.MONITORS.items()}
    assert (
        Alert.objects.open().filter(monitor__simulated=True).count() == Alert.objects.count() == 4
    )
    assert not webhook.destination.deliveries.exists()
