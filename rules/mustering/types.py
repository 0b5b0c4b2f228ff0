"""The results of mustering: `Mustered` and its parts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeVar

from rules.effects import Requirement, Summon
from rules.records import AbilityRef, Item, Profile, Spell, SpellcraftRef, Stat, Stratagem, Upgrade

_Default = TypeVar("_Default")

# Why a legal upgrade has no effect. Each value has a message in `rules.rulebook`.
NoEffectReason = Literal[
    "needs-ability",
    "no-spells",
    "no-summons",
    "already-has",
    "top-level",
    "not-leading",
    "other-swap",
    "no-weapon",
    "swapped-away",
    "no-option",
    "nothing-swapped",
    "not-neutral",
    "guildsworn",
]


@dataclass(frozen=True)
class ChoiceOption:
    choices: tuple[str, ...]  # as stored in the party document
    label: str

    @property
    def is_useful(self) -> bool:
        """False if this option swaps an element for itself, which is legal but has no effect."""
        return len(set(self.choices)) == len(self.choices)


@dataclass(frozen=True)
class Decision:
    """The player's selection among the options of a profile or an upgrade, and its validity.

    An option is, for example, an element. `state` is "no-option" if a choice is required but the
    model has nothing to choose from.
    """

    state: Literal["made", "missing", "invalid", "no-option"]
    options: tuple[ChoiceOption, ...] = ()
    selected_option: ChoiceOption | None = None
    invalid_choices: tuple[str, ...] = ()  # the player's input, if `state` is "invalid"


@dataclass(frozen=True)
class AppliedUpgrade:
    """One upgrade on a model, and the result of applying it."""

    upgrade: Upgrade
    decision: Decision | None = None  # None if no choice is required or provided
    unmet_requirement: Requirement | None = None
    no_effect_reason: NoEffectReason | None = None
    applied: bool = False


@dataclass(frozen=True)
class InventoryItem:
    """`qty` copies of an item on a model, with formulas such as "T+2" evaluated from its stats."""

    item: Item
    qty: int
    pw: str | None
    rch: str | None
    stk: str | None
    wgt: int  # per copy
    source: str = ""
    usable: bool = True  # False for RCH 0 items while mounted


@dataclass(frozen=True)
class CastableSpell:
    spell: Spell
    pw: str | None
    rch: str | None
    stk: str | None


@dataclass(frozen=True)
class Summoning:
    """A spell or item (`source`) with which a model can summon `profile`, and its Mana cost."""

    profile: str
    source: Spell | Item
    mana: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Mustered:
    profile: Profile
    mount: Profile | None  # only one that the model may ride
    leader: bool
    can_lead: bool  # the Leader or a deputy
    size: str | None
    stats: Mapping[str, Stat]
    abilities: tuple[AbilityRef, ...]
    spellcrafts: tuple[SpellcraftRef, ...]
    spells: tuple[CastableSpell, ...]
    stratagems: tuple[Stratagem, ...]
    items: tuple[InventoryItem, ...]
    inventory: int | None
    weight: int
    slots: int
    shares_authority: bool
    decision: Decision | None  # the profile's own choice
    upgrades: tuple[AppliedUpgrade, ...]  # those in the catalogue, sorted by id
    dismounted: "Mustered | None"
    is_summoned: bool = False  # some profiles can be both hired and summoned

    @property
    def changed_stats(self) -> frozenset[str]:
        printed = self.profile.stats
        return frozenset(name for name, value in self.stats.items() if value != printed.get(name))

    @property
    def summonings(self) -> tuple[Summoning, ...]:
        spell_summonings = (
            Summoning(profile, castable.spell, castable.spell.mana or 0)
            for castable in self.spells
            for profile in castable.spell.summons
        )
        item_summonings = (
            Summoning(effect.profile, inventory_item.item, effect.mana)
            for inventory_item in self.items
            for effect in inventory_item.item.effects
            if isinstance(effect, Summon)
        )
        return (*spell_summonings, *item_summonings)

    @property
    def item_count(self) -> int:
        """The total quantity of `items`, excluding those with no weight stat (`item.wgt` is None).

        Natural weapons, for example, have none.
        """
        return sum(
            inventory_item.qty
            for inventory_item in self.items
            if inventory_item.item.wgt is not None
        )

    @property
    def is_overloaded(self) -> bool:
        return self.inventory is not None and max(self.weight, self.item_count) > self.inventory

    def get_numeric_stat(self, stat: str, default: _Default) -> int | _Default:
        """Return the value of `stat`, or `default` if the model lacks it or it is no number."""
        value = self.stats.get(stat)
        return value if isinstance(value, int) else default

    def has_ability(self, ability_id: str) -> bool:
        return any(ability_ref.ability.id == ability_id for ability_ref in self.abilities)
