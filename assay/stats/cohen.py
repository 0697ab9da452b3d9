"""Cohen's kappa: agreement between two sets of labels, beyond what chance would give."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from assay.errors import InputError
from assay.results import CannotCheck, Estimate, plain
from assay.stats.bootstrap import Measure, estimate, near_limit, quotient
from assay.stats.codes import Bins, combine, examples, renumber
from assay.stats.columns import Codes, Column, Floats, Labelled, complete, labels
from assay.stats.intervals import Result, unseen_share
from assay.stats.means import share_of
from assay.stats.sample import FEW_IN_CLASS, Sample, SampleOptions

POWERS = {None: 0, "linear": 1, "quadratic": 2}
MOST_LEVELS = 1001
# Undeclared fractions with more levels than this are a continuous score, not a scale.
MOST_FRACTIONAL_LEVELS = 21


class Kappa(Measure):
    """One minus the ratio of observed to expected distance between the two sides."""

    def __init__(self, x: Codes, y: Codes, distances: Floats, *, ordered: bool) -> None:
        self.patterns = combine(x, y)
        rows = examples(self.patterns)
        self.x, self.y = Bins(x[rows], len(distances)), Bins(y[rows], len(distances))
        self.distances, self.apart = distances, distances[x[rows], y[rows]]
        self.ordered = ordered

    def values(self, weights: Floats) -> Floats:
        weights = weights.astype(float, copy=False)
        across, down = self.x.add(weights), self.y.add(weights)
        expected = (across * (self.distances @ down)).sum(axis=0)
        values = 1 - quotient(across.sum(axis=0) * (self.apart @ weights), expected)
        return values.round(14) + 0.0  # So that a constant judge gets 0, not -2e-16.

    def gradient(self, weights: Floats) -> Floats:
        to_y, to_x = self.distances @ self.y.add(weights), self.distances @ self.x.add(weights)
        total, observed, expected = weights.sum(), self.apart @ weights, self.x.add(weights) @ to_y
        d_expected = self.x.spread(to_y) + self.y.spread(to_x)
        return (total * observed * d_expected / expected - observed - total * self.apart) / expected

    def chance(self, sample: Sample) -> float:
        """The share of exact matches if each side gave its labels at random."""
        shares = np.bincount(self.patterns, sample.weights) / sample.weights.sum()
        return float(self.x.add(shares) @ self.y.add(shares))

    def doubt(self, sample: Sample, value: float) -> str:
        return (
            sample.thin_class(self.x.codes[self.patterns], ordered=self.ordered)
            or sample.thin_class(self.y.codes[self.patterns], ordered=self.ordered)
            or near_limit(sample, value)
        )

    def widen(self, sample: Sample, low: float, high: float) -> tuple[float, float]:
        if sample.groups_with((self.apart > 0)[self.patterns]) < FEW_IN_CLASS:
            # However few disagreements were seen, this many could have been missed.
            low = min(low, 1 - unseen_share(sample.effective_size) / (1 - self.chance(sample)))
        return super().widen(sample, low, high)


@dataclass(frozen=True)
class Agreement:
    """Kappa beside the share of exact matches, observed (`raw`) and expected by `chance`.

    `table` counts items, with a row for each of x's levels and a column for each of y's.
    """

    kappa: Estimate
    raw: Estimate
    chance: float
    levels: tuple[Any, ...]
    table: tuple[tuple[int, ...], ...]

    def as_json(self) -> dict[str, Any]:
        return plain(vars(self))


def kappa(
    x: Column,
    y: Column,
    weights: str | None = None,
    *,
    scale: Column | None = None,
    **sampling: Unpack[SampleOptions],
) -> Result:
    """Cohen's kappa (1960), plain or with "linear" or "quadratic" weights (1968).

    `scale` lists the levels in order, one step apart. Without it, numbers are as far apart as their
    values, so a level that nobody used still counts as a step. `x` and `y` hold a label for each
    item. Returns an `Estimate` or `CannotCheck`.
    """
    coded = labels({"x": x, "y": y}, scale)
    first, second, sample = _pairs(coded, sampling)
    measure = kappa_measure(first, second, coded, weights, sample)
    return measure if isinstance(measure, CannotCheck) else estimate(measure, sample)


def agreement(
    x: Column,
    y: Column,
    weights: str | None = None,
    *,
    scale: Column | None = None,
    **sampling: Unpack[SampleOptions],
) -> Agreement | CannotCheck:
    """`kappa`, with raw and chance agreement and the confusion matrix.

    Takes the arguments of `kappa`. Returns an `Agreement` or `CannotCheck`.
    """
    coded = labels({"x": x, "y": y}, scale)
    first, second, sample = _pairs(coded, sampling)
    measure = kappa_measure(first, second, coded, weights, sample)
    if isinstance(measure, CannotCheck):
        return measure
    result = estimate(measure, sample)
    if isinstance(result, CannotCheck):
        return result
    shown = np.arange(coded.declared) if coded.declared else np.union1d(first, second)
    cells = np.searchsorted(shown, first) * len(shown) + np.searchsorted(shown, second)
    table = np.bincount(cells, minlength=len(shown) ** 2).reshape(len(shown), -1)
    return Agreement(
        kappa=result,
        raw=share_of((first == second).astype(float), sample),
        chance=measure.chance(sample),
        levels=tuple(coded.levels[level] for level in shown),
        table=tuple(map(tuple, table.tolist())),
    )


def distances(positions: Floats, weights: str | None) -> Floats:
    """The table of how far apart kappa takes each two levels at `positions` to be."""
    apart = np.abs(positions[:, None] - positions)
    return (apart > 0) * apart ** power(weights)


def power(weights: str | None) -> int:
    if not isinstance(weights, str | None) or weights not in POWERS:
        raise InputError(f'weights is {weights!r}, but must be None, "linear" or "quadratic".')
    return POWERS[weights]


def kappa_measure(
    x: Codes, y: Codes, coded: Labelled, weights: str | None, sample: Sample
) -> Kappa | CannotCheck:
    """Kappa of two raters' codes as a measure to resample, or why there can be none."""
    ordered = power(weights) > 0
    positions = (
        coded.positions("Weighted kappa") if ordered else np.arange(float(len(coded.levels)))
    )
    if refusal := sample.too_small():
        return refusal
    across, down = np.flatnonzero(np.bincount(x)), np.flatnonzero(np.bincount(y))
    if reason := coded.off_scale(x, y) or _unfit(across, down, coded):
        return CannotCheck(reason)
    x, y = renumber(np.concatenate([x, y])).reshape(2, -1)
    return Kappa(x, y, distances(positions[np.union1d(across, down)], weights), ordered=ordered)


def continuous(levels: Codes, coded: Labelled) -> str:
    """Empty, or why these levels are too many to be classes."""
    if max(len(levels), coded.declared) > MOST_LEVELS or (
        coded.numeric
        and not coded.declared
        and len(levels) > MOST_FRACTIONAL_LEVELS
        and any(coded.levels[level] % 1 for level in levels)
    ):
        return (
            f"Kappa needs classes, and these ratings take {max(len(levels), coded.declared):,} "
            "different values. Round them to a scale, or use a rank correlation."
        )
    return ""


def _unfit(across: Codes, down: Codes, coded: Labelled) -> str:
    """Empty, or why kappa cannot apply to sides that use these levels."""
    if len(across) == len(down) == 1:
        return (
            "Each side gave every item one and the same label, so agreement cannot be told from "
            "chance. Add items of the other classes."
        )
    levels = np.union1d(across, down)
    apart = len(levels) == len(across) + len(down) and min(len(across), len(down)) > 1
    if apart and not coded.declared:
        return continuous(levels, coded) or (
            f"The two sides share no label: one has {coded.levels[across[0]]!r} and the other "
            f"{coded.levels[down[0]]!r}. Put them on one scale, or use a rank correlation."
        )
    return continuous(levels, coded)


def _pairs(coded: Labelled, sampling: SampleOptions) -> tuple[Codes, Codes, Sample]:
    x, y = coded.columns
    used = complete(x=x, y=y)
    sample = Sample.of(used, **sampling)
    return x[used].astype(np.intp), y[used].astype(np.intp), sample
