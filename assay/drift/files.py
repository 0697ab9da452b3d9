"""Reading a drift file: `run` and `value`, and optionally `metric`, `item`, `n` and more."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from assay.drift.names import one_spelling
from assay.drift.order import (
    BY_DATE,
    GIVEN,
    AmbiguousOrder,
    Order,
    are_versions,
    moments,
    order_runs,
)
from assay.drift.runs import LARGEST_SCORE, Floats, Run
from assay.errors import Faults
from assay.tables import Column, Table, TableError, read_table
from assay.tables.cells import as_label

MOST_METRICS = 10_000
MOST_RUNS = 1_000_000
DEFAULT_METRIC = "value"
THOUSANDS = re.compile(r"\s*[1-9]\d{0,2}([,.])(?!000)\d{3}\s*")
GROUP = {mark: re.compile(rf"[{mark}](?=\d{{3}}(?!\d))") for mark in ",."}
DATE_COLUMNS = ("run date", "date", "datetime", "timestamp", "run at", "started at", "created at")
# These may as well hold a duration or a remark.
PERHAPS_DATES = ("commit date", "started", "created", "time", "when", "day")
SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class DriftFile:
    """`runs` are the runs' names, oldest first, and `order` says what put them in that order."""

    series: dict[str, list[Run]]
    runs: list[str]
    notes: list[str]
    order: str = GIVEN
    dates: dict[str, datetime] = field(default_factory=dict)


def read_drift_file(
    source: str | Path | bytes, name: str | None = None, *, keep_order: bool = False
) -> DriftFile:
    """Each metric's runs, oldest first. A run whose values are all blank has `n == 0`.

    With `keep_order`, the runs stay in the file's order whatever their names and dates say.
    `source` is a path or bytes, and `name` is what errors call it. Returns a `DriftFile`.
    """
    with Faults(TableError) as faults:
        names = ["run", "value", "metric", "item", "n"]
        return _read(read_table(source, name, expect=names, faults=faults), keep_order)


def _read(table: Table, keep_order: bool) -> DriftFile:
    run, value = table.column("run"), table.column("value", "score", "mean")
    metric, item, size, sd, unscored = map(table.find, ("metric", "item", "n", "sd", "unscored"))
    labels = run.keys(required=True)
    if not run.is_numeric or are_versions([text.strip() for text in run.distinct]):
        labels = one_spelling([text.strip() for text in run.texts()])
    as_given = Order(list(dict.fromkeys(labels)), GIVEN)
    order, dates = as_given, dict[str, datetime]()
    if not keep_order:
        order, dates = table.faults.read((order, dates), _order, table, run, labels)
    rank = _codes(labels, order.labels)
    metrics = (
        metric.keys(required=True)
        if metric and any(metric.keys())
        else [DEFAULT_METRIC] * len(table)
    )
    metrics = one_spelling(metrics)
    names = list(dict.fromkeys(metrics))
    codes = _codes(metrics, names)
    runs = len(np.unique(codes * (rank.max() + 1) + rank))
    if len(names) > MOST_METRICS or runs > MOST_RUNS:
        raise TableError(
            f"{table.name} has {len(names):,} metrics and {runs:,} runs in all; the limits are "
            f"{MOST_METRICS:,} and {MOST_RUNS:,}. Split the file."
        )
    items, counts = item.keys() if item else None, (_counts(size, 1), _counts(unscored, 0))
    cells = _Cells(labels, items, *counts, _spreads(sd), np.empty(len(table)))
    if numeric := value.is_numeric:
        cells.values[:] = _values(value)
    series = {}
    for own, rows in zip(names, _split(np.arange(len(table)), codes), strict=True):
        if not numeric:  # One metric may be pass or fail, and the next a number.
            cells.values[rows] = _values(value.take(rows))
        if not table.faults.errors:
            series[own] = [cells.run(part) for part in _split(rows, rank[rows])]
    notes = list(table.notes)
    if blank := int(np.isnan(cells.values).sum()):
        notes.append(f"Rows with no value are unscored: {blank:,}.")
    return DriftFile(series, order.labels, notes, order.basis, dates)


@dataclass(frozen=True)
class _Cells:
    labels: list[str]
    items: list[str] | None
    sizes: Floats | None
    unscored: Floats | None
    spreads: Floats | None
    values: Floats

    def run(self, rows: Rows) -> Run:
        is_blank = np.isnan(self.values[rows])
        sizes = np.ones(len(rows)) if self.sizes is None else self.sizes[rows]
        scored = sizes[~is_blank]
        if len(scored) and not np.ptp(scored) and scored[0] in (len(rows), len(scored)):
            sizes = np.ones(len(rows))  # Single scores, each perhaps beside the size of its run.
        run = self._scored(self.labels[rows[0]], rows[~is_blank], sizes[~is_blank])
        declared = 0 if self.unscored is None else self.unscored[rows].sum()
        return replace(run, unscored=int(sizes[is_blank].sum() + declared))

    def _scored(self, label: str, rows: Rows, sizes: Floats) -> Run:
        values = self.values[rows]
        if (sizes == 1).all():
            items = [self.items[row] for row in rows] if self.items else []
            # A score with no item pairs with nothing.
            named = [item or f"{label} (row {row})" for item, row in zip(items, rows, strict=False)]
            return Run.of_scores(label, values, named if any(items) else None)
        if not (n := int(sizes.sum())):
            return Run.of_scores(label, [])
        mean = float(values[0] if len(rows) == 1 else np.average(values, weights=sizes))
        if self.spreads is None or np.isnan(self.spreads[rows]).any() or n == 1:
            return Run.of_mean(label, mean, n)
        squares = np.maximum(sizes - 1, 0) * self.spreads[rows] ** 2 + sizes * (values - mean) ** 2
        return Run.of_mean(label, mean, n, float(np.sqrt(squares.sum() / (n - 1))))


def _order(table: Table, run: Column, labels: list[str]) -> tuple[Order, dict[str, datetime]]:
    """The runs in order, and their dates if a column holds them."""
    distinct = list(dict.fromkeys(labels))
    for name in (*DATE_COLUMNS, *PERHAPS_DATES):
        if not (column := table.find(name)):
            continue
        try:
            dates = _run_dates(column, labels, is_sure=name in DATE_COLUMNS)
        except TableError:
            # Dates that cannot be read matter only if nothing else gives the order.
            if (order := _ordered(run, distinct, {})).basis == GIVEN:
                raise
            return order, {}
        if dates and (order := _ordered(run, distinct, dates)).basis == BY_DATE:
            return Order(order.labels, f"Runs are in the order of the column {column.name}."), dates
    return _ordered(run, distinct, {}), {}


def _ordered(run: Column, labels: list[str], dates: dict[str, datetime]) -> Order:
    try:
        return order_runs(labels, dates)
    except AmbiguousOrder as error:
        raise TableError(f"{run.origin.name}, column {run.name!r}: {error}") from error


def _run_dates(column: Column, labels: list[str], *, is_sure: bool) -> dict[str, datetime]:
    """Each run's date. None at all if most runs overlap: the dates are then the items'."""
    cells = column.keys()
    written: dict[str, set[str]] = defaultdict(set)
    for label, cell in dict.fromkeys(zip(labels, cells, strict=True)):
        if as_label(cell):
            written[label].add(cell)
    # Each score may have a time of its own, and reading one is slow. Two show where a run lies.
    read = {label: (min(own), max(own)) for label, own in written.items()}
    texts = list(dict.fromkeys(chain(*read.values())))
    try:
        found = _moments(texts, serials=is_sure)
    except AmbiguousOrder as error:
        raise TableError(f"{column.origin.name}, column {column.name!r}: {error}") from error
    if unread := [text for text in texts if text not in found]:
        if not is_sure:
            return {}
        advice = "is no date. Write it like 2024-01-31, or rename the column."
        raise column.error(np.isin(cells, unread), lambda row: f"{cells[row]!r} {advice}")
    spans = {label: [found[text] for text in own] for label, own in read.items()}
    ends = sorted((min(own), max(own)) for own in spans.values())
    overlaps = sum(end > start for (_, end), (start, _) in pairwise(ends))
    if 2 * overlaps >= len(ends):
        return {}
    return {label: min(own) for label, own in spans.items()}


def _moments(cells: list[str], *, serials: bool) -> dict[str, datetime]:
    """Dates as people write them, or as 20260131, 2026-01, Unix time or a spreadsheet's serial."""
    found = moments(cells)
    for cell in cells:
        with suppress(ValueError):
            if re.fullmatch(r"(19|20)\d{6}", cell):
                found[cell] = datetime.strptime(cell, "%Y%m%d").replace(tzinfo=UTC)
            elif month := re.fullmatch(r"(\d{4})[-/](\d\d?)", cell):
                found[cell] = datetime(int(month[1]), int(month[2]), 1, tzinfo=UTC)
            elif serials and re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", cell):
                found[cell] = SPREADSHEET_EPOCH + timedelta(float(cell.replace(",", ".")))
            elif unix := re.fullmatch(r"([1-3]\d{9})(\d{3})?(\.\d+)?", cell):
                fraction = f".{unix[2]}" if unix[2] else unix[3] or ""
                found[cell] = datetime.fromtimestamp(float(unix[1] + fraction), UTC)
    return found


def _values(column: Column) -> Floats:
    values = truths if (truths := column.truths()) is not None else column.numbers()
    _refuse(
        column, np.abs(values) > LARGEST_SCORE, f"a score must lie within ±{LARGEST_SCORE:.0e}."
    )
    return values


def _counts(column: Column | None, blank: int) -> Floats | None:
    """Each row's number of results, with `blank` for an empty cell."""
    if column is None:
        return None
    # A count is whole, so the mark in 1,333 or 1.333 can only part the thousands.
    if grouped := next(filter(None, map(THOUSANDS.fullmatch, column.distinct)), None):
        column = replace(column, distinct=[GROUP[grouped[1]].sub("", c) for c in column.distinct])
    sizes = np.nan_to_num(column.numbers(), nan=blank)
    wrong = (sizes < 0) | (sizes > 1e9) | (sizes != sizes.round())
    _refuse(column, wrong, "it must be a whole number of results, from 0 to a billion.")
    return sizes


def _spreads(column: Column | None) -> Floats | None:
    if column is None:
        return None
    _refuse(column, column.numbers() < 0, "an SD cannot be negative.")
    return column.numbers()


def _refuse(column: Column, wrong: NDArray[np.bool_], cause: str) -> None:
    column.refuse(wrong, lambda row: f"it is {column[row].strip()}, but {cause}")


def _codes(names: list[str], order: list[str]) -> Rows:
    place = {name: at for at, name in enumerate(order)}
    return np.fromiter(map(place.__getitem__, names), np.intp, len(names))


def _split(rows: Rows, codes: Rows) -> list[Rows]:
    """The rows of each code, lowest code first."""
    order = np.argsort(codes, kind="stable")
    return np.split(rows[order], np.flatnonzero(np.diff(codes[order])) + 1)
