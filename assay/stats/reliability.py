"""Krippendorff's alpha: agreement among any number of raters, with gaps."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Unpack

import numpy as np

from assay.errors import InputError
from assay.results import CannotCheck
from assay.stats.bootstrap import Measure, estimate, near_limit, quotient
from assay.stats.codes import combine, examples, renumber, sparse
from assay.stats.columns import Codes, Column, Floats, labels
from assay.stats.intervals import Result
from assay.stats.people import NO_OVERLAP, overlapping
from assay.stats.ranks import centred_ranks, dot
from assay.stats.sample import Sample, SampleOptions


class Alpha(Measure):
    """One minus the ratio of disagreement within items to that among all ratings.

    A pattern is the set of ratings that an item got, so no level needs a matrix of distances.
    """

    ordered = True

    def __init__(self, ratings: Codes, positions: Floats) -> None:
        """`ratings` is slots by items, sorted down each column; a gap is one past the levels."""
        self.ratings = ratings
        self.patterns = combine(*ratings)
        kept = ratings[:, examples(self.patterns)]
        given = kept < len(positions)
        pattern, shape = np.nonzero(given)[1], (kept.shape[1], len(positions))
        self.counts = sparse(np.ones(len(pattern)), pattern, kept[given], shape)
        self.sizes = given.sum(axis=0).astype(float)
        self.positions = (positions - positions.mean()) / positions.std()

    @abstractmethod
    def distances(self, weights: Floats) -> tuple[Floats, Floats]:
        """Total distance within items, and among all ratings (0 if these do not vary)."""

    @abstractmethod
    def derivatives(self, weights: Floats) -> tuple[Floats, Floats]:
        """Those of both distances, by each pattern's weight."""

    def values(self, weights: Floats) -> Floats:
        weights = weights.astype(float, copy=False)
        within, among = self.distances(weights)
        # The published formula counts ratings, so weights are taken to average 1 per item.
        one_rating = weights.sum(axis=0) / len(self.patterns)
        return 1 - quotient((self.sizes @ weights - one_rating) * within, among)

    def gradient(self, weights: Floats) -> Floats:
        total = self.sizes @ weights
        within, among = (each[0] for each in self.distances(weights[:, None]))
        d_within, d_among = self.derivatives(weights)
        return (within * (total * d_among / among - self.sizes) - total * d_within) / among

    def doubt(self, sample: Sample, value: float) -> str:
        given = self.ratings < len(self.positions)
        groups = np.broadcast_to(sample.groups, given.shape)[given]
        thin = replace(sample, groups=groups).thin_class(self.ratings[given], ordered=self.ordered)
        return thin or near_limit(sample, value)

    def _apart(self, positions: Floats) -> Floats:
        """Each pattern's squared distances between its ratings, over one less than their count."""
        sums, squares = (self.counts @ positions).T, (self.counts @ positions**2).T
        return ((self.sizes * squares - sums**2) * (2 / (self.sizes - 1))).T

    def _at_fixed(self, positions: Floats, totals: Floats) -> tuple[Floats, Floats]:
        """The derivatives of squared distances, if the positions stay where they are."""
        total = totals.sum()
        squares = (positions - totals @ positions / total) ** 2
        d_among = 2 * (self.sizes * (totals @ squares) + total * (self.counts @ squares))
        return self._apart(positions), d_among


class Nominal(Alpha):
    ordered = False

    @cached_property
    def _unlike(self) -> Floats:
        return (self.sizes**2 - self.counts.power(2).sum(axis=1)) / (self.sizes - 1)

    def distances(self, weights: Floats) -> tuple[Floats, Floats]:
        totals = self.counts.T @ weights
        return self._unlike @ weights, _excess(totals.sum(axis=0) ** 2, dot(totals, totals))

    def derivatives(self, weights: Floats) -> tuple[Floats, Floats]:
        totals = self.counts.T @ weights
        return self._unlike, 2 * (totals.sum() * self.sizes - self.counts @ totals)


class Ordinal(Alpha):
    """Ordinal distance is interval distance between mid-ranks."""

    def distances(self, weights: Floats) -> tuple[Floats, Floats]:
        totals = self.counts.T @ weights
        ranks = centred_ranks(totals)
        among = 2 * totals.sum(axis=0) * dot(totals, ranks, ranks)
        return dot(weights, self._apart(ranks)), among

    def derivatives(self, weights: Floats) -> tuple[Floats, Floats]:
        totals = self.counts.T @ weights
        ranks, each = centred_ranks(totals), weights / (self.sizes - 1)
        d_within, d_among = self._at_fixed(ranks, totals)
        # A pattern also counts by moving the ranks.
        pull = self.counts.T @ (each * self.sizes) * ranks
        pull -= self.counts.T @ (each * (self.counts @ ranks))
        return (
            d_within - 4 * (self.counts @ centred_ranks(pull)),
            d_among - 4 * totals.sum() * (self.counts @ centred_ranks(totals * ranks)),
        )


class Interval(Alpha):
    @cached_property
    def _terms(self) -> Floats:
        powers = (self.counts @ self.positions**k for k in range(3))
        return np.stack([self._apart(self.positions), *powers])

    def distances(self, weights: Floats) -> tuple[Floats, Floats]:
        within, total, first, second = self._terms @ weights
        return within, 2 * _excess(total * second, first**2)

    def derivatives(self, weights: Floats) -> tuple[Floats, Floats]:
        return self._at_fixed(self.positions, self.counts.T @ weights)


LEVELS: dict[str, type[Alpha]] = {"nominal": Nominal, "ordinal": Ordinal, "interval": Interval}


def alpha(
    raters_by_items: Column,
    level: str | None = None,
    *,
    scale: Column | None = None,
    **sampling: Unpack[SampleOptions],
) -> Result:
    """Krippendorff's alpha (2011) at the "nominal", "ordinal" or "interval" level.

    The default is interval for numbers and nominal for text. Only items with two or more ratings
    count. `scale` gives the order of text labels. `raters_by_items` has a row for each rater and a
    column for each item. Returns an `Estimate` or `CannotCheck`.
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
    sample = Sample.of(used, **sampling)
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
    return estimate(LEVELS[level](packed, positions), sample)


def _excess(whole: Floats, part: Floats) -> Floats:
    """The difference, or 0 where it is only rounding error."""
    return np.where(whole - part > 1e-12 * whole, whole - part, 0.0)
