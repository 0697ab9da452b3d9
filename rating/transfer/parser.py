"""From tables to a batch. Nothing here reads or writes a study."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from assay.errors import InputError
from assay.tables.cells import as_key, name_key, quoted, storable
from assay.tables.column import Origin
from assay.tables.table import from_records
from rating.transfer import description
from rating.transfer.batch import Batch, Items
from rating.transfer.item_columns import item_keys, join, read_items
from rating.transfer.layout import Layout, lay_out
from rating.transfer.rating_columns import read_ratings
from rating.transfer.roles import ITEM_ROLES, RATING_ROLES


def parse(
    ratings: Layout | None,
    items: Layout | None = None,
    *,
    criterion: str = "",
    judges: Collection[str] | None = None,
) -> Batch:
    """`criterion` is for a file that names none. `judges` names the raters who are not people."""
    notes: list[str] = []
    batch = None
    if ratings:
        if not ratings.has_ratings and (items or not ratings.one("text")):
            ratings.require("rater")
        batch = _one(ratings, notes, joined=bool(items), criterion=criterion, judges=judges)
    if items:
        described = _one(items, notes, joined=bool(ratings), criterion="", judges=None)
        if batch and ratings:
            names = items.table.name, ratings.table.name
            batch.items = join(described.items, batch.items, names, notes)
        batch = batch or described
    if batch is None:
        raise InputError("Give a ratings file, an items file or both.")
    batch.criterion = as_key(storable(criterion))[:200]
    spellings = Counter(key.casefold() for key in batch.items.keys)
    if twins := [key for key in batch.items.keys if spellings[key.casefold()] > 1]:
        notes.append(f"Item keys that differ only in case, as {quoted(twins[0])} does, stay apart.")
    return batch


def from_dicts(
    ratings: Iterable[Mapping[str, Any]] = (), items: Iterable[Mapping[str, Any]] = ()
) -> Batch:
    """A batch from records with the columns of a ratings file and of an items file."""
    layouts = [
        lay_out(from_records(Origin(name, "record"), enumerate(rows, 1)), {}, ratings=is_ratings)
        if rows
        else None
        for name, rows, is_ratings in (
            ("ratings", list(ratings), True),
            ("items", list(items), False),
        )
    ]
    return parse(*layouts)


def _one(
    layout: Layout,
    notes: list[str],
    *,
    joined: bool,
    criterion: str,
    judges: Collection[str] | None,
) -> Batch:
    layout.check()
    notes += layout.table.notes
    described = layout.one("assay_study")
    study = description.from_pieces(described) if described else None
    if study is not None and not any(layout.require("item").distinct):
        return Batch(Items([]), None, study, notes)
    keys = item_keys(layout, joined=joined)
    batch = Batch(read_items(layout, keys, notes), None, study, notes)
    if layout.has_ratings:
        batch.ratings = read_ratings(layout, keys, criterion=criterion, judges=judges)
    renamed = [
        f"{quoted(column.name)} as {role}"
        for column, role in zip(layout.table.columns, layout.roles, strict=True)
        if role in ITEM_ROLES | RATING_ROLES and not name_key(column.name).endswith(name_key(role))
    ]
    if renamed:
        notes.append(f"{layout.table.name}: read {', '.join(renamed[:20])}.")
    for role, verb in (("extra", "kept with the items, unseen by raters"), ("ignore", "left out")):
        names = [
            c.name
            for c in layout.all(role)
            if role == "ignore" or any(batch.items.extras.get(c.name, ()))
        ]
        if names:
            notes.append(f"{layout.table.name}: {verb}: {', '.join(map(quoted, names[:20]))}.")
    return batch
