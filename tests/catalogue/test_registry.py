"""Each record kind's model, schema and dataclass must have the same fields."""

from dataclasses import fields

import pytest
from django.apps import apps

from builder.catalogue.models import Record
from builder.catalogue.registry import RECORD_KINDS
from rules import Catalogue

# A profile prints its abilities in four lists, and the rules read them as one.
MERGED_FIELDS = {"profiles": ({"classes", "traits", "skills", "combat_arts"}, {"abilities"})}


@pytest.mark.parametrize("key", RECORD_KINDS)
def test_the_model_the_schema_and_the_dataclass_have_the_same_fields(key):
    kind = RECORD_KINDS[key]
    schema_fields = set(kind.schema.model_fields)
    assert {field.name for field in kind.model._meta.fields} == schema_fields | {"edition", "slug"}
    schema_only_fields, dataclass_only_fields = MERGED_FIELDS.get(key, (set(), set()))
    assert {
        field.name for field in fields(kind.record)
    } == schema_fields - schema_only_fields | dataclass_only_fields


def test_registry_covers_every_record_model_and_catalogue_field():
    tables = {model for model in apps.get_models() if issubclass(model, Record)}
    assert tables == {kind.model for kind in RECORD_KINDS.values()}
    # Spellcrafts are derived from the spells.
    assert {field.name for field in fields(Catalogue)} == {
        "edition",
        "spellcrafts",
        "removed",
        *RECORD_KINDS,
    }
