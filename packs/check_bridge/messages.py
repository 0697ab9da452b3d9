"""JSON, by the C half of the standard library's own package.

Its Python half imports `re` and `enum`, which would be a third of the attempt's start-up.
"""

from __future__ import annotations

from _json import encode_basestring_ascii, make_encoder, make_scanner
from types import SimpleNamespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn


def _refuse(value: Any) -> NoReturn:
    raise TypeError(f"a {type(value).__name__} is not JSON")


_encode = make_encoder(None, _refuse, encode_basestring_ascii, None, ": ", ", ", False, False, True)
_settings: Any = SimpleNamespace(strict=True, object_hook=None, object_pairs_hook=None)
_settings.parse_int, _settings.parse_float, _settings.parse_constant = int, float, float
_scan = make_scanner(_settings)


def dumps(value: Any) -> str:
    """Lists, text and numbers as one line of ASCII."""
    return "".join(_encode(value, 0))


def loads(line: str) -> Any:
    """The value that the line begins with."""
    return _scan(line, 0)[0]
