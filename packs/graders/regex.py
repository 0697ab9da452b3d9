"""A pattern is found in the answer. It is the grader's `pattern`, or each case's own."""

from assay.tables import Table
from packs.graders.protocol import Grader, Row, Settings, compiled
from packs.pack import Pack, PackError


class Regex(Grader):
    keys = ("pattern", "negate")
    needs_expected = False

    def configure(self, settings: Settings, pack: Pack, table: Table) -> None:
        if bool(self.column) == bool(settings.text("pattern")):
            settings.refuse(
                "pattern", "given, or else a column of patterns as expected, but not both"
            )
        if not self.column:
            compiled(pattern := settings.values["pattern"])
            self.constant = pattern

    def flaw_in(self, expected: str) -> str:
        try:
            compiled(expected)
        except PackError as error:
            return str(error)
        return ""

    def example(self, row: Row) -> None:
        return None

    def passes(self, answer: str, expected: str) -> tuple[bool, str]:
        return compiled(expected).search(answer) is not None, answer
