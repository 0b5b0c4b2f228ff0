"""The shapes that a printed card consists of.

Lengths are in points, from the top left. A colour is the name of a role, such as "accent", which
`drawing` resolves for the card's faction and ink. The empty role is not painted.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

FADE_LENGTH = 32  # How far above its title a picture starts to fade.


class TextStyle(NamedTuple):
    font: str  # A key of `FONT_FACES`.
    size: float
    colour: str = "ink"
    tracking: float = 0  # Added after each character.


class Text(NamedTuple):
    x: float
    y: float  # The baseline.
    text: str
    style: TextStyle


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str = ""
    stroke: str = ""
    radius: float = 0
    line_width: float = 0.6
    is_dashed: bool = False


class Polygon(NamedTuple):
    x: float
    y: float
    points: tuple[tuple[float, float], ...]  # Relative to (x, y).
    fill: str = ""
    stroke: str = ""


class Emblem(NamedTuple):
    x: float
    y: float
    size: float
    name: str
    photo: str = ""  # A data URI. If set, a round photo replaces the emblem.


Shape = Text | Box | Polygon | Emblem


@dataclass(frozen=True)
class Block:
    """Shapes that are positioned together, and the height that they take."""

    height: float = 0
    shapes: tuple[Shape, ...] = ()

    def translate(self, x: float = 0, y: float = 0) -> "Block":
        """Return this block moved right by `x` and down by `y`, which adds to its height."""
        shapes = tuple(shape._replace(x=shape.x + x, y=shape.y + y) for shape in self.shapes)
        return Block(self.height + y, shapes)

    def pad(self, top: float = 0, bottom: float = 0) -> "Block":
        return Block(top + self.height + bottom, self.translate(y=top).shapes)

    def compress(self, factor: float) -> "Block":
        """Return this block with vertical distances multiplied by `factor`. Text keeps its size."""
        shapes = tuple(
            shape._replace(y=factor * shape.y, height=factor * shape.height)
            if isinstance(shape, Box)
            else shape._replace(y=factor * shape.y)
            for shape in self.shapes
        )
        return Block(factor * self.height, shapes)

    def split(self, max_height: float) -> tuple["Block", "Block"]:
        """Return the lines of text that fit `max_height`, at least one, and the remaining lines."""
        line_bottoms = [
            shape.y + 0.3 * shape.style.size for shape in self.shapes if isinstance(shape, Text)
        ]
        height = max(
            (bottom for bottom in line_bottoms if bottom <= max_height),
            default=min(line_bottoms, default=self.height),
        )
        upper_shapes = tuple(shape for shape in self.shapes if shape.y < height)
        lower_shapes = tuple(shape for shape in self.shapes if shape.y >= height)
        return Block(height, upper_shapes), Block(self.height, lower_shapes).translate(y=-height)


def stack_blocks(blocks: Iterable[Block]) -> Block:
    height, shapes = 0.0, list[Shape]()
    for block in blocks:
        shapes += block.translate(y=height).shapes
        height += block.height
    return Block(height, tuple(shapes))


def overlay_blocks(*blocks: Block) -> Block:
    height = max((block.height for block in blocks), default=0)
    return Block(height, tuple(shape for block in blocks for shape in block.shapes))


def build_rule(width: float, colour: str, thickness: float = 0.4) -> Block:
    return Block(thickness, (Box(0, 0, width, thickness, colour),))


@dataclass(frozen=True, kw_only=True)
class CardSide:
    """One printed side: a picture at the top, and the shapes that are drawn over the whole side."""

    colour: str
    is_line_art: bool
    content: Block  # Its height is the side's.
    picture_height: float
    title_top: float
    focus: tuple[float, float]  # The centre of the pattern.
    photo: str = ""  # The data URI of a square JPEG that replaces the pattern.
    has_pattern: bool = True

    @property
    def fade_top(self) -> float:
        return self.title_top - FADE_LENGTH

    @property
    def fade_height(self) -> float:
        return self.picture_height - self.fade_top
