"""What must not be called "no drift", and what still is."""

import numpy as np
import pytest

from assay.drift import Key, Run, Settings, Watch, check_file, check_series, read_drift_file
from assay.drift.baseline import fit_baseline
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


def passes(label, rate, items=range(200), keep=slice(None)):
    """A run of named items, passes first. `keep` cuts rows from it."""
    names = np.random.default_rng(int(label)).permutation(list(items))
    scores = np.arange(len(names)) < rate * len(names)
    return Run.of_scores(str(label), scores[keep], list(names[keep]))


@pytest.mark.parametrize("baseline", [1, 8])
@pytest.mark.parametrize("kept", [55, 100, 120, 170, 200])
def test_leaving_out_the_rows_that_failed_does_not_hide_a_fall(baseline, kept):
    runs = [*(passes(at, 0.85) for at in range(8)), passes(8, 0.5, keep=slice(kept))]
    assert check_series(runs, baseline=baseline).status in ("drift", "cannot_check")


def test_one_item_over_and_over_does_not_stand_in_for_the_others():
    runs = [*(passes(at, 0.85) for at in range(8)), Run.of_scores("8", [1] * 200, ["0"] * 200)]
    assert "no row for 199 of" in check_series(runs, baseline=8).cannot_check.reason


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("wobble", [0, 5])
def test_no_loss_of_over_a_fifth_of_the_rows_hides_a_fall_where_there_are_no_items(seed, wobble):
    random = np.random.default_rng(seed)
    sizes = 200 + random.integers(-wobble, wobble + 1, 10)
    before = [Run.of_scores(str(at), random.random(n) < 0.85) for at, n in enumerate(sizes)]
    fallen = np.sort(random.random(200) < 0.55)
    assert check_series([*before, Run.of_scores("x", fallen)], baseline=10).status == "drift"
    for lost in (40, 60, 100, 140):
        report = check_series([*before, Run.of_scores("x", fallen[lost:])], baseline=10)
        assert report.status in ("drift", "cannot_check")


@pytest.mark.parametrize(
    "sizes", [[200, 90, 400, 150, 110, 300, 95, 250, 60], [*range(160, 198, 2), 80, 39]]
)
def test_a_small_run_is_no_trouble_where_sizes_vary(sizes):
    runs = [Run.of_mean(str(at), 3 + 0.02 * (at % 3), n, 1) for at, n in enumerate(sizes)]
    assert check_series(runs, baseline=len(sizes) - 1).status == "no_drift"


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("share", [0.15, 0.3, 0.5])
def test_blanking_the_best_of_a_baseline_does_not_hide_a_fall(seed, share):
    random = np.random.default_rng(seed)
    before = np.sort(random.normal(size=(10, 100)))
    fallen = [Run.of_scores(f"x{at}", random.normal(-0.5, size=100)) for at in range(3)]
    for blank, allowed in ((0, ["drift"]), (share, ["drift", "cannot_check"])):
        scores = np.where(np.arange(100) >= 100 * (1 - blank), np.nan, before)
        runs = [Run.of_scores(str(at), row) for at, row in enumerate(scores)]
        assert check_series([*runs, *fallen], baseline=10).status in allowed


@pytest.mark.parametrize(
    ("step", "items"),
    [(0, range(185)), (0, range(60, 260)), (0, range(500, 700)), (50, range(190))],
)
def test_a_few_items_less_new_items_and_a_rolling_sample_lack_nothing(step, items):
    before = [passes(at, 0.85, range(at * step, at * step + 200)) for at in range(8)]
    assert check_series([*before, passes(8, 0.85, items)], baseline=8).status == "no_drift"


def test_a_baseline_that_is_mostly_blank_passes_nothing():
    report = check_series(holed([0.7] * 10 + [0] * 3), baseline=10)
    assert "Of the baseline's results, 70% are unscored" in report.cannot_check.reason


@pytest.mark.parametrize(
    ("runs", "top"),
    [
        ([Run.of_mean("r", mean, 1) for mean in (1, 0.99, 0.61, 1)], 1),
        ([Run.of_mean("r", mean, 8, 0.4) for mean in (4.99, 4.6)], 5),
        ([Run.of_mean("r", mean, 1) for mean in (99.5, 71.2, 98, 2.5)], 100),
        ([Run.of_scores("r", np.linspace(least, 0.999, 6)) for least in (0.98, 0.7)], 1),
        ([Run.of_scores("r", [5] * 5 + [least]) for least in (5, 1)], 5),
        ([Run.of_mean("r", mean, 10) for mean in (1, 0.9)], 1),
    ],
)
def test_the_interval_of_a_baseline_stays_on_its_scale(runs, top):
    level = fit_baseline(runs).level()
    assert 0 <= level.low < level.value < level.high <= top


def test_runs_that_are_mostly_blank_do_not_end_an_incident():
    runs = [*series([0] * 20 + [-1] * 2), *holed([0.8] * 15)]
    assert check_series(runs, baseline=20).status == "drift"


def test_small_runs_that_would_have_signalled_if_whole_cannot_be_checked():
    whole, small = ([Run.of_mean("0", 3, 200, 1), Run.of_mean("x", 2.72, n, 1)] for n in (200, 110))
    assert check_series(whole, baseline=1).status == "drift"
    assert "had they been whole" in check_series(small, baseline=1).cannot_check.reason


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


@pytest.mark.slow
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


def test_a_rate_cannot_fall_by_more_than_its_scale():
    runs = [Run.of_scores(str(at), [int(at < 5)] * 4) for at in range(6)]
    (incident,) = check_series(runs, baseline=5).incidents
    assert (incident.change.value, incident.change.low) == (-1, -1)
