"""Upgrade an edition that lacks the effects which were added after release 1.0.0.

This is done in memory, as a `Catalogue` is assembled. The stored records stay as they are, because
a deleted edition's `rules_digest` is a hash of them. docs/packs.md promises these defaults to every
pack.
"""

from dataclasses import replace

from builder.catalogue.registry import EditionContent
from builder.catalogue.schemas import AbilitySchema
from rules.effects import AbilityEffect, Combat, Immunity, StateRules
from rules.game.constants import DEAD, INCAPACITATED, PANICKED, STAMINA, UNDEAD, WEAKENED
from rules.game.states import DEAD_STATE_RULES, list_stamina_changes

_DEFAULT_STATE_RULES = {
    "bleeding": StateRules(strategic=True),
    "poisoned": StateRules(strategic=True),
    "crouched": StateRules(dismounts=True, ends=("flying",)),
    "engaged": StateRules(bars_mounting=True),
    "fatigued": StateRules(no_ap=True, lapses=True),
    INCAPACITATED: StateRules(
        down=True,
        no_ap=True,
        dismounts=True,
        strategic=True,
        brings=("crouched",),
        ends=(DEAD, "flying", "engaged"),
    ),
    DEAD: DEAD_STATE_RULES,
}
_WEAKENED_EFFECT = Combat(rule="stat", stats=(STAMINA,), by=-1)
_PANIC_IMMUNE_ABILITY_IDS = ("fearless", "construct", UNDEAD)


def upgrade_content(content: EditionContent) -> EditionContent:
    """Return a copy of `content` whose abilities have the default effects that they do not declare.

    These are what each of the Codex's States does, and which traits are immune to Panicked.
    """
    abilities = tuple(
        _add_default_effects(ability, has_stamina=STAMINA in content.edition.stats)
        for ability in content.records["abilities"]
    )
    return replace(content, records={**content.records, "abilities": abilities})


def has_unmarked_mana_costs(content: EditionContent) -> bool:
    """Return whether no spell's effect in `content` has a Mana cost, as in release 1.0.0.

    Optional payments are then only in the cards' text, so any caster might have one.
    """
    return not any(effect.mana for spell in content.records["spells"] for effect in spell.effects)


def _add_default_effects(ability: AbilitySchema, *, has_stamina: bool) -> AbilitySchema:
    effects = [effect for level in ability.levels for effect in level.effects]
    effect_types = {type(effect) for effect in effects}
    defaults: list[AbilityEffect] = []
    if ability.kind == "state" and StateRules not in effect_types:
        if ability.id in _DEFAULT_STATE_RULES:
            defaults.append(_DEFAULT_STATE_RULES[ability.id])
        if ability.id == WEAKENED and has_stamina and not list_stamina_changes(effects):
            defaults.append(_WEAKENED_EFFECT)
    if ability.id in _PANIC_IMMUNE_ABILITY_IDS and Immunity not in effect_types:
        defaults.append(Immunity(states=(PANICKED,)))
    if not defaults:
        return ability
    first_level, *later_levels = ability.levels
    first_level = first_level.model_copy(update={"effects": (*first_level.effects, *defaults)})
    return ability.model_copy(update={"levels": (first_level, *later_levels)})
