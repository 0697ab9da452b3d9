"""From tables to a batch. Nothing here reads or writes a study."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from assay.comparison.files import amounts_in
from assay.comparison.roles import NAMES, USAGE
from assay.errors import Faults, InputError
from assay.tables.cells import as_key, name_key, quoted, storable
from assay.tables.column import Column, Origin
from assay.tables.table import from_records
from rating.import_export import description, guesses, headers, joins
from rating.import_export.batch import ImportBatch, Items
from rating.import_export.choices import Choices
from rating.import_export.item_columns import item_keys, questions_of, read_items
from rating.import_export.layout import Layout, listed
from rating.import_export.rating_columns import read_ratings
from rating.import_export.roles import ITEM_ROLES, RATING_ROLES, advice, flag, names_for, title


def parse(layouts: Sequence[Layout], choices: Choices) -> ImportBatch:
    """Only the first of the layouts may hold ratings. The others add to its items."""
    if not layouts:
        raise InputError("Give a ratings file, an items file or both.")
    main, *sides = layouts
    if main.for_ratings and not main.has_ratings:
        scores = any(headers.is_criterion(column.name) for column in main.doubtful)
        if choices.to_compare:
            main.require("value")
        elif sides or scores or main.sole_rater or not main.one("text"):
            main.refuse(main.no_rater())
        elif choices.goal:
            main.refuse(
                f"{main.table.name} has outputs but no labels, so there is nothing to audit. "
                f"{main.table.listing()} If some hold labels, give them the role "
                f"{title('person')} or {title('judge')}."
            )
    if choices.to_compare and not main.one("system", "item_system"):
        main.refuse(
            f'{main.table.name} has no column "system", to name what is compared. '
            f"{main.table.listing()} Add one, or give one the role {title('system')}."
        )
    notes: list[str] = []
    keyed = not all(side.by_question for side in sides)
    batch = _one(main, notes, choices, joined=keyed)
    for side in sides:
        described = _one(side, notes, choices, joined=True).items
        names = main.table.name, side.table.name
        if [""] in (batch.items.keys, described.keys):
            continue  # One has no column of keys, and has said so.
        with side.table.faults.noted():
            if side.by_question:
                asked = questions_of(main, item_keys(main, joined=keyed))
                batch.items = joins.by_question(batch.items, asked, described, names, notes)
            else:
                batch.items = joins.by_key(batch.items, described, names, notes)
    answers = batch.ratings.answer.distinct if batch.ratings else ()
    if choices.goal and not main.table.faults.errors and not any(a.label for a in answers):
        lack = "results, so there is nothing to compare"
        lack = lack if choices.to_compare else "labels, so there is nothing to audit"
        main.refuse(f"{main.table.name} holds no {lack}.")
    batch.to_compare = choices.to_compare
    batch.criterion = as_key(storable(choices.criterion))[:200]
    spellings = Counter(key.casefold() for key in batch.items.keys)
    if twins := [key for key in batch.items.keys if spellings[key.casefold()] > 1]:
        notes.append(f"Item keys that differ only in case, as {quoted(twins[0])} does, stay apart.")
    return batch


def from_dicts(
    ratings: Iterable[Mapping[str, Any]] = (), items: Iterable[Mapping[str, Any]] = ()
) -> ImportBatch:
    """A batch from records with the columns of a ratings file and of an items file."""
    layouts: list[Layout] = []
    with Faults() as faults:
        for name, records in (("ratings", list(ratings)), ("items", list(items))):
            if records:
                table = from_records(Origin(name, "record", faults=faults), enumerate(records, 1))
                layouts.append(guesses.lay_out(table, ratings=name == "ratings"))
        return parse(joins.linked(*layouts) if len(layouts) == 2 else layouts, Choices())


def _one(layout: Layout, notes: list[str], choices: Choices, *, joined: bool) -> ImportBatch:
    layout.check()
    notes += layout.table.notes
    described = layout.one("assay_study")
    study = description.from_pieces(described) if described else None
    if study is not None and not any(layout.require("item").distinct):
        return ImportBatch(Items([]), None, study, notes)
    keys = item_keys(layout, joined=joined)
    batch = ImportBatch(read_items(layout, keys, notes), None, study, notes)
    if layout.has_ratings:
        batch.ratings = read_ratings(layout, keys, choices)
    notes += (f"{layout.table.name}: {remark}" for remark in _remarks(layout, batch.items, choices))
    return batch


def _remarks(layout: Layout, items: Items, choices: Choices) -> Iterable[str]:
    """What became of the columns, where their names do not make that plain."""
    renamed = [
        f"{quoted(column.name)} as {title(role)}"
        for column, role in layout.roles.items()
        if role in ITEM_ROLES | RATING_ROLES
        and not name_key(column.name).endswith((name_key(role), names_for(role)[-1]))
    ]
    if renamed:
        yield f"read {', '.join(renamed[:20])}."
    kept = [c for c in layout.all("extra") if any(items.extras.get(c.name, ()))]
    amounts = _amounts(kept, items) if layout.one("system", "item_system") else {}
    for column, role in amounts.items():
        if name_key(column.name) != name_key(role):
            yield f"a comparison uses {quoted(column.name)} as the {role.replace('_', ' ')}."
    if kept := [column for column in kept if column not in amounts]:
        unseen = "" if choices.to_compare else ", unseen by raters"
        yield f"kept with the items{unseen}: {listed(kept)}."
    if left_out := layout.all("ignore"):
        yield f"left out: {listed(left_out)}."
    if layout.doubtful and not choices.to_compare:
        name = layout.doubtful[0].name
        remedy = (
            advice(name, "scores")
            if layout.one("scores")
            else f"{title('person')} ({flag('--column', f'{name}=person')}) or {title('judge')}"
        )
        yield (
            f"nothing shows that these hold ratings: {listed(layout.doubtful)}. If one does, "
            f"give it the role {remedy}."
        )


def _amounts(kept: list[Column], items: Items) -> dict[Column, str]:
    """The kept columns from which a comparison of the study takes a cost or tokens, with which."""
    by_name, found = {name_key(column.name): column for column in kept}, {}
    for role in USAGE:
        names = map(name_key, (role, *NAMES[role].split()))
        if column := next((by_name[name] for name in names if name in by_name), None):
            # Apart from the file's table: a cell that is no amount is no fault of the import.
            cells = ({role: cell} for cell in set(items.extras[column.name]))
            with suppress(InputError):
                amounts_in(from_records(Origin(column.name, "item"), enumerate(cells)).column(role))
                found[column] = role
    return found
