"""The counts behind a judge's charts, and the items behind each count."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from assay.labels import Floats, Scale
from assay.results import CannotCheck
from assay.stats.votes import Slots
from calibration.audits.criterion_data import Judged, Mask
from rating.models import Criterion

MAX_CLASSES = 12
MAX_POINTS = 15
LENGTH_BINS = 6
OTHER_COLUMNS = ("Other", "Repeats tie", "Unscored")
ORDER_CASES = (
    "Same pick in both orders",
    "Whichever came first",
    "Whichever came second",
    "A tie in one order, or among repeats",
)


def _classes(judged: Judged) -> tuple[Floats, Floats, list[str], list[str]] | CannotCheck:
    """Each verdict's column and each item's row in the confusion matrix, with their names."""
    comparison, scale = judged.comparison, judged.sheet.panel.scale
    if isinstance(comparison.verdicts, CannotCheck):
        return comparison.verdicts
    if len(scale.levels) > MAX_CLASSES:
        return CannotCheck(f"A matrix of over {MAX_CLASSES} levels cannot be read.")
    size, panel = len(scale.levels), comparison.panel
    columns = np.array([_column(votes, scale) for votes in judged.votes.values()])
    columns[~judged.asked_in] = np.nan
    rows = np.where(panel.tied, size, np.searchsorted(scale.levels, panel.consensus)).astype(float)
    rows[np.isnan(panel.mean)] = np.nan
    return columns, rows, [*scale.names, *OTHER_COLUMNS], [*scale.names, "People tie"]


def _column(votes: Slots, scale: Scale) -> Floats:
    said = scale.nearest(votes.sole) if scale.weights else votes.sole
    cases = [np.isin(said, scale.levels), votes.tied, ~votes.given]
    size = len(scale.levels)
    places: list[Any] = [np.searchsorted(scale.levels, said), size + 1, size + 2]
    return np.select(cases, places, size).astype(float)


def confusion(judged: Judged) -> dict[str, Any]:
    """`counts[people][judge]`. A pair judged in both orders is counted twice."""
    if isinstance(classes := _classes(judged), CannotCheck):
        return classes.as_json()
    columns, rows, column_names, row_names = classes
    cells = (rows * len(column_names) + columns).ravel()
    counts = np.bincount(
        cells[~np.isnan(cells)].astype(int), minlength=len(row_names) * len(column_names)
    )
    if not counts.any():
        return CannotCheck("No item has both a judge's verdict and a human rating.").as_json()
    return {
        "judge": column_names,
        "people": row_names,
        "counts": counts.reshape(len(row_names), -1).tolist(),
    }


def _bins(values: Floats) -> Floats:
    """Each value's bin: its own while there are few values, else one of equal width."""
    distinct = np.unique(values[~np.isnan(values)].round(6))
    if len(distinct) <= MAX_POINTS:
        return np.where(np.isnan(values), np.nan, np.searchsorted(distinct, values.round(6)))
    return np.round((values - distinct[0]) / (distinct[-1] - distinct[0]) * (MAX_POINTS - 3))


def _points(judged: Judged) -> Floats:
    return _bins(judged.sheet.human) * MAX_POINTS + _bins(judged.scores)


def scatter(judged: Judged) -> list[dict[str, Any]]:
    """A row for each point of the judge's scores against people's, with its number of items."""
    if not judged.sheet.is_ranked:
        return []
    return _summarise(_points(judged), people=judged.sheet.human, judge=judged.scores)


def _summarise(bins: Floats, **columns: Floats) -> list[dict[str, Any]]:
    """For each bin that has items: how many, and the mean of each column."""
    used = ~np.isnan(bins)
    codes = bins[used].astype(int)
    sizes = np.bincount(codes)
    rows = {code: {"bin": code, "n": int(sizes[code])} for code in np.flatnonzero(sizes).tolist()}
    found: dict[int, dict[str, Any]] = rows
    for name, column in columns.items():
        known = np.bincount(codes, ~np.isnan(column[used]))
        totals = np.bincount(codes, np.nan_to_num(column[used]))
        for code, row in found.items():
            row[name] = round(float(totals[code] / known[code]), 4) if known[code] else None
    return list(found.values())


def _length_bins(judged: Judged) -> Floats:
    lengths = np.where(np.isnan(judged.scores), np.nan, judged.sheet.items.lengths)
    if not judged.sheet.is_ranked or np.isnan(lengths).all():
        return np.full(len(lengths), np.nan)
    edges = np.unique(np.nanquantile(lengths, np.arange(1, LENGTH_BINS) / LENGTH_BINS))
    return np.where(np.isnan(lengths), np.nan, np.searchsorted(edges, lengths))


def by_length(judged: Judged) -> list[dict[str, Any]]:
    """A row for each band of length, with the judge's mean score there and people's."""
    sheet = judged.sheet
    return _summarise(
        _length_bins(judged), length=sheet.items.lengths, judge=judged.scores, people=sheet.human
    )


def _order_cases(judged: Judged) -> Floats:
    if judged.both_orders is None:
        return np.full(len(judged.asked), np.nan)
    first, second = judged.both_orders
    ab, ba = first.sole, second.sole
    a, b = Criterion.FIRST, Criterion.SECOND
    cases = [~(first.given & second.given), ab == ba, (ab == a) & (ba == b), (ab == b) & (ba == a)]
    return np.select(cases, [np.nan, 0, 1, 2], 3)


def by_order(judged: Judged) -> list[dict[str, Any]]:
    """A row for each of `ORDER_CASES` that occurs, with its number of pairs."""
    return [row | {"case": ORDER_CASES[row["bin"]]} for row in _summarise(_order_cases(judged))]


def gaps(judged: Judged) -> Floats:
    """How far the judge is from people on each item; on classes, the share who say otherwise."""
    sheet, verdicts = judged.sheet, judged.comparison.verdicts
    if not sheet.is_ranked:
        return 1 - judged.comparison.votes.matches(Slots.each(sheet.panel.ratings))
    if not isinstance(verdicts, CannotCheck):
        return np.abs(judged.scores - sheet.human)
    both = ~np.isnan(judged.scores + sheet.human)
    apart = np.full(len(both), np.nan)
    if both.any():  # On different scales, compare standard scores.
        ours, theirs = (
            (side[both] - side[both].mean()) / (side[both].std() or 1)
            for side in (judged.scores, sheet.human)
        )
        apart[both] = np.abs(ours - theirs)
    return apart


def select(judged: Judged, cell: Mapping[str, Any]) -> tuple[Mask, str]:
    """The items of one cell, point, bar or slice, and a few words that say which they are."""
    sheet = judged.sheet
    if "judge" in cell and "people" in cell:
        if isinstance(classes := _classes(judged), CannotCheck):
            return np.zeros(len(judged.asked), dtype=bool), "Items"
        columns, rows, column_names, row_names = classes
        chosen = np.any(columns == cell["judge"], axis=0) & (rows == cell["people"])
        ours, theirs = dict(enumerate(column_names)), dict(enumerate(row_names))
        is_tie = cell["people"] == len(row_names) - 1
        people = "tie" if is_tie else f"said {theirs.get(cell['people'], '?')}"
        return chosen, f"The judge said {ours.get(cell['judge'], '?')}, and people {people}"
    if "point" in cell:
        return _points(judged) == cell["point"], "One point of the scatter plot"
    if "length" in cell:
        return _length_bins(judged) == cell["length"], f"Length band {cell['length'] + 1}"
    if "order" in cell:
        case = dict(enumerate(ORDER_CASES)).get(cell["order"], "Items")
        return _order_cases(judged) == cell["order"], case
    if "system" in cell:
        sides = (sheet.items.systems, sheet.items.systems_b)
        chosen = sides[0].named(cell["system"]) | sides[1].named(cell["system"])
        return chosen & judged.asked, f"System {cell['system']}"
    if "group" in cell:
        return sheet.items.groups.named(cell["group"]) & judged.asked, f"Group {cell['group']}"
    return gaps(judged) > 0, "Disagreements"


def listed(judged: Judged, chosen: Mask, limit: int) -> list[list[Any]]:
    """Item id, the judge's values and people's, with the widest disagreement first."""
    index = np.flatnonzero(chosen)
    index = index[np.argsort(-np.nan_to_num(gaps(judged)[index], nan=-1), kind="stable")[:limit]]
    sides = (judged.comparison.judge[:, index].T, judged.sheet.panel.ratings[:, index].T)
    return [
        [item, *([v for v in values if not np.isnan(v)] for values in opinions)]
        for item, *opinions in zip(
            judged.sheet.items.ids[index].tolist(), *(s.tolist() for s in sides), strict=True
        )
    ]
