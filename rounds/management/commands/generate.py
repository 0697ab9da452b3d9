from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from django.utils import timezone

from assay_site import folders, jobs
from assay_site.addresses import link_to
from assay_site.commands import AssayCommand, Output
from packs.cases import chosen
from packs.documentation.corpus_builder import built_corpus, folder_of
from packs.kinds import kind_named, require_command
from packs.store import resolve
from rounds import documents
from rounds.batch import caps
from rounds.models import Call, Generation
from rounds.start import start_round
from rounds.systems import entrants


class Command(AssayCommand):
    help = "Have models document a corpus. Run it again to go on: no call is paid for twice."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("pack", metavar="PACK")
        add("--models", "--model", default="", help="provider:name, with commas between")
        add("--out", type=Path, metavar="DIR", help="also write the documents here, as Markdown")
        add("--symbol", action="append", default=[], metavar="NAME", help="only this; repeatable")
        add("--limit", type=int, metavar="N", help="only the first N symbols")
        add("--fresh", action="store_true", help="ask again for documents already written")
        add("--reply-tokens", type=int, metavar="N", help="default: the pack's max_tokens")
        caps.add_flags(parser)

    def run(self, options: Namespace) -> Output:
        began = timezone.now()
        generation = self.generate(options)
        spent = Call.objects.of(generation).filter(sent__gte=began)
        data = documents.as_json(generation) | {"calls": spent.billed().count()}
        lines = ["Simulated models."] * generation.round.simulated + [
            documents.headline(generation)
        ]
        lines.append(spent.receipt().text() if data["calls"] else "No new call was made.")
        if options.out:
            paths = folders.write_files(options.out, documents.markdown(generation))
            data["files"] = list(map(str, paths))
            lines.append(f"Wrote {len(paths):,} Markdown file(s) under {options.out}.")
        if generation.is_complete:
            lines.append(f"Next: assay score {options.pack} --round {generation.round.short_id}")
        else:
            lines.append(f"{generation.error} Run the same command to go on.".strip())
        lines.append(link_to(generation.get_absolute_url()))
        return Output(data, "\n".join(lines), passed=generation.is_complete)

    def generate(self, options: Namespace) -> Generation:
        version, cap = resolve(options.pack, self.note), caps.from_flags(options)
        require_command(version, "generate")
        writers = entrants(version, options.models)
        with self.progress("Building the corpus"):
            corpus = built_corpus(version, folder_of(options.pack))
        cases = kind_named(version.kind).cases(version, corpus)
        start = partial(
            start_round,
            version,
            writers,
            cases=cases,
            only=chosen(cases, options.symbol, options.limit),
            cap=cap,
            max_tokens=options.reply_tokens,
            fresh=options.fresh,
        )
        return jobs.finish(lambda: start().generation, partial(self.wait, label="Writing"))
