"""How well people agree with each other, which is as well as any judge can be shown to."""

from typing import Any

import numpy as np

from assay import stats
from assay.judge.findings import Result
from assay.labels import MAX_LEVELS, Floats
from assay.results import CannotCheck
from calibration.audits.criterion_data import NO_ORDER, Judged, Sheet

EPSILON = 0.2
ALONE = CannotCheck("No item has ratings from two people. Have a second person rate some items.")


def among_people(sheet: Sheet) -> dict[str, Any]:
    """People's alpha on the sheet's criterion, and the ceiling of each statistic."""
    panel, criterion = sheet.panel, sheet.criterion
    level = "interval" if panel.scale.weights else "nominal"

    def alpha(level: str) -> Result:
        return stats.alpha(panel.ratings, level=level, **sheet.options) if shared else ALONE

    shared = len(panel.ratings) > 1
    ordinal = {"alpha_ordinal": alpha("ordinal")} if level == "interval" else {}
    return {
        "criterion": criterion.name,
        "criterion_id": criterion.pk,
        "kind": criterion.kind,
        "level": level,
        "alpha": alpha(level),
        **ordinal,
        "raters": sheet.people,
        "items": sheet.rated,
        "note": sheet.note,
        "ties": int(panel.tied.sum()),
        "ceiling": {
            statistic: _ceiling(sheet, statistic) if shared else ALONE
            for statistic in ("spearman", "kendall", "kappa")
        },
    }


def _ceiling(sheet: Sheet, statistic: str) -> Result:
    scale, ratings = sheet.panel.scale, sheet.panel.ratings
    if statistic != "kappa":
        if not sheet.is_ranked:
            return NO_ORDER
        return stats.human_ceiling(sheet.scores(ratings), statistic, **sheet.options)
    if len(scale.levels) > MAX_LEVELS:
        return CannotCheck("Kappa does not apply to continuous scores.")
    return stats.human_ceiling(
        scale.nearest(ratings), "kappa", weights=scale.weights, scale=scale.levels, **sheet.options
    )


def stand_in(criteria: list[Judged]) -> dict[str, Any]:
    """The alternative annotator test for one judge, with the given criteria pooled."""
    for judged in criteria:
        if isinstance(refusal := judged.comparison.verdicts, CannotCheck):
            return refusal.as_json()
    ordered = {bool(judged.sheet.panel.scale.weights) for judged in criteria}
    if len(ordered) > 1:
        return CannotCheck("Scales and classes cannot be pooled. See each criterion.").as_json()
    names = sorted({name for judged in criteria for name in judged.sheet.panel.raters})
    if len(names) < 2:
        return ALONE.as_json()
    people = np.hstack([_by_person(judged.sheet, names) for judged in criteria])
    said = np.array([j.scores if True in ordered else _pick(j) for j in criteria])
    sampling = criteria[0].sheet.items.sampling.stacked(said)
    level = "interval" if True in ordered else "nominal"
    found = stats.alt_test(said.ravel(), people, epsilon=EPSILON, level=level, **sampling.options)
    if isinstance(found, CannotCheck):
        return found.as_json()
    return found.as_json() | {"text": found.text()}


def _pick(judged: Judged) -> Floats:
    """Its label in the first order. Repeats that tie give a label that matches nobody."""
    votes = next(iter(judged.votes.values()))
    return np.where(votes.tied, max(judged.sheet.panel.scale.levels) + 1, votes.sole)


def _by_person(sheet: Sheet, names: list[str]) -> Floats:
    absent = np.full(len(sheet.items.ids), np.nan)
    return np.array([sheet.panel.raters.get(name, absent) for name in names])
