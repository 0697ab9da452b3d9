"""A run's comparison or blind board, stored so that its page costs the same at any size."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from assay import hashes
from assay.errors import InputError
from assay_site import jobs
from assay_site.comparison import Question, digests
from assay_site.jobs import cache
from rounds.blind_runs import differences
from rounds.models import Attempt, Document, Run, RunAnswer
from rounds.runs import item_prefix, run_results

if TYPE_CHECKING:
    from assay.comparison import Results

#: A run with no more outputs than this is worked out while the reader waits.
SMALL = 500
MOST_KEPT = 50
NO_GRADE = "No output has a grade, so there is nothing to compare yet."


@dataclass(frozen=True)
class Answer:
    """`value` is None until `job` has first worked it out."""

    value: dict[str, Any] | None
    job: RunAnswer | None = None


def answer(run: Run, question: Question) -> Answer:
    """What the page of a run that has ended shows. If it is stale, another is begun."""
    if run.size <= SMALL:
        return Answer(_work_out(run, question))
    asked = question.as_json()
    row, is_new = run.answers.get_or_create(
        key=hashes.digest([asked, run.is_blind]),
        defaults={"question": asked, "state": RunAnswer.State.DONE},
    )
    if is_new:
        old = run.answers.order_by("-pk").values_list("pk", flat=True)[MOST_KEPT:]
        run.answers.filter(pk__in=list(old)).exclude(state__in=RunAnswer.UNFINISHED).delete()
    if row.source == _source(run):
        return Answer(row.value)
    cache.renew(row, urgently=True)
    return Answer(None, row)


def perform(row: RunAnswer, lease: jobs.Lease) -> None:
    began, source = time.monotonic(), _source(row.run)
    value = _work_out(row.run, Question(**row.question))
    lease.finish(source=source, value=value, seconds=time.monotonic() - began)


def _source(run: Run) -> str:
    rounds = run.rounds.order_by("pk")
    states = rounds.values_list("status", "passed", "judged", "generation__finished")
    ended = run.job.finished if run.suite else None
    return cache.key([*states, hashes.digest(run.suite), ended])


def _work_out(run: Run, question: Question) -> dict[str, Any]:
    from assay.comparison import compare

    if run.is_blind:
        return differences(run, question.grid_from)
    results = run_results(run)
    if all(value is None for value in results.value):
        return {"error": NO_GRADE, "notes": list(results.notes)}
    try:
        return digests.answer(partial(compare, results), question, list(_refs(run, results)))
    except InputError as error:
        return {"error": str(error)}


def _refs(run: Run, results: "Results") -> Iterator[str]:
    """For each row of `results`, its output: "d" and a document's id, or "a" and an attempt's."""
    behind: dict[tuple[str, str], list[str]] = defaultdict(list)
    for version in run.versions:
        rounds, within = run.rounds.filter(version=version), item_prefix(run, version)
        documents = Document.objects.filter(generation__round__in=rounds).order_by("-repeat")
        for d in documents.only("model", "prompt", "case").iterator():
            behind[d.system, within + d.case].append(f"d{d.pk}")
        attempts = Attempt.objects.counted().filter(round__in=rounds).order_by("-round__created")
        for a in attempts.only("model", "harness"):
            behind[a.system, version.name].append(f"a{a.pk}")
    for cell in zip(results.system, results.item, strict=True):
        yield refs.pop() if (refs := behind.get(cell)) else ""
