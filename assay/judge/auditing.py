"""Run every check that the data allows."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from assay.judge import bias, labels
from assay.judge.agreement import assess
from assay.judge.comparison import Comparison
from assay.judge.findings import Finding, Report
from assay.judge.labels import Floats, Scale, Weights
from assay.judge.repeats import repeatability
from assay.judge.thresholds import Bars, Thresholds
from assay.tables.cells import TRUTHS


def audit(
    model: Any = None,
    human: Any = None,
    scores: Any = None,
    texts: Any = None,
    *,
    padded: Any = None,
    swapped: Any = None,
    swapped_names: Literal["output", "position"] | None = None,
    wordings: Any = None,
    own: Any = None,
    systems: Any = None,
    repeats: Any = None,
    scale: Iterable[Any] | None = None,
    weights: Weights = "auto",
    thresholds: Bars = None,
    **sampling: Any,
) -> Report:
    """Audit a judge. Every argument has one entry for each item; give what you have.

    model     the judge's verdicts
    human     people's labels: one list, or one for each rater
    scores    the judge's numeric scores, where it gives those as well as verdicts
    texts     the outputs judged, or their lengths
    padded    its scores once filler is added to each output
    swapped   its picks with each pair's order swapped (see `position_bias` for `swapped_names`)
    wordings  its verdicts under other wordings of the rubric, by name
    own       whether its own model wrote each output; or, with `systems`, its name among them
    repeats   its verdicts on further runs, one list for each run
    """
    bars = Thresholds.of(thresholds)
    model, human, scores = (_kept(given) for given in (model, human, scores))
    sampling = {name: _kept(given) for name, given in sampling.items()}
    if model is None and (known := scores if scores is not None else human) is not None:
        model = np.full(labels.read(known, "human").values.shape[1], np.nan)
    scale = None if scale is None else list(scale)
    pair = Comparison.of(model, human, scale, weights, **sampling)
    agreement, shared = assess(pair, bars), {"thresholds": bars, **sampling}

    verdicts, people = _as_scores(pair)
    if scores is not None:
        scores = labels.read_numbers(scores, "scores", pair.judge.shape[1])
    judged = verdicts if scores is None else scores

    length = Finding.not_run("length", "It needs the texts, and scores or ordered verdicts.")
    if texts is not None and judged is not None:
        length = bias.length_bias(judged, texts, people, padded=padded, **shared)
    position = Finding.not_run("position", "It needs each pair judged in both orders.")
    if swapped is not None and model is not None:
        position = bias.position_bias(model, swapped, names=swapped_names, **shared)
    rubric = Finding.not_run("rubric", "It needs verdicts under another wording of the rubric.")
    if wordings is not None and model is not None:
        every = {"the audited wording": model} | bias.named_wordings(wordings)
        rubric = bias.rubric_sensitivity(every, human, scale=scale, weights=weights, **shared)
    favour = Finding.not_run("self_preference", "It needs to know which outputs the judge wrote.")
    if own is not None and verdicts is not None:
        favour = bias.self_preference(verdicts, people, own, systems=systems, **shared)
    steady = None
    if repeats is not None and model is not None:
        steady = repeatability([model, *bias.named_wordings(repeats).values()], **shared)
    return Report(agreement, (length, position, rubric, favour), bars, steady)


def _kept(given: Any) -> Any:
    """A generator can be read only once, and several checks read each argument."""
    return list(given) if hasattr(given, "__next__") else given


def _as_scores(pair: Comparison) -> tuple[Floats, Floats] | tuple[None, None]:
    """The judge's verdicts and people's labels as numbers where more is better, if they can be.

    Among words, only pass and fail count: nothing can rise or fall with "billing" or "unsure".
    """
    scale, sides = pair.panel.scale, (pair.judge, pair.panel.ratings)
    if not scale.weights and scale != Scale.of_numbers(scale.levels):
        truths = np.array([*(TRUTHS.get(name, np.nan) for name in scale.names), np.nan])
        if not {0, 1} <= set(truths):
            return None, None
        judge, people = (truths[np.searchsorted(scale.levels, side)] for side in sides)
        sides = (np.where(np.isin(pair.judge, scale.levels), judge, pair.judge), people)
    elif not scale.has_order:
        return None, None
    return labels.row_mean(sides[0]), labels.row_mean(sides[1])
