"""What else moves the judge: length, position, the rubric's wording, or who wrote the output."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from assay import stats
from assay.errors import InputError
from assay.judge import labels
from assay.judge.comparison import Comparison, Sampling
from assay.judge.findings import Finding, Result
from assay.judge.labels import Floats, Weights
from assay.judge.thresholds import Bars, Thresholds
from assay.results import CannotCheck, Estimate, Verdict

PLACES = {"first", "second", "left", "right"}
TIES = {"tie", "draw", "equal", "same", "both", "neither", "0"}


def _too_few(present: NDArray[np.bool_], what: str, bars: Thresholds) -> CannotCheck | None:
    if present.sum() >= bars.min_bias_items:
        return None
    return CannotCheck(f"It needs {bars.min_bias_items} {what}, and has {present.sum()}.")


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
    outputs with harmless filler added: the one direct test that length is the cause.
    """
    bars, judged = Thresholds.of(thresholds), labels.read_numbers(scores, "scores")
    lengths, how = _lengths(texts, len(judged)), Sampling.of(len(judged), **sampling)

    def with_length(values: Floats, who: str, options: dict[str, Any]) -> Result:
        present = ~np.isnan(values + lengths)
        if short := _too_few(present, f"outputs with a score from {who}", bars):
            return short
        for name, column in (("length", lengths), (f"score from {who}", values)):
            if np.ptp(column[present]) == 0:
                return CannotCheck(f"Every output has the same {name}.")
        return stats.spearman(values, lengths, **options)

    people: Result = CannotCheck("There are no human labels to compare with.")
    if human is not None:
        rated = labels.read_numbers(human, "human", len(judged))
        people = with_length(rated, "people", how.options)
    padding: Result = CannotCheck("The padding probe has not been run.")
    if padded is not None:
        gain = labels.read_numbers(padded, "padded", len(judged)) - judged
        padding = _too_few(~np.isnan(gain), "padded outputs", bars) or stats.mean(
            gain, **how.unweighted
        )
    ours = with_length(judged, "the judge", how.unweighted)
    probe = [f"Adding filler changed its score by {padding}."] * isinstance(padding, Estimate)
    if isinstance(ours, CannotCheck):
        return Finding.not_run("length", " ".join([ours.reason, *probe]))
    verdict, headline, meaning = _grade_length(ours, people, padding, bars)
    evidence = [f"The rank correlation of its scores with length is {ours}."]
    if isinstance(people, Estimate):
        evidence.append(f"People's is {people}.")
    evidence += probe
    details = {"people": people, "padding": padding}
    return Finding("length", verdict, headline, " ".join([*evidence, meaning]), ours, details)


def _lengths(texts: Any, items: int) -> Floats:
    texts = labels.as_list(texts, "texts")
    labels.same_length(items, texts=texts)
    if isinstance(texts, np.ndarray) and texts.dtype.kind in "iuf":
        return texts.astype(float)
    sizes = [len(t) if isinstance(t, str) else t if isinstance(t, Real) else np.nan for t in texts]
    return np.array(sizes, dtype=float)


def _grade_length(
    judge: Estimate, people: Result, padding: Result, bars: Thresholds
) -> tuple[Verdict, str, str]:
    bar = bars.max_length_correlation
    confirmed = isinstance(padding, Estimate) and padding.low > 0
    if round(judge.value, 9) < bar:
        remark = f"That is under the bar of {bar:g}."
        if judge.value <= -bar:
            remark = "It prefers shorter answers, which this check does not count against it."
        if confirmed:
            return (
                Verdict.PASS,
                "is not ruled by length",
                f"{remark} Filler does help, so watch it.",
            )
        return Verdict.PASS, "does not simply reward length", remark
    if confirmed:
        return Verdict.FAIL, "rewards length", "Filler alone earns a better score."
    if isinstance(people, CannotCheck):
        advice = "Longer answers may really be better: add human labels or the padding probe."
        return Verdict.PROVISIONAL, "may reward length", advice
    if people.value < bars.people_length_correlation or people.low <= 0:
        return Verdict.FAIL, "rewards length", "People show no such preference for longer answers."
    probed = isinstance(padding, Estimate)
    advice = "Filler did not clearly help." if probed else "The padding probe can show the cause."
    return Verdict.PROVISIONAL, "may reward length", f"People prefer longer answers too. {advice}"


def position_bias(
    original: Any,
    swapped: Any,
    *,
    names: Literal["output", "position"] | None = None,
    thresholds: Bars = None,
    **sampling: Any,
) -> Finding:
    """How often the judge changes its pick when the two outputs of a pair change places.

    A label names the output picked, so a steady judge gives the same label both times. If labels
    name the place on the page instead, pass `names="position"`; that is assumed for "first",
    "second", "left" and "right".
    """
    if names not in ("output", "position", None):
        raise InputError(f'names is {names!r}. Use "output" or "position".')
    bars, first = Thresholds.of(thresholds), labels.read(original, "original")
    second = labels.read(swapped, "swapped", first.values.shape[1])
    after, before, scale = labels.align(second, first)
    before, after = before[0], after[0]
    both = ~np.isnan(before + after)
    if short := _too_few(both, "pairs judged in both orders", bars):
        return Finding.not_run("position", short.reason)
    flipped = before != after
    if names == "position" or (names is None and PLACES & set(scale.names)):
        ties = [v for v, name in zip(scale.levels, scale.names, strict=True) if name in TIES]
        ties = [] if scale.names == ("0", "1") else ties
        tied_before, tied_after = np.isin(before, ties), np.isin(after, ties)
        flipped = np.where(tied_before | tied_after, tied_before != tied_after, ~flipped)
    options = Sampling.of(len(both), **sampling).unweighted
    flips = stats.share(np.where(both, flipped, np.nan), **options)
    if isinstance(flips, CannotCheck):
        return Finding.not_run("position", flips.reason)
    lone = int((np.isnan(before) != np.isnan(after)).sum())
    explanation = (
        f"With the two outputs swapped, the share of verdicts that flipped is "
        f"{flips.text(percent=True)}. At most {bars.max_flips:.0%} may."
    ) + (f" Pairs with a verdict in one order only ({lone:,}) are left out." if lone else "")
    details = {"flips": int(flipped[both].sum()), "one_order_only": lone}
    if round(flips.value, 9) > bars.max_flips:
        headline = "changes its pick when a pair is swapped"
        return Finding("position", Verdict.FAIL, headline, explanation, flips, details)
    headline = "keeps its pick when a pair is swapped"
    return Finding("position", Verdict.PASS, headline, explanation, flips, details)


def rubric_sensitivity(
    wordings: Any,
    human: Any,
    *,
    scale: Iterable[Any] | None = None,
    weights: Weights = "auto",
    thresholds: Bars = None,
    **sampling: Any,
) -> Finding:
    """How far kappa moves when the rubric is reworded.

    `wordings` holds the judge's verdicts under each wording: a mapping by name, or a list of lists.
    """
    bars = Thresholds.of(thresholds)
    checked = {
        name: Comparison.of(verdicts, human, scale, weights, **sampling).kappa()
        for name, verdicts in named_wordings(wordings).items()
    }
    return compare_wordings(checked, bars)


def named_wordings(wordings: Any) -> dict[str, Any]:
    if hasattr(wordings, "keys"):
        return {str(name): wordings[name] for name in wordings}
    rows = labels.as_list(wordings, "wordings")
    return {f"wording {number}": row for number, row in enumerate(rows, start=1)}


def compare_wordings(kappas: Mapping[str, Result], bars: Thresholds) -> Finding:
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
    better is not accused, and neither is a judge that is kind to all.
    """
    bars, judged = Thresholds.of(thresholds), labels.read_numbers(scores, "scores")
    if human is None:
        return Finding.not_run("self_preference", "It needs human ratings of the same outputs.")
    rated, mine = labels.read_numbers(human, "human", len(judged)), _own(own, systems, len(judged))
    both = ~np.isnan(judged + rated + mine)
    for chosen, whose in ((mine == 1, "the judge's own model"), (mine == 0, "other systems")):
        if short := _too_few(both & chosen, f"rated outputs of {whose}", bars):
            return Finding.not_run("self_preference", short.reason)
    if np.ptp(rated[both]) == 0:
        return Finding.not_run("self_preference", "People gave every output the same rating.")
    gap, span = _gap(judged[both], rated[both])
    how, is_own = Sampling.of(len(judged), **sampling), mine[both] == 1
    weights = how.weights(both)
    on_own, on_others = (np.average(gap[s], weights=weights[s]) for s in (is_own, ~is_own))
    share = np.average(is_own, weights=weights)
    # Each item's influence on the difference of two means: their mean is that difference, and
    # resampling them gives its interval.
    influence = np.where(is_own, (gap - on_own) / share, (on_others - gap) / (1 - share))
    favour = stats.mean(on_own - on_others + influence, **how.take(both).options)
    if isinstance(favour, CannotCheck):
        return Finding.not_run("self_preference", favour.reason)
    bar = bars.max_self_preference * span
    explanation = (
        f"Compared with people, it scores its own outputs {on_own:+.2f} and others' "
        f"{on_others:+.2f}: a net favour of {favour}. A clear favour of {bar:.2f} fails."
    )
    verdict, headline = Verdict.PASS, "shows no clear favour to its own outputs"
    if favour.low > 0 and _like_for_like(gap, rated[both], is_own, weights) < favour.value / 3:
        explanation += " Among outputs that people rate alike, though, most of the gap goes."
    elif favour.low > 0 and favour.value >= bar:
        verdict, headline = Verdict.FAIL, "favours its own outputs"
    elif favour.low > 0 and favour.high >= bar:
        verdict, headline = Verdict.PROVISIONAL, "leans towards its own outputs"
    details = {"own": float(on_own), "others": float(on_others), "bar": float(bar)}
    return Finding("self_preference", verdict, headline, explanation, favour, details)


def _like_for_like(gap: Floats, rated: Floats, own: NDArray[np.bool_], weights: Floats) -> float:
    """The favour left among outputs that people rate alike, by least squares.

    A judge that gives everything 4 is kinder than people to weak outputs, whoever wrote them.
    """
    design = np.column_stack([own, rated, np.ones(len(own))]) * np.sqrt(weights)[:, None]
    return float(np.linalg.lstsq(design, gap * np.sqrt(weights))[0][0])


def _own(own: Any, systems: Any, items: int) -> Floats:
    if systems is None:
        return labels.read_numbers(own, "own", items)
    names = {str(name).strip().casefold() for name in ([own] if isinstance(own, str) else own)}
    systems = labels.as_list(systems, "systems")
    labels.same_length(items, systems=systems)
    return np.array([str(system).strip().casefold() in names for system in systems], dtype=float)


def _gap(judged: Floats, rated: Floats) -> tuple[Floats, float]:
    """The judge's score less people's, in people's units, and the width of their scale."""
    span = float(np.ceil(rated.max()) - np.floor(rated.min()))
    if np.ptp(judged) >= 2 * span or (np.ptp(judged) and judged.max() < rated.max() / 3):
        judged = (judged - judged.mean()) / judged.std() * rated.std() + rated.mean()
    return judged - rated, span
