"""The sensitivity button: drops planted in a series' own history."""

from assay.drift import Key, Status
from assay.drift.sensitivity import sensitivity
from assay.results import CannotCheck
from assay_site import jobs
from calibration.models import SensitivityTest
from calibration.monitors.chart_store import Charts, stored_runs, tested_points

QUIET_RUNS = 50


def perform(test: SensitivityTest, lease: jobs.Lease) -> None:
    series = test.series
    chart = Charts(series.monitor).watch.chart(Key(series.metric, series.golden))
    if chart is None:
        lease.finish(result=CannotCheck("The baseline is not frozen yet.").as_json())
        return
    points = tested_points(series).filter(status=Status.STEADY)
    # Runs from an incident's onset up to its signal were steady on the chart, but not quiet.
    if first := tested_points(series).exclude(status=Status.STEADY).order_by("number").first():
        points = points.filter(number__lt=first.number - 2)
    quiet = stored_runs(points, QUIET_RUNS)
    found = sensitivity(chart.baseline, chart.settings, quiet).as_json()
    lease.finish(result=found | {"history": len(chart.baseline.runs) + len(quiet)})
