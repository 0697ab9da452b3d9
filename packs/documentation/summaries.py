"""A corpus in one sentence, for its page and its command alike."""

from collections.abc import Sequence

from assay_site.plurals import count
from packs.models import Snapshot


def headline(snapshots: Sequence[Snapshot]) -> str:
    symbols = sum(each.symbol_count for each in snapshots)
    files = sum(each.file_count for each in snapshots)
    documented = sum(each.documented_count for each in snapshots)
    skipped = sum(each.skipped_count for each in snapshots)
    sentence = (
        f"The corpus has {count(symbols, 'public symbol')} in {count(files, 'file')}, "
        f"and {count(documented, 'is,are')} documented already."
    )
    if skipped:
        sentence += f" {count(skipped, 'file was,files were')} skipped."
    return sentence
