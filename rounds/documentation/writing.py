"""The job that asks for a round's documents."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Count, Q

from assay_site.jobs import Lease
from packs.models import CorpusSymbol
from rounds.batch.questions import Answers, Question, Unanswerable, ask_all, wait_for_turn
from rounds.documentation import prompts
from rounds.models import Call, Document, Generation, Round
from rounds.models.calls import job_name
from rounds.providers import Filtered, Request, parse_models

CHUNK = 200


@dataclass(frozen=True)
class Wanted:
    symbol_id: int
    model: str


def perform(generation: Generation, lease: Lease) -> None:
    wait_for_turn(generation, lease)
    writer = _Writer(generation, lease)
    capped = ask_all(generation, lease, writer.questions(), writer.store)
    with lease.write():
        settle(generation, Round.Status.STOPPED if capped else Round.Status.FINISHED)
        lease.finish(capped=capped)


def record_cut_short(generation: Generation) -> None:
    settle(generation, Round.Status.STOPPED)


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
        lease.progress(len(self.written), generation.round.size)

    def questions(self) -> Iterator[Question[Wanted]]:
        ids = self.generation.symbol_ids
        if ids is None:
            ids = list(self.generation.corpus.symbols().values_list("pk", flat=True))
        for start in range(0, len(ids), CHUNK):
            rows = CorpusSymbol.objects.filter(pk__in=ids[start : start + CHUNK]).order_by("pk")
            for row in rows.select_related("snapshot"):
                yield from self._about(row)

    def _about(self, row: CorpusSymbol) -> Iterator[Question[Wanted]]:
        messages = prompts.messages(self.brief, row.symbol())
        ceiling = self.generation.round.max_tokens
        for model in self.models:
            if (row.pk, str(model)) not in self.written:
                key = prompts.digest([str(model), row.snapshot.name, row.key, messages, ceiling])
                request = Request(model, messages, max_tokens=ceiling)
                yield Question(key, request, Wanted(row.pk, str(model)))

    def store(self, answers: Answers[Wanted]) -> None:
        documents, own = [], job_name(Generation, self.generation.pk)
        for wanted, answer in answers:
            call = answer if isinstance(answer, Call) else None
            text = prompts.document_in(call.reply.text) if call else ""
            documents.append(
                Document(
                    generation=self.generation,
                    symbol_id=wanted.symbol_id,
                    model=wanted.model,
                    outcome=_outcome(answer, text),
                    text=text,
                    call=call,
                    reused=call is not None and call.job != own,
                )
            )
            self.written.add((wanted.symbol_id, wanted.model))
        with self.lease.write(progress_done=len(self.written)):
            Document.objects.bulk_create(documents)


def _outcome(answer: Call | Unanswerable, text: str) -> Document.Outcome:
    if isinstance(answer, Filtered):
        return Document.Outcome.FILTERED
    if not isinstance(answer, Call):
        return Document.Outcome.TOO_LONG
    if answer.reply.is_cut_short:  # With no text, it spent all its tokens on thinking.
        return Document.Outcome.CUT_OFF
    return Document.Outcome.WRITTEN if text else Document.Outcome.EMPTY
