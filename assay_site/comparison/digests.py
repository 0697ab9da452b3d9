"""All that a comparison's page shows, as JSON whose size does not grow with the items."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from assay.comparison import Comparison, Grid
from assay.errors import InputError
from assay.results import Estimate
from assay.stats.paired import ROUNDING
from assay_site.comparison.question import WINDOW, Question, check_percent_sign

#: Of the repeats behind one cell, this many can be opened.
MOST_REPEATS = 10
MOST_LABELS = 200

Refs = Sequence[int | str]


def answer(
    compare: Callable[..., Comparison], question: Question, refs: Refs | None = None
) -> dict[str, Any]:
    """The `digest` of `compare(**question.options)`.

    A margin that does not fit is left out, with a `margin_error`, so that the page keeps its form.
    """
    try:
        return digest(compare(**question.options), question, refs)
    except InputError as error:
        if not question.margin:
            raise
        return answer(compare, replace(question, margin=""), refs) | {"margin_error": str(error)}


def digest(comparison: Comparison, question: Question, refs: Refs | None = None) -> dict[str, Any]:
    """What `page_context` needs. Store it, and the page costs the same for any number of items.

    `comparison` was made with `question.options`. `refs` has an entry for each row of its results,
    such as a primary key, by which a view can find that row's output. Without them, no cell is a
    link. Raises `InputError` if the question does not fit the comparison.
    """
    check_percent_sign(question.margin, comparison)
    found: dict[str, Any] = {"comparison": replace(comparison, grid=None).as_json()}
    found["slice_names"] = [
        name for name, labels in comparison.slice_counts.items() if 1 < labels <= MOST_LABELS
    ]
    if question.slice and comparison.systems:
        found["slices"] = _slices(comparison, question.slice)
    if (grid := comparison.grid) is None or not grid.items:
        return found
    found["ends"] = [float(end) for end in grid.ends]
    found["grid"] = _grid(grid, question, refs)
    if comparison.baseline:
        found["changes"] = _changes(comparison, grid, question, refs)
    return found


def _grid(grid: Grid, question: Question, refs: Refs | None) -> dict[str, Any]:
    contested = grid.contested()
    order = list(dict.fromkeys([*contested, *range(len(grid.items))]))
    if wanted := question.search.casefold():
        order = [place for place in order if wanted in grid.items[place].casefold()]
    shown = order[question.grid_from : question.grid_from + WINDOW]
    return {
        "size": len(grid.items),
        "contested": len(contested),
        "found": len(order),
        "rows": _rows(grid, list(range(len(grid.systems))), shown, refs),
    }


def _changes(
    comparison: Comparison, grid: Grid, question: Question, refs: Refs | None
) -> dict[str, Any]:
    """Each system's counts, and the items of the one asked about, the largest change first."""
    base = grid.systems.index(comparison.baseline or "")
    gains = (grid.values - grid.values[base]) * (-1 if comparison.lower_is_better else 1)
    moves = {"broke": -gains, "fixed": gains}
    moved = {name: move > ROUNDING * grid.span for name, move in moves.items()}
    others = [name for name in grid.systems if name != comparison.baseline]
    counts = {
        name: {kind: int(mask[place].sum()) for kind, mask in moved.items()}
        for place, name in enumerate(grid.systems)
    }
    if not others:
        return {"counts": counts}
    system = question.system if question.system in others else others[0]
    place = grid.systems.index(system)
    found: dict[str, Any] = {"counts": counts, "system": system}
    for kind, mask in moved.items():
        items = grid.largest_first(np.flatnonzero(mask[place]), moves[kind][place])
        shown = items[question.changes_from : question.changes_from + WINDOW].tolist()
        found[kind] = _rows(grid, [base, place], shown, refs)
    return found


def _rows(
    grid: Grid, systems: list[int], items: list[int], refs: Refs | None
) -> list[dict[str, Any]]:
    """For each of these items, the values and the references of these systems."""
    cells = np.array(systems, dtype=np.intp) * len(grid.items) + np.array(items, np.intp)[:, None]
    behind: dict[int, dict[str, None]] = {}
    if refs is not None:
        for row in np.flatnonzero(np.isin(grid.cells, cells)).tolist():
            behind.setdefault(int(grid.cells[row]), {})[str(refs[row])] = None
    values = grid.values.ravel()[cells].round(6)
    return [
        {
            "item": grid.items[item],
            "values": [None if np.isnan(value) else value for value in row_values],
            "refs": [",".join([*behind.get(cell, ())][:MOST_REPEATS]) for cell in row_cells],
        }
        for item, row_values, row_cells in zip(items, values.tolist(), cells.tolist(), strict=True)
    ]


def _slices(comparison: Comparison, by: str) -> list[dict[str, Any]]:
    if by not in comparison.slice_names:
        raise InputError(f"There is no column {by!r} to slice by.")
    return [
        {
            "label": label,
            "size": len(part.grid.items) if part.grid else _votes_in(part),
            "sentence": part.sentence,
            "leader": part.leader,
            "systems": [
                {"system": s.system, "score": s.score.as_json(), "best": s.could_be_best}
                for s in part.systems
                if isinstance(s.score, Estimate)
            ],
            "worse": [d.system for d in part.differences if d.worse] if part.baseline else [],
        }
        for label, part in comparison.slices(by).items()
    ]


def _votes_in(comparison: Comparison) -> int:
    return sum(sum(standing.record or ()) for standing in comparison.systems) // 2
