"""Mend judges with no model call: rescale one, move its cut-off, or combine several in a panel."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from assay import scales
from assay.judge.audit_data import Sheet
from assay.labels import Floats, Scale
from assay.scale_kinds import BINARY, CATEGORIES, PAIR, SCALE
from assay.splits import folds

#: The ridge penalty on standardised scores, in labels' worth of evidence for a weight of zero.
SHRINKAGE = 20
FOLDS = 5
SMALL_PANEL = 3
#: A dearer way is chosen only if it beats the cheaper ones by this much kappa.
WORTH_IT = 0.01
MOST_CUTS = 50


@dataclass(frozen=True)
class Blend:
    """Its score is `intercept + sum(weight * (member's score - centre))`.

    On a scale the verdict is that score, held between the two `levels`. With `cuts` it is the level
    that the score falls in. Among categories, members vote with their weights.
    """

    kind: str
    members: Sequence[int]
    weights: Sequence[float]
    centres: Sequence[float]
    levels: Sequence[float]
    intercept: float = 0
    cuts: Sequence[float] = ()

    def scores(self, said: Floats) -> Floats:
        """`said` is judges by items. A silent member stands at its centre."""
        apart = said[list(self.members)] - np.array(self.centres)[:, None]
        return self.intercept + np.array(self.weights) @ np.nan_to_num(apart)

    def verdicts(self, said: Floats) -> Floats:
        """A verdict for each item; NaN unless members with over half the weight gave theirs."""
        own, weights = said[list(self.members)], np.array(self.weights)
        levels = np.array(self.levels, float)
        if self.kind == CATEGORIES:
            found = levels[np.argmax([weights @ (own == level) for level in levels], axis=0)]
        elif self.kind == SCALE:
            found = np.clip(self.scores(said), levels[0], levels[-1]).round(4)
        else:
            found = levels[np.searchsorted(self.cuts, self.scores(said), side="right")]
        return np.where(2 * weights @ ~np.isnan(own) > weights.sum(), found, np.nan)


@dataclass(frozen=True)
class Targets:
    """What people said of some items: their mean, their consensus, and each item's weight."""

    kind: str
    scale: Scale
    mean: Floats
    consensus: Floats
    weights: Floats
    groups: NDArray[Any]

    @classmethod
    def of(cls, sheet: Sheet) -> "Targets":
        sampling, size = sheet.items.sampling, len(sheet.items)
        groups = np.arange(size) if sampling.groups is None else sampling.groups
        weights, panel = sampling.weights(np.ones(size, bool)), sheet.panel
        return cls(sheet.kind, panel.scale, sheet.human, panel.consensus, weights, groups)

    def __getitem__(self, rows: Any) -> "Targets":
        columns = (self.mean, self.consensus, self.weights, self.groups)
        return Targets(self.kind, self.scale, *(column[rows] for column in columns))

    def kappa(self, verdicts: Floats) -> float:
        """A quick figure to choose by, which unscored items lower. It is never reported."""
        both = ~np.isnan(verdicts + self.consensus)
        if not both.any():
            return -1.0
        ours, theirs, shares = verdicts[both], self.consensus[both], self.weights[both]
        shares = shares / shares.sum()
        if self.kind == SCALE:
            ours = self.scale.nearest(ours)
            seen = shares @ (ours - theirs) ** 2
            chance = shares @ (ours**2 + theirs**2) - 2 * (shares @ ours) * (shares @ theirs)
        else:
            seen = shares @ (ours != theirs)
            chance = 1 - sum((shares @ (ours == v)) * (shares @ (theirs == v)) for v in set(theirs))
        kappa = 1 - seen / chance if chance > 1e-9 else 0.0
        return float(min(kappa, kappa * both.sum() / np.isfinite(self.consensus).sum()))

    def folds(self, k: int = FOLDS) -> Iterator[NDArray[np.bool_]]:
        """The items of each fold. Groups stay whole, unless there are too few to go round."""
        units = self.groups if len(set(self.groups)) >= k else np.arange(len(self.groups))
        fold = folds(units, self.consensus, k=k)
        return (fold == number for number in np.unique(fold))


@dataclass(frozen=True)
class Option:
    """A way to mend a judge, with its verdicts on each label from a fit that did not see it."""

    method: str
    blend: Blend | None
    verdicts: Floats
    kappa: float


def merits(values: Floats, kind: str) -> Floats:
    """Ratings as a blend reads them. For a pair: 1 for A, 0 for B and a half for a tie."""
    picks = [values == pick for pick in (scales.FIRST, scales.SECOND, scales.TIE)]
    return np.select(picks, [1.0, 0.0, 0.5], np.nan) if kind == PAIR else values


def options(said: Floats, people: Targets, as_it_is: Floats) -> list[Option]:
    """The ways to mend the first judge, cheapest first, each scored by grouped cross-validation.

    `said` is judges by labelled items, as `merits`. `as_it_is` holds the judge's present verdicts.
    """
    found = [Option("as it is", None, as_it_is, people.kappa(as_it_is))]
    ways = (
        {"rescaled" if people.kind == SCALE else "new cut-off": 1}
        if people.kind != CATEGORIES
        else {}
    )
    ways |= {"small panel": SMALL_PANEL} if len(said) > SMALL_PANEL else {}
    ways |= {"panel": len(said)} if len(said) > 1 else {}
    parts = list(people.folds())
    for method, size in ways.items():
        if blend := fit(said, people, size):
            verdicts = np.full(said.shape[1], np.nan)
            for held in parts:
                if part := fit(said[:, ~held], people[~held], size):
                    verdicts[held] = part.verdicts(said[:, held])
            found.append(Option(method, blend, verdicts, people.kappa(verdicts)))
    return found


def chosen(kappas: Sequence[float]) -> int:
    """The place of the cheapest way that no dearer one beats by enough."""
    return next(place for place, kappa in enumerate(kappas) if kappa >= max(kappas) - WORTH_IT)


def fit(said: Floats, people: Targets, size: int) -> Blend | None:
    """A blend of the first judge alone, or of at most `size` judges. None if they tell nothing.

    A panel's weights are ridge regression on people's mean, with none negative. On a scale the
    score then gets people's mean and spread; otherwise the cut-off with the best kappa.
    """
    if not len(people.mean):
        return None
    if people.kind == CATEGORIES:
        weights = np.array([max(people.kappa(row), 0) for row in said])
        weights[np.argsort(-weights, kind="stable")[size:]] = 0
        return _of(people, weights, np.zeros(len(said)), people.scale.levels)
    centres = np.full(len(said), 0.5) if people.kind == PAIR else _centres(said, people.weights)
    apart = np.nan_to_num(said - centres[:, None])
    weights = np.eye(len(said))[0] if size == 1 else _slopes(apart, people)
    if np.count_nonzero(weights) > size:
        strongest = np.argsort(-weights * apart.std(axis=1), kind="stable")[:size]
        weights = _slopes(apart * np.isin(range(len(said)), strongest)[:, None], people)
    scores, levels = weights @ apart, people.scale.levels
    if np.ptp(scores) < 1e-9:
        return None
    if people.kind == SCALE:
        mean, spread = _moments(people.consensus, people.weights)
        weights = weights * spread / _moments(scores, people.weights)[1]
        return _of(people, weights, centres, (levels[0], levels[-1]), mean)
    blend = _of(people, weights / weights.sum(), centres, levels)
    if blend is None:
        return None
    tried = (replace(blend, **cut) for cut in _cuts(blend.scores(said), people))
    return max(tried, key=lambda each: people.kappa(each.verdicts(said)))


def cross_fitted(said: Floats, people: Targets) -> Floats:
    """A panel's score for every item, from weights that never saw that item's label.

    So every label can go on to correct the score (Zrnic and Candès, 2024). `people` has NaN where
    nobody rated. An item that no member scored is NaN.
    """
    rated = np.flatnonzero(~np.isnan(people.mean))
    apart = np.nan_to_num(said - _centres(said, np.ones(said.shape[1]))[:, None])
    scores, slopes = np.zeros(said.shape[1]), []
    for held in people[rated].folds(2 * FOLDS):
        slopes.append(_slopes(apart[:, rated[~held]], people[rated[~held]]))
        scores[rated[held]] = slopes[-1] @ apart[:, rated[held]]
    scores = np.where(np.isnan(people.mean), np.mean(slopes, axis=0) @ apart, scores)
    level = np.average(people.mean[rated] - scores[rated], weights=people.weights[rated])
    return np.where(np.isnan(said).all(axis=0), np.nan, level + scores)


def _of(
    people: Targets, weights: Floats, centres: Floats, levels: Sequence[float], intercept: float = 0
) -> Blend | None:
    weights = weights.round(6)
    if not len(used := np.flatnonzero(weights)):
        return None
    numbers = (used.tolist(), weights[used].tolist(), centres[used].round(6).tolist())
    return Blend(people.kind, *numbers, list(levels), round(intercept, 6))


def _centres(said: Floats, weights: Floats) -> Floats:
    return np.nan_to_num(said) @ weights / np.maximum(~np.isnan(said) @ weights, 1e-12)


def _moments(values: Floats, weights: Floats) -> tuple[float, float]:
    mean = float(np.average(values, weights=weights))
    return mean, float(np.sqrt(np.average((values - mean) ** 2, weights=weights)))


def _slopes(apart: Floats, people: Targets) -> Floats:
    shares = people.weights / people.weights.sum()
    x, y = apart - (apart @ shares)[:, None], people.mean - people.mean @ shares
    spread, root = np.sqrt(x**2 @ shares), np.sqrt(shares * len(shares))
    spread[spread < 1e-9] = np.inf
    design = np.vstack([(x / spread[:, None] * root).T, np.sqrt(SHRINKAGE) * np.eye(len(x))])
    return scipy.optimize.nnls(design, np.concatenate([y * root, np.zeros(len(x))]))[0] / spread


def _cuts(scores: Floats, people: Targets) -> list[dict[str, Any]]:
    """A pair's cuts lie either side of indifference, so that neither place is favoured."""
    values = np.unique((scores if people.kind == BINARY else np.abs(scores)).round(6))
    between = ((values[1:] + values[:-1]) / 2).round(6)
    points = between[:: len(between) // MOST_CUTS + 1].tolist()
    if people.kind == BINARY:
        return [{"cuts": [cut]} for cut in points or [0.0]]
    if scales.TIE not in people.scale.levels:
        return [{"cuts": [0.0], "levels": [scales.SECOND, scales.FIRST]}]
    levels = [scales.SECOND, scales.TIE, scales.FIRST]
    return [{"cuts": [-cut, cut], "levels": levels} for cut in (1e-6, *points)]
