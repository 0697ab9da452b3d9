"""The answer is the expected number, however it is written."""

import re
import unicodedata
from fractions import Fraction

from assay.tables import Table
from assay.tables.cells import quoted
from assay.tables.numbers import readings
from packs.graders.protocol import Grader, Settings, Unreadable
from packs.pack import Pack

NUMBER = re.compile(
    r"(?P<minus>(?<![\w)])-[$€£¥]?)?"
    r"(?P<digits>(?:\d{1,3}(?:[ ']\d{3})+(?!\d)|\d+|(?<![\w.])\.\d+)(?:[.,]\d+)*(?:e[+-]?\d{1,3})?)"
    r"(?:/(?P<below>[1-9]\d{0,17})(?![.,]?\d))?",
    re.ASCII | re.IGNORECASE,
)
LATEX_FRACTION = re.compile(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}")
LATEX_SEPARATOR = re.compile(r"(?<=\d)(?:\{,\}|,\\!|\\,)(?=\d)")
ACCOUNTANTS_MINUS = re.compile(r"\([^()]*\)|[\d.,]+ ?-")
LONGEST_NUMBER = 400


class Number(Grader):
    keys = ("value", "tolerance", "relative_tolerance", "decimal")

    def configure(self, settings: Settings, pack: Pack, table: Table) -> None:
        self.tolerance, self.relative = (
            Fraction(str(settings.number(key, 0, most=10**15, least=0)))
            for key in ("tolerance", "relative_tolerance")
        )
        usual = "," if self.column and _has_decimal_commas(table, self.column) else "."
        if (mark := settings.text("decimal", usual)) not in (".", ","):
            settings.refuse("decimal", '"." or ","')
        self.decimal = mark

    def flaw_in(self, expected: str) -> str:
        found = _numbers_in(expected)
        if ACCOUNTANTS_MINUS.fullmatch(expected):
            return f"The expected answer {quoted(expected)} may be negative. Write it as -1 or 1."
        is_error = expected.startswith("#DIV/")  # A spreadsheet's #DIV/0! is no zero.
        if len(found) == 1 and self._value(found[0]) is not None and not is_error:
            return ""
        return f"The expected answer {quoted(expected)} is not one number."

    def passes(self, answer: str, expected: str) -> tuple[bool, str]:
        """A whole reply gives its last number. What `extract` took must hold only one."""
        found = _numbers_in(answer)
        if self.extract and len({self._value(each) for each in found}) > 1:
            raise Unreadable(f"{quoted(answer)} holds several numbers")
        given = self._value(found[-1]) if found else None
        wanted = self._value(_numbers_in(expected)[0])
        if given is None or wanted is None:
            raise Unreadable(f"{quoted(answer)} holds no number")
        allowed = max(self.tolerance, self.relative * abs(wanted))
        return abs(given - wanted) <= allowed, found[-1].group()

    def _value(self, found: re.Match[str]) -> Fraction | None:
        """Exact, so that long integers and the edge of a tolerance are not rounded."""
        if len(digits := found["digits"]) > LONGEST_NUMBER:
            return None
        point, comma = readings(digits)
        if point is None and comma is None:
            return None
        is_comma = point is None or (comma is not None and self.decimal == ",")
        plain = re.sub("[ '.]" if is_comma else "[ ',]", "", digits).replace(",", ".")
        return Fraction(plain) / int(found["below"] or 1) * (-1 if found["minus"] else 1)


def is_number(cell: str) -> bool:
    """Whether it is one number, with no more than a sign or a unit's symbol beside it."""
    found = _numbers_in(cell)
    return len(found) == 1 and not found[0].string.replace(found[0].group(), "").strip(" $€£¥%+()-")


def _numbers_in(text: str) -> list[re.Match[str]]:
    text = re.sub("[²³]", "", text)  # As in m², which would otherwise end in a 2.
    text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("⁄", "/")
    text = LATEX_SEPARATOR.sub(",", LATEX_FRACTION.sub(r"\1/\2", text)).replace("\\$", "$")
    return list(NUMBER.finditer(text))


def _has_decimal_commas(table: Table, column: str) -> bool:
    """Whether 1,234 is less than two, going by the column's other cells."""
    cells = [readings(cell) for cell in table.column(column).distinct]
    by_comma = any(cell.point is None and cell.comma is not None for cell in cells)
    return by_comma and not any(cell.comma is None and cell.point is not None for cell in cells)
