"""A dataset pack: one case for each row of a table, asked with each prompt and then graded."""

import posixpath
from collections.abc import Sequence
from typing import TYPE_CHECKING

from assay.errors import InputError
from packs.cases import Case, Cases
from packs.dataset import grades
from packs.dataset.format import data_file, dataset_of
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
        return dataset_of(version.load())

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


KIND = DatasetKind()
