"""Manage seats, the waiting list, check-in and the removal of entries.

Every write happens under the event's row lock.
"""

from collections.abc import Collection
from datetime import datetime

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from builder.events.models import Entry, Event, Version
from builder.events.services.versions import lock_entry, lock_event


def list_entries_to_pair(event: Event) -> list[Entry]:
    """Return the entries to pair in the next round, in order of creation.

    These are the ones that are not waitlisted, dropped, withdrawn or removed. Once any entry that
    is not withdrawn or removed has checked in, those that have not checked in are omitted too.
    """
    seated_entries = list_seated_entries(event).order_by("pk")
    return list(
        seated_entries.exclude(checked_in=None) if is_checking_in(event) else seated_entries
    )


def is_checking_in(event: Event) -> bool:
    return event.entries.filter(withdrawn=None, removed=None).exclude(checked_in=None).exists()


def is_tracking_attendance(event: Event) -> bool:
    """Return whether `event` has a player cap, or any entry that has checked in or dropped.

    An event that only collects lists has neither.
    """
    marked_entries = event.entries.exclude(checked_in=None, dropped=None)
    return event.player_cap is not None or marked_entries.exists()


def list_seated_entries(event: Event) -> QuerySet[Entry]:
    return _list_participating_entries(event).filter(waitlisted=None)


def list_waitlisted_entries(event: Event) -> QuerySet[Entry]:
    return _list_participating_entries(event).exclude(waitlisted=None).order_by("waitlisted", "pk")


def get_waitlist_position(entry: Entry) -> int | None:
    """Return the 1-based position of `entry` on the waiting list, or None if it is not on it."""
    waitlisted_ids = list(list_waitlisted_entries(entry.event).values_list("pk", flat=True))
    return waitlisted_ids.index(entry.pk) + 1 if entry.pk in waitlisted_ids else None


def count_free_seats(event: Event) -> int | None:
    """Return the number of free seats, or None if `event` has no player cap."""
    if event.player_cap is None:
        return None
    return max(0, event.player_cap - list_seated_entries(event).count())


def get_waitlist_time(event: Event) -> datetime | None:
    """Return the `waitlisted` value for a new entry: now if `event` is full, or else None.

    Callers hold the event's lock while the clock is read, so the waiting list follows the order of
    arrival.
    """
    return timezone.now() if count_free_seats(event) == 0 else None


def fill_free_seats(event: Event) -> list[Entry]:
    """Take entries off the waiting list, in order, up to the player cap, and return them.

    With no cap, all are taken off. After the deadline and before the reveal, one that has no list
    also gets `reopened` set, so that its player can still submit one. The caller must hold the
    event's lock.
    """
    promoted_entries = list(list_waitlisted_entries(event)[: count_free_seats(event)])
    _assign_seats(event, promoted_entries)
    return promoted_entries


@transaction.atomic
def update_entry(entry: Entry, **fields: object) -> list[Entry]:
    """Save `fields` on the row of `entry`, and return the entries then promoted from the waitlist.

    The given instance is not modified. An entry that stops being withdrawn, removed or dropped
    joins the end of the waiting list if the event is full. Waitlisted entries are then promoted up
    to the player cap (`fill_free_seats`).
    """
    entry = lock_entry(entry)
    was_inactive = not entry.is_active or entry.dropped is not None
    for name, value in fields.items():
        setattr(entry, name, value)
    if was_inactive and entry.is_active and entry.dropped is None:
        entry.waitlisted = get_waitlist_time(entry.event)
    entry.save(update_fields=[*fields, "waitlisted"])
    return fill_free_seats(entry.event)


@transaction.atomic
def drop_entry(entry: Entry, now: datetime) -> list[Entry]:
    """Mark `entry` as having left the event, and return the waitlisted entries that gain a seat.

    Its lists and results are retained. An earlier `dropped` time is not overwritten by `now`.
    """
    return update_entry(entry, dropped=lock_entry(entry).dropped or now)


@transaction.atomic
def admit_entry(entry: Entry) -> None:
    """Take `entry` off the waiting list, if on it, regardless of its position and the player cap.

    After the deadline and before the reveal, an entry that has no list also gets `reopened` set, so
    that its player can still submit one.
    """
    entry = lock_entry(entry)
    if entry.waitlisted:
        _assign_seats(entry.event, [entry])


@transaction.atomic
def check_in_entries(event: Event, entry_keys: Collection[str], now: datetime) -> None:
    _list_participating_entries(lock_event(event)).filter(
        key__in=entry_keys, checked_in=None
    ).update(checked_in=now)


@transaction.atomic
def check_in_and_verify_link(entry: Entry, now: datetime) -> None:
    """Check in `entry`, and set its `link_verified` to `now` unless it is already set.

    The player is present in person, so staff can see who holds the entry's private link. Do nothing
    if `entry` is already checked in, or is withdrawn, removed or dropped.
    """
    check_in_entries(entry.event, [entry.key], now)
    entry.event.entries.filter(pk=entry.pk, checked_in=now, link_verified=None).update(
        link_verified=now
    )


@transaction.atomic
def undo_check_in(entry: Entry) -> None:
    """Clear `entry.checked_in`, and also `entry.link_verified` if the same check-in set it."""
    entry = lock_entry(entry)
    link_verified = None if entry.link_verified == entry.checked_in else entry.link_verified
    update_entry(entry, checked_in=None, link_verified=link_verified)


def _assign_seats(event: Event, entries: list[Entry]) -> None:
    """Take `entries` of `event` off the waiting list, in the database and on the instances."""
    if not entries:
        return
    rows, reopened_ids = _select_entries(entries), set()
    # A waitlisted player need not have submitted a list, so allow one after the deadline.
    if not event.revealed:
        closed_rows = rows.exclude(removed=None) if event.is_open(timezone.now()) else rows
        main_lists = Version.objects.filter(entry__event=event, round=0, current=True)
        rows_without_list = closed_rows.exclude(pk__in=main_lists.values("entry"))
        reopened_ids = set(rows_without_list.values_list("pk", flat=True))
    rows.update(waitlisted=None)
    Entry.objects.filter(pk__in=reopened_ids).update(reopened=True)
    for entry in entries:
        entry.waitlisted = None
        entry.reopened |= entry.pk in reopened_ids


def _select_entries(entries: list[Entry]) -> QuerySet[Entry]:
    return Entry.objects.filter(pk__in=[entry.pk for entry in entries])


def _list_participating_entries(event: Event) -> QuerySet[Entry]:
    return event.entries.filter(withdrawn=None, removed=None, dropped=None)


@transaction.atomic
def remove_entries(event: Event, entry_keys: Collection[str], now: datetime) -> list[Entry]:
    """Soft-delete the entries with `entry_keys`, and return the waitlisted ones that gain a seat.

    `now` is stored as the removal time. Passing it to `restore_entries` undoes this removal.
    """
    event = lock_event(event)
    event.entries.filter(key__in=entry_keys, removed=None).update(removed=now)
    return fill_free_seats(event)


@transaction.atomic
def restore_entries(event: Event, removed_at: datetime) -> list[Entry]:
    """Restore and return the entries that were removed at `removed_at`.

    Entries that were seated in the meantime keep their seats. Restored entries that find no free
    seat join the waiting list at the position of their `created` time. Any seats still free are
    then filled from that list.
    """
    event = lock_event(event)
    entries = list(event.entries.filter(removed=removed_at).order_by("pk"))
    for entry in entries:
        entry.removed = None
    free_seat_count = count_free_seats(event)
    seated_entries = [entry for entry in entries if entry.has_seat]
    excess_entries = [] if free_seat_count is None else seated_entries[free_seat_count:]
    for entry in excess_entries:
        entry.waitlisted = entry.created
    _select_entries(entries).update(removed=None)
    _select_entries(excess_entries).update(waitlisted=F("created"))
    fill_free_seats(event)
    return entries
