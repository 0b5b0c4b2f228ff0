from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from builder.events.services import events as event_services
from builder.lists.formats.document import write_json
from builder.parties.models import SavedParty
from tests.support.markup import flatten_html
from tests.support.parties import HELIAN, make_leader, make_model, make_party
from tests.support.tournament import (
    SOGA_STARTER,
    STARTER,
    enter_player,
    expire_deadline,
    list_version_codes,
    make_event,
    make_settings_data,
    post_entry_list,
    post_ruling,
    reload_entry,
    reverse_event_url,
)

ROSTER = make_party(HELIAN, "flameshaper", "flameshaper", "citadel-guard", pool=["pouch"])
ROUND_PARTY = make_party(
    HELIAN, make_leader("flameshaper", "pouch", nickname="Ember"), "citadel-guard"
)


@pytest.fixture
def entry(db):
    return enter_player(make_event(kind="roster", roster_size=120, party_size=80), party=ROSTER)


def test_round_party_with_no_faction_is_stored_as_submitted_and_is_not_legal(entry):
    post_entry_list(entry, replace(ROUND_PARTY, faction=""), 1)
    version = entry.get_current_version(1)
    assert version.party.faction == ""
    assert "not-in-roster" in list_version_codes(version)


def test_a_roster_needs_no_leader_and_a_round_has_its_own_size(entry):
    post_entry_list(entry, ROUND_PARTY, 1)
    roster, round_version = entry.get_current_version(), entry.get_current_version(1)
    assert (roster.party.kind, roster.party.size, list_version_codes(roster)) == ("roster", 120, [])
    assert (
        round_version.party.kind,
        round_version.party.size,
        list_version_codes(round_version),
    ) == ("party", 80, [])


def test_a_party_beyond_the_roster_is_marked(entry):
    post_entry_list(
        entry, replace(ROUND_PARTY, models=(*ROUND_PARTY.models, make_model("citadel-guard"))), 2
    )
    assert "not-in-roster" in list_version_codes(entry.get_current_version(2))


def test_round_editor_is_constrained_to_roster(entry, client):
    client.post(reverse_event_url("bring_build", entry.receipt, 2))
    saved_party = SavedParty.objects.get()
    assert saved_party.constraints.roster == entry.get_current_version().party
    assert (saved_party.constraints.label, saved_party.party.faction) == (
        "Winter Open, round 2",
        HELIAN,
    )


def test_a_rounds_party_comes_after_the_deadline_and_locks_until_returned(entry, judge):
    expire_deadline(entry.event)
    assert [post_entry_list(entry, ROUND_PARTY, 1).status_code for _ in "12"] == [302, 409]
    post_ruling(judge, entry, "returned", "Wrong round", number=entry.get_current_version(1).number)
    assert post_entry_list(entry, ROSTER).status_code == 409
    assert post_entry_list(entry, ROUND_PARTY, 1).status_code == 302


def test_unknown_round_returns_404(entry, event):
    assert post_entry_list(entry, ROUND_PARTY, 4).status_code == 404
    assert post_entry_list(enter_player(event), ROUND_PARTY, 1).status_code == 404


def test_new_roster_revalidates_round_parties(entry):
    post_entry_list(entry, ROUND_PARTY, 1)
    post_entry_list(entry, replace(ROSTER, pool=()))
    assert list_version_codes(entry.get_current_version(1)) == ["not-in-roster"]


@pytest.mark.parametrize("revealer", ["player", "organiser", "organiser, for all"])
def test_the_reveal_shows_rosters_and_a_round_stays_sealed_until_shown(
    entry, organiser, client, revealer
):
    event, page = entry.event, reverse_event_url("public_entry", entry.event.key, entry.key)
    post_entry_list(entry, ROUND_PARTY, 1)
    post_entry_list(entry, replace(ROUND_PARTY, name="Second plan"), 2)
    organiser.post(reverse_event_url("reveal", event.key))
    assert "Citadel Guard" in client.get(page).text
    assert "Ember" not in client.get(page).text
    if revealer == "player":
        client.post(reverse_event_url("receipt_show", entry.receipt, 1))
    elif revealer == "organiser":
        organiser.post(reverse_event_url("entry_show", event.key, entry.key, 1))
    else:
        organiser.post(reverse_event_url("show_round", event.key, 1))
    assert "Ember" in client.get(page).text
    assert "Second plan" not in client.get(page).text


def test_round_count_and_kind_are_locked_by_submitted_round_party(entry, organiser):
    event = entry.event
    post_entry_list(entry, ROUND_PARTY, 3)
    path = reverse_event_url("settings", event.key)
    assert organiser.post(path, make_settings_data(event, rounds=2)).status_code == 400
    organiser.post(path, make_settings_data(event, kind="party"))
    assert reload_entry(entry).event.kind == "roster"


def test_party_submitted_as_roster_hides_leader_and_bearers(entry, organiser, client):
    post_entry_list(entry, ROUND_PARTY)
    organiser.post(reverse_event_url("reveal", entry.event.key))
    public = client.get(reverse_event_url("public", entry.event.key)).text
    table = organiser.get(reverse_event_url("export", entry.event.key, "csv")).text
    assert "<li>Flameshaper</li><li>Citadel Guard</li><li>Upgrades: Pouch</li>" in public
    assert "Flameshaper | Citadel Guard | Pouch (pool)" in table


def test_dashboard_lists_illegal_round_party_until_ruled_on(entry, judge):
    def list_entries_to_review():
        rows = judge.get(
            reverse_event_url("dashboard", entry.event.key), {"show": "rounds"}
        ).context["rows"]
        return [row.entry for row in rows]

    post_entry_list(entry, ROUND_PARTY, 1)
    assert list_entries_to_review() == []
    post_entry_list(entry, make_party(HELIAN, make_leader("expeditionary-hierophant")), 2)
    assert list_entries_to_review() == [entry]
    post_ruling(judge, entry, "returned", "Not in the roster", entry.get_current_version(2).number)
    assert list_entries_to_review() == []


def test_staff_must_confirm_roster_replacement(db, judge):
    event = make_event(kind="roster")
    entry = enter_player(event)
    event_services.reveal_event(event, timezone.now())
    assert judge.get(entry.get_absolute_url()).context["selected_round"] == 1
    path = reverse_event_url("entry_read", event.key, entry.key)
    file = SimpleUploadedFile("a.json", write_json(SOGA_STARTER).encode())
    confirmation_page = judge.post(path, {"file": file, "round": 0})
    assert "would replace their revealed roster" in confirmation_page.text
    fields = {"stored_review": confirmation_page.context["stored_review"], "round": 0}
    assert judge.post(path, fields | {"replaces": 7}).status_code == 409
    assert entry.versions.count() == 1
    judge.post(path, fields | {"replaces": 1})
    assert entry.get_current_version().party.faction == SOGA_STARTER.faction


def test_each_round_counts_its_own_versions_and_names_its_party(db, client):
    entry = enter_player(make_event(kind="roster"))
    client.post(reverse_event_url("bring_build", entry.receipt, 1))
    assert SavedParty.objects.get().party.name == "Winter Open, round 1"
    post_entry_list(entry, STARTER, 1)
    assert "Version 2" not in flatten_html(client.get(entry.private_path))
    assert entry.get_current_version(1).ordinal == 1
