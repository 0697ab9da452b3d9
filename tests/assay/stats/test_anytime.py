import numpy as np
import pytest

from assay import stats
from assay.errors import InputError
from benchmarks.compare import claims_over_looks


@pytest.mark.parametrize("models", [2, 5])
def test_equal_models_are_seldom_called_different_however_often_one_looks(models):
    assert claims_over_looks(np.random.default_rng(0), np.full(models, 0.5), 200, 1000) < 0.05


def test_that_holds_when_one_model_has_run_far_more_often():
    rng, claimed = np.random.default_rng(0), 0
    for _ in range(150):
        few, many = rng.binomial([1, 20], 0.9, (25, 2)).cumsum(axis=0).T
        looks = zip(few, range(1, 26), many, range(20, 501, 20), strict=True)
        claimed += any(stats.compare_rates(*look).exceeds_noise for look in looks)
    assert claimed / 150 < 0.05


def test_paired_evidence_seldom_grows_without_a_gap_and_soon_does_with_one():
    rng = np.random.default_rng(0)
    level = [stats.paired_evidence(*rng.random((2, 500)) < 0.5).max() for _ in range(600)]
    assert np.mean(np.array(level) >= 20) < 0.05
    a, b = rng.random((2, 200)) < [[0.7], [0.4]]
    assert stats.paired_evidence(a, b)[-1] > 20 > stats.paired_evidence(b, a).max()


def test_a_gap_adds_no_evidence_and_a_value_off_the_scale_is_refused():
    first, second = stats.paired_evidence([5, None], [1, 1], scale=(1, 5))
    assert first == second > 1
    with pytest.raises(InputError, match="5 is not from 0 to 1"):
        stats.paired_evidence([5], [1])


def test_a_race_drops_a_system_when_the_evidence_reaches_the_bar():
    values = np.random.default_rng(0).random((3, 150)) < [[0.8], [0.8], [0.3]]
    race = stats.Race("abc")
    for column in values.T:
        race.add({s: value for s, value in zip("abc", column, strict=True) if s in race.alive})
    reached = min(np.argmax(stats.paired_evidence(each, values[2]) >= 40) for each in values[:2])
    assert (race.alive, race.dropped["c"][0]) == (["a", "b"], reached + 1)
