"""How often a judge agrees with itself, and how often it gives no verdict."""

from typing import Any

import numpy as np

from assay import judge
from rating import results
from rating.arrays import StudyData
from rating.models import JudgeRun


def of(run: JudgeRun, *, wait: bool = False) -> results.Result:
    """By criterion, over every rating that this judge has given under the run's name."""
    parameters = {"rater_id": run.rater_id, "run": run.run}
    function = f"{__name__}.measure"
    return results.get(run.study, function, parameters, rubric=run.rater.rubric, wait=wait)


def measure(data: StudyData, rater_id: int, run: str) -> list[dict[str, Any]]:
    rater = next((rater for rater in data.raters if rater.pk == rater_id), None)
    if rater is None or run not in data.runs:
        return []
    rows = []
    for criterion in data.criteria:
        given = data.ratings(criterion, rater)
        given = given[given.run == data.runs.index(run)]
        if not len(given.value):
            continue
        same_order = given[given.order == given.order.min()]
        repeats = np.full((same_order.repeat.max() + 1, len(data.items.keys)), np.nan)
        repeats[same_order.repeat, same_order.item] = same_order.value
        finding = judge.repeatability(repeats, groups=data.items.groups, seed=data.study.seed)
        rows.append(
            {
                "criterion": criterion.name,
                "ratings": len(given.value),
                "unscored": int(np.isnan(given.value).sum()),
                "repeatability": finding.estimate,
                "verdict": finding.verdict,
                "explanation": finding.explanation,
            }
        )
    return rows
