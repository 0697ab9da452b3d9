"""One system against others, on a grid that may have gaps."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from assay.results import CannotCheck, Estimate
from assay.stats.columns import Codes, Floats, Mask
from assay.stats.leaderboard.grid import Grid
from assay.stats.leaderboard.rows import Difference
from assay.stats.leaderboard.sentences import counted
from assay.stats.paired import Gaps, fewest_groups
from assay.stats.sample import FEW_GROUPS


@dataclass(frozen=True, eq=False)
class Contrasts:
    """Pairs are compared on the items that both have, but no system gains by lacking an item.

    Unless the gaps are random, a system is shown better, or within a margin, only if it still is
    with the worst value in each of its own gaps, blank repeats included. `sign` is -1 where lower
    is better. No interval is narrower than the missing results could have made it. Figures are
    turned so that higher is better, until they go into a `Difference`.
    """

    grid: Grid
    sign: int
    missing_at_random: bool

    def between(self, ours: Codes, theirs: int, alpha: float) -> tuple[Gaps, Floats, Floats]:
        """Each of `ours` less `theirs`, with the ends of its interval."""
        a, b = self.grid.values[ours], self.grid.values[theirs]
        gaps = self._gaps(a, b)
        if self.missing_at_random:
            return gaps, *gaps.tested(alpha)
        if self._has_gaps[[*ours, theirs]].any():
            gaps = self._no_surer(gaps, ours, theirs)
        low, high = gaps.tested(alpha)
        if (rows := np.flatnonzero((low > 0) & _lacks(self.grid.lost[ours], b))).size:
            low[rows[self._gaps(self._filled(ours[rows]), b).tested(alpha)[0] <= 0]] = 0
        if (rows := np.flatnonzero((high < 0) & _lacks(self.grid.lost[theirs], a))).size:
            high[rows[self._gaps(a[rows], self._filled(theirs)).tested(alpha)[1] >= 0]] = 0
        return gaps, low, high

    def all_pairs(self, alpha: float) -> tuple[Mask, Floats]:
        """Who is shown better than whom, and the chance that each pair is the other way round."""
        size = len(self.grid.systems)
        beats, doubt = np.zeros((size, size), dtype=bool), np.zeros((size, size))
        step = max(1, 200_000 // max(len(self.grid.items), 1))  # Arrays that fit in a cache.
        for system in range(1, size):
            for start in range(0, system, step):
                others = np.arange(start, min(start + step, system))
                gaps, low, high = self.between(others, system, alpha)
                beats[others, system], beats[system, others] = low > 0, high < 0
                doubt[others, system] = doubt[system, others] = gaps.doubt
        return beats, doubt

    def difference(
        self, system: int, against: int, alpha: float, margin: float | None
    ) -> Difference:
        names = self.grid.systems[system], self.grid.systems[against]
        a, b = self.grid.values[[system]], self.grid.values[against]
        gaps, (low,), (high,) = self.between(np.array([system]), against, alpha)
        unpaired = int(np.count_nonzero(np.isnan(a) != np.isnan(b)))
        if gaps.groups[0] < 2:
            refusal = CannotCheck(self._too_few(gaps, *names))
            return Difference(*names, refusal, refusal, unpaired=unpaired)
        within = None
        if margin is not None:
            floor = min(low, self._at_worst(system, against).tested(alpha)[0][0])
            is_enough = gaps.groups[0] >= fewest_groups(alpha)
            within = True if floor > -margin and is_enough else False if high < -margin else None
        settled = bool(low > 0 or high < 0)
        (plain_low,), (plain_high,) = gaps.interval()
        return Difference(
            *names,
            difference=self._estimate(gaps, low, high),
            uncorrected=self._estimate(gaps, plain_low, plain_high),
            settled=settled,
            worse=bool(high < 0),
            within_margin=within,
            unpaired=unpaired,
            more_items=None if settled else gaps.more_items(0, alpha),
            more_for_margin=gaps.more_items(0, alpha, margin)
            if margin and within is None
            else None,
        )

    def blind_spot(self, system: int, baseline: int, alpha: float, margin: float | None) -> str:
        """Empty, or why the system might have escaped being shown worse than the baseline."""
        values = self.grid.values
        shared = self._gaps(values[[system]], values[baseline])
        if shared.groups[0] < (fewest := fewest_groups(alpha)):
            return (
                f"It shares {counted(int(shared.groups[0]), self._unit)} with the baseline, and "
                f"it takes {fewest} to show any system worse. Add more."
            )
        worst = self._at_worst(system, baseline)
        lost = self.grid.lost[[system, baseline]].max(axis=0)
        blank = int(worst.items[0] - shared.items[0])
        partly = int(np.count_nonzero((lost > 0) & (lost < 1)))
        if self.missing_at_random or not (blank or partly):
            return ""
        gaps = [counted(blank, "item")] * bool(blank)
        gaps += [f"some repeats of {counted(partly, 'item')}"] * bool(partly)
        (low,), (high,) = worst.tested(alpha)
        hidden = high < 0 if margin is None else low <= -margin < shared.tested(alpha)[0][0]
        return (
            f"It or the baseline has no result for {' and '.join(gaps)}, which could hide that "
            "it is worse. Run both on every item."
        ) * bool(hidden)

    @property
    def _unit(self) -> str:
        return "item" if self.grid.groups is None else "group"

    def _gaps(self, a: Floats, b: Floats) -> Gaps:
        return Gaps.of(a - b if self.sign > 0 else b - a, self.grid.span, self.grid.starts)

    @cached_property
    def _has_gaps(self) -> Mask:
        return np.count_nonzero(self.grid.lost, axis=1) > 0

    def _no_surer(self, gaps: Gaps, ours: Codes, theirs: int) -> Gaps:
        """With the largest error that the missing results could have given, had they been there."""
        listed = np.where(self.grid.listed[ours] | self.grid.listed[theirs], self.sign, np.nan)
        least = (self._filled(ours) - self._filled(theirs, at_best=True)) * listed
        most = (self._filled(ours, at_best=True) - self._filled(theirs)) * listed
        widest = gaps.error_at_most(least, most, self.grid.starts)
        return replace(
            gaps, error=np.where(gaps.groups > 1, np.maximum(gaps.error, widest), gaps.error)
        )

    def _filled(self, systems: Codes | int, *, at_best: bool = False) -> Floats:
        """Their values, with the worst there is, or the best, for each result that is missing."""
        end, lost = self.grid.ends[(self.sign > 0) == at_best], self.grid.lost[systems]
        return np.nan_to_num(self.grid.values[systems]) * (1 - lost) + end * lost

    def _at_worst(self, system: int, against: int) -> Gaps:
        """With every gap on either side filled against `system`."""
        a, b = self.grid.values[[system]], self.grid.values[against]
        if self.missing_at_random:
            return self._gaps(a, b)
        worst, best = self._filled(np.array([system])), self._filled(against, at_best=True)
        listed = self.grid.listed[system] | self.grid.listed[against]
        return self._gaps(worst, np.where(listed, best, np.nan))

    def _estimate(self, gaps: Gaps, low: float, high: float) -> Estimate:
        low, high = sorted((float(low) * self.sign + 0.0, float(high) * self.sign + 0.0))
        few = f"It rests on only {gaps.groups[0]} {self._unit}s." * int(gaps.groups[0] < FEW_GROUPS)
        value = float(gaps.value[0]) * self.sign + 0.0
        estimate = Estimate(value, low, high, int(gaps.items[0]), few)
        return estimate.within(-gaps.span, gaps.span) if self.grid.bounds else estimate

    def _too_few(self, gaps: Gaps, system: str, against: str) -> str:
        if gaps.items[0] > 1:
            return (
                f"The items that {system} and {against} share are all in one group. "
                "Add items from other groups, or leave groups out if the items are independent."
            )
        shared = "only one item" if gaps.items[0] else "no item"
        return f"{system} and {against} share {shared}. Run them on the same items."


def _lacks(lost: Floats, theirs: Floats) -> Mask:
    return np.count_nonzero((lost > 0) & ~np.isnan(theirs), axis=-1) > 0
