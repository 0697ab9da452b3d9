from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from django.core.management.base import CommandParser

from assay.comparison import RankAgreement, Results, Votes, rank_agreement
from assay.comparison.files import raters_in, source_of
from assay.comparison.roles import ROLES
from assay.errors import InputError
from assay_site import comparison_flags
from assay_site.commands import AssayCommand, Output
from rating.import_export.comparable import read_comparable


class Command(AssayCommand):
    help = (
        "Say which system is better, from a file of results (item, system, value) or of votes "
        "(system, system_b, value). It needs no key and no sandbox."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("source", metavar="FILE", help="any table, or a file from promptfoo or Inspect")
        comparison_flags.add_flags(parser)
        add(
            "--column",
            metavar="NAME=ROLE",
            action="append",
            default=[],
            help=f"say what a column is: {', '.join(ROLES)}",
        )
        add("--metric", metavar="NAME", help="the metric to compare on, or its column")
        add("--rater", metavar="NAME", help="go by this rater alone")
        add("--judge-file", metavar="FILE", help="say whether its judges rank systems alike")
        add("--sheet", metavar="NAME", help="the sheet in a workbook")
        add("--encoding", metavar="NAME", help="correct it, as in windows-1251")

    def uses_database(self, options: Namespace) -> bool:
        return False

    def run(self, options: Namespace) -> Output:
        comparison_flags.check_flags(options)
        source = _from_file(options)
        judges = _judges(source, options) if options.judge_file else {}
        more = [agreement.text(name) for name, agreement in judges.items()]
        output = comparison_flags.answer(source, options, more)
        rows = [
            {"judge": name, **agreement.as_json(), "sentence": agreement.text(name)}
            for name, agreement in judges.items()
        ]
        return replace(output, data=output.data | {"judges": rows}) if rows else output


def _from_file(options: Namespace) -> Results | Votes:
    chosen = _columns(options)
    table, known = read_comparable(
        options.source,
        chosen,
        sheet=options.sheet,
        encoding=options.encoding,
        by_rater=bool(options.rater),
    )
    return source_of(
        table, known | chosen, metric=options.metric, rater=options.rater, slices=options.slice
    )


def _judges(people: Results | Votes, options: Namespace) -> dict[str, RankAgreement]:
    chosen = _columns(options)
    table, known = read_comparable(
        options.judge_file, chosen, encoding=options.encoding, by_rater=True
    )
    columns = known | {name: role for name, role in chosen.items() if table.find(name)}
    return {
        name or Path(options.judge_file).stem: rank_agreement(
            people, source_of(table, columns, metric=options.metric, rater=name or None)
        )
        for name in raters_in(table, columns) or [""]
    }


def _columns(options: Namespace) -> dict[str, str]:
    pairs = [text.rpartition("=") for text in options.column]
    for name, _, role in pairs:
        if not name:
            raise InputError(f"--column is {role!r}, but must be NAME=ROLE, as in task=item.")
    return {name: role for name, _, role in pairs}
