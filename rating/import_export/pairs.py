"""Which of a batch's items are pairs, and which way round the study has them."""

import numpy as np
from numpy.typing import NDArray

from assay.chunks import chunks
from assay.tables.cells import fold
from assay.tables.coded import coded
from rating.import_export.batch import ImportBatch
from rating.import_export.description import damage_refused
from rating.models import Criterion, Study


def mark(batch: ImportBatch, study: Study) -> None:
    """Fill the items' `is_pair`. An item that is stored as a pair stays one.

    An empty second output does not make a single one.
    """
    items = batch.items
    seconds = [
        items.fields[name] for name in ("text_b", "system_b", "is_pair") if name in items.fields
    ]
    marks = [any(cells) for cells in zip(*seconds, strict=True)]
    if marks and _are_all_pairs(batch, study):
        marks = [True] * len(marks)
    if any(marks):
        items.fields["is_pair"] = [is_pair or None for is_pair in marks]


def face_as_stored(batch: ImportBatch, study: Study, values: NDArray[np.float64]) -> None:
    """Turn the pairs that the study has the other way round, with their orders and `values`.

    Only where the file says that a pair was shown as it is written.
    """
    items, ratings = batch.items, batch.ratings
    sides = [name for name in ("system", "text") if {name, f"{name}_b"} <= items.fields.keys()]
    if not (study.pk and ratings and sides) or batch.description:
        return
    as_written = set(ratings.item.at(np.flatnonzero(ratings.order.where("ab".__eq__))))
    index = {key: at for at, key in enumerate(items.keys) if key in as_written}
    names, turned = [f"{side}{end}" for side in sides for end in ("", "_b")], set()
    for keys in chunks(index):
        for key, *stored in study.items.filter(key__in=keys).values_list("key", *names):
            cells = zip(names, stored, strict=True)
            both = [(fold(own), fold(items.fields[n][index[key]] or "")) for n, own in cells]
            # The first of systems and texts that the study has, and that tells the sides apart.
            telling = ((a, b) for a, b in zip(both[::2], both[1::2], strict=True) if a[0] != b[0])
            if (found := next(telling, None)) and found[0] == found[1][::-1]:
                turned.add(key)
    if not turned:
        return
    for at in map(index.__getitem__, turned):
        for side in sides:
            first, second = items.fields[side], items.fields[f"{side}_b"]
            first[at], second[at] = second[at], first[at]
        for cells_of in items.extras.values():
            cells_of[at] = None  # One such as `cost_a` would now speak of the wrong side.
    rows = ratings.item.where(turned.__contains__)
    picks = rows & np.isin(values, (Criterion.FIRST, Criterion.SECOND))
    values[picks] = Criterion.FIRST + Criterion.SECOND - values[picks]
    orders = zip(ratings.order.at(np.arange(len(rows))), rows.tolist(), strict=True)
    ratings.order = coded(order[::-1] if turn else order for order, turn in orders)


def has_pairs(study: Study) -> bool:
    return bool(study.pk) and study.items.filter(is_pair=True).exists()


def _are_all_pairs(batch: ImportBatch, study: Study) -> bool:
    """Of a file with a column for the second output or system."""
    if "is_pair" in batch.items.fields or (batch.description or {}).get("marks_pairs"):
        return False
    if batch.description:  # An export from before items were marked.
        with damage_refused():
            kinds = [c["kind"] for r in batch.description["rubrics"] for c in r["criteria"]]
        return Criterion.Kind.PAIR in kinds
    return batch.items.are_pairs or has_pairs(study)
