"""The audit of a stored judge: the library's checks, fed from its ratings and probes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from assay import judge as library
from assay import stats
from assay.judge.agreement import assess
from assay.judge.bias import compare_wordings
from assay.judge.comparison import Comparison, counting
from assay.judge.findings import Agreement, Finding, Report, Result
from assay.judge.thresholds import Thresholds
from assay.results import CannotCheck, Verdict
from calibration.audits.sheets import NO_ORDER, Judged
from rating.models import Rater

SIBLINGS = "This judge's other imported prompts are taken as rewordings."
OTHER_QUESTION = (
    "If one asks something else, or is retired, leave it out: on the study's Judges tab, or with "
    "`assay calibrate --leave-out`."
)


def agreement_of(judged: Judged, bars: Thresholds) -> Agreement:
    found = assess(judged.comparison, bars)
    if judged.unscored and not judged.comparison.scored.any():
        reason = f"All {judged.unscored:,} of its replies are unscored. Read some to see why."
        return replace(found, explanation=reason)
    return found


def audit(
    judged: Judged, agreement: Agreement, prompts: Mapping[str, Result], bars: Thresholds
) -> Report:
    """`prompts` holds the kappas of the same imported judge under its other prompts."""
    if judged.rater.kind == Rater.Kind.CHECK:
        return Report(agreement, (), bars)
    own = f"prompt {judged.rater.prompt}" if judged.rater.prompt else "as written"
    wordings = {own: agreement.estimate, **prompts}
    for number, probe in enumerate(judged.probed(Rater.Probe.REWORDING), start=1):
        wordings[f"rewording {number}"] = probe.comparison.kappa()
        if not prompts and probe.asked.sum() < judged.asked.sum():
            # A probe of some items is held against the judge on those same items.
            wordings[own] = judged.comparison.take(probe.asked).kappa()
    rubric = compare_wordings(wordings, bars)
    if prompts and rubric.verdict != Verdict.CANNOT_CHECK:
        advice = f" {OTHER_QUESTION}" * (rubric.verdict == Verdict.FAIL)
        rubric = replace(rubric, explanation=f"{rubric.explanation} {SIBLINGS}{advice}")
    biases = [_length(judged, bars), rubric, _favour(judged, bars)]
    if judged.sheet.is_pair:
        biases.insert(1, _position(judged, bars))
    return Report(agreement, tuple(biases), bars, _repeatability(judged, bars))


def _length(judged: Judged, bars: Thresholds) -> Finding:
    sheet = judged.sheet
    if not sheet.is_ranked:
        return Finding.not_run("length", NO_ORDER.reason)
    if np.isnan(sheet.items.lengths).all():
        return Finding.not_run("length", "The items have no text. Import them with a text column.")
    padded = next((probe.scores for probe in judged.probed(Rater.Probe.PADDING)), None)
    return library.length_bias(
        judged.scores,
        sheet.items.lengths,
        sheet.human,
        padded=padded,
        thresholds=bars,
        **sheet.options,
    )


def _position(judged: Judged, bars: Thresholds) -> Finding:
    if judged.both_orders is None:
        return Finding.not_run("position", "It needs each pair judged in both orders.")
    return library.position_bias(*judged.both_orders, thresholds=bars, **judged.sheet.options)


def _favour(judged: Judged, bars: Thresholds) -> Finding:
    sheet = judged.sheet
    if not sheet.is_ranked:
        return Finding.not_run("self_preference", NO_ORDER.reason)
    if not judged.own.any():
        return Finding.not_run("self_preference", "No system here has the judge's name or model.")
    scores = sheet.outputs(judged.scores)
    return library.self_preference(
        scores.ravel(),
        sheet.outputs(sheet.human).ravel(),
        judged.own.ravel(),
        thresholds=bars,
        **sheet.items.sampling.stacked(scores).options,
    )


def _repeatability(judged: Judged, bars: Thresholds) -> Finding:
    """A swapped pair is another question, so each order is compared only with itself."""
    repeats = max(judged.runs.values(), key=lambda runs: np.count_nonzero(~np.isnan(runs[1:])))
    levels = np.array(judged.sheet.panel.scale.levels)
    on_scale = not isinstance(judged.comparison.verdicts, CannotCheck)
    bands = (levels[1:] + levels[:-1]) / 2 if on_scale else None
    return library.repeatability(repeats, bands=bands, thresholds=bars, **judged.sheet.options)


def correlation(judged: Judged, statistic: Any, **options: Any) -> Result:
    """Against the human mean, with the judge's numbers as they are."""
    sheet = judged.sheet
    if not sheet.is_ranked:
        return NO_ORDER
    return statistic(judged.scores, sheet.human, **sheet.options | options)


def strict_figures(judged: Judged, comparison: Comparison, chosen: Any = ...) -> dict[str, Result]:
    """Figures in which an unscored reply is one more answer, as published benchmarks count it.

    `comparison` is the judge's on the `chosen` items.
    """
    if isinstance(verdicts := comparison.verdicts, CannotCheck):
        return {"accuracy_strict": verdicts}
    sampling, reference = comparison.sampling, comparison.panel.consensus
    asked = judged.asked_in[:, chosen]
    counted = asked & ~np.isnan(reference)
    right = np.where(counted, verdicts == reference, np.nan)
    accuracy = stats.share(right.ravel(), **sampling.stacked(right).options)
    figures = {"accuracy_strict": counting(accuracy, int(counted.any(axis=0).sum()))}
    if orders := judged.both_orders:
        first, second = (np.nan_to_num(picks[chosen], nan=-1) for picks in orders)
        same = np.where(asked.sum(axis=0) > 1, first == second, np.nan)
        figures["order_agreement"] = stats.share(same, **sampling.unweighted)
    return figures
