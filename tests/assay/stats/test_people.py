from itertools import permutations

import krippendorff
import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from assay import stats
from assay.errors import InputError
from tests.assay.stats.simulated import on_scale, scores, seeded, with_gaps

seeds = st.integers(0, 10**6)


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
@seeded
@given(seeds, st.integers(2, 7), st.floats(0, 0.4), st.integers(0, 1))
def test_alpha_matches_the_krippendorff_package(level, seed, raters, gaps, digits):
    ratings = with_gaps(scores(seed, 40, raters).round(digits), gaps, seed)
    result = stats.alpha(ratings, level, resamples=50)
    assert result.value == approx(krippendorff.alpha(ratings, level_of_measurement=level))
    assert result.n == np.sum(np.sum(~np.isnan(ratings), axis=0) > 1)


def test_alpha_takes_text_labels_with_gaps():
    words = [["low", "mid", "high", None, "low"], ["low", "high", "high", "mid", "mid"]]
    numbers = [[1, 2, 3, None, 1], [1, 3, 3, 2, 2]]
    assert stats.alpha(words).value == approx(stats.alpha(numbers, "nominal").value)
    assert stats.alpha(words, "ordinal", scale=["low", "mid", "high"]) == stats.alpha(
        numbers, "ordinal"
    )
    with pytest.raises(InputError, match="order of the labels"):
        stats.alpha(words, "ordinal")


@pytest.mark.parametrize("statistic", [stats.alpha, stats.human_ceiling])
@pytest.mark.parametrize("people", [[[1, 2, 3]], [[1, 2, None], [None, None, 3]], []])
def test_agreement_among_people_needs_two_on_an_item(statistic, people):
    assert "Have a second person rate" in statistic(people).reason


def test_alpha_refuses_one_class_and_strays():
    assert "Every rating is 3" in stats.alpha([[3, 3, 1], [3, 3, None]]).reason
    assert "such as 9" in stats.alpha([[1, 2, 9], [1, 2, 2]], scale=[1, 2]).reason
    with pytest.raises(InputError, match="level is 'ratio'"):
        stats.alpha([[1, 2], [1, 2]], "ratio")


def test_the_human_mean_does_not_depend_on_who_gave_which_rating():
    assert len(set(stats.human_mean(np.array(list(permutations([0.1, 0.2, 0.3]))).T))) == 1


def test_median_and_majority_leave_ties_open():
    people = [[1, 1, 1, None, 2], [2, 1, 4, None, None], [5, 3, None, None, None]]
    np.testing.assert_allclose(stats.human_mean(people), [8 / 3, 5 / 3, 2.5, np.nan, 2])
    np.testing.assert_array_equal(stats.human_median(people), [2, 1, np.nan, np.nan, 2])
    np.testing.assert_array_equal(stats.human_majority(people), [np.nan, 1, np.nan, np.nan, 2])


@pytest.mark.parametrize("combine", [stats.human_mean, stats.human_median, stats.human_majority])
@pytest.mark.parametrize("raters", [0, 2])
def test_items_that_nobody_rated_have_no_consensus(combine, raters):
    np.testing.assert_array_equal(combine(np.full((raters, 3), np.nan)), [np.nan] * 3)


@seeded
@given(seeds, st.integers(2, 5))
def test_the_ceiling_sets_each_person_against_the_others(seed, raters):
    people = on_scale(scores(seed, 40, raters))
    others = (people.sum(axis=0) - people) / (raters - 1)
    expected = {
        "spearman": scipy.stats.spearmanr(people.ravel(), others.ravel()).statistic,
        "kendall": scipy.stats.kendalltau(people.ravel(), others.ravel()).statistic,
        "kappa": fleiss_kappa(aggregate_raters(people.T)[0]),
        "accuracy": np.mean([a == b for a, b in permutations(people, 2)]),
    }
    for statistic, value in expected.items():
        result = stats.human_ceiling(people, statistic, resamples=0)
        assert (result.value, result.n) == (approx(value, abs=1e-9), 40)


@pytest.mark.parametrize("statistic", ["spearman", "kendall", "kappa", "accuracy"])
def test_the_ceiling_does_not_depend_on_which_row_holds_a_rating(statistic):
    people = with_gaps(on_scale(scores(1, 60)))
    shuffled = np.random.default_rng(0).permuted(people, axis=0)
    assert stats.human_ceiling(shuffled, statistic) == stats.human_ceiling(people, statistic)
