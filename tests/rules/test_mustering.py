"""Mounts, effects on the whole party, formulas, spells and summons."""

from dataclasses import replace

import pytest

from rules import muster
from rules.mustering.muster import evaluate_formula, list_party_summons
from tests.support.parties import make_leader, make_model, make_party

RENEGADE, VIZIER = "renegade-rasetsu", "vizier-of-conjurations"


def test_mount_changes_stats_and_adds_abilities_and_items(muster_first_model):
    rider = muster_first_model(
        make_model("slayer-dragoon", "additional-protection", mount="lupus-rex")
    )
    assert list(rider.stats.values()) == [2, 9, 17, 11, 8, 10, 10, 14, 5, 3, 15]
    assert (rider.size, rider.inventory) == ("H", 4 + 5)
    assert all(map(rider.has_ability, ("vigilance", "acute-senses", "hit-and-retreat", "dash")))
    assert [(entry.item.id, entry.pw, entry.usable) for entry in rider.items] == [
        ("slayers-lance", "17", True),
        ("short-sword", "14", False),
        ("bite-and-claws", "13", True),
    ]
    on_foot = rider.dismounted
    assert list(on_foot.stats.values()) == [2, 6, 17, 8, 8, 10, 10, 12, 7, 2, 15]
    assert (on_foot.size, on_foot.inventory, on_foot.has_ability("vigilance")) == ("M", 4, False)
    assert [(entry.pw, entry.usable) for entry in on_foot.items] == [("15", True), ("12", True)]


def test_a_wrong_mount_changes_nothing(muster_first_model):
    wrong = muster_first_model(make_model("bushi-attendant", mount="lupus-rex"))
    assert (wrong.changed_stats, wrong.size, wrong.dismounted) == (frozenset(), "M", None)


@pytest.mark.parametrize(
    ("models", "morale"),
    [([RENEGADE, "nightshade"], [16, 4]), ([RENEGADE, RENEGADE, "nightshade"], [12, 12, 4])],
)
def test_renegade_lowers_allies_morale_without_stacking(catalogue, models, morale):
    assert [entry.stats["M"] for entry in muster(make_party(None, *models), catalogue)] == morale


def test_no_stat_ends_below_zero(catalogue):
    timid = replace(catalogue.profiles["nightshade"], stats={"M": 3, "AG": 1})
    custom_catalogue = replace(catalogue, profiles={**catalogue.profiles, "nightshade": timid})
    upgrades = "additional-protection", ("glyphscribe-reduce-weight", "armor")
    stats = muster(
        make_party(None, make_model("nightshade", *upgrades), RENEGADE), custom_catalogue
    )[0].stats
    assert (stats["M"], stats["AG"]) == (0, 0)  # AG 1 - 2 + 1, with no floor on the way


def test_situational_bonus_changes_no_stat(muster_first_model):
    assert not muster_first_model(
        make_model("flameshaper", "companion-of-hairon"), "citadel-guard"
    ).changed_stats


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("T+2", "14"),
        ("T-3", "9"),
        ("STA", "2"),
        ("13", "13"),
        ("T, AOE: Circular S", "12, AOE: Circular S"),
        ("0-24: 0 / 25-48: -6", "0-24: 0 / 25-48: -6"),
        ("X", "X"),
        (None, None),
    ],
)
def test_formula(formula, value):
    assert evaluate_formula(formula, {"T": 12, "STA": 2}) == value


def test_formulas_use_the_changed_stats(muster_first_model):
    bow = muster_first_model(make_model("bushi-attendant", "devotion-tiamat")).items[0]
    assert (bow.pw, bow.stk) == ("14", "2")
    assert muster_first_model(make_model("flameshaper", "gift-of-longevity")).spells[0].pw == "13"
    assert muster_first_model(make_model("seigen")).items[1].stk == "2"  # QTY


@pytest.mark.parametrize(
    ("caster", "spells"),
    [
        (make_model("flameshaper"), {"Ignite", "Flare"}),
        (make_model("flameshaper", "adept-shaper"), {"Ignite", "Flare", "Fireball"}),
        (
            make_model("flameshaper", ("mana-catalyst", "fire", "water")),
            {"Water Lash", "Piercing Stream"},
        ),
        (
            make_model("flameshaper", ("elemental-lineage", "water")),
            {"Ignite", "Flare", "Water Lash", "Piercing Stream"},
        ),
        (
            make_model("goblin-shaman"),
            {"Fire Breath", "Primal Claw", "Fortified Recovery", "Misfortune"},
        ),
        (make_model("red-yaksha"), set()),
    ],
)
def test_spells_follow_level_and_affinity(muster_first_model, caster, spells):
    assert {castable.spell.name for castable in muster_first_model(caster).spells} == spells


@pytest.mark.parametrize("amplifier", ["casting-amplifier", "imported-casting-amplifier"])
def test_an_amplifier_adds_reach(muster_first_model, amplifier):
    spells = muster_first_model(make_model("flameshaper", amplifier)).spells
    assert {castable.spell.name: castable.rch for castable in spells} == {
        "Ignite": "20",
        "Flare": "7",
    }


def test_summons_follow_the_casters_spells(catalogue):
    def get_summons(*upgrades):
        creatures = list_party_summons(make_party(None, make_leader(VIZIER, *upgrades)), catalogue)
        return {entry.profile.id: entry.has_ability("soldier") for entry in creatures}

    earth = dict.fromkeys(["gargoyle", "golem", "earth-elemental", "colossus"], False)
    assert get_summons() == earth
    assert get_summons(("elemental-lineage", "water")) == earth | {"water-elemental": False}
    assert get_summons("conjured-retinue") == earth | {"gargoyle": True, "golem": True}
    # Nara has Necromancy III, and summoning needs level V.
    assert list_party_summons(make_party(None, "nara"), catalogue) == ()
