"""Convert an uploaded file to the small, upright JPEGs that are stored."""

from functools import partial
from io import BytesIO

from django.utils.translation import gettext_lazy as _
from PIL import Image, UnidentifiedImageError

from builder.exceptions import OperationRejectedError
from builder.images import ImageRejectedError, decode_image, encode_jpeg
from builder.jobs.exceptions import JobAbortedError
from builder.jobs.queue import run_job
from builder.photos.models import Crop

MAX_UPLOAD_MEGABYTES = 20
MAX_UPLOAD_BYTES = MAX_UPLOAD_MEGABYTES * 2**20
FULL_IMAGE_SIDE = 1024
MAX_FULL_IMAGE_BYTES = 200 * 2**10
SQUARE_SIDE = 400

_FORMATS = ("JPEG", "PNG", "WEBP")
_HEIC_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1")


class PhotoRejectedError(OperationRejectedError):
    """A photo operation was rejected. The message tells the player why, and what to do."""


def normalize_uploaded_image(data: bytes, max_side: int | None = None) -> bytes:
    """Return `data` as an uncropped JPEG: upright, downscaled, in sRGB and without metadata.

    The result fits `FULL_IMAGE_SIDE` and `MAX_FULL_IMAGE_BYTES`. Raise PhotoRejectedError if `data`
    is not an intact JPEG, PNG or WebP, is too large or too small, or has a side of more than
    `max_side` pixels. It is decoded in the job pool, so do not call this in a transaction.
    """
    if len(data) > MAX_UPLOAD_BYTES:
        raise make_file_size_error()
    # A file's size says nothing about its pixels, and even reading its header can be heavy work.
    needs_extra_memory = max_side is None
    try:
        step = partial(_convert_to_jpeg, data, max_side)
        return run_job(step, needs_extra_memory=needs_extra_memory)
    except JobAbortedError as error:
        raise PhotoRejectedError.from_rejection(error) from None


def crop_jpeg(full_jpeg: bytes, crop: Crop, side: int) -> bytes:
    """Return `crop` of `full_jpeg` as a JPEG of `side` by `side` pixels, made in the job pool."""
    return run_job(partial(_resize_crop, full_jpeg, crop, side))


def _convert_to_jpeg(data: bytes, max_side: int | None) -> bytes:
    try:
        image = decode_image(data, _FORMATS, FULL_IMAGE_SIDE, max_side)
    except ImageRejectedError as error:
        raise PhotoRejectedError.from_rejection(error) from None
    except UnidentifiedImageError:
        if data[4:12].startswith(_HEIC_BRANDS):
            raise PhotoRejectedError(
                _(
                    "This is a HEIC photo, which this site cannot read. Export it as a JPEG, or "
                    "on an iPhone pick it from the Photo Library, which converts it."
                ),
                code="heic-image",
            ) from None
        raise PhotoRejectedError(
            _("This file is not a JPEG, PNG or WebP picture."), code="not-an-image"
        ) from None
    return encode_jpeg(image, MAX_FULL_IMAGE_BYTES)


def _resize_crop(full_jpeg: bytes, crop: Crop, side: int) -> bytes:
    with Image.open(BytesIO(full_jpeg), formats=["JPEG"]) as image:
        return encode_jpeg(
            image.resize((side, side), Image.Resampling.LANCZOS, crop.compute_box(*image.size))
        )


def make_file_size_error() -> PhotoRejectedError:
    return PhotoRejectedError(
        _("This file is larger than the limit of %(megabytes)s MB."),
        code="file-too-large",
        megabytes=MAX_UPLOAD_MEGABYTES,
    )
