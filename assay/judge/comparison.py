"""A judge and people, side by side on the same items."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay import stats
from assay.judge import labels
from assay.judge.findings import Result
from assay.judge.labels import Floats, Scale, Weights
from assay.results import CannotCheck, Estimate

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

    def weights(self, chosen: NDArray[np.bool_]) -> Floats:
        chances = self.probabilities
        return np.ones(int(chosen.sum())) if chances is None else 1 / chances[chosen]

    @property
    def options(self) -> dict[str, Any]:
        return dict(vars(self))

    @property
    def unweighted(self) -> dict[str, Any]:
        """For a statistic of the judge alone, which saw the items drawn or not."""
        return self.options | {"probabilities": None}


def _group_codes(groups: Any) -> NDArray[Any]:
    if isinstance(groups, np.ndarray) and groups.dtype.kind in "iu":
        return groups
    seen: dict[Any, int] = {}
    # An item with no group stands alone.
    keys = (object() if g is None or str(g) in ("", "nan", "<NA>") else g for g in groups)
    return np.array([seen.setdefault(key, len(seen)) for key in keys], dtype=int)


def counting(result: Result, items: int) -> Result:
    """The result with n in items, where each item gave several rows."""
    return replace(result, n=items) if isinstance(result, Estimate) else result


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
    def consensus(self) -> Floats:
        """The median on an ordered scale and the majority otherwise; NaN where people tie."""
        agreed: NDArray[Any]
        if len(self.ratings) <= 1:
            agreed = self.mean
        else:
            agreed = (stats.human_median if self.scale.weights else stats.human_majority)(
                self.ratings
            )
        if self.settled is not None:
            agreed = np.where(np.isnan(self.settled) | np.isnan(self.mean), agreed, self.settled)
        return self.scale.nearest(np.asarray(agreed, dtype=float))

    @cached_property
    def tied(self) -> NDArray[np.bool_]:
        return np.isnan(self.consensus) & ~np.isnan(self.mean)


@dataclass(frozen=True)
class Comparison:
    """`judge` has a row for each time that the items were shown, such as each order of a pair."""

    judge: Floats
    panel: Panel
    sampling: Sampling = field(default_factory=Sampling)
    #: Whether the judge uses another scale than people, if that is known. None reads its numbers.
    foreign: bool | None = None

    @classmethod
    def of(
        cls,
        model: Any,
        human: Any,
        scale: Iterable[Any] | None = None,
        weights: Weights = "auto",
        **sampling: Any,
    ) -> "Comparison":
        judge = labels.read([] if model is None else model, "model")
        items = judge.values.shape[1]
        if human is not None:
            human = human if hasattr(human, "keys") else labels.as_list(human, "human")
        nobody = human is None or len(human) == 0
        people = labels.read(np.full(items, np.nan) if nobody else human, "human", items)
        ours, theirs, found = labels.align(judge, people, scale, weights)
        names = people.row_names or [f"rater {row + 1}" for row in range(len(theirs))]
        raters = dict(zip(names, theirs, strict=True)) if len(theirs) > 1 else {}
        return cls(ours, Panel(theirs, found, raters), Sampling.of(items, **sampling))

    @cached_property
    def scored(self) -> NDArray[np.bool_]:
        return np.count_nonzero(~np.isnan(self.judge), axis=0) > 0

    @property
    def labelled(self) -> int:
        """How many items have both a verdict and a label that people agree on."""
        return int((self.scored & ~np.isnan(self.panel.consensus)).sum())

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
                f"Kappa does not apply: the judge's numbers run from {given.min():g} to "
                f"{given.max():g}, which is not people's scale ({scale.names[0]} to "
                f"{scale.names[-1]}). Have the judge give its verdict on that scale."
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

    def against(self, reference: Floats, statistic: Any, *args: Any, **options: Any) -> Any:
        """A statistic of every row of verdicts against one value for each item."""
        if isinstance(self.verdicts, CannotCheck):
            return self.verdicts
        options |= self.sampling.stacked(self.judge).options
        return statistic(
            self.verdicts.ravel(), np.tile(reference, len(self.judge)), *args, **options
        )

    def kappa(self, reference: Floats | None = None) -> Result:
        """Against people's consensus, or against one rater."""
        scale = self.panel.scale
        reference = self.panel.consensus if reference is None else scale.nearest(reference)
        found = self.against(reference, stats.kappa, scale.weights, scale=self.levels)
        return counting(found, int((self.scored & ~np.isnan(reference)).sum()))

    def take(self, chosen: NDArray[Any]) -> "Comparison":
        ratings, agreed = self.panel.ratings[:, chosen], self.panel.consensus[chosen]
        panel = Panel(ratings, self.panel.scale, settled=agreed)
        foreign = isinstance(self.verdicts, CannotCheck)  # All the items tell better than a few.
        return Comparison(self.judge[:, chosen], panel, self.sampling.take(chosen), foreign)
