"""Read or update rows by equality, without building a QuerySet.

Building one costs about a millisecond, ten times what the database takes to answer. This is for
the few statements that surround every model call. Everything else uses the ORM.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.models import Model
from django.db.models.sql import UpdateQuery


def update(model: type[Model], where: Mapping[str, Any], /, **values: Any) -> int:
    """As `filter(**where).update(**values)`, on the model's own columns. Returns the row count."""
    changes, parameters = _equations(model, values)
    conditions, more = _equations(model, where)
    sql = f'UPDATE "{model._meta.db_table}" SET {", ".join(changes)}'
    with transaction.mark_for_rollback_on_error(), connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(f"{sql} WHERE {' AND '.join(conditions)}", parameters + more)
        return cursor.rowcount


def value(model: type[Model], where: Mapping[str, Any], name: str) -> Any:
    """The text or number in the field `name` of any one matching row, or None if none matches."""
    conditions, parameters = _equations(model, where)
    sql = f'SELECT "{_field(model, name).column}" FROM "{model._meta.db_table}"'
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(f"{sql} WHERE {' AND '.join(conditions)} LIMIT 1", parameters)
        return next((found for (found,) in cursor.fetchall()), None)


def _field(model: type[Model], name: str) -> Any:
    return model._meta.pk if name == "pk" else model._meta.get_field(name)


def _equations(model: type[Model], values: Mapping[str, Any]) -> tuple[list[str], list[Any]]:
    database = connections[DEFAULT_DB_ALIAS]
    equations: list[str] = []
    parameters: list[Any] = []
    for name, given in values.items():
        field = _field(model, name)
        if hasattr(given, "resolve_expression"):
            sql, own = _compiled(model, given)
        else:
            plain = given.prepare_database_save(field) if isinstance(given, Model) else given
            sql, own = "%s", [field.get_db_prep_save(plain, database)]
        equations.append(f'"{field.column}" = {sql}')
        parameters += own
    return equations, parameters


@lru_cache(maxsize=128)
def _compiled(model: type[Model], expression: Any) -> tuple[str, Any]:
    query = UpdateQuery(model)
    resolved = expression.resolve_expression(query, allow_joins=False, for_save=True)
    return query.get_compiler(DEFAULT_DB_ALIAS).compile(resolved)
