"""Apply an official edition's corrections to the editions, drafts and packs derived from it."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from django.db import transaction

from builder.catalogue import cache
from builder.catalogue.models import Edition
from builder.catalogue.registry import RECORD_KINDS, EditionContent, parse_content
from builder.catalogue.repository import (
    compute_rules_digest,
    find_official_ancestor,
    find_similar_official,
    get_edition_settings,
    load_stored_records,
    serialize_content,
)
from builder.catalogue.revisions import (
    SETTINGS_KEY,
    Changes,
    Snapshot,
    apply_changes,
    compute_changes,
    get_current_revision,
    infer_revision,
    list_outdated_editions,
    load_revisions,
    make_snapshot,
    split_snapshot,
)
from builder.catalogue.services import validate_draft_rows
from builder.catalogue.validators.base import ContentError


@dataclass(frozen=True)
class CorrectedContent:
    content: EditionContent
    original_revision: int
    changed_record_count: int


def apply_stored_corrections() -> None:
    """Apply pending official corrections to every unofficial edition and draft in the database.

    A record is left as it is if the correction conflicts with a local change or would add a
    validation error. Each outdated edition, even one with no official ancestor, is then set to the
    current revision, and every process's catalogue cache is invalidated.
    """
    revisions_by_official: dict[str, dict[int, Snapshot]] = {}
    outdated = list_outdated_editions()
    for edition_id in list(outdated.values_list("id", flat=True)):
        with transaction.atomic():
            edition = outdated.select_for_update().filter(pk=edition_id).first()
            if edition is None:  # another server deleted it
                continue
            if official_id := find_official_ancestor(edition):
                if official_id not in revisions_by_official:
                    revisions_by_official[official_id] = _load_official_revisions(official_id)
                _apply_edition_corrections(edition, revisions_by_official[official_id])
            Edition.objects.filter(pk=edition_id).update(revision=get_current_revision())
            cache.invalidate_catalogues()


def apply_export_corrections(content: EditionContent, revision: int | None) -> CorrectedContent:
    """Return `content` with the official corrections made since `revision` applied to a copy.

    `content` is from a pack with no base edition. That is usually an export, so its official
    edition is identified by shared profile ids; if there is none, nothing is corrected. If
    `revision` is None, it is inferred from `content`. The result also has the revision that the
    corrections started from and the number of records that they changed.
    """
    official_id = find_similar_official({profile.id for profile in content.records["profiles"]})
    if official_id is None:
        return CorrectedContent(content, get_current_revision(), 0)
    local, revisions = _make_content_snapshot(content), _load_official_revisions(official_id)
    revision = revision or infer_revision(local, revisions)
    changes = _compute_corrections(local, revision, revisions)
    corrected = _make_content(apply_changes(local, changes), content.edition.id)
    return CorrectedContent(corrected, revision, len(changes))


def compute_earlier_digests(content: EditionContent) -> Iterator[tuple[int, str]]:
    """Yield (revision, `compute_rules_digest` result) for `content` as of each earlier revision.

    Revisions number the versions of the official data from 1; the current one is not yielded.
    Earlier content is reconstructed by reverting the corrections in a copy of `content`. If no
    official edition has over half of its profile ids, each digest is that of `content` itself.
    """
    official_id = find_similar_official({profile.id for profile in content.records["profiles"]})
    if official_id is None:
        for revision in range(1, get_current_revision()):
            yield revision, compute_rules_digest(content)
        return
    local, revisions = _make_content_snapshot(content), _load_official_revisions(official_id)
    for revision in reversed(range(1, max(revisions))):
        changes = compute_changes(local, revisions[revision + 1], revisions[revision])
        local = apply_changes(local, changes)
        yield revision, compute_rules_digest(_make_content(local, content.edition.id))


def _apply_edition_corrections(edition: Edition, revisions: Mapping[int, Snapshot]) -> None:
    local = _load_snapshot(edition)
    revision = edition.revision or infer_revision(local, revisions)
    for key, row in _compute_corrections(local, revision, revisions).items():
        if key == SETTINGS_KEY:
            Edition.objects.filter(pk=edition.id).update(**row or {})
            continue
        kind, record_id = key
        manager = RECORD_KINDS[kind].model.objects
        if row is None:
            manager.filter(edition=edition, slug=record_id).delete()
        else:
            fields = {name: value for name, value in row.items() if name != "id"}
            manager.update_or_create(edition=edition, slug=record_id, defaults=fields)


def _compute_corrections(
    local: Snapshot, local_revision: int, revisions: Mapping[int, Snapshot]
) -> Changes:
    corrections: Changes = {}
    for revision in range(local_revision, max(revisions)):
        changes = compute_changes(local, revisions[revision], revisions[revision + 1])
        changes = _select_valid_changes(local, changes)
        local = apply_changes(local, changes)
        corrections |= changes
    return corrections


def _select_valid_changes(local: Snapshot, changes: Changes) -> Changes:
    """Return those of `changes` that can be applied to `local` without a new validation error.

    `local` is a derived edition's content, and `changes` has the corrected records (None for a
    deletion), both by (kind, id). For example, a corrected record is omitted if it refers to a
    record that `local` has removed.
    """
    if not changes:
        return changes

    @functools.cache
    def find_existing_errors() -> set[ContentError]:
        return set(validate_draft_rows(*split_snapshot(local)))

    def is_valid(candidate: Changes) -> bool:
        errors = validate_draft_rows(*split_snapshot(apply_changes(local, candidate)))
        return not errors or find_existing_errors().issuperset(errors)

    def add_valid_changes(accepted: Changes, pending: Changes) -> Changes:
        """Return `accepted` plus those of the `pending` changes that add no validation error.

        `pending` is bisected, not tested one by one, since each test validates the whole edition.
        """
        if is_valid(accepted | pending):
            return accepted | pending
        if len(pending) == 1:
            return accepted
        entries = list(pending.items())
        middle = len(entries) // 2
        accepted = add_valid_changes(accepted, dict(entries[:middle]))
        return add_valid_changes(accepted, dict(entries[middle:]))

    return add_valid_changes({}, changes)


def _load_official_revisions(official_id: str) -> dict[int, Snapshot]:
    return load_revisions(official_id, _load_snapshot(Edition.objects.get(pk=official_id)))


def _load_snapshot(edition: Edition) -> Snapshot:
    return make_snapshot(get_edition_settings(edition), load_stored_records(edition))


def _make_content_snapshot(content: EditionContent) -> Snapshot:
    edition_settings = serialize_content(content.edition)
    del edition_settings["id"], edition_settings["official"]
    return make_snapshot(edition_settings, serialize_content(dict(content.records)))


def _make_content(snapshot: Snapshot, edition_id: str) -> EditionContent:
    edition_settings, records = split_snapshot(snapshot)
    return parse_content({"edition": edition_settings | {"id": edition_id}, **records})
