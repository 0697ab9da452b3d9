"""What must not be called "no drift", and what still is."""

import numpy as np
import pytest

from assay.drift import Key, Run, Settings, Watch, check_file, check_series, read_drift_file
from assay.errors import InputError
from tests.assay.drift.test_charts import series


def holed(shares, n=100):
    random = np.random.default_rng(6)
    return [
        Run.of_scores(str(at), np.where(np.arange(n) < share * n, np.nan, random.normal(size=n)))
        for at, share in enumerate(shares, 1)
    ]


def file_of(**metrics):
    """Each metric's runs are means of 200 scores whose SD is 1. None leaves a run out."""
    rows = [
        f"{run},{metric},{mean + 0.02 * (run % 3)},200,1"
        for metric, means in metrics.items()
        for run, mean in enumerate(means, 1)
        if mean is not None
    ]
    return "\n".join(["run,metric,value,n,sd", *rows]).encode()


@pytest.mark.parametrize(
    "shares", [[0] * 20 + [0.9], np.linspace(0, 0.6, 30), [0.02] * 20 + [0.3] * 2, [0.7] * 20]
)
def test_too_many_blanks_cannot_be_checked(shares):
    report = check_series(holed(shares))
    assert (report.status, report.gaps[-1].kind) == ("cannot_check", "unscored")
    assert report.points[-1].unscored == round(shares[-1] * 100)


@pytest.mark.parametrize("shares", [[0.3] * 30, [0] * 20 + [0.05] * 10, [0] * 20 + [0.9, 0]])
def test_blanks_that_are_usual_few_or_past_are_no_trouble(shares):
    assert check_series(holed(shares)).status == "no_drift"


def test_runs_that_are_mostly_blank_do_not_end_an_incident():
    runs = [*series([0] * 20 + [-1] * 2), *holed([0.8] * 15)]
    assert check_series(runs, baseline=20).status == "drift"


def test_small_runs_that_would_have_signalled_if_whole_cannot_be_checked():
    baseline = [Run.of_mean(str(at), 3 + 0.02 * (at % 3), 200, 1) for at in range(20)]
    whole, small = ([*baseline, *[Run.of_mean("x", 2.8, n, 1)] * 2] for n in (200, 60))
    assert check_series(whole, baseline=20).status == "drift"
    assert "had they been whole" in check_series(small, baseline=20).cannot_check.reason


def test_a_last_run_too_small_to_test_does_not_leave_the_verdict_of_the_one_before():
    runs = [*series([0, 0], n=12), *series([0], n=4)]
    assert check_series(runs, baseline=1).status == "cannot_check"


def test_blanks_beside_the_size_of_their_run_are_single_results():
    (run,) = read_drift_file(b"run,value,n\na,1,4\na,2,4\na,,4\na,6,4").series["value"]
    assert (run.n, run.unscored, run.mean) == (3, 1, 3)


def test_a_mean_may_say_how_many_results_were_unscored():
    (run,) = read_drift_file(b"run,value,n,unscored\na,3.5,20,180").series["value"]
    assert (run.n, run.unscored) == (20, 180)


def test_a_metric_that_stops_is_an_open_alert_until_it_is_ignored():
    file = file_of(helpful=[3] * 12, polite=[3] * 15)
    report = check_file(file)
    assert [(a["metric"], a["kind"], a["run"]) for a in report.alerts()] == [
        ("helpful", "failed", "13")
    ]
    assert (report.verdict, check_file(file, ignore=["Helpful"]).ok) == ("CANNOT_CHECK", True)


@pytest.mark.parametrize(("daily", "ok"), [(35, True), (37, False)])
def test_a_slower_metric_may_keep_its_own_pace(daily, ok):
    assert check_file(file_of(a=[3] * daily, b=[3, None, None] * 12)).ok == ok


def test_a_name_matches_in_any_letter_case_and_one_that_matches_nothing_is_an_error():
    file = file_of(Latency=[3] * 12 + [4] * 3)
    assert check_file(file, lower_is_better=["latency"]).verdict == "FAIL"
    with pytest.raises(InputError, match="no metric 'latncy'"):
        check_file(file, lower_is_better=["latncy"])
    watch = Watch(10, lower_is_better=["latncy"])
    for run in series([0] * 12):
        watch.add({Key("latency"): run})
    assert "no metric has that name" in watch.overall().reason


@pytest.mark.parametrize(("before", "risen"), [(20, 20), (10, 10), (6, 12)])
def test_a_fall_after_a_rise_alerts_at_once(before, risen):
    (alert,) = check_file(file_of(m=[3] * before + [4.5] * risen + [2])).alerts()
    assert (alert["open"], alert["run"]) == (True, str(before + risen + 1))


def test_a_fall_inside_the_baseline_is_not_taken_for_noise():
    file = file_of(m=[3] * 6 + [2] * 24)
    assert [alert["began"] for alert in check_file(file).alerts()] == ["7"]
    assert "inside the baseline, at run 7" in check_file(file, baseline=15).text()
    assert check_file(file_of(m=[2] * 6 + [3] * 24), baseline=15).ok


def test_a_real_fall_under_the_threshold_is_said_to_be_one():
    report = check_file(b"run,value,n\nmarch,39.0,2100\njune,34.7,2100")
    (notice,) = report.notices()
    assert report.text().startswith("Worse, but under your threshold")
    assert "fell by 4.3 points" in notice["text"]
    assert (report.ok, notice["exact_test"]["p"] < 0.004) == (True, True)


def test_a_fall_over_the_threshold_is_not_called_under_it_while_the_average_catches_up():
    runs = series([0] * 20 + [-0.15], n=20_000)
    assert check_series(runs, baseline=20).status == "drift"
    lenient = check_series(runs, baseline=20, settings=Settings(min_effect=0.2))
    assert lenient.status == "under_threshold"


def test_noise_in_a_hundred_metrics_shares_one_budget():
    random = np.random.default_rng(8)
    rows = [
        f"{run},m{metric},{random.normal(0, 0.16):.3f},50,1"
        for metric in range(100)
        for run in range(30)
    ]
    report = check_file("\n".join(["run,metric,value,n,sd", *rows]).encode())
    assert (report.ok, list(report.alerts())) == (True, [])


def test_a_mean_above_one_shows_that_the_baseline_was_in_percent():
    runs = [Run.of_mean(str(at), x, 133) for at, x in enumerate([0.8, 0, 0.8, 0, 0.8, 1.5])]
    report = check_series(runs, baseline=5)
    assert (report.baseline.scale, report.status) == (100, "no_drift")
