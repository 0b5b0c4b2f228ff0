"""Load the sheets of an xlsx, ods, xls or xlsb workbook, within size limits.

Import this module lazily: openpyxl is slow to import, and most lists are not workbooks.

openpyxl's public readers either create an object for every cell of a merged or formatted range,
however large, or do not report hidden cells. Its private parser has neither problem. No other
module may use openpyxl's private names.
"""

import io
import os
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import openpyxl
from django.utils.translation import gettext_lazy as _
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.comments.comment_sheet import CommentSheet
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.xml.constants import COMMENTS_NS
from openpyxl.xml.functions import fromstring as parse_xlsx_xml

from builder.jobs.exceptions import JobAbortedError
from builder.jobs.queue import run_isolated
from builder.lists.detection import FORMAT_HINT
from builder.lists.exceptions import InputTooLargeError, ParseError
from builder.lists.extraction.lines import TextRun, mark_struck_runs
from builder.lists.limits import MAX_BYTES, MAX_COLUMNS, MAX_UNPACKED_BYTES, MAX_XML_ELEMENTS
from builder.lists.parsers.tables.grid import (
    MAX_CELLS,
    CellGrid,
    SourceSheet,
    make_workbook_abort_error,
    make_workbook_size_error,
)
from builder.lists.types import OLE_SIGNATURE, ListFormat
from builder.lists.zip_members import has_bounded_compression, read_member

_MAX_SHEETS = 20
# Strict OOXML differs in these namespaces, and openpyxl knows only the transitional ones.
_STRICT_NAMESPACE = re.compile(rb"http://purl\.oclc\.org/ooxml/(spreadsheetml|officeDocument)/")
_TRANSITIONAL_NAMESPACE = rb"http://schemas.openxmlformats.org/\1/2006/"

_XML_TRUE_VALUES = ("1", "true")


def load_workbook_sheets(data: bytes) -> tuple[ListFormat, list[SourceSheet]]:
    """Return (its format, the non-empty sheets) for the workbook file `data`.

    Hidden sheets are included. A formula cell has its cached result, or else text that starts with
    "=". Raise `ParseError` if the file is damaged, is no workbook, or exceeds a size limit.
    """
    with _convert_library_errors(_make_damaged_error()):
        format = "xls" if data.startswith(OLE_SIGNATURE) else _detect_zip_format(data)
        if format == "xlsx":
            return format, _collect_sheets(_iter_xlsx_sheets(_convert_strict_ooxml(data)))
    try:
        return format, run_isolated(partial(_load_calamine_sheets, format, data))
    except JobAbortedError as error:
        raise make_workbook_abort_error(error) from None


def _load_calamine_sheets(format: ListFormat, data: bytes) -> list[SourceSheet]:
    from builder.lists.parsers.tables.calamine_loader import SHEET_LOADERS

    error = ParseError(
        _(
            "This Office file is damaged, has a password, or is not a workbook. Paste the list's "
            "text, or save it as xlsx or CSV."
        ),
        code="office-file-unreadable",
    )
    with _discard_stderr(), _convert_library_errors(error):
        return _collect_sheets(SHEET_LOADERS[format](data))


@contextmanager
def _discard_stderr() -> Iterator[None]:
    """Silence the whole process's standard error, where calamine reports a crash at length."""
    saved_descriptor = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as null_file:
            os.dup2(null_file.fileno(), 2)
        yield
    finally:
        os.dup2(saved_descriptor, 2)
        os.close(saved_descriptor)


@contextmanager
def _convert_library_errors(error: ParseError) -> Iterator[None]:
    """Raise `error` in place of any exception with which a library rejects a file."""
    try:
        yield
    except (ParseError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # a panic in calamine's Rust code is no `Exception`
        raise error from None


def _make_damaged_error() -> ParseError:
    return ParseError(
        _("This workbook is cut off or damaged. Save it again, or paste its cells."),
        code="workbook-damaged",
    )


def _collect_sheets(source_sheets: Iterable[SourceSheet]) -> list[SourceSheet]:
    """Return the non-empty `source_sheets`. Stop with an error once they exceed a limit in all."""
    sheets, cell_count, text_length = [], 0, 0
    for sheet in source_sheets:
        sheets.append(sheet)
        cell_count += sheet.cell_count
        text_length += sum(len(cell) for row in sheet.rows for cell in row.cells)
        if cell_count > MAX_CELLS:
            raise make_workbook_size_error()
        if text_length > MAX_BYTES:
            raise InputTooLargeError(
                _("The workbook is past the limit of 1 MB of text."), code="workbook-text-too-long"
            )
        if len(sheets) > _MAX_SHEETS:
            raise InputTooLargeError(
                _("The workbook has more than the limit of %(limit)s sheets."),
                code="too-many-sheets",
                limit=_MAX_SHEETS,
            )
    return [sheet for sheet in sheets if sheet.rows]


def _detect_zip_format(data: bytes) -> ListFormat:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = archive.namelist()
        if "mimetype" in names or any(name.startswith("xl/") for name in names):
            _check_archive_size(archive)
            if "mimetype" not in names:
                return "xlsb" if "xl/workbook.bin" in names else "xlsx"
            if b"opendocument.spreadsheet" in archive.read("mimetype"):
                return "ods"
    raise ParseError(
        _("This is a zip archive or an office file, but not a workbook or a document. %(hint)s"),
        code="not-a-workbook",
        hint=FORMAT_HINT,
    )


def _check_archive_size(archive: zipfile.ZipFile) -> None:
    size = element_count = 0
    for part in archive.infolist():
        if not has_bounded_compression(part):
            raise _make_damaged_error()
        content = read_member(archive, part, MAX_UNPACKED_BYTES)
        size, element_count = size + len(content), element_count + content.count(b"<")
        if size > MAX_UNPACKED_BYTES or element_count > MAX_XML_ELEMENTS:
            raise InputTooLargeError(
                _(
                    "The workbook unpacks to more than the limit of %(megabytes)s MB or %(tags)s "
                    "XML tags. Copy the list to a new one."
                ),
                code="workbook-unpacks-too-large",
                megabytes=MAX_UNPACKED_BYTES >> 20,
                tags=f"{MAX_XML_ELEMENTS:,}",
            )


def _convert_strict_ooxml(data: bytes) -> bytes:
    """Return the xlsx file `data` with transitional namespaces in place of Strict ones."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if not _STRICT_NAMESPACE.search(archive.read("xl/workbook.xml")):
            return data
        with zipfile.ZipFile(output := io.BytesIO(), "w") as converted_archive:
            for name in dict.fromkeys(archive.namelist()):
                content = _STRICT_NAMESPACE.sub(_TRANSITIONAL_NAMESPACE, archive.read(name))
                converted_archive.writestr(name, content)
    return output.getvalue()


class _FormulaAwareParser(WorkSheetParser):
    unevaluated_values: tuple[object, ...] = (None,)

    def parse_cell(self, element: Any) -> Any:
        cell, formula = super().parse_cell(element), element.find(FORMULA_TAG)
        if (
            formula is not None
            and element.get("t") != "str"
            and cell["value"] in self.unevaluated_values
        ):
            cell["value"] = f"={formula.text or 'FORMULA'}"
        return cell


def _iter_xlsx_sheets(data: bytes) -> Iterator[SourceSheet]:
    with warnings.catch_warnings(), zipfile.ZipFile(io.BytesIO(data)) as archive:
        warnings.simplefilter("ignore")  # about styles and extensions, which are not used
        workbook = openpyxl.load_workbook(
            io.BytesIO(data), read_only=True, keep_links=False, rich_text=True
        )
        for sheet in workbook.worksheets:
            yield _load_xlsx_grid(sheet, archive).to_sheet(
                sheet.title, hidden=sheet.sheet_state != "visible"
            )


def _load_xlsx_grid(sheet: Any, archive: zipfile.ZipFile) -> CellGrid:
    workbook, sheet_path = sheet.parent, sheet._worksheet_path
    grid = CellGrid(comments=dict(_iter_xlsx_comments(sheet_path, archive)))
    with archive.open(sheet_path) as source:
        parser = _FormulaAwareParser(
            source,
            sheet._shared_strings,
            True,
            workbook.epoch,
            workbook._date_formats,
            rich_text=True,
        )
        # A program that cannot evaluate formulas may store 0 and request a recalculation.
        if re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml")):
            parser.unevaluated_values = (None, 0)
        for number, cells in parser.parse():
            for cell in (cell for cell in cells if cell["value"] is not None):
                value = cell["value"]
                is_struck = bool(cell["style_id"] and ReadOnlyCell(sheet, **cell).font.strike)
                if isinstance(value, CellRichText):
                    value, is_struck = mark_struck_runs(_list_runs(value, is_struck))
                grid.set_cell((number - 1, cell["column"] - 1), value)
                if is_struck:
                    grid.struck_rows.add(number - 1)
    for number, row in parser.row_dimensions.items():
        if row.get("hidden") in _XML_TRUE_VALUES:
            grid.hidden_rows.add(int(number) - 1)
    for columns in parser.column_dimensions.values():
        if columns.get("hidden") in _XML_TRUE_VALUES:
            last_column = min(int(columns["max"]), MAX_COLUMNS)
            grid.hidden_columns.update(range(int(columns["min"]) - 1, last_column))
    for merge in parser.merged_cells.mergeCell if parser.merged_cells else ():
        grid.merges.append(((merge.min_row - 1, merge.min_col - 1), merge.max_row - 1))
    return grid


def _list_runs(rich_text: CellRichText, is_cell_struck: bool) -> list[TextRun]:
    return [
        (str(run), bool(run.font.strike) if isinstance(run, TextBlock) else is_cell_struck)
        for run in rich_text
    ]


def _iter_xlsx_comments(sheet_path: str, archive: zipfile.ZipFile) -> Iterator[tuple[int, str]]:
    """Yield each row index with the joined comments of its cells."""
    path = get_rels_path(sheet_path)  # type: ignore[no-untyped-call]
    texts_by_row: dict[int, list[str]] = {}
    if path in archive.namelist():
        for part in list(get_dependents(archive, path).find(COMMENTS_NS))[:1]:
            tree: Any = parse_xlsx_xml(archive.read(part.target))
            comments: Any = CommentSheet.from_tree(tree)
            for ref, comment in comments.comments:
                texts_by_row.setdefault(coordinate_to_tuple(ref)[0] - 1, []).append(comment.text)
    return ((row, "; ".join(texts)) for row, texts in texts_by_row.items())
