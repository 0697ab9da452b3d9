"""What a board shows. There is no field for a model, a cost or a time, so none can leak.

Every string is plain text, already masked. A renderer must still escape it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from rounds.outcomes import Outcome


@dataclass(frozen=True)
class FileChange:
    """`text` is the whole new file when it replaces most of the old one, otherwise a diff."""

    path: str
    kind: str
    text: str
    is_diff: bool
    added: int
    removed: int
    is_cut: bool = False


@dataclass(frozen=True)
class BoardColumn:
    """One attempt. `sentence` names its mistake, or says what it passed."""

    label: str
    outcome: Outcome
    sentence: str
    checks: int = 0
    checks_failed: int = 0
    flags: tuple[str, ...] = ()
    failures: tuple[tuple[str, str], ...] = ()
    files: tuple[FileChange, ...] = ()
    files_left_out: int = 0

    @property
    def status(self) -> str:
        if self.checks_failed and self.checks > 1:
            return f"Failed {self.checks_failed:,} of {self.checks:,} checks"
        return self.outcome.label

    @property
    def can_be_chosen(self) -> bool:
        return self.outcome is Outcome.PASS


@dataclass(frozen=True)
class Cell:
    text: str
    wrong: bool = False


@dataclass(frozen=True)
class CaseOutput:
    """What one attempt produced for one case: a cell under each of the board's headings."""

    cells: tuple[Cell, ...]
    why: str = ""

    @property
    def wrong(self) -> bool:
        return any(cell.wrong for cell in self.cells)


@dataclass(frozen=True)
class Line:
    """One heading of one case, across the attempts."""

    heading: str
    expected: str
    cells: tuple[Cell | None, ...]

    @property
    def wrong(self) -> bool:
        return any(cell and cell.wrong for cell in self.cells)


@dataclass(frozen=True)
class BoardCase:
    """`answers` follows the board's attempts, with None for one that produced nothing here."""

    label: str
    note: str
    headings: tuple[str, ...]
    expected: tuple[str, ...]
    answers: tuple[CaseOutput | None, ...]

    @property
    def wrong(self) -> bool:
        return any(answer and answer.wrong for answer in self.answers)

    @property
    def is_explained(self) -> bool:
        return any(answer and answer.why for answer in self.answers)

    @property
    def lines(self) -> list[Line]:
        """Headings under which nobody, the pack included, has a value are left out."""
        lines = (
            Line(heading, expected, tuple(a.cells[index] if a else None for a in self.answers))
            for index, (heading, expected) in enumerate(
                zip(self.headings, self.expected, strict=True)
            )
        )
        return [line for line in lines if line.expected or any(c and c.text for c in line.cells)]


@dataclass(frozen=True)
class Board:
    pack: str
    version: str
    task: str
    title: str
    subtitle: str
    policy: str
    attempts: tuple[BoardColumn, ...]
    cases: tuple[BoardCase, ...]
    notes: tuple[str, ...] = ()
    simulated: bool = False

    @property
    def wrong_cases(self) -> list[BoardCase]:
        return [case for case in self.cases if case.wrong]

    @property
    def labels(self) -> list[str]:
        return [attempt.label for attempt in self.attempts]

    @property
    def without_output(self) -> str:
        """A sentence naming the attempts that have no answer to any case, if there are such."""
        answered = {i for case in self.cases for i, answer in enumerate(case.answers) if answer}
        silent = [label for i, label in enumerate(self.labels) if i not in answered]
        return f"There is no output from {listed(silent)}." if silent else ""

    @property
    def choosable(self) -> list[str]:
        return [attempt.label for attempt in self.attempts if attempt.can_be_chosen]

    @property
    def headline(self) -> str:
        passing, count = self.choosable, len(self.attempts)
        if all(attempt.outcome.is_error for attempt in self.attempts):
            return "No attempt could be checked."
        if not passing:
            return "No attempt passed these checks."
        if len(passing) == count > 1:
            return f"{'Both' if count == 2 else f'All {count}'} attempts passed these checks."
        return f"Attempt{'s' if len(passing) > 1 else ''} {listed(passing)} passed these checks."


def listed(words: Sequence[str]) -> str:
    """As in "A, B and C"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
