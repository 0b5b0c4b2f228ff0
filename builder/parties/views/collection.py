"""My collection: the miniatures that a player owns."""

from functools import partial

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from builder.accounts.guests import get_guest, get_or_create_owner, select_owners_for_update
from builder.accounts.models import Owner
from builder.accounts.services import MAX_OWNED_COUNT
from builder.catalogue.cache import EditionNotInstalledError, get_catalogue
from builder.catalogue.shortcuts import get_catalogue_or_404
from builder.guards.storage import (
    StorageLimitExceededError,
    charge_storage,
    get_client_reserve_key,
    measure_text,
)
from builder.parties.forms import CONFLICT_ERROR_CODE, COUNT_FIELD_PREFIX, CollectionForm
from builder.parties.idempotency import (
    ChangeResults,
    ClientChange,
    apply_changes_once,
    apply_in_slices,
    parse_changes,
)
from builder.parties.rejections import ChangeConflictError, ChangeRejectedError
from builder.parties.selectors import get_accessible_parties, get_listed_parties
from builder.photos.selectors import get_photo_urls
from rules import Catalogue
from rules.records import Faction, Profile

# How long one transaction applies queued changes.
_SLICE_SECONDS = 0.003


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def edit_collection(request: HttpRequest) -> HttpResponse:
    """Show the collection page, or save its form or the changes that its script has queued."""
    source_key = request.GET.get("party", "").replace("\0", "")
    source_party = get_accessible_parties(request).filter(key=source_key).first()
    catalogue = (
        source_party.catalogue if source_party else get_catalogue_or_404(request.GET.get("edition"))
    )
    if "changes" in request.POST:
        return _apply_collection_changes(request, catalogue)
    owner = _get_owner_or_blank(request)
    initial_counts = {
        COUNT_FIELD_PREFIX + profile: count for profile, count in owner.collection.items()
    }
    keep_to_collection = request.POST["keep"] == "1" if "keep" in request.POST else None
    if request.POST.get("keep") == request.POST.get("was.keep"):
        keep_to_collection = None
    is_post = request.method == "POST"
    form = CollectionForm(catalogue, request.POST if is_post else None, initial=initial_counts)
    if form.is_valid():
        _save_collection(request, form, keep_to_collection)
        return redirect(request.get_full_path())
    if keep_to_collection is None:
        keep_to_collection = owner.keep_to_collection
    photos = get_photo_urls(owner.pk)
    context = {
        "catalogue": catalogue,
        "return_party": source_party or get_listed_parties(request).first(),
        "form": form,
        "keep_to_collection": keep_to_collection,
        "stored_keep_to_collection": owner.keep_to_collection,
        "max_count": MAX_OWNED_COUNT,
        "total": sum(count for name, count in initial_counts.items() if name in form.fields),
        "factions": [
            (
                faction,
                [
                    (
                        profile,
                        form[COUNT_FIELD_PREFIX + profile.id],
                        form.get_displayed_count(COUNT_FIELD_PREFIX + profile.id),
                        photos.get(profile.id),
                    )
                    for profile in profiles
                ],
            )
            for faction, profiles in _group_profiles_by_faction(catalogue).items()
            if profiles
        ],
        "uncounted_profiles": _list_uncounted_profiles(catalogue, photos),
    }
    return render(request, "parties/collection.html", context, status=400 if is_post else 200)


def _get_owner_or_blank(request: HttpRequest) -> Owner:
    """Return the Owner of `request`, or an unsaved blank Owner if it has none."""
    if request.user.is_authenticated:
        return Owner.objects.filter(user=request.user).first() or Owner()
    return get_guest(request) or Owner()


@transaction.atomic
def _save_collection(
    request: HttpRequest, form: CollectionForm, keep_to_collection: bool | None
) -> None:
    reserve_key = get_client_reserve_key(request)
    owner = select_owners_for_update().get(pk=get_or_create_owner(request).pk)
    owner.collection = form.apply_to_collection(owner.collection)
    charge_storage(measure_text(owner.collection), reserve_key=reserve_key)
    if keep_to_collection is not None:
        owner.keep_to_collection = keep_to_collection
    owner.save(update_fields=["collection", "keep_to_collection"])


def _apply_collection_changes(request: HttpRequest, catalogue: Catalogue) -> HttpResponse:
    """Apply the queued changes that `request` posts to the client's miniature collection.

    Return JSON with each change's outcome (`outcomes`), all counts (`owned`) and the
    `keep_to_collection` flag (`keep`). Changes made as a guest go to that guest if it still exists.
    Raise PermissionDenied if a change was made by a user and nobody is logged in.
    """
    changes = [_upgrade_change(change, catalogue) for change in parse_changes(request.POST)]
    if not request.user.is_authenticated and any(change.get("user") for change in changes):
        raise PermissionDenied("Log in again to save these changes.")
    # A guest who was not adopted at login still receives the changes made as that guest.
    guest = get_guest(request) if request.user.is_authenticated else None
    guest_changes = [change for change in changes if guest and change.get("user") == ""]
    owner_changes = [change for change in changes if change not in guest_changes]
    outcomes = (
        apply_in_slices(guest_changes, partial(_apply_changes_to_owner, guest.pk, catalogue))
        if guest
        else {}
    )
    if owner_changes:
        owner_id = get_or_create_owner(request).pk
        outcomes |= apply_in_slices(
            owner_changes, partial(_apply_changes_to_owner, owner_id, catalogue)
        )
    owner = _get_owner_or_blank(request)
    response_data = {
        "outcomes": outcomes,
        "owned": owner.collection,
        "keep": owner.keep_to_collection,
    }
    return JsonResponse(response_data)


def _upgrade_change(change: ClientChange, catalogue: Catalogue) -> ClientChange:
    """Return `change` with the fields that a page of release 1.1.0 or earlier did not send.

    Such a change names no edition, and gets that of `catalogue`. If it was queued and sets a count,
    it has no precondition (`was`), and gets that of a checkbox toggle.
    """
    if "edition" in change:
        return change
    defaults = {"edition": catalogue.edition.id}
    if "to" in change and "days_waited" in change:
        defaults["was"] = "1" if change["to"] == "0" else "0"
    return defaults | change


@transaction.atomic
def _apply_changes_to_owner(
    owner_id: int, catalogue: Catalogue, changes: list[ClientChange]
) -> ChangeResults:
    # A guest that was adopted meanwhile is gone, and the script then resends its changes.
    owner = get_object_or_404(select_owners_for_update(), pk=owner_id)
    apply = partial(_apply_collection_change, owner, catalogue)
    results = apply_changes_once(owner_id, changes, apply, _SLICE_SECONDS)
    try:
        results.charge_storage()
    except StorageLimitExceededError as error:
        results.reject_new_changes(error)
    else:
        results.store_receipts()
        owner.save(update_fields=["collection", "keep_to_collection"])
    return results


def _apply_collection_change(owner: Owner, catalogue: Catalogue, change: ClientChange) -> bool:
    """Apply `change` to the collection of `owner` without saving it, and return True.

    `change["keep"]` sets `owner.keep_to_collection`. Otherwise the count of `change["profile"]` is
    incremented by `change["by"]` or set to `change["to"]`. Raise ChangeConflictError if another
    device has changed the count from `change["was"]`, which the page showed, and
    ChangeRejectedError if `change` is invalid.
    """
    if change.get("user", "") not in ("", str(owner.user_id)):
        raise ChangeRejectedError("other-account")
    if "keep" in change:
        owner.keep_to_collection = change["keep"] == "1"
        return True
    profile_id, count = change.get("profile", ""), change.get("to", "")
    if increment := {"1": 1, "-1": -1}.get(change.get("by", "")):
        count = str(max(0, min(MAX_OWNED_COUNT, owner.collection.get(profile_id, 0) + increment)))
    field_name = COUNT_FIELD_PREFIX + profile_id
    data = {field_name: count}
    if "was" in change:
        data[f"was.{field_name}"] = change["was"]
    current = {field_name: owner.collection.get(profile_id, 0)}
    form = CollectionForm(_get_change_catalogue(change, catalogue), data, initial=current)
    if field_name not in form.fields:
        raise ChangeRejectedError("unknown-miniature")
    if form.has_error(field_name, CONFLICT_ERROR_CODE):
        raise ChangeConflictError("count-conflict", count=current[field_name])
    if not form.is_valid():
        raise ChangeRejectedError("invalid-count", limit=MAX_OWNED_COUNT)
    owner.collection = form.apply_to_collection(owner.collection)
    return True


def _get_change_catalogue(change: ClientChange, default: Catalogue) -> Catalogue:
    """Return the catalogue of the edition that `change` names, or `default`.

    Any page may send a queued change, so the change names the edition that it was made in.
    """
    try:
        return get_catalogue(change["edition"])
    except EditionNotInstalledError:
        return default


def _list_uncounted_profiles(
    catalogue: Catalogue, photos: dict[str, str]
) -> list[tuple[str, str, Profile | None, str]]:
    """Return sorted (name, id, profile, photo URL or "") for profiles with no count field.

    These are the summons, and the profiles that `catalogue` lacks but that are in `photos`, which
    maps profile ids to URLs. The page lists them because they can still have a photo.
    """
    ids = {profile.id for profile in catalogue.profiles.values() if profile.kind == "summon"}
    ids |= photos.keys() - catalogue.profiles.keys()
    return sorted(
        (catalogue.get_profile_name(id_), id_, catalogue.profiles.get(id_), photos.get(id_, ""))
        for id_ in ids
    )


def _group_profiles_by_faction(catalogue: Catalogue) -> dict[Faction | None, list[Profile]]:
    """Return the profiles of `catalogue` by faction, except summons.

    A profile of several factions is listed only under the first, and one of no faction under None.
    """
    factions = sorted(
        catalogue.factions.values(), key=lambda faction: (faction.neutral, faction.monster)
    )
    profiles_by_faction: dict[Faction | None, list[Profile]] = {
        faction: [] for faction in (*factions, None)
    }
    for profile in sorted(catalogue.profiles.values(), key=lambda profile: profile.name):
        if profile.kind != "summon":
            primary_faction = next(
                (faction for faction in factions if faction.id in profile.factions), None
            )
            profiles_by_faction[primary_faction].append(profile)
    return profiles_by_faction
