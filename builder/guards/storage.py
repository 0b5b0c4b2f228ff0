"""Daily limits on the bytes that one network stores, since a guest can become any number of owners.

Code calls `charge_storage` before it stores a user's data. Each process sums the bytes in memory,
and adds them to the shared counters of `ratelimit` once they reach `FLUSH_BYTES`, after the view
has returned. So a small write needs no query, no transaction locks a counter, and each process may
exceed a limit by at most `FLUSH_BYTES` and the writes in progress.
"""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy, ngettext_lazy

from builder.accounts.guests import View, get_guest
from builder.accounts.models import Owner
from builder.exceptions import OperationRejectedError
from builder.guards import errors, ratelimit
from builder.guards.ratelimit import (
    LARGE_RECORD_STORAGE,
    RECORD_STORAGE,
    RESERVE_SHARE,
    RESERVE_STORAGE,
    CounterSlot,
    RateLimit,
)

KB = 2**10
FLUSH_BYTES = 256 * KB
MAX_SMALL_RECORD_BYTES = 32 * KB
# The keys, timestamps and index entries of a row.
ROW_OVERHEAD_BYTES = 300


class StorageLimitExceededError(OperationRejectedError):
    """The client's network has stored as much as it may until `retry_seconds` from now."""

    status = 429
    title = gettext_lazy("That cannot be saved")

    def __init__(self, retry_seconds: int) -> None:
        message = ngettext_lazy(
            "Your network has saved as much as it may for one day. Try again in %(hours)s hour, "
            "or on another network, such as mobile data.",
            "Your network has saved as much as it may for one day. Try again in %(hours)s hours, "
            "or on another network, such as mobile data.",
            "hours",
        )
        super().__init__(message, code="storage-limit", hours=math.ceil(retry_seconds / 3600))
        self.retry_seconds = retry_seconds


@dataclass
class CounterUsage:
    """One process's view of a counter."""

    period: int
    shared_bytes: int = 0  # the counter's value when this process last read it
    unflushed_bytes: int = 0  # negative if flushed bytes were refunded


@dataclass
class _RequestState:
    network: str
    charged_slots: set[CounterSlot] = field(default_factory=set)
    charges: list[tuple[CounterUsage, int]] = field(default_factory=list)  # with their bytes


_request_state: ContextVar[_RequestState | None] = ContextVar("storage_request", default=None)
usage_by_slot: dict[int, CounterUsage] = {}
_usage_lock = threading.Lock()


def charge_storage(
    byte_count: int, limit: RateLimit | None = None, *, row_count: int = 1, reserve_key: str = ""
) -> None:
    """Count `byte_count` bytes in `row_count` rows against the current request's network.

    Call it before the write, in or outside a transaction. Raise StorageLimitExceededError, and
    count nothing, if the write would exceed `limit`. That defaults to `RECORD_STORAGE`, or to
    `LARGE_RECORD_STORAGE` if the rows average over `MAX_SMALL_RECORD_BYTES`.

    `reserve_key` identifies a player who is already known, such as an owner or an entry. Once
    `RECORD_STORAGE` is used up, each key may still store `RESERVE_SHARE`, until the network has
    used `RESERVE_STORAGE`. Do nothing outside a request, or if `settings.RATE_FACTOR` is 0.
    """
    state = _request_state.get()
    if state is None or not settings.RATE_FACTOR:
        return
    is_large = byte_count > MAX_SMALL_RECORD_BYTES * max(row_count, 1)
    limit = limit or (LARGE_RECORD_STORAGE if is_large else RECORD_STORAGE)
    total_bytes = byte_count + row_count * ROW_OVERHEAD_BYTES
    if _try_charge(state, total_bytes, {limit: state.network}):
        return
    reserve = {RESERVE_STORAGE: state.network, RESERVE_SHARE: f"{state.network} {reserve_key}"}
    if limit is RECORD_STORAGE and reserve_key and _try_charge(state, total_bytes, reserve):
        return
    raise StorageLimitExceededError(ratelimit.get_seconds_left(limit))


@contextmanager
def refund_storage_on_error() -> Iterator[None]:
    """Cancel the block's calls of `charge_storage` if it raises. Use it around a transaction."""
    charges = state.charges if (state := _request_state.get()) else []
    start_index = len(charges)
    try:
        yield
    except Exception:
        with _usage_lock:
            for usage, byte_count in charges[start_index:]:
                usage.unflushed_bytes -= byte_count
        del charges[start_index:]
        raise


def measure_text(*values: object) -> int:
    """Return roughly how many bytes `values`, such as strings or JSON data, take when stored."""
    return sum(len(str(value).encode(errors="replace")) for value in values)


def get_owner_reserve_key(owner_id: int) -> str:
    return f"owner {owner_id}"


def get_client_reserve_key(request: HttpRequest) -> str:
    """Return the `reserve_key` of the client's Owner, or "" if the client has none yet."""
    if request.user.is_authenticated:
        owner = Owner.objects.filter(user=request.user).first()
    else:
        owner = get_guest(request)
    return get_owner_reserve_key(owner.pk) if owner else ""


def charge_new_owner(instance: Owner, **signal_arguments: object) -> None:
    """Count the row of `instance` if it is new. This is a `pre_save` receiver."""
    if instance.pk is None:
        charge_storage(0, reserve_key="new owners")


def _try_charge(state: _RequestState, byte_count: int, keys: dict[RateLimit, str]) -> bool:
    """Add `byte_count` to the counter of each limit and key in `keys`, if it fits all of them."""
    slots = {limit: ratelimit.get_counter_slot(limit, key) for limit, key in keys.items()}
    usages = {limit: _get_usage(slot) for limit, slot in slots.items()}
    if byte_count >= FLUSH_BYTES:
        for limit, slot in slots.items():
            usages[limit].shared_bytes = ratelimit.read_counter(slot) * KB
    with _usage_lock:
        for limit, usage in usages.items():
            max_bytes = limit.max_count * KB * settings.RATE_FACTOR
            if usage.shared_bytes + usage.unflushed_bytes + byte_count > max_bytes:
                return False
        for usage in usages.values():
            usage.unflushed_bytes += byte_count
            state.charges.append((usage, byte_count))
    state.charged_slots.update(slots.values())
    return True


def _get_usage(slot: CounterSlot) -> CounterUsage:
    with _usage_lock:
        usage = usage_by_slot.get(slot.number)
        if usage is None or usage.period != slot.period:
            usage = usage_by_slot[slot.number] = CounterUsage(slot.period)
        return usage


def _flush_usage(slot: CounterSlot) -> None:
    """Add this process's unflushed bytes to the shared counter `slot`, if they are enough."""
    usage = _get_usage(slot)
    with _usage_lock:
        if usage.unflushed_bytes < FLUSH_BYTES:
            return
        kilobytes, usage.unflushed_bytes = divmod(usage.unflushed_bytes, KB)
        usage.shared_bytes += kilobytes * KB
    total_bytes = ratelimit.increment_counter(slot, kilobytes) * KB
    with _usage_lock:
        usage.shared_bytes = max(usage.shared_bytes, total_bytes)


def storage_middleware(get_response: View) -> View:
    """Tell `charge_storage` the client's network, and flush the counters that it changed."""

    def middleware(request: HttpRequest) -> HttpResponse:
        state = _RequestState(ratelimit.get_network_key(request.META.get("REMOTE_ADDR", "")))
        token = _request_state.set(state)
        try:
            return get_response(request)
        finally:
            _request_state.reset(token)
            # The data is already stored, so a failure to count it must not fail the request.
            with suppress(*errors.DATABASE_UNAVAILABLE_ERRORS):
                for slot in state.charged_slots:
                    _flush_usage(slot)

    return middleware
