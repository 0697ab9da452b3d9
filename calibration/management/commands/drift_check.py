from argparse import Namespace

from django.core.management.base import CommandParser

from assay.drift import Settings, check_file
from assay.errors import InputError
from assay_site.commands import AssayCommand, Output


class Command(AssayCommand):
    help = "Check monitors, or a file of scores, for drift. Exits 1 while an alert is open."

    def add_arguments(self, parser: CommandParser) -> None:
        file = parser.add_argument_group("checking a file")
        file.add_argument("--data", metavar="FILE", help="columns: run, value [, metric, item, n]")
        file.add_argument(
            "--baseline",
            metavar="RUNS",
            help="how many runs from the start, or their names with commas between "
            "(default: the first half, at most 20)",
        )
        file.add_argument(
            "--lower-is-better", metavar="METRIC", action="append", help="may be repeated"
        )
        file.add_argument(
            "--min-effect",
            metavar="SD",
            type=float,
            help=f"the smallest change that matters (default: {Settings.min_effect})",
        )
        file.add_argument(
            "--false-alarms",
            metavar="N",
            type=float,
            help=f"each metric's budget per 100 quiet runs (default: {Settings.false_alarms})",
        )

    def uses_database(self, options: Namespace) -> bool:
        return options.data is None

    def run(self, options: Namespace) -> Output:
        if options.data is None:
            raise InputError("Give a file with --data.")
        return self.check_file(options)

    def check_file(self, options: Namespace) -> Output:
        given = {name: getattr(options, name) for name in ("min_effect", "false_alarms")}
        report = check_file(
            options.data,
            baseline=_baseline(options.baseline),
            settings=Settings(**{name: x for name, x in given.items() if x is not None}),
            lower_is_better=options.lower_is_better or (),
        )
        if options.json:
            return Output(report.as_json(), passed=report.ok)
        return Output({}, report.text(), passed=report.ok)


def _baseline(given: str | None) -> int | list[str] | None:
    if given is None:
        return None
    try:
        return int(given)
    except ValueError:
        return [name.strip() for name in given.split(",") if name.strip()] or [given]
