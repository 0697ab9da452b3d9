"""Tests that stay valid however often they are looked at, and whenever one stops."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping

import numpy as np

from assay.errors import InputError
from assay.stats.columns import Column, Floats, numbers, same_length

ALPHA = 0.05
MOST_AHEAD = 100_000
#: The shares of its wealth that each of several gamblers stakes on every item.
STAKES = np.array([0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8])


def boundary(information: float, alpha: float = ALPHA) -> float:
    """How many standard errors a difference must reach, if it is looked at after every run.

    It is the normal mixture of Robbins (1970). For samples of m and n, `information` is
    mn / (m + n), as in Robbins and Siegmund (1974).
    """
    return math.sqrt((1 + 1 / information) * math.log((1 + information) / alpha**2))


def paired_evidence(a: Column, b: Column, *, scale: tuple[float, float] = (0, 1)) -> Floats:
    """The evidence that `a` is better than `b` on average, after each item in turn.

    The columns hold two systems' values on the same items, in an order that does not depend on the
    values. An item that either lacks adds nothing. Each figure is an e-value, the wealth from
    betting on the differences (Waudby-Smith and Ramdas, 2024). If `a` is no better, the chance
    that it ever reaches 20 is at most 1 in 20.
    """
    first, second = _shares(numbers(a, "a"), scale), _shares(numbers(b, "b"), scale)
    same_length(a=first, b=second)
    return _wealth(np.cumsum(_winnings(first - second), axis=0))


class Race:
    """Drops each system once another is clearly better. The best survives 95 times in 100.

    Give `add` the results of one item at a time, in a random order of items. `alive` lists the
    systems still worth running, and `dropped` maps each of the others to the number of items seen
    by then and the system that beat it. Values lie on `scale`, and higher is better.
    """

    def __init__(
        self, systems: Iterable[str], *, scale: tuple[float, float] = (0, 1), alpha: float = ALPHA
    ) -> None:
        self.systems = list(dict.fromkeys(systems))
        if not 0 < alpha < 1:
            raise InputError(f"alpha is {alpha}, but must be between 0 and 1.")
        self.scale, self.items = scale, 0
        self.dropped: dict[str, tuple[int, str]] = {}
        self._bar = max(len(self.systems) - 1, 1) / alpha  # Any rival might drop the best.
        self._logs = np.zeros((len(self.systems), len(self.systems), len(STAKES)))

    @property
    def alive(self) -> list[str]:
        return [system for system in self.systems if system not in self.dropped]

    @property
    def items_to_next_drop(self) -> int:
        """The fewest further items that could drop a system, so that many can be run at once."""
        live = np.flatnonzero([system not in self.dropped for system in self.systems])
        logs = self._logs[np.ix_(live, live)][~np.eye(len(live), dtype=bool)]
        best = _winnings(np.array(1.0))

        def could_drop(items: int) -> bool:
            return bool(_wealth(logs + items * best).max(initial=0) >= self._bar)

        return bisect_left(range(MOST_AHEAD), True, lo=1, key=could_drop)

    def add(self, values: Mapping[str, float | None]) -> list[str]:
        """Take one item's value for each system that has one, and return those just dropped."""
        if unknown := set(values) - set(self.systems):
            raise InputError(f"{min(unknown)} is not in this race.")
        row = _shares(numbers([values.get(s) for s in self.systems], "values"), self.scale)
        live = np.flatnonzero([system not in self.dropped for system in self.systems])
        among = np.ix_(live, live)
        self._logs[among] += _winnings(row[live, None] - row[live])
        self.items += 1
        evidence = _wealth(self._logs[among])
        beaten = evidence.max(axis=0, initial=0) >= self._bar
        if beaten.all():  # Each beats another in a circle, which only gaps in the data allow.
            return []
        losers = {
            self.systems[live[loser]]: (self.items, self.systems[live[evidence[:, loser].argmax()]])
            for loser in np.flatnonzero(beaten)
        }
        self.dropped |= losers
        return list(losers)


def _shares(values: Floats, scale: tuple[float, float]) -> Floats:
    low, high = scale
    if not -math.inf < low < high < math.inf:
        raise InputError("scale must give the lowest and the highest possible value, as in (1, 5).")
    if (off := values[(values < low) | (values > high)]).size:
        raise InputError(f"{off[0]:g} is not from {low:g} to {high:g}. Give the values' scale.")
    return (values - low) / (high - low)


def _winnings(differences: Floats) -> Floats:
    return np.log1p(np.nan_to_num(differences)[..., None] * STAKES)


def _wealth(logs: Floats) -> Floats:
    return np.exp(np.minimum(logs, 700)).mean(axis=-1)
