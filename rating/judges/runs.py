"""Start, resume and perform a judge's run over a study."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from assay.errors import InputError
from assay_site import jobs
from assay_site.jobs import Lease
from assay_site.jobs.dispatch import mark_interrupted
from rating.judges import replies
from rating.judges.identity import Judge
from rating.judges.prompts import Prompt, Shown
from rating.models import Criterion, Item, JudgeRun, Rater, Rating, Study
from rounds.batches import Answers, Cap, Question, Unanswerable, ask_all, wait_for_turn
from rounds.models import Call
from rounds.providers import Filtered, Request, Truncated, parse_model

MAX_REPEATS = 20
PROBE_ITEMS = 100
CHUNK = 500
OTHER_SIDE = {Criterion.FIRST: Criterion.SECOND, Criterion.SECOND: Criterion.FIRST}


def start_run(
    study: Study,
    judge: Judge,
    *,
    repeats: int = 3,
    probes: bool = False,
    cap: Cap | None = None,
    items: Sequence[int] | None = None,
    only_rated: bool = False,
    run: str = "",
) -> JudgeRun:
    """Have the judge give every rating that it has not given yet.

    `items` are ids, by default the whole study. A new `run` name asks everything afresh.
    """
    if not 1 <= repeats <= MAX_REPEATS:
        raise InputError(f"Repeats is {repeats}, but must be from 1 to {MAX_REPEATS}.")
    model = parse_model(judge.model)
    model.endpoint()
    if not study.items.exclude(text="", text_b="").exists():
        raise InputError(f"{study} has no outputs to judge. Import items with a `text` column.")
    cap = cap or Cap()
    mark_interrupted()
    with transaction.atomic():
        study.touch()  # Also a lock: two people starting the same judge get one run.
        rater = judge.rater(study.rubric)
        new = JudgeRun(
            study=study,
            rater=rater,
            judge=asdict(judge),
            repeats=repeats,
            probes=probes,
            item_ids=None if items is None else list(items),
            only_rated=only_rated,
            run=run,
            max_tokens=cap.tokens,
            max_cost=cap.cost,
        )
        if only_rated and not _rated_by_people(study.items.all()).exists():
            raise InputError(f"People have rated nothing in {study} yet. Judge all items instead.")
        under_way = rater.runs.filter(run=run, state__in=JudgeRun.UNFINISHED, error="")
        return next((other for other in under_way if other.plan == new.plan), None) or jobs.submit(
            new
        )


def resume_run(run: JudgeRun, cap: Cap | None = None) -> bool:
    """Go on from where it stopped. The cap covers all that the run has spent so far."""
    parse_model(run.rater.model).endpoint()
    changes = {"max_tokens": cap.tokens, "max_cost": cap.cost} if cap else {}
    with transaction.atomic():
        ended = JudgeRun.objects.filter(pk=run.pk).exclude(state__in=JudgeRun.UNFINISHED, error="")
        return bool(ended.update(capped=False, **changes)) and jobs.resume(run)


@dataclass(frozen=True)
class Pass:
    """One rater's trip over some items: the judge's own, or a probe's."""

    rater: Rater
    prompt: Prompt
    item_ids: Sequence[int]
    order: str
    repeat: int = 0


def perform(run: JudgeRun, lease: Lease) -> None:
    others = run.rater.runs.filter(run=run.run).exclude(pk=run.pk)
    wait_for_turn(lease, others)
    with lease.write():
        passes = list(_passes(run))
    left = [(trip, _unrated(run, trip)) for trip in passes]
    total = sum(len(trip.item_ids) for trip in passes)
    run.progress_done = total - sum(len(item_ids) for _, item_ids in left)
    lease.progress(run.progress_done, total)
    questions = (q for trip, item_ids in left for q in _questions(trip, item_ids))
    cap = Cap(run.max_tokens, run.max_cost)
    lease.finish(capped=ask_all(questions, partial(_store, run, lease), lease, cap, others))


def _passes(run: JudgeRun) -> Iterator[Pass]:
    judge, rubric = Judge(**run.judge), run.rater.rubric
    assert rubric
    prompt = judge.prompt(rubric)
    items = run.study.items.order_by("key")
    rated = list(_rated_by_people(items).values_list("pk", flat=True))
    chosen = rated if run.only_rated else list(items.values_list("pk", flat=True))
    if run.item_ids is not None:
        wanted = set(run.item_ids)
        chosen = [pk for pk in chosen if pk in wanted]
    # Shuffled, so that a run which its cap cuts short has still rated a random sample.
    random.Random(run.study.seed).shuffle(chosen)
    order = Rating.Order.AB if prompt.is_pair else Rating.Order.NONE
    yield Pass(run.rater, prompt, chosen, order)
    if run.probes:
        if prompt.is_pair:
            yield Pass(run.rater, prompt, chosen, Rating.Order.BA)
        by_people = set(rated)
        sample = sorted(chosen, key=lambda pk: pk not in by_people)[:PROBE_ITEMS]
        yield Pass(judge.twin(rubric, Rater.Probe.PADDING), prompt, sample, order)
        for wording in (1, 2):
            twin = judge.twin(rubric, Rater.Probe.REWORDING, wording)
            yield Pass(twin, prompt.reworded(wording), sample, order)
    for repeat in range(1, run.repeats):
        yield Pass(run.rater, prompt, chosen, order, repeat)


def _rated_by_people(items: QuerySet[Item]) -> QuerySet[Item]:
    theirs = Rating.objects.filter(item=OuterRef("pk"), rater__kind=Rater.Kind.HUMAN)
    return items.filter(Exists(theirs))


def _unrated(run: JudgeRun, trip: Pass) -> list[int]:
    given = trip.rater.ratings.filter(
        criterion=trip.prompt.criteria[0], order=trip.order, run=run.run, repeat=trip.repeat
    )
    rated = set(given.values_list("item", flat=True))
    return [pk for pk in trip.item_ids if pk not in rated]


def _questions(trip: Pass, item_ids: Sequence[int]) -> Iterator[Question[tuple[Pass, int]]]:
    model, schema = parse_model(trip.rater.model), trip.prompt.schema
    for start in range(0, len(item_ids), CHUNK):
        chunk = item_ids[start : start + CHUNK]
        items = Item.objects.in_bulk(chunk)
        for item in filter(None, map(items.get, chunk)):
            shown = Shown.of(item, trip.order, padded=trip.rater.probe == Rater.Probe.PADDING)
            request = Request(
                model, trip.prompt.messages(shown), schema=schema, **trip.rater.sampling
            )
            key = f"{trip.rater.pk}/{item.pk}/{trip.order}/{trip.repeat}"
            yield Question(key, request, (trip, item.pk))


def _ratings(run: JudgeRun, trip: Pass, item_id: int, answer: Call | Unanswerable) -> list[Rating]:
    readings = replies.read(answer.reply, trip.prompt) if isinstance(answer, Call) else {}
    occasion = {"rater": trip.rater, "order": trip.order, "run": run.run, "repeat": trip.repeat}
    ratings = []
    for criterion in trip.prompt.criteria:
        reading = asdict(readings.get(criterion.pk) or _unanswered(answer))
        if criterion.kind == Criterion.Kind.PAIR and trip.order == Rating.Order.BA:
            reading["value"] = OTHER_SIDE.get(reading["value"], reading["value"])
        ratings.append(Rating(item_id=item_id, criterion=criterion, **occasion, **reading))
    return ratings


def _unanswered(answer: Call | Unanswerable) -> replies.Reading:
    if isinstance(answer, Filtered):
        return replies.unscored(answer.cause.rstrip("."))
    detail = str(answer) if isinstance(answer, Truncated) else ""
    return replies.unscored("The item is too long for this judge", detail)


def _store(run: JudgeRun, lease: Lease, answers: Answers[tuple[Pass, int]]) -> None:
    ratings = [each for about, answer in answers for each in _ratings(run, *about, answer)]
    run.progress_done += len(answers)
    run.ratings += len(ratings)
    run.unscored += sum(rating.value is None for rating in ratings)
    with lease.write(progress_done=run.progress_done, ratings=run.ratings, unscored=run.unscored):
        Rating.objects.bulk_create(ratings, ignore_conflicts=True)
        run.study.touch()
