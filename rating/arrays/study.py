"""The questions that statistics ask of a loaded study."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rating.arrays.samples import RatedSample, sample_of
from rating.arrays.tables import Flags, Floats, Items, Ratings
from rating.models import Criterion, Rater, Rubric, Study


@dataclass(frozen=True)
class RaterScores:
    """One rater's value for each item. NaN is unscored where `rated`, and not rated elsewhere."""

    values: Floats
    rated: Flags


@dataclass(frozen=True)
class StudyData:
    study: Study
    rubric: Rubric
    criteria: list[Criterion]
    items: Items
    #: Everyone with a rating under this rubric, by kind and name, probes and left-out ones too.
    raters: list[Rater]
    #: Sorted. "" is the study's ordinary ratings, and comes first.
    runs: list[str]
    by_criterion: dict[int, Ratings]

    @property
    def humans(self) -> list[Rater]:
        return self._counted(Rater.Kind.HUMAN)

    @property
    def judges(self) -> list[Rater]:
        return self._counted(Rater.Kind.JUDGE)

    @property
    def checks(self) -> list[Rater]:
        return self._counted(Rater.Kind.CHECK)

    @property
    def left_out(self) -> list[Rater]:
        """A report must name these."""
        return [rater for rater in self.raters if rater.left_out]

    def _counted(self, kind: str) -> list[Rater]:
        return [r for r in self.raters if r.kind == kind and not (r.left_out or r.probe_of_id)]

    def probes(self, judge: Rater) -> list[Rater]:
        return [rater for rater in self.raters if rater.probe_of_id == judge.pk]

    @cached_property
    def _positions(self) -> dict[int, int]:
        return {rater.pk: index for index, rater in enumerate(self.raters)}

    def index(self, rater: Rater) -> int:
        """What `Ratings.rater` holds for this rater: -1 if they have no rating."""
        return self._positions.get(rater.pk, -1)

    def rater(self, pk: int) -> Rater | None:
        return self.raters[self._positions[pk]] if pk in self._positions else None

    def ratings(
        self, criterion: Criterion, rater: Rater | None = None, run: str | None = None
    ) -> Ratings:
        """Every row, with nothing set aside, or those of one `rater` and `run`."""
        rows = self.by_criterion[criterion.pk]
        rows = rows.of(self.index(rater)) if rater else rows
        if run is None:
            return rows
        return rows[rows.run == (self.runs.index(run) if run in self.runs else -1)]

    def scores(self, criterion: Criterion, rater: Rater) -> RaterScores:
        """The rater's first rating of each item."""
        rows = self.ratings(criterion, rater).firsts()
        values, rated = np.full(len(self.items), np.nan), np.zeros(len(self.items), bool)
        values[rows.item], rated[rows.item] = rows.value, True
        return RaterScores(values, rated)

    def opinions(self, criterion: Criterion) -> Ratings:
        """People's ratings as the analysis counts them: one per person and item.

        Left-out raters and hidden repeats are set aside. So are gold items outside the sample,
        which the owner picked for being clear. Unscored ratings stay, as NaN.
        """
        rows = self.ratings(criterion)
        counted = np.zeros(len(self.raters), bool)
        counted[[self.index(rater) for rater in self.humans]] = True
        outside = ~self.items.drawn & self.items.drawn.any()
        # The queue hands out such an item only as gold, even if it has since ceased to be.
        invited = np.array([rater.invited for rater in self.raters], bool)
        picked = outside[rows.item] & (self.items.is_gold[rows.item] | invited[rows.rater])
        return rows[counted[rows.rater] & ~picked & rows.starts()]

    def people(self, criterion: Criterion) -> Floats:
        """Slots by items, for `assay.stats`. A row is not one person."""
        return self.opinions(criterion).scored().packed(len(self.items))

    def people_by_rater(self, criterion: Criterion, most: int = 30) -> tuple[list[Rater], Floats]:
        """The `most` people with the most ratings, and a row of values for each."""
        rows = self.opinions(criterion).scored()
        present, counts = np.unique(rows.rater, return_counts=True)
        chosen = np.sort(present[np.argsort(-counts, kind="stable")[:most]])
        rows = rows[np.isin(rows.rater, chosen)]
        matrix = np.full((len(chosen), len(self.items)), np.nan)
        matrix[np.searchsorted(chosen, rows.rater), rows.item] = rows.value
        return [self.raters[index] for index in chosen], matrix

    def disputed(self, criterion: Criterion) -> Flags:
        """The items on which the people who count gave more than one answer."""
        rows, one = self.opinions(criterion).scored(), np.zeros(len(self.items))
        one[rows.item] = rows.value
        return np.bincount(rows.item, rows.value != one[rows.item], len(self.items)) > 0

    def settled(self, criterion: Criterion) -> Floats:
        """The settlements that take the place of people's consensus: those of disputed items."""
        return np.where(self.disputed(criterion), self.settlements(criterion), np.nan)

    def settlements(self, criterion: Criterion) -> Floats:
        """The owner's decision on each item, or NaN."""
        owners = self._counted(Rater.Kind.OWNER)
        if not owners:
            return np.full(len(self.items), np.nan)
        return self.scores(criterion, owners[0]).values

    def sample(self, criterion: Criterion) -> RatedSample:
        """Whether people's ratings are a random sample, and the probabilities to weight them by."""
        rows, total = self.opinions(criterion).scored(), len(self.items)
        invited = np.array([rater.invited for rater in self.raters], bool)[rows.rater]
        rated = np.bincount(rows.item, minlength=total) > 0
        elsewhere = np.bincount(rows.item[~invited], minlength=total) > 0
        return sample_of(self.items, rated, elsewhere, declared=self.study.declared_random)

    @cached_property
    def hash(self) -> str:
        """Of the rubric, raters, ratings and items (their texts by length). The same anywhere."""
        items = self.items
        parts: list[Any] = [
            self.rubric.guidelines,
            [[r.kind, r.name, r.prompt, r.identity, r.probe, r.left_out] for r in self.raters],
            [items.keys, items.system_names, items.group_names, self.runs],
            [[index, _floats(answers)] for index, answers in sorted(items.gold.items())],
            *(items.systems, items.systems_b, items.groups, items.lengths, items.lengths_b),
            *(items.drawn, items.probability),
        ]
        for criterion in sorted(self.criteria, key=lambda criterion: criterion.name):
            rows = self.ratings(criterion)
            levels = [[float(level["value"]), level["label"]] for level in criterion.levels]
            parts += [[criterion.name, criterion.kind, levels]]
            parts += [rows.rater, rows.item, rows.run, rows.repeat, rows.order, rows.value]
        return _digest(parts)

    @cached_property
    def fingerprint(self) -> str:
        """Of `hash` and all else that a stored result may rest on, this site's ids included."""
        study = self.study
        settings = [study.seed, study.declared_random, study.raters_per_item, study.simulated]
        raters = [[r.pk, r.invited, r.model, r.version] for r in self.raters]
        criteria = [[c.pk, c.question, c.levels] for c in self.criteria]
        times = [rows.seconds for rows in self.by_criterion.values()]
        return _digest([self.hash, settings, raters, criteria, self.items.ids, *times])


def _floats(answers: dict[str, float]) -> list[tuple[str, float]]:
    return sorted((name, float(value)) for name, value in answers.items())


def _digest(parts: list[Any]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            # One pattern of bits for NaN, and one for zero.
            data = np.where(np.isnan(part), np.nan, part + 0.0).astype("<f8").tobytes()
        else:
            data = json.dumps(part).encode()
        digest.update(len(data).to_bytes(8, "little"))
        digest.update(data)
    return digest.hexdigest()
