"""Rows as JSON and back, for every file that carries them: backups, exports and frozen records.

A format lists its fields by name, so that a new column, or a secret, never travels by accident.
"""

import base64
import json
from collections.abc import Callable, Iterable, Mapping
from datetime import date, timedelta
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.db.models import Field, JSONField, Model
from django.utils.duration import duration_iso_string

_AS_THEY_ARE = models.CharField | models.TextField | models.IntegerField | models.FloatField


class Damaged(ValueError):
    """A value that its column cannot hold."""


#: For each model that rows link to, its rows by their `key`, which is the same on any site.
Links = Mapping[type[Model], Mapping[Any, Model]]


def dump(row: Model, names: Iterable[str]) -> dict[str, Any]:
    """The named fields of a row, for `to_json`. A row that it links to is given by its `key`."""
    values: dict[str, Any] = {name: getattr(row, name) for name in names}
    return {name: getattr(value, "key", value) for name, value in values.items()}


def load(
    model: type[Model], data: Mapping[str, Any], names: Iterable[str], links: Links | None = None
) -> dict[str, Any]:
    """The named fields of `data`, each held to its column's type, choices and range.

    Raises `KeyError` for one that is missing, and `Damaged` for one that does not fit.
    """
    values: dict[str, Any] = {}
    for name in names:
        field: Any = model._meta.get_field(name)
        if links and field.is_relation:
            key = tuple(data[name]) if isinstance(data[name], list) else data[name]
            values[name] = None if key is None and field.null else links[field.related_model][key]
            continue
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


def column_reader(field: Field) -> Callable[[Any], Any]:
    """From a value that `to_json` wrote to what the database takes, unchecked, for a restore."""
    database, own = transaction.get_connection(), getattr(field, "target_field", field)
    if isinstance(own, JSONField):
        prepare = field.get_db_prep_save if field.null else field.get_db_prep_value
        return lambda value: prepare(value, database)
    if isinstance(own, _AS_THEY_ARE):
        return lambda value: value
    return lambda value: field.get_db_prep_save(field.to_python(value), database)


def _spell(value: Any) -> str:
    """A value as text that its field's `to_python` reads back without loss."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, timedelta):
        return duration_iso_string(value)
    return value.isoformat() if isinstance(value, date) else str(value)


to_json = partial(json.dumps, default=_spell)
