import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from assay import stats
from assay.errors import InputError
from tests.assay.stats.simulated import EVERY, on_scale, scores, seeded

X, Y = [1, 2, None, 4, 5, 3, 2], [2, 1, 3, 5, 4, 3, 2]
FORMS = {
    "tuple": tuple,
    "iterator": iter,
    "floats": lambda v: np.array(v, dtype=float),
    "single precision": lambda v: np.array(v, dtype=np.float32),
    "masked": lambda v: np.ma.masked_equal([x or 0 for x in v], 0),
    "series": lambda v: pd.Series(v, index=range(len(v), 0, -1)),
    "nullable series": lambda v: pd.Series(v, dtype="Int64"),
    "categories": lambda v: pd.Series(v, dtype="category"),
    "text": lambda v: ["" if x is None else f" {x}.0" for x in v],
    "text series": lambda v: pd.Series(v, dtype="Int64").astype("string"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "statistic", [stats.spearman, stats.kappa, stats.accuracy, stats.corrected_mean]
)
def test_every_form_of_a_column_gives_the_same_result(form, statistic):
    result = statistic(FORMS[form](X), FORMS[form](Y))
    assert result == statistic(X, Y)
    assert result.n == 6


def test_a_table_may_be_a_data_frame_or_a_list_of_series():
    assert stats.alpha(pd.DataFrame([X, Y])) == stats.alpha([X, Y])
    assert stats.alpha([pd.Series(X, dtype="Int64"), pd.Series(Y)]) == stats.alpha([X, Y])


def test_labels_match_across_case_spaces_and_types():
    assert (
        stats.accuracy(["Pass", " pass", "FAIL", np.nan], ["PASS", "pass", "fail", "x"]).value == 1
    )
    assert stats.accuracy([True, False, "2", "tie"], [1.0, "0", 2, "Tie"]).value == 1
    assert stats.mean([True, False, None, True]).value == approx(2 / 3)


def test_groups_may_have_any_names_and_an_item_without_one_stands_alone():
    values, numbered = scores(1, 12)[0], [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6]
    expected = stats.mean(values, groups=numbered, resamples=0)
    for names in (
        [*"aabbccddee", None, None],
        [*numbered[:10], np.nan, np.nan],
        np.array(numbered) - 3,
        np.array(numbered) * 10**18,
    ):
        assert stats.mean(values, groups=names, resamples=0).low == approx(expected.low)


def test_a_group_may_be_named_in_parts():
    values, parts = scores(1, 12)[0], [(index // 6, index % 2) for index in range(12)]
    assert stats.mean(values, groups=parts) == stats.mean(values, groups=map(str, parts))


def test_the_mean_of_booleans_is_a_share_even_if_all_are_true():
    assert stats.mean([True] * 20 + [None]) == stats.pass_rate(20, 20)


def test_inputs_are_left_as_they_were():
    ratings, groups = on_scale(scores(2, 60)), np.arange(60) // 2
    ratings.flags.writeable = groups.flags.writeable = False
    assert all(statistic(ratings, groups=groups, resamples=0).n for statistic in EVERY.values())


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": [1, 2]}, "groups has 2 and the data has 40"),
        ({"probabilities": [0.5]}, "lengths differ"),
        ({"probabilities": [0] * 40}, "above 0 and at most 1"),
        ({"probabilities": [50] * 40}, "above 0 and at most 1"),
        ({"resamples": -1}, "resamples"),
        ({"seed": "x"}, "seed"),
    ],
)
def test_bad_options_are_named(name, options, message):
    with pytest.raises(InputError, match=message):
        EVERY[name](on_scale(scores(3, 40)), **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stats.spearman([1, 2, 3], [1, 2]), "x has 3 and y has 2"),
        (lambda: stats.kappa([1, 2, 3], [1]), "x has 3 and y has 1"),
        (lambda: stats.corrected_mean([1], [1, 2]), "human has 1 and judge has 2"),
        (lambda: stats.alt_test([1], [[1, 2], [1, 2]]), "judge has 1 and people has 2"),
        (lambda: stats.alpha([[1, 2], [1]]), "equally long"),
        (lambda: stats.alpha([1, 2]), "a row per rater"),
        (lambda: stats.kendall(["good", "bad"], [1, 2]), "x holds 'good'"),
        (lambda: stats.mean([1, np.inf]), "infinite"),
        (lambda: stats.mean("123"), "one value per item"),
        (lambda: stats.mean({"a": 1}), "one value per item"),
        (lambda: stats.share([1, 2]), "use mean"),
    ],
)
def test_bad_columns_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("name", EVERY)
def test_no_items_one_item_or_one_group_cannot_be_checked(name):
    ratings = on_scale(scores(4, 40))
    assert isinstance(EVERY[name](ratings[:, :0]), stats.CannotCheck)
    assert isinstance(EVERY[name](ratings[:, :1]), stats.CannotCheck)
    assert "group" in EVERY[name](ratings, groups=["only"] * 40).reason


@pytest.mark.filterwarnings("error")
@seeded
@given(
    st.lists(st.lists(st.sampled_from([0, 1, 2, np.nan]), min_size=5, max_size=5), max_size=8),
    st.sampled_from([0, 1, 40]),
    st.integers(1, 3),
)
def test_scraps_of_data_give_a_sound_estimate_or_a_reason(items, resamples, per_group):
    ratings = np.array(items).reshape(-1, 5).T
    for statistic in EVERY.values():
        result = statistic(ratings, groups=np.arange(len(items)) // per_group, resamples=resamples)
        json.dumps(result.as_json(), allow_nan=False)
        if isinstance(result, stats.Estimate):
            assert result.low <= result.value <= result.high
