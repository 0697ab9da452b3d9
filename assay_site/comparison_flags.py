"""The flags and the output of every command that ends in a comparison."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from assay.comparison import Comparison, Results, Votes, compare
from assay.errors import InputError
from assay_site.commands import Output
from assay_site.comparison.question import check_percent_sign, read_margin


def add_flags(parser: ArgumentParser) -> None:
    """Add the flags that `answer`, `arguments` and `present` read."""
    add = parser.add_argument
    add("--baseline", metavar="SYSTEM", help="take differences from it, and list what broke")
    add("--margin", metavar="X", help="how much worse will do: 0.02 or 2%% is 2 points of a rate")
    add("--gate", action="store_true", help="exit 1 if one is shown worse or cannot be checked")
    add("--lower-is-better", action="store_true", help="as for an error rate or a latency")
    add(
        "--price",
        metavar="SYSTEM=IN,OUT",
        action="append",
        default=[],
        help="your own prices for a million tokens, or one price for both",
    )
    add("--slice", metavar="COLUMN", action="append", default=[], help="compare within each label")
    add("--grid", action="store_true", help="with --json, give each system's value on each item")
    add("--markdown", action="store_true", help="print Markdown, for a pull request")
    add("--summary", metavar="FILE", type=Path, help="also add that Markdown to this file")


def check_flags(options: Namespace) -> None:
    """Refuse what can be refused before any work is done or paid for."""
    if options.gate and options.baseline is None:
        raise InputError("--gate needs --baseline SYSTEM, the system that others must not trail.")
    read_margin(options.margin)
    _prices(options.price)


def answer(source: Results | Votes, options: Namespace, more: Sequence[str] = ()) -> Output:
    """Compare as the flags ask. `more` holds further paragraphs for a reader."""
    if options.lower_is_better:
        if isinstance(source, Votes):
            raise InputError("--lower-is-better is for scores. A vote names its winner.")
        source = replace(source, lower_is_better=True)
    return present(compare(source, **arguments(options)), options, more)


def arguments(options: Namespace) -> dict[str, Any]:
    """The `baseline`, `margin` and `prices` that the flags give."""
    check_flags(options)
    margin, prices = read_margin(options.margin), _prices(options.price)
    return {"baseline": options.baseline, "margin": margin, "prices": prices}


def present(found: Comparison, options: Namespace, more: Sequence[str] = ()) -> Output:
    """A comparison that was made with `arguments`, in the form that the flags ask for."""
    check_percent_sign(options.margin, found)
    page = found.page(options.slice)
    page = page._replace(answer=[*page.answer, *more])
    if options.summary:
        try:
            with options.summary.open("a", encoding="utf-8") as file:
                file.write(page.markdown() + "\n")
        except OSError as error:
            raise InputError(f"{options.summary} cannot be written: {error.strerror}.") from error
    data = found.as_json(grid=options.grid, slices=options.slice) if options.json else {}
    if options.json and (options.markdown or options.gate):
        data["markdown"] = page.markdown()
    display = page.markdown() if options.markdown else page.text()
    return Output(data, display, passed=found.ok or not options.gate)


def _prices(given: list[str]) -> dict[str, list[float]]:
    prices = {}
    for text in given:
        system, _, figures = text.rpartition("=")
        try:
            prices[system] = [float(figure.strip("$ ")) for figure in figures.split(",")]
        except ValueError:
            system = ""
        if not system:
            raise InputError(f"--price is {text!r}, but must be like gpt-5=1.25,10.")
    return prices
