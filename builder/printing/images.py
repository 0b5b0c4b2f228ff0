"""Rasterize PDFs: JPEG previews for the print page, and a zip of PNGs for a print shop."""

import hashlib
import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from django.utils.text import slugify
from django.utils.translation import gettext_lazy

from builder.exceptions import OperationRejectedError
from builder.images import encode_jpeg
from builder.jobs.steps import add_page_count
from builder.printing.cache import get_or_render_pdf
from builder.printing.cards.content import CardContent, make_jpeg_data_uri
from builder.printing.cards.rendering import list_caching_steps, render_card_pdfs
from builder.printing.imposition import impose_cards
from builder.printing.options import CardOptions
from builder.printing.pdf import run_print_job

PREVIEW_PAGE_COUNT = 4
PAGE_WIDTH_PX, CARD_WIDTH_PX = 900, 480
# The images are inlined in the page, so these bound its size. A deck with more distinct cards than
# the first shows only fronts, and the cards past the second have no image.
MAX_CARDS_WITH_BACKS, MAX_PREVIEW_CARDS = 8, 30
MAX_PREVIEW_SIDES = 4  # For one card.

ZIP_DPI = 300
MAX_ZIP_CARDS = 40
POINTS_PER_INCH = 72


class PageImage(NamedTuple):
    number: int
    uri: str
    width: int
    height: int


class PdfPreview(NamedTuple):
    page_count: int
    page_images: list[PageImage]


class DeckPreview(NamedTuple):
    side_count: int
    images_by_index: dict[int, list[PageImage]]


@contextmanager
def open_pdf(pdf: bytes) -> Iterator[Any]:
    """Yield `pdf` as a pypdfium2 document. PDFium is not thread-safe: call this in a print job."""
    import pypdfium2  # Imported lazily, so that commands start faster.

    with closing(pypdfium2.PdfDocument(pdf)) as document:
        yield document


def _render_page_images(
    pdf: bytes, indexes: range, width: int, *, is_cacheable: bool = True
) -> PdfPreview:
    """Return the page count of `pdf`, and a JPEG `width` pixels wide for each page in `indexes`.

    Indexes past the last page are ignored. Pass `is_cacheable=False` if `pdf` has a photo, which
    must not be written to disk.
    """
    digest, images = hashlib.sha256(pdf).hexdigest(), []
    with open_pdf(pdf) as document:
        for index in range(indexes.start, min(indexes.stop, len(document))):
            page_width, page_height = document.get_page_size(index)
            encode = partial(_encode_jpeg, document, index, width / page_width)
            jpeg = get_or_render_pdf((digest, index, width), encode) if is_cacheable else encode()
            height = round(width * page_height / page_width)
            images.append(PageImage(index + 1, make_jpeg_data_uri(jpeg), width, height))
        return PdfPreview(len(document), images)


def _encode_jpeg(document: Any, index: int, scale: float) -> bytes:
    with closing(document[index].render(scale=scale)) as bitmap:
        return encode_jpeg(bitmap.to_pil())


def render_pdf_preview(pdf: bytes, first_page: int = 1) -> PdfPreview:
    """Return the page count of `pdf`, and the images of up to `PREVIEW_PAGE_COUNT` pages.

    They start at the 1-based `first_page`, or at page 1 if that is out of range. The job is urgent,
    because its user has already waited for `pdf`.
    """
    return run_print_job(partial(_render_pdf_preview, pdf, first_page), is_urgent=True)


def _render_pdf_preview(pdf: bytes, first_page: int) -> PdfPreview:
    start = first_page - 1 if 1 <= first_page <= _count_pages([pdf]) else 0
    return _render_page_images(pdf, range(start, start + PREVIEW_PAGE_COUNT), PAGE_WIDTH_PX)


def render_deck_preview(
    shown_cards: Sequence[CardContent], selected_cards: Sequence[CardContent], options: CardOptions
) -> DeckPreview:
    """Return the number of sides of `selected_cards`, and the images of `shown_cards` by index."""
    # A photo does not change the number of sides, and a card without one is cached.
    counted_cards = [replace(card, photo="") for card in selected_cards]
    pictured_cards = shown_cards[:MAX_PREVIEW_CARDS]
    job = partial(_render_deck_preview, pictured_cards, counted_cards, options)
    return run_print_job(job, list_caching_steps([*pictured_cards, *counted_cards], options))


def _render_deck_preview(
    pictured_cards: Sequence[CardContent],
    counted_cards: Sequence[CardContent],
    options: CardOptions,
) -> DeckPreview:
    indexes = range(MAX_PREVIEW_SIDES if len(pictured_cards) <= MAX_CARDS_WITH_BACKS else 1)
    images_by_index = {}
    for index, card in enumerate(pictured_cards):
        (pdf,) = render_card_pdfs([card], options)
        preview = _render_page_images(pdf, indexes, CARD_WIDTH_PX, is_cacheable=not card.photo)
        images_by_index[index] = preview.page_images
    return DeckPreview(_count_pages(render_card_pdfs(counted_cards, options)), images_by_index)


def _count_pages(pdfs: Iterable[bytes]) -> int:
    page_count = 0
    for pdf in pdfs:
        with open_pdf(pdf) as document:
            page_count += len(document)
    return page_count


def render_deck_zip(cards: Sequence[CardContent], options: CardOptions) -> bytes:
    """Return a zip with a PNG of each side of `cards`, at `ZIP_DPI` and with bleed.

    Raise `OperationRejectedError` if there are more than `MAX_ZIP_CARDS` cards.
    """
    if len(cards) > MAX_ZIP_CARDS:
        raise OperationRejectedError(
            gettext_lazy("A zip holds at most %(limit)s cards, not %(count)s. Tick fewer."),
            code="too-many-zip-cards",
            limit=MAX_ZIP_CARDS,
            count=len(cards),
        )
    options = replace(options, layout="single", bleed="yes")
    return run_print_job(partial(_write_zip, cards, options), list_caching_steps(cards, options))


def _write_zip(cards: Sequence[CardContent], options: CardOptions) -> bytes:
    groups: list[tuple[str, tuple[CardContent, ...]]] = [
        (card.nickname or card.name, (card,)) for card in cards if not card.is_small
    ]
    if small_cards := tuple(card for card in cards if card.is_small):
        groups.append(("upgrades", small_cards))
    pngs_by_group = {group: _render_side_pngs(group, options) for _, group in dict.fromkeys(groups)}
    sides = [(name, png) for name, group in groups for png in pngs_by_group[group]]
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for index, (name, png) in enumerate(sides):
            card_index, is_back = divmod(index, 2)
            stem = slugify(name, allow_unicode=True)[:40] or "card"
            archive.writestr(
                f"{card_index + 1:02}-{stem}-{'back' if is_back else 'front'}.png", png
            )
    return output.getvalue()


def _render_side_pngs(cards: Sequence[CardContent], options: CardOptions) -> list[bytes]:
    pngs = []
    with open_pdf(impose_cards(render_card_pdfs(cards, options), options, "")) as document:
        for page in document:
            output = io.BytesIO()
            with closing(page.render(scale=ZIP_DPI / POINTS_PER_INCH)) as bitmap:
                bitmap.to_pil().save(output, "PNG", dpi=(ZIP_DPI, ZIP_DPI), compress_level=3)
            pngs.append(output.getvalue())
    add_page_count(len(pngs))
    return pngs
