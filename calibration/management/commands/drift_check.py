from argparse import ArgumentParser, Namespace
from pathlib import Path

from django.utils import timezone

from assay.drift import Settings, check_file, read_drift_file
from assay.errors import InputError
from assay_site.commands import AssayCommand, Output, given_flags, refuse_flags

FILE_OPTIONS = ("baseline", "lower_is_better", "min_effect", "false_alarms", "ignore", "keep_order")
MONITOR_OPTIONS = ("golden", "no_run", "frozen", "save")


class Command(AssayCommand):
    help = (
        "Check monitors, or a file of scores, for drift. Exits 1 on drift and on “cannot check”, "
        "unless a monitor is only gathering its baseline."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "monitor",
            metavar="MONITOR",
            nargs="?",
            help="run this one now (default: all that are due, have changed or have no schedule)",
        )
        parser.add_argument(
            "--data",
            metavar="FILE",
            help="check this file, or add it to MONITOR: run, value [, metric, item, n, date]",
        )
        site = parser.add_argument_group("checking monitors")
        site.add_argument(
            "--golden", metavar="FILE", help="the golden scores of the runs in --data"
        )
        site.add_argument("--no-run", action="store_true", help="only report: call no model")
        site.add_argument(
            "--frozen",
            metavar="FOLDER",
            type=Path,
            help="take the monitors frozen here (default, on a site with none: ./assay-frozen)",
        )
        site.add_argument("--save", action="store_true", help="write the longer history back")
        file = parser.add_argument_group("checking a file on its own")
        file.add_argument(
            "--baseline",
            metavar="RUNS",
            help="how many runs from the start, or their names with commas between "
            "(default: the first half, at most 20 and up to any step in the scores)",
        )
        file.add_argument(
            "--lower-is-better", metavar="METRIC", action="append", help="may be repeated"
        )
        file.add_argument(
            "--ignore", metavar="METRIC", action="append", help="leave it out; may be repeated"
        )
        file.add_argument(
            "--keep-order",
            action="store_true",
            help="take the runs in the file's order, whatever their names and dates say",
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
            help=f"the file's budget per 100 quiet runs (default: {Settings.false_alarms})",
        )

    def uses_database(self, options: Namespace) -> bool:
        return options.data is None or options.monitor is not None

    def run(self, options: Namespace) -> Output:
        if self.uses_database(options):
            refuse_flags(
                options, FILE_OPTIONS, "is for a file on its own. A monitor has its settings."
            )
            return self.check_monitors(options)
        refuse_flags(options, MONITOR_OPTIONS, "is for monitors. Name one, or leave it out.")
        return self.check_file(options)

    def check_monitors(self, options: Namespace) -> Output:
        from calibration.monitors import drift_check, frozen, recorder
        from calibration.monitors.readings import readings_in
        from rating.documentation.frozen import FOLDER

        started = timezone.now()
        if options.golden and not options.data:
            raise InputError("--golden needs --data FILE, with the same runs' other scores.")
        folder = options.frozen or FOLDER
        is_empty = not drift_check.has_monitor(options.monitor)
        restored = frozen.read(folder) if options.frozen or is_empty else []
        if options.frozen and not (restored or options.save):
            raise InputError(f"{folder} holds no monitor. Write some with `assay freeze`.")
        monitors = drift_check.monitors_named(options.monitor)
        if restored and not options.monitor:
            monitors = monitors.filter(pk__in=[monitor.pk for monitor in restored])
        for monitor in () if restored else monitors:
            try:
                frozen.catch_up(folder, monitor)
            except frozen.Diverged as error:
                if options.save:
                    raise
                self.note(str(error))  # A site may go its own way beside a checkout that CI keeps.
        if options.data:
            monitor, paths = monitors.get(), filter(None, (options.data, options.golden))
            files = [read_drift_file(path, keep_order=monitor.keep_order) for path in paths]
            recorder.record(monitor, readings_in(*files))
        if not options.no_run:
            drift_check.run(monitors, self.wait, now=bool(options.monitor))
        drift_check.deliver(self.wait)
        for monitor in monitors.all() if options.save else ():
            self.note(f"Wrote {frozen.write_one(folder, monitor)}.")
        return drift_check.report(monitors, started)

    def check_file(self, options: Namespace) -> Output:
        report = check_file(
            options.data,
            baseline=_baseline(options.baseline),
            settings=Settings(**given_flags(options, "min_effect", "false_alarms")),
            lower_is_better=options.lower_is_better or (),
            ignore=options.ignore or (),
            keep_order=options.keep_order,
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
