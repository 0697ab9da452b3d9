"""The items in a table, whether it has a row per item or a row per rating."""

import hashlib
from typing import Any

import numpy as np

from assay.errors import MOST_FAULTS
from assay.tables import Column
from assay.tables.cells import as_key, as_label, quoted
from assay.tables.coded import Coded, Indices, zipped
from rating.import_export import cells, description
from rating.import_export.batch import Items
from rating.import_export.layout import Layout
from rating.import_export.roles import advice

_NAMES = {"system": 500, "system_b": 500, "group": 500, "language": 40}
_TEXTS = ("text", "text_b", "input", "context", "code")
_LONGEST_KEY = 500


def item_keys(layout: Layout, *, joined: bool) -> Coded[str]:
    """Each row's item. A file that is not `joined` to another may know an item by its content."""
    read = cells.name_reader(_LONGEST_KEY, exact=layout.is_export)
    if not layout.one("item") and layout.one("text") and not joined:
        content = [c for role in (*_NAMES, *_TEXTS) for c in layout.all(role)]
        digests = zipped(*(cells.converted(column, str.strip) for column in content))
        return digests.map(lambda parts: hashlib.sha256(repr(parts).encode()).hexdigest()[:12])
    if not layout.one("item") and not (layout.has_ratings or layout.for_ratings or joined):
        return layout.refuse(
            f"{layout.table.name} has no output text. {layout.table.listing()} Give the column "
            f"that holds it the role {advice('NAME', 'text')}."
        )
    if (first := layout.require("item")).is_stand_in:
        return first
    parts = []
    for column in [*layout.all("item"), *layout.all("item_system")]:
        parts.append(part := cells.converted(column, read).map(str))
        if "" in part.distinct:
            cause = "it is empty or a placeholder. Fill it in or delete the row."
            column.refuse(part.where("".__eq__), cause)
    if len(parts) == 1:
        return parts[0]
    return zipped(*parts).map(lambda names: read("/".join(names)))


def read_items(layout: Layout, keys: Coded[str], notes: list[str]) -> Items:
    """An item for each distinct key. Rows that disagree are refused, or told of in `notes`."""
    items = Items(keys.distinct)
    fields, sound = _fields(layout), layout.table.columns[0].sound
    for field, column, values in fields:
        items.fields[field], rows, earlier = _per_item(values, keys)
        remedy = "Correct one of them."
        if field == "system":
            remedy += (
                " If each system's output is an item, give this column the role "
                f"{advice(column.name, 'item_system')}."
            )
        sure = sound[rows] & sound[earlier]
        for row, first in zip(rows[sure][: MOST_FAULTS + 1], earlier[sure], strict=False):
            column.refuse(
                row,
                f"item {quoted(keys[row])} has {quoted(str(values[row]))} here, but "
                f"{quoted(str(values[first]))} in {column.origin.unit} {column.places[first]}. "
                f"{remedy}",
            )
    if written := items.fields.pop("item_details", None):
        read = {cell: description.read_item_details(cell or "") for cell in set(written)}
        for name in {name for details in read.values() for name in details}:
            items.fields[name] = [read[cell].get(name) for cell in written]
    for column in layout.all("extra"):
        kept, rows, _ = _per_item(_extra(column), keys)
        if not rows.size:
            items.extras[column.name] = kept
        else:
            notes.append(
                f"{layout.table.name}: the column {quoted(column.name)} differs between the rows "
                "of one item, so it was not kept."
            )
    return items


def _fields(layout: Layout) -> list[tuple[str, Column, Coded[Any]]]:
    found: list[tuple[str, Column, Coded[Any]]] = []
    for field, limit in _NAMES.items():
        column = layout.one(field)
        if field == "system":
            column = column or layout.one("item_system")
        if field == "group" and layout.one("item_system"):
            column = column or layout.one("item")
        if column:
            names = cells.converted(column, cells.name_reader(limit, exact=layout.is_export))
            as_written = field == "group" or layout.is_export
            found.append((field, column, names if as_written else cells.one_spelling(names)))
    for field in _TEXTS:
        # An instruction comes before the input that it speaks of, whatever the columns' order.
        columns = sorted(layout.all(field), key=lambda column: column.name.lower() == field)
        if columns:
            texts = zipped(*(cells.converted(column, str) for column in columns))
            found.append((field, columns[0], texts.map(lambda t: "\n\n".join(filter(None, t)))))
    if column := layout.one("sampling_probability"):
        chances = cells.numbers(column, 0, lambda p: 0 <= p <= 1, "a probability, from 0 to 1")
        found.append(("probability", column, chances))
    if column := layout.one("item_details"):
        found.append(("item_details", column, cells.converted(column, str)))
    return found


def _extra(column: Column) -> Coded[Any]:
    return cells.converted(column, lambda cell: as_label(cell[:20]) and cell.strip())


def _per_item(values: Coded[Any], keys: Coded[str]) -> tuple[list[Any], Indices, Indices]:
    """Each item's first value, the rows that give it another, and the rows they differ from."""
    alike = values.map(lambda value: value.strip() if isinstance(value, str) else value)
    rows = np.flatnonzero(values.where(lambda value: value not in ("", None)))
    items, firsts = np.unique(keys.codes[rows], return_index=True)
    source = np.full(len(keys.distinct), -1)
    source[items] = rows[firsts]
    earlier = source[keys.codes[rows]]
    clashes = np.flatnonzero(alike.codes[rows] != alike.codes[earlier])
    found = zip(values.at(source), source.tolist(), strict=True)
    return [value if row >= 0 else None for value, row in found], rows[clashes], earlier[clashes]


def questions_of(layout: Layout, keys: Coded[str]) -> dict[str, str]:
    """By item's key, the question that it answers."""
    column = layout.question
    asked = _per_item(cells.converted(column, as_key), keys)[0] if column else []
    return dict(zip(keys.distinct, asked, strict=False))
