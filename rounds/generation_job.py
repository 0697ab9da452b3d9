"""The job behind a round whose cases are each answered by one plain call, and then graded."""

from collections.abc import Iterator
from importlib import import_module
from itertools import product

from django.db.models import Count, Q

from assay.chunks import chunks
from assay.errors import InputError
from assay.hashes import digest
from assay_site.jobs import Lease
from packs.cases import Case
from packs.kinds import kind_named
from packs.store import require_valid
from rounds.batch.sender import Answers, BatchRequest, Unanswerable, ask_all, wait_for_turn
from rounds.models import Call, Document, Generation, Round
from rounds.models.calls import job_name
from rounds.providers import Filtered, Request, parse_models

#: An output that is not stored yet, and its case.
Wanted = tuple[Case, Document]


def perform(generation: Generation, lease: Lease) -> None:
    """Ask for each output that the round lacks. No answer that is stored is paid for again."""
    round_ = generation.round
    if kind_named(round_.version.kind).has_check and not round_.simulated:
        require_valid(round_.version, since=round_.created)
    wait_for_turn(generation, lease)
    outputs = _Outputs(generation, lease)
    capped, failure = False, None
    try:
        if generation.is_sent:
            outputs.grade_sent()
        else:
            capped = ask_all(generation, lease, outputs.requests(), outputs.store)
    except InputError as error:  # The outputs that did come still get their grades.
        failure = error
    for name in outputs.kind.marked_by(outputs.pack):
        capped |= import_module(name).mark(generation, lease)
    if failure:
        raise failure
    with lease.write():
        settle(generation, Round.Status.STOPPED if capped else Round.Status.FINISHED)
        lease.finish(capped=capped)


def settle(generation: Generation, status: Round.Status = Round.Status.STOPPED) -> None:
    """Store the totals, so that no page has to read every output and call."""
    counts = {name: Count("pk", filter=Q(outcome=name)) for name in Document.Outcome.values}
    counts |= {"documents": Count("pk"), "earlier": Count("pk", filter=Q(reused=True))}
    tally = list(generation.documents.values("model").annotate(**counts).order_by("model"))
    for row in tally:
        row["reused"] = row.pop("earlier")
    receipt = Call.objects.of(generation).receipt().as_json()
    Generation.objects.filter(pk=generation.pk).update(tally=tally, **receipt)
    Round.objects.filter(pk=generation.round_id).update(status=status)


class _Outputs:
    def __init__(self, generation: Generation, lease: Lease) -> None:
        self.generation, self.lease, version = generation, lease, generation.round.version
        self.kind, self.pack = kind_named(version.kind), version.load()
        self.cases = self.kind.cases(version, generation.corpus)
        self.earlier = set(generation.documents.values_list("number", "model", "prompt", "repeat"))
        self.done = len(self.earlier)
        lease.progress(self.done, generation.round.size)

    def requests(self) -> Iterator[BatchRequest[Wanted]]:
        job, ceiling = self.generation, self.generation.round.max_tokens
        numbers = self.cases.numbers() if job.case_numbers is None else job.case_numbers
        each = list(product(parse_models(job.writers), self.cases.prompt_names, range(job.repeats)))
        each = [
            e for e in each if Document(model=str(e[0]), prompt=e[1]).system not in job.left_out
        ]
        for case in self.cases.read(numbers):
            for model, name, repeat in each:
                if (case.number, str(model), name, repeat) in self.earlier:
                    continue
                prompt = case.prompts[name]
                is_named = prompt.twin is None
                known_as = [case.source, case.key] if is_named else [prompt.twin]
                asked = [str(model), *known_as, prompt.messages, ceiling]
                # Stored calls have keys without these, and must still be found.
                asked += filter(None, [is_named and name, dict(prompt.settings), repeat])
                output = Document.of(case, model=str(model), prompt=name, repeat=repeat)
                request = Request(
                    model, prompt.messages, (), ceiling, inputs=prompt.inputs, **prompt.settings
                )
                yield BatchRequest(digest(asked), request, (case, output))

    def grade_sent(self) -> None:
        ungraded = list(self.generation.documents.filter(grade={}).values_list("pk", flat=True))
        for some in chunks(ungraded):
            self.lease.end_if_stopping()
            documents = list(Document.objects.filter(pk__in=some))
            cases = {case.number: case for case in self.cases.read([d.number for d in documents])}
            self._grade([(cases[document.number], document) for document in documents])
            with self.lease.write():
                Document.objects.regrade(documents)

    def store(self, answers: Answers[Wanted]) -> None:
        own = job_name(Generation, self.generation.pk)
        for (_, output), answer in answers:
            if isinstance(answer, Call):
                output.call, output.text = answer, answer.reply.text
                output.reused = answer.job != own
        self._grade([wanted for wanted, answer in answers if isinstance(answer, Call)])
        for (_, output), answer in answers:
            output.generation, output.outcome = self.generation, _outcome(answer, output.text)
        self.done += len(answers)
        with self.lease.write(progress_done=self.done):
            Document.objects.bulk_create(output for (_, output), _ in answers)

    def _grade(self, outputs: list[Wanted]) -> None:
        grades = self.kind.grade(self.pack, [(case, output.text) for case, output in outputs])
        for (_, output), graded in zip(outputs, grades, strict=True):
            output.text, output.value = graded.text, graded.value
            output.grade = dict(graded.details)


def _outcome(answer: Call | Unanswerable, text: str) -> Document.Outcome:
    if isinstance(answer, Filtered):
        return Document.Outcome.FILTERED
    if not isinstance(answer, Call):
        return Document.Outcome.TOO_LONG
    if answer.reply.is_cut_short:  # With no text, it spent all its tokens on thinking.
        return Document.Outcome.CUT_OFF
    return Document.Outcome.WRITTEN if text else Document.Outcome.EMPTY
