"""Render cards and decks to PDF. Each card is rendered and cached as a PDF of its own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from django.utils.translation import get_language

from builder.lists.presenters import get_party_title
from builder.printing.cache import get_or_render_pdf
from builder.printing.cards.content import CardContent
from builder.printing.cards.decks import build_party_deck
from builder.printing.cards.drawing import draw_pages
from builder.printing.cards.frame import CardFormat
from builder.printing.cards.layout import CardPage, count_strips, lay_out_card, lay_out_small_cards
from builder.printing.cards.shapes import Text
from builder.printing.cards.typesetting import has_glyphs
from builder.printing.imposition import impose_cards
from builder.printing.options import DEFAULT_CARD_OPTIONS, CardOptions
from builder.printing.pdf import import_backend, run_print_job
from rules import Catalogue, Party


def render_party_cards_pdf(
    party: Party,
    catalogue: Catalogue,
    options: CardOptions = DEFAULT_CARD_OPTIONS,
    photos: Mapping[str, bytes] | None = None,
) -> bytes:
    """Return the cards of `party` as a print-ready PDF, positioned on paper as `options` specify.

    `photos` maps a profile id to a square JPEG. The PDF is cached on disk unless it has a photo.
    """
    cards = build_party_deck(party, catalogue, options, photos)
    return render_deck_pdf(cards, options, get_party_title(party, catalogue))


def render_deck_pdf(cards: Sequence[CardContent], options: CardOptions, title: str) -> bytes:
    job = partial(_impose_deck, cards, options, title)
    render_deck = partial(run_print_job, job, list_caching_steps(cards, options))
    return _cache_unless_photo(cards, (options, title), render_deck)


def list_caching_steps(
    cards: Sequence[CardContent], options: CardOptions
) -> list[Callable[[], None]]:
    """Return the preparatory steps for a job that calls `render_card_pdfs`: one for each card."""
    return [
        partial(_cache_card, card, options)
        for card in dict.fromkeys(cards)
        if not card.photo and not card.is_small
    ]


def render_card_pdfs(cards: Sequence[CardContent], options: CardOptions) -> list[bytes]:
    """Return PDFs whose pages are the sides of `cards`, alternately front and back.

    Each full-size card has its own PDF, in order. A last one has the small cards, which share
    pages. Call this from a print job.
    """
    card_format = CardFormat.from_options(options)
    pdfs_by_card = {
        card: _render_card(card, options)
        for card in dict.fromkeys(cards)
        if not count_strips(card, card_format)
    }
    pdfs = [pdfs_by_card[card] for card in cards if card in pdfs_by_card]
    if small_cards := [card for card in cards if card not in pdfs_by_card]:
        write_pdf = partial(_write_small_cards_pdf, small_cards, card_format)
        pdfs.append(_cache_unless_photo(small_cards, ("small", card_format), write_pdf))
    return pdfs


def write_card_pdf(card: CardContent, card_format: CardFormat) -> bytes:
    """Return the sides of `card`. Its front names any character that no installed font has."""
    pages: list[CardPage] = [(side,) for side in lay_out_card(card, card_format)]
    if notice := _describe_missing_glyphs(pages):
        pages = [(side,) for side in lay_out_card(replace(card, notice=notice), card_format)]
    return draw_pages(pages, card_format)


def _write_small_cards_pdf(cards: Sequence[CardContent], card_format: CardFormat) -> bytes:
    slots = lay_out_small_cards(cards, card_format)
    return draw_pages([page for slot in slots for page in slot], card_format)


def _describe_missing_glyphs(pages: Sequence[CardPage]) -> str:
    shapes = (shape for page in pages for side in page for shape in side.content.shapes)
    fallback_text = "".join(
        shape.text
        for shape in shapes
        if isinstance(shape, Text) and not has_glyphs(shape.text, shape.style.font)
    )
    return str(import_backend().describe_missing_glyphs(fallback_text)) if fallback_text else ""


def _impose_deck(cards: Sequence[CardContent], options: CardOptions, title: str) -> bytes:
    return impose_cards(render_card_pdfs(cards, options), options, title)


def _cache_card(card: CardContent, options: CardOptions) -> None:
    _render_card(card, options)


def _render_card(card: CardContent, options: CardOptions) -> bytes:
    card_format = CardFormat.from_options(options)
    return _cache_unless_photo([card], card_format, lambda: write_card_pdf(card, card_format))


def _cache_unless_photo(
    cards: Sequence[CardContent], cache_key: object, render: Callable[[], bytes]
) -> bytes:
    """Return `render()`. With a photo it is never cached, as the copy would outlive a deletion."""
    if any(card.photo for card in cards):
        return render()
    return get_or_render_pdf((cards, cache_key, get_language()), render)
