"""Changes and incidents in words, the same in a terminal, on a page and in a message."""

import math

from assay.drift.baseline import Baseline
from assay.drift.chart import Incident
from assay.figures import decimals, number


def figure(value: float, sd: float, rate: float | None, *, change: bool = False) -> str:
    """A level or a change, with the digits that its spread deserves. Rates are percentages."""
    if rate:
        return f"{value / rate * 100:z.1f}" + ("" if change else "%")
    if not sd and 0 < abs(value) < 0.1:
        return number(value, 2)
    digits = 1 - math.floor(math.log10(sd / 2)) if sd else 2
    return f"{value:z,.{min(max(digits, 0), 9)}f}"


def movement(incident: Incident, baseline: Baseline) -> str:
    """As in "fell by 32.9 points [29.1, 36.7], or 0.90 SD, from 84.0% (n = 1,000)"."""
    change, unit, rate = incident.change, baseline.unit, baseline.scale
    low, high = sorted(bound * incident.direction for bound in (change.low, change.high))
    size, least, most = (figure(x, unit, rate, change=True) for x in (abs(change.value), low, high))
    verb = "rose" if incident.direction > 0 else "fell"
    in_sds = f", or {decimals(abs(change.value) / baseline.sd)} SD," if baseline.sd else ""
    return (
        f"{verb} by {size}{' points' if rate else ''} [{least}, {most}]{in_sds} "
        f"from {figure(baseline.centre, unit, rate)} (n = {change.n:,})"
    )


def under_threshold(incident: Incident, baseline: Baseline, min_effect: float) -> str:
    """As in "worse, but under your threshold of 0.1 SD: it fell by 4.3 points ..."."""
    return f"worse, but under your threshold of {min_effect:g} SD: it {account(incident, baseline)}"


def account(incident: Incident, baseline: Baseline) -> str:
    """The movement, with the exact test behind it."""
    return "; ".join(filter(None, [movement(incident, baseline), confirmation(incident)]))


def confirmation(incident: Incident) -> str:
    """The exact test behind a signal, if it had one."""
    if not incident.test:
        return ""
    p = incident.test.p
    return f"{incident.test.name}, " + ("p < 0.0001" if p < 1e-4 else f"p = {p:.4f}")
