import pytest

from assay.tables import csv_lines
from calibration.models import Alert, Monitor, MonitorRun
from tests.portal.api.conftest import MAKE, MONITOR, RUNS, run


@pytest.fixture
def send(api):
    api(MAKE, {"baseline_runs": 6}, monitor="nightly")
    return lambda *runs: api(RUNS, {"runs": list(runs)}, monitor="nightly")


def test_a_run_is_answered_with_the_verdict_and_a_drop_with_its_cause(api, send):
    gathering = send(*map(run, range(5))).json()
    assert (gathering["verdict"], gathering["ok"]) == ("CANNOT_CHECK", False)
    assert send(run(5), run(6), run(7)).json()["ok"]
    dropped = send(run(8, 60), run(9, 60)).json()
    [alert] = dropped["alerts"]
    assert (dropped["verdict"], alert["cause"], alert["run"]) == ("FAIL", "subject", "night-8")
    assert dropped["series"][0]["change"]["high"] < 0
    points = api(MONITOR, monitor="nightly", points=2).json()["series"][0]["points"]
    assert [point["run"] for point in points] == ["night-8", "night-9"]


def test_a_retry_stores_no_second_run_and_raises_no_second_alert(send):
    runs = [run(n, 70 if n < 7 else 60) for n in range(9)]
    first, again = send(*runs).json(), send(*runs).json()
    assert {each["new"] for each in first.pop("received")} == {True}
    assert {each["new"] for each in again.pop("received")} == {False}
    assert first == again
    assert (MonitorRun.objects.count(), Alert.objects.count()) == (9, 1)


def test_a_conflict_late_in_a_long_request_stores_none_of_it(send):
    send(run(0))
    response = send(*map(run, range(1, 45)), run(0, 20))
    assert (response.status_code, MonitorRun.objects.count()) == (409, 1)
    assert Monitor.objects.get().run_count == 1


def test_a_failed_run_is_no_drop_in_quality(send):
    answer = send(*map(run, range(7)), {"run": "x", "failure": "The judge was down."}).json()
    assert (answer["verdict"], answer["alerts"][0]["kind"]) == ("CANNOT_CHECK", "failed")


def test_a_run_from_a_file_is_the_same_run(assay, send, tmp_path):
    sent = [{"run": str(n), "metrics": run(n)["metrics"]} for n in range(3)]
    rows = [[r["run"], "quality", x] for r in sent for x in r["metrics"]["quality"]["scores"]]
    with (tmp_path / "scores.csv").open("w", newline="") as file:
        file.writelines(csv_lines(["run", "metric", "value"], rows))
    assay("drift-check", "nightly", "--data", tmp_path / "scores.csv")
    assert [each["new"] for each in send(*sent).json()["received"]] == [False] * 3


def test_making_a_monitor_again_is_harmless_and_never_changes_it(api):
    settings = {"every_hours": 12, "lower_is_better": ["latency"]}
    made, again = (api(MAKE, settings, monitor="m") for _ in range(2))
    assert (made.status_code, again.status_code, made.json()) == (201, 200, again.json())
    assert api(MAKE, {}, monitor="m").json() == made.json()
    assert api(MAKE, {"every_hours": 1}, monitor="m").status_code == 409
    monitor = Monitor.objects.get()
    assert (monitor.kind, monitor.lower_is_better, bool(monitor.due)) == ("sent", ["latency"], True)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("has space", {}),
        ("m", {"baseline_runs": 0}),
        ("m", {"min_effect": None}),
        ("m", {"every_hours": 10**9}),
        ("m", {"unjudged": "a"}),
    ],
)
def test_a_bad_setting_is_named(api, name, settings):
    response = api(MAKE, settings, monitor=name)
    assert next(iter(settings), "name") in response.json()["error"]
    assert (response.status_code, Monitor.objects.count()) == (400, 0)


@pytest.mark.parametrize(
    "bad",
    [
        {"metrics": {}},
        {"run": "r", "metrics": {"q": [1, 2]}},
        {"run": "r", "metrics": {"q": {"scores": ["high"]}}},
        {"run": "r", "metrics": {"q": {"scores": [1], "items": []}}},
        {"run": "r", "metrics": {"q": {"mean": 1, "n": None}}},
        {"run": "r", "metrics": {"q": {"mean": [1], "n": 2}}},
        {"run": "r", "golden": {"q": {"scores": [1], "items": ["a"], "human": "x"}}},
        {"run": "r", "golden": {"q": {"mean": 1, "items": 3, "human": [1]}}},
        {"run": "r", "links": {"a": "javascript:void(0)"}},
        {"run": "r", "links": {"a": ["https://example.com"]}},
        {"run": "\0"},
    ],
)
def test_a_bad_run_refuses_the_whole_request(send, bad):
    assert (send(run(0), bad).status_code, MonitorRun.objects.count()) == (400, 0)
