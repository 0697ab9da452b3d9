"""A large comparison's time and memory, and Bradley-Terry beside evalica.

Run as `python -m benchmarks.compare_speed`. Times are CPU seconds. The last part needs the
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


def main() -> None:
    large()
    if DATA.exists():
        beside_evalica()


if __name__ == "__main__":
    main()
