"""The usual scales: their words, their ends and their codes for "none"."""

import re
from collections.abc import Collection, Iterable

#: A pair's value names the output, never the side that it was shown on.
TIE, FIRST, SECOND = 0, 1, 2
#: Whole numbers beyond this are taken for a continuous score, not for levels.
MAX_LEVEL = 10
USUAL_TOPS = (5, 7, 10)

_TIES = ("0", "tie", "draw", "equal", "same", "both", "neither", "tie(bothbad)", "tied", "a=b")
PAIR_WORDS = (
    {
        f"{prefix}{mark}{suffix}": float(value)
        for prefix in ("", "model", "output", "response", "answer", "system", "text")
        for value, marks in (
            (FIRST, ("a", "1", "left", "first")),
            (SECOND, ("b", "2", "right", "second")),
        )
        for mark in marks
        for suffix in ("", "isbetter", "wins")
    }
    | dict.fromkeys([*_TIES, "bothbad", "bothgood", "tie(bothgood)"], float(TIE))
    | {"a>b": float(FIRST), "b>a": float(SECOND)}
)
#: These name where an output was shown, which in a swapped pair is the other's place.
PLACES = {"first", "left", "second", "right"}

LADDERS = (
    ("very low", "low", "medium", "high", "very high"),
    (
        *("terrible", "very bad", "very poor", "bad", "poor"),
        *(
            "below average",
            "fair",
            "average",
            "ok",
            "above average",
            "good",
            "very good",
            "excellent",
        ),
    ),
    (
        *("strongly disagree", "disagree", "somewhat disagree", "slightly disagree"),
        *("neutral", "neither agree nor disagree"),
        *("slightly agree", "somewhat agree", "agree", "strongly agree"),
    ),
    ("very dissatisfied", "dissatisfied", "neutral", "satisfied", "very satisfied"),
    ("never", "rarely", "sometimes", "often", "usually", "always"),
    ("fail", "incorrect", "partial", "correct", "pass"),
)
_STEPS = {step for ladder in LADDERS for step in ladder}
_NUMBERED = re.compile(r"(-?[0-9]{1,2}) ?[-–—=:.()] ?([^\W\d][^()]{0,40})\)?")


def ladder_of(words: Collection[str], beside: Collection[object] = ()) -> list[str]:
    """The lower-case words from worst to best, if they are steps of one well-known scale.

    Its steps that are among `beside` are given too.
    """
    for ladder in LADDERS:
        steps = [step for step in ladder if step in words or step in beside]
        if len(steps) > 1 and set(words) <= set(ladder):
            return steps
    return []


def numbered_steps(labels: Iterable[str | None]) -> dict[str | None, float]:
    """The number of each lower-case label such as "1 - poor", as surveys write their scales.

    A word that is no step of a well-known scale counts only where it fills a gap among such
    steps, so "1 - billing" stays a category.
    """
    found = [match for label in set(labels) if label and (match := _NUMBERED.fullmatch(label))]
    known = [match for match in found if match[2] in _STEPS]
    taken = {match[1] for match in known}
    steps = known + [match for match in found if match[1] not in taken]
    return {m[0]: float(m[1]) for m in steps} if 2 * len(known) >= len(steps) else {}


def whole_range(people: Collection[float], judges: Iterable[float]) -> tuple[int, int] | None:
    """The ends of the scale behind people's numbers; None unless all are small whole ones."""
    if not all(number.is_integer() and abs(number) <= MAX_LEVEL for number in people):
        return None
    low, high = int(min([*people, 1])), int(max(people))
    top = min(usual for usual in USUAL_TOPS if usual >= high)
    if top == high + 1 and top in judges:
        high = top
    return low, max(high, low + 1)


def codes_for_none(numbers: Collection[float]) -> list[float]:
    """Which of people's numbers stand apart from their scale, as a code for "no answer" does.

    -1 is a real level of -1, 0, 1, of -1 against 1, and of any scale that has -2.
    """
    rest = set(numbers) - {-999, -99, -9, -1, 99, 999}
    if len(rest) < 2 or min(rest) < 0:
        return []
    top = max(rest)
    apart = {-1: top >= 3 or min(rest) >= 1, 99: top <= MAX_LEVEL}
    return sorted(code for code in set(numbers) - rest if apart.get(int(code), top <= 100))
