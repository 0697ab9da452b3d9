import json
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import binom
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from assay import stats
from assay.errors import InputError
from tests.assay.stats.simulated import seeded

counts = st.integers(2, 300).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


@seeded
@given(counts)
def test_pass_rates_and_shares_have_wilson_s_interval(counted):
    passed, attempts = counted
    result = stats.pass_rate(passed, attempts)
    assert (result.low, result.high) == approx(
        proportion_confint(*counted, method="wilson"), abs=1e-9
    )
    assert stats.share([True] * passed + [False] * (attempts - passed)) == result


@pytest.mark.parametrize("passed", range(7))
@pytest.mark.parametrize("k", [1, 3, 6])
def test_pass_at_k_and_pass_power_k_average_over_every_choice_of_k(passed, k):
    choices = list(combinations([True] * passed + [False] * (6 - passed), k))
    for statistic, rule in ((stats.pass_at_k, any), (stats.pass_power_k, all)):
        result = statistic(passed, 6, k)
        assert result.value == approx(np.mean([rule(choice) for choice in choices]))
        assert 0 <= result.low <= result.value <= result.high <= 1
        assert result.low < result.high


def test_too_few_attempts_cannot_be_checked():
    assert (
        stats.pass_at_k(2, 3, 5).reason
        == "pass@5 needs at least 5 checked attempts, and has 3. Run 2 more."
    )
    assert "pass^5" in stats.pass_power_k(2, 3, 5).reason
    assert "Run a round" in stats.pass_rate(0, 0).reason
    assert "at least one" in stats.compare_rates(0, 0, 1, 2).reason


@pytest.mark.parametrize("arguments", [(3, 2, 1), (-1, 2, 1), (0.5, 2, 1), (1, 2, 0)])
def test_impossible_counts_are_refused(arguments):
    with pytest.raises(InputError, match="whole number"):
        stats.pass_at_k(*arguments)


@seeded
@given(counts, counts)
def test_the_gap_between_rates_matches_statsmodels(a, b):
    gap = stats.compare_rates(*a, *b).gap
    expected = confint_proportions_2indep(*a, *b, method="agresti-caffo")
    assert (gap.low, gap.high) == approx(np.clip(expected, -1, 1))


@pytest.mark.parametrize("attempts", [2, 3, 5, 10, 20])
def test_equal_models_are_seldom_called_different(attempts):
    chance = binom.pmf(range(attempts + 1), attempts, 0.5)
    passes = range(attempts + 1)
    called = [
        [stats.compare_rates(a, attempts, b, attempts).exceeds_noise for a in passes]
        for b in passes
    ]
    assert chance @ np.array(called) @ chance < 0.06


@pytest.mark.parametrize("seen", [(1, 1, 0, 1), (4, 5, 2, 5), (8, 10, 5, 10), (30, 40, 5, 10)])
@pytest.mark.parametrize(("runs", "chance"), [("likely_runs", 0.5), ("more_runs", 0.8)])
def test_the_runs_asked_for_settle_the_gap_as_often_as_is_said(seen, runs, chance):
    """Over all the true rates that could have given what was seen."""
    (a, n, b, m), rng = seen, np.random.default_rng(0)
    more = getattr(stats.compare_rates(*seen), runs)
    passes = rng.binomial(more, rng.beta([a + 1, b + 1], [n - a + 1, m - b + 1], (400, 2)))
    settled = [stats.compare_rates(a + x, n + more, b + y, m + more) for x, y in passes]
    assert -0.05 < np.mean([each.exceeds_noise for each in settled]) - chance < 0.12


def test_more_models_need_a_wider_gap():
    assert stats.compare_rates(18, 20, 8, 20).exceeds_noise
    assert not stats.compare_rates(18, 20, 8, 20, models=5).exceeds_noise


def test_a_comparison_reads_as_a_sentence():
    gap = stats.compare_rates(4, 5, 2, 5)
    assert (
        stats.compare_rates(1, 20, 18, 20)
        .text("small", "large")
        .startswith("large passes more often than small, by 85 points")
    )
    assert f"About {gap.likely_runs} more runs of each" in gap.text()
    assert f"allow for {gap.more_runs}," in gap.text()
    level = stats.compare_rates(3, 5, 3, 5)
    assert "equally often" in level.text()
    assert json.loads(json.dumps(level.as_json()))["more_runs"] is None
