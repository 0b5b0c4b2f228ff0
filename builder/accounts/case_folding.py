"""Unicode-aware `iexact` and `icontains` lookups, which replace Django's on every `CharField`.

Django's own ignore case only for ASCII on SQLite, and on a PostgreSQL database with the C locale.
"""

from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.db.models import CharField, Func, TextField, lookups


def fold_case(text: str) -> str:
    """Return `text` in upper case, for case-insensitive comparison. Turkish İ and ı become I."""
    return text.upper().replace("İ", "I")


class _FoldCase(Func):
    """`fold_case` in SQL."""

    function = "FOLD_CASE"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = """REPLACE(UPPER(%(expressions)s COLLATE "und-x-icu"), 'İ', 'I')"""
        return self.as_sql(compiler, connection, template=template, **context)


class _FoldedLookup(lookups.Lookup):  # type: ignore[type-arg]
    def __init__(self, lhs: Any, rhs: Any) -> None:
        if hasattr(rhs, "resolve_expression"):
            rhs = _FoldCase(rhs)
        super().__init__(_FoldCase(lhs), _fold_value(rhs))


class _IExact(_FoldedLookup, lookups.IExact):  # type: ignore[type-arg]
    pass


class _IContains(_FoldedLookup, lookups.IContains):
    pass


def register_case_folding() -> None:
    CharField.register_lookup(_IExact)
    CharField.register_lookup(_IContains)
    connection_created.connect(_create_sqlite_function)


def _create_sqlite_function(connection: BaseDatabaseWrapper, **signal_arguments: Any) -> None:
    if connection.vendor == "sqlite":
        connection.connection.create_function("FOLD_CASE", 1, _fold_value, deterministic=True)


def _fold_value(value: Any) -> Any:
    return fold_case(value) if isinstance(value, str) else value
