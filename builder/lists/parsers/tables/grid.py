"""Rows, sheets and tables, independent of the file format, and detection of header rows.

A column's role is a string that says what it holds, such as "model" or "cost", and is empty if that
is unknown. keywords/tables.toml has the headings of each role, and the marker keywords: cell values
that mean "yes", "no", "total" or "pool".
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

from django.utils.translation import gettext_lazy

from builder.jobs.exceptions import JobAbortedError
from builder.lists import keywords
from builder.lists.exceptions import InputTooLargeError
from builder.lists.limits import MAX_BYTES, MAX_COLUMNS, MAX_LINES
from builder.lists.matching import make_name_key, split_words

MAX_CELLS = 30_000
# The parameters of the messages about a table's size.
SIZE_LIMIT_PARAMS = {
    "rows": f"{MAX_LINES:,}",
    "columns": str(MAX_COLUMNS),
    "cells": f"{MAX_CELLS:,}",
}
CellPosition = tuple[int, int]  # 0-based row and column

# Roles of columns that describe the whole list, named like the labels of a typed list.
METADATA_ROLES = ("Name", "Player", "Faction", "Format", "Size", "Edition", "Extra")
# The headings of a form are questions. The first of these roles with a keyword in one applies.
_FORM_ROLE_PRIORITY = ("harmless", "Name", "Size", "Faction", "leader", "remarks", "Player", "name")
_MAX_HEADING_LENGTH = 200


_EXPORT_ROLES = {"model", "leader", "nickname", "mount", "upgrades", "cost", "Format", "Edition"}


@dataclass
class SheetRow:
    number: int  # 1-based, as a spreadsheet shows it
    cells: list[str]
    exclusion_reason: Literal["", "hidden", "struck"] = ""
    merged: set[int] = field(default_factory=set)  # columns that repeat a merged cell above
    comments: list[str] = field(default_factory=list)

    def get_cell(self, column_index: int) -> str:
        return self.cells[column_index].strip() if column_index < len(self.cells) else ""

    @property
    def filled_cells(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    @property
    def text(self) -> str:
        return " | ".join(" ".join(cell.split()) for cell in self.filled_cells)


@dataclass
class SourceSheet:
    name: str
    rows: list[SheetRow]
    hidden: bool = False
    hidden_columns: set[int] = field(default_factory=set)

    @property
    def cell_count(self) -> int:
        return sum(len(row.filled_cells) for row in self.rows)

    @property
    def text(self) -> str:
        """The sheet as text, with each row on the line that has its number."""
        texts = {row.number: row.text for row in self.rows}
        return "\n".join(texts.get(number, "") for number in range(1, max(texts, default=0) + 1))


@dataclass
class CellGrid:
    """A sparse sheet that is being loaded. It stores only non-empty cells."""

    cells: dict[CellPosition, str] = field(default_factory=dict)
    merges: list[tuple[CellPosition, int]] = field(default_factory=list)  # first cell, and last row
    comments: dict[int, str] = field(default_factory=dict)  # by row
    hidden_rows: set[int] = field(default_factory=set)
    struck_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    _size: int = 0

    def set_cell(self, position: CellPosition, value: object) -> None:
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        text = "" if value is None else str(value)
        self._size += len(text)  # one shared string can fill any number of cells
        if self._size > MAX_BYTES:
            raise InputTooLargeError(
                gettext_lazy("The sheet is past the limit of 1 MB of text."),
                code="sheet-text-too-long",
            )
        if text.strip():
            if (
                position[0] >= MAX_LINES
                or position[1] >= MAX_COLUMNS
                or len(self.cells) >= MAX_CELLS
            ):
                raise make_workbook_size_error()
            self.cells[position] = text

    def to_sheet(self, name: str, *, hidden: bool) -> SourceSheet:
        rows: dict[int, SheetRow] = {}
        repeated_positions = set(self._fill_merged_cells())
        for (row, column), text in sorted(self.cells.items()):
            sheet_row = rows.setdefault(row, SheetRow(row + 1, []))
            sheet_row.cells += [""] * (column - len(sheet_row.cells)) + [text]
            if (row, column) in repeated_positions:
                sheet_row.merged.add(column)
        for row, comment in self.comments.items():
            if row < MAX_LINES:
                rows.setdefault(row, SheetRow(row + 1, [])).comments.append(comment)
        for row in rows.keys() & (self.hidden_rows | self.struck_rows):
            rows[row].exclusion_reason = "hidden" if row in self.hidden_rows else "struck"
        return SourceSheet(name, [rows[row] for row in sorted(rows)], hidden, self.hidden_columns)

    def _fill_merged_cells(self) -> Iterable[CellPosition]:
        for (top, column), bottom in self.merges:
            if text := self.cells.get((top, column)):
                for row in range(top + 1, min(bottom + 1, MAX_LINES)):
                    self.set_cell((row, column), text)
                    yield row, column


@lru_cache(maxsize=4096)
def _make_cell_key(text: str) -> str:
    """Return the lookup key of a cell's `text`: its letters and digits, case-folded, unaccented.

    If `text` has none, as with "✓", return `text` without surrounding whitespace.
    """
    return make_name_key(text[:_MAX_HEADING_LENGTH]) or text.strip(" \n\ufe0f")


_LANGUAGES = keywords.load_keywords("tables").values()
_ROLES_BY_HEADING = {
    _make_cell_key(heading): role
    for language in reversed(_LANGUAGES)  # the first language wins a shared word
    for role, headings in language["headings"].items()
    for heading in headings.split(",")
} | {"#": "index"}
_MARKERS_BY_WORD = {
    _make_cell_key(word): mark
    for language in _LANGUAGES
    for mark in ("yes", "no", "total", "pool")
    for word in language[mark].split(",")
}


def classify_marker(cell: str) -> str:
    """Return the keyword class of `cell`: "yes", "no", "total" or "pool", in any known language.

    An empty cell is "no". Return an empty string if `cell` is not such a keyword.
    """
    return (
        _MARKERS_BY_WORD.get(_make_cell_key(re.sub(r"^([01])[.,]0+$", r"\1", cell)), "")
        if cell
        else "no"
    )


def _get_heading_role(heading: str) -> str:
    """Return what a column with `heading` holds, such as "model" or "cost", or "" if unknown.

    Trailing digits and a suffix in parentheses are ignored: "Model 2" has the role of "Model".
    """
    keys = (
        _make_cell_key(text).rstrip("0123456789") for text in (heading, heading.partition("(")[0])
    )
    return next((_ROLES_BY_HEADING[key] for key in keys if key in _ROLES_BY_HEADING), "")


def detect_column_roles(cells: Sequence[str], *, is_first_table: bool = True) -> list[str] | None:
    """Return each column's role, such as "model" or "cost", or None if `cells` is not a header.

    An unknown heading has the role "". A header needs at least two recognized headings, and one of
    these:
    - A column of model names.
    - A column with a whole list in each cell, and a player or timestamp column, as in the responses
      to an online form.
    - A column of upgrades, if `is_first_table` is False: a table of upgrades may follow the table
      of models in a sheet.
    """
    roles = [cell and _get_heading_role(cell) for cell in cells]
    if not any(roles):
        return None
    if "time" in roles or "Player" in roles:
        roles = [
            known or _get_form_question_role(cell) for known, cell in zip(roles, cells, strict=True)
        ]
    elif any(re.match(r"\s*\d|.*:\s*\S", cell) for cell in cells):
        return None  # a typed line, or a row of values
    if "model" in roles:
        name_role = "Player" if "time" in roles else "nickname"
        role_overrides = {"name": name_role, "list": "Name"}
    elif "list" in roles and {"time", "Player", "name"} & set(roles):
        role_overrides = {"name": "Player"}
    else:
        role_overrides = {"name": "model"}
    roles = [role_overrides.get(role, role) for role in roles]
    known_roles = set(roles) - {""}
    has_list_column = "model" in known_roles or (
        "list" in known_roles and known_roles & {"time", "Player"}
    )
    if has_list_column or (not is_first_table and "upgrades" in known_roles):
        return roles if len(known_roles) > 1 or roles.count("model") > 1 else None
    return None


def _get_form_question_role(heading: str) -> str:
    words = split_words(heading[:_MAX_HEADING_LENGTH])
    phrases = (
        "".join(words[index : index + n]) for index in range(len(words)) for n in (1, 2, 3, 4)
    )
    found_roles = {_ROLES_BY_HEADING.get(phrase) for phrase in phrases if len(phrase) > 2}
    if "name" in found_roles and "list" in found_roles:
        return "Name"
    if "list" in found_roles and not found_roles & {"remarks", "Name"}:
        return "list"  # "Paste your list, with its faction and Leader"
    return next((role for role in _FORM_ROLE_PRIORITY if role in found_roles), "")


@dataclass
class SheetTable:
    """A header row and the rows below it."""

    headings: SheetRow | None = None  # None for the rows above the first header
    roles: list[str] = field(default_factory=list)
    rows: list[SheetRow] = field(default_factory=list)
    # "Faction | Soga", with its text line
    label_rows: list[tuple[SheetRow, str]] = field(default_factory=list)
    has_previous_table: bool = False

    @property
    def is_eldfall_export(self) -> bool:
        """Whether the table has the columns of this site's own CSV export (`write_csv`).

        The parser takes the values of such a table literally.
        """
        return set(self.roles) >= _EXPORT_ROLES

    @property
    def is_upgrade_table(self) -> bool:
        """Whether the table assigns upgrades to the models of an earlier table.

        It does if it follows another table and its upgrades column precedes its model column.
        """
        upgrades, models = self.find_columns("upgrades"), self.find_columns("model")
        return self.has_previous_table and bool(upgrades and models) and upgrades[0] < models[0]

    def get_heading(self, column_index: int) -> str:
        return self.headings.get_cell(column_index) if self.headings else ""

    def find_columns(self, *roles: str) -> list[int]:
        return [column_index for column_index, role in enumerate(self.roles) if role in roles]

    def get_values(self, row: SheetRow, role: str) -> list[str]:
        return [
            cell for column_index in self.find_columns(role) if (cell := row.get_cell(column_index))
        ]

    def get_player_name(self, row: SheetRow) -> str:
        """Return the distinct values in the player columns of `row`, joined with spaces.

        A form may ask for the first and last names separately.
        """
        return " ".join(dict.fromkeys(self.get_values(row, "Player")))

    def get_exclusion_reason(self, row: SheetRow) -> str:
        is_marked_hidden = any(
            classify_marker(cell) == "yes" for cell in self.get_values(row, "hidden")
        )
        return "hidden" if is_marked_hidden else row.exclusion_reason

    def copy_with_role(self, column_index: int, role: str) -> "SheetTable":
        """Return a copy of the table in which `column_index` has `role`."""
        return replace(
            self, roles=[*self.roles[:column_index], role, *self.roles[column_index + 1 :]]
        )


def split_tables(sheet: SourceSheet) -> list[SheetTable]:
    tables = [SheetTable()]
    for row in sheet.rows:
        table, has_previous_table = tables[-1], len(tables) > 1
        # Skip rules, Excel's "sep=;" line and Markdown code fences.
        if not row.comments and re.fullmatch(r"[\s|:=-]*|sep=.?|```\w*", row.text):
            if table.headings and table.rows and re.search("[=-]{3}", row.text):
                table.label_rows.append((row, "---"))  # the rows below may be spares
            continue
        if (
            table.headings
            and row.merged
            and len(row.merged) == len(row.filled_cells)
            and not table.rows
        ):
            continue  # headings that are two rows high
        if not _is_export_row(row, table) and (
            roles := detect_column_roles(row.cells, is_first_table=not has_previous_table)
        ):
            tables.append(SheetTable(row, roles, has_previous_table=has_previous_table))
        elif not row.exclusion_reason and (label := _format_label_row(row, table)):
            table.label_rows.append((row, label))
        else:
            table.rows.append(row)
            if table.headings:
                table.roles += [""] * (len(row.cells) - len(table.roles))
    return tables


def _is_export_row(row: SheetRow, table: SheetTable) -> bool:
    """Return whether `table` is Eldfall's own CSV export and `row` is one of its data rows.

    A data row is the first one below the header, or has an integer cost. Such a row must not be
    read as a header or a label, even if its nickname looks like one.
    """
    if not table.is_eldfall_export:
        return False
    return not table.rows or any(map(str.isdigit, table.get_values(row, "cost")))


def _format_label_row(row: SheetRow, table: SheetTable) -> str:
    """Return "Label: value" if `row` states one property of the whole list, such as its faction.

    Such a row has two filled cells, as in "Faction | Soga", or a single "Faction: Soga" cell below
    a header. The result is a line for the text parser. Return an empty string for any other row.
    """
    filled_cells = row.filled_cells
    start = next(
        (column_index for column_index, cell in enumerate(row.cells) if cell.strip()), None
    )
    if (
        start is None
        or start in table.find_columns(*METADATA_ROLES, "list", "time")
        or _is_export_row(row, table)
    ):
        return ""
    role = _get_heading_role(filled_cells[0])
    label = {"leader": "Leader", "remarks": "Notes", "name": "Name"}.get(role, role)
    if len(filled_cells) == 2 and label in (*METADATA_ROLES, "Leader", "Notes"):
        return f"{label}: {' '.join(filled_cells[1].split())}"
    prefix, colon, _ = filled_cells[0].partition(":")
    is_label = table.headings and len(filled_cells) == 1 and colon and _get_heading_role(prefix)
    return " ".join(filled_cells[0].split()) if is_label else ""


def make_workbook_size_error() -> InputTooLargeError:
    message = gettext_lazy(
        "The workbook is past the limit of %(rows)s rows, %(columns)s columns or %(cells)s "
        "filled cells."
    )
    return InputTooLargeError(message, code="workbook-too-large", **SIZE_LIMIT_PARAMS)


def make_workbook_abort_error(error: JobAbortedError) -> InputTooLargeError:
    """Return the rejection of an ods or xls workbook whose job ended with `error`."""
    if error.code != "timeout":
        return make_workbook_size_error()
    message = gettext_lazy("The workbook takes too long to open. Save it as xlsx or CSV.")
    return InputTooLargeError(message, code="workbook-timeout")
