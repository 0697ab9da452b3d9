"""How often a comparison claims a gap among equal systems, and how often its intervals cover.

Run as `python -m benchmarks.compare`. All data here are simulated.
"""

import argparse
import math
from collections.abc import Callable

import numpy as np
from scipy.special import expit

from assay import stats
from assay.results import Estimate
from assay.stats.anytime import ALPHA, boundary
from assay.stats.paired import Gaps, all_pairs_alpha

Array = np.ndarray
Random = np.random.Generator
SYSTEMS = (2, 3, 5, 12)
PER_GROUP = 5
#: From a latent quality to a value, and the width of the values' scale.
KINDS: dict[str, tuple[Callable[[Array], Array], float]] = {
    "pass or fail": (lambda x: (x > 0) * 1.0, 1),
    "1 to 5": (lambda x: np.clip(np.round(x + 3.5), 1, 5), 4),
    "continuous": (expit, 1),
    "grouped": (lambda x: (x > 0) * 1.0, 1),
}


def world(rng: Random, kind: str, skills: Array, items: int, times: int) -> Array:
    """Values by replication, system and item. A grouped world has `items` groups."""
    shape = times, len(skills), items
    latent = rng.normal(size=(times, 1, items)) + skills[:, None]
    if kind == "grouped":
        latent = np.repeat(latent + 0.7 * rng.normal(size=shape), PER_GROUP, axis=2)
    return KINDS[kind][0](latent + rng.normal(size=(*shape[:2], latent.shape[2])))


def gaps(kind: str, differences: Array) -> Gaps:
    starts = np.arange(0, differences.shape[1], PER_GROUP) if kind == "grouped" else None
    return Gaps.of(differences, KINDS[kind][1], starts)


def false_claims(rng: Random, kind: str, systems: int, items: int, times: int) -> float:
    """The share of comparisons of equal systems in which any pair is settled."""
    values, claimed = world(rng, kind, np.zeros(systems), items, times), np.zeros(times, bool)
    for a, b in zip(*np.triu_indices(systems, 1), strict=True):
        low, high = gaps(kind, values[:, a] - values[:, b]).tested(all_pairs_alpha(systems))
        claimed |= (low > 0) | (high < 0)
    return float(claimed.mean())


def coverage(rng: Random, kind: str, items: int, times: int) -> list[float]:
    """Of a score, and of a difference before and after the exact test, for two systems."""
    skills = np.array([0.6, 0.0])
    truth = world(rng, kind, skills, 400_000, 1)[0].mean(axis=1)
    values = world(rng, kind, skills, items, times)
    found, gap = gaps(kind, values[:, 0] - values[:, 1]), truth[0] - truth[1]
    size = values.shape[2]
    groups = np.tile(np.arange(size) // PER_GROUP, 2) if kind == "grouped" else None
    names, cases = np.repeat(["a", "b"], size), np.tile(np.arange(size), 2)
    scores = [
        stats.compare_systems(names, cases, each.ravel(), groups)["a"].score
        for each in values[: times // 4]
    ]
    ends = found.interval(), found.tested()
    return [
        covered(scores, truth[0]),
        *(float(np.mean((low <= gap) & (gap <= high))) for low, high in ends),
    ]


def covered(estimates: list[stats.Result], truth: float) -> float:
    return float(np.mean([isinstance(e, Estimate) and e.low <= truth <= e.high for e in estimates]))


def votes(rng: Random, logs: Array, prompts: int, taste: float) -> stats.Comparison:
    """Each prompt has five votes for each system, a fifth of them ties, and its own favourites."""
    size = len(logs)
    prompt = np.repeat(np.arange(prompts), 5 * size)
    a = rng.integers(size, size=len(prompt))
    b = (a + rng.integers(1, size, size=len(prompt))) % size
    local = logs + taste * rng.normal(size=(prompts, size))
    won = rng.random(len(prompt)) < expit(local[prompt, a] - local[prompt, b])
    winner = np.where(rng.random(len(a)) < 0.2, 0.5, won)
    return stats.bradley_terry(a, b, winner, prompt, baseline="0")


def claims_over_looks(rng: Random, rates: Array, looks: int, times: int) -> float:
    """The share of scoreboards that ever say "more than noise", looked at after every round."""
    systems, runs = len(rates), np.arange(1, looks + 1)
    passes = (rng.random((times, systems, looks)) < rates[:, None]).cumsum(axis=2)
    bars = np.array([boundary(n / 2, ALPHA / math.comb(systems, 2)) for n in runs])
    claimed = np.zeros(times, bool)
    for a, b in zip(*np.triu_indices(systems, 1), strict=True):
        x, y = passes[:, a], passes[:, b]
        # Only a look that gets past the boundary can be a claim. The real function decides those.
        near = (x - y) ** 2 > 0.99 * bars**2 * (x + y) * (1 - (x + y) / (2 * runs))
        for time, look in zip(*np.nonzero(near), strict=True):
            claimed[time] = claimed[time] or _exceeds(
                x[time, look], y[time, look], look + 1, systems
            )
    return float(claimed.mean())


def following_advice(rng: Random, rates: Array, start: int) -> tuple[bool, bool] | None:
    """Run as many more as advised: whether that settled it at once, and within five rounds."""
    passes, runs, outcomes = rng.binomial(start, rates), start, []
    for _ in range(5):
        gap = stats.compare_rates(passes[0], runs, passes[1], runs)
        if not (isinstance(gap, stats.RateGap) and gap.more_runs and runs < 10**9):
            break
        passes, runs = passes + rng.binomial(gap.more_runs, rates), runs + gap.more_runs
        outcomes.append(_exceeds(passes[0], passes[1], runs, 2))
    return (outcomes[0], outcomes[-1]) if outcomes else None


def more_items_come_true(rng: Random, items: int, times: int) -> float:
    """Draw the advised items from those already seen, so that the gap is as it looked."""
    values, settled = world(rng, "pass or fail", np.array([0.4, 0.0]), items, times), []
    seen = values[:, 0] - values[:, 1]
    found = gaps("pass or fail", seen)
    low, high = found.tested()
    for row in np.flatnonzero((low <= 0) & (high >= 0)).tolist():
        if more := found.more_items(row, ALPHA):
            grown = np.append(seen[row], rng.choice(seen[row], more))
            (lower,), (upper,) = gaps("pass or fail", grown[None]).tested()
            settled.append(lower > 0 or upper < 0)
    return float(np.mean(settled))


def _claims(found: stats.Comparison) -> bool:
    return not all(standing.could_be_best for standing in found.systems)


def _exceeds(a: int, b: int, runs: int, systems: int) -> bool:
    gap = stats.compare_rates(a, runs, b, runs, models=systems)
    return isinstance(gap, stats.RateGap) and gap.exceeds_noise


def show(label: str, *shares: float) -> None:
    print(f"  {label:<34}", *(f"{share:6.1%}" for share in shares), flush=True)


def on_results(rng: Random, times: int) -> None:
    print(f"False claims at one look, among {SYSTEMS} equal systems")
    for kind in KINDS:
        for items in (20, 100):
            shares = (false_claims(rng, kind, k, items, times) for k in SYSTEMS)
            show(f"{kind}, {items}", *shares)
    print("Coverage: score, uncorrected difference, difference")
    for kind in KINDS:
        for items in (20, 50, 200):
            show(f"{kind}, {items}", *coverage(rng, kind, items, times))
    show("More items settle it", *(more_items_come_true(rng, n, times // 4) for n in (20, 100)))


def on_votes(rng: Random, times: int) -> None:
    print(f"Votes: false claims among {SYSTEMS}; coverage of a strength, and of a difference")
    logs = np.linspace(0.8, -0.8, 5)
    huge = votes(rng, logs, 40_000, 0.7)
    best, middle = (getattr(huge[name].score, "value", math.nan) for name in ("0", "2"))
    for prompts in (8, 20, 50):
        claims = [
            float(np.mean([_claims(votes(rng, np.zeros(k), prompts, 0.7)) for _ in range(times)]))
            for k in SYSTEMS
        ]
        found = [votes(rng, logs, prompts, 0.7) for _ in range(times)]
        pairs = [d for each in found for d in each.differences if d.system == "2"]
        covers = covered([each["0"].score for each in found], best)
        show(
            f"{prompts} prompts",
            *claims,
            covers,
            covered([d.uncorrected for d in pairs], middle - best),
        )


def lone_pair(rng: Random, times: int) -> None:
    """No correction makes this case cautious, so it is measured more closely."""
    claims = [_claims(votes(rng, np.zeros(2), 50, 0.7)) for _ in range(times)]
    show("2 systems, 50 prompts", float(np.mean(claims)))


def on_scoreboards(rng: Random, times: int) -> None:
    print(f"False claims over 500 looks, among {SYSTEMS} equal models")
    for rate in (0.5, 0.8, 0.95):
        shares = (claims_over_looks(rng, np.full(k, rate), 500, times) for k in SYSTEMS)
        show(f"pass rate {rate}", *shares)
    print("Following the advice: settles unequal models at once; ever settles equal ones")
    for start in (1, 5, 20):
        unequal = [following_advice(rng, rng.random(2), start) for _ in range(times // 2)]
        equal = [following_advice(rng, np.full(2, 0.5), start) for _ in range(times // 2)]
        show(
            f"from {start} runs each",
            float(np.mean([each[0] for each in unequal if each])),
            float(np.mean([each[1] for each in equal if each])),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=4000, help="replications")
    times = parser.parse_args().times
    on_results(np.random.default_rng(0), times)
    on_scoreboards(np.random.default_rng(1), times // 2)
    on_votes(np.random.default_rng(2), times // 10)
    lone_pair(np.random.default_rng(3), times)


if __name__ == "__main__":
    main()
