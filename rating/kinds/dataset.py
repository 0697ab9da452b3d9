"""A dataset's outputs, each beside its case, with the verdicts that its graders already gave."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from django.db.models import Q

from assay.chunks import chunks
from assay.hashes import digest
from assay.tables.cells import storable
from packs.dataset.format import Dataset, dataset_of
from packs.graders import grader_settings
from packs.kinds import kind_named
from packs.models import StoredPack
from packs.pack import Pack
from rating.from_pack import CRITERION, ItemLayout, Parcel, rounds_of
from rating.judges.grader import judges_of, model_of
from rating.levels import read_levels
from rating.models import Criterion, Item, Rater, Rating, Study
from rounds.models import Document, Round, Run

JUDGED = "quality"
GRADERS = "graders"
UNSHOWN = "If an expected answer is not shown, go by what you find the right answer to be."
FULL = 400

#: By a system's name, what it was given in each round so far, and its name in the study with that.
Names = dict[str, dict[str, str]]


class DatasetOutputs(ItemLayout):
    def wording(self, pack: StoredPack) -> dict[str, Any]:
        """People are asked each judge's own question, so that their verdicts can be compared."""
        wording = super().wording(pack)
        dataset = _current(pack)
        judges = list(judges_of(dataset).values())
        binary = {"kind": Criterion.Kind.BINARY, "levels": read_levels(Criterion.Kind.BINARY, "")}
        asked = [
            {"name": _judged(at), "question": j.rubric} | binary for at, j in enumerate(judges)
        ]
        if any(judge.column for judge in judges):
            wording["guidelines"] += f" {UNSHOWN}"
        has_others = not judges or len(judges) < len(dataset.graders)
        return wording | {"criteria": asked + wording["criteria"] * has_others}

    def parcels(self, study: Study) -> Iterator[Parcel]:
        """Small rounds, such as trials, share a parcel: the first is all that raters wait for."""
        held: list[Parcel] = []
        for parcel in self._by_round(study):
            held.append(parcel)
            if sum(len(each.items) for each in held) >= FULL:
                yield _joined(held)
                held = []
        if held:
            yield _joined(held)

    def _by_round(self, study: Study) -> Iterator[Parcel]:
        assert study.pack
        rounds = rounds_of(study).filter(for_monitor=False, kind=study.pack.current.kind)  # type: ignore[union-attr]
        names: Names = {}
        for round_ in rounds.select_related("version", "generation").order_by("created"):
            systems = _systems(round_, names)
            if not Run.objects.hiding(round_.pk):
                yield from self.parcels_of(study, round_, systems)

    def parcels_of(self, study: Study, round_: Round, systems: dict[str, str]) -> Iterator[Parcel]:
        """One round's outputs. `systems` renames those that have another name in the study."""
        assert study.pack
        pack, documents = round_.version.load(), round_.generation.documents
        dataset, shows = dataset_of(pack), _current(study.pack).raters_see_expected
        for chunk in chunks(list(documents.order_by(*Document.ORDER).values_list("pk", flat=True))):
            found = documents.filter(pk__in=chunk).order_by(*Document.ORDER)
            outputs = [output for output in found if output.is_answered]
            items = [
                _item(study, dataset, output, systems.get(output.system, output.system), shows)
                for output in outputs
            ]
            yield Parcel(items, then=partial(_store_marks, study, pack, items, outputs))


LAYOUT = DatasetOutputs()


def judge_raters(study: Study, pack: Pack) -> dict[int, Rater]:
    """The raters that hold the judge graders' verdicts, by their places among the graders."""
    raters = {}
    for at, judge in judges_of(dataset_of(pack)).items():
        model = str(model_of(judge))[:200]
        words = digest([judge.rubric, judge.column, grader_settings(pack)[at].get("extract")])
        raters[at], _ = Rater.objects.get_or_create(
            study=study,
            name=model,
            prompt=f"rubric {words[:6]}",
            identity="",
            defaults={"kind": Rater.Kind.JUDGE, "model": model},
        )
    return raters


def _joined(parcels: list[Parcel]) -> Parcel:
    items = [item for parcel in parcels for item in parcel.items]
    return Parcel(items, then=lambda: [parcel.then() for parcel in parcels])


def _current(pack: StoredPack) -> Dataset:
    assert pack.current
    return dataset_of(pack.current.load())


def _judged(place: int) -> str:
    return f"{JUDGED} {place + 1}" if place else JUDGED


def _systems(round_: Round, names: Names) -> dict[str, str]:
    """A prompt that was reworded makes another system, whose name says in which version."""
    job, own = round_.generation, {}
    templates = dataset_of(round_.version.load()).prompts
    given = {"": job.pk} if job.is_sent else {name: vars(t) for name, t in templates.items()}
    for model in job.writers:
        for prompt, words in given.items():
            system = Document(model=model, prompt=prompt).system
            known = names.setdefault(system, {})
            when = round_.short_id if job.is_sent else round_.version.short_hash
            later = f"{system}, version {when}" if known else system
            own[system] = known.setdefault(digest(str(words)), later)
    return own


def _item(study: Study, dataset: Dataset, output: Document, system: str, shows: bool) -> Item:
    """It shows the case's cells and not the prompt, which would give the system away."""
    asked = storable(dataset.asked(output.number))
    expected = "\n\n".join(filter(None, dataset.expected(output.number).values()))
    mark = digest([output.case, asked, system, output.text, output.repeat])[:12]
    return Item(
        study=study,
        key=f"{output.case[:480]} {mark}",
        group=output.group[:500],
        system=system,
        input=asked,
        context=storable(f"The expected answer:\n{expected}") if shows and expected else "",
        text=output.text,
        extra={"case": output.case},
    )


def _store_marks(
    study: Study, pack: Pack, items: Sequence[Item], outputs: Sequence[Document]
) -> None:
    """Changed graders are another rater. No judge is asked again."""
    stored = study.items.filter(pk__in=[item.pk for item in items])
    shown = set(stored.exclude(context="").values_list("pk", flat=True))
    Item.objects.bulk_update([i for i in items if bool(i.context) != (i.pk in shown)], ["context"])
    criteria = {c.name: c for c in study.rubric.criteria.filter(kind=Criterion.Kind.BINARY)}
    if not criteria or not items:
        return
    first, judges, ratings = next(iter(criteria.values())), judge_raters(study, pack), []
    others = [at for at in range(len(dataset_of(pack).graders)) if at not in judges]
    askers = [([at], judges[at], _judged(place)) for place, at in enumerate(judges)]
    askers += [(others, _check(study, pack), CRITERION)] if others else []
    for item, output in zip(items, outputs, strict=True):
        for places, rater, name in askers if "graders" in output.grade else ():
            marks = [output.grade["graders"][at] for at in places]
            if all(mark["value"] is not None for mark in marks):
                rating = Rating(item=item, criterion=criteria.get(name, first), rater=rater)
                rating.value = float(all(mark["value"] == 1 for mark in marks))
                rating.comment = " ".join(mark["why"] for mark in marks).strip()
                ratings.append(rating)
    Rating.objects.bulk_create(ratings, ignore_conflicts=True)


def _check(study: Study, pack: Pack) -> Rater:
    """Its graders but the judges. Only one such rater counts: the pack's own, or else the last."""
    assert study.pack and study.pack.current
    own: dict[str, Any] = {"study": study, "kind": Rater.Kind.CHECK, "name": GRADERS}
    rater, _ = Rater.objects.get_or_create(**own, prompt=_graders_hash(pack))
    checks = Rater.objects.filter(**own)
    current = checks.filter(prompt=_graders_hash(study.pack.current.load())).first()
    in_force = current or checks.latest("pk")
    checks.update(left_out=~Q(pk=in_force.pk))
    return rater


def _graders_hash(pack: Pack) -> str:
    judges = judges_of(dataset_of(pack))
    settings = [own for at, own in enumerate(grader_settings(pack)) if at not in judges]
    named = ["grader.py", *kind_named(pack.kind).named_paths(pack)[1:]]
    code = [pack.files[path].text for path in named if path in pack.files]
    return digest(str([settings, code]))[:6]
