"""Dates in the spellings that people and spreadsheets use."""

import re
from datetime import UTC, datetime

from dateutil import parser

_YEAR_FIRST = re.compile(r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}(?:[ T,].*)?", re.I)
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d{2})(?:[ T,].*)?", re.I)
_MONTH_NAME = re.compile(r"(?=.*\d)(?=.*\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec))", re.I)
_LONGEST = 60


def date_readings(text: str) -> tuple[datetime | None, datetime | None]:
    """The moment that a cell names if days come first, and if months do. No zone means UTC."""
    if len(text) > _LONGEST:
        return None, None
    if parts := _YEAR_LAST.fullmatch(text):
        first, mark, second, year = parts.groups()
        if mark == "." and len(year) == 2 and len(first + second) < 4:
            return None, None  # A version, such as 1.2.10.
        return (
            _parse(text, day_first=True) if int(second) <= 12 else None,
            _parse(text, day_first=False) if int(first) <= 12 and mark != "." else None,
        )
    if _YEAR_FIRST.fullmatch(text) or _MONTH_NAME.match(text):
        moment = _parse(text, day_first=False)
        return moment, moment
    return None, None


def _parse(text: str, *, day_first: bool) -> datetime | None:
    # Two defaults show whether the year came from the text: "3 March" cannot be put in order.
    try:
        one, other = (
            parser.parse(text, dayfirst=day_first, default=datetime(year, 1, 1, tzinfo=UTC))
            for year in (2000, 2004)
        )
        return one.astimezone(UTC) if one == other else None
    except (ValueError, OverflowError):
        return None
