"""Queries for an owner's photos by profile. Each function runs at most one query."""

from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse

from builder.accounts.models import User
from builder.photos.images import crop_jpeg
from builder.photos.models import Photo
from builder.printing.cards.content import make_jpeg_data_uri
from rules import Catalogue, Mustered, Party

PRINT_SIDE = 830  # In pixels: 300 dpi across a tarot card.


def get_photo_urls(owner_id: int | None) -> dict[str, str]:
    """Return the thumbnail URL of each of the owner's photos that is not removed, by profile id.

    Only the owner can open the URLs. Return {} if `owner_id` is None.
    """
    if owner_id is None:
        return {}
    photos = Photo.objects.filter(owner_id=owner_id, removed=None)
    rows = photos.values_list("profile", "key", "across", "down", "zoom")
    # The crop is in the URL, so that an open page reloads the image when the crop changes.
    return {
        profile: f"{reverse('photos:thumbnail', args=[key])}?{across}-{down}-{zoom}"
        for profile, key, across, down, zoom in rows
    }


def get_photo_data_uris(owner_id: int | None, party: Party, catalogue: Catalogue) -> dict[str, str]:
    """Return the owner's thumbnails as data URIs by profile id, for the profiles in `party`.

    Every profile of kind "summon" in `catalogue` is included too, if it has a photo. Data URIs work
    offline, and leave no URL that would outlive a share link.
    """
    rows = _select_party_photos(owner_id, party, catalogue).values_list("profile", "square")
    return {profile: make_jpeg_data_uri(jpeg) for profile, jpeg in rows}


def get_photo_keys(owner_id: int | None) -> dict[str, str]:
    """Return the `Photo.key` of each of the owner's photos that is not removed, by profile id."""
    photos = (
        Photo.objects.filter(owner_id=owner_id, removed=None) if owner_id else Photo.objects.none()
    )
    return dict(photos.values_list("profile", "key"))


def get_print_photos(owner_id: int | None, party: Party, catalogue: Catalogue) -> dict[str, bytes]:
    """Return the owner's photos for the cards of `party`, cropped at printing resolution."""
    return {
        photo.profile: crop_jpeg(bytes(photo.whole), photo.crop, PRINT_SIDE)
        for photo in _select_party_photos(owner_id, party, catalogue).defer("square")
    }


def get_card_photo(card: Mustered | None, photos: dict[str, str]) -> str:
    return photos.get(card.profile.id, "") if card else ""


def export_photos(user: User) -> list[dict[str, Any]]:
    return [
        {
            "profile": photo.profile,
            "created": photo.created,
            "removed": photo.removed,
            "crop": asdict(photo.crop),
            "image": make_jpeg_data_uri(photo.whole),
        }
        for photo in Photo.objects.filter(owner__user=user).order_by("pk")
    ]


def _select_party_photos(
    owner_id: int | None, party: Party, catalogue: Catalogue
) -> QuerySet[Photo]:
    """Return the owner's current photos of the profiles in `party`, and of every summon.

    A summoned creature gets a card without being in the party.
    """
    if owner_id is None:
        return Photo.objects.none()
    party_profile_ids = {model.profile for model in party.models}
    profile_ids = [
        profile.id
        for profile in catalogue.profiles.values()
        if profile.id in party_profile_ids or profile.kind == "summon"
    ]
    return Photo.objects.filter(owner_id=owner_id, removed=None, profile__in=profile_ids)
