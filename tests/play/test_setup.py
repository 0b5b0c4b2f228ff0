import pytest

from rules.game.setup import build_game_setup
from tests.support.parties import (
    GOBLINS,
    HELIAN,
    ONI,
    SAND,
    THENION,
    make_leader,
    make_model,
    make_party,
)
from tests.support.play_editions import OTHER_GAME_CATALOGUE, SCOUT_PARTY


def test_a_mount_gives_bonus_hp_and_a_second_stance(catalogue):
    rider = make_party(THENION, make_leader("slayer-dragoon", mount="lupus-rex"))
    (game_model,) = build_game_setup(rider, catalogue).models
    assert (game_model.hp, game_model.bonus_hp, game_model.mount) == (2, 1, "Lupus Rex")
    assert (game_model.on_foot.mustered.size, game_model.mounted.mustered.size) == ("M", "H")


@pytest.mark.parametrize(
    ("size", "breaks_at", "recovers_at"), [(1, 0, 1), (2, 0, 2), (3, 1, 2), (4, 1, 3), (5, 2, 3)]
)
def test_morale_breaks_below_half_and_recovers_above_it(catalogue, size, breaks_at, recovers_at):
    morale = build_game_setup(make_party(GOBLINS, *["goblin-brawlers"] * size), catalogue).morale
    assert (morale.breaks_at, morale.recovers_at, morale.state) == (
        breaks_at,
        recovers_at,
        "panicked",
    )


def test_caster_has_summons_from_its_spells_and_upgrades(catalogue):
    conjurer = make_party(SAND, make_leader("vizier-of-conjurations", "conjured-retinue"))
    (vizier,) = build_game_setup(conjurer, catalogue).models
    assert vizier.makes_mana
    assert [
        (
            summon.model.name,
            summon.tier,
            summon.mana,
            summon.model.on_foot.mustered.has_ability("soldier"),
        )
        for summon in vizier.summon_options
    ] == [
        ("Gargoyle", 1, 1, True),
        ("Golem", 2, 2, True),
        ("Earth Elemental", 3, 3, False),
        ("Colossus", 4, 4, False),
    ]
    assert all(summon.model.is_removed_at_zero_hp for summon in vizier.summon_options)
    assert [summon.model.on_foot.reactive_ap_multiplier for summon in vizier.summon_options] == [
        1,
        1,
        2,
        1,
    ]  # Watchful


def test_the_undead_die_at_once_and_never_panic(catalogue):
    oni, undead = build_game_setup(
        make_party(ONI, make_leader("blue-rasetsu"), "bonewalker"), catalogue
    ).models
    assert (oni.state_at_zero_hp, undead.state_at_zero_hp) == ("incapacitated", "dead")
    assert set(undead.on_foot.immune_states) == {"panicked", "poisoned", "weakened", "bleeding"}


def test_strategist_has_two_uses_and_deputy_is_second_in_command(catalogue):
    models = "nobody", "paladin-of-the-order", make_leader("anari"), "hired-blade"
    first, second = build_game_setup(make_party(HELIAN, *models), catalogue).commanders
    assert (first.model, first.uses, first.required_leader_state) == (1, 2, None)
    assert (second.model, second.uses, second.required_leader_state) == (0, 1, "incapacitated")
    assert [entry.name for entry in second.stratagems] == ["Sacred Vow", "Solemn Presence"]
    assert first.excluded_names == second.excluded_names == ("Hired Blade",)


def test_a_tribe_is_no_stratagem_and_reaches_only_goblins(catalogue):
    models = make_leader("goblin-warchief"), "nightshade", "goblin-brawlers", "goblin-warchief"
    setup = build_game_setup(make_party(None, *models), catalogue)
    assert [entry.name for entry in setup.tribes] == [
        "Aetherkin",
        "Emberkin",
        "Stonekin",
        "Swampkin",
    ]
    assert {entry.members for entry in setup.tribes} == {(0, 2, 3)}
    assert setup.commanders[0].stratagems == ()


def test_models_that_share_a_name_are_numbered(catalogue):
    models = "flameshaper", make_model("flameshaper", nickname="Ember"), "flameshaper"
    names = [
        game_model.name
        for game_model in build_game_setup(make_party(HELIAN, *models), catalogue).models
    ]
    assert names == ["Flameshaper 1", "Ember", "Flameshaper 2"]


def test_setup_omits_rules_that_the_edition_does_not_define():
    setup = build_game_setup(SCOUT_PARTY, OTHER_GAME_CATALOGUE)
    assert [(game_model.hp, game_model.on_foot.stamina) for game_model in setup.models] == [
        (None, None)
    ] * 2
    assert [state.id for state in setup.states] == ["dead"]
    assert (setup.commanders, setup.morale, setup.recovered) == ((), None, None)
