"""Validate an event's lists again, after a change of its settings or a catalogue correction.

Lists are validated in the job pool with no lock held, and each is stored in its own transaction.
Until all are done, `Event.judged_revision` is out of date, so interrupted work is resumed when the
settings are next saved or the server next starts.
"""

import time
from collections import deque
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Q, Sum
from django.db.models.functions import Length
from django.utils import timezone

from builder.catalogue.revisions import get_current_revision
from builder.events.models import Event, Version
from builder.events.services.versions import build_revalidated_version, store_revalidated_version
from builder.guards.storage import charge_storage
from builder.jobs.queue import run_job
from builder.parties.constraints import NamedConstraints
from builder.transactions import iterate_with_pauses

# The `Event.judged_revision` of an event whose settings changed after its lists were validated.
REVALIDATION_PENDING = 0
# Other clients' jobs run between slices.
SLICE_SECONDS = 0.25

ListKey = tuple[int, int]  # an entry's primary key, and a round number


class _ListState(NamedTuple):
    version: Version
    roster: Version | None
    constraints: NamedConstraints


def charge_revalidation(event: Event) -> None:
    """Count a new version of each list of `event` against the network's storage limit.

    Call it beforehand, because a job does not know the network and must not be rejected halfway.
    """
    usage = Version.objects.filter(entry__event=event, current=True).aggregate(
        count=Count("pk"), size=Sum(Length("document") + Length("verdict"), default=0)
    )
    charge_storage(usage["size"], row_count=usage["count"], reserve_key=f"event {event.key}")


def revalidate_event(event: Event) -> int:
    """Revalidate every current list of `event`, and return how many lists' errors changed.

    Each list whose document or verdict changes gets a new current version.
    """
    pending_keys = _list_keys(Q(entry__event=event, round=0))
    changed_count = 0
    while pending_keys:
        pending_keys, slice_count = run_job(partial(_revalidate_slice, event.pk, pending_keys))
        changed_count += slice_count
    _mark_revalidated(event)
    return changed_count


@transaction.atomic
def _mark_revalidated(event: Event) -> None:
    """Update `judged_revision`, unless newer settings than those of `event` have been saved."""
    for stored_event in Event.objects.select_for_update(no_key=True).filter(pk=event.pk):
        if stored_event.build_constraints() == event.build_constraints():
            stored_event.judged_revision = get_current_revision()
            stored_event.save(update_fields=["judged_revision"])


def _list_keys(condition: Q) -> list[ListKey]:
    versions = Version.objects.filter(condition, current=True)
    return list(versions.order_by("entry", "round").values_list("entry", "round"))


def apply_corrections_to_events() -> None:
    """Revalidate the lists of each event that was last validated before a catalogue correction.

    Events dated before yesterday are over: they keep their verdicts, unless a revalidation was
    interrupted.
    """
    # An event's date is local, and so may be up to a day behind UTC.
    earliest_date = timezone.now().date() - timedelta(days=1)
    is_outdated = Q(date__gte=earliest_date, judged_revision__lt=get_current_revision())
    for event in list(Event.objects.filter(is_outdated | Q(judged_revision=REVALIDATION_PENDING))):
        revalidate_event(event)


def _revalidate_slice(event_id: int, keys: list[ListKey]) -> tuple[list[ListKey], int]:
    """Revalidate the first of `keys` that fit `SLICE_SECONDS`, and at least one.

    Each roster is followed by its rounds' parties, whose verdicts depend on it. Return the
    remaining keys, and the number of lists whose errors changed.
    """
    deadline, remaining_keys = time.monotonic() + SLICE_SECONDS, deque(keys)

    def iterate_outdated_lists() -> Iterator[tuple[_ListState, Version]]:
        while remaining_keys:
            state = _read_list_state(remaining_keys.popleft())
            if state and (version := build_revalidated_version(state.version, state.constraints)):
                yield state, version
            if state and state.constraints.kind == "roster":
                # Listed only now, since until now a party could be picked from the old version.
                round_keys = _list_keys(Q(entry=state.version.entry_id, round__gt=0))
                remaining_keys.extendleft(reversed(round_keys))
            if time.monotonic() >= deadline:
                return

    changed_count = sum(
        store_if_current(event_id, state, version)
        for state, version in iterate_with_pauses(iterate_outdated_lists())
    )
    return list(remaining_keys), changed_count


@transaction.atomic
def store_if_current(event_id: int, old_state: _ListState, new_version: Version) -> bool:
    """Store `new_version`, which was built from `old_state`, and return whether errors changed.

    If the list or its constraints have changed since, it is validated again under the lock.
    """
    list(Event.objects.select_for_update(no_key=True).filter(pk=event_id).values_list("pk"))
    state = _read_list_state((old_state.version.entry_id, old_state.version.round))
    if state is None:
        return False
    if state != old_state:
        rebuilt_version = build_revalidated_version(state.version, state.constraints)
        if rebuilt_version is None:
            return False
        new_version = rebuilt_version
    return store_revalidated_version(state.version, new_version, state.roster)


def _read_list_state(key: ListKey) -> _ListState | None:
    """Return the current version of the list `key` with its constraints, or None if it is gone."""
    entry_id, round_number = key
    versions = Version.objects.filter(entry=entry_id, current=True, round__in=(0, round_number))
    by_round = {version.round: version for version in versions.select_related("entry__event")}
    if round_number not in by_round or 0 not in by_round:
        return None
    version = by_round[round_number]
    if not round_number:
        return _ListState(version, None, version.entry.event.build_constraints())
    constraints = version.entry.event.build_constraints(round_number, by_round[0])
    return _ListState(version, by_round[0], constraints)
