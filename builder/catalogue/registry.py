"""The registry of record kinds, and the container for one edition's parsed records.

Packs, drafts, the admin and the cache all iterate over `RECORD_KINDS`.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from builder.catalogue import models, schemas
from builder.catalogue.schemas import EditionSchema
from builder.catalogue.validators import references as reference_validators
from builder.catalogue.validators.base import ContentError, JsonNode
from builder.catalogue.validators.references import ReferenceIndex
from rules import records
from rules.records import Quest, Scheme


@dataclass(frozen=True, kw_only=True)
class RecordKind:
    noun: str  # The singular name, for error messages.
    model: type[models.Record]
    schema: type[schemas.RecordSchema]  # Validates a record in a pack.
    record: type  # The dataclass that the rules read.
    # Validation beyond the schema.
    validator: Callable[[JsonNode, ReferenceIndex], Iterable[ContentError]] | None = None
    # If False, parties need not move to an edition that changes only this kind.
    affects_parties: bool = True
    # If True, an edition with no records of this kind uses those of its base.
    inherited: bool = False


# Each key is the name of the kind's list in a pack, and of its field in `rules.Catalogue`.
RECORD_KINDS = {
    "factions": RecordKind(
        noun="faction",
        model=models.Faction,
        schema=schemas.FactionSchema,
        record=records.Faction,
        validator=reference_validators.validate_faction,
    ),
    "profiles": RecordKind(
        noun="profile",
        model=models.Profile,
        schema=schemas.ProfileSchema,
        record=records.Profile,
        validator=reference_validators.validate_profile,
    ),
    "upgrades": RecordKind(
        noun="upgrade",
        model=models.Upgrade,
        schema=schemas.UpgradeSchema,
        record=records.Upgrade,
        validator=reference_validators.validate_upgrade,
    ),
    "items": RecordKind(
        noun="item",
        model=models.Item,
        schema=schemas.ItemSchema,
        record=records.Item,
        validator=reference_validators.validate_item,
    ),
    "abilities": RecordKind(
        noun="ability",
        model=models.Ability,
        schema=schemas.AbilitySchema,
        record=records.Ability,
        validator=reference_validators.validate_ability,
    ),
    "spells": RecordKind(
        noun="spell",
        model=models.Spell,
        schema=schemas.SpellSchema,
        record=records.Spell,
        validator=reference_validators.validate_spell,
    ),
    "field_cards": RecordKind(
        noun="field card",
        model=models.FieldCard,
        schema=schemas.FieldCardSchema,
        record=records.FieldCard,
        validator=reference_validators.validate_field_card,
        affects_parties=False,
    ),
    "reference": RecordKind(
        noun="reference entry",
        model=models.ReferenceEntry,
        schema=schemas.ReferenceEntrySchema,
        record=records.ReferenceEntry,
        affects_parties=False,
        inherited=True,
    ),
    "data_notes": RecordKind(
        noun="data note",
        model=models.DataNote,
        schema=schemas.DataNoteSchema,
        record=records.DataNote,
        validator=reference_validators.validate_data_note,
        affects_parties=False,
        inherited=True,
    ),
    "quests": RecordKind(
        noun="Quest",
        model=models.Quest,
        schema=schemas.QuestSchema,
        record=Quest,
        validator=reference_validators.validate_quest,
        affects_parties=False,
        inherited=True,
    ),
    "schemes": RecordKind(
        noun="Scheme",
        model=models.Scheme,
        schema=schemas.SchemeSchema,
        record=Scheme,
        validator=reference_validators.validate_scheme,
        affects_parties=False,
        inherited=True,
    ),
}


@dataclass(frozen=True)
class EditionContent:
    """One edition's settings and records, validated against their schemas."""

    edition: EditionSchema
    # Keyed like `RECORD_KINDS`. Each record is an instance of its kind's schema.
    records: Mapping[str, tuple[Any, ...]]


def parse_content(data: Mapping[str, Any]) -> EditionContent:
    """Parse `data`, which has `edition` and an optional list for each record kind.

    Raise pydantic's `ValidationError` if it is invalid.
    """
    records = {
        key: tuple(map(kind.schema.model_validate, data.get(key, ())))
        for key, kind in RECORD_KINDS.items()
    }
    return EditionContent(EditionSchema.model_validate(data["edition"]), records)
