"""Checking a whole series of runs at once."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import groupby
from typing import Any

from assay.drift.baseline import Baseline, fit_baseline
from assay.drift.chart import Chart, Incident, Point, Settings, Status
from assay.drift.runs import Run
from assay.errors import InputError
from assay.results import CannotCheck

LONGEST_DEFAULT_BASELINE = 20
LONGEST_BASELINE = 1000


@dataclass(frozen=True)
class Gap:
    """Runs in a row that have no score. `ended` is the next run that has."""

    run: str
    runs: int
    ended: str | None


@dataclass
class SeriesReport:
    baseline: Baseline | None = None
    points: list[Point] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    cannot_check: CannotCheck | None = None

    @property
    def alerts(self) -> list[Incident]:
        return [incident for incident in self.incidents if incident.worse]

    @property
    def notices(self) -> list[Incident]:
        return [incident for incident in self.incidents if not incident.worse]

    @property
    def status(self) -> str:
        """`cannot_check`, `no_drift`, `drift`, `recovered` or `improved`, as of the last run."""
        if self.cannot_check:
            return "cannot_check"
        if self.incidents and self.incidents[-1].ended is None:
            return "drift" if self.incidents[-1].worse else "improved"
        return "recovered" if self.alerts else "no_drift"

    def as_json(self) -> dict[str, Any]:
        report: dict[str, Any] = {"status": self.status}
        if self.cannot_check:
            report |= self.cannot_check.as_json()
        if self.baseline:
            report |= {"baseline": describe(self.baseline), "notes": self.baseline.notes}
        return report | {"points": [asdict(point) for point in self.points]}


def describe(baseline: Baseline) -> dict[str, Any]:
    """A baseline in plain JSON. `rate` is 1 for fractions, 100 for percentages, or null."""
    return {
        "runs": len(baseline.runs),
        "n": baseline.n,
        "mean": baseline.level().as_json(),
        "sd": baseline.sd,
        "rate": baseline.scale,
        "paired": baseline.paired,
    }


def check_series(
    runs: Sequence[Run], *, baseline: int | None = None, settings: Settings | None = None
) -> SeriesReport:
    """Chart the runs against the first `baseline` of them: by default half, and at most 20."""
    if baseline is not None and not 1 <= baseline <= LONGEST_BASELINE:
        raise InputError(f"The baseline is {baseline} runs, but must be 1 to {LONGEST_BASELINE:,}.")
    scored = [run for run in runs if run.n]
    count = baseline or max(1, min(len(scored) // 2, LONGEST_DEFAULT_BASELINE))
    report = SeriesReport(gaps=_gaps(runs))
    report.points = [Point(run.label, run.mean, run.n, Status.BASELINE) for run in scored[:count]]
    if len(scored) <= count:
        report.cannot_check = CannotCheck(
            f"No run follows the baseline: it takes {count}, and the series has {len(scored)} "
            "with scores. Add runs" + (", or shorten the baseline." if count > 1 else ".")
        )
        return report
    fitted = fit_baseline(scored[:count], highest=max(run.mean for run in scored))
    if isinstance(fitted, CannotCheck):
        report.cannot_check = fitted
        report.points += [Point(r.label, r.mean, r.n, Status.UNCHECKED) for r in scored[count:]]
        return report
    report.baseline, chart = fitted, Chart(fitted, settings)
    for run in scored[count:]:
        before = chart.incident
        report.points.append(chart.add(run))
        if chart.incident and chart.incident is not before:
            report.incidents.append(chart.incident)
    if not chart.recent:
        report.cannot_check = chart.unchecked
    return report


def _gaps(runs: Sequence[Run]) -> list[Gap]:
    gaps, at = [], 0
    for failed, group in groupby(runs, key=lambda run: run.n == 0):
        first, at = at, at + len(list(group))
        if failed:
            gaps.append(
                Gap(runs[first].label, at - first, runs[at].label if at < len(runs) else None)
            )
    return gaps
