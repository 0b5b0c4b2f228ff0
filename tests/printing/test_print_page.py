"""The print page: ticks, the sheet count, a roster's deck, the zip of PNGs and the first game."""

import io
import zipfile
from dataclasses import replace

import pikepdf
import pytest
from django.http import QueryDict
from PIL import Image

from builder.lists.formats.code import build_code_path
from builder.printing import images
from builder.printing.cards.decks import build_party_deck, build_roster_deck
from builder.printing.options import DEFAULT_CARD_OPTIONS, CardOptions
from builder.printing.selection import list_deck_entries, select_download_cards
from tests.support.markup import flatten_html
from tests.support.packs import load_test_pack, make_pack
from tests.support.parties import HELIAN, SOGA, make_leader, make_model, make_party
from tests.support.pdfs import extract_pdf_text, list_page_sizes, list_page_texts
from tests.support.saved_parties import save_party_for

STARTER = make_party(SOGA, make_leader("clan-champion"), "onitaoshi", "bushi-attendant")


@pytest.fixture
def party_path(client, catalogue):
    return save_party_for(client, STARTER).get_absolute_url()


def build_tick_query(deck, *picked_indexes):
    keys = [entry.key for entry, _ in deck["entries"]]
    return {"shown": deck["shown_keys"], "pick": [keys[index] for index in picked_indexes]}


def test_sheet_count_matches_the_pdf_and_duplex_is_offered(client, party_path):
    """A sheet holds 2 tarot cards folded, or 4 in duplex."""
    page = client.get(f"{party_path}/print")
    assert "<h2>2 sheets</h2>" in flatten_html(page) and "Use both sides: 1 sheet" in page.text
    assert [len(sides) for _, sides in page.context["deck"]["entries"]] == [2, 2, 2]
    assert len(list_page_sizes(client.get(f"{party_path}/cards.pdf").content)) == 2
    page = client.get(f"{party_path}/print?{page.context['deck']['duplex_query']}")
    assert "<h2>1 sheet</h2>" in flatten_html(page) and "Use both sides" not in page.text
    # 4 poker cards fit one sheet folded, so duplex saves nothing.
    assert "Use both sides" not in client.get(f"{party_path}/print?layout=fold&card=poker").text


def test_only_ticked_cards_are_counted_and_printed(client, party_path):
    deck = client.get(f"{party_path}/print").context["deck"]
    query = build_tick_query(deck, 1)
    summary = client.get(f"{party_path}/print", query, headers={"HX-Target": "page-count"})
    assert "1 card, 70 × 120 mm" in summary.text and "data:image" not in summary.text
    text = extract_pdf_text(client.get(f"{party_path}/cards.pdf", query).content)
    assert "Onitaoshi" in text and "Clan Champion" not in text and "Bushi" not in text
    assert "No cards" in client.get(f"{party_path}/print?{deck['none_query']}").text
    response = client.get(f"{party_path}/cards.pdf?{deck['none_query']}")
    assert response.status_code == 400 and "Tick at least one card." in response.text


def test_tick_from_a_stale_page_omits_only_its_own_card(catalogue):
    old_cards = build_party_deck(STARTER, catalogue, DEFAULT_CARD_OPTIONS)
    champion, onitaoshi, bushi = (entry.key for entry in list_deck_entries(old_cards, QueryDict()))
    query = QueryDict(f"shown={champion}.{onitaoshi}.{bushi}&pick={champion}&pick={bushi}")
    party = replace(STARTER, models=(make_model("kitsune-spellmaiden"), *STARTER.models))
    cards = build_party_deck(party, catalogue, CardOptions(reminders="no"))
    names = [card.name for card in select_download_cards(cards, query)]
    assert names == ["Kitsune Spellmaiden", "Clan Champion", "Bushi Attendant"]


def test_previews_are_encoded_once(client, party_path, monkeypatch):
    client.get(f"{party_path}/print")
    monkeypatch.setattr(images, "_encode_jpeg", lambda *arguments: pytest.fail("encoded again"))
    assert client.get(f"{party_path}/print").text.count("data:image/jpeg") == 6


def test_roster_deck_has_each_distinct_card_once(catalogue):
    guard, shaper = "citadel-guard", "flameshaper"
    roster = make_party(HELIAN, guard, shaper, shaper, "paladin-of-the-order", kind="roster")
    parties = [
        make_party(HELIAN, make_leader(guard), shaper),
        make_party(HELIAN, make_leader(guard), shaper, shaper),
        make_party(HELIAN, make_leader(shaper), guard),
        make_party(HELIAN),
    ]
    cards = build_roster_deck(roster, parties, catalogue, DEFAULT_CARD_OPTIONS)
    assert [(card.name, card.is_leader, card.copy_number) for card in cards] == [
        ("Citadel Guard", True, 0),
        ("Flameshaper", False, 1),  # The second party fields two at once.
        ("Flameshaper", False, 2),
        ("Flameshaper", True, 0),
        ("Citadel Guard", False, 0),
        ("Paladin of the Order", False, 0),  # No party fields it yet.
    ]
    shared_cards = build_roster_deck(roster, parties, catalogue, CardOptions(copies="shared"))
    assert [card.copies for card in shared_cards] == [1, 2, 1, 1, 1]


def test_roster_page_shows_the_cards_of_its_parties(client, catalogue):
    roster = save_party_for(client, make_party(SOGA, "onitaoshi", kind="roster"))
    path = roster.get_absolute_url()
    client.post(f"{path}/pick", {"model": [roster.party.models[0].key]})
    ((entry, _),) = client.get(f"{path}/print").context["deck"]["entries"]
    assert entry.card.is_leader


@pytest.mark.parametrize("is_saved", [True, False])
def test_zip_has_each_side_at_300_dpi_with_bleed(client, catalogue, is_saved):
    party = make_party(SOGA, make_model("onitaoshi", nickname="../Żmija"))
    path = save_party_for(client, party).get_absolute_url() if is_saved else build_code_path(party)
    assert f'href="{path}/cards.zip?' in client.get(f"{path}/print").text
    archive = zipfile.ZipFile(io.BytesIO(client.get(f"{path}/cards.zip").content))
    assert archive.namelist() == ["01-żmija-front.png", "01-żmija-back.png"]
    front = Image.open(archive.open("01-żmija-front.png"))
    assert front.size == pytest.approx((76 / 25.4 * 300, 126 / 25.4 * 300), abs=1)
    assert front.info["dpi"] == pytest.approx((300, 300), abs=0.1)
    assert front.convert("L").getpixel((0, 0)) < 128  # The dark picture reaches into the bleed.


def test_zip_rejects_too_many_cards(client, catalogue):
    path = build_code_path(make_party(SOGA, *["onitaoshi"] * 41))
    response = client.get(f"{path}/cards.zip")
    assert response.status_code == 400 and "at most 40 cards, not 41" in response.text


def test_first_game_has_cards_key_turn_and_quest(client, party_path):
    path = f"/first-game/{SOGA}"
    assert f'href="{path}/print?' in client.get(f"{party_path}/print").text
    page = client.get(f"{path}/print?paper=letter&layout=duplex")
    # The cards take one sheet, and the guide's three pages two.
    assert "<h2>3 sheets</h2>" in flatten_html(page)
    pdf = client.get(f"{path}.pdf").content
    fronts, _, key, turn, quest = list_page_texts(pdf)
    assert "Clan Champion" in fronts and "Onitaoshi" in fronts
    for heading in ("Cost.", "Name.", "Stats.", "Weapons and spells.", "Boxes.", "Rules."):
        assert heading in key
    assert "Tactical Phase" in turn and "Confrontation" in turn
    assert "Magic Stones" in quest and '6" squares' in quest
    with pikepdf.open(io.BytesIO(pdf)) as document:
        assert document.Root.ViewerPreferences.Duplex == "/DuplexFlipLongEdge"


def test_first_game_needs_a_starter(client, db):
    load_test_pack(make_pack(starters=[]))
    assert client.get(f"/first-game/{SOGA}/print?edition=club").status_code == 404
