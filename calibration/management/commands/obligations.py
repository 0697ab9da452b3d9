from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import Any

from assay.errors import InputError
from assay.obligations import OBLIGATIONS, Ledger, State
from assay_site.commands import AssayCommand, Output, given_flags
from calibration.audits import ledger, terminal
from calibration.models import LedgerEntry
from rating.models import Criterion, Study

ENTRIES = {"discharge": State.DISCHARGED, "waive": State.WAIVED, "fail": State.FAILED}


class Command(AssayCommand):
    help = "Show what a number owes before it is believed. For a study, only PASS exits 0."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", nargs="?", metavar="STUDY")
        entry = parser.add_mutually_exclusive_group()
        for verb in ENTRIES:
            words = f"{verb} it, for --judge and --criterion, or else for them all"
            entry.add_argument(f"--{verb}", metavar="OBLIGATION", help=words)
        entry.add_argument("--withdraw", type=int, metavar="N", help="stop entry N from counting")
        parser.add_argument(
            "--reason", "--evidence", default="", metavar="TEXT", help="what the entry rests on"
        )
        terminal.add_flags(parser)

    def uses_database(self, options: Namespace) -> bool:
        return bool(options.study)

    def run(self, options: Namespace) -> Output:
        entries = given_flags(options, *ENTRIES)
        if not options.study:
            if entries or options.withdraw is not None:
                raise InputError("Name the STUDY whose ledger this entry goes into.")
            return _guide()
        study = Study.objects.named(options.study)
        audit = terminal.audit(study, options)
        if options.withdraw is not None:
            ledger.withdraw(study, options.withdraw, options.reason)
        for verb, obligation in entries.items():
            rows = terminal.chosen(audit.calibration().value["judges"], options)
            judges = study.raters.filter(pk__in={row["judge_id"] for row in rows})
            criterion = (
                Criterion.objects.get(pk=rows[0]["criterion_id"]) if options.criterion else None
            )
            for judge in judges if options.judge or options.prompt else [None]:
                ledger.enter(
                    study, judge, obligation, ENTRIES[verb], options.reason, None, criterion
                )
        calibration = audit.calibration().value
        books = ledger.Books(study, calibration)
        output = terminal.rulings(calibration, options, books.ledger)
        listed = list(map(_listed, books.entries))
        lines = ["", "Entries:", *(f"  {each['text']}" for each in listed)] if listed else []
        display = "\n".join([str(output.display), *lines])
        return replace(output, data=output.data | {"entries": listed}, display=display)


def _listed(entry: LedgerEntry) -> dict[str, Any]:
    whom = f"{entry.judge or 'every judge'} on {entry.criterion or 'every criterion'}"
    withdrawn = entry.withdrawal and f" Withdrawn: {entry.withdrawal}"
    text = f"{entry.pk}. {entry}, for {whom}: {entry.note}{withdrawn}"
    return {"number": entry.pk, "withdrawn": bool(withdrawn), "text": text}


def _guide() -> Output:
    lines = [
        "A number owes nine things before it is believed:\n",
        *(f"  {each.title:<18}{each.severity:<10}{each.question}" for each in OBLIGATIONS),
        "\nEach is discharged with evidence, waived with a reason, failed, or outstanding. Any",
        "failure gives FAIL, and an outstanding blocking one PROVISIONAL.",
        "\n`assay obligations STUDY` fills the ledger from a study's data.",
    ]
    return Output(Ledger().as_json(), "\n".join(lines))
