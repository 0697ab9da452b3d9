"""Start and perform a judge's run over a study."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet

from assay.chunks import chunks
from assay.errors import InputError
from assay_site import jobs
from assay_site.jobs import Lease
from assay_site.jobs.dispatch import mark_interrupted
from rating.judges import blends, replies, unscored
from rating.judges.identity import PROBES, Judge
from rating.judges.prompts import Prompt, Shown
from rating.models import Criterion, Item, JudgeRun, Rater, Rating, Rubric, Study
from rounds.batch.caps import Cap
from rounds.batch.sender import Answers, BatchRequest, Unanswerable, ask_all, wait_for_turn
from rounds.models import Call
from rounds.providers import Filtered, Request, Truncated, parse_model

MAX_REPEATS = 20
PROBE_ITEMS = 100
CHUNK = 500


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
    again: bool = False,
    candidate: bool = False,
) -> JudgeRun:
    """Have the judge give every rating that it has not given yet.

    `items` are ids, by default the whole study. A new `run` name asks everything afresh. A new
    `candidate` gets no version, and counts nowhere. A blend has its members give the ratings.
    """
    if not 1 <= repeats <= MAX_REPEATS:
        raise InputError(f"Repeats is {repeats}, but must be from 1 to {MAX_REPEATS}.")
    for asked in judge.asked:
        parse_model(asked.model).endpoint()
    if judge.asked and not study.items.exclude(text="", text_b="").exists():
        raise InputError(f"{study} has no outputs to judge. Import items with a `text` column.")
    cap = cap or Cap()
    mark_interrupted()
    with transaction.atomic():
        study.touch()  # Also a lock: two people starting the same judge get one run.
        rater = judge.rater(study.rubric, candidate=candidate)
        new = JudgeRun(
            study=study,
            rater=rater,
            judge=asdict(judge),
            repeats=repeats,
            probes=probes,
            item_ids=None if items is None else list(items),
            only_rated=only_rated,
            run=run,
            again=again,
            max_tokens=cap.tokens,
            max_cost=cap.cost,
        )
        if only_rated and not _rated_by_people(study.items.all()).exists():
            raise InputError(f"People have rated nothing in {study} yet. Judge all items instead.")
        under_way = rater.runs.filter(run=run, state__in=JudgeRun.UNFINISHED, error="")
        return next((other for other in under_way if other.plan == new.plan), None) or jobs.submit(
            new
        )


def ask_again(study: Study, judge: Judge, cap: Cap | None = None) -> JudgeRun:
    """Ask once more for each rating of the judge's that is unscored, and for no other."""
    if judge.blend:
        raise InputError(
            "This judge makes no calls of its own. Ask its members again, then run it."
        )
    name = (judge.name or str(parse_model(judge.model)))[:200]
    rater = study.raters.filter(
        name=name, identity=judge.identity(study.rubric)["identity"]
    ).first()
    if rater is None:
        raise InputError(
            f"{name} has not rated {study} with this prompt, rubric and settings. Run it first."
        )
    blank = unscored.of(rater)
    if (last := blank.aggregate(repeat=Max("repeat"))["repeat"]) is None:
        raise InputError(f"No reply of {rater} is unscored, so there is nothing to ask again.")
    probes = blank.exclude(rater=rater).exists() or blank.filter(order=Rating.Order.BA).exists()
    return start_run(
        study, judge, repeats=last + 1, probes=probes, cap=cap, again=True, candidate=True
    )


def refuse_if_reworded(judge: Judge, rater: Rater) -> None:
    """A rater stands for the exact words that its judge read."""
    assert rater.rubric
    if judge.identity(rater.rubric)["identity"] != rater.identity:
        raise InputError(
            "The rubric was clarified after this began, so the judge would read other words. "
            "Start a new run."
        )


@dataclass(frozen=True)
class Pass:
    """One rater's trip over some items: the judge's own, or a probe's."""

    rater: Rater
    prompt: Prompt
    item_ids: Sequence[int]
    order: str
    repeat: int = 0


Asked = tuple[Pass, int, Shown]


def perform(run: JudgeRun, lease: Lease) -> None:
    wait_for_turn(run, lease)
    judge, rubric = Judge(**run.judge), run.rater.rubric
    assert rubric
    refuse_if_reworded(judge, run.rater)
    with lease.write():
        passes = [trip for asked in judge.asked for trip in _passes(run, asked, rubric)]
    left = [(trip, _left(run, trip)) for trip in passes]
    waiting = sum(len(keys) for _, keys in left)
    total = run.progress_done + waiting if run.again else sum(len(t.item_ids) for t in passes)
    run.progress_done = total - waiting
    lease.progress(run.progress_done, total)
    questions = (q for trip, keys in left for q in questions_of(trip, keys))
    capped = ask_all(run, lease, questions, partial(_store, run, lease))
    derived = blends.derive(judge, rubric, run.run) if judge.blend else []
    with lease.write():
        if derived:
            known = run.rater.ratings.count()
            blends.save(derived)
            lease.update(ratings=run.ratings + run.rater.ratings.count() - known)
            run.study.touch()
        lease.finish(capped=capped)


def _passes(run: JudgeRun, judge: Judge, rubric: Rubric) -> Iterator[Pass]:
    prompt = judge.prompt(rubric)
    rater = judge.rater(rubric) if run.rater.blend else run.rater
    items = run.study.items.order_by("key")
    rated = list(_rated_by_people(items).values_list("pk", flat=True))
    chosen = rated if run.only_rated else list(items.values_list("pk", flat=True))
    if run.item_ids is not None:
        wanted = set(run.item_ids)
        chosen = [pk for pk in chosen if pk in wanted]
    # Shuffled, so that a run which its cap cuts short has still rated a random sample.
    random.Random(run.study.seed).shuffle(chosen)
    order = Rating.Order.AB if prompt.is_pair else Rating.Order.NONE
    yield Pass(rater, prompt, chosen, order)
    if run.probes:
        if prompt.is_pair:
            yield Pass(rater, prompt, chosen, Rating.Order.BA)
        by_people = set(rated)
        sample = sorted(chosen, key=lambda pk: pk not in by_people)[:PROBE_ITEMS]
        for probe, wording, _ in PROBES:
            yield Pass(judge.twin(rubric, probe, wording), prompt.reworded(wording), sample, order)
    for repeat in range(1, run.repeats):
        yield Pass(rater, prompt, chosen, order, repeat)


def _rated_by_people(items: QuerySet[Item]) -> QuerySet[Item]:
    theirs = Rating.objects.filter(item=OuterRef("pk"), rater__kind=Rater.Kind.HUMAN)
    return items.filter(Exists(theirs))


def _left(run: JudgeRun, trip: Pass) -> dict[int, str]:
    """The items that are yet to be asked about, each with the key of its call."""
    given = trip.rater.ratings.filter(order=trip.order, run=run.run, repeat=trip.repeat)

    def key(item_id: int) -> str:
        return f"{trip.rater.pk}/{item_id}/{trip.order}/{trip.repeat}"

    if run.again:
        # Named after the reply that it replaces, so that a run which takes over finds the answer.
        asked = unscored.asked_at(given, before=run.created)
        return {pk: f"{key(pk)}/after {at.timestamp()}" for pk, at in asked.items()}
    rated = set(given.filter(criterion=trip.prompt.criteria[0]).values_list("item", flat=True))
    return {pk: key(pk) for pk in trip.item_ids if pk not in rated}


def questions_of(trip: Pass, keys: dict[int, str]) -> Iterator[BatchRequest[Asked]]:
    """A request for each item in `keys`, which gives the key of its call by the item's id."""
    model, schema = parse_model(trip.rater.model), trip.prompt.schema
    for chunk in chunks(keys, CHUNK):
        items = Item.objects.in_bulk(chunk)
        for item in filter(None, map(items.get, chunk)):
            shown = Shown.of(item, trip.order, padded=trip.rater.probe == Rater.Probe.PADDING)
            request = Request(
                model, trip.prompt.messages(shown), schema=schema, **trip.rater.sampling
            )
            yield BatchRequest(keys[item.pk], request, (trip, item.pk, shown))


def ratings_from(asked: Asked, answer: Call | Unanswerable, run: str = "") -> list[Rating]:
    """An answer as unsaved ratings, one for each of the prompt's criteria."""
    trip, item_id, shown = asked
    readings = (
        replies.read(answer.reply, trip.prompt, shown.whole) if isinstance(answer, Call) else {}
    )
    occasion = {"rater": trip.rater, "order": trip.order, "run": run, "repeat": trip.repeat}
    ratings = []
    for criterion in trip.prompt.criteria:
        reading = asdict(readings.get(criterion.pk) or _unanswered(answer))
        if criterion.kind == Criterion.Kind.PAIR and trip.order == Rating.Order.BA:
            reading["value"] = Criterion.OTHER_SIDE.get(reading["value"], reading["value"])
        ratings.append(Rating(item_id=item_id, criterion=criterion, **occasion, **reading))
    return ratings


def _unanswered(answer: Call | Unanswerable) -> replies.ReadVerdict:
    if isinstance(answer, Filtered):
        return replies.unscored(answer.cause.rstrip("."))
    detail = str(answer) if isinstance(answer, Truncated) else ""
    return replies.unscored("The item is too long for this judge", detail)


def _store(run: JudgeRun, lease: Lease, answers: Answers[Asked]) -> None:
    ratings = [each for asked, answer in answers for each in ratings_from(asked, answer, run.run)]
    run.progress_done += len(answers)
    with lease.write(progress_done=run.progress_done):
        if run.again:
            ratings = unscored.replace(ratings)
        else:
            Rating.objects.bulk_create(ratings, ignore_conflicts=True)
        run.ratings += len(ratings)
        run.unscored += sum(rating.value is None for rating in ratings)
        JudgeRun.objects.filter(pk=run.pk).update(ratings=run.ratings, unscored=run.unscored)
        run.study.touch()
