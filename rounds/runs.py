"""A run: every system on every case of its packs, and what to compare them on."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

from django.db import transaction

from assay.errors import InputError
from assay.hashes import digest
from packs.cases import Cases, chosen
from packs.kinds import kind_named
from packs.models import PackVersion
from rounds import suite_notes
from rounds.batch.actions import resume
from rounds.batch.caps import Cap
from rounds.models import Document, Round, Run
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


@dataclass(frozen=True)
class Terms:
    """How a pack or a suite is run, whichever the models."""

    #: Attempts at each task, and answers to each case.
    n: int = 1
    #: Only a dataset pack's first so many cases.
    limit: int | None = None
    #: In place of the packs' ceiling on one attempt or reply.
    max_tokens: int | None = None
    #: Drop a system once it is clearly worse.
    race: bool = False
    #: Hide every name and result until a choice is made. It reuses nothing.
    blind: bool = False
    #: Reuse nothing, and let no other run reuse this one.
    fresh: bool = False


def start_run(
    version: PackVersion,
    models: Systems = None,
    terms: Terms | None = None,
    *,
    sent: Sent | None = None,
    cap: Cap | None = None,
    by: object = None,
) -> Run:
    """Start the rounds of one dataset pack, and return their run, which is under way.

    Each of `models` answers the cases with each prompt, on these `terms`. `sent` holds outputs
    made elsewhere; beside them, no model is asked unless one is named, and the two rounds share
    `cap`. The same request again gives the same run, resumed if it was cut short, unless it is
    fresh. For several packs, a code pack or a race, see `suite_runs`, and for a blind run,
    `blind_runs`.
    """
    require_gradable(version)
    cases, terms = kind_named(version.kind).cases(version), terms or Terms()
    only, asks = chosen(cases, (), terms.limit), bool(models) or not sent
    only = None if only == cases.numbers() else only
    share = (cap or Cap()).share(1 / (asks + bool(sent)))
    how: dict[str, Any] = {"only": only, "cap": share, "fresh": terms.fresh, "by": by}
    with transaction.atomic():
        rounds = [start_sent(version, sent, **how)] if sent else []
        if asks:
            rounds.append(start_round(version, models, terms.n, max_tokens=terms.max_tokens, **how))
        plan = digest(sorted(str(round_.pk) for round_ in rounds))
        run, is_new = Run.objects.get_or_create(plan=plan, defaults={"started_by": str(by or "")})
        if is_new:
            run.rounds.set(rounds)
        if not terms.fresh:
            refuse_to_unblind(run, [version.pack_id], models_in(run))
        return run


def refuse_to_unblind(run: Run, packs: Sequence[int], models: Iterable[str]) -> None:
    """Raise `InputError` if `run` would show by name what another run still shows by letter."""
    wanted = set(models)
    others = Run.objects.blind().exclude(pk=run.pk)
    if run.rounds.exists() and run.has_ended and not run.problems:  # It shows nothing new.
        others = others.filter(created__lte=run.created)
    for other in others:
        if wanted & models_in(other) and any(v.pack_id in packs for v in other.versions):
            raise InputError(
                f"{str(other).capitalize()} is still blind, and this would give its names away. "
                f"Make its choice first, on its page or with `assay choose {other.short_id} none`."
            )


def models_in(run: Run) -> set[str]:
    """Its models, each with its agent if it has one, and the names of outputs sent in."""
    if run.suite:
        return set(run.suite["models"])
    return {model for own in run.generations.values_list("writers", flat=True) for model in own}


def require_gradable(version: PackVersion) -> None:
    """Raise `InputError` for a kind of pack whose outputs get no value in their round."""
    if not (kind := kind_named(version.kind)).has_check:
        raise InputError(f"{version.name} is a {version.kind} pack. Use `assay {kind.command}`.")


@transaction.atomic
def resume_run(run: Run, cap: Cap) -> None:
    """Go on with the rounds that fell short, which share `cap` as a further budget."""
    if run.suite:
        is_shared = not (run.is_blind or run.suite["terms"]["fresh"])
        short: list[Any] = [run.job]
    else:
        is_shared = run.generations.exclude(plan="").exists()
        short = [job for job in run.generations if job.can_resume]
    if is_shared:
        refuse_to_unblind(run, [version.pack_id for version in run.versions], models_in(run))
    sizes = [1 if run.suite else job.round.size for job in short]
    for job, size in zip(short, sizes, strict=True):
        resume(job, cap.share(size / sum(sizes)))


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


def run_results(run: Run, *, with_text: bool = False) -> tuple["Results", list[str]]:
    """The run as columns for `assay.comparison.compare`, and the output behind each row.

    That is "d" and a document's id, or "a" and an attempt's. What is still owed is a gap.
    """
    from assay.comparison import Results

    if run.is_blind:
        first = "Make its choice first, on its page or with `assay choose`."
        raise InputError(f"{str(run).capitalize()} is still blind. {first}")
    rounds = list(run.rounds.select_related("version__pack").order_by("created"))
    remarks: dict[str, Counter[str]] = {name: Counter() for name in REMARKS}
    table, packs = [], []
    for version in run.versions:
        own = [round_ for round_ in rounds if round_.version_id == version.pk]
        rows = [row for round_ in own for row in _rows(round_, remarks, with_text)]
        if run.suite:
            rows += _not_begun(run, version, Counter(row[:2] for row in rows))
        within = item_prefix(run, version)
        table += [(who, within + case, within + group, *rest) for who, case, group, *rest in rows]
        packs += [version.name] * len(rows)
    columns: dict[str, Any] = {name: [row[at] for row in table] for at, name in enumerate(COLUMNS)}
    notes = ["The models are simulated."] * any(round_.simulated for round_ in rounds)
    if run.suite:
        notes += suite_notes.notes(run)
    for name, counts in remarks.items():
        if listed := ", ".join(f"{n:,} of {system}" for system, n in sorted(counts.items())):
            notes.append(f"{REMARKS[name]}: {listed}.")
    if not with_text:
        del columns["text"]
    if columns["groups"] == columns["item"]:
        del columns["groups"]
    found = Results(**columns, scale=(0, 1), percent=True, slices={"pack": packs}, notes=notes)
    return found, [row[-1] for row in table]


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
        ref = f"{'d' if isinstance(output, Document) else 'a'}{output.pk}"
        yield r.system, r.case, r.group, r.value, r.cost, prompt_tokens, r.tokens, text, ref
    if not round_.has_attempts and seen.total() < round_.size:
        job = round_.generation
        cases = kind_named(round_.version.kind).cases(round_.version, job.corpus)
        numbers = cases.numbers() if job.case_numbers is None else job.case_numbers
        prompts = [""] if job.is_sent else cases.prompt_names
        named = (Document(model=m, prompt=p).system for m, p in product(job.writers, prompts))
        systems = [system for system in named if system not in job.left_out]
        for gap in _gaps(_keys(cases, numbers), systems, job.repeats, seen):
            remarks["unsent" if job.is_sent else "unanswered"][gap[0]] += 1
            yield gap


def item_prefix(run: Run, version: PackVersion) -> str:
    """What keeps a dataset's cases apart from those of the run's other packs."""
    return f"{version.name}/" * (
        len(run.versions) > 1 and not kind_named(version.kind).in_workspace
    )


def _not_begun(run: Run, version: PackVersion, seen: Counter[tuple[str, str]]) -> Iterator[tuple]:
    """The gaps that a suite's cap, stop or race left in one pack."""
    task, kind = run.suite["tasks"][run.versions.index(version)], kind_named(version.kind)
    repeats = run.suite["terms"]["n"]
    if seen.total() < task["cases"] * len(task["systems"]) * repeats:
        keys: Iterable[tuple[str, str]] = [(version.name, version.name)]
        if not kind.in_workspace:
            keys = _keys(cases := kind.cases(version), cases.numbers()[: task["cases"]])
        yield from _gaps(keys, task["systems"], repeats, seen)


def _keys(cases: Cases, numbers: Sequence[int]) -> Iterator[tuple[str, str]]:
    return ((case.full_key, case.group) for case in cases.read(numbers))


def _gaps(
    keys: Iterable[tuple[str, str]], systems: list[str], n: int, seen: Counter[tuple[str, str]]
) -> Iterator[tuple]:
    for (case, group), system in product(keys, systems):
        yield from [(system, case, group, *[None] * 5, "")] * (n - seen[system, case])
