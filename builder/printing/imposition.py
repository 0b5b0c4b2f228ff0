"""Position rendered card sides on paper, unscaled, with bleed, crop marks and a ruler.

Bleed is artwork that extends past the cut line, so that an inaccurate cut leaves no white edge.
Lengths are in mm, measured from the bottom left of the page.
"""

import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product
from math import ceil
from typing import NamedTuple

import pikepdf
from django.utils.translation import gettext
from reportlab.pdfgen.canvas import Canvas

from builder.printing.cards.typesetting import load_font
from builder.printing.options import (
    BLEED_WIDTH,
    CARD_SIZES,
    PAPER_SIZES,
    POINTS_PER_MM,
    CardOptions,
)
from builder.printing.pdf import serialize_pdf

PAGE_MARGIN = 6.2  # Nothing is drawn closer to the paper's edge.
CROP_MARK_SPACE = 3.0
RULER_HEIGHT = 8.0  # Reserved under the cards.
RULER_LENGTH = 50
CAPTION_SIZE_POINTS, CAPTION_FONT_SIZE = (250, 12), 6.5
CROP_MARK_GAP = 0.6  # Between a crop mark and the cards.

# The width of the strip along a side's edge that is mirrored. It has only background.
EDGE_STRIP_WIDTH = 2.4
# The bleed overlaps the side by this much, so that no hairline gap shows between them.
BLEED_OVERLAP = 0.25
TEXT_OPERATORS = {"Tj", "TJ", "'", '"'}

DUPLEX_PREFERENCES = {"duplex": "/DuplexFlipLongEdge", "duplex-short": "/DuplexFlipShortEdge"}


@dataclass(frozen=True)
class ImpositionGrid:
    """A grid of equal cells on a page. A cell holds one card side, or both in the "fold" layout.

    The grid is centred horizontally, so that backs align with their fronts in duplex printing.
    """

    page_size: tuple[float, float]
    cell_size: tuple[float, float]  # The trim size.
    bleed: float = 0.0

    @property
    def pitch(self) -> tuple[float, float]:
        """The width and height of a cell, including its bleed."""
        return self.cell_size[0] + 2 * self.bleed, self.cell_size[1] + 2 * self.bleed

    @property
    def column_count(self) -> int:
        return int((self.page_size[0] - 2 * (PAGE_MARGIN + CROP_MARK_SPACE)) // self.pitch[0])

    @property
    def row_count(self) -> int:
        return int(
            (self.page_size[1] - 2 * (PAGE_MARGIN + CROP_MARK_SPACE) - RULER_HEIGHT)
            // self.pitch[1]
        )

    @property
    def capacity(self) -> int:
        return self.column_count * self.row_count

    def get_cell_origin(self, index: int, is_mirrored: bool = False) -> tuple[float, float]:
        """Return the bottom left corner, in mm, of the card at `index`, counted in reading order.

        `is_mirrored` reverses the columns, so that backs align with their fronts in duplex
        printing.
        """
        row, column = divmod(index, self.column_count)
        column = self.column_count - 1 - column if is_mirrored else column
        left = (self.page_size[0] - self.column_count * self.pitch[0]) / 2 + self.bleed
        top = (self.page_size[1] + RULER_HEIGHT + self.row_count * self.pitch[1]) / 2 + self.bleed
        return left + column * self.pitch[0], top - (row + 1) * self.pitch[1]


class BleedSpan(NamedTuple):
    """An interval on one axis: the card itself, or the bleed that extends it past a cut line.

    The card side is drawn with each coordinate `c` on this axis mapped to `c * scale + shift`, and
    clipped to the interval from `start` to `start + length`, in mm.
    """

    start: float
    length: float
    scale: float = 1.0
    shift: float = 0.0


class SideXObjects(NamedTuple):
    """One card side as PDF form XObjects (reusable drawings): itself, and its copy for bleed."""

    form: pikepdf.Object
    # The copy without text that the bleed is drawn from.
    bleed_form: pikepdf.Object | None = None


class PositionedSide(NamedTuple):
    side: SideXObjects
    x: float
    y: float
    fold_edge: str = ""  # The edge shared with the card's other side: "left" or "right".


def impose_cards(card_pdfs: Sequence[bytes], options: CardOptions, title: str) -> bytes:
    """Return one PDF, titled `title`, with the card sides in `card_pdfs` positioned on paper.

    The pages of `card_pdfs` must alternate front and back. The `options.layout` "single" gives each
    side a card-sized page. The others make a grid with crop marks and a ruler: "fold" puts each
    back beside its front, and the duplex layouts put the backs on the next page.
    """
    with ExitStack() as exit_stack:
        pdf = exit_stack.enter_context(pikepdf.new())

        def import_sides(data: bytes, has_bleed: bool) -> list[SideXObjects]:
            source = exit_stack.enter_context(pikepdf.open(io.BytesIO(data)))
            forms = [pdf.copy_foreign(page.as_form_xobject()) for page in source.pages]
            return [
                SideXObjects(form, _copy_without_text(pdf, form) if has_bleed else None)
                for form in forms
            ]

        sides_by_pdf = {
            data: import_sides(data, options.bleed == "yes") for data in dict.fromkeys(card_pdfs)
        }
        sides = [side for data in card_pdfs for side in sides_by_pdf[data]]
        if options.layout == "single":
            _add_single_side_pages(pdf, sides, options)
        else:
            caption = import_sides(_render_caption_pdf(options), has_bleed=False)[0]
            _add_grid_pages(pdf, sides, caption, options)
        pdf.docinfo["/Title"] = title
        pdf.Root.ViewerPreferences = pikepdf.Dictionary(PrintScaling=pikepdf.Name("/None"))
        if options.is_duplex:
            pdf.Root.ViewerPreferences.Duplex = pikepdf.Name(DUPLEX_PREFERENCES[options.layout])
        return serialize_pdf(pdf)


def count_sheets(side_count: int, options: CardOptions) -> int:
    """Return the number of sheets of paper that `impose_cards` fills with `side_count` sides."""
    if options.layout == "single":
        return side_count
    return ceil(side_count / (2 * _build_grid(options).capacity))


def _build_grid(options: CardOptions) -> ImpositionGrid:
    (width, height), page_size = CARD_SIZES[options.card], PAPER_SIZES[options.paper]
    if options.is_duplex:
        # Always portrait, so that the long edge is always the vertical one.
        return ImpositionGrid(page_size, (width, height), options.bleed_width)
    orientations = (page_size, (page_size[1], page_size[0]))
    grids = (
        ImpositionGrid(orientation, (2 * width, height), options.bleed_width)
        for orientation in orientations
    )
    return max(grids, key=lambda grid: grid.capacity)


def _add_single_side_pages(
    pdf: pikepdf.Pdf, sides: list[SideXObjects], options: CardOptions
) -> None:
    (width, height), bleed = CARD_SIZES[options.card], options.bleed_width
    for side in sides:
        size = (width + 2 * bleed, height + 2 * bleed)
        page = _add_page(pdf, size, [PositionedSide(side, bleed, bleed)], options)
        page.obj.TrimBox = [
            edge * POINTS_PER_MM for edge in (bleed, bleed, bleed + width, bleed + height)
        ]
        page.obj.BleedBox = list(page.mediabox)


def _add_grid_pages(
    pdf: pikepdf.Pdf, sides: list[SideXObjects], caption: SideXObjects, options: CardOptions
) -> None:
    grid, is_folded = _build_grid(options), options.layout == "fold"
    left = grid.get_cell_origin(0)[0]
    footer = PositionedSide(caption, left + RULER_LENGTH + 2, PAGE_MARGIN)
    for start in range(0, len(sides), 2 * grid.capacity):
        batch = sides[start : start + 2 * grid.capacity]
        fronts, backs = batch[::2], batch[1::2]
        marks = _draw_crop_marks(grid, len(fronts), is_folded) + _draw_ruler(left)
        if is_folded:
            pairs = []
            for cell_index, (front, back) in enumerate(zip(fronts, backs, strict=True)):
                x, y = grid.get_cell_origin(cell_index)
                pairs += [
                    PositionedSide(front, x, y, "right"),
                    PositionedSide(back, x + grid.cell_size[0] / 2, y, "left"),
                ]
            _add_page(pdf, grid.page_size, [*pairs, footer], options, marks)
        else:
            positioned_fronts = [
                PositionedSide(side, *grid.get_cell_origin(cell_index))
                for cell_index, side in enumerate(fronts)
            ]
            positioned_backs = [
                PositionedSide(side, *grid.get_cell_origin(cell_index, is_mirrored=True))
                for cell_index, side in enumerate(backs)
            ]
            _add_page(pdf, grid.page_size, [*positioned_fronts, footer], options, marks)
            # A short-edge flip is a long-edge flip followed by a 180° rotation.
            _add_page(
                pdf,
                grid.page_size,
                positioned_backs,
                options,
                is_rotated=options.layout == "duplex-short",
            )


def _add_page(
    pdf: pikepdf.Pdf,
    size: tuple[float, float],
    positioned_sides: list[PositionedSide],
    options: CardOptions,
    marks: str = "",
    is_rotated: bool = False,
) -> pikepdf.Page:
    width, height = size[0] * POINTS_PER_MM, size[1] * POINTS_PER_MM
    page, forms = pdf.add_blank_page(page_size=(width, height)), {}
    operators = f"-1 0 0 -1 {width:.3f} {height:.3f} cm " if is_rotated else ""
    for index, (side, x, y, fold_edge) in enumerate(positioned_sides):
        name, bleed = f"/Side{index}", ""
        forms[name] = side.form
        if side.bleed_form is not None:
            forms[f"{name}Bleed"] = side.bleed_form
            card_size = CARD_SIZES[options.card]
            bleed = _draw_bleed(
                f"{name}Bleed", card_size, fold_edge != "left", fold_edge != "right"
            )
        operators += f"q 1 0 0 1 {_format_points(x, y)} cm {bleed}{name} Do Q "
    page.obj.Resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(forms))
    page.obj.Contents = pdf.make_stream(f"q {operators}Q {marks}".encode())
    return page


def _render_caption_pdf(options: CardOptions) -> bytes:
    """Return a PDF of the line that is printed beside the ruler."""
    if options.layout == "duplex-short":
        instructions = gettext("Print on both sides, flipped on the short edge.")
    elif options.is_duplex:
        instructions = gettext("Print on both sides, flipped on the long edge.")
    elif options.bleed == "yes":
        instructions = gettext("Cut at the solid marks, fold at the dashed ones.")
    else:
        instructions = gettext("Cut the solid lines, fold the dashed ones.")
    scale_note = gettext("%(length)s mm when printed at 100%%.") % {"length": RULER_LENGTH}
    output = io.BytesIO()
    canvas = Canvas(
        output,
        CAPTION_SIZE_POINTS,
        invariant=True,
        initialFontName=load_font("regular").fontName,
        initialFontSize=CAPTION_FONT_SIZE,
    )
    canvas.drawString(0, CAPTION_FONT_SIZE / 2, f"{scale_note} {instructions}")
    canvas.save()
    return output.getvalue()


def _draw_crop_marks(grid: ImpositionGrid, cell_count: int, is_folded: bool) -> str:
    """Return PDF operators for the crop marks around the first `cell_count` cells of `grid`.

    If `is_folded`, dashed lines mark the middle of each cell. If `grid` has no bleed, each cell
    also gets a grey outline.
    """
    width, height = grid.cell_size
    corners = [grid.get_cell_origin(index) for index in range(cell_count)]
    xs = sorted({round(x + dx, 3) for x, _ in corners for dx in (0, width)})
    ys = sorted({round(y + dy, 3) for _, y in corners for dy in (0, height)})

    left, right = xs[0] - grid.bleed, xs[-1] + grid.bleed
    bottom, top = ys[0] - grid.bleed, ys[-1] + grid.bleed

    def draw_vertical_marks(x: float) -> str:
        lower_mark = _draw_line(x, bottom - CROP_MARK_SPACE, x, bottom - CROP_MARK_GAP)
        upper_mark = _draw_line(x, top + CROP_MARK_GAP, x, top + CROP_MARK_SPACE)
        return lower_mark + upper_mark

    crop_marks = "".join(map(draw_vertical_marks, xs)) + "".join(
        _draw_line(left - CROP_MARK_SPACE, y, left - CROP_MARK_GAP, y)
        + _draw_line(right + CROP_MARK_GAP, y, right + CROP_MARK_SPACE, y)
        for y in ys
    )
    if grid.bleed:
        # All marks are outside the cards: a line on a card would show after an inaccurate cut.
        fold_marks = "".join(map(draw_vertical_marks, sorted({x + width / 2 for x, _ in corners})))
        return f"q 0 G 0.4 w {crop_marks} [1.5 1] 0 d {fold_marks * is_folded} Q "
    outlines = "".join(f"{_format_points(x, y, width, height)} re S " for x, y in corners)
    fold_marks = "".join(
        _draw_line(x + width / 2, y, x + width / 2, y + height) for x, y in corners
    )
    return (
        f"q 0 G 0.4 w {crop_marks} 0.65 G 0.25 w {outlines} [3 3] 0 d {fold_marks * is_folded} Q "
    )


def _draw_ruler(left: float) -> str:
    """Return PDF operators for the ruler that lets a player check the print scale.

    It is `RULER_LENGTH` mm long, on the bottom margin, and starts `left` mm from the page's left
    edge.
    """
    ticks = "".join(
        _draw_line(left + mm, PAGE_MARGIN, left + mm, PAGE_MARGIN + (1.5 if mm % 10 else 3))
        for mm in range(0, RULER_LENGTH + 1, 5)
    )
    return (
        f"q 0 G 0.4 w {_draw_line(left, PAGE_MARGIN, left + RULER_LENGTH, PAGE_MARGIN)}{ticks} Q "
    )


def _draw_line(x1: float, y1: float, x2: float, y2: float) -> str:
    return f"{_format_points(x1, y1)} m {_format_points(x2, y2)} l S "


def _format_points(*lengths_mm: float) -> str:
    """Return `lengths_mm` converted to points (1/72 inch), as space-separated PDF operands."""
    return " ".join(f"{length * POINTS_PER_MM:.3f}" for length in lengths_mm)


def _copy_without_text(pdf: pikepdf.Pdf, side: pikepdf.Object) -> pikepdf.Object:
    """Return a copy, added to `pdf`, of the form XObject `side` without its text operators.

    Nested forms lose their text too. The bleed is drawn from this copy, because a text search would
    otherwise match each word again in every bleed margin.
    """
    instructions = pikepdf.parse_content_stream(side)
    non_text_instructions = [
        instruction
        for instruction in instructions
        if str(instruction.operator) not in TEXT_OPERATORS
    ]
    form = pdf.make_stream(pikepdf.unparse_content_stream(non_text_instructions))
    for key in ("/Type", "/Subtype", "/BBox", "/Matrix", "/Group"):
        if key in side:
            form[key] = side[key]
    form.Resources = pikepdf.Dictionary(dict(side.Resources.items()))
    form.Resources.XObject = pikepdf.Dictionary(
        {
            name: _copy_without_text(pdf, nested_object)
            if nested_object.Subtype == "/Form"
            else nested_object
            for name, nested_object in side.Resources.get("/XObject", pikepdf.Dictionary()).items()
            if f"{name} Do".encode() in form.read_bytes()
        }
    )
    return form


def _draw_bleed(
    form_name: str, card_size: tuple[float, float], has_left_bleed: bool, has_right_bleed: bool
) -> str:
    """Return PDF operators that draw the form `form_name` as bleed around a card at the origin.

    The bleed is the side's outermost strip, mirrored outwards. A side is therefore rendered and
    cached once, at its trim size, and anything that touches its edge bleeds. The top and bottom
    always get bleed; pass False for a left or right edge that is folded. The card itself is not
    drawn.
    """
    x_spans = _iter_bleed_spans(card_size[0], has_left_bleed, has_right_bleed)
    y_spans = _iter_bleed_spans(card_size[1], has_start_bleed=True, has_end_bleed=True)
    return "".join(
        f"q {_format_points(x.start, y.start, x.length, y.length)} re W n "
        f"{x.scale:.4f} 0 0 {y.scale:.4f} {_format_points(x.shift, y.shift)} cm {form_name} Do Q "
        for x, y in product(x_spans, y_spans)
        if (x.scale, y.scale) != (1, 1)
    )


def _iter_bleed_spans(
    length: float, has_start_bleed: bool, has_end_bleed: bool
) -> Iterator[BleedSpan]:
    band_width = BLEED_WIDTH + BLEED_OVERLAP
    scale = -band_width / EDGE_STRIP_WIDTH
    yield BleedSpan(0, length)
    if has_start_bleed:
        yield BleedSpan(-BLEED_WIDTH, band_width, scale, BLEED_OVERLAP)
    if has_end_bleed:
        start = length - BLEED_OVERLAP
        yield BleedSpan(start, band_width, scale, start - scale * length)
