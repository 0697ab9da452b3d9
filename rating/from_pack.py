"""The one way from a pack to a study. Its kind's module in `rating.kinds` lays out the items."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from itertools import combinations, count, islice
from typing import Any, Protocol

from django.db import transaction
from django.db.models import QuerySet

from assay.chunks import chunks
from assay.hashes import digest
from assay_site import jobs
from packs.models import StoredPack
from rating import queue, rubrics
from rating.levels import read_levels
from rating.models import Criterion, Delivery, Item, Rater, Rating, Study
from rounds.models import Round

#: A request stores one parcel that has something new, or passes this many that have not.
AT_ONCE = 5
CHECK = "hidden check"
CRITERION = "does the task"


@dataclass(frozen=True)
class Parcel:
    """A few hundred unsaved items, stored in one transaction."""

    items: list[Item]
    #: By an item's key, 1 if it passed the pack's own check and 0 if it failed.
    grades: Mapping[str, float | None] = field(default_factory=dict)
    #: Called in that transaction, once every item has its id.
    then: Callable[[], object] = tuple


class ItemLayout(Protocol):
    noun: str = "output"
    #: Follows the pack's name in that of its simulated study.
    simulated: str = "-demo"
    guidelines: str = "Read what was asked, then the reply."
    levels: str = "Pass: It is what was asked for\nFail: It is not"

    def parcels(self, study: Study) -> Iterator[Parcel]:
        """The outputs of `rounds_of(study)`. Those that the study has may be left out.

        Items with the same `extra["case"]` and input can be paired.
        """

    def wording(self, pack: StoredPack) -> dict[str, Any]:
        """A new study's rubric, as `rubrics.described` gives one."""
        question = "Does this do what was asked?"
        return _wording(self.guidelines, CRITERION, question, Criterion.Kind.BINARY, self.levels)

    def shape(self, pack: StoredPack) -> str:
        return pack.current.load().shape if pack.current else ""


@dataclass(frozen=True)
class SentItems:
    study: Study
    added: int
    #: Whether more are on their way in the background.
    goes_on: bool


def layout_of(pack: StoredPack) -> ItemLayout:
    """The `LAYOUT` in `rating/kinds/` for the pack's kind, or else the plain one."""
    own = f"rating.kinds.{pack.current.kind if pack.current else 'plain'}"
    return import_module(own if find_spec(own) else "rating.kinds.plain").LAYOUT


def rounds_of(study: Study) -> QuerySet[Round]:
    """The rounds of the study's pack that are, like it, simulated or real."""
    return Round.objects.filter(pack=study.pack_id, simulated=study.simulated)


def find_study(
    pack: StoredPack, *, simulated: bool | None = None, pairs: bool = False
) -> Study | None:
    """The pack's study of single outputs, or of pairs. Unless told which, the real one first."""
    paired = _pair_criteria().values("rubric__study")
    studies = pack.studies.filter(pk__in=paired) if pairs else pack.studies.exclude(pk__in=paired)
    studies = studies if simulated is None else studies.filter(simulated=simulated)
    return studies.order_by("simulated", "pk").first()


@transaction.atomic
def study_of(
    pack: StoredPack,
    *,
    simulated: bool = False,
    pairs: bool = False,
    wording: dict[str, Any] | None = None,
) -> Study:
    """That study, made with `wording` or its kind's rubric if there is none.

    Whatever a simulated model wrote or judged has a study of its own.
    """
    StoredPack.objects.select_for_update().get(pk=pack.pk)
    if study := find_study(pack, simulated=simulated, pairs=pairs):
        return study
    layout = layout_of(pack)
    stem = pack.name + "-pairs" * pairs + layout.simulated * simulated
    names = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
    name = next(name for name in names if not Study.objects.filter(name=name).exists())
    study = Study.objects.create(
        name=name, pack=pack, simulated=simulated, shape=layout.shape(pack)
    )
    if pairs:
        wording = _wording("", "preference", "Which is better?", Criterion.Kind.PAIR, "")
    rubrics.install(study, wording or layout.wording(pack))
    return study


def send(pack: StoredPack, *, pairs: bool = False) -> list[SentItems]:
    """Put a pack's outputs before raters: singly, or each two systems' on a case as a pair.

    Real ones go to one study and simulated ones to another, each with a `SentItems` if it has any.
    Sending again adds the new. All but the first parcel follow in the background.
    """
    sent = (send_one(pack, simulated=simulated, pairs=pairs) for simulated in (False, True))
    return [each for each in sent if each]


@transaction.atomic
def send_one(pack: StoredPack, *, simulated: bool, pairs: bool = False) -> SentItems | None:
    """`send`, for the real outputs or the simulated ones. None if there are none."""
    if not Round.objects.filter(pack=pack, simulated=simulated).exists():
        return None
    study = study_of(pack, simulated=simulated, pairs=pairs)
    waiting, added = _parcels(study), 0
    for parcel in islice(waiting, AT_ONCE):
        if added := _store(study, parcel):
            break
    goes_on = next(waiting, None) is not None
    if not (goes_on or study.items.exists()):
        transaction.set_rollback(True)
        return None
    if goes_on:
        if not study.deliveries.filter(state__in=Delivery.UNFINISHED).exists():
            jobs.submit(Delivery(study=study))
    elif added:
        queue.refresh(study)
    return SentItems(study, added, goes_on)


def perform(delivery: Delivery, lease: jobs.Lease) -> None:
    deliver(delivery.study, _parcels(delivery.study), lease)
    with lease.write():
        queue.refresh(delivery.study)


def deliver(study: Study, parcels: Iterable[Parcel], lease: jobs.Lease) -> list[int]:
    """Store parcels from within a job. Returns the ids of their items, new or not."""
    ids: list[int] = []
    added = 0
    for parcel in parcels:
        with lease.write(progress_done=len(ids), progress_total=len(ids) + len(parcel.items)):
            added += _store(study, parcel)
        ids += [item.pk for item in parcel.items]
    if added:
        with lease.write():
            queue.refresh(study)
    return ids


def store_items(study: Study, items: Sequence[Item]) -> list[Item]:
    """Save those that the study lacks, and give each its id. Returns the new ones."""
    study.touch()  # Also a lock.
    known = dict(study.items.filter(key__in=[item.key for item in items]).values_list("key", "pk"))
    new = Item.objects.bulk_create({i.key: i for i in items if i.key not in known}.values())
    known |= {item.key: item.pk for item in new}
    for item in items:
        item.pk = known[item.key]
    return new


def _store(study: Study, parcel: Parcel) -> int:
    new = store_items(study, parcel.items)
    binary = study.rubric.criteria.filter(kind=Criterion.Kind.BINARY, name=CRITERION)
    if (graded := [i for i in new if i.key in parcel.grades]) and (criterion := binary.first()):
        check, _ = Rater.objects.get_or_create(study=study, kind=Rater.Kind.CHECK, name=CHECK)
        Rating.objects.bulk_create(
            Rating(item=item, criterion=criterion, rater=check, value=parcel.grades[item.key])
            for item in graded
        )
    parcel.then()
    return len(new)


def _parcels(study: Study) -> Iterator[Parcel]:
    assert study.pack
    parcels = layout_of(study.pack).parcels(study)
    return _paired(parcels) if _pair_criteria().filter(rubric__study=study).exists() else parcels


def _paired(parcels: Iterable[Parcel]) -> Iterator[Parcel]:
    """Each system's latest output for a case, against every other system's that differs."""
    cases: dict[str, dict[str, Item]] = defaultdict(dict)
    for item in (item for parcel in parcels for item in parcel.items if "case" in item.extra):
        cases[digest([item.extra["case"], item.input])][item.system] = item
    pairs = [
        (one, other)
        for outputs in cases.values()
        for (_, one), (_, other) in combinations(sorted(outputs.items()), 2)
        if one.text != other.text
    ]
    shared = ("study", "group", "system", "text", "input", "context", "code", "language", "extra")
    for chunk in chunks(pairs):
        yield Parcel(
            [
                Item(
                    **{name: getattr(one, name) for name in shared},
                    key=f"{one.key[:480]} {digest([one.key, other.key])[:12]}",
                    system_b=other.system,
                    text_b=other.text,
                )
                for one, other in chunk
            ]
        )


def _pair_criteria() -> QuerySet[Criterion]:
    return Criterion.objects.filter(kind=Criterion.Kind.PAIR, rubric__version=1)


def _wording(guidelines: str, name: str, question: str, kind: str, levels: str) -> dict[str, Any]:
    criterion = {"name": name, "question": question, "kind": kind}
    criteria = [criterion | {"levels": read_levels(kind, levels)}]
    return {"version": 1, "guidelines": guidelines, "criteria": criteria}
