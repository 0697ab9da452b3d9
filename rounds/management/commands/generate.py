from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from django.utils import timezone

from assay_site import folders, jobs
from assay_site.addresses import link_to
from assay_site.commands import AssayCommand, Output
from packs.documentation.corpus_builder import built_corpus, folder_of
from packs.store import resolve
from rounds.batch import caps
from rounds.documentation import results, starting
from rounds.figures import spending
from rounds.models import Call, Generation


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
        data = results.as_json(generation) | {"calls": spent.billed().count()}
        lines = ["Simulated models."] * generation.round.simulated + [results.headline(generation)]
        lines.append(spending(spent.receipt()) if data["calls"] else "No new call was made.")
        if options.out:
            paths = folders.write_files(options.out, results.files(generation))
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
        writers = starting.checked_writers(version, options.models)
        with self.progress("Building the corpus"):
            corpus = built_corpus(version, folder_of(options.pack))
        start = partial(
            starting.start_generation,
            corpus,
            writers,
            symbols=starting.chosen_symbols(corpus, options.symbol, options.limit),
            cap=cap,
            reply_tokens=options.reply_tokens,
            fresh=options.fresh,
        )
        return jobs.finish(start, partial(self.wait, label="Writing"))
