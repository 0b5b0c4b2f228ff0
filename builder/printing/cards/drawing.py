"""Draw laid-out card sides to a PDF with ReportLab.

A text with a character that our fonts lack is overlaid by WeasyPrint, which finds a system font.
"""

import io
from base64 import b64decode
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import pikepdf
from fontTools.pens.basePen import BasePen
from fontTools.svgLib.path import parse_path
from PIL import Image
from reportlab import rl_config
from reportlab.lib.colors import Color, HexColor, linearlyInterpolatedColor
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import FILL_EVEN_ODD, Canvas
from reportlab.pdfgen.pathobject import PDFPathObject

from builder.catalogue.heraldry import PATTERN_SIZE, get_emblem_path, get_palette, load_pattern
from builder.fonts import FONT_FACES
from builder.jobs.steps import add_page_count
from builder.printing.cards.frame import CardFormat, compute_photo_square
from builder.printing.cards.layout import CardPage
from builder.printing.cards.shapes import FADE_LENGTH, Box, CardSide, Emblem, Polygon, Text
from builder.printing.cards.typesetting import has_glyphs, load_font
from builder.printing.pdf import render_template_pdf, serialize_pdf

EMBLEM_GRID_SIZE = 24
# The deep colour's opacity at the top of the title. It keeps white text readable on a white photo.
PHOTO_TITLE_OPACITY, PATTERN_TITLE_OPACITY = 0.8, 0.45
# PDFium rounds each layer's colour down, which shifts the hue, so a pattern has as few as it needs.
PHOTO_FADE_STEP_COUNT, PATTERN_FADE_STEP_COUNT = 16, 7
# In line art, a smaller emblem is solid, because its outlines would merge.
MIN_OUTLINED_EMBLEM_SIZE = 22

BLACK, WHITE = HexColor("#000000"), HexColor("#ffffff")
LINE_ART_COLOURS = {
    **dict.fromkeys(("ink", "note", "muted", "accent", "rule", "outline"), BLACK),
    **dict.fromkeys(("on_deep", "on_light", "light_text"), BLACK),
    **dict.fromkeys(("medallion", "badge"), WHITE),
    "pattern": HexColor("#707070"),
}

rl_config.useA85 = 0  # ASCII85 would add a quarter to every stream.


class FallbackText(NamedTuple):
    text: Text
    family: str
    weight: int
    colour: str


class _PathPen(BasePen):  # type: ignore[misc]
    """A fontTools pen that records to a ReportLab path."""

    def __init__(self) -> None:
        super().__init__()
        self.path = PDFPathObject()

    def _moveTo(self, point: tuple[float, float]) -> None:
        self.path.moveTo(*point)

    def _lineTo(self, point: tuple[float, float]) -> None:
        self.path.lineTo(*point)

    def _curveToOne(self, *points: tuple[float, float]) -> None:
        self.path.curveTo(*(round(value, 2) for point in points for value in point))

    def _closePath(self) -> None:
        self.path.close()


@cache
def _parse_svg_path(path_data: str) -> PDFPathObject:
    pen = _PathPen()
    parse_path(path_data, pen)
    return pen.path


@cache
def _resolve_colours(colour: str, is_line_art: bool) -> Mapping[str, Color]:
    """Return the colour of each role. A role that is absent is not painted."""
    if is_line_art:
        return LINE_ART_COLOURS
    palette = get_palette(colour)
    deep, middle, light = map(HexColor, (palette.deep, palette.middle, palette.light))
    return {
        "ink": HexColor("#1c1a17"),
        "note": HexColor("#3d3934"),
        "muted": HexColor("#625d55"),
        "rule": HexColor("#d3ccbe"),
        "paper": HexColor("#fffdf8"),
        "changed": HexColor("#f6cf66"),
        "tint": linearlyInterpolatedColor(WHITE, light, 0, 1, 0.42),
        "accent": middle,
        "on_deep": WHITE,
        **dict.fromkeys(("deep", "medallion", "on_light"), deep),
        **dict.fromkeys(("badge", "light_text"), light),
    }


def draw_pages(pages: Sequence[CardPage], card_format: CardFormat) -> bytes:
    """Return a PDF with a card-sized page for each of `pages`."""
    output, page_size = io.BytesIO(), (card_format.width, card_format.height)
    initial_font = load_font("regular").fontName
    canvas = Canvas(output, page_size, invariant=True, initialFontName=initial_font)
    fallback_texts_by_page: list[list[FallbackText]] = []
    for page in pages:
        canvas.transform(1, 0, 0, -1, 0, card_format.height)
        canvas.setLineJoin(1)
        top, fallback_texts = 0.0, list[FallbackText]()
        for side in page:
            painter = _SidePainter(canvas, side, card_format.width, top)
            fallback_texts += painter.draw_side()
            top += side.content.height
            if top < card_format.height - 1:
                painter.draw_cut_line()
        fallback_texts_by_page.append(fallback_texts)
        canvas.showPage()
    canvas.save()
    add_page_count(len(pages))
    if any(fallback_texts_by_page):
        return _overlay_texts(output.getvalue(), fallback_texts_by_page, card_format)
    return output.getvalue()


def _overlay_texts(
    pdf: bytes, texts_by_page: list[list[FallbackText]], card_format: CardFormat
) -> bytes:
    context = {"pages": texts_by_page, "card_format": card_format}
    overlay = render_template_pdf("printing/fallback_text.html", context)
    with pikepdf.open(io.BytesIO(pdf)) as document, pikepdf.open(io.BytesIO(overlay)) as overlays:
        for page, overlay_page in zip(document.pages, overlays.pages, strict=True):
            page.add_overlay(overlay_page, None)
            page.contents_coalesce()
        return serialize_pdf(document)


class _SidePainter:
    def __init__(self, canvas: Canvas, side: CardSide, width: float, top: float) -> None:
        self.canvas, self.side, self.width, self.top = canvas, side, width, top
        self.colours = _resolve_colours(side.colour, side.is_line_art)

    def draw_side(self) -> list[FallbackText]:
        """Draw the side, and return the texts that were left out because they need another font."""
        self.canvas.saveState()
        self.canvas.translate(0, self.top)
        self._draw_picture()
        fallback_texts = []
        for shape in self.side.content.shapes:
            match shape:
                case Text() if has_glyphs(shape.text, shape.style.font):
                    self._draw_text(shape)
                case Text():
                    fallback_texts.append(self._build_fallback_text(shape))
                case Box():
                    self._draw_box(shape)
                case Polygon():
                    self._draw_polygon(shape)
                case Emblem():
                    self._draw_emblem(shape)
        self.canvas.restoreState()
        return fallback_texts

    def draw_cut_line(self) -> None:
        """Mark the bottom of a small card."""
        bottom = self.top + self.side.content.height
        self._draw_box(Box(0, bottom - 0.2, self.width, 0, "", "muted", 0, 0.4, is_dashed=True))

    def _build_fallback_text(self, text: Text) -> FallbackText:
        face, colour = FONT_FACES[text.style.font], self.colours[text.style.colour]
        positioned_text = text._replace(y=text.y + self.top)
        return FallbackText(positioned_text, face.family, face.weight, f"#{colour.hexval()[2:]}")

    def _set_paint(self, fill: str, stroke: str, line_width: float) -> dict[str, Any]:
        """Set the colours of the roles `fill` and `stroke`. Return the flags for a drawing call."""
        if fill in self.colours:
            self.canvas.setFillColor(self.colours[fill])
        if stroke in self.colours:
            self.canvas.setStrokeColor(self.colours[stroke])
            self.canvas.setLineWidth(line_width)
        return {"fill": int(fill in self.colours), "stroke": int(stroke in self.colours)}

    def _draw_text(self, text: Text) -> None:
        if not text.text:
            return
        text_object = self.canvas.beginText()
        text_object.setTextTransform(1, 0, 0, -1, text.x, text.y)
        text_object.setFont(load_font(text.style.font).fontName, text.style.size)
        text_object.setFillColor(self.colours[text.style.colour])
        text_object.setCharSpace(text.style.tracking)
        text_object.textOut(text.text)
        self.canvas.drawText(text_object)

    def _draw_box(self, box: Box) -> None:
        flags = self._set_paint(box.fill, box.stroke, box.line_width)
        if not any(flags.values()):
            return
        if box.is_dashed:
            self.canvas.setDash(1.6, 1.2)
        if box.radius:
            self.canvas.roundRect(box.x, box.y, box.width, box.height, box.radius, **flags)
        else:
            self.canvas.rect(box.x, box.y, box.width, box.height, **flags)
        if box.is_dashed:
            self.canvas.setDash()

    def _draw_polygon(self, polygon: Polygon) -> None:
        path = self.canvas.beginPath()
        first_point, *other_points = [(polygon.x + x, polygon.y + y) for x, y in polygon.points]
        path.moveTo(*first_point)
        for point in other_points:
            path.lineTo(*point)
        path.close()
        self.canvas.drawPath(path, **self._set_paint(polygon.fill, polygon.stroke, 0.55))

    def _draw_emblem(self, emblem: Emblem) -> None:
        canvas, scale = self.canvas, emblem.size / EMBLEM_GRID_SIZE
        canvas.saveState()
        if emblem.photo:
            radius, circle = emblem.size / 2, canvas.beginPath()
            circle.circle(emblem.x + radius, emblem.y + radius, radius)
            canvas.clipPath(circle, stroke=0)
            self._draw_photo(emblem.photo, emblem.x, emblem.y, emblem.size)
        else:
            canvas.transform(scale, 0, 0, scale, emblem.x, emblem.y)
            is_solid = self.side.is_line_art and emblem.size < MIN_OUTLINED_EMBLEM_SIZE
            fill, stroke = ("ink", "") if is_solid else ("badge", "outline")
            flags = self._set_paint(fill, stroke, 0.2 / scale + 0.35)
            path = _parse_svg_path(get_emblem_path(emblem.name))
            canvas.drawPath(path, fillMode=FILL_EVEN_ODD, **flags)
        canvas.restoreState()

    def _draw_photo(self, data_uri: str, x: float, y: float, size: float) -> None:
        jpeg = io.BytesIO(b64decode(data_uri.partition(",")[2]))
        if self.side.is_line_art:
            with Image.open(jpeg) as image:
                image.convert("L").save(jpeg := io.BytesIO(), "JPEG", quality=82)
        self.canvas.saveState()
        self.canvas.transform(1, 0, 0, -1, x, y + size)
        self.canvas.drawImage(ImageReader(jpeg), 0, 0, size, size)
        self.canvas.restoreState()

    def _draw_picture(self) -> None:
        side, height = self.side, self.side.picture_height
        self.canvas.saveState()
        if side.is_line_art:
            self._draw_line_art_picture()
        else:
            self._clip_to_height(height)
            if side.photo:
                square = compute_photo_square(height, self.width)
                self._draw_photo(side.photo, square.x, square.y, square.width)
            else:
                ground_colours = (self.colours["accent"], self.colours["deep"])
                self.canvas.radialGradient(*side.focus, 0.78 * self.width, ground_colours)
                self._draw_pattern()
            self._draw_fade(PHOTO_TITLE_OPACITY if side.photo else PATTERN_TITLE_OPACITY)
        self.canvas.restoreState()

    def _draw_line_art_picture(self) -> None:
        """Outline the pattern above the title. A band has no room for it."""
        side, height = self.side, self.side.title_top - 3
        if side.has_pattern and side.focus[1] < height:
            self._draw_box(Box(0, height, self.width, 0.4, "rule"))
            self._clip_to_height(height)
            self._draw_pattern()

    def _clip_to_height(self, height: float) -> None:
        area = self.canvas.beginPath()
        area.rect(0, 0, self.width, height)
        self.canvas.clipPath(area, stroke=0)

    def _draw_pattern(self) -> None:
        canvas, (x, y) = self.canvas, self.side.focus
        # The pattern must reach the farthest edge from its focus.
        half_size = max(0.6 * self.width, self.width - x, y, self.side.picture_height - y)
        scale = 2 * half_size / PATTERN_SIZE
        canvas.saveState()
        canvas.transform(scale, 0, 0, scale, x - half_size, y - half_size)
        for layer in load_pattern(get_palette(self.side.colour).pattern):
            if self.side.is_line_art:
                flags = self._set_paint("", "pattern", 0.15 / scale)
            elif layer.stroke_width:
                flags = self._set_paint("", "light_text", layer.stroke_width)
                canvas.setStrokeAlpha(layer.opacity)
            else:
                flags = self._set_paint("light_text", "", 0)
                canvas.setFillAlpha(layer.opacity)
            canvas.drawPath(_parse_svg_path(layer.path), fillMode=1, **flags)
        canvas.restoreState()

    def _draw_fade(self, title_opacity: float) -> None:
        """Fade the picture to the deep colour, which has `title_opacity` at the top of the title.

        Overlapping translucent rectangles look the same in every viewer, unlike a soft mask.
        """
        title_top, bottom = self.side.title_top, self.side.picture_height
        stops = ((self.side.fade_top, 0.0), (title_top + 3, title_opacity), (bottom, 0.97))
        # Over a white photo, the deep colour alone would look grey, so a fade starts brighter.
        middle, deep = self.colours["accent"], self.colours["deep"]
        start_colour = middle if self.side.photo else deep
        covered_opacity = 0.0
        step_count = PHOTO_FADE_STEP_COUNT if self.side.photo else PATTERN_FADE_STEP_COUNT
        for y, opacity in _interpolate_stops(stops, step_count):
            colour = linearlyInterpolatedColor(
                start_colour, deep, -1, 0, min(0, (y - title_top) / FADE_LENGTH)
            )
            self.canvas.setFillColor(colour)
            self.canvas.setFillAlpha(round((opacity - covered_opacity) / (1 - covered_opacity), 3))
            # It extends past the clip, so that antialiasing leaves no light line at the edges.
            self.canvas.rect(-1, y, self.width + 2, bottom - y + 1, stroke=0, fill=1)
            covered_opacity = opacity


def _interpolate_stops(
    stops: Iterable[tuple[float, float]], step_count: int
) -> Iterable[tuple[float, float]]:
    for (start_y, start_opacity), (end_y, end_opacity) in pairwise(stops):
        for step in range(step_count):
            y = start_y + (end_y - start_y) * step / step_count
            yield y, start_opacity + (end_opacity - start_opacity) * (step + 1) / step_count
