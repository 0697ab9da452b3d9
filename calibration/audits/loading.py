"""From a loaded study to sheets: which items count, how they are weighted and who rated them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from assay.judge.comparison import Panel, Sampling
from assay.judge.labels import Floats, Labels, Scale, infer_scale
from assay.results import CannotCheck
from calibration.audits.sheets import Codes, Items, Judged, Labelling, Mask, Sheet
from rating.arrays import ORDERS, StudyData
from rating.models import Criterion, Rater

#: Fewer groups than this, each with this many items, are slices of the data and not its tasks.
FEW_GROUPS, LARGE_GROUP = 8, 20
MOST_NAMED_PEOPLE = 20


@dataclass(frozen=True)
class Scope:
    """A study without some systems. `resample` is "groups", "items" or "auto"."""

    data: StudyData
    without: Sequence[str] = ()
    resample: str = "auto"
    resamples: int = 2000
    seed: int | None = None

    @cached_property
    def kept(self) -> Mask:
        items = self.data.items
        dropped = [code for code, name in enumerate(items.system_names) if name in self.without]
        return ~(np.isin(items.systems, dropped) | np.isin(items.systems_b, dropped))

    @cached_property
    def resampled(self) -> str:
        if not self.data.items.group_names:
            return "items"
        if self.resample != "auto":
            return self.resample
        sizes = np.unique(self.data.items.groups[self.kept], return_counts=True)[1]
        are_slices = 0 < len(sizes) < FEW_GROUPS and sizes.min() >= LARGE_GROUP
        return "items" if are_slices else "groups"

    @property
    def used_seed(self) -> int:
        return self.data.study.seed if self.seed is None else self.seed

    def sheet(self, criterion: Criterion) -> Sheet:
        data, kept = self.data, self.kept
        ratings = data.people(criterion)[:, kept]
        raters, rows = data.people_by_rater(criterion, MOST_NAMED_PEOPLE)
        named = {rater.name: row[kept] for rater, row in zip(raters, rows, strict=True)}
        panel = Panel(ratings, _scale(criterion, ratings), named, data.settled(criterion)[kept])
        people = len(np.unique(data.opinions(criterion).scored().rater))
        return Sheet(criterion, self._items(criterion, ~np.isnan(panel.mean)), panel, people)

    def _items(self, criterion: Criterion, rated: Mask) -> Items:
        items, kept, sample = self.data.items, self.kept, self.data.sample(criterion)
        drawn = sample.probability[kept] > 0
        # An item rated outside the draw stands for itself alone.
        chances = np.where(drawn, sample.probability[kept], 1.0)
        sampling = Sampling(
            items.groups[kept] if self.resampled == "groups" else None,
            chances if rated.any() and np.ptp(chances[rated]) > 0 else None,
            self.resamples,
            self.used_seed,
        )
        lengths = np.where(items.lengths + items.lengths_b > 0, items.lengths, np.nan)
        if criterion.kind == Criterion.Kind.PAIR:
            lengths = lengths - items.lengths_b
        return Items(
            ids=items.ids[kept],
            groups=_labelling(items.groups[kept], items.group_names),
            systems=_labelling(items.systems[kept], items.system_names),
            systems_b=_labelling(items.systems_b[kept], items.system_names),
            lengths=lengths[kept],
            sampling=sampling,
            drawn=items.drawn[kept],
            at_random=drawn if sample.is_random else CannotCheck(sample.reason),
        )

    def judges(self, sheet: Sheet) -> list[Judged]:
        found = (self.judged(sheet, rater) for rater in self.data.judges + self.data.checks)
        return [judged for judged in found if judged is not None]

    def judged(self, sheet: Sheet, rater: Rater) -> Judged | None:
        rows = self.data.ratings(sheet.criterion, rater)
        if (rows.run == 0).any():  # A monitor's later checks are not the audited judge's repeats.
            rows = rows[rows.run == 0]
        rows = rows[self.kept[rows.item]]
        if not len(rows):
            return None
        total, runs, asked = len(self.kept), {}, []
        for order in np.unique(rows.order).tolist():
            shown = rows[rows.order == order]
            runs[ORDERS[order]] = shown.packed(total)[:, self.kept]
            asked.append(np.bincount(shown.item, minlength=total)[self.kept] > 0)
        twins = (self.judged(sheet, twin) for twin in self.data.probes(rater))
        probes = [twin for twin in twins if twin is not None]
        return Judged(rater, sheet, runs, np.array(asked), int(np.isnan(rows.value).sum()), probes)


def _labelling(codes: Codes, names: list[str]) -> Labelling:
    unnamed = (codes >= len(names)) | (codes == (names.index("") if "" in names else -1))
    return Labelling(np.where(unnamed, -1, codes), names)


def _scale(criterion: Criterion, ratings: Floats) -> Scale:
    if not criterion.levels:
        guess = infer_scale([], used := Labels(ratings).used())
        return guess if guess.weights else Scale.of_numbers(used or (0, 1), "quadratic")
    levels = tuple(sorted(map(float, criterion.scale)))
    weights = "quadratic" if criterion.kind == Criterion.Kind.SCALE else None
    return Scale(levels, tuple(map(criterion.label, levels)), weights)
