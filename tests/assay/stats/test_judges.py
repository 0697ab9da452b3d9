import json

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from statsmodels.stats.multitest import multipletests

from assay import stats
from assay.errors import InputError
from tests.assay.stats.simulated import on_scale, scores, seeded, width, with_gaps


@pytest.mark.parametrize("name", ["spearman", "kendall", "kappa", "accuracy"])
def test_a_difference_uses_the_items_that_all_three_rated(name):
    ratings = with_gaps(on_scale(scores(1, 200, 3)))
    a, b, human = ratings[:, ~np.isnan(ratings).any(axis=0)]
    statistic = getattr(stats, name)
    result = stats.difference(*ratings, name)
    assert result.value == approx(statistic(a, human).value - statistic(b, human).value)
    assert result.n == len(human)


def test_pairing_finds_a_gap_that_separate_intervals_miss():
    better, human = scores(2, 300, 2)
    worse = better + np.random.default_rng(0).normal(0, 0.5, 300)
    assert stats.spearman(better, human).low < stats.spearman(worse, human).high
    assert stats.difference(better, worse, human).low > 0


def test_judges_that_hardly_differ_get_a_rough_interval():
    judge, human = on_scale(scores(3, 300, 2))
    twin = np.r_[judge[:3] % 5 + 1, judge[3:]]
    assert "differ on fewer than 10" in stats.difference(judge, twin, human, "kappa").rough


def test_a_difference_needs_both_statistics():
    assert "no ranking" in stats.difference([1, 2, 3], [2, 2, 2], [1, 3, 2]).reason
    with pytest.raises(InputError, match="statistic is 'pearson'"):
        stats.difference([1, 2], [1, 2], [1, 2], "pearson")


def plain_alt_test(judge, people, epsilon, closeness):
    """The paper's procedure, one item at a time."""
    p_values, advantages = [], []
    for person, own in enumerate(people):
        leads = []
        for item in np.flatnonzero(~np.isnan(own) & ~np.isnan(judge)):
            others = np.delete(people[:, item], person)
            if len(others := others[~np.isnan(others)]):
                leads.append(np.sign(closeness(own[item], others) - closeness(judge[item], others)))
        p_values.append(scipy.stats.ttest_1samp(leads, epsilon, alternative="less").pvalue)
        advantages.append(np.mean(np.array(leads) <= 0))
    return p_values, multipletests(p_values, 0.05, "fdr_by")[0].mean(), np.mean(advantages)


@seeded
@given(st.integers(0, 10**6), st.sampled_from(["interval", "nominal"]), st.floats(0, 0.3))
def test_the_alternative_annotator_test_follows_the_paper(seed, level, epsilon):
    ratings = with_gaps(on_scale(scores(seed, 70)), 0.1, seed)
    closeness = {
        "interval": lambda value, others: -np.sqrt(np.mean((value - others) ** 2)),
        "nominal": lambda value, others: np.mean(value == others),
    }[level]
    p_values, winning_rate, advantage = plain_alt_test(ratings[0], ratings[1:], epsilon, closeness)
    result = stats.alt_test(ratings[0], ratings[1:], epsilon=epsilon, level=level)
    assert result.p_values == approx(p_values)
    assert (result.winning_rate, result.advantage.value) == approx((winning_rate, advantage))


def test_a_judge_as_good_as_people_may_stand_in_and_a_random_one_may_not():
    judge, *people = on_scale(scores(4, 400, 4))
    good, random = stats.alt_test(judge, people), stats.alt_test(judge[::-1], people)
    assert good.text().startswith("The judge could stand in for a person")
    assert "beats 0 of 3 people" in random.text()
    assert [json.loads(json.dumps(t.as_json()))["passed"] for t in (good, random)] == [True, False]


def test_copies_within_groups_do_not_help_a_judge_win():
    ratings = on_scale(scores(5, 40, 4))
    once = stats.alt_test(ratings[0], ratings[1:])
    copied = ratings.repeat(10, axis=1)
    result = stats.alt_test(copied[0], copied[1:], groups=np.arange(400) // 10)
    assert result.p_values == approx(once.p_values)
    assert width(result.advantage) == approx(width(once.advantage))


def test_people_with_under_thirty_items_are_not_tested():
    ratings = on_scale(scores(6, 60, 5))
    ratings[3, 29:] = ratings[4] = np.nan
    result = stats.alt_test(ratings[0], ratings[1:])
    assert (result.raters, result.p_values[2:]) == (2, (None, None))
    assert "Nobody has rated 30 items" in stats.alt_test(ratings[0, :29], ratings[1:, :29]).reason
