"""Whether a dataset's graders can be believed: right answers pass, and other cases' do not."""

import random
from collections.abc import Iterator, Mapping, Sequence

from assay.tables.cells import quoted
from packs.dataset.format import Dataset
from packs.graders.protocol import Grader, Row
from packs.pack import PackError
from packs.validation import Findings, Remark

#: Above these shares of wrong answers passing, a grader is lenient, and then useless.
LENIENT, USELESS = 0.02, 0.5
MOST_TRIED = 5_000
NONSENSE = "zq xv jk"


def validate(dataset: Dataset) -> Findings:
    """Each grader's two controls, on every case or a seeded sample of `MOST_TRIED`."""
    numbers = random.Random(0).sample(range(len(dataset)), min(len(dataset), MOST_TRIED))
    rows = [dataset.row(number) for number in numbers]
    keys = [dataset.keys[number] for number in numbers]
    right: list[Remark] = []
    wrong: list[Remark] = []
    others = [Remark("warn", note) for note in dataset.table.notes]
    others += _blank(dataset)
    for grader in dataset.graders:
        others += _ungradable(dataset, grader)
        usable = {key: row for key, row in zip(keys, rows, strict=True) if not grader.fault(row)}
        try:
            right.append(_expected_pass(grader, usable))
            wrong += _shuffled_fail(grader, usable)
        except PackError as error:
            others.append(Remark("bad", f"The {grader.name} grader cannot run.", (str(error),)))
    if not dataset.graders:
        others.append(Remark("unknown", "There is no grader, so only people can score outputs."))
    return Findings(_verdict(wrong), _verdict(right), (*right, *wrong, *others))


def _verdict(findings: Sequence[Remark]) -> bool | None:
    tones = {finding.tone for finding in findings} - {"unknown"}
    return "bad" not in tones if tones else None


def _blank(dataset: Dataset) -> Iterator[Remark]:
    columns = [dataset.table.column(name).texts() for name in dataset.shown_columns]
    if blank := [at for at, cells in enumerate(zip(*columns, strict=True)) if not any(cells)]:
        row = dataset.table.columns[0].places[blank[0]]
        yield Remark(
            "bad" if len(blank) == len(dataset) else "warn",
            f"{len(blank):,} of {len(dataset):,} cases have nothing in the columns that a model is "
            f"shown, such as row {row}. Fill them in or delete them.",
        )


def _ungradable(dataset: Dataset, grader: Grader) -> Iterator[Remark]:
    if not grader.column:
        if flaw := grader.flaw_in(grader.constant):
            yield Remark("bad", f"The {grader.name} grader's value is no good.", (flaw,))
        return
    column = dataset.table.column(grader.column)
    faults = column.spread([grader.fault({grader.column: cell}) for cell in column.distinct])
    if found := [f"{key}: {why}" for key, why in zip(dataset.keys, faults, strict=True) if why]:
        has_flaws = any(cell and grader.flaw_in(cell.strip()) for cell in column.distinct)
        is_bad = has_flaws or len(found) == len(dataset)
        ending = "Correct or empty those cells." if has_flaws else "They will not count."
        yield Remark(
            "bad" if is_bad else "warn",
            f"The {grader.name} grader has no usable expected answer in {quoted(grader.column)} "
            f"for {len(found):,} of {len(dataset):,} cases, such as "
            f"{found[0].rpartition(': The ')[0]}. {ending}",
            tuple(found[:5]),
        )


def _expected_pass(grader: Grader, rows: Mapping[str, Row]) -> Remark:
    examples = {key: example for key, row in rows.items() if (example := grader.example(row))}
    if not examples:
        return Remark("unknown", f"No known answer shows that the {grader.name} grader can pass.")
    marks = grader.marks([(rows[key], example) for key, example in examples.items()])
    failed = [f"{k}: {m.why}" for k, m in zip(examples, marks, strict=True) if m.value != 1]
    if failed:
        share = f"{len(failed):,} of {len(marks):,}"
        return Remark(
            "bad", f"{share} expected answers fail the {grader.name} grader.", tuple(failed[:5])
        )
    return Remark("good", f"All {len(marks):,} expected answers pass the {grader.name} grader.")


def _shuffled_fail(grader: Grader, rows: Mapping[str, Row]) -> Iterator[Remark]:
    """Each case is given the next answer that differs from its own, or nonsense if none does."""
    if grader.marked_by:
        yield Remark("unknown", "Validation calls no model. Audit the judge against people.")
    if grader.marked_by or grader.negated or not rows:
        return
    given = _others([grader.example(row) or "" for row in rows.values()])
    marks = grader.marks(list(zip(rows.values(), given, strict=True)))
    passed = [
        f"{k}: {quoted(a)}" for k, a, m in zip(rows, given, marks, strict=True) if m.value == 1
    ]
    is_shuffled = given[0] != NONSENSE
    answers = f"{len(marks):,} {'shuffled' if is_shuffled else 'nonsense'} answers"
    if faults := [mark.why for mark in marks if mark.value is None]:
        sentence = f"The {grader.name} grader gives no verdict on {len(faults):,} of {answers}."
        advice = "Such replies would not count: have it fail them."
        yield Remark("warn", f"{sentence} {advice}", tuple(faults[:3]))
    if not passed:
        if len(faults) < len(marks):
            yield Remark("good", f"None of {answers} passes the {grader.name} grader.")
        return
    share = len(passed) / len(marks)
    sentence = f"{len(passed):,} of {answers} pass the {grader.name} grader."
    if share > USELESS and (is_shuffled or grader.column):
        yield Remark("bad", f"{sentence} A pass would show little.", tuple(passed[:5]))
    else:
        yield Remark("warn" if share > LENIENT else "good", sentence, tuple(passed[:5]))


def _others(answers: list[str]) -> list[str]:
    if len({answer.casefold() for answer in answers}) < 2:
        return [NONSENSE] * len(answers)
    others, upcoming, following = [], answers[0], answers[0]
    for answer in reversed(answers * 2):  # Twice round, so that the last ones have a next.
        if answer.casefold() != following.casefold():
            upcoming = following
        others.append(upcoming)
        following = answer
    return others[::-1][: len(answers)]
