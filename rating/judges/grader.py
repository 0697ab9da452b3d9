"""A dataset's judge grader: the judge of a study, asked within the round and under its cap."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from django.db.models import F

from assay.chunks import chunks
from assay.hashes import digest
from assay_site.jobs import Lease
from packs.dataset import grades
from packs.dataset.format import Dataset, dataset_of
from packs.graders.judge import JudgeGrader
from packs.graders.protocol import Mark
from packs.pack import Pack
from rating.judges import replies
from rating.judges.prompts import Prompt, Shown
from rating.models import Criterion
from rounds.batch.sender import Answers, BatchRequest, ask_all
from rounds.models import Call, Document, Generation
from rounds.providers import Model, Request, default_models, parse_model

CRITERION = "correct"


@dataclass
class GraderQuestion:
    """One question to a judge. Systems that gave the same answer to a case share its verdict."""

    prompt: Prompt
    shown: Shown
    #: Each output, and the judge's place among its graders.
    places: list[tuple[Document, int]] = field(default_factory=list)


def check(pack: Pack) -> None:
    """Raise `InputError` unless each of the pack's judges can be called."""
    for judge in judges_of(dataset_of(pack)).values():
        model_of(judge).endpoint()


def mark(generation: Generation, lease: Lease) -> bool:
    """Have the judges mark the round's outputs that wait for one. True if the cap left some."""

    def store(answers: Answers[GraderQuestion]) -> None:
        changed = set()
        for asked, answer in answers:
            found = _mark(asked, answer)
            for document, at in asked.places:
                entries = document.grade["graders"]
                entries[at] |= {"value": found.value, "why": found.why}
                entries[at]["model"] = answer.model if isinstance(answer, Call) else ""
                document.value, document.grade = grades.combined(entries)
                changed.add(document)
        finished = sum("waiting" not in document.grade for document in changed)
        with lease.write(progress_done=F("progress_done") + finished):
            Document.objects.regrade(changed)

    waiting = generation.documents.filter(grade__has_key="waiting").count()
    lease.update(progress_total=F("progress_total") + waiting)
    return ask_all(generation, lease, _questions(generation), store)


def judges_of(dataset: Dataset) -> dict[int, JudgeGrader]:
    """By their places among the graders."""
    return {
        at: grader for at, grader in enumerate(dataset.graders) if isinstance(grader, JudgeGrader)
    }


def model_of(judge: JudgeGrader) -> Model:
    """The model that a judge grader names, or else the first default one."""
    return parse_model(judge.model) if judge.model else default_models()[0]


def _questions(generation: Generation) -> Iterator[BatchRequest[GraderQuestion]]:
    dataset = dataset_of(generation.round.version.load())
    judges = {at: (j, model_of(j), _prompt(j)) for at, j in judges_of(dataset).items()}
    waiting = generation.documents.filter(grade__has_key="waiting")
    numbers = sorted(set(waiting.values_list("number", flat=True)))
    for chunk in chunks(numbers):
        found: dict[str, BatchRequest[GraderQuestion]] = {}
        for document in waiting.filter(number__in=chunk).order_by("pk"):
            for at, (judge, model, prompt) in judges.items():
                if not grades.is_waiting(document.grade["graders"][at]):
                    continue
                shown = _shown(dataset, judge, document)
                messages, ceiling = prompt.messages(shown), judge.max_tokens
                key = digest(["judge", str(model), document.case, messages, ceiling])
                request = Request(
                    model, messages, max_tokens=ceiling, schema=prompt.schema, temperature=0
                )
                found.setdefault(key, BatchRequest(key, request, GraderQuestion(prompt, shown)))
                found[key].about.places.append((document, at))
        yield from found.values()


def _prompt(judge: JudgeGrader) -> Prompt:
    return Prompt(
        [Criterion(pk=0, name=CRITERION, question=judge.rubric, kind=Criterion.Kind.BINARY)]
    )


def _shown(dataset: Dataset, judge: JudgeGrader, document: Document) -> Shown:
    """The case's cells, and not the prompt: every system is held to one and the same question."""
    row = dataset.row(document.number)
    expected = f"The expected answer:\n{judge.expected(row)}" if judge.column else ""
    answer = judge.extracted(document.text) or ""
    return Shown(answer, input=dataset.asked(document.number), context=expected)


def _mark(asked: GraderQuestion, answer: Call | Exception) -> Mark:
    if not isinstance(answer, Call):
        return Mark(None, f"The judge could not be asked: {answer}")
    reading = replies.read(answer.reply, asked.prompt, asked.shown.whole)[0]
    if reading.value is None:
        return Mark(None, f"The judge gave no verdict. {reading.raw}")
    return Mark(float(reading.value), reading.comment)
