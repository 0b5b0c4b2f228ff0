"""A party's hidden data and notes are not exported or shared."""

from dataclasses import replace

import pytest
from django.test import Client

from builder.lists.formats.code import build_code_path
from builder.parties.models import SavedParty
from rules import Purchase
from rules.checksum import compute_checksum, compute_raw_checksum
from tests.support.parties import SAND, make_leader, make_model, make_party
from tests.support.pdfs import extract_pdf_text
from tests.support.saved_parties import save_party_for
from tests.support.tournament import (
    enter_player,
    make_event,
    make_logged_in_client,
    make_settings_data,
    reverse_event_url,
)

pytestmark = pytest.mark.django_db

MARZBAN = "djinnborn-marzban"
SWITCHED = make_party(
    SAND,
    make_leader(MARZBAN, "pouch", choices=("fire",)),
    kind="roster",
    play="guildsworn",
    size=125,
)
VISIBLE = make_party(
    None, make_model(MARZBAN), pool=["pouch"], kind="roster", play="guildsworn", size=125
)


@pytest.fixture
def saved_party(client):
    return save_party_for(client, SWITCHED)


@pytest.mark.parametrize(
    "path", ["export/json", "export/text", "export/csv", "export/code", "sheet.pdf"]
)
def test_exported_file_has_no_hidden_data(client, saved_party, parse_input, path):
    assert parse_input(client.get(f"/parties/{saved_party.key}/{path}").content).party == VISIBLE
    assert SavedParty.objects.get().party == SWITCHED


@pytest.mark.parametrize(
    ("page", "name"), [("export", "text"), ("export", "code"), ("share", "code_link")]
)
def test_export_and_share_give_no_hidden_data_or_notes(client, parse_input, page, name):
    saved_party = save_party_for(client, replace(SWITCHED, notes="Flank left"))
    client.post(f"/parties/{saved_party.key}/share")
    response = client.get(f"/parties/{saved_party.key}/{page}")
    assert parse_input(response.context[name]).party == VISIBLE


def test_the_text_for_a_chat_has_no_extra_keys(client):
    pool = (Purchase("pouch", extra=(("x-id", 2),)),)
    tagged = replace(VISIBLE, quests=("clue-trail",), extra=(("x-tool", 1),), pool=pool)
    text = client.get(f"/parties/{save_party_for(client, tagged).key}/export").context["text"]
    assert "extra" not in text.lower()


def test_copy_from_share_link_has_no_hidden_data(client, saved_party, parse_input):
    client.post(f"/parties/{saved_party.key}/share")
    path = f"/s/{SavedParty.objects.get().share_token}"
    Client().post(f"{path}/copy")
    assert SavedParty.objects.latest("pk").party == parse_input(path).party == VISIBLE


def test_printed_checksum_covers_only_visible_data(client, saved_party, parse_input):
    assert compute_checksum(VISIBLE) in extract_pdf_text(
        client.get(f"/parties/{saved_party.key}/sheet.pdf").content
    )
    lines = ["Guildsworn roster, 125 RP", "Djinnborn Marzban", "Pool:", "Pouch"]
    list_text = "\n".join([*lines, f"Checksum: {compute_checksum(SWITCHED)}"])
    assert [note for note in parse_input(list_text).notes if note.kind == "differs"] == []


def test_an_event_exports_no_hidden_data_and_matches_both_checksums(parse_input):
    event, judge = make_event(kind="roster", play="guildsworn"), make_logged_in_client("judge")
    entry = enter_player(event, party=SWITCHED)
    (exported,) = judge.get(reverse_event_url("export", event.key, "json")).json()["entries"]
    assert "leader" not in exported["list"]["party"]["models"][0]
    assert (
        exported["list"]["checksum"] == compute_checksum(VISIBLE) != compute_raw_checksum(SWITCHED)
    )
    sheet = judge.get(reverse_event_url("entry_pdf", event.key, entry.key, 0)).content
    assert parse_input(sheet).party == replace(
        VISIBLE, player="Player 1", extra=(("x-event-date", "2040-02-04"),)
    )
    for code in (
        compute_checksum(VISIBLE),
        compute_raw_checksum(SWITCHED),
        build_code_path(SWITCHED),
    ):
        (result,) = judge.get(reverse_event_url("compare", event.key), {"code": code}).context[
            "results"
        ]
        assert result.is_match, code


def test_an_event_that_is_switched_back_still_has_the_leader():
    event = make_event()
    entry = enter_player(event, party=make_party(SAND, make_leader(MARZBAN, choices=("fire",))))
    for kind in ("roster", "party"):
        make_logged_in_client("organiser").post(
            reverse_event_url("settings", event.key), make_settings_data(event, kind=kind)
        )
    assert (
        entry.get_current_version().number,
        entry.get_current_version().party.models[0].leader,
    ) == (3, True)


def test_restored_party_share_link_stays_revoked_until_reopened(client, saved_party):
    client.post(f"/parties/{saved_party.key}/share")
    path = f"/s/{SavedParty.objects.get().share_token}"
    client.post(f"/parties/{saved_party.key}/delete")
    page = client.post(f"/parties/{saved_party.key}/restore", follow=True)
    assert SavedParty.objects.get().deleted is None
    assert Client().get(path).status_code == 404
    client.post(f"/parties/{saved_party.key}/share", {"restore": page.context["revoked"]})
    assert Client().get(path).status_code == 200
