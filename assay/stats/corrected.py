"""What people would have scored, from many judge scores and a random sample of human ratings."""

import math
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np

from assay.errors import InputError
from assay.figures import number
from assay.results import CannotCheck, Estimate, plain
from assay.stats.bounds import Bounds, bounds_of, score_interval, worth
from assay.stats.codes import ranked
from assay.stats.columns import Column, Floats, Mask, numbers, same_length
from assay.stats.intervals import Result, Z, fewest, stretch
from assay.stats.means import is_binary, mean_of
from assay.stats.sample import Sample, SampleOptions

FEWEST_RATINGS = 3
# A sample that shows fewer of the judge's errors than this is taken to have missed the rest.
FEWEST_ERRORS = 3
FEW_ERRORS = 5


@dataclass(frozen=True)
class Precision:
    """How the interval depends on the number of human ratings.

    Rating every item would remove the `reducible` variance. The `lasting` part comes from having
    only so many items. `least_worth` is what people's ratings are `worth` without the judge.
    """

    value: float
    lasting: float
    reducible: float
    rated: int
    unrated: int
    groups: float
    most_groups: float
    bounds: Bounds | None
    least_worth: float

    def interval(self, more: int = 0) -> tuple[float, float]:
        growth = 1 + more / self.rated
        left = (1 - more / self.unrated) / growth if more else 1.0
        groups = max(min(self.groups * growth, self.most_groups), self.groups)
        variance = (self.lasting + left * self.reducible) * stretch(groups, fitted=2) ** 2
        if self.bounds is None:
            return self.value - Z * math.sqrt(variance), self.value + Z * math.sqrt(variance)
        # A judge can push the estimate to an end of the scale, where any variance is worth nothing.
        least = self.least_worth * groups / self.groups / stretch(groups, fitted=2) ** 2
        size = max(worth(self.value, variance, self.bounds), least)
        return score_interval(self.value, self.bounds, size, groups)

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
            line += f"; {ratings} would narrow it to ±{number(target * (100 if percent else 1))}"
        return line

    def as_json(self) -> dict[str, Any]:
        more, half_width = self.suggestion() or (None, None)
        figures = {name: value for name, value in vars(self).items() if name != "precision"}
        return plain(figures) | {"more_ratings": more, "half_width": half_width}


def corrected_mean(
    human: Column, judge: Column, *, scale: Column | None = None, **sampling: Unpack[SampleOptions]
) -> Result:
    """The human mean over all items, by PPI++ (Angelopoulos, Duchi and Zrnic, 2023).

    `human` is NaN where no person rated. The rated items must be a random sample: with equal
    chances, or with the given `probabilities`. `judge` is NaN where it gave no score. The interval
    stays on `scale`, which is people's. n counts the items that people rated. Returns an `Estimate`
    or `CannotCheck`.
    """
    result = correction(human, judge, scale=scale, **sampling)
    return result if isinstance(result, CannotCheck) else result.corrected


def correction(
    human: Column, judge: Column, *, scale: Column | None = None, **sampling: Unpack[SampleOptions]
) -> Correction | CannotCheck:
    """`corrected_mean`, beside the judge's own mean and the human-only baseline.

    Takes the arguments of `corrected_mean`. Returns a `Correction` or `CannotCheck`.
    """
    ratings, scores = numbers(human, "human"), numbers(judge, "judge")
    same_length(human=ratings, judge=scores)
    rated, scored = ~np.isnan(ratings), ~np.isnan(scores)
    everything = Sample.of(np.ones_like(rated), **sampling | {"probabilities": None})
    if sampling.get("groups") is not None:
        sampling["groups"] = everything.groups
    drawn = Sample.of(rated, **sampling)
    ratings = ratings[rated]
    if refusal := drawn.too_small(FEWEST_RATINGS):
        return refusal
    bounds = (0.0, 1.0) if scale is None and is_binary(ratings) else bounds_of(ratings, scale)
    if not (bounds or np.ptp(ratings)):
        return CannotCheck(
            f"People gave every item {ratings[0]:g}, so nothing shows how their ratings vary. "
            "Rate more items."
        )
    # A judge that saw only people's sample is weighted as that sample is.
    judged = (
        everything.rows(np.flatnonzero(scored))
        if (scored & ~rated).any()
        else drawn.rows(np.flatnonzero(scored[rated]))
    )
    if judged.too_small():
        return CannotCheck("The judge has scored too few items or groups. Run it on all items.")
    said = mean_of(scores[scored], judged, judge_bounds(scores[scored], bounds))
    baseline = mean_of(ratings, drawn, bounds)
    if isinstance(said, CannotCheck):
        return said
    if isinstance(baseline, CannotCheck):
        return baseline
    guess = _predict(ratings, scores, rated, drawn, everything)
    precision = _precision(ratings, guess, rated, drawn, everything, bounds)
    rough = drawn.few_groups() or _thin(ratings, guess.values[rated], drawn)
    corrected = Estimate(precision.value, *precision.interval(), drawn.n, rough)
    weight = guess.slope * precision.unrated / everything.n
    return Correction(said, corrected, baseline, weight, precision.unrated, precision)


def judge_bounds(scores: Floats, bounds: Bounds | None) -> Bounds | None:
    """People's scale if the judge kept to it, and else whatever its own scores show."""
    is_shared = bounds and ((scores >= bounds[0]) & (scores <= bounds[1])).all()
    return bounds if is_shared else bounds_of(scores, None)


@dataclass(frozen=True)
class _Prediction:
    """The judge's scores on people's scale, with a stand-in where it gave none.

    `borrowed` is each item's share in the error that the stand-in brings to the estimate.
    """

    slope: float
    values: Floats
    borrowed: Floats


def _predict(
    ratings: Floats, scores: Floats, rated: Mask, drawn: Sample, everything: Sample
) -> _Prediction:
    """Dropping unscored items would change the population, so they get a stand-in.

    It is the judge's mean on the unrated items, which leaves the estimate unbiased whether the
    judge failed on certain items or was run on people's sample first.
    """
    scored = ~np.isnan(scores)
    beyond, both = scored & ~rated, scored[rated]
    if beyond.sum() < FEWEST_RATINGS or both.sum() < FEWEST_RATINGS or not np.ptp(scores[scored]):
        return _Prediction(0.0, np.zeros(len(scores)), np.zeros(len(scores)))
    stand_in = scores[beyond].mean()
    filled = np.where(scored, scores, stand_in)
    # The correction is the mean score of all items less that of the sample: a weighted sum.
    in_sample = np.zeros(len(scores))
    in_sample[rated] = drawn.weights / drawn.weights.sum()
    direct = 1 / len(scores) - in_sample
    through_stand_in = beyond * direct[~scored].sum() / beyond.sum()
    weights = direct * scored + through_stand_in
    # 1 if every item is scored. The fewer are, the noisier that sum, and the less it is trusted.
    trust = max(-(in_sample @ weights) / (weights @ weights), 0.0)
    pairs = drawn.rows(np.flatnonzero(both))
    human, judge = ratings[both], scores[rated][both]
    shared = pairs.mean((human - pairs.mean(human)) * (judge - pairs.mean(judge)))
    # Lambda is held to at most 1, or its equivalent for a judge on a narrower scale.
    most = max(1.0, np.ptp(ratings) / np.ptp(scores[scored])) / (1 - rated.mean())
    spread = scores[scored].var() * everything.size / (everything.size - 1)
    slope = float(np.clip(shared / spread, 0, most) * trust)
    return _Prediction(slope, slope * filled, slope * through_stand_in * (filled - stand_in))


def _precision(
    ratings: Floats,
    guess: _Prediction,
    rated: Mask,
    drawn: Sample,
    everything: Sample,
    bounds: Bounds | None,
) -> Precision:
    predicted = guess.values
    errors = ratings - predicted[rated]
    value = float(predicted.mean()) + drawn.mean(errors)
    influence, sampled = everything.influence(predicted) + guess.borrowed, drawn.influence(errors)
    influence[rated] += sampled
    variance = everything.variance(influence)
    chances = np.minimum(rated.mean() / drawn.weights, 1)
    reducible = min(float((1 - chances) @ sampled**2 + guess.borrowed @ guess.borrowed), variance)
    step, seen = _errors(ratings, predicted[rated], drawn)
    missed = max(FEWEST_ERRORS - seen, 0) * (1 - rated.mean())
    unseen = missed * (min(step, float(np.ptp(predicted))) / drawn.effective_size) ** 2
    return Precision(
        value=float(np.clip(value, *bounds)) if bounds else value,
        lasting=variance - reducible,
        reducible=reducible + float(unseen),
        rated=drawn.n,
        unrated=everything.n - drawn.n,
        groups=drawn.effective_size,
        most_groups=everything.effective_size,
        bounds=bounds,
        least_worth=_worth_alone(ratings, drawn, bounds) if bounds else 0.0,
    )


def _worth_alone(ratings: Floats, drawn: Sample, bounds: Bounds) -> float:
    found = worth(drawn.mean(ratings), drawn.variance(drawn.influence(ratings)), bounds)
    return found if math.isfinite(found) else drawn.effective_size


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
