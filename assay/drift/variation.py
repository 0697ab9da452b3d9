"""How far a quiet run may stray, learnt from the baseline with the uncertainty left in.

A run's mean is the true level, plus a run effect of variance `between`, plus sampling noise of
variance `within / n`. A few baseline runs fix none of these well, so they are not estimated but
averaged over: each pair of variances on a grid is weighted by its posterior probability, and a
limit is a quantile of the resulting mixture of normal distributions (Gelman et al., Bayesian
Data Analysis, section 5.4). With single scores this is Student's t prediction limit.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from assay.drift.runs import Floats

# The scale of the half-t prior of the run-to-run SD, in SDs of one score (Gelman, 2006). From
# four runs up it is a half-Cauchy, which the data soon outweigh. With fewer it is firmer, or
# their limits would be too wide to catch anything.
USUAL_RUN_SD = 0.1


@dataclass(frozen=True, eq=False)
class Variation:
    """The level, and per grid point its weight, two variances and the level's squared error."""

    centre: float
    weights: Floats
    within: Floats
    between: Floats
    centre_error: Floats

    @classmethod
    def from_scores(
        cls, means: Floats, sizes: Floats, *, within: float, freedom: float, sd: float
    ) -> Self:
        """From runs whose scores vary by `within`, measured on `freedom` degrees of freedom."""
        steps = np.linspace(-4, 6, 15) * math.sqrt(2 / freedom) if freedom < 400 else np.zeros(1)
        spread = float(means.std())
        smallest = min(sd, max(math.sqrt(within / sizes.max()), spread, sd * 1e-3)) / 30
        run_sds = np.geomspace(smallest, 300 * max(sd, spread), 90)
        step, run_sd = (grid.ravel() for grid in np.meshgrid(steps, run_sds))
        firmness = max(1, 5 - len(means))
        tail = np.log1p((run_sd / (USUAL_RUN_SD * sd)) ** 2 / firmness)
        prior = np.log(run_sd) - (firmness + 1) / 2 * tail
        prior -= freedom / 2 * (step + np.exp(-step))
        return cls._posterior(means, sizes, within * np.exp(step), run_sd**2, prior)

    @classmethod
    def from_means(cls, means: Floats, sizes: Floats) -> Self:
        """From means alone, which leave open how much of their scatter is sampling noise."""
        if means.min() == means.max():
            return cls(float(means[0]), np.ones(1), *np.zeros((3, 1)))
        reach = math.sqrt(2 / (len(means) - 1))
        totals = means.var(ddof=1) * np.exp(np.linspace(-5 * reach - 1, 12 * reach + 1, 70))
        total, share = (grid.ravel() for grid in np.meshgrid(totals, np.linspace(0, 1, 5)))
        within = total * share / (1 / sizes).mean()
        return cls._posterior(means, sizes, within, total * (1 - share), np.zeros(len(total)))

    @classmethod
    def _posterior(
        cls, means: Floats, sizes: Floats, within: Floats, between: Floats, prior: Floats
    ) -> Self:
        precision = 1 / (within[:, None] / sizes + between[:, None])
        total = precision.sum(axis=1)
        centres = precision @ means / total
        misfit = (precision * (means - centres[:, None]) ** 2).sum(axis=1)
        logs = prior + (np.log(precision).sum(axis=1) - np.log(total) - misfit) / 2
        weights = np.exp(logs - logs.max())
        kept = weights > 1e-9
        weights = weights[kept] / weights[kept].sum()
        centre = float(weights @ centres[kept])
        error = 1 / total[kept] + (centres[kept] - centre) ** 2
        return cls(centre, weights, within[kept], between[kept], error)

    def typical(self, values: Floats) -> float:
        """A geometric mean over the grid: with few runs, the plain mean may be infinite."""
        return float(np.exp(self.weights @ np.log(values))) if values.min() > 0 else 0.0

    def quantile(self, variances: Floats, chance: float) -> float:
        """The distance that noise of these variances exceeds, on one side, with this chance."""
        sds, z = np.sqrt(variances), -scipy.special.ndtri(chance)
        if sds.min() == sds.max():
            return float(z * sds[0])
        low, high = 0.99 * z * sds.min(), 1.01 * z * sds.max()
        return scipy.optimize.brentq(
            lambda x: self.weights @ scipy.special.ndtr(-x / sds) - chance,
            low,
            high,
            xtol=low * 1e-5,
        )


def stretch(skewness: float, chance: float) -> float:
    """How much further than a normal tail the upper tail of a gamma of this skewness reaches."""
    if skewness < 0.01:
        return 1.0
    shape = 4 / min(skewness, 8) ** 2
    return max(
        1.0,
        float(
            (scipy.special.gammainccinv(shape, chance) - shape)
            / math.sqrt(shape)
            / -scipy.special.ndtri(chance)
        ),
    )
