from argparse import ArgumentParser, Namespace

from assay_site.commands import AssayCommand, Output
from packs import acceptance, briefs, store
from packs.loader import load_pack


class Command(AssayCommand):
    help = "Let packs whose briefs are flagged into the ranking, once you have read the flags."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("packs", nargs="+", metavar="PACK", help="a folder, or a stored pack")

    def run(self, options: Namespace) -> Output:
        versions = [(name, store.resolve(name, self.note)) for name in options.packs]
        lines, accepted = [], []
        for name, version in versions:
            if not (flags := briefs.open_flags(version.load())):
                lines.append(f"{version.name} has no flag to accept.")
                continue
            folder = store.folder_named(name)
            if folder:
                acceptance.rewrite(folder, acceptance.accepted(load_pack(folder)), "pack.toml")
            new = store.accept(version, in_folder=bool(folder))
            accepted.append({"pack": new.name, "hash": new.hash, "flags": flags})
            lines += [f"Accepted {new}, with these flags:", *(f"  {flag}" for flag in flags)]
        return Output({"accepted": accepted}, "\n".join(lines))
