"""A documentation pack's documents as the items of a study."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from django.db import transaction

from assay.hashes import digest
from assay_site.jobs import Lease
from packs.models import Corpus, CorpusSymbol, StoredPack
from packs.symbols import Symbol
from rating import queue
from rating.chunks import chunks
from rating.documentation import rubric, scorecards
from rating.models import Item, Scorecard, Study
from rounds.models import Document, Generation

SHAPE = "generate.document"
#: The system of documentation that was in the repository already.
EXISTING = "existing documentation"
#: Fewer groups than this give no useful split or interval.
ENOUGH_GROUPS = 10


def study_of(
    pack: StoredPack, *, simulated: bool = False, wording: dict[str, Any] | None = None
) -> Study:
    """The pack's study. Whatever a simulated model wrote or judged has a study of its own."""
    with transaction.atomic():
        StoredPack.objects.select_for_update().get(pk=pack.pk)
        if study := find_study(pack, simulated=simulated):
            return study
        stem = pack.name + "-simulated" * simulated
        names = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
        name = next(name for name in names if not Study.objects.filter(name=name).exists())
        study = Study.objects.create(name=name, pack=pack, simulated=simulated, shape=SHAPE)
        rubric.install(study, wording or rubric.written())
    return study


def find_study(pack: StoredPack, *, simulated: bool | None = None) -> Study | None:
    """Unless told which, the real study before the simulated one."""
    studies = pack.studies.all() if simulated is None else pack.studies.filter(simulated=simulated)
    return studies.order_by("simulated", "pk").first()


def item_for(study: Study, source: str, symbol: Symbol, system: str, text: str) -> Item:
    """Unsaved. The same words about the same code have the same key, and are judged once."""
    subject = f"{source}/{symbol.key}"
    return Item(
        study=study,
        key=f"{subject[:480]} {digest([subject, system, symbol.source, text])[:12]}",
        system=system,
        text=text,
        input=f"Document the {symbol.kind} `{symbol.name}`, in {symbol.path}.",
        code=symbol.source,
        language=symbol.language,
        extra={"symbol": subject, "repository": source},
    )


def store_items(study: Study, items: Sequence[Item]) -> bool:
    """Save those that the study lacks, and give each its id. True if any was new."""
    study.touch()  # Also a lock.
    known = dict(study.items.filter(key__in=[item.key for item in items]).values_list("key", "pk"))
    new = Item.objects.bulk_create({i.key: i for i in items if i.key not in known}.values())
    known |= {item.key: item.pk for item in new}
    for item in items:
        item.pk = known[item.key]
    return bool(new)


@dataclass(frozen=True)
class _Written:
    row: CorpusSymbol
    system: str
    text: str
    cut_off: bool = False


def gather(
    study: Study, generation: Generation | None, corpus: Corpus | None, lease: Lease
) -> list[int]:
    """Add a round's documents and those that exist in a corpus. Returns their items' ids."""
    home = generation.corpus if generation else corpus
    assert home
    level, grew = _group_level(study, home), False
    ids: list[int] = []
    for batch in _batches(generation, corpus):
        items = [_item(study, written, level) for written in batch]
        keys = [item.key for item in items]
        cards = Scorecard.objects.filter(item__study=study, item__key__in=keys)
        checked = set(cards.values_list("item__key", "symbol"))
        due = [
            (item, written.row, scorecards.run_checks(item.text, written.row.context()))
            for item, written in zip(items, batch, strict=True)
            if (item.key, written.row.pk) not in checked
        ]
        with lease.write(progress_done=len(ids), progress_total=len(ids) + len(items)):
            grew |= store_items(study, items)
            if not all(written.row.snapshot.publishable for written in batch):
                Study.objects.filter(pk=study.pk).update(publishable=False)
            scorecards.save(
                [
                    scorecards.card_for(i, found, symbol=row, in_project=True)
                    for i, row, found in due
                ]
            )
        ids += [item.pk for item in items]
    if grew:
        with lease.write():
            queue.refresh(study)
    return ids


def _batches(generation: Generation | None, corpus: Corpus | None) -> Iterator[list[_Written]]:
    if generation:
        unanswered = [Document.Outcome.TOO_LONG, Document.Outcome.FILTERED]
        documents = generation.documents.exclude(outcome__in=unanswered)
        documents = documents.order_by("symbol", "model")
        whole = documents.select_related("symbol__snapshot", "symbol__file")
        for chunk in chunks(list(documents.values_list("pk", flat=True))):
            yield [
                _Written(d.symbol, d.model, d.text, d.outcome == Document.Outcome.CUT_OFF)
                for d in whole.filter(pk__in=chunk)
                if d.symbol
            ]
    if corpus:
        symbols = corpus.symbols().documented()
        for chunk in chunks(list(symbols.values_list("pk", flat=True))):
            rows = symbols.select_related("snapshot", "file").filter(pk__in=chunk)
            yield [_Written(row, EXISTING, row.details["documentation"]) for row in rows]


def _item(study: Study, written: _Written, level: str) -> Item:
    snapshot, symbol = written.row.snapshot, written.row.symbol()
    item = item_for(study, snapshot.name, symbol, written.system, written.text)
    groups = {
        "repository": snapshot.name,
        "file": f"{snapshot.name}/{symbol.path}",
        "symbol": item.extra["symbol"],
    }
    item.group = groups[level][:500]
    item.extra |= {"grouped_by": level, "licence": snapshot.licence, "commit": snapshot.commit}
    if written.cut_off:
        item.extra[scorecards.CUT_OFF] = "yes"
    return item


def _group_level(study: Study, corpus: Corpus) -> str:
    """The widest unit that gives enough groups. It never changes, or groups would overlap."""
    first = study.items.order_by("pk").values_list("extra", flat=True).first()
    if first and first.get("grouped_by") in ("repository", "file", "symbol"):
        return first["grouped_by"]
    snapshots = list(corpus.snapshots.all())
    if len(snapshots) >= ENOUGH_GROUPS:
        return "repository"
    return "file" if sum(each.file_count for each in snapshots) >= ENOUGH_GROUPS else "symbol"
