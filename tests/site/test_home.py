"""The home page, the pages that introduce the game, and the ways back to a party."""

import pytest
from lxml import html

from builder.parties.models import SavedParty
from tests.support.packs import load_example_pack
from tests.support.parties import HELIAN, SOGA

pytestmark = pytest.mark.django_db


def get_document(client, path):
    response = client.get(path)
    assert response.status_code == 200
    return html.fromstring(response.text)


def test_each_faction_tile_opens_its_own_starter(client):
    tiles = get_document(client, "/").xpath('//li[.//button[@name="starter"]]')
    assert len(tiles) == 6
    for tile in tiles:
        faction_id, starter_index = tile.xpath(".//button/@value")
        client.post("/parties/new", {"starter": starter_index})
        assert SavedParty.objects.latest("pk").party.faction == faction_id
        assert tile.xpath(".//a/@href") == [f"/factions/{faction_id}"]


def test_returning_player_sees_their_parties_first(client):
    assert get_document(client, "/").xpath("//main//h2/@id")[0] == "factions"
    client.post("/parties/new", {"starter": 0})
    assert get_document(client, "/").xpath("//main//h2/@id")[:2] == ["recent", "factions"]


def test_faction_page_has_its_description_starter_and_only_its_models(client):
    text = client.get(f"/factions/{SOGA}").text
    assert "Close in fast" in text and "<b>57</b> / 60" in text
    assert "Great Guard" in text and "Flameshaper" not in text
    assert client.get("/factions/unknown").status_code == 404


def test_new_here_leads_to_starters_the_rules_and_the_publisher(client):
    document = get_document(client, "/new-here")
    assert sorted(document.xpath('//button[@name="starter"]/@value')) == list("012345")
    expected_links = {"/how-to-play", "https://eldfall-chronicles.com/"}
    first_game_links = document.xpath('//a[starts-with(@href, "/first-game/")]/@href')
    assert len(first_game_links) == 6
    assert client.get(first_game_links[0]).status_code == 200
    assert expected_links <= set(document.xpath("//main//a/@href"))


def test_how_to_play_has_the_turn_and_links_to_the_party_rules(client):
    document = get_document(client, "/how-to-play")
    assert "Upkeep Phase" in document.text_content()
    assert {"/rules", "/reference"} <= set(document.xpath("//main//a/@href"))


def test_pages_open_for_another_game_and_keep_its_edition(client):
    load_example_pack("chronicles-of-blood")
    query = "?edition=chronicles-of-blood"
    home = get_document(client, f"/{query}")
    faction_path = home.xpath('//a[starts-with(@href, "/factions/")]/@href')[0]
    assert faction_path.endswith(query)
    for path in (faction_path, f"/new-here{query}", f"/how-to-play{query}"):
        assert "Unofficial edition" in get_document(client, path).text_content()


def test_editions_and_api_are_linked_from_the_data_page_and_not_the_footer(client):
    document = get_document(client, "/data")
    assert [link.text.strip() for link in document.xpath("//footer//a")] == [
        "Rules",
        "Data and credits",
    ]
    assert {"Editions", "API"} <= set(document.xpath("//main//a/text()"))


def test_collection_links_back_to_a_new_empty_party(client):
    client.post("/parties/new", {"starter": 1})
    client.post("/parties/new", {"faction": HELIAN})
    new_party = SavedParty.objects.latest("pk")
    assert client.get(f"/collection?party={new_party.key}").context["return_party"] == new_party


@pytest.mark.parametrize("action", ["rename", "copy", "delete"])
def test_my_parties_keeps_its_search_after_an_action(client, action):
    client.post("/parties/new", {"starter": 0})
    document = get_document(client, f"/parties?q=flame&faction={HELIAN}")
    [url] = [url for url in document.xpath("//@action | //@formaction") if f"/{action}" in url]
    context = client.post(url, {"name": "Dawn"}, follow=True).context
    assert (context["search"], context["faction_filter"]) == ("flame", HELIAN)
