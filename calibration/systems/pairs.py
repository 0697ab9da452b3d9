"""A study of pairs, made from another study's outputs, the least sure pairs of systems first."""

import hashlib
from dataclasses import dataclass, replace

from django.db import transaction

from assay.comparison import Comparison, Pair, pairs_to_rate
from assay.errors import InputError
from calibration.systems.ranking import Outputs, Ranking
from calibration.systems.stored import StudySystems
from rating import queue, rubrics
from rating.levels import read_levels
from rating.models import Criterion, Item, Study

MOST_PAIRS = 5_000
#: Voters may overturn an order that another opinion has settled, so every system needs some votes.
LEAST_DOUBT = 0.03
#: In a pair's `extra`: the study that its outputs came from, and what both answer.
ORIGIN, CASE = "paired from", "case"
GUIDELINES = "Read what was asked, then both outputs. Choose the better one, or a tie."
NOTHING_TO_PAIR = (
    "No two systems here have an output for the same item, so there is nothing to pair. "
    "Import the outputs' texts, with a column that says which item each answers."
)


@dataclass(frozen=True)
class Paired:
    study: Study
    added: int
    total: int

    def __str__(self) -> str:
        return f"{self.study} has {self.total:,} pairs, of which {self.added:,} are new."


def default_name(study: Study) -> str:
    """What to call the study of pairs that is made from this one."""
    return f"{study.name[:190]}-pairs"


def make_pairs(source: StudySystems, total: int, name: str = "") -> Paired:
    """Bring the pair study called `name` to `total` pairs, making it if need be.

    Once it has votes, they say which pairs of systems are least sure. Until then `source` does.
    Asking twice adds nothing. Raises `InputError`.
    """
    if not 1 <= total <= MOST_PAIRS:
        raise InputError(f"Ask for from 1 to {MOST_PAIRS:,} pairs.")
    name = name.strip() or default_name(source.study)
    if len(name) > 200 or not name.isprintable():
        raise InputError("Give the new study a name of one line, of up to 200 characters.")
    ranking, earlier = source.ranking(), Study.objects.filter(name=name).first()
    if not (outputs := ranking.pairable):
        raise InputError(NOTHING_TO_PAIR)
    order = (earlier and _order(StudySystems(earlier).ranking())) or _order(ranking, LEAST_DOUBT)
    with transaction.atomic():
        source.study.touch()  # Also a lock: of two clicks, the second sees the first's pairs.
        study = _pair_study(source.study, name)
        there = study.items.values_list("extra", "system", "system_b")
        rated = [(extra.get(CASE, ""), a, b) for extra, a, b in there]
        pairs = pairs_to_rate(outputs, total - len(rated), order, rated=rated, seed=len(rated))
        Item.objects.bulk_create(_items(ranking, study, pairs, outputs), batch_size=200)
        study.touch()
        queue.refresh(study)
    return Paired(study, len(pairs), len(rated) + len(pairs))


def _order(ranking: Ranking, least_doubt: float = 0) -> Comparison | None:
    try:
        found = ranking.compare()
    except InputError:  # With no ratings, every order is as unsure as any other.
        return None
    return replace(found, doubt=found.doubt.clip(least_doubt))


def _pair_study(source: Study, name: str) -> Study:
    if study := Study.objects.filter(name=name).first():
        first = study.items.order_by("pk").first()
        if not first or first.extra.get(ORIGIN) != source.name:
            raise InputError(f"There is already a study named {name!r}. Choose another name.")
        return study
    shared = ("simulated", "publishable", "markdown", "seed", "shape")
    study = Study.objects.create(name=name, **{field: getattr(source, field) for field in shared})
    kind = Criterion.Kind.PAIR
    better = Criterion(
        name="better", question="Which is better?", kind=kind, levels=read_levels(kind, "")
    )
    rubrics.publish(study, GUIDELINES, [better])
    return study


def _items(ranking: Ranking, study: Study, pairs: list[Pair], outputs: Outputs) -> list[Item]:
    sides = [(outputs[p.item][p.system], outputs[p.item][p.system_b]) for p in pairs]
    stored = Item.objects.in_bulk({pk for both in sides for pk, _ in both})
    cases = dict(zip(ranking.data.items.ids.tolist(), ranking.cases.names, strict=True))
    is_one_case, items = len(set(cases.values())) == 1, []
    for pair, ((pk, field), (pk_b, field_b)) in zip(pairs, sides, strict=True):
        first, second = stored[pk], stored[pk_b]
        # What only one of them was given would tell a rater which is which.
        given = {
            name: getattr(first, name)
            for name in ("context", "code", "language")
            if getattr(first, name) == getattr(second, name)
        }
        items.append(
            Item(
                study=study,
                key=hashlib.sha256(repr(tuple(pair)).encode()).hexdigest()[:12],
                group="" if is_one_case else first.group or cases[pk][:500],
                system=pair.system,
                system_b=pair.system_b,
                text=getattr(first, field),
                text_b=getattr(second, field_b),
                input=first.input or second.input,
                laid_out=first.laid_out and second.laid_out,
                extra={ORIGIN: ranking.data.study.name, CASE: pair.item},
                **given,
            )
        )
    return items
