"""Compare the closed-form odds with an enumeration of every dice outcome."""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import product

import pytest

from rules.mustering.muster import muster_profile
from rules.odds import Fighter, compute_odds, list_attacks
from rules.odds.dice import (
    AttackRoll,
    Damage,
    compute_hits,
    compute_wounds,
    get_pass_chance,
    sum_chances,
)

D20 = range(1, 21)


def to_distribution(results):
    counts = Counter(results)
    total = counts.total()
    return {result: Fraction(count, total) for result, count in counts.items()}


def iter_throws(roll):
    """Yield each equally likely throw, as (Critical Hit count, other successful faces)."""
    for dice in product(D20, repeat=roll.dice + roll.rerolls):
        spare, crits, others = list(dice[roll.dice :]), 0, []
        for die in dice[: roll.dice]:
            if die > min(roll.target, roll.top_face) and spare:
                die = spare.pop()
            if die > min(roll.target, roll.top_face):
                continue
            if die <= roll.crit_on or (die == 20 and roll.target > 20):
                crits += 1
            else:
                others.append(die)
        yield crits, tuple(sorted(others))


def count_surviving_hits(own_throw, enemy_throw):
    (crits, others), (enemy_crits, enemy_others) = own_throw, enemy_throw
    surviving_dice = [
        die for die in others if not enemy_crits and all(die > e for e in enemy_others)
    ]
    return crits, len(surviving_dice), crits + len(others)


def enumerate_confrontation(own_roll, enemy_roll):
    counts, enemy = Counter(), Counter(iter_throws(enemy_roll))
    for throw, times in Counter(iter_throws(own_roll)).items():
        for enemy_throw, enemy_times in enemy.items():
            counts[count_surviving_hits(throw, enemy_throw)] += times * enemy_times
    return to_distribution(counts)


@cache
def enumerate_wounds(critical, others, damage, hp):
    def count_wounds(*dice):
        dice = iter(dice)
        count = 0
        for armor in [damage.crit_armor] * critical + [damage.armor] * others:
            die, saves = next(dice), [next(dice) <= save for save in damage.saves]
            is_wound = (
                die > damage.resisted_on if damage.resisted_on else die <= damage.power - armor
            )
            count += is_wound and not any(saves)
        if not count:
            return 0
        count += damage.extra_wounds
        count += sum(next(dice) <= damage.power for _ in range(damage.extra_rolls))
        count += damage.extra_test is not None and next(dice) > damage.extra_test
        return hp if damage.kills else min(count, hp)

    dice_count = (critical + others) * (1 + len(damage.saves))
    dice_count += damage.extra_rolls + (damage.extra_test is not None)
    return to_distribution(count_wounds(*dice) for dice in product(D20, repeat=dice_count))


ROLLS = [
    AttackRoll(target=0, dice=2),
    AttackRoll(target=1, dice=1, crit_on=3),
    AttackRoll(target=12, dice=1),
    AttackRoll(target=16, dice=3),
    AttackRoll(target=20, dice=2),
    AttackRoll(target=21, dice=2),
    AttackRoll(target=17, dice=2, crit_on=3, rerolls=1),
    AttackRoll(target=9, dice=1, rerolls=2),
    AttackRoll(target=13, dice=2, crit_on=20),
    AttackRoll(target=22, dice=2, top_face=16),
]


@pytest.mark.parametrize("own_roll", ROLLS)
def test_a_confrontation(own_roll):
    for enemy_roll in (roll for roll in ROLLS if own_roll.dice + roll.dice <= 4):
        assert compute_hits(own_roll, against=enemy_roll) == enumerate_confrontation(
            own_roll, enemy_roll
        )


@pytest.mark.parametrize("roll", ROLLS)
@pytest.mark.parametrize("agility", [0, 11, 25])
def test_a_dodge_negates_all_but_critical_hits(roll, agility):
    expected = sum_chances(
        ((crits, 0 if die <= agility else len(others), crits + len(others)), p / 20)
        for (crits, others), p in to_distribution(iter_throws(roll)).items()
        for die in D20
    )
    assert compute_hits(roll, dodge=get_pass_chance(agility)) == expected


def test_a_lost_die_is_lost_on_both_sides_of_a_confrontation():
    reduced_roll, enemy = (
        AttackRoll(target=14, dice=2, die_loss_probability=Fraction(2, 5)),
        AttackRoll(target=10, dice=2),
    )
    weighted_rolls = [
        (AttackRoll(target=14, dice=2), Fraction(3, 5)),
        (AttackRoll(target=14, dice=1), Fraction(2, 5)),
    ]
    assert compute_hits(reduced_roll, against=enemy) == sum_chances(
        (result, p * q)
        for roll, p in weighted_rolls
        for result, q in enumerate_confrontation(roll, enemy).items()
    )
    assert compute_hits(enemy, against=reduced_roll) == sum_chances(
        (result, p * q)
        for roll, p in weighted_rolls
        for result, q in enumerate_confrontation(enemy, roll).items()
    )


@pytest.mark.parametrize(
    ("critical", "others", "damage", "hp"),
    [
        (0, 0, Damage(power=13, extra_wounds=1), 3),
        (1, 2, Damage(power=13, armor=5), 2),
        (1, 1, Damage(power=8, armor=10), 4),
        (1, 1, Damage(power=24, armor=6, crit_armor=4), 4),
        (1, 1, Damage(power=15, armor=3, saves=(14,), extra_wounds=1), 6),
        (0, 1, Damage(power=12, armor=2, extra_rolls=2), 2),
        (1, 1, Damage(power=13, armor=4, extra_test=12), 5),
        (1, 1, Damage(power=8, armor=6, resisted_on=13), 3),
        (0, 2, Damage(power=8, armor=1, kills=True), 7),
    ],
)
def test_damage(critical, others, damage, hp):
    assert compute_wounds(critical, others, damage, hp) == enumerate_wounds(
        critical, others, damage, hp
    )


def test_a_whole_exchange_from_the_cards(catalogue):
    def make_fighter(profile):
        mustered = muster_profile(profile, catalogue)
        return Fighter(mustered=mustered, attack=list_attacks(mustered)[0])

    def enumerate_exchange_wounds(own_roll, enemy_roll, damage, hp):
        return sum_chances(
            (count, p * q)
            for (crits, others, _), p in enumerate_confrontation(own_roll, enemy_roll).items()
            for count, q in enumerate_wounds(crits, others, damage, hp).items()
        )

    # Spear: STA 2 + Armsmaster, OFF 16 - 3 for the Shield, PW 13 against ARM 6 and HP 2.
    spear, spear_damage = AttackRoll(target=13, dice=3), Damage(power=13, armor=6)
    # Small Bludgeon: 1 + Sentinel, DEF 16, PW 15 against ARM 5 halved up, and HP 3.
    bludgeon, bludgeon_damage = AttackRoll(target=16, dice=2), Damage(power=15, armor=3)
    result = compute_odds(
        make_fighter("clan-champion"), make_fighter("citadel-guard"), "attack", catalogue
    )
    assert result.defender.wounds == enumerate_exchange_wounds(spear, bludgeon, spear_damage, 2)
    assert result.attacker.wounds == enumerate_exchange_wounds(bludgeon, spear, bludgeon_damage, 3)
