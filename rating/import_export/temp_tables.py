"""Temporary tables, in which rows wait until they can all be stored at once.

They belong to one connection. Filling them locks nobody out, and a crash leaves nothing of them.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from django.db import Error, connection
from django.db.models import Field, Model

#: Rows staged between two reports of progress.
CHUNK = 20_000


class Staging:
    def __init__(self) -> None:
        self.tables: list[str] = []

    def create(self, table: str, definition: str, parameters: Sequence[Any] = ()) -> None:
        self.run(f"CREATE TEMPORARY TABLE {table} {definition}", parameters)
        self.tables.append(table)

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> int:
        """The number of rows that the statement wrote."""
        with connection.cursor() as cursor:
            cursor.execute(sql, parameters)
            return int(cursor.rowcount)

    def fill(self, table: str, width: int, rows: Iterable[Sequence[Any]]) -> None:
        with connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                with (
                    connection.wrap_database_errors,
                    cursor.copy(f"COPY {table} FROM STDIN") as copy,
                ):
                    for row in rows:
                        copy.write_row(row)
                return
            # Unlike `atomic`, a savepoint does not take the main database's write lock.
            cursor.execute("SAVEPOINT staging")
            try:
                cursor.executemany(
                    f"INSERT INTO {table} VALUES ({', '.join(['%s'] * width)})", list(rows)
                )
            finally:
                cursor.execute("RELEASE staging")

    def measure(self, *tables: str) -> None:
        """PostgreSQL gathers no statistics on a temporary table by itself, and would plan badly."""
        if connection.vendor == "postgresql":
            self.run(f"ANALYZE {', '.join(tables)}")


@contextmanager
def staging() -> Iterator[Staging]:
    """A `Staging` whose tables are dropped as the block ends."""
    area = Staging()
    try:
        yield area
    finally:
        with suppress(Error):  # A lost connection or a failed transaction takes them with it.
            for table in area.tables:
                area.run(f"DROP TABLE IF EXISTS {table}")


def field_of(model: type[Model], name: str) -> Field:
    return next(field for field in model._meta.concrete_fields if field.name == name)


def insert_sql(model: type[Model], columns: dict[str, str], source: str) -> tuple[str, list[Any]]:
    """An INSERT of `columns` from `source`, and the defaults that it needs for all other fields."""
    rest = [f for f in model._meta.concrete_fields if not f.primary_key and f.column not in columns]
    names = ", ".join(f'"{name}"' for name in [*(field.column for field in rest), *columns])
    values = ", ".join([*["%s"] * len(rest), *columns.values()])
    defaults = [field.get_db_prep_save(field.get_default(), connection) for field in rest]
    return f"INSERT INTO {model._meta.db_table} ({names}) SELECT {values} FROM {source}", defaults
