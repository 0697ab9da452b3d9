"""Controls: runs whose result is known beforehand, which show whether a harness can fail.

>>> Controls().add(negative_control(broken=0.85, real=0.86)).verdict(score=0.86)
'FAIL'

A score is a number where higher is better, an `Estimate`, or a list of outcomes to be averaged.
The default margin is 0.05 or, for scores above 1, a twentieth of the highest.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any, Literal, Self

import numpy as np

from assay import labels as reading
from assay.errors import InputError
from assay.figures import decimals
from assay.results import CannotCheck, Estimate, Verdict
from assay.rulings import HasVerdict, Ruling

MARGIN = 0.05
FLOOR = 0.9

KINDS = {
    "null": "A system that does nothing, or always gives one answer, must score clearly lower.",
    "negative": "A system broken on purpose must score clearly lower.",
    "positive": "A system known to be right must score high.",
    "shuffle": "With outputs matched to the wrong items, the score must fall to chance.",
}


@dataclass(frozen=True)
class Control(HasVerdict):
    """`observed` is what the control scored, and `reference` what it was held against."""

    kind: str
    verdict: Verdict
    explanation: str
    observed: float | None = None
    reference: float | None = None
    margin: float = 0.0

    passed = HasVerdict.ok

    def text(self) -> str:
        return f"{self.kind.capitalize()} control: {self.verdict}. {self.explanation}"

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"verdict": str(self.verdict)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Control":
        fields: dict[str, Any] = {**stored, "verdict": Verdict(stored["verdict"])}
        return cls(**fields)


def _score(given: Any, name: str) -> float | None:
    if given is None or isinstance(given, CannotCheck):
        return None
    if isinstance(given, Estimate):
        return float(given.value)
    if isinstance(given, Real):
        return float(given) if math.isfinite(given) else None
    many = isinstance(given, Iterable) and not isinstance(given, str)
    values = reading.read_numbers(given if many else [given], name)
    return None if np.isnan(values).all() else float(np.nanmean(values))


def _not_run(kind: str, **scores: float | None) -> Control:
    missing = " or ".join(name for name, score in scores.items() if score is None)
    return Control(kind, Verdict.CANNOT_CHECK, f"There is no {missing} score.")


def _margin(given: float | None, *scores: float | None) -> float:
    """The default grows with the scores: 85 against 86 is no wider a gap than 0.85 against 0.86."""
    if given is None:
        return round(MARGIN * max(1, *(abs(score or 0) for score in scores)), 9)
    if not given >= 0:
        raise InputError(f"margin is {given}, but must be 0 or more.")
    return given


def _lower(kind: str, subject: str, margin: float | None, why: str, **scores: Any) -> Control:
    """The first of two named `scores` must trail the second."""
    low, real = (read := {name: _score(score, name) for name, score in scores.items()}).values()
    if low is None or real is None:
        return _not_run(kind, **read)
    margin = _margin(margin, low, real)
    figures = f"{subject} scored {decimals(low)}, and the real one {decimals(real)}"
    if low < real and round(real - low, 9) >= margin:
        explanation = f"{figures}: the harness tells them apart."
        return Control(kind, Verdict.PASS, explanation, low, real, margin)
    explanation = f"{figures}, which does not lead by {margin:g}. {why}"
    return Control(kind, Verdict.FAIL, explanation, low, real, margin)


def null_control(null: Any, real: Any, *, margin: float | None = None) -> Control:
    """A system that does nothing, or always gives one answer, must trail the real one.

    `null` and `real` are their scores, and `margin` the least gap. Returns a `Control` with its
    verdict.
    """
    why = "The score can be had without doing the task."
    return _lower("null", "A system that ignores its input", margin, why, null=null, real=real)


def negative_control(broken: Any, real: Any, *, margin: float | None = None) -> Control:
    """A system broken on purpose must trail the real one by `margin`.

    `broken` and `real` are their scores. Returns a `Control` with its verdict.
    """
    why = "The harness cannot tell broken from working."
    return _lower("negative", "A system broken on purpose", margin, why, broken=broken, real=real)


def positive_control(known_good: Any, expected: float | None = None) -> Control:
    """A system known to be right must score at least `expected`: 0.9, on a scale of 0 to 1.

    `known_good` is its score. Returns a `Control` with its verdict.
    """
    good = _score(known_good, "known_good")
    if good is None:
        return _not_run("positive", known_good=good)
    if expected is None and good > 1:
        raise InputError(
            f"The known-good score is {good:g}, so it is not on a scale of 0 to 1. "
            "Say what it must reach with expected= (--expected)."
        )
    expected = FLOOR if expected is None else expected
    figures = f"A system known to be right scored {decimals(good)}, and must reach {expected:g}."
    if round(good, 9) >= expected:
        return Control("positive", Verdict.PASS, figures, good, expected)
    return Control(
        "positive", Verdict.FAIL, f"{figures} Good work is being failed.", good, expected
    )


def shuffle_control(
    shuffled: Any, real: Any = None, *, chance: Any = None, margin: float | None = None
) -> Control:
    """With outputs matched to the wrong items, the score must fall.

    It must come within `margin` of `chance`, trail `real` by `margin`, or both if both are given.
    `shuffled` is the score so obtained. Returns a `Control` with its verdict.
    """
    if real is None and chance is None:
        raise InputError("A shuffle control needs real= or chance= to be held against.")
    mixed, high, luck = _score(shuffled, "shuffled"), _score(real, "real"), _score(chance, "chance")
    margin = _margin(margin, mixed, high, luck)
    why = "The score does not depend on which output belongs to which item."
    if mixed is not None and luck is not None:
        figures = f"A shuffled run scored {decimals(mixed)}, where chance gives {decimals(luck)}."
        if round(mixed - luck, 9) > margin:
            return Control("shuffle", Verdict.FAIL, f"{figures} {why}", mixed, luck, margin)
        if high is None:
            return Control("shuffle", Verdict.PASS, figures, mixed, luck, margin)
    if mixed is None or high is None:
        return _not_run("shuffle", shuffled=mixed, reference=luck if high is None else high)
    return _lower("shuffle", "A shuffled run", margin, why, shuffled=mixed, real=high)


def chance_level(
    labels: Any, method: Literal["majority", "uniform", "proportional"] = "majority"
) -> float | CannotCheck:
    """The accuracy that guessing gets on these labels, or on a mapping of label to count.

    The default is always giving the commonest label: where 90% of answers pass, chance is 0.9, not
    0.5. "uniform" guesses each class equally often, and "proportional" as often as it occurs.
    """
    if isinstance(labels, Mapping):
        counts = [float(count) for count in labels.values() if count > 0]
    else:
        found = reading.read(labels, "labels")
        values = found.values if (numbers := found.numbers()) is None else numbers
        counts = list(Counter(values[~np.isnan(values)].tolist()).values())
    if not counts:
        return CannotCheck("There are no labels to guess.")
    shares = np.array(counts) / sum(counts)
    levels = {"majority": shares.max(), "uniform": 1 / len(shares), "proportional": shares @ shares}
    if method not in levels:
        raise InputError(f"method is {method!r}. Use {', '.join(levels)}.")
    return float(levels[method])


class Controls:
    """The controls that one harness was put through."""

    def __init__(self, controls: Iterable[Control] = ()) -> None:
        self._controls: list[Control] = []
        self.add(*controls)

    def add(self, *controls: Control) -> Self:
        """Record controls. Nothing is replaced: a later pass does not undo a failure."""
        for control in controls:
            if not isinstance(control, Control):
                raise InputError(
                    f"{control!r} is not a control. Use negative_control() or its kin."
                )
        self._controls += controls
        return self

    def verdict(self, score: Any = None, *, chance: Any = None) -> Ruling:
        """Whether `score` can be believed, given these controls and perhaps a chance level."""
        value, lines = _score(score, "score"), [control.text() for control in self]
        if failed := dict.fromkeys(c.kind for c in self if c.verdict == Verdict.FAIL):
            kinds = " and ".join(failed) + (" controls" if len(failed) > 1 else " control")
            return Ruling(Verdict.FAIL, f"The {kinds} failed, so the score proves nothing.", lines)
        if score is not None and value is None:
            return Ruling(Verdict.CANNOT_CHECK, "There is no score to vouch for.", lines)
        floors = [c for c in self if c.ok and c.kind != "positive"]
        bars = [(f"the {c.kind} control", c.observed, c.margin) for c in floors]
        for name, floor, margin in [*bars, ("chance", _score(chance, "chance"), 0.0)]:
            if value is None or floor is None:
                continue
            if value <= floor or round(value - floor, 9) < margin:
                sentence = (
                    f"A score of {decimals(value)} is not clearly above {name}, {decimals(floor)}."
                )
                return Ruling(Verdict.FAIL, sentence, lines)
        if not floors:
            sentence = "No control has shown that this harness can fail. Add a negative control."
            return Ruling(Verdict.PROVISIONAL, sentence, lines)
        if close := [c.kind for c in self if c.verdict == Verdict.PROVISIONAL]:
            return Ruling(Verdict.PROVISIONAL, f"The {close[0]} control is undecided.", lines)
        return Ruling(Verdict.PASS, "Every control that ran behaved as it must.", lines)

    def text(self, score: Any = None) -> str:
        return self.verdict(score).text()

    def as_json(self, score: Any = None, *, chance: Any = None) -> dict[str, Any]:
        ruling = self.verdict(score, chance=chance)
        return ruling.as_json() | {"controls": [control.as_json() for control in self]}

    def __iter__(self) -> Iterator[Control]:
        return iter(self._controls)

    def __len__(self) -> int:
        return len(self._controls)
