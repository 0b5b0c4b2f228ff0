"""Exact d20 probability distributions: from an attack roll to Hits, and from Hits to Wounds."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from math import comb, prod
from typing import NamedTuple, TypeVar

FACES = 20
# Far above any printed card. It bounds the computation that a homebrew card can cause.
MAX_DICE = 12

Distribution = Mapping[int, Fraction]
_Result = TypeVar("_Result", bound=Hashable)


# In a Confrontation a success ranks as its face, and a Critical Hit above every face.
CRITICAL_RANK = FACES + 1


class TooManyDiceError(ValueError):
    def __init__(self, dice: int) -> None:
        super().__init__(f"That is {dice} dice in one roll, and the odds stop at {MAX_DICE}.")


def get_pass_chance(target: int) -> Fraction:
    """Return the probability that one d20 rolls at most `target`."""
    return Fraction(min(max(target, 0), FACES), FACES)


def compute_halved(value: int, times: int = 1) -> int:
    for _ in range(times):
        value = (value + 1) // 2
    return value


def sum_chances(chances: Iterable[tuple[_Result, Fraction]]) -> dict[_Result, Fraction]:
    """Return the total probability of each result in the (result, probability) pairs `chances`.

    Results with a probability of 0 are omitted.
    """
    total: dict[_Result, Fraction] = {}
    for result, chance in chances:
        if chance:
            total[result] = total[result] + chance if result in total else chance
    return total


@lru_cache(maxsize=2048)
def compute_binomial(dice_count: int, chance: Fraction) -> Distribution:
    """Return the probability of each number of successes among `dice_count` dice.

    Each die succeeds with probability `chance`. Impossible counts are omitted. Raise
    `TooManyDiceError` if `dice_count` exceeds `MAX_DICE`.
    """
    if dice_count > MAX_DICE:
        raise TooManyDiceError(dice_count)
    return sum_chances(
        (count, comb(dice_count, count) * chance**count * (1 - chance) ** (dice_count - count))
        for count in range(dice_count + 1)
    )


def add_distributions(first: Distribution, second: Distribution) -> Distribution:
    return sum_chances((a + b, p * q) for a, p in first.items() for b, q in second.items())


@dataclass(frozen=True, kw_only=True)
class AttackRoll:
    target: int
    dice: int
    crit_on: int = 1  # faces up to this are Critical Hits
    rerolls: int = 0  # of failed dice, each once
    automatic_hit_count: int = 0  # not rolled, and outside the Confrontation
    die_loss_probability: Fraction = Fraction(0)  # the chance of rolling one die fewer
    top_face: int = FACES  # higher faces hit an ally instead

    @cached_property
    def ranks(self) -> tuple[int, ...]:
        """The rank of each d20 face that succeeds: those up to both `target` and `top_face`.

        Ranks are compared with those of the enemy's opposing roll. The rank is the face's number,
        or `CRITICAL_RANK`, above all faces, for a Critical Hit: a face up to `crit_on`, or a 20 if
        `target` exceeds 20.
        """
        return tuple(
            CRITICAL_RANK if face <= self.crit_on or face == FACES < self.target else face
            for face in range(1, min(self.target, self.top_face) + 1)
        )

    @cached_property
    def successes(self) -> Distribution:
        chance = Fraction(len(self.ranks), FACES)
        return sum_chances(
            (first + second, p * q * r)
            for lost, p in compute_binomial(min(self.dice, 1), self.die_loss_probability).items()
            for first, q in compute_binomial(self.dice - lost, chance).items()
            for second, r in compute_binomial(
                min(self.rerolls, self.dice - lost - first), chance
            ).items()
        )

    @cached_property
    def best_rank(self) -> Distribution:
        """The distribution of the highest rank (see `ranks`) among the dice; 0 if none succeeds."""

        def get_cumulative_chance(rank: int) -> Fraction:
            single_die_chance = Fraction(
                sum(other <= rank for other in self.ranks), len(self.ranks) or 1
            )
            return sum(
                (p * single_die_chance**count for count, p in self.successes.items()), Fraction(0)
            )

        distribution = sum_chances(
            (rank, get_cumulative_chance(rank) - get_cumulative_chance(rank - 1))
            for rank in set(self.ranks)
        )
        return sum_chances([(0, get_cumulative_chance(0)), *distribution.items()])


class HitCounts(NamedTuple):
    critical: int
    normal: int
    successes: int  # cancelled or not


def compute_hits(
    roll: AttackRoll, *, against: AttackRoll | None = None, dodge: Fraction = Fraction(0)
) -> dict[HitCounts, Fraction]:
    """Return the probability of each combination of Critical and normal Hits that `roll` scores.

    `against` is the enemy's opposing attack roll: a normal success hits only if it outranks the
    enemy's best die. `dodge` is the probability that the enemy dodges all normal Hits. Nothing
    cancels a Critical Hit.
    """
    faces = [rank for rank in roll.ranks if rank != CRITICAL_RANK]
    crit_chance = Fraction(len(roll.ranks) - len(faces), len(roll.ranks) or 1)
    # Given the enemy's best rank, each normal success survives with the same probability.
    survival_chances = sum_chances(
        (Fraction(sum(face > best for face in faces), len(faces) or 1), p)
        for best, p in (against.best_rank if against else {0: Fraction(1)}).items()
    )
    survivors_by_count = [
        sum_chances(
            (count, p * q)
            for chance, p in survival_chances.items()
            for count, q in compute_binomial(normal, chance).items()
        )
        for normal in range(max(roll.successes) + 1)
    ]
    return sum_chances(
        (
            HitCounts(critical, 0 if dodged else normal + roll.automatic_hit_count, successes),
            p * q * r * s,
        )
        for successes, p in roll.successes.items()
        for critical, q in compute_binomial(successes, crit_chance).items()
        for normal, r in survivors_by_count[successes - critical].items()
        for dodged, s in compute_binomial(1, dodge).items()
    )


@dataclass(frozen=True, kw_only=True)
class Damage:
    power: int
    armor: int = 0
    crit_armor: int = 0
    resisted_on: int | None = None  # the target's roll that replaces the Damage roll
    outright: int = 0  # Wounds for each Hit, with no roll at all
    saves: tuple[int, ...] = ()  # the target's rolls against each Wound
    # These apply once, if at least one Wound is not saved:
    extra_wounds: int = 0
    extra_rolls: int = 0  # Damage rolls against ARM 0
    extra_test: int | None = None  # the target's roll to avoid one more Wound
    kills: bool = False

    @property
    def wounds_on(self) -> int:
        return min(max(self.power - self.armor, 0), FACES)

    @property
    def crit_wounds_on(self) -> int:
        return min(max(self.power - self.crit_armor, 0), FACES)


def compute_wounds(critical: int, normal: int, damage: Damage, hp: int) -> Distribution:
    """Return the probability of each number of Wounds from `critical` and `normal` Hits.

    `hp` is the target's remaining hit points, and caps the number. If the Hits cause at least one
    Wound, add those from `damage.extra_wounds`, `extra_rolls` and `extra_test` once, not per Hit;
    if `damage.kills`, the number is then `hp`.
    """
    initial_wounds = _compute_initial_wounds(critical, normal, damage)
    extra_wounds = add_distributions(
        {damage.extra_wounds: Fraction(1)},
        compute_binomial(damage.extra_rolls, get_pass_chance(damage.power)),
    )
    if damage.extra_test is not None:
        extra_wounds = add_distributions(
            extra_wounds, compute_binomial(1, 1 - get_pass_chance(damage.extra_test))
        )
    if damage.kills:
        extra_wounds = {hp: Fraction(1)}
    return sum_chances(
        (min(count + extra, hp) if count else 0, p * q)
        for count, p in initial_wounds.items()
        for extra, q in extra_wounds.items()
    )


def _compute_initial_wounds(critical: int, normal: int, damage: Damage) -> Distribution:
    if damage.outright:
        return {(critical + normal) * damage.outright: Fraction(1)}
    unsaved_chance = prod((1 - get_pass_chance(save) for save in damage.saves), start=Fraction(1))
    if damage.resisted_on is not None:
        return compute_binomial(
            critical + normal, (1 - get_pass_chance(damage.resisted_on)) * unsaved_chance
        )
    return add_distributions(
        compute_binomial(critical, get_pass_chance(damage.crit_wounds_on) * unsaved_chance),
        compute_binomial(normal, get_pass_chance(damage.wounds_on) * unsaved_chance),
    )
