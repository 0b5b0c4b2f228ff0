"""Decode an untrusted picture within limits, and encode it as a JPEG without metadata.

Even reading a header can be heavy work, so call `decode_image` only in the job pool.
"""

import struct
from collections.abc import Sequence
from contextlib import suppress
from io import BytesIO

from django.utils.translation import gettext_lazy as _
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from builder.exceptions import OperationRejectedError

# A JPEG is decoded at a fraction of its size, so it may be larger for the same memory.
MAX_JPEG_MEGAPIXELS = 52
MAX_OTHER_MEGAPIXELS = 25
MIN_SIDE = 64

# Each scan of a progressive JPEG is a pass over the entire image. Cameras write about ten.
_MAX_SCANS, _START_OF_SCAN = 100, b"\xff\xda"


class ImageRejectedError(OperationRejectedError):
    """A picture is damaged or exceeds a limit."""


def decode_image(
    data: bytes, formats: Sequence[str], output_side: int, max_side: int | None = None
) -> Image.Image:
    """Return the picture `data` uncropped, upright, in sRGB and within `output_side` pixels a side.

    Raise `UnidentifiedImageError` if it has none of Pillow's `formats`, and `ImageRejectedError` if
    it is damaged, too large or too small, or has a side of more than `max_side` pixels.
    """
    try:
        with Image.open(BytesIO(data), formats=tuple(formats)) as image:
            if max_side and max(image.size) > max_side:
                raise ImageRejectedError(
                    _("This picture has a side of more than %(limit)s pixels."),
                    code="side-too-long",
                    limit=f"{max_side:,}",
                )
            _check_image_size(image, data)
            return _normalize_image(image, output_side)
    except Image.DecompressionBombError:
        raise _make_pixel_limit_error() from None
    except UnidentifiedImageError:
        raise
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, struct.error):
        raise make_damaged_image_error() from None


def encode_jpeg(image: Image.Image, max_bytes: int | None = None) -> bytes:
    """Return `image` as a JPEG, scaled down until it fits `max_bytes`."""
    while True:
        file = BytesIO()
        image.save(file, "JPEG", quality=82, optimize=True)
        if max_bytes is None or file.tell() <= max_bytes:
            return file.getvalue()
        image = ImageOps.scale(image, 0.85)


def make_damaged_image_error() -> ImageRejectedError:
    return ImageRejectedError(
        _("This picture is damaged or cut short. Save it again."), code="image-damaged"
    )


def _check_image_size(image: Image.Image, data: bytes) -> None:
    """Raise ImageRejectedError if `image` has too many pixels or a side below `MIN_SIDE`.

    A progressive JPEG whose bytes `data` have more than `_MAX_SCANS` scans is rejected too, as too
    slow to decode. No pixel is decoded here.
    """
    max_megapixels = (
        MAX_JPEG_MEGAPIXELS if image.format in ("JPEG", "MPO") else MAX_OTHER_MEGAPIXELS
    )
    if image.width * image.height > max_megapixels * 10**6:
        raise _make_pixel_limit_error()
    if min(image.size) < MIN_SIDE:
        raise ImageRejectedError(
            _("This picture is too small: each side needs %(minimum)s pixels or more."),
            code="image-too-small",
            minimum=MIN_SIDE,
        )
    if image.info.get("progressive") and data.count(_START_OF_SCAN) > _MAX_SCANS:
        raise ImageRejectedError(
            _("This JPEG would take too long to read. Save it again as an ordinary one."),
            code="too-many-scans",
        )


def _make_pixel_limit_error() -> ImageRejectedError:
    return ImageRejectedError(
        _(
            "This picture has more pixels than the limit: %(jpeg_limit)s megapixels for a JPEG, "
            "and %(other_limit)s for any other. Save a smaller copy."
        ),
        code="too-many-pixels",
        jpeg_limit=MAX_JPEG_MEGAPIXELS,
        other_limit=MAX_OTHER_MEGAPIXELS,
    )


def _normalize_image(image: Image.Image, side: int) -> Image.Image:
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    colour_profile = image.info.get("icc_profile")
    if image.mode == "I;16":  # `convert` would clip its 16 bits to white
        image = image.point(lambda grey: grey / 256).convert("L")
    # `convert` copies an image that already has the mode.
    if image.mode != "RGBA" and (image.has_transparency_data or image.mode in ("1", "P")):
        image = image.convert("RGBA")
    image.thumbnail((side, side), Image.Resampling.LANCZOS, reducing_gap=1.5)
    opacity = image.getchannel("A") if image.mode == "RGBA" else None
    if colour_profile:
        with suppress(ImageCms.PyCMSError):  # a wrong profile only shifts the colours
            source, target = BytesIO(colour_profile), ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, source, target, outputMode="RGB") or image
    # A new image has no metadata to carry into the JPEG.
    clean_image = Image.new("RGB", image.size, "white")
    clean_image.paste(image.convert("RGB"), mask=opacity)
    # Only this tag: `exif_transpose` rewrites the others, and fails on a camera's odd ones.
    clean_image.getexif()[ExifTags.Base.Orientation] = orientation
    return ImageOps.exif_transpose(clean_image)
