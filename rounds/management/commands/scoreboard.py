from argparse import ArgumentParser, Namespace
from pathlib import Path

from rich.console import Group
from rich.text import Text

from assay.errors import InputError
from assay_site.commands import AssayCommand, Output
from packs.loader import load_pack
from packs.models import StoredPack
from packs.pack import builtin_names
from rounds import terminal
from rounds.models import Scoreboard
from rounds.scoreboard.summary import DEFAULT_K, checked_k, summarise_scoreboard

EMPTY = "Nothing is counted yet. Decide a round with `assay choose`, or run `assay repeat`."


class Command(AssayCommand):
    help = "Show the pass rates gathered so far, for each pack version and policy."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("pack", metavar="PACK", nargs="?", help="only this pack")
        parser.add_argument("--k", "-k", type=int, default=DEFAULT_K, help="for pass@k and pass^k")

    def run(self, options: Namespace) -> Output:
        k = checked_k(options.k)
        boards = Scoreboard.objects.select_related("version__pack").order_by("updated")
        if options.pack:
            boards = boards.filter(version__pack__name=_name_of(options.pack))
        summaries = [(board, summarise_scoreboard(board, k)) for board in boards]
        data = [
            {
                "pack": board.version.name,
                "pack_hash": board.version.hash,
                "policy": board.policy,
                "simulated": board.simulated,
                **summary.as_json(),
            }
            for board, summary in summaries
        ]
        parts = [part for pair in summaries for part in (terminal.rates(*pair), Text("\n"))]
        return Output({"scoreboards": data}, Group(*parts[:-1]) if parts else EMPTY)


def _name_of(pack: str) -> str:
    """Unlike starting a round, reading scores stores nothing and takes a retired pack too."""
    if Path(pack, "pack.toml").exists():
        return load_pack(pack).name
    if pack not in builtin_names() and not StoredPack.objects.filter(name=pack).exists():
        raise InputError(f"There is no pack called {pack!r}. Leave it out to see every pack.")
    return pack
