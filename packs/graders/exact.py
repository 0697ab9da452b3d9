"""The answer is the expected text."""

import unicodedata

from assay.tables import Table
from packs.graders.protocol import Grader, Settings
from packs.pack import Pack


class Exact(Grader):
    keys = ("value", "negate", "case_sensitive")

    def configure(self, settings: Settings, pack: Pack, table: Table) -> None:
        self.case_sensitive = settings.flag("case_sensitive")

    def plain(self, text: str) -> str:
        """Texts that differ only in white space, or in how an accent is stored, are the same."""
        text = " ".join(unicodedata.normalize("NFC", text).split())
        return text if self.case_sensitive else text.casefold()

    def passes(self, answer: str, expected: str) -> tuple[bool, str]:
        return self.plain(answer) == self.plain(expected), answer
