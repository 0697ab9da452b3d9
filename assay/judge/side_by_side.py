"""A judge and people, side by side on the same items."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay import labels
from assay.figures import number
from assay.judge.findings import Result
from assay.labels import Floats, Scale
from assay.results import CannotCheck, Estimate
from assay.stats.bootstrap import estimate
from assay.stats.cohen import Kappa, kappa_measure
from assay.stats.columns import Codes, Labelled, Mask
from assay.stats.judge_references import MeasureGap
from assay.stats.means import Mean, share_of
from assay.stats.sample import Sample
from assay.stats.votes import Slots, crossed

STRAY_SHARE = 0.15  # With more of its numbers off the scale, a judge is using another one.


@dataclass(frozen=True)
class Sampling:
    """How items are resampled and weighted."""

    groups: NDArray[Any] | None = None
    probabilities: Floats | None = None
    resamples: int = 2000
    seed: int = 0

    @classmethod
    def of(
        cls, items: int, groups: Any = None, probabilities: Any = None, **rest: int
    ) -> "Sampling":
        if groups is not None:
            groups = labels.as_list(groups, "groups")
            labels.same_length(items, groups=groups)
            groups = _group_codes(groups)
        if probabilities is not None:
            probabilities = labels.read_numbers(probabilities, "probabilities", items)
        return cls(groups, probabilities, **rest)

    def take(self, chosen: NDArray[Any]) -> "Sampling":
        groups, chances = self.groups, self.probabilities
        return replace(
            self,
            groups=None if groups is None else groups[chosen],
            probabilities=None if chances is None else chances[chosen],
        )

    def stacked(self, rows: Floats) -> "Sampling":
        """For `rows.ravel()`: an item's several rows are resampled together."""
        if len(rows) == 1:
            return self
        items = np.arange(rows.shape[1])
        whole = self if self.groups is not None else replace(self, groups=items)
        return whole.take(np.tile(items, len(rows)))

    def sample(self, total: int, items: Codes, shares: Floats | float = 1.0) -> Sample:
        """A row for each entry of `items`, which are positions among `total`."""
        used = np.bincount(items, minlength=total) > 0
        whole = Sample.of(used, self.groups, self.probabilities, self.resamples, self.seed)
        return whole.rows((np.cumsum(used) - 1)[items], shares)

    def share(self, hits: Floats) -> Result:
        """The share of hits in rows by items. An entry may be part of a hit, or NaN."""
        hits = np.atleast_2d(hits)
        parts = np.array([np.nansum(1 - hits, axis=0), np.nansum(hits, axis=0)])
        flags, items = np.nonzero(parts > 1e-12)
        sample = self.sample(hits.shape[1], items, parts[flags, items])
        return sample.too_small() or share_of(flags.astype(float), sample)

    def mean(self, values: Floats, most: float = np.inf) -> Result:
        """The mean of differences or errors, which are no share even if all are 0 or 1.

        Its interval stops at `most` either way, or at the largest of them if that is more.
        """
        items = np.flatnonzero(~np.isnan(values))
        sample = self.sample(len(values), items)
        found = sample.too_small() or estimate(Mean(values[items].round(11)), sample)
        if isinstance(found, CannotCheck):
            return found
        most = max(most, np.abs(values[items]).max())
        return found.within(-most, most)

    def weights(self, chosen: NDArray[np.bool_]) -> Floats:
        chances = self.probabilities
        return np.ones(int(chosen.sum())) if chances is None else 1 / chances[chosen]

    @property
    def alone(self) -> "Sampling":
        """For a statistic of the judge alone, which saw the items drawn or not."""
        return replace(self, probabilities=None)

    @property
    def options(self) -> dict[str, Any]:
        return dict(vars(self))

    @property
    def unweighted(self) -> dict[str, Any]:
        return self.alone.options


def _group_codes(groups: Any) -> NDArray[Any]:
    if isinstance(groups, np.ndarray) and groups.dtype.kind in "iu":
        return groups
    seen: dict[Any, int] = {}
    # An item with no group stands alone.
    keys = (object() if g is None or str(g) in ("", "nan", "<NA>") else g for g in groups)
    return np.array([seen.setdefault(key, len(seen)) for key in keys], dtype=int)


@dataclass(frozen=True)
class Panel:
    """People's ratings, raters by items. `raters` are those to compare the judge with singly."""

    ratings: Floats
    scale: Scale
    raters: Mapping[str, Floats] = field(default_factory=dict)
    #: Decisions that take the place of the consensus; NaN where there is none.
    settled: Floats | None = None

    @cached_property
    def mean(self) -> Floats:
        return labels.row_mean(self.ratings)

    @cached_property
    def rated(self) -> Mask:
        return ~np.isnan(self.mean)

    @cached_property
    def votes(self) -> Slots:
        """The median level on an ordered scale and the majority otherwise, shared where tied."""
        ratings = self.ratings
        if self.settled is not None:
            ratings = np.where(np.isnan(self.settled + ratings), ratings, self.settled)
        return Slots.usual(self.scale.nearest(ratings), ordered=bool(self.scale.weights))

    @property
    def tied(self) -> Mask:
        return self.votes.tied

    @cached_property
    def consensus(self) -> Floats:
        """One value for each item. A tie is its midpoint on a scale, and NaN among classes."""
        return self.votes.mean if self.scale.weights else self.votes.sole

    def take(self, chosen: NDArray[Any]) -> "Panel":
        settled = None if self.settled is None else self.settled[chosen]
        return Panel(self.ratings[:, chosen], self.scale, settled=settled)

    def of_one(self, name: str) -> "Panel":
        return Panel(self.raters[name][None], self.scale)


@dataclass(frozen=True)
class SideBySide:
    """An item has a vote of the judge's for each time that it was shown, such as each order."""

    votes: Slots
    #: For each item, in how many of those showings the judge gave no verdict.
    blanks: Floats
    panel: Panel
    sampling: Sampling = field(default_factory=Sampling)
    #: Whether the judge uses another scale than people, if that is known. None reads its numbers.
    foreign: bool | None = None

    @property
    def judge(self) -> Floats:
        return self.votes.labels

    @property
    def scored(self) -> Mask:
        return self.votes.given

    @property
    def labelled(self) -> int:
        """How many items have both a verdict and a human label."""
        return int((self.scored & self.panel.rated).sum())

    @cached_property
    def strays(self) -> int:
        """How many of the judge's numbers lie outside people's scale."""
        levels = self.panel.scale.levels
        return int(((self.judge < levels[0]) | (self.judge > levels[-1])).sum())

    @cached_property
    def between(self) -> int:
        """How many lie inside the scale, but on none of its levels."""
        off = ~np.isnan(self.judge) & ~np.isin(self.judge, self.panel.scale.levels)
        return int(off.sum()) - self.strays

    @cached_property
    def verdicts(self) -> Floats | CannotCheck:
        """The judge's values as levels of people's scale, or why they cannot be."""
        scale, given = self.panel.scale, self.judge[~np.isnan(self.judge)]
        if len(scale.levels) > labels.MAX_LEVELS:
            return CannotCheck(
                f"Kappa does not apply to {len(scale.levels):,} different values. "
                "Put them into a few classes or levels."
            )
        off = self.strays + (0 if scale.weights else self.between)
        zero_to_one = off and given.max() <= 1 and scale.levels[-1] >= 3
        looks_foreign = zero_to_one or off > STRAY_SHARE * len(given)
        if len(given) and (looks_foreign if self.foreign is None else self.foreign):
            if len(scale.levels) == 2 and given.min() >= 0 and given.max() <= 1 and self.between:
                return CannotCheck(
                    "Kappa does not apply: the judge gives fractions, and people one of two "
                    "labels. Cut them into verdicts at your pass mark, and give the fractions "
                    "as its scores."
                )
            return CannotCheck(
                f"Kappa does not apply: the judge's numbers run from {number(given.min())} to "
                f"{number(given.max())}, which is not people's scale ({scale.names[0]} to "
                f"{scale.names[-1]}). Have the judge give its verdict on that scale, or "
                "declare the scale that both use."
            )
        if scale.weights:
            return scale.nearest(self.judge)
        # No class is near another, so a stray is a class of its own that matches nobody.
        known = np.isnan(self.judge) | np.isin(self.judge, scale.levels)
        return np.where(known, self.judge, scale.levels[-1] + 1)

    @property
    def levels(self) -> tuple[float, ...]:
        """The levels that `verdicts` uses."""
        scale = self.panel.scale
        extra = not scale.weights and self.strays + self.between > 0
        return (*scale.levels, scale.levels[-1] + 1) if extra else scale.levels

    @cached_property
    def agreement(self) -> Result:
        """Kappa, with an interval that holds whatever the missing verdicts would have been."""
        return self.widened(self.seen, self.panel.scale.weights)

    @cached_property
    def seen(self) -> Result:
        """Kappa on the items that have a verdict."""
        return self.kappa(self.panel.scale.weights)

    @cached_property
    def at_worst(self) -> Result:
        """Kappa if every missing verdict is as wrong as it could be."""
        return self._with(self.wrong()) if self.blanks[self.panel.rated].any() else self.seen

    @cached_property
    def at_best(self) -> Result:
        """Kappa if every missing verdict is right."""
        right = self.panel.votes.labels[0]
        return self._with(right) if self.blanks[self.panel.rated].any() else self.seen

    def _with(self, added: Floats) -> Result:
        quick = replace(self, sampling=replace(self.sampling, resamples=0))
        return quick.kappa(self.panel.scale.weights, added)

    def kappa(self, weights: str | None, added: Floats | None = None) -> Result:
        """`added` are levels that stand in for the missing verdicts."""
        if isinstance(self.verdicts, CannotCheck):
            return self.verdicts
        judge = Slots(self.verdicts, self.votes.shares)
        if added is not None:
            judge = Slots.stack([judge, Slots(added[None], (self.blanks * self.panel.rated)[None])])
        found = self._measures(weights, judge)
        return found if isinstance(found, CannotCheck) else estimate(found[0][0], found[1])

    def widened(self, kappa: Result, weights: str | None) -> Result:
        """From every missing verdict being as wrong as it could be, to every one being right.

        A judge is seldom silent at random, so leaving those items out would flatter it.
        """
        if isinstance(kappa, CannotCheck) or not self.blanks[self.panel.rated].any():
            return kappa
        right = self.panel.votes.labels[0]
        ends = [kappa, *(self.kappa(weights, added) for added in (self.wrong(), right))]
        found = [each for each in ends if isinstance(each, Estimate)]
        return replace(kappa, low=min(e.low for e in found), high=max(e.high for e in found))

    def wrong(self) -> Floats:
        """For each item, the far end of the scale or the commonest other class."""
        levels, votes = self.panel.scale.levels, self.panel.votes
        if self.panel.scale.weights:
            return np.where(votes.mean > (levels[0] + levels[-1]) / 2, levels[0], levels[-1])
        uses = [votes.shares[votes.labels == level].sum() for level in levels]
        common = np.array(levels)[np.argsort(uses, kind="stable")]
        return np.where(votes.labels[0] == common[-1], common[-2:][0], common[-1])

    def _measures(
        self, weights: str | None, *judges: Slots, levels: tuple[float, ...] = ()
    ) -> tuple[list[Kappa], Sample] | CannotCheck:
        """Kappa for each judge, on the same rows. Codes count half steps, for the midpoints."""
        levels, people = levels or self.levels, self.panel.votes

        def coded(votes: Slots) -> Slots:
            steps = 2.0 * np.searchsorted(levels, votes.labels)
            return Slots(np.where(np.isnan(votes.labels), np.nan, steps), votes.shares)

        people = Slots.each(coded(people).mean.round()) if weights else coded(people)
        items, (truth, *said), shares = crossed(people, *map(coded, judges))
        sample = self.sampling.sample(len(self.blanks), items, shares)
        steps = Labelled([], list(range(2 * len(levels))), 2 * len(levels), numeric=True)
        measures = []
        for each in said:
            found = kappa_measure(
                each.astype(np.intp), truth.astype(np.intp), steps, weights, sample
            )
            if isinstance(found, CannotCheck):
                return found
            measures.append(found)
        return measures, sample

    def exact(self) -> tuple[Result, float | None]:
        """The share of exact matches, and what guessing with the same habits would get."""
        if isinstance(self.verdicts, CannotCheck):
            return self.verdicts, None
        found = self._measures(None, Slots(self.verdicts, self.votes.shares))
        if isinstance(found, CannotCheck):
            return found, None
        (measure,), sample = found
        hits = (measure.apart == 0)[measure.patterns].astype(float)
        return share_of(hits, sample), measure.chance(sample)

    def errors(self) -> Floats:
        """For each item, how far the judge is from people, as kappa weighs it; NaN without both."""
        if isinstance(self.verdicts, CannotCheck):
            return np.full(len(self.blanks), np.nan)
        judge, people = Slots(self.verdicts, self.votes.shares), self.panel.votes
        if not (weights := self.panel.scale.weights):
            return 1 - judge.matches(people)
        ours, theirs = (np.searchsorted(self.levels, v.labels) for v in (judge, people))
        apart = np.abs(ours - Slots(theirs, people.shares).mean) ** (1 + (weights == "quadratic"))
        return np.where(self.panel.rated, Slots(apart, judge.shares).mean, np.nan)

    def less(self, rival: "SideBySide") -> Result:
        """This judge's kappa less another's, on the items that both scored."""
        sides = []
        for each in (self, rival):
            if isinstance(each.verdicts, CannotCheck):
                return CannotCheck("Kappa does not apply to one of the two.")
            sides.append(Slots(each.verdicts, each.votes.shares))
        levels = max(self.levels, rival.levels, key=len)
        found = self._measures(self.panel.scale.weights, *sides, levels=levels)
        return (
            found if isinstance(found, CannotCheck) else estimate(MeasureGap(*found[0]), found[1])
        )

    def take(self, chosen: NDArray[Any]) -> "SideBySide":
        foreign = isinstance(self.verdicts, CannotCheck)  # All the items tell better than a few.
        panel, sampling = self.panel.take(chosen), self.sampling.take(chosen)
        return SideBySide(self.votes.take(chosen), self.blanks[chosen], panel, sampling, foreign)
