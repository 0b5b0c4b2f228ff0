"""Render the pages of a list's file as images that are safe to store and show."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from PIL import Image

from builder.images import encode_jpeg
from builder.lists.detection import detect_file_type
from builder.lists.exceptions import ParseError
from builder.lists.extraction.mail import load_email
from builder.lists.extraction.pdf import render_pdf_pages
from builder.lists.extraction.pictures import load_picture
from builder.lists.limits import MAX_PAGES

PAGE_IMAGE_SIDE = 1600
MAX_PAGE_IMAGE_BYTES = 400 * 2**10


def encode_page_images(data: bytes) -> list[bytes]:
    is_email = detect_file_type(data) == "email"
    images = _iter_attached_images(data) if is_email else _load_images(data)
    return [encode_jpeg(image, MAX_PAGE_IMAGE_BYTES) for image in islice(images, MAX_PAGES)]


def _iter_attached_images(data: bytes) -> Iterator[Image.Image]:
    for attachment in load_email(data).attachments:
        with suppress(ParseError):  # The parser reports an attachment that cannot be read.
            yield from _load_images(attachment.content)


def _load_images(data: bytes) -> list[Image.Image]:
    file_type = detect_file_type(data)
    if file_type == "picture":
        return [load_picture(data, PAGE_IMAGE_SIDE)]
    return render_pdf_pages(data, PAGE_IMAGE_SIDE) if file_type == "pdf" else []
