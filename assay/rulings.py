"""A verdict that carries its reasons."""

from collections.abc import Iterable
from textwrap import fill
from typing import Any, Self

from assay.results import Verdict


class HasVerdict:
    """For a result with a `verdict` and a `text()`. It is true, like `ok`, only on PASS."""

    @property
    def ok(self: Any) -> bool:
        return bool(self.verdict == Verdict.PASS)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self: Any) -> str:
        return self.text()


class Ruling(str):
    """Equal to its verdict ("FAIL", `Verdict.FAIL`), and true only on PASS."""

    sentence: str
    lines: tuple[str, ...]

    def __new__(cls, verdict: str, sentence: str = "", lines: Iterable[str] = ()) -> Self:
        ruling = super().__new__(cls, Verdict(verdict).value)
        ruling.sentence, ruling.lines = sentence, tuple(lines)
        return ruling

    @property
    def verdict(self) -> Verdict:
        return Verdict(str(self))

    @property
    def ok(self) -> bool:
        return self == Verdict.PASS

    def text(self) -> str:
        lines = [
            fill(line, 88, initial_indent="  ", subsequent_indent="    ") for line in self.lines
        ]
        return "\n".join([fill(f"{self}. {self.sentence}", 88), *lines])

    def as_json(self) -> dict[str, Any]:
        return {"verdict": str(self), "ok": self.ok, "sentence": self.sentence}

    def __bool__(self) -> bool:
        return self.ok
