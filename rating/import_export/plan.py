"""What storing a batch would do to a study. Every refusal comes from here; nothing is written."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from assay.errors import MOST_FAULTS, Faults, InputError
from assay.scales import PLACES
from assay.tables.cells import name_key, quoted, storable
from assay.tables.coded import Coded, Indices, combinations
from assay_site.plurals import count
from packs.models import StoredPack
from rating.import_export import description, gold_answers, misfits, pairs, variants
from rating.import_export.batch import Answer, CriterionKey, ImportBatch, RatingColumns, Who
from rating.import_export.inference import Evidence
from rating.import_export.plan_items import ItemChanges, plan_items
from rating.import_export.plan_raters import PEOPLE, Raters
from rating.import_export.plan_rubrics import Rubrics, wanted_scale
from rating.import_export.roles import advice
from rating.import_export.scales import CATEGORIES, PAIR, PASS_FAIL, Scale
from rating.import_export.summary import CriterionSummary, Summary
from rating.import_export.twins import stored_twins
from rating.models import Criterion, Rater, Study

T = TypeVar("T", Who, CriterionKey)
U = TypeVar("U")
_SHORTEST_OUTPUT = 20


@dataclass
class Plan:
    study: Study
    batch: ImportBatch
    rubrics: Rubrics
    raters: Raters
    summary: Summary
    faults: Faults
    items: ItemChanges = field(default_factory=ItemChanges)
    #: These three have an entry per rating of the batch. A value is NaN if unscored.
    criterion: Coded[Criterion] = field(init=False)
    rater: Coded[Rater] = field(init=False)
    values: NDArray[np.float64] = field(init=False)
    #: The ratings to store: those of the batch, without repeated rows.
    rows: Indices = field(default_factory=lambda: np.empty(0, np.int64))


def make_plan(name: str, batch: ImportBatch, scales: Mapping[str, Scale] | None = None) -> Plan:
    """`scales` overrides what is inferred, by criterion's name; a blank name stands for all."""
    study = _study(name, batch)
    summary = Summary(study.name, study.pk is None, len(batch.items.keys), notes=list(batch.notes))
    with Faults() as faults:
        return _filled(
            Plan(study, batch, Rubrics.of(study), Raters.of(study), summary, faults), scales or {}
        )


def _filled(plan: Plan, scales: Mapping[str, Scale]) -> Plan:
    study, batch, summary = plan.study, plan.batch, plan.summary
    if batch.description:
        with description.damage_refused():
            plan.rubrics.adopt(batch.description["rubrics"])
            plan.raters.adopt(batch.description, set(plan.rubrics.by_version))
    if not plan.rubrics.by_version:
        plan.rubrics.start()
    pairs.mark(batch, plan.study)
    variants.name_systems(study, batch.items)
    with plan.faults.noted():
        if batch.ratings:
            _plan_ratings(plan, batch.ratings, scales)
        elif batch.criterion or scales:
            _plan_criteria(plan, scales)
    if any(batch.items.fields.get("probability", ())) and not batch.description:
        plan.faults.read(None, _mark_drawn, plan)
    if not plan.faults.errors:
        _follow_gold(plan)
    plan.items = plan_items(
        study,
        batch.items,
        is_export=bool(batch.description),
        notes=summary.notes,
        faults=plan.faults,
    )
    summary.new_items, summary.changed_items = len(plan.items.new), len(plan.items.changed)
    if batch.to_compare:
        summary.compared = _compared(plan)
    else:
        _note_missing_outputs(plan)
    return plan


def _plan_criteria(plan: Plan, scales: Mapping[str, Scale]) -> None:
    """The criteria that the owner names for items that nobody has rated yet."""
    of_pairs = plan.batch.items.are_pairs
    names = [name for name in (plan.batch.criterion, *scales) if name] or [""]
    found = [plan.rubrics.criterion_for(CriterionKey(name, None)) for name in names]
    for criterion in {criterion.name: criterion for criterion in found}.values():
        wanted = wanted_scale(scales, criterion)
        if not criterion.kind and wanted is None:
            wanted = PAIR if of_pairs else PASS_FAIL
            plan.summary.notes.append(
                f"{quoted(criterion.name)} has the scale {wanted}. Another can be chosen (--scale)."
            )
        if wanted == CATEGORIES and criterion.kind != CATEGORIES.kind:
            raise InputError("With no ratings to show them, list the categories: red,green,blue.")
        if wanted and (wanted == PAIR) != of_pairs:
            has = "two outputs, so their scale is pair" if of_pairs else "one output, not a pair"
            raise InputError(f"The scale {wanted} does not suit these items: they have {has}.")
        nothing = Evidence(criterion.name, Counter(), Counter(), of_pairs)
        scale = plan.rubrics.settle(criterion, nothing, wanted, plan.summary.notes)
        plan.summary.criteria.append(
            CriterionSummary(criterion.name, scale.kind, str(scale), 0, 0, 0)
        )


def _compared(plan: Plan) -> str:
    fields, size = plan.batch.items.fields, plan.summary.ratings
    names = {name for side in ("system", "system_b") for name in fields.get(side, ()) if name}
    if "system_b" in fields:
        return f"{count(size, 'vote')} between {count(len(names), 'system')}"
    metrics = f", on {many:,} metrics" if (many := len(plan.summary.criteria)) > 1 else ""
    return f"{count(size, 'result')} of {count(len(names), 'system')}{metrics}"


def _note_missing_outputs(plan: Plan) -> None:
    items = plan.batch.items
    if not plan.items.new or any(any(items.fields.get(n, ())) for n in ("text", "text_b", "code")):
        return
    lengths = {n: max(len(str(v or "")) for v in cells) for n, cells in items.extras.items()}
    longest = max(lengths, key=lengths.__getitem__, default="")
    remedy = (
        f"If {quoted(longest)} holds it, give it the role {advice(longest, 'text')}."
        if lengths.get(longest, 0) > _SHORTEST_OUTPUT
        else "An items file can add it (--items)."
    )
    plan.summary.notes.insert(
        0, f"These items have no output text, so they cannot be rated here. {remedy}"
    )


def _follow_gold(plan: Plan) -> None:
    """Refuse now what storing would. An export's answers are by its own latest rubric."""
    rubrics, items = plan.rubrics, plan.batch.items
    gold_answers.stored_answers(plan.study, rubrics.before, rubrics.current)
    if "gold" in items.fields and rubrics.exported:
        items.fields["gold"] = [
            answers and gold_answers.followed(key, answers, rubrics.exported, rubrics.current)
            for key, answers in zip(items.keys, items.fields["gold"], strict=True)
        ]


def _mark_drawn(plan: Plan) -> None:
    """Of a sample that was drawn elsewhere, the drawn items are those that people rated."""
    items, ratings = plan.batch.items, plan.batch.ratings
    rated: set[str] = set()
    if ratings:
        rated.update(ratings.item.at(np.flatnonzero(plan.rater.where(lambda r: r.kind in PEOPLE))))
    if not rated:
        raise InputError(
            "sampling_probability describes a sample that people have rated. Import their ratings "
            "with it, or leave the column out and let the study draw its own sample."
        )
    chances = zip(items.keys, items.fields["probability"], strict=True)
    items.fields["drawn"] = [True if chance and key in rated else None for key, chance in chances]


def _study(name: str, batch: ImportBatch) -> Study:
    if study := Study.objects.filter(name=name).first():
        return study
    name = " ".join(storable(name).split())
    if not 0 < len(name) <= 200:
        raise InputError("A study's name has 1 to 200 characters.")
    if study := Study.objects.filter(name=name).first():
        return study
    if not batch.description:
        return Study(name=name)
    with description.damage_refused():
        study = description.build(Study, batch.description["study"])
        study.name = name
        if pack := batch.description["study"]["pack"]:
            study.pack = StoredPack.objects.filter(name=pack).first()
    return study


def _plan_ratings(plan: Plan, ratings: RatingColumns, scales: Mapping[str, Scale]) -> None:
    marks = any(not who.prompt for who in ratings.who.distinct)
    plan.rater = _resolve(
        plan,
        ratings,
        ratings.who,
        lambda who: plan.raters.rater_for(who, prompts_mark_judges=marks),
        lambda who: Rater(name=who.name, kind=who.kind or Rater.Kind.HUMAN),
    )
    plan.criterion = _resolve(
        plan,
        ratings,
        ratings.question,
        plan.rubrics.criterion_for,
        lambda key: Criterion(name=key.name),
    )
    names = {name_key(criterion.name): criterion.name for criterion in plan.criterion.distinct}
    for name in scales:
        if name and name_key(name) not in names:
            known = ", ".join(map(quoted, names.values()))
            fault = f"A scale is given for {quoted(name)}, but the criteria are {known}."
            plan.faults.note(InputError(fault))
    plan.values = np.full(len(ratings), np.nan)
    by_person = plan.rater.where(lambda rater: rater.kind in PEOPLE)
    of_pairs = (
        plan.batch.items.are_pairs or any(ratings.order.distinct) or pairs.has_pairs(plan.study)
    )
    settled = []
    for code, criterion in enumerate(plan.criterion.distinct):
        rows = np.flatnonzero(plan.criterion.codes == code)
        people, judges = rows[by_person[rows]], rows[~by_person[rows]]
        counts = misfits.scored(ratings.answer, people), misfits.scored(ratings.answer, judges)
        evidence = Evidence(criterion.name, *counts, of_pairs)
        wanted = wanted_scale(scales, criterion)
        settle = partial(plan.rubrics.settle, criterion, evidence, wanted, plan.summary.notes)
        scale = plan.faults.read(
            None, misfits.fitted, settle, evidence, ratings, people, plan.faults
        )
        if scale is None:
            continue
        plan.values[rows] = _worth(scale, ratings.answer.take(rows))
        if scale.kind == Criterion.Kind.PAIR:
            _name_outputs(plan, ratings, rows)
        settled.append(scale)
    if all(scale.kind == Criterion.Kind.PAIR for scale in settled):
        pairs.face_as_stored(plan.batch, plan.study, plan.values)
    _merge_twins(plan, ratings)
    plan.rows = _without_repeats(plan, ratings)
    if not plan.faults.errors:
        _summarise(plan, ratings, settled)


def _merge_twins(plan: Plan, ratings: RatingColumns) -> None:
    twins = stored_twins(plan.study, plan.rater, ratings.item, plan.criterion, plan.values)
    for code, stored in twins.items():
        plan.raters.forget(plan.rater.distinct[code])
        plan.rater.distinct[code] = stored
    if twins:
        plan.summary.notes.append(
            f"People known by their ratings, which the study has under another pseudonym: "
            f"{len(twins):,}."
        )


def _name_outputs(plan: Plan, ratings: RatingColumns, rows: Indices) -> None:
    """In a swapped pair, `left` was the second output."""
    by_place = ratings.answer.where(lambda answer: answer.label in PLACES)
    turned = rows[(by_place & ratings.order.where("ba".__eq__))[rows]]
    plan.values[turned] = Criterion.FIRST + Criterion.SECOND - plan.values[turned]


def _resolve(
    plan: Plan,
    ratings: RatingColumns,
    names: Coded[T],
    find: Callable[[T], U],
    stand_in: Callable[[T], U],
) -> Coded[U]:
    found = []
    for code, name in enumerate(names.distinct):
        try:
            found.append(find(name))
        except InputError as error:
            found.append(stand_in(name))
            if name.name or ratings.sound[names.first_with(code)]:
                place = ratings.place(names.first_with(code))
                plan.faults.note(InputError(f"{ratings.source}, {place}: {error}"))
    # By identity: rows that are not saved yet cannot be hashed.
    rows = {id(row): row for row in found}
    merged = Coded(found, names.codes).map(id)
    return Coded([rows[key] for key in merged.distinct], merged.codes)


def _worth(scale: Scale, answers: Coded[Answer]) -> NDArray[np.float64]:
    values = [scale.worth(answer) for answer in answers.distinct]
    if scale.kind != Criterion.Kind.CATEGORIES:
        # A judge may pass and fail what people rate on a scale.
        pairs = zip(values, answers.distinct, strict=True)
        ordered = scale.kind == Criterion.Kind.SCALE and not scale.words
        values = [PASS_FAIL.worth(a) if v is None and ordered else v for v, a in pairs]
    return np.array(values, dtype=float)[answers.codes]


def _without_repeats(plan: Plan, ratings: RatingColumns) -> Indices:
    """The first row of each rating, preferring one with a score. Two scores must agree."""
    occasion = plan.criterion, plan.rater, ratings.item, ratings.order, ratings.run, ratings.repeat
    rows, groups = combinations(*occasion)
    if len(rows) == len(ratings):
        return rows
    scored = np.flatnonzero(~np.isnan(plan.values) & ratings.sound)
    used, firsts = np.unique(groups[scored], return_index=True)
    rows[used] = scored[firsts]
    clashes = scored[plan.values[scored] != plan.values[rows[groups[scored]]]]
    for row in clashes[: MOST_FAULTS + 1]:
        earlier = rows[groups[row]]
        item = f"item {quoted(ratings.item[row])}" if ratings.keyed else "the same text"
        columns = f"{'' if ratings.keyed else 'item, '}criterion, prompt, order, run or repeat"
        error = ratings.error(
            np.array([row]),
            f"{quoted(str(plan.rater[row]))} gives {item} the value "
            f"{quoted(ratings.answer[row].text)} here, but {quoted(ratings.answer[earlier].text)} "
            f"in {ratings.place(earlier)}. Delete one, or tell them apart with a column called "
            f"{columns}.",
        )
        plan.faults.note(error)
    plan.summary.notes.append(
        f"Rows that repeat another, stored once: {len(ratings) - len(rows):,}."
    )
    return rows


def _summarise(plan: Plan, ratings: RatingColumns, scales: list[Scale]) -> None:
    summary = plan.summary
    for code, (criterion, scale) in enumerate(zip(plan.criterion.distinct, scales, strict=True)):
        values = plan.values[plan.rows[plan.criterion.codes[plan.rows] == code]]
        scored = values[~np.isnan(values)]
        off = scale.count_outside(scored)
        summary.criteria.append(
            CriterionSummary(
                criterion.name, scale.kind, str(scale), len(values), len(values) - len(scored), off
            )
        )
    names = dict.fromkeys(PEOPLE, summary.people) | {
        "judge": summary.judges,
        "check": summary.checks,
    }
    for rater in plan.rater.distinct:
        names[rater.kind].append(str(rater))
    unreadable = np.flatnonzero(np.isnan(plan.values) & ratings.answer.where(lambda a: a.label))
    if unreadable.size:
        summary.notes.append(
            f"Judges' answers that have no value on the scale, kept as unscored: "
            f"{unreadable.size:,}, such as {quoted(ratings.answer[unreadable[0]].text)} in "
            f"{ratings.place(unreadable[0])}."
        )
    if plan.raters.guessed:
        summary.notes.append(
            "The file does not say who is a judge, so that was guessed from the raters' names."
        )
