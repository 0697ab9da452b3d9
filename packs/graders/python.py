"""The pack's own function marks the answer, in the sandbox."""

import json
from collections.abc import Sequence
from pathlib import Path

from assay.tables import Table
from assay.tables.cells import storable
from packs.graders.protocol import Grader, Mark, Row, Settings
from packs.pack import Pack, PackError, require_python
from packs.sandbox import Limits, SandboxError, SandboxJob, choose_sandbox, runtime
from packs.tree import scratch_folder, write_tree

RUNNER = Path(__file__).with_name("python_runner.py")
START_SECONDS = 30


class PythonFunction(Grader):
    keys = ("file", "function", "seconds")
    needs_expected = False

    def configure(self, settings: Settings, pack: Pack, table: Table) -> None:
        self.file = settings.text("file", "grader.py")
        self.function = settings.text("function", "grade")
        self.seconds = settings.number("seconds", 10, most=600)
        require_python(pack.files, self.file, "", f"the function {self.function}")
        self.files = {path: file for path, file in pack.files.items() if path != table.name}

    @property
    def sandbox(self) -> str:  # type: ignore[override]
        return choose_sandbox().name

    def marks(self, answers: Sequence[tuple[Row, str]]) -> list[Mark]:
        marks: list[Mark] = []
        while len(marks) < len(answers):
            marks += self._until_it_ends(answers[len(marks) :])
        return marks

    def _until_it_ends(self, answers: Sequence[tuple[Row, str]]) -> list[Mark]:
        """One process marks them all, unless an answer takes it down. That one does not count."""
        with scratch_folder() as folder, scratch_folder() as scratch:
            write_tree(self.files, folder)
            asked, told = scratch / "answers.json", scratch / "marks.jsonl"
            asked.write_text(json.dumps([[dict(row), answer] for row, answer in answers]))
            program = [runtime.interpreter(), "-c", RUNNER.read_text(), self.file, self.function]
            limits = Limits(seconds=START_SECONDS + self.seconds * len(answers), memory=2**30)
            job = SandboxJob(
                [*program, str(self.seconds), str(asked), str(told)], folder, scratch, limits
            )
            try:
                done = choose_sandbox().run(job)
            except SandboxError as error:
                raise PackError(f"The Python grader could not be run: {error}") from None
            last_words = done.output.strip().rpartition("\n")[2][:300]
            if told.is_symlink() or not told.is_file():
                raise PackError(f"{self.file} gives no function {self.function}: {last_words}")
            lines = told.read_text(errors="replace").split("\n")[:-1][: len(answers)]
        marks = list(map(_mark, lines))
        if len(marks) < len(answers):
            cause = f"it ran out of {done.breach}" if done.breach else last_words or "it exited"
            if "Timeout (" in done.output:
                cause = f"it took more than {self.seconds:g} s"
            marks.append(Mark(None, f"The grader failed: {cause}."))
        return marks


def _mark(line: str) -> Mark:
    try:
        value, why = json.loads(line)
        if value is None or 0 <= value <= 1:
            return Mark(None if value is None else float(value), storable(why))
    except (ValueError, TypeError, AttributeError):
        pass
    return Mark(None, "The grader failed: it returned neither a truth nor a number from 0 to 1.")
