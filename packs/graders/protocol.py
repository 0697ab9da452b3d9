"""What a grader must supply, and the settings that all of them share."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

from assay.errors import InputError
from assay.patterns import compile_pattern
from assay.tables import Table
from assay.tables.cells import quoted
from packs import manifest
from packs.pack import Pack, PackError

LONGEST_PATTERN = 2_000
Row = Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Mark:
    """One grader's word on one reply. `value` runs from 0 to 1, and None does not count."""

    value: float | None
    why: str = ""
    #: What was read from the reply. None if nothing could be.
    answer: str | None = ""


class Unreadable(InputError):
    """The reply holds no answer, so it fails."""


class Settings(manifest.TomlTable):
    """A table of pack.toml that holds only the `known` settings."""

    def __init__(self, values: object, title: str, known: Sequence[str]) -> None:
        if not isinstance(values, dict):
            raise PackError(f"pack.toml: {title} must be a table of settings.")
        self.where, self.place, self.values = "pack.toml", f"under {title}", values
        faults = []
        for key in sorted(values.keys() - set(known)):
            near = difflib.get_close_matches(key.lower(), known, n=1)
            advice = f"Did you mean {near[0]}?" if near else f"It takes {', '.join(known)}."
            faults.append(f"pack.toml: {key} is not a setting of {title}. {advice}")
        if faults:
            raise PackError(*faults)

    def flag(self, key: str) -> bool:
        if not isinstance(value := self.values.get(key, False), bool):
            self.refuse(key, "true or false, without quotes")
        return value


class Grader:
    """A [[grader]] of pack.toml. A type sets `keys`, and supplies `passes` or else `marks`."""

    keys: ClassVar[tuple[str, ...]] = ()
    needs_expected: ClassVar[bool] = True
    #: The dotted name of the function that asks a model for its marks, from a folder above.
    marked_by: ClassVar[str] = ""
    sandbox = ""

    def __init__(self, settings: Settings, pack: Pack, table: Table) -> None:
        self.type = settings.text("type").lower()
        self.name = settings.text("name") or self.type
        if (name := settings.text("expected")) and not table.find(name):
            lack = f"{table.name} has no column {quoted(name)}, which the grader expects."
            raise PackError(f"{lack} {table.listing()}")
        self.column = table.column(name).name if name else ""
        value = settings.values.get("value", "")
        self.constant = str(value) if type(value) in (int, float) else settings.text("value")
        if self.column and self.constant:
            raise PackError("pack.toml: a grader has both expected and value. Keep one.")
        if self.needs_expected and not (self.column or self.constant):
            settings.refuse("expected", "the name of the column of right answers")
        pattern = settings.values["extract"] if settings.text("extract") else ""
        self.extract = compiled(pattern) if pattern else None
        self.negated = settings.flag("negate")
        self.configure(settings, pack, table)

    def configure(self, settings: Settings, pack: Pack, table: Table) -> None:
        """Read the type's own `keys`, or raise `InputError`."""

    def passes(self, answer: str, expected: str) -> tuple[bool, str]:
        """Whether the answer is right, and what was read from it. It may raise `Unreadable`."""
        raise NotImplementedError

    def flaw_in(self, expected: str) -> str:
        """Why no reply can be held against this expected answer, if that is so."""
        return ""

    def example(self, row: Row) -> str | None:
        """An answer that should pass, for validation, if the case shows one."""
        return None if self.negated else self.expected(row) or None

    def expected(self, row: Row) -> str:
        return row[self.column].strip() if self.column else self.constant

    def fault(self, row: Row) -> str:
        """Why this case cannot be graded, whatever the reply."""
        if self.column and not self.expected(row):
            return "The case has no expected answer."
        return self.flaw_in(self.expected(row))

    def grade(self, replies: Sequence[tuple[Row, str]]) -> list[Mark]:
        """A mark for each reply."""
        found: list[Mark | None] = []
        answers = []
        for row, reply in replies:
            if fault := self.fault(row):
                found.append(Mark(None, fault))
            elif not reply.strip():
                found.append(Mark(0.0, "The reply is empty.", None))
            elif (answer := self.extracted(reply)) is None:
                found.append(Mark(0.0, "No answer was found: `extract` matches nothing.", None))
            else:
                found.append(None)
                answers.append((row, answer))
        marks = iter(self.marks(answers) if answers else ())
        return [mark or next(marks) for mark in found]

    def extracted(self, reply: str) -> str | None:
        """The first group of `extract`'s last match, or all of the reply."""
        if self.extract is None:
            return reply.strip()
        last = None
        for found in self.extract.finditer(reply):
            last = found if found.group() else last
        if last is None:
            return None
        groups = [group for group in last.groups() if group is not None]
        return (groups[0] if groups else last.group()).strip()

    def marks(self, answers: Sequence[tuple[Row, str]]) -> list[Mark]:
        """A mark for each answer, as it was extracted."""
        return [self._mark(answer, self.expected(row)) for row, answer in answers]

    def _mark(self, answer: str, expected: str) -> Mark:
        try:
            is_right, read = self.passes(answer, expected)
        except Unreadable as error:
            return Mark(0.0, f"No answer was found: {error}.", None)
        if is_right != self.negated:
            return Mark(1.0, answer=read)
        return Mark(0.0, f"{quoted(read)} fails the {self.name} grader.", read)


@lru_cache(maxsize=256)
def compiled(pattern: str) -> Any:
    """A user's pattern in RE2, whose time grows only with the length of the text."""
    if len(pattern) > LONGEST_PATTERN:
        raise PackError(f"A pattern is over the limit of {LONGEST_PATTERN:,} characters.")
    return compile_pattern(pattern, f"The pattern {quoted(pattern)}", error=PackError)
