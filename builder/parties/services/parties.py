"""Create, save, delete, restore and share saved parties.

Documents are parsed and quotas are summed before a transaction, which then only writes.
"""

import copy
import secrets
from contextlib import suppress

from django.core import signing
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone

from builder.accounts.guests import build_browser_owner_filter, get_or_create_owner, hash_token
from builder.accounts.models import Owner
from builder.catalogue.shortcuts import get_catalogue_or_404, lock_edition_or_404
from builder.guards.storage import charge_storage, get_client_reserve_key
from builder.lists.constraints import attach_constraint_failures
from builder.lists.formats.code import write_code
from builder.parties import quotas as party_quotas
from builder.parties.constraints import EventLink, NamedConstraints, serialize_constraints
from builder.parties.models import SavedParty, Step
from builder.parties.selectors import get_accessible_parties, list_picked_parties, load_full_party
from builder.parties.services.history import (
    PartyHistory,
    StaleRevisionError,
    build_step,
    set_party_fields,
    store_update,
)
from builder.transactions import iterate_with_pauses
from rules import Catalogue, Model, Party
from rules.catalogue import Starter
from rules.constraints import set_event_date
from rules.party import strip_private

REVOKE_UNDO_SECONDS = 3600
RESTORED_FIELDS = {"deleted": None, "share_token": None, "opened_empty": False}


def create_party(
    request: HttpRequest,
    party: Party,
    constraints: NamedConstraints | None = None,
    *,
    event_link: EventLink | None = None,
    roster: SavedParty | None = None,
    opened_empty: bool = False,
) -> SavedParty:
    get_catalogue_or_404(party.edition)
    step = build_first_step(party)
    saved_party = SavedParty(
        document=step.document,
        model_keys=step.model_keys,
        conditions_json=serialize_constraints(constraints),
        roster=roster,
        opened_empty=opened_empty,
    )
    if event_link:
        saved_party.event_id, saved_party.entry_id = event_link.event_id, event_link.entry_id
        saved_party.link_digest = hash_token(event_link.token)
    party_quotas.check_document_size(step.document)
    party_quotas.charge_new_party(saved_party, get_client_reserve_key(request))
    owner = get_or_create_owner(request)
    party_quotas.measure_owner_usage(owner.pk).check_room(1, len(step.document))
    with transaction.atomic():
        lock_edition_or_404(party.edition)
        saved_party.owner = owner
        insert_parties([saved_party])
    if opened_empty:
        party_quotas.purge_unlisted_parties(owner.pk)
    return saved_party


def build_first_step(party: Party) -> Step:
    """Return the unsaved state in which `party` is first stored. Raise ParseError if invalid."""
    # A party imported from a sheet is not linked to that sheet's event.
    return build_step(set_event_date(party, ""))


def insert_parties(saved_parties: list[SavedParty]) -> None:
    """Insert `saved_parties`, each with its first undo step. Call it in a transaction."""
    SavedParty.objects.bulk_create(saved_parties)
    Step.objects.bulk_create(
        Step(
            saved=saved_party,
            number=0,
            document=saved_party.document,
            model_keys=saved_party.model_keys,
        )
        for saved_party in saved_parties
    )


def build_unsaved_party(party: Party, owner: Owner | None) -> SavedParty:
    """Wrap `party` in an unsaved SavedParty, for a page that requires one."""
    step = build_step(party)
    unsaved = SavedParty(document=step.document, model_keys=step.model_keys)
    if owner:
        unsaved.owner = owner
    return unsaved


def save_party(saved_party: SavedParty, party: Party, revision: int) -> None:
    """Store `party` as the new state of `saved_party`, in the database and on the instance.

    This increments its revision, adds an undo step, discards any redo
    steps, and trims the owner's undo histories to their quotas. Raise StaleRevisionError unless
    `revision` is current, QuotaExceededError if `party` or the owner's parties together are too
    large, StorageLimitExceededError if the network has stored too much, ParseError if `party` is
    not a valid document, and Http404 if its edition is gone.
    """
    if revision != saved_party.revision:
        raise StaleRevisionError
    get_catalogue_or_404(party.edition)
    history = PartyHistory(copy.copy(saved_party))  # a failure leaves the instance unchanged
    history.add_step(party)
    update = history.build_update()
    update.charge_storage()
    store_update(update)
    set_party_fields(saved_party, update.party_fields)


def delete_party(request: HttpRequest, key: str) -> None:
    """Soft-delete the client's party with `key`, if there is one.

    If it is a roster, the parties picked from it remain. The edition, format of play and size that
    they inherited from it are saved in each. The owner's oldest deleted or never-edited parties are
    permanently deleted if they exceed the quota.
    """
    queryset = get_accessible_parties(request).filter(key=key)
    for saved_party in queryset:
        for pick_id in iterate_with_pauses(list(saved_party.picks.values_list("pk", flat=True))):
            _store_inherited_settings(saved_party.picks.filter(pk=pick_id))
        queryset.update(deleted=timezone.now())
        party_quotas.purge_unlisted_parties(saved_party.owner_id)


def _store_inherited_settings(picked_parties: QuerySet[SavedParty]) -> None:
    """Save each of `picked_parties` with the settings that it inherits, if they differ."""
    for picked_party in picked_parties:
        if picked_party.party == picked_party.stored_party:
            continue
        history = PartyHistory(picked_party, enforces_quotas=False)
        history.add_step(picked_party.party)
        # A concurrent change was made to the party with those settings, and stored them.
        with suppress(StaleRevisionError):
            store_update(history.build_update())


def restore_party(saved_party: SavedParty) -> None:
    """Undelete `saved_party` in the database, if it is deleted, without updating the instance.

    Its share token is cleared, so that the link that deletion disabled does not work again.
    `opened_empty` is cleared too, so that My parties lists it even if it was never edited. Raise
    QuotaExceededError if the owner has no quota left for it.
    """
    deleted_party = SavedParty.objects.filter(pk=saved_party.pk).exclude(deleted=None)
    if deleted_party.exists():
        size = len(saved_party.document) + len(saved_party.conditions_json)
        size += party_quotas.measure_versions(saved_party.versions.all())
        party_quotas.measure_owner_usage(saved_party.owner_id).check_room(1, size)
        deleted_party.update(**RESTORED_FIELDS)


def create_share_link(saved_party: SavedParty) -> None:
    """Store a random `share_token`, for a read-only link, unless `saved_party` has one.

    Only the database row is updated, not the instance.
    """
    unshared = SavedParty.objects.filter(pk=saved_party.pk, share_token=None)
    unshared.update(share_token=secrets.token_hex(16))


def set_share_options(
    saved_party: SavedParty, *, codes: str, shows_player: bool, shows_parties: bool
) -> None:
    """Store what the share link shows. `codes` is "" for a link that follows later changes."""
    if codes and codes != saved_party.share_codes:
        charge_storage(len(codes))
    SavedParty.objects.filter(pk=saved_party.pk).update(
        share_codes=codes, share_shows_player=shows_player, share_shows_parties=shows_parties
    )


def write_share_codes(saved_party: SavedParty) -> str:
    """Return the value of `share_codes` that freezes `saved_party` and its picked parties."""
    picked_parties = map(load_full_party, list_picked_parties(saved_party))
    return " ".join(
        write_code(
            attach_constraint_failures(strip_private(saved.party), saved.catalogue, saved.verdict)
        )
        for saved in (saved_party, *picked_parties)
    )


def revoke_share_link(saved_party: SavedParty) -> None:
    SavedParty.objects.filter(pk=saved_party.pk).update(share_token=None)


def sign_share_token(saved_party: SavedParty) -> str:
    """Return the share token of `saved_party`, signed and timestamped, or "" if it has none.

    `restore_share_link` takes this value to undo a revocation of the link.
    """
    if not saved_party.share_token:
        return ""
    return _get_share_signer(saved_party).sign(saved_party.share_token)


def restore_share_link(saved_party: SavedParty, signed_token: str) -> bool:
    """Restore the revoked share link in `signed_token`, and return whether it works again.

    Return False if `signed_token` is invalid or older than `REVOKE_UNDO_SECONDS`, or if
    `saved_party` has since been given another link.
    """
    try:
        token = _get_share_signer(saved_party).unsign(signed_token, max_age=REVOKE_UNDO_SECONDS)
    except signing.BadSignature:
        return False
    queryset = SavedParty.objects.filter(
        Q(share_token=None) | Q(share_token=token), pk=saved_party.pk
    )
    return bool(queryset.update(share_token=token))


def _get_share_signer(saved_party: SavedParty) -> signing.TimestampSigner:
    return signing.TimestampSigner(salt=f"revoked link of {saved_party.key}")


def build_starter_party(starter: Starter, catalogue: Catalogue) -> Party:
    edition = catalogue.edition
    return Party(
        edition=edition.id,
        size=starter.size,
        faction=starter.faction,
        name=f"{catalogue.get_faction_name(starter.faction)} starter",
        models=tuple(
            Model(profile, leader=edition.leader and index == 0)
            for index, profile in enumerate(starter.models)
        ),
    )


def get_party_for_change(request: HttpRequest, key: str) -> SavedParty:
    """Return the party with `key` that an editor change applies to, or raise Http404.

    It may belong to the browser's guest even if a user is logged in, since the change may have been
    queued before login.
    """
    parties = SavedParty.objects.filter(
        build_browser_owner_filter(request), deleted=None
    ).select_related("owner")
    return get_object_or_404(parties, key=key)
