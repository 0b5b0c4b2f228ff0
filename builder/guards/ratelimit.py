"""Rate limits on expensive requests, counted in the database so that all workers share a count.

The counter table has a fixed number of rows, and a keyed hash selects a client's row. So a guest
who only reads adds no row, no IP address is stored, and nothing needs purging. Two clients may
share a row; the period is part of the hash, so the collision ends with the period.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from ipaddress import IPv6Address, ip_address
from time import time
from typing import Any, NamedTuple

from django.conf import settings
from django.db import connection, connections
from django.http import HttpResponseBase
from django.utils.crypto import salted_hmac

from builder.guards import errors
from builder.guards.models import Tally

# The players at one venue share an IP address.
MAX_VENUE_PLAYERS = 256

PERIOD_SECONDS = 600
STORAGE_PERIOD_SECONDS = 24 * 60 * 60
SLOTS_PER_LIMIT = 1024
# While the disk is full, each worker counts in memory: slot -> (period, hits).
_in_memory_counts: dict[int, tuple[int, int]] = {}

_INCREMENT_SQL = """
    INSERT INTO guards_tally (slot, period, hits) VALUES (%s, %s, %s)
    ON CONFLICT (slot) DO UPDATE SET period = excluded.period, hits = excluded.hits + CASE
        WHEN guards_tally.period = excluded.period THEN guards_tally.hits ELSE 0 END
    RETURNING hits
"""
_CREATE_SLOTS_SQL = """
    WITH RECURSIVE slots(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM slots WHERE n + 1 < %s)
    INSERT INTO guards_tally (slot, period, hits) SELECT n, 0, 0 FROM slots WHERE true
    ON CONFLICT DO NOTHING
"""


@dataclass(frozen=True)
class RateLimit:
    name: str  # completes the message "Too many ..."
    max_count: int  # for each client, in one period
    counts_gets: bool = True  # False if only a POST is expensive
    period_seconds: int = PERIOD_SECONDS


class CounterSlot(NamedTuple):
    number: int  # the primary key of a `Tally`
    period: int


# One unit for each new print or preview, and one for each page that is laid out for it.
PRINTS = RateLimit("prints", 32 * MAX_VENUE_PLAYERS)
IMPORTS = RateLimit("lists to read", 20 * MAX_VENUE_PLAYERS, counts_gets=False)
ADVICE = RateLimit("requests for advice", 20 * MAX_VENUE_PLAYERS)
ODDS = RateLimit("requests for odds", 40 * MAX_VENUE_PLAYERS)
PHOTOS = RateLimit("changes to photos", 4 * MAX_VENUE_PLAYERS, counts_gets=False)
LOG_INS = RateLimit("log-ins", 8 * MAX_VENUE_PLAYERS, counts_gets=False)
SIGN_UPS = RateLimit("sign-ups", 4 * MAX_VENUE_PLAYERS, counts_gets=False)
RESETS = RateLimit("password resets", 2 * MAX_VENUE_PLAYERS, counts_gets=False)
# Counted for each recipient, so that the site cannot be used to flood a mailbox.
MAILS = RateLimit("mails", 3)
# Counted for each event, and only when an entry is created.
ENTRIES = RateLimit("entries", 2 * MAX_VENUE_PLAYERS)
RATE_LIMITS = (PRINTS, IMPORTS, ADVICE, ODDS, PHOTOS, LOG_INS, SIGN_UPS, RESETS, MAILS, ENTRIES)


def _make_storage_limit(name: str, kilobytes: int) -> RateLimit:
    return RateLimit(name, kilobytes, period_seconds=STORAGE_PERIOD_SECONDS)


# These count kilobytes, through `storage.charge_storage`. Each kind of data has its own limit, so
# that a flood of one does not block the others.
# For each player: 400 taps at 2 KB, and 40 parties, checked lists or submissions at 5 KB.
RECORD_STORAGE = _make_storage_limit("records", 1024 * MAX_VENUE_PLAYERS)
# An ordinary party is never large. For each player: one of the maximum size.
LARGE_RECORD_STORAGE = _make_storage_limit("large records", 256 * MAX_VENUE_PLAYERS)
# For each player: 13 photos of the maximum size, or about 25 typical ones.
PHOTO_STORAGE = _make_storage_limit("photos", 4096 * MAX_VENUE_PLAYERS)
# Files that an event's staff upload or print. For each player: one list of the maximum size.
FILE_STORAGE = _make_storage_limit("files", 1024 * MAX_VENUE_PLAYERS)
# Used once `RECORD_STORAGE` is exhausted. The share is counted for each player, not each network.
RESERVE_SHARE = _make_storage_limit("share of the reserve", 1024)
RESERVE_STORAGE = _make_storage_limit("reserve", RESERVE_SHARE.max_count * MAX_VENUE_PLAYERS)
STORAGE_LIMITS = (
    RECORD_STORAGE,
    LARGE_RECORD_STORAGE,
    PHOTO_STORAGE,
    FILE_STORAGE,
    RESERVE_SHARE,
    RESERVE_STORAGE,
)
_ALL_LIMITS = (*RATE_LIMITS, *STORAGE_LIMITS)

_AnyView = Callable[..., HttpResponseBase]


def apply_rate_limit(limit: RateLimit, view: _AnyView) -> _AnyView:
    """Return `view` marked with `limit`, which `RateLimitMiddleware` enforces.

    Example: `path("x.pdf", apply_rate_limit(PRINTS, view))`.
    """

    @wraps(view)
    def call_view(*args: object, **kwargs: object) -> HttpResponseBase:
        return view(*args, **kwargs)

    vars(call_view)["rate_limit"] = limit
    return call_view


def get_rate_limit(view: _AnyView) -> RateLimit | None:
    return getattr(view, "rate_limit", None)


def count_usage(limit: RateLimit, client_key: str, amount: int = 1) -> int:
    """Add `amount` to the count of `client_key` for `limit`, and return the seconds it must wait.

    That is 0 if the count is at most `limit.max_count` times `settings.RATE_FACTOR`, and otherwise
    the rest of the current period of `limit`. A `RATE_FACTOR` of 0 disables counting.
    """
    if not settings.RATE_FACTOR:
        return 0
    total = increment_counter(get_counter_slot(limit, client_key), amount)
    return get_seconds_left(limit) if total > limit.max_count * settings.RATE_FACTOR else 0


def get_seconds_left(limit: RateLimit) -> int:
    """Return the seconds until the current period of `limit` ends."""
    return limit.period_seconds - int(time()) % limit.period_seconds


def get_counter_slot(limit: RateLimit, client_key: str) -> CounterSlot:
    """Return the counter of `client_key` for `limit` in the current period."""
    period = int(time()) // limit.period_seconds
    digest = salted_hmac("rates", f"{period} {client_key}").digest()
    offset = int.from_bytes(digest[:4]) % SLOTS_PER_LIMIT
    return CounterSlot(_ALL_LIMITS.index(limit) * SLOTS_PER_LIMIT + offset, period)


def read_counter(slot: CounterSlot) -> int:
    counters = Tally.objects.filter(slot=slot.number, period=slot.period)
    return counters.values_list("hits", flat=True).first() or 0


def increment_counter(slot: CounterSlot, amount: int) -> int:
    """Add `amount` to the counter `slot`, and return its total.

    A count from another period is discarded. If the disk is full, count in this process's memory.
    """
    number, period = slot
    with errors.suppress_disk_full(), connection.cursor() as cursor:
        cursor.execute(_INCREMENT_SQL, [number, period, amount])
        [(hits,)] = cursor.fetchall()
        return int(hits)
    stored_period, hits = _in_memory_counts.get(number, (period, 0))
    _in_memory_counts[number] = period, amount + (hits if stored_period == period else 0)
    return _in_memory_counts[number][1]


def get_network_key(address: str) -> str:
    """Return the rate-limit key of `address`. For IPv6 it is the /64, which one customer owns."""
    try:
        parsed_address = ip_address(address)
    except ValueError:
        return address
    if isinstance(parsed_address, IPv6Address):
        return str(parsed_address.ipv4_mapped or parsed_address.packed[:8].hex())
    return address


def create_counter_slots(using: str, **signal_arguments: Any) -> None:
    """Create any missing counter rows. This is a `post_migrate` receiver."""
    database = connections[using]
    if Tally._meta.db_table in database.introspection.table_names():
        with database.cursor() as cursor:
            cursor.execute(_CREATE_SLOTS_SQL, [len(_ALL_LIMITS) * SLOTS_PER_LIMIT])
