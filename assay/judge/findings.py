"""What an audit found: one finding for each check, and the report that weighs them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from textwrap import fill
from typing import Any

from assay.controls import Controls
from assay.judge.thresholds import Thresholds
from assay.results import CannotCheck, Estimate, Verdict, plain
from assay.rulings import HasVerdict

Result = Estimate | CannotCheck

TITLES = {
    "agreement": "Agreement with people",
    "length": "Length bias",
    "position": "Position bias",
    "rubric": "Rubric sensitivity",
    "self_preference": "Self-preference",
    "repeatability": "Repeatability",
    "slices": "Slices",
    "controls": "Controls",
}


@dataclass(frozen=True)
class Finding(HasVerdict):
    """One check. `headline` completes "The judge ...", and `explanation` gives the evidence."""

    name: str
    verdict: Verdict
    headline: str
    explanation: str
    estimate: Result
    details: Mapping[str, Any] = field(default_factory=dict)
    #: It cannot be checked because the judge's blanks could hide a failure. That holds the audit
    #: back, as a check that was never run does not.
    obscured: bool = False

    @classmethod
    def not_run(cls, name: str, reason: str) -> "Finding":
        return cls(name, Verdict.CANNOT_CHECK, "could not be checked", reason, CannotCheck(reason))

    @property
    def value(self) -> float | None:
        return self.estimate.value if isinstance(self.estimate, Estimate) else None

    def text(self) -> str:
        body = fill(self.explanation, 88, initial_indent="  ", subsequent_indent="  ")
        return f"{TITLES[self.name]}: {self.verdict}. The judge {self.headline}.\n{body}"

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "title": TITLES[self.name],
            "verdict": str(self.verdict),
            "headline": self.headline,
            "explanation": self.explanation,
            "estimate": self.estimate.as_json(),
            "details": plain(self.details),
        }


class Agreement(Finding):
    """The finding on agreement with people."""

    @property
    def kappa(self) -> Result:
        """Kappa, if there were enough labels to rest a verdict on. `estimate` has it regardless."""
        unchecked = self.verdict == Verdict.CANNOT_CHECK and not self.obscured
        return CannotCheck(self.explanation) if unchecked else self.estimate

    @property
    def raw(self) -> Result:
        """The share of exact matches."""
        return self.details["raw"]

    @property
    def chance(self) -> float | None:
        """The share of exact matches that guessing with the same habits would get."""
        return self.details["chance"]

    @property
    def n(self) -> int:
        return self.details["n"]


@dataclass(frozen=True)
class Report(HasVerdict):
    """A whole audit. It is true, like `ok`, only on PASS; `report["length"]` is one finding."""

    agreement: Agreement
    biases: tuple[Finding, ...]
    thresholds: Thresholds
    repeatability: Finding | None = None
    slices: Finding | None = None
    controls: Controls = field(default_factory=Controls)
    #: The slices and controls that would fail if the judge's blanks were wrong.
    hidden: tuple[Finding, ...] = ()

    @property
    def shortfalls(self) -> tuple[Finding, ...]:
        """Failed repeatability, slices and controls. Any of them withholds a pass."""
        failed = [control for control in self.controls if control.verdict == Verdict.FAIL]
        found = [f for f in (self.repeatability, self.slices) if f is not None]
        if failed:
            kinds = " and ".join(control.kind for control in failed)
            headline = f"fails the {kinds} control{'s' * (len(failed) > 1)}"
            words = " ".join(control.explanation for control in failed)
            found.append(Finding("controls", Verdict.FAIL, headline, words, CannotCheck(words)))
        return (*(f for f in found if f.verdict == Verdict.FAIL), *self.hidden)

    @property
    def causes(self) -> tuple[Finding, ...]:
        """The findings that hold the judge back."""
        verdict = self.verdict
        found = tuple(f for f in self.findings if f.verdict == verdict)
        if verdict == Verdict.PROVISIONAL:
            return (*found, *self.shortfalls)
        return found if verdict == Verdict.FAIL else self._obscured

    @property
    def _obscured(self) -> tuple[Finding, ...]:
        if isinstance(self.kappa, CannotCheck):
            return ()
        return tuple(
            f for f in (*self.findings, self.repeatability) if f is not None and f.obscured
        )

    @property
    def findings(self) -> tuple[Finding, ...]:
        return (self.agreement, *self.biases)

    @property
    def not_checked(self) -> tuple[Finding, ...]:
        return tuple(f for f in self.biases if f.verdict == Verdict.CANNOT_CHECK and not f.obscured)

    @property
    def verdict(self) -> Verdict:
        if isinstance(self.kappa, CannotCheck):
            # A judge that contradicts itself fails without any help from people.
            flips = any(f.name == "position" and f.verdict == Verdict.FAIL for f in self.biases)
            return Verdict.FAIL if flips else Verdict.CANNOT_CHECK
        found = {finding.verdict for finding in self.findings}
        if self._obscured and Verdict.FAIL not in found:
            return Verdict.CANNOT_CHECK
        found |= {Verdict.PROVISIONAL} if self.shortfalls else set()
        return next((v for v in (Verdict.FAIL, Verdict.PROVISIONAL) if v in found), Verdict.PASS)

    @property
    def kappa(self) -> Result:
        return self.agreement.kappa

    def sentence(self, who: str = "This judge") -> str:
        verdict = self.verdict
        if verdict == Verdict.CANNOT_CHECK and not self.causes:
            return f"{who} cannot be audited yet. {self.agreement.explanation}"
        if verdict == Verdict.PASS:
            ran = len(self.not_checked) < len(self.biases)
            bias = " and shows no bias in the checks that ran" if ran else ""
            return f"{who} can be believed: it {self.agreement.headline}{bias}."
        reasons = "; it ".join(f.headline for f in self.causes)
        if verdict == Verdict.FAIL:
            return f"{who} cannot be believed: it {reasons}."
        if verdict == Verdict.CANNOT_CHECK:
            return f"{who} cannot be checked: it {reasons}, which could hide a failure."
        if self.shortfalls:
            overall = "it agrees with people overall, but " * self.agreement.ok
            return f"{who} cannot be relied on yet: {overall}it {reasons}."
        return f"{who} is not proven yet: it {reasons}."

    def text(self) -> str:
        parts = [fill(f"{self.verdict}. {self.sentence()}", 88)]
        parts += [
            f.text()
            for f in self.findings
            if f.verdict != Verdict.CANNOT_CHECK or f in self._obscured
        ]
        if self.repeatability is not None:
            parts.append(self.repeatability.text())
        parts += [f.text() for f in self.causes if f.name in ("slices", "controls")]
        if self.not_checked:
            lines = [f"  {TITLES[f.name]}: {f.explanation}" for f in self.not_checked]
            lines = [fill(line, 88, subsequent_indent="    ") for line in lines]
            parts.append("\n".join(["Not checked, which does not lower the verdict:", *lines]))
        return "\n\n".join(parts)

    def as_json(self) -> dict[str, Any]:
        return {
            "verdict": str(self.verdict),
            "ok": self.ok,
            "sentence": self.sentence(),
            "kappa": self.kappa.as_json(),
            "findings": plain(self.findings),
            "not_checked": [finding.name for finding in self.not_checked],
            "repeatability": plain(self.repeatability),
            "slices": plain(self.slices),
            "controls": self.controls.as_json(),
            "thresholds": self.thresholds.as_json(),
        }

    def __getitem__(self, name: str) -> Finding:
        return {finding.name: finding for finding in self.findings}[name]

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)
