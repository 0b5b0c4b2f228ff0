"""Each warning code, on both sides of its boundary. No warning makes a party illegal."""

import pytest

from rules import validate
from tests.support.parties import (
    HELIAN,
    ONI,
    SAND,
    SOGA,
    THENION,
    make_leader,
    make_model,
    make_party,
)

BUSHI, KNIGHT = "bushi-attendant", "guildsworn-knight"
YARI, KANABOU = "kassen-buki-yari-tsukai", "kassen-buki-kanabou-tsukai"


@pytest.mark.parametrize(
    ("tested_party", "expected_indexes"),
    [
        (make_party(SOGA, make_leader("clan-champion"), BUSHI, "hired-blade"), [2]),
        (make_party(SOGA, make_leader("clan-champion"), "onitaoshi"), []),  # Soga and Neutral
        (make_party(SOGA, make_leader(BUSHI), "hired-blade"), []),  # no Authority Stratagem
        (make_party(SOGA, make_leader(BUSHI, "raid-leader"), "hired-blade"), [1]),
        (
            make_party(
                SOGA, make_leader("clan-champion"), make_model("hired-blade", "camaraderie")
            ),
            [],
        ),
        (make_party(SOGA, make_leader(KNIGHT), BUSHI, "hired-blade", "onitaoshi"), [1, 3]),
        (make_party(SOGA, make_leader(KNIGHT), make_model("onitaoshi", "camaraderie")), []),
        (make_party(SOGA, make_leader(KNIGHT), make_model(BUSHI, "camaraderie")), [1]),
        (make_party("neutral", make_leader(KNIGHT), "onitaoshi"), []),
        (make_party(None, make_leader("clan-champion"), "hired-blade"), []),
    ],
)
def test_authority(catalogue, tested_party, expected_indexes):
    verdict = validate(tested_party, catalogue)
    assert verdict.legal
    assert [
        finding.model for finding in verdict.warnings if finding.code == "authority-excluded"
    ] == expected_indexes


@pytest.mark.parametrize(
    ("invalid_party", "expected_codes"),
    [
        (make_party(HELIAN, make_leader("expeditionary-hierophant"), BUSHI), ["wrong-affiliation"]),
        (make_party(HELIAN, make_leader("clan-champion"), "flameshaper"), ["wrong-affiliation"]),
        (
            make_party(ONI, make_leader("blue-rasetsu", "raid-leader"), KNIGHT),
            ["monster-neutral-model"],
        ),
        (make_party(ONI, make_leader(KNIGHT), "blue-rasetsu"), ["monster-neutral-model"]),
        (
            make_party(SOGA, make_leader("clan-champion"), make_leader("nobody"), "hired-blade"),
            ["many-leaders", "unknown-profile"],
        ),
    ],
)
def test_authority_is_silent_about_a_rejected_model_or_leader(
    get_finding_codes, invalid_party, expected_codes
):
    assert get_finding_codes(invalid_party) == expected_codes


@pytest.mark.parametrize(
    ("upgrade", "effective_bearer", "ineffective_bearer"),
    [
        ("traveling-duelist", BUSHI, "musha-bowmaster"),  # a Duelist already
        ("arcane-tome", "flameshaper", BUSHI),
        ("arcane-tome", "flameshaper", "expeditionary-hierophant"),  # Hieromancy IV of IV
        ("seasoned-combatant", BUSHI, "onitaoshi"),
        ("muffled-movement", BUSHI, "faris-outrider"),  # Stealth I
        ("muffled-movement", BUSHI, "nightshade"),  # Stealth II
        ("journeyman-adventurer", "vizier-of-conjurations", "helrin-expatriate"),
        ("casting-amplifier", "flameshaper", BUSHI),
        ("imported-casting-amplifier", "flameshaper", BUSHI),
        ("conjured-retinue", "vizier-of-conjurations", "flameshaper"),
        ("personal-guard", "vizier-of-conjurations", "flameshaper"),
        (("elemental-lineage", "fire"), "taskmage-explorer", "flameshaper"),
        (("elemental-lineage", "fire"), BUSHI, "goblin-shaman"),  # Affinity (Any)
    ],
)
def test_no_effect(get_finding_codes, upgrade, effective_bearer, ineffective_bearer):
    assert get_finding_codes(make_party(None, make_leader(effective_bearer, upgrade))) == []
    assert get_finding_codes(make_party(None, make_leader(ineffective_bearer, upgrade))) == [
        "no-effect"
    ]


@pytest.mark.parametrize("upgrade", ["expedition-leader", "raid-leader"])
def test_a_leaders_upgrade_needs_the_leader_or_a_stand_in(get_finding_codes, upgrade):
    assert get_finding_codes(make_party(HELIAN, make_leader("flameshaper", upgrade))) == []
    assert get_finding_codes(
        make_party(HELIAN, make_leader("anari"), make_model("flameshaper", upgrade))
    ) == ["no-effect"]
    assert (
        get_finding_codes(
            make_party(HELIAN, make_leader("anari"), make_model("paladin-of-the-order", upgrade))
        )
        == []
    )


def test_camaraderie_needs_neutral_on_the_banner_and_rivalry(get_finding_codes):
    assert get_finding_codes(make_party(THENION, make_leader("hired-blade", "camaraderie"))) == []
    assert get_finding_codes(make_party(THENION, make_leader("nightshade", "camaraderie"))) == [
        "no-effect"
    ]
    assert get_finding_codes(make_party(None, make_leader("hired-blade", "camaraderie"))) == [
        "no-effect"
    ]


def test_a_mana_catalyst_needs_a_swap(get_finding_codes):
    assert (
        get_finding_codes(
            make_party(SAND, make_leader("taskmage-explorer", ("mana-catalyst", "elder", "air")))
        )
        == []
    )
    assert get_finding_codes(
        make_party(SAND, make_leader("taskmage-explorer", "mana-catalyst"))
    ) == ["no-effect"]


@pytest.mark.parametrize("swaps", [(YARI, KANABOU), (KANABOU, YARI)])
def test_of_two_swaps_the_later_id_wins(catalogue, swaps):
    verdict = validate(make_party(SOGA, make_leader("clan-champion", *swaps)), catalogue)
    assert [(finding.code, finding.subject) for finding in verdict.findings] == [
        ("no-effect", KANABOU)
    ]
    assert verdict.models[0].items[0].item.id == "lance"


def test_encumbrance(get_finding_codes):
    spear = "king-of-the-battlefield"  # weighs 2
    # Weight 5 + 2, Inventory 7.
    assert get_finding_codes(make_party(HELIAN, make_leader("citadel-guard", spear))) == []
    # Weight 3 + 2, Inventory 4.
    assert get_finding_codes(make_party(SOGA, make_leader("clan-champion", spear))) == [
        "over-encumbered"
    ]
    assert get_finding_codes(make_party(SOGA, make_leader("clan-champion", spear, "pouch"))) == []
    assert get_finding_codes(make_party(THENION, make_leader("slayer-dragoon", spear))) == [
        "over-encumbered"
    ]
    assert (
        get_finding_codes(
            make_party(THENION, make_leader("slayer-dragoon", spear, mount="lupus-rex"))
        )
        == []
    )
