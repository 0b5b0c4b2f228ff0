import pytest

from builder.lists.exceptions import ParseError
from rules import validate
from tests.support.list_files import (
    make_guild_hall_character,
    make_guild_hall_list,
    make_guild_hall_record,
    to_json_bytes,
)
from tests.support.parties import HELIAN, THENION, list_finding_codes, make_model, make_party


def test_imported_party_has_no_leader_and_uses_catalogue_costs(parse_input, catalogue):
    shaper = make_guild_hall_character(
        "FLAMESHAPER", "ADEPT_SHAPER", crafts={"ART_OF_SORCERY": 3}, recruitment_cost=14
    )
    parse_result = parse_input(
        to_json_bytes(make_guild_hall_list("HELIAN_LEAGUE", shaper, armyPts=60))
    )
    verdict = validate(parse_result.party, catalogue)
    assert (verdict.points.total, verdict.points.size, list_finding_codes(verdict)) == (
        18,
        60,
        ["no-leader"],
    )
    assert verdict.models[0].spellcrafts[0].level == 3
    assert "Flameshaper costs 15 RP, not 14." in map(str, parse_result.notes)


@pytest.mark.parametrize("upgrades", [{}, {"appliedArmyCharacterUpgrades": None}])
def test_unknown_code_falls_back_to_name(parse_input, upgrades):
    file = make_guild_hall_list(
        "HELIAN_LEAGUE", make_guild_hall_record(code="NEW", name="Flameshaper", **upgrades)
    )
    assert parse_input(to_json_bytes(file)).party == make_party(HELIAN, "flameshaper")


def test_mounts_copies_and_unknown_entries(parse_input):
    two_pouches = [{"upgrade": make_guild_hall_record(code="POUCH"), "QTY": 2}]
    file = make_guild_hall_list(
        "COALITION_OF_THENION",
        make_guild_hall_character("LUPUS_REX"),
        make_guild_hall_character("NIGHTSHADE", appliedArmyCharacterUpgrades=two_pouches),
        make_guild_hall_character("SLAYER_DRAGON"),
        make_guild_hall_character("SLAYER_DRAGON"),
        make_guild_hall_character("SKY_KING", name="Sky King"),
    )
    rider = make_model("slayer-dragoon", mount="lupus-rex")
    shade = make_model("nightshade", "pouch", "pouch")
    assert parse_input(to_json_bytes(file)).party == make_party(
        THENION, shade, rider, "slayer-dragoon", "Sky King"
    )


def test_a_mount_goes_to_the_rider_that_it_follows(parse_input):
    riders = (
        make_guild_hall_character("SLAYER_DRAGON"),
        make_guild_hall_character("SLAYER_DRAGON", "POUCH"),
    )
    file = make_guild_hall_list(
        "COALITION_OF_THENION", *riders, make_guild_hall_character("LUPUS_REX")
    )
    rider = make_model("slayer-dragoon", "pouch", mount="lupus-rex")
    assert parse_input(to_json_bytes(file)).party == make_party(THENION, "slayer-dragoon", rider)


def test_tournament_mode_is_parsed_as_roster(parse_input):
    roster = {
        "characterList": [make_guild_hall_character("FLAMESHAPER")],
        "upgradeList": [make_guild_hall_record(code="POUCH")] * 2,
    }
    file = make_guild_hall_list("HELIAN_LEAGUE", mode="TOURNAMENT", roster=roster)
    expected = make_party(HELIAN, "flameshaper", pool=["pouch"] * 2, kind="roster", size=125)
    assert parse_input(to_json_bytes(file)).party == expected


RAISED_STATS = {"AG": {"value": 13}, "SPD": {"value": 7}}


@pytest.mark.parametrize(
    ("upgrade", "results", "choices", "is_reported_missing"),
    [
        ("ELEMENTAL_LINEAGE", {"elements": ["FIRE", "AIR"]}, ("air",), False),
        ("ELEMENTAL_LINEAGE", {"elements": ["FIRE"]}, (), True),
        ("MANA_CATALYST", {"elements": ["WATER"]}, ("fire", "water"), False),
        ("MANA_CATALYST", {"elements": ["FIRE"]}, (), False),
        ("GLYPHSCRIBE_REDUCE_WEIGHT", {"attributes": RAISED_STATS}, ("armor",), False),
        ("GLYPHSCRIBE_REDUCE_WEIGHT", {}, (), True),
    ],
)
def test_choices_are_inferred_or_reported_missing(
    parse_input, upgrade, results, choices, is_reported_missing
):
    parse_result = parse_input(
        to_json_bytes(
            make_guild_hall_list(
                "SAND_KINGDOMS", make_guild_hall_character("FLAMESHAPER", upgrade, **results)
            )
        )
    )
    assert parse_result.party.models[0].upgrades[0].choices == choices
    assert (
        any("does not show" in note.message for note in parse_result.notes) == is_reported_missing
    )


def test_invalid_file_error_names_path(parse_input):
    with pytest.raises(ParseError, match=r"armyCharacterList\[0\]\.attributes: is missing"):
        parse_input(to_json_bytes(make_guild_hall_list("NEUTRAL", {"id": 1})))
