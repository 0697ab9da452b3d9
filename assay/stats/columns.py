"""Turn columns as users pass them into float arrays with NaN for gaps."""

import math
from collections.abc import Hashable, Iterable, Mapping, Set, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay.errors import InputError

Column = Iterable[Any]
Floats = NDArray[np.floating]
Codes = NDArray[np.intp]
Mask = NDArray[np.bool_]

NUMERIC_KINDS = "biuf"
LARGEST_COUNTED = 10_000


def as_array(values: Column, name: str, dimensions: int = 1) -> NDArray[Any]:
    """An array of numbers where that is possible without a look at each value, else of objects."""
    shape = "one value per item" if dimensions == 1 else "a row per rater, all equally long"
    misshapen = InputError(f"{name} must hold {shape}. Mark a gap with None or NaN.")
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        raise misshapen
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    elif not hasattr(values, "__array__"):
        values = list(values)
    try:
        array = np.asarray(values)
    except ValueError:
        raise misshapen from None
    if array.size == 0 and array.ndim < dimensions:
        return np.empty((0,) * dimensions)
    if array.ndim != dimensions:
        raise misshapen
    # Converted again from the source: among text, NumPy has turned NaN and True into words.
    return array if array.dtype.kind in NUMERIC_KINDS else np.asarray(values, dtype=object)


def is_gap(value: Any) -> bool:
    """Whether a caller's value stands for no value: None, NaN, pandas' NA or a blank."""
    if isinstance(value, str):
        return not value.strip()
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA has no truth value.
        return True


def distinct(array: NDArray[Any], name: str) -> tuple[list[Any], Codes]:
    """The distinct objects in order of appearance, and each entry's place among them."""
    places: dict[Any, int] = {}
    try:
        codes = [places.setdefault(value, len(places)) for value in array.ravel().tolist()]
    except TypeError:
        raise InputError(f"{name} must hold single numbers or labels, not lists.") from None
    return list(places), np.array(codes, dtype=np.intp).reshape(array.shape)


def numbers(values: Column, name: str, dimensions: int = 1) -> Floats:
    """`values` as floats, with NaN for a gap. Raises `InputError`, naming `name`, for a word."""
    array = as_array(values, name, dimensions)
    if array.dtype == object:
        found, codes = distinct(array, name)
        keys = [_key(value) for value in found]
        for value, key in zip(found, keys, strict=True):
            if not isinstance(key, float | None):
                raise InputError(
                    f"{name} holds {value!r}, but this statistic needs numbers. "
                    "Replace each label by its number, and mark a gap with None or NaN."
                )
        array = np.array(keys, dtype=float)[codes]
    if np.isinf(array).any():
        raise InputError(f"{name} holds an infinite value. Mark a gap with None or NaN.")
    return np.asarray(array, dtype=float)


def sorted_levels(values: Floats) -> tuple[Floats, Codes]:
    """As `np.unique` with its inverse, but without a sort for ratings on a scale."""
    top = np.fmax.reduce(values, axis=None, initial=0)
    if top < LARGEST_COUNTED and np.fmin.reduce(values, axis=None, initial=0) == 0:
        filled = np.fmin(values, top + 1)  # A gap becomes one more level.
        whole = filled.astype(np.intp)
        if np.array_equal(whole, filled):
            seen = np.bincount(whole.ravel()) > 0
            found = np.flatnonzero(seen)
            return np.where(found > top, np.nan, found), (np.cumsum(seen, dtype=np.intp) - 1)[whole]
    levels, codes = np.unique(values, return_inverse=True)
    return levels, codes.reshape(values.shape)


@dataclass(frozen=True)
class Labelled:
    """Columns of labels, each replaced by its place in `levels`, or by NaN for a gap.

    A declared scale fills the first `declared` levels; any after it are strays.
    """

    columns: list[Floats]
    levels: list[Any]
    declared: int
    numeric: bool

    def positions(self, purpose: str) -> Floats:
        """Where each level lies on an ordered scale."""
        if self.declared:
            return np.arange(len(self.levels), dtype=float)
        if not self.numeric:
            raise InputError(
                f"{purpose} needs to know the order of the labels. "
                "Give them from lowest to highest as scale=[...]."
            )
        return np.array(self.levels, dtype=float)

    def off_scale(self, *used: Codes) -> str:
        """Empty, or what to do about values that the declared scale lacks."""
        if not 0 < self.declared < len(self.levels):
            return ""
        strays = np.concatenate([codes[codes >= self.declared] for codes in used])
        if not strays.size:
            return ""
        count = "1 value is" if strays.size == 1 else f"{strays.size:,} values are"
        scale = ", ".join(str(level) for level in self.levels[: self.declared])
        return (
            f"{count} not on the scale ({scale}), such as {self.levels[strays[0]]!r}. "
            "Put the ratings on one scale, or use a rank correlation."
        )


def labels(
    columns: Mapping[str, Column], scale: Column | None = None, dimensions: int = 1
) -> Labelled:
    """Code several columns alike. 1, 1.0, "1" and True are one label; so are "Pass" and "PASS"."""
    shown: dict[Hashable, Any] = {}
    declared = [] if scale is None else as_array(scale, "scale").tolist()
    for level in declared:
        shown[_key(level)] = level
    if scale is not None and (len(shown) < max(len(declared), 2) or None in shown):
        raise InputError("scale must list two or more levels, in order, each of them once.")
    arrays = {name: as_array(values, name, dimensions) for name, values in columns.items()}
    if scale is None and all(array.dtype != object for array in arrays.values()):
        return _numeric([numbers(array, name, dimensions) for name, array in arrays.items()])
    read = [_keyed(array, name) for name, array in arrays.items()]
    for keys, values, _ in read:
        for key, value in zip(keys, values, strict=True):
            if key is not None:
                shown.setdefault(key, value)
    numeric = all(isinstance(key, float) for key in shown)
    order: list[Any] = list(shown)
    if not declared:
        order.sort(key=None if numeric else str)
    place = {key: index for index, key in enumerate(order)}
    coded = [
        np.array([place.get(key, np.nan) for key in keys], dtype=float)[codes]
        for keys, _, codes in read
    ]
    if numeric and not declared:
        return Labelled(coded, _plain(np.array(order)), 0, True)
    return Labelled(coded, [shown[key] for key in order], len(declared), numeric)


def same_length(**columns: Sized) -> None:
    """Raise `InputError`, naming each column, unless they are all equally long."""
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        found = " and ".join(f"{name} has {length:,}" for name, length in lengths.items())
        raise InputError(
            f"The lengths differ: {found} values. "
            "Give one value per item, and mark a gap with None or NaN."
        )


def complete(**columns: Floats) -> Mask:
    """Which items have a value in every column."""
    same_length(**columns)
    return ~np.logical_or.reduce([np.isnan(column) for column in columns.values()])


def _keyed(array: NDArray[Any], name: str) -> tuple[list[Hashable], list[Any], Codes]:
    if array.dtype == object:
        found, codes = distinct(array, name)
        return [_key(value) for value in found], found, codes
    values, codes = sorted_levels(numbers(array, name, array.ndim))
    return (
        [None if math.isnan(value) else value for value in values.tolist()],
        _plain(values),
        codes,
    )


def _numeric(columns: list[Floats]) -> Labelled:
    levels, codes = sorted_levels(np.concatenate([column.ravel() for column in columns]))
    places = np.where(np.isnan(levels), np.nan, np.arange(len(levels)))[codes]
    parts = np.split(places, np.cumsum([column.size for column in columns])[:-1])
    coded = [part.reshape(column.shape) for part, column in zip(parts, columns, strict=True)]
    return Labelled(coded, _plain(levels[~np.isnan(levels)]), 0, True)


def _plain(levels: Floats) -> list[Any]:
    """Numbers as people write them: 3, not 3.0."""
    if (levels == np.floor(levels))[~np.isnan(levels)].all():
        return [level if math.isnan(level) else int(level) for level in levels.tolist()]
    return levels.tolist()


def _key(value: Any) -> Hashable:
    """What a value is compared by: None for a gap, a float for any number."""
    if is_gap(value):
        return None
    try:
        number = float(value)
    except (TypeError, ValueError):
        return value.strip().casefold() if isinstance(value, str) else value
    return None if math.isnan(number) else number
