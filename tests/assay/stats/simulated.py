"""Seeded simulated ratings, and the calls that every statistic's tests share."""

import numpy as np
from hypothesis import settings

from assay import stats

seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def scores(seed, items, raters=5, per_group=1):
    """Continuous scores, raters by items, whose items share their group's quality and errors."""
    generator = np.random.default_rng(seed)
    noise = generator.normal(size=(2, raters + 1, items))
    effects = 0.7 * (noise[0] + noise[1][:, np.arange(items) // per_group])
    return 3 + effects[0] + 0.7 * effects[1:]


def on_scale(values):
    return np.clip(np.round(values), 1, 5)


def with_gaps(values, share=0.2, seed=0):
    return np.where(np.random.default_rng(seed).random(values.shape) < share, np.nan, values)


def width(estimate):
    return estimate.high - estimate.low


# Each takes five raters by items, on a scale from 1 to 5.
BOOTSTRAPPED = {
    "spearman": lambda r, **o: stats.spearman(r[0], r[1], **o),
    "kendall": lambda r, **o: stats.kendall(r[0], r[1], **o),
    "kappa": lambda r, **o: stats.kappa(r[0], r[1], **o),
    "linear kappa": lambda r, **o: stats.kappa(r[0], r[1], "linear", **o),
    "quadratic kappa": lambda r, **o: stats.kappa(r[0], r[1], "quadratic", **o),
    "nominal alpha": lambda r, **o: stats.alpha(r[:3], "nominal", **o),
    "ordinal alpha": lambda r, **o: stats.alpha(r[:3], "ordinal", **o),
    "interval alpha": lambda r, **o: stats.alpha(r[:3], "interval", **o),
    "spearman ceiling": lambda r, **o: stats.human_ceiling(r[:3], **o),
    "kappa ceiling": lambda r, **o: stats.human_ceiling(r[:3], "kappa", **o),
    "kendall difference": lambda r, **o: stats.difference(r[0], r[1], r[2], "kendall", **o),
    "kappa difference": lambda r, **o: stats.difference(r[0], r[1], r[2], "kappa", **o),
    "accuracy difference": lambda r, **o: stats.difference(r[0], r[1], r[2], "accuracy", **o),
}
EVERY = BOOTSTRAPPED | {
    "mean": lambda r, **o: stats.mean(r[0], **o),
    "share": lambda r, **o: stats.share(r[0] > 3, **o),
    "accuracy": lambda r, **o: stats.accuracy(r[0], r[1], **o),
    "accuracy ceiling": lambda r, **o: stats.human_ceiling(r[:3], "accuracy", **o),
    "advantage": lambda r, **o: getattr(
        test := stats.alt_test(r[0], r[1:], **o), "advantage", test
    ),
    "corrected mean": lambda r, **o: stats.corrected_mean(
        np.where(r[4] % 2 == 0, r[0], np.nan), r[1], **o
    ),
}
