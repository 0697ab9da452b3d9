"""Spearman's rho and Kendall's tau-b as functions of weights over data sorted once."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from assay.stats.bootstrap import Measure, near_limit, quotient
from assay.stats.codes import Bins, combine, examples
from assay.stats.columns import Codes, Floats
from assay.stats.inversions import Inversions, inverted_weight
from assay.stats.sample import Sample

STRIP = 16


def centred_ranks(totals: Floats) -> Floats:
    """Each level's mid-rank less the mean rank, from the levels' weights in ascending order."""
    if totals.size == len(totals) or len(totals) < 4 * STRIP:
        running = np.cumsum(totals, axis=0)
        return running - (totals + running[-1]) / 2
    # NumPy's running sum takes one number at a time; a triangular product takes a strip at once.
    whole = len(totals) // STRIP * STRIP
    strips = totals[:whole].reshape(-1, STRIP, totals.shape[1])
    ranks = np.empty_like(totals)
    inner = ranks[:whole].reshape(strips.shape)
    places = np.arange(STRIP, dtype=totals.dtype)
    np.matmul(np.sign(places[:, None] - places) / 2, strips, out=inner)
    outer = centred_ranks(np.vstack([np.ones_like(places) @ strips, totals[whole:]]))
    inner += outer[: len(strips), None]
    ranks[whole:] = outer[len(strips) :]
    return ranks


def dot(*factors: Floats) -> Floats:
    """The sum of products down each column."""
    return np.einsum(",".join(["i..."] * len(factors)) + "->...", *factors)


class RankCorrelation(Measure):
    """Takes both sides as codes in ascending order."""

    def __init__(self, x: Codes, y: Codes) -> None:
        self.patterns = combine(x, y)
        rows = examples(self.patterns)
        self.x, self.y = Bins(x[rows]), Bins(y[rows])

    @abstractmethod
    def within(self, weights: Floats, groups: Bins) -> Floats:
        """The correlation in each group of patterns, whose codes all exceed the last group's."""

    def doubt(self, sample: Sample, value: float) -> str:
        x, y = self.x.codes[self.patterns], self.y.codes[self.patterns]
        return (
            sample.thin_class(x, ordered=True)
            or sample.thin_class(y, ordered=True)
            or near_limit(sample, value)
        )


class Spearman(RankCorrelation):
    def values(self, weights: Floats) -> Floats:
        across, down = self.x.add(weights), self.y.add(weights)
        u, v = centred_ranks(across), centred_ranks(down)
        spreads = dot(across, u, u).astype(float), dot(down, v, v).astype(float)
        shared = dot(weights, self.x.spread(u), self.y.spread(v)).astype(float)
        total = min(across, down, key=len).sum(axis=0, dtype=float)
        varied = np.minimum(*spreads) > total**3 * (100 * np.finfo(weights.dtype).eps) ** 2
        return quotient(shared, np.sqrt(spreads[0] * spreads[1]) * varied)

    def gradient(self, weights: Floats) -> Floats:
        u, v = _ranks(self.x, weights), _ranks(self.y, weights)
        across, down, shared = dot(weights, u, u), dot(weights, v, v), dot(weights, u, v)
        # A pattern counts by its own ranks, and by moving everyone else's.
        d_shared = u * v - _ranks(self.x, weights * v) - _ranks(self.y, weights * u)
        d_across = u * u - 2 * _ranks(self.x, weights * u)
        d_down = v * v - 2 * _ranks(self.y, weights * v)
        return (d_shared - shared / 2 * (d_across / across + d_down / down)) / np.sqrt(
            across * down
        )

    def within(self, weights: Floats, groups: Bins) -> Floats:
        centres = groups.spread(centred_ranks(groups.add(weights)))
        u, v = _ranks(self.x, weights) - centres, _ranks(self.y, weights) - centres
        spread = groups.add(weights * u * u) * groups.add(weights * v * v)
        return quotient(groups.add(weights * u * v), np.sqrt(spread))


class Kendall(RankCorrelation):
    """Patterns stand in order of x, then y. The discordant pairs are exactly those that change
    places when they are put in order of y, then x."""

    @cached_property
    def _order(self) -> Codes:
        return combine(self.y.codes, self.x.codes)

    @cached_property
    def _inversions(self) -> Inversions:
        return Inversions(self._order)

    def values(self, weights: Floats) -> Floats:
        if weights.shape[1] == 1:
            discordant = dot(weights, inverted_weight(self._order, weights[:, 0])[:, None])
        else:
            discordant = 2 * self._inversions.total(weights)
        across, down = self.x.add(weights), self.y.add(weights)
        pairs = min(across, down, key=len).sum(axis=0, dtype=float) ** 2
        untied = pairs - dot(across, across), pairs - dot(down, down)
        lead = untied[0] + untied[1] - pairs + dot(weights, weights) - 2 * discordant
        varied = np.minimum(*untied) > pairs * 100 * np.finfo(weights.dtype).eps
        return quotient(lead, np.sqrt(untied[0] * untied[1] * varied))

    def gradient(self, weights: Floats) -> Floats:
        lead, u, v = self._partners(weights, weights.sum())
        across, down = dot(weights, u), dot(weights, v)
        return (2 * lead - dot(weights, lead) * (u / across + v / down)) / np.sqrt(across * down)

    def within(self, weights: Floats, groups: Bins) -> Floats:
        partners = self._partners(weights, groups.spread(groups.add(weights)))
        lead, across, down = (groups.add(weights * each) for each in partners)
        return quotient(lead, np.sqrt(np.abs(across * down)))

    def _partners(self, weights: Floats, total: Floats | float) -> tuple[Floats, Floats, Floats]:
        """For each pattern: concordant less discordant weight, and that untied in x and in y."""
        u = total - self.x.spread(self.x.add(weights))
        v = total - self.y.spread(self.y.add(weights))
        return u + v - total + weights - 2 * inverted_weight(self._order, weights), u, v


CORRELATIONS: dict[str, type[Spearman | Kendall]] = {"spearman": Spearman, "kendall": Kendall}


def _ranks(levels: Bins, weights: Floats) -> Floats:
    return levels.spread(centred_ranks(levels.add(weights)))
