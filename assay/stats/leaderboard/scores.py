"""The comparison of systems that were scored on the same items."""

import math
from dataclasses import dataclass, replace

import numpy as np

from assay.results import CannotCheck, Estimate
from assay.stats.codes import renumber
from assay.stats.columns import Codes, Column, Floats, Mask
from assay.stats.intervals import Result, Z
from assay.stats.leaderboard.contrasts import Contrasts
from assay.stats.leaderboard.costs import Prices, Usage, cost_basis, frontier
from assay.stats.leaderboard.gate import check_margin, decide, rank_ranges
from assay.stats.leaderboard.grid import Grid, grid_of
from assay.stats.leaderboard.result import Comparison
from assay.stats.leaderboard.rows import Standing
from assay.stats.leaderboard.sentences import IN_NEW_GROUPS, Units, counted, listed
from assay.stats.leaderboard.sources import Results, check_slices, find_system
from assay.stats.means import mean_of
from assay.stats.paired import ALPHA, all_pairs_alpha, fewest_groups
from assay.stats.sample import Sample


def compare_systems(
    system: Column,
    item: Column,
    value: Column,
    groups: Column | None = None,
    *,
    baseline: str | None = None,
    margin: float | None = None,
    trials: Column | None = None,
    cost: Column | None = None,
    tokens: Column | None = None,
    scale: Column | None = None,
    lower_is_better: bool = False,
) -> Comparison:
    """Rank systems by their mean value on the same items, with paired differences.

    The columns hold an entry for each result, with None or NaN where `value` is missing. Repeats
    of an item are averaged first, and the items, or their `groups`, are the sample. With `trials`,
    a value counts successes. `cost` and `tokens` are what each row used, and `scale` gives the
    lowest and highest possible value.

    Differences are taken from `baseline`, or else from the leader. `margin`, in the values' units,
    is how much worse a system may be and still do. `assay.comparison.compare` takes more.
    """
    results = Results(
        system,
        item,
        value,
        groups,
        trials=trials,
        cost=cost,
        tokens=tokens,
        scale=scale,
        lower_is_better=lower_is_better,
    )
    return compare_results(results, baseline, margin)


def compare_results(
    results: Results,
    baseline: str | None = None,
    margin: float | None = None,
    prices: Prices | None = None,
) -> Comparison:
    """As `compare_systems`, for `Results`."""
    if iter(results.value) is results.value:  # It is read twice.
        results = replace(results, value=list(results.value))
    grid = grid_of(results)
    percent = grid.bounds == (0, 1) if results.percent is None else results.percent
    is_share = percent or 0 <= grid.ends[0] <= grid.ends[1] <= 1
    check_margin(margin, 1 if is_share else math.inf)
    if baseline is not None:
        baseline = grid.systems[find_system(baseline, grid.systems, "to be the baseline")]
    digits = 1 if percent else min(max(2 - math.floor(math.log10(grid.span)), 0), 12)
    usage = Usage.of(results, grid, prices)
    return _Question(results, usage, Units(percent, digits), baseline, margin).answer(grid)


@dataclass(frozen=True)
class _Question:
    """All that stays the same between the whole and its slices."""

    results: Results
    usage: Usage
    units: Units
    baseline: str | None
    margin: float | None

    @property
    def sign(self) -> int:
        return -1 if self.results.lower_is_better else 1

    def answer(self, grid: Grid, slices: int = 1) -> Comparison:
        size, at_random = len(grid.systems), self.results.missing_at_random
        alpha = all_pairs_alpha(size) / slices
        beats, doubt = Contrasts(grid, self.sign, at_random).all_pairs(alpha)
        merits = _merits(grid.values * self.sign / grid.span)
        order = _order(grid, merits, beats)
        grid, beats = grid.take(order), beats[np.ix_(order, order)]
        spends = self.usage.spends(grid)
        basis = cost_basis(spends)
        merit = merits[order].tolist()
        best = frontier(merit, [getattr(spend, basis or "cost") for spend in spends])
        yours = frontier(merit, [spend.at_your_prices for spend in spends])
        systems = [
            Standing(
                system=grid.systems[s],
                score=_score(grid, s) if at_random else _no_surer(grid, s),
                ranks=ranks,
                could_be_best=ranks[0] == 1,
                missing=int(np.isnan(grid.values[s]).sum()),
                spend=spends[s],
                on_frontier=best[s],
                on_your_frontier=yours[s],
                rerun_error=_rerun_error(grid, s),
            )
            for s, ranks in enumerate(rank_ranges(beats))
        ]
        fewest = fewest_groups(alpha)
        contrasts, against, gate = Contrasts(grid, self.sign, at_random), 0, None
        if self.baseline is not None:
            against, alpha = grid.systems.index(self.baseline), ALPHA / max(size - 1, 1) / slices
        others = [s for s in range(size) if s != against]
        differences = [contrasts.difference(s, against, alpha, self.margin) for s in others]
        is_advised = any(difference.more_items for difference in differences)
        notes = [*self.results.notes, *grid.notes, *self._notes(grid, systems, fewest, is_advised)]
        if self.baseline is not None:
            doubts = {
                grid.systems[s]: contrasts.blind_spot(s, against, alpha, self.margin)
                for s in others
            }
            gate = decide(differences, doubts, self.margin, self.units)
        return Comparison(
            systems=systems,
            differences=differences,
            units=self.units,
            doubt=doubt[np.ix_(order, order)],
            baseline=self.baseline,
            margin=self.margin,
            gate=gate,
            cost_basis=basis,
            lower_is_better=self.results.lower_is_better,
            notes=notes,
            grid=grid,
            slice_counts={name: len(set(labels)) for name, labels in grid.labels.items()},
            slicer=lambda by: self._slices(grid, by),
        )

    def _slices(self, grid: Grid, by: str) -> dict[str, Comparison]:
        labels = np.array(grid.labels[by], dtype=object)
        names = sorted(set(grid.labels[by]))
        check_slices(by, names)
        parts = {}
        for name in names:
            part = grid.take(items=np.flatnonzero(labels == name))
            if part.groups is not None and not part.groups.any():
                part = replace(part, groups=None)  # Within one group, its items are the sample.
            parts[name or "(blank)"] = self.answer(part, len(names))
        return parts

    def _notes(
        self, grid: Grid, systems: list[Standing], fewest: int, is_advised: bool
    ) -> list[str]:
        notes = ["Lower is better."] * self.results.lower_is_better
        if lacking := [f"{s.system} ({s.missing:,})" for s in systems if s.missing]:
            rule = ", and a system is shown better only if it still is with its own gaps at worst"
            notes.append(
                f"Of {counted(len(grid.items), 'item')}, some have no result for "
                f"{listed(lacking)}. A score covers a system's own items, so scores are not like "
                "for like, and the order allows for how hard the missing items are. A difference "
                f"covers the items that both have{rule * (not self.results.missing_at_random)}."
            )
        if (grid.attempts > 1).any():
            notes.append("Repeats of an item are averaged first, and do not count as more items.")
        partly = np.count_nonzero((grid.lost > 0) & (grid.lost < 1), axis=1).tolist()
        if thinned := [f"{s} ({n:,})" for s, n in zip(grid.systems, partly, strict=True) if n]:
            rule = ", and a system is shown better only if it still is with its own at worst"
            notes.append(
                f"Some items have blank repeats for {listed(thinned)}. A score leaves those "
                f"out{rule * (not self.results.missing_at_random)}."
            )
        count, unit = len(grid.items), "item"
        if grid.starts is not None:
            count, unit = len(grid.starts), "group"
            notes.append(f"The sample is the {counted(count, unit)}, so more items {IN_NEW_GROUPS}")
        if len(systems) > 1 and 1 < count < fewest:
            # Beside what the gap seen would take, the least for any gap reads as a second answer.
            least = "" if is_advised else f" That takes at least {fewest}."
            notes.append(
                f"With only {count} {unit}s, no gap is large enough to settle a rank among "
                f"{len(systems)} systems.{least}"
            )
        if unpriced := [f"{s.system} ({s.spend.unpriced:,})" for s in systems if s.spend.unpriced]:
            notes.append(f"Some results have no cost, and none is estimated: {listed(unpriced)}.")
        return notes


def _merits(values: Floats) -> Floats:
    """Each system's mean, where a missing item counts as the other systems' mean on it."""
    known = ~np.isnan(values)
    usual = np.nansum(values, axis=0) / np.maximum(known.sum(axis=0), 1)
    merits = np.where(known, values - usual, 0).sum(axis=1) / max(values.shape[1], 1)
    return np.where(known.sum(axis=1) > 1, merits.round(11), np.nan)


def _order(grid: Grid, merits: Floats, beats: Mask) -> Codes:
    """By merit, fewest gaps, then name. The leader is never one that another is shown to beat."""
    systems, gaps = grid.systems, grid.lost.sum(axis=1).round(9).tolist()
    keys = np.nan_to_num(-merits, nan=np.inf).tolist()
    order = sorted(range(len(systems)), key=lambda s: (keys[s], gaps[s], systems[s]))
    unbeaten = [s for s in order if not beats[:, s].any() and keys[s] < math.inf][:1]
    return np.array(unbeaten + [s for s in order if s not in unbeaten], dtype=np.intp)


def _no_surer(grid: Grid, system: int) -> Result:
    """The score, with an interval as wide as its blank results could have made it."""
    score, lost = _score(grid, system), grid.lost[system] * grid.listed[system]
    if not (isinstance(score, Estimate) and lost.any()):
        return score
    # Scores scatter most with each blank at an end of the scale, and their mean in its middle.
    (low, high), listed = grid.ends, grid.listed[system]
    least = np.where(listed, np.nan_to_num(grid.values[system]) * (1 - lost) + low * lost, np.nan)
    room = (low + high) / 2 * listed.sum() - np.nansum(least)
    raised = lost * (high - low)
    filled = least + raised * (raised.cumsum() - raised / 2 <= room)
    if not isinstance(widest := _score(grid, system, filled), Estimate):
        return score
    extra = max(widest.high - widest.low - (score.high - score.low), 0)
    bottom, top = grid.bounds or (-math.inf, math.inf)
    down = min(max(extra / 2, extra - (top - score.high)), score.low - bottom)
    return replace(score, low=score.low - down, high=min(score.high + extra - down, top))


def _score(grid: Grid, system: int, filled: Floats | None = None) -> Result:
    row = grid.values[system] if filled is None else filled
    known = ~np.isnan(row)
    values, n = row[known], int(known.sum())
    if not n:
        return CannotCheck(f"{grid.systems[system]} has no result on any item.")
    if n == 1:
        return CannotCheck(f"{grid.systems[system]} has a result on only one item. Add more.")
    groups = np.arange(n) if grid.groups is None else renumber(grid.groups[known])
    sample = Sample(groups, np.ones(n), n, "item" if grid.groups is None else "group", 0, 0)
    score = mean_of(values, sample, grid.bounds)
    if isinstance(score, Estimate):
        return Estimate(float(score.value), float(score.low), float(score.high), n, score.rough)
    return score


def _rerun_error(grid: Grid, system: int) -> float | None:
    attempts = grid.attempts[system]
    if not (attempts > 1).any():
        return None
    return Z * math.sqrt(grid.rerun[system].sum()) / int(np.count_nonzero(attempts))
