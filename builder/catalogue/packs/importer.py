"""Import a pack atomically: parse it, merge it with its base edition, validate and store it."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone

from builder.catalogue.cache import get_current_edition_id, list_published_editions
from builder.catalogue.corrections import (
    CorrectedContent,
    apply_export_corrections,
    compute_earlier_digests,
)
from builder.catalogue.diff import EditionDiff, compare_contents
from builder.catalogue.models import Edition
from builder.catalogue.packs.legacy import upgrade_pack
from builder.catalogue.packs.schema import (
    PACK_FORMAT,
    PACK_VERSION,
    PackEnvelope,
    strip_extension_keys,
)
from builder.catalogue.registry import RECORD_KINDS, EditionContent, parse_content
from builder.catalogue.repository import (
    compute_rules_digest,
    get_edition_settings,
    load_edition_content,
    load_edition_records,
    store_edition,
)
from builder.catalogue.revisions import get_current_revision
from builder.catalogue.schemas import SettingsSchema
from builder.catalogue.validators.base import (
    ContentError,
    InvalidContentError,
    JsonNode,
    format_json_path,
    format_json_value,
    sanitize_json,
    suggest_spelling,
)
from builder.catalogue.validators.edition import (
    make_duplicate_id_error,
    validate_edition,
    validate_edition_id,
    validate_edition_name,
    validate_id_reuse,
)
from builder.catalogue.validators.schema import validate_schema
from builder.encoding import detect_encoding, format_encoding_note, is_json

MAX_PACK_BYTES = 4 * 1024 * 1024
MAX_DIGITS = 30

_CORRECTED_NOTE = "The pack predates corrections to the official data. Records corrected: {count}."


def _decode_pack(data: bytes) -> tuple[str, str]:
    """Return the text of `data`, and a note for the user if its encoding was not UTF-8.

    Raise `InvalidContentError` if `data` exceeds `MAX_PACK_BYTES` or cannot be decoded.
    """
    if len(data) > MAX_PACK_BYTES:
        raise _make_pack_error("is larger than the limit of 4 MB.")
    encoding = "utf-8" if is_json(data) else detect_encoding(data)
    if encoding is None:
        raise _make_pack_error("is not text. A pack is a JSON file.")
    try:
        return data.decode(encoding), format_encoding_note(encoding)
    except UnicodeDecodeError as error:
        raise _make_pack_error(
            f"is cut off or damaged: byte {error.start:,} is not {encoding}."
        ) from None


def _parse_pack_json(text: str, errors: list[ContentError]) -> dict[str, Any]:
    """Return the JSON object in `text`, after `sanitize_json`, with whitespace in names collapsed.

    Duplicate keys and sanitized values are reported in `errors`. Raise `InvalidContentError` if
    `text` is not a JSON object.
    """

    def build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        fields = dict(pairs)
        if len(fields) < len(pairs):
            id_suffix = f" in {format_json_value(fields['id'])}" if "id" in fields else ""
            for key, count in Counter(key for key, _ in pairs).items():
                if count > 1:
                    message = sanitize_json(
                        f"has the key {format_json_value(key)} twice{id_suffix}.", (), []
                    )
                    errors.append(ContentError((), message))
        if isinstance(name := fields.get("name"), str):
            # Text copied from a web page has irregular whitespace.
            fields["name"] = " ".join(name.split())
        return fields

    if not text.strip():
        raise _make_pack_error("is empty.")
    try:
        value = json.loads(
            text, object_pairs_hook=build_object, parse_int=_parse_integer, parse_float=_parse_float
        )
    except json.JSONDecodeError as error:
        location = f"line {error.lineno}, column {error.colno}"
        raise _make_pack_error(
            f"is not valid JSON at {location}: {error.msg.removesuffix(' at')}."
        ) from None
    except RecursionError:
        raise _make_pack_error("is nested too deeply.") from None
    if not isinstance(value, dict):
        raise _make_pack_error("must be a JSON object, in curly brackets.")
    pack: dict[str, Any] = sanitize_json(value, (), errors)
    return pack


def _parse_integer(digits: str) -> int:
    # Python rejects integers with thousands of digits. A truncated one is still out of range.
    return int(digits[:MAX_DIGITS])


def _parse_float(digits: str) -> int | float:
    """Parse a JSON float, returning an int for a whole number such as 2.0.

    JSON Schema and spreadsheets also treat such a number as an integer.
    """
    number = float(digits)
    return int(number) if number.is_integer() else number


def _make_pack_error(message: str) -> InvalidContentError:
    return InvalidContentError([ContentError((), message)])


class _MergedPack:
    """The base edition's settings and records with the pack's changes applied.

    Each record is a `JsonNode`, whose path locates it in error messages. The path has the record's
    list index if the pack provides the record, or its id if it is inherited.
    """

    def __init__(self, pack: JsonNode, base: Edition | None) -> None:
        self.errors: list[ContentError] = []
        self.removed: dict[tuple[str, str], JsonNode] = {}
        inherited = load_edition_records(base) if base else {}
        if base:
            upgrade_pack(pack, inherited)
        self.records = {
            key: self._merge_records(key, pack, {row["id"]: row for row in inherited.get(key, [])})
            for key in RECORD_KINDS
        }
        self.settings = self._merge_settings(pack, get_edition_settings(base) if base else {})

    def _merge_records(
        self, key: str, pack: JsonNode, rows: dict[str, dict[str, Any]]
    ) -> list[JsonNode]:
        kind = RECORD_KINDS[key].noun
        self._remove_records(kind, pack["remove"][key], rows)
        provided: dict[str, JsonNode] = {}
        updated_nodes: list[JsonNode] = []
        renamed_nodes: list[JsonNode] = []
        for entry in (entry for entry in pack[key].entries if isinstance(entry.value, dict)):
            record_id, fields = entry["id"].text, strip_extension_keys(entry.fields)
            base_row = rows.get(record_id, {})
            if record_id in provided:
                first_location = format_json_path(provided[record_id].path)
                message = f"“{record_id}” is already given at {first_location}."
                self.errors.append(entry["id"].make_error(message))
            elif (kind, record_id) in self.removed:
                self.errors.append(
                    entry["id"].make_error(f"“{record_id}” is both given and removed.")
                )
            elif record_id and rows and not base_row and "name" not in fields:
                # A misspelt id is far likelier than a new record that lacks nearly every field.
                message = (
                    f"there is no {kind} “{record_id[:60]}” to change, and a new one needs a name."
                )
                self.errors.append(
                    entry["id"].make_error(message + suggest_spelling(record_id, rows))
                )
                continue
            if record_id:
                provided.setdefault(record_id, entry)
            if isinstance(fields.get("stats"), dict):
                fields["stats"] = base_row.get("stats", {}) | fields["stats"]
            is_renamed = entry["name"].text not in ("", base_row.get("name"))
            (renamed_nodes if is_renamed else updated_nodes).append(
                JsonNode(base_row | fields, entry.path)
            )
        inherited_nodes = [
            JsonNode(row, (key, (record_id,)))
            for record_id, row in rows.items()
            if record_id not in provided
        ]
        # Renamed records go last, so that a duplicate name is reported in the pack.
        return [*inherited_nodes, *updated_nodes, *renamed_nodes]

    def _remove_records(
        self, kind: str, entries: JsonNode, rows: dict[str, dict[str, Any]]
    ) -> None:
        for entry in entries.entries:
            if row := rows.pop(entry.text, None):
                self.removed[kind, entry.text] = entry
                if kind == "ability":
                    self.removed[kind, row["name"]] = entry
                if kind == "spell":
                    self.removed["spellcraft", row["spellcraft"]] = entry
            elif entry.text and (kind, entry.text) not in self.removed:
                message = f"there is no {kind} “{entry.text[:60]}” to remove."
                self.errors.append(entry.make_error(message + suggest_spelling(entry.text, rows)))

    def _merge_settings(self, pack: JsonNode, base_settings: dict[str, Any]) -> JsonNode:
        pack_settings = {
            key: pack.fields[key] for key in SettingsSchema.model_fields if key in pack.fields
        }
        # Drop starters that use removed records: they are not worth rejecting a pack for.
        base_settings["starters"] = [
            starter
            for starter in base_settings.get("starters", [])
            if ("faction", starter["faction"]) not in self.removed
            and not any(("profile", model) in self.removed for model in starter["models"])
        ]
        return JsonNode(
            base_settings | {"name": pack["edition"].text[:60].strip() or "Unnamed"} | pack_settings
        )


@dataclass(frozen=True)
class ValidatedPack:
    content: EditionContent
    base: Edition | None
    differences: EditionDiff
    revision: int
    note: str = ""  # Tells the user about the file's encoding and any corrections applied.


def read_pack(data: bytes) -> ValidatedPack:
    """Parse the pack file `data`, merge it with its base edition and validate it, storing nothing.

    A pack with no base edition receives the official corrections that it predates. Raise
    `InvalidContentError` if the pack is invalid, or if its edition id is reserved or taken.
    """
    errors: list[ContentError] = []
    text, note = _decode_pack(data)
    pack = JsonNode(strip_extension_keys(_parse_pack_json(text, errors)))
    _reject_unsupported_format(pack)
    errors += [*validate_schema(PackEnvelope, pack), *validate_edition_id(pack["edition"])]
    errors += validate_edition_name(pack["name"])
    base = _get_base_edition(pack["extends"], errors)
    merged = _MergedPack(pack, base)
    errors += [*merged.errors, *validate_edition(merged.settings, merged.records, merged.removed)]
    if base is None and "stats" not in pack.fields:
        message = (
            f"is missing. To change an edition, name it here, such as “{get_current_edition_id()}”."
        )
        errors.insert(
            0, pack["extends"].make_error(f"{message} Without it a pack is a whole game.")
        )
    if errors:
        raise InvalidContentError(
            sorted(errors, key=lambda error: _get_error_position(error, pack))
        )
    records = {key: [node.value for node in nodes] for key, nodes in merged.records.items()}
    settings = merged.settings.fields | {"id": pack["edition"].text}
    content = parse_content({"edition": settings, **records})
    if base:
        # The base is already corrected, and the pack's own values are the host's choice.
        result = CorrectedContent(content, base.revision or get_current_revision(), 0)
    else:
        result = apply_export_corrections(content, pack["revision"].number)
    if errors := list(validate_id_reuse(pack["edition"], _compute_digests(content, result))):
        raise InvalidContentError(errors)
    if result.changed_record_count:
        note = f"{note} {_CORRECTED_NOTE.format(count=result.changed_record_count)}".strip()
    differences = compare_contents(load_edition_content(base) if base else None, result.content)
    revision = max(result.original_revision, get_current_revision())
    return ValidatedPack(result.content, base, differences, revision, note)


def _compute_digests(
    original: EditionContent, result: CorrectedContent
) -> Iterator[tuple[int, str]]:
    """Yield a pack's (revision, `compute_rules_digest` result) pairs, for `validate_id_reuse`.

    The pairs are for `original` (the content as uploaded), for `result.content` (with the official
    corrections applied), and for the latter reverted to each earlier revision. All are needed
    because a deleted edition's stored digest is valid only for the revision it was deleted in.
    """
    yield result.original_revision, compute_rules_digest(original)
    yield get_current_revision(), compute_rules_digest(result.content)
    yield from compute_earlier_digests(result.content)


def add_pack(pack: ValidatedPack) -> Edition:
    try:
        with transaction.atomic():
            return store_edition(
                pack.content,
                extends=pack.base.id if pack.base else "",
                cards_only=pack.differences.cards_only,
                revision=pack.revision,
                published=timezone.now(),
            )
    except IntegrityError:  # Another process has taken the id since `read_pack`.
        raise InvalidContentError(
            [make_duplicate_id_error(JsonNode(pack.content.edition.id, ("edition",)))]
        ) from None


def _get_error_position(error: ContentError, pack: JsonNode) -> tuple[int, int]:
    """Return a key that sorts errors in the order of `pack`: (top-level key index, list index).

    Either is -1, and sorts first, if the path of `error` has no such key or index in `pack`.
    """
    key, entry = (*error.path, None, None)[:2]
    key_index = next(
        (index for index, field_name in enumerate(pack.fields) if field_name == key), -1
    )
    return key_index, entry if isinstance(entry, int) else -1


def _reject_unsupported_format(pack: JsonNode) -> None:
    """Raise `InvalidContentError` if `pack` has another `format` or a `version` that is too new.

    This is checked first, because the other errors in such a file would mislead.
    """
    if pack.fields.get("format", PACK_FORMAT) != PACK_FORMAT:
        message = f"must be “{PACK_FORMAT}”, not {format_json_value(pack['format'].value)}."
        raise InvalidContentError([pack["format"].make_error(message)])
    if (version := pack["version"].number or 0) > PACK_VERSION:
        message = f"{version} is newer than this release reads ({PACK_VERSION}). Upgrade Eldfall."
        raise InvalidContentError([pack["version"].make_error(message)])


def _get_base_edition(extends: JsonNode, errors: list[ContentError]) -> Edition | None:
    if extends.value is None:
        return None
    editions = {edition.id: edition for edition in list_published_editions()}
    if extends.text in editions:
        return editions[extends.text]
    if extends.text:
        message = f"edition “{extends.text[:60]}” is not installed here. Add its pack first."
        errors.append(extends.make_error(message + suggest_spelling(extends.text, editions)))
    raise InvalidContentError(errors)  # Without the base, every record would appear invalid.
