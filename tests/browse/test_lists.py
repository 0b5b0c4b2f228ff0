import re
from html import unescape

import pytest

from tests.support.other_game import install_other_game
from tests.support.packs import load_example_pack

pytestmark = pytest.mark.django_db
PAGES = ["/profiles", "/upgrades", "/lookup", "/rules", "/how-to-play", "/odds"]


def get_profile_ids(client, query=""):
    return [row["profile"].id for row in client.get(f"/profiles?{query}").context["rows"]]


def get_headings(client, path):
    return [unescape(name) for name in re.findall(r"<h2>(.*?)</h2>", client.get(path).text)]


def test_everything_is_listed(client):
    assert len(get_profile_ids(client)) == 56 + 1 + 6
    assert len(get_headings(client, "/upgrades")) == 44
    assert len(get_headings(client, "/lookup?kind=spell")) == 100
    assert len(get_headings(client, "/lookup?kind=item")) == 84


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("q=NIGHTSH", ["nightshade"]),
        ("q=slayers+lance", ["slayer-dragoon"]),
        ("q=void+lance", ["spelldancer-voidcaster"]),
        ("kind=mount", ["lupus-rex"]),
        ("faction=goblin-wartribes&class=mystic", ["chanra", "goblin-shaman"]),
        ("q=no+such+thing", []),
    ],
)
def test_profiles_are_searched_and_filtered(client, query, expected):
    assert get_profile_ids(client, query) == expected


def test_profiles_are_sorted(client):
    assert get_profile_ids(client, "sort=stat.HP")[:2] == ["blighted-riftspawn", "oni-pariah"]
    for sort, is_descending in (("cost", False), ("-cost", True)):
        costs = [
            row["profile"].cost for row in client.get(f"/profiles?sort={sort}").context["rows"]
        ]
        assert costs == [*sorted(costs[:-6], reverse=is_descending), *[None] * 6]


def test_upgrades_are_searched_filtered_and_sorted(client):
    assert get_headings(client, "/upgrades?q=inventory&faction=neutral") == ["Pouch"]
    costs = [row["upgrade"].cost for row in client.get("/upgrades?sort=-cost").context["rows"]]
    assert costs == sorted(costs, reverse=True)


def test_name_match_ranks_above_text_match(client):
    results = get_headings(client, "/lookup?q=shield")
    assert results[0] == "Shield"
    assert results.index("Shield Wall") < results.index("Dual-Wield")


@pytest.mark.parametrize("query", ["sort=luck", "faction=elves", "q=%00", "q=" + "a" * 201])
def test_invalid_filter_is_reported_and_ignored(client, query):
    response = client.get(f"/profiles?kind=mount&{query}")
    assert response.status_code == 400
    assert 'class="notice error"' in response.text
    assert len(response.context["rows"]) == 1


def test_every_profile_has_a_page(client, catalogue):
    for profile in catalogue.profiles.values():
        assert profile.name in unescape(client.get(f"/profiles/{profile.id}").text)
    assert client.get("/profiles/nobody").status_code == 404


def test_profile_page_links_to_related_profiles_and_printing(client):
    text = client.get("/profiles/slayer-dragoon").text
    assert "/profiles/lupus-rex" in text
    for link in ("/print?profile=slayer-dragoon", "/print?faction=coalition-of-thenion"):
        assert link in text
        assert client.get(link).status_code == 200
    assert "/profiles/vizier-of-conjurations" in client.get("/profiles/golem").text


@pytest.mark.parametrize("path", PAGES)
def test_page_needs_one_query_and_sets_no_cookie(client, path, django_assert_num_queries):
    client.get(path)
    with django_assert_num_queries(1):
        response = client.get(path)
    assert (response.status_code, dict(response.cookies)) == (200, {})
    assert client.get(f"{path}?edition=nope").status_code == 404


@pytest.mark.parametrize("path", [*PAGES, "/profiles/punt", "/field-cards"])
def test_another_game_works_on_every_page(client, path):
    install_other_game()
    text = client.get(f"{path}?edition=barges").text
    assert "Unofficial edition" in text
    assert 'href="/upgrades?edition=barges"' in text
    assert "<Folk>" not in text and ">Odds</a>" not in text and ">Mounts<" not in text
    assert "browse/browse" in text  # The tabs' stylesheet.
    assert not re.search(r"\bRP\b|\bNone\b|no-leader|too-many-models", text)


def test_text_stats_sort_after_numbers_and_search_ignores_accents(client):
    install_other_game()
    assert get_profile_ids(client, "edition=barges&sort=stat.Oars") == ["raft", "punt"]
    assert get_profile_ids(client, "edition=barges&q=punt") == ["punt"]


def test_dice_and_distances_sort_by_their_number(client):
    load_example_pack("chronicles-of-blood")
    dark = "edition=chronicles-of-blood&faction=dark"
    by_fight = get_profile_ids(client, f"{dark}&sort=stat.F")
    assert (by_fight[0], by_fight[-1]) == ("stone-giant", "goblin-spearmen")  # d10 and d4
    assert get_profile_ids(client, f"{dark}&sort=stat.S")[:2] == ["warg-riders", "wild-wargs"]


@pytest.mark.parametrize(
    ("query", "has_table"), [("", False), ("all_stats=on", True), ("sort=stat.HP", True)]
)
def test_stat_table_replaces_rows_on_request(client, query, has_table):
    text = client.get(f"/profiles?q=flameshaper&{query}").text
    assert ("<table" in text, 'class="key-stats"' in text) == (has_table, not has_table)


def test_print_link_prints_the_listed_profiles(client):
    text = client.get("/profiles?faction=goblin-wartribes&class=mystic").text
    response = client.get(unescape(re.search(r'href="(/print\?of=[^"]+)"', text)[1]))
    entries = response.context["deck"]["entries"]
    assert [entry.card.name for entry, _ in entries] == ["Chanra, Goblin Shaman", "Goblin Shaman"]
    assert client.get("/print", {"of": "listed:q=no+such+thing"}).status_code == 404
