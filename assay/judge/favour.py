"""Is the judge kinder to what its own model wrote?"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay import labels
from assay.figures import decimals
from assay.judge.audit_data import NO_ORDER, Judged
from assay.judge.bias import too_few
from assay.judge.blanks import Scores, allow_for, clearest
from assay.judge.findings import Finding, Result
from assay.judge.names import model_name
from assay.judge.side_by_side import Sampling
from assay.judge.thresholds import Bars, Thresholds
from assay.labels import Floats
from assay.results import CannotCheck, Verdict


def self_preference(
    scores: Any,
    human: Any,
    own: Any,
    *,
    systems: Any = None,
    thresholds: Bars = None,
    **sampling: Any,
) -> Finding:
    """How much kinder the judge is to its own outputs than to others', net of people.

    `own` is true for each output that the judge's model wrote. With `systems`, which names each
    output's author, `own` is the judge's name (or names) among them. The measure is the judge's
    score less people's on its own outputs, less the same on the rest: a model that really writes
    better is not accused, and neither is a judge that is kind to all. `scores` are the judge's and
    `human` people's. Returns a `Finding`: a verdict, an estimate and an explanation.
    """
    bars, judged = Thresholds.of(thresholds), labels.read_numbers(scores, "scores")
    if human is None:
        return Finding.not_run("self_preference", "It needs human ratings of the same outputs.")
    rated, mine = labels.read_numbers(human, "human", len(judged)), _own(own, systems, len(judged))
    return _assess(Scores.of(judged), rated, mine, Sampling.of(len(judged), **sampling), bars)


def self_preference_of(judged: Judged, bars: Thresholds) -> Finding:
    """The finding on whether the judge lifts its own model's outputs more than people do."""
    sheet = judged.sheet
    if (sheet.authors < 0).all(axis=1).any():
        return Finding.not_run("self_preference", "It needs to know which outputs the judge wrote.")
    if not sheet.has_merit:
        return Finding.not_run("self_preference", NO_ORDER.reason)
    if not judged.own.any():
        reason = (
            "No system here has the judge's name or model. If one is its own, tick it under the "
            "study's Thresholds, or give --own on the command line."
        )
        return Finding.not_run("self_preference", reason)
    scores, rated = sheet.outputs(judged.merit), sheet.outputs(sheet.human)
    mine = np.where(sheet.authors < 0, np.nan, judged.own)
    how = sheet.items.sampling.stacked(scores)
    merit = Scores.merit(judged, judged.merit, sheet.panel.rated)
    merit = replace(merit, values=scores.ravel(), blank=np.tile(merit.blank, len(scores)))
    return _assess(merit, rated.ravel(), mine.ravel(), how, bars, len(scores))


def _assess(
    scores: Scores, rated: Floats, mine: Floats, how: Sampling, bars: Thresholds, sides: int = 1
) -> Finding:
    """At worst, each blank is the top score for its own output, and the bottom for another's."""
    seen = _grade(scores.values, rated, mine, how, bars)
    blank = (scores.blank & ~np.isnan(rated + mine)).reshape(sides, -1).any(axis=0)
    if seen.verdict == Verdict.FAIL or not blank.any():
        return seen
    worst = _grade(scores.filled(mine == 1), rated, mine, how, bars, seen.estimate)
    return allow_for(seen, worst.verdict, int(blank.sum()))


def _grade(
    judged: Floats,
    rated: Floats,
    mine: Floats,
    how: Sampling,
    bars: Thresholds,
    seen: Result | None = None,
) -> Finding:
    """With `seen`, the favour that left the blanks out, `judged` has them at their worst."""
    both = ~np.isnan(judged + rated + mine)
    for chosen, whose in ((mine == 1, "the judge's own model"), (mine == 0, "other systems")):
        if short := too_few(both & chosen, f"rated outputs of {whose}", bars):
            return Finding.not_run("self_preference", short.reason)
    if np.ptp(rated[both]) == 0:
        return Finding.not_run("self_preference", "People gave every output the same rating.")
    gap, rated = gaps(np.where(both, judged, np.nan), rated)[both], rated[both]
    is_own, weights, how = mine[both] == 1, how.weights(both), how.take(both)
    on_own, on_others = (np.average(gap[s], weights=weights[s]) for s in (is_own, ~is_own))
    share = np.average(is_own, weights=weights)
    # Each item's influence on the difference of two means: their mean is that difference, and
    # resampling them gives its interval.
    influence = np.where(is_own, (gap - on_own) / share, (on_others - gap) / (1 - share))
    favour = how.mean(on_own - on_others + influence)
    if isinstance(favour, CannotCheck):
        return Finding.not_run("self_preference", favour.reason)
    most = max(_span(rated), np.abs(gap).max())
    favour, bar = favour.within(-2 * most, 2 * most), bars.max_self_preference * _span(rated)
    favour = favour if seen is None else clearest(favour, seen)
    explanation = (
        f"Compared with people's mean, it scores its own outputs {decimals(on_own, signed=True)} "
        f"and others' {decimals(on_others, signed=True)}: a net favour of {favour}. "
        f"A clear favour of {decimals(bar)} fails."
    )
    verdict, headline = Verdict.PASS, "shows no clear favour to its own outputs"
    clear, large = favour.low > 0, round(favour.value - bar, 9) >= 0
    if (clear or large) and _like_for_like(gap, rated, is_own, weights) < favour.value / 3:
        explanation += " Among outputs that people rate alike, though, most of the gap goes."
    elif clear and large:
        verdict, headline = Verdict.FAIL, "favours its own outputs"
    elif large or (clear and favour.high >= bar):
        verdict, headline = Verdict.PROVISIONAL, "leans towards its own outputs"
    details = {
        "own": float(on_own),
        "others": float(on_others),
        "bar": float(bar),
        "own_gap": how.mean(np.where(is_own, gap, np.nan), most),
        "others_gap": how.mean(np.where(is_own, np.nan, gap), most),
    }
    return Finding("self_preference", verdict, headline, explanation, favour, details)


def gaps(judged: Floats, rated: Floats) -> Floats:
    """The judge's score less people's, in people's units."""
    both = ~np.isnan(judged + rated)
    ours, theirs = judged[both], rated[both]
    if both.any() and np.ptp(ours):
        is_foreign = np.ptp(ours) >= 2 * _span(theirs) or ours.max() < theirs.max() / 3
        if is_foreign:
            judged = (judged - ours.mean()) / ours.std() * theirs.std() + theirs.mean()
    return judged - rated


def _span(rated: Floats) -> float:
    return float(np.ceil(rated.max()) - np.floor(rated.min()))


def _like_for_like(gap: Floats, rated: Floats, own: NDArray[np.bool_], weights: Floats) -> float:
    """The favour left among outputs that people rate alike, by least squares.

    A judge that gives everything 4 is kinder than people to weak outputs, whoever wrote them.
    """
    design = np.column_stack([own, rated, np.ones(len(own))]) * np.sqrt(weights)[:, None]
    return float(np.linalg.lstsq(design, gap * np.sqrt(weights))[0][0])


def _own(own: Any, systems: Any, items: int) -> Floats:
    if systems is None:
        return labels.read_numbers(own, "own", items)
    names = {model_name(str(name)) for name in ([own] if isinstance(own, str) else own)}
    systems = labels.as_list(systems, "systems")
    labels.same_length(items, systems=systems)
    is_own = {system: model_name(str(system)) in names for system in set(systems)}
    return np.array([is_own.get(system, False) for system in systems], dtype=float)
