"""Restore the parties, collection and photos of an account export."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize

from builder.accounts.guests import get_or_create_owner
from builder.accounts.services import merge_collection
from builder.catalogue.cache import get_catalogue
from builder.check.account_export import PreparedAccount
from builder.check.party_import import AccountImportSummary, import_parties, lock_importing_owner
from builder.guards import ratelimit
from builder.guards.ratelimit import PHOTOS
from builder.guards.storage import charge_storage, get_client_reserve_key, measure_text
from builder.lists.escaping import quote_excerpt
from builder.photos import images
from builder.photos.selectors import get_photo_keys
from builder.photos.services import ExportedPhoto, import_photo

_MAX_REPORTED_ERRORS = 5


def import_account(request: HttpRequest, export: PreparedAccount) -> HttpResponse:
    reserve_key = get_client_reserve_key(request)
    charge_storage(measure_text(export.collection), reserve_key=reserve_key)
    owner_id = get_or_create_owner(request).pk
    _import_collection(owner_id, export)
    summary = import_parties(owner_id, export.parties, reserve_key)
    _import_photos(request, export.photos, summary)
    if count := summary.photo_count:
        messages.success(request, f"Restored {count} photo{pluralize(count)}.")
    if export.collection:
        messages.success(request, "Restored the collection.")
    if added_count := summary.added_count:
        messages.success(request, f"Restored {added_count} part{pluralize(added_count, 'y,ies')}.")
    if existing_count := summary.existing_count:
        verb = pluralize(existing_count, "y was,ies were")
        messages.info(request, f"{existing_count} part{verb} here already.")
    for error_message in summary.errors[:_MAX_REPORTED_ERRORS]:
        messages.warning(request, error_message)
    if unreported_count := len(summary.errors[_MAX_REPORTED_ERRORS:]):
        messages.warning(request, f"{unreported_count} more could not be restored.")
    return redirect("parties:list")


@transaction.atomic
def _import_collection(owner_id: int, export: PreparedAccount) -> None:
    merge_collection(lock_importing_owner(owner_id), export.collection, export.keep_to_collection)


def _import_photos(
    request: HttpRequest, photos: list[ExportedPhoto], summary: AccountImportSummary
) -> None:
    """Import each of `photos` whose profile the requesting owner has no photo for.

    Photos that are marked as removed are skipped. The count and any errors are added to `summary`.
    Each attempt counts against the client network's photo rate limit, at which the import stops. No
    transaction is held, because decoding images is slow.
    """
    owner = get_or_create_owner(request)
    present_profiles = set(get_photo_keys(owner.pk))
    network = ratelimit.get_network_key(str(request.META.get("REMOTE_ADDR", "")))
    for photo in photos:
        if photo.removed or photo.profile in present_profiles:
            continue
        present_profiles.add(photo.profile)
        if ratelimit.count_usage(PHOTOS, network):
            summary.errors.append(
                "Too many photos have come from this network. "
                "Import the file again in ten minutes to restore the rest."
            )
            return
        try:
            import_photo(owner, photo)
            summary.photo_count += 1
        except images.PhotoRejectedError as error:
            name = quote_excerpt(get_catalogue().get_profile_name(photo.profile))
            summary.errors.append(f"The photo of {name} could not be restored. {error}")
