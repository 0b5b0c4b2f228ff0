"""The catalogue's record types: the game's content as printed.

Their field names are those of the pack format.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from rules.effects import (
    AbilityEffect,
    Combat,
    ItemEffect,
    ProfileEffect,
    Requirement,
    UpgradeEffect,
)

Stat = int | str | None
AbilityKind = Literal["class", "trait", "skill", "combat_art", "state"]
ProfileKind = Literal["model", "mount", "summon"]
ItemCategory = Literal["weapon", "shield", "accessory", "consumable"]
StratagemKind = Literal["authority", "subterfuge", "tribe"]
NoteKind = Literal["source", "doubt", "dispute"]
DisputedField = Literal["limit", "bearer"]
# When a rule matters to its model. A card's back has a group for each, in this order.
ReminderTiming = Literal["turn", "attack", "reaction", "always"]

NUMERALS = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X")


Timing = Literal["end-of-round", "on-event", "end-of-game"]
MarkerKind = Literal["objective", "intrigue", "cache", "hostile"]
ZoneShape = Literal["rectangle", "quarter-circle"]
RevealTime = Literal["start-of-your-strategic-phase", "your-strategic-phase", "when-first-scored"]
ScoringTime = Literal[
    "on-reveal", "on-event", "end-of-that-turn", "your-next-strategic-phase", "end-of-game"
]


def format_name_with_level(name: str, level: int | None) -> str:
    return f"{name} {NUMERALS[level - 1]}" if level else name


@dataclass(frozen=True, kw_only=True, eq=False)
class Faction:
    id: str
    name: str
    monster: bool = False
    neutral: bool = False
    aliases: tuple[str, ...] = ()
    guild_hall_codes: tuple[str, ...] = ()
    colour: str = "slate"
    emblem: str = "shield"


@dataclass(frozen=True, kw_only=True)
class AbilityLevel:
    level: int | None = None
    title: str | None = None
    reminder: str = ""
    replaces_lower: bool = False  # `reminder` includes what the lower levels do
    effects: tuple[AbilityEffect, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class Ability:
    id: str
    name: str
    kind: AbilityKind
    takes: str | None = None
    locked: bool = False  # a model that has it needs a companion that unlocks it
    timing: ReminderTiming | None = None
    levels: tuple[AbilityLevel, ...] = ()

    @property
    def max_level(self) -> int:
        return max((ability_level.level or 0 for ability_level in self.levels), default=0)


@dataclass(frozen=True)
class AbilityRef:
    """A reference to an ability with its level and parameters, as in Resistance II (Poison)."""

    ability: Ability
    level: int | None = None
    of: tuple[str, ...] = ()
    source: str = ""  # the upgrade, mount or choice that gave or changed it

    @property
    def label(self) -> str:
        name = format_name_with_level(self.ability.name, self.level)
        return f"{name} ({', '.join(self.of)})" if self.of else name

    @property
    def granted_levels(self) -> tuple[AbilityLevel, ...]:
        """The ability's levels up to and including `level`."""
        return tuple(
            ability_level
            for ability_level in self.ability.levels
            if (ability_level.level or 0) <= (self.level or 1)
        )

    @property
    def described_levels(self) -> tuple[AbilityLevel, ...]:
        """The `granted_levels` that have a reminder which no higher granted level replaces."""
        levels: list[AbilityLevel] = []
        for ability_level in self.granted_levels:
            if ability_level.replaces_lower:
                levels.clear()
            if ability_level.reminder:
                levels.append(ability_level)
        return tuple(levels)


@dataclass(frozen=True, kw_only=True, eq=False)
class Item:
    id: str
    name: str
    category: ItemCategory
    type: str | None = None
    pw: str | None = None
    rch: str | None = None
    stk: str | None = None
    wgt: int | None = None
    keywords: tuple[AbilityRef, ...] = ()
    effect: str = ""
    effects: tuple[ItemEffect, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class Spell:
    id: str
    name: str
    spellcraft: str
    level: int
    element: str
    type: str = ""
    pw: str | None = None
    rch: str | None = None
    stk: str | None = None
    mana: int | None = None
    keywords: tuple[AbilityRef, ...] = ()
    reminder: str = ""
    summons: tuple[str, ...] = ()
    effects: tuple[Combat, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class Spellcraft:
    id: str
    name: str
    spells: tuple[Spell, ...]

    @property
    def max_level(self) -> int:
        return max(spell.level for spell in self.spells)


@dataclass(frozen=True)
class SpellcraftRef:
    """A reference to a spellcraft, with the level at which a model has it."""

    spellcraft: Spellcraft
    level: int
    source: str = ""

    @property
    def label(self) -> str:
        return format_name_with_level(self.spellcraft.name, self.level)


@dataclass(frozen=True)
class Stratagem:
    name: str
    type: StratagemKind
    effect: str
    source: str = ""


@dataclass(frozen=True, kw_only=True, eq=False)
class Profile:
    id: str
    name: str
    kind: ProfileKind = "model"
    factions: tuple[str, ...] = ()
    cost: int | None = None
    limit: int | None = None
    limit_as_neutral: int | None = None
    character: bool = False
    size: str | None = None
    tier: int | None = None
    stats: Mapping[str, Stat]
    abilities: tuple[AbilityRef, ...] = ()
    spellcrafts: tuple[SpellcraftRef, ...] = ()
    special: tuple[str, ...] = ()
    special_timing: ReminderTiming | None = None
    stratagems: tuple[Stratagem, ...] = ()
    inventory: int | None = None
    items: tuple[tuple[Item, int], ...] = ()
    mount: str | None = None
    effects: tuple[ProfileEffect, ...] = ()
    guild_hall_code: str = ""
    emblem: str | None = None

    @property
    def primary_weapon(self) -> Item | None:
        return next((item for item, _ in self.items if item.category == "weapon"), None)


@dataclass(frozen=True, kw_only=True, eq=False)
class Upgrade:
    id: str
    name: str
    factions: tuple[str, ...]
    cost: int
    limit: int | None = None
    effect: str = ""
    timing: ReminderTiming | None = None
    requires: tuple[Requirement, ...] = ()
    effects: tuple[UpgradeEffect, ...] = ()
    guild_hall_code: str = ""


@dataclass(frozen=True, kw_only=True)
class FieldRule:
    heading: str
    text: str


@dataclass(frozen=True, kw_only=True)
class FieldTable:
    heading: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


@dataclass(frozen=True, kw_only=True)
class SetUpRoll:
    """A dice roll made before a game, as described on a `FieldCard`.

    `higher`, `lower` and `total` are texts that say what the higher result, the lower result and
    the sum of the dice decide.
    """

    name: str
    dice: str  # "2d6"
    each_side: bool = False
    higher: str = ""
    lower: str = ""
    total: str = ""


@dataclass(frozen=True, kw_only=True)
class FieldCard:
    """A card of rules, tables and dice rolls that players consult. Validation ignores it."""

    id: str
    name: str
    summary: str = ""
    rules: tuple[FieldRule, ...] = ()
    tables: tuple[FieldTable, ...] = ()
    rolls: tuple[SetUpRoll, ...] = ()
    missing: tuple[str, ...] = ()  # what the card's source refers to and does not give
    credits: str = ""


@dataclass(frozen=True, kw_only=True)
class ReferenceEntry:
    """A short text that explains a game term, such as a stat or a phase. Validation ignores it."""

    id: str
    name: str
    topic: str  # "stat", "faction", "phase", "action", "environment" and the like
    order: int = 0  # within its topic; entries with the same go by name
    subject: str = ""  # which stat or faction, as the edition writes it: "STA", "oni-clans"
    text: str
    details: tuple[str, ...] = ()  # further paragraphs, displayed where space allows


@dataclass(frozen=True, kw_only=True)
class DataNote:
    """A note on the source or the uncertainty of an edition's data. It changes no verdict."""

    id: str
    name: str
    kind: NoteKind
    text: str
    link: str = ""
    about: tuple[str, ...] = ()  # records, by their list in a pack and id: "upgrades/pouch"
    # the kind of finding on those records to which `aside` is appended
    disputed: DisputedField | None = None
    # the disputed Limit; the note does not apply to a record with another
    limit: int | None = None
    aside: str = ""


@dataclass(frozen=True, kw_only=True)
class Objective:
    id: str
    name: str
    text: str = ""
    vp: int  # each time that it scores
    when: Timing
    # the rounds in which it can score; empty means every round
    rounds: tuple[int, ...] = ()
    # The maximum count for one side: per round if `when` is "end-of-round", otherwise per game.
    # None means unlimited.
    times: int | None = None


@dataclass(frozen=True, kw_only=True)
class Zone:
    """An area on a Quest's map, in inches, with `x` and `y` measured from the map's top left.

    A rectangle uses `width` and `height`. A quarter circle uses `radius`, and `x` and `y` are the
    centre of its full circle.
    """

    name: str
    side: int | None = None  # 1 or 2 for a Deployment Zone
    shape: ZoneShape = "rectangle"
    x: float
    y: float
    width: float = 0
    height: float = 0
    radius: float = 0


@dataclass(frozen=True, kw_only=True)
class Marker:
    """A token on a Quest's map, with its centre at `x` and `y`, in inches from the top left."""

    name: str
    kind: MarkerKind = "objective"
    x: float
    y: float
    radius: float = 0  # of the range that the Quest counts around it
    side: int | None = None
    approximate: bool = False  # placed during set-up, so the map shows no measurements


@dataclass(frozen=True, kw_only=True, eq=False)
class Quest:
    id: str
    name: str
    season: int | None = None
    summary: str = ""
    rounds: int = 5
    max_vp: int = 10
    ceasefire_penalty: int = 0  # VP lost for each breach in round 1; 0 with no Ceasefire
    ignores_broken_morale: bool = False
    schemes_drawn: int = 2  # before what the Leader's INT adds; 0 if it is played without
    width: int = 36
    height: int = 36
    zones: tuple[Zone, ...] = ()
    markers: tuple[Marker, ...] = ()
    setup: tuple[str, ...] = ()
    rules: tuple[FieldRule, ...] = ()
    tables: tuple[FieldTable, ...] = ()
    objectives: tuple[Objective, ...]
    # end conditions other than the last round and a defeated party
    ends: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class DeckShare:
    """The number of copies of one Scheme card in the Scheme deck of `faction`."""

    faction: str
    copies: int = 1
    d20: tuple[int, ...] = ()  # the rolls that draw it, for a player without cards


@dataclass(frozen=True, kw_only=True, eq=False)
class Scheme:
    id: str
    name: str
    reminder: str
    vp_steps: tuple[int, ...]  # for the first, second and later times or tests met
    reveal: RevealTime | None = None  # None: by the end of the game
    scored: ScoringTime = "end-of-game"
    from_round: int = 1
    decks: tuple[DeckShare, ...] = ()

    @property
    def max_vp(self) -> int:
        return sum(self.vp_steps)

    def get_deck_share(self, faction: str | None) -> DeckShare | None:
        return next((share for share in self.decks if share.faction == faction), None)

    def count_copies(self, faction: str | None) -> int:
        share = self.get_deck_share(faction)
        return share.copies if share else 0
