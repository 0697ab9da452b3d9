from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from django.core.management.base import CommandParser

from assay.comparison import RankAgreement, Results, Votes, rank_agreement
from assay.comparison.files import raters_in, source_of
from assay.comparison.roles import ROLES
from assay.errors import Faults, InputError
from assay_site import comparison_flags
from assay_site.commands import AssayCommand, Output, refuse_flags
from assay_site.database import database_exists
from calibration.systems.stored import StudySystems
from rating.import_export.comparable import read_comparable
from rating.models import Study
from rounds.management.run_comparison import compared
from rounds.models import Run

FILE_FLAGS = ("column", "judge_file", "sheet", "encoding")


class Command(AssayCommand):
    help = (
        "Say which system is better, from a study, a run, or a file of results (item, system, "
        "value) or of votes (system, system_b, value). It needs no key and no sandbox."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add(
            "source",
            metavar="FILE|STUDY|RUN",
            help="a file of results or votes, a study, or a run",
        )
        comparison_flags.add_flags(parser)
        add(
            "--column",
            metavar="NAME=ROLE",
            action="append",
            default=[],
            help=f"say what a column is: {', '.join(ROLES)}",
        )
        add(
            "--metric",
            "--criterion",
            metavar="NAME",
            help="the metric to compare on, or its column",
        )
        add("--rater", "--by", metavar="NAME", help="one rater; in a study, also people or check")
        add("--uncorrected", action="store_true", help="leave a study's judge uncorrected")
        add("--judge-file", metavar="FILE", help="say whether its judges rank systems alike")
        add("--sheet", metavar="NAME", help="the sheet in a workbook")
        add("--encoding", metavar="NAME", help="correct it, as in windows-1251")

    def uses_database(self, options: Namespace) -> bool:
        return not _is_file(options.source)

    def run(self, options: Namespace) -> Output:
        comparison_flags.check_flags(options)
        if not _is_file(options.source):
            return _of_stored(options)
        source = _from_file(options)
        judges = _judges(source, options) if options.judge_file else {}
        more = [agreement.text(name) for name, agreement in judges.items()]
        output = comparison_flags.answer(source, options, more)
        rows = [
            {"judge": name, **agreement.as_json(), "sentence": agreement.text(name)}
            for name, agreement in judges.items()
        ]
        return replace(output, data=output.data | {"judges": rows}) if rows else output


def _is_file(source: str) -> bool:
    """A file comes before a study of its name. With no database yet, there is no study."""
    with suppress(OSError, RuntimeError, ValueError):  # A study's name need not be a good path.
        path = Path(source).expanduser()
        if path.exists() and not path.is_dir():
            return True
    return not database_exists()


def _of_stored(options: Namespace) -> Output:
    try:
        study = Study.objects.named(options.source)
    except InputError as error:
        if not (run := Run.objects.named(options.source)):
            raise InputError(f"There is no file or run {options.source!r}. {error}") from error
        refuse_flags(options, (*FILE_FLAGS, "metric", "rater", "uncorrected"), f"is not for {run}.")
        return compared(run, options, [f"It is not complete. {why}" for why in run.problems])
    refuse_flags(options, FILE_FLAGS, f"is for a file, and {study} is a study.")
    choice = {name: getattr(options, name) for name in ("uncorrected", "lower_is_better")}
    choice |= {"criterion": options.metric, "by": options.rater}
    asked = StudySystems(study, choice=choice, wait=True)
    ranking, arguments = asked.ranking(), comparison_flags.arguments(options)
    prices = ranking.usable(asked.prices) | arguments.pop("prices")
    found = ranking.compare(**arguments, prices=prices)
    about = asked.with_judges(ranking.about())[0]
    more = [row["sentence"] for row in (about["opinion"], *about["judges"])]
    output = comparison_flags.present(found, options, more)
    return replace(output, data=about | output.data)


def _from_file(options: Namespace) -> Results | Votes:
    chosen = _columns(options)
    with Faults() as faults:
        ways = {"sheet": options.sheet, "encoding": options.encoding, "faults": faults}
        table, known = read_comparable(options.source, chosen, by_rater=bool(options.rater), **ways)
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
