"""Read a judge's verdict. A reply that is unreadable or at odds with itself is unscored."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from assay.tables.cells import storable
from rating.judges.choices import value_of
from rating.judges.prompts import Prompt, compiled
from rating.judges.quotes import JudgedText, Span
from rating.models import Criterion
from rounds.providers import Reply

MAX_KEPT = 4000
MAX_FALSE_STARTS = 200
#: A reply that states more verdicts than this has run away.
MAX_VERDICTS = 200
#: Some servers put the opening tag in the prompt, so that only this one is in the reply.
END_OF_THINKING = "</think>"
VERDICT_FIELDS = {"verdict", "pass", "passed", "score", "rating", "grade", "winner"}
REASON_FIELDS = {"reasoning", "reason", "explanation", "rationale"}
#: Reasoning that ends by stating a verdict, as in "... Final score: 2/5."
CONCLUSION = re.compile(
    r"\b(?:verdict|score|rating|grade|winner)\s*(?::|is|=)\s*\**([\w./ ]{1,20}?)[\s.*]*\Z", re.I
)
#: A line that is one short verdict, perhaps with a label or markup: "**Score:** 4/5".
BARE = re.compile(
    r"[ *#`\"'\[(]*+"
    r"(?:(?:final )?(?:verdict|score|rating|grade|winner|answer)\** ?[:=][ *`\"'\[]*+)?"
    r"(?P<word>[^\n]{1,80}?)[ .!*`\"'\])\r]*",
    re.I,
)
#: "Yes, because..." gives its verdict first.
OPENING = re.compile(r"\W{0,4}(?P<word>yes|no|pass|fail|true|false)\b\**(?:[.,:;!]| [-–—])", re.I)
NO_VERDICT = "The reply holds no readable verdict"
CONTRADICTS = "The reply contradicts itself"


@dataclass(frozen=True)
class ReadVerdict:
    """With no value, `raw` says why and holds the reply."""

    value: float | None
    comment: str = ""
    raw: str = ""


class Pairs(list[tuple[str, Any]]):
    """A JSON object that keeps a repeated key, which a dict would settle silently."""

    def at(self, *names: str) -> list[Any]:
        wanted = {name.casefold() for name in names}
        return [value for key, value in self if key.strip().casefold() in wanted]


def read(reply: Reply, prompt: Prompt, judged: str = "") -> dict[int, ReadVerdict]:
    """A reading for each of the prompt's criteria, by id. `judged` is what the judge was shown."""
    text, shown = _after_thinking(reply.text, judged), JudgedText(judged)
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
        criterion.pk: unscored(fault, said)
        if fault
        else _Reader(prompt, criterion, shown, said).read()
        for criterion in prompt.criteria
    }


def _after_thinking(reply: str, judged: str) -> str:
    """What the judge said once it had thought.

    If the judged text holds the closing tag too, the reply may be quoting it. It then counts only
    at the end of a line, and before other words than it has there.
    """
    parts = reply.split(END_OF_THINKING)
    if END_OF_THINKING not in judged:
        return parts[-1]
    shown = JudgedText(judged)
    for at in range(1, min(len(parts), MAX_VERDICTS)):
        line = parts[at].strip().partition("\n")[0].partition("}")[0]
        if parts[at].startswith("\n") and not shown.holds(END_OF_THINKING + line.partition(",")[0]):
            return END_OF_THINKING.join(parts[at:])
    return reply


def unscored(why: str, said: str = "") -> ReadVerdict:
    """A verdict with no value, which keeps `why` and what the judge `said`."""
    return ReadVerdict(None, raw=_kept(f"{why}: {said}" if said else f"{why}."))


@dataclass(frozen=True)
class _Reader:
    prompt: Prompt
    criterion: Criterion
    judged: JudgedText
    said: str

    def read(self) -> ReadVerdict:
        if self.prompt.verdict_pattern:
            return self.by_pattern()
        return self.from_json() if self.prompt.wants_json else self.from_words()

    def value(self, verdict: Any) -> float | None:
        return value_of(verdict, self.criterion, own_scale=bool(self.prompt.template))

    def by_pattern(self) -> ReadVerdict:
        pattern = compiled(self.prompt.verdict_pattern)
        stated = {
            Span(*found.span()): self.value(next(filter(None, found.groups()), found.group()))
            for found in islice(pattern.finditer(self.said), MAX_VERDICTS + 1)
        }
        return self.settled(stated)

    def from_words(self) -> ReadVerdict:
        """A verdict that is the first line, the last line, or the last sentence."""
        text = self.said
        lines = [(0, len(text.partition("\n")[0])), (text.rfind("\n") + 1, len(text))]
        found = [BARE.fullmatch(text, *line) for line in lines if line[1] - line[0] < 120]
        stated = {Span(*each.span()): self.value(each["word"]) for each in found if each}
        stated = {span: value for span, value in stated.items() if value is not None}
        if opening := self.criterion.kind == Criterion.Kind.BINARY and OPENING.match(text):
            stated.setdefault(Span(0, lines[0][1]), self.value(opening["word"]))
        if ending := CONCLUSION.search(text, max(len(text) - 200, 0)):
            stated.setdefault(Span(*ending.span()), self.value(ending[1]))
        return self.settled({span: value for span, value in stated.items() if value is not None})

    def settled(self, stated: dict[Span, float | None]) -> ReadVerdict:
        if len(stated) > MAX_VERDICTS:
            return unscored(NO_VERDICT, self.said)
        quoted = self.judged.quoted(self.said, sorted(stated, key=lambda span: span.start))
        values = {value for span, value in stated.items() if span not in quoted}
        if not values or None in values:
            return unscored(NO_VERDICT, self.said)
        if len(values) > 1:
            return unscored(CONTRADICTS, self.said)
        is_bare = "\n" not in self.said and len(self.said.split()) < 3
        return ReadVerdict(values.pop(), comment="" if is_bare else _kept(self.said))

    def from_json(self) -> ReadVerdict:
        found = list(_objects(self.said))
        spans = [span for span, each in found if self.verdicts([each])[0]]
        if len(spans) > MAX_VERDICTS:
            return unscored(NO_VERDICT, self.said)
        concluded = self.conclusions(self.said)
        quoted = self.judged.quoted(self.said, spans)
        if concluded:  # The judge's last word is in prose, so no planted object stands for it.
            quoted = [s for s in spans if self.judged.holds(self.said[s.start : s.end])]
        # Read again without them: unescaped, a quotation breaks the object that holds it.
        text = self.said
        for span in reversed(quoted):
            text = text[: span.start] + text[span.end :]
        objects = [each for _, each in (_objects(text) if quoted else found)]
        verdicts, holders = self.verdicts(objects)
        if not verdicts:
            return self.without_json(concluded if quoted else [])
        values = set(map(self.value, verdicts))
        if None in values:
            return unscored(NO_VERDICT, self.said)
        reasons = [r for holder in holders + objects for r in holder.at(*REASON_FIELDS)]
        reason = next((reason for reason in reasons if isinstance(reason, str)), "")
        restated = [verdict for holder in holders for verdict in holder.at(*VERDICT_FIELDS)]
        if self.criterion.kind == Criterion.Kind.SCALE:  # A flag or second score has its own scale.
            restated = []
        restated += self.conclusions(reason)
        if len((values | set(map(self.value, restated))) - {None}) > 1:
            return unscored(CONTRADICTS, self.said)
        return ReadVerdict(values.pop(), comment=_kept(reason))

    def without_json(self, concluded: list[str]) -> ReadVerdict:
        """The verdict of a reply that is nothing else, or that quotes one and then concludes."""
        bare = len(self.said) < 120 and BARE.fullmatch(self.said)
        value = next(
            (self.value(word) for word in concluded or ([bare["word"]] if bare else [])), None
        )
        if value is None or len(self.prompt.criteria) > 1:
            return unscored(NO_VERDICT, self.said)
        return ReadVerdict(value, comment=_kept(self.said) if concluded else "")

    def conclusions(self, text: str) -> list[str]:
        """The verdict with which the text ends, unless it ends by quoting one."""
        found = CONCLUSION.search(text, max(len(text) - 200, 0))
        if (
            not found
            or self.value(found[1]) is None
            or self.judged.quoted(text, [Span(*found.span())])
        ):
            return []
        return [found[1]]

    def verdicts(self, objects: list[Pairs]) -> tuple[list[Any], list[Pairs]]:
        """The criterion's verdicts, and the objects that may hold one."""
        *parents, field = self.prompt.path_to(self.criterion)
        found: list[Any] = list(objects)
        for name in parents:
            found = [child for o in found if isinstance(o, Pairs) for child in o.at(name)]
        holders = [holder for holder in found if isinstance(holder, Pairs)]
        if self.prompt.template:
            return [verdict for holder in holders for verdict in holder.at(field)], holders
        # Without enforced structure, models also drop the outer object or the inner one.
        holders += objects if len(self.prompt.criteria) == 1 else []
        verdicts = [verdict for holder in holders for verdict in holder.at(*VERDICT_FIELDS)]
        return verdicts + [bare for bare in found if not isinstance(bare, Pairs)], holders


def _objects(text: str) -> Iterator[tuple[Span, Pairs]]:
    """Every outermost JSON object in the text, whatever prose or fences stand around them."""
    decoder = json.JSONDecoder(object_pairs_hook=Pairs, strict=False)
    position, false_starts = 0, 0
    while (start := text.find("{", position)) >= 0 and false_starts < MAX_FALSE_STARTS:
        try:
            found, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            position, false_starts = start + 1, false_starts + 1
        else:
            yield Span(start, position), found


def _kept(text: str) -> str:
    return storable(text[:MAX_KEPT])
