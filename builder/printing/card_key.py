"""The key that explains a card: its two sides, and numbered notes on their parts."""

import io
from functools import partial
from typing import Any, NamedTuple

import pikepdf
from django.utils.translation import gettext

from builder.printing.cache import get_or_render_pdf
from builder.printing.cards.content import CardContent
from builder.printing.cards.rendering import render_card_pdfs
from builder.printing.images import open_pdf
from builder.printing.options import CardOptions
from builder.printing.pdf import lay_out_html, run_print_job, serialize_pdf

SIDE_ELEMENT_IDS = ("key-front", "key-back")
POINTS_PER_PIXEL = 72 / 96
BACK_MARKER_PERCENT = 12  # Level with the back's first heading.


class KeyNote(NamedTuple):
    heading: str
    text: str
    # Where its number is drawn: the edge, and the distance from the top as a share of the height.
    edge: str  # A class of `first_game.css`.
    top_percent: int


def list_key_notes(card: CardContent, options: CardOptions) -> list[KeyNote]:
    """Return a note for each part that `card` has, from the top of its front to its back."""
    return run_print_job(partial(_list_key_notes, card, options))


def _list_key_notes(card: CardContent, options: CardOptions) -> list[KeyNote]:
    (pdf,) = render_card_pdfs([card], options)
    notes = []
    with open_pdf(pdf) as document:
        for landmark, heading, text in _list_front_parts(card):
            top_percent = _find_top_percent(document[0], landmark)
            if top_percent is not None:
                edge = "front-right" if landmark == card.points_name else "front-left"
                notes.append(KeyNote(heading, text, edge, top_percent))
    notes.sort(key=lambda note: note.top_percent)
    back_text = gettext("What each ability and keyword does, grouped by when it matters.")
    return [*notes, KeyNote(gettext("Rules"), back_text, "back-right", BACK_MARKER_PERCENT)]


def render_key_pdf(html: str, card: CardContent, options: CardOptions) -> bytes:
    """Render `html` with the sides of `card` in the elements `SIDE_ELEMENT_IDS` of its first page.

    The PDF is cached as public, so neither may contain user text.
    """
    job = partial(_write_key_pdf, html, card, options)
    return get_or_render_pdf((html, card, options), partial(run_print_job, job), is_public=True)


def _write_key_pdf(html: str, card: CardContent, options: CardOptions) -> bytes:
    document = lay_out_html(html)
    page = document.pages[0]
    (card_pdf,) = render_card_pdfs([card], options)
    with (
        pikepdf.open(io.BytesIO(document.write_pdf())) as pdf,
        pikepdf.open(io.BytesIO(card_pdf)) as sides,
    ):
        for element_id, side in zip(SIDE_ELEMENT_IDS, sides.pages, strict=False):
            left, top, right, bottom = page.anchors[element_id]
            edges = (left, page.height - bottom, right, page.height - top)
            rectangle = pikepdf.Rectangle(*(edge * POINTS_PER_PIXEL for edge in edges))
            pdf.pages[0].add_underlay(side, rectangle)
        return serialize_pdf(pdf)


def _list_front_parts(card: CardContent) -> list[tuple[str, str, str]]:
    """Return (a word printed in the part, heading, explanation) for each part of the front."""
    rows = (*card.items, *card.spells)
    terms = [term for group in card.abilities if group.kind == "abilities" for term in group.terms]
    return [
        (card.points_name, gettext("Cost"), gettext("What the model adds to the party’s total.")),
        (
            card.name.partition(" ")[0],
            gettext("Name"),
            gettext("Under it are the model’s Classes, its Size and its base."),
        ),
        (
            card.stats[0].cells[0].name if card.stats else "",
            gettext("Stats"),
            gettext("Roll a stat or less on a D20 to pass. Each is explained below."),
        ),
        (
            rows[0].name.partition(" ")[0] if rows else "",
            gettext("Weapons and spells"),
            gettext("Pick one for each Attack. Its keywords are under its name."),
        ),
        (
            terms[0].label.partition(" ")[0] if terms else "",
            gettext("Abilities"),
            gettext("Its Traits, Skills and Combat Arts. A numeral is a level."),
        ),
        (
            "AP" if card.ap_box_count else "",
            gettext("Boxes"),
            gettext(
                "Tick an HP box for each Wound, and an AP box for each Activation or Reaction."
            ),
        ),
    ]


def _find_top_percent(page: Any, word: str) -> int | None:
    """Return how far down the pypdfium2 `page` `word` first occurs, or None if it does not."""
    text_page = page.get_textpage()
    match = word and text_page.search(word, match_case=True, match_whole_word=True).get_next()
    if not match:
        return None
    _, bottom, _, top = text_page.get_charbox(match[0])
    return round(100 - 50 * float(bottom + top) / float(page.get_height()))
