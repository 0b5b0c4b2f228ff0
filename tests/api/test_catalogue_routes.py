import pytest

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(("route", "count"), [("factions", 7), ("profiles", 63), ("upgrades", 44)])
def test_each_route_lists_the_whole_edition(client, route, count):
    assert len(client.get(f"/api/v1/{route}").json()) == count


def test_profile_has_printed_values(client):
    dragoon = next(p for p in client.get("/api/v1/profiles").json() if p["id"] == "slayer-dragoon")
    expected = {"name": "Slayer Dragoon", "cost": 17, "limit": 2, "limit_as_neutral": 1}
    assert expected.items() <= dragoon.items()
    assert dragoon["factions"] == ["coalition-of-thenion", "neutral"]


def test_faction_filter_matches_banner(client):
    query = "?faction=goblin-wartribes&edition=2026-08"
    assert len(client.get(f"/api/v1/profiles{query}").json()) == 6
    assert client.get(f"/api/v1/upgrades{query}").json() == []


@pytest.mark.parametrize("query", ["faction=elves", "edition=elves"])
def test_an_unknown_filter_value_is_named(client, query):
    response = client.get(f"/api/v1/profiles?{query}")
    assert (response.status_code, response["Content-Type"]) == (400, "application/problem+json")
    assert "“elves”" in response.json()["detail"]


def test_health_check_returns_200(client):
    assert client.get("/healthz").status_code == 200


def test_quests_have_their_season_and_objectives(client):
    quests = {quest["id"]: quest for quest in client.get("/api/v1/quests?edition=2026-08").json()}
    artefact = quests["secure-the-artefact"]
    assert (len(quests), artefact["name"], artefact["season"]) == (10, "Secure the Artefact", 1)
    assert [objective["vp"] for objective in artefact["objectives"]] == [3, 2, 2]


def test_scheme_faction_filter_returns_deck_with_copies(client):
    schemes = client.get("/api/v1/schemes").json()
    assert [(scheme["max_vp"], "copies" in scheme) for scheme in schemes] == [(3, False)] * 27
    deck = {s["id"]: s["copies"] for s in client.get("/api/v1/schemes?faction=oni-clans").json()}
    assert (len(deck), sum(deck.values()), deck["spreading-infestation"]) == (8, 20, 4)


@pytest.mark.parametrize("query", ["quests?edition", "schemes?edition", "schemes?faction"])
def test_quests_and_schemes_reject_unknown_filter_value(client, query):
    assert client.get(f"/api/v1/{query}=elves").status_code == 400


def test_the_schema_gives_the_filters_of_quests_and_schemes(client):
    paths = client.get("/api/v1/schema").json()["paths"]
    for route, filters in (("quests", {"edition"}), ("schemes", {"edition", "faction"})):
        assert {
            parameter["name"] for parameter in paths[f"/api/v1/{route}"]["get"]["parameters"]
        } == filters
