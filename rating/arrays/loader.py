"""Read a study from the database without making an object of each row."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import QuerySet
from django.db.models.functions import Length
from numpy.typing import NDArray

from rating import gold
from rating.arrays.study import StudyData
from rating.arrays.tables import ORDERS, Ints, Items, Ratings
from rating.models import Criterion, Rating, Rubric, Study

RATING_COLUMNS = {
    "rater_id": "i8",
    "item_id": "i8",
    "run": "O",
    "repeat": "i8",
    "order": "O",
    "value": "f8",
    "seconds": "f8",
}
ITEM_COLUMNS = {
    "id": "i8",
    "key": "O",
    "system": "O",
    "system_b": "O",
    "group": "O",
    "length": "i8",
    "length_b": "i8",
    "drawn": "?",
    "wave": "f8",
    "probability": "f8",
}


def load(study: Study, rubric: Rubric | None = None) -> StudyData:
    """The study under `rubric`, by default its current one."""
    # No transaction, which on SQLite would hold up every rater. A write that lands meanwhile
    # raises the revision past the one asked about, so whatever is computed from this is renewed.
    study = Study.objects.get(pk=study.pk)
    rubric = rubric or study.rubric
    criteria = list(rubric.criteria.all())
    tables = [_table(Rating.objects.filter(criterion=c), RATING_COLUMNS) for c in criteria]
    items = _items(study, _gold(study, rubric, criteria))
    active = set(chain.from_iterable(np.unique(table["rater_id"]).tolist() for table in tables))
    raters = sorted(
        (rater for rater in study.raters.all() if rater.pk in active),
        key=lambda rater: (rater.kind, rater.name, rater.prompt, rater.identity),
    )
    runs = sorted({""}.union(*(table["run"] for table in tables)))
    rater_ids = np.array([rater.pk for rater in raters], np.int64)
    by_criterion = {
        criterion.pk: _ratings(table, rater_ids, items.ids, runs)
        for criterion, table in zip(criteria, tables, strict=True)
    }
    return StudyData(study, rubric, criteria, items, raters, runs, by_criterion)


def _table(rows: QuerySet[Any], columns: dict[str, str]) -> NDArray[Any]:
    return np.fromiter(chain.from_iterable(_batches(rows, columns)), list(columns.items()))


def _batches(rows: QuerySet[Any], columns: dict[str, str]) -> Iterator[list[tuple[Any, ...]]]:
    with connection.cursor() as cursor:
        cursor.execute(*rows.values_list(*columns).query.sql_with_params())
        while batch := cursor.fetchmany(500):
            yield batch


def _gold(study: Study, rubric: Rubric, criteria: list[Criterion]) -> dict[int, gold.Answers]:
    stored: dict[int, Any] = dict(study.items.filter(gold__isnull=False).values_list("pk", "gold"))
    if not stored or rubric == (current := study.rubric):
        return stored
    now = list(current.criteria.all())
    return {pk: gold.carried(answers, now, criteria) for pk, answers in stored.items()}


def _items(study: Study, answers: dict[int, gold.Answers]) -> Items:
    rows = study.items.annotate(length=Length("text"), length_b=Length("text_b"))
    table = _table(rows, ITEM_COLUMNS)
    # In Python, because databases differ on how to sort text.
    keys = table["key"].tolist()
    table = table[np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)]
    systems = sorted({*table["system"], *table["system_b"]})
    groups = sorted(set(table["group"]) - {""})
    group = _codes(table["group"], [*groups, ""])
    alone = group == len(groups)
    group[alone] += np.arange(alone.sum())
    places = _positions(table["id"], np.array(list(answers), np.int64)).tolist()
    return Items(
        ids=table["id"].copy(),
        keys=table["key"].tolist(),
        systems=_codes(table["system"], systems),
        systems_b=_codes(table["system_b"], systems),
        system_names=systems,
        groups=group,
        group_names=groups,
        lengths=table["length"].copy(),
        lengths_b=table["length_b"].copy(),
        drawn=table["drawn"].copy(),
        waves=np.nan_to_num(table["wave"], nan=-1).astype(np.int64),
        probability=table["probability"].copy(),
        gold={
            at: known
            for at, known in zip(places, answers.values(), strict=True)
            if at >= 0 and known
        },
    )


def _ratings(table: NDArray[Any], rater_ids: Ints, item_ids: Ints, runs: list[str]) -> Ratings:
    rows = Ratings(
        rater=_positions(rater_ids, table["rater_id"]),
        item=_positions(item_ids, table["item_id"]),
        run=_codes(table["run"], runs),
        repeat=table["repeat"],
        order=_codes(table["order"], list(ORDERS)),
        value=table["value"],
        seconds=table["seconds"],
    )
    occasion = (rows.run * 2**16 + rows.repeat) * len(ORDERS) + rows.order
    in_order = np.lexsort((occasion, rows.rater * len(item_ids) + rows.item))
    return rows[in_order[((rows.rater >= 0) & (rows.item >= 0))[in_order]]]


def _codes(names: NDArray[Any], known: list[str]) -> Ints:
    code = {name: index for index, name in enumerate(known)}
    return np.fromiter(map(code.__getitem__, names), np.int64, len(names))


def _positions(ids: Ints, wanted: Ints) -> Ints:
    """Where each wanted id stands among `ids`, or -1 if its row was deleted meanwhile."""
    if not len(ids):
        return np.full(len(wanted), -1)
    by_id = np.argsort(ids)
    found = by_id[np.searchsorted(ids[by_id], wanted).clip(max=len(ids) - 1)]
    return np.where(ids[found] == wanted, found, -1)
