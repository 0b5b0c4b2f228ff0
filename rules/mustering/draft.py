"""Apply a mount, choices and upgrade effects to a `ModelDraft`, a model's mutable values."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace

from rules import effects as fx
from rules.catalogue import Catalogue
from rules.mustering.types import ChoiceOption, Decision, NoEffectReason
from rules.records import AbilityRef, Item, Profile, SpellcraftRef, Stat, Stratagem, Upgrade

ANY_ELEMENT = "any"
# The placeholder parameter of a printed ability whose choice is not made yet.
CHOICE_PLACEHOLDER = "X"

ARMOR_CHOICE = "armor"


# Swaps are applied first, so that they cannot remove what another effect adds or inscribes.
SWAP_EFFECTS = (fx.SwapWeapon, fx.SwapAffinity)
# These only set a price, so they do not count toward whether an upgrade has an effect.
PRICE_EFFECTS = (fx.TradeIn,)


@dataclass
class DraftItem:
    item: Item
    qty: int
    source: str = ""
    wgt: int = 0
    stk: int = 0


class ModelDraft:
    """A model's mutable values while its mount, choices and upgrades are being applied."""

    def __init__(self, profile: Profile, catalogue: Catalogue) -> None:
        self.profile = profile
        self.catalogue = catalogue
        self.size = profile.size
        self.stats: dict[str, Stat] = {
            stat: profile.stats.get(stat) for stat in catalogue.edition.stats
        }
        self.abilities = list(profile.abilities)
        self.spellcrafts = list(profile.spellcrafts)
        self.stratagems = list(profile.stratagems)
        self.gear = [DraftItem(item, qty) for item, qty in profile.items]
        self.inventory = profile.inventory
        self.extra_slots = 0
        self.spell_reach = 0
        self.weapon_swapped = False
        self.shares_authority = False

    def apply_mount(self, mount: Profile) -> None:
        for stat in self.stats:
            value = mount.stats.get(stat)
            if isinstance(value, str) and value[:1] in ("+", "-") and value[1:].isdecimal():
                self.change_stat(stat, int(value))
            elif value is not None:
                self.stats[stat] = value
        self.size = mount.size or self.size
        self.change_inventory(mount.inventory or 0)
        for ability_ref in mount.abilities:
            if ability_ref.ability.kind != "class":
                self.grant_ability(replace(ability_ref, source=mount.name))
        for item, qty in mount.items:
            self.gear.append(DraftItem(item, qty, mount.name))

    def change_stat(self, stat: str, amount: int) -> None:
        value = self.stats.get(stat)
        if isinstance(value, int):
            self.stats[stat] = value + amount

    def change_inventory(self, amount: int) -> None:
        if self.inventory is not None:
            self.inventory += amount

    def find_ability(self, ability_id: str | None) -> AbilityRef | None:
        return next(
            (ability_ref for ability_ref in self.abilities if ability_ref.ability.id == ability_id),
            None,
        )

    def grant_ability(self, new: AbilityRef) -> bool:
        """Add `new` to `abilities`, and return whether that changed anything.

        If the model already has the ability, merge the two, keeping the higher level and the
        parameters (`of`) of both. If `new` has parameters, merge only at an equal level: Resistance
        I (Fire) and Resistance II (Poison) stay separate.
        """
        for index, old in enumerate(self.abilities):
            # Resistance I (Fire) and Resistance II (Poison) remain separate abilities.
            if old.ability is not new.ability or (new.of and old.level != new.level):
                continue
            existing_parameters = self._expand_parameters(old)
            new_parameters = tuple(
                parameter for parameter in new.of if parameter.lower() not in existing_parameters
            )
            level = max(old.level or 0, new.level or 0) or None
            if not new_parameters and level == old.level:
                return False
            retained_parameters = tuple(
                parameter for parameter in old.of if parameter != CHOICE_PLACEHOLDER
            )
            self.abilities[index] = AbilityRef(
                old.ability, level, retained_parameters + new_parameters, new.source
            )
            return True
        self.abilities.append(new)
        return True

    def remove_printed_item(self, item: Item) -> int | None:
        """Remove from `gear` one copy of `item` that comes from the profile's own card.

        Copies from a mount or an upgrade are kept. Return the index that the entry had in `gear`,
        or None if there is no such copy.
        """
        for index, gear in enumerate(self.gear):
            if gear.item is item and not gear.source:
                gear.qty -= 1
                if not gear.qty:
                    del self.gear[index]
                return index
        return None

    @property
    def elements(self) -> set[str]:
        affinity = self.find_ability(self.catalogue.edition.affinity)
        return self._expand_parameters(affinity) if affinity else set()

    @property
    def slots(self) -> int:
        from_abilities = sum(
            effect.by
            for ability_ref in self.abilities
            for ability_level in ability_ref.granted_levels
            for effect in ability_level.effects
            if isinstance(effect, fx.AddSlot)
        )
        return self.catalogue.edition.slots + self.extra_slots + from_abilities

    def _expand_parameters(self, ability_ref: AbilityRef) -> set[str]:
        parameters = {parameter.lower() for parameter in ability_ref.of}
        edition = self.catalogue.edition
        if ANY_ELEMENT in parameters and ability_ref.ability.id == edition.affinity:
            return set(edition.elements)
        return parameters


def find_choice_effect(effects: Iterable[object]) -> fx.ChoiceEffect | None:
    return next((effect for effect in effects if isinstance(effect, fx.ChoiceEffect)), None)


def resolve_choice(
    effects: Iterable[object], choices: tuple[str, ...], draft: ModelDraft
) -> Decision | None:
    """Return a `Decision` on whether `choices` is one of the options that `effects` offer.

    `effects` are a profile's or an upgrade's, and the options are those available to the model
    `draft`, which must have no upgrades applied yet. The state is "made" if `choices` matches an
    option, or is empty and there is only one. Otherwise it is "invalid" if `choices` is not empty,
    "missing" if there are options, or else "no-option". Return None if `effects` require no choice
    and `choices` is empty.
    """
    choice_effect = find_choice_effect(effects)
    if choice_effect is None:
        return Decision("invalid", invalid_choices=choices) if choices else None
    options = _list_choice_options(choice_effect, draft)
    for option in options:
        if option.choices == choices:
            return Decision("made", options, option)
    if choices:
        return Decision("invalid", options, invalid_choices=choices)
    if len(options) == 1:
        return Decision("made", options, options[0])
    return Decision("missing" if options else "no-option", options)


def _list_choice_options(
    choice_effect: fx.ChoiceEffect, draft: ModelDraft
) -> tuple[ChoiceOption, ...]:
    profile = draft.profile
    match choice_effect:
        case fx.ChooseElement():
            return tuple(
                ChoiceOption((element,), element.title()) for element in choice_effect.options
            )
        case fx.RaiseSpellcraft():
            spellcrafts = (spellcraft_ref.spellcraft for spellcraft_ref in profile.spellcrafts)
            return tuple(
                ChoiceOption((spellcraft.id,), spellcraft.name) for spellcraft in spellcrafts
            )
        case fx.Inscribe():
            weapons_and_shields = (
                item for item, _ in profile.items if item.category in ("weapon", "shield")
            )
            return (
                ChoiceOption((ARMOR_CHOICE,), "Armor"),
                *(ChoiceOption((item.id,), item.name) for item in weapons_and_shields),
            )
        case fx.SwapAffinity():
            affinity = draft.find_ability(draft.catalogue.edition.affinity)
            if affinity is None:
                return ()
            swaps = (
                ChoiceOption((old.lower(), new), f"{old} to {new.title()}")
                for old in affinity.of
                if old != CHOICE_PLACEHOLDER
                for new in choice_effect.options
            )
            return (ChoiceOption((), "No swap"), *swaps)


def find_unmet_requirement(
    upgrade: Upgrade, abilities: Set[str], size: str | None, catalogue: Catalogue
) -> fx.Requirement | None:
    for requirement in upgrade.requires:
        match requirement:
            case fx.Needs() if requirement.ability not in abilities:
                return requirement
            case fx.Bars() if requirement.ability in abilities:
                return requirement
            case fx.MaxSize() if catalogue.get_size_rank(size) > catalogue.get_size_rank(
                requirement.size
            ):
                return requirement
    return None


def find_condition_failure(
    when: fx.When | None, abilities: Set[str], profile: Profile
) -> NoEffectReason | None:
    """Return why a model fails an effect's condition `when`, or None if it passes or has none.

    The model is given by its `profile` and by `abilities`, the ids of all of its abilities.
    """
    if when is None:
        return None
    if when.has and abilities.isdisjoint(when.has):
        return "needs-ability"
    if when.casts and not profile.spellcrafts:
        return "no-spells"
    spells = (
        spell
        for spellcraft_ref in profile.spellcrafts
        for spell in spellcraft_ref.spellcraft.spells
    )
    if when.summons and not any(spell.summons for spell in spells):
        return "no-summons"
    return None


def resolve_ability_ids(
    upgrades: Sequence[Upgrade],
    printed_ability_ids: Set[str],
    profile: Profile,
    size: str | None,
    catalogue: Catalogue,
) -> set[str]:
    """Return `printed_ability_ids` plus the ids of the abilities that `upgrades` grant.

    A grant counts only if the model, given by `profile`, its size id `size` and its abilities,
    meets the upgrade's requirements and the effect's condition. Iterate to a fixed point, since one
    upgrade may grant an ability that another requires.
    """
    abilities = set(printed_ability_ids)
    while True:
        granted_ability_ids = {
            effect.ability
            for upgrade in upgrades
            if not find_unmet_requirement(upgrade, abilities, size, catalogue)
            for effect in upgrade.effects
            if isinstance(effect, fx.Grant)
            and not find_condition_failure(effect.when, abilities, profile)
        }
        if granted_ability_ids <= abilities:
            return abilities
        abilities |= granted_ability_ids


@dataclass(frozen=True)
class BearerContext:
    """The facts about an upgrade's bearer that `apply_effect` needs and `ModelDraft` lacks.

    `abilities` has its ability ids, including those that upgrades grant. `can_lead` is whether it
    is the Leader or may substitute for the Leader. `guildsworn` is whether its party plays
    Guildsworn.
    """

    abilities: Set[str]
    can_lead: bool
    guildsworn: bool


def apply_effect(
    effect: fx.UpgradeEffect,
    choices: tuple[str, ...],
    source: str,
    draft: ModelDraft,
    bearer: BearerContext,
) -> NoEffectReason | None:
    """Apply an upgrade's `effect` by mutating `draft`. Return None, or why it has no effect.

    `choices` is the option selected for the upgrade. `source` is the upgrade's name, which labels
    the abilities and items that it adds.
    """
    if reason := find_condition_failure(
        getattr(effect, "when", None), bearer.abilities, draft.profile
    ):
        return reason
    match effect:
        case fx.ChangeStat():
            draft.change_stat(effect.stat, effect.by)
        case fx.ChangeInventory():
            draft.change_inventory(effect.by)
        case fx.AddSlot():
            draft.extra_slots += effect.by
        case fx.AddItem():
            return _add_item(effect, source, draft)
        case fx.Grant():
            return _grant_ability(effect, source, draft)
        case fx.SwapWeapon():
            return _swap_weapon(effect, source, draft)
        case fx.AddStratagem():
            return _add_stratagem(effect, source, draft, bearer)
        case fx.ExtendSpells():
            if not draft.spellcrafts:
                return "no-spells"
            draft.spell_reach += effect.by
        case fx.ShareAuthority():
            if draft.catalogue.neutral not in draft.profile.factions:
                return "not-neutral"
            if bearer.guildsworn:
                return "guildsworn"
            draft.shares_authority = True
        case fx.GrantSummons() | fx.PassToSummon():
            return find_condition_failure(fx.When(summons=True), bearer.abilities, draft.profile)
        case fx.ChooseElement():
            return apply_element_choice(effect, choices[0], source, draft)
        case fx.SwapAffinity():
            return _swap_affinity(choices, source, draft)
        case fx.RaiseSpellcraft():
            return _raise_spellcraft(choices[0], source, draft)
        case fx.Inscribe() if choices == (ARMOR_CHOICE,):
            for armor_effect in effect.armor:
                apply_effect(armor_effect, (), source, draft, bearer)
        case fx.Inscribe():
            return _inscribe_item(effect, choices[0], source, draft)
    return None


def apply_element_choice(
    effect: fx.ChooseElement, element: str, source: str, draft: ModelDraft
) -> NoEffectReason | None:
    has_gained = False
    for ability_id in effect.abilities:
        ability = draft.catalogue.abilities[ability_id]
        level = 1 if ability.max_level else None
        has_gained |= draft.grant_ability(AbilityRef(ability, level, (element.title(),), source))
    return None if has_gained else "already-has"


def _grant_ability(effect: fx.Grant, source: str, draft: ModelDraft) -> NoEffectReason | None:
    ability = draft.catalogue.abilities[effect.ability]
    level = effect.level
    if effect.raises and (ability_ref := draft.find_ability(ability.id)):
        level = (ability_ref.level or 0) + 1
        if level > ability.max_level:
            return "top-level"
    return (
        None
        if draft.grant_ability(AbilityRef(ability, level, effect.of, source))
        else "already-has"
    )


def _add_item(effect: fx.AddItem, source: str, draft: ModelDraft) -> NoEffectReason | None:
    item = draft.catalogue.items[effect.item]
    is_already_carried = any(gear.item is item for gear in draft.gear)
    draft.gear.append(DraftItem(item, 1, source))
    counts_once = any(isinstance(item_effect, fx.ExtendSpells) for item_effect in item.effects)
    return "already-has" if is_already_carried and counts_once else None


def _swap_weapon(effect: fx.SwapWeapon, source: str, draft: ModelDraft) -> NoEffectReason | None:
    if draft.weapon_swapped:
        return "other-swap"
    old_weapon, new_weapon = draft.profile.primary_weapon, draft.catalogue.items[effect.item]
    if old_weapon is None:
        return "no-weapon"
    draft.weapon_swapped = True
    if old_weapon is new_weapon:
        return "already-has"
    draft.gear.insert(draft.remove_printed_item(old_weapon) or 0, DraftItem(new_weapon, 1, source))
    return None


def _add_stratagem(
    effect: fx.AddStratagem, source: str, draft: ModelDraft, bearer: BearerContext
) -> NoEffectReason | None:
    is_duplicate = any(stratagem.name == effect.name for stratagem in draft.stratagems)
    if not is_duplicate:
        draft.stratagems.append(Stratagem(effect.name, effect.kind, effect.effect, source))
    if not bearer.can_lead:
        return "not-leading"
    return "already-has" if is_duplicate else None


def _swap_affinity(
    choices: tuple[str, ...], source: str, draft: ModelDraft
) -> NoEffectReason | None:
    ability_ref = draft.find_ability(draft.catalogue.edition.affinity)
    if ability_ref is None or not choices or choices[0] == choices[1]:
        return "nothing-swapped"
    old_element, new_element = choices
    elements = dict.fromkeys(
        new_element.title() if parameter.lower() == old_element else parameter
        for parameter in ability_ref.of
    )
    draft.abilities[draft.abilities.index(ability_ref)] = replace(
        ability_ref, of=tuple(elements), source=source
    )
    return None


def _raise_spellcraft(spellcraft_id: str, source: str, draft: ModelDraft) -> NoEffectReason | None:
    for index, spellcraft_ref in enumerate(draft.spellcrafts):
        if (
            spellcraft_ref.spellcraft.id == spellcraft_id
            and spellcraft_ref.level < spellcraft_ref.spellcraft.max_level
        ):
            draft.spellcrafts[index] = SpellcraftRef(
                spellcraft_ref.spellcraft, spellcraft_ref.level + 1, source
            )
            return None
    return "top-level"


def _inscribe_item(
    effect: fx.Inscribe, item_id: str, source: str, draft: ModelDraft
) -> NoEffectReason | None:
    item = draft.catalogue.items[item_id]
    index = draft.remove_printed_item(item)
    if index is None:
        return "swapped-away"
    draft.gear.insert(index, DraftItem(item, 1, source, effect.wgt, effect.stk))
    return None
