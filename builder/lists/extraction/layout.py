"""Arrange positioned text, from OCR or a PDF, into lines and table rows."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from builder.lists.extraction.relevance import is_list_line
from builder.lists.matching import NameIndex, split_words
from builder.lists.parsers.tables.grid import detect_column_roles

_MAX_NAME_WORDS = 5
_MIN_PANEL_BOXES = 3
_UNFINISHED_LINE = re.compile(r"(?i)(?:\s(?:w/|with|and|on|of|the|[+&])|\([^()]*)$")
_CONTINUATION = re.compile(r"(?i)w/|\((?:leader|\d+\s*\w*)\)")


@dataclass(frozen=True)
class TextBox:
    """A run of text on an upright page. y grows downwards."""

    text: str
    left: float
    right: float
    middle: float  # the y of its centre
    height: float


Row = list[TextBox]  # from left to right


@dataclass(frozen=True)
class PageText:
    lines: list[str]
    has_columns: bool  # The order of the lines was guessed.


def arrange_boxes(boxes: list[TextBox], names: NameIndex) -> PageText:
    """Return the lines that `boxes` form, with wrapped lines joined by the catalogue's `names`."""
    rows = _group_rows(boxes)
    for index, row in enumerate(rows):
        if headings := _find_headings(row):
            return PageText(_format_table(rows, index, headings, names), has_columns=False)
    columns = _split_columns(rows, names)
    lines = [line for column in columns for line in _format_lines(column, names)]
    return PageText(lines, has_columns=len(columns) > 1)


def has_model_name(text: str, names: NameIndex) -> bool:
    words = split_words(text[:200])
    matches = (names.match(pair) for pair in (*zip(words), *pairwise(words)))
    return any(
        match and match.match_type != "typo" and match.records[0].kind == "profile"
        for match in matches
    )


def _group_rows(boxes: list[TextBox]) -> list[Row]:
    rows: list[Row] = []
    for box in sorted(boxes, key=lambda box: box.middle):
        first = rows[-1][0] if rows else None
        if first and box.middle - first.middle < 0.5 * min(box.height, first.height):
            rows[-1].append(box)
        else:
            rows.append([box])
    return [sorted(row, key=lambda box: box.left) for row in rows]


def _join_boxes(row: Row) -> str:
    return " ".join(box.text for box in row)


def _split_columns(rows: list[Row], names: NameIndex) -> list[list[Row]]:
    """Return `rows` as two columns if a row has a model on each side of a gutter, else as one."""
    for row in rows:
        model_boxes = [box for box in row if has_model_name(box.text, names)] if row[1:] else []
        if len(model_boxes) > 1 and model_boxes[1].left - model_boxes[0].right > 2 * row[0].height:
            # A count or a bullet may be a box of its own, just before the name.
            gutter = model_boxes[1].left - 2 * row[0].height
            left_rows = [[box for box in row if box.left < gutter] for row in rows]
            right_rows = [[box for box in row if box.left >= gutter] for row in rows]
            return [list(filter(None, left_rows)), list(filter(None, right_rows))]
    return _split_side_panels(rows, names)


def _split_side_panels(rows: list[Row], names: NameIndex) -> list[list[Row]]:
    """Return `rows` without any panel of other text beside the list, and then that panel's rows.

    A screenshot of a desktop chat has one with its channels, and one with its members.
    """
    boxes = [box for row in rows for box in row]
    list_boxes = [box for box in boxes if is_list_line(box.text, names)]
    model_boxes = [box for box in list_boxes if has_model_name(box.text, names)]
    if not model_boxes:
        return [rows]
    left = min(box.left for box in model_boxes) - 2 * model_boxes[0].height
    right = max(box.right for box in model_boxes) + 2 * model_boxes[0].height
    panel_boxes = {
        box
        for box in set(boxes).difference(list_boxes)
        if (box.right < left or box.left > right) and re.search(r"[^\W\d]{3}", box.text)
    }
    if len(panel_boxes) < _MIN_PANEL_BOXES:
        return [rows]
    list_rows = _group_rows([box for box in boxes if box not in panel_boxes])
    return [list_rows, [[box] for box in boxes if box in panel_boxes]]


def _format_lines(rows: list[Row], names: NameIndex) -> list[str]:
    lines: list[str] = []
    for row in rows:
        text = _join_boxes(row)
        if lines and _is_wrapped(lines[-1], text, names):
            lines[-1] = _join_wrapped(lines[-1], text)
        else:
            lines.append(text)
    return lines


def _join_wrapped(text: str, next_text: str) -> str:
    return f"{text}{next_text}" if re.search(r"\w-$", text) else f"{text} {next_text}".strip()


def _is_wrapped(text: str, next_text: str, names: NameIndex) -> bool:
    """Return whether `next_text` continues `text`, as when the break falls within a name."""
    if _CONTINUATION.match(next_text):
        return True
    if not re.match(r"~*[^\W\d]", next_text):
        return False
    if _UNFINISHED_LINE.search(text[-80:]) and not has_model_name(next_text, names):
        return True
    last_words = split_words(text[-80:])[-_MAX_NAME_WORDS:]
    first_words = split_words(next_text[:80])[:_MAX_NAME_WORDS]
    return any(
        "".join((*last_words[start:], *first_words[:end])) in names.by_full_name
        for start in range(len(last_words))
        for end in range(1, len(first_words) + 1)
    )


def _find_headings(row: Row) -> Row:
    """Return a box for each heading if `row` is a table's header, or else no box."""
    if row[0].text.isdecimal():  # a spreadsheet's row number
        row = row[1:]
    headings = [heading for box in row for heading in _split_merged_headings(box)]
    return headings if len(row) > 1 and detect_column_roles([box.text for box in headings]) else []


def _split_merged_headings(box: TextBox) -> Row:
    """Return a box for each word of `box` if each is a heading of its own, as in "Qty Model"."""
    words = box.text.split()
    roles = (detect_column_roles(["Model", *words]) or [""])[1:]
    is_one_heading = all(detect_column_roles(["Model", box.text]) or [""])
    if len(words) < 2 or is_one_heading or not (roles and all(roles)):
        return [box]
    return _split_words(box)


def _split_words(box: TextBox) -> Row:
    character_width = (box.right - box.left) / len(box.text)
    return [
        replace(
            box,
            text=word[0],
            left=box.left + word.start() * character_width,
            right=box.left + word.end() * character_width,
        )
        for word in re.finditer(r"\S+", box.text)
    ]


def _format_table(rows: list[Row], header_index: int, headings: Row, names: NameIndex) -> list[str]:
    if _has_row_numbers(rows[header_index:], headings):
        rows = [row[1:] if _is_row_number(row[0], headings) else row for row in rows]
    table = [[heading.text for heading in headings]]
    for row in filter(None, rows[header_index + 1 :]):
        cells = _assign_cells(row, headings)
        filled_pairs = [pair for pair in zip(table[-1], cells, strict=True) if pair[1]]
        if len(table) > 1 and all(_is_wrapped(*pair, names) for pair in filled_pairs):
            table[-1] = list(map(_join_wrapped, table[-1], cells))
        else:
            table.append(cells)
    head_lines = _format_lines(list(filter(None, rows[:header_index])), names)
    return [*head_lines, *("\t".join(cells).rstrip() for cells in table)]


def _has_row_numbers(rows: list[Row], headings: Row) -> bool:
    """Return whether `rows`, from the header down, start with a spreadsheet's row numbers."""
    numbers = [row[0].text for row in rows if _is_row_number(row[0], headings)]
    # Quantities under a heading that OCR missed are not all different.
    return rows[0][0].text.isdecimal() or len(set(numbers)) == len(numbers) > len(headings)


def _is_row_number(box: TextBox, headings: Row) -> bool:
    return box.text.isdecimal() and (box.left + box.right) / 2 < headings[0].left


def _assign_cells(row: Row, headings: Row) -> list[str]:
    """Return the text of `row` for each column. A box goes to the heading it overlaps most."""
    cells = [""] * len(headings)
    for box in row:
        # The overlap is negative for a gap, so the nearest heading is the fallback.
        overlaps = [min(box.right, h.right) - max(box.left, h.left) for h in headings]
        index = overlaps.index(max(overlaps))
        cells[index] = f"{cells[index]} {box.text}".strip()
    return cells
