"""A run whose systems go by letters until one is chosen, and the cases on which they differ."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, islice
from operator import itemgetter
from string import ascii_uppercase
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from assay.errors import InputError
from assay.hashes import digest
from assay_site.comparison.question import WINDOW
from assay_site.models import LogEntry
from assay_site.plurals import count
from packs.cases import chosen
from packs.kinds import kind_named
from packs.models import PackVersion, StoredPack
from rounds import grades
from rounds.batch.caps import Cap
from rounds.board import Mask
from rounds.decision import NONE
from rounds.finish import unseal
from rounds.models import Attempt, Document, Generation, Run
from rounds.outcomes import Outcome
from rounds.runs import (
    Terms,
    item_prefix,
    models_in,
    refuse_to_unblind,
    resume_run,
    start_run,
    systems_of,
)
from rounds.start import Sent
from rounds.systems import MOST_COLUMNS, Systems

#: A pack version's id, and the number of one of its cases.
Place = tuple[int, int]


@dataclass(frozen=True)
class OutputCell:
    """One output on the board. It holds no identity, so a template cannot leak one."""

    label: str
    text: str
    verdict: str
    tone: str
    is_code: bool = False


@dataclass(frozen=True)
class CaseRow:
    name: str
    asked: str
    expected: dict[str, str]
    cells: list[OutputCell]


def start_blind(
    version: PackVersion,
    models: Systems,
    terms: Terms,
    *,
    sent: Sent | None = None,
    cap: Cap | None = None,
    by: object = None,
) -> Run:
    """As `start_run`, but blind. Until its choice is made, the same request gives the same run.

    It reuses no output, as one that was seen by name would give its letter away.
    """
    systems = [*(sent or ()), *(systems_of(version, models) if models or not sent else ())]
    labels = lettered(systems)
    only = chosen(kind_named(version.kind).cases(version), (), terms.limit)
    plan = digest(["blind", version.hash, sorted(systems), terms.n, only, terms.max_tokens, sent])
    with transaction.atomic():
        StoredPack.objects.select_for_update().get(pk=version.pack_id)
        while same := Run.objects.filter(plan=plan).first():
            if same.is_blind:
                resume_run(same, cap or Cap())
                return same
            plan = digest(plan)
        run = start_run(version, models, replace(terms, fresh=True), sent=sent, cap=cap, by=by)
        run.plan, run.labels = plan, labels
        run.save(update_fields=["plan", "labels"])
        refuse_to_unblind(run, [version.pack_id], models_in(run))
        return run


def lettered(systems: Sequence[str]) -> dict[str, str]:
    """Each system under a letter, at random. Raises `InputError` if no board can hold them."""
    if not 2 <= len(systems) <= MOST_COLUMNS:
        raise InputError(
            f"A board compares from 2 to {MOST_COLUMNS} systems, and these models and prompts make "
            f"{len(systems)}. Name others, or measure them in a run that is not blind."
        )
    shuffled = secrets.SystemRandom().sample(systems, len(systems))
    return dict(zip(ascii_uppercase, shuffled, strict=False))


def differences(run: Run, start: int = 0) -> dict[str, Any]:
    """Each letter's marks, and a window on the cases that differ: by grade, or else by text."""
    letters = {system: label for label, system in run.labels.items()}
    marks = {label: [0, 0] for label in sorted(run.labels)}
    by_grade, by_text, cases = [], [], 0
    for place, group in groupby(_outputs(run), itemgetter(0)):
        values: dict[str, list[float]] = {}
        texts, cases = set(), cases + 1
        for _, system, value, text in group:
            texts.add(text)
            if value is not None:
                values.setdefault(label := letters[system], []).append(value)
                marks[label][0] += value == 1
                marks[label][1] += 1
        if len({round(sum(own) / len(own), 9) for own in values.values()}) > 1:
            by_grade.append(place)
        elif len(texts) > 1:
            by_text.append(place)
    differing = by_grade or by_text
    whole = count(cases, "case" if run.generations.exists() else "task")
    if by_grade:
        sentence = f"The systems' grades differ on {len(by_grade):,} of {whole}."
    elif by_text:
        sentence = f"No grade differs. The words differ on {len(by_text):,} of {whole}."
    else:
        sentence = f"The systems differ on none of {whole}."
    dropped = {letters[system] for system in run.suite.get("dropped", ())}
    return {
        "sentence": sentence,
        "marks": [
            {"label": label, "passed": passed, "graded": n, "dropped": label in dropped}
            for label, (passed, n) in marks.items()
        ],
        "differing": len(differing),
        "places": differing[start : start + WINDOW],
    }


def _outputs(run: Run) -> Iterator[tuple[Place, str, float | None, object]]:
    """Each output's place, system, value and content, with those of one place together."""
    for version in run.versions:
        outputs = _documents(run, version).only("number", "model", "prompt", "value", "text")
        for d in outputs.order_by("number").iterator():
            yield (version.pk, d.number), d.system, d.value, d.text
        for a in _attempts(run, version):
            value = float(a.outcome == Outcome.PASS) if a.is_judged else None
            yield (version.pk, 0), a.system, value, bytes(a.artefact or b"")


def _documents(run: Run, version: PackVersion) -> QuerySet[Document]:
    return Document.objects.filter(generation__in=run.generations.filter(round__version=version))


def _attempts(run: Run, version: PackVersion) -> QuerySet[Attempt]:
    attempts = Attempt.objects.filter(round__runs=run, round__version=version)
    return attempts.defer("check_result").order_by("round__created")


def first_places(run: Run, most: int) -> list[Place]:
    """Its first cases, whether or not the systems differ on them."""
    return [place for place, _ in islice(groupby(_outputs(run), itemgetter(0)), most)]


def board_rows(run: Run, places: Sequence[Place]) -> list[CaseRow]:
    """These cases with every output, in which the names of models and vendors are hidden."""
    letters, names = {system: label for label, system in run.labels.items()}, Mask(models_in(run))
    rows = []
    for version in run.versions:
        if not (numbers := [number for pk, number in places if pk == version.pk]):
            continue
        if kind_named(version.kind).in_workspace:
            mask = names.sparing(partial(getattr, version.load(), "case_text"))
            attempts = sorted(_attempts(run, version), key=lambda a: letters[a.system])
            cells = [_attempt_cell(letters[a.system], a, mask) for a in attempts]
            rows.append(CaseRow(version.name, version.summary, {}, cells))
            continue
        cases = kind_named(version.kind).cases(version)
        found = _documents(run, version).filter(number__in=numbers)
        outputs = sorted(found, key=lambda d: (d.number, letters[d.system], d.repeat))
        for number, group in groupby(outputs, lambda output: output.number):
            own, asked, expected = list(group), cases.asked(number), cases.expected(number)
            mask = names.sparing(" ".join([asked, *expected.values()]).strip)
            cells = [
                OutputCell(letters[d.system], mask(d.text), grades.verdict(d), grades.tone(d))
                for d in own
            ]
            rows.append(
                CaseRow(item_prefix(run, version) + own[0].name, asked, dict(expected), cells)
            )
    return rows


def _attempt_cell(label: str, attempt: Attempt, mask: Mask) -> OutputCell:
    if not attempt.is_judged:
        return OutputCell(label, "", "Not counted", "unknown")
    diff = mask("".join(change.diff() for change in attempt.changes or ()))
    tone = "good" if attempt.outcome == Outcome.PASS else "bad"
    return OutputCell(label, diff, Outcome(attempt.outcome).label, tone, is_code=True)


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
            unseal(run)
            if not (run.suite and run.suite["terms"]["fresh"]):  # Later runs may reuse its answers.
                Generation.objects.filter(round__runs=run).update(plan=run.plan)
    run.refresh_from_db()
    if run.choice != choice:
        raise InputError(f"{str(run).capitalize()} is over, and that is final. {run.decision}")
