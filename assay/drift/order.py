"""Putting runs in the order of time, by their dates or by what their names say."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple

from assay.drift.names import folded
from assay.errors import InputError
from assay.tables.dates import date_readings

GIVEN = "Runs are in the order in which they were given."
BY_DATE = "Runs are in the order of their dates."

NUMBER = re.compile(r"[-+]?\d{1,30}([.,]\d{1,30})?")
VERSION = re.compile(r"\d{1,9}\.(0|[1-9]\d{0,8})")
DIGITS = re.compile(r"\d+")
# Words, then numbers with marks between them, then a remark or a hash: `build-12-a3f9c`.
STAMP = re.compile(r"(\D*)(\d+(?:[-_.:/ t]\d+)*)[-_.:/ +@(].*")
FIRST_WORD = re.compile(r"[^\W\d_]+[\W_]+")
YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)[-/._](\d\d?)[-/._]((?:19|20)\d\d)(?!\d)")
# Numbers that do not grow with time: a hash, and a day or a time that comes round again.
MISLEADING = re.compile(
    r"^(?=.*[a-f])[0-9a-f]{6,}$|^\d\d?[-/:]\d\d?$|^\D*\d\d?[/:]\d\d?$"
    r"|^(?!\D*(19|20)\d\d).*(?<![a-z])(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?"
    r"|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)(?![a-z])"
)

Keys = dict[str, Any]


class AmbiguousOrder(InputError):
    """The order depends on whether days or months come first."""


class Order(NamedTuple):
    """The runs' names, oldest first, and a sentence that says what put them in that order."""

    labels: list[str]
    basis: str


def order_runs(labels: Sequence[str], dates: Mapping[str, datetime] | None = None) -> Order:
    """Order distinct run names: by dates in them, else by `dates`, else by numbers in them.

    Runs that tie keep the order given, and a run that fits no pattern stays beside its neighbour.
    Raises `AmbiguousOrder` for dates such as 01/02/2026, if their two readings disagree.
    """
    known = {label: dates[label] for label in labels if label in dates} if dates else {}
    if len(known) == len(labels):
        try:
            keys, basis = _named(labels)
        except AmbiguousOrder:
            keys, basis = {}, GIVEN
    else:
        keys, basis = _named(labels)
    if known and basis != _BY_NAMED_DATE and (len(known) == len(labels) or not keys):
        return Order(_sorted(_sorted(labels, keys), known), BY_DATE)
    return Order(_sorted(labels, keys), basis)


def moments(texts: Sequence[str]) -> dict[str, datetime]:
    """The moment that each text names, for those that name one. Their order settles 01/02/2026."""
    both = {text: pair for text in texts if any(pair := date_readings(text))}
    ways = [{text: at for text, pair in both.items() if (at := pair[way])} for way in (0, 1)]
    most, other = sorted(ways, key=len, reverse=True)
    if len(most) == len(other) and _sorted([*most], most) != _sorted([*other], other):
        text = next(text for text, (one, two) in both.items() if one != two)
        raise AmbiguousOrder(
            f"The dates do not show whether {text!r} has the day or the month first. "
            "Write dates like 2024-01-31."
        )
    return most


def are_versions(labels: Sequence[str]) -> bool:
    """Whether the runs go 1.8, 1.9, 1.10, which as numbers would be put out of order."""
    if not all(map(VERSION.fullmatch, labels)):
        return False
    return {"9", "10"} <= {label.split(".")[1] for label in labels}


def _named(labels: Sequence[str]) -> tuple[Keys, str]:
    """Sort keys by the first pattern that all the names fit, or else that most of them do."""
    best: tuple[Keys, str] = {}, GIVEN
    for pattern, basis in _PATTERNS:
        if len(keys := pattern(labels)) == len(labels):
            return keys, basis
        if len(keys) > max(len(best[0]), len(labels) / 2, 2):
            best = keys, basis
    return best


def _numbers(labels: Sequence[str]) -> Keys:
    numbers = [label for label in labels if NUMBER.fullmatch(label)]
    if are_versions(numbers):
        return {label: _integers(label) for label in numbers}
    return {label: Decimal(label.replace(",", ".")) for label in numbers}


def _dates(labels: Sequence[str]) -> Keys:
    """Dates, alone or among other words: `nightly 3 Jan 2026`, `13-01-2026-retry`."""
    if len(found := moments(labels)) == len(labels):
        return found
    first = word[0] if labels and (word := FIRST_WORD.match(labels[0])) else ""
    start = len(first) if all(label.startswith(first) for label in labels) else 0
    rests = {label: label[start:] for label in labels} if start else {}
    days = {label: "/".join(day.groups()) for label in labels if (day := YEAR_LAST.search(label))}
    for parts in (rests, days):
        inner = moments(list(dict.fromkeys(parts.values())))
        if len(own := {k: inner[part] for k, part in parts.items() if part in inner}) > len(found):
            found = own
    return found


def _numbered(labels: Sequence[str]) -> Keys:
    """Names that differ only in their numbers: `run-10`, `v1.2.10`, `2026-04`, `Q1 2026`."""
    shapes = {
        label: DIGITS.sub("0", name)
        for label in labels
        if DIGITS.search(name := folded(label)) and not MISLEADING.search(name)
    }
    keys = {label: _integers(label) for label in _commonest(shapes)}
    if all(len(key) == 2 and key[0] <= 53 and 1900 < key[1] < 2200 for key in keys.values()):
        return {label: key[::-1] for label, key in keys.items()}
    return keys


def _stamped(labels: Sequence[str]) -> Keys:
    """Names that begin alike and then go their own way: `2024-06-20-15-16--retry`, `v2.1`."""
    found = {label: own for label in labels if (own := STAMP.fullmatch(folded(label) + " "))}
    starts = {
        label: own[1] for label, own in found.items() if not MISLEADING.search(own[0].strip())
    }
    return {label: _integers(found[label][2]) for label in _commonest(starts)}


def _integers(text: str) -> tuple[int, ...]:
    return tuple(int(digits[:30]) for digits in DIGITS.findall(text))


def _commonest(shapes: Mapping[str, str]) -> Iterator[str]:
    for usual, _ in Counter(shapes.values()).most_common(1):
        yield from (label for label, shape in shapes.items() if shape == usual)


def _sorted(labels: Sequence[str], keys: Mapping[str, Any]) -> list[str]:
    """A name with no key follows the name before it, or in a newest-first list the one after."""
    keyed = [keys[label] for label in labels if label in keys]
    if not keyed:
        return list(labels)
    steps = list(pairwise(keyed))
    if any(one > two for one, two in steps) and all(one >= two for one, two in steps):
        labels = labels[::-1] if len(keyed) > 2 else labels
    places, last = {}, (False, min(keyed))
    for label in labels:
        places[label] = last = (True, keys[label]) if label in keys else last
    return sorted(labels, key=places.__getitem__)


_BY_NAMED_DATE = "Runs are in the order of the dates in their names."
_BY_NUMBER = "Runs are in the order of the numbers in their names."
_PATTERNS: list[tuple[Callable[[Sequence[str]], Keys], str]] = [
    (_numbers, _BY_NUMBER),
    (_dates, _BY_NAMED_DATE),
    (_numbered, _BY_NUMBER),
    (_stamped, _BY_NUMBER),
]
