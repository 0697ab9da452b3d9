import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate
from pytest import approx

from assay import stats
from assay.stats.intervals import stretch
from tests.assay.stats.simulated import scores, seeded, width


def lenient(seed, items=2000):
    """People pass 70%; the judge passes 97% of those and 40% of the rest."""
    truth, verdict = np.random.default_rng(seed).random((2, items))
    human = truth < 0.7
    return human, verdict < np.where(human, 0.97, 0.4)


def first(count, values):
    return np.where(np.arange(len(values)) < count, values, np.nan)


@seeded
@given(st.integers(0, 10**6), st.integers(30, 300), st.sampled_from([-1, 1, 2]))
def test_the_estimate_and_its_error_match_ppi_python(seed, rated, gain):
    human, judge = scores(seed, 600, 2)
    judge = gain * judge + 1
    parts = human[:rated], judge[:rated], judge[rated:]
    result = stats.correction(first(rated, human), judge, resamples=0)
    assert result.corrected.value == approx(ppi_mean_pointestimate(*parts).item())
    low, high = ppi_mean_ci(*parts, alpha=0.05)
    # Assay widens the large-sample interval to allow for the number of ratings.
    assert width(result.corrected) == approx(
        (high - low).item() * stretch(rated, fitted=2), rel=0.002
    )
    assert result.corrected.n == rated


def test_a_lenient_judge_is_corrected_more_tightly_than_people_alone_could():
    human, judge = lenient(1)
    result = stats.correction(first(150, human), judge)
    assert result.corrected.low < 0.7 < result.corrected.high < result.judge.low
    assert width(result.corrected) < 0.9 * width(result.human_only)
    assert result.human_only == stats.share(human[:150])
    assert stats.corrected_mean(first(150, human), judge) == result.corrected
    pattern = (
        r"judge says \d\d%; corrected \d\d% \[\d\d, \d\d\]; \d+ more ratings would narrow it to ±4"
    )
    assert re.fullmatch(pattern, result.text(percent=True))
    assert json.loads(json.dumps(result.as_json()))["half_width"] == 0.04


def test_a_useless_judge_or_a_fully_rated_study_gives_the_human_mean():
    human, judge = scores(2, 300, 2)
    assert stats.corrected_mean(first(60, human), [4] * 300).value == approx(human[:60].mean())
    whole = stats.correction(human, judge)
    assert (whole.corrected.value, whole.suggestion()) == (approx(human.mean()), None)


def test_the_judge_s_scale_does_not_matter():
    human, judge = scores(3, 500, 2)
    found = [stats.corrected_mean(first(80, human), judge * factor) for factor in (0.01, 1, 20)]
    assert [each.value for each in found] == approx([found[1].value] * 3)


def test_a_sample_that_favours_failures_is_weighted_back():
    covered, ignoring = [], []
    for seed in range(200):
        human, judge = lenient(seed)
        chances = np.where(judge, 0.05, 0.3)
        rated = np.where(np.random.default_rng([seed, 1]).random(2000) < chances, human, np.nan)
        result = stats.corrected_mean(
            rated, judge, probabilities=np.where(np.isnan(rated), np.nan, chances)
        )
        covered.append(result.low <= 0.7 <= result.high)
        ignoring.append(stats.share(rated).value)
    assert 0.91 <= np.mean(covered) <= 0.99
    assert np.mean(ignoring) < 0.5


def test_items_that_the_judge_left_unscored_stay_in_the_population():
    human, judge = scores(4, 4000, 2)
    result = stats.correction(first(400, human), np.where(human < 2.5, np.nan, judge))
    assert result.corrected.low < human.mean() < result.corrected.high
    assert (result.corrected.n, result.judge.n) == (400, np.sum(human >= 2.5))


@pytest.mark.parametrize("per_group", [1, 8])
def test_the_ratings_asked_for_buy_the_width_promised(per_group):
    reached = []
    for seed in range(30):
        order = np.random.default_rng(seed).permutation(4000)
        human, judge = scores(seed, 4000, 2, per_group)[:, order]
        options = {"groups": order // per_group, "resamples": 0}
        more = stats.correction(first(120, human), judge, **options).more_ratings(0.1)
        reached.append(width(stats.corrected_mean(first(120 + more, human), judge, **options)) / 2)
    assert np.mean(reached) == approx(0.1, rel=0.08)


def test_no_ratings_are_asked_for_if_none_are_needed_or_none_would_do():
    human, judge = lenient(5, 300)
    result = stats.correction(first(100, human), judge)
    assert (result.more_ratings(0.3), result.more_ratings(0.01)) == (0, None)


@pytest.mark.parametrize("judge", [[1] * 200, [1] * 190 + [0] * 10])
def test_a_sample_of_nothing_but_passes_leaves_room_for_failures(judge):
    result = stats.corrected_mean(first(40, np.ones(200)), judge)
    assert result.low < 0.92
    assert result.rough


def test_a_judge_that_has_not_yet_erred_is_not_taken_to_be_perfect():
    human, _ = lenient(6, 20_000)
    result = stats.corrected_mean(first(40, human), human)
    assert width(result) > 0.1
    assert "differs from people on fewer than" in result.rough


@pytest.mark.parametrize(
    ("human", "judge", "reason"),
    [
        ([None] * 4, [1, 2, 3, 4], "Rate more items"),
        ([4, 4, 4, None], [1, 2, 3, 4], "People gave every item 4"),
        ([1, 2, 3, None], [None] * 4, "Run it on all items"),
    ],
)
def test_too_little_cannot_be_corrected(human, judge, reason):
    assert reason in stats.corrected_mean(human, judge).reason
