"""What a race saves, and how often it keeps the best system, replayed on public results.

Run as `python -m benchmarks.race`. It needs the data in ../shared/data, and exits with 1 if a
target is missed.
"""

import sys
from pathlib import Path

import numpy as np

from assay import stats
from assay.comparison import compare, read_file

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
ORDERS = 200
LEAST_SAVED, LEAST_KEPT = 0.65, 0.95


def race(name: str) -> bool:
    grid = compare(read_file(DATA / name / "results.csv")).grid
    assert grid
    rng, spent, kept = np.random.default_rng(0), 0.0, 0
    passes = np.rint(np.nan_to_num(grid.values) * grid.attempts)
    for _ in range(ORDERS):
        running, left, wins = stats.Race(grid.systems), grid.attempts.copy(), passes.copy()
        # As `assay eval --race` does: every task once before any twice.
        for _ in range(int(np.median(grid.attempts))):
            for item in rng.permutation(len(grid.items)):
                alive = np.array([system not in running.dropped for system in grid.systems])
                tried = np.flatnonzero(alive & (left[:, item] > 0))
                won = rng.random(len(tried)) * left[tried, item] < wins[tried, item]
                left[tried, item] -= 1
                wins[tried, item] -= won
                spent += len(tried)
                running.add({grid.systems[s]: float(w) for s, w in zip(tried, won, strict=True)})
        kept += grid.systems[0] in running.alive
    saved = 1 - spent / ORDERS / np.minimum(grid.attempts, int(np.median(grid.attempts))).sum()
    print(f"{name}: a race saved {saved:.1%}, and kept the best in {kept} of {ORDERS} orders")
    return bool(saved >= LEAST_SAVED and kept >= LEAST_KEPT * ORDERS)


if __name__ == "__main__":
    met = [race(name) for name in ("swebench-bash-only", "terminal-bench-2")]
    sys.exit(not all(met))
