"""Does mending a judge with no model call help, on labels that the fit never saw?

    python -m benchmarks.tuner DATA [--splits N] [--draws N]

DATA holds a folder for each data set, with ratings.csv and items.csv.
"""

import csv
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from assay import stats
from assay.judge import blend
from assay.judge.blend import Targets
from assay.judge.looks import lowest
from assay.judge.side_by_side import Panel, Sampling, SideBySide
from assay.labels import Floats, Scale, row_mean
from assay.results import Estimate
from assay.scale_kinds import PAIR, SCALE
from assay.splits import Split, split
from assay.stats.votes import Slots

LABELS = 100
KINDS = {"summeval": SCALE, "hanna": SCALE, "docstrings": SCALE, "pandalm": PAIR, "llmbar": PAIR}
SCALES = {
    SCALE: Scale.of_numbers((1, 2, 3, 4, 5), "quadratic"),
    PAIR: Scale.of_numbers((0, 1, 2)),
}
#: Judges by items, people's panel, and their labels as a fit reads them.
Criterion = tuple[Floats, Panel, Targets]


def criteria(folder: Path, kind: str) -> Iterator[Criterion]:
    """A pair is taken in its first order. Groups too few to resample are slices, so items stand."""
    with (folder / "items.csv").open(encoding="utf-8") as file:
        group_of = {row["item"]: row["group"] for row in csv.DictReader(file)}
    place = {item: at for at, item in enumerate(group_of)}
    groups = np.unique(list(group_of.values()), return_inverse=True)[1]
    groups = groups if groups.max() >= 10 else np.arange(len(place))
    found: dict[str, dict[tuple[str, ...], Floats]] = defaultdict(dict)
    with (folder / "ratings.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            who = row["rater_kind"], row["rater"], row.get("prompt", "")
            raters = found[row.get("criterion", "")]
            if who not in raters:
                raters[who] = np.full(len(place), np.nan)
            if row["value"] and float(row["value"]) >= 0 and row.get("order") != "ba":
                raters[who][place[row["item"]]] = float(row["value"])
    for raters in found.values():
        people, said = (
            np.array([values for who, values in raters.items() if who[0] == side])
            for side in ("human", "judge")
        )
        panel = Panel(people, SCALES[kind])
        mean = row_mean(blend.merits(people, kind))
        if len(said):
            weights = np.ones(len(place))
            yield said, panel, Targets(kind, panel.scale, mean, panel.consensus, weights, groups)


def trial(criterion: Criterion, seed: int) -> tuple[float, float, bool]:
    """Held-out kappa before and after, and whether `assay tune-judge` would claim the gain."""
    said, panel, people = criterion
    sides = split(people.groups, people.mean, seed=seed)
    assert isinstance(sides, Split)
    development, test = sides.masks(people.groups)
    rated = np.flatnonzero(development & panel.rated)
    seen = np.random.default_rng(seed).permutation(rated)[:LABELS]
    said = said[np.argsort([-people[seen].kappa(row[seen]) for row in said], kind="stable")]
    merits = blend.merits(said, people.kind)
    options = blend.options(merits[:, seen], people[seen], said[0, seen])
    best = options[blend.chosen([option.kappa for option in options])].blend
    sampling = Sampling(people.groups[test], resamples=0)
    before, after = (
        SideBySide(Slots.each(v[test]), np.isnan(v[test]) * 1.0, panel.take(test), sampling, False)
        for v in (said[0], best.verdicts(merits) if best else said[0])
    )
    gain = after.less(before) if best else None
    values = [k.value if isinstance(k := side.seen, Estimate) else 0 for side in (before, after)]
    return values[0], values[1], isinstance(gain, Estimate) and lowest(gain, 1) > 0


def on_noise(criterion: Criterion, seed: int) -> bool:
    """The judges' real scores, dealt to the wrong items, so that no blend can truly gain."""
    said, panel, people = criterion
    shuffled = said[:, np.random.default_rng([1, seed]).permutation(said.shape[1])]
    return trial((shuffled, panel, people), seed)[2]


def worth(criterion: Criterion, draws: int) -> tuple[float, float, float]:
    """People alone over people with the panel, in squared error and in squared interval width.

    Then how often the panel's interval covers the truth.
    """
    said, _, people = criterion
    merits, truth = blend.merits(said, people.kind), people.mean.mean()
    ends, size = (1, 5) if people.kind == SCALE else (0, 1), said.shape[1]
    rows = []
    for seed in range(draws):
        drawn = np.random.default_rng([2, seed]).permutation(size) < LABELS
        human = np.where(drawn, people.mean, np.nan)
        scores = blend.cross_fitted(merits, replace(people, mean=human)).clip(*ends)
        found = stats.correction(human, scores, scale=ends, resamples=0)
        assert isinstance(found, stats.Correction)
        both = found.human_only, found.corrected
        rows.append(
            [
                [(e.value - truth) ** 2, (e.high - e.low) ** 2, e.low <= truth <= e.high]
                for e in both
            ]
        )
    alone, helped = np.mean(rows, axis=0)
    return alone[0] / helped[0], alone[1] / helped[1], helped[2]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--splits", type=int, default=25)
    parser.add_argument("--draws", type=int, default=2000)
    options = parser.parse_args()
    false_gains: list[bool] = []
    for name, kind in KINDS.items():
        found = list(criteria(options.data / name, kind))
        trials = np.array([[trial(c, seed) for seed in range(options.splits)] for c in found])
        before, after, claimed = trials.mean(axis=(0, 1))
        by_split = (trials[..., 1] - trials[..., 0]).mean(axis=0)
        print(
            f"{name}: kappa {before:.3f} to {after:.3f}, gain {after - before:+.3f} (splits from "
            f"{by_split.min():+.3f} to {by_split.max():+.3f}); claimed in {claimed:.0%} of "
            f"{trials[..., 0].size} trials"
        )
        false_gains += [on_noise(c, seed) for c in found for seed in range(options.splits)]
        if name in ("summeval", "pandalm"):
            by_error, by_width, covered = np.mean([worth(c, options.draws) for c in found], axis=0)
            draws = options.draws * len(found)
            print(f"  a rating is worth {by_error:.2f} by error and {by_width:.2f} by interval")
            print(f"  coverage {covered:.1%} in {draws:,} draws")
    print(f"noise: a gain claimed in {np.mean(false_gains):.1%} of {len(false_gains)} trials")


if __name__ == "__main__":
    main()
