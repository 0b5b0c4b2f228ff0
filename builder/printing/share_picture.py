"""The PNG that previews a link in chats: a banner and small cards, drawn with the cards' shapes."""

import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from django.http import HttpResponse
from django.utils.translation import get_language, ngettext
from PIL import Image, ImageDraw

from builder.jobs.queue import run_isolated
from builder.printing.cache import get_or_render_pdf
from builder.printing.cards.drawing import draw_pages
from builder.printing.cards.frame import HEXAGON_CORNERS, CardFormat, build_medallion
from builder.printing.cards.shapes import (
    Block,
    Box,
    CardSide,
    Polygon,
    Shape,
    Text,
    TextStyle,
    build_rule,
    overlay_blocks,
    stack_blocks,
)
from builder.printing.cards.typesetting import measure_text, typeset_paragraph
from builder.printing.images import open_pdf

MAX_PNG_BYTES = 290_000  # WhatsApp shows no preview of a picture over 300 KB.
PIXELS_PER_POINT = 2
# The lengths are in points.
WIDTH, HEIGHT = 600, 315
MARGIN, GAP, BANNER_HEIGHT, FOOTER_HEIGHT = 18, 7, 80, 14
MAX_TILE_WIDTH, TILE_PADDING, TILE_RADIUS = 132, 6, 7
MAX_COLUMN_COUNT, MAX_ROW_COUNT = 6, 2


class ModelTile(NamedTuple):
    profile_id: str
    name: str
    colour: str
    emblem: str
    cost: str = ""
    tag: str = ""
    stats: tuple[tuple[str, str], ...] = ()
    additions: tuple[str, ...] = ()  # The mount, the choice and the upgrades.
    copy_count: int = 1
    photo: str = ""  # The data URI of a square JPEG.


@dataclass(frozen=True, kw_only=True)
class SharePicture:
    """The content of a picture. Without `tiles`, its emblem and text are centred."""

    colour: str
    emblem: str
    title: str
    subtitle: str
    points: str = ""
    status: str = ""
    footer: str = ""
    tiles: tuple[ModelTile, ...] = ()


def build_picture_response(picture: SharePicture) -> HttpResponse:
    """Return `picture` as a PNG, rendered in the job pool. The route needs the `PRINTS` limit."""
    render = partial(run_isolated, partial(_write_png, picture))
    if any(tile.photo for tile in picture.tiles):
        png = render()  # A cached copy would outlive the photo's deletion.
    else:
        png = get_or_render_pdf((picture, get_language()), render)
    return HttpResponse(png, content_type="image/png")


def _write_png(picture: SharePicture) -> bytes:
    background = _lay_out_banner(picture) if picture.tiles else _lay_out_poster(picture)
    [image] = _rasterize_sides([background], WIDTH)
    if picture.tiles:
        _paste_tiles(image, picture)
    return next(png for png in _iter_encodings(image) if len(png) <= MAX_PNG_BYTES)


def _iter_encodings(image: Image.Image) -> Iterator[bytes]:
    """Yield `image` as ever smaller PNGs. The last, at 2 bits a pixel, is under 200 KB."""
    for colour_count in (None, 256, 96, 32, 4):
        output = io.BytesIO()
        (image.quantize(colour_count) if colour_count else image).save(output, "PNG")
        yield output.getvalue()


def _rasterize_sides(sides: Sequence[CardSide], width: float) -> list[Image.Image]:
    card_format = CardFormat(width, sides[0].content.height, body_size=7, is_line_art=False)
    with open_pdf(draw_pages([(side,) for side in sides], card_format)) as document:
        return [page.render(scale=PIXELS_PER_POINT).to_pil().convert("RGB") for page in document]


def _paste_tiles(image: Image.Image, picture: SharePicture) -> None:
    tiles = _limit_tiles(picture)
    row_count = math.ceil(len(tiles) / MAX_COLUMN_COUNT)
    column_count = math.ceil(len(tiles) / row_count)
    area_height = HEIGHT - BANNER_HEIGHT - MARGIN - FOOTER_HEIGHT // 2 * bool(picture.footer)
    width = min(MAX_TILE_WIDTH, (WIDTH - 2 * MARGIN + GAP) // column_count - GAP)
    height = (area_height + GAP) // row_count - GAP
    bodies = [_typeset_tile_body(tile, width, is_compact=row_count > 1) for tile in tiles]
    if row_count == 1:  # Equal bodies line the names up.
        body_height = max(body.height for body in bodies)
        bodies = [body.pad(bottom=body_height - body.height) for body in bodies]
    sides = [
        _lay_out_tile(tile, body, width, height) for tile, body in zip(tiles, bodies, strict=True)
    ]
    for index, tile_image in enumerate(_rasterize_sides(sides, width)):
        row, column = divmod(index, column_count)
        row_width = min(column_count, len(tiles) - row * column_count) * (width + GAP) - GAP
        left = (WIDTH - row_width) // 2 + column * (width + GAP)
        top = BANNER_HEIGHT + row * (height + GAP)
        position = (left * PIXELS_PER_POINT, top * PIXELS_PER_POINT)
        image.paste(tile_image, position, _build_rounded_mask(tile_image.size))


def _limit_tiles(picture: SharePicture) -> Sequence[ModelTile]:
    """Return the tiles that fit. If there are more, the last tile counts the omitted models."""
    max_count = MAX_COLUMN_COUNT * MAX_ROW_COUNT
    if len(picture.tiles) <= max_count:
        return picture.tiles
    count = sum(tile.copy_count for tile in picture.tiles[max_count - 1 :])
    name = ngettext("%(count)s more model", "%(count)s more models", count) % {"count": count}
    return [*picture.tiles[: max_count - 1], ModelTile("", name, picture.colour, picture.emblem)]


def _build_rounded_mask(size: tuple[int, int]) -> Image.Image:
    oversampling = 3  # ImageDraw has no antialiasing.
    mask = Image.new("L", (size[0] * oversampling, size[1] * oversampling))
    radius = TILE_RADIUS * PIXELS_PER_POINT * oversampling
    ImageDraw.Draw(mask).rounded_rectangle((0, 0, *mask.size), radius, fill=255)
    return mask.reduce(oversampling)


def _typeset_fitted(
    text: str, style: TextStyle, width: float, max_line_count: int = 1, *, is_centred: bool = False
) -> Block:
    """Return `text` in at most `max_line_count` lines: set smaller if needed, and then cut."""
    longest_word_width = max((measure_text(word, style) for word in text.split()), default=0)

    def wrap_text(text: str, scale: float) -> Block:
        runs = [(text, style._replace(size=style.size * scale))]
        return typeset_paragraph(
            runs, width, align="centre" if is_centred else "left", line_height=1.1
        )

    for scale in (1, 0.9, 0.8, 0.7):
        block = wrap_text(text, scale)
        if len(block.shapes) <= max_line_count and longest_word_width * scale <= width:
            return block
    while len(block.shapes) > max_line_count:
        # Trailing digits are dropped together, so that no number is cut.
        text = text[: len(text) * 19 // 20].rstrip("0123456789").rstrip()
        block = wrap_text(f"{text}…", scale)
    return block


def _build_label(text: str, x: float, y: float, size: float) -> tuple[list[Shape], float]:
    """Return the shapes of `text` on a rounded badge, and the badge's width."""
    style = TextStyle("bold", size, "on_light")
    width = measure_text(text, style) + size
    badge = Box(x, y, width, 1.45 * size, "badge", radius=0.35 * size)
    return [badge, Text(x + size / 2, y + 1.05 * size, text, style)], width


def _build_background(picture: SharePicture, blocks: list[Block], focus_y: float) -> CardSide:
    return CardSide(
        colour=picture.colour,
        is_line_art=False,
        content=overlay_blocks(Block(HEIGHT), *blocks),
        picture_height=HEIGHT,
        title_top=0 if picture.tiles else 0.6 * HEIGHT,
        focus=(WIDTH / 2, focus_y),
    )


def _lay_out_banner(picture: SharePicture) -> CardSide:
    diameter, right = 54, WIDTH - MARGIN
    points_style = TextStyle("bold", 21, "light_text")
    points_width = min(WIDTH / 3, measure_text(picture.points, points_style) + 1)
    status, status_width = _build_label(picture.status, 0, 0, 12)
    text_left = MARGIN + diameter + 11
    text_width = right - text_left - max(points_width, status_width) - 12
    title = _typeset_fitted(picture.title, TextStyle("serif", 29, "on_deep"), text_width)
    subtitle = _typeset_fitted(
        picture.subtitle, TextStyle("semibold", 14, "light_text"), text_width
    )
    footer = _typeset_fitted(
        picture.footer, TextStyle("semibold", 11, "on_deep"), right - MARGIN, is_centred=True
    )
    blocks = [
        Block(0, tuple(build_medallion(MARGIN, 13, diameter, picture.emblem))),
        title.translate(text_left, 47 - title.height),
        subtitle.translate(text_left, 47),
        _typeset_fitted(picture.points, points_style, points_width).translate(
            right - points_width, 19
        ),
        Block(0, tuple(status)).translate(right - status_width, 46),
        footer.translate(MARGIN, HEIGHT - FOOTER_HEIGHT - 5),
    ]
    return _build_background(picture, blocks, focus_y=HEIGHT / 2)


def _lay_out_poster(picture: SharePicture) -> CardSide:
    diameter, top, width = 124, 28, WIDTH - 4 * MARGIN
    typeset_centred = partial(_typeset_fitted, width=width, is_centred=True)
    text = stack_blocks(
        [
            typeset_centred(picture.title, TextStyle("serif", 40, "on_deep")).pad(bottom=5),
            typeset_centred(picture.subtitle, TextStyle("semibold", 20, "light_text")),
            typeset_centred(picture.footer, TextStyle("regular", 16, "on_deep")).pad(top=9),
        ]
    )
    medallion = build_medallion((WIDTH - diameter) / 2, top, diameter, picture.emblem)
    blocks = [Block(0, tuple(medallion)), text.translate(2 * MARGIN, top + diameter + 22)]
    return _build_background(picture, blocks, focus_y=top + diameter / 2)


def _typeset_tile_body(tile: ModelTile, width: float, *, is_compact: bool) -> Block:
    """Return the part of a tile under its picture. A compact tile has no stats."""
    text_width = width - 2 * TILE_PADDING
    additions = _typeset_fitted(
        " · ".join(tile.additions),
        TextStyle("semibold", 8 if is_compact else 9.5),
        text_width,
        2 if is_compact else 4,
        is_centred=True,
    )
    parts = [] if is_compact else [_typeset_stats(tile.stats, text_width)]
    if tile.additions:
        parts.append(additions.pad(top=3))
    content = stack_blocks(parts).translate(TILE_PADDING)
    return stack_blocks([build_rule(width, "light_text", 1.5), content.pad(0, 4 * bool(parts))])


def _typeset_stats(stats: Sequence[tuple[str, str]], width: float) -> Block:
    cell_width = width / max(1, len(stats))
    typeset_cell = partial(_typeset_fitted, width=cell_width, is_centred=True)
    cells = (
        stack_blocks(
            [
                typeset_cell(name, TextStyle("bold", 7.5, "accent")),
                typeset_cell(value, TextStyle("bold", 14)),
            ]
        ).translate(index * cell_width, 5)
        for index, (name, value) in enumerate(stats)
    )
    return overlay_blocks(*cells)


def _lay_out_tile(tile: ModelTile, body: Block, width: float, height: float) -> CardSide:
    is_compact, picture_height = height < HEIGHT / 2, height - body.height
    name = (
        tile.name if tile.copy_count == 1 else f"{tile.copy_count}\N{NO-BREAK SPACE}× {tile.name}"
    )
    style = TextStyle("serif", 10.5 if is_compact else 14, "on_deep")
    title = _typeset_fitted(name, style, width - 2 * TILE_PADDING, 2, is_centred=True)
    title_height = 2.2 * style.size + 5  # For two lines, so that the medallions line up.
    title_top = picture_height - title_height
    diameter = min(0.76 * width, title_top - (14 if is_compact else 36))
    centre_y = title_top - (2 if is_compact else 0.2 * (title_top - diameter) + 4) - diameter / 2
    shapes = _build_cost_badge(tile.cost, width, 8.5 if is_compact else 12) if tile.cost else []
    if not tile.photo:
        medallion_left, medallion_top = (width - diameter) / 2, centre_y - diameter / 2
        shapes = build_medallion(medallion_left, medallion_top, diameter, tile.emblem) + shapes
    if tile.tag:
        shapes += _build_label(tile.tag.upper(), 4, 4, 6 if is_compact else 8)[0]
    content = overlay_blocks(
        Block(height, tuple(shapes)),
        title.translate(TILE_PADDING, title_top + (title_height - title.height) / 2 - 1),
        body.translate(y=picture_height),
        Block(0, (Box(0, 0, width, height, "", "light_text", TILE_RADIUS, 1.5),)),
    )
    return CardSide(
        colour=tile.colour,
        is_line_art=False,
        content=content,
        picture_height=picture_height,
        title_top=title_top,
        focus=(width / 2, centre_y),
        photo=tile.photo,
    )


def _build_cost_badge(cost: str, tile_width: float, size: float) -> list[Shape]:
    width, height, top = 1.9 * size, 2.2 * size, 4
    left = tile_width - width - 4
    text = _typeset_fitted(cost, TextStyle("bold", size, "on_light"), width, is_centred=True)
    hexagon = tuple((x * width, y * height) for x, y in HEXAGON_CORNERS)
    label = text.translate(left, top + (height - text.height) / 2)
    return [Polygon(left, top, hexagon, "badge", "on_light"), *label.shapes]
