"""Weights and thresholds from the development split, shrunk towards the starting ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
import scipy

from assay.splits import folds
from calibration.gate_validation.samples import GateData, GateRows
from rating.arrays.tables import Flags, Floats
from rating.scoring.composite import LEAST_STATIC, Gate

#: Raise it when the same data would give another gate: stored versions are then not reused.
METHOD = 1
#: How many documents' worth of evidence the starting weights count for. Strongest first.
STRENGTHS = (1000, 300, 100, 30, 10)
THRESHOLD_STRENGTH = 30
FOLDS, SHUFFLES = 5, 4
#: A component that hardly varies is held to its starting weight as if it varied this much.
LEAST_SPREAD = 0.1
#: People's mean at which a document is good, and under which it is poor: 4 and 3 of 5.
GOOD, POOR = 0.75, 0.5

Predictor = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Fitted:
    gate: Gate
    strength: int


def fit(sample: GateData) -> Fitted:
    """Ridge regression of people's mean on the components, with no negative weight.

    The penalty pulls towards the starting weights. Its strength is the one with the least squared
    error in grouped cross-validation, on the development split.
    """
    start, rows = Gate.starting(sample.predicts), sample.development
    prior = sample.weights(start)

    def train(x: Floats, y: Floats, strength: float) -> Predictor:
        slopes = shrunk_slopes(x, y, prior, strength)
        return lambda new: y.mean() + (new - x.mean(axis=0)) @ slopes

    strength = _best_strength(rows.values, rows, train)
    slopes = shrunk_slopes(rows.values, rows.human, prior, strength)
    weights = _with_static_floor(slopes if slopes.any() else prior, prior, sample.is_judged)
    named = list(zip(sample.names, weights.round(4).tolist(), strict=True))
    checks, criteria = named[: len(sample.checks)], named[len(sample.checks) :]
    gate = replace(
        start,
        checks={name: w for name, w in checks if w or name in start.checks},
        criteria={name: w for name, w in criteria if w or name in start.criteria},
    )
    escalate, publish = thresholds(composites(rows, sample.weights(gate)), rows.human, start)
    return Fitted(replace(gate, publish=publish, escalate=escalate), strength)


def composites(rows: GateRows, weights: Floats) -> Floats:
    """Each row's weighted mean, from 0 to 100 and to one decimal place."""
    return (100 * rows.values @ weights / (weights.sum() or 1)).round(1)


def shrunk_slopes(x: Floats, y: Floats, prior: Floats, strength: float) -> Floats:
    """Slopes of `y` on `x`, none negative, pulled to `prior` as if by `strength` documents."""
    x, y = x - x.mean(axis=0), y - y.mean()
    starting = x @ prior
    # The starting weights, in the units of people's ratings.
    unit = max(starting @ y / (starting @ starting), 0.1) if starting.any() else 1
    penalty = np.sqrt(strength) * np.diag(np.maximum(x.std(axis=0), LEAST_SPREAD))
    return scipy.optimize.nnls(
        np.vstack([x, penalty]), np.concatenate([y, penalty @ (unit * prior)])
    )[0]


def thresholds(scores: Floats, human: Floats, start: Gate) -> tuple[float, float]:
    """The composites at which people are expected to find a document poor, and good."""
    centred = scores - scores.mean()
    slope = centred @ human / (centred @ centred) if np.ptp(scores) else 0
    if slope <= 1e-9:
        return start.escalate, start.publish
    trust = len(scores) / (len(scores) + THRESHOLD_STRENGTH)

    def crossing(level: float, starting: float) -> float:
        fitted = np.clip(scores.mean() + (level - human.mean()) / slope, 0, 100)
        return round(float(trust * fitted + (1 - trust) * starting), 1)

    return crossing(POOR, start.escalate), crossing(GOOD, start.publish)


def ridge_baseline(development: GateRows, rows: GateRows) -> Floats:
    """A free fit to compare with: any sign, shrunk towards zero, and with the text's length."""

    def features(of: GateRows) -> Floats:
        return np.column_stack([of.values, np.log1p(of.lengths)])

    def train(x: Floats, y: Floats, strength: float) -> Predictor:
        centre, spread = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
        z = (x - centre) / spread
        slopes = np.linalg.solve(z.T @ z + strength * np.eye(len(centre)), z.T @ (y - y.mean()))
        return lambda new: y.mean() + (new - centre) / spread @ slopes

    x = features(development)
    return train(x, development.human, _best_strength(x, development, train))(features(rows))


def _best_strength(
    x: Floats, rows: GateRows, train: Callable[[Floats, Floats, float], Predictor]
) -> int:
    held_out, y = list(_held_out(rows)), rows.human

    def error(strength: int) -> float:
        misses = (train(x[~held], y[~held], strength)(x[held]) - y[held] for held in held_out)
        return round(fmean(float(miss @ miss) for miss in misses), 9)

    return min(STRENGTHS, key=error)


def _held_out(rows: GateRows) -> Iterator[Flags]:
    for seed in range(SHUFFLES):
        fold = folds(rows.groups, rows.human, k=FOLDS, seed=seed)
        yield from (fold == number for number in np.unique(fold))


def _with_static_floor(slopes: Floats, prior: Floats, is_judged: Flags) -> Floats:
    weights = slopes / slopes.sum()
    if weights[~is_judged].sum() >= LEAST_STATIC:
        return weights
    static = (weights if weights[~is_judged].any() else prior) * ~is_judged
    judged = weights * is_judged
    return LEAST_STATIC * static / static.sum() + (1 - LEAST_STATIC) * judged / judged.sum()
