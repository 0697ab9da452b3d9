"""Does the judge say the same thing twice?"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from assay import labels
from assay.figures import percent
from assay.judge.audit_data import Judged
from assay.judge.findings import Finding
from assay.judge.side_by_side import Sampling
from assay.judge.thresholds import Bars, Thresholds
from assay.labels import Floats, Labels
from assay.results import CannotCheck, Verdict


def repeatability(
    repeats: Any,
    *,
    bands: Iterable[float] | None = None,
    thresholds: Bars = None,
    **sampling: Any,
) -> Finding:
    """The share of repeats that land in the same score band as another run on the same item.

    `repeats` has one list of scores for each run. `bands` are the scores at which a new band
    starts, such as (50, 80). Without them a band is one label, or one step of the scale that the
    scores seem to be on. Returns a `Finding`: a verdict, an estimate and an explanation.
    """
    bars, runs = Thresholds.of(thresholds), labels.read(repeats, "repeats")
    scores = runs.values if (numbers := runs.numbers()) is None else numbers
    return _assess(scores, bands, Sampling.of(scores.shape[1], **sampling), bars)


def of_judge(judged: Judged, bars: Thresholds) -> Finding:
    """A swapped pair is another question, so each order is compared only with itself."""
    repeats = max(judged.replies.values(), key=lambda runs: np.count_nonzero(~np.isnan(runs[1:])))
    sheet, bands = judged.sheet, None
    levels = np.array(sheet.panel.scale.levels)
    if sheet.rated and not isinstance(judged.comparison.verdicts, CannotCheck):
        bands = (levels[1:] + levels[:-1]) / 2
    found = _assess(repeats, bands, sheet.items.sampling, bars)
    if len(repeats) > 1 and np.count_nonzero(~np.isnan(repeats), axis=0).max(initial=0) < 2:
        words = "It was asked again, but no item has two verdicts. Get its verdicts on the repeats."
        return replace(
            found, headline="left its repeats unscored", explanation=words, obscured=True
        )
    return found


def _steps(scores: Floats) -> Floats:
    """Whole numbers, halves or quarters; tenths for a continuous score, such as one from 0 to 1."""
    used = Labels(scores).used()
    step = labels.step_of(used) or (0.1 if used[-1] - used[0] < 2 else 1)
    return np.floor((scores / step).round(9) + 0.5)


def _assess(
    scores: Floats, bands: Iterable[float] | None, how: Sampling, bars: Thresholds
) -> Finding:
    banded = _steps(scores) if bands is None else np.digitize(scores, sorted(bands))
    banded = np.where(np.isnan(scores), np.nan, banded)
    repeated = int(((~np.isnan(scores)).sum(axis=0) > 1).sum())
    if repeated < 2:
        return Finding.not_run("repeatability", "Run the judge at least twice on the same items.")
    same = np.array([1 - np.sign(np.abs(one - other)) for one, other in combinations(banded, 2)])
    share = how.alone.share(same)
    if isinstance(share, CannotCheck):
        return Finding.not_run("repeatability", share.reason)
    target = bars.min_repeatability
    explanation = (
        f"The share of repeats in the same score band is {share.text(percent=True)}. "
        f"The target is {percent(target)}."
    )
    if round(share.value, 9) < target:
        verdict, headline = Verdict.FAIL, "changes its score from run to run"
    elif share.low < target:
        verdict, headline = Verdict.PROVISIONAL, "seems steady from run to run"
    else:
        verdict, headline = Verdict.PASS, "is steady from run to run"
    return Finding("repeatability", verdict, headline, explanation, share, {"runs": len(scores)})
