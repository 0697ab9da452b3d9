"""A criterion's scale: how it is written down, and what an answer is worth on it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay.errors import InputError
from assay.scales import PAIR_WORDS
from assay.tables.cells import TRUTHS, as_key, fold, name_key, number_text, quoted
from assay.tables.numbers import readings
from rating.import_export.batch import Answer
from rating.models import Criterion

Kind = Criterion.Kind

_RANGE = re.compile(r"(-?\d{1,3})\s*(?:-|–|\.\.|to)\s*(-?\d{1,3})")
FORMS = "pass-fail, pair, number, categories, 1-5, low<medium<high or red,green,blue"


@dataclass(frozen=True)
class Scale:
    kind: str
    #: (value, label) in order. None for a continuous scale, or categories yet to be listed.
    levels: tuple[tuple[float, str], ...] = ()

    @classmethod
    def of(cls, criterion: Criterion) -> "Scale":
        levels = (
            (float(level["value"]), str(level.get("label", ""))) for level in criterion.levels
        )
        return cls(criterion.kind, tuple(levels))

    @classmethod
    def whole_numbers(cls, low: float, high: float) -> "Scale":
        return cls(Kind.SCALE, tuple((n, str(n)) for n in range(int(low), int(high) + 1)))

    @classmethod
    def labelled(cls, kind: str, labels: Iterable[str]) -> "Scale":
        """Numbers stand for themselves, and words are counted from 1."""
        labels = list(labels)
        numbers = [readings(label).point for label in labels]
        values = [n for n in numbers if n is not None]
        if len(set(values)) < len(labels):
            values = list(range(1, len(labels) + 1))
        return cls(kind, tuple(zip(values, labels, strict=True)))

    def as_levels(self) -> list[dict[str, Any]]:
        return [
            {
                "value": int(value) if value == int(value) else value,
                "label": label,
                "description": "",
            }
            for value, label in self.levels
        ]

    @cached_property
    def values(self) -> set[float]:
        return {value for value, _ in self.levels}

    @cached_property
    def words(self) -> dict[str, float]:
        """The levels whose value is only a code for their label."""
        if self.kind not in (Kind.SCALE, Kind.CATEGORIES):
            return {}
        return {fold(label): v for v, label in self.levels if readings(label).point != v}

    @cached_property
    def _by_label(self) -> dict[str, float]:
        return {fold(label): value for value, label in self.levels if label}

    def worth(self, answer: Answer) -> float | None:
        """The answer's number, which may lie off the scale, or None if it has none."""
        is_coded = self.kind == Kind.CATEGORIES and self.words
        # A level called "0 - Poor" keeps the value that its rubric gave it.
        is_level = self.words and fold(answer.text) in self.words
        if is_level and not readings(answer.text).is_number:
            return self.words[fold(answer.text)]
        if answer.number is not None and not is_coded:
            return answer.number if self._could_end_at(answer.top) else None
        if (value := self._by_label.get(fold(answer.text))) is not None:
            return value
        if is_coded:
            return self._synonym(answer)
        if answer.label and self.kind == Kind.PAIR:
            return PAIR_WORDS.get(name_key(answer.label))
        return TRUTHS.get(answer.label or "") if self.kind == Kind.BINARY else None

    def _could_end_at(self, top: int | None) -> bool:
        """8/10 is nothing on a scale of 1 to 5. One of 1 to 4 may only not have met a 5 yet."""
        return top is None or not self.levels or top - max(self.values) in (0, 1)

    def _synonym(self, answer: Answer) -> float | None:
        """A judge's `true` or `1` is the category `pass`, beside `fail` and `unsure`."""
        label = answer.label if answer.number is None else number_text(answer.number)
        if label in self._by_label or label not in TRUTHS:
            return self._by_label.get(label or "")
        alike = [
            value for name, value in self._by_label.items() if TRUTHS.get(name) == TRUTHS[label]
        ]
        return alike[0] if len(alike) == 1 else None

    def holds(self, value: float) -> bool:
        return not self.levels or value in self.values

    def count_outside(self, values: NDArray[np.float64]) -> int:
        """A judge's mean of several verdicts lies between levels, which is not outside them."""
        if not self.levels:
            return 0
        if self.kind in (Kind.SCALE, Kind.BINARY):
            return int(((values < min(self.values)) | (values > max(self.values))).sum())
        return int((~np.isin(values, list(self.values))).sum())

    def __str__(self) -> str:
        """As `parse_scale` reads it."""
        if self.kind in (Kind.BINARY, Kind.PAIR):
            return "pair" if self.kind == Kind.PAIR else "pass-fail"
        if not self.levels:
            return "number" if self.kind == Kind.SCALE else "categories"
        low, high = min(self.values), max(self.values)
        in_steps = high - low == len(self.levels) - 1 and all(v == int(v) for v in self.values)
        if self.kind == Kind.SCALE and in_steps and not self.words:
            return f"{low:g} to {high:g}"
        between = " < " if self.kind == Kind.SCALE else ", "
        return between.join(label or f"{value:g}" for value, label in self.levels)


PASS_FAIL = Scale(Kind.BINARY, ((Criterion.FAIL, "Fail"), (Criterion.PASS, "Pass")))
PAIR = Scale(Kind.PAIR, ((Criterion.FIRST, "A"), (Criterion.SECOND, "B"), (Criterion.TIE, "Tie")))
NUMBER = Scale(Kind.SCALE)
CATEGORIES = Scale(Kind.CATEGORIES)
#: What 0, 1 and 2 alone are read as.
UNORDERED = Scale(Kind.CATEGORIES, ((0, "0"), (1, "1"), (2, "2")))
_NAMED = {
    "passfail": PASS_FAIL,
    "pass/fail": PASS_FAIL,
    "binary": PASS_FAIL,
    "pair": PAIR,
    "number": NUMBER,
    "continuous": NUMBER,
    "categories": CATEGORIES,
}


def parse_scale(text: str) -> Scale:
    """The scale that `text` writes in one of `FORMS`. Raises `InputError` for anything else."""
    if name_key(text) in _NAMED:
        return _NAMED[name_key(text)]
    span = _RANGE.fullmatch(text.strip())
    if span and 0 < int(span[2]) - int(span[1]) <= 100:
        return Scale.whole_numbers(int(span[1]), int(span[2]))
    kind, between = (Kind.SCALE, "<") if "<" in text else (Kind.CATEGORIES, ",")
    labels = [as_key(label) for label in text.split(between)]
    if not (all(labels) and 2 <= len(set(map(fold, labels))) == len(labels) <= 101):
        raise InputError(f"{quoted(text)} is not a scale. Write one like {FORMS}.")
    return Scale.labelled(kind, labels)
