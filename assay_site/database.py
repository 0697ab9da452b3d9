"""Create and migrate the database on first use."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_IRWXO

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from assay.errors import InputError
from assay_site import home

MIGRATION_LOCK = int.from_bytes(b"assay")


def open_database() -> None:
    """Connect, and apply any pending migrations. Raises `InputError` if it cannot be opened."""
    with home.locked(settings.ASSAY_HOME):
        if connection.vendor == "sqlite" and connection.settings_dict["NAME"] != ":memory:":
            _keep_private(Path(connection.settings_dict["NAME"]))
        try:
            connection.ensure_connection()
        except OperationalError as error:
            raise InputError(
                f"Cannot open the database: {str(error).strip()}\nRun `assay doctor` for advice."
            ) from error
        if settings.ASSAY_MIGRATES and pending_migrations():
            with _other_machines_wait():
                if connection.introspection.table_names():
                    call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
                else:
                    _create_tables()


def _create_tables() -> None:
    """Give an empty database the newest schema at once. Replaying its history takes seconds."""
    executor = MigrationExecutor(connection)
    with connection.schema_editor() as editor:  # One transaction.
        editor.create_model(executor.recorder.migration_qs.model)
        for model in apps.get_models():
            editor.create_model(model)
        for app, name in sorted(executor.loader.graph.nodes):
            executor.recorder.migration_qs.create(app=app, name=name)


def database_exists() -> bool:
    """False only if opening it would have to make it. A server's is taken to be there."""
    name = str(connection.settings_dict["NAME"])
    return connection.vendor != "sqlite" or "memory" in name or Path(name).exists()


def _keep_private(path: Path) -> None:
    """Create the file for its owner alone, and close one that anyone could read.

    SQLite gives a new journal its database's mode. If the path is bad, connecting says why.
    """
    with suppress(OSError):
        if not path.exists():
            path.touch(mode=0o600)
        for file in (path, Path(f"{path}-wal"), Path(f"{path}-shm")):
            if file.stat().st_mode & S_IRWXO:
                file.chmod(0o600)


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
