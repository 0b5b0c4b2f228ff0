"""Back up and restore the whole database, in one file format for SQLite and PostgreSQL.

A backup is a consistent snapshot, taken while the site keeps writing. A restore is one transaction,
so a running site sees either all of the old data or all of the new. See docs/formats.md.
"""

import gzip
import json
import os
import tempfile
import time
import zlib
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from django.core.exceptions import FieldDoesNotExist, ValidationError
from django.core.management.sql import emit_post_migrate_signal
from django.db import DataError, IntegrityError, OperationalError, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper as Database
from django.db.backends.sqlite3.base import DatabaseWrapper as SQLite
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import AutoField, JSONField
from django.utils import timezone

from builder.accounts.models import FirstStaffLink
from builder.catalogue import cache
from builder.catalogue.models import CacheToken, Edition
from builder.catalogue.startup import ensure_database_ready, update_editions
from builder.exceptions import OperationRejectedError
from builder.guards.models import SentForm, Tally

BACKUP_FORMAT, BACKUP_VERSION = "eldfall-backup", 1
# A line is one row. The largest rows hold the merged PDF of all the sheets of an event.
MAX_LINE_BYTES = 128 * 2**20
_MAX_BATCH_ROWS, _MAX_BATCH_CHARACTERS = 200, 8 * 2**20

Migrations = list[tuple[str, str]]

# Short-lived records, which a backup omits.
_EXCLUDED_TABLES = tuple(
    model._meta.db_table for model in (Tally, SentForm, FirstStaffLink, CacheToken)
)
# Prefixes of the tables that have rows even on an unused site.
_PREPOPULATED_TABLE_PREFIXES = ("django_content_type", "auth_permission", "catalogue_")

_SUMMARY_LABELS = {
    "accounts_user": "users",
    "parties_savedparty": "parties",
    "events_event": "events",
}


def write_backup(database: Database, path: Path) -> Counter[str]:
    """Write a backup to `path`, and return each table's row count.

    The file is replaced atomically, and only its owner can read it.
    """
    row_counts: Counter[str] = Counter()
    descriptor, temporary_name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            with gzip.open(file, "wt", compresslevel=6) as text_stream, _open_snapshot(database):
                for line in _iter_backup_lines(database, row_counts):
                    text_stream.write(
                        json.dumps(line, separators=(",", ":"), default=_encode_value) + "\n"
                    )
            file.flush()
            os.fsync(descriptor)
        Path(temporary_name).replace(path)
    finally:
        Path(temporary_name).unlink(missing_ok=True)
    return row_counts


def restore_backup(path: Path, *, overwrite: bool) -> Counter[str]:
    """Replace the database's contents with the backup at `path`. Return each table's row count.

    An older release's backup is migrated first, and this release's official editions are loaded on
    top of it. Raise OperationRejectedError if the backup is damaged or from a newer release, or if
    the database holds user data and `overwrite` is False.
    """
    migrations = _read_migrations(path)
    ensure_database_ready()
    database = connections["default"]
    current_migrations = list_applied_migrations(database)
    tables = _get_models_by_table(current_migrations)
    try:
        with tempfile.TemporaryDirectory() as temporary_directory:
            source_path = path
            if migrations != current_migrations:
                source_path = _migrate_backup(path, migrations, Path(temporary_directory))
            with transaction.atomic():
                _lock_tables(database, tables)
                if not overwrite and _has_user_data(tables):
                    raise OperationRejectedError(
                        "This database already holds data. Back it up, then add --overwrite "
                        "to replace all of it.",
                        code="database-not-empty",
                    )
                row_counts = _load_rows(database, tables, source_path)
                # In the same transaction, so that no request sees an older backup's cards.
                update_editions()
                cache.invalidate_catalogues()
    except IntegrityError as error:
        raise _make_damaged_error(path) from error
    # An older backup lacks this release's permissions.
    emit_post_migrate_signal(0, False, database.alias)
    return row_counts


def is_backup(path: Path) -> bool:
    header = next(_read_lines(path), None)
    return isinstance(header, dict) and header.get("format") == BACKUP_FORMAT


def list_applied_migrations(database: Database) -> Migrations:
    return sorted(MigrationRecorder(database).applied_migrations())


def format_row_counts(row_counts: Counter[str]) -> str:
    """Return a summary such as "950 rows (users: 3, parties: 40, events: 1)".

    `row_counts` is keyed by table name. The counts let an operator recognise the site.
    """
    details = ", ".join(
        f"{label}: {row_counts[table]:,}" for table, label in _SUMMARY_LABELS.items()
    )
    return f"{row_counts.total():,} rows ({details})"


def _get_models_by_table(migrations: Migrations) -> dict[str, Any]:
    """Return the Django model classes as they are after `migrations`, keyed by table name.

    The short-lived data of `_EXCLUDED_TABLES` is omitted. Raise OperationRejectedError if this
    release lacks one of `migrations`.
    """
    loader = MigrationLoader(None)
    if unknown_migrations := sorted(set(migrations) - loader.disk_migrations.keys()):
        raise OperationRejectedError(
            "The data is from a newer release, with migration %(migration)s. Upgrade Eldfall "
            "first.",
            code="unknown-migration",
            migration=".".join(unknown_migrations[0]),
        )
    state = loader.project_state(
        [migration for migration in migrations if migration in loader.graph.nodes]
    )
    return {
        model._meta.db_table: model
        for model in state.apps.get_models(include_auto_created=True)
        if not model._meta.proxy and model._meta.db_table not in _EXCLUDED_TABLES
    }


def _iter_backup_lines(database: Database, row_counts: Counter[str]) -> Iterator[object]:
    migrations = list_applied_migrations(database)
    yield {
        "format": BACKUP_FORMAT,
        "version": BACKUP_VERSION,
        "made": timezone.now(),
        "migrations": migrations,
    }
    for table, model in sorted(_get_models_by_table(migrations).items()):
        columns = [field.attname for field in model._meta.local_concrete_fields]
        yield {"table": table, "columns": columns, "last_id": _get_last_id(database, model)}
        rows = model._base_manager.using(database.alias).order_by("pk").values_list(*columns)
        for row in rows.iterator(chunk_size=200):
            row_counts[table] += 1
            yield row
    yield {"rows": row_counts.total()}


@contextmanager
def _open_snapshot(database: Database) -> Iterator[None]:
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.execute("BEGIN DEFERRED")  # `atomic` would take the write lock
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
        else:
            with transaction.atomic(database.alias):
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield


def _encode_value(value: Any) -> str:
    """Return a non-JSON column value as a string that its field's `to_python` can parse.

    Bytes become Base64, and anything else `str(value)`. Django's JSON encoder would drop
    microseconds.
    """
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _get_last_id(database: Database, model: Any) -> int:
    """Return the highest id that was ever assigned for `model`, which may be a deleted row's.

    Return 0 if there is none, or if the primary key is not an AutoField.
    """
    if not isinstance(model._meta.pk, AutoField):
        return 0
    table, column = model._meta.db_table, model._meta.pk.column
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
        else:
            sql = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s)::regclass)"
            cursor.execute(sql, [table, column])
        return int(cursor.fetchone()[0] or 0)


def _advance_sequence(database: Database, model: Any, new_last_id: int) -> None:
    """Advance the id sequence of `model` to `new_last_id`.

    The sequence is never decreased, because PostgreSQL cannot roll back a sequence change.
    """
    if new_last_id <= _get_last_id(database, model):
        return
    table, column = model._meta.db_table, model._meta.pk.column
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute(
                "INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, new_last_id]
            )
        else:
            sql = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
            cursor.execute(sql, [table, column, new_last_id])


def _read_migrations(path: Path) -> Migrations:
    """Return the migrations that the backup at `path` lists.

    This reads the whole file, so that a damaged one raises OperationRejectedError before any data
    changes.
    """
    if not is_backup(path):
        raise OperationRejectedError(
            "%(path)s is not a file made by `eldfall backup`.", code="not-a-backup", path=path
        )
    lines = _read_lines(path)
    header = next(lines)
    if header.get("version") != BACKUP_VERSION:
        raise OperationRejectedError(
            "%(path)s is from a newer release. Upgrade Eldfall first.",
            code="newer-backup",
            path=path,
        )
    row_count, last_line = 0, None
    for last_line in lines:
        row_count += isinstance(last_line, list)
    is_complete = last_line == {"rows": row_count}
    match header.get("migrations"):
        case [_, *_] as pairs if is_complete and all(map(_is_migration, pairs)):
            return sorted((app, name) for app, name in pairs)
    raise _make_damaged_error(path)


def _read_lines(path: Path) -> Iterator[Any]:
    """Yield each line of the backup at `path` as parsed JSON, or nothing if it is not gzip.

    Raise OperationRejectedError if the gzip data or the JSON is damaged, or a line exceeds
    `MAX_LINE_BYTES`.
    """
    with path.open("rb") as file:
        if file.read(2) != b"\x1f\x8b":
            return
        file.seek(0)
        try:
            with gzip.open(file) as stream:
                while line := stream.readline(MAX_LINE_BYTES + 1):
                    if len(line) > MAX_LINE_BYTES:
                        raise _make_damaged_error(path)
                    yield json.loads(line)
        except (gzip.BadGzipFile, zlib.error, EOFError, ValueError, RecursionError) as error:
            raise _make_damaged_error(path) from error


def _make_damaged_error(path: Path) -> OperationRejectedError:
    return OperationRejectedError(
        "%(path)s is damaged or cut short, or is not a backup.", code="damaged-backup", path=path
    )


def _is_migration(pair: object) -> bool:
    return isinstance(pair, list) and [type(part) for part in pair] == [str, str]


def _load_rows(database: Database, tables: dict[str, Any], path: Path) -> Counter[str]:
    """Replace all rows of `tables` with those in `path`, and return each table's row count.

    Call it in a transaction, which defers the foreign key checks.
    """
    row_counts: Counter[str] = Counter()
    with database.cursor() as cursor:
        for table in tables:
            cursor.execute(f"DELETE FROM {database.ops.quote_name(table)}")
    header: dict[str, Any] = {}
    try:
        for is_row_group, lines in groupby(_read_lines(path), lambda line: isinstance(line, list)):
            if is_row_group:
                while rows := _take_batch(lines):
                    _insert_rows(database, tables[header["table"]], header["columns"], rows)
                    row_counts[header["table"]] += len(rows)
            else:
                for header in lines:
                    if "table" in header:
                        _advance_sequence(database, tables[header["table"]], header["last_id"])
    except (DataError, OverflowError) as error:
        raise OperationRejectedError(
            "A value in %(table)s does not fit: %(cause)s",
            code="invalid-backup-value",
            table=header["table"],
            cause=error,
        ) from error
    except (KeyError, TypeError, ValueError, ValidationError, FieldDoesNotExist) as error:
        raise _make_damaged_error(path) from error
    return row_counts


def _take_batch(rows: Iterator[list[Any]]) -> list[list[Any]]:
    """Consume and return the next `rows` to insert together, which are fewer if they are large."""
    batch, character_count = [], 0
    for row in islice(rows, _MAX_BATCH_ROWS):
        batch.append(row)
        character_count += sum(len(value) for value in row if isinstance(value, str))
        if character_count > _MAX_BATCH_CHARACTERS:
            break
    return batch


def _insert_rows(database: Database, model: Any, columns: list[str], rows: list[Any]) -> None:
    # Raw SQL, because saving through the model would overwrite `auto_now` dates.
    fields, quote = [model._meta.get_field(name) for name in columns], database.ops.quote_name
    column_names = ", ".join(quote(field.column) for field in fields)
    placeholders = ", ".join(["%s"] * len(fields))
    values = [
        [_to_database_value(database, *pair) for pair in zip(fields, row, strict=True)]
        for row in rows
    ]
    with database.cursor() as cursor:
        sql = f"INSERT INTO {quote(model._meta.db_table)} ({column_names}) VALUES ({placeholders})"
        cursor.executemany(sql, values)


def _to_database_value(database: Database, field: Any, value: Any) -> Any:
    if database.vendor == "postgresql":
        value = _replace_nul_characters(value)
    if value is None and isinstance(field, JSONField) and not field.null:
        return field.get_db_prep_value(None, database)  # JSON's null, not SQL's
    return field.get_db_prep_save(field.to_python(value), database)


def _replace_nul_characters(value: Any) -> Any:
    """Return `value` with U+FFFD for each NUL, which SQLite can store and PostgreSQL cannot."""
    if isinstance(value, dict):
        return {
            _replace_nul_characters(key): _replace_nul_characters(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_replace_nul_characters(item) for item in value]
    return value.replace("\0", "\ufffd") if isinstance(value, str) else value


def _has_user_data(tables: dict[str, Any]) -> bool:
    user_models = (
        model for name, model in tables.items() if not name.startswith(_PREPOPULATED_TABLE_PREFIXES)
    )
    homebrew_editions = Edition.objects.filter(official=False)
    return homebrew_editions.exists() or any(model._base_manager.exists() for model in user_models)


def _lock_tables(database: Database, tables: dict[str, Any]) -> None:
    """Block other writers to `tables` until the current transaction ends.

    On SQLite do nothing, since the transaction already blocks them. On PostgreSQL, raise
    OperationRejectedError if 50 attempts to get the locks fail.
    """
    if database.vendor != "postgresql":
        return
    table_names = ", ".join(map(database.ops.quote_name, tables))
    for _ in range(50):
        try:
            # Back off and retry, so that no player's write is aborted as a deadlock.
            with transaction.atomic(), database.cursor() as cursor:
                cursor.execute("SET LOCAL lock_timeout = '200ms'")
                cursor.execute(f"LOCK TABLE {table_names} IN EXCLUSIVE MODE")
            return
        except OperationalError:
            time.sleep(0.2)
    raise OperationRejectedError(
        "The database is too busy. Stop the site and try again.", code="database-busy"
    )


def _migrate_backup(path: Path, migrations: Migrations, directory: Path) -> Path:
    """Migrate an older release's backup in a temporary database, and return the new file's path."""
    tables = _get_models_by_table(migrations)
    with _open_temporary_database(directory / "older.sqlite3") as temporary_database:
        executor = MigrationExecutor(temporary_database)
        graph = executor.loader.graph
        # Build a forwards-only plan: given targets, Django would migrate back to an applied one.
        steps = (
            step
            for migration in migrations
            if migration in graph
            for step in graph.forwards_plan(migration)
        )
        executor.migrate(None, [(graph.nodes[step], False) for step in dict.fromkeys(steps)])
        with transaction.atomic(temporary_database.alias):
            _load_rows(temporary_database, tables, path)
        MigrationExecutor(temporary_database).migrate(graph.leaf_nodes())
        write_backup(temporary_database, directory / "upgraded")
    return directory / "upgraded"


@contextmanager
def _open_temporary_database(path: Path) -> Iterator[Database]:
    database_settings: Any = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": path}}
    database = SQLite(connections.configure_settings(database_settings)["default"], "temporary")
    connections[database.alias] = database
    try:
        yield database
    finally:
        database.close()
        del connections[database.alias]
