"""The job that scores documents: static checks first, then the judge, then the gate."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from django.db.models import Count

from assay.errors import InputError
from assay_site import jobs
from assay_site.jobs import Lease
from assay_site.jobs.dispatch import INTERRUPTED
from packs.models import Corpus
from rating import from_pack
from rating.documentation import scorecards, studies
from rating.documentation.setups import Setup
from rating.judges.identity import Judge
from rating.judges.runs import refuse_if_reworded, start_run
from rating.models import DocumentScore, JudgeRun, Rater, Scoring, Study
from rating.scoring import opinions
from rating.scoring.composite import Decision, Gate, Signals
from rating.scoring.opinions import RUNS
from rating.scoring.summary import summarise
from rounds.batch.actions import resume
from rounds.batch.caps import Cap
from rounds.models import Call, Generation


def start_scoring(
    study: Study,
    setup: Setup,
    *,
    generation: Generation | None = None,
    corpus: Corpus | None = None,
    items: Sequence[int] | None = None,
    run: str = "",
    judges_rejected: bool = True,
    cap: Cap | None = None,
) -> Scoring:
    """Score a round's documents and a corpus's own, or these items, or else the whole study.

    The judge is asked only for ratings that it has not given. A new `run` name asks afresh.
    """
    cap = cap or Cap()
    return jobs.submit(
        Scoring(
            study=study,
            generation=generation,
            corpus=corpus,
            item_ids=None if items is None else list(items),
            rubric=setup.rubric,
            rater=setup.rater,
            judge=setup.judge and asdict(setup.judge),
            gate=setup.gate.as_json(),
            standing=setup.standing.as_json(),
            run=run,
            judges_rejected=judges_rejected,
            max_tokens=cap.tokens,
            max_cost=cap.cost,
        )
    )


def perform(scoring: Scoring, lease: Lease) -> None:
    gate = Gate(**scoring.gate)
    signals = scorecards.ensure(_item_ids(scoring, lease), lease)
    if not signals:
        raise InputError("There is no document to score.")
    ending = {}
    if rater := scoring.rater:
        due = [
            pk
            for pk, each in sorted(signals.items())
            if not (each.empty if scoring.judges_rejected else gate.critical_failure(each))
        ]
        if scoring.judge and (scoring.judge_run or not _has_rated(scoring, rater, due)):
            ending = _judge(scoring, rater, due, lease)
        scales = opinions.scales_of(scoring.rubric, gate.criteria)
        runs = opinions.judge_runs(rater, scales, list(signals), scoring.run)
        for pk, each in signals.items():
            judged = {name: opinions.consensus(said, rater) for name, said in runs[pk].items()}
            signals[pk] = replace(each, criteria=judged)
    scores = [_score(scoring, gate, pk, each) for pk, each in signals.items()]
    summary = summarise(scoring.study, scores) | {"written": _writers_stamps(scoring.generation)}
    with lease.write():
        scoring.scores.all().delete()
        DocumentScore.objects.bulk_create(scores, batch_size=1000)
        lease.finish(summary=summary, **ending)


def _writers_stamps(generation: Generation | None) -> dict[str, object] | None:
    """Kept in the summary, since an export of the study holds no round."""
    if generation is None:
        return None
    stamps = {"models": generation.writers, "prompt_hash": generation.prompt_hash}
    return stamps | {"pack_hash": generation.round.version.hash}


def _item_ids(scoring: Scoring, lease: Lease) -> list[int]:
    if scoring.generation or scoring.corpus:
        return from_pack.deliver(
            scoring.study, studies.parcels(scoring.study, scoring.generation, scoring.corpus), lease
        )
    if scoring.item_ids is not None:
        return scoring.item_ids
    return list(scoring.study.items.order_by("pk").values_list("pk", flat=True))


def _has_rated(scoring: Scoring, rater: Rater, item_ids: list[int]) -> bool:
    """If so, no key is needed."""
    given = rater.ratings.filter(run=scoring.run, repeat__lt=RUNS).values("item")
    counted = given.annotate(runs=Count("repeat", distinct=True)).filter(runs=RUNS)
    return set(item_ids) <= set(counted.values_list("item", flat=True))


def _judge(scoring: Scoring, rater: Rater, item_ids: list[int], lease: Lease) -> dict[str, object]:
    """Wait for the judge's runs. Returns the fields that say how they ended and what they cost."""

    def start() -> JudgeRun:
        if scoring.judge_run is None or scoring.judge_run.error == INTERRUPTED:
            with lease.write():
                scoring.judge_run = _started_or_resumed(scoring, rater, item_ids)
                lease.update(judge_run=scoring.judge_run)
        return scoring.judge_run

    run = jobs.finish(start)
    calls = Call.objects.of(run).filter(sent__gte=scoring.created)
    ending = {"capped": run.capped, "judge_error": run.error, "calls": calls.billed().count()}
    return ending | calls.receipt().as_json()


def _started_or_resumed(scoring: Scoring, rater: Rater, item_ids: list[int]) -> JudgeRun:
    """The run that was cut short goes on, so that the receipt covers all that was spent."""
    assert scoring.judge
    if scoring.rubric != scoring.study.rubric:
        raise InputError("The rubric has changed since this scoring began. Start another.")
    judge, cap = Judge(**scoring.judge), Cap(scoring.max_tokens, scoring.max_cost)
    refuse_if_reworded(judge, rater)
    last = rater.runs.filter(run=scoring.run).order_by("pk").last()
    if last and last.can_resume and last.plan == (RUNS, False, item_ids, False, False):
        resume(last, cap)
        return last
    return start_run(scoring.study, judge, repeats=RUNS, cap=cap, items=item_ids, run=scoring.run)


def _score(scoring: Scoring, gate: Gate, item_id: int, signals: Signals) -> DocumentScore:
    ruling = gate.rule(signals)
    return DocumentScore(
        scoring=scoring,
        item_id=item_id,
        composite=ruling.composite,
        decision=ruling.decision,
        rank=list(Decision).index(ruling.decision),
        reason=ruling.reason,
        checks=signals.checks,
        criteria={name: signals.criteria.get(name) for name in gate.criteria},
    )
