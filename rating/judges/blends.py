"""The ratings of a judge that rescales another, or combines several. They cost no call."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from assay.judge.blend import Blend, merits
from rating import arrays
from rating.arrays import ORDERS, StudyData
from rating.arrays.tables import Floats, Ratings
from rating.judges.identity import PROBES, Judge, member_of
from rating.models import Criterion, Rater, Rating, Rubric

OCCASION = ["criterion", "rater", "item", "order", "run", "repeat"]


def blended(
    base: Rater, criterion: Criterion, judges: list[Rater], blend: Blend, codes: list[float]
) -> Judge:
    """The next version of `base`, which on `criterion` is a `blend` of `judges`.

    `codes` are the members' numbers that stand for no verdict.
    """
    members = [member_of(judges[place]) for place in blend.members]
    fit = asdict(replace(blend, members=list(range(len(members)))))
    earlier = base.blend or {"base": member_of(base), "fits": {}}
    fits = earlier["fits"] | {criterion.name: {"judges": members, "blend": fit, "codes": codes}}
    asked = (each["settings"]["model"] for each in members if each["settings"])
    return Judge(next(asked, ""), base.name, blend=earlier | {"fits": fits})


def members_on(blend: Mapping[str, Any], criterion: Criterion) -> list[Rater]:
    """The judges whose ratings a blend reads there. Empty if one of them is gone."""
    fit = blend["fits"].get(criterion.name)
    found = [_rater(each, criterion.rubric) for each in (fit["judges"] if fit else [blend["base"]])]
    return [] if None in found else [rater for rater in found if rater]


def _rater(member: Mapping[str, Any], rubric: Rubric) -> Rater | None:
    identity = member["identity"]
    if member["settings"]:
        identity = Judge(**member["settings"]).identity(rubric)["identity"]
    raters = rubric.study.raters.filter(name=member["name"], prompt=member["prompt"])
    return raters.filter(identity=identity).first()


def verdicts(
    data: StudyData, blend: Mapping[str, Any], criterion: Criterion, members: list[Rater], run: str
) -> Iterator[tuple[str, int, Floats, Floats, Any]]:
    """For each order and repeat that all `members` have: those two, their values, the blend's
    values, and the items that every member that Assay can ask has been asked about."""
    fit, total = blend["fits"].get(criterion.name), len(data.items)
    rows = [_rows(data, criterion, member, run) for member in members]
    for order in ORDERS[1:] if criterion.kind == Criterion.Kind.PAIR else ORDERS[:1]:
        shown = [own[(own.order == ORDERS.index("ba")) == (order == "ba")] for own in rows]
        tables = [own.packed(total) for own in shown]
        for repeat in range(min(map(len, tables), default=0)):
            said = np.array([table[repeat] for table in tables])
            asked = np.array([np.bincount(own.item, minlength=total) > repeat for own in shown])
            due = asked.any(axis=0) & asked[[not each.is_imported for each in members]].all(axis=0)
            values = said[0]
            if fit:
                usable = np.where(np.isin(said, fit["codes"]), np.nan, said)
                values = Blend(**fit["blend"]).verdicts(merits(usable, criterion.kind))
            yield order, repeat, said, values, due


def _rows(data: StudyData, criterion: Criterion, member: Rater, run: str) -> Ratings:
    """An imported judge's runs may have any names."""
    own = data.ratings(criterion, member, run)
    return own if len(own) or run or member.identity else data.ratings(criterion, member)


def derive(judge: Judge, rubric: Rubric, run: str = "") -> list[Rating]:
    """The blend's ratings, and its probes', from all that its members have said. Unsaved."""
    assert judge.blend
    data, ratings = arrays.load(rubric.study, rubric), []
    for criterion in data.criteria:
        members = members_on(judge.blend, criterion)
        sources = {judge.rater(rubric): members}
        for probe, wording, label in PROBES:
            twins = [t for each in members for t in data.probes(each) if t.prompt == label]
            if members and len(twins) == len(members):
                sources[judge.twin(rubric, probe, wording)] = twins
        for rater, own in sources.items():
            for order, repeat, said, values, due in verdicts(
                data, judge.blend, criterion, own, run
            ):
                occasion = {"rater": rater, "order": order, "run": run, "repeat": repeat}
                for at in np.flatnonzero(due):
                    words = _account(criterion, members, said[:, at])
                    is_blank = np.isnan(values[at])
                    opinion = (
                        {"raw": words} if is_blank else {"value": values[at], "comment": words}
                    )
                    item = int(data.items.ids[at])
                    ratings.append(Rating(item_id=item, criterion=criterion, **occasion, **opinion))
    return ratings


def save(ratings: list[Rating]) -> None:
    """A rating that is there already follows its members, who may have been asked again."""
    Rating.objects.bulk_create(
        ratings,
        batch_size=1000,
        update_conflicts=True,
        unique_fields=OCCASION,
        update_fields=["value", "raw", "comment"],
    )


def _account(criterion: Criterion, members: list[Rater], said: Floats) -> str:
    labels = (criterion.label(None if np.isnan(value) else value) for value in said)
    return "; ".join(f"{who}: {label}" for who, label in zip(members, labels, strict=True)) + "."
