"""The bars that a judge is held to."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from assay.errors import InputError


def _bar(default: float, meaning: str, low: float = 0, high: float = 1) -> Any:
    return field(default=default, metadata={"meaning": meaning, "low": low, "high": high})


@dataclass(frozen=True)
class Thresholds:
    min_labels: int = _bar(30, "Fewest human labels that an audit needs", 2, 1e9)
    min_kappa: float = _bar(0.4, "Kappa that a judge, and its interval, must reach")
    chance_kappa: float = _bar(0.05, "Kappa within this of zero is at chance")
    max_length_correlation: float = _bar(0.5, "Rank correlation with length that raises a flag")
    people_length_correlation: float = _bar(0.2, "From here, people too prefer longer answers")
    max_flips: float = _bar(0.1, "Share of verdicts that may flip when a pair is swapped")
    max_rubric_span: float = _bar(0.4, "Spread of kappa across wordings that fails", high=2)
    max_self_preference: float = _bar(0.1, "Favour to its own outputs, as a share of the scale")
    min_repeatability: float = _bar(0.9, "Target share of repeats in the same score band")
    min_bias_items: int = _bar(10, "Fewest items that a bias check needs", 2, 1e9)
    max_padding: float = _bar(0.05, "Gain from filler that fails, as a share of the scale")
    max_unscored: float = _bar(0.1, "Share of items that a judge may leave without a verdict")

    def __post_init__(self) -> None:
        for bar in fields(self):
            value, low, high = getattr(self, bar.name), bar.metadata["low"], bar.metadata["high"]
            if not isinstance(value, int | float) or math.isnan(value) or not low <= value <= high:
                raise InputError(
                    f"The threshold {bar.name} is {value!r}, "
                    f"but must be a number from {low:,.0f} to {high:,.0f}."
                )
            # 30.0 and 30 are one standard, and must hash as one.
            object.__setattr__(self, bar.name, math.ceil(value) if low else float(value))

    @classmethod
    def meanings(cls) -> dict[str, str]:
        return {bar.name: bar.metadata["meaning"] for bar in fields(cls)}

    @classmethod
    def of(cls, given: "Bars") -> "Thresholds":
        """The defaults, or those with some replaced: `{"min_kappa": 0.6}`."""
        if isinstance(given, Thresholds):
            return given
        known = cls.meanings()
        if unknown := sorted(set(given or {}) - set(known)):
            raise InputError(f'No threshold is called "{unknown[0]}". Use {", ".join(known)}.')
        return cls(**given or {})

    def as_json(self) -> dict[str, float]:
        return asdict(self)


Bars = Thresholds | Mapping[str, Any] | None
