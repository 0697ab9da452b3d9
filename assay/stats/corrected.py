"""What people would have scored, from many judge scores and a random sample of human ratings."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from assay.errors import InputError
from assay.results import CannotCheck, Estimate
from assay.stats.coding import ranked
from assay.stats.columns import Column, Floats, Mask, numbers, same_length
from assay.stats.intervals import Result, Z, fewest, stretch, wilson
from assay.stats.means import is_binary, mean_of, share_of
from assay.stats.sample import RESAMPLES, Sample

FEWEST_RATINGS = 3
# A sample that shows fewer of the judge's errors than this is taken to have missed the rest.
FEWEST_ERRORS = 3
FEW_ERRORS = 5


@dataclass(frozen=True)
class Precision:
    """How the interval depends on the number of human ratings.

    Rating every item would remove the `reducible` variance. The `lasting` part comes from having
    only so many items.
    """

    value: float
    lasting: float
    reducible: float
    rated: int
    unrated: int
    groups: float
    most_groups: float
    binary: bool

    def interval(self, more: int = 0) -> tuple[float, float]:
        growth = 1 + more / self.rated
        left = (1 - more / self.unrated) / growth if more else 1.0
        groups = max(min(self.groups * growth, self.most_groups), self.groups)
        variance = (self.lasting + left * self.reducible) * stretch(groups, fitted=2) ** 2
        if not self.binary:
            return self.value - Z * math.sqrt(variance), self.value + Z * math.sqrt(variance)
        spread = self.value * (1 - self.value)
        return wilson(
            self.value, spread / variance if spread and variance else self.groups * growth
        )

    def half_width(self, more: int = 0) -> float:
        low, high = self.interval(more)
        return (high - low) / 2


@dataclass(frozen=True)
class Correction:
    """The judge's mean, the corrected mean, and what the human ratings alone would say.

    `judge_weight` is PPI++'s lambda: 0 when the judge tells nothing about people's ratings.
    """

    judge: Estimate
    corrected: Estimate
    human_only: Estimate
    judge_weight: float
    unrated: int
    precision: Precision = field(repr=False)

    def more_ratings(self, half_width: float) -> int | None:
        """How many more items people must rate. None if rating them all would not be enough."""
        if not half_width > 0:
            raise InputError(f"half_width is {half_width}, but must be above 0.")

        def enough(more: int) -> bool:
            return self.precision.half_width(min(more, self.unrated)) <= half_width

        return fewest(enough, start=0) if enough(self.unrated) else None

    def suggestion(self) -> tuple[int, float] | None:
        """More ratings, and the round half-width, about a third less, that they would buy."""
        now = self.precision.half_width()
        for part in (0.7, 0.85) if now else ():
            step = 10.0 ** math.floor(math.log10(now * part))
            step /= 2 if now * part < 2 * step else 1
            target = float(f"{round(now * part / step) * step:.2g}")
            if more := self.more_ratings(target):
                return more, target
        return None

    def text(self, *, percent: bool = False) -> str:
        """As in "judge says 84%; corrected 76% [70, 82]; 40 more ratings would narrow it to ±4"."""
        value, low, high = self.corrected.figures(percent=percent)
        said = self.judge.figures(percent=percent)[0]
        line = f"judge says {said}; corrected {value} [{low}, {high}]"
        if self.corrected.rough:
            line += ", rough"
        if advice := self.suggestion():
            more, target = advice
            ratings = f"{more:,} more rating{'' if more == 1 else 's'}"
            line += f"; {ratings} would narrow it to ±{target * (100 if percent else 1):g}"
        return line

    def as_json(self) -> dict[str, Any]:
        more, half_width = self.suggestion() or (None, None)
        return {
            "judge": self.judge.as_json(),
            "corrected": self.corrected.as_json(),
            "human_only": self.human_only.as_json(),
            "judge_weight": self.judge_weight,
            "unrated": self.unrated,
            "more_ratings": more,
            "half_width": half_width,
        }


def corrected_mean(
    human: Column,
    judge: Column,
    *,
    groups: Column | None = None,
    probabilities: Column | None = None,
    resamples: int = RESAMPLES,
    seed: int | None = 0,
) -> Result:
    """The human mean over all items, by PPI++ (Angelopoulos, Duchi and Zrnic, 2023).

    `human` is NaN where no person rated. The rated items must be a random sample: with equal
    chances, or with the given `probabilities`. n counts the items that people rated.
    """
    result = correction(
        human, judge, groups=groups, probabilities=probabilities, resamples=resamples, seed=seed
    )
    return result if isinstance(result, CannotCheck) else result.corrected


def correction(
    human: Column,
    judge: Column,
    *,
    groups: Column | None = None,
    probabilities: Column | None = None,
    resamples: int = RESAMPLES,
    seed: int | None = 0,
) -> Correction | CannotCheck:
    """`corrected_mean`, beside the judge's own mean and the human-only baseline."""
    ratings, scores = numbers(human, "human"), numbers(judge, "judge")
    same_length(human=ratings, judge=scores)
    rated, scored = ~np.isnan(ratings), ~np.isnan(scores)
    everything = Sample.of(np.ones_like(rated), groups, None, resamples, seed)
    drawn = Sample.of(
        rated, None if groups is None else everything.groups, probabilities, resamples, seed
    )
    ratings = ratings[rated]
    if refusal := drawn.too_small(FEWEST_RATINGS):
        return refusal
    binary = is_binary(ratings)
    if not (binary or np.ptp(ratings)):
        return CannotCheck(
            f"People gave every item {ratings[0]:g}, so nothing shows how their ratings vary. "
            "Rate more items."
        )
    judged = everything.rows(np.flatnonzero(scored))
    if judged.too_small():
        return CannotCheck("The judge has scored too few items or groups. Run it on all items.")
    said = (
        share_of(scores[scored], judged)
        if binary and is_binary(scores[scored])
        else mean_of(scores[scored], judged)
    )
    baseline = share_of(ratings, drawn) if binary else mean_of(ratings, drawn)
    if isinstance(said, CannotCheck):
        return said
    if isinstance(baseline, CannotCheck):
        return baseline
    # Any stand-in keeps the estimate unbiased. Dropping unscored items would change the population.
    scores = np.where(scored, scores, said.value)
    slope = _slope(ratings, scores, rated, drawn, everything)
    precision = _precision(ratings, slope * scores, rated, drawn, everything)
    rough = drawn.few_groups() or _thin(ratings, slope * scores[rated], drawn)
    corrected = Estimate(precision.value, *precision.interval(), drawn.n, rough)
    weight = slope * precision.unrated / everything.n
    return Correction(said, corrected, baseline, weight, precision.unrated, precision)


def _slope(
    ratings: Floats, scores: Floats, rated: Mask, drawn: Sample, everything: Sample
) -> float:
    """What a point of the judge's is worth in people's: lambda over the share that is unrated."""
    if rated.all() or not np.ptp(scores):
        return 0.0
    shared = drawn.mean(
        (ratings - drawn.mean(ratings)) * (scores[rated] - drawn.mean(scores[rated]))
    )
    spread = scores.var() * everything.size / (everything.size - 1)
    # Lambda is held to at most 1, or its equivalent for a judge on a narrower scale.
    most = max(1.0, np.ptp(ratings) / np.ptp(scores)) / (1 - rated.mean())
    return float(np.clip(shared / spread, 0, most))


def _precision(
    ratings: Floats, predicted: Floats, rated: Mask, drawn: Sample, everything: Sample
) -> Precision:
    binary = is_binary(ratings)
    errors = ratings - predicted[rated]
    value = float(predicted.mean()) + drawn.mean(errors)
    influence, sampled = everything.influence(predicted), drawn.influence(errors)
    influence[rated] += sampled
    variance = everything.variance(influence)
    chances = np.minimum(rated.mean() / drawn.weights, 1)
    reducible = min(float((1 - chances) @ sampled**2), variance)
    step, seen = _errors(ratings, predicted[rated], drawn)
    missed = max(FEWEST_ERRORS - seen, 0) * (1 - rated.mean())
    unseen = missed * (min(step, float(np.ptp(predicted))) / drawn.effective_size) ** 2
    return Precision(
        value=min(max(value, 0.0), 1.0) if binary else value,
        lasting=variance - reducible,
        reducible=reducible + float(unseen),
        rated=drawn.n,
        unrated=everything.n - drawn.n,
        groups=drawn.effective_size,
        most_groups=everything.effective_size,
        binary=binary,
    )


def _errors(ratings: Floats, predicted: Floats, drawn: Sample) -> tuple[float, int]:
    """The smallest step between ratings, and in how many groups a prediction is half a step out."""
    step = float(np.diff(np.unique(ratings)).min()) if np.ptp(ratings) else 1.0
    errors = ratings - predicted
    return step, drawn.groups_with(np.abs(errors - drawn.mean(errors)) > step / 2.01)


def _thin(ratings: Floats, predicted: Floats, drawn: Sample) -> str:
    if thin := drawn.thin_class(ranked(ratings), ordered=True):
        return thin
    if _errors(ratings, predicted, drawn)[1] < FEW_ERRORS:
        return f"The judge differs from people on fewer than {FEW_ERRORS} rated {drawn.unit}s."
    return ""
