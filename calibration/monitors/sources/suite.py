"""A suite: each system attempts its code packs afresh, and the tasks are a chart's items."""

from dataclasses import replace

from assay.errors import InputError
from assay_site import jobs
from calibration.models import Monitor, MonitorRun
from calibration.monitors.alert_evidence import PACK_VERSION
from calibration.monitors.chart_store import MODELS
from calibration.monitors.runner import Measured
from calibration.monitors.sources.code import reading_of
from packs.kinds import kind_named
from packs.suites import Suite, version_of
from rounds.batch.caps import Cap
from rounds.models import Attempt, SuiteJob
from rounds.runs import Terms
from rounds.suite_runs import start_on
from rounds.systems import entrants


def setup(monitor: Monitor) -> dict[str, str]:
    assert monitor.suite
    hashes = monitor.suite.packs.active().values_list("current__hash", flat=True)
    return {MODELS: ", ".join(monitor.subjects), PACK_VERSION: version_of(hashes)}


def validate(monitor: Monitor) -> None:
    entrants(_watched(monitor).versions[0], monitor.subjects)


def _watched(monitor: Monitor) -> Suite:
    """A dataset's graders may drift too, which only its own monitor's golden set can tell."""
    assert monitor.suite
    suite = monitor.suite.load()
    if not (tasks := [each for each in suite.versions if kind_named(each.kind).in_workspace]):
        raise InputError(f"{suite.name} has no code pack. Give each dataset its own monitor.")
    return replace(suite, versions=tasks)


def measure(run: MonitorRun, lease: jobs.Lease) -> Measured:
    monitor, work = run.monitor, run.work
    if not work:
        suite, terms = _watched(monitor), Terms(monitor.sample, fresh=True)
        cap, by = Cap(monitor.max_tokens, monitor.max_cost), f"the monitor {monitor}"
        with lease.write():
            own = start_on(suite, monitor.subjects, terms, cap, by, for_monitor=True)
            stamps = setup(monitor) | {PACK_VERSION: suite.version}
            work = {"job": own.job.pk, "models": monitor.subjects, "stamps": stamps}
            lease.update(work=work)
    row = SuiteJob.objects.filter(pk=work["job"])
    jobs.wait(row, lease.progress)
    job = row.get()
    attempts = Attempt.objects.counted().filter(round__runs=job.run)
    if not attempts.exists():
        raise InputError(job.problem)
    attempts = attempts.select_related("round__version__pack").defer("artefact", "check_result")
    reading = reading_of(run, attempts, work["models"], work["stamps"], _task_name)
    receipt = job.run.calls.receipt()
    made = attempts.judged().count()
    note = f"The budget cap stopped it after {made} of {job.run.size} attempts." * job.capped
    return Measured(reading, receipt.output_tokens, receipt.cost, note)


def _task_name(attempt: Attempt, system: str) -> str:
    """A pack that was edited is a new input. Each system's item links to its own attempt."""
    version = attempt.round.version
    return f"{version.name} ({version.short_hash}), by {system}"
