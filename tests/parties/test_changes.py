import json

import pytest

from builder.lists.formats.document import write_document
from builder.parties.constraints import NamedConstraints
from rules import Purchase
from tests.support.parties import (
    HELIAN,
    SAND,
    SOGA,
    THENION,
    list_finding_codes,
    make_leader,
    make_model,
    make_party,
)


def test_models_are_added_duplicated_moved_and_removed(open_editor):
    tab = open_editor(make_party(HELIAN, make_leader("citadel-guard", "pouch", nickname="Wall")))
    tab.apply_action("add flameshaper")
    guard, shaper = tab.keys
    tab.apply_action(f"duplicate {guard}")
    assert tab.party.models[1] == make_model("citadel-guard", "pouch")
    tab.apply_action(f"move {shaper} up")
    assert tab.profiles == ["citadel-guard", "flameshaper", "citadel-guard"]
    tab.apply_action(f"move {guard} up")
    tab.apply_action(f"remove {guard}")
    assert tab.party.models == (make_model("flameshaper"), make_model("citadel-guard", "pouch"))


@pytest.mark.parametrize(
    ("kind", "leader_flags"), [("party", [True, False]), ("roster", [False, False])]
)
def test_the_first_recruit_of_a_party_leads_it(open_editor, kind, leader_flags):
    tab = open_editor(make_party(HELIAN, kind=kind))
    tab.apply_action("add flameshaper")
    tab.apply_action("add anari")
    assert [party_model.leader for party_model in tab.party.models] == leader_flags


def test_equal_models_can_be_swapped(open_editor):
    tab = open_editor(make_party(HELIAN, "flameshaper", "flameshaper"))
    first, second = tab.keys
    tab.apply_action(f"move {first} down")
    assert tab.keys == [second, first]


def test_setting_leader_clears_other_leaders(open_editor):
    tab = open_editor(
        make_party(HELIAN, make_leader("flameshaper"), make_leader("flameshaper"), "citadel-guard")
    )
    tab.apply_action(f"lead {tab.keys[2]}")
    assert [party_model.leader for party_model in tab.party.models] == [False, False, True]


def test_stepper_removes_the_plainest_copy_and_the_leader_last(open_editor):
    leader, upgraded = make_leader("flameshaper"), make_model("flameshaper", "pouch")
    tab = open_editor(make_party(HELIAN, "flameshaper", upgraded, leader))
    for expected_models in ((upgraded, leader), (leader,), (), ()):
        tab.apply_action("remove-copy flameshaper")
        assert tab.party.models == expected_models


def test_rejected_nickname_is_displayed_again(open_editor):
    tab = open_editor(make_party(HELIAN, make_leader("flameshaper")))
    page = tab.post_form("nickname", model=tab.keys[0], nickname="x" * 201).text
    assert f'value="{"x" * 201}"' in page


def test_a_rider_mounts_and_dismounts(open_editor):
    tab = open_editor(make_party(THENION, make_leader("slayer-dragoon")))
    tab.apply_action(f"mount {tab.keys[0]} lupus-rex")
    assert tab.saved_party.verdict.points.total == 17 + 5
    tab.apply_action(f"mount {tab.keys[0]} ")
    assert tab.party.models[0].mount is None


def test_choices_are_made_on_models_and_upgrades(open_editor):
    tab = open_editor(make_party(SAND, make_leader("djinnborn-marzban", "mana-catalyst")))
    page = tab.apply_action(f"choose {tab.keys[0]} fire")
    assert "Fire to Air" in page
    assert "Fire to Fire" not in page
    tab.apply_action(f"choose {tab.keys[0]} elder")
    tab.apply_action(f"tune {tab.keys[0]} elder,fire mana-catalyst")
    expected = make_leader(
        "djinnborn-marzban", ("mana-catalyst", "elder", "fire"), choices=("elder",)
    )
    assert tab.party.models == (expected,)
    assert list_finding_codes(tab.saved_party.verdict) == []


def test_an_upgrade_goes_between_the_pool_and_a_model(open_editor):
    tab = open_editor(
        make_party(HELIAN, make_leader("flameshaper", ("adept-shaper", "art-of-sorcery")))
    )
    (key,) = tab.keys
    tab.apply_action(f"hand {key} pool adept-shaper")
    assert (tab.party.models[0].upgrades, tab.party.pool) == ((), (Purchase("adept-shaper"),))
    tab.apply_action("buy", model="pool", upgrade="pouch")
    tab.apply_action(f"hand pool {key} pouch")
    tab.apply_action("take pool adept-shaper")
    assert tab.party == make_party(HELIAN, make_leader("flameshaper", "pouch"))


def test_an_unknown_upgrade_with_spaces_can_be_removed(open_editor):
    tab = open_editor(make_party(HELIAN, make_leader("flameshaper", "Sword of a Thousand Truths")))
    tab.apply_action(f"take {tab.keys[0]} Sword of a Thousand Truths")
    assert tab.party.models[0].upgrades == ()


def test_roster_pool_removal_also_removes_upgrade_from_model(open_editor):
    tab = open_editor(make_party(HELIAN, make_model("flameshaper", "pouch"), kind="roster"))
    tab.apply_action("take pool pouch")
    assert tab.party.purchases == ()


@pytest.mark.parametrize(
    "action", ["remove gone", "take gone lucky-charm", "take pool lucky-charm"]
)
def test_removing_missing_model_or_upgrade_is_noop(open_editor, action):
    before = make_party(HELIAN, make_leader("flameshaper"), pool=["pouch"])
    tab = open_editor(before)
    tab.apply_action(action)
    assert (tab.party, tab.revision) == (before, 1)


def test_changing_faction_format_or_kind_removes_nothing(open_editor):
    models = (make_leader("clan-champion", "lucky-charm"), make_model("bushi-attendant"))
    tab = open_editor(make_party(SOGA, *models))
    tab.update_settings(faction=HELIAN)
    assert "wrong-affiliation" in list_finding_codes(tab.saved_party.verdict)
    tab.update_settings(play="guildsworn")
    tab.update_settings(kind="roster")
    assert tab.party.size == 125
    tab.update_settings(kind="party", play="rivalry", faction=SOGA)
    assert tab.party == make_party(SOGA, *models)


def test_guildsworn_turned_rivalry_takes_the_faction_of_most_models(open_editor):
    tab = open_editor(make_party(None, make_leader("nightshade"), "clan-champion", "onitaoshi"))
    tab.update_settings(play="rivalry")
    assert tab.party.faction == SOGA


def test_event_constraints_lock_settings(open_editor):
    constraints = NamedConstraints(name="Open", size=60, banned=("flameshaper",))
    tab = open_editor(make_party(HELIAN, make_leader("flameshaper"), size=60), constraints)
    page = tab.update_settings(size=200, play="guildsworn", name="Mine")
    assert (tab.party.size, tab.party.play, tab.party.name) == (60, "rivalry", "Mine")
    assert 'data-code="banned"' in page


def test_a_suggested_party_replaces_the_models_and_keeps_their_keys(open_editor):
    tab = open_editor(make_party(HELIAN, "citadel-guard", "flameshaper", name="Mine"))
    shaper = tab.keys[1]
    suggested = make_party(HELIAN, make_leader("flameshaper"), size=999)
    tab.apply_action("replace", party=json.dumps(write_document(suggested)))
    assert tab.party == make_party(HELIAN, make_leader("flameshaper"), name="Mine")
    assert tab.keys == [shaper]


@pytest.mark.parametrize(
    ("action", "fields", "cause"),
    [
        ("dance", {}, "no action “dance”"),
        ("move", {}, "needs 2 words"),
        ("replace", {"party": "{"}, "not valid JSON"),
        ("nickname", {"model": "x", "nickname": "n" * 201}, "at most 200 characters"),
        ("add " + "x" * 201, {}, "the limit is 200"),
    ],
)
def test_invalid_change_is_rejected_with_its_cause(open_editor, action, fields, cause):
    tab = open_editor(make_party(HELIAN, make_leader("flameshaper")))
    assert cause in tab.send_and_get_error(action, **fields)
    assert tab.revision == 1


def test_model_beyond_limit_of_100_is_rejected(open_editor):
    tab = open_editor(make_party(HELIAN, *["flameshaper"] * 100))
    assert "the limit is 100" in tab.send_and_get_error("add flameshaper")
    assert len(tab.keys) == 100


def test_form_post_redirects_and_rejected_form_keeps_input(open_editor):
    tab = open_editor(make_party(HELIAN))
    response = tab.post_form("add flameshaper")
    assert response.url == f"/parties/{tab.key}?show={tab.keys[0]}"
    page = tab.post_form("settings", size="many", notes="Hold the bridge").text
    assert "Game Size must be a whole number from 1 to 1,000,000, not “many”." in page
    assert "Hold the bridge" in page


def test_form_post_keeps_the_recruit_filters(open_editor):
    tab = open_editor(make_party(HELIAN))
    query = "q=ignite&tag=fits&tag=magic"
    change_url = f"/parties/{tab.key}/change?{query}"
    page = tab.client.get(f"/parties/{tab.key}?{query}").text
    assert change_url.replace("&", "&amp;") in page
    response = tab.client.post(change_url, {"action": "add flameshaper"})
    assert response.url.endswith(f"&{query}")


def test_get_on_change_url_redirects_to_editor_without_changes(open_editor):
    tab = open_editor(make_party(HELIAN))
    response = tab.client.get(f"/parties/{tab.key}/change?show=pool&action=add+anari", follow=True)
    assert response.request["PATH_INFO"] == f"/parties/{tab.key}"
    assert 'data-show="pool"' in response.text.partition('id="bench"')[2].partition(">")[0]
    assert tab.party == make_party(HELIAN)


def test_user_text_is_html_escaped(open_editor):
    tab = open_editor(make_party(HELIAN, make_leader("flameshaper"), "<i>x</i>", name="<b>#1</b>"))
    page = tab.apply_action("nickname", model=tab.keys[0], nickname='"><script>')
    assert "&lt;b&gt;#1&lt;/b&gt;" in page
    assert not any(raw in page for raw in ("<b>#1", "<i>x", '"><script>'))
