"""Paired differences between systems, many pairs at a time.

Each row of an array is one pair and each column one item, with NaN where either side has no value.
The columns of a group lie together, and `starts` gives the first column of each.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from assay.stats.anytime import ALPHA
from assay.stats.columns import Codes, Floats, Mask
from assay.stats.intervals import Z
from assay.stats.rates import Z_POWER

#: Up to this many groups that differ, every way to flip their signs is counted.
MOST_ENUMERATED = 24
#: Values that differ by less than this share of the scale differ by rounding error alone.
ROUNDING = 1e-11


@dataclass(frozen=True)
class Gaps:
    """Each row's mean difference, and all that its interval needs at any level.

    `sums` holds each group's total, `error` is the standard error and `effective` the number of
    equally heavy groups that would tell as much. `unseen` is how large a difference the sample may
    have missed altogether, and `span` the width of the scale.
    """

    value: Floats
    error: Floats
    items: Codes
    groups: Codes
    effective: Floats
    unseen: Floats
    sums: Floats
    span: float

    @classmethod
    def of(cls, differences: Floats, span: float, starts: Codes | None = None) -> "Gaps":
        """The variance is clustered by group, with the correction of Bell and McCaffrey (2002)."""
        known = ~np.isnan(differences)
        tiny = ROUNDING * span
        size = np.abs(differences)
        filled = np.where(size > tiny, differences, 0.0)
        items = known.sum(axis=1)
        n = np.maximum(items, 1)
        value = filled.sum(axis=1) / n
        if starts is None:
            sums, groups, effective = filled, items, n.astype(float)
            residuals = (filled - value[:, None]) * known
            spread = np.einsum("ij,ij->i", residuals, residuals) * n / np.maximum(n - 1, 1)
        else:
            sums = np.add.reduceat(filled, starts, axis=1)
            sizes = np.add.reduceat(known, starts, axis=1, dtype=float)
            groups = np.count_nonzero(sizes, axis=1)
            effective = n**2 / np.maximum(np.square(sizes).sum(axis=1), 1)
            rest = np.maximum(1 - sizes / n[:, None], 1e-12)
            spread = (np.square(sums - sizes * value[:, None]) / rest).sum(axis=1)
        largest = np.fmax.reduce(size, axis=1, initial=0.0)
        level = np.count_nonzero(size <= tiny, axis=1) / n
        piled = np.count_nonzero(size >= largest[:, None] - tiny, axis=1) / n
        unseen = np.maximum(level * span, piled * largest)
        return cls(value, np.sqrt(spread) / n, items, groups, effective, unseen, sums, span)

    def error_at_most(self, least: Floats, most: Floats, starts: Codes | None) -> Floats:
        """The largest standard error of differences that lie between `least` and `most`."""
        known, centre = ~np.isnan(least), self.value[:, None]
        n = np.maximum(known.sum(axis=1), 1)
        below, above, sizes = (
            np.nan_to_num(least - centre),
            np.nan_to_num(most - centre),
            known * 1.0,
        )
        if starts is not None:
            below, above, sizes = (
                np.add.reduceat(x, starts, axis=1) for x in (below, above, sizes)
            )
        rest = np.maximum(1 - sizes / n[:, None], 1e-12)
        return np.sqrt((np.maximum(below**2, above**2) / rest).sum(axis=1)) / n

    def interval(self, alpha: float = ALPHA) -> tuple[Floats, Floats]:
        """Student's interval, reaching at least to what items that were never drawn could do.

        Without that, two systems that agreed on 20 items would be known to be exactly equal.
        """
        reach = scipy.special.stdtrit(np.maximum(self.effective - 1, 1), 1 - alpha / 2) * self.error
        missed = 1 - (alpha / 2) ** (1 / np.maximum(self.effective, 1))
        centre = self.value * (1 - missed * self.unseen / self.span)
        return (
            np.minimum(self.value - reach, centre - missed * self.unseen),
            np.maximum(self.value + reach, centre + missed * self.unseen),
        )

    def tested(self, alpha: float = ALPHA) -> tuple[Floats, Floats]:
        """The interval, stretched to zero wherever an exact test cannot rule zero out."""
        low, high = self.interval(alpha)
        apart = (low > 0) | (high < 0)
        doubted = self.groups < 2
        for row in np.flatnonzero(apart & ~doubted):
            doubted[row] = sign_flip(self.sums[row]) > alpha
        return (
            np.where(doubted, np.minimum(low, 0), low),
            np.where(doubted, np.maximum(high, 0), high),
        )

    def more_items(self, row: int, alpha: float, margin: float = 0.0) -> int | None:
        """Further items for four chances in five of settling the gap, if it is as it looks.

        With a margin, the question is on which side of minus that margin the gap lies. One group
        is added each way, so that a short unbroken run does not pass for certainty. None if the
        gap lies on the line.
        """
        items, groups = int(self.items[row]), int(self.groups[row])
        if not items or abs(self.value[row] + margin) <= ROUNDING * self.span:
            return None
        moved = np.abs(self.sums[row][self.sums[row] != 0]) * groups / items
        step = float(np.sqrt(np.mean(moved**2))) if len(moved) else self.span
        gap = abs(self.value[row] + margin) * groups / (groups + 2)
        variance = (self.error[row] ** 2 * groups * (groups - 1) + 2 * step**2) / (groups + 1)
        z = float(scipy.special.ndtri(1 - alpha / 2))
        needed = (z + Z_POWER) ** 2 * variance / gap**2 + z * z / 2 + self.unseen[row] / gap
        return math.ceil(max(needed - groups, 1, groups / 10) * items / groups)

    @property
    def doubt(self) -> Floats:
        """The chance that each pair is the other way round; a half where nothing is known."""
        low, high = self.interval()
        errors = np.maximum(high - low, ROUNDING * self.span) / (2 * Z)
        return np.where(self.groups < 2, 0.5, scipy.special.ndtr(-np.abs(self.value) / errors))


def sign_flip(sums: Floats) -> float:
    """The two-sided p-value of Fisher's (1935) test, in which each group's sign is a coin toss.

    For passes and failures this is McNemar's exact test, at any size. For more than
    `MOST_ENUMERATED` unequal sums it gives only the least that p can be, as Student's test is
    then close enough.
    """
    sizes = np.abs(sums)
    moved: Mask = sizes > 1e-9 * sizes.max(initial=0)
    sums, sizes, count = sums[moved], sizes[moved], int(moved.sum())
    if not count:
        return 1.0
    if np.ptp(sizes) <= 1e-9 * sizes[0]:
        ahead = int(np.count_nonzero(sums > 0))
        return min(1.0, 2 * float(scipy.special.bdtr(min(ahead, count - ahead), count, 0.5)))
    if count > MOST_ENUMERATED:
        return 2.0 ** (1 - count)
    first, second = _totals(sizes[: count // 2]), np.sort(_totals(sizes[count // 2 :]))
    seen = abs(sums.sum()) - 1e-9 * sizes.sum()
    as_large = (len(second) - np.searchsorted(second, seen - first)).sum()
    return min(1.0, 2 * float(as_large) / 2**count)


def fewest_groups(alpha: float) -> int:
    """With fewer groups than this, the exact test could not settle even a clean sweep."""
    return math.ceil(math.log2(2 / alpha))


def all_pairs_alpha(systems: int) -> float:
    """Bonferroni's level over every pair, which also pays for picking the leader from the data."""
    return ALPHA / max(math.comb(systems, 2), 1)


def _totals(sizes: Floats) -> Floats:
    totals = np.zeros(1)
    for size in sizes:
        totals = np.concatenate([totals - size, totals + size])
    return totals
