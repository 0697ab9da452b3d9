from argparse import ArgumentParser, Namespace
from typing import Any

from rich.console import Group
from rich.table import Table

from assay_site.addresses import link_to
from assay_site.commands import AssayCommand, Output
from packs.documentation.corpus_builder import finished, folder_of, start_build
from packs.models import Corpus, Snapshot
from packs.store import resolve

SKIPPED_SHOWN = 20


class Command(AssayCommand):
    help = "Snapshot a documentation pack's code and extract its public symbols. Nothing is run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("pack", metavar="PACK", help="a folder, or a stored pack's name")

    def run(self, options: Namespace) -> Output:
        version = resolve(options.pack, self.note)
        corpus = start_build(version, folder_of(options.pack))
        self.wait(Corpus.objects.filter(pk=corpus.pk), "Reading files")
        snapshots = list(finished(corpus).snapshots.order_by("name"))
        skipped = list(corpus.skipped().select_related("snapshot"))
        lines = [f"Skipped in {file.snapshot.name}: {file}" for file in skipped[:SKIPPED_SHOWN]]
        if len(skipped) > SKIPPED_SHOWN:
            lines.append(f"{len(skipped) - SKIPPED_SHOWN:,} more were skipped: --json lists all.")
        lines += [
            f"{each.name} is used on your word ({each.licence}). It stays out of published reports."
            for each in snapshots
            if not each.publishable
        ]
        lines += [link_to(corpus.get_absolute_url()), f"Next: assay generate {options.pack}"]
        data = {
            "pack": version.name,
            "pack_hash": version.hash,
            "symbols": sum(each.symbol_count for each in snapshots),
            "snapshots": [_facts(each) for each in snapshots],
            "skipped": [
                {"snapshot": f.snapshot.name, "path": f.path, "line": f.line, "reason": f.reason}
                for f in skipped
            ],
        }
        return Output(data, Group(corpus.headline(), _table(snapshots), *lines))


def _facts(snapshot: Snapshot) -> dict[str, Any]:
    return {
        "name": snapshot.name,
        "origin": snapshot.origin,
        "commit": snapshot.commit or None,
        "licence": snapshot.licence,
        "publishable": snapshot.publishable,
        "content_hash": snapshot.content_hash,
        "languages": snapshot.languages,
        "files": snapshot.file_count,
        "symbols": snapshot.symbol_count,
        "documented": snapshot.documented_count,
    }


def _table(snapshots: list[Snapshot]) -> Table:
    table = Table("Source", "Licence", "Commit", "Content", box=None, padding=(0, 2, 0, 0))
    for title in ("Files", "Symbols", "Documented"):
        table.add_column(title, justify="right")
    for each in snapshots:
        counts = (f"{n:,}" for n in (each.file_count, each.symbol_count, each.documented_count))
        table.add_row(
            each.name, each.licence, each.commit[:8] or "none", each.content_hash[:8], *counts
        )
    return table
