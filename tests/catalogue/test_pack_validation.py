"""Each invalid pack is rejected with the path and the message of every error."""

import pytest

from tests.support.packs import get_pack_errors, load_test_pack, make_pack

pytestmark = pytest.mark.django_db


def make_profile_patch(**fields):
    return {"profiles": [{"id": "flameshaper", **fields}]}


def make_effects_patch(*effect_list):
    return {"upgrades": [{"id": "pouch", "effects": list(effect_list)}]}


def make_field_card_patch(**fields):
    return {"field_cards": [{"id": "bog", "name": "Bog", **fields}]}


RAISE_SPELLCRAFT = {"type": "raise-spellcraft"}
ARMOR = {"type": "inscribe", "wgt": 0, "stk": 0, "armor": [{"type": "inventory", "by": "1"}]}
TABLE = {"heading": "T", "columns": ["a", "b"], "rows": [["1"]]}
PROFILE_PATH, EFFECT_PATH = "profiles[0]", "upgrades[0].effects[0]"
CASES = [
    ({"edition": "2027-01"}, "edition", "kept for official"),
    ({"edition": "Club 2027"}, "edition", "“club-2027”"),
    ({"extends": "2026-8"}, "extends", "“2026-08”"),
    ({"name": "Rules 1.6, cards of August 2026"}, "name", "official"),
    ({"name": "Rules 1.6,\xa0cards of August 2026"}, "name", "official"),
    ({"version": 2}, "version", "newer"),
    ({"format": "eldfall-party"}, "format", "eldfall-pack"),
    ({"profils": []}, "profils", "“profiles”"),
    ({"official": True}, "official", "no such key"),
    ({"profiles": {}}, "profiles", "must be a list"),
    ({"profiles": [3]}, PROFILE_PATH, "must be an object"),
    ({"plays": ["guildsworn"]}, "plays", "rivalry"),
    ({"profiles": [{"id": "flameshapr", "cost": 1}]}, f"{PROFILE_PATH}.id", "“flameshaper”"),
    ({"profiles": [{"id": "flameshaper"}] * 2}, "profiles[1].id", "already given"),
    (make_profile_patch(cost="21"), f"{PROFILE_PATH}.cost", "whole number"),
    (make_profile_patch(cost=True), f"{PROFILE_PATH}.cost", "whole number"),
    (make_profile_patch(cost=float("nan")), f"{PROFILE_PATH}.cost", "whole number"),
    (make_profile_patch(cost=-1), f"{PROFILE_PATH}.cost", "at least 0"),
    (make_profile_patch(cost=2**31), f"{PROFILE_PATH}.cost", "at most"),
    (make_profile_patch(cost=None), f"{PROFILE_PATH}.cost", "a model needs it"),
    (make_profile_patch(cots=1), f"{PROFILE_PATH}.cots", "“cost”"),
    (make_profile_patch(name="x" * 201), f"{PROFILE_PATH}.name", "limit is 200"),
    (make_profile_patch(name="a\0b"), f"{PROFILE_PATH}.name", "U+0000"),
    (make_profile_patch(name="\ud800"), f"{PROFILE_PATH}.name", "U+D800"),
    (
        make_profile_patch(name="citadel  guard"),
        f"{PROFILE_PATH}.name",
        "taken by the profile “citadel-guard”",
    ),
    (make_profile_patch(kind="modle"), f"{PROFILE_PATH}.kind", "“model”"),
    (make_profile_patch(stats={"SPDD": 1}), f"{PROFILE_PATH}.stats.SPDD", "“SPD”"),
    (make_profile_patch(stats={"SPD": 1.5}), f"{PROFILE_PATH}.stats.SPD", "whole number"),
    (make_profile_patch(stats={"SPD": "6"}), f"{PROFILE_PATH}.stats.SPD", "without quotes"),
    (make_profile_patch(size="XL"), f"{PROFILE_PATH}.size", "no size"),
    (
        make_profile_patch(factions=["helian-leage"]),
        f"{PROFILE_PATH}.factions[0]",
        "“helian-league”",
    ),
    (make_profile_patch(traits=["Fearles"]), f"{PROFILE_PATH}.traits[0]", "“Fearless”"),
    (make_profile_patch(traits=["Fearless II"]), f"{PROFILE_PATH}.traits[0]", "no levels"),
    (
        make_profile_patch(combat_arts=["Fencing X"]),
        f"{PROFILE_PATH}.combat_arts[0]",
        "no level 10",
    ),
    (make_profile_patch(spellcrafts=["Wizardy I"]), f"{PROFILE_PATH}.spellcrafts[0]", "“Wizardry”"),
    (make_profile_patch(items=[{"item": "spaer"}]), f"{PROFILE_PATH}.items[0].item", "“spear”"),
    (make_profile_patch(mount="golem"), f"{PROFILE_PATH}.mount", "not a mount"),
    (make_effects_patch({"type": "grnt"}), f"{EFFECT_PATH}.type", "“grant”"),
    (make_effects_patch({}), f"{EFFECT_PATH}.type", "missing"),
    (make_effects_patch({"type": "stat", "stat": "SPD"}), f"{EFFECT_PATH}.by", "missing"),
    (
        make_effects_patch({"type": "stat", "stat": "SPD", "by": 10**40}),
        f"{EFFECT_PATH}.by",
        "from -999 to 999",
    ),
    (
        make_effects_patch({"type": "reminder", "when": {"hsa": []}}),
        f"{EFFECT_PATH}.when.hsa",
        "“has”",
    ),
    (
        make_effects_patch({"type": "reminder", "when": {"has": ["warior"]}}),
        f"{EFFECT_PATH}.when.has[0]",
        "“warrior”",
    ),
    (
        make_effects_patch({"type": "grant", "ability": "fencing", "level": 11}),
        f"{EFFECT_PATH}.level",
        "no level 11",
    ),
    (make_effects_patch({"type": "add-item", "item": ""}), f"{EFFECT_PATH}.item", "empty"),
    (make_effects_patch(ARMOR), f"{EFFECT_PATH}.armor[0].by", "whole number"),
    (make_effects_patch(RAISE_SPELLCRAFT, RAISE_SPELLCRAFT), "upgrades[0].effects[1]", "only one"),
    ({"factions": [{"id": "oni-clans", "colour": "teel"}]}, "factions[0].colour", "“teal”"),
    ({"factions": [{"id": "oni-clans", "emblem": "mon"}]}, "factions[0].emblem", "“moon”"),
    ({"factions": [{"id": "oni-clans", "neutral": True}]}, "factions[0].neutral", "already"),
    ({"items": [{"id": "lance", "name": "Spear"}]}, "items[0].name", "taken"),
    ({"remove": {"items": ["lnce"]}}, "remove.items[0]", "“lance”"),
    ({"remove": {"profiles": ["lupus-rex"]}}, "remove.profiles[0]", "[slayer-dragoon].mount"),
    ({"remove": {"abilities": ["fearless"]}}, "remove.abilities[0]", "still used"),
    (
        {"remove": {"profiles": ["flameshaper"]}} | make_profile_patch(),
        f"{PROFILE_PATH}.id",
        "given and removed",
    ),
    (
        make_field_card_patch(rolls=[{"name": "R", "dice": "d0"}]),
        "field_cards[0].rolls[0].dice",
        "2d6",
    ),
    (make_field_card_patch(tables=[TABLE]), "field_cards[0].tables[0].rows[0]", "each column"),
]


@pytest.mark.parametrize(("fields", "location", "expected_text"), CASES)
def test_error_has_path_and_message(fields, location, expected_text):
    assert expected_text in get_pack_errors(make_pack(**fields))[location]


def test_all_errors_are_reported_at_once():
    data = make_pack(
        "2030-01",
        **make_profile_patch(cost="x", traits=[7, "Fearles"]),
        **make_effects_patch({"type": "fly"}, {"type": "add-item", "item": "nothing"}),
        remove={"spells": ["none"]},
    )
    assert get_pack_errors(data).keys() == {
        *(
            "edition",
            f"{PROFILE_PATH}.cost",
            f"{PROFILE_PATH}.traits[0]",
            f"{PROFILE_PATH}.traits[1]",
            f"{EFFECT_PATH}.type",
        ),
        *("upgrades[0].effects[1].item", "remove.spells[0]"),
    }


def test_pack_without_base_must_define_a_complete_game():
    assert get_pack_errors(make_pack(extends=None)).keys() == {
        "extends",
        "stats",
        "factions",
        "profiles",
    }


def test_missing_extends_is_the_first_error():
    location, message = next(
        iter(get_pack_errors(b'{"profiles": [{"id": "flameshaper", "cost": 9}]}').items())
    )
    assert location == "extends" and "“2026-08”" in message


def test_errors_are_in_file_order():
    duplicate_name, negative_cost = (
        {"id": "flameshaper", "name": "Nightshade"},
        {"id": "golem", "cost": -1},
    )
    data = make_pack(profiles=[duplicate_name, negative_cost], remove={"items": ["none"]})
    assert list(get_pack_errors(data)) == [
        f"{PROFILE_PATH}.name",
        "profiles[1].cost",
        "remove.items[0]",
    ]


def test_integral_float_and_irregular_whitespace_are_normalized():
    imported_profile = load_test_pack(
        make_pack(**make_profile_patch(cost=16.0, name=" Flame\xa0shaper\n"))
    ).profiles["flameshaper"]
    assert (repr(imported_profile.cost), imported_profile.name) == ("16", "Flame shaper")


@pytest.mark.parametrize(
    ("data", "expected_text"),
    [
        (b"", "empty"),
        (b"[]", "object"),
        (b'{\n"edition": }', "line 2"),
        (bytes(range(256)), "not text"),
        (b"[" * 100_000, "nested"),
        (b" " * 5_000_000, "4 MB"),
        (b'{"edition": "a", "edition": "b", "extends": "2026-08"}', "twice"),
    ],
    ids=range(7),
)
def test_unparsable_file_is_rejected(data, expected_text):
    assert expected_text in get_pack_errors(data)["The pack"]
