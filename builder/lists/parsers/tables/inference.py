"""Infer what a table's columns and rows mean, and turn each ambiguity into a question."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from builder.lists.escaping import make_excerpt, quote_excerpt, quote_text, unquote_text
from builder.lists.exceptions import ParseError
from builder.lists.finalize import finalize_party
from builder.lists.keywords import ROLES
from builder.lists.matching import NamedRecord, NameIndex, make_name_key, split_words
from builder.lists.messages import make_message
from builder.lists.parsed_party import ParsedEntry, ParsedParty
from builder.lists.parsers.tables.grid import SheetRow, SheetTable, classify_marker
from builder.lists.parsers.text.parser import parse_lines
from rules import Model, Party
from rules.messages import Message
from rules.party import AddModels, AddUpgrade, Amendment, Answer, SetCount, SetLeader, SetMount

# A sequence 1, 2, 3, ... of this length is row numbering, not model counts.
_MIN_NUMBERING_LENGTH = 4
_MAX_PLAUSIBLE_COUNT = 20
_ANSWER_LABELS_BY_ROLE = {
    "count": make_message("column-is-count"),
    "leader": make_message("column-is-leader"),
    "upgrades": make_message("column-is-upgrades"),
    "ticks": make_message("column-is-upgrades"),
    "mount": make_message("column-is-mounts"),
    "choices": make_message("column-is-choices"),
    "included": make_message("column-is-included"),
}

NumberedLine = tuple[int, str]  # a row number, and the row as a line for the text parser
# Each answer needs its own parse, so only this many ambiguities get answers.
_MAX_AMBIGUITIES_WITH_ANSWERS = 20

_ENTRY_ROLES = (
    "model",
    "count",
    "leader",
    "role",
    "nickname",
    "mount",
    "upgrades",
    "choices",
    "ticks",
)
_PRICE_ROLES = ("cost", "sum")
# A merged cell's value applies to every row that it spans, except in these columns.
_NON_REPEATING_ROLES = ("leader", "nickname", *_PRICE_ROLES)
_UNEVALUATED_FORMULA = re.compile(r"=[\w(]|#[A-ZА-Я/0]+[!?]$|#N/A$|Err:\d+$")
_PRICE = re.compile(r"[(\[$€£]?\d+(?:[.,]0+)?\s?[^\W\d]{0,7}\.?[)\]]?|RP ?\d+|\?+")
_SUGGESTED_COUNTS = range(1, 7)


@dataclass(frozen=True)
class UnresolvedColumn:
    """A table column that is ignored until the user answers `message` to say what it holds."""

    column_index: int
    message: Message
    alternatives: dict[Message, str]  # candidate roles, by answer label
    is_left_out: bool = False  # the best guess; otherwise it is the first alternative


def parse_count(cell: str) -> int | None:
    match = re.fullmatch(r"[x×х]? ?(\d{1,9})(?:[.,]0+)? ?[x×х]?", cell, re.IGNORECASE)
    return int(match[1]) if match else None


def match_single_record(
    text: str, names: NameIndex, *, allow_partial: bool = False
) -> NamedRecord | None:
    """Return the one profile or upgrade that all of `text` names, or None if not exactly one.

    Plurals and typos match. A shortened name matches only if `allow_partial` is set.
    """
    match = names.match(words) if (words := split_words(text[:80])) else None
    if match and len(match.records) == 1 and match.records[0].kind != "faction":
        return match.records[0] if allow_partial or match.match_type != "short" else None
    return None


def is_upgrade_list(cell: str, names: NameIndex) -> bool:
    records = (match_single_record(part, names) for part in re.split("[,;+\n]", cell, maxsplit=9))
    return all(record and record.kind == "upgrade" for record in records)


def infer_column_roles(
    table: SheetTable, hidden_columns: set[int], names: NameIndex
) -> list[UnresolvedColumn]:
    """Update `table.roles`, what each column holds, from the cell contents.

    Return the columns to ask the user about, whose role is left empty so that they are ignored:
    those that were not understood, and those in `hidden_columns` that would affect the models.
    """
    for column_index in table.find_columns("model"):
        if not table.is_eldfall_export and _is_model_count_column(column_index, table):
            table.roles[column_index] = "count"
    if "model" not in table.roles and "nickname" in table.roles:
        table.roles[table.roles.index("nickname")] = "model"
    return list(_iter_unresolved_columns(table, hidden_columns, names))


def _is_model_count_column(column_index: int, table: SheetTable) -> bool:
    """Return whether a column with a heading for models holds copy counts instead of names.

    It does if it has only integers and another column can name the models. For example, under the
    headings "Unit" and "Models", the second column holds counts.
    """
    numbers = _parse_integers(_list_column_cells(column_index, table))
    return bool(numbers) and len(table.find_columns("model", "nickname")) > 1


def _iter_unresolved_columns(
    table: SheetTable, hidden_columns: set[int], names: NameIndex
) -> Iterator[UnresolvedColumn]:
    for column_index, role in enumerate(table.roles):
        if role and role not in (*_ANSWER_LABELS_BY_ROLE, "index"):
            continue
        cells = _list_column_cells(column_index, table)
        heading = table.get_heading(column_index)
        column_label = quote_excerpt(heading) if heading else column_index + 1
        may_select_rows = not role and _may_select_rows(column_index, table, names)
        if not (cells or may_select_rows):
            continue
        if role == "index" or (column_index == 0 and not heading and _parse_integers(cells)):
            role = _infer_index_role(cells, table)
            if not role and _parse_integers(cells):
                table.roles[column_index] = ""
                message = make_message("column-counts-or-numbering", column=column_label)
                yield UnresolvedColumn(
                    column_index,
                    message,
                    {
                        _ANSWER_LABELS_BY_ROLE["count"]: "count",
                        make_message("column-is-numbering"): "index",
                    },
                )
                continue
        elif not (role or may_select_rows):
            role = _infer_role_from_cells(heading, cells, names)
        table.roles[column_index] = role
        sample = quote_excerpt(", ".join(_list_filled_cells(column_index, table)[:9]))
        if not role:
            message = make_message("column-not-understood", column=column_label, sample=sample)
            candidate_roles = [*_iter_candidate_roles(cells, table, names)]
            if match_single_record(heading, names, allow_partial=True) and _are_ticks(cells):
                candidate_roles.insert(0, "ticks")
            yield UnresolvedColumn(
                column_index,
                message,
                {
                    _ANSWER_LABELS_BY_ROLE[role]: role
                    for role in candidate_roles + ["included"] * may_select_rows
                },
                is_left_out=not candidate_roles,
            )
        elif column_index in hidden_columns and role in _ANSWER_LABELS_BY_ROLE:
            table.roles[column_index] = ""
            message = make_message("column-hidden", column=column_label, sample=sample)
            yield UnresolvedColumn(
                column_index, message, {make_message("include-column"): role}, is_left_out=True
            )


def _may_select_rows(column_index: int, table: SheetTable, names: NameIndex) -> bool:
    """Return whether a column with an unknown heading says "yes" or "no" of only some models."""
    heading = table.get_heading(column_index)
    if not heading or match_single_record(heading, names, allow_partial=True):
        return False
    rows = (row for row in table.rows if table.get_values(row, "model"))
    cells = {row.get_cell(column_index) for row in rows}
    return len(cells) > 1 and all(classify_marker(cell) in ("yes", "no") for cell in cells)


def _list_filled_cells(column_index: int, table: SheetTable) -> list[str]:
    return [cell for row in table.rows if (cell := row.get_cell(column_index))]


def _list_column_cells(column_index: int, table: SheetTable) -> list[str]:
    """Return a column's values, without those that are empty or mean "no". "0" is kept.

    Hidden and struck-through rows are skipped, as are rows that start with a word for "total".
    """
    rows = (row for row in table.rows if row.get_cell(column_index) and not row.exclusion_reason)
    return [
        row.get_cell(column_index)
        for row in rows
        if (
            row.get_cell(column_index) == "0" or classify_marker(row.get_cell(column_index)) != "no"
        )
        and classify_marker(row.filled_cells[0]) != "total"
    ]


def _parse_integers(cells: list[str]) -> list[int]:
    """Return `cells` as integers, or an empty list unless every cell is one."""
    numbers = [number for cell in cells if (number := parse_count(cell.rstrip(".)"))) is not None]
    return numbers if len(numbers) == len(cells) else []


def _infer_index_role(cells: list[str], table: SheetTable) -> str:
    """Return the role of a column that is headed "#" or "No", or has no heading, from its `cells`.

    The role is "index" for row numbers, "count" for numbers of model copies, or "" if unknown. The
    first rule that applies decides:
    - "index" if `table` already has a count column, or every cell is 1.
    - "" if any cell is not an integer.
    - "count" if there is one number, or the numbers do not strictly increase.
    - "index" for 0, 1, 2, ..., and for 1, 2, 3, ... if there are at least `_MIN_NUMBERING_LENGTH`
      numbers or every row has a value in a "sum" (row total) column.
    - Otherwise "".
    """
    numbers = _parse_integers(cells)
    if "count" in table.roles or set(numbers) == {1}:
        return "index"
    if not numbers:
        return ""
    if any(a >= b for a, b in pairwise(numbers)) or len(numbers) == 1:
        return "count"
    start = numbers[0]
    if start > 1 or numbers != list(range(start, start + len(numbers))):
        return ""
    # A row total shows whether the row is one copy. A cost does not: it may be per copy.
    has_row_totals = all(table.get_values(row, "sum") for row in table.rows)
    return "index" if start == 0 or has_row_totals or len(numbers) >= _MIN_NUMBERING_LENGTH else ""


def _infer_role_from_cells(heading: str, cells: list[str], names: NameIndex) -> str:
    if set(cells) == {"0"}:
        return "index"
    if match_single_record(heading, names):
        return "ticks" if _are_ticks(cells) else ""
    if not heading and not any(
        classify_marker(cell) == "yes" or _parse_integers([cell]) for cell in cells
    ):
        return "remarks"
    return "upgrades" if all(is_upgrade_list(cell, names) for cell in cells) else ""


def _are_ticks(cells: list[str]) -> bool:
    return all(classify_marker(cell) == "yes" or parse_count(cell) is not None for cell in cells)


def _iter_candidate_roles(cells: list[str], table: SheetTable, names: NameIndex) -> Iterator[str]:
    numbers = _parse_integers(cells)
    if numbers and max(numbers) <= _MAX_PLAUSIBLE_COUNT and "count" not in table.roles:
        yield "count"
    if len(cells) == 1 and classify_marker(cells[0]) == "yes":
        yield "leader"
    if not numbers and any(names.list_candidates(cell, ("upgrade",)) for cell in cells[:9]):
        yield "upgrades"


@dataclass(frozen=True)
class RowAmbiguity:
    row: SheetRow
    message: Message
    alternatives: dict[Message, list[NumberedLine]] = field(default_factory=dict)  # by answer label
    drops_row: bool = False  # "Leave it out" removes the row's model, not one cell
    is_left_out: bool = False  # the best guess; otherwise it is the first alternative


def add_ambiguity_questions(ambiguities: Sequence[RowAmbiguity], parsed_party: ParsedParty) -> None:
    for index, ambiguity in enumerate(ambiguities):
        alternatives = (
            ambiguity.alternatives.items() if index < _MAX_AMBIGUITIES_WITH_ANSWERS else ()
        )
        answers = [
            answer
            for label, lines in alternatives
            if (answer := _build_answer(label, lines, parsed_party))
        ]
        dropped_entries = (
            _list_entries_on_line(ambiguity.row.number, parsed_party) if ambiguity.drops_row else []
        )
        leave_out = tuple(SetCount(entry.tag, 0) for entry in dropped_entries)
        parsed_party.add_question(
            ambiguity.row.number,
            ambiguity.row.text,
            ambiguity.message,
            *answers,
            leave_out=leave_out,
            is_left_out=ambiguity.is_left_out,
        )


def iter_add_amendments(party: Party, models: Sequence[Model]) -> Iterator[Amendment]:
    """Yield amendments that add `models` and the upgrades in `party.pool` to another party.

    Only the pool of `party` is used. The tags of `models` are cleared, so that they cannot collide
    with those of the other party.
    """
    if models:
        yield AddModels(tuple(replace(model, tag="") for model in models))
    yield from (AddUpgrade(None, purchase.upgrade, purchase.choices) for purchase in party.pool)


def _build_answer(
    label: Message, lines: list[NumberedLine], parsed_party: ParsedParty
) -> Answer | None:
    """Return an answer named `label` that applies one interpretation of an ambiguous table row.

    `lines` is that interpretation, as (row number, text) pairs for the text parser. The answer's
    amendments update each model that `parsed_party` already has from the same row, and add the
    other models and pool upgrades. Return None if `lines` cannot be parsed, has no models or
    upgrades, or itself produces a question.
    """
    try:
        alternative = parse_lines(lines, lambda _: parsed_party.catalogue)
        alternative.faction, alternative.size = parsed_party.faction, parsed_party.size
        party = finalize_party(alternative, "csv").party
    except ParseError:
        return None
    if party.questions or not (party.models or party.pool):
        return None
    amendments: list[Amendment] = []
    added_models: list[Model] = []
    unmatched_entries = list(parsed_party.models)
    for entry in alternative.models:
        copies = [model for model in party.models if model.tag == entry.tag]
        existing_entry = next(
            (e for e in unmatched_entries if (e.line, e.id) == (entry.line, entry.id)), None
        )
        if existing_entry:
            unmatched_entries.remove(existing_entry)
            amendments += _iter_entry_amendments(existing_entry, copies)
        else:
            added_models += copies
    return Answer(label, (*amendments, *iter_add_amendments(party, added_models)))


def _iter_entry_amendments(entry: ParsedEntry, copies: list[Model]) -> Iterator[Amendment]:
    if len(copies) != entry.copy_count:
        yield SetCount(entry.tag, len(copies))
    if not copies:
        return
    if copies[0].leader and not entry.leader:
        yield SetLeader(entry.tag)
    if copies[0].mount and not entry.mount:
        yield SetMount(entry.tag, copies[0].mount, each=True)
    existing_counts = Counter(
        upgrade.id for upgrade in entry.upgrades for _ in range(upgrade.copy_count)
    )
    for purchase in copies[0].upgrades:
        existing_counts[purchase.upgrade] -= 1
        if existing_counts[purchase.upgrade] < 0:
            yield AddUpgrade(entry.tag, purchase.upgrade, purchase.choices, each=True)


def _list_entries_on_line(line: int, parsed_party: ParsedParty) -> list[ParsedEntry]:
    return [entry for entry in parsed_party.models if entry.line == line]


@dataclass(frozen=True)
class TableEntry:
    """The cells of a table row that describe one model.

    A row has several entries if its column headings repeat. Each string field holds the cell of the
    column whose role has the same name, so the field names must match the roles.
    """

    row: SheetRow
    model: str = ""
    count: str = ""
    leader: str = ""
    role: str = ""
    nickname: str = ""
    mount: str = ""
    upgrades: str = ""
    choices: str = ""
    cost: str = ""
    sum: str = ""
    is_continuation: bool = False  # the model cell is merged with the one above
    unevaluated_formulas: list[str] = field(default_factory=list)

    @property
    def price(self) -> int | None:
        return _extract_number(self.cost or self.sum)

    @property
    def is_leader(self) -> bool:
        return classify_marker(self.leader) == "yes" or classify_marker(self.role) == "yes"

    @property
    def line(self) -> str:
        count, prices = parse_count(self.count), map(_extract_number, (self.cost, self.sum))
        parts = [
            "-",
            "" if count is None else f"{count}x",
            self.model,
            self.choices and f"({self.choices})",
            *(f"[{price} pts]" for price in dict.fromkeys(prices) if price is not None),
            self.nickname and f"nickname={quote_text(unquote_text(self.nickname))}",
            "(Leader)" if self.is_leader else "",
            "mounted"
            if classify_marker(self.mount) == "yes"
            else self.mount and f"on {self.mount}",
            self.upgrades and f"with {self.upgrades}",
        ]
        return " ".join(filter(None, parts))

    def build_alternative(self, **changes: str) -> list[NumberedLine]:
        """Return [(row number, text)] for the text parser, with the fields in `changes` replaced.

        The text describes this entry under another interpretation of an ambiguous row, such as
        `count="2"`. It omits the row's costs, which may not fit that interpretation.
        """
        return [(self.row.number, replace(self, cost="", sum="", **changes).line)]  # type: ignore[arg-type]


def iter_row_entries(row: SheetRow, table: SheetTable) -> Iterator[TableEntry]:
    cells: dict[str, list[str]] = {}
    seen_roles: set[str] = set()
    entry = TableEntry(row)
    for column_index in table.find_columns(*_ENTRY_ROLES, *_PRICE_ROLES):
        role, cell = table.roles[column_index], row.get_cell(column_index)
        if role in ("model", "count") and role in seen_roles:
            yield from _fill_entry(entry, cells)
            entry, cells, seen_roles = TableEntry(row), {}, set()
        seen_roles.add(role)
        if _UNEVALUATED_FORMULA.match(cell) and role != "count":
            if role not in _PRICE_ROLES:
                entry.unevaluated_formulas.append(cell)
        elif column_index in row.merged and role in _NON_REPEATING_ROLES:
            continue
        elif role == "ticks":
            if copies := 1 if classify_marker(cell) == "yes" else parse_count(cell):
                count_prefix = f"{copies}x " if copies > 1 else ""
                cells.setdefault("upgrades", []).append(
                    count_prefix + table.get_heading(column_index)
                )
        elif _has_content(cell, role, table):
            cells.setdefault(role, []).append(unescape_csv_cell(cell))
            if role == "model" and column_index in row.merged:
                entry = replace(entry, is_continuation=True)
    # A column such as "Type" may say "Leader", but a single letter there may be a base size.
    type_cells = [
        cell
        for cell in table.get_values(row, "harmless")
        if len(cell) > 1 and classify_marker(cell) == "yes"
    ]
    remark_cells = [*table.get_values(row, "remarks"), *type_cells]
    if any(is_leader_remark(cell, row, table) for cell in remark_cells):
        cells.setdefault("leader", ["yes"])
    if cells and _is_deselected(row, table):
        cells["count"] = ["0"]
    yield from _fill_entry(entry, cells)


def is_leader_remark(cell: str, row: SheetRow, table: SheetTable) -> bool:
    """Return whether `cell`, a remark, marks the only model of `row` in a table without Leaders."""
    is_keyword = ROLES.get(make_name_key(cell[:80])) == "leader" and "?" not in cell
    has_one_model = len(table.get_values(row, "model")) == len(table.find_columns("model")) == 1
    return is_keyword and has_one_model and "leader" not in table.roles


def _is_deselected(row: SheetRow, table: SheetTable) -> bool:
    """Return whether `row` has "no" in the "included" column, or lacks the others' "yes"."""
    if "included" not in table.roles:
        return False
    column_index = table.roles.index("included")
    cell = row.get_cell(column_index)
    has_yes = "yes" in map(classify_marker, _list_filled_cells(column_index, table))
    return classify_marker(cell) == "no" and (has_yes or bool(cell))


def unescape_csv_cell(cell: str) -> str:
    """Remove the apostrophe that stops a spreadsheet from evaluating `cell` as a formula."""
    return re.sub(r"^'(?=[=+@＝＋－＠-])", "", cell)


def _has_content(cell: str, role: str, table: SheetTable) -> bool:
    if role == "count" or (table.is_eldfall_export and role in ("model", "nickname")):
        return bool(cell)
    return classify_marker(cell) != "no"


def _fill_entry(entry: TableEntry, cells: dict[str, list[str]]) -> Iterator[TableEntry]:
    if cells or entry.unevaluated_formulas:
        field_values = {
            role: re.sub(r"\s*\n\s*", ", ", ", ".join(texts)) for role, texts in cells.items()
        }
        yield replace(entry, **field_values)  # type: ignore[arg-type]


def _extract_number(cell: str) -> int | None:
    match = re.search(r"\d{1,9}", cell)
    return int(match[0]) if match else None


def convert_entry_to_lines(
    entry: TableEntry, previous_entries: list[TableEntry], table: SheetTable
) -> Iterator[NumberedLine | RowAmbiguity]:
    """Yield `entry` as (row number, line) pairs for the text parser, plus any `RowAmbiguity`.

    A line describes a model, upgrades for an earlier model or the pool, or the list's total. A
    `RowAmbiguity` marks an unclear cell or row, and later becomes a question. `previous_entries`
    are the earlier entries of `table` that name a model.
    """
    row, marker = entry.row, classify_marker(entry.model) if entry.model else ""
    for cell in entry.unevaluated_formulas:
        message = make_message("formula-without-result", formula=make_excerpt(cell))
        yield RowAmbiguity(row, message)
    if marker == "pool" or (not entry.model and entry.upgrades and not table.find_columns("model")):
        yield row.number, f"Pool: {_format_upgrade_line(entry)}"
    elif entry.is_continuation or not entry.model:
        yield from _convert_continuation(entry, previous_entries)
    elif table.is_upgrade_table and entry.upgrades:
        yield row.number, f"{entry.model} has {_format_upgrade_line(entry)}"
    else:
        yield row.number, entry.line
        yield from _iter_cell_ambiguities(entry)


def _format_upgrade_line(entry: TableEntry) -> str:
    return replace(entry, model=entry.upgrades, upgrades="").line.removeprefix("- ")


def _iter_cell_ambiguities(entry: TableEntry) -> Iterator[RowAmbiguity]:
    if entry.count and parse_count(entry.count) is None:
        is_formula = _UNEVALUATED_FORMULA.match(entry.count)
        code = "quantity-without-result" if is_formula else "quantity-not-integer"
        counts = {
            make_message("set-row-count", count=n): entry.build_alternative(count=str(n))
            for n in _SUGGESTED_COUNTS
        }
        message = make_message(code, text=make_excerpt(entry.count))
        yield RowAmbiguity(entry.row, message, counts, drops_row=True)
    for cell in (entry.cost, entry.sum):
        if cell and not _PRICE.fullmatch(cell):
            yield RowAmbiguity(entry.row, make_message("cost-not-number", text=make_excerpt(cell)))
    if entry.leader and not entry.is_leader:
        message = make_message("leader-mark", text=make_excerpt(entry.leader))
        yield RowAmbiguity(
            entry.row, message, {make_message("row-is-leader"): entry.build_alternative(leader="x")}
        )


def _convert_continuation(
    entry: TableEntry, previous_entries: list[TableEntry]
) -> Iterator[NumberedLine | RowAmbiguity]:
    """Yield (row number, text) pairs for the text parser, for an `entry` with no model of its own.

    Its model cell is empty or merged with the cell above. The row is read as upgrades for the last
    of `previous_entries` (or for the pool if there are none), another copy of that model, or the
    list's total. Yield a `RowAmbiguity` if it is unclear which, and nothing if the entire row is
    merged with the one above.
    """
    row, equipment = entry.row, entry.upgrades or entry.mount or entry.choices
    if not previous_entries:
        if entry.upgrades:
            yield row.number, f"Pool: {_format_upgrade_line(entry)}"
        elif not entry.unevaluated_formulas:
            yield RowAmbiguity(row, make_message("row-without-model"))
        return
    previous_entry = previous_entries[-1]
    repeated_entry = replace(entry, model=previous_entry.model)
    has_model_price = bool(
        entry.price and previous_entry.price and entry.price * 2 > previous_entry.price
    )
    if (
        entry.is_continuation
        and len(row.merged) == len(row.filled_cells) == len(previous_entry.row.filled_cells) > 1
    ):
        return  # the entire row is merged with the one above
    has_only_numbers = not (equipment or entry.is_continuation or entry.leader or entry.nickname)
    if entry.is_continuation and (has_model_price or entry.nickname):
        yield row.number, repeated_entry.line
    elif has_only_numbers and _is_total_entry(entry, previous_entries):
        if entry.price:
            yield row.number, f"Total {_extract_number(entry.sum or entry.cost)}"
    elif entry.upgrades and not (
        entry.is_continuation or entry.leader or entry.mount or has_model_price
    ):
        yield row.number, f"  + {_format_upgrade_line(entry)}"
    elif not entry.unevaluated_formulas:
        alternatives = {
            make_message(
                "another-model", name=previous_entry.model
            ): repeated_entry.build_alternative()
        }
        if equipment:
            upgrades = ", ".join(filter(None, (previous_entry.upgrades, entry.upgrades)))
            merged_fields = {
                "mount": entry.mount or previous_entry.mount,
                "choices": entry.choices or previous_entry.choices,
            }
            alternatives = {
                make_message("same-model"): previous_entry.build_alternative(
                    upgrades=upgrades, **merged_fields
                ),
                **alternatives,
            }
        yield RowAmbiguity(row, make_message("row-continues"), alternatives)


def _is_total_entry(entry: TableEntry, previous_entries: list[TableEntry]) -> bool:
    """Return whether `entry`, a row with only numbers, is the list's total, not another model.

    `previous_entries` are the model rows above it. If `entry` has a price, return False only if
    there are several of them and the last has the same price. If it has no price, return True if
    its count is missing or equals the sum of their counts.
    """
    if entry.price:
        return entry.price != previous_entries[-1].price or len(previous_entries) == 1
    counts = (parse_count(earlier.count or "1") or 0 for earlier in previous_entries)
    has_no_count = not entry.count or bool(_UNEVALUATED_FORMULA.match(entry.count))
    return has_no_count or parse_count(entry.count) == sum(counts)
