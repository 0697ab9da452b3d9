"""Start a suite's run. `suite_job` does its work, from what `Run.suite` records here."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any
from uuid import uuid4

from django.db import transaction

from assay.errors import InputError
from assay.hashes import digest
from assay_site import jobs
from assay_site.jobs.dispatch import mark_interrupted
from packs import briefs
from packs.cases import chosen
from packs.kinds import kind_named
from packs.models import PackVersion, StoredPack
from packs.store import refuse_retired, refuse_unsound
from packs.suites import Suite
from rounds import blind_runs, runs, start
from rounds.batch.actions import resume
from rounds.batch.caps import Cap
from rounds.models import Run, StoredSuite, SuiteJob
from rounds.providers.catalogue import model_names
from rounds.runs import Terms
from rounds.systems import Systems, entrants


def start_suite(
    suite: Suite,
    models: Systems = None,
    terms: Terms | None = None,
    *,
    cap: Cap | None = None,
    by: object = None,
) -> Run:
    """Have each of `models` attempt each pack, and return the run, which is under way.

    The same request again gives the same run, resumed with `cap` if it fell short. Any other makes
    only the attempts that no earlier run has. A suite with a name is stored under it.
    """
    run = start_on(suite, models, terms or Terms(), cap or Cap(), by)
    if stored := run.job.suite:
        names = [*(version.name for version in suite.versions), *suite.flagged]
        stored.packs.set(StoredPack.objects.filter(name__in=names))
    return run


def add_models(run: Run, models: str, cap: Cap, by: object = None) -> Run:
    """A run of the same tasks on the same terms, with `models` too. Nothing is paid for twice."""
    if run.is_blind:
        raise InputError("A new letter would give its model away. Make the choice first.")
    if run.suite["terms"]["fresh"]:
        raise InputError("This run shares no attempts, so every model would be paid for again.")
    if not (added := model_names(models)):
        raise InputError("Name a model to add.")
    suite = Suite(run.suite["name"], run.versions, run.suite["flagged"])
    terms = replace(Terms(**run.suite["terms"]), blind=False)
    return start_on(suite, [*run.suite["models"], *added], terms, cap, by)


def start_on(
    suite: Suite,
    models: Systems,
    terms: Terms,
    cap: Cap,
    by: object,
    *,
    for_monitor: bool = False,
) -> Run:
    """As `start_suite`, but a stored suite's list of packs stays as it is."""
    entered = {str(each): each for v in suite.versions for each in entrants(v, models)}
    tasks = [_task(version, sorted(entered), terms) for version in suite.versions]
    systems = sorted({system for task in tasks for system in task["systems"]})
    _check(suite.versions, len(entered), systems, terms)
    simulated = any(each.model.is_simulated for each in entered.values())
    for version in suite.versions:
        refuse_retired(version.name)
        if not simulated:
            refuse_unsound(version)
    record = {"name": suite.name, "version": suite.version, "models": sorted(entered)}
    record |= {"terms": asdict(terms)}  # type: ignore[dict-item]
    request = digest(record)
    decided = Run.objects.filter(suite__request=request).exclude(revealed_at=None).count()
    facts: dict[str, Any] = {"tasks": tasks, "systems": systems, "flagged": suite.flagged}
    mark_interrupted()
    with transaction.atomic():
        run, is_new = Run.objects.get_or_create(
            plan=uuid4().hex if terms.fresh else digest([request, decided]),
            defaults={
                "suite": record | facts | {"request": request, "dropped": {}, "saved": 0},
                "labels": blind_runs.lettered(systems) if terms.blind else {},
                "started_by": str(by or ""),
            },
        )
        if not (terms.fresh or terms.blind):
            runs.refuse_to_unblind(run, [version.pack_id for version in suite.versions], entered)
        if is_new:
            job = SuiteJob(
                run=run, suite=_stored(suite), simulated=simulated, for_monitor=for_monitor
            )
            job.max_tokens, job.max_cost = cap.tokens, cap.cost
            jobs.submit(job)
        else:
            if run.suite["flagged"] != suite.flagged:
                run.record(flagged=suite.flagged)
            resume(run.job, cap)
    return run


def _stored(suite: Suite) -> StoredSuite | None:
    return StoredSuite.objects.get_or_create(name=suite.name)[0] if suite.name else None


def _task(version: PackVersion, models: list[str], terms: Terms) -> dict[str, Any]:
    kind, history = kind_named(version.kind), briefs.history_of(version.load())
    runs.require_gradable(version)
    start.check_markers(version)
    cases = kind.cases(version)
    return {
        "pack": version.name,
        "hash": version.hash,
        "cases": len(chosen(cases, (), terms.limit) or cases.numbers()),
        "systems": models if kind.in_workspace else runs.systems_of(version, models),
        **{key: str(history[key]) for key in ("commit", "date", "brief_by") if key in history},
    }


def _check(versions: Sequence[PackVersion], models: int, systems: list[str], terms: Terms) -> None:
    start.check_ceiling(terms.max_tokens)
    tasks = sum(kind_named(version.kind).in_workspace for version in versions)
    most = start.MOST_ATTEMPTS // (models * max(tasks, 1))
    if not 1 <= terms.n <= most:
        advice = f"n is {terms.n}, but must be from 1 to {most:,}" if most else "Name fewer models"
        raise InputError(f"{advice}: a suite's run holds at most {start.MOST_ATTEMPTS:,} attempts.")
    if terms.limit is not None and tasks == len(versions):
        raise InputError("--limit picks a pack's cases, and a code pack has one. Leave it out.")
    if terms.race and len(systems) < 2:
        raise InputError("A race needs at least two models or prompts.")
