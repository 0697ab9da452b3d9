from argparse import ArgumentParser, Namespace
from datetime import UTC, datetime
from pathlib import Path

from assay.errors import InputError
from assay_site import backups
from assay_site.commands import AssayCommand, Output


class Command(AssayCommand):
    help = "Write everything that the site stores to one file. The site may keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", nargs="?", type=Path, help="default: assay-backup-TIME.zip")

    def run(self, options: Namespace) -> Output:
        path = options.file or Path(f"assay-backup-{datetime.now(UTC):%Y%m%d-%H%M%S}.zip")
        if path.exists():
            raise InputError(f"{path} exists, and a backup never overwrites. Choose another name.")
        with self.progress("Backing up") as advance:
            tables = backups.write(path, advance)
        rows = sum(tables.values())
        return Output(
            {"file": str(path), "rows": rows, "tables": tables},
            f"Wrote {rows:,} rows to {path}. It holds the hidden checks, so keep it private.",
        )
