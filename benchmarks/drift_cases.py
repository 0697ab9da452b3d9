"""Simulated drift files in which evidence is missing, misnamed or out of order."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from assay.drift import State, check_file
from benchmarks.drift_worlds import Random

FAULT, QUIET = "at most 10%", "at least 95%"
FALL = [0.0] * 27 + [-0.8] * 3


class Scenario(NamedTuple):
    """`cost` divides the number of trials."""

    rows: Callable[[Random], Iterable[str]]
    target: str = FAULT
    lower_is_better: Sequence[str] = ()
    cost: int = 2


def share_passing(case: Scenario, random: Random, trials: int) -> float:
    """The share of such files that are said to show no drift, or an improvement."""
    passing = 0
    for _ in range(trials):
        text = "\n".join(["run,date,metric,value,n,sd,unscored", *case.rows(random)])
        report = check_file(text.encode(), lower_is_better=case.lower_is_better)
        passing += report.state in (State.NO_DRIFT, State.IMPROVED)
    return passing / trials


def runs(
    random: Random,
    levels: Sequence[float],
    metric: str = "helpful",
    *,
    first: int = 1,
    name: Callable[[int], str] = str,
    dated: bool = False,
    blank: Sequence[float] = (),
    n: int = 50,
    run_sd: float = 0.07,
) -> list[str]:
    """A row for each run. `blank` holds the share of the last runs' worst scores that is lost."""
    rows = []
    shares = [*[0.0] * (len(levels) - len(blank)), *blank]
    for at, (level, share) in enumerate(zip(levels, shares, strict=True), first):
        scores = np.sort(random.normal(random.normal(level, run_sd), 1, n))[round(share * n) :]
        date = np.datetime64("2026-01-01") + at if dated else ""
        figures = f"{scores.mean():.4f},{len(scores)},{scores.std(ddof=1):.4f},{n - len(scores)}"
        rows.append(f"{name(at)},{date},{metric},{figures}")
    return rows


def shuffled(name: Callable[[int], str], *, dated: bool = False) -> Scenario:
    return Scenario(lambda r: map(str, r.permutation(runs(r, FALL, name=name, dated=dated))))


CASES = {
    "the last run is 90% blank": Scenario(lambda r: runs(r, [0] * 30, blank=[0.9])),
    "blanks climb to 60%": Scenario(lambda r: runs(r, [0] * 30, blank=[*np.linspace(0, 0.6, 30)])),
    "a fall whose worst 30% is blank": Scenario(lambda r: runs(r, FALL, blank=[0.3] * 3)),
    "a fall in runs a tenth the size": Scenario(
        lambda r: runs(r, FALL[:27]) + runs(r, FALL[27:], first=28, n=5)
    ),
    "a metric stops": Scenario(lambda r: runs(r, [0] * 29) + runs(r, [0] * 30, "polite")),
    "a metric is respelt as it falls": Scenario(
        lambda r: runs(r, FALL[:27]) + runs(r, FALL[27:], "Helpful", first=28)
    ),
    "Latency rises, and latency should be low": Scenario(
        lambda r: runs(r, [-level for level in FALL], "Latency"), lower_is_better=["latency"]
    ),
    "a fall, in shuffled runs named run-10": shuffled("run-{}".format),
    "a fall, in shuffled months": shuffled(lambda at: str(np.datetime64("2024-01") + at)),
    "a fall, in shuffled commits with dates": shuffled(
        lambda at: f"{at * 2654435761 % 16**7:07x}", dated=True
    ),
    "a rise of 1.5 SD, then one run 1 SD low": Scenario(
        lambda r: runs(r, [0] * 20 + [1.5] * 20 + [-1])
    ),
    "a fall inside the default baseline": Scenario(lambda r: runs(r, [0] * 8 + [-0.8] * 22)),
    "a sure fall of 0.07 SD": Scenario(
        lambda r: runs(r, [0] * 24 + [-0.07] * 6, n=10_000, run_sd=0.005)
    ),
    "noise in one metric": Scenario(lambda r: runs(r, [0] * 30), QUIET, cost=1),
    "noise in 100 metrics": Scenario(
        lambda r: [row for m in range(100) for row in runs(r, [0] * 30, f"m{m}")], QUIET, cost=4
    ),
}
