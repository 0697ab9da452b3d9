"""Assay's intervals beside SciPy's on simulated ratings, and a million ratings on their own.

Run as `python -m benchmarks.stats_speed`.
"""

import argparse
import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.stats

from assay import stats

ITEMS, RESAMPLES, PER_GROUP = 10_000, 2000, 8
LEVELS = np.arange(1, 6)
Array = np.ndarray
Peer = Callable[..., Any]


def on_scale(scores: Array) -> Array:
    return np.clip(np.round(scores + 3), 1, 5)


def simulate(items: int, raters: int) -> tuple[Array, Array]:
    """Continuous scores, raters by items, and each item's group."""
    generator = np.random.default_rng(0)
    groups = np.arange(items) // PER_GROUP
    quality = 0.7 * generator.normal(size=items)[groups] + 0.7 * generator.normal(size=items)
    return quality + 0.7 * generator.normal(size=(raters, items)), groups


def seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    """The least processor time of some runs, which other programs disturb less than the clock."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def peer_spearman(x: Array, y: Array, axis: int = -1) -> Any:
    ranks = (scipy.stats.rankdata(side, axis=axis) for side in (x, y))
    return scipy.stats.pearsonr(*ranks, axis=axis).statistic


def peer_kendall(x: Array, y: Array, axis: int = -1) -> Any:
    if x.ndim == 1:
        return scipy.stats.kendalltau(x, y).statistic
    return np.array([peer_kendall(*pair) for pair in zip(x, y, strict=True)])


def peer_kappa(x: Array, y: Array, axis: int = -1) -> Any:
    """Quadratic kappa. SciPy has none, so this is the shortest vectorised form."""
    expected = x.var(axis) + y.var(axis) + (x.mean(axis) - y.mean(axis)) ** 2
    return 1 - ((x - y) ** 2).mean(axis) / expected


def peer_alpha(*raters: Array, axis: int = -1) -> Any:
    """Interval alpha without gaps, likewise."""
    ratings = np.stack(raters)
    return 1 - ratings.var(0, ddof=1).mean(axis) / ratings.var((0, axis), ddof=1)


def vectorised(peer: Peer, scores: Array) -> tuple[float, float]:
    return scipy.stats.bootstrap(
        tuple(scores),
        peer,
        paired=True,
        vectorized=True,
        n_resamples=RESAMPLES,
        batch=200,
        method="percentile",
        rng=0,
    ).confidence_interval


def looped(peer: Peer, scores: Array, groups: Array) -> tuple[float, float]:
    generator = np.random.default_rng(0)
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    values = []
    for _ in range(RESAMPLES):
        drawn = generator.integers(len(members), size=len(members))
        rows = np.concatenate([members[group] for group in drawn])
        values.append(peer(*scores.take(rows, axis=1)))
    low, high = np.quantile(values, [0.025, 0.975])
    return low, high


def race(name: str, ours: Callable[[], Any], theirs: Callable[[], Any], target: int) -> None:
    found = []
    peer_time, our_time = seconds(lambda: found.extend(theirs())), seconds(ours, repeats=5)
    result, ratio = ours(), peer_time / our_time
    gap = max(abs(result.low - found[0]), abs(result.high - found[1]))
    if gap > 0.1 * (result.high - result.low):
        sys.exit(f"{name}: the intervals differ, {result} against {found}.")
    verdict = f"target {target}x: {'met' if ratio >= target else 'MISSED'}"
    print(f"{name:34}{our_time * 1000:7.1f} ms{peer_time:7.2f} s{ratio:7.0f}x  {verdict}")


def beside_scipy() -> None:
    continuous, groups = simulate(ITEMS, 3)
    contests: dict[str, tuple[Callable[..., Any], Peer, int]] = {
        "spearman": (lambda s, **options: stats.spearman(*s, **options), peer_spearman, 2),
        "kendall": (lambda s, **options: stats.kendall(*s, **options), peer_kendall, 2),
        "kappa": (
            lambda s, **options: stats.kappa(s[0], s[1], "quadratic", **options),
            peer_kappa,
            2,
        ),
        "alpha": (stats.alpha, peer_alpha, 3),
    }
    print(f"{ITEMS:,} items, {RESAMPLES:,} resamples{'Assay':>17}{'SciPy':>9}")
    for name, (ours, peer, raters) in contests.items():
        for kind, table, target in (
            ("scale", on_scale(continuous), 200),
            ("continuous", continuous, 8),
        ):
            if name == "kappa" and kind == "continuous":
                continue
            scores = table[:raters]
            race(
                f"{name}, {kind}", partial(ours, scores), partial(vectorised, peer, scores), target
            )
            race(
                f"{name}, {kind}, grouped",
                partial(ours, scores, groups=groups),
                partial(looped, peer, scores, groups),
                50,
            )


def calibrate(people: Array, judges: Array, groups: Array | None) -> None:
    """All the statistics that a study's calibration asks for."""
    mean, median = stats.human_mean(people), stats.human_median(people)
    systems = np.arange(len(mean)) % PER_GROUP
    results: list[Any] = [
        stats.alpha(people, groups=groups),
        stats.human_ceiling(people, groups=groups),
        stats.human_ceiling(people, "kappa", weights="quadratic", groups=groups),
        stats.difference(judges[0], judges[1], mean, groups=groups),
    ]
    for judge in judges:
        rounded = on_scale(judge - 3)
        results += [
            stats.agreement(rounded, median, "quadratic", scale=LEVELS, groups=groups),
            stats.alt_test(judge, people, groups=groups),
            stats.correction(np.where(systems == 0, mean, np.nan), judge, groups=groups),
        ]
        for correlate in (stats.spearman, stats.kendall):
            results.append(correlate(judge, mean, groups=groups))
            results.append(correlate(judge, mean, per="system", systems=systems, groups=groups))
            if groups is not None:
                results.append(correlate(judge, mean, per="group", groups=groups))
    if refusals := [result for result in results if isinstance(result, stats.CannotCheck)]:
        sys.exit(f"A statistic was not computed: {refusals[0]}")


def million() -> None:
    scores, groups = simulate(200_000, 5)
    print("A million ratings (200,000 items, 3 people, 2 judges); target 10 s and 1,000 MB")
    for kind, judges in (("scale", on_scale(scores[3:])), ("continuous", scores[3:] + 3)):
        for name, grouping in (("no", None), ("25,000", groups), ("50", groups % 50)):
            taken = seconds(partial(calibrate, on_scale(scores[:3]), judges, grouping))
            print(f"{f'{kind} judges, {name} groups':34}{taken:7.1f} s")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"{'peak memory':34}{peak / (1e6 if sys.platform == 'darwin' else 1e3):7.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["million", "scipy"])
    only = parser.parse_args().only
    if only != "scipy":
        million()  # First, so that SciPy's resamples do not set the peak memory.
    if only != "million":
        beside_scipy()


if __name__ == "__main__":
    main()
