"""Load the sheets of an ods, xls or xlsb workbook. Call these only through `run_isolated`.

calamine allocates memory for the full range of a sheet's cells, and aborts the process if that
fails. A 2 KB file can request gigabytes.
"""

import io
import zipfile
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any
from xml.etree.ElementTree import Element

import xlrd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from builder.lists.extraction.lines import TextRun, mark_struck_runs
from builder.lists.extraction.odt import OdfStyles
from builder.lists.extraction.office import parse_xml
from builder.lists.limits import MAX_COLUMNS, MAX_LINES
from builder.lists.parsers.tables.grid import CellGrid, SourceSheet


def iter_xls_sheets(data: bytes) -> Iterator[SourceSheet]:
    workbook = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    layouts = {sheet.name: sheet for sheet in workbook.sheets()}
    for name, hidden, grid in _iter_grids(data, load_merges=True):
        if name in layouts:
            _add_xls_layout(layouts[name], workbook, grid)
        yield grid.to_sheet(name, hidden=hidden)


def iter_ods_sheets(data: bytes) -> Iterator[SourceSheet]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        content = parse_xml(archive.read("content.xml"))
        has_styles = "styles.xml" in archive.namelist()
        styles = OdfStyles(
            [parse_xml(archive.read("styles.xml")), content] if has_styles else [content]
        )
    tables = {table.get("name"): table for table in content.iter("table")}
    # calamine raises an error if asked for the merged cells of an ods workbook.
    for name, hidden, grid in _iter_grids(data, load_merges=False):
        _add_ods_layout(tables[name], styles, grid)
        yield grid.to_sheet(name, hidden=hidden)


def iter_xlsb_sheets(data: bytes) -> Iterator[SourceSheet]:
    """Yield the sheets' values. No library here reads this format's hidden or struck cells."""
    for name, hidden, grid in _iter_grids(data, load_merges=False):
        yield grid.to_sheet(name, hidden=hidden)


SHEET_LOADERS = {"xls": iter_xls_sheets, "ods": iter_ods_sheets, "xlsb": iter_xlsb_sheets}


def _iter_grids(data: bytes, *, load_merges: bool) -> Iterator[tuple[str, bool, CellGrid]]:
    """Yield (name, whether it is hidden, cells) for each worksheet of the workbook file `data`."""
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for metadata in workbook.sheets_metadata:
        if metadata.typ != SheetTypeEnum.WorkSheet:
            continue
        grid = _load_grid(workbook, metadata.name, load_merges=load_merges)
        yield metadata.name, metadata.visible != SheetVisibleEnum.Visible, grid


def _load_grid(workbook: CalamineWorkbook, sheet_name: str, *, load_merges: bool) -> CellGrid:
    # A copy of the sheet's full range, of up to 19 MB, which is freed before the next is made.
    sheet = workbook.get_sheet_by_name(sheet_name, load_merged_cells=load_merges)
    merges = sheet.merged_cell_ranges if load_merges else None
    grid = CellGrid(merges=[(first, bottom) for first, (bottom, _) in merges or ()])
    for row_index, row in enumerate(sheet.to_python(skip_empty_area=False)):
        for column_index, value in enumerate(row):
            if value != "":
                grid.set_cell((row_index, column_index), value)
    return grid


def _add_xls_layout(sheet: Any, workbook: Any, grid: CellGrid) -> None:
    """Add to `grid` the details of xlrd's `sheet` that the calamine library does not read.

    These are hidden rows and columns, rows with struck-through text, and comments.
    """

    def is_struck(cell: Any) -> bool:
        font = workbook.font_list[workbook.xf_list[cell.xf_index].font_index]
        return bool(font.struck_out and cell.value != "")

    grid.hidden_rows.update(index for index, row in sheet.rowinfo_map.items() if row.hidden)
    grid.hidden_columns.update(
        index for index, column in sheet.colinfo_map.items() if column.hidden
    )
    grid.struck_rows.update(
        index for index in range(sheet.nrows) if any(map(is_struck, sheet.row(index)))
    )
    for position, font_changes in sheet.rich_text_runlist_map.items():
        cell = sheet.cell(*position)
        runs, start, is_run_struck = [], 0, is_struck(cell)
        for end, font_index in font_changes:
            runs.append((cell.value[start:end], is_run_struck))
            start, is_run_struck = end, bool(workbook.font_list[font_index].struck_out)
        text, is_cell_struck = mark_struck_runs([*runs, (cell.value[start:], is_run_struck)])
        grid.set_cell(position, text)
        if is_cell_struck:
            grid.struck_rows.add(position[0])
    for (row, _), note in sheet.cell_note_map.items():
        grid.comments[row] = f"{grid.comments.get(row, '')} {note.text}".strip()


def _add_ods_layout(table: Element, styles: OdfStyles, grid: CellGrid) -> None:
    """Add to `grid` the details of the ods sheet `table` that the calamine library does not read.

    These are hidden rows and columns, struck text, vertically merged cells, comments, and formulas
    without a cached result, whose cells are set to "=FORMULA".
    """
    column_styles: dict[int, str | None] = {}
    for columns, element in _iter_spans(table.iter("table-column"), "columns", MAX_COLUMNS):
        if _is_hidden(element):
            grid.hidden_columns.update(columns)
        column_styles |= dict.fromkeys(columns, element.get("default-cell-style-name"))
    for rows, element in _iter_spans(table.iter("table-row"), "rows", MAX_LINES):
        if _is_hidden(element):
            grid.hidden_rows.update(rows)
        for columns, cell in _iter_spans(element, "columns", MAX_COLUMNS):
            position = rows.start, columns.start
            if (height := int(cell.get("number-rows-spanned", 1))) > 1:
                grid.merges.append((position, rows.start + height - 1))
            default_style = element.get("default-cell-style-name", column_styles.get(columns.start))
            runs = _list_ods_runs(
                cell, styles, styles.is_struck(cell.get("style-name", default_style))
            )
            if any(is_struck for _, is_struck in runs):
                text, is_struck = mark_struck_runs(runs)
                if is_struck:
                    grid.struck_rows.update(rows)
                else:
                    for repeated_position in product(rows, columns):
                        grid.set_cell(repeated_position, text.strip())
            has_result = cell.get("value-type") or len(cell)
            if cell.get("formula") and not has_result:
                grid.set_cell(position, "=FORMULA")
            for paragraph in cell.iterfind("annotation/p"):
                comment_parts = grid.comments.get(rows.start, ""), *paragraph.itertext()
                grid.comments[rows.start] = " ".join(comment_parts)[-1000:]


def _list_ods_runs(element: Element, styles: OdfStyles, is_struck: bool) -> list[TextRun]:
    """Return the text of the cell, paragraph or span `element`, without its comment."""
    runs = [
        ({"s": " ", "tab": " ", "line-break": "\n"}.get(element.tag, element.text or ""), is_struck)
    ]
    for child in element:
        if child.tag != "annotation":
            runs += _list_ods_runs(
                child, styles, styles.is_struck(child.get("style-name"), is_struck)
            )
        runs.append(("\n" if child.tag == "p" else child.tail or "", is_struck))
    return runs


def _iter_spans(
    elements: Iterable[Element], axis: str, max_count: int
) -> Iterator[tuple[range, Element]]:
    """Yield (range of indexes, element) for each ods row or column element, up to `max_count`.

    One element can stand for many repeated rows or columns. `axis` is "rows" or "columns".
    """
    start = 0
    for element in elements:
        end = start + max(1, int(element.get(f"number-{axis}-repeated", 1)))
        if start < max_count:
            yield range(start, min(end, max_count)), element
        start = end


def _is_hidden(element: Element) -> bool:
    return element.get("visibility") in ("collapse", "filter")
