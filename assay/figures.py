"""How numbers are written for reading, on pages, in charts, in commands and in Markdown.

No figure has an exponent unless it would fill a line, and none that is not zero reads as zero.
JSON and CSV do not come through here, so they stay exact.
"""

import math

UNKNOWN = "unknown"
#: Smaller than this is what floating-point arithmetic leaves of zero.
NOISE = 1e-12
#: From here on, a float no longer holds every digit of a whole number.
HUGE = 1e15


def number(value: float | None, figures: int = 4) -> str:
    """`value` to so many significant `figures`, as "0.00123" or "3.5", or whole, as "22,853"."""
    if value is None:
        return UNKNOWN
    if not abs(value) < HUGE:
        return f"{value:.{figures}g}"
    text = f"{value:z,.{_places(value, figures)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def decimals(value: float, places: int = 2, *, signed: bool = False) -> str:
    """`value` to so many `places`, as "0.50", or to two figures if it is smaller than they show."""
    if abs(value) < 10**-places:
        places = max(places, _places(value, 2))
    return f"{value:{'+' * signed}z,.{places}f}"


def percent(share: float, places: int = 0) -> str:
    """A `share` of 1, with more than `places` decimals if it would falsely read 0% or 100%."""
    hundredths = share * 100
    places = max(places, _to_show(hundredths, places), _to_show(100 - hundredths, places))
    return f"{hundredths:z,.{places}f}%"


def dollars(cost: float | None) -> str:
    """A `cost` to the cent or to three figures, as "$12.50" or "$0.00123". None is unknown."""
    if cost is None:
        return UNKNOWN
    whole, _, cents = f"{cost:z,.{max(2, _places(cost, 3))}f}".rstrip("0").partition(".")
    return f"${whole}.{cents:0<2}"


def tokens(count: float | None) -> str:
    """A `count` of tokens, or a mean of counts. None is unknown."""
    return UNKNOWN if count is None else f"{count:,.1f}".removesuffix(".0")


def duration(seconds: float | None) -> str:
    """So many `seconds`, as "0.25 s" or "1,204.0 s". None is unknown."""
    if seconds is None:
        return UNKNOWN
    places = 2 if seconds < 1 else 1
    return f"{seconds:,.{max(places, min(_to_show(seconds, places), 4))}f} s"


def interval(
    value: float, low: float, high: float, *, as_percent: bool = False, places: int | None = None
) -> tuple[str, str, str]:
    """A value and its bounds, all to the same number of decimals.

    Without `places`, the interval's width decides: it spans at least two steps of the last digit.
    Either way, a value does not read as 0, or as 100%, when its interval rules that out.
    """
    if as_percent:
        value, low, high = value * 100, low * 100, high * 100
    if places is None:
        places, width = 0 if as_percent else 2, high - low
        if width >= 20 and abs(value) >= 100:
            places = 0
        elif width > abs(value) * 1e-9:
            places = max(places, _places(width / 2, 1))
    for end in (0, 100) if as_percent else (0,):
        if not low <= end <= high:
            places = max(places, _to_show(value - end, places))
    shown, least, most = (
        f"{x:z,.{places}f}" if abs(x) < HUGE else number(x) for x in (value, low, high)
    )
    return shown + "%" * as_percent, least, most


def _places(value: float, figures: int) -> int:
    """The decimals that give `value` so many significant figures."""
    if not NOISE <= abs(value) < HUGE:
        return 0
    return max(0, figures - 1 - math.floor(math.log10(abs(value)) + 1e-9))


def _to_show(value: float, places: int) -> int:
    """The decimals that keep `value` from reading as zero, if `places` are too few."""
    return _places(value, 1) if round(value, places) == 0 else 0
