"""A suite's part of the report: its latest run that has ended and is not blind."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from django.db.models import Exists, OuterRef, Q

from assay.comparison import compare
from assay.results import Json
from rounds import suite_notes
from rounds.models import Round, Run, StoredSuite, SuiteJob
from rounds.models.rounds import POLICY
from rounds.run_answers import NO_GRADE
from rounds.runs import run_results


def latest(names: Sequence[str], *, simulated: bool) -> Iterator[SuiteJob]:
    """Of each suite named, or of all, the last real run and then the last simulated one."""
    ended = SuiteJob.objects.asked_for().exclude(state__in=SuiteJob.UNFINISHED)
    ended = ended.exclude(run__in=Run.objects.blind())
    suites = StoredSuite.objects.filter(Q(name__in=names) if names else Q())
    for is_simulated in (False, True)[: 1 + simulated]:
        for suite in sorted(suites, key=str):
            if job := ended.filter(suite=suite, simulated=is_simulated).first():
                yield job


def tasks_alone(jobs: Sequence[SuiteJob]) -> Q:
    """The scoreboards that only these jobs' suites have filled, and that their parts speak for."""
    conditions = ["version", "simulated", *POLICY]
    counted = Round.objects.revealed().filter(**{name: OuterRef(name) for name in conditions})
    reported = Q(pk__in=[])
    for job in jobs:
        reported |= Q(job__suite=job.suite_id, job__simulated=job.simulated)
    in_suite = Exists(Run.objects.filter(reported, rounds=OuterRef("pk")))
    return Q(Exists(counted.filter(in_suite))) & ~Q(Exists(counted.exclude(in_suite)))


def section(job: SuiteJob) -> Json:
    """A suite's part of the report. Its `comparison` is None until something has been graded."""
    run, (results, _) = job.run, run_results(job.run)
    comparison = None
    if any(value is not None for value in results.value):
        comparison = replace(compare(results), grid=None).as_json()
    return {
        "name": run.suite["name"],
        "simulated": job.simulated,
        "sentence": comparison["sentence"] if comparison else NO_GRADE,
        "comparison": comparison,
        # A provider's own words may hold an address, and a report travels.
        "complete": not run.problems,
        "tasks": suite_notes.tasks(run),
        "stamps": {"suite_version": run.suite["version"], "run": str(run.pk)}
        | {"attempts_at_each_task": run.suite["terms"]["n"], "race": run.suite["terms"]["race"]},
    }
