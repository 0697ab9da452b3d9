"""One judge on one criterion, looked at closely. These are stored results too."""

from dataclasses import replace
from typing import Any

import numpy as np

from assay import stats
from assay.judge import repeats
from assay.judge.findings import Result
from assay.judge.thresholds import Thresholds
from assay.results import CannotCheck, Json
from calibration.audits import chart_data, held_out, judge_audit, people, slices, summary
from calibration.audits.criterion_data import NO_ORDER, Judged
from calibration.audits.study_data import Scope
from rating.arrays import StudyData

WORST = 5
MOST_LISTED = 2_000
MOST_RIVALS = 20
CORRELATIONS = {"spearman": stats.spearman, "kendall": stats.kendall}


def _find(scope: Scope, criterion: int, judge: int) -> Judged | None:
    data = scope.data
    asked = next((each for each in data.criteria if each.pk == criterion), None)
    rater = next((each for each in data.judges + data.checks if each.pk == judge), None)
    return scope.audited(scope.sheet(asked), rater) if asked and rater else None


def compute(data: StudyData, criterion: int, judge: int, **scope: Any) -> dict[str, Any]:
    """The details of the `judge` on the `criterion`, both by id. Empty if it has no ratings."""
    part = Scope(data, **scope)
    if (judged := _find(part, criterion, judge)) is None:
        return {}
    whole = replace(judged, sheet=part.sheet(judged.sheet.criterion))
    disagrees = (chart_data.gaps(whole) > 0) & ~part.held_back(judged)
    rivals = [other for other in part.judges(whole.sheet) if other.rater != judged.rater]
    return {
        "version": summary.VERSION,
        "correlations": {
            name: _correlations(judged, statistic) for name, statistic in CORRELATIONS.items()
        },
        "against_median": _against_median(judged),
        "kappas": _kappas(judged),
        "alt_test": people.stand_in([judged]),
        "differences": [_difference(judged, rival) for rival in rivals[:MOST_RIVALS]],
        "systems": slices.by_system(judged),
        "groups": slices.by_group(judged),
        "by_length": chart_data.by_length(judged),
        "by_order": chart_data.by_order(judged),
        "worst": chart_data.listed(whole, disagrees, WORST),
        "stamps": summary.stamps(part),
    }


def selection(
    data: StudyData, criterion: int, judge: int, cell: dict[str, Any], **scope: Any
) -> dict[str, Any]:
    """The items behind one cell of a chart."""
    if (judged := _find(part := Scope(data, **scope), criterion, judge)) is None:
        return {"title": "Items", "total": 0, "items": []}
    chosen, title = chart_data.select(judged, cell)
    hidden = chosen & part.held_back(judged)
    whole = replace(judged, sheet=part.sheet(judged.sheet.criterion))
    shown = (
        chosen & ~hidden if cell else chart_data.select(whole, cell)[0] & ~part.held_back(judged)
    )
    items = chart_data.listed(whole, shown, MOST_LISTED)
    counts = {"total": int((shown | hidden).sum()), "held_out": int(hidden.sum())}
    return {"title": title, "items": items, **counts}


def of_run(data: StudyData, judge: int, run: str, thresholds: Json, **scope: Any) -> list[Json]:
    """By criterion, how steady the judge was under one run's name, as its audit measures that."""
    part, bars, rows = Scope(data, **scope), Thresholds.of(thresholds), []
    rater = data.rater(judge)
    for criterion in data.criteria:
        if rater and (judged := part.judged(part.sheet(criterion), rater, run)):
            finding = repeats.of_judge(judged, bars)
            scored = sum(int((~np.isnan(runs)).sum()) for runs in judged.runs.values())
            rows.append(
                {
                    "criterion": criterion.name,
                    "ratings": scored + judged.unscored,
                    "unscored": judged.unscored,
                    "repeatability": finding.estimate,
                    "verdict": finding.verdict,
                    "explanation": finding.explanation,
                }
            )
    return rows


def _correlations(judged: Judged, statistic: Any) -> dict[str, Result]:
    items = judged.sheet.items
    found: dict[str, Result] = {
        "group": CannotCheck("The items have no groups."),
        "system": CannotCheck("It needs single outputs that each name their system."),
    }
    if (items.groups.codes >= 0).any():
        # An item with no group is alone in one, and so adds nothing.
        groups = np.where(
            items.groups.codes < 0, items.ids + len(items.groups.names), items.groups.codes
        )
        found["group"] = judge_audit.correlation(judged, statistic, per="group", groups=groups)
    if (items.systems.codes >= 0).all() and not judged.sheet.is_pair:
        systems = items.systems.codes
        found["system"] = judge_audit.correlation(judged, statistic, per="system", systems=systems)
    return found


def _against_median(judged: Judged) -> dict[str, Result]:
    """Papers often correlate against people's median, where the summary uses their mean."""
    sheet = judged.sheet
    if not sheet.panel.scale.weights:
        return {}
    return {
        name: statistic(judged.scores, sheet.panel.consensus, **sheet.options)
        for name, statistic in CORRELATIONS.items()
    }


def _kappas(judged: Judged) -> dict[str, Result]:
    comparison, panel = judged.comparison, judged.sheet.panel
    weightings = [None, "linear", "quadratic"] if panel.scale.weights else [None]
    return {
        weights or "plain": comparison.widened(comparison.kappa(weights), weights)
        for weights in weightings
    }


def _difference(judged: Judged, rival: Judged) -> dict[str, Any]:
    """This judge less the rival, on the same items."""
    judged, rival = held_out.on_shared_labels(judged, rival)
    sheet, options = judged.sheet, judged.sheet.options
    spearman: Result = NO_ORDER
    if sheet.is_ranked:
        spearman = stats.difference(judged.scores, rival.scores, sheet.human, **options)
    kappa = judged.comparison.less(rival.comparison)
    return {"judge_id": rival.rater.pk, "spearman": spearman, "kappa": kappa}
