"""One criterion's ratings, laid out for the audit: an entry for each item in every array."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay import stats
from assay.judge.comparison import Comparison, Panel, Sampling
from assay.judge.labels import Floats, row_mean
from assay.results import CannotCheck
from rating.models import Criterion, Rater

Codes = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

NO_ORDER = CannotCheck("Categories have no order, so nothing can rise or fall with them.")


@dataclass(frozen=True)
class Labelling:
    """Each item's system or group, as a position in `names`; -1 where it has none."""

    codes: Codes
    names: list[str]

    def largest(self, limit: int, among: Mask | None = None) -> list[int]:
        """The codes with most items, in the order of their names."""
        codes = self.codes if among is None else self.codes[among]
        sizes = np.bincount(codes[codes >= 0], minlength=len(self.names))
        chosen = np.argsort(-sizes, kind="stable")[:limit].tolist()
        return sorted((code for code in chosen if sizes[code]), key=self.names.__getitem__)

    def named(self, name: str) -> Mask:
        return self.codes == (self.names.index(name) if name in self.names else -2)


@dataclass(frozen=True)
class Items:
    """For a pair, `systems_b` shares the names of `systems`, and `lengths` is A's less B's."""

    ids: Codes
    groups: Labelling
    systems: Labelling
    systems_b: Labelling
    lengths: Floats
    sampling: Sampling
    drawn: Mask
    #: The items whose human ratings are a random sample, and otherwise why there are none.
    at_random: Mask | CannotCheck


@dataclass(frozen=True)
class Sheet:
    criterion: Criterion
    items: Items
    panel: Panel
    people: int

    @property
    def is_pair(self) -> bool:
        return self.criterion.kind == Criterion.Kind.PAIR

    @property
    def is_ranked(self) -> bool:
        return self.criterion.kind != Criterion.Kind.CATEGORIES

    @property
    def is_rate(self) -> bool:
        return self.criterion.kind in (Criterion.Kind.BINARY, Criterion.Kind.PAIR)

    @property
    def options(self) -> dict[str, Any]:
        return self.items.sampling.options

    def scores(self, values: Floats) -> Floats:
        """Values that can be averaged. For a pair: 1 for A, 0 for B and a half for a tie."""
        if not self.is_pair:
            return values
        picks = [values == pick for pick in (Criterion.FIRST, Criterion.SECOND, Criterion.TIE)]
        return np.select(picks, [1.0, 0.0, 0.5], np.nan)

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
        return int(np.count_nonzero(~np.isnan(self.panel.mean)))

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


@dataclass(frozen=True)
class Judged:
    """What one judge said. `runs` holds repeats by items, for each order of presentation."""

    rater: Rater
    sheet: Sheet
    runs: dict[str, Floats]
    #: Orders by items: what it was asked to rate, whether or not it gave a verdict.
    asked_in: Mask
    unscored: int
    probes: list["Judged"] = field(default_factory=list)

    @cached_property
    def asked(self) -> Mask:
        return np.count_nonzero(self.asked_in, axis=0) > 0

    @cached_property
    def scores(self) -> Floats:
        """The mean over orders and repeats, which correlations use."""
        return row_mean(np.array([row_mean(self.sheet.scores(r)) for r in self.runs.values()]))

    @cached_property
    def comparison(self) -> Comparison:
        rows = np.array([self._settled(repeats) for repeats in self.runs.values()])
        is_check = self.rater.kind == Rater.Kind.CHECK
        foreign = is_check and self.sheet.criterion.kind != Criterion.Kind.BINARY
        return Comparison(rows, self.sheet.panel, self.sheet.items.sampling, foreign or None)

    def _settled(self, repeats: Floats) -> Floats:
        """The median or majority of the repeats, or the first of them where they tie."""
        if len(repeats) == 1:
            return repeats[0]
        usual = stats.human_median if self.sheet.panel.scale.weights else stats.human_majority
        first = repeats[np.argmax(~np.isnan(repeats), axis=0), np.arange(repeats.shape[1])]
        settled = usual(repeats)
        return np.where(np.isnan(settled), first, settled)

    @cached_property
    def quick(self) -> Comparison:
        """With intervals from the influence function, for the many small slices."""
        return replace(self.comparison, sampling=replace(self.comparison.sampling, resamples=0))

    @property
    def both_orders(self) -> tuple[Floats, Floats] | None:
        rows = dict(zip(self.runs, self.comparison.judge, strict=True))
        return (rows["ab"], rows["ba"]) if {"ab", "ba"} <= rows.keys() else None

    def probed(self, kind: str) -> list["Judged"]:
        return [probe for probe in self.probes if probe.rater.probe == kind]

    @cached_property
    def own(self) -> Mask:
        """Which of the sheet's outputs the judge's own model wrote."""
        mine = {model_name(self.rater.name), model_name(self.rater.model)} - {""}
        names = self.sheet.items.systems.names
        codes = [code for code, name in enumerate(names) if model_name(name) in mine]
        return np.isin(self.sheet.authors, codes)


def model_name(name: str) -> str:
    """The same for "openrouter:openai/GPT-4o" and "gpt-4o". Ollama's ":8b" tag stays."""
    provider, colon, rest = name.strip().casefold().partition(":")
    is_provider = colon and provider.isalpha() and not rest[:1].isdigit() and rest != "latest"
    return (rest if is_provider else provider + colon + rest).rpartition("/")[2]
