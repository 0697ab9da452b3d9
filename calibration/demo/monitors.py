"""One incident of each cause: simulated scores, put through the real detector."""

from collections.abc import Callable

import numpy as np
from django.db import transaction

from assay.drift import Cause
from assay.drift.simulation import Simulation
from calibration.models import Destination, Monitor
from calibration.monitors.readings import Reading
from calibration.monitors.recorder import record

SEED = 7
BASELINE = 20
ONSET = 26
RUNS = 30
STAMPS = {"model": "simulated:writer-1", "judge": "simulated:judge-1", "rubric version": "1"}

# Each monitor's fault, and what its runs say of it. A provider's silent change leaves no mark.
MONITORS = {
    "demo-support-replies": (Cause.SUBJECT, {"model": "simulated:writer-2"}),
    "demo-release-notes": (Cause.JUDGE, {}),
    "demo-meeting-summaries": (Cause.BOTH, {"model": "simulated:writer-2", "rubric version": "2"}),
    "demo-search-answers": (Cause.INPUTS, {}),
}


def populate(show: Callable[[str], None]) -> None:
    """Make each of `MONITORS` that is missing, and `show` what was found in them."""
    lines = ["Drift, in simulated monitors with one planted fault each:"]
    for at, (name, (fault, changed)) in enumerate(MONITORS.items()):
        with transaction.atomic():
            monitor, is_new = Monitor.objects.get_or_create(
                name=name,
                defaults={"kind": Monitor.Kind.SENT, "simulated": True, "baseline_runs": BASELINE},
            )
            if is_new:
                record(monitor, _readings(fault, changed, np.random.default_rng([SEED, at])))
                _route(monitor)
        lines += [f"  {alert}, at run {alert.run}." for alert in monitor.alerts.open()]
    show("\n".join(lines))


def _route(monitor: Monitor) -> None:
    """To a destination with no address, which no real monitor's alert goes to."""
    destination, _ = Destination.objects.get_or_create(
        name="demo-on-call", defaults={"every_monitor": False}
    )
    if destination.simulated:
        destination.monitors.add(monitor)


def _readings(fault: Cause, changed: dict[str, str], random: np.random.Generator) -> list[Reading]:
    simulation = Simulation(fault, ONSET, drop=0.6, golden=30, mean=72, sd=7, metric="quality")
    people = {simulation.metric: simulation.people(random)}
    return [
        Reading(str(at + 1), runs, STAMPS | (changed if at >= ONSET else {}), people=people)
        for at, runs in enumerate(simulation.checks(random, RUNS))
    ]
