"""Reading a drift file: `run` and `value`, and optionally `metric`, `item`, `n` and `sd`."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from assay.drift.runs import LARGEST_SCORE, Floats, Run
from assay.tables import Column, TableError, read_table

MOST_METRICS = 10_000
MOST_RUNS = 1_000_000
DEFAULT_METRIC = "value"
THOUSANDS = re.compile(r"\s*[1-9]\d{0,2}([,.])(?!000)\d{3}\s*")
GROUP = {mark: re.compile(rf"[{mark}](?=\d{{3}}(?!\d))") for mark in ",."}

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class DriftFile:
    series: dict[str, list[Run]]
    runs: list[str]
    notes: list[str]


def read_drift_file(source: str | Path | bytes, name: str | None = None) -> DriftFile:
    """Each metric's runs, oldest first. A run whose values are all blank has `n == 0`."""
    table = read_table(source, name, expect=["run", "value", "metric", "item", "n"])
    run, value = table.column("run"), table.column("value", "score", "mean")
    metric, item, size, sd = (table.find(column) for column in ("metric", "item", "n", "sd"))
    if not len(table):
        raise TableError(f"{table.name} has no rows. Add one per score, or one per run with its n.")
    labels = run.keys(required=True)
    if not run.is_numeric or _are_versions(run):
        labels = _one_spelling([text.strip() for text in run.texts()])
    rank = _ranks(run, labels)
    metrics = (
        metric.keys(required=True)
        if metric and any(metric.keys())
        else [DEFAULT_METRIC] * len(table)
    )
    metrics = _one_spelling(metrics)
    names = list(dict.fromkeys(metrics))
    codes = _codes(metrics, names)
    runs = len(np.unique(codes * (rank.max() + 1) + rank))
    if len(names) > MOST_METRICS or runs > MOST_RUNS:
        raise TableError(
            f"{table.name} has {len(names):,} metrics and {runs:,} runs in all; the limits are "
            f"{MOST_METRICS:,} and {MOST_RUNS:,}. Split the file."
        )
    cells = _Cells(
        labels, item.keys() if item else None, _sizes(size), _spreads(sd), np.empty(len(table))
    )
    if numeric := value.is_numeric:
        cells.values[:] = _values(value)
    series = {}
    for own, rows in zip(names, _split(np.arange(len(table)), codes), strict=True):
        if not numeric:  # One metric may be pass or fail, and the next a number.
            cells.values[rows] = _values(value.take(rows))
        series[own] = [cells.run(part) for part in _split(rows, rank[rows])]
    notes = list(table.notes)
    if blank := int(np.isnan(cells.values).sum()):
        notes.append(f"Rows with no value are unscored and left out: {blank:,}.")
    order = sorted(set(zip(rank.tolist(), labels, strict=True)))
    return DriftFile(series, [label for _, label in order], notes)


@dataclass(frozen=True)
class _Cells:
    labels: list[str]
    items: list[str] | None
    sizes: Floats | None
    spreads: Floats | None
    values: Floats

    def run(self, rows: Rows) -> Run:
        label = self.labels[rows[0]]
        rows = rows[~np.isnan(self.values[rows])]
        values = self.values[rows]
        if self.sizes is None or (self.sizes[rows] == 1).all():
            items = [self.items[row] for row in rows] if self.items else []
            # A score with no item pairs with nothing.
            named = [item or f"{label} (row {row})" for item, row in zip(items, rows, strict=False)]
            return Run.of_scores(label, values, named if any(items) else None)
        sizes = self.sizes[rows]
        if not (n := int(sizes.sum())):
            return Run.of_scores(label, [])
        if len(rows) > 1 and np.ptp(sizes) == 0 and sizes[0] == len(rows):
            # Single scores, each beside the size of its run.
            return _Cells(self.labels, self.items, None, None, self.values).run(rows)
        mean = float(values[0] if len(rows) == 1 else np.average(values, weights=sizes))
        if self.spreads is None or np.isnan(self.spreads[rows]).any() or n == 1:
            return Run.of_mean(label, mean, n)
        squares = np.maximum(sizes - 1, 0) * self.spreads[rows] ** 2 + sizes * (values - mean) ** 2
        return Run.of_mean(label, mean, n, float(np.sqrt(squares.sum() / (n - 1))))


def _one_spelling(names: list[str]) -> list[str]:
    """Names that differ only in letter case, width or a full stop take the commonest spelling."""
    spellings: dict[str, str] = {}
    chosen = {
        name: spellings.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)
        for name, _ in Counter(names).most_common()
    }
    return [chosen[name] for name in names]


def _ranks(run: Column, labels: list[str]) -> Rows:
    """Each row's place in time. Numbers and dates are sorted; labels keep the file's order."""
    order = list(dict.fromkeys(labels))
    if _are_versions(run):
        order.sort(key=lambda label: [int(part) for part in label.split(".")])
    elif run.is_numeric and not np.isnan(numbers := run.numbers()).any():
        order.sort(key=dict(zip(labels, numbers.tolist(), strict=True)).__getitem__)
    elif dates := run.dates():
        order.sort(key=dict(zip(labels, dates, strict=True)).__getitem__)
    return _codes(labels, order)


def _are_versions(run: Column) -> bool:
    """Whether the runs go 1.8, 1.9, 1.10, which as numbers would be put out of order."""
    texts = [text.strip() for text in run.distinct]
    if not all(re.fullmatch(r"\d{1,9}\.(0|[1-9]\d{0,8})", text) for text in texts):
        return False
    parts = {text.split(".")[1] for text in texts}
    return {"9", "10"} <= parts


def _values(column: Column) -> Floats:
    values = truths if (truths := column.truths()) is not None else column.numbers()
    _refuse(
        column, np.abs(values) > LARGEST_SCORE, f"a score must lie within ±{LARGEST_SCORE:.0e}."
    )
    return values


def _sizes(column: Column | None) -> Floats | None:
    """Each row's n. A blank is a single score."""
    if column is None:
        return None
    # A count is whole, so the mark in 1,333 or 1.333 can only part the thousands.
    if grouped := next(filter(None, map(THOUSANDS.fullmatch, column.distinct)), None):
        column = replace(column, distinct=[GROUP[grouped[1]].sub("", c) for c in column.distinct])
    sizes = np.nan_to_num(column.numbers(), nan=1)
    wrong = (sizes < 0) | (sizes > 1e9) | (sizes != sizes.round())
    _refuse(column, wrong, "n must be a whole number of scores, from 0 to a billion.")
    return sizes


def _spreads(column: Column | None) -> Floats | None:
    if column is None:
        return None
    _refuse(column, column.numbers() < 0, "an SD cannot be negative.")
    return column.numbers()


def _refuse(column: Column, wrong: NDArray[np.bool_], cause: str) -> None:
    if wrong.any():
        at = int(wrong.argmax())
        raise column.error(at, f"it is {column[at].strip()}, but {cause}")


def _codes(names: list[str], order: list[str]) -> Rows:
    place = {name: at for at, name in enumerate(order)}
    return np.fromiter(map(place.__getitem__, names), np.intp, len(names))


def _split(rows: Rows, codes: Rows) -> list[Rows]:
    """The rows of each code, lowest code first."""
    order = np.argsort(codes, kind="stable")
    return np.split(rows[order], np.flatnonzero(np.diff(codes[order])) + 1)
