"""The exact chance of each number of Wounds when one model attacks another."""

from rules.odds.dice import MAX_DICE, TooManyDiceError
from rules.odds.exchange import CombatantOutcome, Odds, compute_odds
from rules.odds.fighter import (
    Attack,
    Fighter,
    Reaction,
    can_fight,
    get_combat_prompts,
    has_odds,
    list_attacks,
    list_combat_arts,
    list_combat_states,
)

__all__ = [
    "MAX_DICE",
    "Attack",
    "CombatantOutcome",
    "Fighter",
    "Odds",
    "Reaction",
    "TooManyDiceError",
    "can_fight",
    "compute_odds",
    "get_combat_prompts",
    "has_odds",
    "list_attacks",
    "list_combat_arts",
    "list_combat_states",
]
