"""What an audit reads, wherever it came from: an entry for each item in every array."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from assay import scales
from assay.judge.names import model_name
from assay.judge.side_by_side import Panel, Sampling, SideBySide
from assay.labels import Floats, Labels, row_mean
from assay.results import CannotCheck
from assay.scale_kinds import BINARY, CATEGORIES, PAIR, SCALE
from assay.stats.votes import Slots
from assay.tables.cells import TRUTHS

Codes = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

NO_ORDER = CannotCheck("Categories have no order, so nothing can rise or fall with them.")
#: A probe with verdicts on this share of the items was no sample: its gaps are blanks.
WHOLE_RUN = 0.8


def asked_of(scored: Mask, offered: Mask, rated: Mask) -> Mask:
    """What a probe was asked, if that is not recorded: all items, the rated ones, or a sample."""
    for whole in (offered, offered & rated):
        if (scored & whole).sum() >= WHOLE_RUN * whole.sum():
            return scored | whole
    return scored


@dataclass(frozen=True)
class Labelling:
    """Each item's system or group, as a position in `names`; -1 where it has none."""

    codes: Codes
    names: list[str]

    def largest(self, limit: int) -> list[int]:
        """The codes with most items, in the order of their names."""
        sizes = np.bincount(self.codes[self.codes >= 0], minlength=len(self.names))
        chosen = np.argsort(-sizes, kind="stable")[:limit].tolist()
        return sorted((code for code in chosen if sizes[code]), key=self.names.__getitem__)

    def named(self, name: str) -> Mask:
        return self.codes == (self.names.index(name) if name in self.names else -2)


@dataclass(frozen=True, kw_only=True)
class Items:
    """For a pair, `systems_b` shares the names of `systems`, and `lengths` is A's less B's."""

    groups: Labelling
    systems: Labelling
    systems_b: Labelling
    lengths: Floats
    sampling: Sampling

    def __len__(self) -> int:
        return len(self.lengths)


@dataclass(frozen=True, kw_only=True)
class Sheet:
    """The items, and what people said of them on one criterion."""

    kind: str
    items: Items
    panel: Panel
    #: A sentence on how people's ratings were read, if one is due.
    note: str = ""

    @property
    def is_pair(self) -> bool:
        return self.kind == PAIR

    @property
    def is_ranked(self) -> bool:
        return self.kind != CATEGORIES

    @property
    def is_rate(self) -> bool:
        return self.kind in (BINARY, PAIR)

    @property
    def has_merit(self) -> bool:
        """Whether `scores` rise with quality. Among categories, only pass and fail do."""
        return self.is_ranked or {0, 1} <= set(self._truths)

    @cached_property
    def _truths(self) -> list[float]:
        names = (name.casefold() for name in self.panel.scale.names)
        return [np.nan if name.isdecimal() else TRUTHS.get(name, np.nan) for name in names]

    @property
    def span(self) -> float:
        """The width of the scale that `scores` are on."""
        levels = self.panel.scale.levels
        return levels[-1] - levels[0] if self.kind == SCALE else 1.0

    @property
    def options(self) -> dict[str, Any]:
        return self.items.sampling.options

    def scores(self, values: Floats) -> Floats:
        """Values that can be averaged. For a pair: 1 for A, 0 for B and a half for a tie."""
        if self.is_pair:
            picks = [values == pick for pick in (scales.FIRST, scales.SECOND, scales.TIE)]
            return np.select(picks, [1.0, 0.0, 0.5], np.nan)
        if self.is_ranked:
            return values
        return np.select([values == each for each in self.panel.scale.levels], self._truths, np.nan)

    @cached_property
    def human(self) -> Floats:
        """People's mean, or the owner's decision where there is one."""
        mean = row_mean(self.scores(self.panel.ratings))
        if self.panel.settled is None:
            return mean
        settled = self.scores(self.panel.settled)
        return np.where(np.isnan(settled + mean), mean, settled)

    @property
    def rated(self) -> int:
        return int(self.panel.rated.sum())

    def outputs(self, scores: Floats) -> Floats:
        """A row of scores for each output that an item has."""
        return np.array([scores, 1 - scores]) if self.is_pair else scores[None]

    @cached_property
    def authors(self) -> Codes:
        """The systems behind `outputs`."""
        sides = [self.items.systems, self.items.systems_b][: 1 + self.is_pair]
        return np.array([side.codes for side in sides])

    def systems(self, limit: int) -> dict[str, Mask]:
        """Which of `outputs` each of the largest systems wrote."""
        names = self.items.systems.names
        largest = Labelling(self.authors.ravel(), names).largest(limit)
        return {names[code]: self.authors == code for code in largest}

    def of_system(self, wrote: Mask, *scores: Floats) -> tuple[Any, ...]:
        """The sampling and the given scores, for one system's outputs."""
        sampling = self.items.sampling.take(np.nonzero(wrote)[1])
        return sampling, *(self.outputs(each)[wrote] for each in scores)


@dataclass(frozen=True, kw_only=True)
class Judged:
    """What one judge said. `runs` holds repeats by items, for each order of presentation."""

    sheet: Sheet
    runs: Mapping[str, Floats]
    #: Orders by items: what it was asked to rate, whether or not it gave a verdict.
    asked_in: Mask
    #: What its own model may be called among the systems.
    names: Sequence[str] = ()
    #: Its numeric scores, where it gives those beside its verdicts.
    numbers: Floats | None = None
    #: Whether it uses another scale than people, if that is known.
    foreign: bool | None = None
    #: The same judge, with filler added to each output (of a pair: to A).
    padded: "Judged | None" = None
    #: The same judge under other wordings of the rubric, and what to call the one audited.
    wordings: Mapping[str, "Judged"] = field(default_factory=dict)
    wording: str = "the audited wording"
    #: A sentence on how its replies were read, if one is due.
    note: str = ""

    @cached_property
    def asked(self) -> Mask:
        return np.count_nonzero(self.asked_in, axis=0) > 0

    @cached_property
    def codes(self) -> list[float]:
        """Its numbers that stand for "no verdict", such as -1 beside a scale of 1 to 5."""
        levels = self.sheet.panel.scale.levels
        if self.foreign or self.sheet.kind != SCALE or not self.sheet.rated:
            return []
        said = Labels(np.vstack(list(self.runs.values()))).used()
        off = {value for value in said if not levels[0] <= value <= levels[-1]}
        suspects = off & set(scales.codes_for_none([*levels, *(v for v in off if v % 1 == 0)]))
        return sorted(suspects)

    @cached_property
    def replies(self) -> Mapping[str, Floats]:
        """`runs`, with a gap for each of those codes."""
        if not self.codes:
            return self.runs
        return {o: np.where(np.isin(r, self.codes), np.nan, r) for o, r in self.runs.items()}

    @cached_property
    def scores(self) -> Floats:
        """The mean of its numbers as they are, over orders and repeats, which correlations use."""
        return self._mean(list(self.runs.values()))

    @cached_property
    def merit(self) -> Floats:
        """The mean of its verdicts, which the checks for bias use."""
        return self._mean(list(self.replies.values())) if self.codes else self.scores

    def merit_in(self, orders: Sequence[str]) -> Floats:
        """The same, in those of these orders that it was shown."""
        shown = [self.replies[order] for order in orders if order in self.replies]
        return self._mean(shown) if shown else self.merit

    def _mean(self, orders: list[Floats]) -> Floats:
        return row_mean(np.array([row_mean(self.sheet.scores(runs)) for runs in orders]))

    @cached_property
    def votes(self) -> dict[str, Slots]:
        """For each order, the median or majority of the repeats. Those that tie share the item."""
        ordered = bool(self.sheet.panel.scale.weights)
        return {order: Slots.usual(runs, ordered=ordered) for order, runs in self.replies.items()}

    @cached_property
    def comparison(self) -> SideBySide:
        sheet, votes = self.sheet, list(self.votes.values())
        blanks = (self.asked_in & ~np.array([each.given for each in votes])).sum(axis=0)
        blanks = np.where(self.asked, blanks, len(votes)).astype(float)
        return SideBySide(
            Slots.stack(votes), blanks, sheet.panel, sheet.items.sampling, self.foreign
        )

    @cached_property
    def quick(self) -> SideBySide:
        """With intervals from the influence function, for the many small slices."""
        return replace(self.comparison, sampling=replace(self.comparison.sampling, resamples=0))

    @cached_property
    def unscored_share(self) -> float:
        """The share with no verdict: of the rated items, or of all that it was asked, if more.

        A judge that answers only when asked again is held to its fullest run.
        """
        rated, scored = self.sheet.panel.rated, self.comparison.scored
        fullest = sum((~np.isnan(runs)).sum(axis=1).max() for runs in self.replies.values())
        of_asked = 1 - fullest / max(self.asked_in.sum(), 1)
        return round(float(max(of_asked, (rated & ~scored).sum() / max(rated.sum(), 1))), 9)

    @property
    def both_orders(self) -> tuple[Slots, Slots] | None:
        return (self.votes["ab"], self.votes["ba"]) if {"ab", "ba"} <= self.votes.keys() else None

    @cached_property
    def own(self) -> Mask:
        """Which of the sheet's outputs the judge's own model wrote."""
        mine = set(map(model_name, self.names)) - {""}
        names = self.sheet.items.systems.names
        codes = [code for code, name in enumerate(names) if model_name(name) in mine]
        return np.isin(self.sheet.authors, codes)

    def where_scored(self, fewest: int) -> Self:
        """For a probe that may have been run on a sample, so that a gap means "not asked".

        With under `fewest` verdicts it was no sample, but a probe that went wrong. Nor was it
        one if it has nearly all of them.
        """
        scored = np.array([votes.given for votes in self.votes.values()])
        is_sample = scored.any(axis=0).sum() >= fewest and (scored != self.asked_in).any()
        asked = asked_of(scored, self.asked_in, self.sheet.panel.rated)
        return replace(self, asked_in=asked) if is_sample else self
