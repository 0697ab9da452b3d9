"""Outputs that a user's own application made, read from a table."""

from pathlib import PurePath

from assay.errors import Faults, InputError
from assay.tables import Table, read_table
from assay.tables.cells import quoted
from packs.dataset.format import ID_COLUMNS, dataset_of
from packs.kinds import require_command
from packs.models import PackVersion
from rounds.start import Sent
from rounds.systems import MOST_COLUMNS

OUTPUT_COLUMNS = ("output", "response", "reply", "completion", "prediction", "text", "answer")
SYSTEM_COLUMNS = ("system", "model")
LONGEST_NAME = 200


def read_outputs(
    source: str | bytes, filename: str | None, version: PackVersion, name: str = ""
) -> Sent:
    """Each system's outputs by case number. Raises `InputError` with all of the table's faults.

    A row names its case by the pack's id, or else by repeating the cells that its prompts show.
    Its system is `name`, or else is in a column, or else is the file's name. Rows with the same
    system and case are repeats.
    """
    require_command(version, "eval")
    with Faults() as faults:
        table = read_table(source, filename, expect=["id", *OUTPUT_COLUMNS], faults=faults)
        return _outputs_in(table, version, name)


def _outputs_in(table: Table, version: PackVersion, name: str) -> Sent:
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
        lack = f"{table.name} needs {needed}, to name each row's case. {table.listing()}"
        own, given = [dataset.keys], [table.refuse(InputError(lack))]
    numbers: dict[tuple[str, ...], list[int]] = {}
    for number, key in enumerate(zip(*own, strict=True)):
        numbers.setdefault(key, []).append(number)
    # A copy of the cases with outputs beside them still holds the expected answers.
    pack_columns = [*dataset.shown_columns, *dataset.expected_columns]
    taken = [table.find(column) for column in pack_columns]
    found = [column for column in map(table.find, OUTPUT_COLUMNS) if column and column not in taken]
    if not found:
        lack = (
            f"{table.name} needs a column of outputs that is not named as one of the pack's: "
            f"{', '.join(OUTPUT_COLUMNS[:3])}. {table.listing()}"
        )
        found = [table.refuse(InputError(lack))]
    column = None if name else table.find(*SYSTEM_COLUMNS)
    column = None if column in taken else column
    systems = (
        column.keys(required=True) if column else [name or PurePath(table.name).stem] * len(table)
    )
    if len(set(systems)) > MOST_COLUMNS or max(map(len, systems)) > LONGEST_NAME:
        limits = f"{MOST_COLUMNS} systems, with names of up to {LONGEST_NAME} characters"
        table.refuse(InputError(f"{table.name} may hold up to {limits}."))
    sent: dict[str, dict[int, list[str]]] = {}
    keys = list(zip(*(column.keys() for column in given), strict=True))
    unknown = [key not in numbers for key in keys]
    given[0].refuse(unknown, lambda row: f"{version.name} has no case {quoted(keys[row][0])}.")
    for system, key, text in zip(systems, keys, found[0].texts(), strict=True):
        if key not in numbers:
            continue
        texts = sent.setdefault(system, {})
        number = min(numbers[key], key=lambda twin: len(texts.get(twin, ())))
        texts.setdefault(number, []).append(text)
    return sent
