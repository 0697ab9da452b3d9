"""A file as a table for a comparison, through the importer's formats where it is another tool's."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from assay.comparison.roles import KNOWN_NAMES
from assay.errors import Faults
from assay.tables import Table, read_table
from assay.tables.cells import number_text
from assay.tables.coded import coded
from assay.tables.reader import read_bytes
from rating.import_export import formats, variants
from rating.import_export.choices import Choices
from rating.import_export.formats import inspect, preferences, promptfoo
from rating.import_export.formats.protocol import File

_OF_AN_OUTPUT = ("system", variants.COLUMN, "group", "text", "cost", "tokens")
_SHARED_ROLES = ("system", "system_b", "value", "rater", "group", "item")


def read_comparable(
    path: str,
    expect: Collection[str] = (),
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    by_rater: bool = False,
    faults: Faults | None = None,
) -> tuple[Table, dict[str, str]]:
    """The table, and the roles of those columns that its format knows, by name.

    Unless the caller will go `by_rater`, an output of promptfoo or Inspect passes only if it passes
    all of its assertions or scorers. `faults` is as in `read_table`.
    """
    choices = Choices(sheet=sheet, encoding=encoding, nameless=True)
    file = File(Path(path).name, read_bytes(Path(path).expanduser()), choices, holds_ratings=True)
    if inspect.recognises(file) or promptfoo.recognises(file):
        return _outputs(formats.read(file).table, by_rater)
    file.table = read_table(
        file.data,
        file.name,
        expect=[*KNOWN_NAMES, *expect],
        sheet=sheet,
        encoding=encoding,
        faults=faults,
    )
    if not (file.table.has("winner_model_a", "winner_model_b") or preferences.recognises(file)):
        return file.table, {}
    reading = formats.read(file)
    return reading.table, {c.name: r for c, r in reading.roles.items() if r in _SHARED_ROLES}


def _outputs(table: Table, by_rater: bool) -> tuple[Table, dict[str, str]]:
    """There, an item is one output, its group is the case, and only its first row describes it."""
    output = table.column("item").codes
    firsts = np.unique(output, return_index=True)[1]
    kept = [c.take(firsts[output]) for c in map(table.find, _OF_AN_OUTPUT) if c is not None]
    rater, value = table.column("rater"), table.column("value")
    table = Table(table.name, [*kept, rater, value], table.notes)
    roles = {"group": "item", "system": "system"}
    if (prompt := table.find(variants.COLUMN)) and len(prompt.distinct) > 1:
        roles[prompt.name] = "system"
    if by_rater or len(set(rater.distinct) - {""}) < 2:
        return table, roles
    if (passes := value.truths()) is None:
        return table, roles | {"rater": "metric"}
    least = np.ones(len(firsts))
    with np.errstate(invalid="ignore"):  # One blank leaves the output without a result.
        np.minimum.at(least, output, passes)
    words = coded("" if np.isnan(each) else number_text(each) for each in least.tolist())
    columns = [*(column.take(firsts) for column in kept), value.take(firsts).holding(words)]
    names = ", ".join(sorted(set(rater.distinct) - {""}))
    note = f"An output passes if it passes all that it was given of: {names}. --rater takes one."
    return Table(table.name, columns, [*table.notes, note]), roles
