"""The life cycle of an edition: draft, publish, make current, retire and delete.

A draft can be edited but not used by parties. A published edition can be used but not edited. The
current edition is the default for new parties. A retired one is hidden from edition menus.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from builder.catalogue import cache
from builder.catalogue.diff import EditionDiff, compare_contents
from builder.catalogue.models import CurrentEdition, DeletedEdition, Edition, Faction, Profile
from builder.catalogue.packs.schema import PackEnvelope
from builder.catalogue.registry import RECORD_KINDS
from builder.catalogue.repository import (
    compute_rules_digest,
    get_edition_settings,
    load_edition_content,
    load_edition_records,
    store_edition,
)
from builder.catalogue.revisions import get_current_revision
from builder.catalogue.validators.base import (
    ContentError,
    InvalidContentError,
    JsonNode,
    sanitize_json,
)
from builder.catalogue.validators.edition import (
    make_duplicate_id_error,
    validate_edition,
    validate_edition_id,
    validate_edition_name,
    validate_id_reuse,
)
from builder.catalogue.validators.schema import validate_schema
from builder.exceptions import OperationRejectedError


def copy_to_draft(base: Edition, draft_id: str, name: str) -> Edition:
    """Store and return a new draft that extends `base`, with a copy of its settings and records.

    Raise `InvalidContentError` if `draft_id` or `name` is invalid, reserved or taken. The id of a
    deleted edition counts as taken.
    """
    errors: list[ContentError] = []
    header = JsonNode(sanitize_json({"edition": draft_id, "name": name}, (), errors))
    errors += [*validate_schema(PackEnvelope, header), *validate_edition_id(header["edition"])]
    errors += [*validate_id_reuse(header["edition"]), *validate_edition_name(header["name"])]
    if errors:
        raise InvalidContentError(errors)
    content = load_edition_content(base)
    draft_settings = content.edition.model_copy(
        update={"id": draft_id, "name": name, "official": False}
    )
    try:
        with transaction.atomic():
            return store_edition(
                replace(content, edition=draft_settings),
                extends=base.id,
                revision=get_current_revision() if base.official else base.revision,
            )
    except IntegrityError:
        raise InvalidContentError([make_duplicate_id_error(header["edition"])]) from None


def copy_inherited_records() -> None:
    """Give each draft that has no rows of an inheritable record kind a copy of its ancestor's.

    An edition with no rows of such a kind, such as Quests, reads those of its nearest ancestor.
    Drafts created before the kind existed have none. Without the copies those records could not be
    edited, and the first new record of a kind would hide all the inherited ones.
    """
    for draft in Edition.objects.filter(published=None):
        for key, kind in RECORD_KINDS.items():
            if kind.inherited and not kind.model.objects.filter(edition=draft).exists():
                kind.model.objects.bulk_create(
                    kind.model(edition=draft, slug=row.pop("id"), **row)
                    for row in load_edition_records(draft)[key]
                )


def validate_draft(draft: Edition) -> list[ContentError]:
    _drop_broken_starters(draft)
    return validate_draft_rows(get_edition_settings(draft), load_edition_records(draft))


def list_broken_starters(draft: Edition) -> list[dict[str, Any]]:
    """Return the ready-made parties in `draft.starters` whose faction or profiles `draft` lacks."""
    factions = set(Faction.objects.filter(edition=draft).values_list("slug", flat=True))
    models = set(Profile.objects.filter(edition=draft, kind="model").values_list("slug", flat=True))
    return [
        starter
        for starter in draft.starters
        if starter["faction"] not in factions or not models.issuperset(starter["models"])
    ]


def _drop_broken_starters(draft: Edition) -> None:
    """Remove the result of `list_broken_starters` from `draft.starters`, without saving it.

    Only `publish_draft` saves it, so until then a party survives if its profile is deleted and then
    restored.
    """
    broken_starters = list_broken_starters(draft)
    draft.starters = [starter for starter in draft.starters if starter not in broken_starters]


def validate_draft_rows(
    settings: dict[str, Any], records: dict[str, list[dict[str, Any]]]
) -> list[ContentError]:
    """Return every validation error in an edition's pack-format `settings` and `records`.

    An error's path identifies a record by id, not by index: (kind, (id,), field, ...).
    """
    errors: list[ContentError] = []
    settings_node = JsonNode(sanitize_json(settings, (), errors))
    nodes = {
        key: [
            JsonNode(sanitize_json(row, (key, (row["id"],)), errors), (key, (row["id"],)))
            for row in rows
        ]
        for key, rows in records.items()
    }
    errors += [
        *validate_edition_name(settings_node["name"]),
        *validate_edition(settings_node, nodes, {}),
    ]
    return list(dict.fromkeys(errors))


def compute_draft_diff(draft: Edition) -> EditionDiff:
    """Return the differences from the base edition to `draft`, which must be valid.

    Starter parties that name a missing faction or profile are first removed from `draft` in memory.
    """
    _drop_broken_starters(draft)
    base = Edition.objects.filter(pk=draft.extends).first()
    return compare_contents(
        load_edition_content(base) if base else None, load_edition_content(draft)
    )


def lock_draft(draft_id: str) -> Edition:
    """Return the draft `draft_id`, locked until the transaction ends.

    Raise `PermissionDenied` if it is published or missing, so that no edit is saved after
    publication.
    """
    draft = Edition.objects.select_for_update().filter(pk=draft_id, published=None).first()
    if draft is None:
        raise PermissionDenied("A published edition never changes. Copy it to a draft.")
    return draft


@transaction.atomic
def publish_draft(draft_id: str) -> Edition:
    draft = lock_draft(draft_id)
    if errors := validate_draft(draft):
        raise InvalidContentError(errors)
    draft.cards_only = compute_draft_diff(draft).cards_only
    draft.published = timezone.now()
    draft.save()
    return draft


@transaction.atomic
def set_current_edition(edition_id: str) -> Edition:
    edition = _lock_published_edition(edition_id)
    Edition.objects.filter(pk=edition_id).update(retired=False)
    CurrentEdition.objects.update_or_create(pk=1, defaults={"edition": edition})
    cache.reset_installed_editions()
    return edition


@transaction.atomic
def set_edition_retired(edition_id: str, retired: bool) -> Edition:
    edition = _lock_published_edition(edition_id)
    if retired:
        _reject_if_protected(edition)
    Edition.objects.filter(pk=edition_id).update(retired=retired)
    return edition


@transaction.atomic
def delete_unused_edition(edition_id: str, is_in_use: Callable[[str], bool]) -> Edition:
    """Delete and return a published edition, and record its id as a `DeletedEdition`.

    Editions that extend it are changed to extend its base. Raise `OperationRejectedError` if it
    is missing, official or current, or if `is_in_use(edition_id)`. That is called under the row
    lock, and is a callback because this app cannot import parties or events.
    """
    edition = _lock_published_edition(edition_id)
    _reject_if_protected(edition)
    if is_in_use(edition_id):
        raise OperationRejectedError(
            _("%(edition)s is in use, so it cannot be deleted. Retire it instead."),
            code="edition-in-use",
            edition=edition.name,
        )
    DeletedEdition(
        edition_id, compute_rules_digest(load_edition_content(edition)), edition.revision
    ).save()
    derived_editions = Edition.objects.filter(extends=edition_id)
    if not edition.cards_only:
        derived_editions.update(cards_only=False)
    derived_editions.update(extends=edition.extends)
    Edition.objects.filter(pk=edition_id).delete()
    cache.reset_installed_editions()
    return edition


def get_protection_error(edition: Edition) -> OperationRejectedError | None:
    """Return why `edition` cannot be retired or deleted, or None if it can."""
    if edition.official:
        return OperationRejectedError(
            _("%(edition)s is official, so it stays."),
            code="edition-official",
            edition=edition.name,
        )
    if CurrentEdition.objects.filter(edition=edition).exists():
        return OperationRejectedError(
            _("%(edition)s is the current edition. Make another one current first."),
            code="edition-current",
            edition=edition.name,
        )
    return None


def _reject_if_protected(edition: Edition) -> None:
    if error := get_protection_error(edition):
        raise error


def _lock_published_edition(edition_id: str) -> Edition:
    edition = (
        Edition.objects.select_for_update().exclude(published=None).filter(pk=edition_id).first()
    )
    if edition is None:
        raise OperationRejectedError(
            _("No published edition has the id “%(edition)s”."),
            code="edition-not-published",
            edition=edition_id,
        )
    return edition
