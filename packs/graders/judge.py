"""A model says whether the answer meets a rubric. `rating.judges.grader` asks it."""

from collections.abc import Sequence

from assay.tables import Table
from packs.graders.protocol import Grader, Mark, Row, Settings
from packs.pack import Pack, text_of

WAITING = "The judge has not answered yet."


class JudgeGrader(Grader):
    """It sees the expected answer if `expected` names a column."""

    keys = ("model", "rubric", "max_tokens")
    needs_expected = False
    marked_by = "rating.judges.grader"

    def configure(self, settings: Settings, pack: Pack, table: Table) -> None:
        #: Empty for the first of the default models.
        self.model = settings.text("model")
        self.max_tokens = settings.whole("max_tokens", 4_000, most=1_000_000)
        self.rubric = settings.text("rubric", None)
        if self.rubric.endswith((".md", ".txt")) and " " not in self.rubric:
            self.rubric = text_of(pack.files, self.rubric, "", "the judge's rubric").strip()

    def example(self, row: Row) -> None:
        return None

    def marks(self, answers: Sequence[tuple[Row, str]]) -> list[Mark]:
        return [Mark(None, WAITING) for _ in answers]
