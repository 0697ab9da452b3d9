"""A code pack: repeats of the pack give each model's pass rate."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from django.db.models import QuerySet

from assay.drift import Key, Run
from assay.errors import InputError
from assay_site import jobs
from calibration.models import Monitor, MonitorRun
from calibration.monitors.alert_evidence import PACK_VERSION
from calibration.monitors.chart_store import MODELS
from calibration.monitors.readings import Reading
from calibration.monitors.runner import Measured
from packs.kinds import require_command
from packs.models import PackVersion
from rounds.models import Attempt, Call, Round
from rounds.models.calls import job_name
from rounds.outcomes import Outcome
from rounds.providers import Receipt
from rounds.start import start_round
from rounds.systems import entrants, parse_systems


def setup(monitor: Monitor) -> dict[str, str]:
    """The monitor's models and pack version, as text by the name of each setting."""
    return {MODELS: ", ".join(monitor.subjects), PACK_VERSION: monitor.version.short_hash}


def validate(monitor: Monitor) -> None:
    require_command(monitor.version, "run")
    entrants(monitor.version, monitor.subjects)
    least = monitor.version.load().budget.max_tokens * len(monitor.subjects)
    if monitor.max_tokens < least:
        raise InputError(
            f"One attempt by each model may use {least:,} output tokens, but the cap for a run "
            f"is {monitor.max_tokens:,}. Raise the cap."
        )


def measure(run: MonitorRun, lease: jobs.Lease) -> Measured:
    monitor = run.monitor
    validate(monitor)
    fresh = {"version": monitor.version.pk, "models": monitor.subjects, "rounds": []}
    work = run.work or fresh | {"stamps": setup(monitor)}
    version = PackVersion.objects.get(pk=work["version"])
    wanted = monitor.sample * len(work["models"])
    while True:
        attempts = Attempt.objects.filter(round__in=work["rounds"]).defer(
            "artefact", "check_result"
        )
        before = attempts.count()
        jobs.wait(attempts)
        lease.progress(before, wanted)
        room = _affordable(monitor, version, list(attempts), len(work["models"]))
        if (n := min(room, (wanted - before) // len(work["models"]))) < 1:
            break
        with lease.write():
            repeat = start_round(version, work["models"], n, by=f"the monitor {monitor}")
            Round.objects.filter(pk=repeat.pk).update(for_monitor=True)
            work["rounds"].append(str(repeat.pk))
            lease.update(work=work)
    receipt = Receipt.total(attempt.receipt for attempt in attempts)
    note = f"The budget cap stopped it after {before} of {wanted} attempts." * (before < wanted)
    reading = reading_of(run, attempts.counted(), work["models"], work["stamps"])
    return Measured(reading, receipt.output_tokens, receipt.cost, note)


def _affordable(monitor: Monitor, version: PackVersion, done: list[Attempt], models: int) -> int:
    """How many more attempts each model may make, even if all run to their ceiling."""
    ceiling = version.load().budget.max_tokens
    tokens = sum(ceiling if a.output_tokens is None else a.output_tokens for a in done)
    room = (monitor.max_tokens - tokens) // (ceiling * models)
    if monitor.max_cost is None:
        return room
    if not done:
        return min(room, 1)  # Prices are learnt from the first receipts.
    costs = [attempt.cost for attempt in done if attempt.cost]
    if not costs:
        return room
    return min(room, int((monitor.max_cost - sum(costs)) / (max(costs) * models)))


def _attempt_name(attempt: Attempt, system: str) -> str:
    return f"attempt {attempt.label} of repeat {attempt.round_id.hex[:8]}"


def reading_of(
    run: MonitorRun,
    attempts: QuerySet[Attempt],
    models: list[str],
    stamps: dict[str, str],
    name_of: Callable[[Attempt, str], str] = _attempt_name,
) -> Reading:
    """A pass rate for each of `models`. `name_of` says which item an attempt by one of them is."""
    rows = list(attempts.order_by("round__created", "position"))
    runs, links, failures = {}, {}, []
    for model, system in zip(models, parse_systems(models), strict=True):
        own = [
            attempt
            for attempt in rows
            if attempt.model == str(system.model)
            and system.harness in (attempt.harness, attempt.harness.partition("@")[0])
        ]
        if agents := sorted({attempt.harness for attempt in own} - {"loop"}):
            stamps = stamps | {f"agent behind {model}"[:200]: ", ".join(agents)[:200]}
        names = {attempt: name_of(attempt, model) for attempt in own}
        for attempt in sorted(own, key=lambda a: a.outcome == Outcome.FAIL):  # A failure is shown.
            links[names[attempt]] = attempt.get_absolute_url()
        judged = [attempt for attempt in own if attempt.is_judged]
        passes = [attempt.outcome == Outcome.PASS for attempt in judged]
        scored = Run.of_scores(run.label, passes, [names[a] for a in judged])
        runs[Key(model)] = replace(scored, unscored=len(own) - len(judged))
        if served := _served_by(own):
            stamps = stamps | {f"model behind {model}"[:200]: served}
        if not judged:
            cause = next(filter(None, (a.provider_error or a.agent_failure for a in own)), "")[:300]
            failures.append(f"No attempt by {model} could be checked. {cause}".strip())
    return Reading(run.label, runs, stamps, links, failure=" ".join(failures)[:2000])


def _served_by(attempts: list[Attempt]) -> str:
    """What the provider says answered most often: an alias may move to another model."""
    calls = Call.objects.filter(job__in=[job_name(Attempt, attempt.pk) for attempt in attempts])
    names = Counter(calls.exclude(served_by="").values_list("served_by", flat=True))
    return max(sorted(names), key=names.__getitem__)[:200] if names else ""
