"""How often each kind of 95% interval holds the truth, in simulated studies of 50 groups.

Run as `python -m benchmarks.stats_coverage`. The truth is the same statistic over 100,000 groups.
Public data sets are subsampled too, where they are at hand, and are then their own truth.
"""

import argparse
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from assay import judge, stats
from benchmarks import coverage_data

GROUPS, PER_GROUP, SYSTEMS = 50, 8, 12
TRUE_GROUPS = 100_000
TARGET = (0.92, 0.98)
SCALE = (1, 2, 3, 4, 5)
Array = np.ndarray


@dataclass(frozen=True)
class Study:
    """Simulated ratings. A task moves both its outputs' quality and each rater's error."""

    score: Array  # One judge, continuous.
    judge: Array  # The same judge, 1 to 5.
    rival: Array
    people: Array  # Three people, 1 to 5, with gaps but for the first.
    systems: Array
    luck: Array  # Uniform draws that decide which items are sampled.
    options: dict[str, Any]

    @property
    def human(self) -> Array:
        return self.people[0]

    @property
    def mean(self) -> Array:
        return stats.human_mean(self.people)

    def drawn(self, values: Array, chances: Array | float) -> Array:
        return np.where(self.luck < chances, values, np.nan)

    @property
    def chances(self) -> Array:
        """A sample that favours the judge's failures."""
        return np.where(self.judge < 3, 0.6, 0.25)


def simulate(seed: int, groups: int, size: int) -> Study:
    generator = np.random.default_rng(seed)
    group, systems = np.divmod(np.arange(groups * size), size)
    effects = generator.normal(size=(6, groups))[:, group] + generator.normal(size=(6, len(group)))
    # Systems differ in quality, and the judge has its own taste in them.
    merit, taste = np.random.default_rng(0).normal(size=(2, size)) * 0.4 * (size > 1)
    quality = 0.7 * effects[0] + merit[systems]
    scores = 3 + quality + np.array([0.5, 0.7, 0.45, 0.45, 0.45])[:, None] * effects[1:]
    scores[0] += 0.3 + taste[systems]
    ratings = np.clip(np.round(scores), 1, 5)
    ratings[3:][generator.random((2, len(group))) < 0.15] = np.nan
    luck = generator.random(len(group))
    options = {"groups": group if size > 1 else None, "seed": seed}
    return Study(scores[0], ratings[0], ratings[1], ratings[2:], systems, luck, options)


Statistic = Callable[[Study], Any]


def difference(name: str) -> Statistic:
    return lambda s: stats.difference(s.judge, s.rival, s.human, name, **s.options)


def ceiling(name: str) -> Statistic:
    return lambda s: stats.human_ceiling(s.people, name, **s.options)


def alpha(level: str) -> Statistic:
    return lambda s: stats.alpha(s.people, level, **s.options)


def kappa(weights: str | None) -> Statistic:
    return lambda s: stats.kappa(s.judge, s.human, weights, scale=SCALE, **s.options)


def with_ties(passing: bool) -> Statistic:
    """The audit's kappa against two people, who often tie."""

    def statistic(s: Study) -> Any:
        model, people = s.judge, s.people[:2]
        if passing:
            model, people = model > 3, np.where(np.isnan(people), np.nan, people > 3)
        return judge.check(model, people, **s.options).estimate

    return statistic


def partly_judged(share: float) -> Statistic:
    """The judge scored what people rated, and this share of the other items."""

    def statistic(s: Study) -> Any:
        judged = (s.luck < 0.05) | (s.luck * 1000 % 1 < share)
        return stats.corrected_mean(s.drawn(s.human, 0.05), np.where(judged, s.score, np.nan))

    return statistic


def one_pass(statistic: Statistic) -> Statistic:
    return lambda s: statistic(replace(s, options=s.options | {"resamples": 0}))


def counts(passes: Array) -> tuple[int, int]:
    return int(passes.sum()), len(passes)


ANY_DESIGN: dict[str, Statistic] = {
    "spearman, scale": lambda s: stats.spearman(s.judge, s.mean, **s.options),
    "spearman, continuous": lambda s: stats.spearman(s.score, s.mean, **s.options),
    "kendall, scale": lambda s: stats.kendall(s.judge, s.mean, **s.options),
    "kendall, continuous": lambda s: stats.kendall(s.score, s.mean, **s.options),
    "kappa, pass or fail": lambda s: stats.kappa(s.judge > 3, s.human > 3, **s.options),
    **{f"kappa, {weights or 'plain'}": kappa(weights) for weights in (None, "linear", "quadratic")},
    **{f"alpha, {level}": alpha(level) for level in ("nominal", "ordinal", "interval")},
    "kappa, people tie on a scale": with_ties(passing=False),
    "kappa, people tie on a pass": with_ties(passing=True),
    "mean": lambda s: stats.mean(s.mean, **s.options),
    "mean, continuous": lambda s: stats.mean(s.score, **s.options),
    "share": lambda s: stats.share(s.human > 3, **s.options),
    "accuracy": lambda s: stats.accuracy(s.judge, s.human, **s.options),
    **{f"ceiling, {n}": ceiling(n) for n in ("spearman", "kendall", "kappa", "accuracy")},
    **{f"difference, {n}": difference(n) for n in ("spearman", "kendall", "kappa", "accuracy")},
    "alt_test advantage": lambda s: getattr(
        test := stats.alt_test(s.judge, s.people, **s.options), "advantage", test
    ),
}
ANY_DESIGN |= {
    f"{name}, one pass": one_pass(ANY_DESIGN[name])
    for name in (
        "spearman, continuous",
        "kendall, continuous",
        "kappa, quadratic",
        "alpha, ordinal",
    )
}
GROUPED: dict[str, Statistic] = {
    "spearman, per group": lambda s: stats.spearman(s.judge, s.mean, per="group", **s.options),
    "kendall, per group": lambda s: stats.kendall(s.judge, s.mean, per="group", **s.options),
    "kappa, unequal chances": lambda s: stats.kappa(
        s.judge > 3, s.drawn(s.human > 3, s.chances), probabilities=s.chances, **s.options
    ),
    "mean, unequal chances": lambda s: stats.mean(
        s.drawn(s.human, s.chances), probabilities=s.chances, **s.options
    ),
    "corrected, unequal chances": lambda s: stats.corrected_mean(
        s.drawn(s.human > 2, s.chances), s.judge > 2, probabilities=s.chances, **s.options
    ),
    "corrected, scale": lambda s: stats.corrected_mean(s.drawn(s.human, 0.3), s.score, **s.options),
    "corrected, pass or fail": lambda s: stats.corrected_mean(
        s.drawn(s.human > 2, 0.3), s.judge > 2, **s.options
    ),
}
OVER_SYSTEMS: dict[str, Statistic] = {
    "spearman, per system": lambda s: stats.spearman(
        s.judge, s.mean, per="system", systems=s.systems, **s.options
    ),
    "kendall, per system": lambda s: stats.kendall(
        s.judge, s.mean, per="system", systems=s.systems, **s.options
    ),
}
RATES: dict[str, Statistic] = {
    "pass_rate": lambda s: stats.pass_rate(*counts(s.human > 3)),
    "pass_at_k, k = 3": lambda s: stats.pass_at_k(*counts(s.human > 3), 3),
    "pass_power_k, k = 3": lambda s: stats.pass_power_k(*counts(s.human > 2), 3),
}
PAIRED_RATES: dict[str, Statistic] = {
    "compare_rates": lambda s: getattr(
        stats.compare_rates(*counts(s.human[::2] > 2), *counts(s.human[1::2] > 3)), "gap", None
    ),
}
FIFTY_RATED: dict[str, Statistic] = {
    "corrected, scale": lambda s: stats.corrected_mean(s.drawn(s.human, 0.05), s.score),
    "corrected, pass or fail": lambda s: stats.corrected_mean(
        s.drawn(s.human > 2, 0.05), s.judge > 2
    ),
    "corrected, only rated judged": partly_judged(0),
    "corrected, 2% more judged": partly_judged(0.02),
    "corrected, 20% more judged": partly_judged(0.2),
    "corrected, judge blank if poor": lambda s: stats.corrected_mean(
        s.drawn(s.human, 0.05), np.where(s.rival < 3, np.nan, s.score)
    ),
    "corrected, crowded at the top": lambda s: stats.corrected_mean(
        s.drawn(np.minimum(2 * s.human, 5), 0.05), s.score, scale=SCALE
    ),
    "corrected, judge 95% right": lambda s: stats.corrected_mean(
        s.drawn((s.judge > 3) ^ (s.luck * 1000 % 1 < 0.05), 0.05), s.judge > 3
    ),
}
HARD: dict[str, Statistic] = {
    "kappa near 0.94": lambda s: stats.kappa(
        s.human > 3, (s.human > 3) ^ (s.luck < 0.027), **s.options
    ),
    "kappa, a class of 10%": lambda s: stats.kappa(s.judge > 4, s.human > 4, **s.options),
    "share near 0.97": lambda s: stats.share(s.luck < 0.97, **s.options),
}
FEW = {
    name: ANY_DESIGN[name]
    for name in ("spearman, scale", "kappa, quadratic", "alpha, interval", "mean")
}
FIVE = {name: ANY_DESIGN[name] for name in ("kappa, quadratic", "kappa, pass or fail", "mean")}

LARGE: dict[str, Statistic] = {
    name: ANY_DESIGN[name]
    for name in ("kendall, continuous", "kappa, pass or fail", "alpha, ordinal")
} | {
    "kappa, a class of 1%": lambda s: stats.kappa(
        s.score > 6.1, (s.score > 5.8) & (s.luck < 0.6), **s.options
    )
}

# A title, the statistics, groups, items per group, and whether the target applies.
DESIGNS = [
    (f"{GROUPS} groups of {PER_GROUP}", ANY_DESIGN | GROUPED, GROUPS, PER_GROUP, True),
    (f"{GROUPS} independent items", ANY_DESIGN | RATES, GROUPS, 1, True),
    (f"{GROUPS} groups, {SYSTEMS} systems", OVER_SYSTEMS, GROUPS, SYSTEMS, True),
    (f"{GROUPS} attempts by each of two models", PAIRED_RATES, 2 * GROUPS, 1, True),
    (f"1,000 items, about {GROUPS} rated", FIFTY_RATED, 1000, 1, True),
    (f"Hard cases: {GROUPS} independent items", HARD, GROUPS, 1, False),
    ("2,000 independent items", LARGE, 2000, 1, True),
    (f"Hard cases: 10 groups of {PER_GROUP}", FEW, 10, PER_GROUP, False),
    ("5 groups of 100", FIVE, 5, 100, True),
]


def coverage(statistic: Statistic, truth: float, studies: list[Study]) -> tuple[float, float]:
    """The share of intervals that hold the truth, and the share labelled rough."""
    found = [result for result in map(statistic, studies) if isinstance(result, stats.Estimate)]
    covered = sum(result.low <= truth <= result.high for result in found)
    return covered / len(found), sum(bool(result.rough) for result in found) / len(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1_000_000)
    parser.add_argument("--only", default="", help="run the cases whose name or title matches this")
    parser.add_argument(
        "--data", type=Path, default=coverage_data.FOLDER, help="the public data sets"
    )
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.simulations)
    print(f"{options.simulations:,} simulations; target {TARGET[0]:.0%} to {TARGET[1]:.0%}")
    for title, statistics, groups, size, targeted in DESIGNS:
        chosen = {
            name: each
            for name, each in statistics.items()
            if re.search(options.only, f"{name}: {title}")
        }
        if not chosen:
            continue
        print(f"\n{title:36}  truth  covered  rough")
        population = simulate(
            0, TRUE_GROUPS * PER_GROUP // (size if size in (1, 100) else PER_GROUP), size
        )
        studies = [simulate(seed, groups, size) for seed in seeds]
        for name, statistic in chosen.items():
            truth = statistic(population).value
            covered, rough = coverage(statistic, truth, studies)
            missed = "  MISSED" if targeted and not TARGET[0] <= covered <= TARGET[1] else ""
            print(f"{name:36}{truth:7.2f}{covered:9.1%}{rough:7.0%}{missed}", flush=True)
    subsample(options.data, seeds, options.only)


def subsample(folder: Path, seeds: range, only: str) -> None:
    """A data set is finite, which no interval credits, so only the target's lower end applies."""
    if not folder.is_dir():
        print(f"\n{folder} is missing, so no real data is subsampled. Give it with --data.")
        return
    print(f"\n{'Real data':58} covered  no answer")
    for name, trial in coverage_data.cases(folder):
        if re.search(only, name):
            drawn = [trial(np.random.default_rng(seed)) for seed in seeds]
            held = [e.low <= truth <= e.high for e, truth in drawn if isinstance(e, stats.Estimate)]
            covered, refused = np.mean(held), 1 - len(held) / len(drawn)
            missed = "  MISSED" * bool(covered < TARGET[0])
            print(f"{name:58}{covered:8.1%}{refused:11.1%}{missed}", flush=True)


if __name__ == "__main__":
    main()
