"""Measure text in the cards' fonts, and wrap it into lines."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Literal

from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont

from builder.fonts import get_font_path
from builder.lists.presenters import remove_direction_controls
from builder.printing.cards.shapes import Block, Text, TextStyle

LINE_HEIGHT = 1.17
# The width, in em, that is reserved for a character which comes from a system font.
FALLBACK_LETTER_WIDTH, FALLBACK_SYMBOL_WIDTH = 1.0, 1.3

TextRun = tuple[str, TextStyle]

_WORD = re.compile(r"(?:\S|\N{NO-BREAK SPACE})+")


@cache
def load_font(name: str) -> TTFont:
    font = TTFont(name, str(get_font_path(name)), asciiReadable=False)
    registerFont(font)
    return font


def has_glyphs(text: str, font: str) -> bool:
    widths = load_font(font).face.charWidths
    return all(ord(character) in widths for character in text)


def measure_text(text: str, style: TextStyle) -> float:
    return _measure_in_em(text, style.font) * style.size + len(text) * style.tracking


@lru_cache(maxsize=8192)
def _measure_in_em(text: str, font: str) -> float:
    widths = load_font(font).face.charWidths
    return sum(
        widths[ord(character)] / 1000 if ord(character) in widths else _estimate_width(character)
        for character in text
    )


def _estimate_width(character: str) -> float:
    category = unicodedata.category(character)
    if category in ("Mn", "Me", "Cf"):
        return 0
    return FALLBACK_SYMBOL_WIDTH if category == "So" else FALLBACK_LETTER_WIDTH


def typeset_paragraph(
    runs: Iterable[TextRun],
    width: float,
    *,
    align: Literal["left", "centre"] = "left",
    indent: float = 0,
    line_height: float = LINE_HEIGHT,
) -> Block:
    """Return `runs`, joined with spaces and wrapped to `width`. `indent` is for the first line."""
    top, shapes = 0.0, list[Text]()
    for line, line_width in _wrap_runs(runs, width, indent):
        size = max(text.style.size for text in line)
        left = (width - line_width) / 2 if align == "centre" else 0
        baseline = top + size * (line_height / 2 + 0.3)
        shapes += [Text(left + text.x, baseline, text.text, text.style) for text in line]
        top += size * line_height
    return Block(top, tuple(shapes))


def _wrap_runs(
    runs: Iterable[TextRun], width: float, indent: float
) -> Iterator[tuple[list[Text], float]]:
    """Yield each line, with a `Text` for each change of style, and the line's width."""
    line, x = list[Text](), indent
    for text, style in runs:
        for word in _iter_words(text, style, width - indent):
            word_width = measure_text(word, style)
            space_width = measure_text(" ", style) if line else 0
            if line and x + space_width + word_width > width:
                yield line, x
                line, x, space_width = [], 0, 0
            if line and line[-1].style == style:
                line[-1] = line[-1]._replace(text=f"{line[-1].text} {word}")
            else:
                line.append(Text(x, 0, f" {word}" if line else word, style))
            x += space_width + word_width
    if line:
        yield line, x


def _iter_words(text: str, style: TextStyle, max_width: float) -> Iterator[str]:
    """Yield the words of `text`. A word that is wider than `max_width` is yielded in parts."""
    for word in _WORD.findall(unicodedata.normalize("NFC", remove_direction_controls(text))):
        if measure_text(word, style) <= max_width:
            yield word
            continue
        part, part_width = "", 0.0
        for character in word:
            character_width = measure_text(character, style)
            if part and character_width and part_width + character_width > max_width:
                yield part
                part, part_width = "", 0
            part, part_width = part + character, part_width + character_width
        yield part
