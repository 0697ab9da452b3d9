from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any

from django.db import transaction

from assay.results import CannotCheck
from assay_site.commands import AssayCommand, Output
from assay_site.models import LogEntry
from calibration.audits import standards, terminal
from calibration.audits.conclusion import conclusion
from calibration.audits.ledger import Books
from calibration.gate_validation import terminal as gate_terminal
from calibration.gate_validation.records import validation_of
from calibration.models import GateTrial
from packs.store import resolve
from rating.documentation.documents import holds_documents
from rating.documentation.pack_scores import names_pack
from rating.documentation.setups import Wish
from rating.from_pack import find_study
from rating.judges import roster
from rating.models import Study


class Command(AssayCommand):
    help = "Measure a study's judges against its people, and validate its documentation gate."

    def add_arguments(self, parser: ArgumentParser) -> None:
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
        parser.add_argument(
            "--declare-slices",
            action=BooleanOptionalAction,
            help="record your word that the groups are fixed parts of the data, not a sample",
        )
        for flag, meaning in (
            ("--leave-out", 'stop counting a judge, such as "gpt-4o (old prompt)"; it is kept'),
            ("--put-back", "count it again"),
        ):
            parser.add_argument(flag, metavar="JUDGE", action="append", default=[], help=meaning)
        terminal.add_flags(parser)
        gate_terminal.add_flags(parser)

    def run(self, options: Namespace) -> Output:
        study = _study_named(options.study)
        if options.declare_random and not study.declared_random:
            _declare_random(study)
        if options.declare_slices is not None:
            standards.declare_slices(study, options.declare_slices)
        _change_roster(study, options)
        calibration = self.calibrate(study, options)
        display = terminal.display(calibration)
        is_narrowed = options.without or options.rubric is not None
        if options.no_gate or is_narrowed or not holds_documents(study):
            return Output(calibration, display)
        gate = self.validate(study, options)
        return Output(calibration | {"gate": gate}, f"{display}\n\n{gate_terminal.display(gate)}")

    def validate(self, study: Study, options: Namespace) -> dict[str, Any]:
        from calibration.gate_validation.trials import start_trial  # It loads SciPy's optimisers.

        wish = Wish(options.judge or "", options.prompt or "", options.criterion or "")
        trial = start_trial(
            study, wish, looks=not options.development_only, renews_golden=options.new_golden
        )
        self.wait(GateTrial.objects.filter(pk=trial.pk), "Validating the gate")
        trial.refresh_from_db()
        validation = trial.version and validation_of(study, trial.version)
        return validation or CannotCheck(trial.error).as_json()

    def calibrate(self, study: Study, options: Namespace) -> dict[str, Any]:
        audit = terminal.audit(study, options)
        with self.progress("Calibrating") as advance:
            calibration = audit.calibration().value
            books = Books(study, calibration)
            rows = [books.completed(row) for row in terminal.chosen(calibration["judges"], options)]
            for done, row in enumerate(rows if options.detail else []):
                advance(done, len(rows))
                row["detail"] = audit.detail(row).value
        criteria = {row["criterion"] for row in rows}
        humans = [
            h for h in calibration["humans"] if not options.criterion or h["criterion"] in criteria
        ]
        verdict, sentence = conclusion(rows, [] if options.judge or options.prompt else humans)
        return calibration | {
            "verdict": verdict,
            "sentence": sentence,
            "judges": rows,
            "humans": humans,
        }


def _study_named(name: str) -> Study:
    """A documentation pack stands for its study."""
    is_pack = not Study.objects.filter(name=name).exists() and names_pack(name)
    return (is_pack and find_study(resolve(name).pack)) or Study.objects.named(name)


@transaction.atomic
def _declare_random(study: Study) -> None:
    Study.objects.filter(pk=study.pk).update(declared_random=True)
    study.touch()
    LogEntry.record(None, "declared that people rated a random sample of", study)
    study.refresh_from_db()


@transaction.atomic
def _change_roster(study: Study, options: Namespace) -> None:
    for labels, left_out in ((options.leave_out, True), (options.put_back, False)):
        for label in labels:
            roster.leave_out(roster.named(study, label), left_out)
    study.refresh_from_db()
