"""What one cell means, however it was typed."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from datetime import date, datetime, time
from typing import Any

PLACEHOLDERS = frozenset(
    {"", "-", "--", "---", "–", "—", "−", "?", "n/a", "n.a", "na", "nan", "<na>", "null", "\\n"}
    | {"unscored", "undefined", "#n/a", "#value!", "#div/0!", "#ref!", "#name?", "#num!", "#null!"}
)
PASSES = frozenset(
    {"pass", "passed", "true", "yes", "y", "correct", "good", "accept", "accepted", "✓", "✅", "👍"}
)
FAILS = frozenset(
    {"fail", "failed", "false", "no", "n", "incorrect", "wrong", "bad", "reject", "rejected"}
    | {"✗", "❌", "👎"}
)
TRUTHS = dict.fromkeys(PASSES | {"1"}, 1.0) | dict.fromkeys(FAILS | {"0"}, 0.0)

# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe comes first.
# One that holds only spaces needs the apostrophe too, or it would be read back as a blank.
FORMULA = re.compile(r"'*(?:[\t\r]|\s+\Z|\s*[=+\-@＝＋－＠])")

_WHOLE = re.compile(r"(-?\d+)[.,]0+")
_NAME_NOISE = re.compile(r"[\s_\-\u200b\ufeff]+")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_WIDE_DIGITS = str.maketrans("０１２３４５６７８９", "0123456789")
_EMPHASIS = re.compile(r"(\*\*|__|[*`])(\w.*?)\1")
_EDGES = " \u200b\ufeff"


def as_text(value: Any) -> str:
    """A JSON or spreadsheet value as a CSV file would hold it."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return value.isoformat() if isinstance(value, date | time) else str(value)


def storable(text: str) -> str:
    """Without NULs and half surrogates, which no database stores."""
    return _UNSTORABLE.sub("", text)


def number_text(number: float) -> str:
    """A number as a cell holds it: a whole one has no decimal point."""
    return str(int(number)) if number.is_integer() and abs(number) < 1e16 else repr(number)


def name_key(name: str) -> str:
    """The same for `Rater Kind`, `rater_kind` and `rater-kind`."""
    return _NAME_NOISE.sub("", unicodedata.normalize("NFKC", name).casefold())


def as_key(cell: str) -> str:
    """An identifier. `7.0` is `7`, but `007`, `1.10` and letter case are the owner's choice."""
    key = " ".join(unicodedata.normalize("NFC", cell).split()).strip(_EDGES)
    key = key if key.isascii() else key.translate(_WIDE_DIGITS)
    whole = _WHOLE.fullmatch(key)
    return whole[1] if whole else key


def as_label(cell: str) -> str | None:
    """A class, or None for a blank or a placeholder."""
    label = as_key(unicodedata.normalize("NFKC", cell).casefold()).removesuffix(".")
    if marked := _EMPHASIS.fullmatch(label):
        label = marked[2]
    return None if label in PLACEHOLDERS else label


def fold(name: str) -> str:
    """The same for every spelling of a name, even of one that looks like a placeholder."""
    return as_label(name) or name.strip().casefold()


def spellings(uses: Counter[str], key: Callable[[str], str] = fold) -> dict[str, str]:
    """Each name in `uses` with the commonest spelling among those that share its `key`."""
    commonest: dict[str, str] = {}
    return {name: commonest.setdefault(key(name), name) for name, _ in uses.most_common()}


def quoted(cell: str) -> str:
    """A cell, short enough for a message and with no control characters."""
    cell = "".join(c if c.isprintable() else " " for c in cell.strip()[:61])
    return f'"{cell}"' if len(cell) <= 60 else f'"{cell[:57]}…"'
