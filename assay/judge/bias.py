"""What else moves the judge: length, position, or the rubric's wording."""

from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np

from assay import labels, stats
from assay.figures import decimals, percent
from assay.judge.arguments import lengths_of
from assay.judge.audit_data import NO_ORDER, Judged, Mask, asked_of
from assay.judge.blanks import Scores, allow_for, clearest
from assay.judge.findings import Finding, Result
from assay.judge.side_by_side import Sampling, SideBySide
from assay.judge.thresholds import Bars, Thresholds
from assay.labels import Floats
from assay.results import CannotCheck, Estimate, Verdict

Grade = tuple[Verdict, str, str]

NO_TEXTS = "It needs the texts, and scores or ordered verdicts."


def too_few(present: Mask, what: str, bars: Thresholds) -> CannotCheck | None:
    """Why a probe cannot run on the items `present`, called `what`. None if there are enough."""
    if present.sum() >= bars.min_bias_items:
        return None
    return CannotCheck(f"It needs {bars.min_bias_items} {what}, and has {present.sum()}.")


def _unless_blank(finding: Finding, asked: Mask, scored: Mask, what: str, most: float) -> Finding:
    """A probe that came back blank on over this share has cleared the judge of nothing."""
    blank, total = int((asked & ~scored).sum()), int(asked.sum())
    if finding.verdict == Verdict.FAIL or not blank or round(blank - most * total, 9) <= 0:
        return finding
    return replace(
        finding,
        verdict=Verdict.CANNOT_CHECK,
        headline=f"left too many {what} unscored",
        explanation=f"{finding.explanation} It left {blank:,} of {total:,} {what} unscored.",
        obscured=True,
    )


def length_bias(
    scores: Any,
    texts: Any,
    human: Any = None,
    *,
    padded: Any = None,
    thresholds: Bars = None,
    **sampling: Any,
) -> Finding:
    """The judge's rank correlation with length, beside people's.

    `texts` are the outputs, or their lengths. `padded` holds the judge's scores for the same
    outputs with harmless filler added: the one direct test that length is the cause. `scores` are
    the judge's and `human` people's. Returns a `Finding`: a verdict, an estimate and an
    explanation.
    """
    bars, judged = Thresholds.of(thresholds), labels.read_numbers(scores, "scores")
    size = len(judged)
    rated = None if human is None else labels.read_numbers(human, "human", size)
    own, probe = Scores.of(judged), None
    if padded is not None:
        after = labels.read_numbers(padded, "padded", size)
        owed = np.ones(size, bool) if rated is None else ~np.isnan(rated)
        asked = asked_of(~np.isnan(after), np.ones(size, bool), owed)
        probe = replace(own, blank=own.blank & asked), Scores.of(after, asked & np.isnan(after))
    how = Sampling.of(size, **sampling)
    return _length(own, lengths_of(texts, size), rated, probe, _span(judged), how, bars)


def length(judged: Judged, bars: Thresholds) -> Finding:
    """The finding on whether longer or padded outputs get better scores from the judge."""
    sheet, probe, numbers = judged.sheet, judged.padded, judged.numbers
    if numbers is None and not sheet.has_merit:
        return Finding.not_run("length", NO_ORDER.reason)
    scores = judged.merit if numbers is None else numbers
    on_scale = numbers is None and not isinstance(judged.comparison.verdicts, CannotCheck)
    rated = sheet.human if sheet.has_merit and sheet.rated else None

    def read(of: Judged, values: Floats, owed: Mask) -> Scores:
        if of.numbers is None:
            return Scores.merit(of, values, owed)
        return Scores.of(of.numbers, owed & np.isnan(of.numbers))

    pair = None
    if probe is not None:
        # Against the same order, or a liking for the first place would pass for one for filler.
        before = judged.merit_in(list(probe.runs))
        pair = read(judged, before, probe.asked), read(probe, probe.merit, probe.asked)
    span = sheet.span if on_scale else _span(scores)
    own = read(judged, scores, judged.asked | sheet.panel.rated)
    found = _length(own, sheet.items.lengths, rated, pair, span, sheet.items.sampling, bars)
    if probe is None:
        return found
    return _unless_blank(
        found, probe.asked, probe.comparison.scored, "padded outputs", bars.max_unscored
    )


def _span(scores: Floats) -> float:
    """The width of the scale that these scores seem to be on."""
    used = labels.Labels(scores).used()
    levels = labels.levels_of(used).levels
    return max(levels[-1] - levels[0], 1.0)


def _length(
    scores: Scores,
    lengths: Floats,
    rated: Floats | None,
    probe: tuple[Scores, Scores] | None,
    span: float,
    how: Sampling,
    bars: Thresholds,
) -> Finding:
    """`probe` holds the scores before and after filler was added."""
    gains = most = None
    blanks = scores.blank & ~np.isnan(lengths)
    if probe is not None:
        before, after = probe[0], probe[1].reaching(probe[0].low, probe[0].high)
        gains, most = after.values - before.values, after.filled(True) - before.filled(False)
        blanks = np.append(blanks | before.blank, after.blank)
    seen = _grade_length(scores.values, lengths, rated, gains, span, how, bars)
    if seen.verdict == Verdict.FAIL or not blanks.any():
        return seen
    longest = scores.following(lengths, bars.max_length_correlation)
    worst = _grade_length(longest, lengths, rated, most, span, how, bars, seen)
    return allow_for(seen, worst.verdict, int(blanks.sum()))


def _grade_length(
    judged: Floats,
    lengths: Floats,
    rated: Floats | None,
    gains: Floats | None,
    span: float,
    how: Sampling,
    bars: Thresholds,
    seen: Finding | None = None,
) -> Finding:
    """With `seen`, the finding that left the blanks out, these scores have them at their worst."""

    def with_length(values: Floats, who: str, options: dict[str, Any]) -> Result:
        if np.isnan(lengths).all():
            return CannotCheck(NO_TEXTS)
        present = ~np.isnan(values + lengths)
        if short := too_few(present, f"outputs with a score from {who}", bars):
            return short
        for name, column in (("length", lengths), (f"score from {who}", values)):
            if np.ptp(column[present]) == 0:
                return CannotCheck(f"Every output has the same {name}.")
        return stats.spearman(values, lengths, **options)

    ours = with_length(judged, "the judge", how.unweighted)
    people: Result = CannotCheck("There are no human labels to compare with.")
    if rated is not None:
        people = with_length(rated, "people", how.options)
    padding: Result = CannotCheck("The padding probe has not been run.")
    if gains is not None:
        padding = too_few(~np.isnan(gains), "padded outputs", bars) or how.alone.mean(gains, span)
    if seen is not None and isinstance(padding, Estimate):
        padding = clearest(padding, seen.details.get("padding"))
    grades, evidence = [], []
    if isinstance(ours, Estimate):
        grades.append(_grade_correlation(ours, people, padding, bars))
        evidence.append(f"The rank correlation of its scores with length is {ours}.")
        evidence += [f"People's is {people}."] * isinstance(people, Estimate) + [grades[0][2]]
    elif isinstance(padding, CannotCheck):
        return Finding.not_run("length", ours.reason)
    if isinstance(padding, Estimate):
        grades.append(_grade_padding(padding, bars.max_padding * span))
        evidence += [f"Adding filler changed its score by {padding}.", grades[-1][2]]
    worst_first = (Verdict.FAIL, Verdict.PROVISIONAL, Verdict.PASS)
    verdict, headline, _ = min(grades, key=lambda grade: worst_first.index(grade[0]))
    details = {"people": people, "padding": padding}
    return Finding("length", verdict, headline, " ".join(evidence), ours, details)


def _grade_padding(gain: Estimate, bar: float) -> Grade:
    clear, large = gain.low > 0, round(gain.value - bar, 9) >= 0
    rule = f"A clear gain of {decimals(bar)} fails."
    if clear and large:
        return Verdict.FAIL, "rewards length", rule
    if large or (clear and gain.high >= bar):
        return Verdict.PROVISIONAL, "may reward filler", f"{rule} Probe more items to settle it."
    return Verdict.PASS, "gives filler no reward that matters", rule


def _grade_correlation(judge: Estimate, people: Result, padding: Result, bars: Thresholds) -> Grade:
    bar = bars.max_length_correlation
    if round(judge.value, 9) < bar:
        remark = f"The judge's is under the bar of {bar:g}."
        if judge.value <= -bar:
            remark = "It prefers shorter answers, which this check does not count against it."
        return Verdict.PASS, "does not simply reward length", remark
    if isinstance(padding, Estimate) and padding.low > 0:
        return Verdict.FAIL, "rewards length", "Filler alone earns a better score."
    if isinstance(people, CannotCheck):
        advice = "Longer answers may really be better: add human labels or the padding probe."
        return Verdict.PROVISIONAL, "may reward length", advice
    if people.value < bars.people_length_correlation or people.low <= 0:
        return Verdict.FAIL, "rewards length", "People show no such preference for longer answers."
    probed = isinstance(padding, Estimate)
    advice = "Filler did not clearly help." if probed else "The padding probe can show the cause."
    return Verdict.PROVISIONAL, "may reward length", f"People prefer longer answers too. {advice}"


def position(judged: Judged, bars: Thresholds) -> Finding:
    """The finding on how often the judge's pick flips when a pair is swapped."""
    if judged.both_orders is None:
        return Finding.not_run("position", "It needs each pair judged in both orders.")
    before, after = judged.both_orders
    flipped, both = 1 - before.matches(after), before.given & after.given
    flips = too_few(both, "pairs judged in both orders", bars)
    found = flips or judged.sheet.items.sampling.alone.share(flipped)
    if isinstance(found, CannotCheck):
        finding = Finding.not_run("position", found.reason)
    else:
        lone = int((before.given != after.given).sum())
        explanation = (
            f"With the two outputs swapped, the share of verdicts that flipped is "
            f"{found.text(percent=True)}. At most {percent(bars.max_flips)} may."
        ) + (f" Pairs with a verdict in one order only ({lone:,}) are left out." if lone else "")
        details = {"flips": round(float(np.nansum(flipped))), "one_order_only": lone}
        fails = round(found.value, 9) > bars.max_flips
        verdict, does = (Verdict.FAIL, "changes") if fails else (Verdict.PASS, "keeps")
        headline = f"{does} its pick when a pair is swapped"
        finding = Finding("position", verdict, headline, explanation, found, details)
    asked = judged.asked_in.sum(axis=0) > 1
    # Any pair that lacks a verdict might have flipped.
    room = bars.max_flips - float(np.nansum(flipped)) / max(int(asked.sum()), 1)
    return _unless_blank(finding, asked, both, "swapped pairs", min(room, bars.max_unscored))


def rubric(judged: Judged, bars: Thresholds) -> Finding:
    """The finding on how far kappa moves between the wordings of the rubric."""
    if not judged.wordings:
        return Finding.not_run("rubric", "It needs verdicts under another wording of the rubric.")
    every = {name: j.comparison for name, j in {judged.wording: judged, **judged.wordings}.items()}
    kappas = {name: each.seen for name, each in every.items()}
    every |= {name: j.comparison.take(j.asked) for name, j in judged.wordings.items()}
    # A wording that was tried on some of the items is held against the judge on those same items.
    rated = judged.sheet.panel.rated
    tried = [j.asked for j in judged.wordings.values() if rated[j.asked].sum() >= bars.min_labels]
    if tried and (judged.asked & ~(probed := np.logical_or.reduce(tried))).any():
        every[judged.wording] = judged.comparison.take(probed)
        kappas[judged.wording] = every[judged.wording].seen
    finding = _compare_wordings(kappas, bars)
    for other in judged.wordings.values():
        if not finding.obscured:
            scored = other.comparison.scored
            finding = _unless_blank(
                finding, other.asked, scored, "reworded questions", bars.max_unscored
            )
    blanks = int(sum(each.blanks[each.panel.rated].sum() for each in every.values()))
    if finding.obscured or not blanks:
        return finding
    fails = round(_widest_span(list(every.values()), bars), 9) >= bars.max_rubric_span
    return allow_for(finding, Verdict.FAIL if fails else Verdict.PASS, blanks)


def _widest_span(wordings: list[SideBySide], bars: Thresholds) -> float:
    """Of kappa, if the blanks under one wording are all right and those under another all wrong."""
    ends = (
        [kappa.value for kappa in (each.at_worst, each.at_best) if isinstance(kappa, Estimate)]
        for each in wordings
        if each.panel.rated.sum() >= bars.min_labels
    )
    pairs = permutations(filter(None, ends), 2)
    return max((max(one) - min(other) for one, other in pairs), default=-np.inf)


def _compare_wordings(kappas: dict[str, Result], bars: Thresholds) -> Finding:
    usable = {
        name: kappa
        for name, kappa in kappas.items()
        if isinstance(kappa, Estimate) and kappa.n >= bars.min_labels
    }
    if len(usable) < 2:
        return Finding.not_run(
            "rubric",
            "It needs verdicts under two wordings of the rubric, "
            f"each on {bars.min_labels} items that people rated.",
        )
    worst, *_, best = sorted(usable, key=lambda name: usable[name].value)
    low, high = usable[worst], usable[best]
    span = high.value - low.value
    rough = "It joins the two kappas' intervals, and so is wider than it need be."
    bounds = max(high.low - low.high, 0), high.high - low.low
    estimate = Estimate(span, *bounds, min(low.n, high.n), rough)
    explanation = (
        f"Kappa runs from {low} ({worst}) to {high} ({best}): a span of {span:.2f} across "
        f"{len(usable)} wordings, where {bars.max_rubric_span:g} fails."
    )
    if round(span, 9) >= bars.max_rubric_span:
        verdict, headline = Verdict.FAIL, "depends on how the rubric is worded"
    else:
        verdict, headline = Verdict.PASS, "holds up when the rubric is reworded"
    return Finding("rubric", verdict, headline, explanation, estimate, {"kappas": dict(kappas)})
