"""Revisions of the official editions, and three-way merges between them.

A release that corrects the fixtures starts a new revision. `fixtures/history/N.json` holds the
values of revision N that revision N + 1 replaced, so every revision derives from the current one.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from pydantic import ValidationError

from builder.catalogue.models import Edition
from builder.catalogue.registry import RECORD_KINDS
from builder.catalogue.repository import serialize_content
from builder.catalogue.schemas import SettingsSchema

RecordKey = tuple[str, str]  # a key of RECORD_KINDS and a record id, or SETTINGS_KEY
Snapshot = dict[RecordKey, dict[str, Any]]  # the normalized content of one edition
Changes = dict[RecordKey, dict[str, Any] | None]  # None deletes the record
RecordLists = Mapping[str, list[dict[str, Any]]]

SETTINGS_KEY = ("settings", "")


class MergeConflictError(Exception):
    """A correction changes a field that an edition based on the official one has also changed."""


def get_current_revision() -> int:
    return len(list(_get_history_directory().glob("*.json"))) + 1


def list_outdated_editions() -> QuerySet[Edition]:
    """Return the unofficial editions and drafts that have not received every correction."""
    return Edition.objects.filter(official=False).exclude(revision__gte=get_current_revision())


def make_snapshot(edition_settings: dict[str, Any], records: RecordLists) -> Snapshot:
    rows = {(kind, row["id"]): row for kind in records for row in records[kind]}
    rows[SETTINGS_KEY] = edition_settings
    return {key: _normalize_record(key, row) for key, row in rows.items()}


def split_snapshot(snapshot: Snapshot) -> tuple[dict[str, Any], dict[str, list[dict[str, Any]]]]:
    """Return the edition's settings in `snapshot`, and its records as a list for each kind."""
    records: dict[str, list[dict[str, Any]]] = {kind: [] for kind in RECORD_KINDS}
    for key, row in snapshot.items():
        if key != SETTINGS_KEY:
            records[key[0]].append(row)
    return snapshot[SETTINGS_KEY], records


def apply_changes(snapshot: Snapshot, changes: Changes) -> Snapshot:
    return {key: row for key, row in {**snapshot, **changes}.items() if row is not None}


def load_revisions(edition_id: str, current: Snapshot) -> dict[int, Snapshot]:
    """Return the content of the official edition `edition_id` by revision number, oldest first.

    `current` is its content now. Earlier revisions are derived from that and `fixtures/history/`.
    """
    current_revision = get_current_revision()
    revisions = {current_revision: current}
    for revision in reversed(range(1, current_revision)):
        successor = revisions[revision + 1]
        changes: Changes = {}
        for entry in _read_history(revision):
            if entry["edition"] != edition_id:
                continue
            key = entry["kind"], entry["id"]
            if entry["previous"] is None:
                changes[key] = None
            else:
                changes[key] = _normalize_record(key, successor.get(key, {}) | entry["previous"])
        revisions[revision] = apply_changes(successor, changes)
    return dict(sorted(revisions.items()))


def load_withdrawn_records() -> Snapshot:
    """Return the official records that any correction deleted, by (kind, id).

    They are read from `fixtures/history/`, which stores a deleted record in full.
    """
    return {
        (entry["kind"], entry["id"]): entry["previous"]
        for revision in range(1, get_current_revision())
        for entry in _read_history(revision)
        if "id" in (entry["previous"] or {})
    }


def infer_revision(local: Snapshot, revisions: Mapping[int, Snapshot]) -> int:
    """Return the number of the revision in `revisions` that matches `local` in the most fields.

    `local` is the content of an unofficial edition from Eldfall 1.0.0 or 1.1.0, which stored no
    revision number. The revisions of those releases each differ from the next in many fields, so a
    local edit that happens to restore one earlier value does not change the result.
    """
    keys = {key for snapshot in revisions.values() for key in snapshot}
    keys = _exclude_inherited_kinds(keys, local)

    def count_matches(revision: int) -> int:
        match_count = 0
        for key in keys:
            official_row, local_row = revisions[revision].get(key), local.get(key)
            if official_row and local_row:
                match_count += sum(local_row[name] == official_row.get(name) for name in local_row)
            elif official_row is None and local_row is None:
                match_count += 1
        return match_count

    return max(revisions, key=count_matches)


def compute_changes(local: Snapshot, source: Snapshot, target: Snapshot) -> Changes:
    """Return the changes that merge the difference from `source` to `target` into `local`.

    `source` and `target` are two revisions of an official edition, and `local` is an edition
    derived from it; none is modified. The result maps (kind, id) to the merged record, or to None
    for a deletion. Kinds of which `local` has no records are skipped. So is a whole record if
    `local` and `target` changed one of its fields to different values, because the fields of one
    correction depend on each other, as a card's text does on its effects.
    """
    changes: Changes = {}
    for key in sorted(_exclude_inherited_kinds({*source, *target}, local)):
        try:
            merged = _merge_values(local.get(key), source.get(key), target.get(key))
        except MergeConflictError:
            continue
        if merged != local.get(key):
            changes[key] = merged
    return changes


def _merge_values(local: Any, source: Any, target: Any) -> Any:
    if target in (source, local):
        return local
    if local == source:
        return target
    if not all(isinstance(value, dict) for value in (local, source, target)):
        raise MergeConflictError
    if _would_restrict_local_effects(local, source, target):
        raise MergeConflictError
    return {
        name: _merge_values(local.get(name), source.get(name), target.get(name))
        for name in local | target
    }


def _would_restrict_local_effects(
    local: dict[str, Any], source: dict[str, Any], target: dict[str, Any]
) -> bool:
    """Return whether both sides changed an upgrade's `effects`, and `target` its `requires` too.

    A correction may move a condition from `effects` to `requires`. A house rule that drops the
    condition then has the same `effects`, and merging `requires` would bring the condition back.
    """
    are_effects_changed = source.get("effects") not in (local.get("effects"), target.get("effects"))
    return are_effects_changed and source.get("requires") != target.get("requires")


def _exclude_inherited_kinds(keys: set[RecordKey], local: Snapshot) -> set[RecordKey]:
    """Return those of `keys` whose record kind has at least one record in `local`.

    An edition with no records of a kind inherits all those of its base edition. Adding one record
    of that kind would hide the inherited ones.
    """
    local_kinds = {kind for kind, _ in local}
    return {key for key in keys if key[0] in local_kinds}


def _normalize_record(key: RecordKey, row: dict[str, Any]) -> dict[str, Any]:
    """Return `row` with its schema's defaults filled in, or unchanged if it is invalid.

    Equal records then compare equal however they were written.
    """
    schema = SettingsSchema if key == SETTINGS_KEY else RECORD_KINDS[key[0]].schema
    try:
        return dict(serialize_content(schema.model_validate(row)))
    except ValidationError:  # a draft may hold an invalid record
        return row


def _read_history(revision: int) -> list[dict[str, Any]]:
    return list(json.loads((_get_history_directory() / f"{revision}.json").read_bytes()))


def _get_history_directory() -> Path:
    return Path(settings.EDITIONS_DIR) / "history"
