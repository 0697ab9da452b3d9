"""A stored judge's audit, and the figures that stand beside it."""

from dataclasses import replace
from typing import Any

import numpy as np

from assay.judge.findings import Finding, Report, Result
from assay.judge.full_audit import examine
from assay.judge.side_by_side import SideBySide
from assay.judge.thresholds import Thresholds
from assay.results import CannotCheck, Verdict
from assay.stats.votes import Slots
from calibration.audits import held_out
from calibration.audits.criterion_data import NO_ORDER, Judged
from rating.models import Rater

SIBLINGS = "This judge's other imported prompts are taken as rewordings."
OTHER_QUESTION = (
    "If one asks something else, or is retired, leave it out: on the study's Judges tab, or with "
    "`assay calibrate --leave-out`."
)


def audit(judged: Judged, bars: Thresholds, terms: held_out.CountedLabels) -> Report:
    """The library's audit, with advice that only a study can follow."""
    report = examine(judged, bars)
    if judged.unscored and not judged.comparison.scored.any():
        reason = f"All {judged.unscored:,} of its replies are unscored. Read some to see why."
        report = replace(report, agreement=replace(report.agreement, explanation=reason))
    report = replace(report, agreement=held_out.weighed(report.agreement, terms, bars))
    if judged.rater.kind == Rater.Kind.CHECK:
        return replace(report, biases=(), repeatability=None)
    biases = (f for f in report.biases if f.name != "position" or judged.sheet.is_pair)
    return replace(report, biases=tuple(_advised(f, judged) for f in biases))


def _advised(finding: Finding, judged: Judged) -> Finding:
    is_imported = not judged.rater.identity
    if finding.name != "rubric" or not is_imported or finding.verdict == Verdict.CANNOT_CHECK:
        return finding
    advice = f" {OTHER_QUESTION}" * (not finding.ok)
    return replace(finding, explanation=f"{finding.explanation} {SIBLINGS}{advice}")


def correlation(judged: Judged, statistic: Any, **options: Any) -> Result:
    """Against the human mean, with the judge's numbers as they are."""
    sheet = judged.sheet
    if not sheet.is_ranked:
        return NO_ORDER
    return statistic(judged.scores, sheet.human, **sheet.options | options)


def strict_figures(judged: Judged, comparison: SideBySide, chosen: Any = ...) -> dict[str, Result]:
    """Figures in which an unscored reply is one more answer, as published benchmarks count it.

    `comparison` is the judge's on the `chosen` items.
    """
    if isinstance(verdicts := comparison.verdicts, CannotCheck):
        return {"accuracy_strict": verdicts}
    sampling, panel, asked = comparison.sampling, comparison.panel, judged.asked_in[:, chosen]
    right = []
    for votes, was_asked in zip(judged.votes.values(), asked, strict=True):
        said = votes.take(chosen)
        if panel.scale.weights:
            said = Slots(panel.scale.nearest(said.labels), said.shares)
        hits = np.nan_to_num(said.matches(panel.votes))
        right.append(np.where(was_asked & panel.rated, hits, np.nan))
    figures = {"accuracy_strict": sampling.share(np.array(right))}
    if orders := judged.both_orders:
        first, second = (votes.take(chosen) for votes in orders)
        same = np.where(first.given | second.given, np.nan_to_num(first.matches(second)), 1)
        same = np.where(asked.sum(axis=0) > 1, same, np.nan)
        figures["order_agreement"] = sampling.alone.share(same)
    return figures
