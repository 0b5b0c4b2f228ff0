"""Organiser-only actions: create an event, change its settings and staff, and reveal its lists."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet

from builder.accounts.models import User
from builder.catalogue.shortcuts import lock_edition_or_404
from builder.events.conflicts import reject_stale_values
from builder.events.models import Entry, Event, SingleUseLink, SubmissionSource, Version
from builder.events.services.attendance import fill_free_seats
from builder.events.services.revalidation import (
    REVALIDATION_PENDING,
    charge_revalidation,
    revalidate_event,
)
from builder.events.services.versions import lock_event
from builder.guards.storage import charge_storage, measure_text

# The settings that a verdict depends on.
VERDICT_SETTINGS = ("edition", "play", "kind", "party_size", "roster_size", "banned")


@transaction.atomic
def create_event(organiser: User, settings: dict[str, Any]) -> Event:
    """Create and return an event of `organiser`, with `settings` as its field values.

    If they already have one with the same `settings`, return that, so that a double click creates
    only one. Raise Http404 if the edition does not exist.
    """
    events = User.objects.select_for_update(no_key=True).get(pk=organiser.pk).events_organised
    lock_edition_or_404(settings["edition"])
    if existing_event := events.filter(**settings).first():
        return existing_event
    charge_storage(measure_text(settings))
    return events.create(**settings)


def charge_event_storage(event: Event, value: object) -> None:
    """Count `value`, to be stored in a field of `event`, against the network's storage limit."""
    charge_storage(measure_text(value), reserve_key=f"event {event.key}")


def get_last_submitted_round(event: Event) -> int | None:
    """Return the highest round with a list: 0 if there are only main lists, None if none."""
    last_round: int | None = Version.objects.filter(entry__event=event).aggregate(n=Max("round"))[
        "n"
    ]
    return last_round


def may_have_sealed_lists(event: Event) -> bool:
    return (event.revealed is None or event.kind == "roster") and get_last_submitted_round(
        event
    ) is not None


def get_locked_settings(event: Event) -> tuple[str, ...]:
    # A blind organiser could ban a profile and learn who took it from the verdicts that change.
    if event.blind and event.organiser_id and may_have_sealed_lists(event):
        return VERDICT_SETTINGS
    return ("kind",) if get_last_submitted_round(event) else ()


def update_event_settings(
    event: Event, settings: dict[str, Any], loaded_digests: Mapping[str, str], now: datetime
) -> int:
    """Save `settings`, a dict of field values, on the row of `event`, ignoring locked fields.

    `kind` is locked once a round's party exists. All `VERDICT_SETTINGS` are locked while the
    organiser is blind and lists may be sealed. Changing `blind` while lists may be sealed sets
    `blind_changed` to `now`. The given instance is not modified.

    `loaded_digests` is the result of `parse_digests` for the user's page. Raise StaleSettingsError
    if a setting that would change no longer has the value that the page was loaded with.

    Promote waitlisted entries up to the player cap, and revalidate the lists if one of
    `VERDICT_SETTINGS` changed. Return the number of lists whose errors changed. Raise Http404 if a
    new edition does not exist.
    """
    if any(settings[name] != getattr(event, name) for name in settings.keys() & VERDICT_SETTINGS):
        charge_revalidation(event)
    event = _store_settings(event, settings, loaded_digests, now)
    return revalidate_event(event) if event.judged_revision == REVALIDATION_PENDING else 0


@transaction.atomic
def _store_settings(
    event: Event, settings: dict[str, Any], loaded_digests: Mapping[str, str], now: datetime
) -> Event:
    event = lock_event(event)
    locked_settings = get_locked_settings(event)
    changes = {
        name: value
        for name, value in settings.items()
        if name not in locked_settings and value != getattr(event, name)
    }
    reject_stale_values({name: getattr(event, name) for name in changes}, changes, loaded_digests)
    if "edition" in changes:
        lock_edition_or_404(changes["edition"])
    if "blind" in changes and may_have_sealed_lists(event):
        changes["blind_changed"] = now
    if changes.keys() & VERDICT_SETTINGS:
        changes["judged_revision"] = REVALIDATION_PENDING
    charge_event_storage(event, changes)
    for name, value in changes.items():
        setattr(event, name, value)
    event.save(update_fields=list(changes))
    fill_free_seats(event)
    return event


@transaction.atomic
def claim_organiser_role(event: Event, judge: User) -> None:
    """Make `judge` the organiser of `event`, if its organiser's account has been deleted.

    That also removes `judge` from the judges and ends blind mode: it clears `event.blind` and each
    entry's `receipt_blind`, the flag that hides sealed lists from a private link that a blind
    organiser issued. `event` is reloaded from the database in either case.
    """
    if Event.objects.filter(pk=event.pk, organiser=None).update(organiser=judge, blind=False):
        event.judges.remove(judge)
        event.entries.update(receipt_blind=False)
    event.refresh_from_db()


@transaction.atomic
def remove_judge(event: Event, username: str) -> None:
    """Remove the judge `username` from `event`, and delete their unused single-use links.

    They also lose the entries that they own only through having been a judge
    (`owned_through_role`), and their saved parties are unlinked from those entries. Do nothing if
    there is no such judge.
    """
    event = lock_event(event)
    for judge in event.judges.all():
        if judge.username == username:
            event.judges.remove(judge)
            SingleUseLink.objects.filter(entry__event=event, issuer=judge, used=None).delete()
            owned_entries = event.entries.filter(owner__user=judge, owned_through_role=True)
            SubmissionSource.objects.filter(
                entry__in=owned_entries, saved_party__owner__user=judge
            ).delete()
            owned_entries.update(owner=None, owned_through_role=False, request_id=None)


def list_returned_entries(event: Event) -> QuerySet[Entry]:
    """Return the entries whose round 0 list a judge sent back, and that may still resubmit it.

    That is, the current version's ruling is "returned", `reopened` is set, and the entry is not
    removed.
    """
    return event.entries.filter(
        reopened=True,
        removed=None,
        versions__current=True,
        versions__round=0,
        versions__ruling=Version.Ruling.RETURNED,
    )


@transaction.atomic
def reveal_event(event: Event, now: datetime) -> None:
    """Make the round 0 lists public and close their submission, unless `event` is revealed already.

    This sets `revealed` to `now` in the database. Later rounds' parties are revealed separately.
    `reopened`, which allows one late submission, is cleared on every entry except those whose list
    a judge returned for correction, because those players could not play otherwise.
    """
    event = lock_event(event)
    if event.revealed is None:
        event.revealed = now
        event.save(update_fields=["revealed"])
        event.entries.exclude(pk__in=list_returned_entries(event)).update(reopened=False)


def reveal_round(event: Event, round_number: int) -> int:
    round_versions = Version.objects.filter(entry__event=event, round=round_number, current=True)
    return round_versions.filter(shown=False).update(shown=True)


def reveal_entry_party(entry: Entry, round_number: int) -> None:
    entry.versions.filter(round=round_number, current=True).update(shown=True)
