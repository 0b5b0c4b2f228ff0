"""A model as an input of the odds: its attacks, equipment and sources of combat effects."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from rules.catalogue import Catalogue, Edition
from rules.effects import Combat
from rules.game import constants as game_constants
from rules.game.states import SPECIAL_RULES_LABEL
from rules.mustering.types import CastableSpell, InventoryItem, Mustered
from rules.records import Ability, AbilityLevel, AbilityRef, Item, Spell, format_name_with_level

_BAND = re.compile(r"(\d{1,3})-(\d{1,3}): *([+-]?\d{1,2})")
_STRIKES = re.compile(r"(\d{1,6})(?: Active, (\d{1,6}) Reactive)?")
_STAT = re.compile(r"[A-Z]+")

Reaction = Literal["nothing", "dodge", "attack"]

EffectOrigin = Literal["ability", "art", "item", "shield"]

COMBAT_STATS = frozenset({"OFF", "DEF", "ACC", "INT", "AG", "T", "ARM", "HP"})

_BAND_END = re.compile(r"-(\d+):")


@dataclass(frozen=True, kw_only=True)
class Attack:
    key: str
    source: Item | Spell
    mode: str  # the displayed label: "melee", "thrown", "21–40″"
    ranged: bool
    power: int
    strikes: int
    reactive_strikes: int = 1
    modifier: int = 0  # of the range band
    # The stats that PW and STK derive from, so that a State can modify them.
    power_stat: str | None = None
    strikes_stat: str | None = None

    @property
    def is_spell(self) -> bool:
        return isinstance(self.source, Spell)

    @property
    def label(self) -> str:
        return f"{self.source.name}, {self.mode}" + (
            f" ({self.modifier:+})" if self.modifier else ""
        )

    @property
    def tags(self) -> set[str]:
        source = self.source
        words = set(_split_words(source.type)) - {"melee", "ranged"}
        words |= {
            "ranged" if self.ranged else "melee",
            *(keyword.ability.id for keyword in source.keywords),
        }
        return (words | {"spell", source.element}) if isinstance(source, Spell) else words


def list_attacks(mustered: Mustered) -> tuple[Attack, ...]:
    """Return the attacks of `mustered` that can cause Wounds: first its items', then its spells'.

    A weapon or spell gives a separate attack for melee, for throwing and for each range band.
    """
    attacks_by_key: dict[str, Attack] = {}
    for inventory_item in mustered.items:
        if inventory_item.usable:
            for attack in _iter_item_attacks(inventory_item):
                attacks_by_key.setdefault(attack.key, attack)
    for castable in mustered.spells:
        for attack in _iter_attack_modes(f"spell.{castable.spell.id}", castable.spell, castable):
            attacks_by_key.setdefault(attack.key, attack)
    return tuple(attacks_by_key.values())


def has_combat_rule(abilities: Iterable[AbilityRef], rule: str) -> bool:
    return any(
        isinstance(effect, Combat) and effect.rule == rule
        for ability_ref in abilities
        for ability_level in ability_ref.granted_levels
        for effect in ability_level.effects
    )


def _iter_item_attacks(inventory_item: InventoryItem) -> Iterator[Attack]:
    item = inventory_item.item
    # An inscribed copy needs a different key from an unmodified copy.
    key = f"item.{item.id}" + (".upgraded" if inventory_item.source else "")
    for attack in _iter_attack_modes(key, item, inventory_item):
        yield attack
        if not attack.ranged and has_combat_rule(item.keywords, "throw"):
            yield replace(
                attack,
                key=f"{key}.thrown",
                mode="thrown",
                ranged=True,
                strikes=inventory_item.qty,
                strikes_stat=None,
            )


def _iter_attack_modes(
    key: str, source: Item | Spell, values: InventoryItem | CastableSpell
) -> Iterator[Attack]:
    strikes = _STRIKES.fullmatch(values.stk or "")
    power = parse_stat_number(values.pw)
    if not strikes or not power:
        return
    melee = Attack(
        key=f"{key}.melee",
        source=source,
        mode="melee",
        ranged=False,
        power=power,
        strikes=int(strikes[1]),
        reactive_strikes=int(strikes[2] or 1),
        power_stat=_get_formula_stat(source.pw),
        strikes_stat=_get_formula_stat(source.stk),
    )
    words = _split_words(source.type)
    if "melee" in words:
        yield melee
    if "ranged" in words or "melee" not in words:
        ranged = replace(melee, key=f"{key}.ranged", mode="ranged", ranged=True)
        bands = _BAND.findall(values.rch or "")
        if not bands:
            yield ranged
        for near, far, modifier in bands:
            yield replace(ranged, key=f"{key}.{far}", mode=f"{near}–{far}″", modifier=int(modifier))


def parse_stat_number(text: str | None) -> int | None:
    return int(text) if text and text.isdecimal() and len(text) < 7 else None


def _split_words(text: str | None) -> list[str]:
    return re.findall(r"[a-z]+", (text or "").lower())


def _get_formula_stat(formula: str | None) -> str | None:
    match = _STAT.match(formula or "")
    return match[0] if match else None


@dataclass(frozen=True)
class CombatArtLevel:
    """One level of a Combat Art. An attack may use only one."""

    ability: Ability
    ability_level: AbilityLevel

    @property
    def key(self) -> str:
        return f"{self.ability.id}.{self.ability_level.level or 1}"

    @property
    def label(self) -> str:
        name = format_name_with_level(self.ability.name, self.ability_level.level)
        return f"{name}: {self.ability_level.title}" if self.ability_level.title else name


@dataclass(frozen=True, kw_only=True)
class Fighter:
    """One model as an input of `compute_odds`, with its chosen attack, States and modifiers."""

    mustered: Mustered
    attack: Attack | None = None  # its equipped weapon or spell, even if it does not attack
    art: CombatArtLevel | None = None
    states: tuple[Ability, ...] = ()
    answers: Mapping[str, int] = field(default_factory=dict)  # by `Combat.ask`
    cover: int = 0  # 2 for Light Cover and 4 for Heavy
    allies_in_the_way: int = 0  # its allies in base contact with the enemy
    wounds_taken: int = 0
    # Any other modifiers.
    roll: int = 0
    strikes: int = 0
    power: int = 0
    armor: int = 0

    @property
    def hp(self) -> int:
        return max(1, self.mustered.get_numeric_stat("HP", 0) - self.wounds_taken)


def can_fight(mustered: Mustered) -> bool:
    return mustered.profile.kind != "mount" and mustered.get_numeric_stat("HP", 0) > 0


def list_combat_arts(mustered: Mustered) -> tuple[CombatArtLevel, ...]:
    return tuple(
        CombatArtLevel(ability_ref.ability, ability_level)
        for ability_ref in mustered.abilities
        if ability_ref.ability.kind == "combat_art"
        for ability_level in ability_ref.granted_levels
    )


def list_combat_states(catalogue: Catalogue) -> tuple[Ability, ...]:
    """Return the States (status effects, such as Crouched) that can affect the odds.

    Such a State has a `Combat` effect itself, or some ability has one that applies only against an
    enemy in that State.
    """
    effects = [
        (ability, effect)
        for ability in catalogue.abilities.values()
        for ability_level in ability.levels
        for effect in ability_level.effects
        if isinstance(effect, Combat)
    ]
    relevant_ids = {
        record_id for ability, effect in effects for record_id in (ability.id, *effect.enemy)
    }
    return tuple(
        ability
        for ability in catalogue.abilities.values()
        if ability.kind == "state" and ability.id in relevant_ids
    )


@dataclass(frozen=True)
class Equipment:
    """The shield, second weapon and accessory that a model uses together with its main weapon.

    The odds assume that the player equips whatever helps.
    """

    shield: Item | None = None
    second_weapon: Item | None = None
    accessory: Item | None = None


def get_equipment(mustered: Mustered, attack: Attack | None) -> Equipment:
    weapon = attack.source if attack and isinstance(attack.source, Item) else None
    usable_items = [
        inventory_item.item for inventory_item in mustered.items if inventory_item.usable
    ]
    combat_items = [
        item for item in usable_items if any(isinstance(effect, Combat) for effect in item.effects)
    ]
    accessory = next((item for item in combat_items if item.category == "accessory"), None)
    if weapon and weapon.category == "shield":
        return Equipment(shield=weapon, accessory=accessory)
    if (
        weapon
        and has_combat_rule(weapon.keywords, "two-hands")
        and not has_combat_rule(mustered.abilities, "one-hand")
    ):
        return Equipment(accessory=accessory)
    shield = next((item for item in usable_items if item.category == "shield"), None)
    if shield or not (weapon and attack) or attack.ranged:
        return Equipment(shield=shield, accessory=accessory)
    return Equipment(second_weapon=_find_second_weapon(mustered, weapon), accessory=accessory)


def _find_second_weapon(mustered: Mustered, weapon: Item) -> Item | None:
    if not (has_combat_rule(mustered.abilities, "second-weapon") and _is_light_weapon(weapon)):
        return None
    spare_items = (
        inventory_item.item
        for inventory_item in mustered.items
        if inventory_item.usable and (inventory_item.item is not weapon or inventory_item.qty > 1)
    )
    return next(filter(_is_light_weapon, spare_items), None)


def _is_light_weapon(item: Item) -> bool:
    item_type = item.type or ""
    is_handheld_melee = (
        item.category == "weapon" and "melee" in item_type and "natural" not in item_type
    )
    return (
        is_handheld_melee
        and parse_stat_number(item.rch) in (0, 1)
        and not has_combat_rule(item.keywords, "two-hands")
    )


@dataclass(frozen=True)
class EffectSource:
    """An ability, item, State or upgrade of a fighter that might modify the dice."""

    name: str
    text: str
    effects: tuple[Combat, ...] = ()
    of: tuple[str, ...] = ()
    origin: EffectOrigin = "ability"


def list_effect_sources(fighter: Fighter) -> tuple[EffectSource, ...]:
    """Return the abilities, items, States and upgrades of `fighter` that might modify the dice.

    Duplicates are removed, so a trait that two weapons share counts once.
    """
    return tuple(dict.fromkeys([*_iter_equipment_sources(fighter), *_iter_model_sources(fighter)]))


def get_combat_prompts(fighter: Fighter) -> dict[str, int]:
    """Return {question: maximum answer} for the situational combat effects of `fighter`.

    Such an effect depends on a fact of the game in progress that only the player knows, and has its
    question in `Combat.ask`. The answer is an integer that multiplies the amount of the effect; 0
    disables it.
    """
    return {
        effect.ask: effect.most
        for source in list_effect_sources(fighter)
        for effect in source.effects
        if effect.ask
    }


def _iter_equipment_sources(fighter: Fighter) -> Iterator[EffectSource]:
    equipment = get_equipment(fighter.mustered, fighter.attack)
    attack_source = fighter.attack.source if fighter.attack else None
    for record in filter(None, (attack_source, equipment.second_weapon)):
        yield from (_make_ability_source(keyword) for keyword in record.keywords)
    accessories = (
        inventory_item.item
        for inventory_item in fighter.mustered.items
        if inventory_item.item.category == "accessory"
    )
    for record in filter(
        None, (attack_source, equipment.second_weapon, equipment.shield, *accessories)
    ):
        yield from _iter_record_sources(
            record, is_equipped=record in (attack_source, *vars(equipment).values())
        )


def _iter_record_sources(record: Item | Spell, is_equipped: bool) -> Iterator[EffectSource]:
    text = record.effect if isinstance(record, Item) else record.reminder
    is_shield = isinstance(record, Item) and record.category == "shield"
    effects = _filter_combat_effects(record.effects) if is_equipped else ()
    if text or effects:
        yield EffectSource(record.name, text, effects, origin="shield" if is_shield else "item")


def _iter_model_sources(fighter: Fighter) -> Iterator[EffectSource]:
    mustered, art = fighter.mustered, fighter.art
    for ability_ref in mustered.abilities:
        if ability_ref.ability.kind != "combat_art":
            yield _make_ability_source(ability_ref)
    if art:
        yield EffectSource(
            art.label,
            art.ability_level.reminder,
            _filter_combat_effects(art.ability_level.effects),
            origin="art",
        )
    for state in fighter.states:
        yield _make_ability_source(AbilityRef(state))
    for profile in filter(None, (mustered.profile, mustered.mount)):
        effects = _filter_combat_effects(profile.effects)
        if profile.special or effects:
            yield EffectSource(SPECIAL_RULES_LABEL, " ".join(profile.special), effects)
    for applied_upgrade in mustered.upgrades:
        # The effects of other upgrades are already part of the mustered values.
        applies_in_play = any(
            effect.type in ("combat", "reminder") for effect in applied_upgrade.upgrade.effects
        )
        if applied_upgrade.applied and applies_in_play:
            yield EffectSource(
                applied_upgrade.upgrade.name,
                applied_upgrade.upgrade.effect,
                _filter_combat_effects(applied_upgrade.upgrade.effects),
            )
    for stratagem in mustered.stratagems:
        if mustered.can_lead or stratagem.type == "tribe":
            yield EffectSource(stratagem.name, stratagem.effect)


def _make_ability_source(ability_ref: AbilityRef) -> EffectSource:
    text = " ".join(ability_level.reminder for ability_level in ability_ref.described_levels)
    effects = _filter_combat_effects(
        effect for ability_level in ability_ref.granted_levels for effect in ability_level.effects
    )
    return EffectSource(ability_ref.label, text, effects, ability_ref.of)


def _filter_combat_effects(effects: Iterable[object]) -> tuple[Combat, ...]:
    return tuple(effect for effect in effects if isinstance(effect, Combat))


def has_odds(edition: Edition) -> bool:
    return COMBAT_STATS.issubset(edition.stats)


@dataclass(frozen=True)
class MainAttack:
    """The name and short PW, STK and RCH of the weapon or spell that compact displays show."""

    name: str
    values: tuple[tuple[str, str], ...]  # as (("PW", "15"), ("STK", "2"))

    @property
    def pw(self) -> str | None:
        return dict(self.values).get("PW")


def get_main_attack(mustered: Mustered) -> MainAttack | None:
    """Return the one attack to show for `mustered`, or None if it has no weapon or attack spell.

    It is the first usable weapon, or the best spell with a numeric PW if the model has no such
    weapon or its INT exceeds both its OFF and its ACC. The best spell is one without a Mana cost,
    if any, with the highest PW times STK.
    """
    weapons = [
        inventory_item
        for inventory_item in mustered.items
        if inventory_item.usable and inventory_item.item.category == "weapon"
    ]
    spells = [castable for castable in mustered.spells if parse_stat_number(castable.pw)]
    best_weapon_stat = max(
        mustered.get_numeric_stat(stat, 0) for stat in game_constants.WEAPON_STATS
    )
    if spells and (
        not weapons or mustered.get_numeric_stat(game_constants.CASTING_STAT, 0) > best_weapon_stat
    ):
        castable = max(spells, key=_get_spell_sort_key)
        return MainAttack(castable.spell.name, _get_attack_values(castable))
    return MainAttack(weapons[0].item.name, _get_attack_values(weapons[0])) if weapons else None


def _get_spell_sort_key(castable: CastableSpell) -> tuple[bool, int]:
    """Return (has no Mana cost, PW times STK) for `castable`; higher is better."""
    return not castable.spell.mana, (parse_stat_number(castable.pw) or 0) * (
        parse_stat_number(castable.stk) or 1
    )


def _get_attack_values(attack: InventoryItem | CastableSpell) -> tuple[tuple[str, str], ...]:
    """Return short (label, value) pairs for the PW, STK and RCH of `attack`, omitting empty ones.

    Text after a comma is removed. If RCH lists range bands, its value is the maximum range.
    """
    bands = _BAND_END.findall(attack.rch or "")
    values = {"PW": attack.pw, "STK": attack.stk, "RCH": bands[-1] if bands else attack.rch}
    return tuple((name, value.partition(",")[0]) for name, value in values.items() if value)
