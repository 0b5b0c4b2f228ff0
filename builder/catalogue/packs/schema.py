"""The top-level schema of a pack."""

from typing import Any, Literal

from pydantic import Field, create_model

from builder.catalogue.registry import RECORD_KINDS
from builder.catalogue.schemas import MAX_NUMBER, EditionId, Name, Schema, SettingsSchema

PACK_FORMAT = "eldfall-pack"
PACK_VERSION = 1
EXTRA_PREFIX = "x-"

_REMOVAL_FIELDS: dict[str, Any] = dict.fromkeys(RECORD_KINDS, (tuple[Name, ...], ()))
Removals = create_model("Removals", __base__=Schema, **_REMOVAL_FIELDS)


class PackHeader(Schema):
    format: Literal["eldfall-pack"] = "eldfall-pack"
    version: int = Field(default=PACK_VERSION, ge=1, le=PACK_VERSION)
    edition: EditionId
    extends: Name | None = None
    revision: int | None = Field(default=None, ge=1, le=MAX_NUMBER)


# These accept any value. Settings and records are validated after merging with the base.
_DEFERRED_FIELDS: dict[str, Any] = {
    **dict.fromkeys(SettingsSchema.model_fields, (Any, None)),
    **dict.fromkeys(RECORD_KINDS, (tuple[dict[str, Any], ...], ())),
}
PackEnvelope = create_model(
    "PackEnvelope", __base__=PackHeader, remove=(Removals | None, None), **_DEFERRED_FIELDS
)


def strip_extension_keys(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value
        for key, value in fields.items()
        if key != "$schema" and not key.startswith(EXTRA_PREFIX)
    }


def build_pack_json_schema() -> dict[str, Any]:
    record_fields: dict[str, Any] = {
        key: (tuple[kind.schema, ...], ())  # type: ignore[name-defined]
        for key, kind in RECORD_KINDS.items()
    }
    pack_model = create_model(
        "Pack",
        __base__=(SettingsSchema, PackHeader),
        remove=(Removals | None, None),
        **record_fields,
    )
    schema: dict[str, Any] = pack_model.model_json_schema()
    # With `extends`, every omitted field is inherited.
    schema["required"] = ["edition"]
    schema["properties"]["$schema"] = {"type": "string"}
    records = [schema["$defs"][kind.schema.__name__] for kind in RECORD_KINDS.values()]
    for record in records:
        record["required"] = ["id"]
    for part in (schema, *records):
        part["patternProperties"] = {f"^{EXTRA_PREFIX}": {}}
    return schema | {"description": "An edition, or changes to one."}
