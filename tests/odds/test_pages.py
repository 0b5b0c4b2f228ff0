import re
from fractions import Fraction
from html import unescape

import pytest
from django.test import Client

from builder.odds.forms import build_catalogue_groups
from builder.odds.presenters import format_percent
from tests.support.other_game import install_other_game
from tests.support.parties import SOGA, THENION, make_model, make_party
from tests.support.saved_parties import save_party_for

pytestmark = pytest.mark.django_db
RANGED_ATTACK_QUERY = {"a-model": "tharos", "d-model": "bushi-attendant", "reaction": "nothing"}


def get_model_choices(response):
    groups = response.context["sides"][0].fields["model"].choices
    return {label: {name: key for key, name in options} for label, options in groups}


def get_attacker_strike(response):
    return response.context["attacker"]["outcome"].strike


def test_a_shot_shows_its_exact_chance(client):
    # ACC 14 + 3, PW 13 against ARM 4: (13 + 16 × 9) / 400.
    text = client.get("/odds", RANGED_ATTACK_QUERY).text
    assert "157/400" in text
    assert "1 Wound: 39.3%" in text
    assert "Crossbow, 0–24″ (+3): 1 die on ACC 17, Critical on 1." in text


@pytest.mark.parametrize(("ally_count", "critical_faces"), [("", "1 and 20"), (1, "1")])
def test_20_is_not_described_as_critical_under_friendly_fire(client, ally_count, critical_faces):
    # The target exceeds 20 in both cases, but with an ally Engaged a 20 hits that ally.
    query = RANGED_ATTACK_QUERY | {"a-roll": 10, "a-allies": ally_count}
    assert f", Critical on {critical_faces}." in client.get("/odds", query).text


def test_situation_fields_modify_the_roll(client):
    declared = {"a-attack": "item.crossbow.48", "a-roll": 2, "a-power": -1, "d-cover": 4}
    shot = get_attacker_strike(
        client.get("/odds", RANGED_ATTACK_QUERY | declared | {"d-states": "crouched", "d-armor": 1})
    )
    assert (shot.roll.target, shot.damage.power, shot.damage.armor) == (9, 12, 3)
    sniped = get_attacker_strike(
        client.get("/odds", RANGED_ATTACK_QUERY | declared | {"a-if-snipes": "on"})
    )
    assert sniped.roll.target == 13


def test_values_from_another_model_are_dropped(client):
    stale = {"a-attack": "item.spear.melee", "a-art": "fencing.4", "a-wounds": "5"}
    assert (
        get_attacker_strike(client.get("/odds", RANGED_ATTACK_QUERY | stale)).attack.key
        == "item.crossbow.24"
    )


@pytest.mark.parametrize(
    ("invalid_query", "field_label"),
    [
        ({"a-model": "nobody"}, "Attacker’s Model"),
        ({"d-model": ""}, "Defender’s Model"),
        ({"d-roll": "99"}, "Defender’s Roll"),
        ({"a-states": "\0"}, "Attacker’s States"),
        ({"reaction": "flee"}, "Reaction"),
    ],
)
def test_invalid_value_is_reported_with_its_field(client, invalid_query, field_label):
    response = client.get("/odds", RANGED_ATTACK_QUERY | invalid_query)
    assert response.status_code == 400
    assert re.search(f"{field_label}(: | must be )", unescape(response.text))


@pytest.mark.slow
def test_every_model_can_be_attacker_and_defender(client, catalogue):
    for _, options in build_catalogue_groups(catalogue):
        for option in options:
            response = client.get("/odds", {"a-model": option.key, "d-model": option.key})
            assert response.context["attacker"]["name"] == option.name


def test_swapping_sides_preserves_their_inputs(client):
    swapped = client.get("/odds", RANGED_ATTACK_QUERY | {"a-states": "confused"}).context[
        "swapped_query"
    ]
    response = client.get(f"/odds?{swapped}")
    assert response.context["attacker"]["name"] == "Bushi Attendant"
    assert response.context["defender"]["outcome"].strike.roll.target == 9  # half of 14 + 3


def test_party_models_fight_with_their_mounts_and_upgrades(client):
    rider = make_model("slayer-dragoon", "devotion-tiamat", mount="lupus-rex", nickname="<b>Fang")
    saved_party = save_party_for(client, make_party(THENION, rider, "nobody", name="Hunt"))
    save_party_for(
        client,
        make_party(
            SOGA, *[make_model("bushi-attendant", "additional-protection")] * 2, name="Wall"
        ),
    )
    save_party_for(Client(), make_party(SOGA, "seigen", name="Not mine"))
    path = f"/parties/{saved_party.key}/odds"
    response = client.get(path)
    choices = get_model_choices(response)
    assert list(choices["Hunt"]) == ["<b>Fang on Lupus Rex", "<b>Fang on foot"]
    assert list(choices["Wall"]) == ["Bushi Attendant", "Bushi Attendant 2"]
    assert "Not mine" not in choices
    assert "<b>Fang" not in response.text
    # The lance is T + 3: T 12, +1 from the upgrade, +2 from the mount. ARM is 4 + 2.
    assert (
        get_attacker_strike(response).damage.power,
        get_attacker_strike(response).damage.armor,
    ) == (18, 6)
    on_foot = {"a-model": choices["Hunt"]["<b>Fang on foot"], "d-model": "bushi-attendant"}
    damage = get_attacker_strike(client.get(path, on_foot)).damage
    assert (damage.power, damage.armor) == (16, 4)
    assert Client().get(path).status_code == 404


def test_empty_party_still_offers_catalogue_profiles(client):
    saved_party = save_party_for(client, make_party(SOGA))
    assert "Wounds to the defender" in client.get(f"/parties/{saved_party.key}/odds").text


def test_another_game_has_no_odds(client):
    install_other_game()
    saved_party = save_party_for(client, make_party("river", "punt", edition="barges"))
    for path in ("/odds?edition=barges", f"/parties/{saved_party.key}/odds"):
        assert "no odds for this edition" in client.get(path).text


@pytest.mark.parametrize(
    ("chance", "expected_text"),
    [(0, "0%"), (1, "100%"), ("1/8000", "<0.1%"), ("7999/8000", ">99.9%"), ("1/16", "6.3%")],
)
def test_a_chance_never_rounds_to_certainty(chance, expected_text):
    assert format_percent(Fraction(chance)) == expected_text


def test_each_chart_is_explained_by_the_dice_that_cause_it(client):
    # The spell wins on a 1, or on n of 2 to 16 if both enemy dice fail or show 2 to n - 1.
    duel = {"a-model": "vizier-of-conjurations", "d-model": "great-guard"}
    defender = client.get("/odds", duel).context["defender"]
    beats = sum(Fraction(n + 2, 20) ** 2 for n in range(2, 17))
    assert defender["outcome"].wounded_chance == (16 + 9 * beats) / 400
    assert defender["roll_explanations"] == [
        "Mana Burst, ranged: 1 die on INT 16, Critical on 1.",
        "It opposes with 2 dice on DEF 16, Critical on 1.",
        "PW 16 against ARM 7: a Hit wounds on 9, a Critical Hit wounds on 16.",
    ]
    dodged = client.get("/odds", duel | {"reaction": "dodge"}).context
    assert dodged["defender"]["outcome"].wounded_chance == (16 + 15 * 9 * Fraction(12, 20)) / 400
    assert dodged["defender"]["roll_explanations"][1] == "It dodges all but Critical Hits on AG 8."
    assert dodged["attacker"]["roll_explanations"] == ["It is not attacked."]


def test_the_page_says_why_nobody_fights_back(client):
    page = client.get("/odds", RANGED_ATTACK_QUERY | {"reaction": "attack", "behind": "on"})
    assert "Bushi Attendant cannot fight back" in page.text


def test_a_crouched_rider_fights_on_foot(client):
    query = RANGED_ATTACK_QUERY | {"d-model": "slayer-dragoon:mounted", "d-states": "crouched"}
    assert client.get("/odds", query).context["defender"]["outcome"].hp == 2  # 3 when mounted
