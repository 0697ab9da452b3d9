"""A documentation pack's documents as the items of a study."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from assay.chunks import chunks
from assay.hashes import digest
from packs.models import Corpus, CorpusSymbol, StoredPack
from packs.symbols import Symbol
from rating.documentation import rubric, scorecards
from rating.from_pack import ItemLayout, Parcel, rounds_of
from rating.models import Item, Scorecard, Study
from rounds.models import Document, Generation

SHAPE = "generate.document"
#: The system of documentation that was in the repository already.
EXISTING = "existing documentation"
#: Fewer groups than this give no useful split or interval.
ENOUGH_GROUPS = 10


class Documents(ItemLayout):
    noun, simulated = "document", "-simulated"

    def parcels(self, study: Study) -> Iterator[Parcel]:
        rounds = rounds_of(study).filter(for_monitor=False)
        for generation in Generation.objects.filter(round__in=rounds).order_by("created"):
            yield from parcels(study, generation, None)

    def wording(self, pack: StoredPack) -> dict[str, Any]:
        return rubric.written()

    def shape(self, pack: StoredPack) -> str:
        return SHAPE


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


@dataclass(frozen=True)
class _Written:
    row: CorpusSymbol
    system: str
    text: str
    cut_off: bool = False


def parcels(study: Study, generation: Generation | None, corpus: Corpus | None) -> Iterator[Parcel]:
    """A round's documents and those that exist in a corpus, each checked against its project."""
    if not (home := generation.corpus if generation else corpus):
        return
    level = _group_level(study, home)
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
        yield Parcel(items, then=partial(_keep_checks, study, batch, due))


def _keep_checks(
    study: Study, batch: list[_Written], due: list[tuple[Item, CorpusSymbol, scorecards.Results]]
) -> None:
    if not all(written.row.snapshot.publishable for written in batch):
        Study.objects.filter(pk=study.pk).update(publishable=False)
    cards = [scorecards.card_for(i, found, symbol=row, in_project=True) for i, row, found in due]
    scorecards.save(cards)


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
        symbols = corpus.symbols().filter(is_documented=True)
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
