"""Typeset the sections of a printed card: headings, table rows, ability names and rules."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from django.utils.text import capfirst

from builder.printing.cards.content import (
    CardRow,
    CardTerm,
    TermGroup,
    format_symbol_legend,
)
from builder.printing.cards.shapes import (
    Block,
    Box,
    TextStyle,
    build_rule,
    overlay_blocks,
    stack_blocks,
)
from builder.printing.cards.typesetting import TextRun, measure_text, typeset_paragraph

LABEL_SIZE = 6  # Of headings and footers. No text is smaller.
NAME_SCALE = 1.14
COLUMN_WIDTH = 2.75  # In multiples of the body size.
CHIP_PADDING = 3.5
WRITING_LINE_HEIGHT = 13

HEADING_STYLE = TextStyle("bold", LABEL_SIZE, "accent", tracking=0.45)
COLUMN_HEADING_STYLE = TextStyle("bold", LABEL_SIZE, "accent")


class CardSection(NamedTuple):
    """A heading and its entries. A `TermGroup` is printed as its terms' names."""

    heading: str
    entries: tuple[CardRow | CardTerm | TermGroup, ...]
    # How terms are set: a paragraph each, all in one paragraph, or each in a tinted box.
    variant: Literal["list", "inline", "chips"] = "list"


class SectionBlocks(NamedTuple):
    heading: Block
    entries: tuple[Block, ...]

    @property
    def height(self) -> float:
        return self.heading.height + sum(entry.height for entry in self.entries)


@lru_cache(maxsize=256)
def typeset_section(section: CardSection, width: float, size: float) -> SectionBlocks:
    """Return the blocks of `section` for the text `width` and the body font `size`."""
    rows = [entry for entry in section.entries if isinstance(entry, CardRow)]
    terms = [entry for entry in section.entries if isinstance(entry, CardTerm)]
    groups = [entry for entry in section.entries if isinstance(entry, TermGroup)]
    column_names = _list_column_names(rows)
    entries = [
        _typeset_row(row, column_names, width, size, has_rule=index > 0)
        for index, row in enumerate(rows)
    ]
    if legend := format_symbol_legend(rows):
        legend_block = typeset_paragraph(
            [(legend, TextStyle("regular", LABEL_SIZE, "muted"))], width
        )
        entries[-1] = stack_blocks([entries[-1], legend_block])
    entries += [_typeset_names(group, width, size) for group in groups]
    entries += _typeset_terms(terms, section.variant, width, size)
    return SectionBlocks(
        _typeset_heading(section.heading, column_names, width, size), tuple(entries)
    )


def _typeset_heading(heading: str, column_names: list[str], width: float, size: float) -> Block:
    if not heading:
        return Block(0.2 * size)
    column_runs = [(name.upper(), COLUMN_HEADING_STYLE) for name in column_names]
    title_width = width - len(column_names) * COLUMN_WIDTH * size
    line = overlay_blocks(
        typeset_paragraph([(heading.upper(), HEADING_STYLE)], title_width),
        _typeset_columns(column_runs, width, size),
    )
    return stack_blocks([line.pad(0.6 * size, 0.4), build_rule(width, "accent", 0.55)])


def _list_column_names(rows: Sequence[CardRow]) -> list[str]:
    """Return the names of the columns in which any of `rows` has a value."""
    names_with_values = {cell.name for row in rows for cell in row.cells if cell.value != "–"}
    return [cell.name for row in rows[:1] for cell in row.cells if cell.name in names_with_values]


def _typeset_columns(runs: Sequence[TextRun], width: float, size: float) -> Block:
    """Return `runs` centred in equal columns that end at the right edge of `width`."""
    column_width = COLUMN_WIDTH * size
    columns = []
    for index, (text, style) in enumerate(runs):
        # A wide value shrinks to one line, but not below `LABEL_SIZE`.
        fitting_size = style.size * (column_width - 0.5) / (measure_text(text, style) or 1)
        fitted_style = style._replace(size=max(LABEL_SIZE, min(style.size, fitting_size)))
        column = typeset_paragraph([(text, fitted_style)], column_width, align="centre")
        left = width - (len(runs) - index) * column_width
        columns.append(column.translate(left, 0.885 * (style.size - fitted_style.size)))
    return overlay_blocks(*columns)


def _typeset_row(
    row: CardRow, column_names: list[str], width: float, size: float, *, has_rule: bool
) -> Block:
    name_style, note_style = (
        TextStyle("bold", NAME_SCALE * size),
        TextStyle("regular", size, "note"),
    )
    cells = [cell for cell in row.cells if cell.name in column_names]
    if not row.has_values:
        cells = [cell for cell in cells if cell.column == "weight"]
    name = str(CardTerm(row.name, source=row.source))
    name_width = width - len(cells) * COLUMN_WIDTH * size
    kind_width = name_width - measure_text(f"{name} ", name_style)
    inline_kind, other_kind = _split_kind(row.kind, note_style, kind_width)
    weight_style = name_style._replace(font="regular")
    value_runs = [
        (cell.column_text, weight_style if cell.column == "weight" else name_style)
        for cell in cells
    ]
    name_line = overlay_blocks(
        typeset_paragraph(
            [(name, name_style), (inline_kind, note_style._replace(colour="muted"))], name_width
        ),
        _typeset_columns(value_runs, width, size),
    )
    tags = [other_kind, *row.column_notes, *map(str, row.unmentioned_keywords)]
    prose = f"{row.text} {row.value_notes}".strip()
    tag_text = _join_names(tags)
    note_runs = [(f"{tag_text}." if tag_text and prose else tag_text, note_style)]
    note = typeset_paragraph([*note_runs, (prose, note_style)], width)
    content = stack_blocks([name_line, note]).pad(0.16 * size, 0.14 * size)
    return overlay_blocks(build_rule(width, "rule" if has_rule else ""), content)


def _split_kind(kind: str, style: TextStyle, available_width: float) -> tuple[str, str]:
    """Return the part of `kind` that fits beside a row's name, and the rest."""
    parts = kind.split(", ")
    count = len(parts)
    while count and measure_text(", ".join(parts[:count]), style) > available_width:
        count -= 1
    return ", ".join(parts[:count]), capfirst(", ".join(parts[count:]))


def _join_names(names: Sequence[str]) -> str:
    return "\N{NO-BREAK SPACE}· ".join(filter(None, names))


def _typeset_names(group: TermGroup, width: float, size: float) -> Block:
    heading_run = (group.heading, TextStyle("regular", size, "note"))
    if not group.terms:
        return build_writing_line(group.heading, width, size)
    names = _join_names([str(term) for term in group.terms])
    return typeset_paragraph([heading_run, (names, TextStyle("semibold", 1.05 * size))], width).pad(
        0.2 * size
    )


def build_writing_line(label: str, width: float, size: float) -> Block:
    text = typeset_paragraph([(label, TextStyle("regular", size, "note"))], width)
    return stack_blocks([text.pad(WRITING_LINE_HEIGHT - text.height), build_rule(width, "rule")])


def _typeset_terms(terms: list[CardTerm], variant: str, width: float, size: float) -> list[Block]:
    if variant == "inline" and terms:
        # In one paragraph, colour shows where each rule starts.
        runs = [run for term in terms for run in _list_term_runs(term, size, "accent")]
        return [typeset_paragraph(runs, width).pad(0.2 * size)]
    if variant == "chips":
        return [_typeset_chip(term, width, size) for term in terms]
    return [
        typeset_paragraph(_list_term_runs(term, size), width).pad(0.32 * size) for term in terms
    ]


def _typeset_chip(term: CardTerm, width: float, size: float) -> Block:
    text = typeset_paragraph(_list_term_runs(term, size), width - 2 * CHIP_PADDING).pad(1.8, 1.8)
    background = Box(0, 0, width, text.height, "tint", "outline", radius=2.5, line_width=0.4)
    return overlay_blocks(Block(0, (background,)), text.translate(CHIP_PADDING)).pad(0.25 * size)


def _list_term_runs(term: CardTerm, size: float, label_colour: str = "ink") -> list[TextRun]:
    # A wider gap sets the label apart, as in "Sweep I  A successful roll".
    gap = "\N{NO-BREAK SPACE}" if term.label and term.lines else ""
    runs = [(f"{term}{gap}", TextStyle("bold", size, label_colour))]
    level_colour = "accent" if label_colour == "ink" else "ink"
    for level, text in term.lines:
        runs.append((level and f"{level}:", TextStyle("semibold", size, level_colour)))
        runs.append((text, TextStyle("regular", size)))
    return runs
