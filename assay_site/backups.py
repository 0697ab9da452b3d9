"""A backup is a zip: `manifest.json`, and one JSON Lines file of rows for each table.

It records the migrations that it was made under. A restore builds that schema, loads the rows and
migrates forward, so a backup opens in any later release and on either database.
"""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from django.apps import apps
from django.apps.registry import Apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Field, Model

from assay import __version__
from assay.errors import InputError
from assay_site.disk import full_disk_named
from assay_site.rows import column_reader, to_json

FORMAT = 1
MANIFEST = "manifest.json"
BATCH_ROWS = 2000
BATCH_BYTES = 8 * 2**20

Progress = Callable[[int, int], None]


@full_disk_named("No backup was written.")
def write(path: Path, progress: Progress) -> dict[str, int]:
    """Write one consistent snapshot, while the site goes on running. Returns rows per table."""
    try:
        with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.") as partial:
            with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                counts = _write_tables(archive, progress)
            partial.flush()
            path.hardlink_to(partial.name)  # The name appears only once the file is whole.
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another name.") from error
    return counts


@full_disk_named("Nothing was restored.")
def restore(path: Path, progress: Progress) -> dict[str, int]:
    """Load a backup into an empty site: all of it, or nothing."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            targets = _migrations_of(manifest, path)
            _refuse_unless_empty()
            try:
                _load_tables(archive, manifest, _migrate_to(targets), progress)
            finally:
                _migrate_to(None)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, LookupError, ValueError, DatabaseError) as error:
        raise InputError(
            f"{path} is not a whole file from `assay backup` ({error}). Nothing was restored."
        ) from error
    return {label: table["rows"] for label, table in manifest["tables"].items()}


def _tables(registry: Apps) -> list[type[Model]]:
    models = registry.get_models(include_auto_created=True)
    return [model for model in models if model._meta.app_label in settings.ASSAY_APPS]


@contextmanager
def _snapshot() -> Iterator[None]:
    # Not `atomic`: on SQLite that takes the write lock, and raters would wait for the backup.
    isolation = "" if connection.vendor == "sqlite" else " ISOLATION LEVEL REPEATABLE READ"
    with connection.cursor() as cursor:
        cursor.execute(f"BEGIN{isolation}")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write_tables(archive: zipfile.ZipFile, progress: Progress) -> dict[str, int]:
    with _snapshot():
        counts = {model._meta.label: model._base_manager.count() for model in _tables(apps)}
        done, total, tables = 0, sum(counts.values()), {}
        for model in _tables(apps):
            label, columns = model._meta.label, [f.attname for f in model._meta.concrete_fields]
            tables[label] = {"columns": columns, "rows": counts[label]}
            rows = model._base_manager.order_by("pk").values_list(*columns)
            with archive.open(f"{label}.jsonl", "w", force_zip64=True) as file:
                for row in rows.iterator(chunk_size=200):
                    file.write(to_json(row).encode() + b"\n")
                    done += 1
                    if done % BATCH_ROWS == 0:
                        progress(done, total)
    leaves = MigrationExecutor(connection).loader.graph.leaf_nodes()
    manifest = {
        "format": FORMAT,
        "assay": __version__,
        "made": datetime.now(UTC).isoformat(),
        "migrations": {app: name for app, name in leaves if app in settings.ASSAY_APPS},
        "tables": tables,
    }
    archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
    return counts


def _migrations_of(manifest: dict[str, Any], path: Path) -> list[tuple[str, str]]:
    known = MigrationExecutor(connection).loader.graph.nodes
    targets = list(manifest["migrations"].items())
    if manifest["format"] > FORMAT or not all(target in known for target in targets):
        raise InputError(
            f"{path} was made by Assay {manifest['assay']}, and this is {__version__}. "
            "Upgrade Assay, then restore it."
        )
    return targets


def _refuse_unless_empty() -> None:
    if used := [model for model in _tables(apps) if model._base_manager.exists()]:
        raise InputError(
            f"This site already holds data ({used[0]._meta.verbose_name_plural}), and a restore "
            "never overwrites. Point ASSAY_HOME or DATABASE_URL at a new, empty place, and "
            "restore before starting the site."
        )


def _migrate_to(targets: list[tuple[str, str]] | None) -> Apps:
    """Give the empty database that schema, or the newest. Returns the models that fit it."""
    executor = MigrationExecutor(connection)
    targets = targets or executor.loader.graph.leaf_nodes()
    executor.migrate(targets)
    applied = MigrationRecorder(connection).applied_migrations()
    return executor.loader.project_state(
        [key for key in applied if key in executor.loader.graph]
    ).apps


def _load_tables(
    archive: zipfile.ZipFile, manifest: dict[str, Any], registry: Apps, progress: Progress
) -> None:
    done, total = 0, sum(table["rows"] for table in manifest["tables"].values())
    # Foreign keys are checked at the commit, so the order of tables does not matter.
    with transaction.atomic(), connection.cursor() as cursor:
        for label, table in manifest["tables"].items():
            model = registry.get_model(label)
            by_column = {field.attname: field for field in model._meta.concrete_fields}
            fields = [by_column[column] for column in table["columns"]]
            with archive.open(f"{label}.jsonl") as file:
                while lines := file.readlines(BATCH_BYTES):
                    _insert(cursor, model, fields, lines)
                    done += len(lines)
                    progress(done, total)
        if done != total:
            raise ValueError(f"it holds {done:,} of its {total:,} rows")
        for statement in connection.ops.sequence_reset_sql(no_style(), _tables(registry)):
            cursor.execute(statement)


def _insert(cursor: Any, model: type[Model], fields: list[Field], lines: list[bytes]) -> None:
    # Not `bulk_create`, which would give auto_now fields today's date.
    quote = connection.ops.quote_name
    columns = ", ".join(quote(str(field.column)) for field in fields)
    marks = ", ".join(["%s"] * len(fields))
    readers = [column_reader(field) for field in fields]
    rows = [
        [read(value) for read, value in zip(readers, json.loads(line), strict=True)]
        for line in lines
    ]
    cursor.executemany(
        f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({marks})", rows
    )
