"""Export an edition as a self-contained pack, with no `extends`."""

import json
from collections.abc import Iterator

from builder.catalogue.models import Edition
from builder.catalogue.packs.schema import PACK_FORMAT, PACK_VERSION
from builder.catalogue.registry import EditionContent
from builder.catalogue.repository import load_edition_content, serialize_content
from builder.catalogue.revisions import get_current_revision
from builder.catalogue.schemas import DataNoteSchema, SchemeSchema

# The order of exports from 1.0.0, so that old and new exports diff cleanly. Later kinds follow.
_LEADING_KINDS = ("factions", "abilities", "items", "spells", "profiles", "upgrades", "field_cards")


def write_pack(edition: Edition, new_id: str | None = None) -> str:
    """Return `edition` as a self-contained JSON pack, with the id `new_id` if one is given.

    Inherited records are included. Each record is on one line, so that two exports can be diffed.
    The pack of an official edition is named "Copy of NAME". Data notes (remarks about records) and
    Schemes are exported without their references to records that `edition` lacks.
    """
    content = load_edition_content(edition)
    settings = serialize_content(content.edition)
    del settings["id"], settings["official"]
    # Imported elsewhere it is a copy, which must not take the official name.
    if edition.official:
        settings["name"] = f"Copy of {edition.name}"
    header = {
        "format": PACK_FORMAT,
        "version": PACK_VERSION,
        "edition": new_id or edition.id,
        **settings,
    }
    header["revision"] = edition.revision or get_current_revision()
    lines = [f"{_dump_json(key)}: {_dump_json(value)}" for key, value in header.items()]
    records_by_kind = {
        **content.records,
        "data_notes": tuple(_iter_exportable_notes(content)),
        "schemes": tuple(_iter_exportable_schemes(content)),
    }
    for key in dict.fromkeys([*_LEADING_KINDS, *records_by_kind]):
        records = records_by_kind[key]
        record_lines = ",".join(
            f"\n    {_dump_json(serialize_content(record))}" for record in records
        )
        lines.append(f"{_dump_json(key)}: [{record_lines}\n  ]")
    return "{\n  " + ",\n  ".join(lines) + "\n}\n"


def _iter_exportable_notes(content: EditionContent) -> Iterator[DataNoteSchema]:
    """Yield a copy of each data note, without its references to records that `content` lacks.

    A data note is a remark about the records in its `about` list, such as "upgrades/pouch". An
    import would reject a dangling reference. A note that loses all its references is omitted.
    """
    existing_references = {
        f"{key}/{record.id}" for key, records in content.records.items() for record in records
    }
    for note in content.records["data_notes"]:
        about = tuple(reference for reference in note.about if reference in existing_references)
        if about or not note.about:
            yield note.model_copy(update={"about": about})


def _iter_exportable_schemes(content: EditionContent) -> Iterator[SchemeSchema]:
    """Yield a copy of every Scheme, without the `decks` entries of factions not in `content`."""
    factions = {faction.id for faction in content.records["factions"]}
    for scheme in content.records["schemes"]:
        decks = tuple(share for share in scheme.decks if share.faction in factions)
        yield scheme.model_copy(update={"decks": decks})


def _dump_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
