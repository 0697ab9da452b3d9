"""Starts a round or a repeat. Everything that can be refused is refused before any call."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from string import ascii_uppercase

from django.db import transaction

from assay import __version__
from assay.errors import InputError
from assay_site import jobs
from packs.models import PackVersion
from packs.sandbox import choose_sandbox
from packs.store import refuse_unsound, require_valid
from rounds.models import Attempt, Round
from rounds.policy import Policy
from rounds.providers import Model, default_models, parse_models

DEFAULT_REPEATS = 5
MOST_COLUMNS = 12
MOST_ATTEMPTS = 5_000
MOST_TOKENS = 10_000_000

Models = str | Iterable[str | Model] | None


def start_round(
    version: PackVersion, models: Models = None, *, max_tokens: int | None = None, by: object = None
) -> Round:
    """A blind round: one attempt for each model listed, under labels drawn at random."""
    entrants = _entrants(models)
    if len(entrants) > MOST_COLUMNS:
        raise InputError(
            f"A board holds at most {MOST_COLUMNS} attempts, and {len(entrants)} were asked for. "
            "Name fewer models, or measure them with a repeat."
        )
    secrets.SystemRandom().shuffle(entrants)
    return _start(version, Round.Kind.BLIND, entrants, ascii_uppercase, max_tokens, by)


def start_repeat(
    version: PackVersion,
    models: Models = None,
    n: int = DEFAULT_REPEATS,
    *,
    max_tokens: int | None = None,
    by: object = None,
) -> Round:
    """`n` attempts by each model, taking turns so that an outage falls on all alike."""
    entrants = list(dict.fromkeys(_entrants(models)))
    if not 1 <= n <= MOST_ATTEMPTS // len(entrants):
        raise InputError(
            f"n is {n}, but must be from 1 to {MOST_ATTEMPTS // len(entrants):,}: "
            f"a repeat holds at most {MOST_ATTEMPTS:,} attempts."
        )
    labels = [str(number + 1) for number in range(n * len(entrants))]
    return _start(version, Round.Kind.REPEAT, entrants * n, labels, max_tokens, by)


def validate_first(version: PackVersion, models: Models = None) -> None:
    """For a caller that can wait: refuse an invalid pack now, and not from inside its round."""
    if version.kind == "code" and not _entrants(models)[0].is_simulated:
        require_valid(version)


def _entrants(models: Models) -> list[Model]:
    entrants = parse_models(models or "") or default_models()
    if len({model.is_simulated for model in entrants}) > 1:
        raise InputError("Simulated and real models cannot share a round. Leave one kind out.")
    for model in dict.fromkeys(entrants):
        model.endpoint()
    return entrants


def _policy(version: PackVersion, max_tokens: int | None, *, simulated: bool) -> Policy:
    pack = version.load()
    if pack.kind != "code":
        raise InputError(f"{pack.name} is a documentation pack. Run it with `assay generate`.")
    if max_tokens is not None and not 1 <= max_tokens <= MOST_TOKENS:
        raise InputError(
            f"The token ceiling is {max_tokens}, but must be from 1 to {MOST_TOKENS:,}."
        )
    return Policy(
        max_turns=pack.budget.max_turns,
        max_tokens=max_tokens or pack.budget.max_tokens,
        wall_seconds=pack.budget.wall_seconds,
        sandbox=choose_sandbox(trusted=simulated).name,
        shares_process=pack.shares_process,
        tokens_overridden=max_tokens not in (None, pack.budget.max_tokens),
    )


def _start(
    version: PackVersion,
    kind: Round.Kind,
    entrants: Sequence[Model],
    labels: Sequence[str],
    max_tokens: int | None,
    by: object,
) -> Round:
    simulated = entrants[0].is_simulated
    policy = _policy(version, max_tokens, simulated=simulated)
    if not simulated:
        refuse_unsound(version)
    with transaction.atomic():
        round_ = Round.objects.create(
            version=version,
            pack_id=version.pack_id,
            kind=kind,
            size=len(entrants),
            simulated=simulated,
            started_by=str(by or ""),
            assay_version=__version__,
            **asdict(policy),
        )
        for position, (label, model) in enumerate(zip(labels, entrants, strict=False)):
            jobs.submit(Attempt(round=round_, position=position, label=label, model=str(model)))
    return round_
