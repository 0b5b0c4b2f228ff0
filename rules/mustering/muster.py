"""Muster models from their profile, mount, choices and upgrades, and their allies' effects."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from rules.caching import memoize_by_model
from rules.catalogue import Catalogue
from rules.effects import (
    ChangeAllies,
    ChoiceEffect,
    ChooseElement,
    Deputy,
    ExtendSpells,
    GrantSummons,
)
from rules.mustering.draft import (
    ANY_ELEMENT,
    PRICE_EFFECTS,
    SWAP_EFFECTS,
    BearerContext,
    DraftItem,
    ModelDraft,
    apply_effect,
    apply_element_choice,
    find_choice_effect,
    find_unmet_requirement,
    resolve_ability_ids,
    resolve_choice,
)
from rules.mustering.types import (
    AppliedUpgrade,
    CastableSpell,
    Decision,
    InventoryItem,
    Mustered,
    NoEffectReason,
)
from rules.party import Model, Party, normalize_party
from rules.records import AbilityRef, Profile, Stat

# A formula may have a suffix after a comma: "T, AOE: Circular S".
_FORMULA = re.compile(r"(?:(?P<stat>[A-Z]+)(?P<offset>[+-]\d+)?|(?P<number>\d+))(?P<rest>,.*)?")

# The indexes of the source models, by (profile id, effect). Copies of a profile do not stack.
_Auras = dict[tuple[str, ChangeAllies], list[int]]


def evaluate_formula(
    formula: str | None, stats: Mapping[str, Stat], *, bonus: int = 0, minimum: int = 0
) -> str | None:
    """Return the value of `formula` as text: "T+2" gives "12" if `stats["T"]` is 10.

    Add `bonus`, raise the result to at least `minimum`, and keep any suffix after a comma. Return
    `formula` unchanged if it is not a number or a formula of a numeric stat.
    """
    match = _FORMULA.fullmatch(formula or "")
    if match is None:
        return formula
    value = stats.get(match["stat"]) if match["stat"] else int(match["number"])
    if not isinstance(value, int):
        return formula
    return f"{max(minimum, value + int(match['offset'] or 0) + bonus)}{match['rest'] or ''}"


class Loadout(NamedTuple):
    """The input and cache key of `muster_model`. `upgrades` is sorted, so order never matters.

    It is immutable, so a method that changes it returns a copy.
    """

    profile: str
    mount: str | None = None
    leader: bool = False
    choices: tuple[str, ...] = ()
    upgrades: tuple[tuple[str, tuple[str, ...]], ...] = ()
    guildsworn: bool = False
    from_allies: tuple[tuple[str, int], ...] = ()

    def count_ids(self) -> int:
        """Return the number of upgrades and choices, including the choices of the upgrades."""
        id_count = len(self.choices)
        for _, choices in self.upgrades:
            id_count += 1 + len(choices)
        return id_count

    def add_upgrade(self, upgrade_id: str, choices: tuple[str, ...] = ()) -> "Loadout":
        return self._replace(upgrades=tuple(sorted((*self.upgrades, (upgrade_id, choices)))))

    def remove_upgrades(self) -> "Loadout":
        return self._replace(upgrades=())

    def set_mount(self, mount_id: str | None) -> "Loadout":
        return self._replace(mount=mount_id)

    def set_choices(self, choices: tuple[str, ...]) -> "Loadout":
        return self._replace(choices=choices)

    def set_ally_modifiers(self, modifiers: tuple[tuple[str, int], ...]) -> "Loadout":
        return self._replace(from_allies=modifiers)

    def make_leader(self) -> "Loadout":
        return self._replace(leader=True)


def make_loadout(
    model: Model, guildsworn: bool = False, from_allies: tuple[tuple[str, int], ...] = ()
) -> Loadout:
    upgrades = tuple(sorted([(purchase.upgrade, purchase.choices) for purchase in model.upgrades]))
    return Loadout(
        model.profile, model.mount, model.leader, model.choices, upgrades, guildsworn, from_allies
    )


# Parties share most of their models, and the advice search musters the same ones repeatedly.
@memoize_by_model(2048, Loadout.count_ids)
def muster_model(loadout: Loadout, catalogue: Catalogue) -> Mustered:
    profile = catalogue.profiles[loadout.profile]
    is_mount_allowed = loadout.mount is not None and loadout.mount == profile.mount
    mount = catalogue.profiles.get(loadout.mount or "") if is_mount_allowed else None
    on_foot = _build_mustered(loadout, profile, mount, False, None, catalogue)
    return _build_mustered(loadout, profile, mount, True, on_foot, catalogue) if mount else on_foot


def _build_mustered(
    loadout: Loadout,
    profile: Profile,
    mount: Profile | None,
    mounted: bool,
    dismounted: Mustered | None,
    catalogue: Catalogue,
) -> Mustered:
    draft = ModelDraft(profile, catalogue)
    decision = resolve_choice(profile.effects, loadout.choices, draft)
    choice_effect = find_choice_effect(profile.effects)
    if decision and decision.selected_option and isinstance(choice_effect, ChooseElement):
        apply_element_choice(choice_effect, decision.selected_option.choices[0], "Choice", draft)
    applied_upgrades = [
        AppliedUpgrade(upgrade, resolve_choice(upgrade.effects, choices, draft))
        for upgrade_id, choices in loadout.upgrades
        if (upgrade := catalogue.upgrades.get(upgrade_id))
    ]
    if mount and mounted:
        draft.apply_mount(mount)
    can_lead = loadout.leader or any(isinstance(effect, Deputy) for effect in profile.effects)
    if applied_upgrades and not profile.character:
        applied_upgrades = _apply_upgrades(
            applied_upgrades, draft, mount, can_lead, loadout.guildsworn
        )
    for stat, amount in loadout.from_allies:
        draft.change_stat(stat, amount)
    draft.stats = {
        stat: max(0, value) if isinstance(value, int) else value
        for stat, value in draft.stats.items()
    }
    items = tuple(_make_inventory_item(gear, draft, mounted) for gear in draft.gear)
    return Mustered(
        profile=profile,
        mount=mount if mounted else None,
        leader=loadout.leader,
        can_lead=can_lead,
        size=draft.size,
        stats=draft.stats,
        abilities=tuple(draft.abilities),
        spellcrafts=tuple(draft.spellcrafts),
        spells=_list_castable_spells(draft),
        stratagems=tuple(draft.stratagems),
        items=items,
        inventory=draft.inventory,
        weight=sum(inventory_item.wgt * inventory_item.qty for inventory_item in items),
        slots=draft.slots,
        shares_authority=draft.shares_authority,
        decision=decision,
        upgrades=tuple(applied_upgrades),
        dismounted=dismounted,
    )


def _apply_upgrades(
    applied_upgrades: list[AppliedUpgrade],
    draft: ModelDraft,
    mount: Profile | None,
    can_lead: bool,
    guildsworn: bool,
) -> list[AppliedUpgrade]:
    profile, catalogue = draft.profile, draft.catalogue
    # Size requirements use the mounted Size, also for the dismounted values.
    size = (mount.size if mount else None) or profile.size
    printed_ability_ids = {
        ability_ref.ability.id
        for ability_ref in (*draft.abilities, *(mount.abilities if mount else ()))
    }
    abilities = resolve_ability_ids(
        [applied_upgrade.upgrade for applied_upgrade in applied_upgrades],
        printed_ability_ids,
        profile,
        size,
        catalogue,
    )
    applied_upgrades = [
        replace(
            applied_upgrade,
            unmet_requirement=find_unmet_requirement(
                applied_upgrade.upgrade, abilities, size, catalogue
            ),
        )
        for applied_upgrade in applied_upgrades
    ]

    index_by_upgrade_id: dict[str, int] = {}
    for index, applied_upgrade in enumerate(applied_upgrades):
        if not applied_upgrade.unmet_requirement and _is_choice_resolved(applied_upgrade):
            # Only the first copy of a duplicate upgrade is applied.
            index_by_upgrade_id.setdefault(applied_upgrade.upgrade.id, index)
    bearer = BearerContext(abilities, can_lead, guildsworn)
    outcomes: dict[int, list[NoEffectReason | None]] = {
        index: [] for index in index_by_upgrade_id.values()
    }
    # Of two swaps, the one with the alphabetically later id wins, so swaps run in reverse order.
    for is_swap_pass, order in ((True, reversed(outcomes)), (False, iter(outcomes))):
        for index in order:
            upgrade, decision = applied_upgrades[index].upgrade, applied_upgrades[index].decision
            for effect in upgrade.effects:
                is_swap = isinstance(effect, SWAP_EFFECTS)
                if is_swap != is_swap_pass or isinstance(effect, PRICE_EFFECTS):
                    continue
                if isinstance(effect, ChoiceEffect) and not (decision and decision.selected_option):
                    outcomes[index].append("no-option")
                else:
                    choices = _get_selected_choices(decision)
                    reason = apply_effect(effect, choices, upgrade.name, draft, bearer)
                    outcomes[index].append(reason)
    for index, reasons in outcomes.items():
        no_effect_reason = reasons[0] if reasons and all(reasons) else None
        applied_upgrades[index] = replace(
            applied_upgrades[index],
            no_effect_reason=no_effect_reason,
            applied=no_effect_reason is None,
        )
    return applied_upgrades


def _is_choice_resolved(applied_upgrade: AppliedUpgrade) -> bool:
    """Return False if the upgrade requires a choice and the player's is missing or invalid.

    Otherwise return True, even if the bearer has no option to choose from, or if a choice was given
    for an upgrade that requires none.
    """
    if (
        applied_upgrade.decision is None
        or find_choice_effect(applied_upgrade.upgrade.effects) is None
    ):
        return True
    return applied_upgrade.decision.state in ("made", "no-option")


def _get_selected_choices(decision: Decision | None) -> tuple[str, ...]:
    return decision.selected_option.choices if decision and decision.selected_option else ()


def _make_inventory_item(gear: DraftItem, draft: ModelDraft, mounted: bool) -> InventoryItem:
    item, values = gear.item, {**draft.stats, "QTY": gear.qty}
    return InventoryItem(
        item,
        gear.qty,
        pw=evaluate_formula(item.pw, values),
        rch=evaluate_formula(item.rch, values),
        stk=evaluate_formula(item.stk, values, bonus=gear.stk, minimum=1),
        wgt=max(0, (item.wgt or 0) + gear.wgt),
        source=gear.source,
        usable=not (mounted and item.rch == "0" and "natural" not in (item.type or "")),
    )


def _list_castable_spells(draft: ModelDraft) -> tuple[CastableSpell, ...]:
    if not draft.spellcrafts:
        return ()
    reach = draft.spell_reach + sum(
        effect.by
        for item in {gear.item for gear in draft.gear}  # a second copy adds nothing
        for effect in item.effects
        if isinstance(effect, ExtendSpells)
    )
    elements = draft.elements
    if elements:
        elements.add(ANY_ELEMENT)
    return tuple(
        CastableSpell(
            spell,
            pw=evaluate_formula(spell.pw, draft.stats),
            rch=evaluate_formula(spell.rch, draft.stats, bonus=reach),
            stk=evaluate_formula(spell.stk, draft.stats, minimum=1),
        )
        for spellcraft_ref in draft.spellcrafts
        for spell in spellcraft_ref.spellcraft.spells
        if spell.level <= spellcraft_ref.level and spell.element in elements
    )


def muster(party: Party, catalogue: Catalogue) -> tuple[Mustered | None, ...]:
    """Return each model of `party` with its mount, upgrades and choices applied.

    The entry is None for a model whose profile is not in `catalogue`.
    """
    return tuple(
        muster_known_model(loadout, catalogue)
        for loadout in build_loadouts(normalize_party(party), catalogue)
    )


def build_loadouts(party: Party, catalogue: Catalogue) -> list[Loadout]:
    """Return the `Loadout` of each model of `party`, which must be a result of `normalize_party`.

    Each includes the stat modifiers from the other models, except in a roster. `leader` is cleared
    if the edition has no Leaders.
    """
    guildsworn = party.play == "guildsworn"
    # A roster's models are not fielded together, so effects on allies do not apply.
    auras = _collect_auras(party, catalogue) if party.kind == "party" else {}
    models = party.models
    if not catalogue.edition.leader:
        models = tuple(replace(model, leader=False) for model in models)
    return [
        make_loadout(model, guildsworn, _get_ally_modifiers(auras, index) if auras else ())
        for index, model in enumerate(models)
    ]


def muster_known_model(loadout: Loadout, catalogue: Catalogue) -> Mustered | None:
    """Return the mustered `loadout`, or None if its profile is not in `catalogue`."""
    if loadout.profile not in catalogue.profiles:
        return None
    return muster_model(loadout, catalogue)


def muster_profile(profile_id: str, catalogue: Catalogue) -> Mustered:
    """Return the `Mustered` values of `profile_id` with no mount, choices or upgrades.

    Formulas such as "T+2" (the stat T plus 2) are evaluated with its printed stats. Raise KeyError
    if `catalogue` lacks the profile.
    """
    return muster_model(Loadout(profile_id), catalogue)


def list_party_summons(party: Party, catalogue: Catalogue) -> tuple[Mustered, ...]:
    """Return the mustered creatures that the spells and items of `party` can summon.

    A summoner's upgrades may give its creatures extra abilities, so one creature profile appears
    once for each distinct set of abilities.
    """
    summons: dict[tuple[str, tuple[AbilityRef, ...]], Mustered] = {}
    for caster in muster(party, catalogue):
        for summon in list_caster_summons(caster, catalogue) if caster else ():
            summons.setdefault((summon.profile.id, summon.abilities), summon)
    return tuple(summons.values())


def list_caster_summons(caster: Mustered, catalogue: Catalogue) -> tuple[Mustered, ...]:
    """Return the mustered creatures that the spells and items of `caster` can summon.

    Each has the extra abilities that the upgrades of `caster` grant to creatures of its tier.
    """
    grants = [
        (effect, applied_upgrade.upgrade.name)
        for applied_upgrade in caster.upgrades
        if applied_upgrade.applied
        for effect in applied_upgrade.upgrade.effects
        if isinstance(effect, GrantSummons)
    ]
    summons = []
    for profile_id in dict.fromkeys(summoning.profile for summoning in caster.summonings):
        summon = _muster_summon(profile_id, catalogue)
        granted_abilities = tuple(
            AbilityRef(catalogue.abilities[grant.ability], source=source)
            for grant, source in grants
            if (summon.profile.tier or 0) <= grant.max_tier
            and not summon.has_ability(grant.ability)
        )
        summons.append(
            replace(summon, abilities=summon.abilities + granted_abilities)
            if granted_abilities
            else summon
        )
    return tuple(summons)


# Cached to return the same object each time, since it keys the cache of rendered cards.
@lru_cache(maxsize=256)
def _muster_summon(profile_id: str, catalogue: Catalogue) -> Mustered:
    return replace(muster_profile(profile_id, catalogue), is_summoned=True)


def _collect_auras(party: Party, catalogue: Catalogue) -> _Auras:
    auras: _Auras = {}
    for index, model in enumerate(party.models):
        for effect in catalogue.auras.get(model.profile, ()):
            auras.setdefault((model.profile, effect), []).append(index)
    return auras


def _get_ally_modifiers(auras: _Auras, index: int) -> tuple[tuple[str, int], ...]:
    """Return the (stat, amount) modifiers that the model at `index` gets from the other models.

    `auras` maps each (profile id, effect on allies) to the indexes of the models that have it.
    """
    effects = (effect for (_, effect), source_indexes in auras.items() if source_indexes != [index])
    return tuple(sorted((effect.stat, effect.by) for effect in effects))
