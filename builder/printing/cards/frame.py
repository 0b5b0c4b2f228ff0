"""Lay out what surrounds a side's sections: picture, title, cost, stats, tick boxes and footer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext

from builder.catalogue.stat_groups import group_stat_cells
from builder.printing.cards.body import LABEL_SIZE
from builder.printing.cards.content import CardCell, CardContent, StatLine
from builder.printing.cards.shapes import (
    Block,
    Box,
    CardSide,
    Emblem,
    Polygon,
    Shape,
    Text,
    TextStyle,
    build_rule,
    overlay_blocks,
    stack_blocks,
)
from builder.printing.cards.typesetting import measure_text, typeset_paragraph
from builder.printing.options import CARD_SIZES, POINTS_PER_MM, CardOptions

BODY_SIZES_PT = {"tarot": 7, "poker": 6}  # The minimum for each card size.
MARGIN = 9  # Between the cut line and any text.
BOTTOM_MARGIN = 7.5
STAT_GROUP_GAP = 2.6
HEXAGON_CORNERS = ((0.5, 0), (1, 0.25), (1, 0.75), (0.5, 1), (0, 0.75), (0, 0.25))
# The share of a photo's hidden height that is above the picture. Heads are near the top.
PHOTO_TOP_SHARE = 0.25
FOOTER_STYLE = TextStyle("regular", LABEL_SIZE, "muted")
TAG_STYLE = TextStyle("bold", LABEL_SIZE, "on_light", tracking=0.4)

# These lengths are in multiples of the body size.
COST_WIDTH, COST_HEIGHT = 3.9, 4.5
BANNER_WIDTH, BANNER_HEIGHT = 3.1, 5.1
MIN_MEDALLION_SPACE = 6.6  # Above the title. With less, the medallion is beside the title.
MAX_MEDALLION_DIAMETER = 13
TICK_BOX_SIZE = 1.5
SMALL_CARD_BADGE_SCALE = 0.8


@dataclass(frozen=True)
class CardFormat:
    """The dimensions of a card, in points, and its ink."""

    width: float
    height: float
    body_size: float
    is_line_art: bool

    @classmethod
    def from_options(cls, options: CardOptions) -> "CardFormat":
        width, height = (mm * POINTS_PER_MM for mm in CARD_SIZES[options.card])
        return cls(width, height, BODY_SIZES_PT[options.card], options.ink == "saving")

    @property
    def text_width(self) -> float:
        return self.width - 2 * MARGIN


@dataclass(frozen=True, kw_only=True)
class SideFrame:
    """The fixed parts of one side. Its picture takes the height that they and the body leave."""

    card: CardContent
    card_format: CardFormat
    is_front: bool
    title: str
    subtitle: str = ""
    tags: tuple[str, ...] = ()
    corner_label: str = ""  # At the right of the title of any other side than the front.
    notes: tuple[str, ...] = ()  # The lines of the footer.

    @cached_property
    def body_capacity(self) -> float:
        """The height that is left for sections if the picture is only a band."""
        fixed_height = self._band_height + self._stat_panel.height + self._footer.height
        return self.card_format.height - fixed_height

    def build_side(self, body: Block) -> CardSide:
        """Return the side with `body`, whose height must be at most `body_capacity`."""
        card_format, unit = self.card_format, self.card_format.body_size
        picture_height = self._band_height + max(0, self.body_capacity - body.height)
        wide_title = self._typeset_title(card_format.text_width - self._corner_width)
        title_top = picture_height - wide_title.height
        if title_top >= MIN_MEDALLION_SPACE * unit:
            picture, focus = self._lay_out_tall_picture(wide_title, title_top)
        else:
            if not self.is_front:
                picture_height = self._band_height
            picture, focus, title_top = self._lay_out_band(picture_height)
        paper_height = card_format.height - picture_height - self._stat_panel.height
        paper = Block(0, (Box(0, 0, card_format.width, paper_height, "paper"),))
        upper_part = stack_blocks([picture, self._stat_panel, paper, body.translate(MARGIN)])
        footer = self._footer.translate(MARGIN, card_format.height - self._footer.height)
        return CardSide(
            colour=self.card.colour,
            is_line_art=self._is_line_art,
            content=Block(card_format.height, upper_part.shapes + footer.shapes),
            picture_height=picture_height,
            title_top=title_top,
            focus=focus,
            photo=self.card.photo if self._has_photo_background else "",
            has_pattern=not self.card.is_blank,
        )

    @property
    def _is_line_art(self) -> bool:
        return self.card_format.is_line_art or self.card.is_blank

    @property
    def _has_photo_background(self) -> bool:
        return self.is_front and bool(self.card.photo) and not self._is_line_art

    @property
    def _has_cost(self) -> bool:
        return self.is_front and (bool(self.card.cost) or self.card.is_blank)

    @property
    def _badge_unit(self) -> float:
        return self.card_format.body_size * (SMALL_CARD_BADGE_SCALE if self.card.is_small else 1)

    @property
    def _corner_style(self) -> TextStyle:
        return TextStyle("semibold", self.card_format.body_size, "light_text")

    @property
    def _corner_width(self) -> float:
        return measure_text(self.corner_label, self._corner_style) + 4 if self.corner_label else 0

    @property
    def _band_emblem_size(self) -> float:
        if self._has_photo_background:
            return 0
        return 4.6 * self._badge_unit if self.is_front else 1.8 * self.card_format.body_size

    @property
    def _band_indent(self) -> float:
        return self._band_emblem_size + 4.5 if self._band_emblem_size else 0

    @cached_property
    def _band_title(self) -> Block:
        cost_width = (COST_WIDTH * self._badge_unit + 3) * self._has_cost
        used_width = self._band_indent + cost_width + self._corner_width
        return self._typeset_title(self.card_format.text_width - used_width)

    @property
    def _band_height(self) -> float:
        badge_height = COST_HEIGHT * self._badge_unit + 3 if self.is_front else 0
        return BOTTOM_MARGIN + max(self._band_title.height, badge_height)

    def _lay_out_tall_picture(
        self, title: Block, title_top: float
    ) -> tuple[Block, tuple[float, float]]:
        """Return the picture's shapes, with the medallion over `title`, and the pattern's focus."""
        width, unit = self.card_format.width, self.card_format.body_size
        diameter = min(0.72 * title_top, MAX_MEDALLION_DIAMETER * unit)
        centre_y = 0.53 * title_top
        shapes = self._build_medallion((width - diameter) / 2, centre_y - diameter / 2, diameter)
        if self.is_front and not self.card.is_blank:
            shapes += _build_banner(self.card.emblem, unit)
        shapes += self._build_cost_badge(MARGIN)
        picture = overlay_blocks(
            Block(0, tuple(shapes)),
            title.translate(MARGIN, title_top),
            self._typeset_corner_label(title_top),
        )
        return picture, (width / 2, centre_y)

    def _lay_out_band(self, height: float) -> tuple[Block, tuple[float, float], float]:
        """Return the shapes of a low picture, the pattern's focus and the top of the title."""
        title, size, unit = self._band_title, self._band_emblem_size, self._badge_unit
        centre_y = (height + BOTTOM_MARGIN - 4) / 2
        title_top = centre_y - title.height / 2 + 2
        if self._has_photo_background:
            title_top = height - title.height
        if self.is_front:
            shapes = self._build_medallion(MARGIN, centre_y - size / 2, size)
        else:
            shapes = [Emblem(MARGIN, centre_y - size / 2, size, self.card.emblem)]
        shapes += self._build_cost_badge(centre_y - COST_HEIGHT * unit / 2)
        picture = overlay_blocks(
            Block(height, tuple(shapes)),
            title.translate(MARGIN + self._band_indent, title_top),
            self._typeset_corner_label(title_top),
        )
        return picture, (MARGIN + size / 2, centre_y), title_top

    def _build_medallion(self, x: float, y: float, diameter: float) -> list[Shape]:
        if self._has_photo_background or self.card.is_blank:
            return []
        photo = self.card.photo if self.is_front else ""
        emblem = (self.is_front and self.card.own_emblem) or self.card.emblem
        return build_medallion(x, y, diameter, emblem, photo)

    def _build_cost_badge(self, top: float) -> list[Shape]:
        if not self._has_cost:
            return []
        unit = self._badge_unit
        width, height = COST_WIDTH * unit, COST_HEIGHT * unit
        left = self.card_format.width - MARGIN - width
        hexagon = tuple((x * width, y * height) for x, y in HEXAGON_CORNERS)
        cost_style = _shrink_to_fit(
            self.card.cost, TextStyle("bold", 2 * unit, "on_light"), width - 3
        )
        lines = (
            (self.card.cost, cost_style, 0.5),
            (self.card.points_name, TextStyle("bold", LABEL_SIZE, "on_light"), 0.79),
        )
        return [
            Polygon(left, top, hexagon, "badge", "on_light"),
            *(
                Text(left + (width - measure_text(text, style)) / 2, top + y * height, text, style)
                for text, style, y in lines
                # A pack's name for points may be too long for the badge.
                if measure_text(text, style) <= width
            ),
        ]

    def _typeset_corner_label(self, title_top: float) -> Block:
        left = self.card_format.width - MARGIN - self._corner_width + 4
        baseline = title_top + 1.3 * self.card_format.body_size
        return Block(0, (Text(left, baseline, self.corner_label, self._corner_style),))

    def _typeset_title(self, width: float) -> Block:
        """Return the name, then the tags and the subtitle. A long name is set smaller."""
        unit = self.card_format.body_size
        scales: tuple[float, ...] = (2.2, 2, 1.8, 1.6, 1.45)
        if self.card.is_small or not self.is_front:
            scales = (1.55, 1.4, 1.25)
        # A name takes a second line only at the smaller sizes, and more only at the body size.
        attempts = [(scale, 1) for scale in scales] + [(scales[-1], 2), (1.2, 2), (1, 0)]
        for scale, max_line_count in attempts:
            style = TextStyle("serif", scale * unit, "on_deep")
            name = typeset_paragraph([(self.title, style)], width, line_height=1.1)
            if len(name.shapes) <= max_line_count:
                break
        if not self.title:
            name = build_rule(width, "rule" if self.is_front else "").pad(2 * unit)
        tags, tags_width = _typeset_tags(self.tags)
        subtitle_runs = [(self.subtitle, TextStyle("semibold", unit, "light_text"))]
        if tags_width > width / 2:
            details = stack_blocks([tags, typeset_paragraph(subtitle_runs, width)])
        else:
            subtitle = typeset_paragraph(subtitle_runs, width, indent=tags_width).pad(
                0.55 * (8 - unit)
            )
            details = overlay_blocks(tags, subtitle) if self.subtitle else tags
        return stack_blocks([name, details]).pad(bottom=4)

    @cached_property
    def _stat_panel(self) -> Block:
        width, lines = self.card_format.width, self.card.stats if self.is_front else ()
        strips = stack_blocks(
            _typeset_stat_line(line, self.card.dismounted_caption, self.card_format)
            for line in lines
        )
        # It overlaps the picture, so that no hairline shows between them.
        background = Box(0, -0.3, width, strips.height + 0.6, "deep")
        panel = overlay_blocks(Block(0, (background,)), strips.translate(MARGIN))
        return stack_blocks([panel, build_rule(width, "light_text", 1.3)])

    @cached_property
    def _footer(self) -> Block:
        card, width = self.card, self.card_format.text_width
        boxes, free_width = Block(), 0.0
        if self.is_front and card.copies == 1:
            boxes, free_width = lay_out_tick_boxes(card.box_rows, self.card_format)
        notes = [note for note in self.notes if note]
        if notes and (note_width := measure_text(notes[0], FOOTER_STYLE)) <= free_width:
            baseline = boxes.height - 0.45 * self.card_format.body_size
            first_note = Text(width - note_width, baseline, notes.pop(0), FOOTER_STYLE)
            boxes = overlay_blocks(boxes, Block(0, (first_note,)))
        lines = stack_blocks(typeset_paragraph([(note, FOOTER_STYLE)], width) for note in notes)
        return stack_blocks([boxes, lines.pad(1.5 * bool(notes))]).pad(2, BOTTOM_MARGIN)


def compute_photo_square(picture_height: float, width: float) -> Box:
    """Return where a square photo is drawn so that it covers a picture of the given size."""
    size = max(width, picture_height)
    return Box((width - size) / 2, (picture_height - size) * PHOTO_TOP_SHARE, size, size)


def _shrink_to_fit(text: str, style: TextStyle, width: float) -> TextStyle:
    scale = min(1, width / (measure_text(text, style) or 1))
    return style._replace(size=max(LABEL_SIZE, style.size * scale))


def build_medallion(
    x: float, y: float, diameter: float, emblem: str, photo: str = ""
) -> list[Shape]:
    """Return a ringed disc with `emblem`, or with the image at the data URI `photo`."""

    def build_ring(inset: float, fill: str, line_width: float) -> Box:
        size = diameter - 2 * inset
        return Box(x + inset, y + inset, size, size, fill, "light_text", size / 2, line_width)

    ring_inset = 0.05 * diameter
    inset = ring_inset if photo else 0.18 * diameter
    return [
        build_ring(0, "medallion", 0.6 + diameter / 110),
        Emblem(x + inset, y + inset, diameter - 2 * inset, emblem, photo),
        build_ring(ring_inset, "", 0.35),
    ]


def _build_banner(emblem: str, unit: float) -> list[Shape]:
    width, height, inset = BANNER_WIDTH * unit, BANNER_HEIGHT * unit, 0.42 * unit
    points = ((0, -1), (width, -1), (width, height), (width / 2, height - unit), (0, height))
    return [
        Polygon(MARGIN, 0, points, "medallion", "light_text"),
        Emblem(MARGIN + inset, 1.25 * unit, width - 2 * inset, emblem),
    ]


def _typeset_tags(tags: Iterable[str]) -> tuple[Block, float]:
    """Return a row of small labels, such as LEADER, and its width."""
    x, height, shapes = 0.0, 8.8, list[Shape]()
    for tag in map(str.upper, tags):
        width = measure_text(tag, TAG_STYLE) + 5.5
        shapes.append(Box(x, 0.4, width, height - 0.4, "badge", "outline", radius=2))
        shapes.append(Text(x + 3, 6.6, tag, TAG_STYLE))
        x += width + 2.5
    return Block(height if shapes else 0, tuple(shapes)), x


def _typeset_stat_line(line: StatLine, dismounted_caption: str, card_format: CardFormat) -> Block:
    """Return the stats of `line` in their groups, then the printed values of the changed ones.

    A rider's stats on foot follow, in the same columns.
    """
    groups, unit = group_stat_cells(line.cells), card_format.body_size
    cell_width = (card_format.text_width - STAT_GROUP_GAP * (len(groups) - 1)) / len(line.cells)
    cells = [cell for group in groups for cell in group]
    gap_counts = [index for index, group in enumerate(groups) for _ in group]
    lefts = {
        cell.name: index * cell_width + gap_count * STAT_GROUP_GAP
        for index, (cell, gap_count) in enumerate(zip(cells, gap_counts, strict=True))
    }

    def typeset_columns(texts: dict[str, str], style: TextStyle) -> Block:
        return overlay_blocks(
            *(
                typeset_paragraph(
                    [(text, _shrink_to_fit(text, style, cell_width - 1))],
                    cell_width,
                    align="centre",
                    line_height=1.05,
                ).translate(lefts[name])
                for name, text in texts.items()
            )
        )

    def typeset_base_values(changed_cells: Iterable[CardCell]) -> Block:
        texts = {cell.name: f"({cell.base_value})" for cell in changed_cells if cell.base_value}
        values = typeset_columns(texts, TextStyle("semibold", LABEL_SIZE + 0.5, "light_text"))
        return values.pad(0.8, -2) if texts else Block()

    value_style = TextStyle("bold", 1.62 * unit)
    names = typeset_columns(
        {cell.name: cell.name for cell in cells}, TextStyle("bold", LABEL_SIZE, "accent")
    )
    values = typeset_columns({cell.name: cell.value for cell in cells}, value_style)
    strip = stack_blocks([names.pad(1.8), Block(max(values.height, 1.7 * unit), values.shapes)])
    strip = strip.pad(bottom=0.8)
    backgrounds = tuple(
        shape
        for group in groups
        for shape in _build_stat_group(group, lefts[group[0].name], cell_width, strip.height)
    )
    # The line for a rider on foot already shows most printed values.
    values_on_foot = {cell.name: cell.value for cell in line.dismounted}
    blocks = [
        overlay_blocks(Block(0, backgrounds), strip),
        typeset_base_values(c for c in cells if c.base_value != values_on_foot.get(c.name)),
    ]
    if line.dismounted:
        caption = (dismounted_caption, TextStyle("semibold", LABEL_SIZE, "light_text"))
        blocks += [
            typeset_paragraph([caption], card_format.text_width).pad(2),
            typeset_columns(values_on_foot, TextStyle("bold", 1.35 * unit, "on_deep")).pad(0, -1),
            typeset_base_values(line.dismounted),
        ]
    return stack_blocks(blocks).pad(bottom=0.62 * unit)


def _build_stat_group(
    cells: Sequence[CardCell], left: float, cell_width: float, height: float
) -> list[Shape]:
    shapes: list[Shape] = [Box(left, 0, cell_width * len(cells), height, "paper", "outline", 2.6)]
    for index, cell in enumerate(cells):
        x = left + index * cell_width
        if index:
            shapes.append(Box(x - 0.2, 0, 0.4, height, "rule"))
        if cell.base_value:
            shapes.append(
                Box(x + 0.7, 0.7, cell_width - 1.4, height - 1.4, "changed", "outline", 2, 1.1)
            )
    return shapes


def lay_out_tick_boxes(
    box_rows: Iterable[tuple[str, str, list[str]]], card_format: CardFormat
) -> tuple[Block, float]:
    """Return the boxes of `CardContent.box_rows`, wrapped, and the width left on the last line."""
    size, width = TICK_BOX_SIZE * card_format.body_size, card_format.text_width
    pitch, label_style = size + 1.7, TextStyle("bold", LABEL_SIZE, "accent")
    x, y, shapes = 0.0, 2.0, list[Shape]()
    for label, _, boxes in box_rows:
        label_width = measure_text(label.upper(), label_style) + 2.2
        if x and x + label_width + pitch * len(boxes) - 1.7 > width:
            x, y = 0, y + pitch
        shapes.append(Text(x, y + size / 2 + 2, label.upper(), label_style))
        x += label_width
        for kind in boxes:
            if x + size > width:
                x, y = label_width, y + pitch
            shapes.append(_build_tick_box(kind, x, y, size))
            x += pitch
        x += 3.5
    return (Block(y + size, tuple(shapes)), width - x) if shapes else (Block(), 0)


def _build_tick_box(kind: str, x: float, y: float, size: float) -> Shape:
    half = size / 2
    if kind == "mana":
        return Polygon(x, y, ((half, 0), (size, half), (half, size), (0, half)), "", "on_light")
    radius = half if kind == "ap" else 2
    return Box(x, y, size, size, "", "on_light", radius, is_dashed=kind == "bonus")


def build_front_frame(card: CardContent, card_format: CardFormat) -> SideFrame:
    tags = (
        card.type_label,
        gettext("Leader") if card.is_leader else "",
        f"×{card.copies}" if card.copies > 1 else "",
    )
    notes = (card.load_label, card.box_legend, "" if card.is_official else card.edition)
    return SideFrame(
        card=card,
        card_format=card_format,
        is_front=True,
        title=card.title,
        subtitle=" · ".join(filter(None, (card.nickname and card.name, card.subtitle))),
        tags=tuple(filter(None, tags)),
        notes=(*notes, card.notice),
    )


def build_back_frame(
    card: CardContent, card_format: CardFormat, corner_label: str, notes: Iterable[str]
) -> SideFrame:
    return SideFrame(
        card=card,
        card_format=card_format,
        is_front=False,
        title=card.back_title or card.title,
        corner_label=corner_label,
        notes=tuple(notes),
    )
