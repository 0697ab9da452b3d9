"""What formats share: rows of an ordinary long ratings file, collected one item at a time."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay import hashes
from assay.tables import Table, TableError
from assay.tables.cells import as_text, name_key
from assay.tables.column import Origin
from assay.tables.table import from_records
from rating.import_export import people
from rating.import_export.formats.protocol import FileTable
from rating.import_export.roles import ITEM_ROLES, KNOWN_NAMES, names_for

Record = dict[str, Any]
_ABOUT_ITEMS = {name for role in ITEM_ROLES if role != "item" for name in names_for(role)}
_ASKS_FOR_WORDS = re.compile(
    r"(?<![a-z])(comments?|feedback|notes?|why|explain|explanation|reason(ing)?|rationale"
    r"|justification|remarks?|anything else|suggestions?|correction|corrected)(?![a-z])",
    re.I,
)
_LONGEST_CLASS = 60
_LONGEST_LITERAL = 100_000


class Records:
    def __init__(self, origin: Origin, notes: Iterable[str] = ()) -> None:
        self.origin, self.notes = origin, list(notes)
        self.rows: list[tuple[int, Record]] = []
        #: What was left out, as the start of a sentence, and how many.
        self.skipped: Counter[str] = Counter()
        self.pseudonym = cache(people.pseudonym)

    @classmethod
    def in_place_of(cls, table: Table) -> "Records":
        return cls(table.columns[0].origin, table.notes)

    def add(self, place: int, item: Record, ratings: list[Record]) -> None:
        """An item, with its ratings if it has any. Its first record carries its texts."""
        blank = {"item": item["item"], "rater": "", "value": ""}
        for index, rating in enumerate(ratings or [{}]):
            self.rows.append((place, blank | rating | ({} if index else item)))

    def reading(self) -> FileTable:
        counts = [f"{what}: {count:,}." for what, count in self.skipped.items() if count]
        if not self.rows:
            raise TableError(" ".join([f"{self.origin.name} holds nothing to import.", *counts]))
        table = from_records(self.origin, self.rows)
        table.notes = [*self.notes, *counts]
        return FileTable(table)


def without(table: Table, rows: NDArray[np.bool_], what: str) -> Table:
    """The table less these rows, with a note that counts them."""
    note = f"{what}: {int(rows.sum()):,}."
    if rows.all():
        raise TableError(f"{table.name} holds nothing to import. {note}")
    kept = table.take(~rows)
    kept.notes += [note] if rows.any() else []
    return kept


def about_the_item(data: Mapping[str, Any]) -> Record:
    """A task's own fields, under names that cannot pass for a column of the ratings."""

    def column(name: str) -> str:
        if name_key(name) == "prompt" and "instruction" not in data:
            return "instruction"
        taken = name_key(name) in KNOWN_NAMES and name_key(name) not in _ABOUT_ITEMS
        return f"data.{name}" if taken else name

    return {column(name): value for name, value in data.items()}


def is_comment(question: str, answers: Iterable[Any] = ()) -> bool:
    """Whether a question asks for free text."""
    texts = {a.strip() for a in answers if isinstance(a, str) and any(map(str.isalpha, a))}
    if any(len(text) > _LONGEST_CLASS for text in texts) or len(texts) > _LONGEST_CLASS:
        return True
    return bool(texts and _ASKS_FOR_WORDS.search(question))


def structure(cell: str) -> Any:
    """The list or object in a cell, as JSON or as pandas writes it. Any other cell is itself."""
    if not cell.lstrip().startswith(("[", "{")):
        return cell
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        pass
    try:
        return ast.literal_eval(cell.strip()) if len(cell) <= _LONGEST_LITERAL else cell
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return cell


def key(*parts: Any) -> str:
    """An item's key: the `parts` as text, joined by slashes."""
    return "/".join(map(as_text, parts))


def digest(value: Any) -> str:
    """Ten characters of a hash of any JSON value. They become part of stored keys."""
    return hashes.digest(value)[:10]
