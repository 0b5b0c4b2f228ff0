"""The stat names, ability ids and numbers that the rulebook's rules of play refer to.

An edition may lack any of the stats or abilities, and is then played without the corresponding
rule.
"""

HIT_POINTS = "HP"
STAMINA = "STA"
CASTING_STAT = "INT"
WEAPON_STATS = ("OFF", "ACC")

INCAPACITATED = "incapacitated"
DEAD = "dead"
PANICKED = "panicked"
WEAKENED = "weakened"

MAGE = "mage"
STRATEGIST = "strategist"
WATCHFUL = "watchful"
UNDEAD = "undead"
REMOVED_AT_ZERO = ("construct", "elemental")

ROUNDS = 5
MAX_VICTORY_POINTS = 10
