"""Turn verdicts as callers hold them into numbers on one scale."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from assay import scale_kinds, scales
from assay.errors import InputError
from assay.scale_kinds import BINARY, CATEGORIES, PAIR, SCALE, Answer, InferredScale
from assay.tables.cells import TRUTHS, as_label, as_text, number_text, quoted

Floats = NDArray[np.float64]
Weights = Literal["auto", "linear", "quadratic"] | None

MAX_LEVELS = 101
USUAL_SCALES = ((1, 5), (0, 5), (1, 7), (1, 10), (0, 10), (0, 100))


@dataclass(frozen=True)
class Scale:
    """The levels that people chose from, and how kappa weighs a near miss (None: not at all)."""

    levels: tuple[float, ...]
    names: tuple[str, ...]
    weights: str | None = None

    @classmethod
    def of_numbers(cls, levels: Iterable[float], weights: str | None = None) -> "Scale":
        numbers = tuple(map(float, levels))
        return cls(numbers, tuple(map(number_text, numbers)), weights)

    @classmethod
    def of_names(cls, names: Sequence[str], weights: str | None = None) -> "Scale":
        return cls(tuple(map(float, range(len(names)))), tuple(names), weights)

    @property
    def has_order(self) -> bool:
        return self.weights is not None or len(self.levels) <= 2

    def nearest(self, values: Floats) -> Floats:
        """Each value's nearest level; half-way goes up."""
        levels = np.array(self.levels)
        index = np.searchsorted((levels[1:] + levels[:-1]) / 2, values, side="right")
        return np.where(np.isnan(values), np.nan, levels[index])


@dataclass(frozen=True)
class Labels:
    """Rows of values, one column per item. With `words`, a value is a position in that list."""

    values: Floats
    words: tuple[str, ...] = ()
    row_names: tuple[str, ...] = ()

    @classmethod
    def stack(cls, parts: Sequence["Labels"]) -> "Labels":
        """The rows of several, in the same terms."""
        if not any(part.words for part in parts):
            return cls(np.vstack([part.values for part in parts]))
        words = sorted({word for part in parts for word in part.as_words()})
        code_of = {word: float(code) for code, word in enumerate(words)}
        return cls(np.vstack([part.recoded(code_of) for part in parts]), tuple(words))

    def used(self) -> list[float]:
        return np.unique(self.values[~np.isnan(self.values)]).tolist()

    def as_words(self) -> list[str]:
        return list(self.words) or [number_text(value) for value in self.used()]

    def recoded(self, code_of: Mapping[str, float]) -> Floats:
        codes = np.array([*(code_of[word] for word in self.as_words()), np.nan])
        return codes[np.searchsorted(self.used(), self.values)]

    def answers(self) -> dict[Answer, int]:
        """How often each number or word was given."""
        codes, counts = np.unique(self.values[~np.isnan(self.values)], return_counts=True)
        given = [_answer(self.words[int(c)]) for c in codes] if self.words else codes.tolist()
        return dict(zip(given, counts.tolist(), strict=True))

    def worth(self, value_of: Callable[[Answer], float | None]) -> Floats:
        """The value of each answer, with NaN where it has none."""
        used = self.used()
        given = [_answer(self.words[int(code)]) for code in used] if self.words else used
        values = np.array([*map(value_of, given), None], dtype=float)
        return values[np.searchsorted(used, self.values)]

    def numbers(self) -> Floats | None:
        """The values, with pass as 1 and fail as 0; None if they are other words."""
        if not self.words:
            return self.values
        return self.recoded(TRUTHS) if set(self.words) <= TRUTHS.keys() else None


def as_list(given: Any, name: str) -> Any:
    """Something with a length and positions, from any iterable but a lone text."""
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise InputError(f"{name} must be a list with one entry for each item.")
    if isinstance(given, Mapping):
        raise InputError(f"{name} must be a list in the order of the items, not a mapping.")
    return np.asarray(given) if hasattr(given, "__array__") else list(given)


def same_length(items: int, **others: Any) -> None:
    """Raise `InputError`, naming the argument, for any of `others` without `items` entries."""
    for name, other in others.items():
        if other is not None and len(other) != items:
            raise InputError(
                f"{name} has {len(other):,} entries, but there are {items:,} items. "
                "Give one entry for each item, with None for a gap."
            )


def read(given: Any, name: str, items: int | None = None) -> Labels:
    """One list of labels, or several: as rows, as columns, or in a mapping by name."""
    names: tuple[str, ...] = ()
    if hasattr(given, "keys") and getattr(given, "ndim", 2) == 2:
        names, given = tuple(map(str, given)), [as_list(given[key], name) for key in given]
    given = as_list(given, name)
    numeric = isinstance(given, np.ndarray) and given.dtype.kind in "biuf"
    grid = given.astype(float, copy=False) if numeric else _grid(given, name)
    if grid.ndim > 2:
        raise InputError(f"{name} must be a list, or a list of lists.")
    grid = np.atleast_2d(grid)
    if items is not None and grid.shape[1] != items and len(grid) == items > 1 and not names:
        grid = grid.T
    same_length(grid.shape[1] if items is None else items, **{name: grid.T})
    if numeric:
        return Labels(np.where(np.isfinite(grid), grid, np.nan), row_names=names)
    return _interpret(grid, names)


def _grid(given: Any, name: str) -> NDArray[Any]:
    grid = np.array(given, dtype=object)
    if grid.ndim == 1 and any(isinstance(cell, list | tuple | np.ndarray) for cell in grid):
        raise InputError(f"The lists in {name} differ in length. Fill the gaps with None.")
    return grid


def _interpret(grid: NDArray[Any], names: tuple[str, ...]) -> Labels:
    cells = [as_text(float(c) if isinstance(c, np.floating) else c) for c in grid.ravel()]
    label_of = {cell: as_label(cell) for cell in set(cells)}
    steps = {label: number_text(n) for label, n in scales.numbered_steps(label_of.values()).items()}
    label_of = {cell: steps.get(label, label) for cell, label in label_of.items()}
    words = sorted({label for label in label_of.values() if label is not None})
    numbers = {word: number for word in words if (number := _number(word)) is not None}
    numeric = len(numbers) == len(words)
    code_of: Mapping[Any, float] = numbers if numeric else {w: i for i, w in enumerate(words)}
    values = np.array([code_of.get(label_of[cell], np.nan) for cell in cells], dtype=float)
    return Labels(values.reshape(grid.shape), () if numeric else tuple(words), names)


def _number(word: str) -> float | None:
    try:
        number = float(word)
    except ValueError:
        return None
    return number if math.isfinite(number) else math.nan


def _answer(word: str) -> Answer:
    number = _number(word)
    return word if number is None or math.isnan(number) else number


def read_numbers(given: Any, name: str, items: int | None = None) -> Floats:
    """One number for each item: the mean, where several rows are given."""
    labels = read(given, name, items)
    numbers = labels.numbers()
    if numbers is None:
        word = next(word for word in labels.words if _number(word) is None)
        raise InputError(f"{name} holds {quoted(word)}, but must be numbers or pass and fail.")
    return row_mean(numbers)


def row_mean(rows: Floats) -> Floats:
    """Each item's mean over the rows that have a value for it, or NaN where none has."""
    counts = (~np.isnan(rows)).sum(axis=0)
    return np.nansum(rows, axis=0) / np.where(counts, counts, np.nan)


def align(
    judge: Labels,
    people: Labels,
    levels: Iterable[Any] | None = None,
    weights: Weights = "auto",
    *,
    of_pairs: bool = False,
) -> tuple[str, Floats, Floats, Scale]:
    """The kind of criterion, the judge's values and people's in the same terms, and their scale.

    A judge's word that is not on the scale is a gap. A person's raises `InputError`.
    """
    if weights not in ("auto", "linear", "quadratic", None):
        raise InputError(f'weights is {weights!r}. Use None, "linear" or "quadratic".')
    said, rated = judge.answers(), people.answers()
    if levels is None:
        of_pairs = of_pairs and weights in ("auto", None)
        found = scale_kinds.scale_of(rated, said, of_pairs=of_pairs)
    else:
        found = _declared(read(levels, "scale"))
    scale, value_of = _terms(found, rated or said)
    for answer in rated:
        value = value_of(answer)
        if levels is not None and value not in scale.levels:
            spelt = quoted(answer) if isinstance(answer, str) else number_text(answer)
            raise InputError(
                f"People gave {spelt}, which is not on the scale {', '.join(scale.names)}."
            )
        if value is None:
            raise InputError(
                f"human holds {quoted(scale_kinds.spelt(answer))}, which does not fit its other "
                "labels. Correct it, or use None for a gap."
            )
    kind = BINARY if [TRUTHS.get(name) for name in scale.names] == [0, 1] else found.kind
    if weights != "auto" and kind != PAIR:
        kind = SCALE if weights and kind == CATEGORIES else kind
        scale = replace(scale, weights=weights)
    elif kind == BINARY or (levels is not None and len(scale.levels) < 3):
        scale = replace(scale, weights=None)
    return kind, judge.worth(value_of), people.worth(value_of), scale


def _declared(levels: Labels) -> InferredScale:
    if not levels.words:
        return InferredScale(SCALE, tuple(levels.used()))
    order = [levels.words[int(code)] for code in levels.values[0] if not np.isnan(code)]
    return InferredScale(SCALE, tuple(map(_answer, dict.fromkeys(order))))


def _terms(
    found: InferredScale, given: Collection[Answer]
) -> tuple[Scale, Callable[[Answer], float | None]]:
    """The scale that kappa uses, and what an answer is worth on it. Any number stays as it is."""
    weights = "quadratic" if found.kind == SCALE else None
    numbers = [level for level in found.levels or given if not isinstance(level, str)]

    def number_or(word: Callable[[Answer], float | None]) -> Callable[[Answer], float | None]:
        return lambda answer: word(answer) if isinstance(answer, str) else answer

    if found.kind == PAIR:
        return Scale((0.0, 1.0, 2.0), ("tie", "A", "B")), number_or(scale_kinds.pick)
    if found.kind == BINARY or found.levels == (0, 1):
        names = ("0", "1") if len(numbers) == len(given) else ("fail", "pass")
        return Scale.of_names(names), number_or(scale_kinds.truth)
    if not found.levels:
        return levels_of(sorted(numbers)), number_or(lambda _: None)
    if len(numbers) == len(found.levels):
        return Scale.of_numbers(numbers, weights), number_or(lambda _: None)
    place = {level: float(at) for at, level in enumerate(found.levels)}
    # The judge's "yes" is people's "pass".
    alike = {
        truth: at for level, at in place.items() if (truth := scale_kinds.truth(level)) is not None
    }
    scale = Scale.of_names(list(map(scale_kinds.spelt, found.levels)), weights)
    is_counted = found.kind == SCALE and (len(place) > 2 or not alike)

    def value_of(answer: Answer) -> float | None:
        if answer in place:
            return place[answer]
        if is_counted and not isinstance(answer, str):
            return answer - 1  # A number counts a worded scale's steps from 1.
        return alike.get(TRUTHS.get(scale_kinds.spelt(answer), -1))

    return scale, value_of


def levels_of(people: list[float]) -> Scale:
    """The steps at which kappa reads these ascending numbers, on a scale that lists no levels."""
    if ends := scales.whole_range(people or [0.0], ()):
        return Scale.of_numbers(range(ends[0], ends[1] + 1), "quadratic")
    low, high = math.floor(people[0]), math.ceil(people[-1])
    step = step_of(people)
    if high - low >= 2:
        low, high = next(((a, b) for a, b in USUAL_SCALES if a <= low and high <= b), (low, high))
    elif step is None:
        return Scale.of_numbers(people, "quadratic")
    if step is None or (high - low) / step >= MAX_LEVELS:
        step = 1
    levels = np.arange(low, high + step / 2, step) if high - low < MAX_LEVELS else people
    return Scale.of_numbers(levels, "quadratic")


def step_of(numbers: Sequence[float]) -> float | None:
    """Whether these are all whole numbers, halves or quarters: 1, 0.5 or 0.25."""
    given = np.array(numbers)
    return next((step for step in (1.0, 0.5, 0.25) if not (given % step).any()), None)


def without_codes(people: Floats) -> tuple[Floats, str]:
    """People's ratings with a gap for each code for "none", and a sentence on those, if any."""
    codes = scales.codes_for_none(Labels(people).used())
    if not codes:
        return people, ""
    coded = np.isin(people, codes)
    return np.where(coded, np.nan, people), (
        f"People gave {' or '.join(map(number_text, codes))} in {coded.sum():,} of their ratings. "
        'That stands apart from their scale and is likely a code for "none", so it counts as no '
        "rating. If it is a real level, declare the scale (in a study, give that level a label)."
    )
