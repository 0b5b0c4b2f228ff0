"""Roll a field card's set-up dice deterministically from a seed.

A field card is a reference card for a game table, and may require dice rolls before the game.
Printed sheets describe this algorithm, so it must never change.
"""

import hashlib
from dataclasses import dataclass

from rules.records import FieldCard, SetUpRoll


@dataclass(frozen=True)
class SetUpRollResult:
    roll: SetUpRoll
    # The dice of each side, or one tuple for the whole table.
    sides: tuple[tuple[int, ...], ...]

    @property
    def sums(self) -> tuple[int, ...]:
        return tuple(map(sum, self.sides))

    @property
    def outcomes(self) -> list[tuple[int, str]]:
        """The (dice result, text that says what it determines) pairs to display for this roll.

        In order: the higher of the players' dice sums with `roll.higher`, the lower one with
        `roll.lower`, and the sum of all dice with `roll.total`. A pair with empty text is omitted.
        """
        sums, roll = self.sums, self.roll
        uses = ((max(sums), roll.higher), (min(sums), roll.lower), (sum(sums), roll.total))
        return [(number, use) for number, use in uses if use]


def roll_set_up(card: FieldCard, seed: str, table: int) -> list[SetUpRollResult]:
    """Return the result of each pre-game dice roll in `card.rolls`, for game table number `table`.

    The same arguments always give the same dice: each is derived from the SHA-256 hash of
    "SEED/TABLE/CARD_ID/DIE_NUMBER". Dice are numbered from 1, by roll and then by player.
    """
    results, die_count = [], 0
    for roll in card.rolls:
        dice_per_side, face_count = map(int, roll.dice.split("d"))
        sides = []
        for _ in range(2 if roll.each_side else 1):
            die_numbers = range(die_count + 1, die_count + dice_per_side + 1)
            sides.append(
                tuple(_roll_die(f"{seed}/{table}/{card.id}/{n}", face_count) for n in die_numbers)
            )
            die_count += dice_per_side
        results.append(SetUpRollResult(roll, tuple(sides)))
    return results


def _roll_die(seed: str, face_count: int) -> int:
    return int(hashlib.sha256(seed.encode()).hexdigest()[:8], 16) % face_count + 1
