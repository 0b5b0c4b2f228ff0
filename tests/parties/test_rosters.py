from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from builder.accounts.services import adopt_guest
from builder.hosting.tasks import purge_expired_data
from builder.parties import edits
from builder.parties.models import SavedParty
from builder.parties.services import parties as party_services
from builder.parties.services.parties import save_party
from rules.usage import compute_roster_usage
from tests.parties.conftest import EditorTab
from tests.parties.test_change_edition import REPRICED_PACK, load_test_pack
from tests.support.parties import HELIAN, list_finding_codes, make_leader, make_model, make_party
from tests.support.saved_parties import save_party_for
from tests.support.tournament import (
    get_hidden_fields,
    get_or_create_user,
    list_raw_page_texts,
    make_logged_in_client,
)

pytestmark = pytest.mark.django_db
MODELS = ("flameshaper", "flameshaper", "citadel-guard")
ROSTER = make_party(HELIAN, *MODELS, pool=["pouch"], kind="roster", size=125, name="Season")


def reload_party(saved_party):
    return SavedParty.objects.get(pk=saved_party.pk)


def pick_party(client, roster, *indexes, **fields):
    keys = [roster.party.models[index].key for index in indexes]
    response = client.post(f"/parties/{roster.key}/pick", {"model": keys} | fields)
    return SavedParty.objects.get(key=response.url.rpartition("/")[2])


def list_party_titles(client, query=""):
    page = client.get(f"/parties{query}").context["page"]
    return [
        (row.saved_party.title, [saved_party.title for saved_party in row.picked_parties])
        for row in page
    ]


@pytest.fixture
def roster(client):
    return save_party_for(client, ROSTER)


@pytest.mark.parametrize(
    ("requested_kind", "kind", "size"),
    [("roster", "roster", 125), ("first", "party", 60), ("", "party", 85)],
)
def test_start_creates_each_party_kind(client, requested_kind, kind, size):
    client.post("/parties/new", {"faction": HELIAN, "kind": requested_kind})
    assert SavedParty.objects.get().party == make_party(HELIAN, kind=kind, size=size)


def test_pick_creates_party_from_selection(client, roster):
    picked_party = pick_party(
        client, roster, 0, 2, leader=roster.party.models[2].key, upgrade="1 pouch"
    )
    expected = make_party(
        HELIAN, "flameshaper", make_leader("citadel-guard"), pool=["pouch"], name="Party 1"
    )
    assert (picked_party.party, picked_party.source_roster) == (expected, roster)
    assert pick_party(client, roster, 1).party == make_party(
        HELIAN, make_leader("flameshaper"), name="Party 2"
    )


def test_pick_preview_saves_nothing(client, roster):
    keys = [member.key for member in roster.party.models[:2]]
    form = client.get(f"/parties/{roster.key}/pick", {"model": keys}).context["form"]
    assert (form.verdict.points.total, SavedParty.objects.count()) == (30, 1)


def test_mount_is_picked_only_when_selected(client, catalogue):
    rider = next(profile for profile in catalogue.profiles.values() if profile.mount)
    roster = save_party_for(
        client, replace(ROSTER, models=(make_model(rider.id, mount=rider.mount),))
    )
    assert pick_party(client, roster, 0).party.models[0].mount is None
    mounted = pick_party(client, roster, 0, mount=roster.party.models[0].key)
    assert mounted.party.models[0].mount == rider.mount


@pytest.mark.parametrize(
    "invalid_fields", [{"model": []}, {"model": "gone"}, {"upgrade": "2 pouch"}, {"size": 0}]
)
def test_invalid_pick_redisplays_form(client, roster, invalid_fields):
    fields = {"model": roster.party.models[0].key, "name": "Typed"} | invalid_fields
    response = client.post(f"/parties/{roster.key}/pick", fields)
    assert (response.status_code, SavedParty.objects.count()) == (400, 1)
    assert "errorlist" in response.text
    assert 'value="Typed"' in response.text


def test_roster_pages_return_404_for_other_owner(client, roster):
    for page in ("pick", "parties", "parties.pdf"):
        assert Client().get(f"/parties/{roster.key}/{page}").status_code == 404
    assert Client().post(f"/parties/{roster.key}/free-copy").status_code == 404


def test_every_page_validates_against_current_roster(client, roster):
    picked_party = pick_party(client, roster, 0, 2)
    party_services.create_share_link(picked_party)
    assert picked_party.verdict.legal
    save_party(roster, replace(ROSTER, models=ROSTER.models[:2]), 1)
    path = picked_party.get_absolute_url()
    for page in (path, f"{path}/play", f"/s/{reload_party(picked_party).share_token}"):
        assert list_finding_codes(client.get(page).context["verdict"]) == ["not-in-roster"]
    for page in ("/parties", f"/parties/{roster.key}/parties"):
        assert "Not legal" in client.get(page).text
    assert "NOT LEGAL" in list_raw_page_texts(client.get(f"{path}/sheet.pdf").getvalue())[0]
    suggestions = client.get(f"{path}/advice").context["suggestions"]
    assert {m.profile for suggestion, _ in suggestions for m in suggestion.party.models} == {
        "flameshaper"
    }


def test_a_picked_party_has_its_own_size_but_stays_a_party(client, roster):
    tab = EditorTab(client, pick_party(client, roster, 0))
    tab.update_settings(size=60, kind="roster", play="guildsworn")
    assert (tab.party.size, tab.party.kind, tab.party.play) == (60, "party", "rivalry")


def test_deleting_roster_keeps_parties_and_restoring_relinks_them(client, roster):
    picked_party = pick_party(client, roster, 0)
    client.post(f"/parties/{roster.key}/delete")
    assert (list_party_titles(client), reload_party(picked_party).constraints) == (
        [("Party 1", [])],
        None,
    )
    client.post(f"/parties/{roster.key}/restore")
    assert list_party_titles(client) == [("Season", ["Party 1"])]
    SavedParty.objects.filter(pk=roster.pk).update(deleted=timezone.now() - timedelta(days=31))
    purge_expired_data()
    assert SavedParty.objects.get().party == picked_party.stored_party


def test_copy_keeps_roster_link_and_free_copy_drops_it(client, roster):
    picked_party = pick_party(client, roster, 0)
    client.post(f"/parties/{picked_party.key}/copy")
    client.post(f"/parties/{picked_party.key}/free-copy")
    assert list_party_titles(client) == [
        ("Party 1 (3)", []),
        ("Season", ["Party 1", "Party 1 (2)"]),
    ]


def test_parties_move_with_their_roster_and_stay_there(client, roster):
    load_test_pack(REPRICED_PACK)
    picked_party = pick_party(client, roster, 0)
    move = {"to": "club", "revision": 1}
    assert client.post(f"/parties/{picked_party.key}/move", move).status_code == 409
    assert "Party 1" in client.get(f"/parties/{roster.key}/move?to=club").text
    client.post(f"/parties/{roster.key}/move", move)
    assert reload_party(picked_party).verdict.points.total == 16
    client.post(f"/parties/{roster.key}/delete")
    assert reload_party(picked_party).party.edition == "club"


def test_account_export_keeps_roster_link():
    old, new = make_logged_in_client("old"), make_logged_in_client("new")
    pick_party(old, save_party_for(old, ROSTER), 0)
    new.post("/check", {"text": old.get("/account/export").text})
    assert list_party_titles(new) == [("Season", ["Party 1"])]


def test_guest_adoption_keeps_roster_link(client, roster):
    pick_party(client, roster, 0)
    adopt_guest(roster.owner_id, get_or_create_user("player"))
    assert list_party_titles(make_logged_in_client("player")) == [("Season", ["Party 1"])]


def test_roster_link_is_inactive_while_roster_kind_is_party(client, roster):
    picked_party, tab = pick_party(client, roster, 0), EditorTab(client, roster)
    # a cycle, as an invalid export might contain
    SavedParty.objects.filter(pk=roster.pk).update(roster=picked_party)
    tab.update_settings(kind="party")
    assert reload_party(picked_party).constraints is None
    tab.update_settings(kind="roster")
    assert reload_party(picked_party).source_roster == roster


def test_a_pasted_share_link_is_saved_without_the_name(client):
    saved_party = save_party_for(
        Client(), make_party(HELIAN, make_leader("flameshaper"), player="Owner")
    )
    party_services.create_share_link(saved_party)
    link = f"http://testserver/s/{reload_party(saved_party).share_token}"
    page = client.post("/check", {"text": link}, follow=True)
    client.post(reverse("check:answer"), get_hidden_fields(page) | {"save": "1"})
    assert [row.party.player for row in SavedParty.objects.order_by("pk")] == ["Owner", ""]


def test_the_grid_counts_what_is_never_fielded(catalogue):
    parties = [make_party(HELIAN, make_leader("flameshaper", "pouch")), make_party(HELIAN, "anari")]
    grid = compute_roster_usage(ROSTER, parties, catalogue)
    rows = [
        (row.roster_count, row.unused_count, [use.count for use in row.party_usages])
        for row in grid.profiles
    ]
    assert rows == [(2, 1, [1, 0]), (1, 1, [0, 0]), (0, 0, [0, 1])]
    assert (
        grid.profiles[0].party_usages[0].is_leader,
        grid.profiles[2].party_usages[1].exceeds_roster,
    ) == (True, True)
    assert grid.upgrades[0].unused_count == 0


def test_only_the_players_own_sheet_shows_the_parties(client, roster):
    pick_party(client, roster, 0, name="Ambush")
    player_sheet, submission_sheet = (
        list_raw_page_texts(client.get(f"/parties/{roster.key}/{name}.pdf").getvalue())[0]
        for name in ("parties", "sheet")
    )
    assert "Ambush" in player_sheet
    assert "Never fielded" in player_sheet
    assert "Ambush" not in submission_sheet


@pytest.mark.parametrize("action", ["remove a", "duplicate a"])
def test_roster_pool_is_unchanged_by_model_edits(action):
    original_roster = make_party(HELIAN, make_model("flameshaper", "pouch", key="a"), kind="roster")
    assert [
        purchase.upgrade for purchase in edits.apply_edit_action(original_roster, action).purchases
    ] == ["pouch"]


@pytest.mark.parametrize("search", ["rip", "R.I.P.", "v12"])
def test_search_ignores_punctuation_inside_a_word(client, search):
    save_party_for(client, make_party(None, "anari", name="R.I.P. v1.2"))
    save_party_for(client, make_party(None, "anari", name="Pair"))
    assert list_party_titles(client, f"?q={search}") == [("R.I.P. v1.2", [])]


def test_search_and_the_faction_filter(client, roster):
    pick_party(client, roster, 0, name="Éclair")
    pick_party(client, roster, 2, name="Wall")
    save_party_for(client, make_party(None, "anari", name="Hired"))
    assert list_party_titles(client, "?q=ECLAIR") == [("Season", ["Éclair"])]
    assert (
        list_party_titles(client, "?q=anari")
        == list_party_titles(client, "?faction=guildsworn")
        == [("Hired", [])]
    )
    assert list_party_titles(client, f"?q=anari&faction={HELIAN}") == []


def test_an_empty_party_is_listed_once_it_is_touched(client):
    client.post("/parties/new", {"faction": HELIAN})
    assert list_party_titles(client) == []
    EditorTab(client, SavedParty.objects.get()).apply_action("add flameshaper")
    client.post("/parties/new", {"starter": 0})
    save_party_for(client, make_party(HELIAN))  # as if pasted
    assert len(list_party_titles(client)) == 3


def test_only_what_would_differ_in_the_current_edition_is_marked(client):
    load_test_pack(REPRICED_PACK)
    for profile in ("flameshaper", "citadel-guard"):
        save_party_for(client, make_party(HELIAN, make_leader(profile), edition="club"))
    cards = client.get("/parties").context["party_groups"]
    assert [moved and moved.points.total for _, moved, _ in cards] == [None, 15]


def test_copy_from_share_link_has_no_player_name_or_roster_link(client):
    picked_party = pick_party(client, save_party_for(client, replace(ROSTER, player="Owner")), 0)
    party_services.create_share_link(picked_party)
    Client().post(f"/s/{reload_party(picked_party).share_token}/copy")
    copy = SavedParty.objects.latest("pk")
    assert (picked_party.party.player, copy.party.player, copy.roster) == ("Owner", "", None)


def test_more_rosters_cost_no_more_queries(client):
    client.get("/parties")  # so that the edition is in memory
    counts = []
    for added_count in (1, 4):
        for _ in range(added_count):
            pick_party(client, save_party_for(client, ROSTER), 0)
        with CaptureQueriesContext(connection) as queries:
            client.get("/parties")
        counts.append(len(queries))
    assert counts[0] == counts[1]
