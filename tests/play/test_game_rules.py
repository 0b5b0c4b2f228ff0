from dataclasses import replace

import pytest

from builder.catalogue.cache import build_catalogue
from builder.catalogue.models import Edition
from builder.catalogue.repository import load_edition_content
from rules.effects import Immunity, StateRules
from rules.game.game_model import list_summon_options, make_game_model
from rules.game.setup import build_game_setup
from rules.game.states import get_state_immunities, list_game_states
from rules.mustering.muster import muster_profile
from rules.odds.fighter import get_main_attack
from rules.records import AbilityRef
from tests.support.parties import SAND, make_leader, make_party

AILMENTS = {"bleeding", "poisoned", "weakened"}


def replace_effects(record, *effects):
    """Return the ability or spell `record` with `effects` on each of its levels, or on itself."""
    if hasattr(record, "levels"):
        levels = tuple(replace_effects(level, *effects) for level in record.levels)
        return record.model_copy(update={"levels": levels})
    return record.model_copy(update={"effects": effects})


def build_changed_catalogue(**changes_by_kind):
    """Return the official catalogue, with each keyword's function applied to its records."""
    content = load_edition_content(Edition.objects.get(pk="2026-08"))
    changed_records = {
        kind: tuple(map(change, content.records[kind])) for kind, change in changes_by_kind.items()
    }
    return build_catalogue(replace(content, records=content.records | changed_records))


@pytest.mark.parametrize(
    ("profile", "immune"),
    [
        ("golem", {*AILMENTS, "panicked", "confused"}),
        ("earth-elemental", AILMENTS),
        ("water-elemental", {*AILMENTS, "engaged"}),
        ("bushi-attendant", set()),
    ],
)
def test_immunities_are_those_on_the_card(catalogue, profile, immune):
    assert set(get_state_immunities(muster_profile(profile, catalogue), catalogue)) == immune


def test_riftspawn_is_immune_to_all_states_but_dead_and_incapacitated(catalogue):
    immune = get_state_immunities(muster_profile("blighted-riftspawn", catalogue), catalogue)
    assert {state.id for state in list_game_states(catalogue)} - set(immune) == {
        "dead",
        "incapacitated",
    }


def test_edition_without_state_effects_uses_codex_defaults(catalogue):
    old_catalogue = build_changed_catalogue(abilities=replace_effects, spells=replace_effects)
    states = {state.id: state for state in list_game_states(old_catalogue)}
    assert states["weakened"].stamina == -1
    assert states["incapacitated"].brings == ("crouched",)
    assert {id_ for id_ in states if states[id_].no_ap} == {"fatigued", "incapacitated", "dead"}
    assert states["crouched"].dismounts
    golem = replace(
        muster_profile("golem", catalogue),
        abilities=(AbilityRef(old_catalogue.abilities["construct"]),),
    )
    assert list(get_state_immunities(golem, old_catalogue)) == ["panicked"]
    assert make_game_model(
        muster_profile("spelldancer-voidcaster", catalogue), "", old_catalogue
    ).spends_mana


def test_pack_effects_override_codex_defaults(catalogue):
    effects = {"fatigued": StateRules(), "slowed": StateRules(no_ap=True), "fearless": Immunity()}
    pack = build_changed_catalogue(
        abilities=lambda ability: (
            replace_effects(ability, effects[ability.id]) if ability.id in effects else ability
        )
    )
    assert {state.id for state in list_game_states(pack) if state.no_ap} == {
        "slowed",
        "incapacitated",
        "dead",
    }
    mustered = replace(
        muster_profile("golem", catalogue), abilities=(AbilityRef(pack.abilities["fearless"]),)
    )
    assert get_state_immunities(mustered, pack) == {}


@pytest.mark.parametrize(
    ("profile", "spends"),
    [
        ("vizier-of-conjurations", True),
        ("flameweaver-noble", True),  # for a reroll
        ("nara", True),  # Command the Undead
        ("spelldancer-voidcaster", False),
        ("bushi-attendant", False),
    ],
)
def test_spends_mana_is_true_only_for_mana_users(catalogue, profile, spends):
    assert make_game_model(muster_profile(profile, catalogue), "", catalogue).spends_mana == spends


def test_summon_by_item_has_its_own_mana_cost(catalogue):
    summons = list_summon_options(muster_profile("chiyohime", catalogue), catalogue)
    assert [(summon.mana, summon.by_spell) for summon in summons if summon.tier == 5] == [
        (5 + 1, False)
    ]


def test_only_a_summoner_can_grant_personal_guard(catalogue):
    models = (
        make_leader(profile_id, "personal-guard")
        for profile_id in ("vizier-of-conjurations", "shieldbearer")
    )
    assert [
        len(game_model.transferable_upgrades)
        for game_model in build_game_setup(make_party(SAND, *models), catalogue).models
    ] == [1, 0]


def test_the_main_attack_is_a_fighters_weapon_or_a_casters_spell(catalogue):
    fists = get_main_attack(muster_profile("earth-elemental", catalogue))
    assert (fists.name, fists.values[1:]) == ("Earthen Fists", (("STK", "2"), ("RCH", "1")))
    explorer = muster_profile("taskmage-explorer", catalogue)  # INT 14, and a Dagger at OFF 8
    assert get_main_attack(explorer).name in {castable.spell.name for castable in explorer.spells}
