"""Seeded, stratified splits that keep every group whole.

Items of one group (a repository, a function, a prompt) resemble each other, so a group with items
on both sides would leak the test split into whatever is fitted on development.
"""

import hashlib
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from assay.errors import InputError
from assay.results import CannotCheck

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Split:
    """The groups on each side, by name."""

    development: frozenset[str]
    test: frozenset[str]

    def masks(self, groups: Iterable[Hashable]) -> tuple[Mask, Mask]:
        """Which items are in development, and which in test. An unknown group is in neither."""
        names = [str(group) for group in groups]
        return (
            np.array([name in self.development for name in names], dtype=bool),
            np.array([name in self.test for name in names], dtype=bool),
        )

    @property
    def hash(self) -> str:
        return hashlib.sha256(repr(self.as_json()).encode()).hexdigest()

    def as_json(self) -> dict[str, list[str]]:
        return {"development": sorted(self.development), "test": sorted(self.test)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Iterable[str]]) -> "Split":
        return cls(frozenset(stored["development"]), frozenset(stored["test"]))


def split(
    groups: Iterable[Hashable],
    scores: Iterable[float] | None = None,
    *,
    test_share: float = 0.5,
    seed: int = 0,
    keep: Split | None = None,
) -> Split | CannotCheck:
    """Split groups into development and test, stratified by each group's mean score.

    `groups` and `scores` hold one entry per item; a score is NaN where nobody rated. Groups are
    ranked by mean score and cut into runs of neighbours, each of which gives one group, by lot, to
    the smaller side. The order of the items makes no difference.

    More ratings change the ranking. Pass the earlier split as `keep`, and only new groups are
    dealt: a group that was once fitted on never reaches the test side. Returns a `Split`, with
    about `test_share` of the groups for testing, or `CannotCheck`.
    """
    if not 0 < test_share < 1:
        raise InputError(f"The test share is {test_share}, but must lie between 0 and 1.")
    kept = keep or Split(frozenset(), frozenset())
    dealt = kept.development | kept.test
    ranked = [name for name in _ranked(groups, scores, seed) if name not in dealt]
    total = len(ranked) + len(dealt)
    if total < 2:
        return CannotCheck("A split needs at least two groups. Add items from another group.")
    in_test = min(max(math.floor(total * test_share), 1), total - 1)
    wanted = min(max(in_test - len(kept.test), 0), len(ranked))
    if 2 * wanted <= len(ranked):
        test = _one_from_each_run(ranked, wanted, seed)
    else:
        test = set(ranked) - _one_from_each_run(ranked, len(ranked) - wanted, seed)
    return Split(kept.development | (set(ranked) - test), kept.test | test)


def folds(
    groups: Iterable[Hashable],
    scores: Iterable[float] | None = None,
    *,
    k: int = 5,
    seed: int = 0,
) -> NDArray[np.int_]:
    """Each item's fold, 0 to k - 1, for grouped cross-validation, stratified like `split`."""
    if k < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {k}.")
    names = [str(group) for group in groups]
    ranked = _ranked(names, scores, seed)
    fold = {
        name: place
        for start in range(0, len(ranked), k)
        for place, name in enumerate(sorted(ranked[start : start + k], key=lambda n: _lot(n, seed)))
    }
    return np.array([fold[name] for name in names], dtype=int)


def _ranked(groups: Iterable[Hashable], scores: Iterable[float] | None, seed: int) -> list[str]:
    names = [str(group) for group in groups]
    values = [math.nan] * len(names) if scores is None else [float(score) for score in scores]
    if len(values) != len(names):
        raise InputError(f"There are {len(names)} groups but {len(values)} scores. Give one each.")
    rated = defaultdict(list)
    for name, value in zip(names, values, strict=True):
        if not math.isnan(value):
            rated[name].append(value)
    # Rounded, so that groups which tie still tie however their scores were summed.
    means = {name: round(fmean(scored), 9) for name, scored in rated.items()}
    return sorted(set(names), key=lambda name: (means.get(name, math.inf), _lot(name, ~seed)))


def _one_from_each_run(ranked: list[str], runs: int, seed: int) -> set[str]:
    return {
        min(
            ranked[run * len(ranked) // runs : (run + 1) * len(ranked) // runs],
            key=lambda name: _lot(name, seed),
        )
        for run in range(runs)
    }


def _lot(name: str, seed: int) -> bytes:
    # A hash, unlike a random generator's stream, is the same in every release of every library.
    return hashlib.sha256(f"{seed}:{name}".encode()).digest()
