"""The ratings in a table. A wide one is read as if its columns of values were stacked."""

from typing import Any

import numpy as np

from assay.comparison.files import values_in
from assay.errors import InputError
from assay.tables import Column
from assay.tables.cells import as_label, name_key, quoted
from assay.tables.coded import Coded, Indices, constant, stacked, zipped
from assay.tables.numbers import out_of
from rating.import_export import cells, description, people
from rating.import_export.batch import (
    DEFAULT_CRITERION,
    MAX_RATINGS,
    Answer,
    CriterionKey,
    RatingColumns,
    Who,
)
from rating.import_export.choices import Choices
from rating.import_export.layout import Layout
from rating.import_export.roles import RATER_ROLES, RESULTS, WIDE_ROLES

_KINDS = (
    dict.fromkeys(["human", "humans", "person", "people", "expert", "annotator"], "human")
    | dict.fromkeys(["judge", "judges", "llm", "llmjudge", "model", "ai", "auto"], "judge")
    | dict.fromkeys(["check", "test", "tests", "grader", "code", "heuristic"], "check")
    | {"owner": "owner", "candidate": "candidate"}
)
_ORDERS = dict.fromkeys(["ab", "12", "original", "normal", "forward"], "ab") | dict.fromkeys(
    ["ba", "21", "swapped", "reversed", "flipped"], "ba"
)
_LONGEST_NAME = 200


def read_ratings(layout: Layout, keys: Coded[str], choices: Choices) -> RatingColumns | None:
    """The table's ratings, where `keys` has each row's item. None if no row holds one."""
    columns = layout.all("value", *WIDE_ROLES) or [layout.require("value")]
    size = len(layout.table)
    if size * len(columns) > MAX_RATINGS:
        raise InputError(
            f"{layout.table.name} holds more than the limit of {MAX_RATINGS:,} ratings. "
            "Split it, and import the parts one after another."
        )
    for column in columns if layout.sole_rater == RESULTS else ():
        values_in(column, [])  # It refuses what cannot be compared.
    answers = stacked([_answers(column) for column in columns])
    who = _who(layout, columns, choices)
    nameless = who.where(lambda rater: not rater.name)
    if (orphans := nameless & answers.where(lambda answer: answer.label)).any():
        cause = "it is empty, but the row has a value. Say who gave it."
        layout.require("rater").refuse(np.flatnonzero(orphans) % size, cause)
    circumstances = _circumstances(layout)
    # A row with neither a rater nor a value only describes an item.
    kept = np.flatnonzero(~nameless | orphans)
    if not kept.size:
        return None
    rows = kept % size
    questions = _questions(layout, columns, choices.criterion).take(kept)
    named = layout.one("criterion")
    if (
        named
        and any(q.name for q in questions.distinct)
        and not all(q.name for q in questions.distinct)
    ):
        cause = "it is empty. Say which criterion the value is for."
        named.refuse(rows[questions.where(lambda question: not question.name)], cause)

    def error(indices: Indices, cause: str) -> InputError:
        owners = kept[indices] // size
        errors = (columns[at].error(rows[indices[owners == at]], cause) for at in np.unique(owners))
        return InputError(*(fault for each in errors for fault in each.faults))

    return RatingColumns(
        item=Coded(keys.distinct, keys.codes[rows]),
        question=questions,
        who=who.take(kept),
        answer=answers.take(kept),
        source=layout.table.name,
        keyed=bool(layout.one("item")),
        sound=columns[0].sound[rows],
        error=error,
        place=lambda index: f"{columns[0].origin.unit} {columns[0].places[rows[index]]}",
        **{name: Coded(c.distinct, c.codes[rows]) for name, c in circumstances.items()},
    )


def _answers(column: Column) -> Coded[Answer]:
    marks = map(out_of, column.distinct)
    parts = column.distinct, column.distinct_labels, column.distinct_numbers_among_words, marks
    answers = [
        Answer(cell.strip(), label, *(mark or (number, None)))
        for cell, label, number, mark in zip(*parts, strict=True)
    ]
    return Coded(answers, column.codes)


def _header(column: Column) -> str:
    if len(column.name) > _LONGEST_NAME:
        column.refuse(0, f"its name is longer than the limit of {_LONGEST_NAME} characters.")
    return column.name


def _who(layout: Layout, columns: list[Column], choices: Choices) -> Coded[Who]:
    size, exact = len(layout.table), layout.is_export
    read = cells.name_reader(_LONGEST_NAME, exact=exact)
    prompts = cells.optional(layout.one("prompt"), size, read)
    prompts = prompts if exact else cells.one_spelling(prompts)
    identities = cells.optional(
        layout.one("rater_identity"), size, cells.name_reader(64, exact=True)
    )
    said = cells.optional(layout.one("rater_kind"), size, _kind)
    if raters := layout.one("rater"):
        names = cells.converted(raters, read)
        names = names if exact else cells.one_spelling(names)
        if name_key(raters.name) == "judge" and not layout.one("rater_kind"):
            said = names.map(lambda name: people.kind_by_name(name) or "judge")
        parts = [zipped(names, prompts, identities, said)] * len(columns)
    else:
        parts = []
        for column in columns:
            name = read(layout.sole_rater) or layout.headings.get(column, [_header(column)])[0]
            role = layout.roles.get(column, "")
            kind = constant(
                "check" if layout.sole_rater == RESULTS else RATER_ROLES.get(role, ""), size
            )
            parts.append(zipped(constant(name, size), prompts, identities, kind))
    stack = stacked(parts)
    shown = {name: name if exact else people.without_email(name) for name, *_ in stack.distinct}
    present = set(map(name_key, [*shown, *shown.values()]))
    for missing in [key for key in choices.raters if key not in present]:
        layout.refuse(f"{layout.table.name} has no rater {quoted(choices.raters[missing][0])}.")

    def who(entry: tuple[str, ...]) -> Who:
        name, prompt, identity, kind = entry
        is_sure = (kind or people.kind_by_name(name)) == "check" or (
            kind and layout.one("rater_kind")
        )
        if choices.judges is not None and not is_sure:
            kind = "human"
        kind = choices.kind_of(name) or choices.kind_of(shown[name]) or kind
        if exact:
            return Who(name, prompt, identity, kind)
        name = name if kind == "judge" else shown[name]
        return Who(name, "" if kind == "human" else prompt, identity, kind)

    return stack.map(who)


def _questions(layout: Layout, columns: list[Column], criterion: str) -> Coded[CriterionKey]:
    size = len(layout.table)
    read = cells.name_reader(_LONGEST_NAME, exact=layout.is_export)
    versions = _counts(layout.one("rubric_version"), size, least=1)
    if layout.one("scores"):
        names = [constant(_header(column), size) for column in columns]
    elif named := layout.one("criterion"):
        written = cells.converted(named, read)
        names = [written if layout.is_export else cells.one_spelling(written)] * len(columns)
    else:
        unnamed = "", read(criterion) or (DEFAULT_CRITERION if layout.headings else "")
        names = [constant(layout.headings.get(c, unnamed)[1], size) for c in columns]
    return stacked([zipped(part, versions) for part in names]).map(lambda pair: CriterionKey(*pair))


def _circumstances(layout: Layout) -> dict[str, Coded[Any]]:
    size = len(layout.table)
    run = cells.name_reader(100, exact=layout.is_export)
    comment = str if layout.is_export else lambda cell: cell.strip() if as_label(cell[:20]) else ""
    return {
        "order": cells.optional(layout.one("order"), size, _order).map(str),
        "run": cells.optional(layout.one("run"), size, run).map(str),
        "repeat": _counts(layout.one("repeat"), size, least=0).map(lambda number: number or 0),
        "comment": cells.optional(layout.one("comment"), size, comment),
        "seconds": cells.numbers(layout.one("seconds"), size, lambda n: n >= 0, "a duration"),
        "created": cells.times(layout.one("rated_at"), size),
        "raw": cells.optional(layout.one("raw"), size, str),
        "history": cells.optional(layout.one("history"), size, description.read_history),
    }


def _counts(column: Column | None, size: int, least: int) -> Coded[int | None]:
    wanted = f"a whole number from {least} to 32767"
    found = cells.numbers(column, size, lambda n: n.is_integer() and least <= n < 2**15, wanted)
    return found.map(lambda number: None if number is None else int(number))


def _kind(cell: str) -> str:
    return _word(cell, _KINDS, "a kind of rater. Write human, judge or check")


def _order(cell: str) -> str:
    return _word(cell.replace(",", ""), _ORDERS, "the order of a pair. Write 12 or 21, or ab or ba")


def _word(cell: str, meanings: dict[str, str], wanted: str) -> str:
    label = as_label(cell)
    if label is not None and name_key(label) not in meanings:
        raise InputError(f"{quoted(cell)} is not {wanted}.")
    return meanings[name_key(label)] if label else ""
