from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from assay.errors import Faults, InputError
from assay.tables.cells import quoted
from assay_site.commands import AssayCommand, Output
from assay_site.plurals import count
from rating.import_export.choices import Choices
from rating.import_export.plan import make_plan
from rating.import_export.scales import FORMS, parse_scale
from rating.import_export.sources import read_sources, sources_at
from rating.import_export.store import Importer, store
from rating.import_export.summary import Summary
from rounds.github import scoreboard_file

NAMES_SHOWN = 12


class Command(AssayCommand):
    help = (
        "Add ratings and items to a study, making it if need be. Reads CSV, TSV, JSON, JSON Lines "
        "and xlsx, long or wide; votes, benchmark results, crowd batches, surveys and chats; "
        "and the files of promptfoo, Inspect, Label Studio, Argilla and Langfuse. "
        "Given a repository's scoreboard file alone, adds its rounds."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        parser.add_argument("ratings", metavar="RATINGS", nargs="?", help="item, rater and value")
        parser.add_argument(
            "--items",
            metavar="FILE",
            action="append",
            default=[],
            help="item, with its system, text and so on; or the questions that the items answer",
        )
        parser.add_argument(
            "--column",
            metavar="NAME=ROLE",
            action="append",
            default=[],
            help="say what a column is, as in story=item, gpt4=judge or age=ignore",
        )
        parser.add_argument(
            "--scale",
            metavar="[CRITERION=]SCALE",
            action="append",
            default=[],
            help=f"correct an inferred scale: {FORMS}",
        )
        for kind in ("judges", "people", "checks"):
            said = f"the raters, or columns, that are {kind}; or the one who gave every value"
            parser.add_argument(f"--{kind}", metavar="A,B", type=_names, help=said)
        parser.add_argument("--criterion", metavar="NAME", default="", help="if the file has none")
        parser.add_argument("--sheet", metavar="NAME", help="the ratings' sheet in a workbook")
        parser.add_argument("--encoding", metavar="NAME", help="correct it, as in windows-1251")
        parser.add_argument("--plain", action="store_true", help="recognise no tool's format")
        parser.add_argument("--dry-run", action="store_true", help="check, but store nothing")

    def run(self, options: Namespace) -> Output:
        if scoreboard_file.is_scoreboard(path := options.ratings or options.study):
            if options.items:
                raise InputError("A scoreboard file takes no --items. Import it alone.")
            return _import_scoreboard(Path(path).expanduser(), options.dry_run)
        scales = {name: parse_scale(text) for name, text in _pairs(options.scale)}
        choices, sources = _choices(options), sources_at(options.ratings, *options.items)
        with self.progress("Importing") as advance:
            with Faults() as faults:
                batch = read_sources(sources, choices, faults)
                if options.dry_run or faults.errors:  # Planning finds the rest of the faults.
                    summary = make_plan(options.study, batch, scales).summary
            if options.dry_run:
                headline = f"Nothing was stored. There are {summary.contents}."
            else:
                summary = store(options.study, batch, scales, Importer(progress=advance))
                headline = summary.outcome
        return Output(summary.as_json(), "\n".join([headline, *_details(summary)]))


def _import_scoreboard(path: Path, dry_run: bool) -> Output:
    found = scoreboard_file.import_file(path, dry_run=dry_run)
    lines = [
        f"{'Would add' if dry_run else 'Added'} {count(found.rounds, 'round')}; "
        f"{found.already_here:,} had been counted here already."
    ]
    if found.spent:
        lines.append(f"Newly spent: {count(found.spent, 'pack version')}.")
    return Output(asdict(found), "\n".join([*lines, "To see pass rates: assay scoreboard"]))


def _names(argument: str) -> list[str]:
    return [name.strip() for name in argument.split(",") if name.strip()]


def _pairs(arguments: list[str]) -> list[tuple[str, str]]:
    return [(name.strip(), value) for name, _, value in (a.rpartition("=") for a in arguments)]


def _choices(options: Namespace) -> Choices:
    if not options.ratings and not options.items:
        raise InputError(
            "Name a ratings file, or an items file with --items, or both. A scoreboard file "
            f"needs no study, but {quoted(options.study)} is not one."
        )
    roles = dict(_pairs(options.column))
    if "" in roles:
        raise InputError(f"--column {quoted(roles[''])} must be written as NAME=ROLE.")
    return Choices(
        roles=roles,
        sheet=options.sheet,
        criterion=options.criterion,
        judges=options.judges,
        people=options.people or (),
        checks=options.checks or (),
        encoding=options.encoding,
        plain=options.plain,
    )


def _details(summary: Summary) -> Iterator[str]:
    for c in summary.criteria:
        counts = [count(c.ratings, "rating"), f"{c.unscored:,} unscored"]
        if c.out_of_scale:
            counts.append(f"{c.out_of_scale:,} by judges outside the scale, kept")
        yield f"  {c.name} ({c.scale}): {', '.join(counts)}"
    for title, names in (
        ("People", summary.people),
        ("Judges", summary.judges),
        ("Checks", summary.checks),
    ):
        if names:
            more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
            yield f"{title}: {', '.join(names[:NAMES_SHOWN])}{more}"
    yield from summary.notes
