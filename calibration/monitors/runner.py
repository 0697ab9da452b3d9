"""A run that the monitor measures itself, as a job."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Protocol, cast

from django.db import transaction
from django.utils import timezone

from assay.errors import InputError
from assay_site import jobs
from calibration.models import Monitor, MonitorRun
from calibration.monitors import history, incidents
from calibration.monitors.chart_store import Charts
from calibration.monitors.readings import Reading
from calibration.monitors.recorder import chart_run


@dataclass(frozen=True)
class Measured:
    reading: Reading
    output_tokens: int | None
    cost: float | None
    note: str = ""
    #: Fields of the monitor that only a run finds out, such as which judge scored it.
    learnt: Mapping[str, Any] = field(default_factory=dict)


class ScoreSource(Protocol):
    """A module in `sources/`, named for the kind of monitor that it serves."""

    def setup(self, monitor: Monitor) -> dict[str, str]:
        """What a run would measure now, from the database alone. A change starts a run."""

    def validate(self, monitor: Monitor) -> None:
        """Raise `InputError` for whatever would make every run fail."""

    def measure(self, run: MonitorRun, lease: jobs.Lease) -> Measured:
        """Score a sample within the budget. After a crash, carry on from `run.work`."""


def source_of(monitor: Monitor) -> ScoreSource:
    """The module in `sources/` that gets the scores for this kind of monitor."""
    return cast(ScoreSource, import_module(f"calibration.monitors.sources.{monitor.kind}"))


def perform(run: MonitorRun, lease: jobs.Lease) -> None:
    if run.monitor.pack and run.monitor.pack.retired_at:
        raise InputError(f"{run.monitor.pack} is retired. Bring it back, or pause the monitor.")
    measured = source_of(run.monitor).measure(run, lease)
    with lease.write():
        history.lock(run.monitor)
        for name, value in measured.learnt.items():
            setattr(run.monitor, name, value)
        charts, news = Charts(run.monitor), incidents.News()
        chart_run(charts, run, measured.reading, news)
        charts.save()
        news.tell(run.monitor)
        lease.finish(output_tokens=measured.output_tokens, cost=measured.cost, note=measured.note)


@transaction.atomic
def record_cut_short(run: MonitorRun) -> None:
    monitor = run.monitor
    monitor.lock()
    run.failure, monitor.last_run_at = run.error, timezone.now()
    run.save(update_fields=["failure"])
    monitor.save(update_fields=["last_run_at"])
    incidents.run_failed(monitor, run)
