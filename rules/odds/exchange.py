"""Compute the rolls, Damage and odds of one attack and the Reaction to it."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from rules.catalogue import Catalogue
from rules.effects import CombatRule
from rules.odds.dice import (
    FACES,
    AttackRoll,
    Damage,
    Distribution,
    compute_halved,
    compute_hits,
    compute_wounds,
    get_pass_chance,
    sum_chances,
)
from rules.odds.fighter import Attack, Fighter, Reaction
from rules.odds.modifiers import Combatant, ModifierReport, build_modifier_report

FRIENDLY_FIRE_PENALTY = 4
FRIENDLY_FIRE_MAX_FACE = 16
MAX_COVER_SIZE = "L"


class Dodge(NamedTuple):
    stat: str
    target: int


def _make_attack_roll(combatant: Combatant, attack: Attack) -> tuple[str, AttackRoll]:
    """Return the name of the stat that `combatant` rolls for `attack`, and the modified roll.

    If several stats are allowed, use the one with the highest modified value.
    """
    enemy = combatant.enemy
    is_blind = bool(combatant.use_modifiers("cast-blind")) or not combatant.has_los
    ally_count = _count_obstructing_allies(combatant, attack)
    flat_modifier = (
        combatant.fighter.roll
        + attack.modifier
        + combatant.sum_modifiers("roll")
        + enemy.sum_modifiers("enemy-roll")
    )
    flat_modifier -= FRIENDLY_FIRE_PENALTY * ally_count + (
        _get_cover_penalty(combatant) if attack.ranged and not is_blind else 0
    )
    halvings = is_blind and not combatant.use_modifiers("clairvoyant")
    targets = {
        stat: combatant.compute_stat(stat, flat_modifier, halvings)
        for stat in _list_attack_stats(combatant, attack)
    }
    stat = max(targets, key=targets.__getitem__)

    strikes = _count_strikes(combatant, attack)
    automatic_hit_count = min(strikes, combatant.get_max_modifier("sure-hit"))
    return stat, AttackRoll(
        target=targets[stat],
        dice=strikes - automatic_hit_count,
        crit_on=max(1, combatant.get_max_modifier("crit-range")),
        rerolls=strikes
        if combatant.use_modifiers("reroll-all")
        else max(0, combatant.sum_modifiers("reroll")),
        automatic_hit_count=automatic_hit_count,
        die_loss_probability=_get_die_loss_chance(combatant) if strikes > 1 else Fraction(0),
        top_face=FRIENDLY_FIRE_MAX_FACE if ally_count else FACES,
    )


def _make_dodge_roll(combatant: Combatant) -> Dodge:
    stat = next(
        (modifier.effect.stats[0] for modifier in combatant.enemy.use_modifiers("mind")), "AG"
    )
    halvings = not combatant.has_los and not combatant.use_modifiers("blind-dodge")
    return Dodge(stat, combatant.compute_stat(stat, combatant.fighter.roll, halvings))


def _list_attack_stats(combatant: Combatant, attack: Attack) -> list[str]:
    if attack.is_spell:
        return [
            stat
            for modifier in combatant.use_modifiers("cast-with")
            for stat in modifier.effect.stats
        ] or ["INT"]
    if attack.ranged:
        return ["ACC"]
    return ["OFF" if combatant.active else "DEF"]


def _count_strikes(combatant: Combatant, attack: Attack) -> int:
    if combatant.active != bool(combatant.use_modifiers("swap-strikes")):
        strikes = attack.strikes + combatant.get_stat_change(attack.strikes_stat)
    else:
        strikes = attack.reactive_strikes
    strikes += (
        combatant.fighter.strikes
        + combatant.sum_modifiers("strikes")
        + combatant.enemy.sum_modifiers("enemy-strikes")
    )
    caps = [modifier.by for modifier in combatant.use_modifiers("max-strikes")]
    if attack.mode == "thrown":
        caps.append(attack.strikes)  # it cannot throw more than it carries
    return max(1, min([strikes, *caps]))


def _get_die_loss_chance(combatant: Combatant) -> Fraction:
    test_targets = (
        combatant.compute_stat(modifier.effect.stats[0])
        for modifier in combatant.enemy.use_modifiers("enemy-strikes-test")
    )
    return 1 - get_pass_chance(min(test_targets, default=FACES))


def _get_cover_penalty(combatant: Combatant) -> int:
    enemy = combatant.enemy
    if combatant.use_modifiers("ignore-cover"):
        return 0
    scenery = enemy.fighter.cover if enemy.is_within_size(MAX_COVER_SIZE) else 0
    return max(scenery, enemy.get_max_modifier("cover"))


def _count_obstructing_allies(combatant: Combatant, attack: Attack) -> int:
    ally_count = combatant.fighter.allies_in_the_way
    is_aimed = attack.ranged and "aoe" not in (attack.source.rch or "").lower()
    return (
        ally_count
        if ally_count and is_aimed and not combatant.use_modifiers("ignore-allies")
        else 0
    )


def _compute_damage(combatant: Combatant, attack: Attack, successes: int = 0) -> Damage | None:
    """Return the Damage of `attack` on `combatant.enemy`, or None if that enemy is immune.

    `successes` is the number of successful attack dice; some effects require a minimum.
    """
    enemy = combatant.enemy
    if enemy.use_modifiers("immune"):
        return None

    def list_test_targets(rule: CombatRule, owner: Combatant = combatant) -> list[int]:
        return [
            enemy.compute_stat(modifier.effect.stats[0])
            for modifier in owner.use_modifiers(rule, successes=successes)
        ]

    outright = combatant.get_max_modifier("outright", successes)
    resisted_on = None if outright else min(list_test_targets("mind"), default=None)
    has_damage_roll = not outright and resisted_on is None
    armor, crit_armor = _compute_armor(combatant, successes) if has_damage_roll else (0, 0)
    power = attack.power + combatant.get_stat_change(attack.power_stat)
    power += combatant.fighter.power + combatant.sum_modifiers("power", successes=successes)
    return Damage(
        power=compute_halved(max(0, power), len(enemy.use_modifiers("halve-power"))),
        armor=armor,
        crit_armor=crit_armor,
        resisted_on=resisted_on,
        outright=outright,
        saves=()
        if outright
        else (
            *list_test_targets("blunt"),
            *(list_test_targets("save", enemy) if has_damage_roll else ()),
        ),
        extra_wounds=combatant.get_max_modifier("extra-wound", successes),
        extra_rolls=combatant.get_max_modifier("extra-rolls", successes),
        extra_test=min(list_test_targets("extra-test"), default=None),
        kills=bool(combatant.use_modifiers("kill", successes=successes)),
    )


def _compute_armor(combatant: Combatant, successes: int) -> tuple[int, int]:
    """Return the ARM of `combatant.enemy` against (a normal Hit, a Critical Hit).

    `successes` is the number of successful attack dice; some effects require a minimum.
    """
    enemy = combatant.enemy
    if combatant.use_modifiers("ignore-armor", successes=successes):
        return 0, 0
    flat_modifier = enemy.fighter.armor + enemy.sum_modifiers("armor")
    ward = 0
    for modifier in enemy.use_modifiers("ward"):
        headroom = (
            modifier.by
            if modifier.effect.cap is None
            else modifier.effect.cap - enemy.compute_stat("ARM", flat_modifier)
        )
        ward = max(ward, min(modifier.by, headroom))
    is_halved = bool(combatant.use_modifiers("halve-armor", successes=successes))
    armor = enemy.compute_stat("ARM", flat_modifier + ward, is_halved)
    return armor, compute_halved(ward, is_halved)


@dataclass(frozen=True)
class Strike:
    """The attack roll and Damage of one combatant."""

    attack: Attack
    stat: str
    roll: AttackRoll
    damage: Damage | None  # None if the enemy is immune


@dataclass(frozen=True, kw_only=True)
class CombatantOutcome:
    """What one combatant rolls, and the distribution of the Wounds that it suffers."""

    strike: Strike | None
    dodge: Dodge | None
    hp: int
    wounds: Distribution
    modifier_report: ModifierReport

    @property
    def wounded_chance(self) -> Fraction:
        return 1 - self.wounds.get(0, Fraction(0))

    @property
    def incapacitated_chance(self) -> Fraction:
        return self.wounds.get(self.hp, Fraction(0))

    @property
    def average_wounds(self) -> Fraction:
        return sum((count * chance for count, chance in self.wounds.items()), Fraction(0))


@dataclass(frozen=True)
class Odds:
    attacker: CombatantOutcome
    defender: CombatantOutcome
    confrontation: bool
    no_los: bool = False  # the defender lacked LoS for its attack, so it did not react


def compute_odds(
    attacker: Fighter,
    defender: Fighter,
    reaction: Reaction,
    catalogue: Catalogue,
    *,
    from_behind: bool = False,
) -> Odds:
    """Return the Wounds that each model may suffer when `attacker` attacks `defender`.

    The result has both models' rolls and Wound probabilities. `reaction` is the defender's
    response: "attack", "dodge" or "nothing". If `from_behind`, the defender faces away, and so
    normally lacks line of sight. If that prevents its attack, compute the odds for "nothing" and
    set `no_los`. Raise `TooManyDiceError` if a roll has more than `MAX_DICE` dice.
    """
    is_counterattack = reaction == "attack"
    active = Combatant(attacker, catalogue, active=True, is_attacking=True, is_facing_away=False)
    reactive = Combatant(
        defender, catalogue, active=False, is_attacking=is_counterattack, is_facing_away=from_behind
    )
    active.enemy, reactive.enemy = reactive, active
    if active.attack and reactive.attack and not reactive.may_attack:
        odds_without_reaction = compute_odds(
            attacker, defender, "nothing", catalogue, from_behind=from_behind
        )
        return replace(odds_without_reaction, no_los=True)

    attacker_strike, defender_strike = _make_strike(active), _make_strike(reactive)
    dodge = _make_dodge_roll(reactive) if reaction == "dodge" else None
    is_confrontation = bool(attacker_strike and defender_strike) and not (
        active.use_modifiers("unopposed") or reactive.use_modifiers("unopposed")
    )
    defender_wounds = _compute_strike_wounds(
        active, attacker_strike, defender_strike if is_confrontation else None, dodge
    )
    attacker_wounds = _compute_strike_wounds(
        reactive, defender_strike, attacker_strike if is_confrontation else None, None
    )
    return Odds(
        CombatantOutcome(
            strike=attacker_strike,
            dodge=None,
            hp=attacker.hp,
            wounds=attacker_wounds,
            modifier_report=build_modifier_report(active),
        ),
        CombatantOutcome(
            strike=defender_strike,
            dodge=dodge,
            hp=defender.hp,
            wounds=defender_wounds,
            modifier_report=build_modifier_report(reactive),
        ),
        is_confrontation,
    )


def _make_strike(combatant: Combatant) -> Strike | None:
    if combatant.attack is None:
        return None
    return Strike(
        combatant.attack,
        *_make_attack_roll(combatant, combatant.attack),
        _compute_damage(combatant, combatant.attack),
    )


def _compute_strike_wounds(
    combatant: Combatant, strike: Strike | None, opposing_strike: Strike | None, dodge: Dodge | None
) -> Distribution:
    if strike is None:
        return {0: Fraction(1)}
    hit_distribution = compute_hits(
        strike.roll,
        against=opposing_strike.roll if opposing_strike else None,
        dodge=get_pass_chance(dodge.target if dodge else 0),
    )
    damages = {
        count: _compute_damage(combatant, strike.attack, count) for count in strike.roll.successes
    }

    @cache
    def get_wounds(critical: int, normal: int, damage: Damage | None) -> Distribution:
        return (
            compute_wounds(critical, normal, damage, combatant.enemy.fighter.hp)
            if damage
            else {0: Fraction(1)}
        )

    distribution = sum_chances(
        (count, p * q)
        for hits, p in hit_distribution.items()
        for count, q in get_wounds(hits.critical, hits.normal, damages[hits.successes]).items()
    )
    return dict(sorted(distribution.items()))
