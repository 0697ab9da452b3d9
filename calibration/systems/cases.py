"""The cases that a study's outputs answer, and the columns that came with them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay.comparison.files import amounts_in
from assay.comparison.roles import NAMES, USAGE, assign
from assay.errors import InputError
from assay.stats.columns import Floats
from assay.tables import Column, Table
from assay.tables.column import Origin
from assay.tables.table import from_records
from assay_site.comparison.digests import MOST_LABELS
from rating.arrays import StudyData
from rating.import_export import variants

Names = NDArray[np.object_]

RECEIPT = {f"attempt__{name}": name for name in ("cost", "prompt_tokens", "output_tokens")}
LONGEST_LABEL = 80


@dataclass(frozen=True)
class StudyCases:
    """Each array has an entry for each of the study's items, in the order of `data.items`."""

    data: StudyData

    @cached_property
    def systems(self) -> Names:
        return _objects(self.data.items.system_names)[self.data.items.systems]

    @cached_property
    def systems_b(self) -> Names:
        return _objects(self.data.items.system_names)[self.data.items.systems_b]

    @cached_property
    def groups(self) -> Names:
        names = self.data.items.group_names
        return _objects([*names, ""])[np.minimum(self.data.items.groups, len(names))]

    @cached_property
    def names(self) -> Names:
        """The case: by the item's key, or else the first thing that two systems' items share."""
        keys = _objects(self.data.items.keys)
        keyed = _objects(list(map(_without_system, keys, self.systems)))
        for candidate in (
            lambda: keyed if all(keyed) else None,
            lambda: self._column("symbol"),
            lambda: np.where(keyed == "", self.groups, keyed),
            lambda: self._column(*NAMES["item"].split()),
            self._inputs,
        ):
            if (names := candidate()) is not None and self._is_shared(names):
                return np.where(names == "", keys, names)
        return keys

    @cached_property
    def clusters(self) -> Names | None:
        """The groups, where they are more than the cases over again."""
        return self.groups if ((self.groups != "") & (self.groups != self.names)).any() else None

    def amounts(self, role: str, notes: list[str]) -> Floats | None:
        """The column that a file's comparison would take for `role`, such as "cost"."""
        if (column := self._extras.find(role, *NAMES[role].split())) is None:
            return None
        try:
            return amounts_in(column)
        except InputError:
            notes.append(f"The column {column.name!r} is left out: not every cell is an amount.")
            return None

    def slices(self, kept: NDArray[np.bool_]) -> dict[str, Names]:
        """The columns that describe a case and not an output, and have few enough labels."""
        case = np.unique(self.names[kept], return_inverse=True)[1]
        found = {}
        for name, labels in self.columns.items():
            given = labels[kept] != ""
            pairs = set(zip(case[given].tolist(), labels[kept][given], strict=True))
            is_few = len(set(labels)) <= case.max(initial=0)
            if is_few and len(pairs) == len(np.unique(case[given])):
                found[name] = labels
        return found

    @cached_property
    def columns(self) -> dict[str, Names]:
        """Each item's label in the imported columns that have no other role, and few labels."""
        used = assign(self._extras, {})
        taken = {column.name for role in (*USAGE, "trials") for column in used.get(role, ())}
        return {
            column.name: _objects(column.keys())
            for column in self._extras.columns
            if column.name not in (*taken, "group", variants.COLUMN)
            and 1 < len(column.distinct) <= min(MOST_LABELS, len(self.systems) - 1)
        }

    @cached_property
    def _extras(self) -> Table:
        """An imported file's other columns, and the receipt of an item that is an attempt."""
        records = (
            (
                place,
                extra
                | {n: x for n, x in zip(RECEIPT.values(), receipt, strict=True) if x is not None},
            )
            for place, (extra, *receipt) in enumerate(self._read("extra", *RECEIPT, blank={}), 1)
        )
        return from_records(Origin(self.data.study.name, "item"), records)

    def _read(self, *fields: str, blank: Any) -> list[tuple[Any, ...]]:
        rows = self.data.study.items.values_list("pk", *fields).iterator()
        found = {row[0]: row[1:] for row in rows}
        gone = (blank, *[None] * (len(fields) - 1))
        return [found.get(pk, gone) for pk in self.data.items.ids.tolist()]

    def _column(self, *names: str) -> Names | None:
        columns: list[Column] = list(filter(None, map(self._extras.find, names)))
        return next(filter(self._is_shared, (_objects(c.keys()) for c in columns)), None)

    def _inputs(self) -> Names:
        return _objects([_label(text) for (text,) in self._read("input", blank="")])

    def _is_shared(self, names: Names) -> bool:
        given = names != ""
        answers = set(zip(names[given], self.systems[given], strict=True))
        is_alone = len(set(self.systems) | set(self.systems_b[self.systems_b != ""])) < 2
        is_pairs = bool((self.systems_b[given] != "").any())
        return bool(answers) and (is_alone or is_pairs or len(answers) > len(set(names[given])))


def _without_system(key: str, system: str) -> str:
    """An import joins a case and a system into a key with a slash. A repeat adds "#2"."""
    ending = f"/{system}".lower()
    for whole in (key, key.rpartition("#")[0]) if system else ():
        if whole.lower().endswith(ending):
            return whole[: -len(ending)]
    return ""


def _label(text: str) -> str:
    line = " ".join(text.split())
    if len(line) <= LONGEST_LABEL:
        return line
    return f"{line[: LONGEST_LABEL - 10]}… {hashlib.sha256(line.encode()).hexdigest()[:8]}"


def _objects(texts: list[str]) -> Names:
    return np.array(texts, dtype=object)
