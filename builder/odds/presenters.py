"""Format odds for display: percentages, chart bars and explanations of the rolls."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from rules.findings import join_names
from rules.odds import CombatantOutcome
from rules.odds.dice import FACES, AttackRoll, Damage

CHART_WIDTH, CHART_BASELINE_Y, MAX_BAR_HEIGHT, MAX_BAR_WIDTH = 300, 112, 94, 52
MAX_BAR_COUNT = 9


@dataclass(frozen=True)
class WoundChartBar:
    wounds: int
    chance: Fraction
    label: str
    x: int
    center_x: int
    y: float
    width: int
    height: float


def format_percent(probability: Fraction, decimal_places: int = 1) -> str:
    """Return `probability`, from 0 to 1, as a percentage rounded half up, such as "12.5%".

    Only exactly 0 gives "0%", and only exactly 1 gives "100%". Values closer to those than
    `decimal_places` can show give, for example, "<0.1%" and ">99.9%".
    """
    step = Fraction(1, 10**decimal_places)
    value = probability * 100
    if 0 < value < step:
        return f"<{float(step):.{decimal_places}f}%"
    if 100 - step < value < 100:
        return f">{float(100 - step):.{decimal_places}f}%"
    rounded = int(value / step + Fraction(1, 2)) * step
    return f"{float(rounded):.{0 if value in (0, 100) else decimal_places}f}%"


def build_chart_bars(outcome: CombatantOutcome) -> list[WoundChartBar]:
    """Return the position, size and label of each bar in the SVG chart of `outcome.wounds`.

    A bar shows the probability of one Wound count. There is one for every count from 0 to the
    highest possible, or to 1 if that is 0. If that would exceed `MAX_BAR_COUNT` bars, the
    impossible counts other than 0 are omitted.
    """
    max_wounds = max(1, *outcome.wounds)
    wound_counts = (
        range(max_wounds + 1) if max_wounds < MAX_BAR_COUNT else sorted({0, *outcome.wounds})
    )
    slot_width = CHART_WIDTH // len(wound_counts)
    width = min(MAX_BAR_WIDTH, slot_width * 3 // 4)
    chart_bars = []
    for index, count in enumerate(wound_counts):
        probability = outcome.wounds.get(count, Fraction(0))
        height = round(float(probability) * MAX_BAR_HEIGHT, 1)
        center_x = index * slot_width + slot_width // 2
        label = format_percent(probability, 1 if slot_width > 45 else 0)
        x, y = center_x - width // 2, round(CHART_BASELINE_Y - height, 1)
        chart_bars.append(WoundChartBar(count, probability, label, x, center_x, y, width, height))
    return chart_bars


def explain_rolls(
    outcome: CombatantOutcome, enemy_outcome: CombatantOutcome, is_confrontation: bool
) -> Iterator[str]:
    """Yield sentences that describe the dice rolls of the enemy's attack on a combatant.

    They let a player check the odds: the attack roll, any dodge, the combatant's opposing roll if
    `is_confrontation`, and the damage. `outcome` is that of the attacked combatant. If the enemy
    makes no attack, yield only "It is not attacked."
    """
    strike = enemy_outcome.strike
    if strike is None:
        yield "It is not attacked."
        return
    yield f"{strike.attack.label}: {_describe_roll(strike.roll, strike.stat)}."
    if outcome.dodge:
        yield f"It dodges all but Critical Hits on {outcome.dodge.stat} {outcome.dodge.target}."
    if outcome.strike and is_confrontation:
        yield f"It opposes with {_describe_roll(outcome.strike.roll, outcome.strike.stat)}."
    yield _describe_damage(strike.damage) if strike.damage else "It is immune to these Hits."


def _describe_roll(roll: AttackRoll, stat: str) -> str:
    parts = [f"{roll.dice} {'die' if roll.dice == 1 else 'dice'} on {stat} {roll.target}"]
    if roll.automatic_hit_count:
        parts.append(f"{roll.automatic_hit_count} Hit with no roll")
    if roll.rerolls and roll.dice:
        parts.append(f"rerolling up to {min(roll.rerolls, roll.dice)}")
    if roll.die_loss_probability:
        parts.append(f"one fewer {format_percent(roll.die_loss_probability, 0)} of the time")
    if max_critical_roll := min(roll.crit_on, roll.target, roll.top_face):
        is_max_face_critical = roll.target > FACES and roll.top_face == FACES
        max_roll_suffix = (
            f" and {FACES}" if is_max_face_critical and max_critical_roll < FACES else ""
        )
        critical_range = "1" if max_critical_roll == 1 else f"1–{max_critical_roll}"
        parts.append(f"Critical on {critical_range}{max_roll_suffix}")
    return ", ".join(parts)


def _describe_damage(damage: Damage) -> str:
    if damage.outright:
        return f"Each Hit is {damage.outright} Wounds."
    if damage.resisted_on is not None:
        return f"A Hit wounds unless it rolls {damage.resisted_on} or less."
    saves = f" It cancels a Wound on {join_names(map(str, damage.saves))}." if damage.saves else ""
    hits = f"a Hit {_describe_wound_target(damage.wounds_on)}"
    if damage.crit_wounds_on != damage.wounds_on:
        hits += f", a Critical Hit {_describe_wound_target(damage.crit_wounds_on)}"
    return f"PW {damage.power} against ARM {damage.armor}: {hits}.{saves}"


def _describe_wound_target(target: int) -> str:
    return f"wounds on {target}" if target else "cannot wound"
