"""Add the models, mounts and upgrades at a `Cursor` to the parsed party, with their numbers."""

from builder.lists.limits import MAX_CHOICES, MAX_COPIES
from builder.lists.messages import make_message
from builder.lists.parsed_party import ParsedEntry
from builder.lists.parsers.text.lexer import COUNT_KINDS, Lexeme, get_kinds
from builder.lists.parsers.text.resolution.bearers import (
    ask_for_bearer,
    give_to_each,
    list_last_group,
)
from builder.lists.parsers.text.resolution.counts import may_be_large_count, split_product
from builder.lists.parsers.text.resolution.state import Cursor
from rules.party import Answer, SetCount


def add_model(cursor: Cursor, id_: str) -> ParsedEntry:
    state, each = cursor.state, cursor.each if not cursor.last else None
    if each:
        cursor.each = None
    finish_model(cursor)
    entry = cursor.party.add_model(
        ParsedEntry(id_, cursor.line.number, leader=state.is_leader_next)
    )
    if each and each.kind == "both":
        entry.count = 2
    elif each:
        cursor.unparsed.append(each)
    # After "Leader:" or a heading, but not after a symbol or a heading that opens the list.
    has_word = any(x.kind == "leader" and len(x.text) > 3 for x in cursor.lexemes[: cursor.index])
    is_declared = entry.leader and (has_word or ("leader" not in cursor.kinds and entry.tag != "1"))
    is_label = cursor.peek_lexeme(1).text == ":" and cursor.peek_lexeme(2).is_name_of("upgrade")
    if not cursor.models and (is_declared or _is_leader_declaration(cursor)):
        state.declared_leaders[entry] = (
            cursor.peek_lexeme(-1).kind == "filler" or "is" in cursor.kinds
        )
    elif is_label or "prose" in cursor.kinds:
        state.possible_references.append(entry)
    opening = (
        cursor.pending[0] if cursor.pending and cursor.pending[0] is cursor.lexemes[0] else None
    )
    if opening and opening.kind == "number":
        if opening.numbers[0] <= MAX_COPIES:
            state.leading_numbers[entry] = cursor.pending.pop(0).numbers[0]
        elif may_be_large_count(entry, opening.numbers[0], cursor.party):
            state.large_numbers[entry] = cursor.pending.pop(0).numbers[0]
    # An article or a number in words, as in "A and a B with …", starts a phrase of its own.
    before = cursor.peek_lexeme(-1)
    before = cursor.peek_lexeme(-2) if before.numbers and not before.text[0].isalpha() else before
    joined = before.kind == "and" or before.text == "&"
    cursor.paired = (
        joined and bool(cursor.models) and len(list_last_group([*cursor.models, entry])) > 1
    )
    if cursor.peek_lexeme(1).kind == "has":
        state.described.append(entry)
    cursor.models.append(entry)
    cursor.referenced, cursor.upgrades = [], []
    state.model, state.model_line, state.is_leader_next = entry, cursor.line, False
    if state.section in ("pool", "summons"):
        if not (cursor.party.pool if state.section == "pool" else cursor.line.has_gap):
            message = make_message(
                "model-under-other-heading", name=cursor.party.get_entry_name(entry)
            )
            removal = (SetCount(entry.tag, 0),)
            state.add_question(
                cursor.line, message, Answer(make_message("keep-model")), leave_out=removal
            )
        state.section = ""
    cursor.attached = cursor.pool = False
    apply_pending(cursor, entry)
    return entry


def _is_leader_declaration(cursor: Cursor) -> bool:
    """Return whether the model is followed by "as Leader", rather than by a mark: "(Leader)"."""
    is_joined = cursor.peek_lexeme(1).kind == "as" or cursor.peek_lexeme(1).text == "="
    return is_joined and "leader" in (cursor.peek_lexeme(2).kind, cursor.peek_lexeme(3).kind)


def add_mount(cursor: Cursor, id_: str, rider: ParsedEntry) -> None:
    rider.mount, cursor.riding = ParsedEntry(id_, cursor.line.number), False
    apply_pending(cursor, rider.mount)
    if not (cursor.models or cursor.each or cursor.state.is_child_line(cursor.line)):
        rider.mount.count = rider.mount.copy_count


def add_upgrade(cursor: Cursor, id_: str) -> bool:
    pooled = cursor.pool or cursor.state.section == "pool"
    upgrade = ParsedEntry(id_, cursor.line.number)
    cursor.upgrades.append(
        cursor.party.add_upgrade(upgrade, None if pooled else cursor.state.model)
    )
    cursor.placed |= pooled
    apply_pending(cursor, upgrade)
    return True


def apply_pending(cursor: Cursor, entry: ParsedEntry) -> None:
    cursor.last = cursor.state.last = entry
    # In "22+3 Lucky Charm", both numbers are costs.
    record = cursor.party.get_record(entry)
    summed = cursor.peek_lexeme(-2).text == "+" and cursor.peek_lexeme(-3).kind == "number"
    summed &= record is not None and cursor.peek_lexeme(-1).numbers == (record.cost,)
    for lexeme in cursor.pending:
        if lexeme.kind == "number" and lexeme.numbers[0] <= MAX_COPIES and not summed:
            lexeme.kind = "times"
        if lexeme.kind == "nickname" and entry.is_model:
            entry.nickname = lexeme.text
        elif lexeme.kind == "nickname" or not apply_number(cursor, lexeme, entry):
            cursor.unparsed.append(lexeme)
    cursor.pending = []
    if cursor.copy_range and not entry.is_model:
        entry.first_bearer_index, entry.count = (
            cursor.copy_range.start,
            entry.copy_count * len(cursor.copy_range),
        )
        entry.bearer_count = len(cursor.copy_range)


def apply_number(cursor: Cursor, lexeme: Lexeme, entry: ParsedEntry) -> bool:
    """Set the count or a cost of `entry` from `lexeme`. Return False if it has another count."""
    count, cost = None, None
    if lexeme.kind == "product":
        record = cursor.party.get_record(entry)
        count, cost = split_product(lexeme, (record and record.cost) or 0)
    elif lexeme.kind in COUNT_KINDS:
        count = lexeme.numbers[0]
    else:
        cost = lexeme.numbers[0]
    if count is not None and entry.count not in (None, count):
        return False
    entry.count = entry.count if count is None else count
    if cost is not None:
        entry.costs.append(cost)
    return len(entry.costs) <= MAX_CHOICES


def finish_model(cursor: Cursor) -> None:
    """Apply what is still pending for the current model: an unnamed mount, and "each"."""
    state, model = cursor.state, cursor.state.model
    if cursor.riding and model and not model.mount:
        profile = cursor.catalogue.profiles.get(model.id)
        if profile and profile.mount and "mounted" in get_kinds(cursor.lexemes):
            name = cursor.catalogue.get_profile_name(profile.mount)
            state.add_note(
                "assumed",
                make_message("mount-inferred", rider=profile.name, mount=name),
                cursor.line,
            )
            pending, cursor.pending = cursor.pending, []
            add_mount(cursor, profile.mount, model)
            cursor.pending = pending
        else:
            cursor.unparsed += [
                lexeme for lexeme in cursor.lexemes if lexeme.kind in ("on", "mounted")
            ]
    if model and (cursor.models or cursor.referenced or cursor.each):
        parts = [
            part for part in cursor.upgrades if part in model.upgrades and not cursor.copy_range
        ]
        if cursor.referenced and not cursor.each:
            for part in parts:
                part.count = part.copy_count
        elif cursor.each and not parts:
            several = model.copy_count > 1 or model in state.leading_numbers
            ride = model.mount and several and len(cursor.models) < 2
            cursor.unparsed += [] if ride else [cursor.each]
        elif cursor.each:
            group = cursor.referenced or list_last_group(cursor.models)
            give_to_each(parts, group, cursor.each, cursor.line, state)
        elif parts and cursor.paired:
            ask_for_bearer(parts, list_last_group(cursor.models), cursor.line, state, is_each=False)
    cursor.riding, cursor.each, cursor.copy_range = False, None, None
