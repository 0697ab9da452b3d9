import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import scipy.stats
from pytest import approx

from assay import stats
from assay.stats import bootstrap
from tests.assay.stats.simulated import BOOTSTRAPPED, EVERY, on_scale, scores, width, with_gaps


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize("per_group", [1, 4])
def test_copying_each_item_within_its_group_does_not_narrow_an_interval(name, per_group):
    ratings, groups = on_scale(scores(1, 120, per_group=per_group)), np.arange(120) // per_group
    once = EVERY[name](ratings, groups=groups if per_group > 1 else None)
    copied = EVERY[name](ratings.repeat(10, axis=1), groups=groups.repeat(10))
    assert width(copied) >= width(once) - 1e-9
    assert copied.n == 10 * once.n
    assert width(EVERY[name](ratings.repeat(10, axis=1))) < width(once) / 2


@pytest.mark.parametrize("name", BOOTSTRAPPED)
def test_the_seed_decides_the_interval_and_not_the_value(name):
    ratings = on_scale(scores(2, 90))
    chances = np.random.default_rng(0).uniform(0.5, 1, 90)
    first, again, other = (
        BOOTSTRAPPED[name](ratings, probabilities=chances, seed=s) for s in (7, 7, 8)
    )
    assert first == again
    assert first.value == other.value
    assert first.low != other.low


@pytest.mark.parametrize("name", [name for name in EVERY if name != "corrected mean"])
def test_an_item_drawn_with_a_third_of_the_chance_counts_three_times(name):
    ratings = on_scale(scores(3, 200))
    copies = np.where(ratings[0] > 3, 3, 1)
    weighted = EVERY[name](ratings, probabilities=0.6 / copies, resamples=0)
    repeated = EVERY[name](ratings.repeat(copies, axis=1), resamples=0)
    # Alpha's own small-sample term depends on the number of ratings.
    assert weighted.value == approx(repeated.value, abs=1e-3 if "alpha" in name else 1e-9)
    assert weighted.n == 200


@pytest.mark.parametrize("name", BOOTSTRAPPED)
def test_the_one_pass_interval_has_the_error_of_numerical_derivatives(name):
    ratings = with_gaps(on_scale(scores(4, 480, per_group=12)), 0.1)
    groups, chances = np.arange(480) // 12, np.where(np.arange(480) % 3, 0.8, 0.4)

    def value(scaled):
        nudged = chances / np.where(groups == scaled, 1.0001, 1)
        return BOOTSTRAPPED[name](ratings, groups=groups, probabilities=nudged, resamples=0)

    result = value(None)
    influence = np.array([value(group).value - result.value for group in range(40)]) / 0.0001
    reach = 1.96 * np.sqrt(influence @ influence)
    if name not in ("mean", "kendall difference", "kappa difference"):
        on_z_scale = np.arctanh(result.value) + np.array([-1, 1]) * reach / (1 - result.value**2)
        reach = np.ptp(np.tanh(on_z_scale)) / 2
    allowance = scipy.stats.t.ppf(0.975, 39) * np.sqrt(40 / 39) / 1.96
    assert width(result) / 2 == approx(reach * allowance, rel=0.005)


@pytest.mark.parametrize("name", BOOTSTRAPPED)
@pytest.mark.parametrize(("items", "per_group"), [(600, 1), (600, 3), (3000, 1), (3000, 2)])
def test_resampling_and_the_influence_function_agree_on_large_studies(name, items, per_group):
    ratings, groups = on_scale(scores(5, items, per_group=per_group)), np.arange(items) // per_group
    resampled = BOOTSTRAPPED[name](ratings, groups=groups)
    one_pass = BOOTSTRAPPED[name](ratings, groups=groups, resamples=0)
    assert width(resampled) == approx(width(one_pass), rel=0.08)
    assert resampled.low == approx(one_pass.low, abs=0.1 * width(one_pass))


@pytest.mark.parametrize("name", ["spearman", "kendall", "ordinal alpha", "kendall difference"])
def test_first_order_resamples_give_the_interval_of_exact_ones(name, monkeypatch):
    continuous = scores(6, 1100)
    quick = BOOTSTRAPPED[name](continuous)
    monkeypatch.setattr(bootstrap, "MOST_EXACT_PATTERNS", 10_000)
    exact = BOOTSTRAPPED[name](continuous)
    assert quick != exact
    assert (quick.low, quick.high) == approx((exact.low, exact.high), abs=0.04 * width(exact))


def test_above_ten_thousand_items_the_interval_takes_one_pass():
    x, y = scores(7, 10_001, 2)
    assert stats.kendall(x, y) == stats.kendall(x, y, resamples=0)
    assert stats.kendall(x[1:], y[1:]) != stats.kendall(x[1:], y[1:], resamples=0)


def test_the_interval_is_that_of_a_plain_loop_over_groups():
    x, y = scores(8, 400, 2, per_group=4)
    drawn = np.random.default_rng(0).integers(100, size=(3000, 100))
    ranks = [
        scipy.stats.rankdata(v.reshape(100, 4)[drawn].reshape(3000, -1), axis=1) for v in (x, y)
    ]
    looped = np.quantile(scipy.stats.pearsonr(*ranks, axis=1).statistic, [0.025, 0.975])
    result = stats.spearman(x, y, groups=np.arange(400) // 4)
    assert (result.low, result.high) == approx(looped, abs=0.012)


@pytest.mark.slow
def test_intervals_cover_when_they_resample_groups_and_not_when_they_resample_rows():
    truth = stats.kappa(*on_scale(scores(0, 200_000, 2)), "quadratic").value
    groups, covered = np.arange(400) // 8, []
    for seed in range(1, 301):
        x, y = on_scale(scores(seed, 400, 2, per_group=8))
        found = (stats.kappa(x, y, "quadratic", groups=g, resamples=400) for g in (groups, None))
        covered.append([result.low <= truth <= result.high for result in found])
    by_group, by_row = np.mean(covered, axis=0)
    assert 0.91 <= by_group <= 0.98
    assert by_row < 0.85


@pytest.mark.parametrize("name", EVERY)
def test_few_groups_make_an_interval_rough(name):
    result = EVERY[name](on_scale(scores(9, 400)), groups=np.arange(400) % 8)
    assert result.rough == "It rests on only 8 groups."


@pytest.mark.parametrize("name", EVERY)
def test_an_ordinary_study_is_not_rough(name):
    result = EVERY[name](on_scale(scores(9, 400)), groups=np.arange(400) % 50)
    assert result.rough == ""
    assert result.low < result.value < result.high


def test_one_huge_group_counts_as_few_groups():
    result = stats.mean(scores(10, 1000)[0], groups=np.minimum(np.arange(1000), 60))
    assert "the 61 count as about 1" in result.rough


def test_a_value_near_one_or_a_rare_class_makes_an_interval_rough():
    human = np.arange(50) % 2
    assert "too near 1" in stats.kappa(human, np.r_[1, human[1:]]).rough
    rare = np.arange(200) < 6
    assert "Fewer than 10 items" in stats.kappa(rare, np.roll(rare, 2)).rough
    assert "Fewer than 10 items" in stats.alpha([rare, np.roll(rare, 2)], "nominal").rough


@pytest.mark.parametrize("name", ["spearman", "kendall", "kappa", "interval alpha", "accuracy"])
def test_a_perfect_sample_does_not_prove_a_perfect_judge(name):
    result = EVERY[name](np.tile(np.arange(50) % 5 + 1, (5, 1)))
    assert (result.value, result.high) == approx((1, 1))
    assert 0.8 < result.low < 0.95


def test_perfect_agreement_on_a_single_failure_proves_little():
    labels = [0] + [1] * 39
    assert stats.kappa(labels, labels).low < 0.4


def test_pass_rates_load_neither_scipys_parts_nor_django():
    script = (
        "import sys; from assay import stats; stats.compare_rates(4, 5, 1, 5).text();"
        "stats.pass_rate(1, 2); stats.pass_at_k(1, 4, 2); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "assay.stats" in loaded
    assert not {"scipy.special", "scipy.sparse", "django"} & set(loaded)


def test_memory_does_not_grow_with_the_square_of_the_items():
    judge, people = np.random.default_rng(0).normal(size=(2, 10_000))
    tracemalloc.start()
    try:
        stats.spearman(judge, people, groups=np.arange(10_000) % 50, resamples=200)
        assert tracemalloc.get_traced_memory()[1] < 100 * 2**20
    finally:
        tracemalloc.stop()
