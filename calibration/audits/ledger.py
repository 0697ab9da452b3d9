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
from assay.tables.cells import storable
from assay_site.models import LogEntry
from calibration.audits import evidence, packs
from calibration.models import LedgerEntry
from rating.models import Rater, Study

MAX_NOTE = 2_000


def enter(
    study: Study, judge: Rater | None, obligation: str, state: str, note: str, by: object = None
) -> None:
    """Discharge, waive or fail an obligation, for one judge or for all, and log who did."""
    entry = Ledger().record(obligation, state, storable(note)).entries[0]
    if len(entry.note) > MAX_NOTE:
        raise InputError(f"The note is too long. Keep it to {MAX_NOTE:,} characters.")
    title = obligations.get(obligation).title.lower()
    with transaction.atomic():
        LedgerEntry.objects.create(
            study=study,
            judge=judge,
            obligation=entry.obligation,
            state=entry.state,
            note=entry.note,
            author=str(by or "the command line"),
        )
        LogEntry.record(by, f"{state} “{title}” for {judge or 'every judge'} in", study, entry.note)


class Books:
    """The controls and ledgers of one calibration's rows."""

    def __init__(self, study: Study, calibration: Mapping[str, Any]) -> None:
        self.study, self.calibration = study, calibration

    @cached_property
    def entries(self) -> list[LedgerEntry]:
        return list(LedgerEntry.objects.filter(study=self.study).order_by("pk"))

    @cached_property
    def _validation(self) -> list[Control]:
        pack = self.study.pack
        return list(packs.controls_of(pack.current)) if pack and pack.current else []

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
        ledger = Ledger(
            f"{row['label']} on {row['criterion']}",
            score=kappa if isinstance(kappa, Estimate) else None,
            thresholds=self.calibration["thresholds"],
        )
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
        for entry in self.entries:
            if entry.judge_id in (None, row["judge_id"]):
                ledger.record(entry.obligation, entry.state, f"{entry.note} ({entry.author})")
        return ledger

    def _holdout(self, row: Mapping[str, Any]) -> evidence.Said:
        if row["judge_id"] in self._fixed_first:
            return State.DISCHARGED, "The judge's prompt was fixed before any person rated here."
        return State.OUTSTANDING, "Nothing stored shows that it was not tuned on these labels."

    def _provenance(self, row: Mapping[str, Any]) -> evidence.Said:
        stamps = self.calibration["stamps"]
        data = f"rubric version {stamps['rubric_version']}, data {stamps['data_hash'][:12]}."
        if row["identity"]:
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
