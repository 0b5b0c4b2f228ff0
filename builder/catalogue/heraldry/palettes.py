"""The colours and the pattern that a faction selects with its `colour`."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

PATTERN_DIRECTORY = Path(__file__).parents[1] / "static" / "catalogue" / "patterns"
# The side of each pattern's square view box. A radial pattern's focus is its centre.
PATTERN_SIZE = 240
DEFAULT_COLOUR = "slate"


@dataclass(frozen=True)
class Palette:
    deep: str
    middle: str
    light: str
    pattern: str  # The stem of a file in `PATTERN_DIRECTORY`.


@dataclass(frozen=True)
class PatternLayer:
    """One path of a pattern, in the palette's light colour. It may overflow the view box."""

    path: str
    opacity: float
    stroke_width: float | None  # None for a filled path.


# Packs store these keys. `catalogue/heraldry.css` has a `colour-` class for each.
PALETTES = {
    "crimson": Palette("#3a0d12", "#a3262a", "#f3d9a4", "waves"),
    "gold": Palette("#14264f", "#2c4f9e", "#f0c04a", "rays"),
    "teal": Palette("#07302f", "#0f7a76", "#f1cf8b", "dunes"),
    "violet": Palette("#1e1238", "#65399b", "#d9cdf5", "rings"),
    "indigo": Palette("#1c0f1c", "#7d2456", "#ffb59a", "shards"),
    "green": Palette("#17280c", "#4a7a22", "#e3e9a8", "teeth"),
    "slate": Palette("#1d2228", "#56626f", "#dfe3e6", "compass"),
}


def get_palette(colour: str) -> Palette:
    return PALETTES.get(colour, PALETTES[DEFAULT_COLOUR])


@cache
def load_pattern(name: str) -> tuple[PatternLayer, ...]:
    """Return the layers of the pattern `name`, a `Palette.pattern`, from the bottom up."""
    return tuple(
        PatternLayer(
            path=element.attrib["d"],
            opacity=float(element.attrib["opacity"]),
            stroke_width=float(width) if (width := element.get("stroke-width")) else None,
        )
        for element in ElementTree.parse(PATTERN_DIRECTORY / f"{name}.svg").getroot()
    )
