"""Does the judge say the same thing twice?"""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np

from assay import stats
from assay.judge import labels
from assay.judge.comparison import Sampling, counting
from assay.judge.findings import Finding
from assay.judge.thresholds import Bars, Thresholds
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
    starts, such as (50, 80); without them each whole number, or each label, is a band.
    """
    bars, runs = Thresholds.of(thresholds), labels.read(repeats, "repeats")
    scores = runs.values if (numbers := runs.numbers()) is None else numbers
    banded = np.floor(scores + 0.5) if bands is None else np.digitize(scores, sorted(bands))
    banded = np.where(np.isnan(scores), np.nan, banded)
    repeated = int(((~np.isnan(scores)).sum(axis=0) > 1).sum())
    if repeated < 2:
        return Finding.not_run("repeatability", "Run the judge at least twice on the same items.")
    same = np.array([1 - np.sign(np.abs(one - other)) for one, other in combinations(banded, 2)])
    how = Sampling.of(same.shape[1], **sampling).stacked(same)
    share = counting(stats.share(same.ravel(), **how.unweighted), repeated)
    if isinstance(share, CannotCheck):
        return Finding.not_run("repeatability", share.reason)
    target = bars.min_repeatability
    explanation = (
        f"The share of repeats in the same score band is {share.text(percent=True)}. "
        f"The target is {target:.0%}."
    )
    if round(share.value, 9) < target:
        verdict, headline = Verdict.FAIL, "changes its score from run to run"
    elif share.low < target:
        verdict, headline = Verdict.PROVISIONAL, "seems steady from run to run"
    else:
        verdict, headline = Verdict.PASS, "is steady from run to run"
    return Finding("repeatability", verdict, headline, explanation, share, {"runs": len(scores)})
