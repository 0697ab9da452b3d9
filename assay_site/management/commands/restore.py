from argparse import ArgumentParser, Namespace
from pathlib import Path

from assay_site import backups
from assay_site.commands import AssayCommand, Output


class Command(AssayCommand):
    help = "Load a file from `assay backup` into an empty site, on SQLite or PostgreSQL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def run(self, options: Namespace) -> Output:
        with self.progress("Restoring") as advance:
            tables = backups.restore(options.file, advance)
        rows = sum(tables.values())
        return Output(
            {"rows": rows, "tables": tables},
            f"Restored {rows:,} rows. Start the site with `assay serve`.\n"
            "Alert addresses need the old secret key: `assay doctor` names any that lack it.",
        )
