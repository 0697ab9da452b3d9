"""Rows as JSON and back, for every file that carries them: backups, exports and frozen records.

A format lists its fields by name, so that a new column, or a secret, never travels by accident.
"""

import base64
import json
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import JSONField, Model
from django.utils.duration import duration_iso_string


class Damaged(ValueError):
    """A value that its column cannot hold."""


def dump(row: Model, names: Iterable[str]) -> dict[str, Any]:
    """The named fields of a row, for `to_json`."""
    return {name: getattr(row, name) for name in names}


def load(model: type[Model], data: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """The named fields of `data`, each held to its column's type, choices and range.

    Raises `KeyError` for one that is missing, and `Damaged` for one that does not fit.
    """
    values = {}
    for name in names:
        field: Any = model._meta.get_field(name)
        try:
            values[name] = value = field.to_python(data[name])
            if value not in field.empty_values and not isinstance(field, JSONField):
                field.clean(value, None)
        except ValidationError as error:
            raise Damaged(f"{name}: {error.messages[0][:200].rstrip('.')}") from None
        if value is None and not field.null:
            raise Damaged(f"{name} is missing")
        if isinstance(field, JSONField) and value is not None:
            default = {} if field.null else field.get_default()
            if default is not None and not isinstance(value, type(default)):
                raise Damaged(f"{name} must be a {type(default).__name__}")
    return values


def _spell(value: Any) -> str:
    """A value as text that its field's `to_python` reads back without loss."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, timedelta):
        return duration_iso_string(value)
    return value.isoformat() if isinstance(value, date) else str(value)


to_json = partial(json.dumps, default=_spell)
