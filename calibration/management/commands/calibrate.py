from argparse import Namespace
from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from assay_site.commands import AssayCommand, Output
from assay_site.models import LogEntry
from calibration.audits import terminal
from calibration.audits.ledger import Books
from calibration.audits.standing import conclusion
from rating.models import Study


class Command(AssayCommand):
    help = "Measure a study's judges against its people."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        parser.add_argument(
            "--detail",
            action="store_true",
            help="add slices, other kappas and paired differences to each judge in the JSON",
        )
        parser.add_argument(
            "--declare-random",
            action="store_true",
            help="record your word that the items people rated were picked at random",
        )
        terminal.add_flags(parser)

    def run(self, options: Namespace) -> Output:
        study = Study.objects.named(options.study)
        if options.declare_random and not study.declared_random:
            _declare_random(study)
        calibration = self.calibrate(study, options)
        return Output(calibration, terminal.display(calibration))

    def calibrate(self, study: Study, options: Namespace) -> dict[str, Any]:
        question = terminal.question(study, options)
        with self.progress("Calibrating") as advance:
            calibration = question.calibration().value
            books = Books(study, calibration)
            rows = [books.completed(row) for row in terminal.chosen(calibration["judges"], options)]
            for done, row in enumerate(rows if options.detail else []):
                advance(done, len(rows))
                row["detail"] = question.detail(row).value
        verdict, sentence = conclusion(rows)
        criteria = {row["criterion"] for row in rows}
        humans = [
            h for h in calibration["humans"] if not options.criterion or h["criterion"] in criteria
        ]
        return calibration | {
            "verdict": verdict,
            "sentence": sentence,
            "judges": rows,
            "humans": humans,
        }


@transaction.atomic
def _declare_random(study: Study) -> None:
    Study.objects.filter(pk=study.pk).update(declared_random=True)
    study.touch()
    LogEntry.record(None, "declared that people rated a random sample of", study)
    study.refresh_from_db()
