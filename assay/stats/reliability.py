"""Krippendorff's alpha: agreement among any number of raters, with gaps."""

import numpy as np

from assay.errors import InputError
from assay.results import CannotCheck
from assay.stats.bootstrap import Measure, estimate, near_limit, quotient
from assay.stats.coding import combine, examples, renumber, sparse
from assay.stats.columns import Codes, Column, Floats, labels
from assay.stats.intervals import Result
from assay.stats.people import NO_OVERLAP, overlapping
from assay.stats.ranks import centred_ranks, dot
from assay.stats.sample import RESAMPLES, Sample

LEVELS = ("nominal", "ordinal", "interval")


class Alpha(Measure):
    """One minus the ratio of disagreement within items to that among all ratings.

    A pattern is the set of ratings that an item got. Ordinal distance is interval distance
    between mid-ranks, so no level needs a matrix of distances.
    """

    def __init__(self, ratings: Codes, positions: Floats, level: str) -> None:
        """`ratings` is slots by items, sorted down each column; a gap is one past the levels."""
        self.level, self.items = level, ratings.shape[1]
        self.patterns = combine(*ratings)
        self.ratings = ratings
        kept = ratings[:, examples(self.patterns)]
        given = kept < len(positions)
        pattern, shape = np.nonzero(given)[1], (kept.shape[1], len(positions))
        self.counts = sparse(np.ones(len(pattern)), pattern, kept[given], shape)
        self.sizes = given.sum(axis=0).astype(float)
        self.positions = (positions - positions.mean()) / positions.std()
        if level == "nominal":
            alike = self.counts.power(2).sum(axis=1)
            self.apart = (self.sizes**2 - alike) / (self.sizes - 1)
        else:
            self.apart = self._apart(self.positions[:, None])[:, 0]
        self.moments = np.stack([self.counts @ self.positions**k for k in range(3)])

    def values(self, weights: Floats) -> Floats:
        weights = weights.astype(float, copy=False)
        total, observed, expected, scale = self._sums(weights)
        # The published formula counts ratings, so weights are taken to average 1 per item.
        ratings = total * self.items / weights.sum(axis=0)
        return 1 - quotient((1 - 1 / ratings) * total * observed, expected, 1e-12 * scale)

    def gradient(self, weights: Floats) -> Floats:
        total, observed, expected, _ = (each[0] for each in self._sums(weights[:, None]))
        totals = self.counts.T @ weights
        if self.level == "nominal":
            d_observed, d_expected = self.apart, 2 * (total * self.sizes - self.counts @ totals)
        else:
            at = centred_ranks(totals) if self.level == "ordinal" else self.positions
            at = at - totals @ at / total
            d_observed = self._apart(at[:, None])[:, 0]
            d_expected = self.sizes * expected / total + 2 * total * (self.counts @ at**2)
        if self.level == "ordinal":
            # A pattern also counts by moving the ranks.
            each = weights / (self.sizes - 1)
            pull = self.counts.T @ (each * self.sizes) * at
            pull -= self.counts.T @ (each * (self.counts @ at))
            d_observed -= 4 * (self.counts @ centred_ranks(pull))
            d_expected -= 4 * total * (self.counts @ centred_ranks(totals * at))
        return (
            observed * (total * d_expected / expected - self.sizes) - total * d_observed
        ) / expected

    def doubt(self, sample: Sample, value: float) -> str:
        given = self.ratings < len(self.positions)
        each_rating = sample.rows(np.nonzero(given)[1])
        thin = each_rating.thin_class(self.ratings[given], ordered=self.level != "nominal")
        return thin or near_limit(sample, value)

    def _sums(self, weights: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Ratings; distance within items and among all ratings; the size of its rounding error."""
        if self.level == "interval":
            total, first, second = self.moments @ weights
            return total, self.apart @ weights, 2 * (total * second - first**2), total * second
        totals = self.counts.T @ weights
        total = self.sizes @ weights
        if self.level == "nominal":
            return total, self.apart @ weights, total**2 - dot(totals, totals), total**2
        ranks = centred_ranks(totals)
        expected = 2 * total * dot(totals, ranks, ranks)
        return total, dot(weights, self._apart(ranks)), expected, total**4

    def _apart(self, positions: Floats) -> Floats:
        """Each pattern's squared distances between its ratings, over one less than their count."""
        sizes = self.sizes[:, None]
        spread = sizes * (self.counts @ positions**2) - (self.counts @ positions) ** 2
        return spread * (2 / (sizes - 1))


def alpha(
    raters_by_items: Column,
    level: str | None = None,
    *,
    scale: Column | None = None,
    groups: Column | None = None,
    probabilities: Column | None = None,
    resamples: int = RESAMPLES,
    seed: int | None = 0,
) -> Result:
    """Krippendorff's alpha (2011) at the "nominal", "ordinal" or "interval" level.

    The default is interval for numbers and nominal for text. Only items with two or more ratings
    count. `scale` gives the order of text labels.
    """
    if level is not None and level not in LEVELS:
        raise InputError(f'level is {level!r}, but must be "nominal", "ordinal" or "interval".')
    coded = labels({"raters_by_items": raters_by_items}, scale, dimensions=2)
    level = level or ("interval" if coded.numeric else "nominal")
    positions = np.arange(float(len(coded.levels)))
    if level != "nominal":
        positions = coded.positions(f"Alpha at the {level} level")
    if level == "interval" and coded.numeric:
        positions = np.array(coded.levels, dtype=float)
    used, ratings = overlapping(coded.columns[0])
    sample = Sample.of(used, groups, probabilities, resamples, seed)
    if refusal := sample.too_small() if used.any() else NO_OVERLAP:
        return refusal
    given = ~np.isnan(ratings)
    codes = ratings[given].astype(np.intp)
    if reason := coded.off_scale(codes):
        return CannotCheck(reason)
    positions = positions[np.flatnonzero(np.bincount(codes))]
    if len(positions) == 1:
        return CannotCheck(
            f"Every rating is {coded.levels[codes[0]]!r}, so agreement cannot be told from "
            "chance. Add items of different quality."
        )
    packed = np.full(ratings.shape, len(positions))
    packed[given] = renumber(codes)
    return estimate(Alpha(packed, positions, level), sample)
