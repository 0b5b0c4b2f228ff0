"""Split bulk writes into short transactions, because SQLite has one write lock for the whole site.

Each transaction is complete in itself, so work that is interrupted can be repeated.
"""

import time
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from django.db import connection, models, transaction
from django.db.models import ForeignObjectRel, QuerySet
from django.db.models.functions import Coalesce, Length

T = TypeVar("T")

# One transaction's budget, which takes a few milliseconds. A party with a full history fits it.
MAX_BATCH_BYTES = 2 * 2**20
MAX_BATCH_ROWS = 200
# SQLite does not queue the writers that wait for its lock. Each retries after at most twice the
# time that it has waited so far, and at least every 100 ms, so a shorter pause could starve it.
_PAUSE_FACTOR, _MAX_PAUSE_SECONDS = 2, 0.12


def iterate_with_pauses(items: Iterable[T]) -> Iterator[T]:
    """Yield `items`, and pause between them so that other writers get the database's lock.

    The loop's body should run one short transaction. The pause is proportional to its duration.
    There is none inside an enclosing transaction, which keeps the lock anyway.
    """
    pause_seconds = 0.0
    for item in items:
        if pause_seconds and not connection.in_atomic_block:
            time.sleep(pause_seconds)
        started_at = time.monotonic()
        yield item
        pause_seconds = min(_PAUSE_FACTOR * (time.monotonic() - started_at), _MAX_PAUSE_SECONDS)


def list_first_batch(queryset: QuerySet[Any]) -> tuple[list[Any], bool]:
    """Return the lowest primary keys of `queryset` that fit one transaction, and if that is all.

    The list has at least one key, unless `queryset` is empty.
    """
    primary_keys: list[Any] = []
    total_size = 0
    for primary_key, size in _list_row_sizes(queryset):
        total_size += size
        if primary_keys and not _fits_budget(len(primary_keys) + 1, total_size):
            return primary_keys, False
        primary_keys.append(primary_key)
    return primary_keys, True


def delete_in_batches(queryset: QuerySet[Any]) -> None:
    """Delete the rows of `queryset`, and those that depend on them, in short transactions.

    A row goes in one transaction with its dependents if together they fit the budget. Otherwise the
    dependents go first, so the row outlives an interruption and can be deleted again.
    """
    for batch in iterate_with_pauses(_prepare_delete_batches(queryset)):
        # `delete` collects the rows before it opens a transaction, so they could change meanwhile.
        with transaction.atomic():
            list(batch.select_for_update(of=["self"]).values_list("pk"))
            batch.delete()


def _prepare_delete_batches(queryset: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    """Yield querysets that are cheap to delete. The caller deletes each before taking the next."""
    max_count = MAX_BATCH_ROWS
    keys_in_order = queryset.order_by("pk").values_list("pk", flat=True)
    while primary_keys := list(keys_in_order[:max_count]):
        # Filtered again, since a row may stop matching meanwhile, as a restored party does.
        batch = queryset.filter(pk__in=primary_keys).only("pk")
        row_count, size = _measure_deletion(batch)
        if _fits_budget(row_count, size):
            yield batch
            if _fits_budget(2 * row_count, 2 * size):
                max_count = min(2 * max_count, MAX_BATCH_ROWS)
        elif len(primary_keys) > 1:
            max_count = len(primary_keys) // 2
        else:
            _detach_dependents(batch)
            yield batch


def _detach_dependents(queryset: QuerySet[Any]) -> None:
    """Delete the rows that deleting `queryset` would cascade to, and clear other references."""
    for relation, dependents in _list_dependents(queryset.model, queryset):
        if relation.on_delete is models.CASCADE:
            delete_in_batches(dependents)
            continue
        for primary_keys in iterate_with_pauses(_iterate_first_batches(dependents)):
            dependents.filter(pk__in=primary_keys).update(**{relation.field.name: None})


def _iterate_first_batches(queryset: QuerySet[Any]) -> Iterator[list[Any]]:
    while primary_keys := list_first_batch(queryset)[0]:
        yield primary_keys


def _measure_deletion(queryset: QuerySet[Any]) -> tuple[int, int]:
    """Return the number and total size of the rows that deleting `queryset` would write.

    Counting stops once they exceed the budget.
    """
    row_count = total_size = 0
    pending = [(queryset, True)]
    while pending and _fits_budget(row_count, total_size):
        rows, is_deleted = pending.pop()
        sizes = dict(_list_row_sizes(rows))
        row_count, total_size = row_count + len(sizes), total_size + sum(sizes.values())
        if sizes and is_deleted:
            pending += [
                (dependents, relation.on_delete is models.CASCADE)
                for relation, dependents in _list_dependents(rows.model, list(sizes))
            ]
    return row_count, total_size


def _list_dependents(
    model: type[models.Model], rows: Iterable[Any]
) -> list[tuple[ForeignObjectRel, QuerySet[Any]]]:
    """Return each cascading or nulling foreign key to `model`, and its rows that refer to `rows`.

    `rows` is a queryset or a list of primary keys.
    """
    return [
        (relation, field.model._base_manager.filter(**{f"{field.name}__in": rows}))
        for relation in model._meta.get_fields(include_hidden=True)
        if isinstance(relation, ForeignObjectRel)
        and relation.on_delete in (models.CASCADE, models.SET_NULL)
        and (field := relation.field)
    ]


def _list_row_sizes(queryset: QuerySet[Any]) -> list[tuple[Any, int]]:
    """Return (primary key, length of its text and binary columns) for the first rows of `queryset`.

    There is at most one row more than `MAX_BATCH_ROWS`.
    """
    size: Any = models.Value(0)
    for field in queryset.model._meta.concrete_fields:
        if isinstance(field, models.TextField | models.BinaryField):
            size += Coalesce(Length(field.name), 0)
    return list(queryset.order_by("pk").values_list("pk", size)[: MAX_BATCH_ROWS + 1])


def _fits_budget(row_count: int, size: int) -> bool:
    return row_count <= MAX_BATCH_ROWS and size <= MAX_BATCH_BYTES
