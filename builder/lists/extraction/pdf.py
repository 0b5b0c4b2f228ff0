"""Render the pages of a PDF, and extract their QR codes and positioned text.

Struck and hidden text is found in the rendered pixels, so it does not matter how the file draws
the stroke or hides the text. PDFium is native code and is not thread-safe, so it is run isolated.
"""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c
from django.utils.translation import gettext_lazy as _
from numpy.typing import NDArray
from PIL import Image

from builder.jobs.exceptions import JobAbortedError
from builder.jobs.queue import run_isolated
from builder.lists.exceptions import InputTooLargeError, ParseError
from builder.lists.extraction.layout import TextBox
from builder.lists.extraction.lines import join_runs
from builder.lists.extraction.pictures import read_qr_codes
from builder.lists.formats.pdf import check_pdf, make_damaged_pdf_error
from builder.lists.limits import MAX_PAGES

RENDER_SIDE = 2400
_MAX_CHARACTERS_PER_PAGE = 10_000
_MIN_CONTRAST = 24  # grey levels, of 255
# Where a stroke may be, above the baseline, as fractions of the font's height.
_STROKE_BAND = (0.12, 0.33)
# Annotations that add nothing to what a page says.
_INERT_ANNOTATIONS = (
    pdfium_c.FPDF_ANNOT_LINK,
    pdfium_c.FPDF_ANNOT_POPUP,
    pdfium_c.FPDF_ANNOT_HIGHLIGHT,
)

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class PdfPage:
    qr_codes: list[str]
    boxes: list[TextBox]
    is_blank: bool
    picture_coverage: float  # the area of its pictures, as a fraction of the page's
    has_annotations: bool  # such as comments, pen strokes and form fields


@dataclass
class _Character:
    text: str
    left: int = 0
    right: int = 0
    top: int = 0
    bottom: int = 0
    baseline: int = 0
    is_struck: bool = False


def load_pdf_pages(data: bytes) -> list[PdfPage]:
    """Return the content of each page of the PDF `data`, or raise `ParseError`."""
    return _run_on_pages(data, _load_page)


def render_pdf_pages(data: bytes, side: int, indexes: list[int] | None = None) -> list[Image.Image]:
    """Return the pages at `indexes`, or all, as images whose longer side has `side` pixels."""
    return _run_on_pages(data, partial(_render_page, side=side), indexes)


def _run_on_pages(
    data: bytes, process: Callable[[Any], _Result], indexes: list[int] | None = None
) -> list[_Result]:
    check_pdf(data)
    try:
        return run_isolated(partial(_map_pages, data, process, indexes), needs_extra_memory=True)
    except JobAbortedError as error:
        raise InputTooLargeError.from_rejection(error) from None


def _map_pages(
    data: bytes, process: Callable[[Any], _Result], indexes: list[int] | None
) -> list[_Result]:
    try:
        document = pdfium.PdfDocument(data)
        try:
            if len(document) > MAX_PAGES:
                raise InputTooLargeError(
                    _("The PDF has %(count)s pages; the limit is %(limit)s."),
                    code="too-many-pages",
                    count=f"{len(document):,}",
                    limit=MAX_PAGES,
                )
            document.init_forms()  # so that filled form fields are drawn
            return [process(document[index]) for index in indexes or range(len(document))]
        finally:
            document.close()
    except (pdfium.PdfiumError, ValueError, ZeroDivisionError) as error:
        if "password" in str(error):
            raise ParseError(_("This PDF is locked with a password."), code="pdf-locked") from None
        raise make_damaged_pdf_error() from None


def _render_page(page: Any, side: int) -> Image.Image:
    # PDFium rounds the size up.
    image: Image.Image = page.render(scale=(side - 0.5) / max(page.get_size())).to_pil()
    return image.convert("RGB")


def _load_page(page: Any) -> PdfPage:
    image = _render_page(page, RENDER_SIDE).convert("L")
    pixels = np.asarray(image)
    characters = list(_iter_characters(page, image.size))
    _mark_struck_characters(characters, pixels)
    pictures = page.get_objects(filter=[pdfium_c.FPDF_PAGEOBJ_IMAGE], max_depth=8)
    picture_area = sum(abs(m.a * m.d - m.b * m.c) for m in (p.get_matrix() for p in pictures))
    return PdfPage(
        qr_codes=read_qr_codes(image),
        boxes=list(_iter_boxes(characters)),
        is_blank=int(np.ptp(pixels)) < _MIN_CONTRAST,
        picture_coverage=picture_area / (page.get_width() * page.get_height()),
        has_annotations=any(
            kind not in _INERT_ANNOTATIONS for kind in _iter_annotation_types(page)
        ),
    )


def _iter_annotation_types(page: Any) -> Iterator[int]:
    for index in range(pdfium_c.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium_c.FPDFPage_GetAnnot(page, index)
        subtype = pdfium_c.FPDFAnnot_GetSubtype(annotation)
        pdfium_c.FPDFPage_CloseAnnot(annotation)
        yield subtype


def _iter_characters(page: Any, size: tuple[int, int]) -> Iterator[_Character]:
    """Yield the characters of `page` in the file's order, positioned in an image of `size`."""

    def convert_point(x: float, y: float) -> tuple[int, int]:
        pixel_x, pixel_y = ctypes.c_int(), ctypes.c_int()
        pdfium_c.FPDF_PageToDevice(page, 0, 0, *size, 0, x, y, pixel_x, pixel_y)
        return pixel_x.value, pixel_y.value

    text_page = page.get_textpage()
    if text_page.count_chars() > _MAX_CHARACTERS_PER_PAGE:
        raise InputTooLargeError(
            _("A page of the PDF has more than the limit of %(limit)s characters."),
            code="page-text-too-long",
            limit=f"{_MAX_CHARACTERS_PER_PAGE:,}",
        )
    for index in range(text_page.count_chars()):
        is_hyphen = pdfium_c.FPDFText_IsHyphen(text_page, index) == 1
        text = (
            "-" if is_hyphen else chr(min(pdfium_c.FPDFText_GetUnicode(text_page, index), 0x10FFFF))
        )
        if text.isspace():
            yield _Character(" ")
            continue
        left, bottom, right, top = text_page.get_charbox(index, loose=True)
        xs, ys = zip(convert_point(left, top), convert_point(right, bottom), strict=True)
        origin_x, origin_y = ctypes.c_double(), ctypes.c_double()
        pdfium_c.FPDFText_GetCharOrigin(text_page, index, origin_x, origin_y)
        baseline = convert_point(origin_x.value, origin_y.value)[1]
        yield _Character(text, min(xs), max(xs), min(ys), max(ys), baseline)


def _mark_struck_characters(characters: list[_Character], pixels: NDArray[np.uint8]) -> None:
    """Set `is_struck` on the `characters` that are invisible in `pixels` or have a stroke."""
    for is_space, group in groupby(characters, key=lambda character: character.text == " "):
        if is_space:
            continue
        word = list(group)
        letters = [character for character in word if character.text.isalnum()]
        is_hidden = all(_is_invisible(character, pixels) for character in letters or word)
        stroke_flags = [_has_stroke(character, pixels) for character in letters]
        # The bar of one letter, as in "A" or "4", can look like a stroke.
        is_lone_bar = (
            sum(stroke_flags) == 1 and letters[stroke_flags.index(True)].text not in "12356789"
        )
        if is_hidden or (any(stroke_flags) and not is_lone_bar):
            for character in word:
                character.is_struck = (
                    is_hidden or all(stroke_flags) or _has_stroke(character, pixels)
                )


def _crop_pixels(pixels: NDArray[np.uint8], character: _Character, top: int, bottom: int) -> Any:
    return pixels[max(top, 0) : max(bottom, 0), max(character.left, 0) : max(character.right, 0)]


def _is_invisible(character: _Character, pixels: NDArray[np.uint8]) -> bool:
    top = character.baseline - (character.bottom - character.top) // 2
    is_letter = character.text.isalnum()
    top, bottom = (top, character.baseline) if is_letter else (character.top, character.bottom)
    area = _crop_pixels(pixels, character, top, bottom)
    return not area.size or int(np.ptp(area)) < _MIN_CONTRAST


def _has_stroke(character: _Character, pixels: NDArray[np.uint8]) -> bool:
    """Return whether a row of ink crosses the full width of `character`, side bearings included."""
    height = character.bottom - character.top
    bottom, top = (character.baseline - round(height * fraction) for fraction in _STROKE_BAND)
    area = _crop_pixels(pixels, character, character.top, character.bottom)
    band = _crop_pixels(pixels, character, top, bottom + 1)
    if not (band.size and area.size):
        return False
    ink = np.abs(band - np.median(area)) > max(_MIN_CONTRAST, int(np.ptp(area)) / 3)
    return bool(ink.all(axis=1).any())


def _iter_boxes(characters: list[_Character]) -> Iterator[TextBox]:
    """Yield a box for each run of `characters` on one baseline that has no wide gap."""
    run: list[_Character] = []
    previous = None
    for character in characters:
        if character.text == " ":
            if run:
                run.append(_Character(" ", is_struck=run[-1].is_struck))
            continue
        if previous and not _is_adjacent(previous, character):
            yield _make_box(run)
            run = []
        run.append(previous := character)
    if run:
        yield _make_box(run)


def _is_adjacent(previous: _Character, character: _Character) -> bool:
    height = max(previous.bottom - previous.top, character.bottom - character.top)
    is_same_line = abs(character.baseline - previous.baseline) < height / 2
    return is_same_line and -height < character.left - previous.right < 0.7 * height


def _make_box(run: list[_Character]) -> TextBox:
    visible = [character for character in run if character.text != " "]
    text = join_runs((character.text, character.is_struck) for character in run)
    height = max(character.bottom - character.top for character in visible)
    middle = visible[0].baseline - height / 4
    return TextBox(" ".join(text.split()), visible[0].left, visible[-1].right, middle, height)
