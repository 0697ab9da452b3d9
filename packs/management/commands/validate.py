from argparse import ArgumentParser, Namespace

from assay.errors import InputError
from assay_site.commands import AssayCommand, Output
from packs.models import Validation
from packs.store import resolve, start_validation

MARKS = {"good": "✓", "warn": "!", "bad": "✗", "unknown": "?"}


class Command(AssayCommand):
    help = "Show that a pack's untouched fixture fails and that its reference solution passes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("pack", metavar="PACK", help="a folder, or a stored pack's name")

    def run(self, options: Namespace) -> Output:
        version = resolve(options.pack, self.note)
        validation = start_validation(version)
        self.wait(Validation.objects.filter(pk=validation.pk), f"Validating {version.name}")
        validation.refresh_from_db()
        if validation.error:
            raise InputError(validation.error)
        verdict = "is ready for a round" if validation.valid else "is not ready for a round"
        lines = [f"{version} {verdict} (sandbox: {validation.sandbox or 'none needed'})."]
        for finding in validation.findings["findings"]:
            lines.append(f"{MARKS[finding['tone']]} {finding['sentence']}")
            lines += [f"    {line}" for text in finding["details"] for line in text.splitlines()]
        facts = {"pack": version.name, "hash": version.hash, "sandbox": validation.sandbox}
        return Output(facts | validation.findings, "\n".join(lines), bool(validation.valid))
