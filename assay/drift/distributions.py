"""How the shape of the scores compares with the baseline's. Evidence to read, never an alarm."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import scipy

from assay.drift.runs import Floats
from assay.figures import number
from assay.results import CannotCheck

FEWEST = 10
BINS = 10
DEALS = 1000


@dataclass(frozen=True)
class ShapeChange:
    """`psi_chance` is the PSI that samples of these sizes exceed one time in 20 by chance."""

    n_before: int
    n_now: int
    ks: float
    ks_p: float
    psi: float
    psi_chance: float
    psi_p: float
    bins: list[str]
    shares_before: list[float]
    shares_now: list[float]

    @property
    def beyond_chance(self) -> bool:
        return self.psi_p <= 0.05

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"beyond_chance": self.beyond_chance}


def compare(before: Floats | None, now: Floats | None) -> ShapeChange | CannotCheck:
    """The Kolmogorov-Smirnov distance and the population stability index.

    PSI grows as samples shrink, so no fixed threshold suits it: it is set against the PSI of
    the same scores dealt at random into two samples of the same sizes. The KS p-value is the
    large-sample one, which errs on the high side when scores tie.
    """
    if before is None or now is None:
        return CannotCheck("Only means are known. Give each score to compare distributions.")
    if min(len(before), len(now)) < FEWEST:
        return CannotCheck(f"Comparing distributions needs {FEWEST} scores on each side.")
    both = np.concatenate([before, now])
    levels = np.unique(both)
    below = [np.searchsorted(np.sort(x), levels, side="right") / len(x) for x in (before, now)]
    ks = float(np.abs(below[0] - below[1]).max())

    few = len(levels) <= BINS
    cuts = levels[:-1] if few else np.unique(np.quantile(both, np.arange(1, BINS) / BINS))
    old, new = _counts(before, cuts), _counts(now, cuts)
    dealt = np.random.default_rng(0).multivariate_hypergeometric(old + new, len(now), DEALS)
    psi, by_chance = float(_psi(old, new)), _psi(old + new - dealt, dealt)

    # Equal counts suit the index, but equal widths show the shape.
    edges = np.linspace(levels[0], levels[-1], BINS + 1)
    shown = cuts if few else edges[1:-1]
    return ShapeChange(
        n_before=len(before),
        n_now=len(now),
        ks=ks,
        ks_p=float(scipy.special.kolmogorov(ks * np.sqrt(len(before) * len(now) / len(both)))),
        psi=psi,
        psi_chance=float(np.quantile(by_chance, 0.95)),
        psi_p=float(((by_chance >= psi - 1e-12).sum() + 1) / (DEALS + 1)),
        bins=_names(levels if few else (edges[1:] + edges[:-1]) / 2),
        shares_before=(_counts(before, shown) / len(before)).tolist(),
        shares_now=(_counts(now, shown) / len(now)).tolist(),
    )


def _names(values: Floats) -> list[str]:
    """The values with as few digits as keep them apart."""
    digits = next(
        (d for d in range(3, 17) if len({number(v, d) for v in values}) == len(values)), 17
    )
    return [number(value, digits) for value in values]


def _counts(scores: Floats, cuts: Floats) -> np.ndarray:
    return np.bincount(np.searchsorted(cuts, scores), minlength=len(cuts) + 1)


def _psi(old: np.ndarray, new: np.ndarray) -> Floats:
    """Half a score is added to each bin, so that an empty one does not give infinity."""
    p, q = ((x + 0.5) / (x + 0.5).sum(axis=-1, keepdims=True) for x in (old, new))
    return ((p - q) * np.log(p / q)).sum(axis=-1)
