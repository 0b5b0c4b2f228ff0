"""The Photo model, its crop, and the removal of duplicates when a guest joins an account."""

import secrets
from dataclasses import dataclass
from typing import Any

from django.db import models
from django.utils import timezone

from builder.accounts.models import Owner

MAX_CROP_OFFSET = 1000
MIN_ZOOM, MAX_ZOOM = 100, 400


@dataclass(frozen=True)
class Crop:
    """A square region of an image. The default is the largest centred square."""

    across: int = MAX_CROP_OFFSET // 2  # from 0, at the left edge, to MAX_CROP_OFFSET
    down: int = MAX_CROP_OFFSET // 2
    zoom: int = MIN_ZOOM  # in per cent

    def compute_box(self, width: int, height: int) -> tuple[int, int, int, int]:
        """Return the crop's (left, top, right, bottom) in an image of `width` by `height` pixels.

        static/photos/crop.js repeats this calculation in the browser.
        """
        side = max(1, min(width, height) * MIN_ZOOM // self.zoom)
        left = (width - side) * self.across // MAX_CROP_OFFSET
        top = (height - side) * self.down // MAX_CROP_OFFSET
        return left, top, left + side, top + side


def new_key() -> str:
    return secrets.token_hex(8)


class Photo(models.Model):
    """An owner's photo of their miniature of one profile.

    The JPEGs are stored in the database, so that every server can read them.
    """

    key = models.CharField(max_length=32, unique=True, default=new_key)
    owner = models.ForeignKey(Owner, on_delete=models.CASCADE, related_name="photos")
    profile = models.TextField()
    # Two JPEGs: the uncropped image, for printing and later crops, and the crop for screens.
    whole = models.BinaryField()
    square = models.BinaryField()
    across = models.PositiveSmallIntegerField()
    down = models.PositiveSmallIntegerField()
    zoom = models.PositiveSmallIntegerField()
    created = models.DateTimeField(auto_now_add=True)
    # A removed or replaced photo is retained for a time, for Undo.
    removed = models.DateTimeField(null=True, blank=True, db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_photo_for_a_profile",
                fields=["owner", "profile"],
                condition=models.Q(removed=None),
            )
        ]

    def __str__(self) -> str:
        return f"Photo of {self.profile}"

    @property
    def crop(self) -> Crop:
        return Crop(self.across, self.down, self.zoom)


def remove_duplicate_photos(guest: Owner, owner: Owner, **signal_arguments: Any) -> None:
    """Soft-delete the older photo of each profile for which both `guest` and `owner` have one.

    It receives the `pre_adoption` signal, sent before a guest's rows move to an account.
    """
    photos = Photo.objects.filter(owner__in=(guest, owner), removed=None)
    newest_ids = dict(photos.order_by("created", "pk").values_list("profile", "pk"))
    photos.exclude(pk__in=newest_ids.values()).update(removed=timezone.now())
