"""The replies to plain calls, each beside what was asked. What grades a case is never shown."""

from collections.abc import Iterator

from assay.chunks import chunks
from assay.hashes import digest
from assay.tables.cells import storable
from packs.cases import Case
from packs.kinds import kind_named
from rating.from_pack import ItemLayout, Parcel, rounds_of
from rating.models import Item, Study
from rounds.models import Document


class Replies(ItemLayout):
    def parcels(self, study: Study) -> Iterator[Parcel]:
        rounds = rounds_of(study).filter(for_monitor=False, generation__isnull=False)
        for round_ in rounds.select_related("version", "generation").order_by("created"):
            generation = round_.generation
            cases = kind_named(round_.version.kind).cases(round_.version, generation.corpus)
            documents = generation.documents.order_by(*Document.ORDER)
            for chunk in chunks(list(documents.values_list("pk", flat=True))):
                outputs = [each for each in documents.filter(pk__in=chunk) if each.is_answered]
                asked = {c.number: c for c in cases.read(sorted({o.number for o in outputs}))}
                items = [self.item(study, asked[output.number], output) for output in outputs]
                grades = {
                    item.key: output.value
                    for item, output in zip(items, outputs, strict=True)
                    if output.value in (0, 1)
                }
                yield Parcel(items, grades)

    def item(self, study: Study, case: Case, output: Document) -> Item:
        """The same reply to the same question has the same key, and is rated once.

        Every system's item shows the pack's first prompt, since its own would give it away.
        """
        messages = next(iter(case.prompts.values())).messages
        turns = [each for each in messages if each["role"] != "system"]
        lines = (f"{t['role'].capitalize()}: " * (len(turns) > 1) + t["content"] for t in turns)
        asked = storable("\n\n".join(lines))
        mark = digest([case.full_key, asked, output.system, output.text])[:12]
        return Item(
            study=study,
            key=f"{case.full_key[:480]} {mark}",
            group=case.group[:500],
            system=output.system,
            input=asked,
            text=output.text,
            extra={"case": case.full_key},
        )


LAYOUT = Replies()
