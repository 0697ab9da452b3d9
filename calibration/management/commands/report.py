from argparse import ArgumentParser, Namespace
from pathlib import Path

from django.utils import timezone

from assay.tables.cells import storable
from assay_site import folders
from assay_site.commands import AssayCommand, Output
from calibration.report import document, report_data

NAME = "assay-report"


class Command(AssayCommand):
    help = "Write a self-contained HTML report, and the same as JSON. It calls no model."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("names", nargs="*", metavar="NAME", help="studies, packs or monitors (default: all)")
        add(
            "-o",
            "--out",
            default=f"{NAME}.html",
            metavar="PATH",
            help="a file or a folder; the JSON goes beside the HTML (default: %(default)s)",
        )
        add("--title", default=report_data.TITLE, help="default: %(default)s")
        add("--no-simulated", action="store_true", help="leave simulated data out")

    def run(self, options: Namespace) -> Output:
        names = list(map(storable, options.names))
        contents = report_data.select(names, simulated=not options.no_simulated)
        with self.progress("Gathering") as advance:
            report = report_data.gather(contents, title=storable(options.title), progress=advance)
        html = document.standalone(report, document.body(report, timezone.now().date()))
        page, data = _paths(options.out)
        folders.write_files(page.parent, {page.name: html, data.name: report_data.as_text(report)})
        for closed in (*contents.withheld_studies, *contents.withheld_monitors):
            self.note(f"{closed} is left out, and not named in the report.")
        wrote = f"Wrote {page} and {data}."
        if options.json:
            self.note(wrote)
        return Output(report, "\n".join([report["sentence"], *report["notes"], wrote]))


def _paths(out: str) -> tuple[Path, Path]:
    path = Path(out)
    if path.suffix.lower() in (".html", ".htm"):
        return path, path.with_suffix(".json")
    if path.suffix.lower() == ".json":
        return path.with_suffix(".html"), path
    return path / f"{NAME}.html", path / f"{NAME}.json"
