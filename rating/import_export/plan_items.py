"""Which of a batch's items are new to a study, and what would change in the others."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Exists, OuterRef, Q

from assay.chunks import chunks
from assay.errors import Faults, InputError
from assay.tables.cells import fold, quoted
from rating.import_export.batch import Items
from rating.models import Rating, Study

_ITEMS_PER_QUERY = 900
_OUTPUTS = {"text", "text_b"}
#: What a rating is a rating of.
_RATED = {
    **dict.fromkeys(sorted(_OUTPUTS), "output"),
    **dict.fromkeys(["system", "system_b"], "system"),
    "input": "input",
    "context": "context",
    "code": "source code",
}


@dataclass
class ItemChanges:
    """By position in the batch."""

    new: set[int] = field(default_factory=set)
    #: The stored values, with the changes made to them.
    changed: dict[int, dict[str, Any]] = field(default_factory=dict)


def plan_items(
    study: Study, items: Items, *, is_export: bool, notes: list[str], faults: Faults
) -> ItemChanges:
    """The new and changed `items`. A change to what a rating was given for is noted in `faults`."""
    plan = ItemChanges(new=set(range(len(items.keys))))
    replaced: dict[str, set[str]] = {}
    for index, stored in _stored_items(study, items):
        plan.new.remove(index)
        given = items.given(index)
        if "extra" in given:
            given["extra"] = stored["extra"] | given["extra"]
        changes = {name: new for name, new in given.items() if _differs(name, stored[name], new)}
        if changes:
            faults.read(None, _refuse_another_item, stored, changes)
        if is_export:
            # An export may be older than what the study now knows, such as a later draw.
            changes = {name: value for name, value in changes.items() if not stored[name]}
        if changes:
            plan.changed[index] = stored | changes
        if overwritten := {n for n in changes if stored[n] and n in {*_RATED, "group"}}:
            replaced[stored["key"]] = {_RATED.get(name, name) for name in overwritten}
    if replaced:
        what = " or ".join(sorted(set().union(*replaced.values())))
        notes.append(
            f"Stored items whose {what} the file replaces: {len(replaced):,}, such as "
            f"{quoted(next(iter(replaced)))}."
        )
    return plan


def _stored_items(study: Study, items: Items) -> Iterator[tuple[int, Any]]:
    keys, names = items.keys, {*items.fields, *(["extra"] if items.extras else [])}
    answered = Exists(Rating.objects.filter(item=OuterRef("pk"))) | Q(gold__isnull=False)
    if names & _OUTPUTS:
        names |= _OUTPUTS
    for chunk in chunks(enumerate(keys if study.pk else ()), _ITEMS_PER_QUERY):
        index = {key: i for i, key in chunk}
        for stored in study.items.filter(key__in=index).values("key", *names, is_rated=answered):
            yield index[stored["key"]], stored


def _differs(name: str, stored: Any, given: Any) -> bool:
    if stored == given or not isinstance(given, str):
        return bool(stored != given)
    if _RATED.get(name) == "system":
        return fold(stored) != fold(given)
    return stored.strip().splitlines() != given.strip().splitlines()


def _refuse_another_item(stored: dict[str, Any], changes: dict[str, Any]) -> None:
    # Beside another output, an empty one is what the system wrote, or shows that it is no pair.
    written = _OUTPUTS if any(map(stored.get, _OUTPUTS)) else ()
    name = next((n for n in _RATED if n in changes and (stored[n] or n in written)), None)
    if name and stored["is_rated"]:
        raise InputError(
            f"Item {quoted(stored['key'])} has another {_RATED[name]} in the file "
            f"({quoted(changes[name])}) than in the study ({quoted(stored[name])}), where it has "
            "been rated. Give the new item a new key, or import it into another study."
        )
