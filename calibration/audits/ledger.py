"""A judge's ledger: what the stored data shows, then what people have entered."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from django.db import transaction

from assay import obligations
from assay.controls import Control, Controls
from assay.errors import InputError
from assay.obligations import Ledger, State
from assay.results import Estimate, Verdict, estimate_from_json
from assay.rulings import Ruling
from assay.tables.cells import storable
from assay_site.models import LogEntry
from calibration.audits import evidence, pack_controls
from calibration.models import LedgerEntry
from rating.models import Criterion, Rater, Study

MAX_NOTE = 2_000
COMMAND_LINE = "the command line"


def enter(
    study: Study,
    judge: Rater | None,
    obligation: str,
    state: str,
    note: str,
    by: object = None,
    criterion: Criterion | None = None,
) -> None:
    """Discharge, waive or fail an obligation, and log who did.

    With no `judge` it holds for every judge, and with no `criterion` on every criterion.
    """
    entry = Ledger().record(obligation, state, _kept(note)).entries[0]
    title = obligations.get(obligation).title.lower()
    whom = f"{judge or 'every judge'} on {criterion or 'every criterion'}"
    with transaction.atomic():
        LedgerEntry.objects.create(
            study=study,
            judge=judge,
            criterion=criterion,
            obligation=entry.obligation,
            state=entry.state,
            note=entry.note,
            author=str(by or COMMAND_LINE),
        )
        LogEntry.record(by, f"{state} “{title}” for {whom} in", study, entry.note)


def withdraw(study: Study, number: int, reason: str, by: object = None) -> None:
    """Stop an entry from counting. It stays on show, with the reason."""
    if not (reason := _kept(reason).strip()):
        raise InputError("Say why the entry no longer holds.")
    entries = LedgerEntry.objects.filter(study=study, pk=number)
    with transaction.atomic():
        if (entry := entries.first()) is None:
            raise InputError(f"{study} has no entry {number}. `assay obligations` lists them.")
        if entries.filter(withdrawal="").update(withdrawal=f"{reason} ({by or COMMAND_LINE})"):
            LogEntry.record(by, f"withdrew the entry “{entry}” in", study, reason)


def _kept(note: str) -> str:
    if len(note.strip()) > MAX_NOTE:
        raise InputError(f"The note is too long. Keep it to {MAX_NOTE:,} characters.")
    return storable(note)


class JudgeLedger(Ledger):
    """It does not pass while the audit that it rests on is undecided or has lapsed."""

    lapsed = ""

    def verdict(self) -> Ruling:
        ruling, audit = super().verdict(), self.entry("grader_agreement")
        if ruling.ok and (self.lapsed or audit.state == State.OUTSTANDING):
            words = f"The number still owes a passing audit. {self.lapsed or audit.note}"
            return Ruling(Verdict.PROVISIONAL, words, ruling.lines)
        return ruling


class Books:
    """The controls and ledgers of one calibration's rows."""

    def __init__(self, study: Study, calibration: Mapping[str, Any]) -> None:
        self.study, self.calibration = study, calibration

    @cached_property
    def entries(self) -> list[LedgerEntry]:
        entries = LedgerEntry.objects.filter(study=self.study).select_related("criterion", "judge")
        return list(entries.order_by("pk"))

    def entries_of(self, row: Mapping[str, Any]) -> list[LedgerEntry]:
        """Those that speak of this judge on this criterion, withdrawn ones too."""
        return [
            entry
            for entry in self.entries
            if entry.judge_id in (None, row["judge_id"])
            and (entry.criterion is None or entry.criterion.name == row["criterion"])
        ]

    def objection(self, row: Mapping[str, Any]) -> tuple[str, str] | None:
        """A failure that the audit cannot see in the ratings: what failed, and the evidence."""
        for entry in self.entries_of(row):
            if entry.state == State.FAILED and not entry.withdrawal:
                return obligations.get(entry.obligation).title, f"{entry.note} ({entry.author})"
        for control in self._validation if row["kind"] == Rater.Kind.CHECK else ():
            if control.verdict == Verdict.FAIL:
                return f"{control.kind.capitalize()} control", control.explanation
        return None

    @cached_property
    def _validation(self) -> list[Control]:
        pack = self.study.pack
        return list(pack_controls.controls_of(pack.current)) if pack and pack.current else []

    @cached_property
    def _fixed_first(self) -> set[int]:
        """The judges that Assay ran and that existed before any person joined."""
        people = self.study.raters.filter(kind=Rater.Kind.HUMAN).order_by("created")
        judges = self.study.raters.exclude(identity="")
        earlier = judges.filter(created__lt=people.values("created")[:1])
        return set(earlier.values_list("pk", flat=True))

    def controls(self, row: Mapping[str, Any]) -> Controls:
        """The hidden check has its pack's validation as well."""
        run = Controls(map(Control.from_json, row["controls"]["controls"]))
        if row["kind"] != Rater.Kind.CHECK or not self._validation:
            return run
        return Controls([*self._validation, *(c for c in run if c.verdict != Verdict.CANNOT_CHECK)])

    def ledger(self, row: Mapping[str, Any]) -> Ledger:
        kappa, run = estimate_from_json(row["kappa"]), self.controls(row)
        ledger = JudgeLedger(
            f"{row['label']} on {row['criterion']}",
            score=kappa if isinstance(kappa, Estimate) else None,
            thresholds=self.calibration["thresholds"],
        )
        ledger.lapsed = row["lapsed"]
        found = row["evidence"] | {
            "holdout": self._holdout(row),
            "provenance": self._provenance(row),
            "negative_control": evidence.from_controls(c for c in run if c.kind != "positive"),
            "positive_control": evidence.from_controls(c for c in run if c.kind == "positive"),
        }
        for name, (state, note) in found.items():
            if row["lapsed"] and state == State.DISCHARGED and name != "provenance":
                state, note = State.OUTSTANDING, f"The audit has lapsed. {row['lapsed']}"
            ledger.record(name, state, note)
        for entry in self.entries_of(row):
            if not entry.withdrawal:
                ledger.record(entry.obligation, entry.state, f"{entry.note} ({entry.author})")
        return ledger

    def _holdout(self, row: Mapping[str, Any]) -> evidence.Said:
        if row["held_out"]["look"]:
            return State.DISCHARGED, row["held_out"]["note"]
        if row["judge_id"] in self._fixed_first:
            return State.DISCHARGED, "The judge's prompt was fixed before any person rated here."
        return State.OUTSTANDING, "Nothing stored shows that it was not tuned on these labels."

    def _provenance(self, row: Mapping[str, Any]) -> evidence.Said:
        stamps = self.calibration["stamps"]
        data = f"rubric version {stamps['rubric_version']}, data {stamps['data_hash'][:12]}."
        if not row["imported"]:
            return State.DISCHARGED, f"{row['model']}, prompt {row['prompt_hash'][:12]}, {data}"
        if row["kind"] == Rater.Kind.CHECK and self.study.pack:
            return State.DISCHARGED, f"The hidden check of {self.study.pack}, {data}"
        return State.OUTSTANDING, "Its ratings were imported, with no exact model or prompt."

    def completed(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """The row as a command or a report gives it."""
        rest = {name: value for name, value in row.items() if name != "evidence"}
        return rest | {
            "controls": self.controls(row).as_json(),
            "ledger": self.ledger(row).as_json(),
        }
