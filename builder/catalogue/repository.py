"""Load an edition's content and ancestry from the database, and store new editions."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from dataclasses import fields, is_dataclass
from types import MappingProxyType
from typing import Any

from pydantic import BaseModel

from builder.catalogue.models import Edition, Faction, Profile, Record, Upgrade
from builder.catalogue.registry import RECORD_KINDS, EditionContent, parse_content
from builder.catalogue.schemas import EditionSchema, SettingsSchema

_SCALAR_TYPES = (str, int, float)
# Fields that only affect display and were added after release 1.1.0, by record kind. The rules
# digest omits them, so that the digests which earlier releases stored still match.
_DISPLAY_FIELDS = {
    "abilities": ("timing",),
    "profiles": ("emblem", "special_timing"),
    "upgrades": ("timing",),
}


def load_edition_content(edition: Edition) -> EditionContent:
    settings = {name: getattr(edition, name) for name in EditionSchema.model_fields}
    return parse_content({"edition": settings, **load_edition_records(edition)})


def get_edition_settings(edition: Edition) -> dict[str, Any]:
    return {name: getattr(edition, name) for name in SettingsSchema.model_fields}


def load_edition_records(edition: Edition) -> dict[str, list[dict[str, Any]]]:
    """Return the records of `edition` as unvalidated pack-format dicts, by kind.

    If it has no records of a kind that is marked `inherited`, such as Quests, those of the nearest
    ancestor edition that has some are returned.
    """
    records = load_stored_records(edition)
    # Editions and exports that predate a record kind have no rows of it.
    missing_kinds = [
        key for key, kind in RECORD_KINDS.items() if kind.inherited and not records[key]
    ]
    for ancestor in _load_base_ids(edition) if missing_kinds else ():
        for key in missing_kinds:
            records[key] = records[key] or _load_rows(RECORD_KINDS[key].model, ancestor)
    return records


def load_stored_records(edition: Edition) -> dict[str, list[dict[str, Any]]]:
    """Return the records stored for `edition` itself as pack-format dicts, by kind.

    A kind that `edition` only inherits from its base edition has an empty list.
    """
    return {key: _load_rows(kind.model, edition.id) for key, kind in RECORD_KINDS.items()}


def _load_rows(model: type[Record], edition_id: str) -> list[dict[str, Any]]:
    rows = [dict(row) for row in model.objects.filter(edition_id=edition_id).values()]
    for row in rows:
        row["id"] = row.pop("slug")
        del row["edition_id"]
    return sorted(rows, key=lambda row: row["id"])


def _load_base_ids(edition: Edition) -> list[str]:
    """Return the ids of the base edition of `edition`, of that edition's base and so on.

    If the last edition in the chain (possibly `edition` itself) is unofficial, such as a re-
    imported export, the id of the official edition that has over half of its profile ids is
    appended, if there is one.
    """
    editions = Edition.objects.in_bulk()
    lineage = [edition]
    while base := editions.pop(lineage[-1].extends, None):
        lineage.append(base)
    ancestors = [base.id for base in lineage[1:]]
    if lineage[-1].official:
        return ancestors
    profile_ids = set(Profile.objects.filter(edition=lineage[-1]).values_list("slug", flat=True))
    official_id = find_similar_official(profile_ids)
    return [*ancestors, official_id] if official_id else ancestors


def find_official_ancestor(edition: Edition) -> str | None:
    official = Edition.objects.filter(official=True, pk__in=_load_base_ids(edition))
    return official.values_list("id", flat=True).first()


def find_similar_official(profile_ids: Set[str]) -> str | None:
    """Return the id of the official edition that has more than half of `profile_ids`, or None.

    An exported pack names no base edition, so its profiles identify its origin.
    """
    official = Profile.objects.filter(edition__official=True).order_by("edition_id")
    shared_counts = Counter(
        edition_id
        for edition_id, profile_id in official.values_list("edition_id", "slug")
        if profile_id in profile_ids
    )
    for edition_id, shared_count in shared_counts.most_common(1):
        if 2 * shared_count > len(profile_ids):
            return str(edition_id)
    return None


def compute_rules_digest(content: EditionContent) -> str:
    """Return a SHA-256 hex digest of the parts of `content` that party validation may depend on.

    It covers the settings, including the edition's id but not its name, credits or starter parties,
    and every record of a kind with `affects_parties`. Equal digests imply equal verdicts.
    """
    settings = serialize_content(content.edition)
    for name in ("name", "credits", "starters"):
        del settings[name]
    records = {
        key: {record.id: _serialize_rules(key, record) for record in content.records[key]}
        for key, kind in RECORD_KINDS.items()
        if kind.affects_parties
    }
    return hashlib.sha256(json.dumps([settings, records], sort_keys=True).encode()).hexdigest()


def _serialize_rules(kind: str, record: BaseModel) -> dict[str, Any]:
    row: dict[str, Any] = serialize_content(record)
    for name in _DISPLAY_FIELDS.get(kind, ()):
        del row[name]
    for level in row.get("levels", ()):
        del level["replaces_lower"]
    return row


def store_edition(content: EditionContent, **edition_fields: object) -> Edition:
    """Create and return an `Edition` row, and the rows of its records, from `content`.

    `edition_fields` sets further `Edition` columns, such as `published`. Call it in a transaction.
    Raise `IntegrityError` if the edition's id is taken.
    """
    edition = Edition.objects.create(**serialize_content(content.edition), **edition_fields)
    for key, kind in RECORD_KINDS.items():
        records = serialize_content(content.records[key])
        kind.model.objects.bulk_create(
            kind.model(edition=edition, slug=record.pop("id"), **record) for record in records
        )
    return edition


def serialize_content(value: Any) -> Any:
    """Recursively convert schemas, dataclasses, dicts and tuples in `value` to JSON data.

    A dataclass (an effect) omits each field that has its default value, except `type`. A pydantic
    schema keeps every field.
    """
    # Most values are scalars, and the `BaseModel` check is slow, so the order matters.
    if value is None or isinstance(value, _SCALAR_TYPES):
        return value
    if isinstance(value, tuple | list):
        return [serialize_content(part) for part in value]
    if isinstance(value, dict):
        return {name: serialize_content(part) for name, part in value.items()}
    if isinstance(value, BaseModel):
        return serialize_content(vars(value))
    if is_dataclass(value):
        return {
            field.name: serialize_content(getattr(value, field.name))
            for field in fields(value)
            if field.name == "type" or getattr(value, field.name) != field.default
        }
    return value


def list_ancestor_ids(edition_id: str, editions: Iterable[Edition]) -> list[str]:
    """Return the ids of the ancestors of `edition_id` among `editions`, nearest first.

    These are its base edition, that edition's base and so on. If the chain ends at an official
    edition, the earlier official editions follow.
    """
    rows = {row.id: row for row in editions}
    ancestor_ids = []
    row = rows.pop(edition_id, None)
    while row and row.extends in rows:
        ancestor_ids.append(row.extends)
        row = rows.pop(row.extends)
    if row and row.official:
        earlier_ids = (
            other_id for other_id in rows if rows[other_id].official and other_id < row.id
        )
        ancestor_ids += sorted(earlier_ids, reverse=True)
    return ancestor_ids


def load_removed_names(edition: Edition) -> Mapping[tuple[str, str], str]:
    """Return the names of the factions, profiles and upgrades that `edition` no longer has.

    The keys are (kind, id). Each name comes from the nearest ancestor edition that has the record.
    """
    lineage_ids = [edition.id, *list_ancestor_ids(edition.id, Edition.objects.all())]
    if len(lineage_ids) == 1:
        return {}
    removed = {}
    for kind, model in (("faction", Faction), ("profile", Profile), ("upgrade", Upgrade)):
        rows = model.objects.filter(edition__in=lineage_ids).values_list("edition", "slug", "name")
        existing_slugs = {slug for edition_id, slug, _ in rows if edition_id == edition.id}
        for _, slug, name in sorted(rows, key=lambda row: -lineage_ids.index(row[0])):
            if slug not in existing_slugs:
                removed[kind, slug] = name
    return MappingProxyType(removed)
