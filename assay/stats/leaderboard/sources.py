"""What a comparison is made from. A file, a study and a run each become one of these two."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from assay.errors import InputError
from assay.stats.columns import Codes, Column, as_array, distinct, is_gap

MOST_SYSTEMS = 500
MOST_SLICES = 200


@dataclass(frozen=True, eq=False)
class Results:
    """Columns with an entry for each result. Rows with the same system and item are repeats.

    `value` is a number or a truth, and None or NaN where there is no result. With `trials` it
    counts successes. `groups` names what makes items alike, such as a repository. `cost` and the
    token counts are what the row used, as reported. `text` is the output, and `slices` maps a
    column's name to each row's label. `scale` gives the ends of the values' scale, and `percent`
    whether to show scores as percentages; both are otherwise read from the values.

    `missing_at_random` says that the gaps were made by a random draw, as when people rate a
    sample, so that they cannot favour a system. `notes` are passed on to the reader.
    """

    system: Column
    item: Column
    value: Column
    groups: Column | None = None
    trials: Column | None = None
    cost: Column | None = None
    tokens: Column | None = None
    input_tokens: Column | None = None
    output_tokens: Column | None = None
    text: Column | None = None
    slices: Mapping[str, Column] = field(default_factory=dict)
    scale: Column | None = None
    percent: bool | None = None
    lower_is_better: bool = False
    missing_at_random: bool = False
    notes: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Votes:
    """Columns with an entry for each vote between `system` and `system_b`.

    `winner` is a system's name; "a", "left" or "first"; "b", "right" or "second"; "tie"; or a
    number (see `bradley_terry`). Intervals are clustered by `groups`, or else by `item`.
    `slices` maps a column's name to each row's label. `notes` are passed on to the reader.

    `human` corrects a judge's votes, which then have one row for each pair. It holds the share of
    people who preferred the first system, with a tie as a half, on a random sample of the pairs,
    and None or NaN on the rest. `probabilities` are the chances of being drawn, if they differ.
    """

    system: Column
    system_b: Column
    winner: Column
    groups: Column | None = None
    item: Column | None = None
    notes: Sequence[str] = ()
    slices: Mapping[str, Column] = field(default_factory=dict)
    human: Column | None = None
    probabilities: Column | None = None


def named(column: Column, name: str, *, required: bool = True) -> tuple[list[str], Codes]:
    """The distinct names as text, in order of appearance, and each row's. A gap is ""."""
    if isinstance(column, list | tuple):  # As text, every cell would be as wide as the longest.
        column = np.fromiter(column, dtype=object, count=len(column))
    found, codes = distinct(as_array(column, name), name)
    texts, places = distinct(np.array([_text(value) for value in found], dtype=object), name)
    codes = places[codes]
    if required and "" in texts:
        row = int(np.argmax(codes == texts.index("")))
        raise InputError(f"{name}[{row}] is blank. Fill it in, or leave that row out.")
    return texts, codes


def check_systems(systems: Sequence[str]) -> None:
    """Raise `InputError` if there are more than `MOST_SYSTEMS`."""
    if len(systems) > MOST_SYSTEMS:
        raise InputError(
            f"There are {len(systems):,} systems, and the limit is {MOST_SYSTEMS}. "
            "Check that the column of systems is the right one, or compare fewer at a time."
        )


def check_slices(by: str, labels: Sequence[str]) -> None:
    """Raise `InputError` if the column `by` has more `labels` than `MOST_SLICES`."""
    if len(labels) > MOST_SLICES:
        raise InputError(
            f"{by} has {len(labels):,} labels, and the limit for slices is {MOST_SLICES}. "
            "Slice by a coarser column."
        )


def find_system(name: Any, systems: Sequence[str], purpose: str) -> int:
    """The place of the system with this name, in any letter case if that leaves only one."""
    wanted = _text(name)
    if wanted in systems:
        return systems.index(wanted)
    alike = [i for i, system in enumerate(systems) if system.casefold() == wanted.casefold()]
    if len(alike) == 1:
        return alike[0]
    listed = ", ".join(sorted(systems)[:30]) + (", …" if len(systems) > 30 else "")
    raise InputError(f"There is no system {wanted!r} {purpose}. The systems are: {listed}.")


def _text(value: Any) -> str:
    if is_gap(value):
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
