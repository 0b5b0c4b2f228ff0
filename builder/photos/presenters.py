"""The frame of a profile's card, which the crop page draws over the photo."""

from dataclasses import replace
from typing import Any

from builder.printing.cards.decks import build_profile_deck
from builder.printing.cards.frame import CardFormat, compute_photo_square
from builder.printing.cards.layout import lay_out_card
from builder.printing.cards.shapes import Polygon, Text
from builder.printing.options import CardOptions
from rules import Catalogue


def build_card_frame(
    profile_id: str, catalogue: Catalogue, options: CardOptions
) -> dict[str, Any] | None:
    """Return the picture of the profile's printed front, in points, or None if it has no card."""
    if profile_id not in catalogue.profiles:
        return None
    card_format = replace(CardFormat.from_options(options), is_line_art=False)
    (card,) = build_profile_deck([profile_id], catalogue, options)
    # Any photo gives the same layout.
    front = lay_out_card(replace(card, photo="photo"), card_format)[0]
    shapes = [shape for shape in front.content.shapes if shape.y < front.picture_height]
    return {
        "side": front,
        "width": card_format.width,
        "square": compute_photo_square(front.picture_height, card_format.width),
        "polygons": [shape for shape in shapes if isinstance(shape, Polygon)],
        "texts": [shape for shape in shapes if isinstance(shape, Text)],
    }
