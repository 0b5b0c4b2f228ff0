"""The pages and prints of Quests and Schemes."""

import pytest

from tests.support.packs import load_test_pack, make_pack
from tests.support.pdfs import iter_page_characters, iter_pdf_pages, list_page_texts

pytestmark = pytest.mark.django_db
DECK_URL = "/print/cards.pdf?of=schemes:oni-clans&layout=single"


def test_each_quest_is_listed_and_has_a_page(client, catalogue):
    list_html = client.get("/quests").text
    assert 'href="/field-cards"' in list_html
    for quest_id, quest in catalogue.quests.items():
        assert f'href="/quests/{quest_id}"' in list_html
        assert f"Map of {quest.name}" in client.get(f"/quests/{quest_id}").text


def test_data_notes_are_on_the_quest_page_and_the_data_page(client):
    for path in ("/quests/supply-run", "/data"):
        assert "When deposits score" in client.get(path).text


@pytest.mark.parametrize("paper", ["a4", "letter"])
def test_the_longest_quest_prints_on_one_page(client, paper):
    (text,) = list_page_texts(client.get(f"/quests/treasure-hunt.pdf?paper={paper}").content)
    for expected_text in ("Hidden Cache", "Smite", "equal VP is a draw"):
        assert expected_text in text


def test_a_short_quest_prints_on_one_page_in_large_type(client):
    pages = iter_pdf_pages(client.get("/quests/magic-stones.pdf?paper=letter").content)
    (bottom,) = [sorted(box[1] for _, box, _ in iter_page_characters(page))[100] for page in pages]
    assert bottom < 279.4 / 3  # The footer has fewer than 100 characters.


@pytest.mark.parametrize(
    "path", ["/quests/none", "/quests/none.pdf", "/schemes?faction=none", "/print?of=schemes:none"]
)
def test_unknown_quest_or_deck_returns_404(client, path):
    assert client.get(path).status_code == 404


def test_a_deck_shows_its_own_schemes(client):
    page = client.get("/schemes?faction=helian-league").text
    assert "D20: 3–4 and 13–14" in page
    assert "Head Hunt" not in page
    assert "Head Hunt" in client.get("/schemes").text


def test_deck_prints_every_copy_with_identical_backs(client):
    sides = list_page_texts(client.get(DECK_URL).content)
    assert len(sides) == 40
    assert sum("Territorial" in front for front in sides[::2]) == 4
    assert len(set(sides[1::2])) == 1
    assert len(list_page_texts(client.get(f"{DECK_URL}&copies=shared").content)) == 2 * 8


def test_a_long_scheme_is_not_cut_and_keeps_backs_behind_fronts(client):
    long_scheme = {"id": "assassination-contract", "reminder": "Many words. " * 250 + "Finis."}
    load_test_pack(make_pack(schemes=[long_scheme]))
    sides = list_page_texts(client.get(f"{DECK_URL}&copies=shared&edition=club").content)
    assert "Finis." in "".join(sides)
    assert next(index for index, side in enumerate(sides) if "Martial" in side) % 2 == 0


def test_lookup_finds_quests_and_schemes(client):
    assert 'href="/quests/snail-chase"' in client.get("/lookup?q=herding").text
    assert "Deathblows" in client.get("/lookup?q=head+hunt").text
