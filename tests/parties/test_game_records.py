import json

import pytest
from django.contrib.auth import get_user_model
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from builder.parties.models import FinishedGame, SavedParty
from tests.support.markup import flatten_html
from tests.support.parties import SOGA, make_leader, make_party
from tests.support.saved_parties import save_party_for

pytestmark = pytest.mark.django_db

CHAMPION = make_party(SOGA, make_leader("clan-champion"))
GAME = {
    "key": "a1",
    "revision": 5,
    "finished": "2026-03-01T12:00:00Z",
    "quest": "Clue Trail",
    "opponent": "<b>Oni</b>",
    "vp": 7,
    "vp_against": -4,
}


def send_result(client, saved_party, **overrides):
    change = {"id": "result", "result": json.dumps(GAME | overrides)}
    return client.post(f"/parties/{saved_party.key}/games", {"changes": json.dumps([change])})


def get_rejection(response):
    return response.json()["outcomes"]["result"].get("refusal")


def get_record_page(client, saved_party):
    return flatten_html(client.get(f"/parties/{saved_party.key}/record"))


def test_game_is_stored_once_and_highest_revision_wins(client):
    saved_party = save_party_for(client, CHAMPION)
    for changes in ({}, {}, {"revision": 7, "vp": 8}, {"revision": 6, "vp": 1}):
        assert get_rejection(send_result(client, saved_party, **changes)) is None
    assert [str(game) for game in saved_party.games.all()] == ["8 : -4"]
    assert "against &lt;b&gt;Oni" in get_record_page(client, saved_party)


def test_late_older_revision_does_not_restore_removed_game(client):
    saved_party = save_party_for(client, CHAMPION)
    send_result(client, saved_party, revision=6, removed=True)
    send_result(client, saved_party)
    assert "No games yet" in get_record_page(client, saved_party)


def test_game_quota_rejects_new_game_but_allows_updates(client, monkeypatch):
    monkeypatch.setattr("builder.parties.quotas.MAX_OWNER_GAMES", 2)
    first, second = save_party_for(client, CHAMPION), save_party_for(client, CHAMPION)
    send_result(client, first), send_result(client, second, key="a2")
    assert "up to 2 finished games" in get_rejection(send_result(client, first, key="a3"))
    assert get_rejection(send_result(client, first, revision=6, vp=8)) is None
    assert sorted(map(str, FinishedGame.objects.all())) == ["7 : -4", "8 : -4"]


def test_removed_game_is_not_restored_past_the_quota(client, monkeypatch):
    monkeypatch.setattr("builder.parties.quotas.MAX_OWNER_GAMES", 1)
    saved_party = save_party_for(client, CHAMPION)
    url = f"/parties/{saved_party.key}/games/a1"
    send_result(client, saved_party), client.post(url), send_result(client, saved_party, key="a2")
    assert client.post(url, {"undo": "1"}).status_code == 413
    assert saved_party.games.get(removed=False).key == "a2"


def test_removing_a_game_frees_its_quota(client, monkeypatch):
    monkeypatch.setattr("builder.parties.quotas.MAX_OWNER_GAMES", 1)
    saved_party = save_party_for(client, CHAMPION)
    for key in ("a1", "a2", "a3"):
        assert get_rejection(send_result(client, saved_party, key=key)) is None
        client.post(f"/parties/{saved_party.key}/games/{key}")
    assert sorted(saved_party.games.values_list("key", flat=True)) == ["a2", "a3"]


def test_a_newer_result_keeps_the_date_and_does_not_restore_a_removed_game(client):
    saved_party = save_party_for(client, CHAMPION)
    send_result(client, saved_party)
    send_result(client, saved_party, revision=6, vp=8, finished="2026-03-02T12:00:00Z")
    assert saved_party.games.get().finished.day == 1
    client.post(f"/parties/{saved_party.key}/games/a1")
    send_result(client, saved_party, revision=7, vp=9)
    assert "No games yet" in get_record_page(client, saved_party)


def test_a_roster_shows_the_games_of_its_parties(client):
    roster = save_party_for(client, make_party(SOGA, "clan-champion", kind="roster"))
    first, second = save_party_for(client, CHAMPION), save_party_for(client, CHAMPION)
    SavedParty.objects.exclude(pk=roster.pk).update(roster=roster)
    send_result(client, first)
    send_result(client, first, key="a2", vp=-4)
    send_result(client, second, key="a3", vp=-8)
    assert "1 won, 1 drawn, 0 lost" in get_record_page(client, first)
    assert "1 won, 1 drawn, 1 lost" in get_record_page(client, roster)
    for path in ("/parties", f"/parties/{roster.key}/parties"):
        page = flatten_html(client.get(path))
        assert "1 won, 1 drawn, 1 lost" in page
        assert "0 won, 1 lost" in page


def test_a_removal_can_be_undone(client):
    saved_party = save_party_for(client, CHAMPION)
    send_result(client, saved_party)
    path = f"/parties/{saved_party.key}/games/a1"
    assert "was removed from the record" in client.post(path, follow=True).text
    send_result(client, saved_party)
    assert "No games yet" in get_record_page(client, saved_party)
    client.post(path, {"undo": ""})
    assert "1 won" in get_record_page(client, saved_party)


@pytest.mark.parametrize(
    "invalid_fields",
    [
        {"vp": 10**6},
        {"vp": None},
        {"quest": "\0"},
        {"quest": "\ud800"},
        {"key": "a/b"},
        {"finished": "0001-01-01T00:00:00+14:00"},
    ],
)
def test_invalid_game_result_is_rejected(client, invalid_fields):
    assert "cannot be read" in get_rejection(
        send_result(client, save_party_for(client, CHAMPION), **invalid_fields)
    )
    assert not FinishedGame.objects.exists()


def test_only_the_owner_reads_or_adds_to_a_record(client):
    saved_party = save_party_for(client, CHAMPION)
    assert send_result(Client(), saved_party).status_code == 404
    assert Client().get(f"/parties/{saved_party.key}/record").status_code == 404
    assert Client().post(f"/parties/{saved_party.key}/games/a1").status_code == 404


def test_an_account_export_carries_the_record_to_another_owner(client):
    client.force_login(get_user_model().objects.create_user("ana"))
    send_result(client, save_party_for(client, CHAMPION))
    export = client.get("/account/export")
    assert export.json()["parties"][0]["games"] == [GAME]
    other = Client()
    for _ in range(2):
        other.post("/check", {"file": SimpleUploadedFile("account.json", export.content)})
    assert FinishedGame.objects.count() == 2
    assert "1 won, 0 lost" in flatten_html(other.get("/parties"))
