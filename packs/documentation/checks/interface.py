"""What a static check is, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

from packs.symbols import Context


@dataclass(frozen=True)
class Evidence:
    """One finding. `start` and `end` are character offsets into the text that `where` names.

    "source" is `context.symbol.source`. `fault` is False for a note that costs nothing.
    """

    kind: str
    message: str
    name: str = ""
    where: Literal["document", "source", ""] = ""
    start: int = 0
    end: int = 0
    fault: bool = True


@dataclass(frozen=True)
class MetricResult:
    """A value from 0 (worst) to 1, a sentence that explains it, and the findings behind it."""

    value: float
    summary: str = ""
    evidence: tuple[Evidence, ...] = ()

    def __post_init__(self) -> None:
        if not 0 <= self.value <= 1:
            raise ValueError(f"A check's value must lie between 0 and 1, but is {self.value}.")
        object.__setattr__(self, "evidence", tuple(self.evidence))

    def names(self, kind: str) -> list[str]:
        """The distinct names in the evidence of one kind, such as "unknown_name"."""
        return list(dict.fromkeys(each.name for each in self.evidence if each.kind == kind))

    def distinct_evidence(self) -> list[Evidence]:
        """One finding for each message, faults first."""
        distinct = {each.message: each for each in self.evidence}
        return sorted(distinct.values(), key=lambda each: not each.fault)

    def as_json(self) -> dict[str, Any]:
        evidence = [asdict(each) for each in self.evidence]
        return {"value": float(self.value), "summary": self.summary, "evidence": evidence}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "MetricResult":
        evidence = tuple(Evidence(**each) for each in stored["evidence"])
        return cls(stored["value"], stored["summary"], evidence)


Check = Callable[[str, Context], MetricResult]
