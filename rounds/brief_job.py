"""The job in which a model drafts briefs. It reads the message and the new tests, never the fix."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from django.db import transaction

from assay.hashes import digest
from assay_site import jobs
from assay_site.jobs import Lease
from packs import briefs
from packs.changes import Changes
from packs.models import PackVersion
from packs.pack import Pack
from rounds.batch.caps import Cap
from rounds.batch.sender import Answers, BatchRequest, ask_all, wait_for_turn
from rounds.models import BriefJob, Call
from rounds.providers import Message, Request, parse_model

INSTRUCTIONS = """\
Write the issue that a programmer will be given, from a report of a change and its tests. The \
programmer has the repository as it was before the change, and will see nothing but your text.
Begin with a title on one line. Then say in a few plain sentences what is wrong or missing, and \
what should happen instead, covering each behaviour that the tests check.
Say what is wanted, never how to do it: leave out whatever the report says of the solution.
Do not mention, name or copy the tests. Use examples of your own.
Reply with the issue alone."""
LONGEST_PART = 20_000
REPLY_TOKENS = 8000
#: A draft that is flagged is sent back once, with its flags.
TRIES = 2

Conversation = tuple[PackVersion, Sequence[Message]]


@transaction.atomic
def start(versions: Iterable[PackVersion], model: str, cap: Cap) -> BriefJob:
    """Have `model` draft these versions' briefs. Raises `InputError` if it has no key."""
    (writer := parse_model(model)).endpoint()
    job = jobs.submit(BriefJob(model=str(writer), max_tokens=cap.tokens, max_cost=cap.cost))
    job.versions.set(versions)
    return job


def perform(job: BriefJob, lease: Lease) -> None:
    """Fill `job.drafts`. A question that any job has had answered is not asked again."""
    wait_for_turn(job, lease)
    model, total = parse_model(job.model), job.versions.count()
    waiting: list[Conversation] = [(v, _opening(v.load())) for v in job.versions.order_by("pk")]
    again: list[Conversation] = []

    def store(answers: Answers[list[Conversation]]) -> None:
        for alike, answer in answers:
            for version, messages in alike:
                draft, flags = _judged(version.load(), answer)
                if "brief" in draft or "brief" not in job.drafts.get(version.hash, {}):
                    job.drafts[version.hash] = draft
                if flags and isinstance(answer, Call):
                    said = {"role": "assistant", "content": answer.reply.text}
                    note = "\n".join(["Write it again, and mend these faults.", *flags])
                    again.append((version, [*messages, said, {"role": "user", "content": note}]))
        lease.update(drafts=job.drafts, progress_done=len(job.drafts), progress_total=total)

    for _ in range(TRIES):
        questions: dict[str, BatchRequest[list[Conversation]]] = {}
        for version, messages in waiting:
            key, request = digest([job.model, messages]), Request(model, messages, (), REPLY_TOKENS)
            question = questions.setdefault(key, BatchRequest(key, request, []))
            question.about.append((version, messages))
        if ask_all(job, lease, questions.values(), store):
            lease.update(capped=True)
            return
        waiting, again = again, []


def _opening(pack: Pack) -> list[Message]:
    tests = Changes.between(
        {p: f for p, f in pack.fixture.items() if p in pack.hidden}, pack.hidden
    )
    parts = {
        "The report": pack.brief.replace(briefs.CLOSING, "").strip(),
        "What the change did to the tests": "".join(change.patch() for change in tests),
        "Names and texts that your issue must state exactly": "\n".join(briefs.grade(pack).needed),
    }
    shown = (f"## {title}\n\n{text[:LONGEST_PART]}" for title, text in parts.items() if text)
    return [
        {"role": "system", "content": INSTRUCTIONS},
        {"role": "user", "content": "\n\n".join(shown)},
    ]


def _judged(pack: Pack, answer: Call | Exception) -> tuple[dict[str, str], tuple[str, ...]]:
    """An entry for `drafts`, and the draft's flags. One that gives anything away is not kept."""
    if not isinstance(answer, Call):
        return {"reason": str(answer)}, ()
    text = answer.reply.text.replace("\0", "").strip().lstrip("# ")
    if answer.reply.is_cut_short or answer.reply.is_filtered or not text:
        return {"reason": "The model's reply was empty or cut short."}, ()
    brief = briefs.drafted(text, pack.fixture, pack.reference or pack.fixture, pack.hidden)
    grade = briefs.grade(replace(pack, brief=brief))
    if grade.leaks:
        return {"reason": f"The draft was not used. {' '.join(grade.leaks)}"}, grade.flags
    return {"brief": brief}, grade.flags
