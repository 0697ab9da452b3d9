"""Whether a judge ranks systems as people do, which is not whether it agrees on each item."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from assay.errors import InputError
from assay.results import CannotCheck, Estimate
from assay.stats import strengths
from assay.stats.columns import Floats
from assay.stats.intervals import Result, Z, stretch
from assay.stats.leaderboard.ballots import ballots_of
from assay.stats.leaderboard.grid import grid_of
from assay.stats.leaderboard.sources import Results, Votes
from assay.stats.sample import FEW_GROUPS, FEW_IN_CLASS
from assay.stats.systems import FEWEST_SYSTEMS

RESAMPLES = 200
#: A rank correlation from here up is called ranking alike.
ALIKE = 0.7


@dataclass(frozen=True)
class RankAgreement:
    """Spearman's `correlation` of the two rankings, whose n counts systems, and who tops each."""

    correlation: Result
    people_leader: str | None = None
    judge_leader: str | None = None

    def text(self, judge: str = "The judge") -> str:
        found = self.correlation
        if isinstance(found, CannotCheck):
            return f"Whether {judge} ranks systems as people do cannot be checked. {found.reason}"
        verdict = "ranks" if found.low >= ALIKE else "may rank"
        if found.high < ALIKE:
            verdict = "does not rank"
        first = f"Both put {self.people_leader} first."
        if self.people_leader != self.judge_leader:
            first = f"It puts {self.judge_leader} first, and people {self.people_leader}."
        value, low, high = found.figures()
        return (
            f"{judge} {verdict} systems much as people do: the rank correlation is {value} "
            f"[{low}, {high}] over {found.n} systems. {first} That says nothing of single ratings."
        )

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"correlation": self.correlation.as_json(), "sentence": self.text()}

    def __str__(self) -> str:
        return self.text()


@dataclass(frozen=True)
class _Side:
    """`scores` gives each system's score, or NaN, from a weight for each cluster."""

    systems: list[str]
    clusters: list[str]
    scores: Callable[[Floats], Floats]


def rank_agreement(
    people: Results | Votes, judge: Results | Votes, *, seed: int = 0
) -> RankAgreement:
    """Correlate the judge's scores or strengths with people's, over the systems that both rank.

    The interval comes from drawing groups, or else items, again, the same ones for both sides.
    """
    sides = _side(people, "people"), _side(judge, "judge")
    if isinstance(sides[0], CannotCheck) or isinstance(sides[1], CannotCheck):
        return RankAgreement(next(side for side in sides if isinstance(side, CannotCheck)))
    ours, theirs = sides[0], sides[1]
    shared = sorted({*ours.systems} & {*theirs.systems})
    clusters = {name: i for i, name in enumerate(sorted({*ours.clusters, *theirs.clusters}))}
    lookups = [
        (side, np.array([clusters[name] for name in side.clusters], dtype=np.intp))
        for side in (ours, theirs)
    ]
    places = [[side.systems.index(name) for name in shared] for side in (ours, theirs)]

    def both(weights: Floats) -> Floats:
        pairs = zip(lookups, places, strict=True)
        return np.array([side.scores(weights[own])[at] for (side, own), at in pairs]).round(10)

    scores = both(np.ones(len(clusters)))
    known = ~np.isnan(scores).any(axis=0)
    value, n = _spearman(scores), int(known.sum())
    groups = min(len(ours.clusters), len(theirs.clusters))
    if n < FEWEST_SYSTEMS or groups < 2 or math.isnan(value):
        return RankAgreement(
            CannotCheck(
                f"Both sides must rank the same {FEWEST_SYSTEMS} or more systems, on more than "
                "one group, and not all alike. Add ratings."
            )
        )
    rng = np.random.default_rng(seed)
    # Weights, not draws (Rubin, 1981): no system ever drops out of a resample.
    drawn = [_spearman(both(rng.exponential(size=len(clusters)))) for _ in range(RESAMPLES)]
    # Noise lowers a rank correlation, so the distance is taken from the value, not their mean.
    error = math.sqrt(np.nanmean(np.square(np.array(drawn) - value)))
    reach = max(Z * stretch(groups) * error, 12 / (n * (n * n - 1)))  # Or two neighbours swapped.
    rough = f"It rests on only {groups} groups." if groups < FEW_GROUPS else ""
    rough = f"It ranks only {n} systems." if n < FEW_IN_CLASS else rough
    leaders = (shared[int(np.argmax(np.where(known, row, -np.inf)))] for row in scores)
    estimate = Estimate(value, value - reach, value + reach, n, rough).within(-1, 1)
    return RankAgreement(estimate, *leaders)


def _side(source: Results | Votes, who: str) -> _Side | CannotCheck:
    if isinstance(source, Results):
        return _scored(source)
    if not isinstance(source, Votes):
        raise InputError(f"{who} must be Results or Votes.")
    ballots = ballots_of(source)
    size, rows = len(ballots.systems), (ballots.first, ballots.second, ballots.share)
    if not len(ballots.share):
        return CannotCheck(f"There are no votes from the {who}.")
    wins = strengths.win_table(*rows, size, np.ones(len(ballots.share)))
    met = (wins + wins.T).any(axis=1)
    if len(set(strengths.fit(wins).pools[met])) > 1:
        return CannotCheck(f"In the votes from the {who}, some sets of systems never met.")

    def scores(weights: Floats) -> Floats:
        table = strengths.win_table(*rows, size, weights[ballots.groups])
        return np.where(met, strengths.fit(table).logs, np.nan)

    names = [name or f"\0{who} {i}" for i, name in enumerate(ballots.clusters)]
    return _Side(ballots.systems, names, scores)


def _scored(results: Results) -> _Side:
    grid = grid_of(results)
    labels = grid.labels["group"] if grid.groups is not None else grid.items
    own = [label or f"\0{item}" for label, item in zip(labels, grid.items, strict=True)]
    names, cluster = np.unique(np.array(own, dtype=object), return_inverse=True)
    known = ~np.isnan(grid.values)
    values = np.where(known, grid.values, 0) * (-1 if results.lower_is_better else 1)

    def scores(weights: Floats) -> Floats:
        totals = known @ weights[cluster]
        return np.where(totals > 0, values @ weights[cluster] / np.maximum(totals, 1e-300), np.nan)

    return _Side(grid.systems, names.tolist(), scores)


def _spearman(scores: Floats) -> float:
    scores = scores[:, ~np.isnan(scores).any(axis=0)]
    x, y = np.sign(scores[:, :, None] - scores[:, None, :]).sum(axis=2)  # Centred mid-ranks.
    size = math.sqrt((x @ x) * (y @ y))
    return float(x @ y / size) if size else math.nan
