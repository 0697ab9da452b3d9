import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from assay import stats
from assay.errors import InputError
from assay.stats.codes import examples, ranked
from assay.stats.ranks import CORRELATIONS
from tests.assay.stats.simulated import on_scale, scores, seeded, width

ORACLES = {"spearman": scipy.stats.spearmanr, "kendall": scipy.stats.kendalltau}
both = pytest.mark.parametrize("name", ORACLES)
value = st.integers(-3, 3) | st.integers(-10_000, 10_000).map(lambda n: n / 100)


@both
@seeded
@given(st.lists(st.tuples(value, value), min_size=3, max_size=80))
def test_pooled_correlations_match_scipy(name, pairs):
    x, y = zip(*pairs, strict=True)
    result = getattr(stats, name)(x, y, resamples=100)
    if min(len(set(x)), len(set(y))) == 1:
        assert "no ranking" in result.reason
    else:
        assert result.value == approx(ORACLES[name](x, y).statistic)
        assert -1 <= result.low <= result.value <= result.high <= 1


@both
@pytest.mark.parametrize(("items", "digits"), [(30, 0), (70, 9), (500, 1), (1501, 9)])
@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_each_column_of_weights_gives_the_correlation_of_that_resample(
    name, items, digits, precision
):
    x, y = scores(items, items, 2).round(digits)
    measure = CORRELATIONS[name](ranked(x), ranked(y))
    rows = examples(measure.patterns)
    copies = np.random.default_rng(0).poisson(1, (len(rows), 4))
    expected = [ORACLES[name](x[rows].repeat(c), y[rows].repeat(c)).statistic for c in copies.T]
    assert measure.values(copies.astype(precision)) == approx(expected, abs=1e-5)


@both
@seeded
@given(st.integers(0, 10**6))
def test_per_group_is_the_mean_over_groups_that_vary(name, seed):
    x, y = on_scale(scores(seed, 60, 2))
    groups = np.random.default_rng(seed).integers(15, size=60)
    parts = [(x[groups == group], y[groups == group]) for group in set(groups)]
    each = [ORACLES[name](a, b).statistic for a, b in parts if np.ptp(a) and np.ptp(b)]
    result = getattr(stats, name)(x, y, per="group", groups=groups, resamples=50)
    assert (result.value, result.n) == (approx(np.mean(each)), len(each))


@both
@seeded
@given(st.integers(0, 10**6))
def test_per_system_correlates_the_systems_means(name, seed):
    ratings = on_scale(scores(seed, 72, 2))
    means = ratings.reshape(2, 6, 12).mean(axis=1)
    systems = [f"model {index % 12}" for index in range(72)]
    result = getattr(stats, name)(*ratings, per="system", systems=systems, resamples=50)
    assert (result.value, result.n) == (approx(ORACLES[name](*means).statistic), 12)


@both
@pytest.mark.parametrize("per", ["group", "system"])
def test_copies_do_not_narrow_the_interval_within_groups_or_over_systems(name, per):
    groups, systems = np.divmod(np.arange(480), 12)
    columns = np.array([*on_scale(scores(1, 480, 2) + systems / 12), groups, systems])
    once, copied = (
        getattr(stats, name)(x, y, per=per, groups=groups, systems=systems)
        for x, y, groups, systems in (columns, columns.repeat(10, axis=1))
    )
    assert width(copied) == approx(width(once))
    assert width(once) > 0.1


def test_a_few_systems_ranked_alike_are_rough():
    systems = np.arange(6000) % 4
    result = stats.spearman(*scores(2, 6000, 2) + systems, per="system", systems=systems)
    assert (result.value, result.n, result.rough) == (1, 4, "It ranks only 4 systems.")


@both
def test_means_that_are_equal_on_paper_tie(name):
    means = [(0.1 + 0.2) + 0.3, 0.1 + (0.2 + 0.3), 10 / 3, 3 / 3 + 3 / 3 + 4 / 3, 5]
    assert len(set(means)) == 5
    expected = ORACLES[name]([1, 1, 2, 2, 3], [2, 1, 4, 3, 5]).statistic
    assert getattr(stats, name)(means, [2, 1, 4, 3, 5]).value == approx(expected)


def test_tiny_scores_that_differ_do_not_tie():
    assert stats.kendall([1e-30, 2e-30, 3e-30, 1], [1, 2, 3, 4]).value == approx(1)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"per": "group", "groups": range(6)}, "Rate several items in each group"),
        ({"per": "system", "systems": ["a", "a", "a", "b", "b", "b"]}, "come from 2"),
        ({"per": "system", "systems": ["a", "b", "c", "c", "b", "a"]}, "the same mean"),
    ],
)
def test_too_little_within_groups_or_over_systems_cannot_be_checked(options, reason):
    assert reason in stats.spearman(range(6), range(6), **options).reason


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"per": "task"}, "must be"),
        ({"per": "group"}, "groups="),
        ({"per": "system"}, "systems="),
        ({"per": "system", "systems": ["a", None, "b"]}, r"systems\[1\] is blank"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        stats.kendall([1, 2, 3], [1, 3, 2], **options)
