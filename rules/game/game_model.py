"""Compute one model's values for the game tracker: counters, main attack and summons."""

from collections.abc import Iterable
from dataclasses import dataclass

from rules.catalogue import Catalogue
from rules.effects import Combat, PassToSummon
from rules.game import constants as game_constants
from rules.game.states import find_state_id, get_state_immunities
from rules.mustering.muster import list_caster_summons
from rules.mustering.types import Mustered
from rules.odds.fighter import MainAttack, get_main_attack
from rules.records import AbilityRef, Item, Spell


def can_spend_mana(mustered: Mustered, catalogue: Catalogue, *, is_caster: bool) -> bool:
    if is_caster and catalogue.edition.all_casters_spend_mana:
        return True
    effects: list[Iterable[object]] = [
        mustered.profile.effects,
        *(
            ability_level.effects
            for ability_ref in mustered.abilities
            for ability_level in ability_ref.granted_levels
        ),
        *(castable.spell.effects for castable in mustered.spells),
        *(inventory_item.item.effects for inventory_item in mustered.items),
        *(
            applied_upgrade.upgrade.effects
            for applied_upgrade in mustered.upgrades
            if applied_upgrade.applied
        ),
    ]
    return (
        any(castable.spell.mana for castable in mustered.spells)
        or any(summoning.mana for summoning in mustered.summonings)
        or any(map(_has_mana_cost, effects))
    )


def _has_mana_cost(effects: Iterable[object]) -> bool:
    return any(isinstance(effect, Combat) and effect.mana for effect in effects)


@dataclass(frozen=True, kw_only=True)
class Stance:
    """The values of a model that depend on whether it is on foot or mounted."""

    mustered: Mustered
    stamina: int | None  # its AP, and its Summoning Limit
    reactive_ap_multiplier: int
    immune_states: tuple[str, ...]  # the States that it cannot be in
    attack: MainAttack | None


@dataclass(frozen=True, kw_only=True)
class SummonOption:
    """A creature that a caster can summon."""

    model: "GameModel"
    spell: str
    reminder: str
    mana: int
    by_spell: bool  # an item's Mana cost is fixed, but a Stratagem may reduce a spell's
    tier: int


@dataclass(frozen=True, kw_only=True)
class TransferableUpgrade:
    """One copy of an upgrade that its bearer passes to a summoned creature during the game."""

    name: str
    reminder: str


@dataclass(frozen=True, kw_only=True)
class GameModel:
    """A model's fixed values for the game tracker: HP, Mana use, summons and its State at 0 HP."""

    name: str
    hp: int | None
    bonus_hp: int  # the mount's, which are lost first
    mount: str | None
    on_foot: Stance
    mounted: Stance | None
    state_at_zero_hp: str
    is_removed_at_zero_hp: bool
    has_mana: bool  # it can store Mana
    spends_mana: bool  # one of its own rules costs Mana
    makes_mana: bool  # from AP, in its Active Role
    cost: int | None = None  # with its mount and upgrades; a summon has none
    summon_options: tuple[SummonOption, ...] = ()
    transferable_upgrades: tuple[TransferableUpgrade, ...] = ()


def make_game_model(mustered: Mustered, name: str, catalogue: Catalogue) -> GameModel:
    on_foot = mustered.dismounted or mustered
    hp = on_foot.get_numeric_stat(game_constants.HIT_POINTS, None) or None
    is_removed_at_zero_hp = any(map(on_foot.has_ability, game_constants.REMOVED_AT_ZERO))
    can_be_incapacitated = not is_removed_at_zero_hp and not on_foot.has_ability(
        game_constants.UNDEAD
    )
    is_caster = bool(mustered.spellcrafts) or mustered.has_ability(game_constants.MAGE)
    has_mana_use = can_spend_mana(mustered, catalogue, is_caster=is_caster)
    return GameModel(
        name=name,
        hp=hp,
        bonus_hp=max(0, mustered.get_numeric_stat(game_constants.HIT_POINTS, 0) - hp) if hp else 0,
        mount=mustered.mount.name if mustered.mount else None,
        on_foot=_make_stance(on_foot, catalogue),
        mounted=_make_stance(mustered, catalogue) if mustered.mount else None,
        state_at_zero_hp=(
            can_be_incapacitated and find_state_id(game_constants.INCAPACITATED, catalogue)
        )
        or game_constants.DEAD,
        is_removed_at_zero_hp=is_removed_at_zero_hp,
        has_mana=is_caster or has_mana_use,
        spends_mana=has_mana_use,
        makes_mana=mustered.has_ability(game_constants.MAGE)
        and on_foot.get_numeric_stat(game_constants.STAMINA, None) is not None,
    )


def list_summon_options(caster: Mustered, catalogue: Catalogue) -> tuple[SummonOption, ...]:
    """Return the creatures that `caster` can summon, sorted by Tier and then by name.

    Each is listed once, with the spell or item that summons it for the least Mana.
    """
    options = []
    for summon in list_caster_summons(caster, catalogue):
        summonings = (
            summoning for summoning in caster.summonings if summoning.profile == summon.profile.id
        )
        summoning = min(summonings, key=lambda summoning: summoning.mana)
        options.append(
            SummonOption(
                model=make_game_model(summon, summon.profile.name, catalogue),
                spell=summoning.source.name,
                reminder=_get_summon_reminder(summoning.source),
                mana=summoning.mana,
                by_spell=isinstance(summoning.source, Spell),
                tier=summon.profile.tier or 0,
            )
        )
    return tuple(sorted(options, key=lambda option: (option.tier, option.model.name)))


def list_transferable_upgrades(
    buyer: Mustered, catalogue: Catalogue
) -> tuple[TransferableUpgrade, ...]:
    upgrades = []
    for applied_upgrade in buyer.upgrades:
        for effect in applied_upgrade.upgrade.effects if applied_upgrade.applied else ():
            if isinstance(effect, PassToSummon):
                granted_ability = AbilityRef(catalogue.abilities[effect.ability])
                ability_text = " ".join(
                    ability_level.reminder for ability_level in granted_ability.described_levels
                )
                reminder = (
                    f"{granted_ability.label}. {ability_text} {applied_upgrade.upgrade.effect}"
                )
                upgrades.append(
                    TransferableUpgrade(name=applied_upgrade.upgrade.name, reminder=reminder)
                )
    return tuple(upgrades)


def _get_summon_reminder(source: Spell | Item) -> str:
    if isinstance(source, Item):
        return source.effect
    # The reminder of a spell with one creature only repeats that it summons it.
    return source.reminder if len(source.summons) > 1 else ""


def _make_stance(mustered: Mustered, catalogue: Catalogue) -> Stance:
    return Stance(
        mustered=mustered,
        stamina=mustered.get_numeric_stat(game_constants.STAMINA, None),
        reactive_ap_multiplier=2 if mustered.has_ability(game_constants.WATCHFUL) else 1,
        immune_states=tuple(get_state_immunities(mustered, catalogue)),
        attack=get_main_attack(mustered),
    )
