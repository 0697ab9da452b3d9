"""The records that a tool's reader collects."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from assay.tables.cells import as_text


@dataclass
class Results:
    records: list[tuple[int, dict[str, Any]]] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    #: Where the reader is, for a message.
    reading: str = "its outline"

    def add(self, place: int, item: dict[str, Any], ratings: list[dict[str, Any]]) -> None:
        """An item, with its ratings if it has any. Its first record carries its texts."""
        blank = {"item": item["item"], "rater": "", "value": ""}
        for index, rating in enumerate(ratings or [{}]):
            self.records.append((place, blank | rating | ({} if index else item)))

    def notes(self) -> list[str]:
        return [f"{what}: {count:,}." for what, count in self.skipped.items()]


def key(*parts: Any) -> str:
    return "/".join(map(as_text, parts))


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:10]
