"""Start a documentation round. What can be refused is, before any call."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q

from assay import __version__
from assay.errors import InputError
from assay_site import jobs
from assay_site.jobs.dispatch import mark_interrupted
from packs.models import Corpus, PackVersion, StoredPack
from rounds.batch.actions import resume
from rounds.batch.caps import Cap
from rounds.documentation import prompts
from rounds.models import Generation, Round
from rounds.providers import Model, default_models, parse_models
from rounds.start import MOST_COLUMNS, MOST_TOKENS, Models

MOST_CHOSEN = 10_000


def start_generation(
    corpus: Corpus,
    models: Models = None,
    *,
    symbols: Sequence[int] | None = None,
    cap: Cap | None = None,
    reply_tokens: int | None = None,
    fresh: bool = False,
    by: object = None,
) -> Generation:
    """Have each model document each symbol, by default the whole corpus.

    The same request again gives the same round, resumed if it was cut short. Another round reuses
    the answers that it shares with earlier ones. A `fresh` round asks everything again.
    """
    version, cap = corpus.version, cap or Cap()
    writers = checked_writers(version, models)
    pack = version.load()
    ceiling = pack.budget.max_tokens if reply_tokens is None else reply_tokens
    if not 1 <= ceiling <= MOST_TOKENS:
        raise InputError(f"A reply's ceiling is {ceiling}, but must be from 1 to {MOST_TOKENS:,}.")
    new = Generation(
        corpus=corpus,
        writers=list(map(str, writers)),
        symbol_ids=None if symbols is None else sorted(set(symbols)),
        prompt_hash=prompts.prompt_hash(pack.brief),
        max_tokens=cap.tokens,
        max_cost=cap.cost,
    )
    if not fresh:
        snapshots = sorted(corpus.snapshots.values_list("identity", flat=True))
        asked = [version.hash, new.prompt_hash, sorted(new.writers), new.symbol_ids, ceiling]
        new.plan = prompts.digest([snapshots, asked])
    mark_interrupted()
    with transaction.atomic():
        StoredPack.objects.select_for_update().get(pk=version.pack_id)
        if new.plan and (same := Generation.objects.filter(plan=new.plan).last()):
            resume(same, cap)
            return same
        count = corpus.symbols().count() if new.symbol_ids is None else len(new.symbol_ids)
        new.round = Round.objects.create(
            version=version,
            pack_id=version.pack_id,
            kind=Round.Kind.DOCUMENTATION,
            size=count * len(writers),
            simulated=writers[0].is_simulated,
            max_turns=1,
            max_tokens=ceiling,
            tokens_overridden=ceiling != pack.budget.max_tokens,
            started_by=str(by or ""),
            assay_version=__version__,
        )
        return jobs.submit(new)


def checked_writers(version: PackVersion, models: Models) -> list[Model]:
    """The models to ask, once it is clear that they and the pack can be used."""
    if version.kind != "documentation":
        raise InputError(f"{version.name} is a code pack. Run it with `assay run`.")
    if not version.load().brief.strip():
        raise InputError(
            f"{version.name} has no prompt. Write one in its brief.md, or score the documentation "
            "that exists with `assay score`."
        )
    writers = list(dict.fromkeys(parse_models(models or "") or default_models()[:1]))
    if len(writers) > MOST_COLUMNS:
        raise InputError(f"A round holds at most {MOST_COLUMNS} models. Name fewer.")
    if len({model.is_simulated for model in writers}) > 1:
        raise InputError("Simulated and real models cannot share a round. Leave one kind out.")
    for model in writers:
        model.endpoint()
    return writers


def chosen_symbols(corpus: Corpus, names: Sequence[str], limit: int | None) -> list[int] | None:
    """The ids of the first `limit` symbols with these names. None is the whole corpus."""
    if limit is not None and not 1 <= limit <= MOST_CHOSEN:
        raise InputError(f"The limit is {limit}, but must be from 1 to {MOST_CHOSEN:,}.")
    ids = corpus.symbols().values_list("pk", flat=True)
    if not names:
        return None if limit is None else list(ids[:limit])
    chosen: list[int] = []
    for name in names:
        found = list(ids.filter(Q(name=name) | Q(key=name) | Q(name__endswith=f".{name}")))
        if not found:
            raise InputError(f"The corpus has no symbol called {name!r}. Its page lists them all.")
        chosen += found
    return chosen[:limit]
