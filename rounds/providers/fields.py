"""Reads JSON from a provider, in which any field may be missing or of another type."""

import json
import re
from collections.abc import Callable
from typing import Any

from assay.results import Json

SURROGATE = re.compile("[\ud800-\udfff]")


def parse(text: str) -> Json:
    """The object that the text holds, or an empty one."""
    try:
        return first(json.loads(text, parse_constant=lambda _: None))
    except (ValueError, RecursionError):
        return {}


def first(value: Any) -> Json:
    """An object, or the first in a list of them: Gemini wraps its errors in one."""
    if isinstance(value, list) and value:
        value = value[0]
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[Json]:
    """The JSON objects in `value`, or none if it is not a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text(value: Any) -> str:
    """The value if it is a string, and otherwise a blank."""
    return value if isinstance(value, str) else ""


def joined(parts: Any, name: str) -> str:
    """The text under `name` in each of a list of objects, run together."""
    return "".join(text(part.get(name)) for part in objects(parts))


def append(target: Json, name: str, piece: Any) -> None:
    """Add a streamed piece to a text field."""
    whole = text(target.pop(name, ""))
    whole += text(piece)  # With no other reference to it, CPython extends the string in place.
    target[name] = whole


def storable(value: Any, redact: Callable[[str], str]) -> Any:
    """The value with every text redacted and fit to store.

    JSON can spell NUL and half a surrogate pair; PostgreSQL and UTF-8 can hold neither.
    """
    if isinstance(value, str):
        if SURROGATE.search(value):  # A stream may split a pair between two events.
            value = value.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
        return redact(value.replace("\x00", "\ufffd"))
    if isinstance(value, list):
        return [storable(item, redact) for item in value]
    if isinstance(value, dict):
        return {storable(key, str): storable(item, redact) for key, item in value.items()}
    return value
