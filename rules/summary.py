"""Summarize a model's card for a list: its role, its main attack and the stats of that role."""

from dataclasses import dataclass
from functools import lru_cache
from statistics import median
from typing import Literal

from rules.catalogue import Catalogue
from rules.game.constants import CASTING_STAT
from rules.mustering.types import Mustered
from rules.odds.fighter import (
    Attack,
    MainAttack,
    get_main_attack,
    has_odds,
    list_attacks,
    parse_stat_number,
)
from rules.records import Item, Stat

Role = Literal["melee", "ranged", "caster", "guard", "fast", "rider"]
CombatTag = Literal["melee", "ranged", "magic"]

KEY_STAT_COUNT = 3
STATS_BY_ROLE: dict[Role, tuple[str, ...]] = {
    "melee": ("OFF", "ARM", "HP"),
    "ranged": ("ACC", "SPD", "HP"),
    "caster": ("INT", "AG", "HP"),
    "guard": ("DEF", "ARM", "HP"),
    "fast": ("OFF", "AG", "SPD"),
    "rider": ("OFF", "SPD", "HP"),
}


@dataclass(frozen=True)
class ModelSummary:
    role: Role | None  # None for a mount, and in an edition without the combat stats
    attack: MainAttack | None
    attack_range: int | None  # in inches, if `attack` is ranged and has a numeric RCH
    key_stats: tuple[tuple[str, Stat], ...]
    tags: tuple[CombatTag, ...]


def summarize_model(card: Mustered, catalogue: Catalogue) -> ModelSummary:
    """Return the summary of `card`.

    If its role has fewer than `KEY_STAT_COUNT` of the edition's stats, the card's first stats fill
    the rest.
    """
    attacks, main_attack = list_attacks(card), get_main_attack(card)
    missiles = [attack for attack in attacks if attack.ranged and not attack.is_spell]
    role = _infer_role(card, bool(missiles), catalogue)
    if role == "ranged" and not _is_only_ranged(main_attack, attacks):
        main_attack = MainAttack(missiles[0].source.name, (("PW", str(missiles[0].power)),))
    is_main_ranged = _is_only_ranged(main_attack, attacks)
    conditions_by_tag: dict[CombatTag, bool] = {
        "melee": main_attack is not None and not is_main_ranged,
        "ranged": role == "ranged" or any(_is_ranged_option(attack, role) for attack in attacks),
        "magic": bool(card.spellcrafts),
    }
    stat_names = dict.fromkeys([*(STATS_BY_ROLE[role] if role else ()), *card.stats])
    key_stats = [
        (name, card.stats[name]) for name in stat_names if card.stats.get(name) is not None
    ]
    reach = dict(main_attack.values).get("RCH", "") if main_attack and is_main_ranged else ""
    return ModelSummary(
        role=role,
        attack=main_attack,
        attack_range=parse_stat_number(reach),
        key_stats=tuple(key_stats[:KEY_STAT_COUNT]),
        tags=tuple(tag for tag, applies in conditions_by_tag.items() if applies),
    )


def _is_only_ranged(main_attack: MainAttack | None, attacks: tuple[Attack, ...]) -> bool:
    name = main_attack.name if main_attack else None
    return {attack.ranged for attack in attacks if attack.source.name == name} == {True}


def _is_ranged_option(attack: Attack, role: Role | None) -> bool:
    """Return whether `attack` is a ranged weapon or a caster's ranged spell, not a thrown item."""
    if isinstance(attack.source, Item):
        return attack.source.category == "weapon" and "ranged" in (attack.source.type or "")
    return attack.ranged and role == "caster"


def _infer_role(card: Mustered, has_missile: bool, catalogue: Catalogue) -> Role | None:
    """Return the role that the highest of the card's rolled stats suggests."""
    if card.profile.kind == "mount" or not has_odds(catalogue.edition):
        return None
    offense, defense, accuracy, agility, speed, intellect = (
        card.get_numeric_stat(name, 0) for name in ("OFF", "DEF", "ACC", "AG", "SPD", CASTING_STAT)
    )
    has_weapon = any(entry.item.category == "weapon" for entry in card.items)
    if card.profile.mount:
        return "rider"
    if card.spellcrafts and (not has_weapon or intellect > max(offense, accuracy)):
        return "caster"
    if has_missile and accuracy >= offense:
        return "ranged"
    if defense > offense:
        return "guard"
    if speed > _compute_median_speed(catalogue) and agility > defense:
        return "fast"
    return "melee"


@lru_cache(maxsize=16)
def _compute_median_speed(catalogue: Catalogue) -> float:
    speeds = (profile.stats.get("SPD") for profile in catalogue.profiles.values())
    return median([speed for speed in speeds if isinstance(speed, int)] or [0])
