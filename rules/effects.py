"""The closed set of requirements and effects that game data can use.

The draft forms show each class's name, docstring and fields to the site's staff. `Combat` effects
are read by the odds; docs/packs.md explains each rule and condition.
"""

from dataclasses import dataclass
from typing import Literal

# Placeholder for the ability's bracketed parameter, such as Fire in Resistance I (Fire).
PARAMETER_PLACEHOLDER = "X"

AttackRule = Literal[
    "roll",
    "cast-with",
    "cast-blind",
    "clairvoyant",
    "strikes",
    "max-strikes",
    "swap-strikes",
    "crit-range",
    "reroll",
    "reroll-all",
    "sure-hit",
    "unopposed",
    "surprise",
    "bar-arts",
    "ignore-cover",
    "ignore-allies",
    "ignore-shield",
    "counts-as",
    "power",
    "halve-armor",
    "ignore-armor",
    "mind",
    "outright",
    "blunt",
    "extra-wound",
    "extra-rolls",
    "extra-test",
    "kill",
]
DefenceRule = Literal[
    "enemy-roll",
    "enemy-strikes",
    "enemy-strikes-test",
    "cover",
    "all-round",
    "blind-dodge",
    "armor",
    "ward",
    "halve-power",
    "immune",
    "ignore",
    "save",
]
ModelRule = Literal[
    "stat", "halve-stat", "enemy-stat", "two-hands", "one-hand", "second-weapon", "throw"
]
CombatRule = AttackRule | DefenceRule | ModelRule

CombatCondition = Literal[
    "active",
    "reactive",
    "attacking",  # the enemy is its target
    "facing",  # it has LoS to the enemy
    "unseen",  # the enemy has no LoS to it
    "on-foot",
    "shielded",
    "paired",  # a weapon in each hand
    "hand-free",  # neither a shield nor a second weapon
    "larger",  # than the enemy
    "medium-or-smaller",
]

_RULES_REQUIRING_STATS = {
    *("stat", "halve-stat", "enemy-stat", "surprise", "cast-with"),
    *("enemy-strikes-test", "mind", "blunt", "extra-test", "save"),
}
# These rules are resolved before the exchange, so no condition can apply to them.
_UNCONDITIONAL_RULES = {"bar-arts", "two-hands", "one-hand", "second-weapon", "throw"}


@dataclass(frozen=True, kw_only=True)
class Combat:
    """Change the dice on the odds page. It leaves the card alone."""

    __pydantic_config__ = {"extra": "forbid"}

    type: Literal["combat"] = "combat"
    rule: CombatRule
    by: int | Literal["X"] = 1
    stats: tuple[str, ...] = ()
    cap: int | None = None  # the ARM that a `ward` cannot pass
    tags: tuple[str, ...] = ()  # what `counts-as` adds
    ignores: tuple[AttackRule, ...] = ()  # what `ignore` switches off

    only: tuple[CombatCondition, ...] = ()
    attack: tuple[str, ...] = ()  # the attack has all of these tags
    unless: tuple[str, ...] = ()  # and none of these
    enemy: tuple[str, ...] = ()  # the enemy has any of these abilities, States or Sizes
    spares: tuple[str, ...] = ()  # and none of these
    successes: int = 0  # for Damage: the minimum number of successful attack dice
    ask: str = ""  # the player answers from 0 to `most`, and `by` is multiplied by that
    most: int = 1
    mana: int = 0  # the Mana cost per unit of the answer

    def __post_init__(self) -> None:
        if self.rule in _RULES_REQUIRING_STATS and not self.stats:
            raise ValueError(f"the combat rule “{self.rule}” needs `stats`")
        # LoS is computed from these two rules, so they cannot depend on it.
        if self.rule in ("all-round", "counts-as") and {"facing", "unseen"} & set(self.only):
            raise ValueError(f"the combat rule “{self.rule}” cannot depend on LoS")
        conditions = (self.only, self.attack, self.unless, self.enemy, self.spares, self.ask)
        if self.rule in _UNCONDITIONAL_RULES and any(conditions):
            raise ValueError(f"the combat rule “{self.rule}” takes no conditions")
        if not 1 <= self.most <= 20:
            raise ValueError("`most` must be from 1 to 20")


class _ForbidExtraKeys:
    # Makes pydantic reject unknown keys when it parses game data into these classes.
    __pydantic_config__ = {"extra": "forbid"}


@dataclass(frozen=True, kw_only=True)
class When(_ForbidExtraKeys):
    """A condition on the bearer. Every part that is given must hold."""

    has: tuple[str, ...] = ()  # any one of these abilities
    casts: bool = False  # has a spellcraft
    summons: bool = False  # has a spellcraft that holds a summoning spell


@dataclass(frozen=True, kw_only=True)
class ChangeStat(_ForbidExtraKeys):
    """Add to a stat that is a number, or take from it."""

    type: Literal["stat"] = "stat"
    stat: str
    by: int
    when: When | None = None


@dataclass(frozen=True, kw_only=True)
class ChangeInventory(_ForbidExtraKeys):
    """Add to the Inventory, or take from it."""

    type: Literal["inventory"] = "inventory"
    by: int


@dataclass(frozen=True, kw_only=True)
class Grant(_ForbidExtraKeys):
    """Give an ability. With `raises`, a bearer that has it goes up a level instead."""

    type: Literal["grant"] = "grant"
    ability: str
    level: int | None = None
    of: tuple[str, ...] = ()
    raises: bool = False
    when: When | None = None


@dataclass(frozen=True, kw_only=True)
class AddItem(_ForbidExtraKeys):
    """Give the bearer an item."""

    type: Literal["add-item"] = "add-item"
    item: str
    when: When | None = None


@dataclass(frozen=True, kw_only=True)
class SwapWeapon(_ForbidExtraKeys):
    """Put this item in place of the primary weapon."""

    type: Literal["swap-weapon"] = "swap-weapon"
    item: str


@dataclass(frozen=True, kw_only=True)
class AddSlot(_ForbidExtraKeys):
    """Make room for more upgrades."""

    type: Literal["slot"] = "slot"
    by: int = 1


@dataclass(frozen=True, kw_only=True)
class AddStratagem(_ForbidExtraKeys):
    """Give the bearer a Stratagem."""

    type: Literal["stratagem"] = "stratagem"
    name: str
    kind: Literal["authority", "subterfuge"]
    effect: str


@dataclass(frozen=True, kw_only=True)
class ExtendSpells(_ForbidExtraKeys):
    """Add to the reach of the bearer's spells."""

    type: Literal["spell-reach"] = "spell-reach"
    by: int


@dataclass(frozen=True, kw_only=True)
class ShareAuthority(_ForbidExtraKeys):
    """A bearer with Neutral on its banner benefits from any Leader's Authority Stratagems."""

    type: Literal["share-authority"] = "share-authority"


@dataclass(frozen=True, kw_only=True)
class GrantSummons(_ForbidExtraKeys):
    """Give an ability to the bearer's summons, up to a tier."""

    type: Literal["grant-summons"] = "grant-summons"
    ability: str
    max_tier: int


@dataclass(frozen=True, kw_only=True)
class PassToSummon(_ForbidExtraKeys):
    """At the table the upgrade is passed to one summon at a time, which gains the ability."""

    type: Literal["pass-to-summon"] = "pass-to-summon"
    ability: str


@dataclass(frozen=True, kw_only=True)
class SummonDiscount(_ForbidExtraKeys):
    """While this Stratagem of the model's is in force, spells that summon cost less Mana."""

    type: Literal["summon-discount"] = "summon-discount"
    stratagem: str
    by: int


@dataclass(frozen=True, kw_only=True)
class StateRules(_ForbidExtraKeys):
    """What a State does to the counters at the table."""

    type: Literal["state"] = "state"
    down: bool = False  # the model is not Alive
    no_ap: bool = False  # the model regains no AP in Upkeep
    bars_mounting: bool = False
    dismounts: bool = False  # and bars mounting
    strategic: bool = False  # requires an action or a roll in the model's Strategic Phase
    lapses: bool = False  # ends when the model's Strategic Phase starts
    brings: tuple[str, ...] = ()
    ends: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Immunity(_ForbidExtraKeys):
    """The model cannot be in these States. `all_states` means all that leave it Alive."""

    type: Literal["immunity"] = "immunity"
    states: tuple[str, ...] = ()
    all_states: bool = False


@dataclass(frozen=True, kw_only=True)
class Summon(_ForbidExtraKeys):
    """The item's bearer can summon this profile."""

    type: Literal["summon"] = "summon"
    profile: str
    mana: int = 0


@dataclass(frozen=True, kw_only=True)
class Reminder(_ForbidExtraKeys):
    """An effect that changes nothing on the card. Players apply the upgrade's text in the game."""

    type: Literal["reminder"] = "reminder"
    when: When | None = None


@dataclass(frozen=True, kw_only=True)
class TradeIn(_ForbidExtraKeys):
    """The upgrade's price on a model whose primary weapon is this item."""

    type: Literal["trade-in"] = "trade-in"
    item: str
    cost: int


@dataclass(frozen=True, kw_only=True)
class Discount(_ForbidExtraKeys):
    """Lower the price of every other assigned upgrade in the party, but not below the floor."""

    type: Literal["discount"] = "discount"
    by: int
    floor: int


@dataclass(frozen=True, kw_only=True)
class ChooseElement(_ForbidExtraKeys):
    """Ask for one of `options`, and give each of `abilities` for it."""

    type: Literal["choose-element"] = "choose-element"
    options: tuple[str, ...]
    abilities: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class SwapAffinity(_ForbidExtraKeys):
    """Ask for nothing, or for a printed Affinity and the one of `options` that replaces it."""

    type: Literal["swap-affinity"] = "swap-affinity"
    options: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class RaiseSpellcraft(_ForbidExtraKeys):
    """Ask for one of the bearer's spellcrafts, and raise it a level."""

    type: Literal["raise-spellcraft"] = "raise-spellcraft"


@dataclass(frozen=True, kw_only=True)
class Inscribe(_ForbidExtraKeys):
    """Ask for `armor`, which has these effects, or for a printed weapon or shield to change."""

    type: Literal["inscribe"] = "inscribe"
    armor: tuple[ChangeStat | ChangeInventory, ...]
    wgt: int
    stk: int


@dataclass(frozen=True, kw_only=True)
class ChangeAllies(_ForbidExtraKeys):
    """Change a stat of every other model in the party. Copies do not stack."""

    type: Literal["allies-stat"] = "allies-stat"
    stat: str
    by: int


@dataclass(frozen=True, kw_only=True)
class Unlock(_ForbidExtraKeys):
    """Let the party recruit models that have this locked ability."""

    type: Literal["unlock"] = "unlock"
    ability: str


@dataclass(frozen=True, kw_only=True)
class Deputy(_ForbidExtraKeys):
    """The model may stand in for the Leader."""

    type: Literal["deputy"] = "deputy"


@dataclass(frozen=True, kw_only=True)
class Needs(_ForbidExtraKeys):
    """Only a model with this ability may carry it."""

    type: Literal["needs"] = "needs"
    ability: str


@dataclass(frozen=True, kw_only=True)
class Bars(_ForbidExtraKeys):
    """No model with this ability may carry it."""

    type: Literal["bars"] = "bars"
    ability: str


@dataclass(frozen=True, kw_only=True)
class MaxSize(_ForbidExtraKeys):
    """No model above this Size may carry it."""

    type: Literal["max-size"] = "max-size"
    size: str


Requirement = Needs | Bars | MaxSize
ChoiceEffect = ChooseElement | SwapAffinity | RaiseSpellcraft | Inscribe
UpgradeEffect = (
    ChangeStat
    | ChangeInventory
    | Grant
    | AddItem
    | SwapWeapon
    | AddSlot
    | AddStratagem
    | ExtendSpells
    | ShareAuthority
    | GrantSummons
    | PassToSummon
    | Reminder
    | TradeIn
    | Discount
    | ChoiceEffect
    | Combat
)
ProfileEffect = ChooseElement | ChangeAllies | Unlock | Deputy | Immunity | SummonDiscount | Combat
ItemEffect = ExtendSpells | Summon | Combat
AbilityEffect = AddSlot | StateRules | Immunity | Combat
