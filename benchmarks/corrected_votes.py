"""Do a judge's votes, corrected by people's sample, hold people's strengths?

Run as `python -m benchmarks.corrected_votes`. It simulates biased judges, then subsamples the votes
that people gave on LLMFAO, where that is at hand.
"""

import argparse
import csv
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from assay.comparison import Comparison, Votes, compare
from assay.errors import InputError
from assay.results import Estimate
from benchmarks import coverage_data

#: Log strengths, the judge's favour to the last system, pairs, pairs rated, pairs in a group.
CASES = {
    "4 systems, 60 of 1,000 rated": ((0.6, 0.2, 0, -0.4), 0.4, 1000, 60, 1),
    "4 systems, 200 of 1,000 rated": ((0.6, 0.2, 0, -0.4), 0.4, 1000, 200, 1),
    "the same, in 40 groups": ((0.6, 0.2, 0, -0.4), 0.4, 1000, 200, 25),
    "2 equal systems, 30 of 500 rated": ((0, 0), 0.2, 500, 30, 1),
}
Case = tuple[tuple[float, ...], float, int, int, int]


def simulate(rng: np.random.Generator, case: Case) -> tuple[Votes, dict[str, float]]:
    """A judge that follows people nine times in ten, but often hands the last system a win."""
    logs, favour, pairs, rated, per_group = case
    size, groups = len(logs), np.arange(pairs) // per_group
    first = rng.integers(size, size=pairs)
    second = (first + rng.integers(1, size, size=pairs)) % size
    # Within a group, each system's luck is partly shared. A pair's own chance is unchanged.
    shared = rng.gumbel(size=(pairs, size))[groups]
    luck = np.where(rng.random((pairs, 1)) < 0.5, shared, rng.gumbel(size=(pairs, size))) + logs
    human = luck[np.arange(pairs), first] > luck[np.arange(pairs), second]
    said = human ^ (rng.random(pairs) < 0.1)
    is_favoured = (rng.random(pairs) < favour) & (np.maximum(first, second) == size - 1)
    winners = np.where(np.where(is_favoured, first > second, said), "A", "B")
    sample = np.where(rng.permutation(pairs) < rated, human, np.nan)
    truth = np.exp(logs) / np.exp(logs).sum()
    votes = Votes(first, second, winners, groups, human=sample)
    return votes, {str(system): strength for system, strength in enumerate(truth.tolist())}


def held(found: Comparison, truth: dict[str, float]) -> tuple[float, float]:
    """The share of strengths whose interval holds the truth, and their mean width."""
    scores = [(s.score, truth[s.system]) for s in found.systems if isinstance(s.score, Estimate)]
    covered = np.mean([score.low <= true <= score.high for score, true in scores])
    return float(covered), float(np.mean([score.high - score.low for score, _ in scores]))


def report(name: str, trials: Iterable[tuple[Votes, dict[str, float]]]) -> None:
    rows, refused = [], 0
    for votes, truth in trials:
        human = np.asarray(votes.human)
        rated = ~np.isnan(human)
        columns = (votes.system, votes.system_b, np.round(2 * human) / 2, votes.groups)
        people = Votes(*(np.asarray(column)[rated] for column in columns))
        try:
            sources = votes, replace(votes, human=None), people
            rows.append([held(compare(source), truth) for source in sources])
        except InputError:
            refused += 1
    (corrected, width), (alone, _), (_, plain) = np.mean(rows, axis=0)
    print(f"{name:36}{corrected:10.1%}{alone:13.1%}{width / plain:8.2f}{refused:9}", flush=True)


def llmfao(folder: Path, judge: str, rated: int, draws: int) -> None:
    """The truth is the ranking by one person's vote on each of the pairs."""
    shares = {"left": 1.0, "right": 0.0, "tie": 0.5}
    with (folder / "votes.csv").open(encoding="utf-8") as file:
        pairs = {row["pair"]: row for row in csv.DictReader(file)}
    with (folder / "judges.csv").open(encoding="utf-8") as file:
        picks = {
            row["pair"]: row["winner"] for row in csv.DictReader(file) if row["judge"] == judge
        }
    items = list(pairs.values())
    first, second, groups = ([row[name] for row in items] for name in ("left", "right", "prompt"))
    human = np.array([shares[row["winner"]] for row in items])
    said = np.array([shares.get(picks.get(pair, ""), np.nan) for pair in pairs])
    whole = compare(Votes(first, second, human, groups)).systems
    truth = {s.system: s.score.value for s in whole if isinstance(s.score, Estimate)}
    rng = np.random.default_rng(0)
    samples = (np.where(rng.permutation(len(items)) < rated, human, np.nan) for _ in range(draws))
    trials = ((Votes(first, second, said, groups, human=sample), truth) for sample in samples)
    report(f"LLMFAO, {rated:,} of {len(items):,} rated", trials)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=300)
    parser.add_argument("--data", type=Path, default=coverage_data.FOLDER)
    options = parser.parse_args()
    print(f"{'Strengths covered':36} corrected  uncorrected   width  refused")
    for name, case in CASES.items():
        rng = np.random.default_rng(0)
        report(name, (simulate(rng, case) for _ in range(options.simulations)))
    if (options.data / "llmfao").is_dir():
        llmfao(options.data / "llmfao", "gpt-4", 1000, options.simulations // 10)
    print("Width is that of the corrected intervals, over that of people's sample alone.")


if __name__ == "__main__":
    main()
