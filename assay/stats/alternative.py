"""The alternative annotator test: could this judge stand in for one of the people?"""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Unpack

import numpy as np
import scipy

from assay.errors import InputError
from assay.results import CannotCheck, Estimate, plain
from assay.stats.codes import combine
from assay.stats.columns import Codes, Column, Floats, as_array, labels, numbers, same_length
from assay.stats.means import share_of
from assay.stats.reliability import LEVELS
from assay.stats.sample import Sample, SampleOptions

FEWEST_ITEMS = 30
FALSE_DISCOVERY_RATE = 0.05


@dataclass(frozen=True)
class AltTest:
    """`advantage` is the chance that the judge is at least as close to the others as a person is.

    `p_values` has one entry per row of people: None for someone with too few items to be tested.
    """

    wins: int
    raters: int
    advantage: Estimate
    epsilon: float
    p_values: tuple[float | None, ...]

    @property
    def winning_rate(self) -> float:
        return self.wins / self.raters

    @property
    def passed(self) -> bool:
        return self.winning_rate >= 0.5

    def text(self) -> str:
        verdict = "could" if self.passed else "has not been shown fit to"
        people = "person" if self.raters == 1 else "people"
        return (
            f"The judge {verdict} stand in for a person: with an allowance of {self.epsilon:g}, it "
            f"beats {self.wins} of {self.raters} {people}. Its chance of being at least as close "
            f"to the others as a person is {self.advantage.text(percent=True)}."
        )

    def as_json(self) -> dict[str, Any]:
        return {"passed": self.passed, "winning_rate": self.winning_rate} | plain(vars(self))


def alt_test(
    judge: Column,
    people: Column,
    *,
    epsilon: float = 0.2,
    level: str = "interval",
    **sampling: Unpack[SampleOptions],
) -> AltTest | CannotCheck:
    """The test of Calderon, Reichart and Dror (2025). Each row of `people` is one person.

    Each person is left out in turn. On each item, whoever of that person and the judge is closer to
    the others wins, and both win a tie: closer by root mean squared error, or by matches at the
    nominal level. The judge beats a person if a one-sided t-test puts the person's lead below
    `epsilon`, the allowance for a judge being cheaper. `judge` holds a rating for each item.
    Returns an `AltTest`, with the number of people beaten and the judge's advantage, or
    `CannotCheck`.
    """
    if not 0 <= epsilon < 1:
        raise InputError(f"epsilon is {epsilon}, but must be at least 0 and below 1.")
    scores, ratings = _read(judge, people, level)
    used = ~np.isnan(scores) & (np.sum(~np.isnan(ratings), axis=0) > 1)
    sample = Sample.of(used, **sampling)
    scores, ratings = scores[used], ratings[:, used]
    given = ~np.isnan(ratings)
    raters, items = np.nonzero(given)
    lead = _leads(ratings[given], scores[items], items, nominal=level == "nominal")
    edges = np.searchsorted(raters, np.arange(len(ratings) + 1))
    p_values = tuple(
        _p_value(lead[start:stop], sample.rows(items[start:stop]), epsilon)
        for start, stop in pairwise(edges)
    )
    tested = np.array([p is not None for p in p_values], dtype=bool)
    if not tested.any():
        return CannotCheck(
            f"Nobody has rated {FEWEST_ITEMS} items, from two or more groups, that the judge and "
            "another person rated too. Have people rate more of the same items."
        )
    if not np.ptp(ratings[given]):
        return CannotCheck("People gave every item one rating. Add items of different quality.")
    kept = tested[raters]
    # Every person counts the same, however many items they rated.
    shares = 1 / np.bincount(raters, sample.weights[items])[raters[kept]]
    advantage = share_of((lead[kept] <= 0).astype(float), sample.rows(items[kept], shares))
    wins = _discoveries(np.array([p for p in p_values if p is not None]))
    return AltTest(wins, int(tested.sum()), advantage, epsilon, p_values)


def _read(judge: Column, people: Column, level: str) -> tuple[Floats, Floats]:
    if level not in LEVELS:
        raise InputError(f'level is {level!r}, but must be "nominal", "ordinal" or "interval".')
    scores, ratings = as_array(judge, "judge"), as_array(people, "people", 2)
    if not len(ratings):
        ratings = np.empty((0, len(scores)))
    same_length(judge=scores, people=ratings.T)
    if level != "nominal":
        return numbers(scores, "judge"), numbers(ratings, "people", 2)
    coded = labels({"judge": scores[None], "people": ratings}, dimensions=2)
    return coded.columns[0][0], coded.columns[1]


def _leads(ratings: Floats, scores: Floats, items: Codes, *, nominal: bool) -> Floats:
    """For each rating: 1 if it is closer to the item's others than the judge is, -1 if further."""
    if nominal:
        cells = combine(items, ratings.astype(np.intp))
        agrees = ratings == scores
        return np.sign(np.bincount(cells)[cells] - 1 - (np.bincount(items, agrees)[items] - agrees))
    # Whoever is closer to the others' mean has the smaller squared error to them.
    others = (np.bincount(items, ratings)[items] - ratings) / (np.bincount(items)[items] - 1)
    person, machine = np.abs(ratings - others), np.abs(scores - others)
    return np.sign(machine - person) * ~np.isclose(machine, person, rtol=1e-9, atol=1e-12)


def _p_value(leads: Floats, sample: Sample, epsilon: float) -> float | None:
    if sample.too_small(FEWEST_ITEMS):
        return None
    freedom = max(sample.effective_size - 1, 1.0)
    error = math.sqrt(sample.variance(sample.influence(leads)) * (freedom + 1) / freedom)
    shortfall = sample.mean(leads) - epsilon
    return (
        float(scipy.special.stdtr(freedom, shortfall / error)) if error else float(shortfall >= 0)
    )


def _discoveries(p_values: Floats) -> int:
    """How many hypotheses the procedure of Benjamini and Yekutieli (2001) rejects."""
    ranks = np.arange(1, len(p_values) + 1)
    limits = FALSE_DISCOVERY_RATE * ranks / len(ranks) / np.sum(1 / ranks)
    return int(ranks[np.sort(p_values) <= limits].max(initial=0))
