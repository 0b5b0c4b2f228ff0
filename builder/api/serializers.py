"""Response schemas and query serializers. The response class names are published in OpenAPI."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, Field, RootModel
from rest_framework import serializers

from builder.lists.formats.schema import PartyDocument
from builder.lists.types import ListFormat, NoteKind
from builder.printing.options import DEFAULT_CARD_OPTIONS, PRINT_CHOICES
from builder.printing.sheets import (
    DEFAULT_LOG_ROUNDS,
    MAX_LOG_ROUNDS,
)
from rules.records import ProfileKind, Stat, Timing
from rules.validation import VerdictStatus


class FactionRecord(BaseModel):
    id: str
    name: str
    monster: bool


class PricedRecord(BaseModel):
    id: str
    name: str
    factions: list[str]
    cost: int | None
    limit: int | None = Field(description="Null when there is no Limit.")


class ProfileRecord(PricedRecord):
    kind: ProfileKind
    limit_as_neutral: int | None
    character: bool
    mount: str | None
    stats: dict[str, Stat]


class UpgradeRecord(PricedRecord):
    effect: str


class ObjectiveRecord(BaseModel):
    id: str
    name: str
    text: str
    vp: int = Field(description="Each time that it scores.")
    when: Timing
    rounds: list[int] = Field(description="In which it can score. Empty for any.")
    times: int | None = Field(
        description="How often one side can score it: in a round if `when` is `end-of-round`, "
        "else in the game. Null for no limit."
    )


class QuestRecord(BaseModel):
    id: str
    name: str
    season: int | None
    summary: str
    rounds: int
    max_vp: int
    ceasefire_penalty: int = Field(description="VP lost for each breach. 0 with no Ceasefire.")
    objectives: list[ObjectiveRecord]


class SchemeRecord(BaseModel):
    id: str
    name: str
    reminder: str
    max_vp: int
    vp_steps: list[int] = Field(description="For the first, second and later times or tests met.")


class SchemeInDeck(SchemeRecord):
    copies: int = Field(default=1, description="In the faction's deck. Only with `faction`.")


class Quests(RootModel[list[QuestRecord]]):
    pass


class Schemes(RootModel[list[SchemeInDeck]]):
    pass


class Factions(RootModel[list[FactionRecord]]):
    pass


class Profiles(RootModel[list[ProfileRecord]]):
    pass


class Upgrades(RootModel[list[UpgradeRecord]]):
    pass


class Points(BaseModel):
    models: int = Field(description="Mounts included.")
    upgrades: int
    total: int
    size: int
    left: int


class JudgedModel(BaseModel):
    profile: str
    cost: int = Field(description="With its mount and upgrades.")
    base_cost: int
    stats: dict[str, Stat] | None = Field(description="Null for an unknown profile.")


class Finding(BaseModel):
    code: str
    severity: Literal["error", "warning"]
    model: int | None = Field(description="An index into `models`.")
    subject: str | None = Field(description="The id of the profile, upgrade or faction at fault.")
    message: str
    rule: str = Field(description="The rulebook's heading.")
    ruling: str | None = Field(description="Our ruling, where the rulebook is silent.")


class CurrentVerdict(BaseModel):
    legal: bool
    status: VerdictStatus
    edition: str
    total: int


class Verdict(BaseModel):
    legal: bool
    status: VerdictStatus = Field(
        description="`needs-checking` while the party has open questions."
    )
    edition: str
    points: Points
    models: list[JudgedModel]
    findings: list[Finding]
    current: CurrentVerdict | None = Field(
        default=None, description="Only if the site's current edition succeeds `edition`."
    )


class Suggestion(BaseModel):
    summary: str
    reasons: list[str] = Field(description="What each added upgrade does for its bearer.")
    party: PartyDocument


class Advice(BaseModel):
    kind: Literal["repair", "fill"]
    suggestions: list[Suggestion] = Field(description="Best first. Each party is legal.")
    bound_reached: bool = Field(description="The search stopped early, so better ones may exist.")
    questions_first: bool = Field(description="The party has open questions, so it gets no advice.")


class ReadingNote(BaseModel):
    kind: NoteKind
    line: int | None = Field(description="The line or row of the original, from 1.")
    message: str
    code: str = Field(description="Identifies the message in any language.")
    params: dict[str, object] = Field(description="The named values in the message.")
    candidates: list[str] = Field(description="Ids that an unknown or missing name could be.")


class ListReading(BaseModel):
    party: PartyDocument
    notes: list[ReadingNote]
    format: ListFormat


def _make_choice_field(values: Mapping[str, Any], default: str) -> serializers.ChoiceField:
    error_message = f"“{{input}}” is not one of {', '.join(values)}."
    return serializers.ChoiceField(
        list(values.items()), default=default, error_messages={"invalid_choice": error_message}
    )


class CardsQuery(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, Any]:
        return {
            name: _make_choice_field(values, getattr(DEFAULT_CARD_OPTIONS, name))
            for name, values in PRINT_CHOICES.items()
        }


class SheetQuery(serializers.Serializer[Any]):
    kind = _make_choice_field({"list": "The tournament list", "play": "The play sheet"}, "list")
    paper = _make_choice_field(PRINT_CHOICES["paper"], DEFAULT_CARD_OPTIONS.paper)
    event = serializers.CharField(required=False, max_length=200, help_text="The event's name.")
    rounds = serializers.IntegerField(
        default=DEFAULT_LOG_ROUNDS,
        min_value=1,
        max_value=MAX_LOG_ROUNDS,
        help_text="Rounds on a roster.",
    )
