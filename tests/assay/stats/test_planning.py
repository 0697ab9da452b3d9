import numpy as np
import pytest
from pytest import approx

from assay import stats
from assay.errors import InputError
from tests.assay.stats.simulated import width


def test_a_planned_rate_gets_the_width_asked_for():
    assert stats.ratings_for_rate(0.05) == 381
    planned = stats.ratings_for_rate(0.04, 0.9)
    assert width(stats.pass_rate(round(0.9 * planned), planned)) == approx(0.08, rel=0.02)
    assert stats.ratings_for_rate(0.05, population=120) == 120


def test_a_planned_mean_gets_the_width_asked_for():
    planned = stats.ratings_for_mean(0.2, 1.5)
    samples = np.random.default_rng(0).normal(3, 1.5, (50, planned))
    assert np.mean([width(stats.mean(s, resamples=0)) for s in samples]) == approx(0.4, rel=0.03)


@pytest.mark.parametrize(
    ("shares", "weights"),
    [((0.5, 0.5), None), ((0.9, 0.1), None), ((0.1, 0.2, 0.4, 0.3), "quadratic")],
)
def test_a_planned_kappa_gets_the_width_asked_for(shares, weights):
    planned = stats.ratings_for_kappa(0.1, 0.6, shares=shares, weights=weights)
    generator = np.random.default_rng(0)
    human, guess = generator.choice(len(shares), (2, 40, planned), p=shares)
    judge = np.where(generator.random(human.shape) < 0.6, human, guess)
    widths = [width(stats.kappa(*pair, weights)) for pair in zip(judge, human, strict=True)]
    assert np.mean(widths) == approx(0.2, rel=0.06)


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (lambda: stats.ratings_for_rate(5), "give 0.05"),
        (lambda: stats.ratings_for_rate(0), "half_width"),
        (lambda: stats.ratings_for_rate(0.05, 80), "give 0.8"),
        (lambda: stats.ratings_for_mean(0.1, 0), "spread"),
        (lambda: stats.ratings_for_kappa(0.1, 1), "kappa"),
        (lambda: stats.ratings_for_kappa(0.1, shares=[1, 0]), "shares"),
    ],
)
def test_impossible_plans_are_refused(plan, message):
    with pytest.raises(InputError, match=message):
        plan()
