"""A million simulated ratings through `assay calibrate`, beside merely reading them.

python -m benchmarks.calibrate [--ratings N]
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from assay.tables import csv_lines

PEOPLE, JUDGES, SYSTEMS = 3, 2, 8
TARGET_SECONDS, TARGET_MEGABYTES = 10, 1024


def write_study(folder: Path, ratings: int) -> None:
    """Eight outputs for each task, each rated from 1 to 5 by three people and two judges."""
    random, items = np.random.default_rng(0), ratings // (PEOPLE + JUDGES)
    task = np.arange(items) // SYSTEMS
    quality = 3 + random.normal(0, 0.6, task[-1] + 1)[task] + random.normal(0, 0.8, items)
    lengths = random.integers(20, 400, items)
    with (folder / "items.csv").open("w", newline="", encoding="utf-8") as file:
        rows = ((i, f"s{i % SYSTEMS}", f"t{i // SYSTEMS}", "x" * lengths[i]) for i in range(items))
        file.writelines(csv_lines(["item", "system", "group", "text"], rows))
    raters = [(f"p{n}", "human") for n in range(PEOPLE)] + [
        (f"s{n}", "judge") for n in range(JUDGES)
    ]
    with (folder / "ratings.csv").open("w", newline="", encoding="utf-8") as file:
        values = np.clip(np.round(quality + random.normal(0, 0.6, (len(raters), items))), 1, 5)
        file.writelines(
            csv_lines(
                ["item", "rater", "rater_kind", "value"],
                (
                    (item, *rater, value)
                    for rater, given in zip(raters, values.astype(int).tolist(), strict=True)
                    for item, value in enumerate(given)
                ),
            )
        )


def measured(folder: Path, *arguments: str) -> tuple[float, float, float]:
    """Wall seconds, processor seconds and peak megabytes of one command, start-up included."""
    environment = {
        k: v for k, v in os.environ.items() if k not in ("DATABASE_URL", "CELERY_BROKER_URL")
    }
    began = time.perf_counter()
    with (folder / "output.json").open("wb") as output:
        child = subprocess.Popen(
            [sys.executable, "-m", "assay", *arguments, "--json"],
            env=environment | {"ASSAY_HOME": str(folder / "home")},
            stdout=output,
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        sys.exit(f"assay {arguments[0]} failed.")
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def reading_seconds(database: Path) -> float:
    began = time.perf_counter()
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("SELECT item_id, rater_id, value FROM rating_rating").fetchall()
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ratings", type=int, default=1_000_000)
    ratings = parser.parse_args().ratings
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_study(folder, ratings)
        measured(folder, "import", "big", f"{folder}/ratings.csv", "--items", f"{folder}/items.csv")
        wall, processor, megabytes = measured(folder, "calibrate", "big")
        print(json.loads((folder / "output.json").read_text(encoding="utf-8"))["sentence"])
        again, _, _ = measured(folder, "calibrate", "big")
        reading = reading_seconds(folder / "home" / "assay.sqlite3")
    met = wall < TARGET_SECONDS and megabytes < TARGET_MEGABYTES
    print(f"{ratings:,} ratings: {wall:.1f} s ({processor:.1f} s of processor), {megabytes:.0f} MB")
    print(
        f"target: under {TARGET_SECONDS} s and {TARGET_MEGABYTES} MB: {'met' if met else 'missed'}"
    )
    print(f"{wall / reading:.1f} times a bare sqlite3 read of the ratings ({reading:.1f} s)")
    print(f"again, from the stored result: {again:.1f} s")


if __name__ == "__main__":
    main()
