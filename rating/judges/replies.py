"""Read a judge's verdict. A reply that is unreadable or at odds with itself is unscored."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from assay.tables.cells import storable
from rating.judges.choices import value_of
from rating.judges.prompts import Prompt
from rating.models import Criterion
from rounds.providers import Reply

MAX_KEPT = 4000
MAX_FALSE_STARTS = 200
THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
VERDICT_FIELDS = {"verdict", "pass", "passed", "score", "rating", "grade", "winner"}
REASON_FIELDS = {"reasoning", "reason", "explanation", "rationale"}
#: Reasoning that ends by stating a verdict, as in "... Final score: 2/5."
CONCLUSION = re.compile(
    r"\b(?:verdict|score|rating|grade|winner)\s*(?::|is|=)\s*\**([\w./ ]{1,20}?)[\s.*]*\Z", re.I
)


@dataclass(frozen=True)
class Reading:
    """With no value, `raw` says why and holds the reply."""

    value: float | None
    comment: str = ""
    raw: str = ""


class Pairs(list[tuple[str, Any]]):
    """A JSON object that keeps a repeated key, which a dict would settle silently."""

    def at(self, *names: str) -> list[Any]:
        wanted = {name.casefold() for name in names}
        return [value for key, value in self if key.strip().casefold() in wanted]


def read(reply: Reply, prompt: Prompt) -> dict[int, Reading]:
    """A reading for each of the prompt's criteria, by id."""
    text = THINKING.sub("", reply.text)
    objects = list(_objects(text))
    fault = (
        "The reply was cut off"
        if reply.is_cut_short
        else "The judge refused"
        if reply.refusal
        else "The reply was empty"
        if not text.strip()
        else ""
    )
    said = (text or reply.refusal).strip()
    return {
        criterion.pk: unscored(fault, said) if fault else _reading(objects, prompt, criterion, said)
        for criterion in prompt.criteria
    }


def unscored(why: str, said: str = "") -> Reading:
    return Reading(None, raw=_kept(f"{why}: {said}" if said else f"{why}."))


def _reading(objects: list[Pairs], prompt: Prompt, criterion: Criterion, said: str) -> Reading:
    *parents, field = prompt.path_to(criterion)
    found: list[Any] = list(objects)
    for name in parents:
        found = [child for o in found if isinstance(o, Pairs) for child in o.at(name)]
    holders = [holder for holder in found if isinstance(holder, Pairs)]
    if prompt.template:
        verdicts = [verdict for holder in holders for verdict in holder.at(field)]
    else:
        # Without enforced structure, models also drop the outer object or the inner one.
        holders += objects if len(prompt.criteria) == 1 else []
        verdicts = [verdict for holder in holders for verdict in holder.at(*VERDICT_FIELDS)]
        verdicts += [bare for bare in found if not isinstance(bare, Pairs)]

    def value(verdict: Any) -> float | None:
        return value_of(verdict, criterion, own_scale=bool(prompt.template))

    values = set(map(value, verdicts))
    if not values or None in values:
        return unscored("The reply holds no readable verdict", said)
    reasons = [r for holder in holders + objects for r in holder.at(*REASON_FIELDS)]
    reason = next((reason for reason in reasons if isinstance(reason, str)), "")
    restated = [verdict for holder in holders for verdict in holder.at(*VERDICT_FIELDS)]
    if criterion.kind == Criterion.Kind.SCALE:  # A pass flag or a second score has its own scale.
        restated = []
    restated += CONCLUSION.findall(reason[-200:])
    if len((values | set(map(value, restated))) - {None}) > 1:
        return unscored("The reply contradicts itself", said)
    return Reading(values.pop(), comment=_kept(reason))


def _objects(text: str) -> Iterator[Pairs]:
    """Every outermost JSON object in the text, whatever prose or fences stand around them."""
    decoder = json.JSONDecoder(object_pairs_hook=Pairs, strict=False)
    position, false_starts = 0, 0
    while (start := text.find("{", position)) >= 0 and false_starts < MAX_FALSE_STARTS:
        try:
            found, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            position, false_starts = start + 1, false_starts + 1
        else:
            yield found


def _kept(text: str) -> str:
    return storable(text[:MAX_KEPT])
