"""A million ratings through `assay import`, beside Django's `bulk_create` of the same rows.

A second connection writes throughout, as a rater would, and records its longest wait.
With DATABASE_URL set, it uses that database, which should be an empty scratch one.
"""

import argparse
import os
import pty
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

RATERS = [*((f"person{n}", "human") for n in range(3)), ("judge-a", "judge"), ("judge-b", "judge")]
CRITERIA = ("accuracy", "clarity")
PEER_ROWS = 100_000


@dataclass
class Timing:
    seconds: float
    cpu_seconds: float
    megabytes: float
    longest_wait: float
    bar_steps: int


def write_ratings(path: Path, ratings: int) -> None:
    dice = random.Random(0)
    with path.open("w") as file:
        file.write("item,system,group,criterion,rater,rater_kind,value\n")
        for item in range(ratings // (len(RATERS) * len(CRITERIA))):
            file.writelines(
                f"item-{item},system-{item % 8},task-{item // 8},{criterion},{name},{kind},"
                f"{dice.randint(1, 5)}\n"
                for criterion in CRITERIA
                for name, kind in RATERS
            )


def keep_writing(stop: threading.Event, waits: list[float]) -> None:
    from django.db import connection

    from assay_site.models import LogEntry

    while not stop.wait(0.1):
        started = time.perf_counter()
        LogEntry.record(None, "wrote during", "the benchmark")
        waits.append(time.perf_counter() - started)
    connection.close()


def run(*arguments: str) -> Timing:
    """Standard error is a terminal, so that the progress bar is drawn and can be counted."""
    stop, waits = threading.Event(), [0.0]
    writer = threading.Thread(target=keep_writing, args=(stop, waits))
    writer.start()
    screen, terminal = pty.openpty()
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "assay", *arguments],
        stdout=subprocess.DEVNULL,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
    )
    os.close(terminal)
    drawn = b""
    with suppress(OSError):  # Linux reports a closed terminal as an error.
        while chunk := os.read(screen, 65536):
            drawn += chunk
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    stop.set()
    writer.join()
    if status:
        sys.exit(drawn.decode()[-2000:])
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Timing(
        seconds,
        usage.ru_utime + usage.ru_stime,
        megabytes,
        max(waits),
        len(set(re.findall(rb"\d+/\d+", drawn))),
    )


def bulk_create_seconds_per_row(rows: int) -> float:
    from django.db import transaction

    from rating.models import Rating

    keys = list(Rating.objects.values_list("item", "criterion", "rater")[:rows])
    with transaction.atomic():
        started = time.perf_counter()
        Rating.objects.bulk_create(
            (
                Rating(item_id=i, criterion_id=c, rater_id=r, run="peer", value=1)
                for i, c, r in keys
            ),
            batch_size=2000,
        )
        seconds = time.perf_counter() - started
        transaction.set_rollback(True)
    return seconds / len(keys)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ratings", type=int, default=1_000_000)
    ratings = parser.parse_args().ratings
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"ASSAY_HOME": folder, "DJANGO_SETTINGS_MODULE": "assay_site.settings"}
        import django

        django.setup()
        from django.db import connection

        from assay_site.database import open_database
        from rating.models import Rating

        open_database()
        source, exported = Path(folder, "ratings.csv"), Path(folder, "export.csv")
        write_ratings(source, ratings)
        runs = {
            "import": run("import", "big", str(source)),
            "the same again": run("import", "big", str(source)),
            "export": run("export", "big", "--out", str(exported)),
            "import of the export": run("import", "copy", str(exported)),
        }
        print(
            f"{ratings:,} ratings on {connection.vendor}. Target: an import in 60 s and 1,024 MB."
        )
        for name, result in runs.items():
            print(
                f"{name:<22}{result.seconds:6.1f} s ({result.cpu_seconds:4.1f} s of CPU)"
                f"{result.megabytes:6.0f} MB   another writer "
                f"waited at most {result.longest_wait:.1f} s   {result.bar_steps} steps of the bar"
            )
        print(f"Stored in the two studies: {Rating.objects.count():,}.")
        peer = bulk_create_seconds_per_row(PEER_ROWS) * ratings
        print(
            f"bulk_create alone, scaled up from {min(PEER_ROWS, ratings):,} rows: {peer:.1f} s, "
            f"{peer / runs['import'].seconds:.1f} times the whole import."
        )


if __name__ == "__main__":
    main()
