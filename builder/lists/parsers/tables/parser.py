"""Parse the sheets of a CSV file or workbook into one list, or split them by player.

Rows are converted to lines of text, which the parser for typed lists (`parsers.text`) then reads.
No cell is dropped silently: one that is neither converted nor known to be irrelevant produces a
question. One sheet is read as the list, and every other sheet produces a note or a question.
"""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from django.utils.translation import gettext_lazy

from builder.lists.escaping import make_excerpt, quote_excerpt, quote_text, unquote_text
from builder.lists.exceptions import InputTooLargeError, MultipleListsError, ParseError
from builder.lists.finalize import finalize_party
from builder.lists.formats.code import find_links
from builder.lists.formats.document import GetCatalogue
from builder.lists.limits import MAX_NAME, MAX_WORDS
from builder.lists.matching import NameIndex, get_name_index, split_words
from builder.lists.messages import make_message
from builder.lists.parsed_party import ParsedParty
from builder.lists.parsers.peers.oni_quest_advisor import find_advisor_codes
from builder.lists.parsers.tables.grid import (
    METADATA_ROLES,
    SheetRow,
    SheetTable,
    SourceSheet,
    classify_marker,
    split_tables,
)
from builder.lists.parsers.tables.inference import (
    NumberedLine,
    RowAmbiguity,
    TableEntry,
    UnresolvedColumn,
    add_ambiguity_questions,
    convert_entry_to_lines,
    infer_column_roles,
    is_leader_remark,
    is_upgrade_list,
    iter_add_amendments,
    iter_row_entries,
    match_single_record,
    parse_count,
    unescape_csv_cell,
)
from builder.lists.parsers.text.parser import add_remark_questions, parse_lines
from builder.lists.presenters import get_faction_label
from builder.lists.types import ParseNote, ParseResult, PlayerList
from rules import Catalogue, Party
from rules.party import AddUpgrade, Amendment, Answer, Question, SetCount, SetGame
from rules.questions import add_questions

_DATE_OR_TIME = re.compile(r"\b\d{1,4}[-./]\d\d?[-./]\d{1,4}|\b\d\d?(?::\d\d){1,2}")

RowOutput = NumberedLine | RowAmbiguity | ParseNote
_EXCLUSION_MESSAGES = {
    "hidden": make_message("row-hidden"),
    "struck": make_message("row-struck"),
}
_SKIPPED_ROLES = ("harmless", "time", "index", "role", "hidden")
_MAX_LIST_CELLS = 3000
# Each answer about a column needs a parse of the whole table.
_MAX_COLUMNS_WITH_ANSWERS = 5

_MODEL_DETAIL_ROLES = ("count", "leader", "upgrades", "mount", "choices", "")


def parse_sheets(
    sheets: list[SourceSheet], get_catalogue: GetCatalogue
) -> tuple[ParsedParty, SourceSheet]:
    """Parse the first visible sheet that has models, and return (the parsed party, that sheet).

    Sheets with a header row are tried first. If none has models, the first that parses is used.
    Every other sheet adds a note or a question to the party. Raise `MultipleListsError` if a sheet
    has the lists of several players, and `ParseError` if no visible sheet can be parsed.
    """
    visible_sheets = [sheet for sheet in sheets if not sheet.hidden]
    if not visible_sheets:
        raise ParseError(
            gettext_lazy("The workbook has nothing on its visible sheets."),
            code="no-visible-sheets",
        )
    _reject_multiple_lists(visible_sheets)
    _enforce_word_limit(visible_sheets)
    parsed_party, list_sheet = _parse_first_list(visible_sheets, get_catalogue)
    for sheet in sheets:
        if sheet.hidden:
            parsed_party.add_note(
                "skipped",
                make_message("skipped-hidden-sheet", sheet=make_excerpt(sheet.name)),
                None,
            )
        elif sheet is not list_sheet:
            _check_other_sheet(sheet, list_sheet, parsed_party)
    return parsed_party, list_sheet


def _enforce_word_limit(sheets: list[SourceSheet]) -> None:
    """Raise `InputTooLargeError` if the sheets to be parsed have over `MAX_WORDS` words in all.

    The text parser limits one sheet at a time, so a single sheet is left to it.
    """
    parsed_sheets = [sheet for sheet in sheets if sheet.cell_count <= _MAX_LIST_CELLS]
    if len(parsed_sheets) < 2:
        return
    rows = (row for sheet in parsed_sheets for row in sheet.rows)
    texts = (text for row in rows for text in (*row.filled_cells, *row.comments))
    word_counts = (max(1, len(split_words(text))) for text in texts)
    if sum(word_counts) > MAX_WORDS:
        raise InputTooLargeError(
            gettext_lazy(
                "The workbook has more than the limit of %(limit)s words. Copy the list to a new "
                "one."
            ),
            code="workbook-too-many-words",
            limit=f"{MAX_WORDS:,}",
        )


def _parse_first_list(
    sheets: list[SourceSheet], get_catalogue: GetCatalogue
) -> tuple[ParsedParty, SourceSheet]:
    errors: list[ParseError] = []
    empty_results = []
    # Try the sheets that have a header row first.
    for sheet in sorted(sheets, key=lambda sheet: len(split_tables(sheet)) == 1):
        try:
            parsed_party = _parse_sheet(sheet, get_catalogue)
        except InputTooLargeError:
            raise
        except ParseError as error:
            errors.append(error)
        else:
            if parsed_party.models:
                return parsed_party, sheet
            empty_results.append((parsed_party, sheet))
    if not empty_results:
        raise errors[0]
    return empty_results[0]


def _check_other_sheet(
    sheet: SourceSheet, list_sheet: SourceSheet, parsed_party: ParsedParty
) -> None:
    try:
        other_party = _parse_sheet(sheet, lambda _: parsed_party.catalogue)
        declared_game = SetGame(
            other_party.size, other_party.play, other_party.kind, other_party.faction
        )
        party = finalize_party(other_party, "xlsx").party
        answers = (
            [] if party.questions else list(_iter_sheet_answers(party, declared_game, parsed_party))
        )
    except ParseError:
        if not _has_game_terms(sheet, parsed_party):
            parsed_party.add_note(
                "skipped", make_message("skipped-sheet", sheet=make_excerpt(sheet.name)), None
            )
            return
        answers = []
    message = make_message(
        "other-sheet", list_sheet=make_excerpt(list_sheet.name), sheet=make_excerpt(sheet.name)
    )
    gives_upgrades = bool(answers) and answers[0].content == make_message("sheet-gives-upgrades")
    parsed_party.add_question(
        None,
        " / ".join(row.text for row in sheet.rows[:9]),
        message,
        *answers,
        is_left_out=not gives_upgrades,
    )


def _has_game_terms(sheet: SourceSheet, parsed_party: ParsedParty) -> bool:
    """Return whether `sheet` has any word that suggests a list, ignoring dates and times.

    That is a word of a catalogue name, "guildsworn", "roster", or a possible Game Size: a multiple
    of 5 with two or three digits.
    """
    names = get_name_index(parsed_party.catalogue)
    words = split_words(_DATE_OR_TIME.sub(" ", sheet.text))
    return any(
        re.fullmatch(r"\d{1,2}[05]", word)
        or word in ("guildsworn", "roster")
        or word in names.by_full_name
        or (len(word) > 3 and word in names.by_word)
        for word in words
    )


def _iter_sheet_answers(
    party: Party, declared_game: SetGame, parsed_party: ParsedParty
) -> Iterator[Answer]:
    game_amendments = () if declared_game == SetGame() else (declared_game,)
    tags = [entry.tag for entry in parsed_party.models]
    ids = [entry.id for entry in parsed_party.models]
    if party.models and all(m.upgrades and ids.count(m.profile) == 1 for m in party.models):
        upgrade_amendments: list[Amendment] = [
            AddUpgrade(tags[ids.index(model.profile)], purchase.upgrade, purchase.choices)
            for model in party.models
            for purchase in model.upgrades
        ]
        yield Answer(
            make_message("sheet-gives-upgrades"),
            (*upgrade_amendments, *iter_add_amendments(party, ()), *game_amendments),
        )
    additions = (*iter_add_amendments(party, party.models), *game_amendments)
    if additions:
        yield Answer(make_message("add-sheet"), additions)
    if party.models and not parsed_party.pool:
        removals = (SetCount(entry.tag, 0) for entry in parsed_party.models if entry.copy_count)
        full_game = replace(declared_game, faction=party.faction or None)
        yield Answer(
            make_message("use-sheet"),
            (*removals, *iter_add_amendments(party, party.models), full_game),
        )


def parse_pasted_cell(
    sheets: list[SourceSheet], parse_cell: Callable[[str], ParseResult], get_catalogue: GetCatalogue
) -> ParseResult | None:
    """Parse a table with one data row, whose "list" column holds a link, a party code or JSON.

    Such a row is typically a response to an online form. The cell is parsed with `parse_cell`. The
    row's player name, if any, replaces the party's, and other cells that do not match the party
    become questions. Return None for any other table.
    """
    rows = [(t, row) for s in sheets if not s.hidden for t in split_tables(s) for row in t.rows]
    if len(rows) != 1:
        return None
    table, row = rows[0]
    cells = table.get_values(row, "list")
    if len(cells) != 1:
        return None
    cell = cells[0]
    is_code = len(cell.split()) == 1 and (find_links(cell) or find_advisor_codes(cell))
    if not (cell.startswith("{") or is_code):
        return None
    parse_result = parse_cell(cell)
    party = replace(
        parse_result.party,
        player=table.get_player_name(row)[:MAX_NAME] or parse_result.party.player,
    )
    catalogue = get_catalogue(party.edition)
    expected_values = {get_faction_label(party, catalogue), str(party.size), party.name}
    expected_values |= {
        catalogue.get_profile_name(model.profile) for model in party.models if model.leader
    }
    expected_words, questions = set(map(split_words, expected_values)), []
    for column_index, role in enumerate(table.roles):
        value = row.get_cell(column_index)
        is_irrelevant = role in ("list", "Player", "Name", "time", "harmless", "index")
        if value and not is_irrelevant and split_words(value) not in expected_words:
            heading = quote_excerpt(table.get_heading(column_index))
            message = make_message("column-beside-list", heading=heading)
            questions.append(Question(None, value, message))
    if row.exclusion_reason:
        questions.append(Question(row.number, row.text, make_message("row-excluded")))
    visible_sheets = [sheet for sheet in sheets if not sheet.hidden]
    remarks = [
        comment for s in visible_sheets for other_row in s.rows for comment in other_row.comments
    ]
    for other_row, line in (
        pair for s in visible_sheets for t in split_tables(s) for pair in t.label_rows
    ):
        if split_words(other_row.filled_cells[-1]) not in expected_words:
            remarks.append(line)
    party = add_remark_questions(party, remarks, catalogue)
    note = ParseNote("assumed", make_message("read-from-cell", row=row.number))
    return replace(
        parse_result, party=add_questions(party, questions), notes=(note, *parse_result.notes)
    )


def _parse_sheet(sheet: SourceSheet, get_catalogue: GetCatalogue) -> ParsedParty:
    if sheet.cell_count > _MAX_LIST_CELLS:
        raise ParseError(
            gettext_lazy("The list has more than the limit of %(limit)s cells."),
            code="too-many-cells",
            limit=f"{_MAX_LIST_CELLS:,}",
        )
    tables = split_tables(sheet)
    metadata = _collect_metadata(tables)
    names = get_name_index(_get_declared_catalogue(metadata.get("Edition", {}), get_catalogue))
    parts = _parse_table(tables[0], sheet.hidden_columns, names)
    unused_cells = _pop_unused_faction_cells(metadata.get("Faction", {}), names)
    # A Faction column that varies gives each model's banner, not the party's faction.
    banners = metadata.pop("Faction") if len(metadata.get("Faction", ())) > 1 else {}
    parts += [
        (row, f"{label}: {value}") for label in metadata for value, row in metadata[label].items()
    ]
    for table in tables[1:]:
        parts += _parse_table(table, sheet.hidden_columns, names)
    lines = [part for part in parts if isinstance(part, tuple)]
    header_line = next((table.headings.number for table in tables if table.headings), 0)
    parsed_party = parse_lines(lines + unused_cells, get_catalogue, header_line)
    for banner in banners:
        parsed_party.hinted_factions.update(
            record.id for record in names.by_full_name.get("".join(split_words(banner)), ())
        )
    parsed_party.notes += [part for part in parts if isinstance(part, ParseNote)]
    add_ambiguity_questions(
        [part for part in parts if isinstance(part, RowAmbiguity)], parsed_party
    )
    return parsed_party


def _pop_unused_faction_cells(
    rows_by_value: dict[str, int], names: NameIndex
) -> list[NumberedLine]:
    """Remove the values that name no faction from a Faction column that has several values.

    Return them as comments for the text parser, which asks about any that may affect the party.
    """
    if len(rows_by_value) < 2:
        return []
    matches = {value: names.match(split_words(value[:80]) or ("",)) for value in rows_by_value}
    unused_values = [v for v, m in matches.items() if not m or m.records[0].kind != "faction"]
    return [(rows_by_value.pop(value), f"// {value}") for value in unused_values]


def _collect_metadata(tables: list[SheetTable]) -> dict[str, dict[str, int]]:
    """Return the values in the columns of `tables` that describe the whole list, not one model.

    The result is {label: {distinct value: number of its first row}}. The labels are those of
    `METADATA_ROLES`, such as "Player" and "Faction", and "Notes" for Eldfall's own CSV export.
    Player names, notes and an export's list name are quoted, so that the text parser takes them
    literally.

    This also mutates `table.roles`. A column headed "Extra" holds the party's `x-` keys as JSON
    only in Eldfall's own export, so in any other table it is marked as unrecognized (the role "")
    and is not collected.
    """
    metadata: dict[str, dict[str, int]] = {}
    for table in tables:
        if not table.is_eldfall_export:
            table.roles = ["" if role == "Extra" else role for role in table.roles]
        for row in table.rows:
            row_values = {label: table.get_values(row, label) for label in METADATA_ROLES}
            row_values["Player"] = [player] if (player := table.get_player_name(row)) else []
            if table.is_eldfall_export and row is table.rows[0]:
                row_values["Notes"] = table.get_values(row, "remarks")
            for label, values in row_values.items():
                for value in map(unescape_csv_cell, values):
                    is_literal = label in ("Player", "Notes") or (
                        label == "Name" and table.is_eldfall_export
                    )
                    value = (
                        quote_text(unquote_text(value))
                        if is_literal
                        else " ".join(value.split("\n"))
                    )
                    metadata.setdefault(label, {}).setdefault(value, row.number)
    return metadata


def _get_declared_catalogue(editions: dict[str, int], get_catalogue: GetCatalogue) -> Catalogue:
    edition = next(iter(editions), None)
    try:
        return get_catalogue(edition and unquote_text(edition))
    except LookupError as error:
        line = editions.get(edition or "", 1)
        raise ParseError(
            gettext_lazy("Line %(line)s: %(cause)s"), code="unknown-edition", line=line, cause=error
        ) from None


def _parse_table(table: SheetTable, hidden_columns: set[int], names: NameIndex) -> list[RowOutput]:
    unresolved_columns = infer_column_roles(table, hidden_columns, names)
    parts: list[RowOutput] = [*_parse_headings(table, unresolved_columns, names)]
    labels = {row.number: line for row, line in table.label_rows}
    previous_entries: list[TableEntry] = []
    for row in sorted([*table.rows, *(row for row, _ in table.label_rows)], key=lambda r: r.number):
        if row.number in labels:
            parts.append((row.number, labels[row.number]))
        elif exclusion_reason := table.get_exclusion_reason(row):
            row_parts = _parse_row(row, table, [], names)
            lines = [part for part in row_parts if isinstance(part, tuple)]
            message, alternatives = (
                _EXCLUSION_MESSAGES[exclusion_reason],
                {make_message("include-row"): lines},
            )
            parts.append(RowAmbiguity(row, message, alternatives, is_left_out=True))
        else:
            parts += _parse_row(row, table, previous_entries, names)
        parts += (_parse_row_remark(row, comment, table, names) for comment in row.comments)
    return parts


def _parse_headings(
    table: SheetTable, unresolved_columns: list[UnresolvedColumn], names: NameIndex
) -> Iterator[RowOutput]:
    if not (headings := table.headings):
        return
    for index, column in enumerate(unresolved_columns):
        alternatives = column.alternatives.items() if index < _MAX_COLUMNS_WITH_ANSWERS else ()
        lines = {
            label: _list_entry_lines(table.copy_with_role(column.column_index, candidate_role))
            for label, candidate_role in alternatives
        }
        yield RowAmbiguity(headings, column.message, lines, is_left_out=column.is_left_out)
    yield from (_make_comment_line(headings, comment) for comment in headings.comments)
    for column_index, role in enumerate(table.roles):
        heading = table.get_heading(column_index)
        is_unused = (
            heading
            and not role
            and all(column.column_index != column_index for column in unresolved_columns)
        )
        if re.search(r"\d\d", heading) or (is_unused and not is_upgrade_list(heading, names)):
            yield _make_comment_line(headings, heading)  # may describe the list: "Points (of 60)"
        if role in ("harmless", "time"):
            yield ParseNote(
                "skipped",
                make_message("skipped-column", heading=make_excerpt(heading)),
                headings.number,
            )


def _list_entry_lines(table: SheetTable) -> list[NumberedLine]:
    rows = (
        row for row in table.rows if not (table.get_exclusion_reason(row) or _is_total_row(row))
    )
    entries = (entry for row in rows for entry in iter_row_entries(row, table))
    model_entries = (entry for entry in entries if entry.model and not classify_marker(entry.model))
    return [
        line
        for entry in model_entries
        if not entry.is_continuation
        for line in entry.build_alternative()
    ]


def _parse_row(
    row: SheetRow, table: SheetTable, previous_entries: list[TableEntry], names: NameIndex
) -> Iterator[RowOutput]:
    skipped_cells = [cell for role in _SKIPPED_ROLES for cell in table.get_values(row, role)]
    if not table.is_eldfall_export and table.headings and _is_total_row(row):
        yield from _parse_total_row(row, table, previous_entries)
        return
    if not table.headings or (
        len(row.filled_cells) == 1 and skipped_cells and _is_prose(skipped_cells[0])
    ):
        yield from _parse_headerless_row(row)
        return
    for cell in table.get_values(row, "list"):
        yield from ((row.number, line) for line in cell.split("\n"))
    for entry in iter_row_entries(row, table):
        leader_record = match_single_record(
            entry.leader.partition("(")[0], names, allow_partial=True
        )
        leader = entry.leader if leader_record and not entry.is_leader else ""
        entry = replace(entry, leader="") if leader else entry
        if entry.model or not (leader or table.get_values(row, "list")):
            yield from convert_entry_to_lines(entry, previous_entries, table)
        elif entry != TableEntry(row):
            yield from _parse_form_fields(entry)
        if leader:
            yield row.number, f"Leader: {leader}"
        if entry.model and not entry.is_continuation:
            previous_entries.append(entry)
    if not (table.is_eldfall_export and row is table.rows[0]):
        yield from (
            _parse_row_remark(row, cell, table, names)
            for cell in table.get_values(row, "remarks")
            if not is_leader_remark(cell, row, table)
        )
    # Text in a role or number column may mark a spare. In a row with no entry, any text may matter.
    has_entry = table.get_values(row, "list") or any(iter_row_entries(row, table))
    unused_cells = [*table.get_values(row, "role"), *table.get_values(row, "index")]
    for cell in skipped_cells:
        is_text = classify_marker(cell) not in ("yes", "no") and not re.match(r"[\d=]", cell)
        is_unused = is_text and (cell in unused_cells or not has_entry)
        if is_unused or is_upgrade_list(cell, names):
            yield _parse_row_remark(row, cell, table, names)


def _parse_total_row(
    row: SheetRow, table: SheetTable, previous_entries: list[TableEntry]
) -> Iterator[NumberedLine]:
    candidate_cells = [
        *table.get_values(row, "sum"),
        *table.get_values(row, "cost"),
        *row.filled_cells[:0:-1],
    ]
    declared_total = next((cell for cell in candidate_cells if re.match(r"\d", cell)), "")
    model_count = sum(parse_count(entry.count or "1") or 0 for entry in previous_entries)
    is_count = (
        declared_total in table.get_values(row, "count")
        and parse_count(declared_total) == model_count
    )
    if (
        declared_total
        and not is_count
        and not _is_subtotal(declared_total, row, table, previous_entries)
    ):
        yield row.number, f"Total {re.sub('[.,]0+$', '', declared_total)}"
    summed_columns = table.find_columns("count", "cost", "sum", "ticks", "harmless")
    other_cells = [
        cell
        for column_index, cell in enumerate(map(str.strip, row.cells))
        if _is_prose(cell)
        or (cell[:1].isdigit() and cell != declared_total and column_index not in summed_columns)
    ]
    if other_cells:
        yield _make_comment_line(row, " ".join(other_cells))


def _is_subtotal(
    declared_total: str, row: SheetRow, table: SheetTable, previous_entries: list[TableEntry]
) -> bool:
    """Return whether the total in `row` is a subtotal, rather than the total of the whole list.

    It is if `table` has several total rows, and `declared_total` equals the cost of the
    `previous_entries` since the previous total row.
    """
    totals = [other.number for other in table.rows if _is_total_row(other)]
    start = max((number for number in totals if number < row.number), default=0)
    section = sum(entry.price or 0 for entry in previous_entries if entry.row.number > start)
    return len(totals) > 1 and parse_count(declared_total) == section


def _parse_form_fields(entry: TableEntry) -> Iterator[RowOutput]:
    """Yield the parser's input for `entry`, the other cells of a row that has a whole list in one.

    Such a row is typically a response to an online form. A cost yields (row number, "Total N") for
    the text parser. If `entry` has any other value except a nickname, one `RowAmbiguity` is
    yielded, which becomes a question.
    """
    if entry.price:
        yield entry.row.number, f"Total {entry.price}"
    if replace(entry, cost="", sum="", nickname="") != TableEntry(entry.row):
        yield RowAmbiguity(entry.row, make_message("cell-beside-list"))


def _parse_headerless_row(row: SheetRow) -> Iterator[RowOutput]:
    if len(row.filled_cells) == 1 and not row.merged:
        indent = " " * (not row.get_cell(0))
        yield from ((row.number, indent + line) for line in row.filled_cells[0].split("\n"))
        return
    line = " " * (not row.get_cell(0)) + "\t".join(
        cell.replace("\n", " ") for cell in row.filled_cells
    )
    if row.merged:
        message = make_message("row-merged")
        yield RowAmbiguity(
            row, message, {make_message("include-row"): [(row.number, line)]}, is_left_out=True
        )
    elif any(re.match(r"=[\w(]", cell) for cell in row.filled_cells):
        yield RowAmbiguity(row, make_message("row-formula-without-result"))
    else:
        yield row.number, line


def _is_total_row(row: SheetRow) -> bool:
    return bool(row.filled_cells) and classify_marker(row.filled_cells[0]) == "total"


def _is_prose(cell: str) -> bool:
    return not classify_marker(cell) and not re.match(r"[\d=]", cell)


def _parse_row_remark(
    row: SheetRow, text: str, table: SheetTable, names: NameIndex
) -> NumberedLine | RowAmbiguity:
    entry = next(iter_row_entries(row, table), None)
    if not (entry and entry.model and is_upgrade_list(text, names)):
        return _make_comment_line(row, text)
    upgrades = ", ".join(filter(None, (entry.upgrades, text.replace("\n", ", "))))
    message = make_message("remark-names-upgrade", model=entry.model)
    return RowAmbiguity(
        row,
        message,
        {make_message("row-has-upgrade", upgrade=text): entry.build_alternative(upgrades=upgrades)},
    )


def _make_comment_line(row: SheetRow, text: str) -> NumberedLine:
    """Return (`row.number`, `text` as a one-line `//` comment), as input for the text parser.

    That parser adds a question for a comment that contains a game term.
    """
    return row.number, f"// {' '.join(text.split())}"


def _iter_player_lists(sheets: list[SourceSheet]) -> Iterator[PlayerList]:
    for sheet in sheets:
        location_prefix = f"{sheet.name}, " if len(sheets) > 1 else ""
        location_prefix += "row" if sheet.name else "line"  # a CSV row may span several lines
        tables = split_tables(sheet)
        if not any(table.find_columns("Player", "time", "Name") for table in tables):
            yield PlayerList(sheet.name, error=make_message("sheet-without-players"))
            continue
        shared_rows = [*tables[0].rows, *(row for t in tables for row, _ in t.label_rows)]
        for rows in _group_rows_by_list(tables):
            table, row = rows[0]
            player_suffix = f" ({player[:40]})" if (player := table.get_player_name(row)) else ""
            yield PlayerList(
                f"{location_prefix} {row.number}{player_suffix}",
                _write_player_csv(shared_rows, rows, sheet),
            )


def _reject_multiple_lists(sheets: list[SourceSheet]) -> None:
    if any(len(_group_rows_by_list(split_tables(sheet))) > 1 for sheet in sheets):
        raise MultipleListsError(partial(_iter_player_lists, sheets))


def _group_rows_by_list(tables: list[SheetTable]) -> list[list[tuple[SheetTable, SheetRow]]]:
    """Return the data rows of `tables` as (table, row) pairs, grouped by the list they belong to.

    A list is identified by its player, timestamp and list name, and a row with a whole list in one
    cell is a group of its own. A row without these belongs to the list above it, or to the first
    list. `tables[0]`, the rows above the first header, is skipped. There is always at least one
    group, which may be empty.
    """
    lists: dict[object, list[tuple[SheetTable, SheetRow]]] = {}
    list_key: object = None
    for table in tables[1:]:
        for row in table.rows:
            player = table.get_player_name(row).casefold()
            identifiers = (*table.get_values(row, "time"), *table.get_values(row, "Name"))
            if any("\n" in cell or "," in cell for cell in table.get_values(row, "list")):
                list_key = row.number
            elif player or (identifiers and len(row.filled_cells) > 1):
                is_same_list = (
                    not identifiers and isinstance(list_key, tuple) and list_key[0] == player
                )
                list_key = list_key if is_same_list else (player, *identifiers)
            lists.setdefault(list_key, []).append((table, row))
    unassigned_rows = lists.pop(None, [])
    first, *others = lists.values() or [[]]
    return [unassigned_rows + first, *others]


def _write_player_csv(
    shared_rows: list[SheetRow], rows: list[tuple[SheetTable, SheetRow]], sheet: SourceSheet
) -> bytes:
    """Return one player's `rows` of `sheet` as a CSV file, preceded by the visible `shared_rows`.

    `shared_rows` apply to every player, as a title does. CSV cannot represent hidden rows, merged
    cells or cell comments, so these are written to the extra columns "Hidden" and "Comments". A
    hidden column about models gets the unknown heading "Unseen", so that the parser asks about it.
    """
    output, current_table = io.StringIO(), None
    writer = csv.writer(output)
    writer.writerows(row.cells for row in shared_rows if not row.exclusion_reason)
    shared_comments = [comment for row in shared_rows for comment in row.comments]
    for table, row in rows:
        columns = range(len(table.roles))
        # An unknown heading makes the parser ask about the contents of a hidden column.
        hidden_columns = sheet.hidden_columns.intersection(table.find_columns(*_MODEL_DETAIL_ROLES))
        if table is not current_table:
            titles = (
                "Unseen" if column_index in hidden_columns else table.get_heading(column_index)
                for column_index in columns
            )
            writer.writerow([*titles, "Hidden", "Comments"])
            current_table = table
        merged_model = row.merged.intersection(table.find_columns("model"))
        cells = [
            "" if column_index in merged_model else row.get_cell(column_index)
            for column_index in columns
        ]
        for column_index in hidden_columns:
            has_value = classify_marker(cells[column_index]) != "no" or cells[column_index] == "0"
            cells[column_index] = (
                f"{table.get_heading(column_index)} (hidden) says {cells[column_index]}"
                if has_value
                else ""
            )
        merge_comments = (
            f"Merged with the row above: {row.get_cell(column_index)}"
            for column_index in merged_model
        )
        headings = table.headings.comments if table.headings else []
        comments = " ".join((*shared_comments, *headings, *row.comments, *merge_comments))
        writer.writerow([*cells, "yes" if row.exclusion_reason else "", comments])
    return output.getvalue().encode("utf-8-sig", errors="replace")
