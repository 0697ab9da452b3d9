"""What a judge and people said about items, on a scale from 0 to 1."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from django.db.models import Max, Min, QuerySet

from assay import stats
from assay.chunks import chunks
from rating.arrays import StudyData
from rating.arrays.tables import Floats
from rating.models import Criterion, Rater, Rating, Rubric
from rating.scoring.composite import Gate

RUNS = 3
ORDERED = (Criterion.Kind.SCALE, Criterion.Kind.BINARY)

#: By item id and criterion, a value for each of the judge's runs. None is unscored.
Runs = dict[int, dict[str, list[float | None]]]


@dataclass(frozen=True)
class ScoreRange:
    criterion: Criterion
    low: float
    high: float

    @classmethod
    def of(cls, criterion: Criterion) -> "ScoreRange":
        """A continuous criterion declares no ends, so its ratings' range stands in."""
        if criterion.kind == Criterion.Kind.BINARY:
            return cls(criterion, Criterion.FAIL, Criterion.PASS)
        if criterion.levels:
            return cls(criterion, min(criterion.scale), max(criterion.scale))
        ends = criterion.ratings.aggregate(
            low=Min("value", default=0.0), high=Max("value", default=1.0)
        )
        return cls(criterion, ends["low"], ends["high"])

    def share(self, value: float | None) -> float | None:
        """A value off the scale is unscored."""
        if value is None or not self.low <= value <= self.high:
            return None
        return (value - self.low) / (self.high - self.low or 1)

    def shares(self, values: Floats) -> Floats:
        return np.clip((values - self.low) / (self.high - self.low or 1), 0, 1)


def scales_of(rubric: Rubric, names: Iterable[str] | None = None) -> dict[str, ScoreRange]:
    """The criteria that have an order, and so can enter a composite."""
    criteria = rubric.criteria.filter(kind__in=ORDERED)
    wanted = criteria if names is None else criteria.filter(name__in=list(names))
    return {criterion.name: ScoreRange.of(criterion) for criterion in wanted}


def ratings_by(rater: Rater, run: str = "") -> QuerySet[Rating]:
    """An imported judge's runs may have any names. Assay's own are repeats within one."""
    ratings = rater.ratings.filter(run=run) if rater.identity else rater.ratings.all()
    return ratings.order_by("run", "repeat")


def judge_runs(
    rater: Rater, scales: dict[str, ScoreRange], item_ids: Sequence[int], run: str = ""
) -> Runs:
    """What `rater` said of these items in `run`, on each of `scales`, from 0 to 1."""
    by_id = {scale.criterion.pk: scale for scale in scales.values()}
    ratings = ratings_by(rater, run).filter(criterion__in=by_id)
    runs: Runs = defaultdict(lambda: {name: [] for name in scales})
    for chunk in chunks(item_ids):
        rows = ratings.filter(item__in=chunk).values_list("item", "criterion", "value")
        for item, criterion, value in rows:
            runs[item][by_id[criterion].criterion.name].append(by_id[criterion].share(value))
    return runs


def consensus(values: Sequence[float | None], rater: Rater) -> float | None:
    """The mean of the runs. Unless most of those due gave a score, the criterion is unscored."""
    scored = [value for value in values if value is not None]
    due = max(len(values), 1 if rater.is_imported else RUNS)
    return fmean(scored) if 2 * len(scored) > due else None


def people_mean(data: StudyData, scale: ScoreRange) -> Floats:
    """For each item, in the criterion's own units. The owner's decision replaces it."""
    settled = data.settled(scale.criterion)
    people = data.people(scale.criterion)
    return (
        np.where(np.isnan(settled), stats.human_mean(people), settled) if len(people) else settled
    )


def target(data: StudyData, scales: dict[str, ScoreRange], predicts: Sequence[str]) -> Floats:
    """People's mean on these criteria, from 0 to 1 and at their starting weights. Else NaN."""
    weights = Gate.starting(predicts).criteria
    shares = [scales[name].shares(people_mean(data, scales[name])) for name in weights]
    return np.average(shares, axis=0, weights=list(weights.values()))
