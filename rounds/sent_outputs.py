"""Outputs that a user's own application made, read from a table."""

from pathlib import PurePath

from assay.errors import InputError
from assay.tables import Table
from assay.tables.cells import quoted
from packs.dataset.format import ID_COLUMNS, dataset_of
from packs.kinds import require_command
from packs.models import PackVersion
from rounds.start import Sent
from rounds.systems import MOST_COLUMNS

OUTPUT_COLUMNS = ("output", "response", "reply", "completion", "prediction", "text", "answer")
SYSTEM_COLUMNS = ("system", "model")
LONGEST_NAME = 200


def outputs_in(table: Table, version: PackVersion, name: str = "") -> Sent:
    """Each system's outputs by case number. Raises `InputError` for a row that fits no case.

    A row names its case by the pack's id, or else by repeating the cells that its prompts show.
    Its system is `name`, or else is in a column, or else is the file's name. Rows with the same
    system and case are repeats.
    """
    require_command(version, "eval")
    dataset = dataset_of(version.load())
    ids = table.find(dataset.id_column, *ID_COLUMNS) if dataset.id_column else None
    if ids:
        own, given = [dataset.keys], [ids]
    elif table.has(*dataset.shown_columns):
        own = [dataset.table.column(column).keys() for column in dataset.shown_columns]
        given = [table.column(column) for column in dataset.shown_columns]
    else:
        needed = " and ".join(
            map(quoted, [dataset.id_column] if dataset.id_column else dataset.shown_columns)
        )
        raise InputError(f"{table.name} needs {needed}, to name each row's case. {table.listing()}")
    numbers: dict[tuple[str, ...], list[int]] = {}
    for number, key in enumerate(zip(*own, strict=True)):
        numbers.setdefault(key, []).append(number)
    # A copy of the cases with outputs beside them still holds the expected answers.
    pack_columns = [*dataset.shown_columns, *dataset.expected_columns]
    taken = [table.find(column) for column in pack_columns]
    found = [column for column in map(table.find, OUTPUT_COLUMNS) if column and column not in taken]
    if not found:
        raise InputError(
            f"{table.name} needs a column of outputs that is not named as one of the pack's: "
            f"{', '.join(OUTPUT_COLUMNS[:3])}. {table.listing()}"
        )
    column = None if name else table.find(*SYSTEM_COLUMNS)
    column = None if column in taken else column
    systems = (
        column.keys(required=True) if column else [name or PurePath(table.name).stem] * len(table)
    )
    if len(set(systems)) > MOST_COLUMNS or max(map(len, systems)) > LONGEST_NAME:
        raise InputError(
            f"{table.name} may hold up to {MOST_COLUMNS} systems, with names of up to "
            f"{LONGEST_NAME} characters."
        )
    sent: dict[str, dict[int, list[str]]] = {}
    keys = zip(*(column.keys() for column in given), strict=True)
    for row, (system, key, text) in enumerate(zip(systems, keys, found[0].texts(), strict=True)):
        if key not in numbers:
            raise given[0].error(row, f"{version.name} has no case {quoted(key[0])}.")
        texts = sent.setdefault(system, {})
        number = min(numbers[key], key=lambda twin: len(texts.get(twin, ())))
        texts.setdefault(number, []).append(text)
    return sent
