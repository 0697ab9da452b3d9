"""The job that asks for a round's documents."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Count, Q

from assay_site.jobs import Lease
from packs.models import CorpusSymbol
from rounds import calls
from rounds.batches import Cap, CapReached, Question, ask_all
from rounds.documentation import prompts
from rounds.models import Call, Document, Generation, Round
from rounds.models.calls import job_name
from rounds.providers import Request, parse_models

CHUNK = 200


@dataclass(frozen=True)
class Wanted:
    symbol_id: int
    model: str
    key: str


def perform(generation: Generation, lease: Lease) -> None:
    writer = _Writer(generation, lease)
    cap, capped = Cap(generation.max_tokens, generation.max_cost), False
    try:
        for wanted, _ in ask_all(writer.questions(), lease, cap):
            writer.store([(wanted, calls.answer_to(lease, wanted.key).first())], reused=False)
    except CapReached:
        capped = True
    with lease.write():
        settle(generation, Round.Status.STOPPED if capped else Round.Status.FINISHED)
        lease.finish(capped=capped)


def settle(generation: Generation, status: Round.Status) -> None:
    """Store the totals, so that no page has to read every document and call."""
    counts = {name: Count("pk", filter=Q(outcome=name)) for name in Document.Outcome.values}
    counts |= {"documents": Count("pk"), "earlier": Count("pk", filter=Q(reused=True))}
    tally = list(generation.documents.values("model").annotate(**counts).order_by("model"))
    for row in tally:
        row["reused"] = row.pop("earlier")
    receipt = Call.objects.of(generation).receipt().as_json()
    Generation.objects.filter(pk=generation.pk).update(tally=tally, **receipt)
    Round.objects.filter(pk=generation.round_id).update(status=status)


class _Writer:
    def __init__(self, generation: Generation, lease: Lease) -> None:
        self.generation, self.lease = generation, lease
        self.written = set(generation.documents.values_list("symbol", "model"))
        self.brief = generation.round.version.load().brief
        self.models = parse_models(generation.writers)
        others = Generation.objects.filter(round__pack=generation.round.pack_id).exclude(plan="")
        shared = others.exclude(pk=generation.pk) if generation.plan else others.none()
        self.earlier_jobs = [job_name(Generation, pk) for pk in shared.values_list("pk", flat=True)]
        lease.progress(len(self.written), generation.round.size)

    def questions(self) -> Iterator[Question[Wanted]]:
        """Those that no round has had answered. The rest are stored on the way."""
        ids = self.generation.symbol_ids
        if ids is None:
            ids = list(self.generation.corpus.symbols().values_list("pk", flat=True))
        for start in range(0, len(ids), CHUNK):
            rows = CorpusSymbol.objects.filter(pk__in=ids[start : start + CHUNK]).order_by("pk")
            asked = {q.key: q for row in rows.select_related("snapshot") for q in self._about(row)}
            answered = Call.objects.filter(job__in=self.earlier_jobs, key__in=asked).answered()
            if known := {call.key: call for call in answered}:
                self.store([(asked.pop(k).about, call) for k, call in known.items()], reused=True)
            yield from asked.values()

    def _about(self, row: CorpusSymbol) -> Iterator[Question[Wanted]]:
        messages = prompts.messages(self.brief, row.symbol())
        ceiling = self.generation.round.max_tokens
        for model in self.models:
            if (row.pk, str(model)) not in self.written:
                key = prompts.digest([str(model), row.snapshot.name, row.key, messages, ceiling])
                request = Request(model, messages, max_tokens=ceiling)
                yield Question(key, request, Wanted(row.pk, str(model), key))

    def store(self, answers: list[tuple[Wanted, Call | None]], *, reused: bool) -> None:
        """There is no answered call where the source did not fit the model's context."""
        documents = []
        for wanted, call in answers:
            text = prompts.document_in(call.reply.text) if call else ""
            documents.append(
                Document(
                    generation=self.generation,
                    symbol_id=wanted.symbol_id,
                    model=wanted.model,
                    outcome=_outcome(call, text),
                    text=text,
                    call=call,
                    reused=reused,
                )
            )
            self.written.add((wanted.symbol_id, wanted.model))
        with self.lease.write(progress_done=len(self.written)):
            Document.objects.bulk_create(documents)


def _outcome(call: Call | None, text: str) -> Document.Outcome:
    if call is None:
        return Document.Outcome.TOO_LONG
    if not text:
        return Document.Outcome.EMPTY
    return Document.Outcome.CUT_OFF if call.reply.is_cut_short else Document.Outcome.WRITTEN
