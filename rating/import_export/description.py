"""What an export says about a study beside its ratings: settings, rubrics, raters, history.

The description is JSON, cut into numbered pieces that fit a spreadsheet's cell.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model

from assay.errors import InputError
from assay.tables import Column
from assay.tables.cells import quoted
from assay_site import rows
from assay_site.app_hooks import from_each_app
from rating.models import Criterion, EarlierRating, Item, Rater, Rubric, Study

M = TypeVar("M", bound=Model)

VERSION = 1
#: The fields that travel as JSON.
CARRIED: dict[type[Model], tuple[str, ...]] = {
    Study: (
        *("shape", "simulated", "raters_per_item", "sample_size", "stratify_by", "seed"),
        *("repeat_percent", "declared_random", "publishable", "markdown", "created"),
    ),
    Rubric: ("version", "guidelines", "earlier_wordings", "created"),
    Criterion: ("name", "question", "kind", "levels", "position"),
    Rater: (
        *("name", "kind", "prompt", "identity", "model", "prompt_hash", "sampling", "probe"),
        *("invited", "left_out", "created", "settings", "version"),
    ),
    Item: ("extra", "drawn", "wave", "stratum", "gold", "is_pair", "laid_out"),
    EarlierRating: ("value", "raw", "comment", "seconds", "created", "replaced"),
}
_PIECE_LENGTH = 30_000
_PIECE = re.compile(r"part (\d{1,6}) of (\d{1,6}):(.*);", re.S)
_DAMAGED = "The export's description of its study has been changed or cut short. Export it again."


def describe(study: Study, rubrics: Sequence[Rubric], raters: Sequence[Rater]) -> dict[str, Any]:
    """The description of a study, in which raters refer to each other by position."""
    versions: dict[int | None, int] = {rubric.pk: rubric.version for rubric in rubrics}
    positions: dict[int | None, int] = {rater.pk: position for position, rater in enumerate(raters)}
    return {
        "version": VERSION,
        "marks_pairs": True,
        "study": dump(study)
        | {
            "pack": study.pack.name if study.pack else None,
            "stratify_judge": positions.get(study.stratify_judge_id),
        },
        "rubrics": [dump(r) | {"criteria": list(map(dump, r.criteria.all()))} for r in rubrics],
        "raters": [
            dump(r)
            | {"rubric": versions.get(r.rubric_id), "probe_of": positions.get(r.probe_of_id)}
            for r in raters
        ],
        "parts": {part.NAME: part.dump(study) for part in from_each_app("study_export")},
    }


def load_parts(study: Study, description: dict[str, Any]) -> None:
    """Give each app's `study_export` module back what it put into the export."""
    for part in from_each_app("study_export"):
        with damage_refused():
            if (data := description["parts"].get(part.NAME)) is not None:
                part.load(study, data)


def dump(row: Model) -> dict[str, Any]:
    """The row's `CARRIED` fields, as JSON values."""
    return rows.dump(row, CARRIED[type(row)])


def to_json(value: Any) -> str:
    """The same text for the same value, whatever the order of its keys."""
    return rows.to_json(value, ensure_ascii=False, sort_keys=True)


def build(model: type[M], data: dict[str, Any]) -> M:
    """An unsaved row from what `dump` gave."""
    return model(**cleaned(model, data))


def cleaned(model: type[Model], data: dict[str, Any]) -> dict[str, Any]:
    with damage_refused():
        return rows.load(model, data, data.keys() & set(CARRIED[model]))


@contextmanager
def damage_refused() -> Iterator[None]:
    """Within it, what a malformed description raises becomes an `InputError` that says so."""
    try:
        yield
    except InputError:
        raise
    except (ValidationError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(_DAMAGED) from error


def to_pieces(description: dict[str, Any]) -> list[str]:
    """The cells that hold the description, each marked as "part 1 of 3"."""
    text = to_json(description)
    pieces = [text[start : start + _PIECE_LENGTH] for start in range(0, len(text), _PIECE_LENGTH)]
    return [f"part {number} of {len(pieces)}:{piece};" for number, piece in enumerate(pieces, 1)]


def from_pieces(column: Column) -> dict[str, Any] | None:
    """None if the rows that held the description were all deleted."""
    found = [_PIECE.fullmatch(cell.strip()) for cell in column.distinct if cell]
    if not found:
        return None
    pieces = sorted((int(match[1]), int(match[2]), match[3]) for match in found if match)
    if [piece[:2] for piece in pieces] != [(n, len(found)) for n in range(1, len(found) + 1)]:
        raise InputError(f"{column.origin.name}, column {quoted(column.name)}: {_DAMAGED}")
    description = read_json("".join(piece[2] for piece in pieces), dict)
    with damage_refused():
        if description["version"] > VERSION:
            raise InputError(
                f"{column.origin.name} was exported by a later release of Assay. Upgrade this one."
            )
    return description


def read_json(cell: str, kind: type) -> Any:
    def refuse(word: str) -> None:
        raise ValueError(word)

    try:
        value = json.loads(cell, parse_constant=refuse) if cell else kind()
    except (ValueError, RecursionError) as error:
        raise InputError(_DAMAGED) from error
    if not isinstance(value, kind):
        raise InputError(_DAMAGED)
    return value


def read_item_details(cell: str) -> dict[str, Any]:
    """The fields of an `Item` in an export's `item_details` cell."""
    return cleaned(Item, read_json(cell, dict))


def read_history(cell: str) -> list[dict[str, Any]]:
    """The fields of each `EarlierRating` in an export's `history` cell."""
    return [cleaned(EarlierRating, entry) for entry in read_json(cell, list)]
