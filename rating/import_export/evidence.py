"""What a column's cells say about whether they are ratings, and ratings of one thing."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from assay.scale_kinds import MAX_CATEGORIES
from assay.scales import MAX_LEVEL, PAIR_WORDS, ladder_of
from assay.tables import Column, cells
from assay.tables.cells import as_key, fold, name_key
from assay.tables.coded import zipped
from assay.tables.numbers import out_of

TRUTHS, POINTS, NUMBERS, WORDS = "truths", "points", "numbers", "words"
_LONGEST_CLASS = 40
_SENTENCE = re.compile(r"[.?!。？！]\s*$|[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]{5}")


def sort_of(column: Column) -> str:
    """Passes and failures, points on a short scale, other numbers, a few words, or blank."""
    if len(column.distinct) > 200 and max(map(len, column.distinct)) > _LONGEST_CLASS:
        sample = column.take(np.arange(50))
        if not sample.is_mostly_numeric:
            return ""
    labels = _labels(column)
    if not labels or any(label[0] in "[{" for label in labels):
        return ""
    if column.truths() is not None:
        return TRUTHS
    if column.is_mostly_numeric:
        numbers = _numbers(column)
        numbers = numbers[~np.isnan(numbers)]
        points = (np.abs(numbers) <= MAX_LEVEL) & (numbers * 2 % 1 == 0)
        return POINTS if 2 * points.sum() > len(numbers) else NUMBERS
    if all(map(out_of, labels)):
        return POINTS
    few = len(labels) <= MAX_CATEGORIES and max(map(len, labels)) <= _LONGEST_CLASS
    return WORDS if few else ""


def is_sentence(cell: str) -> bool:
    """Three words, a closing mark, or a run of a script that is written without spaces."""
    return len(cell.split()) > 2 or bool(_SENTENCE.search(cell))


def holds_scores(column: Column) -> bool:
    """Whether it holds passes and failures or numbers, as against words."""
    return sort_of(column) in (TRUTHS, POINTS, NUMBERS)


def on_one_scale(one: Column, other: Column) -> bool:
    """Whether the two columns' values could be two raters' answers to one question."""
    sorts = sort_of(one), sort_of(other)
    if WORDS in sorts or "" in sorts:
        both = _labels(one) | _labels(other)
        votes = sorts == (WORDS, WORDS) and all(name_key(label) in PAIR_WORDS for label in both)
        # A judge's yes, no and unsure, beside people's pass and fail.
        passes = TRUTHS in sorts and all(_labels(c) & cells.TRUTHS.keys() for c in (one, other))
        ladder = all(sorts) and ladder_of(both)
        return bool(_labels(one) & _labels(other) or votes or ladder or passes)
    if set(sorts) == {TRUTHS, POINTS}:
        narrow, wide = (one, other) if sorts[0] == TRUTHS else (other, one)
        return _labels(narrow) <= _labels(wide) | {"1"}
    return True


def differs_within(column: Column, items: Sequence[Column]) -> bool:
    """Whether some item has two values in it, as it has from two raters who disagree."""
    if not items:
        return False
    keys = zipped(*(item.map(as_key) for item in items)).codes.astype(np.int64)
    labels = column.map(fold)
    filled = column.where(str.strip)
    both = keys[filled] * len(labels.distinct) + labels.codes[filled]
    return len(np.unique(both)) > len(np.unique(keys[filled]))


def stranger_among(columns: Sequence[Column]) -> Column | None:
    """A column that goes with none of the others, although two of those plainly go together."""
    values = {column: _numbers(column) for column in columns[:50] if holds_scores(column)}
    links = {pair: _link(values[pair[0]], values[pair[1]]) for pair in combinations(values, 2)}
    best, strength = max(links.values(), key=lambda link: link[1], default=(0.0, 0.0))
    for column in values if strength > 3.5 else ():
        own = [link for pair, link in links.items() if column in pair and link[1]]
        if own and all(r < best / 2 and z < 3 for r, z in own):
            return column
    return None


def _link(one: NDArray[np.float64], other: NDArray[np.float64]) -> tuple[float, float]:
    """Their correlation, and its distance from nought in standard errors."""
    both = ~np.isnan(one) & ~np.isnan(other)
    if both.sum() < 3 or not (np.ptp(one[both]) and np.ptp(other[both])):
        return 0.0, 0.0
    r = float(np.corrcoef(one[both], other[both])[0, 1])
    return r, r * float(np.sqrt(both.sum()))


def _labels(column: Column) -> set[str]:
    return set(filter(None, column.distinct_labels))


def _numbers(column: Column) -> NDArray[np.float64]:
    if (truths := column.truths()) is not None:
        return truths
    if column.has_unclear_numbers:  # Such as 1,234. If it is read as ratings, that says so.
        return np.full(len(column), np.nan)
    return np.array(column.distinct_numbers_among_words, dtype=float)[column.codes]
