"""Small results and votes, written by hand or simulated."""

import numpy as np

from assay.comparison import Results, Votes


def results(table, **more):
    """From each system's values, item by item. `more` may hold a function of system and item."""
    rows = [(s, i, v) for s, values in table.items() for i, v in enumerate(values)]
    filled = {n: [c(s, i) for s, i, _ in rows] if callable(c) else c for n, c in more.items()}
    return Results(*map(list, zip(*rows, strict=True)), **filled)


def simulated(seed, skills, items):
    rng = np.random.default_rng(seed)
    ease = rng.normal(size=items)
    return {
        name: ((ease + skill + rng.normal(size=items) / 2 > 0) * 1.0).tolist()
        for name, skill in skills.items()
    }


def votes(*records):
    """From (first, second, wins, ties, losses)."""
    rows = [
        (a, b, winner)
        for a, b, *counts in records
        for winner, count in zip(("left", "tie", "right"), counts, strict=True)
        for _ in range(count)
    ]
    return Votes(*map(list, zip(*rows, strict=True)))
