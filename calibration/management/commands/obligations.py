from argparse import Namespace

from django.core.management.base import CommandParser

from assay.errors import InputError
from assay.obligations import OBLIGATIONS, Ledger, State
from assay_site.commands import AssayCommand, Output
from calibration.audits import ledger, terminal
from rating.models import Study

ENTRIES = {"discharge": State.DISCHARGED, "waive": State.WAIVED, "fail": State.FAILED}


class Command(AssayCommand):
    help = "Show what a number owes before it is believed. For a study, only PASS exits 0."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", nargs="?", metavar="STUDY")
        entry = parser.add_mutually_exclusive_group()
        for verb in ENTRIES:
            words = f"{verb} it, for --judge or for every judge; this cannot be undone"
            entry.add_argument(f"--{verb}", metavar="OBLIGATION", help=words)
        parser.add_argument(
            "--reason", "--evidence", default="", metavar="TEXT", help="what the entry rests on"
        )
        terminal.add_flags(parser)

    def uses_database(self, options: Namespace) -> bool:
        return bool(options.study)

    def run(self, options: Namespace) -> Output:
        entries = terminal.given(options, *ENTRIES)
        if not options.study:
            if entries:
                raise InputError("Name the STUDY whose ledger this entry goes into.")
            return _guide()
        study = Study.objects.named(options.study)
        calibration = terminal.question(study, options).calibration().value
        for verb, obligation in entries.items():
            if options.criterion:
                raise InputError("An entry holds for every criterion. Leave out --criterion.")
            ids = {row["judge_id"] for row in terminal.chosen(calibration["judges"], options)}
            some = options.judge or options.prompt
            for judge in study.raters.filter(pk__in=ids) if some else [None]:
                ledger.enter(study, judge, obligation, ENTRIES[verb], options.reason)
        return terminal.rulings(calibration, options, ledger.Books(study, calibration).ledger)


def _guide() -> Output:
    lines = [
        "A number owes nine things before it is believed:\n",
        *(f"  {each.title:<18}{each.severity:<10}{each.question}" for each in OBLIGATIONS),
        "\nEach is discharged with evidence, waived with a reason, failed, or outstanding. Any",
        "failure gives FAIL, and an outstanding blocking one PROVISIONAL.",
        "\n`assay obligations STUDY` fills the ledger from a study's data.",
    ]
    return Output(Ledger().as_json(), "\n".join(lines))
