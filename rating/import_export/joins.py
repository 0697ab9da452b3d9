"""How an items file joins the first file: by item, by question, or by question and system."""

from dataclasses import replace
from typing import Any

from assay.errors import Faults, InputError
from assay.tables import Column
from assay.tables.cells import as_key, fold, name_key, quoted
from rating.import_export.batch import Items
from rating.import_export.layout import Layout


def linked(main: Layout, side: Layout) -> tuple[Layout, Layout]:
    """Both layouts, with the roles that their columns turn out to have beside each other."""
    systems = [layout.one("system", "item_system") for layout in (main, side)]
    same_items = _overlap(main.one("item"), side.one("item"))
    if main.is_export or (
        same_items and not main.one("item_system") and not side.one("item_system")
    ):
        return main, side
    if same_items and all(systems):
        return main.with_role(systems[0], "item_system"), side.with_role(systems[1], "item_system")
    question = main.question
    namesakes = [c for c in side.table.columns if question and _same_name(c, question)]
    link = next((c for c in (*namesakes, *side.all("item")) if _overlap(question, c)), None)
    if link is None:
        return main, side
    for column in side.all("item"):
        side = side.with_role(column, "extra")
    side = replace(side.with_role(link, "item"), by_question=True)
    if systems[0] and systems[1]:
        return main, side.with_role(systems[1], "item_system")
    return main, _without_outputs(main, side)


def _without_outputs(main: Layout, side: Layout) -> Layout:
    """Beside several systems' outputs, a question's `text` is its wording, or else its answer."""
    text, system = side.one("text"), main.one("system", "item_system")
    several = main.one("text", "system_b") or (system and len(set(system.keys())) > 1)
    if text is None or not (several or name_key(text.name) == "answer"):
        return side
    is_wording = name_key(text.name) == "text" and not side.one("input")
    return side.with_role(text, "input" if is_wording else "extra")


def _same_name(one: Column, other: Column) -> bool:
    return name_key(one.name) == name_key(other.name)


def _overlap(one: Column | None, other: Column | None) -> bool:
    if one is None or other is None:
        return False
    return not (set(map(as_key, one.distinct)) - {""}).isdisjoint(map(as_key, other.distinct))


def by_key(rated: Items, described: Items, names: tuple[str, str], notes: list[str]) -> Items:
    """The items of both files. `names` are those of the files, in this order."""
    position = {key: index for index, key in enumerate(described.keys)}
    unknown = [key for key in rated.keys if key not in position]
    if len(unknown) == len(rated.keys):
        raise InputError(
            f"No item of {names[0]} is in {names[1]}: one has keys such as {quoted(unknown[0])}, "
            f"the other such as {quoted(described.keys[0])}. Check the item column of each."
        )
    _note_unknown(unknown, names, notes)
    position |= {key: index for index, key in enumerate(unknown, len(position))}
    joined = Items(list(position))
    for part in (described, rated):
        found = {key: index for index, key in enumerate(part.keys)}
        _fill(joined, part, [found.get(key) for key in joined.keys], names)
    return joined


def by_question(
    rated: Items,
    questions: dict[str, str],
    described: Items,
    names: tuple[str, str],
    notes: list[str],
) -> Items:
    """The rated items, each with what is said of its question or of its systems' outputs."""
    asked = [questions.get(key) or "" for key in rated.keys]
    if "system" not in described.fields or "system" not in rated.fields:
        found = {key: index for index, key in enumerate(described.keys)}
        rows = [found.get(question) for question in asked]
        _fill(rated, described, rows, names)
        _note_unknown(
            [k for k, row in zip(rated.keys, rows, strict=True) if row is None], names, notes
        )
        return rated
    found = {fold(key): index for index, key in enumerate(described.keys)}
    shared = {n: v for n, v in described.fields.items() if n not in ("system", "group", "text")}
    extras = {} if "system_b" in rated.fields else described.extras
    unknown: dict[str, None] = {}
    for side in ("", "_b") if "system_b" in rated.fields else ("",):
        pairs = zip(asked, rated.fields[f"system{side}"], strict=True)
        rows = [found.get(fold(f"{question}/{system}")) for question, system in pairs]
        texts = {f"text{side}": described.fields["text"]} if "text" in described.fields else {}
        _fill(rated, Items(described.keys, shared | texts, extras), rows, names)
        unknown |= {key: None for key, row in zip(rated.keys, rows, strict=True) if row is None}
    _note_unknown(list(unknown), names, notes)
    return rated


def _note_unknown(unknown: list[str], names: tuple[str, str], notes: list[str]) -> None:
    if unknown:
        notes.append(
            f"{names[1]} lacks {len(unknown):,} of the items in {names[0]}, "
            f"such as {quoted(unknown[0])}."
        )


def _fill(items: Items, source: Items, rows: list[int | None], names: tuple[str, str]) -> None:
    """Give each item what its row of the source has. Where both have a field, they must agree."""
    faults = []
    for ours, theirs in ((items.fields, source.fields), (items.extras, source.extras)):
        for name, values in theirs.items():
            merged = ours.setdefault(name, [None] * len(items.keys))
            for index, row in enumerate(rows):
                known, value = merged[index], None if row is None else values[row]
                if known is None:
                    merged[index] = value
                elif ours is items.fields and value is not None and not _alike(known, value):
                    faults.append(
                        f"{names[0]} and {names[1]} differ in the {name} of item "
                        f"{quoted(items.keys[index])}: {quoted(str(known))} and "
                        f"{quoted(str(value))}. Correct one of them."
                    )
    if faults:
        with Faults():
            raise InputError(*faults)


def _alike(one: Any, other: Any) -> bool:
    return str(one).strip().casefold() == str(other).strip().casefold()
