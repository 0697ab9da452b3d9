"""What each system used, and which systems are worth their cost."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from assay.errors import InputError
from assay.stats.codes import add_up
from assay.stats.columns import Floats, numbers, same_length
from assay.stats.leaderboard.grid import Grid
from assay.stats.leaderboard.rows import Spend
from assay.stats.leaderboard.sources import Results, find_system

#: For each system, the price of a million tokens: one figure, or one for input and one for output.
Prices = Mapping[str, float | Sequence[float]]


@dataclass(frozen=True, eq=False)
class Usage:
    """Each result's cost, tokens and cost at the owner's prices, or NaN. `scored` has a value."""

    cost: Floats
    tokens: Floats
    yours: Floats
    scored: Floats

    @classmethod
    def of(cls, results: Results, grid: Grid, prices: Prices | None) -> "Usage":
        cost, tokens, read, written = (
            _amounts(results, name, grid)
            for name in ("cost", "tokens", "input_tokens", "output_tokens")
        )
        is_output_alone = results.input_tokens is None and results.tokens is None
        both = written if is_output_alone else read + written
        tokens = np.where(np.isnan(tokens), both, tokens)
        yours = np.full(len(cost), np.nan)
        for name, price in (prices or {}).items():
            rows = grid.cells // len(grid.items) == find_system(name, grid.systems, "to price")
            rates = _rates(name, price)
            used = [tokens[rows]] if len(rates) == 1 else [read[rows], written[rows]]
            if np.isnan(sum(used)).all():
                needed = "tokens" if len(rates) == 1 else "input_tokens and output_tokens"
                raise InputError(f"{name} has a price, but its results have no {needed}.")
            yours[rows] = sum(rate * part for rate, part in zip(rates, used, strict=True)) / 1e6
        return cls(cost, tokens, yours, ~np.isnan(numbers(results.value, "value")) * 1.0)

    def spends(self, grid: Grid) -> list[Spend]:
        """Repeats are averaged first, as for scores. Rows with no value are in the total alone."""
        inside = grid.cells >= 0
        size, width = grid.values.shape
        system, cells = grid.cells[inside] // max(width, 1), grid.cells[inside]
        scored, items = self.scored[inside], np.count_nonzero(grid.attempts, axis=1)
        weights = scored / np.maximum(grid.attempts.ravel()[cells], 1)

        def mean(amounts: Floats) -> list[float | None]:
            totals = add_up(system, np.where(scored > 0, amounts[inside] * weights, 0), size)
            pairs = zip(totals.tolist(), items.tolist(), strict=True)
            return [_rounded(t / n) if n and not math.isnan(t) else None for t, n in pairs]

        cost = self.cost[inside]
        priced = add_up(system, ~np.isnan(cost) * 1.0, size)
        totals = add_up(system, np.nan_to_num(cost), size)
        unpriced = add_up(system, np.isnan(cost) * scored, size) * priced.any()
        means = zip(mean(self.cost), mean(self.tokens), mean(self.yours), strict=True)
        return [
            Spend(each, float(totals[s]) if priced[s] else None, int(unpriced[s]), tokens, yours)
            for s, (each, tokens, yours) in enumerate(means)
        ]


def cost_basis(spends: Sequence[Spend]) -> str | None:
    """Reported cost, unless tokens are known for more of the systems. None if neither is known."""
    costs = sum(spend.cost is not None for spend in spends)
    tokens = sum(spend.tokens is not None for spend in spends)
    return "tokens" if tokens > costs else "cost" if costs else None


def frontier(merits: Sequence[float], costs: Sequence[float | None]) -> list[bool | None]:
    """For each system, whether no other is at least as good and as cheap, and better in one."""
    points = [
        None if cost is None or math.isnan(merit) else (merit, cost)
        for merit, cost in zip(merits, costs, strict=True)
    ]
    known = [point for point in points if point]
    return [
        None if p is None else not any(q != p and q[0] >= p[0] and q[1] <= p[1] for q in known)
        for p in points
    ]


def _rounded(amount: float) -> float:
    """Equal costs stay equal, however many were added up."""
    return float(f"{amount:.10g}")


def _amounts(results: Results, name: str, grid: Grid) -> Floats:
    column = getattr(results, name)
    if column is None:
        return np.full(len(grid.cells), np.nan)
    amounts = numbers(column, name)
    same_length(value=grid.cells, **{name: amounts})
    if (amounts < 0).any():
        raise InputError(f"{name} holds {np.nanmin(amounts):g}. Leave it blank if it is unknown.")
    return amounts


def _rates(name: str, price: float | Sequence[float]) -> Floats:
    rates = numbers(np.atleast_1d(price), f"The price of {name}")
    if len(rates) not in (1, 2) or not (rates >= 0).all():
        raise InputError(
            f"The price of {name} must be that of a million tokens, at least 0: "
            "one figure, or one for input and one for output."
        )
    return rates
