"""The values that every answer is made of. "Cannot check" is one of them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from assay.figures import interval

Json = dict[str, Any]


class Verdict(StrEnum):
    PASS = "PASS"
    PROVISIONAL = "PROVISIONAL"
    FAIL = "FAIL"
    CANNOT_CHECK = "CANNOT_CHECK"


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval and the number of items behind it.

    `rough` is empty, or says why the interval may cover the truth less often than it claims.
    """

    value: float
    low: float
    high: float
    n: int
    rough: str = ""

    def as_json(self) -> dict[str, Any]:
        bounds = {"value": float(self.value), "low": float(self.low), "high": float(self.high)}
        return bounds | {"n": int(self.n)} | ({"rough": self.rough} if self.rough else {})

    def within(self, low: float, high: float) -> "Estimate":
        """With its interval cut to what is possible. It still holds the value."""
        low, high = min(low, self.value), max(high, self.value)
        return replace(self, low=max(self.low, low), high=min(self.high, high))

    def text(self, *, percent: bool = False, digits: int | None = None) -> str:
        """As in "0.62 [0.55, 0.68], n = 240", or "76% [70, 82], n = 240"."""
        value, low, high = self.figures(percent=percent, digits=digits)
        return f"{value} [{low}, {high}], n = {self.n:,}" + (", rough" if self.rough else "")

    def figures(self, *, percent: bool = False, digits: int | None = None) -> tuple[str, str, str]:
        """The value and its two bounds, rounded for reading."""
        return interval(self.value, self.low, self.high, as_percent=percent, places=digits)

    def __str__(self) -> str:
        return self.text()


@dataclass(frozen=True)
class CannotCheck:
    """The data cannot answer the question. `reason` says what to fix."""

    reason: str

    def as_json(self) -> dict[str, Any]:
        return {"cannot_check": self.reason}

    def text(self, *, percent: bool = False, digits: int | None = None) -> str:
        return f"cannot check: {self.reason}"

    def __str__(self) -> str:
        return self.text()


def plain(value: Any) -> Any:
    """`value` as JSON, at any depth: results by `as_json`, arrays as lists, and NaN as None."""
    if hasattr(value, "as_json"):
        return plain(value.as_json())
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {plain(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def estimate_from_json(stored: Mapping[str, Any]) -> Estimate | CannotCheck:
    """The inverse of `as_json`."""
    if "cannot_check" in stored:
        return CannotCheck(stored["cannot_check"])
    return Estimate(
        stored["value"], stored["low"], stored["high"], stored["n"], stored.get("rough", "")
    )
