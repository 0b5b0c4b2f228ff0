"""Test the data migration on entries and versions as release 1.1.0 stored them."""

from dataclasses import replace
from datetime import timedelta
from importlib import import_module
from random import Random

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from builder.accounts.models import Owner
from builder.events.models import Entry, Event, SubmissionSource, Version
from builder.lists.formats.document import write_document
from rules.checksum import compute_checksum, compute_raw_checksum
from tests.support.random_parties import make_random_party
from tests.support.saved_parties import save_party_for
from tests.support.tournament import (
    LEADERLESS_PARTY,
    STARTER,
    enter_player,
    get_or_create_user,
    reload_entry,
    reverse_event_url,
    update_event_fields,
)

migration = import_module("builder.events.migrations.0005_link_and_timing_data")


def run_data_migration():
    for operation in migration.Migration.operations:
        operation.code(apps, connection.schema_editor())


def test_migration_checksum_equals_rules_checksum(catalogue):
    rng = Random(1)
    for party in (make_random_party(catalogue, rng) for _ in range(200)):
        document = write_document(party)
        assert migration.compute_checksum(document, strip_hidden=True) == compute_checksum(party)
        assert migration.compute_checksum(document, strip_hidden=False) == compute_raw_checksum(
            party
        )


def test_migration_restores_submission_time_of_amendment(event, judge):
    entry = enter_player(event, party=LEADERLESS_PARTY)
    submitted_at = entry.get_current_version().handed_in
    update_event_fields(event, deadline=timezone.now())
    judge.post(reverse_event_url("confirm", event.key, entry.key), {"number": 1, "leader": 0})
    amended_at = event.deadline + timedelta(hours=1)
    entry.versions.filter(number=2).update(source="desk", handed_in=amended_at, amended=None)
    run_data_migration()
    version = reload_entry(entry).get_current_version()
    assert (version.source, version.handed_in, version.amended) == (
        "amended",
        submitted_at,
        amended_at,
    )
    assert not (version.is_late or version.staff_entered)


@pytest.mark.parametrize(
    ("origin", "is_visible"),
    [
        ("walk-in", True),
        ("file", True),
        ("checked in alone", True),
        ("checked in with everyone", False),
        ("signed up", False),
        ("signed up by a deleted account", False),
    ],
)
def test_only_verified_link_shows_staff_entered_list(event, client, origin, is_visible):
    entry, other, now = enter_player(event), enter_player(event, "Other"), timezone.now()
    Version.objects.update(source="desk", handed_in=entry.created if origin == "walk-in" else now)
    if origin == "file":
        Entry.objects.update(request_id=None)
    elif origin not in ("walk-in", "signed up by a deleted account"):
        Entry.objects.update(owner=Owner.objects.create(guest="x"))
    if origin.startswith("checked in"):
        checked_in = [entry.pk] if origin == "checked in alone" else [entry.pk, other.pk]
        Entry.objects.filter(pk__in=checked_in).update(checked_in=now)
    run_data_migration()
    assert ("Flameshaper" in client.get(entry.private_path).text) == is_visible


def test_removed_judge_loses_entry_created_in_that_role(event, judge, organiser, client):
    entry = enter_player(event)
    Entry.objects.update(owner=Owner.objects.create(user=get_or_create_user("judge")))
    run_data_migration()
    assert entry.receipt in judge.get(reverse_event_url("list")).text
    entry.sources.create(saved_party=save_party_for(judge, STARTER))
    organiser.post(reverse_event_url("judges", event.key), {"remove": "judge"})
    assert (
        entry.receipt not in judge.get(reverse_event_url("list")).text + judge.get("/parties").text
    )
    assert client.get(entry.private_path).status_code == 200


def test_a_list_is_linked_to_its_saved_party_and_names_lose_direction_controls(event, client):
    saved_party = save_party_for(client, STARTER)
    save_party_for(client, replace(STARTER, models=STARTER.models[:1]))
    enter_player(event)
    Entry.objects.update(owner=saved_party.owner, player="\u200b")
    Event.objects.update(name="Open\u202e Cup")
    run_data_migration()
    assert SubmissionSource.objects.get().saved_party == saved_party
    assert (Event.objects.get().name, Entry.objects.get().player) == ("Open Cup", "Unnamed player")
