"""Pydantic schemas of records, which are the same in the database and in a pack.

Each value's bounds fit its database column and a printed card.
"""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainValidator, WithJsonSchema
from pydantic_core import PydanticCustomError

from builder.catalogue.heraldry import EMBLEMS, PALETTES
from rules.effects import (
    AbilityEffect,
    Combat,
    ItemEffect,
    ProfileEffect,
    Requirement,
    UpgradeEffect,
)
from rules.party import PlayFormat
from rules.records import (
    NUMERALS,
    AbilityKind,
    DisputedField,
    ItemCategory,
    MarkerKind,
    NoteKind,
    ProfileKind,
    ReminderTiming,
    RevealTime,
    ScoringTime,
    Stat,
    StratagemKind,
    Timing,
    ZoneShape,
)

MAX_NAME = 200
MAX_TEXT = 5000
MAX_NUMBER = 999
MAX_STAT_TEXT = 20
ID_PATTERN = r"^[a-z0-9]+(-[a-z0-9]+)*$"
DICE_PATTERN = r"^([1-9]|1[0-9]|20)d([2-9]|[1-9][0-9]|100)$"

TYPE_DISCRIMINATOR = Field(discriminator="type")


def _validate_not_blank(text: str) -> str:
    if not text.strip():
        raise PydanticCustomError("blank", "must be more than spaces")
    return text


def _validate_stat(value: object) -> Stat:
    if value is None or (type(value) is int and 0 <= value <= MAX_NUMBER):
        return value
    if isinstance(value, str) and 0 < len(value) <= MAX_STAT_TEXT:
        # Effects would not modify a number that is stored as text.
        if value.strip().isdecimal():
            raise PydanticCustomError("stat", "must be a number without quotes")
        return value
    raise PydanticCustomError(
        "stat",
        f"must be a whole number from 0 to {MAX_NUMBER}, "
        f"a text of 1 to {MAX_STAT_TEXT} characters or null",
    )


_NOT_BLANK = AfterValidator(_validate_not_blank)

Id = Annotated[str, Field(max_length=100, pattern=ID_PATTERN)]
EditionId = Annotated[str, Field(max_length=60, pattern=ID_PATTERN)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME), _NOT_BLANK]
ShortName = Annotated[str, Field(min_length=1, max_length=20), _NOT_BLANK]
Line = Annotated[str, Field(max_length=MAX_NAME)]
Text = Annotated[str, Field(max_length=MAX_TEXT)]
Dice = Annotated[str, Field(pattern=DICE_PATTERN)]

Count = Annotated[int, Field(ge=0, le=MAX_NUMBER)]
Cost = Annotated[int, Field(ge=0, le=100_000)]
GameSize = Annotated[int, Field(ge=1, le=1_000_000)]
Level = Annotated[int, Field(ge=1, le=len(NUMERALS))]
Inches = Annotated[float, Field(ge=0, le=120)]
FieldSize = Annotated[int, Field(ge=12, le=120)]
Round = Annotated[int, Field(ge=1, le=20)]
Points = Annotated[int, Field(ge=1, le=99)]
Side = Annotated[int, Field(ge=1, le=2)]
StatValue = Annotated[
    Stat,
    PlainValidator(_validate_stat),
    WithJsonSchema(
        {
            "type": ["integer", "string", "null"],
            "minimum": 0,
            "maximum": MAX_NUMBER,
            "minLength": 1,
            "maxLength": MAX_STAT_TEXT,
        }
    ),
]

BOUNDED_LIST = Field(max_length=50)
NON_EMPTY_LIST = Field(min_length=1, max_length=50)
# A reference may be any name here, so that the validators can suggest a spelling for a bad one.
Names = Annotated[tuple[Name, ...], BOUNDED_LIST]


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class RecordSchema(Schema):
    id: Id
    name: Name


class SizeSchema(Schema):
    id: ShortName
    name: Name
    base: Count
    height: Count


class StarterSchema(Schema):
    faction: Name
    size: GameSize
    models: Annotated[tuple[Name, ...], NON_EMPTY_LIST]
    ours: bool = False


class SettingsSchema(Schema):
    """The edition-wide settings that a pack may define."""

    name: Name
    credits: Text = ""
    stats: Annotated[tuple[ShortName, ...], Field(min_length=1, max_length=16)]
    plays: Annotated[tuple[PlayFormat, ...], NON_EMPTY_LIST] = ("rivalry", "guildsworn")
    leader: bool = True
    max_models: Annotated[int, Field(ge=1, le=100)] | None = None
    party_size: GameSize = 85
    roster_size: GameSize = 125
    slots: Annotated[int, Field(ge=0, le=20)] = 1
    points_name: ShortName = "RP"
    sizes: Annotated[tuple[SizeSchema, ...], BOUNDED_LIST] = ()
    elements: Annotated[tuple[Id, ...], BOUNDED_LIST] = ()
    affinity: Id | None = None
    starters: Annotated[tuple[StarterSchema, ...], BOUNDED_LIST] = ()


class EditionSchema(SettingsSchema):
    id: EditionId
    official: bool = False


class FactionSchema(RecordSchema):
    monster: bool = False
    neutral: bool = False
    aliases: Names = ()
    guild_hall_codes: Names = ()
    colour: ShortName = Field(default="slate", json_schema_extra={"enum": [*PALETTES]})
    emblem: ShortName = Field(default="shield", json_schema_extra={"enum": [*EMBLEMS]})


class LevelSchema(Schema):
    level: Level | None = None
    title: Name | None = None
    reminder: Text = ""
    replaces_lower: bool = False
    effects: Annotated[tuple[Annotated[AbilityEffect, TYPE_DISCRIMINATOR], ...], BOUNDED_LIST] = ()


class AbilitySchema(RecordSchema):
    kind: AbilityKind
    takes: Name | None = None
    locked: bool = False
    timing: ReminderTiming | None = None
    levels: Annotated[tuple[LevelSchema, ...], NON_EMPTY_LIST]


class ItemSchema(RecordSchema):
    category: ItemCategory
    type: Line | None = None
    pw: Line | None = None
    rch: Line | None = None
    stk: Line | None = None
    wgt: Count | None = None
    keywords: Names = ()
    effect: Text = ""
    effects: Annotated[tuple[Annotated[ItemEffect, TYPE_DISCRIMINATOR], ...], BOUNDED_LIST] = ()


class SpellSchema(RecordSchema):
    spellcraft: Name
    level: Level
    element: Name
    type: Line = ""
    pw: Line | None = None
    rch: Line | None = None
    stk: Line | None = None
    mana: Count | None = None
    keywords: Names = ()
    reminder: Text = ""
    summons: Names = ()
    effects: Annotated[tuple[Combat, ...], BOUNDED_LIST] = ()


class StratagemSchema(Schema):
    name: Name
    type: StratagemKind
    effect: Text


class CarriedSchema(Schema):
    item: Name
    qty: Annotated[int, Field(ge=1, le=99)] = 1


class ProfileSchema(RecordSchema):
    kind: ProfileKind = "model"
    factions: Names = ()
    cost: Cost | None = None
    limit: Count | None = None
    limit_as_neutral: Count | None = None
    character: bool = False
    size: ShortName | None = None
    tier: Count | None = None
    stats: dict[str, StatValue]
    classes: Names = ()
    traits: Names = ()
    skills: Names = ()
    combat_arts: Names = ()
    spellcrafts: Names = ()
    special: Annotated[tuple[Text, ...], BOUNDED_LIST] = ()
    special_timing: ReminderTiming | None = None
    stratagems: Annotated[tuple[StratagemSchema, ...], BOUNDED_LIST] = ()
    inventory: Count | None = None
    items: Annotated[tuple[CarriedSchema, ...], BOUNDED_LIST] = ()
    mount: Name | None = None
    effects: Annotated[tuple[Annotated[ProfileEffect, TYPE_DISCRIMINATOR], ...], BOUNDED_LIST] = ()
    guild_hall_code: Line = ""
    emblem: ShortName | None = Field(default=None, json_schema_extra={"enum": [*EMBLEMS, None]})


class UpgradeSchema(RecordSchema):
    factions: Annotated[tuple[Name, ...], NON_EMPTY_LIST]
    cost: Cost
    limit: Count | None = None
    effect: Text = ""
    timing: ReminderTiming | None = None
    requires: Annotated[tuple[Annotated[Requirement, TYPE_DISCRIMINATOR], ...], BOUNDED_LIST] = ()
    effects: Annotated[tuple[Annotated[UpgradeEffect, TYPE_DISCRIMINATOR], ...], BOUNDED_LIST] = ()
    guild_hall_code: Line = ""


class FieldRuleSchema(Schema):
    heading: Name
    text: Text


class FieldTableSchema(Schema):
    heading: Name
    columns: Annotated[tuple[Name, ...], Field(min_length=1, max_length=6)]
    rows: Annotated[tuple[tuple[Line, ...], ...], NON_EMPTY_LIST]


class RollSchema(Schema):
    name: Name
    dice: Dice
    each_side: bool = False
    higher: Line = ""
    lower: Line = ""
    total: Line = ""


class FieldCardSchema(RecordSchema):
    summary: Text = ""
    rules: Annotated[tuple[FieldRuleSchema, ...], BOUNDED_LIST] = ()
    tables: Annotated[tuple[FieldTableSchema, ...], BOUNDED_LIST] = ()
    rolls: Annotated[tuple[RollSchema, ...], BOUNDED_LIST] = ()
    missing: Names = ()
    credits: Text = ""


class ReferenceEntrySchema(RecordSchema):
    topic: ShortName
    order: Count = 0
    subject: Line = ""
    text: Text
    details: Annotated[tuple[Text, ...], BOUNDED_LIST] = ()


class DataNoteSchema(RecordSchema):
    kind: NoteKind
    text: Text
    link: Line = ""
    about: Names = ()
    disputed: DisputedField | None = None
    limit: Count | None = None
    aside: Line = ""


class ObjectiveSchema(Schema):
    id: Id
    name: Name
    text: Text = ""
    vp: Points
    when: Timing
    rounds: Annotated[tuple[Round, ...], BOUNDED_LIST] = ()
    times: Points | None = None


class ZoneSchema(Schema):
    name: Name
    side: Side | None = None
    shape: ZoneShape = "rectangle"
    x: Inches
    y: Inches
    width: Inches = 0.0
    height: Inches = 0.0
    radius: Inches = 0.0


class MarkerSchema(Schema):
    name: Name
    kind: MarkerKind = "objective"
    x: Inches
    y: Inches
    radius: Inches = 0.0
    side: Side | None = None
    approximate: bool = False


class QuestSchema(RecordSchema):
    season: Count | None = None
    summary: Text = ""
    rounds: Round = 5
    max_vp: Points = 10
    ceasefire_penalty: Annotated[int, Field(ge=0, le=99)] = 0
    ignores_broken_morale: bool = False
    schemes_drawn: Annotated[int, Field(ge=0, le=10)] = 2
    width: FieldSize = 36
    height: FieldSize = 36
    zones: Annotated[tuple[ZoneSchema, ...], BOUNDED_LIST] = ()
    markers: Annotated[tuple[MarkerSchema, ...], BOUNDED_LIST] = ()
    setup: Annotated[tuple[Text, ...], BOUNDED_LIST] = ()
    rules: Annotated[tuple[FieldRuleSchema, ...], BOUNDED_LIST] = ()
    tables: Annotated[tuple[FieldTableSchema, ...], BOUNDED_LIST] = ()
    objectives: Annotated[tuple[ObjectiveSchema, ...], NON_EMPTY_LIST]
    ends: Annotated[tuple[Text, ...], BOUNDED_LIST] = ()


class DeckShareSchema(Schema):
    faction: Name
    copies: Annotated[int, Field(ge=1, le=20)] = 1
    d20: Annotated[tuple[Annotated[int, Field(ge=1, le=20)], ...], BOUNDED_LIST] = ()


class SchemeSchema(RecordSchema):
    reminder: Text
    vp_steps: Annotated[tuple[Points, ...], Field(min_length=1, max_length=10)]
    reveal: RevealTime | None = None
    scored: ScoringTime = "end-of-game"
    from_round: Round = 1
    decks: Annotated[tuple[DeckShareSchema, ...], BOUNDED_LIST] = ()
