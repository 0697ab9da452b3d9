"""A run whose systems go by letters until one is chosen, and the cases on which they differ."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from string import ascii_uppercase
from typing import Any

from django.db import transaction
from django.utils import timezone

from assay.errors import InputError
from assay.hashes import digest
from assay_site.comparison.question import WINDOW
from assay_site.models import LogEntry
from assay_site.plurals import count
from packs.kinds import kind_named
from packs.models import PackVersion
from rounds import grades
from rounds.board import Mask
from rounds.decision import NONE
from rounds.models import Document, Round, Run
from rounds.runs import start_run, systems_of
from rounds.start import Sent
from rounds.systems import MOST_COLUMNS, Systems


@dataclass(frozen=True)
class Cell:
    """One output on the board. It holds no identity, so a template cannot leak one."""

    label: str
    text: str
    verdict: str
    tone: str


@dataclass(frozen=True)
class Row:
    name: str
    asked: str
    expected: dict[str, str]
    cells: list[Cell]


def start_blind(
    version: PackVersion,
    models: Systems,
    n: int | None = None,
    *,
    sent: Sent | None = None,
    by: object = None,
    **options: Any,
) -> Run:
    """As `start_run`, but blind. Until its choice is made, the same request gives the same run."""
    systems = [*(sent or ()), *(systems_of(version, models) if models or not sent else ())]
    if not 2 <= len(systems) <= MOST_COLUMNS:
        raise InputError(
            f"A board compares from 2 to {MOST_COLUMNS} systems, and these models and prompts make "
            f"{len(systems)}. Name others, or measure them with `assay eval`."
        )
    holder = partial(_blind_run, systems)
    return start_run([version], models, n, sent=sent, by=by, holder=holder, **options)


def _blind_run(systems: list[str], rounds: Sequence[Round], by: object) -> Run:
    secrets.SystemRandom().shuffle(systems)
    decided = rounds[0].runs.exclude(revealed_at=None).count()
    run, is_new = Run.objects.get_or_create(
        plan=digest(["blind", decided, sorted(str(round_.pk) for round_ in rounds)]),
        defaults={
            "labels": dict(zip(ascii_uppercase, systems, strict=False)),
            "started_by": str(by or ""),
        },
    )
    if is_new:
        run.rounds.set(rounds)
    return run


def differences(run: Run, start: int = 0) -> dict[str, Any]:
    """Each letter's marks, and a window on the cases that differ: by grade, or else by text."""
    letters = {system: label for label, system in run.labels.items()}
    outputs = Document.objects.filter(generation__in=run.generations).order_by("number")
    outputs = outputs.only("number", "model", "prompt", "value", "text")
    marks = {label: [0, 0] for label in sorted(run.labels)}
    by_grade, by_text, cases = [], [], 0
    for number, group in groupby(outputs.iterator(), lambda output: output.number):
        values: dict[str, list[float]] = {}
        texts, cases = set(), cases + 1
        for output in group:
            texts.add(output.text)
            if output.value is not None:
                values.setdefault(label := letters[output.system], []).append(output.value)
                marks[label][0] += output.value == 1
                marks[label][1] += 1
        if len({round(sum(own) / len(own), 9) for own in values.values()}) > 1:
            by_grade.append(number)
        elif len(texts) > 1:
            by_text.append(number)
    differing = by_grade or by_text
    if by_grade:
        sentence = f"The systems' grades differ on {len(by_grade):,} of {count(cases, 'case')}."
    elif by_text:
        sentence = (
            f"No grade differs. The words differ on {len(by_text):,} of {count(cases, 'case')}."
        )
    else:
        sentence = f"The systems differ on none of {count(cases, 'case')}."
    return {
        "sentence": sentence,
        "marks": [{"label": label, "passed": p, "graded": n} for label, (p, n) in marks.items()],
        "differing": len(differing),
        "numbers": differing[start : start + WINDOW],
    }


def board_rows(run: Run, numbers: Sequence[int]) -> list[Row]:
    """These cases with every output, in which the names of models and vendors are hidden."""
    version = run.rounds.earliest("created").version
    cases = kind_named(version.kind).cases(version)
    letters = {system: label for label, system in run.labels.items()}
    names = Mask(model for job in run.generations for model in job.writers)
    found = Document.objects.filter(generation__in=run.generations, number__in=numbers)
    outputs = sorted(found, key=lambda d: (d.number, letters[d.system], d.repeat))
    rows = []
    for number, group in groupby(outputs, lambda output: output.number):
        own, asked, expected = list(group), cases.asked(number), cases.expected(number)
        mask = names.sparing(" ".join([asked, *expected.values()]).strip)
        cells = [
            Cell(letters[d.system], mask(d.text), grades.verdict(d), grades.tone(d)) for d in own
        ]
        rows.append(Row(own[0].name, asked, dict(expected), cells))
    return rows


def choose(run: Run, label: str, *, by: object = None) -> None:
    """Choose a system by its letter, or "none", and reveal who was who. The choice is final."""
    choice = label.strip().upper().removeprefix("SYSTEM").strip()
    if not run.labels:
        raise InputError(f"{str(run).capitalize()} was never blind, so it has no choice to make.")
    if not run.has_ended:
        raise InputError(f"{str(run).capitalize()} is still running. Wait for it to end.")
    if choice not in (*run.labels, NONE.upper()):
        options = " or ".join([*sorted(run.labels), NONE])
        raise InputError(f"There is no system {label[:20]!r}. Choose {options}.")
    choice = "" if choice == NONE.upper() else choice
    with transaction.atomic():
        waiting = Run.objects.blind().filter(pk=run.pk)
        if waiting.update(choice=choice, revealed_at=timezone.now()):
            LogEntry.record(by, f"chose {choice or 'no system'} in", run)
    run.refresh_from_db()
    if run.choice != choice:
        raise InputError(f"{str(run).capitalize()} is over, and that is final. {run.decision}")
