from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from rich.table import Table
from rich.text import Text

from assay_site import app_hooks
from assay_site.commands import AssayCommand, Output
from assay_site.diagnosis import Health

COLOURS = {Health.OK: "green", Health.WARNING: "yellow", Health.BROKEN: "red"}


class Command(AssayCommand):
    help = "Check the database, broker, sandbox and keys, and say how to mend each."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--live", action="store_true", help="ask each provider whether its models exist"
        )

    def uses_database(self, options: Namespace) -> bool:
        return False  # A database that will not open is a finding here, not an error.

    def run(self, options: Namespace) -> Output:
        doctors = list(app_hooks.from_each_app("doctor"))
        examinations = [doctor.examine for doctor in doctors]
        if options.live:
            examinations += [d.examine_live for d in doctors if hasattr(d, "examine_live")]
        findings = [found for examine in examinations for found in examine()]
        table = Table.grid(padding=(0, 2))
        table.add_column(no_wrap=True)
        table.add_column(no_wrap=True)
        table.add_column(overflow="fold")
        for finding in findings:
            words = (
                f"{finding.found}\nTo mend: {finding.remedy}" if finding.remedy else finding.found
            )
            table.add_row(finding.part, Text(finding.health, COLOURS[finding.health]), words)
        healthy = all(finding.health != Health.BROKEN for finding in findings)
        return Output({"ok": healthy, "findings": list(map(asdict, findings))}, table, healthy)
