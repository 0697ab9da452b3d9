"""False alarms, detection and causes in seeded simulations: `python -m benchmarks.drift`."""

import argparse
from collections import Counter
from dataclasses import replace

import numpy as np
from rich.console import Console
from rich.table import Table
from scipy.stats import ks_2samp

from assay.drift import Cause, Watch, check_series
from assay.drift.distributions import compare
from assay.drift.runs import pooled_scores
from assay.drift.simulation import Simulation
from benchmarks.drift_cases import CASES, share_passing
from benchmarks.drift_worlds import TARGET, WORLDS, Random, World

# The defaults were chosen on seeds below 100, which are never reported.
REPORTED_SEED = 2026
QUIET_RUNS = 100
BEFORE_THE_DROP = 5

MONITORS = {
    "items recur": Simulation(None, onset=20 + BEFORE_THE_DROP),
    "no item recurs": Simulation(None, onset=20 + BEFORE_THE_DROP, pool=0),
    "no item recurs, noisy judge": Simulation(None, 20 + BEFORE_THE_DROP, pool=0, judge_sd=0.7),
}


def quiet(world: World, random: Random, series: int, runs: int = QUIET_RUNS) -> tuple[float, float]:
    """Alerts of any kind per 100 quiet runs, and the share of series that end on "cannot check"."""
    alerts = unchecked = 0
    for _ in range(series):
        report = check_series(world.runs(random, runs), baseline=world.baseline)
        alerts += len(report.alerts) + len(report.gaps)
        unchecked += report.cannot_check is not None
    return 100 * alerts / (series * runs), unchecked / series


def false_alarms(world: World, random: Random, series: int, runs: int = QUIET_RUNS) -> float:
    return quiet(world, random, series, runs)[0]


def caught(world: World, random: Random, series: int, drop: float = 0.5) -> float:
    """The share of drops that raise a new alert within three runs."""
    onset, hits = world.baseline + BEFORE_THE_DROP, 0
    for _ in range(series):
        runs = world.runs(random, BEFORE_THE_DROP + 3, drop, after=BEFORE_THE_DROP)
        alerts = check_series(runs, baseline=world.baseline).alerts
        hits += any(int(alert.run) >= onset for alert in alerts)
    return hits / series


def peers(random: Random, series: int) -> tuple[float, float]:
    """Alarms per 100 quiet runs from testing each run: KS at 0.05, and PSI above 0.2."""
    alarms = []
    for _ in range(series):
        runs = WORLDS[TARGET].runs(random, 20)
        before = pooled_scores(runs[:20])
        for run in runs[20:]:
            psi = compare(before, run.scores).as_json()["psi"]
            alarms.append((ks_2samp(before, run.scores, method="asymp").pvalue < 0.05, psi > 0.2))
    ks, psi = 100 * np.mean(alarms, axis=0)
    return ks, psi


def causes(simulation: Simulation, random: Random, trials: int) -> tuple[Counter, Counter]:
    """The cause named when the alert is raised, and two runs later. None is no alert in 10 runs."""
    first: Counter[Cause | None] = Counter()
    later: Counter[Cause | None] = Counter()
    for _ in range(trials):
        watch, named = Watch(), []
        for at, check in enumerate(simulation.checks(random, simulation.onset + 10)):
            watch.add(check)
            if at >= simulation.onset and watch.incidents():
                named.append(watch.what_moved().cause)
            if len(named) == 3:
                break
        first[named[0] if named else None] += 1
        later[named[-1] if named else None] += 1
    return first, later


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=400, help="series or trials per row")
    parser.add_argument("--seed", type=int, default=REPORTED_SEED)
    options = parser.parse_args()
    random, console = np.random.default_rng(options.seed), Console(width=140)

    columns = ("False alarms per 100 runs", "0.5 SD caught in 3 runs", "Quiet, but cannot check")
    table = Table("Series", *columns, box=None)
    table.add_row("target, for the next row", "at most 0.5", "at least 90%")
    for name, world in WORLDS.items():
        series = options.series * (4 if name == TARGET else 1)
        (rate, unchecked), power = quiet(world, random, series), caught(world, random, series)
        table.add_row(name, f"{rate:.2f}", f"{power:.1%}", f"{unchecked:.1%}")
    for name, rate in zip(("KS at 0.05", "PSI above 0.2"), peers(random, 100), strict=True):
        table.add_row(f"peer, on the target's series: {name}", f"{rate:.1f}", "")
    console.print(table)

    table = Table("File", "Trials", "Passes with no warning", "Target", box=None)
    for name, case in CASES.items():
        trials = max(1, options.series // case.cost)
        table.add_row(name, str(trials), f"{share_passing(case, random, trials):.1%}", case.target)
    console.print(table)

    table = Table("Monitor", "Fault", "Right cause at the alert", "Two runs later", box=None)
    table.add_row("target", "subject, judge", "at least 95%", "")
    for name, simulation in MONITORS.items():
        for fault in (Cause.SUBJECT, Cause.JUDGE, Cause.BOTH, Cause.INPUTS):
            named = causes(replace(simulation, fault=fault), random, options.series)
            table.add_row(name, fault, *(f"{n[fault] / options.series:.1%}" for n in named))
    console.print(table)


if __name__ == "__main__":
    main()
