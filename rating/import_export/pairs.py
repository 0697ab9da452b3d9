"""Which of a batch's items are pairs. An empty second output does not make a single one."""

from rating.import_export.batch import Batch
from rating.import_export.description import damage_refused
from rating.models import Criterion, Study


def mark(batch: Batch, study: Study) -> None:
    """Fill the items' `is_pair`. An item that is stored as a pair stays one."""
    items = batch.items
    seconds = [
        items.fields[name] for name in ("text_b", "system_b", "is_pair") if name in items.fields
    ]
    marks = [any(cells) for cells in zip(*seconds, strict=True)]
    if marks and _are_all_pairs(batch, study):
        marks = [True] * len(marks)
    if any(marks):
        items.fields["is_pair"] = [is_pair or None for is_pair in marks]


def has_pairs(study: Study) -> bool:
    return bool(study.pk) and study.items.filter(is_pair=True).exists()


def _are_all_pairs(batch: Batch, study: Study) -> bool:
    """Of a file with a column for the second output or system."""
    if "is_pair" in batch.items.fields or (batch.description or {}).get("marks_pairs"):
        return False
    if batch.description:  # An export from before items were marked.
        with damage_refused():
            kinds = [c["kind"] for r in batch.description["rubrics"] for c in r["criteria"]]
        return Criterion.Kind.PAIR in kinds
    return batch.items.are_pairs or has_pairs(study)
