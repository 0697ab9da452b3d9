"""A dataset pack: one case for each row of a table, asked with each prompt and then graded."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from assay.errors import InputError
from assay.hashes import digest
from packs.cases import Case, Cases, Prompt
from packs.dataset import grades
from packs.dataset.format import Dataset, data_file, dataset_of
from packs.dataset.validation import validate
from packs.graders import grader_settings
from packs.kinds import Graded, PackKind
from packs.pack import Pack, PackError
from packs.validation import Findings

if TYPE_CHECKING:
    from packs.models import Corpus, PackVersion


class DatasetKind(PackKind):
    has_check = True
    command = "eval"

    def verify(self, pack: Pack, where: str) -> None:
        try:
            dataset_of(pack)
        except InputError as error:
            place = f"{where.rstrip('/')}: " if where else ""
            raise PackError(*(f"{place}{fault}" for fault in error.faults)) from None

    def cases(self, version: "PackVersion", corpus: "Corpus | None" = None) -> Cases:
        return Rows(dataset_of(version.load()))

    def grade(self, pack: Pack, replies: Sequence[tuple[Case, str]]) -> Sequence[Graded]:
        texts = [(case.data, grades.said(reply)) for case, reply in replies]
        marks = [(grader, grader.grade(texts)) for grader in dataset_of(pack).graders]
        return [
            Graded(text, *grades.combined([grades.entry(grader, own[at]) for grader, own in marks]))
            for at, (_, text) in enumerate(texts)
        ]

    def marked_by(self, pack: Pack) -> Sequence[str]:
        return sorted({grader.marked_by for grader in dataset_of(pack).graders} - {""})

    def validate(self, pack: Pack) -> tuple[Findings, str]:
        dataset = dataset_of(pack)
        sandbox = max((grader.sandbox for grader in dataset.graders), default="")
        return validate(dataset), sandbox

    def named_paths(self, pack: Pack) -> Sequence[str]:
        named = [
            each.get(k) for each in grader_settings(pack) for k in ("file", "schema", "rubric")
        ]
        files = [posixpath.normpath(n) for n in named if isinstance(n, str) and len(n.split()) == 1]
        return [data_file(pack), *files]


class Rows(Cases):
    """A dataset as cases, each made when it is read. Its number is its row's, from 0."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.prompt_names = dataset, list(dataset.prompts)
        self.prompt_hash = digest([vars(template) for template in dataset.prompts.values()])

    def numbers(self, name: str = "") -> list[int]:
        return [number for number, key in enumerate(self.dataset.keys) if name in ("", key)]

    def asked(self, number: int) -> str:
        return self.dataset.asked(number)

    def expected(self, number: int) -> dict[str, str]:
        return self.dataset.expected(number)

    def read(self, numbers: Sequence[int]) -> Iterator[Case]:
        dataset = self.dataset
        for number in numbers:
            row, key = dataset.row(number), dataset.keys[number]
            prompts = {
                name: Prompt(
                    template.messages(row),
                    template.settings,
                    inputs={column: row[column] for column in template.columns},
                    twin=dataset.twins.get((number, name), 0),
                )
                for name, template in dataset.prompts.items()
            }
            yield Case(number, key, key, dataset.groups[number], prompts, data=row)


KIND = DatasetKind()
