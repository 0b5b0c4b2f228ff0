"""Add, import, crop and remove photos. An owner's writes are serialized, to enforce the quotas."""

from base64 import b64decode
from dataclasses import asdict
from datetime import timedelta
from typing import Annotated, Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from pydantic import AwareDatetime, BaseModel, Field

from builder.accounts.guests import select_owners_for_update
from builder.accounts.models import Owner
from builder.guards.ratelimit import PHOTO_STORAGE
from builder.guards.storage import charge_storage
from builder.lists.limits import MAX_NAME
from builder.photos import images
from builder.photos.images import SQUARE_SIDE, PhotoRejectedError, crop_jpeg
from builder.photos.models import MAX_CROP_OFFSET, MAX_ZOOM, MIN_ZOOM, Crop, Photo

MAX_OWNER_PHOTOS = 100
MAX_REMOVED_PHOTOS = 10
REMOVED_PHOTO_RETENTION = timedelta(days=1)
PHOTO_PURGED_MESSAGE = _("That photo can no longer be brought back.")

ProfileId = Annotated[str, Field(max_length=MAX_NAME, pattern=r"^[\w-]+$")]


def check_photo_quota(photos: QuerySet[Photo], profile_id: str, *, adds_row: bool = True) -> None:
    """Raise PhotoRejectedError if one owner's `photos` may not gain a photo of `profile_id`.

    The limits are `MAX_OWNER_PHOTOS` for the owner, excluding soft-deleted photos, and
    `settings.MOST_PHOTOS` for the site, including them. Replacing the profile's current photo is
    always allowed. The site's limit applies only if `adds_row`, which restoring a photo does not.
    """
    profile_ids = set(photos.filter(removed=None).values_list("profile", flat=True))
    if profile_id in profile_ids:
        return
    if len(profile_ids) >= MAX_OWNER_PHOTOS:
        raise PhotoRejectedError(
            _(
                "You have reached the limit of %(limit)s photos. Remove one in My collection to "
                "make room."
            ),
            code="owner-photo-quota",
            limit=MAX_OWNER_PHOTOS,
        )
    if adds_row and Photo.objects.count() >= settings.MOST_PHOTOS:
        raise PhotoRejectedError(
            _("This site has no room for more photos. Its host can raise the limit."),
            code="site-photo-quota",
        )


def add_photo(
    owner: Owner, profile_id: str, full_jpeg: bytes, crop: Crop | None = None
) -> str | None:
    """Store `full_jpeg` as the photo of `profile_id`. Return the replaced photo's key, or None.

    `crop` defaults to the largest centred square. The replaced photo is soft-deleted, and the
    owner's soft-deleted photos beyond the newest `MAX_REMOVED_PHOTOS` are permanently deleted.
    Raise PhotoRejectedError if a quota is exceeded, and StorageLimitExceededError if the network
    has stored too much.
    """
    # before the lock, which blocks every writer on SQLite
    crop_fields = _build_crop_fields(full_jpeg, crop or Crop())
    with transaction.atomic():
        replaced_key = _remove_current_photo(owner.pk, profile_id, adds_row=True)
        jpegs = (full_jpeg, crop_fields["square"])
        charge_storage(sum(map(len, jpegs)), PHOTO_STORAGE)
        Photo.objects.create(owner=owner, profile=profile_id, whole=full_jpeg, **crop_fields)
        _purge_excess_removed_photos(owner.pk)
    return replaced_key


def set_crop(photo: Photo, crop: Crop) -> None:
    Photo.objects.filter(pk=photo.pk).update(**_build_crop_fields(bytes(photo.whole), crop))


@transaction.atomic
def remove_photo(photo: Photo) -> None:
    _lock_owner_photos(photo.owner_id).filter(pk=photo.pk, removed=None).update(
        removed=timezone.now()
    )
    _purge_excess_removed_photos(photo.owner_id)


@transaction.atomic
def restore_photo(photo: Photo) -> None:
    """Make the soft-deleted `photo` its profile's current photo, and soft-delete any current one.

    Raise PhotoRejectedError if `photo` has been permanently deleted, or would exceed a quota.
    """
    _remove_current_photo(photo.owner_id, photo.profile, adds_row=False)
    if not Photo.objects.filter(pk=photo.pk).update(removed=None):
        raise PhotoRejectedError(PHOTO_PURGED_MESSAGE, code="photo-purged")


def get_expired_photos() -> QuerySet[Photo]:
    return Photo.objects.filter(removed__lt=timezone.now() - REMOVED_PHOTO_RETENTION)


def _build_crop_fields(full_jpeg: bytes, crop: Crop) -> dict[str, Any]:
    return {"square": crop_jpeg(full_jpeg, crop, SQUARE_SIDE), **asdict(crop)}


def _lock_owner_photos(owner_id: int) -> QuerySet[Photo]:
    """Lock the owner's row until the transaction ends, and return all of the owner's photos.

    That includes soft-deleted ones. Raise PhotoRejectedError if the owner no longer exists.
    """
    if not select_owners_for_update().filter(pk=owner_id).first():
        raise PhotoRejectedError(
            _("You logged in or out meanwhile. Try again."), code="owner-changed"
        )
    return Photo.objects.filter(owner_id=owner_id)


def _remove_current_photo(owner_id: int, profile_id: str, *, adds_row: bool) -> str | None:
    """Soft-delete the owner's current photo of `profile_id`, and return its key or None.

    This prepares for storing another, so it first locks the owner's row, and raises
    PhotoRejectedError if another photo would exceed a quota.
    """
    photos = _lock_owner_photos(owner_id)
    check_photo_quota(photos, profile_id, adds_row=adds_row)
    current = photos.filter(profile=profile_id, removed=None)
    key = current.values_list("key", flat=True).first()
    current.update(removed=timezone.now())
    return key


def _purge_excess_removed_photos(owner_id: int) -> None:
    removed = Photo.objects.filter(owner_id=owner_id).exclude(removed=None).order_by("-removed")
    Photo.objects.filter(
        pk__in=list(removed.values_list("pk", flat=True)[MAX_REMOVED_PHOTOS:])
    ).delete()


class ExportedCrop(BaseModel):
    across: int = Field(ge=0, le=MAX_CROP_OFFSET)
    down: int = Field(ge=0, le=MAX_CROP_OFFSET)
    zoom: int = Field(ge=MIN_ZOOM, le=MAX_ZOOM)


class ExportedPhoto(BaseModel):
    profile: ProfileId
    removed: AwareDatetime | None = None
    crop: ExportedCrop
    image: str  # a data URI


def import_photo(owner: Owner, exported: ExportedPhoto) -> None:
    """Store `exported`, a photo from an account export, as the current photo of its profile.

    The image is re-encoded, and replaces any photo that `owner` has of that profile.
    `exported.removed` is ignored. Raise PhotoRejectedError if a quota is exceeded, or the image is
    invalid or has a side longer than `FULL_IMAGE_SIDE`.
    """
    check_photo_quota(owner.photos.all(), exported.profile)
    try:
        jpeg = b64decode(exported.image.partition(",")[2])
    except ValueError:
        raise PhotoRejectedError(_("Its picture is damaged."), code="image-damaged") from None
    # no export contains a larger image
    full_jpeg = images.normalize_uploaded_image(jpeg, max_side=images.FULL_IMAGE_SIDE)
    add_photo(owner, exported.profile, full_jpeg, Crop(**exported.crop.model_dump()))
