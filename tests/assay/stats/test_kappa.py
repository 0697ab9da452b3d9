import json

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx
from sklearn.metrics import cohen_kappa_score

from assay import stats
from assay.errors import InputError
from tests.assay.stats.simulated import on_scale, scores, seeded

rating = st.integers(1, 5)
WEIGHTS = [None, "linear", "quadratic"]


@pytest.mark.parametrize("weights", WEIGHTS)
@seeded
@given(st.lists(st.tuples(rating, rating, st.floats(0.05, 1)), min_size=2, max_size=60))
def test_kappa_matches_scikit_learn(weights, rows):
    x, y, chances = np.array(rows).T
    assume(np.ptp(x) or np.ptp(y))
    expected = cohen_kappa_score(
        x, y, labels=range(1, 6), weights=weights, sample_weight=1 / chances
    )
    result = stats.kappa(x, y, weights, scale=range(1, 6), probabilities=chances, resamples=100)
    assert result.value == approx(expected, abs=1e-9)
    assert -1 <= result.low <= result.value <= result.high <= 1


def test_a_level_that_nobody_used_still_counts_as_a_step():
    x, y = [1, 2, 5, 5, 1, 2], [2, 2, 5, 2, 1, 5]
    declared = cohen_kappa_score(x, y, labels=range(1, 6), weights="quadratic")
    assert stats.kappa(x, y, "quadratic").value == approx(declared)
    three_steps = cohen_kappa_score(x, y, weights="quadratic")
    assert stats.kappa(x, y, "quadratic", scale=[1, 2, 5]).value == approx(three_steps)
    assert declared != approx(three_steps)


def test_text_labels_are_weighted_in_the_order_of_their_scale():
    scale = np.array(["awful", "poor", "fair", "good", "superb"])
    x, y = on_scale(scores(1, 80, 2)).astype(int) - 1
    assert stats.kappa(scale[x], scale[y], "linear", scale=scale) == stats.kappa(x, y, "linear")
    with pytest.raises(InputError, match="order of the labels"):
        stats.kappa(scale[x], scale[y], "linear")


@pytest.mark.parametrize("weights", WEIGHTS)
def test_a_constant_judge_against_varied_people_has_kappa_zero(weights):
    result = stats.kappa([4] * 70, on_scale(scores(2, 70)[0]), weights)
    assert (result.value, result.low, result.high) == (0, 0, 0)


def test_kappa_stands_beside_raw_and_chance_agreement():
    judge = ["pass"] * 25 + ["fail"] * 25
    human = ["pass"] * 20 + ["fail"] * 5 + ["pass"] * 10 + ["fail"] * 15
    result = stats.agreement(judge, human, scale=["pass", "fail", "unsure"])
    assert (result.kappa.value, result.raw.value, result.chance) == approx((0.4, 0.7, 0.5))
    assert result.levels == ("pass", "fail", "unsure")
    assert json.loads(json.dumps(result.as_json()))["table"] == [[20, 5, 0], [10, 15, 0], [0, 0, 0]]


@pytest.mark.parametrize(
    ("x", "y", "scale", "reason"),
    [
        ([1] * 9, [1] * 9, None, "one and the same label"),
        (
            [1, 2, 7, 9],
            [1, 2, 3, 3],
            [1, 2, 3],
            r"2 values are not on the scale (1, 2, 3), such as 7",
        ),
        (["yes", "no"] * 5, [1, 0] * 5, None, "share no label"),
        (np.linspace(1, 5, 50), [1, 5] * 25, None, "Round them to a scale"),
        (range(5000), range(5000), None, "5,000 different values"),
    ],
)
def test_kappa_says_when_it_cannot_apply(x, y, scale, reason):
    assert reason in stats.kappa(x, y, scale=scale).reason
    assert reason in stats.agreement(x, y, scale=scale).reason


def test_a_stray_on_an_item_that_is_left_out_does_no_harm():
    assert stats.kappa([1, 2, 1, 9], [1, 2, 2, None], scale=[1, 2]).n == 3


@pytest.mark.parametrize("options", [{"weights": "squared"}, {"scale": [1, 1, 2]}, {"scale": []}])
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        stats.kappa([1, 2], [1, 2], **options)
