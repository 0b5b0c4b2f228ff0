"""Test a saved party's foreign keys to its event and entry, and their data migration."""

import json
from dataclasses import replace
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from builder.events.models import Event
from builder.events.models.event import new_token
from builder.events.saved_parties import list_linked_entry_ids
from builder.events.services.submissions import revoke_links
from builder.events.views import submissions as submission_views
from builder.parties.models import SavedParty
from tests.events.test_rosters import ROSTER, ROUND_PARTY
from tests.parties.test_rosters import reload_party
from tests.support.parties import list_finding_codes
from tests.support.tournament import (
    enter_player,
    make_event,
    make_submission_data,
    post_entry_list,
    reverse_event_url,
    update_event_fields,
)

migration = import_module("builder.parties.migrations.0008_event_link_data")

RELEASES = ["1.0.0", "1.1.0"]


@pytest.fixture
def entry(db):
    return enter_player(make_event(kind="roster", party_size=80), party=ROSTER)


@pytest.fixture
def round_party(client, entry):
    path = reverse_event_url("bring_build", entry.receipt, 2)
    client.post(path, make_submission_data(ROUND_PARTY))
    return SavedParty.objects.get()


def store_as_released(saved_party, release, path):
    """Rewrite the row of `saved_party` as `release` stored it, with a link to `path`."""
    snapshot = json.loads(saved_party.conditions_json)
    name, round_number = snapshot.pop("name"), snapshot.pop("round")
    conditions = {
        "label": f"{name}, round {round_number}" if round_number else name,
        "return_path": f"{path}?party={saved_party.key}",
        "roster": snapshot["roster"],
        "banned": snapshot["banned"],
    }
    if release == "1.1.0":
        conditions |= {"own_size": False, "outdated": False} | {
            key: snapshot[key] for key in ("event", "edition", "kind", "play", "size", "round_size")
        }
    SavedParty.objects.filter(pk=saved_party.pk).update(
        conditions_json=json.dumps(conditions), event=None, entry=None, link_digest=""
    )


def migrate_and_reload(saved_party):
    migration.link_parties_to_events(apps, connection.schema_editor())
    return reload_party(saved_party)


def test_party_stores_no_token_and_links_back_to_its_round(entry, round_party):
    assert entry.receipt not in str(SavedParty.objects.values().get())
    path = reverse_event_url("bring", entry.receipt, 2)
    assert round_party.constraints.return_path == f"{path}?party={round_party.key}"


def test_revoked_link_no_longer_reaches_entry(entry, round_party):
    assert list_linked_entry_ids(round_party.owner) == {entry.pk}
    revoke_links(entry)
    assert list_linked_entry_ids(round_party.owner) == set()


def test_new_invitation_is_not_disclosed(client, event):
    client.post(reverse_event_url("join_build", event.invitation))
    update_event_fields(event, invitation=new_token(), party_size=70)
    constraints = SavedParty.objects.get().constraints
    assert (constraints.return_path, constraints.size, constraints.is_outdated) == ("", 70, False)


def test_deleted_entry_does_not_disclose_invitation(entry, round_party):
    entry.delete()
    assert reload_party(round_party).constraints.return_path == ""


def test_event_deleted_while_party_is_created_gives_404(transactional_db, client, monkeypatch):
    event, create_party = make_event(), submission_views.create_party

    def create_party_after_deletion(*args, **kwargs):
        Event.objects.all().delete()
        return create_party(*args, **kwargs)

    monkeypatch.setattr(submission_views, "create_party", create_party_after_deletion)
    assert client.post(reverse_event_url("join_build", event.invitation)).status_code == 404


def count_event_queries(saved_party):
    with CaptureQueriesContext(connection) as queries:
        assert saved_party.event_constraints
    return sum('"events_' in query["sql"] for query in queries)


def test_constraints_take_one_query_for_each_table(client, entry, round_party):
    client.post(reverse_event_url("join_build", entry.event.invitation))
    assert count_event_queries(SavedParty.objects.latest("pk")) == 1  # the event
    assert count_event_queries(round_party) == 3  # the event, the entry and its roster


@pytest.mark.parametrize("release", RELEASES)
def test_migrated_private_link_follows_event_and_roster(entry, round_party, release):
    path = reverse_event_url("bring", entry.receipt, 2)
    store_as_released(round_party, release, path)
    migrate_and_reload(round_party)
    post_entry_list(entry, replace(ROSTER, models=ROSTER.models[:2]))
    migrated_party = reload_party(round_party)
    assert entry.receipt not in migrated_party.conditions_json
    assert migrated_party.constraints.return_path == f"{path}?party={round_party.key}"
    assert list_finding_codes(migrated_party.verdict) == ["not-in-roster"]


# Release 1.0.0 stored no event key, so only a working link identifies the event.
@pytest.mark.parametrize(("release", "expected_size"), [("1.0.0", 80), ("1.1.0", 70)])
def test_migrated_revoked_link_stays_revoked(entry, round_party, release, expected_size):
    store_as_released(round_party, release, reverse_event_url("bring", entry.receipt, 2))
    revoke_links(entry)
    update_event_fields(entry.event, party_size=70)
    constraints = migrate_and_reload(round_party).constraints
    assert (constraints.return_path, constraints.is_outdated) == ("", True)
    assert constraints.size == expected_size


@pytest.mark.parametrize("release", RELEASES)
def test_migrated_party_of_deleted_event_keeps_snapshot(entry, round_party, release):
    store_as_released(round_party, release, reverse_event_url("bring", entry.receipt, 2))
    roster = entry.get_current_version().party
    entry.event.delete()
    constraints = migrate_and_reload(round_party).constraints
    assert (constraints.label, constraints.roster) == ("Winter Open, round 2", roster)
    assert (constraints.size, constraints.is_size_editable) == (80, False)
    assert constraints.is_outdated
