"""Prepare the database if necessary. Every command does this, so that it works on first use."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from builder.catalogue.corrections import apply_stored_corrections
from builder.catalogue.fixtures import load_official_editions
from builder.catalogue.services import copy_inherited_records

_ADVISORY_LOCK_ID = 0xE1DFA11


def ensure_database_ready() -> None:
    """Apply any pending migrations and call `update_editions`, under a cross-process lock."""
    # If two processes open a new SQLite file at once, one fails, so connect only under the lock.
    with _acquire_startup_lock():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
        update_editions()


def update_editions() -> None:
    """Load new or changed official fixtures, and apply their corrections to derived editions.

    A draft that has no rows of an inheritable record kind, such as Quests, also gets a copy of its
    ancestor's rows. The caller must ensure that no other process writes to the editions meanwhile.
    """
    load_official_editions()
    apply_stored_corrections()
    copy_inherited_records()


@contextmanager
def _acquire_startup_lock() -> Iterator[None]:
    """Hold a lock that admits one process at a time, across machines with PostgreSQL."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK_ID])
            try:
                yield
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK_ID])
    else:
        with FileLock(settings.DATA_DIR / "startup.lock"):
            yield
