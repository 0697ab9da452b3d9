"""The words in which a judge gives a verdict, and the value that each stands for."""

import math
import re
from typing import Any

from rating.models import Criterion

PASS_FAIL = {"pass": Criterion.PASS, "fail": Criterion.FAIL}
#: By position as shown. The run turns these into the output that was chosen.
SIDES = {"A": Criterion.FIRST, "B": Criterion.SECOND, "tie": Criterion.TIE}
ALSO = {
    Criterion.Kind.BINARY: {
        **dict.fromkeys(["true", "yes", "passed", "correct", "1"], Criterion.PASS),
        **dict.fromkeys(["false", "no", "failed", "incorrect", "0"], Criterion.FAIL),
    },
    Criterion.Kind.PAIR: {
        **dict.fromkeys(["output_a", "output a", "first", "1"], Criterion.FIRST),
        **dict.fromkeys(["output_b", "output b", "second", "2"], Criterion.SECOND),
        **dict.fromkeys(["equal", "draw", "0"], Criterion.TIE),
    },
}
NUMBER = re.compile(r"(-?\d{1,15}(?:\.\d+)?)(?:\s*(?:/|out of)\s*(\d{1,15}))?")


def choices_of(criterion: Criterion) -> dict[str, float]:
    """The verdicts that a judge is offered on `criterion`, and the value of each."""
    match criterion.kind:
        case Criterion.Kind.BINARY:
            return dict(PASS_FAIL)
        case Criterion.Kind.PAIR:
            return {word: value for word, value in SIDES.items() if value in criterion.scale}
        case Criterion.Kind.SCALE:
            return {f"{value:g}": value for value in criterion.scale}
    return {level["label"]: level["value"] for level in criterion.levels}


def value_of(verdict: Any, criterion: Criterion, *, own_scale: bool = False) -> float | None:
    """None when the verdict is not one that the criterion allows."""
    if not isinstance(verdict, str | int | float) or verdict in (math.inf, -math.inf):
        return None
    word = (f"{verdict:.15g}" if type(verdict) is float else str(verdict)).strip(" \n.*").casefold()
    if criterion.kind == Criterion.Kind.SCALE and (number := NUMBER.fullmatch(word)):
        value, top = float(number[1]), number[2]
        if own_scale or not criterion.levels:
            return value
        fits = value in criterion.scale and (not top or float(top) == max(criterion.scale))
        return value if fits else None
    labels = {str(level["label"]).casefold(): level["value"] for level in criterion.levels}
    asked = {choice.casefold(): value for choice, value in choices_of(criterion).items()}
    return (labels | ALSO.get(Criterion.Kind(criterion.kind), {}) | asked).get(word)
