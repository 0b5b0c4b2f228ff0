"""Decode a picture of a list, and read its QR codes."""

import re

import zxingcpp
from django.utils.translation import gettext_lazy as _
from PIL import Image, UnidentifiedImageError

from builder.images import ImageRejectedError, decode_image, make_damaged_image_error
from builder.lists.detection import HEIF_SIGNATURE
from builder.lists.exceptions import InputTooLargeError, ParseError

# A phone's photo keeps its full size, which a dense QR code needs.
FULL_SIDE = 4096

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "AVIF")


def load_picture(data: bytes, side: int = FULL_SIDE) -> Image.Image:
    """Return the picture `data` upright, in RGB and within `side` pixels, or raise `ParseError`."""
    formats: tuple[str, ...] = _FORMATS
    if re.match(HEIF_SIGNATURE, data, re.DOTALL):
        _register_heif_format()
        formats += ("HEIF",)
    try:
        return decode_image(data, formats, side)
    except UnidentifiedImageError:
        raise ParseError.from_rejection(make_damaged_image_error()) from None
    except ImageRejectedError as error:
        error_class = InputTooLargeError if error.code == "too-many-pixels" else ParseError
        raise error_class.from_rejection(error) from None


def _register_heif_format() -> None:
    try:
        import pillow_heif
    except ImportError:
        raise make_missing_extra_error() from None
    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, decode_threads=1)


def make_missing_extra_error() -> ParseError:
    return ParseError(
        _(
            "This site reads only the QR code in a JPEG, PNG or PDF. To read other pictures, its "
            'host must run: pip install "eldfall[pictures]". Until then, type the list.'
        ),
        code="pictures-not-installed",
    )


def read_qr_codes(image: Image.Image) -> list[str]:
    """Return the text of each QR code in `image`."""
    formats = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)
    barcodes = zxingcpp.read_barcodes(image.convert("L"), formats=formats)
    return [barcode.text for barcode in barcodes]
