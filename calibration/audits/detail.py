"""One judge on one criterion, looked at closely. These are stored results too."""

from typing import Any

import numpy as np

from assay import stats
from assay.judge.comparison import counting
from assay.judge.findings import Result, plain
from assay.results import CannotCheck
from calibration.audits import checks, people, plots, slices, summary
from calibration.audits.loading import Scope
from calibration.audits.sheets import NO_ORDER, Judged
from rating.arrays import StudyData

WORST = 5
MOST_LISTED = 2_000
MOST_RIVALS = 20
CORRELATIONS = {"spearman": stats.spearman, "kendall": stats.kendall}


def _find(scope: Scope, criterion: int, judge: int) -> Judged | None:
    data = scope.data
    asked = next((each for each in data.criteria if each.pk == criterion), None)
    rater = next((each for each in data.judges + data.checks if each.pk == judge), None)
    return scope.judged(scope.sheet(asked), rater) if asked and rater else None


def compute(data: StudyData, criterion: int, judge: int, **scope: Any) -> dict[str, Any]:
    part = Scope(data, **scope)
    if (judged := _find(part, criterion, judge)) is None:
        return {}
    rivals = [other for other in part.judges(judged.sheet) if other.rater != judged.rater]
    return {
        "version": summary.VERSION,
        "correlations": {
            name: plain(_correlations(judged, statistic))
            for name, statistic in CORRELATIONS.items()
        },
        "against_median": plain(_against_median(judged)),
        "kappas": plain(_kappas(judged)),
        "alt_test": people.stand_in([judged]),
        "differences": [_difference(judged, rival) for rival in rivals[:MOST_RIVALS]],
        "systems": slices.by_system(judged),
        "groups": slices.by_group(judged),
        "by_length": plots.by_length(judged),
        "by_order": plots.by_order(judged),
        "worst": plots.listed(judged, plots.gaps(judged) > 0, WORST),
        "stamps": summary.stamps(part),
    }


def selection(
    data: StudyData, criterion: int, judge: int, cell: dict[str, Any], **scope: Any
) -> dict[str, Any]:
    """The items behind one cell of a chart."""
    if (judged := _find(Scope(data, **scope), criterion, judge)) is None:
        return {"title": "Items", "total": 0, "items": []}
    chosen, title = plots.select(judged, cell)
    items = plots.listed(judged, chosen, MOST_LISTED)
    return {"title": title, "total": int(chosen.sum()), "items": items}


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
        found["group"] = checks.correlation(judged, statistic, per="group", groups=groups)
    if (items.systems.codes >= 0).all() and not judged.sheet.is_pair:
        systems = items.systems.codes
        found["system"] = checks.correlation(judged, statistic, per="system", systems=systems)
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
    labelled = comparison.labelled
    return {
        weights or "plain": counting(
            comparison.against(panel.consensus, stats.kappa, weights, scale=comparison.levels),
            labelled,
        )
        for weights in weightings
    }


def _difference(judged: Judged, rival: Judged) -> dict[str, Any]:
    """This judge less the rival, on the same items."""
    sheet, options = judged.sheet, judged.sheet.options
    spearman: Result = NO_ORDER
    if sheet.is_ranked:
        spearman = stats.difference(judged.scores, rival.scores, sheet.human, **options)
    ours, theirs = judged.comparison, rival.comparison
    kappa: Result
    if isinstance(ours.verdicts, CannotCheck) or isinstance(theirs.verdicts, CannotCheck):
        kappa = CannotCheck("Kappa does not apply to one of the two.")
    else:
        rows = len(ours.verdicts) if list(judged.runs) == list(rival.runs) else 1
        a, b = ours.verdicts[:rows], theirs.verdicts[:rows]
        kappa = stats.difference(
            a.ravel(),
            b.ravel(),
            np.tile(sheet.panel.consensus, rows),
            "kappa",
            weights=sheet.panel.scale.weights,
            scale=max(ours.levels, theirs.levels, key=len),
            **sheet.items.sampling.stacked(a).options,
        )
        kappa = counting(kappa, int((~np.isnan(a + b + sheet.panel.consensus)).any(axis=0).sum()))
    return plain({"judge_id": rival.rater.pk, "spearman": spearman, "kappa": kappa})
