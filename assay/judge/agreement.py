"""Does the judge agree with people more than luck would?"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from assay.figures import percent
from assay.judge.audit_data import Judged
from assay.judge.findings import Agreement, Result
from assay.judge.side_by_side import SideBySide
from assay.judge.thresholds import Thresholds
from assay.labels import Floats, Scale
from assay.results import CannotCheck, Estimate, Verdict
from assay.scale_kinds import CATEGORIES
from assay.stats.sample import FEW_GROUPS
from assay.tables.cells import number_text, quoted

MOST_NAMED = 5
NO_LABELS = CannotCheck("No item has both a judge's verdict and a human label.")


def assess(judged: Judged, bars: Thresholds) -> Agreement:
    """The finding on the judge's kappa with people, held against `bars`, or why there is none."""
    comparison = judged.comparison
    kappa, details = _measure(judged)
    reason = _obstacle(judged, details, bars)
    if reason or isinstance(kappa, CannotCheck):
        reason = reason or kappa.reason  # type: ignore[union-attr]
        reason = " ".join([reason, *_readings(judged)])
        return Agreement(
            "agreement", Verdict.CANNOT_CHECK, "could not be checked", reason, kappa, details
        )
    verdict, headline, meaning = _grade(kappa, judged, bars)
    figures = (
        f"Kappa is {replace(kappa, rough='')}, where 0 is guessing and 1 is perfect. The judge "
        f"gave people's exact label {percent(details['raw'].value)} of the time; "
        f"guessing would {percent(details['chance'])}."
    )
    rough = [f"The interval is rough. {kappa.rough}"] * bool(kappa.rough)
    notes = [*_ties(comparison, details), *_caveats(judged, details), *_readings(judged)]
    explanation = " ".join([figures, meaning, *rough, *notes])
    obscured = verdict == Verdict.CANNOT_CHECK
    return Agreement("agreement", verdict, headline, explanation, kappa, details, obscured)


def _measure(judged: Judged) -> tuple[Result, dict[str, Any]]:
    comparison, panel = judged.comparison, judged.sheet.panel
    labelled = comparison.labelled
    ties = int((comparison.scored & panel.tied).sum())
    raw, chance = comparison.exact() if labelled else (NO_LABELS, None)
    singly = panel.raters if ties else {}
    return comparison.agreement if labelled else NO_LABELS, {
        "n": labelled,
        "raw": raw,
        "chance": chance,
        "weights": panel.scale.weights,
        "unscored": int((~comparison.scored & panel.rated).sum()),
        "unscored_share": judged.unscored_share,
        "ties": ties,
        "tied_repeats": int((comparison.votes.tied & panel.rated).sum()),
        "by_rater": {n: replace(comparison, panel=panel.of_one(n)).agreement for n in singly},
        "strays": comparison.strays if labelled else 0,
        "between": comparison.between if labelled else 0,
    }


def _obstacle(judged: Judged, details: dict[str, Any], bars: Thresholds) -> str:
    comparison, panel, n = judged.comparison, judged.sheet.panel, details["n"]
    if not comparison.scored.any() and judged.note:
        return f"None of the judge's answers is on people's scale ({_listed(panel.scale)})."
    if not comparison.scored.any():
        return "There are no verdicts from the judge. Run it on items that people have rated."
    if not panel.rated.any():
        return f"There are no human labels. Have people rate at least {bars.min_labels} items."
    if n < bars.min_labels:
        advice = f"Have people rate {bars.min_labels - n} more."
        if n + details["unscored"] >= bars.min_labels:
            advice = f"The judge gave no verdict on {details['unscored']:,} that people rated."
        return (
            f"The audit needs {bars.min_labels} items with both a verdict and a human label, and "
            f"has {n}. {advice}"
        )
    votes = panel.votes.take(comparison.scored)
    used = np.unique(votes.labels[votes.shares > 0])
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


def _named(comparison: SideBySide, values: Floats) -> str:
    scale = comparison.panel.scale
    names = dict(zip(scale.levels, scale.names, strict=True))
    shown = [quoted(names.get(value, f"{value:g}")) for value in values[:MOST_NAMED].tolist()]
    return ", ".join(shown) + ("…" if len(values) > MOST_NAMED else "")


def _one_sided(comparison: SideBySide) -> list[str]:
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


def _grade(kappa: Estimate, judged: Judged, bars: Thresholds) -> tuple[Verdict, str, str]:
    bar, value, seen = bars.min_kappa, round(kappa.value, 9), judged.comparison.seen
    assert isinstance(seen, Estimate)
    if value < -bars.chance_kappa and kappa.high < 0:
        advice = "It tends to say the opposite of people: look for swapped labels or a wrong cue."
        return Verdict.FAIL, "agrees with people at a rate below chance", advice
    if value < min(bars.chance_kappa, bar):
        advice = "Its verdicts cannot be told from guesses at what people would say."
        return Verdict.FAIL, "agrees with people only at chance", advice
    if value < bar:
        better = "better than guessing, but" if kappa.low > 0 else "not clearly above guessing, and"
        advice = f"That is {better} under the bar of {bar:g}."
        return Verdict.FAIL, "has only weak agreement with people", advice
    share = percent(judged.unscored_share, 1).replace(".0%", "%")
    if isinstance(worst := judged.comparison.at_worst, Estimate) and round(worst.value, 9) < bar:
        advice = (
            f"But if it is wrong on the unscored items, kappa is {worst.value:.2f}, under the bar "
            f"of {bar:g}. Get its verdicts on them."
        )
        return Verdict.CANNOT_CHECK, f"gave no verdict on {share} of the items", advice
    if judged.unscored_share > bars.max_unscored:
        advice = (
            f"But {share} of the items are unscored, and at most "
            f"{percent(bars.max_unscored)} may be. "
            "Get its verdicts on them."
        )
        return Verdict.PROVISIONAL, f"gave no verdict on {share} of the items", advice
    if kappa.low < bar <= seen.low:
        advice = f"It clears the bar of {bar:g} only if the unscored items are left out."
        return Verdict.PROVISIONAL, "seems to agree with people, but left some unscored", advice
    if kappa.low < bar:
        more = _more_labels(seen, judged.comparison, bar)
        advice = f"The interval still reaches under the bar of {bar:g}. {more}"
        return Verdict.PROVISIONAL, "seems to agree with people, but on too few labels", advice
    return Verdict.PASS, "agrees with people", f"The whole interval clears the bar of {bar:g}."


def _more_labels(kappa: Estimate, comparison: SideBySide, bar: float) -> str:
    """An interval narrows with the square root of the number of labels, or of their groups."""
    groups, used = comparison.sampling.groups, comparison.scored & comparison.panel.rated
    if groups is not None and len(np.unique(groups[used])) < min(FEW_GROUPS, kappa.n):
        return (
            "Labels from new groups would narrow it. If these groups are all that you care "
            "about, declare them slices."
        )
    reach, room = kappa.value - kappa.low, kappa.value - bar
    if reach > 10 * room:
        return "Kappa is so close to it that more labels are unlikely to settle the matter."
    more = math.ceil(kappa.n * ((reach / room) ** 2 - 1) / 10) * 10
    return f"About {more:,} more labels would settle it, if kappa holds."


def _ties(comparison: SideBySide, details: dict[str, Any]) -> list[str]:
    notes = []
    if details["ties"]:
        ordered = comparison.panel.scale.weights
        kept = "counts at its midpoint" if ordered else "is shared among the tied labels"
        singly = [f"{n} {k}" for n, k in details["by_rater"].items() if isinstance(k, Estimate)]
        notes.append(f"People tied on {details['ties']:,} of the items; each {kept}.")
        if 0 < len(singly) <= MOST_NAMED:
            notes.append(f"Against each rater alone, kappa is: {'; '.join(singly)}.")
    if split := details["tied_repeats"]:
        notes.append(f"The judge's repeats tied on {split:,}; each is shared among those verdicts.")
    return notes


def _caveats(judged: Judged, details: dict[str, Any]) -> list[str]:
    comparison, scale, notes = judged.comparison, judged.sheet.panel.scale, []
    if scale.weights:
        notes.append(f"Near misses get partial credit ({scale.weights} weights).")
        if scale != Scale.of_numbers(scale.levels, scale.weights):
            notes.append(f"The scale runs: {_listed(scale)}.")
    elif len(scale.levels) > 2 and not judged.sheet.is_pair:
        notes.append(
            f"The labels ({_listed(scale)}) are categories, with no credit for a near miss."
        )
        if judged.sheet.kind == CATEGORIES:
            notes.append("If they have an order, declare it as the scale.")
        notes += _one_sided(comparison)
    if details["unscored"]:
        notes.append(
            f"The judge gave no verdict on {details['unscored']:,} of the rated items; the "
            "interval allows for its being wrong on all of them, or right."
        )
    if details["strays"]:
        counted = "the nearest level" if scale.weights else "a miss"
        notes.append(
            f"{details['strays']:,} of its numbers lie outside the scale; each counts as {counted}."
        )
    if details["between"] and scale.weights:
        notes.append(f"{details['between']:,} lie between levels and are rounded for kappa.")
    return notes


def _listed(scale: Scale) -> str:
    return ", ".join(scale.names[:12]) + ("…" if len(scale.names) > 12 else "")


def _readings(judged: Judged) -> list[str]:
    """What was taken to mean "no answer", on either side."""
    codes = " or ".join(map(number_text, judged.codes))
    coded = codes and f'The judge\'s {codes} is likely a code for "none", and counts as unscored.'
    return [note for note in (judged.sheet.note, judged.note, coded) if note]
