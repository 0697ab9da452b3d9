from argparse import ArgumentParser, Namespace
from pathlib import Path

from assay import judge
from assay.errors import InputError
from assay.judge.simulated import MECHANISM
from assay.results import Verdict
from assay_site.commands import AssayCommand, Output, given_flags
from calibration.audits import file_columns, standards, terminal
from rating.models import Study

NOTHING = """CANNOT_CHECK. There is nothing to audit. Give one of:

  assay judge --data labels.csv --model COL --human COL   a file with a row for each item
  assay judge STUDY                                       a stored study's judges
  assay judge --demo                                      a simulated judge that scores length

The audit measures agreement with people, then bias by length, position, the rubric's wording
and self-preference. Only PASS exits 0. `assay judge --help` lists the columns and thresholds."""


class Command(AssayCommand):
    help = "Audit a judge against people's labels. Only PASS exits 0."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", nargs="?", metavar="STUDY", help="audit a study's judges")
        parser.add_argument("--data", type=Path, metavar="FILE", help="audit from a table of items")
        parser.add_argument("--demo", action="store_true", help="audit a simulated judge")
        file_columns.add_flags(parser)
        terminal.add_flags(parser)

    def uses_database(self, options: Namespace) -> bool:
        return bool(options.study)

    def run(self, options: Namespace) -> Output:
        if sum(map(bool, (options.study, options.data, options.demo))) > 1:
            raise InputError("Give only one of STUDY, --data and --demo.")
        if not options.data:
            file_columns.refuse_without_file(options)
        if options.study:
            return _stored(Study.objects.named(options.study), options)
        if options.without or given_flags(options, "judge", "prompt", "criterion", "rubric"):
            raise InputError("--judge, --prompt, --criterion, --rubric and --without need a STUDY.")
        bars = standards.thresholds(standards.from_flags(options))
        settings = {"thresholds": bars, **given_flags(options, "seed", "resamples")}
        if options.demo:
            report = judge.demo(**settings)
            text = f"{MECHANISM}\n\n{report.text()}"
            return Output(report.as_json() | {"simulated": True}, text, report.ok)
        if not options.data:
            return Output(judge.audit(**settings).as_json(), NOTHING, passed=False)
        arguments, notes = file_columns.read(options)
        for note in notes:
            self.note(note)
        report = judge.audit(**arguments | settings)
        return Output(report.as_json(), report.text(), report.ok)


def _stored(study: Study, options: Namespace) -> Output:
    """The verdict and kappa are those of the worst judge asked about."""
    calibration = terminal.audit(study, options).calibration().value
    rows, found = terminal.gate(calibration, options)
    texts = [terminal.audit_text(row) for row in rows]
    if all(row["sentence"] != found["sentence"] for row in rows):
        texts.append(f"{found['verdict']}. {found['sentence']}")
    ok, text = found["verdict"] == Verdict.PASS, "\n\n".join(terminal.heading(calibration) + texts)
    return Output(calibration | found | {"ok": ok, "judges": rows}, text, ok)
