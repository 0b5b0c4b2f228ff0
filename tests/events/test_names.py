import pytest

from builder.events.names import (
    find_missing_players,
    make_sort_key,
    matches_name_search,
    normalize_player_name,
)
from tests.support.tournament import make_settings_data, reverse_event_url


@pytest.mark.parametrize(
    ("name", "ascii_name"),
    [
        ("Łukasz", "lukasz"),
        ("Søren Kjær", "Kjaer, Soren"),
        ("O'Brien", "OBrien"),
        ("Seán O’Brien", "Sean O Brien"),
        ("Đorđe", "Dorde"),
        ("Þór Weiß", "Thor Weiss"),
        ("Işık", "Isik"),
    ],
)
def test_name_matches_its_ascii_spelling(name, ascii_name):
    assert find_missing_players([ascii_name], [name]) == []
    assert matches_name_search(name, ascii_name)


def test_non_latin_homophones_stay_distinct():
    assert normalize_player_name("李") != normalize_player_name("黎")


def test_a_hyphenated_name_sorts_by_its_first_part():
    names = ["Abe", "Claude", "Émile", "Marie-Claire", "Player 2", "Player 10", "Zed-Abe"]
    unordered = [*names[3:], *names[:3]]
    assert sorted(unordered, key=make_sort_key) == names


@pytest.mark.parametrize("name", ["\u200b", "\u3164", "\u2800 \u2060", "\u202e"])
def test_a_name_that_would_print_blank_is_rejected(event, client, name):
    assert (
        client.post(reverse_event_url("sign_up", event.invitation), {"player": name}).status_code
        == 400
    )
    assert not event.entries.exists()


def test_a_direction_override_is_removed_from_a_name(event, organiser):
    organiser.post(
        reverse_event_url("settings", event.key), make_settings_data(event, name="Open\u202e Cup")
    )
    event.refresh_from_db()
    assert event.name == "Open Cup"
