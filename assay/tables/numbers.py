"""Numbers written with a decimal point or a decimal comma."""

import math
import re
import unicodedata
from typing import NamedTuple

_EXPONENT = r"(?:e[+-]?\d{1,3})?"
_WITH_POINT = re.compile(
    rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[, ']\d{{3}})+)(?:\.\d*)?|\.\d+){_EXPONENT}", re.ASCII
)
_WITH_COMMA = re.compile(
    rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[. ']\d{{3}})+)(?:,\d+)?|,\d+){_EXPONENT}", re.ASCII
)
_OUT_OF = re.compile(
    r"[\s*']*(\d{1,3}(?:[.,]\d+)?)\s*(?:/|out of)\s*([2-9]|10|20|100)(?:\.0)?[\s*.]*", re.I | re.A
)
_POINT_FORM = str.maketrans("", "", ", '")
_COMMA_FORM = str.maketrans(",", ".", ". '")


class Readings(NamedTuple):
    """What a cell is worth under each convention; None where it is not a number."""

    point: float | None
    comma: float | None

    @property
    def is_number(self) -> bool:
        return self.point is not None or self.comma is not None


def readings(cell: str) -> Readings:
    """The number in `cell` if its decimal mark is a point, and if it is a comma."""
    text = unicodedata.normalize("NFKC", cell).lower().replace("−", "-")
    text = text.strip(" \t\r\n\u200b\ufeff").removeprefix("'").removesuffix("%").rstrip()
    return Readings(
        _finite(text.translate(_POINT_FORM)) if _WITH_POINT.fullmatch(text) else None,
        _finite(text.translate(_COMMA_FORM)) if _WITH_COMMA.fullmatch(text) else None,
    )


class OutOf(NamedTuple):
    points: float
    top: int


def out_of(cell: str) -> OutOf | None:
    """A score written with the top of its scale, as `4/5` or `4 out of 5`."""
    found = _OUT_OF.fullmatch(cell)
    return OutOf(float(found[1].replace(",", ".")), int(found[2])) if found else None


def _finite(text: str) -> float | None:
    number = float(text)
    return number if math.isfinite(number) else None
