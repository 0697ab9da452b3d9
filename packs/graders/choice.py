"""The answer names the expected one of a few labels, and no other."""

import re

from assay.tables import Table
from assay.tables.cells import quoted
from packs.graders.protocol import Grader, Settings, Unreadable
from packs.pack import Pack

MOST_CHOICES = 500
DRESSING = " \t\r\n.!*_`\"'“”‘’()[]{}"
LEAD_IN = (
    r"\b(?:answer|choice|option|label|category)(?:\W{0,3} is\b:?|\W{0,2}[:=])[\s*_`\"'(\[]{0,9}"
)


class Choice(Grader):
    keys = ("value", "choices")

    def configure(self, settings: Settings, pack: Pack, table: Table) -> None:
        cells = table.column(self.column).distinct if self.column else []
        names = settings.texts("choices") or cells
        self.choices = {_plain(name): name.strip() for name in names if _plain(name)}
        if not 1 <= len(self.choices) <= MOST_CHOICES:
            settings.refuse("choices", f"a list of up to {MOST_CHOICES} labels")
        # A lone letter is a label only as a capital: "a" is a word.
        spellings = [
            f"(?-i:{re.escape(name.upper())})" if len(name) == 1 else re.escape(name)
            for name in sorted(self.choices, key=len, reverse=True)
        ]
        label = rf"(?<![\w-])({'|'.join(spellings)})(?![\w'-])"
        self.stated = re.compile(rf"{LEAD_IN}{label}(?!\W{{0,3}}(?:or|and)\b|/)", re.I)
        self.opening = re.compile(rf"[*_`\"'(\[]*{label}[*_`\"']*(?:[).:\]][*_]*\s|\n)", re.I)
        self.named = re.compile(
            rf"(?<!not )(?<!n't )(?!(?-i:[AI] (?!(?:or|and|is) )[a-z])){label}", re.I
        )

    def flaw_in(self, expected: str) -> str:
        if _plain(expected) in self.choices:
            return ""
        return f"The expected answer {quoted(expected)} is not one of the choices."

    def passes(self, answer: str, expected: str) -> tuple[bool, str]:
        chosen = self._chosen(answer)
        return chosen == _plain(expected), self.choices.get(chosen, chosen)

    def _chosen(self, answer: str) -> str:
        if _plain(answer) in self.choices:
            return _plain(answer)
        if stated := self.stated.findall(answer):
            return _plain(stated[-1])
        named = set(map(_plain, self.named.findall(answer)))
        # A list of the options opens with a label too, but so do its other lines.
        openings = [self.opening.match(f"{line}\n") for line in answer.split("\n")]
        lines = [found[1] for found in openings if found]
        if openings[0] and len(set(lines)) == 1:
            return _plain(lines[0])
        if len(named) != 1:
            raise Unreadable(f"the reply names {'several' if named else 'none'} of the choices")
        return named.pop()


def _plain(text: str) -> str:
    return " ".join(text.strip(DRESSING).lower().split())
