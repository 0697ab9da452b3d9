"""What a check can say about an attempt, and how a script's last line is read as that."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

FORMAT = 1
MAX_TEXT = 2000
MAX_ROWS = 5000
MAX_COLUMNS = 50
WHOLE_CHECK = "the whole check"
#: What each script's last line should be, for an author whose script printed something else.
SHAPES = {
    "check.py": {
        "passed": False,
        "total": 2,
        "passed_count": 1,
        "failures": [["No name", "gave None"]],
    },
    "outcome.py": {
        "title": "Initials",
        "columns": ["Result"],
        "rows": [{"label": "Two names", "cells": ["A"], "expected": ["AL"], "why": "One is lost."}],
    },
}


@dataclass(frozen=True, slots=True)
class CheckError:
    """The check gave no verdict, by our fault or the pack's. `reason` may quote the check."""

    reason: str


@dataclass(frozen=True, slots=True)
class Failure:
    case: str
    problem: str


@dataclass(frozen=True, slots=True)
class Row:
    """One case. `note` says what the case is, and `why` what a wrong result means."""

    label: str
    note: str
    cells: tuple[str, ...]
    expected: tuple[str, ...]
    why: str

    @property
    def wrong(self) -> bool:
        return bool(self.expected) and self.cells != self.expected


@dataclass(frozen=True, slots=True)
class OutcomeTable:
    """What the attempt's work produces. No two rows share a label."""

    title: str
    subtitle: str
    columns: tuple[str, ...]
    rows: tuple[Row, ...]


@dataclass(frozen=True, slots=True)
class CheckResult:
    passed: bool
    total: int
    passed_count: int
    failures: tuple[Failure, ...] = ()
    outcome: OutcomeTable | None = None
    flags: tuple[str, ...] = ()
    crash: str = ""
    outcome_error: str = ""
    log: str = ""  # What a check command printed. It may quote hidden tests: for admins only.

    @classmethod
    def crashed(cls, sentence: str) -> Self:
        """The attempt's code failed in a way that left no cases to count."""
        sentence = clip(sentence)
        return cls(False, 0, 0, (Failure(WHOLE_CHECK, sentence),), crash=sentence)

    def to_json(self) -> dict[str, Any]:
        return json.loads(json.dumps({"format": FORMAT, **asdict(self)}))

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        fields = {name: value for name, value in data.items() if name != "format"}
        fields["failures"] = tuple(Failure(**failure) for failure in data["failures"])
        fields["flags"] = tuple(data["flags"])
        fields["outcome"] = data["outcome"] and _outcome(data["outcome"])
        return cls(**fields)


class Malformed(ValueError):
    """A script's last line is not what the pack format asks for."""


def right_shape(script: str) -> str:
    """A sentence that shows what `script` should have printed."""
    example = json.dumps(SHAPES[script])
    return f"End it with print(json.dumps(…)), so that its last line is like:\n{example}"


def clip(value: Any) -> str:
    """Any JSON value as text of bounded length, which every database can store."""
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value)
    text = text if len(text) <= MAX_TEXT else text[: MAX_TEXT - 1] + "…"
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()


def unique(labels: Iterable[str]) -> list[str]:
    """The labels, with a count added to each repeat."""
    seen: Counter[str] = Counter()
    names = []
    for label in labels:
        name = label
        while seen[name]:
            seen[label] += 1
            name = f"{label} ({seen[label]})"
        seen[name] += 1
        names.append(name)
    return names


def read_verdict(line: str) -> CheckResult:
    """The result in the line of JSON that a check printed."""
    data = _object(line)
    if not isinstance(passed := data.get("passed"), bool):
        raise Malformed('"passed" must be true or false')
    failures = tuple(_failure(item) for item in _list(data, "failures")[:MAX_ROWS])
    total = data.get("total", max(len(failures), 1))
    if type(total) is not int or not 0 <= total < 2**31:
        raise Malformed('"total" must be a whole number')
    count = data.get("passed_count", total if passed else max(total - (len(failures) or total), 0))
    # A check that counts one failure for each broken rule can report fewer than no passes.
    if type(count) is not int or count > total:
        raise Malformed('"passed_count" must be a whole number, no larger than "total"')
    if passed and (failures or count < total or not total):
        raise Malformed(f"it says passed, but with {count} of {total} and {len(failures)} failures")
    return CheckResult(passed, total, max(count, 0), failures)


def read_outcome(line: str) -> OutcomeTable | str:
    """The rows, or the script's own account of why there are none."""
    data = _object(line)
    if data.get("error"):
        return clip(data["error"])
    if not data.get("rows") or not all(isinstance(row, dict) for row in _list(data, "rows")):
        raise Malformed('"rows" must be a list of objects')
    return _outcome(data)


def _outcome(data: dict[str, Any]) -> OutcomeTable:
    given = data["rows"][:MAX_ROWS]
    rows = [
        Row(
            label=label,
            note=clip(row.get("note")),
            cells=_cells(row.get("cells")),
            expected=_cells(row.get("expected")),
            why=clip(row.get("why")),
        )
        for row, label in zip(given, unique(clip(row.get("label")) for row in given), strict=True)
    ]
    columns = _cells(data.get("columns"))
    return OutcomeTable(clip(data.get("title")), clip(data.get("subtitle")), columns, tuple(rows))


def _cells(value: Any) -> tuple[str, ...]:
    cells = value if isinstance(value, list) else [] if value is None else [value]
    return tuple(clip(cell) for cell in cells[:MAX_COLUMNS])


def _failure(item: Any) -> Failure:
    if not isinstance(item, list) or not item:
        return Failure(clip(item), "")
    return Failure(clip(item[0]), clip("; ".join(clip(part) for part in item[1:])))


def _list(data: dict[str, Any], key: str) -> Sequence[Any]:
    if not isinstance(items := data.get(key) or [], list):
        raise Malformed(f'"{key}" must be a list')
    return items


def _object(line: str) -> dict[str, Any]:
    if not line:
        raise Malformed("it printed nothing")
    try:
        data = json.loads(line)
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise Malformed(f"its last line is not a JSON object: {line[:200]!r}")
    return data
