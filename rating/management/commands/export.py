import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path

from assay.errors import InputError
from assay_site.commands import AssayCommand, Output
from assay_site.folders import write_file
from rating.import_export.export import FORMATS, export
from rating.models import Study


class Command(AssayCommand):
    help = "Write a whole study as one ratings file, which `assay import` reads back."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        parser.add_argument("-o", "--out", metavar="FILE", type=Path, help="instead of printing it")
        parser.add_argument("--format", choices=FORMATS, help="default: FILE's extension, or csv")

    def run(self, options: Namespace) -> Output | None:
        study = Study.objects.named(options.study)
        if options.out is None:
            _print(export(study, "json" if options.json else options.format or "csv"))
            return None
        form = options.format or options.out.suffix.lower().removeprefix(".") or "csv"
        if form not in FORMATS:
            raise InputError(f"An export is one of {', '.join(FORMATS)}, not {form}. Rename FILE.")
        write_file(options.out, export(study, form))
        return Output({"study": study.name, "file": str(options.out)}, f"Wrote {options.out}.")


def _print(pieces: Iterable[str]) -> None:
    try:
        # As bytes: the file is UTF-8 whatever the terminal's locale is.
        sys.stdout.buffer.writelines(piece.encode() for piece in pieces)
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # As after `| head`. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
