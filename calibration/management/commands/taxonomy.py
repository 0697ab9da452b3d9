from argparse import ArgumentParser, Namespace
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table

from assay import taxonomy
from assay_site.commands import AssayCommand, Output
from packs.models import StoredPack
from rating.models import Study


class Command(AssayCommand):
    help = "List the shapes that pipelines take, and how each fails while reporting success."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", metavar="SHAPE", help="one shape, or a family")
        parser.add_argument("--search", metavar="WORD", help="only shapes that mention this")
        parser.add_argument(
            "--coverage", action="store_true", help="show which shapes have a pack or study here"
        )

    def uses_database(self, options: Namespace) -> bool:
        return bool(options.coverage)

    def run(self, options: Namespace) -> Output:
        shapes = taxonomy.search(options.search or "")
        if (name := options.name) is not None:
            is_family = name.strip().lower() in taxonomy.families()
            named = taxonomy.shapes(name) if is_family else [taxonomy.get(name)]
            shapes = [shape for shape in shapes if shape in named]
        rows: list[dict[str, Any]] = [shape.as_json() for shape in shapes]
        data: dict[str, Any] = {"families": taxonomy.families(), "shapes": rows}
        if not shapes:
            return Output(data, f"No shape mentions “{options.search}”.")
        if options.coverage:
            covered = taxonomy.coverage(_uses())
            for row in rows:
                row["covered_by"] = covered[row["id"]]
            data["covered"] = sum(bool(row["covered_by"]) for row in rows)
            return Output(data, _coverage(rows, data["covered"]))
        if len(shapes) <= 6:
            return Output(data, "\n\n".join(shape.text() for shape in shapes))
        table = Table("Shape", "Graph", "Fails as", box=None, pad_edge=False)
        for shape in shapes:
            table.add_row(shape.id, shape.graph, shape.fails_as)
        families = len({shape.family for shape in shapes})
        return Output(data, Group(f"{len(shapes)} shapes in {families} families.\n", table))


def _uses() -> list[tuple[str, str]]:
    """The shape of each pack and study here, and its name."""
    packs = StoredPack.objects.active().select_related("current").order_by("name")
    uses = [(pack.current.load().shape, f"pack {pack}") for pack in packs if pack.current]
    for study in Study.objects.exclude(shape="").order_by("name"):
        uses.append((study.shape, f"study {study}" + (" (simulated)" if study.simulated else "")))
    return uses


def _coverage(rows: list[dict[str, Any]], covered: int) -> RenderableType:
    table = Table("Shape", "Covered by", box=None, pad_edge=False)
    for row in rows:
        table.add_row(row["id"], ", ".join(row["covered_by"]) or "-")
    return Group(f"{covered} of {len(rows)} shapes have a pack or study here.\n", table)
