"""Load CSV with any delimiter, including files that a spreadsheet split at the wrong one."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from django.utils.translation import gettext_lazy as _

from builder.lists.exceptions import InputTooLargeError, ParseError
from builder.lists.limits import MAX_BYTES, MAX_COLUMNS, MAX_LINES
from builder.lists.parsers.tables.grid import (
    MAX_CELLS,
    SIZE_LIMIT_PARAMS,
    SheetRow,
    SourceSheet,
    detect_column_roles,
)

_SEPARATORS = ",;\t|"
_MAX_TITLE_ROWS = 40
_MAX_HEADER_LENGTH = 4000
_MAX_ROW_LENGTH = 100_000  # within the csv module's own limit
# The prefix of a text export's labelled lines and entries, which may contain any user text.
_TEXT_EXPORT_LINE_PREFIX = re.compile(r"\s*+(?:[A-Z][a-z]++:|[-+]) ")
HeaderPredicate = Callable[[list[str]], object]  # truthy for the cells of a header row


def load_csv_sheet(
    lines: list[str], is_header_row: HeaderPredicate = detect_column_roles
) -> SourceSheet | None:
    """Parse `lines` as CSV and return the sheet, or None if they have no header row.

    The delimiter is a comma, semicolon, tab or pipe: the one that splits one of the first
    `_MAX_TITLE_ROWS` non-blank lines into cells that `is_header_row` accepts. Raise `ParseError`
    for a malformed quoted cell or a table that exceeds the size limits.
    """
    has_text_export = any(line.lstrip().startswith("Checksum: ") for line in lines)
    for line in islice((line for line in lines if line.strip()), _MAX_TITLE_ROWS):
        if len(line) >= _MAX_HEADER_LENGTH:
            continue
        if has_text_export and _TEXT_EXPORT_LINE_PREFIX.match(line):
            continue
        if separator := _detect_outer_separator(line, is_header_row) or _detect_separator(
            line, is_header_row
        ):
            return split_first_column(
                SourceSheet("", list(_iter_csv_rows(lines, separator))), separator, is_header_row
            )
    return None


def split_first_column(
    sheet: SourceSheet,
    outer_separator: str = "",
    is_header_row: HeaderPredicate = detect_column_roles,
) -> SourceSheet:
    """Return `sheet` with its rows split into columns, if they hold unsplit CSV lines.

    A spreadsheet that opens a CSV file with the wrong delimiter, `outer_separator` ("" if unknown),
    puts the whole header into the first cell. In that case each row's cells are rejoined, and split
    at the delimiter that the header uses.

    If the header already has several cells, only single-cell rows are split, at `outer_separator`,
    and only if that gives as many cells as the header has. If `is_header_row` accepts no row,
    return `sheet` unchanged.
    """
    for row in sheet.rows[:_MAX_TITLE_ROWS]:
        if is_header_row(row.cells):
            width = len(row.cells)
            return replace(
                sheet, rows=[_split_quoted_row(r, outer_separator, width) for r in sheet.rows]
            )
        if len(row.filled_cells) == 1 and (
            separator := _detect_separator(row.get_cell(0), is_header_row)
        ):
            join_separator = (
                outer_separator
                if outer_separator not in ("", separator)
                else ";"
                if separator == ","
                else ","
            )
            lines = [""] * sheet.rows[-1].number
            for line in sheet.rows:
                lines[line.number - 1] = (
                    join_separator.join(line.cells).rstrip(join_separator).replace("\n", " ")
                )
            original_rows = {line.number: line for line in sheet.rows}
            rows = [
                replace(original_rows[r.number], cells=r.cells)
                for r in _iter_csv_rows(lines, separator)
            ]
            return replace(sheet, rows=rows)
    return sheet


def _split_quoted_row(row: SheetRow, separator: str, width: int) -> SheetRow:
    """Split a single-cell `row` at `separator` if that gives `width` cells, or else return `row`.

    A spreadsheet that re-saves a CSV file may turn each line that has quotes into a single cell.
    """
    if (
        separator
        and len(row.cells) == 1
        and len(cells := _split_cells(row.get_cell(0), separator)) == width
    ):
        return replace(row, cells=cells)
    return row


def _detect_outer_separator(line: str, is_header_row: HeaderPredicate) -> str:
    """Return the delimiter of a CSV file whose header `line` has all its headings in one cell.

    Such a file results when a spreadsheet opens CSV with the wrong delimiter and saves it again.
    For `Model;Cost,,` the result is ",", which separates the cells, not ";", which separates the
    headings. If `line` is only one quoted cell, the result is ";" for comma-separated headings and
    otherwise ",". Return an empty string if `line` is not such a header.
    """
    match = re.fullmatch(r'(?:"((?:[^"]|"")*+)"|([^"]*[^",;\t]))([,;\t]*)', line)
    if not match or not (match[1] or match[3]):
        return ""
    inner_separator = _detect_separator((match[1] or match[2]).replace('""', '"'), is_header_row)
    outer_separator = match[3][:1]
    if not inner_separator or (inner_separator == outer_separator and not match[1]):
        return ""
    return outer_separator or (";" if inner_separator == "," else ",")


def _detect_separator(cell: str, is_header_row: HeaderPredicate) -> str:
    """Return the separator that splits `cell` into a header row, or an empty string."""
    separators = (s for s in _SEPARATORS if s in cell and is_header_row(_split_cells(cell, s)))
    return next(separators, "") if len(cell) < _MAX_HEADER_LENGTH else ""


def _split_cells(line: str, separator: str) -> list[str]:
    line = re.sub("[\r\n]", " ", line[:_MAX_ROW_LENGTH])
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True)) or [""]


def _iter_csv_rows(lines: list[str], separator: str) -> Iterator[SheetRow]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_BYTES))
    source = io.StringIO("\n".join(lines), newline="")
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    start_line, row_count, cell_count = 1, 0, 0
    try:
        for cells in reader:
            cell_count += sum(map(bool, cells))
            is_too_wide = any(cell.strip() for cell in cells[MAX_COLUMNS:])
            if is_too_wide or row_count > MAX_LINES or cell_count > MAX_CELLS:
                raise InputTooLargeError(
                    _(
                        "Line %(line)s: the table is past the limit of %(rows)s rows, "
                        "%(columns)s columns or %(cells)s filled cells."
                    ),
                    code="table-too-large",
                    line=start_line,
                    **SIZE_LIMIT_PARAMS,
                )
            if any(cells):
                row_count += 1
                yield SheetRow(start_line, cells[:MAX_COLUMNS])
            start_line = reader.line_num + 1
    except csv.Error:
        raise ParseError(
            _("Line %(line)s: a quoted cell does not end where it should. Is the file cut off?"),
            code="unclosed-quote",
            line=start_line,
        ) from None
