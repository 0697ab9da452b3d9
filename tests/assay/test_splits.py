import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.errors import InputError
from assay.results import CannotCheck
from assay.splits import Split, folds, split

GROUPS = [f"g{number}" for number in range(40) for _ in range(3)]
SCORES = [float(number) for number in range(40) for _ in range(3)]


def test_each_pair_of_neighbours_in_score_is_parted():
    halves = split(GROUPS, SCORES)
    for low in range(0, 40, 2):
        assert (f"g{low}" in halves.test) != (f"g{low + 1}" in halves.test)


def test_the_seed_alone_decides_the_split():
    assert split(GROUPS[::-1], SCORES[::-1]) == split(GROUPS, SCORES)
    assert split(GROUPS, SCORES, seed=1) != split(GROUPS, SCORES)


@given(st.integers(2, 60), st.floats(0.01, 0.99))
def test_every_group_is_on_one_side_and_the_share_is_kept(count, share):
    groups = list(range(count)) * 2
    halves = split(groups, test_share=share)
    development, test = halves.masks(groups)
    assert (development != test).all()
    assert halves.development and halves.test
    assert abs(len(halves.test) - share * count) <= 1


def test_more_data_moves_no_group_of_a_kept_split():
    before = split(GROUPS[:60], SCORES[:60])
    after = split(GROUPS, SCORES[::-1], keep=Split.from_json(before.as_json()))
    assert before.test <= after.test and before.development <= after.development
    assert len(after.test) == len(after.development) == 20
    assert after.hash != before.hash


def test_unrated_groups_are_shared_out_too():
    halves = split("abcd", [1, 2, np.nan, np.nan])
    assert len(halves.test & {"c", "d"}) == 1


def test_one_group_cannot_be_split():
    assert isinstance(split(["a", "a"]), CannotCheck)


def test_bad_arguments_are_refused():
    with pytest.raises(InputError, match="between 0 and 1"):
        split(GROUPS, test_share=1)
    with pytest.raises(InputError, match="120 groups but 1 scores"):
        split(GROUPS, [1])


def test_folds_are_even_and_keep_groups_whole():
    fold = folds(GROUPS, SCORES, k=5)
    assert np.bincount(fold).tolist() == [24] * 5
    assert len(set(zip(GROUPS, fold, strict=True))) == 40
