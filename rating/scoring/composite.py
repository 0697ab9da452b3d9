"""The composite score, and the gate that turns it into a decision."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from assay.errors import InputError

STARTING_CHECKS = {"integrity": 0.25, "coverage": 0.15, "structure": 0.10, "readability": 0.05}
STARTING_CRITERIA = {"accuracy": 0.20, "clarity": 0.15, "consistency": 0.10}
#: The judge never stands alone: the static checks keep at least this share of the weight.
LEAST_STATIC = 0.2
#: On fewer groups than this, an interval is too often wrong to decide a target.
DECISIVE_GROUPS = 10

Values = Mapping[str, float | None]


class Decision(StrEnum):
    """From worst to best."""

    REJECT = "reject"
    ESCALATE = "escalate"
    REVISE = "revise"
    UNSCORED = "unscored"
    PUBLISH = "publish"


@dataclass(frozen=True)
class Signals:
    """What is known of one document. Values run from 0 to 1, and None is unscored."""

    checks: Values
    criteria: Values = field(default_factory=dict)
    empty: bool = False
    #: Its writer was stopped at the token ceiling, which no check can see in the text.
    cut_off: bool = False


@dataclass(frozen=True)
class GateRuling:
    decision: Decision
    composite: float | None
    reason: str


@dataclass(frozen=True)
class Gate:
    """Weights of static checks and of the judge's criteria, and the thresholds on their sum.

    `predicts` names the criteria on which it is meant to agree with people.
    """

    checks: dict[str, float]
    criteria: dict[str, float]
    predicts: list[str]
    publish: float = 80
    escalate: float = 50
    min_integrity: float = 0.9

    def __post_init__(self) -> None:
        weights = [*self.checks.values(), *self.criteria.values()]
        if not all(0 <= weight < math.inf for weight in weights) or not sum(weights):
            raise InputError("A gate's weights must be numbers from 0 up, and not all 0.")
        if round(sum(self.checks.values()) / sum(weights), 3) < LEAST_STATIC:
            raise InputError(
                f"The judge never stands alone: give the checks {LEAST_STATIC:.0%} of the weight."
            )
        if not self.predicts or not set(self.predicts) <= set(self.criteria):
            raise InputError("A gate must predict at least one criterion, among those it weighs.")
        if not (0 <= self.escalate <= self.publish <= 100 and 0 <= self.min_integrity <= 1):
            raise InputError(
                "A gate needs 0 <= escalate <= publish <= 100, and min_integrity from 0 to 1."
            )

    @classmethod
    def starting(cls, criteria: Sequence[str] = tuple(STARTING_CRITERIA)) -> "Gate":
        """Other criteria than the written rubric's share the judge's weight evenly."""
        if {name.casefold() for name in criteria} == set(STARTING_CRITERIA):
            weights = {name: STARTING_CRITERIA[name.casefold()] for name in criteria}
        else:
            weights = dict.fromkeys(criteria, round(0.45 / len(criteria), 6))
        return cls(dict(STARTING_CHECKS), weights, list(criteria))

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def total(self) -> float:
        return sum(self.checks.values()) + sum(self.criteria.values())

    def unscored(self, signals: Signals) -> list[str]:
        """Integrity and each criterion are needed even where their weight is 0."""
        checks = ["integrity", *(n for n, w in self.checks.items() if w and n != "integrity")]
        return [name for name in checks if signals.checks.get(name) is None] + [
            name for name in self.criteria if signals.criteria.get(name) is None
        ]

    def composite(self, signals: Signals) -> float | None:
        """0 to 100, to one decimal, so that the figure shown is the one that decides."""
        if signals.empty:
            return 0.0
        if self.unscored(signals):
            return None
        parts = [(self.checks, signals.checks), (self.criteria, signals.criteria)]
        points = math.fsum(w * (v.get(n) or 0) for weights, v in parts for n, w in weights.items())
        return round(100 * points / self.total, 1)

    def critical_failure(self, signals: Signals) -> str:
        if signals.empty:
            cut_off = "It was cut off at the token ceiling before it wrote anything."
            return cut_off if signals.cut_off else "The document is empty."
        integrity = signals.checks.get("integrity")
        if integrity is not None and round(integrity, 9) < self.min_integrity:
            shown = min(integrity, self.min_integrity - 0.01)  # Never rounded up to the bar.
            return f"Its integrity is {shown:.2f}, below {self.min_integrity:g}."
        return ""

    def band(self, composite: float) -> Decision:
        if composite >= self.publish:
            return Decision.PUBLISH
        return Decision.REVISE if composite >= self.escalate else Decision.ESCALATE

    def rule(self, signals: Signals) -> GateRuling:
        composite = self.composite(signals)
        if failure := self.critical_failure(signals):
            return GateRuling(Decision.REJECT, composite, failure)
        if composite is None:
            missing = ", ".join(self.unscored(signals))
            return GateRuling(Decision.UNSCORED, None, f"It has no score for {missing}.")
        decision = self.band(composite)
        if decision == Decision.PUBLISH and signals.cut_off:
            why = f"It scores {composite:g}, but was cut off at the token ceiling."
            return GateRuling(Decision.REVISE, composite, why)
        bar = {
            Decision.PUBLISH: f"which reaches the {self.publish:g} needed to publish",
            Decision.REVISE: f"short of the {self.publish:g} needed to publish",
            Decision.ESCALATE: f"below {self.escalate:g}, so a person should look at it",
        }
        return GateRuling(decision, composite, f"It scores {composite:g}, {bar[decision]}.")


@dataclass(frozen=True)
class GateStatus:
    """How far a gate has been shown to agree with people."""

    sentence: str
    #: "unvalidated", or the worst of its targets: "missed", "undecided" or "met".
    validation: str = "unvalidated"
    version: int | None = None

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def unvalidated(cls, why: str, version: int | None = None) -> "GateStatus":
        return cls(f"This gate is unvalidated: {why}", version=version)


UNTESTED = GateStatus.unvalidated(
    "its starting weights and thresholds have not been tested against people."
)
