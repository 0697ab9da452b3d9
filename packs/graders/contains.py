"""The answer holds the expected text."""

import re

from assay.tables import Table
from packs.graders.exact import Exact
from packs.graders.protocol import Settings
from packs.pack import Pack


class Contains(Exact):
    keys = (*Exact.keys, "whole_words")  # type: ignore[assignment]

    def configure(self, settings: Settings, pack: Pack, table: Table) -> None:
        super().configure(settings, pack, table)
        self.whole_words = settings.flag("whole_words")

    def passes(self, answer: str, expected: str) -> tuple[bool, str]:
        text, wanted = self.plain(answer), self.plain(expected)
        if self.whole_words:
            return bool(re.search(rf"(?<!\w){re.escape(wanted)}(?!\w)", text)), answer
        return wanted in text, answer
