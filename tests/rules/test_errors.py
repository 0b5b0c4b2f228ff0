"""Each error code, with a party on each side of its boundary."""

from dataclasses import replace

import pytest

from rules import validate
from rules.rulebook import RULES
from tests.support.parties import (
    GOBLINS,
    HELIAN,
    ONI,
    SAND,
    SOGA,
    THENION,
    make_leader,
    make_model,
    make_party,
)

BUSHI, DRAGOON, LUPUS = "bushi-attendant", "slayer-dragoon", "lupus-rex"
RIDER = make_model(DRAGOON, mount=LUPUS)
TOOL, AID, JOURNEYMAN = "utility-tool", "first-aid", "journeyman-adventurer"
YARI, CHARM = "kassen-buki-yari-tsukai", "lucky-charm"


def make_soga_party(*models, **fields):
    return make_party(SOGA, make_leader(BUSHI), *models, **fields)


def make_single_model_party(faction, profile, *upgrades, **fields):
    return make_party(faction, make_leader(profile, *upgrades, **fields))


def make_goblin_party(count):
    return make_party(
        GOBLINS, make_leader("goblin-skirmishers"), *["goblin-brawlers"] * (count - 1), size=99
    )


# (code, a party with no error, the most similar party with only that error)
BOUNDARY_CASES = [
    ("over-points", make_soga_party(size=13), make_soga_party(size=12)),
    ("over-points", make_soga_party(pool=[TOOL], size=14), make_soga_party(pool=[TOOL], size=13)),
    ("empty-party", make_soga_party(), make_party(SOGA)),
    ("too-many-models", make_goblin_party(10), make_goblin_party(11)),
    ("no-leader", make_soga_party(), make_party(SOGA, BUSHI)),
    ("many-leaders", make_soga_party(BUSHI), make_soga_party(make_leader(BUSHI))),
    (
        "no-faction-model",
        make_single_model_party(THENION, "hired-blade"),
        make_single_model_party(SOGA, "hired-blade"),
    ),
    (
        "no-faction-model",
        make_single_model_party("neutral", "kogetsu"),
        make_single_model_party(SOGA, "kogetsu"),
    ),
    ("wrong-affiliation", make_soga_party("hired-blade"), make_soga_party("nightshade")),
    (
        "wrong-affiliation",
        make_party("neutral", make_leader("kogetsu"), "onitaoshi"),
        make_party("neutral", make_leader("kogetsu"), BUSHI),
    ),
    (
        "monster-neutral-model",
        make_party(GOBLINS, make_leader("chanra"), "troll-prowler"),
        make_party(GOBLINS, make_leader("chanra"), "hired-blade"),
    ),
    ("over-limit", make_soga_party(*[BUSHI] * 3), make_soga_party(*[BUSHI] * 4)),
    ("over-limit", make_soga_party(DRAGOON), make_soga_party(DRAGOON, DRAGOON)),
    (
        "over-limit",
        make_single_model_party("neutral", DRAGOON),
        make_party("neutral", make_leader(DRAGOON), DRAGOON),
    ),
    (
        "over-limit",
        make_party(THENION, make_leader("tharos"), RIDER, RIDER),
        make_party(THENION, make_leader(DRAGOON), RIDER, RIDER),
    ),
    (
        "over-limit",
        make_party(None, make_leader(BUSHI), "nightshade"),
        make_party(None, make_leader(BUSHI), BUSHI),
    ),
    ("wrong-mount", make_soga_party(RIDER), make_soga_party(make_model(BUSHI, mount=LUPUS))),
    ("not-recruitable", make_soga_party(RIDER), make_soga_party(LUPUS)),
    ("not-recruitable", make_soga_party(), make_soga_party("golem")),
    (
        "needs-companion",
        make_party(ONI, make_leader("blue-rasetsu"), "bonewalker"),
        make_party(ONI, make_leader("red-rasetsu"), "bonewalker"),
    ),
    (
        "needs-companion",
        make_party(None, make_leader("chiyohime"), "forgotten-hero"),
        make_party(None, make_leader(BUSHI), "forgotten-hero"),
    ),
    (
        "upgrade-affiliation",
        make_soga_party(pool=[CHARM]),
        make_soga_party(pool=["gift-of-longevity"]),
    ),
    (
        "upgrade-affiliation",
        make_soga_party(make_model("hired-blade", CHARM)),
        make_soga_party(make_model("hired-blade", "climbing-expertise")),
    ),
    (
        "upgrade-affiliation",
        make_single_model_party(ONI, "red-yaksha", AID),
        make_single_model_party(ONI, "red-yaksha", CHARM),
    ),
    (
        "upgrade-affiliation",
        make_single_model_party(None, "onitaoshi", CHARM),
        make_single_model_party("neutral", "onitaoshi", CHARM),
    ),
    (
        "upgrade-affiliation",
        make_single_model_party(HELIAN, "flameshaper", "seasoned-combatant"),
        make_single_model_party(SAND, "faris-outrider", "seasoned-combatant"),
    ),
    (
        "upgrade-over-limit",
        make_soga_party(make_model(BUSHI, AID), pool=[AID]),
        make_soga_party(make_model(BUSHI, AID), pool=[AID] * 2),
    ),
    (
        "upgrade-over-limit",
        make_party(None, make_leader(BUSHI), pool=[AID] * 2),
        make_party(None, make_leader(BUSHI), pool=[AID] * 3),
    ),
    (
        "upgrade-on-character",
        make_soga_party("seigen", pool=[AID]),
        make_soga_party(make_model("seigen", AID)),
    ),
    (
        "too-many-upgrades",
        make_single_model_party(SOGA, BUSHI, AID),
        make_single_model_party(SOGA, BUSHI, AID, TOOL),
    ),
    (
        "too-many-upgrades",
        make_single_model_party(SOGA, BUSHI, "pouch", AID),
        make_single_model_party(SOGA, BUSHI, "pouch", AID, TOOL),
    ),
    (
        "too-many-upgrades",
        make_single_model_party(SOGA, "clan-champion", AID, TOOL),
        make_single_model_party(SOGA, "clan-champion", AID, TOOL, CHARM),
    ),
    (
        "too-many-upgrades",  # Resourceful II replaces I: three slots, not four
        make_single_model_party(SOGA, "clan-champion", JOURNEYMAN, AID, TOOL),
        make_single_model_party(SOGA, "clan-champion", JOURNEYMAN, AID, TOOL, CHARM),
    ),
    (
        "too-many-upgrades",
        make_single_model_party(SOGA, BUSHI, JOURNEYMAN, "pouch", AID, TOOL),
        make_single_model_party(SOGA, BUSHI, JOURNEYMAN, "pouch", AID, TOOL, CHARM),
    ),
    (
        "duplicate-upgrade",
        make_soga_party(*[make_model(BUSHI, TOOL)] * 2),
        make_single_model_party(SOGA, "clan-champion", TOOL, TOOL),
    ),
    (
        "upgrade-requirement",
        make_single_model_party(SOGA, BUSHI, YARI),
        make_single_model_party(SOGA, "kitsune-spellmaiden", YARI),
    ),
    *(
        (
            "upgrade-requirement",
            make_single_model_party(THENION, "nightshade", f"devotion-{god}"),
            make_single_model_party(THENION, "night-temple-priestess", f"devotion-{god}"),
        )
        for god in ("anras", "paimon", "tiamat")
    ),
    (
        "upgrade-requirement",
        make_single_model_party(None, "goblin-brawlers", "flying-carpet"),
        make_single_model_party(None, "goblin-warchief", "flying-carpet"),
    ),
    (
        "upgrade-requirement",
        make_single_model_party(None, DRAGOON, "flying-carpet"),
        make_single_model_party(None, DRAGOON, "flying-carpet", mount=LUPUS),
    ),
    (
        "choice-missing",
        make_single_model_party(SAND, "djinnborn-marzban", choices=("air",)),
        make_single_model_party(SAND, "djinnborn-marzban"),
    ),
    (
        "choice-invalid",
        make_single_model_party(SOGA, BUSHI),
        make_single_model_party(SOGA, BUSHI, choices=("air",)),
    ),
    (
        "unknown-faction",
        make_single_model_party(SOGA, BUSHI),
        make_single_model_party("soga", BUSHI),
    ),
    ("unknown-profile", make_soga_party(BUSHI), make_soga_party("bushi")),
    ("unknown-profile", make_soga_party(RIDER), make_soga_party(make_model(DRAGOON, mount="wolf"))),
    ("unknown-upgrade", make_soga_party(pool=[AID]), make_soga_party(pool=["second-aid"])),
]


@pytest.mark.parametrize(("code", "valid_party", "invalid_party"), BOUNDARY_CASES)
def test_error_boundary(catalogue, code, valid_party, invalid_party):
    assert validate(valid_party, catalogue).errors == ()
    assert [error.code for error in validate(invalid_party, catalogue).errors] == [code]


def test_every_non_event_error_has_a_boundary_case():
    errors = {code for code, rule in RULES.items() if rule.severity == "error"}
    assert {code for code, _, _ in BOUNDARY_CASES} == errors - {
        "not-in-roster",
        "roster-not-legal",
        "constraint-failure",
        "banned",
        "unconfirmed-reading",
    }


def test_all_violated_rules_are_reported(get_finding_codes):
    invalid_party = make_party(
        SOGA, make_model("nightshade", YARI, "gift-of-longevity"), "nightshade", size=40
    )
    assert get_finding_codes(invalid_party) == [
        "no-faction-model", "no-leader", "over-limit", "over-points", "too-many-upgrades",
        "upgrade-affiliation", "upgrade-requirement", "wrong-affiliation", "wrong-affiliation",
    ]  # fmt: skip


def test_mount_counts_for_neither_max_models_nor_faction_model(catalogue, get_finding_codes):
    two_model_catalogue = replace(catalogue, edition=replace(catalogue.edition, max_models=2))
    assert validate(make_soga_party(RIDER), two_model_catalogue).legal
    assert get_finding_codes(make_single_model_party(THENION, "kogetsu", mount=LUPUS)) == [
        "no-faction-model",
        "wrong-mount",
    ]


def test_a_wrong_mount_counts_for_limit_and_affiliation(get_finding_codes):
    assert get_finding_codes(make_single_model_party(ONI, "red-yaksha", mount=LUPUS)) == [
        "monster-neutral-model",
        "wrong-mount",
    ]
    assert get_finding_codes(make_party(None, make_leader(BUSHI, mount=LUPUS), RIDER)) == [
        "over-limit",
        "wrong-mount",
    ]


def test_what_cannot_be_recruited_gets_no_other_finding(get_finding_codes):
    overloaded_model = make_model("golem", YARI, YARI, "nothing", mount=LUPUS, choices=("air",))
    assert get_finding_codes(make_soga_party(overloaded_model), banned=["golem"]) == [
        "not-recruitable"
    ]
    assert get_finding_codes(make_soga_party("blighted-riftspawn")) == ["not-recruitable"]


def test_upgrade_on_character_suppresses_other_upgrade_errors(get_finding_codes):
    upgrades = ("flying-carpet", "pouch", "pouch", "elemental-lineage", (AID, "fire"))
    assert get_finding_codes(make_single_model_party(None, "kogetsu", *upgrades)) == [
        "upgrade-on-character"
    ]


def test_an_unknown_model_may_lead_and_counts_toward_the_cap(get_finding_codes):
    assert get_finding_codes(make_party(SOGA, make_leader("nobody"), BUSHI)) == ["unknown-profile"]
    eleven = replace(
        make_goblin_party(10), models=(*make_goblin_party(10).models, make_model("nobody"))
    )
    assert get_finding_codes(eleven) == ["too-many-models", "unknown-profile"]


def test_unknown_faction_skips_affiliation_checks_and_is_ignored_in_guildsworn(get_finding_codes):
    mixed = make_party("nowhere", make_leader(BUSHI, CHARM), "nightshade")
    assert get_finding_codes(mixed) == ["unknown-faction"]
    assert get_finding_codes(replace(mixed, play="guildsworn")) == []


@pytest.mark.parametrize(
    ("invalid_party", "name"),
    [
        (make_soga_party("flameshapr"), "Flameshaper"),
        (make_soga_party(pool=["pooch"]), "Pouch"),
        (make_single_model_party("soga", BUSHI), "Empire of Soga"),
    ],
)
def test_an_unknown_id_is_offered_the_nearest_name(catalogue, invalid_party, name):
    assert f"Did you mean {name}?" in validate(invalid_party, catalogue).errors[0].message


def test_finding_has_excess_count_and_model_index(catalogue):
    [error] = validate(
        make_party(HELIAN, make_leader("flameshaper"), *["flameshaper"] * 3), catalogue
    ).errors
    assert error.message == "Flameshaper has Limit 3 and you have 4. Remove one."
    assert (error.model, error.rule) == (3, "Creating a Party")


@pytest.mark.parametrize(
    "invalid_party",
    [
        make_party(ONI, make_leader("red-rasetsu"), "bonewalker"),
        make_single_model_party(None, DRAGOON, "flying-carpet", mount=LUPUS),
        make_party(SOGA, *[BUSHI] * 5, kind="roster"),
    ],
)
def test_message_cites_the_ruling(catalogue, invalid_party):
    assert "Our ruling" in validate(invalid_party, catalogue).errors[0].message
