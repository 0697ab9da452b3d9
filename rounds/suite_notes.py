"""What a suite's run still owes, and what its reader should know beside the comparison."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

from assay_site.plurals import count
from packs.suites import Suite


def owed(suite: dict[str, Any], seen: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """The system and pack of each attempt that is not among those `seen`."""
    made = Counter(seen)
    for cell in product(suite["systems"], (task["pack"] for task in suite["tasks"])):
        yield from [cell] * (suite["n"] - made[cell])


def notes(suite: dict[str, Any], rows: Iterable[tuple[str, str, float | None]]) -> Iterator[str]:
    """Sentences about `Run.suite`, given the system, pack and value of each attempt."""
    tasks, systems = suite["tasks"], suite["systems"]
    name, size = suite["name"] or "The suite", count(len(tasks), "task")
    yield f"{name} is at version {suite['version']}, with {size}."
    yield from Suite("", [], suite["flagged"]).notes
    best: dict[str, dict[str, float]] = defaultdict(dict)
    for system, pack, value in rows:
        if value is not None:
            best[pack][system] = max(value, best[pack].get(system, 0))
    alive = set(systems) - set(suite["dropped"])
    failed = [pack for pack, own in best.items() if alive <= own.keys() and not any(own.values())]
    if failed and len(systems) > 1:
        yield f"Every system that tried failed {', '.join(sorted(failed))}. Check the briefs."
    if dated := sorted((task["date"], task["pack"]) for task in tasks if "date" in task):
        listed = ", ".join(f"{pack} {day}" for day, pack in dated)
        yield f"A model may have seen a fix that is older than it is. The dates: {listed}."
    for system, (steps, rival) in suite["dropped"].items():
        yield (
            f"The race dropped {system} after {count(steps, 'attempt')}, as clearly worse than "
            f"{rival}. Its score rests on those alone."
        )
    if suite["race"]:
        saved, whole = suite["saved"], len(tasks) * len(systems) * suite["n"]
        yield f"The race saved {saved:,} of {whole:,} attempts ({saved / whole:.0%})."
