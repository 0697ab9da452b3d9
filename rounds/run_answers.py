"""A run's comparison or blind board, stored so that its page costs the same at any size."""

from functools import partial
from typing import Any

from assay import hashes
from assay.errors import InputError
from assay_site.comparison import Question, digests
from assay_site.jobs import cache
from rounds.blind_runs import differences
from rounds.models import Run
from rounds.runs import run_results

#: A run with no more outputs than this is worked out while the reader waits.
SMALL = 500
NO_GRADE = "No output has a grade, so there is nothing to compare yet."


def answer(run: Run, question: Question) -> cache.Cached:
    """What the page of a run that has ended shows. A run that has changed has no answer yet."""
    if run.size <= SMALL:
        return cache.Cached(_work_out(run, question))
    states = run.rounds.order_by("pk").values_list(
        "status", "passed", "judged", "generation__finished"
    )
    ended = run.job.finished if run.suite else None
    state = repr([*states, hashes.digest(run.suite), ended, run.is_blind])
    asked = {"run": str(run.pk), "question": question.as_json(), "state": hashes.digest(state)}
    return cache.get("rounds.run_answers.work_out", f"run {run.pk}", asked)


def work_out(*_: object, run: str, question: dict[str, Any], state: str) -> dict[str, Any]:
    return _work_out(Run.objects.get(pk=run), Question(**question))


def _work_out(run: Run, question: Question) -> dict[str, Any]:
    from assay.comparison import compare

    if run.is_blind:
        return differences(run, question.grid_from)
    results, refs = run_results(run)
    if all(value is None for value in results.value):
        return {"error": NO_GRADE, "notes": list(results.notes)}
    try:
        return digests.answer(partial(compare, results), question, refs)
    except InputError as error:
        return {"error": str(error)}
