"""A ledger of what a number owes before it can be believed.

>>> ledger = Ledger(score=0.86).discharge("holdout", "40 tasks written after the prompt was fixed")
>>> ledger.verdict()
'PROVISIONAL'
"""

import hashlib
import json
import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from numbers import Real
from typing import Any, Self

from assay.errors import InputError
from assay.figures import number
from assay.results import CannotCheck, Estimate, Verdict, estimate_from_json, plain
from assay.rulings import Ruling

VERSION = 1

Score = float | Estimate | CannotCheck


class Severity(StrEnum):
    BLOCKING = "blocking"
    MATERIAL = "material"
    ADVISORY = "advisory"


class State(StrEnum):
    DISCHARGED = "discharged"
    WAIVED = "waived"
    FAILED = "failed"
    OUTSTANDING = "outstanding"


@dataclass(frozen=True)
class Obligation:
    name: str
    severity: Severity
    question: str

    @property
    def title(self) -> str:
        return self.name.replace("_", " ").capitalize()


OBLIGATIONS = (
    Obligation("holdout", Severity.BLOCKING, "Was it measured on data that nobody tuned on?"),
    Obligation("negative_control", Severity.BLOCKING, "Does something broken score worse?"),
    Obligation("sample_size", Severity.BLOCKING, "Are there enough items to support it?"),
    Obligation(
        "provenance", Severity.BLOCKING, "Is it known which model, prompt and data gave it?"
    ),
    Obligation("positive_control", Severity.MATERIAL, "Does something known to be right pass?"),
    Obligation("slices", Severity.MATERIAL, "Does it hold for each part of the data?"),
    Obligation("grader_agreement", Severity.MATERIAL, "Does the grader agree with people?"),
    Obligation("replication", Severity.MATERIAL, "Does another run give the same answer?"),
    Obligation("coverage", Severity.ADVISORY, "How much of what matters was measured?"),
)


def get(name: str | Obligation) -> Obligation:
    """The obligation called "negative_control", "Negative control" or "negative-control"."""
    key = (
        name.name if isinstance(name, Obligation) else "_".join(re.findall("[a-z]+", name.lower()))
    )
    for obligation in OBLIGATIONS:
        if obligation.name == key:
            return obligation
    names = ", ".join(obligation.name for obligation in OBLIGATIONS)
    raise InputError(f'No obligation is called "{name}". Choose from {names}.')


@dataclass(frozen=True)
class Entry:
    obligation: str
    state: State
    note: str


def _score(given: Any) -> Score | None:
    if given is None or isinstance(given, Estimate | CannotCheck):
        return given
    if not isinstance(given, Real):
        raise InputError(f"score is {given!r}, but must be a number or an Estimate.")
    return float(given) if math.isfinite(given) else CannotCheck(f"The score is {given}.")


class Ledger:
    """Entries are only ever added. `thresholds` are the bars that the score was held to."""

    def __init__(
        self, name: str = "", *, score: Score | None = None, thresholds: Any = None
    ) -> None:
        bars = thresholds.as_json() if hasattr(thresholds, "as_json") else thresholds or {}
        if not isinstance(name, str):
            raise InputError(f"A ledger's name is {name!r}, but must be text. Use score= for that.")
        self.name, self.score = name, _score(score)
        self.thresholds = {k: float(v) if isinstance(v, Real) else v for k, v in bars.items()}
        self._entries: list[Entry] = []

    def discharge(self, obligation: str | Obligation, evidence: str) -> Self:
        return self.record(obligation, State.DISCHARGED, evidence)

    def waive(self, obligation: str | Obligation, reason: str) -> Self:
        return self.record(obligation, State.WAIVED, reason)

    def fail(self, obligation: str | Obligation, evidence: str) -> Self:
        return self.record(obligation, State.FAILED, evidence)

    def record(self, obligation: str | Obligation, state: str, note: str) -> Self:
        """Add an entry. One that is "outstanding" only says what is missing."""
        found, text = get(obligation), "" if note is None else str(note).strip()
        if state not in list(State):
            raise InputError(f"An obligation cannot be {state!r}. Use {', '.join(State)}.")
        if not text:
            needs = "a reason" if state == State.WAIVED else "evidence"
            raise InputError(f"{found.title} cannot be {state} without {needs}. Say what it is.")
        self._entries.append(Entry(found.name, State(state), text))
        return self

    @property
    def entries(self) -> tuple[Entry, ...]:
        return tuple(self._entries)

    def entry(self, obligation: str | Obligation) -> Entry:
        """The entry that counts: the first failure, or else the latest that settles it."""
        found = get(obligation)
        own = [entry for entry in self._entries if entry.obligation == found.name]
        failures = [entry for entry in own if entry.state == State.FAILED]
        settled = [entry for entry in own if entry.state != State.OUTSTANDING]
        blank = Entry(found.name, State.OUTSTANDING, found.question)
        return (failures[:1] or settled or own or [blank])[-1]

    def state(self, obligation: str | Obligation) -> State:
        return self.entry(obligation).state

    def outstanding(self) -> list[str]:
        return [each.name for each in OBLIGATIONS if self.state(each) == State.OUTSTANDING]

    def verdict(self) -> Ruling:
        lines = [
            f"{each.title} ({each.severity}): {self.state(each)}. {self.entry(each).note}"
            for each in OBLIGATIONS
        ]
        if failed := self._titles(State.FAILED):
            return Ruling(Verdict.FAIL, f"The number cannot be relied on. Failed: {failed}.", lines)
        if owed := self._titles(State.OUTSTANDING, Severity.BLOCKING):
            return Ruling(Verdict.PROVISIONAL, f"The number still owes: {owed}.", lines)
        sentence = "No obligation has failed, and no blocking one is outstanding."
        for state in (State.WAIVED, State.OUTSTANDING):
            if titles := self._titles(state):
                sentence += f" {state.capitalize()}: {titles}."
        return Ruling(Verdict.PASS, sentence, lines)

    def _titles(self, state: State, severity: Severity | None = None) -> str:
        return ", ".join(
            each.title.lower()
            for each in OBLIGATIONS
            if self.state(each) == state and severity in (None, each.severity)
        )

    @property
    def ok(self) -> bool:
        return self.verdict().ok

    def standard(self) -> dict[str, Any]:
        """What the number was held to: the thresholds, and which obligations it was tested on.

        Passing and failing a test are the same standard, so no result enters it.
        """
        tested = (State.DISCHARGED, State.FAILED)
        held = {
            each.name: [each.severity, "tested" if self.state(each) in tested else self.state(each)]
            for each in OBLIGATIONS
        }
        return {"version": VERSION, "obligations": held, "thresholds": self.thresholds}

    def digest(self) -> str:
        standard = json.dumps(self.standard(), sort_keys=True, default=str)
        return hashlib.sha256(standard.encode()).hexdigest()

    def compare(self, other: "Ledger") -> "ScoreGap | Refusal":
        return compare(self, other)

    def text(self) -> str:
        return f"{self.verdict().text()}\nStandard: {self.digest()[:12]}"

    def as_json(self) -> dict[str, Any]:
        obligations = [
            asdict(each)
            | {"title": each.title, "state": self.state(each), "note": self.entry(each).note}
            for each in OBLIGATIONS
        ]
        return self.verdict().as_json() | {
            "version": VERSION,
            "name": self.name,
            "score": plain(self.score),
            "digest": self.digest(),
            "thresholds": self.thresholds,
            "obligations": obligations,
            "entries": [asdict(entry) for entry in self._entries],
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        if stored.get("version") != VERSION:
            raise InputError(
                f"This is not a ledger of version {VERSION}, which this release reads."
            )
        score = stored["score"]
        score = estimate_from_json(score) if isinstance(score, Mapping) else score
        ledger = cls(stored["name"], score=score, thresholds=stored["thresholds"])
        for entry in stored["entries"]:
            ledger.record(**entry)
        return ledger

    def __str__(self) -> str:
        return self.text()


@dataclass(frozen=True)
class ScoreGap:
    """The first score less the second. It is not a test of significance."""

    difference: float
    digest: str
    sentence: str

    def text(self) -> str:
        return self.sentence

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return self.sentence


class Refusal(CannotCheck):
    """Two numbers that may not be compared. It is false, so `assert compare(a, b)` stops on it."""

    def __bool__(self) -> bool:
        return False


def compare(first: Ledger, second: Ledger) -> ScoreGap | Refusal:
    """The gap between two ledgers' scores, refused unless both were held to one standard.

    Returns a `ScoreGap`, `first` less `second`, or a `Refusal` that says what differs.
    """
    if not (isinstance(first, Ledger) and isinstance(second, Ledger)):
        raise InputError("A bare number has no standard. Compare two of Ledger(score=...).")
    if first.digest() != second.digest():
        ours, theirs = (_terms(ledger) for ledger in (first, second))
        differences = "; ".join(
            f"{name} is {ours.get(name, 'unset')} for one "
            f"and {theirs.get(name, 'unset')} for the other"
            for name in ours | theirs
            if ours.get(name) != theirs.get(name)
        )
        return Refusal(f"These numbers were held to different standards: {differences}.")
    values = []
    for score in (first.score, second.score):
        if score is None or isinstance(score, CannotCheck):
            advice = score.reason if score else "Give it score=."
            return Refusal(f"The standards match, but a ledger has no score. {advice}")
        values.append(score.value if isinstance(score, Estimate) else score)
    difference = float(values[0] - values[1])
    sentence = (
        f"Held to the same standard, {first.name or 'the first'} scores {first.score} "
        f"({first.verdict()}) and {second.name or 'the second'} {second.score} "
        f"({second.verdict()}): a difference of {'+' * (difference >= 0)}{number(difference, 3)}."
    )
    return ScoreGap(difference, first.digest(), sentence)


def _terms(ledger: Ledger) -> dict[str, Any]:
    held = {name: state for name, (_, state) in ledger.standard()["obligations"].items()}
    return held | {f"the threshold {name}": bar for name, bar in ledger.thresholds.items()}
