"""Find the spells and summons that the pool's upgrades could grant to each possible bearer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rules import effects as fx
from rules.catalogue import Catalogue
from rules.mustering.draft import ModelDraft, resolve_choice
from rules.mustering.muster import (
    Loadout,
    list_caster_summons,
    list_party_summons,
    make_loadout,
    muster_model,
)
from rules.mustering.types import Mustered
from rules.party import Party, normalize_party
from rules.records import Spell, Upgrade


@dataclass(frozen=True)
class SpellProspect:
    """The spells that the party's model at `model_index` could gain from the pool's `upgrade`.

    Some may also need a particular choice, or further upgrades from the pool.
    """

    upgrade: Upgrade
    model_index: int
    spells: tuple[Spell, ...]
    summons: tuple[Mustered, ...]  # the creatures that `spells` summon


# By upgrade and then by granted spell: a mustered model that can cast that spell.
_Gains = dict[Upgrade, dict[Spell, Mustered]]


def list_pool_prospects(party: Party, catalogue: Catalogue) -> list[SpellProspect]:
    party = normalize_party(party)
    distinct_upgrades = dict.fromkeys(
        catalogue.upgrades.get(purchase.upgrade) for purchase in party.pool
    )
    pool = list(filter(None, distinct_upgrades))
    prospects = []
    for index, model in enumerate(party.models):
        profile = catalogue.profiles.get(model.profile)
        if pool and profile and profile.spellcrafts:
            gains = _compute_gains(make_loadout(model), pool, catalogue)
            prospects += [
                _make_prospect(upgrade, index, gains[upgrade], catalogue)
                for upgrade in pool
                if gains.get(upgrade)
            ]
    return prospects


def list_possible_summons(party: Party, catalogue: Catalogue) -> tuple[Mustered, ...]:
    """Return the creatures that `party` can summon now, then those that it might after Deployment.

    The latter come from the spells that a model would gain by receiving pool upgrades.
    """
    summons = list_party_summons(party, catalogue)
    summon_ids = {summon.profile.id for summon in summons}
    pool_summons = {
        (summon.profile, summon.abilities): summon
        for prospect in list_pool_prospects(party, catalogue)
        for summon in prospect.summons
        if summon.profile.id not in summon_ids
    }
    return (*summons, *pool_summons.values())


def _compute_gains(loadout: Loadout, pool: list[Upgrade], catalogue: Catalogue) -> _Gains:
    """Return the new spells that each upgrade in `pool` could give the model `loadout`.

    The result maps upgrade to spell to a mustered model that can cast it. Combinations of upgrades
    are searched breadth first, up to the free slots, since a new element and a higher level
    together unlock spells that neither does alone. Such a spell is listed once, under the first
    upgrade of the combination.
    """
    spell_upgrades = [upgrade for upgrade in pool if _can_grant_spells(upgrade, catalogue)]
    if not spell_upgrades:
        return {}
    loadout = _add_slots(loadout, pool, catalogue)
    draft = ModelDraft(catalogue.profiles[loadout.profile], catalogue)
    options = {upgrade: _list_choices(upgrade.effects, draft) for upgrade in spell_upgrades}
    profile_choices = [loadout.choices]
    if not loadout.choices:
        profile_choices = _list_choices(draft.profile.effects, draft)

    gains: _Gains = {}
    frontier: list[tuple[Loadout, Upgrade | None]] = [
        (loadout.set_choices(choices), None) for choices in profile_choices
    ]
    listed_spells = {
        castable.spell
        for start, _ in frontier
        for castable in muster_model(start, catalogue).spells
    }
    seen_states = set()
    for _ in range(_count_free_slots(loadout, catalogue)):
        next_frontier: list[tuple[Loadout, Upgrade | None]] = []
        for current, first_upgrade in frontier:
            for upgrade, extended in _extend_loadout(current, options):
                mustered = muster_model(extended, catalogue)
                credited_upgrade = first_upgrade or upgrade
                for castable in mustered.spells:
                    if castable.spell not in listed_spells:
                        gains.setdefault(credited_upgrade, {}).setdefault(castable.spell, mustered)
                state = _get_casting_state(mustered, catalogue)
                if state not in seen_states:
                    seen_states.add(state)
                    next_frontier.append((extended, credited_upgrade))
        frontier = next_frontier
        listed_spells.update(*gains.values())
    return gains


def _extend_loadout(
    loadout: Loadout, options: dict[Upgrade, list[tuple[str, ...]]]
) -> Iterator[tuple[Upgrade, Loadout]]:
    carried_ids = {upgrade_id for upgrade_id, _ in loadout.upgrades}
    for upgrade, all_choices in options.items():
        if upgrade.id not in carried_ids:
            for choices in all_choices:
                yield upgrade, loadout.add_upgrade(upgrade.id, choices)


def _get_casting_state(mustered: Mustered, catalogue: Catalogue) -> tuple[object, ...]:
    """Return a hashable key of the Affinity elements and spellcraft levels of `mustered`.

    They determine which spells further upgrades can grant, so the search extends each key once.
    """
    affinities = (
        ability_ref
        for ability_ref in mustered.abilities
        if ability_ref.ability.id == catalogue.edition.affinity
    )
    elements = frozenset(element for ability_ref in affinities for element in ability_ref.of)
    return elements, *(spellcraft_ref.level for spellcraft_ref in mustered.spellcrafts)


def _add_slots(loadout: Loadout, pool: list[Upgrade], catalogue: Catalogue) -> Loadout:
    """Return `loadout` plus each upgrade in `pool` that adds more slots than it occupies."""
    for upgrade in pool:
        if any(isinstance(effect, fx.AddSlot | fx.Grant) for effect in upgrade.effects):
            extended = loadout.add_upgrade(upgrade.id)
            if _count_free_slots(extended, catalogue) > _count_free_slots(loadout, catalogue):
                loadout = extended
    return loadout


def _count_free_slots(loadout: Loadout, catalogue: Catalogue) -> int:
    return muster_model(loadout, catalogue).slots - len(loadout.upgrades)


def _list_choices(effects: Iterable[object], draft: ModelDraft) -> list[tuple[str, ...]]:
    decision = resolve_choice(effects, (), draft)
    return [option.choices for option in (decision.options if decision else ())] or [()]


def _can_grant_spells(upgrade: Upgrade, catalogue: Catalogue) -> bool:
    return any(
        isinstance(effect, fx.ChooseElement | fx.SwapAffinity | fx.RaiseSpellcraft)
        or (isinstance(effect, fx.Grant) and effect.ability == catalogue.edition.affinity)
        for effect in upgrade.effects
    )


def _make_prospect(
    upgrade: Upgrade, model_index: int, casters: dict[Spell, Mustered], catalogue: Catalogue
) -> SpellProspect:
    spellcrafts = next(iter(casters.values())).profile.spellcrafts
    all_spells = (
        spell for spellcraft_ref in spellcrafts for spell in spellcraft_ref.spellcraft.spells
    )
    spells = tuple(spell for spell in all_spells if spell in casters)
    summons = tuple(
        summon
        for spell in spells
        for summon in list_caster_summons(casters[spell], catalogue)
        if summon.profile.id in spell.summons
    )
    return SpellProspect(upgrade, model_index, spells, summons)
