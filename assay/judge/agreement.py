"""Does the judge agree with people more than luck would?"""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from assay import stats
from assay.judge.comparison import Comparison, counting
from assay.judge.findings import Agreement, Result
from assay.judge.labels import Floats, Scale, Weights
from assay.judge.thresholds import Bars, Thresholds
from assay.results import CannotCheck, Estimate, Verdict
from assay.tables.cells import quoted

MANY_TIES = 0.1
MOST_NAMED = 5


def check(
    model: Any,
    human: Any,
    *,
    scale: Iterable[Any] | None = None,
    weights: Weights = "auto",
    thresholds: Bars = None,
    **sampling: Any,
) -> Agreement:
    """Cohen's kappa of the judge's verdicts against people's, with a verdict on it.

    `human` is one label for each item, or several raters' (a list of lists, or a mapping by name),
    whose median or majority is then the reference. `scale` gives the levels in order. Ordered
    scales get quadratic weights unless `weights` says otherwise.
    """
    comparison = Comparison.of(model, human, scale, weights, **sampling)
    return assess(comparison, Thresholds.of(thresholds))


def assess(comparison: Comparison, bars: Thresholds) -> Agreement:
    kappa, details = _measure(comparison)
    reason = _obstacle(comparison, details, bars)
    if reason or isinstance(kappa, CannotCheck):
        reason = reason or kappa.reason  # type: ignore[union-attr]
        return Agreement(
            "agreement", Verdict.CANNOT_CHECK, "could not be checked", reason, kappa, details
        )
    verdict, headline, meaning = _grade(kappa, details, bars)
    figures = (
        f"Kappa is {replace(kappa, rough='')}, where 0 is guessing and 1 is perfect. The judge "
        f"gave people's exact label {details['raw'].value:.0%} of the time; "
        f"guessing would {details['chance']:.0%}."
    )
    rough = [f"The interval is rough. {kappa.rough}"] * bool(kappa.rough)
    explanation = " ".join([figures, meaning, *rough, *_caveats(comparison, details)])
    return Agreement("agreement", verdict, headline, explanation, kappa, details)


def _measure(comparison: Comparison) -> tuple[Result, dict[str, Any]]:
    panel = comparison.panel
    labelled = comparison.labelled
    ties = int((comparison.scored & panel.tied).sum())
    found: Any = CannotCheck("No item has both a judge's verdict and a label that people agree on.")
    if labelled:
        found = comparison.against(
            panel.consensus, stats.agreement, panel.scale.weights, scale=comparison.levels
        )
    measured = not isinstance(found, CannotCheck)
    singly = panel.raters if ties else {}
    return counting(found.kappa, labelled) if measured else found, {
        "n": labelled,
        "raw": counting(found.raw, labelled) if measured else found,
        "chance": float(found.chance) if measured else None,
        "weights": panel.scale.weights,
        "unscored": int((~comparison.scored & ~np.isnan(panel.mean)).sum()),
        "ties": ties,
        "by_rater": {name: comparison.kappa(ratings) for name, ratings in singly.items()},
        "strays": comparison.strays if labelled else 0,
        "between": comparison.between if labelled else 0,
    }


def _obstacle(comparison: Comparison, details: dict[str, Any], bars: Thresholds) -> str:
    panel, n = comparison.panel, details["n"]
    if not comparison.scored.any():
        return "There are no verdicts from the judge. Run it on items that people have rated."
    if np.isnan(panel.mean).all():
        return f"There are no human labels. Have people rate at least {bars.min_labels} items."
    if n < bars.min_labels:
        tied = f", besides {details['ties']} on which people tie" if details["ties"] else ""
        return (
            f"The audit needs {bars.min_labels} items with both a verdict and a human label, and "
            f"has {n}{tied}. Have people rate {bars.min_labels - n} more."
        )
    used = np.unique(panel.consensus[comparison.scored & ~np.isnan(panel.consensus)])
    if len(used) == 1:
        name = panel.scale.names[panel.scale.levels.index(used[0])]
        return (
            f'People gave every item the same label, "{name}", so a good judge and a constant one '
            "look alike. Add items that deserve another label."
        )
    given = np.unique(comparison.judge[~np.isnan(comparison.judge)])
    if not panel.scale.has_order and len(given) > 1 and not np.isin(given, panel.ratings).any():
        return (
            f"The judge and people have no label in common: it gives {_named(comparison, given)}, "
            f"and they give {_named(comparison, used)}. Give both the same set of labels."
        )
    return ""


def _named(comparison: Comparison, values: Floats) -> str:
    scale = comparison.panel.scale
    names = dict(zip(scale.levels, scale.names, strict=True))
    shown = [quoted(names.get(value, f"{value:g}")) for value in values[:MOST_NAMED].tolist()]
    return ", ".join(shown) + ("…" if len(values) > MOST_NAMED else "")


def _one_sided(comparison: Comparison) -> list[str]:
    """A word that only one side uses is often a typing slip, or a reply that was no verdict."""
    scale, judge, people = comparison.panel.scale, comparison.judge, comparison.panel.ratings
    if scale.has_order or scale == Scale.of_numbers(scale.levels):
        return []
    notes = []
    for own, other, who, advice in (
        (judge, people, "the judge uses", "Leave an unreadable reply empty."),
        (people, judge, "people use", "Correct it if it is a slip."),
    ):
        if (alone := own[~np.isnan(own) & ~np.isin(own, other)]).size:
            notes.append(
                f"Only {who} {_named(comparison, np.unique(alone))} ({alone.size:,} of the "
                f"labels), which can never match. {advice}"
            )
    return notes


def _grade(kappa: Estimate, details: dict[str, Any], bars: Thresholds) -> tuple[Verdict, str, str]:
    bar, value = bars.min_kappa, round(kappa.value, 9)
    if value < -bars.chance_kappa:
        advice = "It tends to say the opposite of people: look for swapped labels or a wrong cue."
        return Verdict.FAIL, "agrees with people at a rate below chance", advice
    if value < min(bars.chance_kappa, bar):
        advice = "Its verdicts tell you nothing about what people would say."
        return Verdict.FAIL, "agrees with people only at chance", advice
    if value < bar:
        advice = f"That is better than guessing, but under the bar of {bar:g}."
        return Verdict.FAIL, "has only weak agreement with people", advice
    if kappa.low < bar:
        advice = f"The interval still reaches under the bar of {bar:g}. {_more_labels(kappa, bar)}"
        return Verdict.PROVISIONAL, "seems to agree with people, but on too few labels", advice
    singly = [k.value for k in details["by_rater"].values() if isinstance(k, Estimate)]
    if details["ties"] > MANY_TIES * (details["ties"] + kappa.n) and singly and max(singly) < bar:
        advice = f"Against each person alone, it is under the bar of {bar:g}. Settle the ties."
        return Verdict.PROVISIONAL, "agrees with people only where they do not tie", advice
    return Verdict.PASS, "agrees with people", f"The whole interval clears the bar of {bar:g}."


def _more_labels(kappa: Estimate, bar: float) -> str:
    """An interval narrows with the square root of the number of labels."""
    reach, room = kappa.value - kappa.low, kappa.value - bar
    if reach > 10 * room:
        return "Kappa is so close to it that more labels are unlikely to settle the matter."
    more = math.ceil(kappa.n * ((reach / room) ** 2 - 1) / 10) * 10
    return f"About {more:,} more labels would settle it, if kappa holds."


def _ties(details: dict[str, Any]) -> list[str]:
    if not details["ties"]:
        return []
    singly = "; ".join(
        f"{n} {k}" for n, k in details["by_rater"].items() if isinstance(k, Estimate)
    )
    return [
        f"People tied on {details['ties']:,} of the items, which that figure leaves out."
        + (f" Against each rater, with those items, kappa is: {singly}." if singly else "")
    ]


def _caveats(comparison: Comparison, details: dict[str, Any]) -> list[str]:
    scale, notes = comparison.panel.scale, _ties(details)
    if scale.weights:
        notes.append(f"Near misses get partial credit ({scale.weights} weights).")
    elif len(scale.levels) > 2:
        names = ", ".join(scale.names[:12]) + ("…" if len(scale.names) > 12 else "")
        notes.append(f"The labels ({names}) are categories, with no credit for a near miss.")
        notes += _one_sided(comparison)
    if details["unscored"]:
        notes.append(f"The judge gave no verdict on {details['unscored']:,} of the rated items.")
    if details["strays"]:
        counted = "the nearest level" if scale.weights else "a miss"
        notes.append(
            f"{details['strays']:,} of its numbers lie outside the scale; each counts as {counted}."
        )
    if details["between"] and scale.weights:
        notes.append(f"{details['between']:,} lie between levels and are rounded for kappa.")
    return notes
