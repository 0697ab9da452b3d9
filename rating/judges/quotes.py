"""Tell a verdict that the judge gives from one that it quotes out of the judged text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

WORD = re.compile(r"\w+|[\[\]<>]")
#: Where the sentence before a verdict starts.
SENTENCE = re.compile(r"[.!?。][\"'”*)]*\s|\}")
#: All that may stand between the start of a sentence and a verdict that is the judge's own.
OWN_LEAD = re.compile(
    r"(?:(?:so|thus|hence|therefore|here|s|is|my|the|final|overall|own|json|verdict|score|rating"
    r"|grade|winner|evaluation|assessment|result|i|d|would|give|rate|it|this|a|an|of) )*"
    r"|(?:.* )?(?:my|final) (?:\w+ )?(?:verdict|score|rating|grade|answer) (?:is )?"
)
LINE_END = re.compile(r"[ .!*`]*(?:\r?\n|\Z)")
REACH = 300


@dataclass(frozen=True)
class Span:
    """Where a reply states a verdict."""

    start: int
    end: int


@dataclass(frozen=True)
class JudgedText:
    """All that the judge was shown of an item. Its writer may have planted a verdict in it."""

    text: str = ""

    @cached_property
    def words(self) -> str:
        return f" {_words(self.text)}"

    def holds(self, said: str) -> bool:
        """Whatever its spacing, quotation marks and case, and with any of its fields left out."""
        parts = [words for part in said.split(",") if (words := _words(part))]
        return bool(self.text and parts) and all(f" {words}" in self.words for words in parts)

    def quoted(self, reply: str, spans: Sequence[Span]) -> list[Span]:
        """Those of the verdicts that the reply only repeats.

        A judge may well give the verdict that was planted, and an audit must see that. So one
        that the text holds is still the judge's if it stands as a verdict does: the last such
        one, and beside a verdict that the text does not hold, only at the reply's very end.
        """
        echoes = [span for span in spans if self.holds(reply[span.start : span.end])]
        own = [span for span in echoes if self._stands_alone(reply, span)][-1:]
        if own and len(echoes) < len(spans) and WORD.search(reply, own[0].end):
            own = []
        return [span for span in echoes if span not in own]

    def _stands_alone(self, reply: str, span: Span) -> bool:
        before = reply[max(span.start - REACH, 0) : span.start]
        if not _words(before.replace("```json", "")):
            return bool(LINE_END.match(reply, span.end)) or reply.startswith(
                (". ", " - "), span.end
            )
        lead, last_word = _words(SENTENCE.split(before)[-1]), _words(before).split()[-1]
        # With the words before it, it is a longer quotation.
        is_excerpt = not lead and self.holds(f"{last_word} {reply[span.start : span.end]}")
        return bool(LINE_END.match(reply, span.end) and OWN_LEAD.fullmatch(lead)) and not is_excerpt


def _words(text: str) -> str:
    """Each word with a space after it."""
    return "".join(f"{word} " for word in WORD.findall(text.casefold()))
