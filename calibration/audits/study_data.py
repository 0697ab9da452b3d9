"""From a loaded study to sheets: which items count, how they are weighted and who rated them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from assay.judge.side_by_side import Panel, Sampling
from assay.judge.thresholds import Thresholds
from assay.labels import Floats, Labels, Scale, align, levels_of, without_codes
from assay.results import CannotCheck
from calibration.audits import held_out
from calibration.audits.criterion_data import Codes, Items, Judged, Labelling, Mask, Sheet
from rating.arrays import ORDERS, StudyData
from rating.models import Criterion, Rater

MOST_NAMED_PEOPLE = 20


@dataclass(frozen=True)
class Scope:
    """A study without some systems. `resample` is "groups" or "items".

    `own` gives, by a judge's name, the systems that its model wrote under another name.
    """

    data: StudyData
    without: Sequence[str] = ()
    resample: str = "groups"
    resamples: int = 2000
    seed: int | None = None
    own: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @cached_property
    def kept(self) -> Mask:
        items = self.data.items
        dropped = [code for code, name in enumerate(items.system_names) if name in self.without]
        return ~(np.isin(items.systems, dropped) | np.isin(items.systems_b, dropped))

    @property
    def resampled(self) -> str:
        return self.resample if self.data.items.group_names else "items"

    @property
    def used_seed(self) -> int:
        return self.data.study.seed if self.seed is None else self.seed

    @cached_property
    def labels(self) -> dict[int, held_out.HumanLabels]:
        """By criterion."""
        return {each.pk: held_out.HumanLabels(self.data, each) for each in self.data.criteria}

    def terms(self, judged: Judged) -> held_out.CountedLabels:
        return self.labels[judged.sheet.criterion.pk].terms(judged.rater)

    def audited(self, sheet: Sheet, rater: Rater) -> Judged | None:
        """The judge, held against only the labels that count for it."""
        if not len(self.data.ratings(sheet.criterion, rater)):
            return None
        counted = self.labels[sheet.criterion.pk].terms(rater).counted
        return self.judged(held_out.narrowed(sheet, counted[self.kept]), rater)

    def held_back(self, judged: Judged) -> Mask:
        """The items that no page shows beside this judge's verdict, lest it be tuned on them."""
        if judged.rater.kind == Rater.Kind.CHECK:
            return np.zeros(self.kept.sum(), bool)
        return self.labels[judged.sheet.criterion.pk].sides[1][self.kept]

    def sheet(self, criterion: Criterion) -> Sheet:
        data, kept = self.data, self.kept
        ratings, scale, note = _people(data, criterion)
        raters, rows = data.people_by_rater(criterion, MOST_NAMED_PEOPLE)
        if note:
            rows = np.where(np.isin(rows, ratings), rows, np.nan)
        named = {rater.name: row[kept] for rater, row in zip(raters, rows, strict=True)}
        panel = Panel(ratings[:, kept], scale, named, data.settled(criterion)[kept])
        return Sheet(
            criterion=criterion,
            kind=criterion.kind,
            items=self._items(criterion, panel.rated),
            panel=panel,
            people=len(np.unique(data.opinions(criterion).scored().rater)),
            note=note,
        )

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

    def judges(self, sheet: Sheet, fewest: int = Thresholds.min_labels) -> list[Judged]:
        """An imported judge's other prompts are its rewordings, if each has `fewest` verdicts."""
        raters = self.data.judges + self.data.checks
        raters = [rater for rater in raters if not rater.repeats_another(sheet.criterion.name)]
        found = [judged for rater in raters if (judged := self.audited(sheet, rater))]
        imported = {j.rater: j.where_scored(fewest) for j in found if not j.rater.identity}

        def with_siblings(judged: Judged) -> Judged:
            siblings = {
                other.wording: other
                for rater, other in imported.items()
                if rater.name == judged.rater.name and rater != judged.rater
            }
            is_one = siblings and judged.rater in imported
            return replace(judged, wordings={**judged.wordings, **siblings}) if is_one else judged

        return list(map(with_siblings, found))

    def judged(self, sheet: Sheet, rater: Rater, run: str | None = None) -> Judged | None:
        """Its ratings in one `run`, or else its ordinary ones."""
        data, rows = self.data, self.data.ratings(sheet.criterion, rater, run).ordinary()
        rows = rows[self.kept[rows.item]]
        if not len(rows):
            return None
        total, runs, asked = len(self.kept), {}, []
        for order in np.unique(rows.order).tolist():
            shown = rows[rows.order == order]
            runs[ORDERS[order]] = shown.packed(total)[:, self.kept]
            asked.append(np.bincount(shown.item, minlength=total)[self.kept] > 0)
        probes = [probe for twin in data.probes(rater) if (probe := self.judged(sheet, twin))]
        reworded = [probe for probe in probes if probe.rater.probe == Rater.Probe.REWORDING]
        is_check = rater.kind == Rater.Kind.CHECK
        return Judged(
            rater=rater,
            sheet=sheet,
            runs=runs,
            asked_in=np.array(asked),
            unscored=int(np.isnan(rows.value).sum()),
            names=(rater.name, rater.model, *self.own.get(rater.name, ())),
            foreign=(is_check and sheet.kind != Criterion.Kind.BINARY) or None,
            padded=next((p for p in probes if p.rater.probe == Rater.Probe.PADDING), None),
            wording=f"prompt {rater.prompt}" if rater.prompt else "as written",
            wordings={f"rewording {n}": probe for n, probe in enumerate(reworded, start=1)},
        )


def _labelling(codes: Codes, names: list[str]) -> Labelling:
    unnamed = (codes >= len(names)) | (codes == (names.index("") if "" in names else -1))
    return Labelling(np.where(unnamed, -1, codes), names)


def _people(data: StudyData, criterion: Criterion) -> tuple[Floats, Scale, str]:
    """People's ratings and their scale, less any code for "none" that an import took for a level.

    A level that has words, or that was offered on the rating screen, is no such code.
    """
    given = data.people(criterion)
    scale = _scale(criterion, given)
    is_bare = scale == Scale.of_numbers(scale.levels, "quadratic") and not any(
        level.get("description") for level in criterion.levels if level["value"] < 0
    )
    if not is_bare or (criterion.levels and any(rater.invited for rater in data.humans)):
        return given, scale, ""
    ratings, note = without_codes(given)
    if note:
        rows = data.ratings(criterion)
        said = rows.value[np.isin(rows.rater, list(map(data.index, data.judges)))]
        *_, scale = align(Labels(said), Labels(ratings))
    return ratings, scale, note


def _scale(criterion: Criterion, ratings: Floats) -> Scale:
    if not criterion.levels:
        return levels_of(Labels(ratings).used())
    levels = tuple(sorted(map(float, criterion.scale)))
    weights = "quadratic" if criterion.kind == Criterion.Kind.SCALE else None
    return Scale(levels, tuple(map(criterion.label, levels)), weights)
