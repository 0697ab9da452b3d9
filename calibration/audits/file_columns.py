"""An audit's arguments, from the columns of one file."""

from argparse import ArgumentParser, Namespace
from typing import Any

from assay.errors import InputError
from assay.judge.names import check_own
from assay.tables import Column, Table, read_table
from assay_site.commands import refuse_flags

COLUMNS = {
    "model": "the judge's verdicts",
    "score": "the judge's numeric scores",
    "text": "the outputs, or their lengths",
    "text_b": "for pairs, the second outputs",
    "group": "the task or prompt; intervals resample these",
    "probability": "each item's chance of being drawn for people",
    "padded": "the judge's scores with filler added",
    "swapped": "the output that it picks when a pair is swapped",
    "system": "who wrote each output; see --own",
    "system_b": "for pairs, who wrote the second",
}
REPEATABLE = {
    "human": "people's labels; repeat it for each rater",
    "wording": "its verdicts under another wording of the rubric; repeatable",
    "repeat": "its verdicts on another run; repeatable",
}


def add_flags(parser: ArgumentParser) -> None:
    """Add a flag for each part that a column can play, and those on how to read the file."""
    group = parser.add_argument_group("columns of the file")
    for name, meaning in COLUMNS.items():
        group.add_argument(_flag(name), metavar="COL", help=meaning)
    for name, meaning in REPEATABLE.items():
        group.add_argument(_flag(name), metavar="COL", action="append", default=[], help=meaning)
    group.add_argument("--by-position", action="store_true", help="picks name a place on the page")
    group.add_argument("--scale", metavar="A,B,C", help="the levels, from worst to best")
    group.add_argument(
        "--weights", choices=["auto", "none", "linear", "quadratic"], default="auto", help="kappa's"
    )
    group.add_argument("--sheet", help="the sheet of a workbook")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def refuse_without_file(options: Namespace) -> None:
    """With no file, its flags would do nothing."""
    names = [*COLUMNS, *REPEATABLE, "by_position", "scale", "sheet"]
    names += ["weights"] * (options.weights != "auto")
    refuse_flags(options, names, "describes a file. Give the file with --data.")


def read(options: Namespace) -> tuple[dict[str, Any], list[str]]:
    """Keyword arguments for `judge.audit`, and the reader's notes on the file."""
    if (options.own or options.system_b) and not options.system:
        raise InputError("--own and --system-b need --system: the column that names the authors.")
    model, humans = options.model or "model", options.human or ["human"]
    table = read_table(options.data, expect=[model, *humans], sheet=options.sheet)
    people = _columns(table, humans)
    if table.column(model).name in people:
        raise InputError(
            "--model and --human name the same column, which always agrees with itself."
        )

    def column(name: str | None, how: Any) -> Any:
        return None if name is None else how(table.column(name))

    def ratings(found: Column) -> list[Any]:
        return found.labels() if options.scale and not found.is_numeric else found.values()

    def each(columns: dict[str, Column], how: Any = _verdicts) -> dict[str, Any] | None:
        return {name: how(found) for name, found in columns.items()} or None

    systems, systems_b = (column(name, Column.keys) for name in (options.system, options.system_b))
    check_own(options.own, {*(systems or ()), *(systems_b or ())})
    return {
        "model": column(model, _verdicts),
        "human": each(people, ratings),
        "scores": column(options.score, _scores),
        "texts": column(options.text, _lengths),
        "texts_b": column(options.text_b, _lengths),
        "slices" if options.resample == "items" else "groups": column(options.group, Column.keys),
        "probabilities": column(options.probability, Column.numbers),
        "padded": column(options.padded, _scores if options.score else _verdicts),
        "swapped": column(options.swapped, _verdicts),
        "swapped_names": "position" if options.by_position else None,
        "systems": systems,
        "systems_b": systems_b,
        "own": systems and [table.column(model).name, *options.own],
        "wordings": each(_columns(table, options.wording)),
        "repeats": each(_columns(table, options.repeat)),
        "scale": options.scale.split(",") if options.scale else None,
        "weights": None if options.weights == "none" else options.weights,
    }, list(table.notes)


def _columns(table: Table, given: list[str]) -> dict[str, Column]:
    """`--human ann,bob` is two columns, unless the file has one of that very name."""
    names = [name for each in given for name in ([each] if table.find(each) else each.split(","))]
    return {found.name: found for found in map(table.column, names)}


def _verdicts(column: Column) -> list[Any]:
    """Numbers and words alike. The audit takes a word that is off the scale for no verdict."""
    cells = zip(column.distinct_numbers_among_words, column.distinct_labels, strict=True)
    return column.spread([label if number is None else number for number, label in cells])


def _scores(column: Column) -> Any:
    if not column.is_mostly_numeric:
        return column.numbers() if (truths := column.truths()) is None else truths
    return column.spread(column.distinct_numbers_among_words)


def _lengths(column: Column) -> Any:
    return column.numbers() if column.is_numeric else [text.strip() for text in column.texts()]
