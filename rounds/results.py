"""The one query for what rounds of any kind have found."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from django.db.models import QuerySet

from rounds.models import Attempt, Document, Round
from rounds.outcomes import Outcome


@dataclass(frozen=True, slots=True)
class Result:
    """One system's answer to one case. Repeats give several with the same system and case."""

    system: str
    case: str
    group: str
    #: None when it has no grade, or the fault was not the model's. A check gives 1 or 0.
    value: float | None
    #: As the provider reported them, or None. A reused output keeps what it first cost.
    cost: float | None
    tokens: int | None
    #: False after a provider's, a grader's or our own error: it says nothing about the model.
    counts: bool
    #: The row behind it, which has its page and its text or changes.
    output: Attempt | Document


def results(
    rounds: QuerySet[Round] | Iterable[Round], *, with_outputs: bool = False
) -> Iterator[Result]:
    """Every result of `rounds`, streamed in a fixed order. A round that is still blind gives none.

    With `with_outputs`, each row comes with its text or changes, which are otherwise left unread.
    """
    rounds = rounds if isinstance(rounds, QuerySet) else list(rounds)
    attempts = Attempt.objects.counted().filter(round__in=rounds).select_related("round__pack")
    documents = Document.objects.filter(generation__round__in=rounds)
    documents = documents.select_related("call", "generation")
    documents = documents.defer("call__message", "generation__case_numbers", "generation__tally")
    if not with_outputs:
        attempts, documents = attempts.defer("artefact", "check_result"), documents.defer("text")
    for a in attempts.order_by("round__created", "round", "position").iterator(chunk_size=200):
        case, value = a.round.pack.name, float(a.outcome == Outcome.PASS) if a.is_judged else None
        yield Result(a.system, case, case, value, a.cost, a.output_tokens, a.is_judged, a)
    for d in documents.order_by("generation", *Document.ORDER).iterator():
        cost, tokens = (d.call.cost, d.call.output_tokens) if d.call else (None, None)
        yield Result(d.system, d.case, d.group, d.value, cost, tokens, d.counts, d)
