"""A run: every system on every case of one or several packs, and what to compare them on."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import TYPE_CHECKING

from django.db import transaction

from assay.errors import InputError
from assay.hashes import digest
from packs.cases import chosen
from packs.kinds import kind_named
from packs.models import PackVersion
from rounds import suite_notes
from rounds.batch.actions import resume
from rounds.batch.caps import Cap
from rounds.batch.sender import CHUNK
from rounds.models import Document, Generation, Round, Run
from rounds.results import results
from rounds.start import Sent, start_round, start_sent
from rounds.systems import Systems, entrants

if TYPE_CHECKING:
    from assay.comparison import Results

COLUMNS = ("system", "item", "groups", "value", "cost", "input_tokens", "output_tokens", "text")
REMARKS = {
    "no_answer": "Failed because no answer could be read from the reply",
    "cut_off": "Cut off at the token ceiling, and graded as they stood",
    "fault": "Not counted, as a grader gave no verdict",
    "unanswered": "Not counted, as the provider gave no answer",
    "unsent": "Not counted, as no output was sent",
}


def start_run(
    versions: Sequence[PackVersion],
    models: Systems = None,
    n: int | None = None,
    *,
    limit: int | None = None,
    cap: Cap | None = None,
    fresh: bool = False,
    sent: Sent | None = None,
    max_tokens: int | None = None,
    by: object = None,
    holder: Callable[[Sequence[Round], object], Run] | None = None,
) -> Run:
    """Start a round of each pack, or refuse them all, and return the run, which is under way.

    Each of `models` answers the first `limit` cases `n` times with each prompt. `sent` holds
    outputs made elsewhere; beside them, no model is asked unless one is named. The rounds share
    `cap` by their numbers of cases. The same request again gives the same run, resumed if it was
    cut short, unless it is `fresh`. `max_tokens` replaces the packs' ceiling on one reply.
    `holder` takes the place of `run_of`.
    """
    versions = list(dict.fromkeys(versions))
    if len({version.pack_id for version in versions}) < len(versions):
        raise InputError("Two of the packs have the same name. Rename one in its pack.toml.")
    if sent and len(versions) > 1:
        raise InputError("Outputs belong to one pack's cases. Name that pack alone.")
    for version in versions:
        require_gradable(version)
        if kind_named(version.kind).in_workspace and cap not in (None, Cap()):
            raise InputError(
                f"No cap holds {version.name} beside other kinds of pack. Run code packs apart."
            )
    cases = [kind_named(version.kind).cases(version) for version in versions]
    asks = bool(models) or not sent
    whole = sum(len(each.numbers()[:limit]) for each in cases) * (asks + bool(sent))
    rounds = []
    with transaction.atomic():
        for version, own in zip(versions, cases, strict=True):
            only = chosen(own, (), limit)
            only = None if only == own.numbers() else only
            share = (cap or Cap()).share(len(only or own.numbers()) / whole)
            if sent:
                rounds.append(start_sent(version, sent, only=only, cap=share, fresh=fresh, by=by))
            if asks:
                options = {"max_tokens": max_tokens, "only": only, "cap": share, "fresh": fresh}
                rounds.append(start_round(version, models, 1 if n is None else n, by=by, **options))  # type: ignore[arg-type]
        return (holder or run_of)(rounds, by)


def require_gradable(version: PackVersion) -> None:
    """Raise `InputError` for a kind of pack whose outputs get no value in their round."""
    if not (kind := kind_named(version.kind)).has_check:
        raise InputError(f"{version.name} is a {version.kind} pack. Use `assay {kind.command}`.")


@transaction.atomic
def run_of(rounds: Sequence[Round], by: object = None) -> Run:
    """The run that holds just these rounds."""
    plan = digest(sorted(str(round_.pk) for round_ in rounds))
    run, is_new = Run.objects.get_or_create(plan=plan, defaults={"started_by": str(by or "")})
    if is_new:
        run.rounds.set(rounds)
    return run


@transaction.atomic
def resume_run(run: Run, cap: Cap) -> None:
    """Go on with the rounds that fell short, which share `cap` as a further budget."""
    short = [job for job in run.generations if job.can_resume]
    for job in short:
        resume(job, cap.share(job.round.size / sum(each.round.size for each in short)))


def systems_of(version: PackVersion, models: Systems) -> list[str]:
    """The names that results will have, known before any call."""
    require_gradable(version)
    prompts = kind_named(version.kind).cases(version).prompt_names
    return [
        Document(model=str(system), prompt=prompt).system
        for system, prompt in product(entrants(version, models), prompts)
    ]


def baseline_among(name: str, systems: Sequence[str]) -> str:
    """The system that `name` means: its own name, or a model or prompt that only it has."""
    wanted = name.strip().casefold()
    found = [system for system in systems if system == name] or [
        system
        for system in dict.fromkeys(systems)
        if wanted in (own := system.casefold(), own.partition(" (")[0])
        or own.endswith((f" ({wanted})", f":{wanted}"))
    ]
    if not found or len(set(found)) > 1:
        listed = ", ".join(f"'{system}'" for system in dict.fromkeys(found or systems))
        raise InputError(f"The baseline is {name!r}, but must be one of the systems: {listed}.")
    return found[0]


def run_results(run: Run, *, with_text: bool = False) -> "Results":
    """The run as columns for `assay.comparison.compare`. What is still owed is a gap."""
    from assay.comparison import Results

    if run.is_blind:
        raise InputError(f"{str(run).capitalize()} is still blind. Use `assay choose` first.")
    rounds = list(run.rounds.select_related("version__pack").order_by("created"))
    is_several = len({round_.pack_id for round_ in rounds}) > 1
    columns: dict[str, list] = {name: [] for name in COLUMNS}
    remarks: dict[str, Counter[str]] = {name: Counter() for name in REMARKS}
    packs = []
    for round_ in rounds:
        within = f"{round_.version.name}/" if is_several and not round_.has_attempts else ""
        for system, case, group, *rest in _rows(round_, remarks, with_text):
            for name, cell in zip(
                COLUMNS, (system, within + case, within + group, *rest), strict=True
            ):
                columns[name].append(cell)
            packs.append(round_.version.name)
    notes = ["The models are simulated."] * any(round_.simulated for round_ in rounds)
    if run.suite:
        cells = list(zip(columns["system"], columns["item"], strict=True))
        rows = zip(columns["system"], columns["item"], columns["value"], strict=True)
        notes += suite_notes.notes(run.suite, rows)
        for system, pack in suite_notes.owed(run.suite, cells):
            for name in COLUMNS:
                columns[name].append({"system": system, "item": pack, "groups": pack}.get(name))
            packs.append(pack)
    for name, counts in remarks.items():
        if listed := ", ".join(f"{n:,} of {system}" for system, n in sorted(counts.items())):
            notes.append(f"{REMARKS[name]}: {listed}.")
    if not with_text:
        del columns["text"]
    if columns["groups"] == columns["item"]:
        del columns["groups"]
    return Results(**columns, scale=(0, 1), percent=True, slices={"pack": packs}, notes=notes)  # type: ignore[arg-type]


def _rows(round_: Round, remarks: dict[str, Counter[str]], with_text: bool) -> Iterator[tuple]:
    seen: Counter[tuple[str, str]] = Counter()
    for r in results([round_], with_outputs=with_text):
        seen[r.system, r.case] += 1
        if isinstance(output := r.output, Document):
            is_cut, read = output.outcome == output.Outcome.CUT_OFF, output.call
            found = {**output.grade, "cut_off": is_cut}
            for name in filter(found.get, REMARKS) if output.is_answered else ["unanswered"]:
                remarks[name][r.system] += 1
            prompt_tokens, text = read and read.prompt_tokens, output.text if with_text else None
        else:
            prompt_tokens, text = output.prompt_tokens, None
        yield r.system, r.case, r.group, r.value, r.cost, prompt_tokens, r.tokens, text
    if not round_.has_attempts and seen.total() < round_.size:
        job = round_.generation
        for system, case, group in _owed(job, seen):
            remarks["unsent" if job.is_sent else "unanswered"][system] += 1
            yield system, case, group, None, None, None, None, None


def _owed(job: Generation, seen: Counter[tuple[str, str]]) -> Iterator[tuple[str, str, str]]:
    version = job.round.version
    cases = kind_named(version.kind).cases(version, job.corpus)
    numbers = cases.numbers() if job.case_numbers is None else job.case_numbers
    prompts = [""] if job.is_sent else cases.prompt_names
    systems = [Document(model=m, prompt=p).system for m, p in product(job.writers, prompts)]
    for start in range(0, len(numbers), CHUNK):
        for case, system in product(cases.read(numbers[start : start + CHUNK]), systems):
            yield from [(system, case.full_key, case.group)] * (
                job.repeats - seen[system, case.full_key]
            )
