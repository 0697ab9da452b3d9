"""A pack kind in one module: each line of cases.txt is `question=answer`."""

from packs.cases import Case, ListedCases, Prompt
from packs.kinds import Graded, PackKind
from packs.pack import text_of


class Quiz(PackKind):
    command = "quiz"

    def verify(self, pack, where):
        text_of(pack.files, "cases.txt", where, "the questions")

    def cases(self, version, corpus=None):
        pack = version.load()
        rows = [line.split("=") for line in pack.files["cases.txt"].text.split()]
        return ListedCases(
            [
                Case(number, asked, asked, asked[0], _prompts(pack, asked), data=answer)
                for number, (asked, answer) in enumerate(rows)
            ]
        )

    def grade(self, pack, replies):
        return [Graded(text, float(text == case.data)) for case, text in replies]


def _prompts(pack, asked):
    return {
        name: Prompt([{"role": "user", "content": asked}], settings)
        for name, settings in pack.settings.get("prompts", {"": {}}).items()
    }


KIND = Quiz()
