"""A simulated judge that scores length, on answers whose bad ones run longer."""

from random import Random
from typing import Any

from assay.judge.findings import Report
from assay.judge.full_audit import audit

MECHANISM = (
    "Simulated data: 200 answers, of which the bad ones run longer, and a judge that scores length."
)


def demo_data(seed: int = 0) -> dict[str, list[Any]]:
    """Arguments for `audit`. Nothing but the mechanism decides what the audit finds."""
    random = Random(seed)
    good = [random.random() < 0.8 for _ in range(200)]
    words = [max(5, round(random.gauss(80 if is_good else 130, 30))) for is_good in good]
    scores = [min(10, max(1, round(3 + count / 25 + random.gauss(0, 0.7), 1))) for count in words]
    return {
        "model": ["pass" if score >= 5 else "fail" for score in scores],
        "human": ["pass" if is_good else "fail" for is_good in good],
        "scores": scores,
        "texts": [" ".join(["word"] * count) for count in words],
    }


def demo(**options: Any) -> Report:
    """The audit of `demo_data()`. `options` go to `audit`."""
    arguments: dict[str, Any] = demo_data() | options
    return audit(**arguments)
