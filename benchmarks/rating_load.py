"""What a rating costs, beside a minimal Django view that does one insert, on a loopback server.

python -m benchmarks.rating_load [--database postgresql://.../EMPTY] [--sizes 10000 1000000]
"""

import argparse
import http.client
import multiprocessing
import os
import re
import socket
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import django
import numpy as np

TARGET = 5
RATERS = 50
EACH = 20
ALONE = 600
HEADERS = {"Content-Type": "application/x-www-form-urlencoded", "X-Assay-Part": "1"}


@dataclass
class Visitor:
    """One connection, which rates and asks for the next item as the screen's script does."""

    port: int
    path: str
    turn: int = 1

    def __post_init__(self) -> None:
        self.line = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        self.ask("GET", self.path)

    def ask(self, method: str, path: str, body: str = "") -> tuple[str, float]:
        """The page, and the seconds that Django spent on it."""
        self.line.request(method, path, body.encode(), HEADERS)
        response = self.line.getresponse()
        page = response.read().decode()
        if response.status != 200:
            raise SystemExit(f"{method} {path} answered {response.status}.")
        return page, float(response.headers["X-Seconds"])

    def rate(self) -> float:
        page, seconds = self.ask("POST", self.path, f"turn={self.turn}&c1=4")
        following = re.search(r'name="turn" value="(\d+)"', page)
        if not following or int(following[1]) != self.turn + 1:
            raise SystemExit("A rating did not bring the next item.")
        self.turn += 1
        return seconds

    def insert(self) -> float:
        return self.ask("POST", "/minimal/", "value=4")[1]


def together(visitors: list[Visitor], action: str) -> tuple[float, float]:
    """Seconds per request when nobody pauses, and the longest wait."""

    def work(visitor: Visitor) -> float:
        waits = []
        for _ in range(EACH):
            sent = time.perf_counter()
            getattr(visitor, action)()
            waits.append(time.perf_counter() - sent)
        return max(waits)

    began = time.perf_counter()
    with ThreadPoolExecutor(len(visitors)) as pool:
        longest = max(pool.map(work, visitors))
    return (time.perf_counter() - began) / (len(visitors) * EACH), longest


def report(what: str, rating: float, insert: float) -> None:
    figures = f"{rating * 1000:.2f} ms against {insert * 1000:.2f} ms"
    print(f"  {what}: {figures} = {rating / insert:.1f}x (target: at most {TARGET}x)")


def measure(port: int, size: int) -> None:
    from django.db import connection
    from django.db.models import Count

    from benchmarks import rating_site
    from rating import arrays
    from rating.models import Rating

    study, paths = rating_site.fill(size, RATERS, to_rate=RATERS * EACH + ALONE + 200)
    print(f"{connection.vendor}, {size:,} ratings")
    visitors = [Visitor(port, path) for path in paths]
    # By turns, so that both views meet the same noise.
    pairs = [(v.rate(), v.insert()) for _ in range(ALONE // RATERS) for v in visitors]
    report("one at a time, median inside Django", *np.median(pairs, axis=0))
    report("one at a time, mean inside Django", *np.mean(pairs, axis=0))
    (rating, longest), (insert, _) = together(visitors, "rate"), together(visitors, "insert")
    report(f"{RATERS} at once, per request", rating, insert)
    new = Rating.objects.filter(rater__study=study, item__key__startswith="open")
    fullest = max(new.values("item").annotate(n=Count("pk")).values_list("n", flat=True))
    print(
        f"  {sum(v.turn - 1 for v in visitors):,} acknowledged, {new.count():,} stored; at most "
        f"{fullest} on an item, of {study.raters_per_item}; longest wait {longest:.2f} s"
    )
    began = time.perf_counter()
    digest = arrays.load(study).hash
    print(f"  loading into arrays, with the hash {digest[:8]}: {time.perf_counter() - began:.2f} s")


def serve(listener: socket.socket) -> None:
    django.setup()
    from benchmarks import rating_site

    rating_site.serve(listener)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", default="", help="an empty PostgreSQL database's URL")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 1_000_000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, socket.create_server(("127.0.0.1", 0)) as listener:
        os.environ.update(ASSAY_HOME=home, DATABASE_URL=options.database, ASSAY_PUBLIC_URL="")
        os.environ["DJANGO_SETTINGS_MODULE"] = "assay_site.settings"
        django.setup()
        from assay_site.database import open_database
        from rating.models import Study

        open_database()
        if Study.objects.exists():
            raise SystemExit("This database holds studies. Give the benchmark an empty one.")
        server = multiprocessing.get_context("spawn").Process(target=serve, args=[listener])
        server.start()
        try:
            for size in options.sizes:
                measure(listener.getsockname()[1], size)
        finally:
            server.terminate()
            server.join()


if __name__ == "__main__":
    main()
