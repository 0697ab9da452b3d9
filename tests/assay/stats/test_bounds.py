"""Intervals stay on the scale, and a judge that scored less never makes one look surer."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from assay import stats
from assay.errors import InputError
from tests.assay.stats.simulated import on_scale, scores, seeded, width, with_gaps


def sampled(values, count):
    return np.where(np.arange(len(values)) < count, values, np.nan)


@seeded
@given(
    st.integers(0, 10**6),
    st.sampled_from([(0, 1), (1, 5), (0, 100), (-2, 2)]),
    st.integers(2, 40),
    st.integers(3, 60),
    st.floats(-3, 3),
    st.floats(0, 0.95),
)
def test_no_interval_leaves_its_scale(seed, scale, groups, rated, shift, blank):
    human, judge = scale[0] + (on_scale(scores(seed, 80, 2, 8) + shift) - 1) / 4 * np.ptp(scale)
    options = {"scale": scale, "groups": np.arange(80) % groups}
    found = [stats.mean(sampled(human, rated), **options)]
    result = stats.correction(sampled(human, rated), with_gaps(judge, blank, seed), **options)
    if isinstance(result, stats.Correction):
        found += [result.judge, result.corrected, result.human_only]
    for each in found:
        assert scale[0] <= each.low <= each.value <= each.high <= scale[1]
        assert each.low < each.high


def test_ratings_show_their_scale_when_none_is_given():
    nearly_perfect = [5] * 99 + [4]
    assert stats.mean(nearly_perfect) == stats.mean(nearly_perfect, scale=(1, 2, 3, 4, 5))
    assert stats.mean(nearly_perfect).high < 5
    won = [1, 0.5, 1, 1, None, 0, 0, 0.5, 0, None]
    result = stats.corrected_mean(won, [1] * 5 + [0] * 5, groups=[0] * 5 + [1] * 5)
    assert 0 <= result.low < 0.1 and 0.9 < result.high <= 1


def test_a_sample_of_top_marks_leaves_room_for_poor_ones():
    result = stats.corrected_mean(sampled(np.full(200, 5), 30), [5] * 200, scale=(1, 5))
    assert (result.value, result.high) == (5, 5)
    assert result.low == approx(4.54, abs=0.01)


def test_a_scale_needs_two_ends():
    with pytest.raises(InputError, match="two ends"):
        stats.mean([1, 2], scale=[3])


def test_thirty_ratings_that_crowd_at_the_top_still_hold_the_truth():
    levels, shares = np.array([5, 4.67, 4, 2, 1]), np.array([0.82, 0.06, 0.02, 0.05, 0.05])
    covered = []
    for seed in range(400):
        generator = np.random.default_rng(seed)
        human = generator.choice(levels, 400, p=shares)
        judge = on_scale(human + generator.normal(size=400))
        result = stats.corrected_mean(sampled(human, 30), judge, scale=(1, 5))
        covered.append(result.low <= levels @ shares <= result.high)
    assert np.mean(covered) >= 0.92


@seeded
@given(st.integers(0, 10**6), st.integers(20, 100))
def test_a_judge_that_saw_only_peoples_sample_adds_nothing(seed, rated):
    human, judge = scores(seed, 600, 2)
    human, chances = sampled(human, rated), np.where(judge > 3, 0.1, 0.3)
    only_rated = stats.correction(human, sampled(judge, rated), probabilities=chances, resamples=0)
    assert only_rated.judge_weight == 0
    assert only_rated.corrected.value == approx(only_rated.human_only.value)
    assert width(only_rated.corrected) >= width(only_rated.human_only)


@pytest.mark.slow
def test_the_less_a_judge_scored_the_wider_the_interval_and_it_still_covers():
    widths = []
    for judged in (1000, 200, 80, 55, 50):
        found = []
        for seed in range(200):
            human, noise = scores(seed, 1000, 2)
            judge = sampled(0.7 * human + 0.3 * noise, judged)
            found.append(stats.corrected_mean(sampled(human, 50), judge, resamples=0))
        assert np.mean([each.low <= 3 <= each.high for each in found]) >= 0.91
        widths.append(np.mean([width(each) for each in found]))
    assert widths == sorted(widths)


def test_a_judge_run_on_an_uneven_sample_first_does_not_bias_the_score():
    values = []
    for seed in range(100):
        human, judge = scores(seed, 1000, 2)
        chances, luck = np.where(judge < 2.5, 0.3, 0.05), np.random.default_rng([seed, 1]).random
        rated = luck(1000) < chances
        judge = np.where(rated | (luck(1000) < 0.1), judge, np.nan)
        human = np.where(rated, human, np.nan)
        values.append(stats.corrected_mean(human, judge, probabilities=chances, resamples=0).value)
    assert np.mean(values) == approx(3, abs=0.04)


@seeded
@given(st.integers(0, 10**6))
def test_the_order_of_the_items_changes_no_corrected_score(seed):
    human, judge = on_scale(scores(seed, 200, 2, 4))
    columns = np.array([sampled(human, 60), with_gaps(judge, 0.3, seed), np.arange(200) // 4])
    first, second = (
        stats.corrected_mean(*each[:2], groups=each[2]).as_json()
        for each in (columns, np.random.default_rng(seed).permutation(columns, axis=1))
    )
    assert first == approx(second)


def test_a_few_large_groups_in_the_middle_of_the_scale_keep_a_useful_interval():
    ratings = np.concatenate(
        [[1, 2, 3, 4, 5] * 20 + [3 + shift] * 10 for shift in (-1, 0, 0, 0, 1)]
    )
    assert width(stats.mean(ratings, scale=(1, 5), groups=np.arange(550) // 110)) < 0.4
