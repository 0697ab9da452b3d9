"""Statistics that return an `Estimate` with its 95% interval and n, or `CannotCheck`.

Columns hold one entry per item, with None or NaN for a gap. These options are common:

- `groups`: each item's task, prompt or repository. Intervals resample groups, not items.
- `probabilities`: each item's probability of being drawn. Items are weighted by its inverse.
- `resamples`: the size of the bootstrap; 0 takes the interval from the influence function.
- `seed`: the same seed gives the same interval.

SciPy's parts are reached as `scipy.special.x`, which loads each on first use, so that commands
start quickly.
"""

from assay.results import CannotCheck, Estimate
from assay.stats.alternative import AltTest, alt_test
from assay.stats.anytime import Race, paired_evidence
from assay.stats.cohen import Agreement, agreement, kappa
from assay.stats.corrected import Correction, corrected_mean, correction
from assay.stats.correlation import kendall, spearman
from assay.stats.intervals import Result
from assay.stats.judge_references import difference, human_ceiling
from assay.stats.leaderboard.result import Comparison
from assay.stats.leaderboard.scores import compare_systems
from assay.stats.leaderboard.votes import bradley_terry
from assay.stats.means import accuracy, mean, share
from assay.stats.people import human_mean
from assay.stats.rates import RateGap, compare_rates, pass_at_k, pass_power_k, pass_rate
from assay.stats.reliability import alpha
from assay.stats.sample_size import ratings_for_kappa, ratings_for_mean, ratings_for_rate
from assay.stats.votes import human_majority, human_median

__all__ = [
    "Agreement",
    "AltTest",
    "CannotCheck",
    "Comparison",
    "Correction",
    "Estimate",
    "Race",
    "RateGap",
    "Result",
    "accuracy",
    "agreement",
    "alpha",
    "alt_test",
    "bradley_terry",
    "compare_rates",
    "compare_systems",
    "corrected_mean",
    "correction",
    "difference",
    "human_ceiling",
    "human_majority",
    "human_mean",
    "human_median",
    "kappa",
    "kendall",
    "mean",
    "paired_evidence",
    "pass_at_k",
    "pass_power_k",
    "pass_rate",
    "ratings_for_kappa",
    "ratings_for_mean",
    "ratings_for_rate",
    "share",
    "spearman",
]
