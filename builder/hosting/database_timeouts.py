"""Timeouts on PostgreSQL for a process that serves requests.

Commands have none, because a backup, a restore or a migration may take any time.
"""

from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created

# Includes lock waits. PostgreSQL enforces it, so no backend is left waiting for a client that left.
STATEMENT_TIMEOUT_SECONDS = 10
# The client enforces it, since a paused backend enforces nothing and its host still answers TCP.
RESPONSE_TIMEOUT_SECONDS = 15
# Releases the locks of a server that stopped in mid-transaction.
IDLE_TRANSACTION_TIMEOUT_SECONDS = 60


def enable_database_timeouts() -> None:
    """Apply the timeouts to every connection that this process opens from now on."""
    connection_created.connect(_set_timeouts)


def _set_timeouts(connection: BaseDatabaseWrapper, **signal_arguments: Any) -> None:
    if connection.vendor != "postgresql":
        return
    _set_response_timeout(connection.connection)
    # Not as start-up options, which connection poolers reject.
    with connection.cursor() as cursor:
        cursor.execute(
            f"SET statement_timeout = '{STATEMENT_TIMEOUT_SECONDS}s';"
            f"SET idle_in_transaction_session_timeout = '{IDLE_TRANSACTION_TIMEOUT_SECONDS}s'"
        )


def _set_response_timeout(driver_connection: Any) -> None:
    """Make `driver_connection` wait at most `RESPONSE_TIMEOUT_SECONDS` for PostgreSQL to respond.

    This replaces psycopg's `wait` method, through which every query, commit and rollback passes.
    The connection is closed if no response arrives.
    """
    wait = driver_connection.wait

    def wait_with_timeout(operation: Any, **options: Any) -> Any:
        try:
            return wait(operation, **{"timeout": RESPONSE_TIMEOUT_SECONDS, **options})
        except driver_connection.OperationalError as error:
            if error.sqlstate is None:  # PostgreSQL sent no response, so the state is unknown
                driver_connection.close()
            raise

    driver_connection.wait = wait_with_timeout
