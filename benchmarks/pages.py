"""Every page on a small site and on one a hundred times its size: time and queries.

taskset -c 1 python -m benchmarks.pages [--databases postgresql://.../EMPTY postgresql://.../TOO]
"""

import argparse
import json
import multiprocessing
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import reduce
from pathlib import Path
from typing import Any

import django

#: Ratings and rounds. A dataset's cases and a suite's runs grow with the rounds.
SMALL = (10_000, 100)
TARGET = 2
TRIALS = 15


def set_up(home: Path, database: str) -> None:
    os.environ.update(ASSAY_HOME=str(home), DATABASE_URL=database, CELERY_BROKER_URL="")
    os.environ.update(DJANGO_SETTINGS_MODULE="assay_site.settings", ASSAY_PUBLIC_URL="")
    django.setup()


def in_site(function: str, *arguments: Any) -> Any:
    from benchmarks import pages_site

    return getattr(pages_site, function)(*arguments)


def site(home: Path, database: str) -> Callable[..., Any]:
    """Calls a function of `pages_site` in a process that has this site's settings."""
    process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), set_up, (home, database))
    return lambda *call: process.submit(in_site, *call).result()


def compare(
    small: Callable[..., Any], large: Callable[..., Any], pages: list[list[str]], loads: int
) -> None:
    rows: list[tuple[Any, ...]] = []
    names = list(zip(small("own_names"), large("own_names"), strict=True))
    for kind, path in pages:
        sides = [(small, path), (large, reduce(lambda p, pair: p.replace(*pair), names, path))]
        queries = [side("settle", own) for side, own in sides]
        # By turns, so that both sites meet the same noise, and the best of each.
        trials = [[side("seconds", own) for side, own in sides] for _ in range(loads)]
        before, after = map(min, zip(*trials, strict=True))
        rows.append((after / before, kind, before, after, *queries))
    missed = 0
    for ratio, kind, before, after, few, many in sorted(rows):
        met = ratio <= TARGET and few == many
        missed += not met
        times = f"{before * 1000:7.1f} ms {after * 1000:7.1f} ms {ratio:5.2f}x"
        print(f"{kind:48}{times}  {few:3} and {many:3} queries  {'' if met else 'MISSED'}")
    print(f"{len(rows) - missed} of {len(rows)} pages take at most {TARGET}x, with equal queries.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--databases", nargs=2, default=["", ""], metavar="URL")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="build the sites here, once")
    parser.add_argument("--times", type=int, default=100, help="how much larger the large site is")
    parser.add_argument("--loads", type=int, default=TRIALS, help="of each page, for the best")
    parser.add_argument("--each", type=int, default=8, help="pages of a kind to take links from")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        small, large = (
            site(folder / name, database)
            for name, database in zip(("small", "large"), options.databases, strict=True)
        )
        if not (backup := folder / "demo.zip").exists():
            # Both start from one demo, so that an address means the same on each.
            small("command", "demo", "--no-serve")
            small("command", "backup", backup)
            large("command", "restore", backup)
            small("grow", *SMALL)
            large("grow", *(size * options.times for size in SMALL))
        if not (listing := folder / "pages.json").exists():
            listing.write_text(json.dumps(small("pages", options.each)))
        compare(small, large, json.loads(listing.read_text()), options.loads)


if __name__ == "__main__":
    main()
