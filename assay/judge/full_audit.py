"""The one audit. Lists, files and stored studies all become a `Judged`, and end in `examine`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from assay.controls import Controls
from assay.judge import agreement, arguments, bias, controls, favour, slices
from assay.judge.arguments import Naming
from assay.judge.audit_data import Judged
from assay.judge.blanks import all_wrong
from assay.judge.findings import Agreement, Finding, Report
from assay.judge.repeats import of_judge
from assay.judge.thresholds import Bars, Thresholds
from assay.labels import Weights
from assay.results import Verdict


def examine(judged: Judged, bars: Thresholds) -> Report:
    """Run every check that the data allows."""
    agreed = agreement.assess(judged, bars)
    checks = (bias.length, bias.position, bias.rubric, favour.self_preference_of)

    def parts(of: Judged) -> tuple[Finding, Controls]:
        return slices.weakest(of, agreed, bars), controls.run(of, agreed)

    biases = tuple(run(judged, bars) for run in checks)
    report = Report(agreed, biases, bars, of_judge(judged, bars), *parts(judged))
    if not (report.ok and judged.comparison.blanks[judged.sheet.panel.rated].any()):
        return report
    hidden = (
        replace(
            found,
            verdict=Verdict.PROVISIONAL,
            headline=f"left verdicts blank, and if they are wrong it {found.headline}",
            explanation=f"With the blanks at their worst: {found.explanation} Get those verdicts.",
        )
        for found in Report(agreed, (), bars, None, *parts(all_wrong(judged))).shortfalls
    )
    return replace(report, hidden=tuple(hidden))


def audit(
    model: Any = None,
    human: Any = None,
    scores: Any = None,
    texts: Any = None,
    *,
    thresholds: Bars = None,
    **more: Any,
) -> Report:
    """Audit a judge. Every argument has one entry for each item; give what you have.

    model     the judge's verdicts
    human     people's labels: one list, or one for each rater
    scores    the judge's numeric scores, where it gives those as well as verdicts
    texts     the outputs judged, or their lengths; for pairs, B's are `texts_b`
    padded    its scores once filler is added to each output (of a pair: to A)
    swapped   its picks with each pair's order swapped (see `position_bias` for `swapped_names`)
    wordings  its verdicts under other wordings of the rubric, by name
    systems   who wrote each output; for pairs, B's are `systems_b`
    own       whether its own model wrote each output; or, with `systems`, its name among them
    slices    parts of the data to check one by one, which unlike `groups` are not resampled
    repeats   its verdicts on further runs, one list for each run

    `scale` and `weights` are as for `check`. Returns a `Report`, with a finding for each check and
    a verdict on them all.
    """
    bars = Thresholds.of(thresholds)
    judged = arguments.read(model, human, bars, scores=scores, texts=texts, **more)
    report = examine(judged, bars)
    return replace(report, repeatability=None) if more.get("repeats") is None else report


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
    scales get quadratic weights unless `weights` says otherwise. `model` is the judge's verdict on
    each item. Returns an `Agreement`: kappa and its verdict.
    """
    bars = Thresholds.of(thresholds)
    judged = arguments.read(model, human, bars, scale=scale, weights=weights, **sampling)
    return agreement.assess(judged, bars)


def position_bias(
    original: Any, swapped: Any, *, names: Naming = None, thresholds: Bars = None, **sampling: Any
) -> Finding:
    """How often the judge changes its pick when the two outputs of a pair change places.

    A label names the output picked, so a steady judge gives the same label both times. If labels
    name the place on the page instead, pass `names="position"`; that is assumed for "first",
    "second", "left" and "right". `original` and `swapped` hold its pick for each pair, in each
    order. Returns a `Finding`: a verdict, an estimate and an explanation.
    """
    bars = Thresholds.of(thresholds)
    judged = arguments.read(original, None, bars, swapped=swapped, swapped_names=names, **sampling)
    return bias.position(judged, bars)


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
    `human`, `scale` and `weights` are as for `check`. Returns a `Finding`: a verdict, an estimate
    and an explanation.
    """
    bars, rest = Thresholds.of(thresholds), arguments.named(wordings)
    name = next(iter(rest), "")
    judged = arguments.read(
        rest.pop(name, None), human, bars, wordings=rest, scale=scale, weights=weights, **sampling
    )
    return bias.rubric(replace(judged, wording=name), bars)
