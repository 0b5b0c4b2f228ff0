"""Estimate what an upgrade does for one model, to rank upgrades and to omit useless ones."""

import textwrap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, cast, get_args

from rules import effects as fx
from rules.catalogue import Catalogue
from rules.game.constants import CASTING_STAT
from rules.messages import MessageContent, make_name_list, make_rules_message
from rules.mustering.muster import Loadout, muster_model, muster_profile
from rules.mustering.types import Mustered
from rules.odds.dice import TooManyDiceError
from rules.odds.exchange import compute_odds
from rules.odds.fighter import Attack, Fighter, Reaction, can_fight, has_odds, list_attacks
from rules.records import AbilityRef, Upgrade

# A score is in percentage points of a chance to wound. These price what the odds do not cover.
NEW_SPELL_SCORE = 10
CASTING_SCORE = 5
UTILITY_SCORE = 2  # also the minimum for an upgrade to be suggested
MAX_REASON_LENGTH = 70  # characters of an upgrade's own text

# Stats that the odds cover. An increase of any other, such as SPD, is always useful.
_ROLLED_STATS = frozenset({"OFF", "DEF", "ACC", "AG", "T", "ARM", CASTING_STAT})
_MISSILE_STATS = ("ACC",)
_ATTACK_RULES = frozenset(get_args(fx.AttackRule))
# Effects whose use shows in a comparison of the two cards, or that change only a price.
_COMPARED_EFFECTS = (fx.ChangeStat, fx.Grant, fx.AddItem, fx.SwapWeapon, fx.TradeIn, fx.Discount)


@dataclass(frozen=True)
class Benefit:
    score: int  # higher is better
    reason: MessageContent


class _Percentages(NamedTuple):
    """A model's chances in one exchange with the reference enemy."""

    melee: int  # to wound, with its best melee attack
    ranged: int  # to wound, with its best ranged attack that is not thrown
    wounded: int  # to be wounded, with its best Reaction


@lru_cache(maxsize=8192)
def assess_upgrade(
    loadout: Loadout, upgrade: Upgrade, choices: tuple[str, ...], catalogue: Catalogue
) -> Benefit | None:
    """Return what `upgrade` with `choices` does for `loadout`, or None if it is of no use.

    `loadout` has no upgrades, which keeps the cache small. So an upgrade that applies only with
    another one, or that still needs its choice, gets a fixed score. Legality is not checked.
    """
    before = muster_model(loadout, catalogue)
    after = muster_model(loadout.add_upgrade(upgrade.id, choices), catalogue)
    applied_upgrade = after.upgrades[0]
    if applied_upgrade.decision and applied_upgrade.decision.state == "missing":
        return Benefit(NEW_SPELL_SCORE, _summarize_effect(before, after, upgrade))
    if applied_upgrade.unmet_requirement or applied_upgrade.no_effect_reason:
        return Benefit(UTILITY_SCORE, _summarize_effect(before, after, upgrade))
    benefits = list(_iter_benefits(before, after, upgrade, catalogue))
    if not benefits:
        return None
    main_benefit = max(benefits, key=lambda benefit: benefit.score)
    score = sum(benefit.score for benefit in benefits)
    return Benefit(score, main_benefit.reason) if score >= UTILITY_SCORE else None


def _iter_benefits(
    before: Mustered, after: Mustered, upgrade: Upgrade, catalogue: Catalogue
) -> Iterator[Benefit]:
    """Yield each gain, and each loss with a negative score, of changing `before` to `after`."""
    known_spells = {castable.spell for castable in before.spells}
    new_spell_names = [
        entry.spell.name for entry in after.spells if entry.spell not in known_spells
    ]
    if new_spell_names:
        spells = make_name_list(new_spell_names, "and")
        yield Benefit(NEW_SPELL_SCORE, make_rules_message("benefit-spells", spells=spells))
        return
    if not (get_reference_enemy(catalogue) and can_fight(before)):
        yield Benefit(UTILITY_SCORE, _summarize_effect(before, after, upgrade))
        return
    raised_stats = set(_compute_stat_gains(before, after))
    new_abilities = [ability for ability in after.abilities if ability not in before.abilities]
    has_new_attack = list_attacks(after) != list_attacks(before)
    if raised_stats or has_new_attack or any(map(_list_combat_effects, new_abilities)):
        with suppress(TooManyDiceError):
            yield from _compare_percentages(
                _compute_percentages(before, catalogue), _compute_percentages(after, catalogue)
            )
    if CASTING_STAT in raised_stats and after.spells:
        value = after.get_numeric_stat(CASTING_STAT, 0)
        reason = make_rules_message("benefit-casting", stat=CASTING_STAT, value=value)
        yield Benefit(CASTING_SCORE, reason)
    has_other_use = (
        raised_stats - _ROLLED_STATS
        or any(_can_use_ability(after, ability) for ability in new_abilities)
        or (after.items != before.items and not has_new_attack)
        or not all(isinstance(effect, _COMPARED_EFFECTS) for effect in upgrade.effects)
        or not upgrade.effects
    )
    if has_other_use:
        yield Benefit(UTILITY_SCORE, _summarize_effect(before, after, upgrade))


def _compute_stat_gains(before: Mustered, after: Mustered) -> dict[str, int]:
    return {
        stat: gain
        for stat in after.stats
        if (gain := after.get_numeric_stat(stat, 0) - before.get_numeric_stat(stat, 0)) > 0
    }


def _summarize_effect(before: Mustered, after: Mustered, upgrade: Upgrade) -> MessageContent:
    """Return the text of `upgrade` if short, else the names of what it grants, else its start."""
    names = [f"+{gain} {stat}" for stat, gain in _compute_stat_gains(before, after).items()]
    names += [ability.label for ability in after.abilities if ability not in before.abilities]
    names += [effect.name for effect in upgrade.effects if isinstance(effect, fx.AddStratagem)]
    if names and len(upgrade.effect) > MAX_REASON_LENGTH:
        return make_rules_message("benefit-gains", names=make_name_list(names, "and"))
    return textwrap.shorten(upgrade.effect, MAX_REASON_LENGTH, placeholder="…")


def _compare_percentages(before: _Percentages, after: _Percentages) -> Iterator[Benefit]:
    best_before = max(before.melee, before.ranged)
    for code, old, new in (
        ("benefit-melee", before.melee, after.melee),
        ("benefit-ranged", before.ranged, after.ranged),
    ):
        # A kind of attack counts only for as much as it exceeds half of the model's best one.
        threshold = best_before // 2
        if gain := max(new, threshold) - max(old, threshold):
            yield Benefit(gain, make_rules_message(code, before=old, after=new))
    if gain := before.wounded - after.wounded:
        reason = make_rules_message("benefit-defence", before=before.wounded, after=after.wounded)
        yield Benefit(gain, reason)


def _list_combat_effects(ability: AbilityRef) -> list[fx.Combat]:
    """Return the combat effects of all levels, since a low level may have only a reminder."""
    return [
        effect
        for level in ability.ability.levels
        for effect in level.effects
        if isinstance(effect, fx.Combat)
    ]


def _can_use_ability(model: Mustered, ability: AbilityRef) -> bool:
    """Return False if `ability` modifies attacks, but none that `model` has without throwing."""
    attack_effects = [
        effect
        for effect in _list_combat_effects(ability)
        if effect.rule in _ATTACK_RULES or effect.stats == _MISSILE_STATS
    ]
    return not attack_effects or any(
        _modifies_attack(effect, attack)
        for effect in attack_effects
        for attack in _list_main_attacks(model)
    )


def _modifies_attack(effect: fx.Combat, attack: Attack) -> bool:
    if effect.stats == _MISSILE_STATS or effect.attack == ("ranged",):
        return attack.ranged and not attack.is_spell
    return attack.tags.issuperset(effect.attack) and attack.tags.isdisjoint(effect.unless)


def _list_main_attacks(model: Mustered) -> list[Attack]:
    return [attack for attack in list_attacks(model) if attack.mode != "thrown"]


@lru_cache(maxsize=16)
def get_reference_enemy(catalogue: Catalogue) -> Fighter | None:
    """Return the model of median cost among those whose first attack is a melee weapon's.

    Return None if the edition has no such model, or lacks the stats that the odds need.
    """
    fighters = []
    for profile in sorted(catalogue.profiles.values(), key=lambda profile: profile.cost or 0):
        if profile.kind == "model" and has_odds(catalogue.edition):
            model = muster_profile(profile.id, catalogue)
            attacks = list_attacks(model)
            if can_fight(model) and attacks and not (attacks[0].ranged or attacks[0].is_spell):
                fighters.append(Fighter(mustered=model, attack=attacks[0]))
    return fighters[len(fighters) // 2] if fighters else None


@lru_cache(maxsize=256)
def _compute_percentages(model: Mustered, catalogue: Catalogue) -> _Percentages:
    enemy = cast(Fighter, get_reference_enemy(catalogue))

    def compute_wound_chance(attacker: Fighter, defender: Fighter, reaction: Reaction) -> Fraction:
        return compute_odds(attacker, defender, reaction, catalogue).defender.wounded_chance

    chances = {
        attack: compute_wound_chance(Fighter(mustered=model, attack=attack), enemy, "dodge")
        for attack in _list_main_attacks(model)
    }
    melee_attacks = [attack for attack in chances if not attack.ranged]
    best_melee = max(melee_attacks, key=chances.__getitem__, default=None)
    defender = Fighter(mustered=model, attack=best_melee)
    reactions: tuple[Reaction, ...] = ("dodge", "attack") if best_melee else ("dodge",)
    wounded_chance = min(compute_wound_chance(enemy, defender, reaction) for reaction in reactions)
    ranged_chance = max((chances[attack] for attack in chances if attack.ranged), default=0)
    return _Percentages(
        melee=round(100 * chances[best_melee]) if best_melee else 0,
        ranged=round(100 * ranged_chance),
        wounded=round(100 * wounded_chance),
    )
