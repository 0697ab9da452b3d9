"""The one way to start a round. Everything that can be refused is refused before any call."""

import secrets
from collections.abc import Mapping, Sequence
from importlib import import_module
from string import ascii_uppercase

from django.db import transaction

from assay import __version__
from assay.errors import InputError
from assay.hashes import digest
from assay_site import jobs
from assay_site.jobs.dispatch import mark_interrupted
from packs.cases import Cases
from packs.kinds import kind_named, require_command
from packs.models import PackVersion, StoredPack
from packs.sandbox import choose_sandbox
from packs.store import refuse_unsound, require_valid
from rounds.batch.actions import resume
from rounds.batch.caps import Cap
from rounds.models import Attempt, Document, Generation, Round
from rounds.systems import MOST_COLUMNS, System, Systems, entrants

DEFAULT_REPEATS = 5
MOST_ATTEMPTS = 5_000
MOST_TOKENS = 10_000_000

#: Outputs that were made elsewhere: by system, then by case number, one for each repeat.
Sent = Mapping[str, Mapping[int, Sequence[str]]]


def start_round(
    version: PackVersion,
    models: Systems = None,
    n: int | None = None,
    *,
    max_tokens: int | None = None,
    by: object = None,
    cases: Cases | None = None,
    only: Sequence[int] | None = None,
    left_out: Sequence[str] = (),
    cap: Cap | None = None,
    fresh: bool = False,
) -> Round:
    """Have each of `models` answer the pack's cases, and return the round, which is under way.

    Each answers `n` times. Without `n` it is once and, in a workspace, blind. `max_tokens` replaces
    the pack's ceiling on one attempt or reply. `by` is a user or anyone's name.

    The rest is for packs answered by plain calls. `only` picks from `cases`, by default the pack's
    own, by number, and `cap` bounds the spending. The same request again gives the same round,
    resumed if it was cut short, and another reuses the answers that it shares with earlier ones.
    A `fresh` round asks everything again. The systems in `left_out` are not asked.
    """
    kind, systems = kind_named(version.kind), entrants(version, models)
    check_ceiling(max_tokens)
    if n is not None:
        systems = list(dict.fromkeys(systems))
        most = MOST_ATTEMPTS // len(systems)
        if not 1 <= n <= most:
            raise InputError(
                f"n is {n}, but must be from 1 to {most:,}: "
                f"a repeat holds at most {MOST_ATTEMPTS:,} attempts."
            )
    own_ceiling = version.load().budget.max_tokens
    round_ = Round(
        version=version,
        pack_id=version.pack_id,
        simulated=systems[0].model.is_simulated,
        max_tokens=max_tokens or own_ceiling,
        tokens_overridden=max_tokens not in (None, own_ceiling),
        started_by=str(by or ""),
        assay_version=__version__,
    )
    if not round_.simulated:
        refuse_unsound(version)
    if kind.in_workspace:
        return _start_attempts(round_, systems, n)
    job = Generation(
        writers=[str(system) for system in systems],
        repeats=n or 1,
        left_out=list(left_out),
        case_numbers=None if only is None else sorted(set(only)),
    )
    return _start_calls(round_, job, cases or kind.cases(version), cap or Cap(), fresh)


def start_sent(
    version: PackVersion,
    sent: Sent,
    *,
    only: Sequence[int] | None = None,
    cap: Cap | None = None,
    fresh: bool = False,
    by: object = None,
) -> Round:
    """Store outputs that were made elsewhere, and return the round that is grading them.

    Each system owes an output for every case, or for those in `only`. `cap` is for a judge.
    """
    refuse_unsound(version)
    cases = kind_named(version.kind).cases(version)
    numbers = cases.numbers() if only is None else sorted(set(only))
    documents = [
        Document.of(
            case,
            model=system,
            repeat=repeat,
            text=text,
            outcome=Document.Outcome.WRITTEN if text.strip() else Document.Outcome.EMPTY,
        )
        for case in cases.read(numbers)
        for system in sorted(sent)
        for repeat, text in enumerate(sent[system].get(case.number, ()))
    ]
    job = Generation(writers=sorted(sent), is_sent=True, case_numbers=only and numbers)
    if not fresh:
        job.plan = digest([version.hash, only, [(d.number, d.model, d.text) for d in documents]])
    owed = sum(number not in own for own in sent.values() for number in numbers)
    round_ = Round(version=version, pack_id=version.pack_id, size=len(documents) + owed)
    round_.started_by, round_.assay_version = str(by or ""), __version__
    return _submit(round_, job, cap or Cap(), documents)


def validate_first(version: PackVersion, models: Systems = None) -> None:
    """For a caller that can wait for attempts: refuse an invalid pack now, not in its round."""
    require_command(version, "run")
    if not entrants(version, models)[0].model.is_simulated:
        require_valid(version)


def check_ceiling(max_tokens: int | None) -> None:
    """Raise `InputError` unless it can replace a pack's ceiling on tokens."""
    if max_tokens is not None and not 1 <= max_tokens <= MOST_TOKENS:
        raise InputError(
            f"The token ceiling is {max_tokens}, but must be from 1 to {MOST_TOKENS:,}."
        )


def check_markers(version: PackVersion) -> None:
    """Raise `InputError` if a judge among the pack's graders cannot be called."""
    for name in kind_named(version.kind).marked_by(version.load()):
        import_module(name).check(version.load())


def _start_attempts(round_: Round, systems: list[System], n: int | None) -> Round:
    """Blind attempts get labels at random. Repeats take turns, so an outage falls on all alike."""
    if n:
        round_.kind, systems = Round.Kind.REPEAT, systems * n
    elif len(systems) > MOST_COLUMNS:
        raise InputError(
            f"A board holds at most {MOST_COLUMNS} attempts, and {len(systems)} were asked for. "
            "Name fewer models, or measure them with a repeat."
        )
    else:
        secrets.SystemRandom().shuffle(systems)
    pack = round_.version.load()
    round_.max_turns, round_.wall_seconds = pack.budget.max_turns, pack.budget.wall_seconds
    round_.sandbox = choose_sandbox(trusted=round_.simulated).name
    round_.size, round_.shares_process = len(systems), pack.shares_process
    with transaction.atomic():
        round_.save(force_insert=True)
        for at, system in enumerate(systems):
            attempt = Attempt(round=round_, model=str(system.model), harness=system.harness)
            attempt.position, attempt.label = at, str(at + 1) if n else ascii_uppercase[at]
            jobs.submit(attempt)
    return round_


def _start_calls(round_: Round, job: Generation, cases: Cases, cap: Cap, fresh: bool) -> Round:
    version, numbers = round_.version, job.case_numbers
    job.corpus, job.prompt_hash = cases.corpus, cases.prompt_hash
    if not fresh:
        asked = [version.hash, job.prompt_hash, sorted(job.writers), numbers, round_.max_tokens]
        asked += [job.repeats] * (job.repeats > 1) + job.left_out
        job.plan = digest([cases.identity, asked])
    each = (len(job.writers) * len(cases.prompt_names) - len(job.left_out)) * job.repeats
    round_.size = each * len(cases.numbers() if numbers is None else numbers)
    return _submit(round_, job, cap)


def _submit(round_: Round, job: Generation, cap: Cap, sent: Sequence[Document] = ()) -> Round:
    check_markers(version := round_.version)
    job.max_tokens, job.max_cost = cap.tokens, cap.cost
    round_.kind, round_.max_turns = version.kind, 1
    mark_interrupted()
    with transaction.atomic():
        StoredPack.objects.select_for_update().get(pk=version.pack_id)
        if job.plan and (same := Generation.objects.filter(plan=job.plan).last()):
            resume(same, cap)
            return same.round
        round_.save(force_insert=True)
        job.round = round_
        jobs.submit(job)
        for document in sent:
            document.generation = job
        Document.objects.bulk_create(sent, batch_size=1_000)
    return round_
