"""The positions of card sides, measured on rasterized pages. Lengths are in mm."""

import io
from itertools import product

import pikepdf
import pytest
from PIL import Image, ImageChops

from builder.printing.cards.rendering import render_party_cards_pdf
from builder.printing.imposition import impose_cards
from builder.printing.options import CardOptions
from tests.support.parties import SOGA, make_leader, make_party
from tests.support.pdfs import (
    MM_PER_POINT,
    extract_pdf_text,
    iter_pdf_pages,
    list_page_sizes,
    measure_page_margins,
)

SIZES = {"tarot": (70, 120), "poker": (63.5, 88.9)}
PIXELS_PER_MM = 4
TOP_MARKER_COLOUR = (0, 0, 255)


def get_card_colour(card_index):
    return (255, 51 * card_index, 0)


def make_coloured_card(card_index, size):
    """Return a two-page PDF in the colour of `card_index`, with a blue marker near the top."""
    width, height = (side / MM_PER_POINT for side in SIZES[size])
    fill = " ".join(str(channel / 255) for channel in get_card_colour(card_index))
    operators = f"{fill} rg 0 0 {width} {height} re f "
    operators += f"0 0 1 rg {width / 2 - 9} {height - 30} 18 18 re f"
    with pikepdf.new() as pdf:
        for _ in "fb":
            page = pdf.add_blank_page(page_size=(width, height))
            page.obj.Contents = pdf.make_stream(operators.encode())
        pdf.save(output := io.BytesIO())
    return output.getvalue()


def render_page_images(card_count, **option_values):
    options = CardOptions(**option_values)
    pdf = impose_cards(
        [make_coloured_card(card_index, options.card) for card_index in range(card_count)],
        options,
        "",
    )
    assert options.layout == "single" or all(
        min(measure_page_margins(page)) >= 6 for page in iter_pdf_pages(pdf)
    )
    return [
        page.render(scale=MM_PER_POINT * PIXELS_PER_MM).to_pil().convert("RGB")
        for page in iter_pdf_pages(pdf)
    ]


def find_colour_bounds(image, colour):
    difference = ImageChops.difference(image, Image.new("RGB", image.size, colour)).convert("L")
    return [
        edge / PIXELS_PER_MM
        for edge in difference.point(lambda distance: 255 * (distance < 2)).getbbox()
    ]


@pytest.mark.parametrize(
    ("card", "paper", "layout", "bleed"),
    list(product(SIZES, ("a4", "letter"), ("duplex", "duplex-short"), ("no", "yes"))),
)
def test_duplex_back_aligns_with_its_front(card, paper, layout, bleed):
    front, back = render_page_images(3, card=card, paper=paper, layout=layout, bleed=bleed)
    # Flip the back to see it from the front of the sheet.
    flip = Image.FLIP_LEFT_RIGHT if layout == "duplex" else Image.FLIP_TOP_BOTTOM
    flipped_back = back.transpose(flip)
    for expected_colour in (
        get_card_colour(0),
        get_card_colour(1),
        get_card_colour(2),
        TOP_MARKER_COLOUR,
    ):
        assert find_colour_bounds(flipped_back, expected_colour) == pytest.approx(
            find_colour_bounds(front, expected_colour), abs=0.6
        )
    left, top, right, bottom = find_colour_bounds(front, get_card_colour(1))
    expected_size = [side + 6 * (bleed == "yes") for side in SIZES[card]]
    assert [right - left, bottom - top] == pytest.approx(expected_size, abs=0.6)


@pytest.mark.parametrize(("card", "paper"), list(product(SIZES, ("a4", "letter"))))
def test_folded_card_has_bleed_on_all_edges_except_the_fold(card, paper):
    left, top, right, bottom = find_colour_bounds(
        render_page_images(2, card=card, paper=paper, bleed="yes")[0], get_card_colour(1)
    )
    width, height = SIZES[card]
    assert [right - left, bottom - top] == pytest.approx([2 * width + 6, height + 6], abs=0.6)


def test_a_single_side_is_filled_to_its_bleed_box():
    front, _ = render_page_images(1, layout="single", bleed="yes")
    inside = front.crop((1, 1, front.width - 1, front.height - 1))
    # The green channel is 0 everywhere, so no white paper shows.
    assert inside.getextrema()[1] == (0, 0)


def test_bleed_mirrors_the_edge_of_the_card():
    with pikepdf.open(io.BytesIO(make_coloured_card(0, "tarot"))) as pdf:
        # A blue stripe from 1 to 2 mm inside the left edge.
        pdf.pages[0].contents_add(
            f" 0 0 1 rg {1 / MM_PER_POINT} 0 {1 / MM_PER_POINT} 99 re f".encode()
        )
        pdf.pages[0].contents_coalesce()
        pdf.save(card_pdf := io.BytesIO())
    options = CardOptions(layout="single", bleed="yes")
    pages = iter_pdf_pages(impose_cards([card_pdf.getvalue()], options, ""))
    image = next(pages).render(scale=PIXELS_PER_MM * MM_PER_POINT).to_pil().convert("RGB")
    colours = [image.getpixel((int(x * PIXELS_PER_MM), image.height - 40)) for x in (1.3, 2.7, 4.5)]
    assert colours == [TOP_MARKER_COLOUR, get_card_colour(0), TOP_MARKER_COLOUR]


def test_bleed_pdf_has_trim_and_bleed_boxes_and_no_duplicate_text(catalogue):
    test_party = make_party(
        SOGA, make_leader("bushi-attendant"), "bushi-attendant"
    )  # numbered by an overlay
    pdf = render_party_cards_pdf(test_party, catalogue, CardOptions(layout="single", bleed="yes"))
    assert list_page_sizes(pdf) == [(76, 126)] * 4
    for page in iter_pdf_pages(pdf):
        assert [edge * MM_PER_POINT for edge in page.get_trimbox()] == pytest.approx(
            [3, 3, 73, 123]
        )
        assert [edge * MM_PER_POINT for edge in page.get_bleedbox()] == pytest.approx(
            [0, 0, 76, 126]
        )
    assert extract_pdf_text(pdf) == extract_pdf_text(
        render_party_cards_pdf(test_party, catalogue, CardOptions(layout="single"))
    )


def test_pdf_sets_duplex_viewer_preference():
    pdf = impose_cards([make_coloured_card(0, "tarot")], CardOptions(layout="duplex-short"), "")
    assert "flipped on the short edge" in extract_pdf_text(pdf)
    with pikepdf.open(io.BytesIO(pdf)) as document:
        assert document.Root.ViewerPreferences.Duplex == "/DuplexFlipShortEdge"
