"""A large comparison's time and memory, Bradley-Terry beside evalica, and what a race saves.

Run as `python -m benchmarks.compare_speed`. Times are CPU seconds. The last two parts need the
public data in ../shared/data.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from assay import stats
from assay.comparison import Votes, compare, read_file

SYSTEMS, ITEMS = 100, 10_000
DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def large() -> None:
    rng = np.random.default_rng(0)
    latent = rng.normal(size=ITEMS) + rng.normal(0, 0.3, size=(SYSTEMS, 1))
    values = (latent + rng.normal(size=latent.shape) > 0).astype(int)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "results.csv"
        with path.open("w") as file:
            file.write("system,item,value,cost\n")
            for s, row in enumerate(values.tolist()):
                file.writelines(f"model-{s},task-{i},{v},0.0{s + 1}\n" for i, v in enumerate(row))
        subprocess.run(
            [sys.executable, "-m", "assay", "compare", str(path), "--json"],
            check=True,
            stdout=subprocess.DEVNULL,
            env=os.environ | {"ASSAY_HOME": folder},
        )
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    system, item = np.indices(values.shape).reshape(2, -1)
    alone = seconds(lambda: stats.compare_systems(system, item, values.ravel()))
    print(
        f"{SYSTEMS} simulated systems by {ITEMS:,} items: assay compare "
        f"{used.ru_utime + used.ru_stime:.1f} s and {used.ru_maxrss / 1024:.0f} MB; "
        f"compare_systems {alone:.1f} s"
    )


def beside_evalica() -> None:
    import evalica

    votes = read_file(DATA / "llmfao" / "votes.csv")
    assert isinstance(votes, Votes)
    sides = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    columns = list(votes.system), list(votes.system_b), [sides[each] for each in votes.winner]
    ours = seconds(lambda: compare(votes).as_json())
    theirs = seconds(
        lambda: evalica.bootstrap(
            evalica.bradley_terry, *columns, n_resamples=1000, bootstrap_method="percentile"
        )
    )
    print(f"llmfao with intervals: Assay {ours:.2f} s; evalica, 1,000 resamples, {theirs:.1f} s")


def race(name: str, orders: int = 200) -> None:
    grid = compare(read_file(DATA / name / "results.csv")).grid
    assert grid
    rng, spent, kept = np.random.default_rng(0), 0.0, 0
    passes = np.rint(np.nan_to_num(grid.values) * grid.attempts)
    for _ in range(orders):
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
    saved = 1 - spent / orders / np.minimum(grid.attempts, int(np.median(grid.attempts))).sum()
    print(f"{name}: a race saved {saved:.0%}, and kept the best in {kept} of {orders} orders")


def main() -> None:
    large()
    if DATA.exists():
        beside_evalica()
        race("swebench-bash-only")
        race("terminal-bench-2")


if __name__ == "__main__":
    main()
