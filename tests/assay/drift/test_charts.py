import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

from assay.drift import Better, Cause, Key, Run, Settings, Status, Watch, check_series
from assay.drift.baseline import SMOOTHING, fit_baseline
from assay.drift.causes import changed_items
from assay.drift.chart import MEMORY, Chart
from assay.drift.distributions import compare
from assay.drift.rates import exact_p, rate_scale
from assay.drift.sensitivity import sensitivity
from assay.errors import InputError
from assay.results import CannotCheck


def series(levels, n=50, seed=1):
    random = np.random.default_rng(seed)
    return [Run.of_scores(str(at), random.normal(x, 1, n)) for at, x in enumerate(levels, 1)]


def passing(counts, n=50):
    return [Run.of_scores(str(at), np.arange(n) < k) for at, k in enumerate(counts, 1)]


def test_a_lasting_drop_is_one_incident_with_its_onset_and_size():
    (alert,) = check_series(series([0] * 30 + [-0.8] * 100)).alerts
    assert (alert.began, alert.ended) == ("31", None)
    assert alert.run in ("31", "32", "33")
    assert alert.change.value == pytest.approx(-0.8, abs=0.15)
    assert alert.change.low < alert.change.value < alert.change.high < 0


def test_a_drop_near_the_limit_does_not_alert_again_and_again():
    counts = [len(check_series(series([0] * 20 + [-0.25] * 80, seed=s)).alerts) for s in range(20)]
    assert sum(count == 1 for count in counts) >= 17


def test_a_second_drop_after_a_recovery_is_a_second_incident():
    report = check_series(series([0] * 25 + [-1] * 5 + [0] * 10 + [-1] * 5))
    assert [(a.began, a.ended is None) for a in report.alerts] == [("26", False), ("41", True)]


def test_an_improvement_is_a_notice_unless_lower_is_better():
    runs = series([0] * 20 + [1] * 20)
    report = check_series(runs)
    assert (report.status, len(report.notices), report.alerts) == ("improved", 1, [])
    assert check_series(runs, settings=Settings(better=Better.LOWER)).status == "drift"


def test_a_sure_change_too_small_to_matter_is_no_alert():
    runs = series([0] * 20 + [-0.06] * 20, n=20_000)
    assert (check_series(runs).status, check_series(runs).alerts) == ("under_threshold", [])
    assert check_series(runs, settings=Settings(min_effect=0.02)).status == "drift"


@pytest.mark.parametrize("score", [0, 1, 0.1, 4, 100, -3.3])
@pytest.mark.parametrize("n", [1, 30])
def test_constant_scores_are_no_drift(score, n):
    report = check_series([Run.of_scores(str(at), [score] * n) for at in range(30)])
    assert report.status == "no_drift"
    json.dumps(report.as_json(), allow_nan=False)


def test_a_constant_baseline_forgives_one_odd_score_but_not_a_fall():
    fives = [Run.of_scores(str(at), [5] * 30) for at in range(20)]
    assert not check_series([*fives, Run.of_scores("odd", [5] * 29 + [1])], baseline=20).alerts
    assert check_series([*fives, Run.of_scores("fall", [4] * 30)], baseline=20).alerts


@pytest.mark.parametrize("runs", [series([]), series([0]), series([0] * 6, n=1), series([0, 0], 4)])
def test_too_little_data_cannot_be_checked(runs):
    assert "Add runs" in check_series(runs).cannot_check.reason


def test_the_baselines_interval_stays_on_the_scale():
    runs = [Run.of_scores(str(at), [5] * 29 + [5 - (at == 0)]) for at in range(5)]
    level = fit_baseline(runs).level()
    assert level.low < level.value < level.high == 5


def test_a_perfect_baseline_forgives_one_partial_score():
    items = list("abcdefghijkl")
    perfect = [Run.of_scores(str(at), [1] * 12, items) for at in range(20)]
    odd = Run.of_scores("odd", [1] * 11 + [0.2], items)
    assert not check_series([*perfect, odd], baseline=20).alerts


@pytest.mark.parametrize("items", [None, list("abcdefghijkl")])
def test_a_changes_interval_allows_for_the_scatter_of_the_new_scores(items):
    perfect = [Run.of_scores(str(at), [1] * 12, items) for at in range(20)]
    scores = np.linspace(0, 0.9, 12)
    (alert,) = check_series([*perfect, Run.of_scores("x", scores, items)], baseline=20).alerts
    assert (alert.change.high - alert.change.low) / 2 == pytest.approx(
        2 * stats.sem(scores), rel=0.1
    )


def test_a_run_without_scores_is_a_gap_and_never_a_drop():
    runs = series([5] * 40)
    runs[30:32] = [Run.of_scores(label, [None, float("nan")]) for label in ("31", "32")]
    report = check_series(runs)
    assert not report.alerts
    assert [(gap.run, gap.runs, gap.ended) for gap in report.gaps] == [("31", 2, "33")]


def test_limits_for_single_scores_are_students_prediction_limits():
    values = np.array([-2, -1.5, -1, -0.5, 0, 0, 0.5, 1, 1.5, 2])
    runs = [Run.of_scores(str(at), [x]) for at, x in enumerate([*values, 0])]
    point = check_series(runs, baseline=10).points[-1]
    expected = stats.t.ppf(1 - Settings().chance, 9) * values.std(ddof=1) * np.sqrt(1.1)
    assert point.high == pytest.approx(SMOOTHING * expected, rel=0.005)


def test_a_rate_is_confirmed_by_an_exact_test():
    assert not check_series(passing([50] * 20 + [49, 50, 49]), baseline=20).alerts
    (alert,) = check_series(passing([50] * 20 + [45]), baseline=20).alerts
    assert alert.test.p == pytest.approx(stats.fisher_exact([[1000, 0], [45, 5]], "greater").pvalue)


@given(*[st.integers(0, 40)] * 4)
def test_exact_test_of_one_stratum_is_fishers(a, b, c, d):
    expected = stats.fisher_exact([[c, d + 1], [a, b + 1]], "greater").pvalue
    assert exact_p(a, a + b + 1, c, c + d + 1) == pytest.approx(expected)


@given(*[st.integers(1, 30)] * 3)
def test_exact_test_of_pairs_is_mcnemars(lost, extra, same):
    before = np.array([1] * (lost + extra) + [0] * lost + [1] * same)
    now = np.array([0] * (lost + extra) + [1] * lost + [1] * same)
    expected = mcnemar([[same, lost + extra], [lost, 0]], exact=True).pvalue / 2
    ones = np.ones(len(now))
    assert exact_p(before, ones, now, ones, -1) == pytest.approx(expected, abs=1e-10)


def panel(levels, names=True):
    random = np.random.default_rng(3)
    ease, items = random.normal(0, 1, 40), [f"q{at}" for at in range(40)] if names else None
    scores = [ease + random.normal(level, 0.1, 40) for level in levels]
    return [Run.of_scores(str(at), own, items) for at, own in enumerate(scores, 1)]


@pytest.mark.parametrize("baseline", [1, 10])
def test_pairing_finds_a_drop_that_the_spread_among_items_hides(baseline):
    levels = [0] * baseline + [-0.2] * 3
    assert check_series(panel(levels), baseline=baseline).alerts
    assert not check_series(panel(levels, names=False), baseline=baseline).alerts


def test_a_run_of_only_the_hard_items_is_no_drop():
    *runs, last = panel([0] * 11)
    hard = np.argsort(last.scores)[:15]
    runs.append(Run.of_scores("hard", last.scores[hard], [last.items[at] for at in hard]))
    report = check_series(runs, baseline=10)
    assert (report.incidents, report.status) == ([], "cannot_check")


def test_one_baseline_run_says_that_variation_is_unmeasured():
    assert "unmeasured" in check_series(panel([0, 0])).baseline.notes[0]


@pytest.mark.parametrize(
    ("means", "n", "scale"),
    [
        ([74.4, 80.5, 77.4, 75.2], 133, 100),
        ([0.744, 0.805, 0.774, 0.752], 133, 1),
        ([0.8, 0.0, 0.8, 1.5], 133, 100),
        ([84.0], 1000, 100),
        ([4.2, 4.1, 4.3, 4.2], 1000, None),
        ([0.82, 0.81, 0.82, 0.83, 0.82, 0.82, 0.81, 0.82], 100, None),
        ([71.23, 70.11, 72.87], 50, None),
    ],
)
def test_means_are_rates_only_if_they_behave_like_counts(means, n, scale):
    assert rate_scale([Run.of_mean("run", mean, n) for mean in means]) == scale


def test_a_resumed_chart_carries_on_exactly():
    runs = series([0] * 25 + [-0.6] * 30 + [0] * 15)
    baseline, state, points = fit_baseline(runs[:20]), None, []
    for at in range(20, len(runs)):
        chart = Chart(baseline)
        if state:
            chart.resume(json.loads(state), runs[20:at][-MEMORY:])
        points.append(chart.add(runs[at]))
        state = json.dumps(chart.state())
    assert points == check_series(runs).points[20:]
    assert {point.status for point in points} == {Status.STEADY, Status.WORSE}


@settings(max_examples=150)
@given(
    st.lists(
        st.lists(st.sampled_from([0, 1, 1, 5, 0.3, -1e12, 1e-9, 1e-200]), max_size=8), max_size=14
    ),
    st.booleans(),
)
@pytest.mark.slow
def test_no_series_gives_nan(scores, named):
    runs = [
        Run.of_scores(str(at), own, list("abcdefgh")[: len(own)] if named else None)
        for at, own in enumerate(scores)
    ]
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        report = check_series(runs)
    json.dumps([report.as_json(), [i.change.as_json() for i in report.incidents]], allow_nan=False)


@pytest.mark.parametrize("scores", [["a"], [[1, 2]], [float("inf")], 3])
def test_scores_that_are_not_numbers_are_refused(scores):
    with pytest.raises(InputError, match="Run r1: scores"):
        Run.of_scores("r1", scores)


def test_psi_is_judged_against_chance_at_that_sample_size():
    random = np.random.default_rng(5)
    quiet = [compare(random.normal(size=50), random.normal(size=50)) for _ in range(100)]
    assert sum(c.psi > 0.2 for c in quiet) > 40
    assert sum(c.beyond_chance for c in quiet) <= 10
    before, now = random.normal(size=1000), random.normal(-1, 1, 50)
    moved = compare(before, now)
    assert moved.beyond_chance
    assert moved.ks == pytest.approx(stats.ks_2samp(before, now).statistic)


def test_equal_constants_have_the_same_distribution():
    same = compare(np.full(20, 4.0), np.full(30, 4.0))
    assert (same.ks, same.psi, same.beyond_chance) == (0, 0, False)
    assert isinstance(compare(np.ones(3), np.ones(30)), CannotCheck)


def test_more_scores_a_run_catch_a_smaller_drop():
    few, many = (
        sensitivity(fit_baseline(series([0] * 20, n=n)), Settings(), trials=40).smallest.sds
        for n in (50, 400)
    )
    assert 0.4 <= few <= 0.6
    assert many <= 0.3


def test_a_planted_drop_keeps_a_rate_above_zero():
    found = sensitivity(fit_baseline(passing([1, 0] * 5, n=3)), Settings(), trials=20)
    assert found.smallest is None
    assert found.catches[-1].size == pytest.approx(1 / 6, abs=0.01)


def watched(fresh, golden, **options):
    watch = Watch(**options)
    for at, run in enumerate(series(fresh, n=200)):
        watch.add({Key("m"): run} | ({Key("m", True): golden[at]} if golden else {}))
    return watch


def test_a_kinder_judge_that_hides_a_worse_subject_is_both():
    watch = watched([0] * 24, panel([0] * 20 + [0.6] * 4))
    assert watch.what_moved().cause == Cause.BOTH


def test_without_a_golden_set_only_a_hidden_check_clears_the_judge():
    levels = [0] * 20 + [-1] * 3
    assert watched(levels, None).what_moved().cause == Cause.UNKNOWN
    assert watched(levels, None, unjudged=["m"]).what_moved().cause == Cause.SUBJECT


def test_the_items_that_fell_furthest_come_first():
    *runs, last = panel([0] * 11)
    chart = Chart(fit_baseline(runs))
    chart.add(Run.of_scores("x", last.scores - np.eye(40)[7] * 3 - np.eye(40)[2], last.items))
    assert [item.item for item in changed_items(chart, 1, -1)[:2]] == ["q7", "q2"]
