from argparse import ArgumentParser, Namespace
from pathlib import Path

from assay.errors import InputError
from assay_site import folders
from assay_site.commands import AssayCommand, Output
from calibration.gate_validation import frozen_files
from calibration.monitors import frozen as monitors
from rating.documentation import frozen, terminal


class Command(AssayCommand):
    help = "Write gates, golden sets and monitors' baselines to files that can be committed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("target", nargs="?", metavar="PACK|STUDY", help="default: all that is not simulated")
        add("--out", type=Path, default=frozen.FOLDER, metavar="DIR", help="default: %(default)s")

    def run(self, options: Namespace) -> Output:
        named = frozen_files.subject_named(options.target) if options.target else None
        paths, gates, lines = [], [], []
        for subject in [named] if named else frozen_files.every_subject():
            if subject.has_gate:
                written = folders.write_files(
                    options.out, frozen.files(subject.name, subject.study)
                )
                gate = frozen.read(written[0])
                paths += written
                gates.append({"name": subject.name} | terminal.gate_json(gate.gate, gate.standing))
                lines.append(f"{subject.name}: {gate.standing.sentence}")
        if not named or named.pack:
            paths += monitors.write(options.out, named.pack if named else None)
        if not paths:
            raise InputError(
                "There is nothing to freeze: no gate and no monitor. What is simulated is frozen "
                "only when you name it."
            )
        lines += [*(f"Wrote {path}" for path in paths), f"Commit {options.out}, for CI to read."]
        data = {"folder": str(options.out), "files": list(map(str, paths)), "gates": gates}
        return Output(data, "\n".join(lines))
