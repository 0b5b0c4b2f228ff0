"""Edit the prices of an edition's profiles and upgrades in bulk, detecting concurrent changes.

A price is a record's cost or one of its Limits (the maximum number of copies in a party). The price
list is exported as CSV, and imported from CSV or a spreadsheet workbook.
"""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from django.utils.translation import gettext_lazy as _
from pydantic import TypeAdapter, ValidationError

from builder.catalogue.models import Edition, Faction, Profile, Upgrade
from builder.catalogue.schemas import Cost, Count
from builder.catalogue.validators.base import suggest_spelling
from builder.lists.escaping import escape_csv_cell
from builder.lists.exceptions import InputTooLargeError, ParseError
from builder.lists.limits import MAX_WORKBOOK_BYTES
from builder.lists.parsers.tables.csv_loader import load_csv_sheet, split_first_column
from builder.lists.parsers.tables.grid import SheetRow, SourceSheet
from builder.lists.parsers.tables.workbook_loader import load_workbook_sheets
from builder.lists.parsers.text.lexer import split_lines
from builder.lists.parsing import decode_text
from builder.lists.tasks import run_parser
from builder.lists.types import WORKBOOK_SIGNATURES
from rules.effects import TradeIn

PRICE_COLUMNS = {"cost": "Cost", "limit": "Limit", "limit_as_neutral": "Limit as Neutral"}
Prices = dict[str, int | None]  # Keyed by column.
_EMPTY_PRICE_VALUES = ("", "-", "–", "—", "none", "no limit", "unlimited", "n/a")
# At most two zeros after the separator, since 1.000 may mean a thousand.
_PRICE_PATTERN = re.compile(r"([0-9]{1,9})(?:[.,]00?)?")

_HEADER_LABELS = {
    "name": "Name",
    "group": "Group",
    **PRICE_COLUMNS,
    "id": "Id",
    "baseline": "When downloaded",
}
_COLUMNS_BY_HEADER = {heading.casefold(): key for key, heading in _HEADER_LABELS.items()} | {
    "price": "cost",
    "points": "cost",
    "model": "name",
}
MAX_IMPORT_ERRORS = 50


@dataclass
class PriceRow:
    """A record's stored prices, and the changes that a form or a spreadsheet requests."""

    record: Profile | Upgrade
    group: str
    stored_prices: Prices
    input_texts: dict[str, str]
    errors: dict[str, str] = field(default_factory=dict)  # Keyed by column.
    changes: Prices = field(default_factory=dict)

    @property
    def key(self) -> str:
        return f"{self.record._meta.model_name}.{self.record.slug}"

    @property
    def baseline(self) -> str:
        """The stored prices as text, in the order cost, `limit`, `limit_as_neutral`.

        An example is "was 12/2/none"; an upgrade has only the first two values. The text is
        included in the form or spreadsheet and sent back, to detect concurrent changes.
        """
        return "was " + "/".join(map(_format_price, self.stored_prices.values()))

    @property
    def has_trade_in(self) -> bool:
        return any(effect["type"] == TradeIn.type for effect in self.record.effects)

    @property
    def cells(self) -> list[dict[str, Any]]:
        return [
            {
                "name": f"{self.key}.{column}",
                "label": PRICE_COLUMNS[column],
                "text": self.input_texts[column],
                "stored_text": _format_price(stored_price),
                "changed": column in self.changes,
                "error": self.errors.get(column),
            }
            for column, stored_price in self.stored_prices.items()
        ]

    def parse_baseline(self, text: str) -> Prices | None:
        parts = text.casefold().strip().removeprefix("was ").split("/")
        try:
            pairs = zip(self.stored_prices, parts, strict=True)
            return {column: _parse_price(column, part, "") for column, part in pairs}
        except ValueError:
            return None

    def apply_input(self, column: str, text: str, baseline: Prices, points_name: str) -> None:
        """Parse the user's `text` for `column`, and update `changes`, `errors` and `input_texts`.

        `baseline` holds the prices that the user was shown, and a value equal to it is ignored. A
        message is put in `errors` if `text` is invalid, or if the stored price now differs from
        both `baseline` and `text`. `points_name` is a unit, such as "RP", that may follow the
        number.
        """
        stored_price = self.stored_prices[column]
        try:
            price = _parse_price(column, text, points_name)
        except ValueError as error:
            self.input_texts[column], self.errors[column] = text, str(error)
            self.changes.pop(column, None)
            return
        if price == baseline[column]:
            return
        self.input_texts[column] = "" if price is None else str(price)
        self.errors.pop(column, None)
        self.changes.pop(column, None)
        if price == stored_price:
            return
        self.changes[column] = price
        if stored_price != baseline[column]:
            self.errors[column] = (
                f"{PRICE_COLUMNS[column]} was changed from {_format_price(baseline[column])} to "
                f"{_format_price(stored_price)} in the meantime. "
                f"Save again to make it {_format_price(price)}."
            )


def load_price_rows(edition: Edition) -> list[PriceRow]:
    """Return a `PriceRow` for each recruitable profile, mount and upgrade, in that order.

    Recruitable profiles are sorted by their first faction's name and then by their own; the others
    by name. Profiles of kind "summon" are omitted, since they have no cost.
    """
    factions = dict(Faction.objects.filter(edition=edition).values_list("slug", "name"))
    models, mounts = [], []
    for profile in Profile.objects.filter(edition=edition).exclude(kind="summon"):
        if profile.kind == "mount":
            mounts.append(_make_price_row(profile, "Mounts"))
        else:
            first_faction_id = next(iter(profile.factions), "")
            models.append(_make_price_row(profile, factions.get(first_faction_id, "Models")))
    upgrades = [
        _make_price_row(upgrade, "Upgrades") for upgrade in Upgrade.objects.filter(edition=edition)
    ]
    return [
        row
        for rows in (models, mounts, upgrades)
        for row in sorted(rows, key=lambda row: (row.group, row.record.name.casefold()))
    ]


def _make_price_row(record: Profile | Upgrade, group: str) -> PriceRow:
    stored_prices = {
        column: getattr(record, column) for column in PRICE_COLUMNS if hasattr(record, column)
    }
    input_texts = {
        column: "" if value is None else str(value) for column, value in stored_prices.items()
    }
    return PriceRow(record, group, stored_prices, input_texts)


def save_price_changes(rows: list[PriceRow], draft: Edition) -> None:
    """Write the changes in `rows` to `draft`, which must be locked.

    `rows` may belong to the edition that `draft` was copied from.
    """
    for row in rows:
        if row.changes:
            records = type(row.record).objects.filter(edition=draft, slug=row.record.slug)
            records.update(**row.changes)


def _parse_price(column: str, text: str, points_name: str) -> int | None:
    label, excerpt = PRICE_COLUMNS[column], text.strip()[:40]
    normalized = unicodedata.normalize("NFKC", text).strip().removeprefix("'").casefold()
    if normalized in _EMPTY_PRICE_VALUES:
        if column == "cost":
            raise ValueError("Cost is missing. Write 0 if it is free.")
        return None
    match = _PRICE_PATTERN.fullmatch(normalized.removesuffix(points_name.casefold()).strip())
    if match is None:
        raise ValueError(f"{label} must be a whole number in plain digits, not “{excerpt}”.")
    try:
        return _get_price_adapter(column).validate_python(int(match[1]))
    except ValidationError as error:
        raise ValueError(f"{label} must be at most {error.errors()[0]['ctx']['le']:,}.") from None


@cache
def _get_price_adapter(column: str) -> TypeAdapter[int]:
    return TypeAdapter(Cost if column == "cost" else Count)


def _format_price(price: int | None) -> str:
    return "none" if price is None else str(price)


@dataclass
class PriceImportReport:
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def write_prices_csv(rows: list[PriceRow]) -> str:
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(_HEADER_LABELS.values())
    for row in rows:
        prices = map(row.stored_prices.get, PRICE_COLUMNS)
        writer.writerow(
            map(
                escape_csv_cell,
                (row.record.name, row.group, *prices, row.record.slug, row.baseline),
            )
        )
    return output.getvalue()


def apply_price_sheet(data: bytes, rows: list[PriceRow], points_name: str) -> PriceImportReport:
    """Record the prices in `data`, a CSV file or a workbook, as pending changes in `rows`.

    Nothing is saved, and records and columns that the sheet omits are unchanged. Return the errors
    and notes for the user; an unreadable file is reported there, not raised.
    """
    try:
        sheet = run_parser(_load_price_sheet, data)
    except ParseError as error:
        return PriceImportReport([str(error)])
    importer = _PriceSheetImporter(rows, points_name)
    for sheet_row in sheet.rows:
        importer.read_row(sheet_row)
        if len(importer.report.errors) >= MAX_IMPORT_ERRORS:
            importer.report.errors.append(f"The rows below row {sheet_row.number} were not read.")
            break
    if importer.has_rows_without_baseline:
        importer.report.notes.append(
            f"Some rows have nothing under “{_HEADER_LABELS['baseline']}”, "
            "so they may undo a change made since the sheet was written. Check each change below."
        )
    return importer.report


def _load_price_sheet(data: bytes) -> SourceSheet:
    if len(data) > MAX_WORKBOOK_BYTES:
        raise InputTooLargeError(
            _("The file is larger than the limit of %(megabytes)s MB."),
            code="file-too-large",
            megabytes=MAX_WORKBOOK_BYTES >> 20,
        )
    if data.startswith(WORKBOOK_SIGNATURES):
        sheets = [
            split_first_column(sheet, is_header_row=_is_price_header)
            for sheet in load_workbook_sheets(data)[1]
            if not sheet.hidden
        ]
    else:
        sheet = load_csv_sheet(split_lines(decode_text(data)[0]), _is_price_header)
        sheets = [sheet] if sheet else []
    sheets = [sheet for sheet in sheets if any(_is_price_header(row.cells) for row in sheet.rows)]
    if not sheets:
        raise ParseError(
            _(
                "No row of headings was found. It needs Name or Id, and Cost or Limit. Download "
                "the spreadsheet to see its shape."
            ),
            code="no-header-row",
        )
    if len(sheets) > 1:
        names = " and ".join(f"“{sheet.name}”" for sheet in sheets)
        raise ParseError(
            _("The sheets %(names)s each hold prices. Keep only the one that you mean."),
            code="several-price-sheets",
            names=names,
        )
    return sheets[0]


def _normalize_cell(text: str) -> str:
    return " ".join(text.replace("’", "'").replace("_", " ").casefold().split()).removeprefix("'")


def _identify_columns(cells: list[str]) -> list[str]:
    """Return the column key, such as "cost", of each of the header `cells`, or "" if unrecognized.

    Text in brackets is ignored, as in "Cost (RP)".
    """
    return [_COLUMNS_BY_HEADER.get(_normalize_cell(cell.partition("(")[0]), "") for cell in cells]


def _is_price_header(cells: list[str]) -> bool:
    columns = set(_identify_columns(cells))
    return bool(columns & {"name", "id"} and columns & set(PRICE_COLUMNS))


class _PriceSheetImporter:
    def __init__(self, rows: list[PriceRow], points_name: str) -> None:
        self.rows, self.points_name = rows, points_name
        self.report = PriceImportReport()
        self.column_indexes: dict[str, int] = {}
        self.first_row_numbers: dict[str, int] = {}
        self.has_rows_without_baseline = False

    def read_row(self, sheet_row: SheetRow) -> None:
        try:
            if _is_price_header(sheet_row.cells):
                self._read_header(sheet_row)
            elif self.column_indexes:
                self._read_prices(sheet_row)
        except ParseError as error:
            self.report.errors.append(str(error))

    def _read_header(self, sheet_row: SheetRow) -> None:
        columns = _identify_columns(sheet_row.cells)
        self.column_indexes = {}
        for index, column in enumerate(columns):
            if column and columns.count(column) > 1:
                raise ParseError(
                    _("Row %(row)s: two columns give the %(column)s. Remove one."),
                    code="duplicate-column",
                    row=sheet_row.number,
                    column=_HEADER_LABELS[column],
                )
            if not column and sheet_row.get_cell(index):
                self.report.notes.append(
                    f"The column “{sheet_row.get_cell(index)[:40]}” was not read."
                )
        self.column_indexes = {column: index for index, column in enumerate(columns) if column}

    def _read_prices(self, sheet_row: SheetRow) -> None:
        cells = {
            column_key: sheet_row.get_cell(index)
            for column_key, index in self.column_indexes.items()
        }
        if not any(cells.get(key) for key in (*PRICE_COLUMNS, "id")):
            return  # A title or a comment row.
        row = self._find_price_row(cells.get("id", ""), cells.get("name", ""), sheet_row.number)
        name = row.record.name
        first_row_number = self.first_row_numbers.setdefault(row.key, sheet_row.number)
        if first_row_number != sheet_row.number:
            raise ParseError(
                _("Row %(row)s: %(name)s is in row %(first_row)s too. Keep one of them."),
                code="duplicate-row",
                row=sheet_row.number,
                name=name,
                first_row=first_row_number,
            )
        if sheet_row.exclusion_reason == "struck":
            self.report.notes.append(
                f"Row {sheet_row.number}: {name} is struck out, and was not read."
            )
            return
        baseline = row.parse_baseline(cells.get("baseline", ""))
        self.has_rows_without_baseline |= baseline is None
        for column in (column for column in PRICE_COLUMNS if column in cells):
            try:
                price = _parse_price(column, cells[column], self.points_name)
            except ValueError as error:
                self.report.errors.append(f"Row {sheet_row.number}, {name}: {error}")
                continue
            if column not in row.stored_prices:
                if price is not None:
                    raise ParseError(
                        _("Row %(row)s: %(name)s is an upgrade, so it has no %(column)s."),
                        code="price-not-applicable",
                        row=sheet_row.number,
                        name=name,
                        column=PRICE_COLUMNS[column],
                    )
                continue
            row.apply_input(column, cells[column], baseline or row.stored_prices, self.points_name)
            if baseline and price == baseline[column] != row.stored_prices[column]:
                self.report.notes.append(
                    f"Row {sheet_row.number}, {name}: {PRICE_COLUMNS[column]} has become "
                    f"{_format_price(row.stored_prices[column])} since the sheet was downloaded "
                    f"with {_format_price(price)}. The newer one is kept."
                )

    def _find_price_row(self, record_id: str, name: str, row_number: int) -> PriceRow:
        name_matches = [
            row for row in self.rows if _normalize_cell(row.record.name) == _normalize_cell(name)
        ]
        matches = (
            [row for row in self.rows if row.record.slug == record_id.casefold()]
            if record_id
            else name_matches
        )
        if len(matches) > 1:
            raise ParseError(
                _("Row %(row)s: a model and an upgrade are both called “%(name)s”. Give its Id."),
                code="ambiguous-name",
                row=row_number,
                name=name,
            )
        if not matches and not (name or record_id):
            raise ParseError(
                _("Row %(row)s: it has prices and no name."), code="missing-name", row=row_number
            )
        if not matches:
            unknown_value = record_id or name
            valid_values = (row.record.slug if record_id else row.record.name for row in self.rows)
            suggestion = suggest_spelling(unknown_value, valid_values)
            raise ParseError(
                _("Row %(row)s: nothing that is priced here is “%(value)s”.%(suggestion)s"),
                code="unknown-record",
                row=row_number,
                value=unknown_value[:60],
                suggestion=suggestion,
            )
        if name_matches and matches[0] not in name_matches:
            raise ParseError(
                _("Row %(row)s: the Id “%(id)s” is that of %(id_name)s, not of %(name)s."),
                code="id-name-mismatch",
                row=row_number,
                id=record_id,
                id_name=matches[0].record.name,
                name=name,
            )
        return matches[0]
