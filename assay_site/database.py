"""Create and migrate the database on first use."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from assay.errors import InputError
from assay_site import home

MIGRATION_LOCK = int.from_bytes(b"assay")


def open_database() -> None:
    with home.locked(settings.ASSAY_HOME):
        try:
            connection.ensure_connection()
        except OperationalError as error:
            raise InputError(
                f"Cannot open the database: {str(error).strip()}\nRun `assay doctor` for advice."
            ) from error
        if settings.ASSAY_MIGRATES and pending_migrations():
            with _other_machines_wait():
                call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


def pending_migrations() -> int:
    executor = MigrationExecutor(connection)
    return len(executor.migration_plan(executor.loader.graph.leaf_nodes()))


@contextmanager
def _other_machines_wait() -> Iterator[None]:
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
