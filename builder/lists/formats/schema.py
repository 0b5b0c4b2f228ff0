"""Pydantic models of the party document. The class names are published in its JSON Schema."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from builder.lists.limits import (
    MAX_CHOICES,
    MAX_MODELS,
    MAX_NAME,
    MAX_NOTES,
    MAX_QUESTIONS,
    MAX_QUESTS,
    MAX_SIZE,
    MAX_UPGRADES,
)
from rules.party import PartyKind, PlayFormat
from rules.questions import MAX_ANSWER_PARTS, MAX_ANSWERS

FORMAT = "eldfall-party"
VERSION = 1
EXTRA_PREFIX = "x-"

Name = Annotated[str, Field(max_length=MAX_NAME)]
Choices = Annotated[list[Name], Field(max_length=MAX_CHOICES)]


def _coerce_integer(value: object) -> object:
    """Convert an integral float to `int`, because some programs write 60 as 60.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


_COERCE_INTEGER = BeforeValidator(_coerce_integer)
Size = Annotated[int, Field(gt=0, le=MAX_SIZE), _COERCE_INTEGER]


def _allow_only_extension_keys(schema: dict[str, Any]) -> None:
    schema.update(additionalProperties=False, patternProperties={f"^{EXTRA_PREFIX}": {}})


class _ExtensibleModel(BaseModel):
    # Extra keys pass here. `read_document` keeps those with the `x-` prefix and rejects the rest.
    model_config = ConfigDict(
        strict=True, defer_build=True, extra="allow", json_schema_extra=_allow_only_extension_keys
    )


class PurchaseDocument(_ExtensibleModel):
    upgrade: Name
    choices: Choices = Field(default_factory=list)


class ModelDocument(_ExtensibleModel):
    profile: Name
    mount: Name | None = None
    leader: bool = False
    nickname: Name = ""
    choices: Choices = Field(default_factory=list)
    upgrades: list[PurchaseDocument] = Field(default_factory=list, max_length=MAX_UPGRADES)
    tag: Name = Field(default="", description="What the answers to open questions call it.")


class _ClosedModel(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True, extra="forbid")


class AddModelsDocument(_ClosedModel):
    do: Literal["add-models"]
    models: list[ModelDocument] = Field(max_length=MAX_ANSWER_PARTS)


class SetCountDocument(_ClosedModel):
    do: Literal["set-count"]
    tag: Name
    count: Annotated[int, Field(ge=0, le=MAX_MODELS), _COERCE_INTEGER]


class SetProfileDocument(_ClosedModel):
    do: Literal["set-profile"]
    tag: Name
    profile: Name


class SetChoicesDocument(_ClosedModel):
    do: Literal["set-choices"]
    tag: Name
    choices: Choices = Field(default_factory=list)
    upgrade: Name | None = Field(default=None, description="Null for the model's own choice.")


class SetMountDocument(_ClosedModel):
    do: Literal["set-mount"]
    tag: Name
    mount: Name | None = None
    each: bool = False


class SetLeaderDocument(_ClosedModel):
    do: Literal["set-leader"]
    tag: Name


class AddUpgradeDocument(_ClosedModel):
    do: Literal["add-upgrade"]
    tag: Name | None = Field(default=None, description="Null for the pool.")
    upgrade: Name
    choices: Choices = Field(default_factory=list)
    each: bool = False


class RemoveUpgradeDocument(_ClosedModel):
    do: Literal["remove-upgrade"]
    tag: Name | None = Field(default=None, description="Null for the pool.")
    upgrade: Name
    each: bool = False


class SetGameDocument(_ClosedModel):
    do: Literal["set-game"]
    size: Size | None = None
    play: PlayFormat | None = None
    kind: PartyKind | None = None
    faction: Name | None = None


AmendmentDocument = Annotated[
    AddModelsDocument
    | SetCountDocument
    | SetProfileDocument
    | SetChoicesDocument
    | SetMountDocument
    | SetLeaderDocument
    | AddUpgradeDocument
    | RemoveUpgradeDocument
    | SetGameDocument,
    Field(discriminator="do"),
]


# Any JSON value is valid, because other programs may already use these keys in a question.
MessageCode = Annotated[Any, Field(description="Identifies the message in any language.")]
MessageParams = Annotated[Any, Field(description="The named values in the message.")]


class AnswerDocument(_ClosedModel):
    label: Name
    code: MessageCode = None
    params: MessageParams = None
    amendments: list[AmendmentDocument] = Field(default_factory=list, max_length=MAX_ANSWER_PARTS)


class QuestionDocument(BaseModel):
    """Something in a list that was not understood. Other keys are kept."""

    model_config = ConfigDict(strict=True, defer_build=True, extra="allow")

    line: Annotated[int, Field(ge=0, le=MAX_SIZE), _COERCE_INTEGER] | None = None
    text: str = Field(max_length=MAX_NOTES, description="What the list said.")
    message: str = Field(max_length=MAX_NOTES)
    code: MessageCode = None
    params: MessageParams = None
    doubts_models: bool = Field(default=False, description="Setting the game does not close it.")
    occurrence: Annotated[int, Field(ge=1, le=MAX_SIZE), _COERCE_INTEGER] = Field(
        default=1, description="Tells apart the questions that have the same line and text."
    )
    offered_answers: list[AnswerDocument] = Field(default_factory=list, max_length=MAX_ANSWERS)


class PartyDocument(_ExtensibleModel):
    """A party or a roster, legal or not."""

    format: Literal["eldfall-party"] = "eldfall-party"
    version: Annotated[int, Field(ge=1, le=VERSION), _COERCE_INTEGER] = VERSION
    name: Name = ""
    player: Name = ""
    notes: str = Field(default="", max_length=MAX_NOTES)
    edition: Name | None = Field(default=None, description="By default the site’s current one.")
    kind: PartyKind = "party"
    play: PlayFormat = "rivalry"
    faction: Name | None = Field(default=None, description="Required unless play is guildsworn.")
    size: Size | None = Field(
        default=None, description="By default the edition's: 85, or 125 for a roster."
    )
    models: list[ModelDocument] = Field(max_length=MAX_MODELS)
    pool: list[PurchaseDocument] = Field(default_factory=list, max_length=MAX_UPGRADES)
    quests: list[Name] = Field(
        default_factory=list,
        max_length=MAX_QUESTS,
        description="The ids of the Quests that it is meant for. Written only when there are any.",
    )
    questions: list[QuestionDocument] = Field(
        default_factory=list,
        max_length=MAX_QUESTIONS,
        description="Each is the error unconfirmed-reading. Written only when there are any.",
    )
