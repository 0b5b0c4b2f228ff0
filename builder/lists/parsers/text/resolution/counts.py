"""Decide whether a bare number is a count, a cost or numbering, by the list's own arithmetic."""

import re

from builder.lists.limits import MAX_COPIES
from builder.lists.messages import make_message
from builder.lists.parsed_party import ParsedEntry, ParsedParty
from builder.lists.parsers.text.lexer import Lexeme, Line
from builder.lists.parsers.text.resolution.state import ParserState
from rules.messages import Message
from rules.party import Answer, RemoveUpgrade, SetCount

_MAX_ENTRY_COST = 150  # of all the copies of one model
_NAME_KINDS = ("name", "unknown", "literal")
_MIN_NUMBERING_LENGTH = 5  # lines


def precedes_entry(lexemes: list[Lexeme], index: int, last_cost: int | None) -> bool:
    """Return whether the number at `index` goes with the entry after it, not the one before."""
    lexeme, rest = lexemes[index], [p for p in lexemes[index + 1 : index + 5] if p.kind != "filler"]
    if not rest or lexeme.kind in ("cost", "product"):
        return False
    small = lexeme.kind == "times" or lexeme.numbers[0] <= MAX_COPIES
    opens = lexemes[index - 1].kind in ("sep", "with", "has", "and", "on", "each", "both")
    if rest[0].kind in ("with", "has", "on", "mounted", "foot", "no", "is", "leader"):
        return small and opens and lexeme.kind != "by"
    if rest[0].kind not in _NAME_KINDS:
        return False
    if opens or lexeme.kind == "times":
        return small
    return lexeme.kind == "number" and small and lexeme.numbers[0] != last_cost


def split_product(lexeme: Lexeme, cost: int) -> tuple[int, int]:
    """Of "18*3" or "3*18", the factor nearer to what the entry costs is the cost."""
    stated, count = sorted(lexeme.numbers, key=lambda n: (n != cost, -n))
    return count, stated


def may_be_large_count(entry: ParsedEntry, number: int, party: ParsedParty) -> bool:
    """Return whether a large `number` before a cheap model may be a count, not an old price."""
    cost = _get_cost(entry, party)
    return number != cost and 0 < cost * number <= _MAX_ENTRY_COST


def resolve_counts(lines: list[Line], state: ParserState) -> None:
    _resolve_leading_numbers(state)
    for entry, number in state.trailing_numbers.items():
        _resolve_trailing_number(entry, number, state)
    for entry, number in state.large_numbers.items():
        if entry.count is None:
            _ask_count(entry, number, make_message("count-or-cost", number=number), state.party)
        else:
            entry.costs.append(number)
    _check_numbering(lines, state.party)
    for entry in state.plurals:
        if entry.count is None and not entry.costs and entry not in state.trailing_numbers:
            _ask_count(entry, 2, make_message("plural-without-count"), state.party, 3, 4)
    _distribute_mounts(state.party)


def _distribute_mounts(party: ParsedParty) -> None:
    """ "2x Lupus Rex" under two lines of riders is one for each."""
    for entry in party.models:
        mount = entry.mount
        while (
            mount
            and mount.copy_count > entry.copy_count
            and (rider := party.find_available_rider(mount.id))
        ):
            share = min(rider.copy_count, mount.copy_count - entry.copy_count)
            rider.mount = ParsedEntry(mount.id, mount.line, share)
            mount.count, mount.costs = mount.copy_count - share, []


def _resolve_leading_numbers(state: ParserState) -> None:
    """Bare numbers that open the models' lines count them, unless they run 1, 2, 3."""
    party, numbers = state.party, state.leading_numbers
    running = len(numbers) > 1 and list(numbers.values()) == list(range(1, len(numbers) + 1))
    later = list(numbers)[1:]
    numbered = running and (
        len(numbers) >= _MIN_NUMBERING_LENGTH
        or len({entry.id for entry in numbers}) < len(numbers)
        or any(entry.count is not None for entry in numbers)
    )
    if numbered:
        message = make_message("read-as-numbering")
        party.add_note("assumed", message, next(iter(numbers)).line)
        return
    for entry, number in numbers.items():
        if entry.count not in (None, number):
            _ask_count(
                entry, number, make_message("two-counts", first=number, second=entry.count), party
            )
        elif entry.count is None:
            entry.count = number
    counted = len(numbers) < len(party.models) or any(
        _get_cost(entry, party) * entry.copy_count in entry.costs for entry in later
    )
    if running and not counted:
        party.add_line_question(
            later[0].line,
            make_message("counts-or-numbering"),
            Answer(make_message("numbers-are-counts")),
            Answer(
                make_message("numbers-are-numbering"),
                tuple(SetCount(entry.tag, 1) for entry in later),
            ),
            leave_out=(SetCount(later[0].tag, 0),),
            by_total=True,
        )


def _resolve_trailing_number(entry: ParsedEntry, number: int, state: ParserState) -> None:
    """A small bare number after a model: its cost, its count, or which copy it is."""
    party, cost = state.party, _get_cost(entry, state.party)
    duplicates = [
        state.trailing_numbers.get(duplicate)
        for duplicate in party.list_entries_with_profile(entry.id)
    ]
    others = [other for other in party.models if other is not entry]
    # In "Slayer Dragoon on Lupus Rex [22]", the declared cost is stored on the mount's entry.
    priced = any(
        other.costs
        or (other.mount and other.mount.costs)
        or state.trailing_numbers.get(other) == _get_cost(other, party)
        for other in others
    )
    if number == entry.count or (entry.count is None and number == 1):
        return
    if len(duplicates) > 1 and duplicates == list(range(1, len(duplicates) + 1)):
        party.add_note("assumed", make_message("read-as-copy-number", number=number), entry.line)
    elif entry.count is not None or not cost or (number == cost and (priced or not others)):
        entry.costs.append(number)
    elif {cost, cost * number}.intersection(entry.costs) and number != cost:
        entry.count = number
    elif number and number * 2 <= cost and len(duplicates) == 1 and not entry.costs and not priced:
        entry.count = number
        party.add_note("assumed", make_message("read-as-count", number=number), entry.line)
    else:
        _ask_count(entry, number, make_message("count-or-cost", number=number), party)


def _check_numbering(lines: list[Line], party: ParsedParty) -> None:
    """A bullet such as "3." that follows no "2." may be a count."""
    found = ((line, re.search(r"\d+", line.bullet)) for line in lines)
    numbered = [(line.number, int(digits[0])) for line, digits in found if digits]
    seen = {0}
    for line, number in numbered:
        entries = [entry for entry in party.models if entry.line == line]
        if number > 1 and number - 1 not in seen and entries and entries[0].count is None:
            message = make_message("numbering-gap", number=number, previous=number - 1)
            if number <= MAX_COPIES:
                _ask_count(entries[0], number, message, party)
        seen.add(number)


def _ask_count(
    entry: ParsedEntry, count: int, reason: Message, party: ParsedParty, *more: int
) -> None:
    name = party.get_entry_name(entry)
    party.add_line_question(
        entry.line,
        make_message("how-many", reason=reason),
        *(
            Answer(make_message("set-count", count=n, name=name), (SetCount(entry.tag, n),))
            for n in (count, *more)
        ),
        Answer(make_message("set-count", count=entry.copy_count, name=name)),
        leave_out=(SetCount(entry.tag, 0),),
        by_total=True,
    )


def _get_cost(entry: ParsedEntry, party: ParsedParty) -> int:
    record = party.get_record(entry)
    return (record and record.cost) or 0


def ask_count_of_each(
    count: int, models: list[ParsedEntry], line: Line, state: ParserState
) -> None:
    state.trailing_numbers.pop(models[-1], None)
    state.add_question(
        line,
        make_message("count-of-each-model", count=count),
        Answer(
            make_message("set-count-of-each", count=count),
            tuple(SetCount(entry.tag, count) for entry in models),
        ),
        Answer(make_message("one-of-each"), tuple(SetCount(entry.tag, 1) for entry in models)),
        leave_out=tuple(SetCount(entry.tag, 0) for entry in models),
    )


def ask_what_is_counted(
    count: int, upgrade: ParsedEntry, model: ParsedEntry, line: Line, state: ParserState
) -> None:
    """ "Flameshaper with Pouch x2" is read as one model with two."""
    name, bearer = state.party.get_entry_name(upgrade), state.party.get_entry_name(model)
    fewer = (RemoveUpgrade(model.tag, upgrade.id),) * (count - 1)
    state.party.add_line_question(
        line.number,
        make_message("model-or-upgrade-count", count=count),
        Answer(
            make_message("count-applies-to-model", count=count, model=bearer, upgrade=name),
            (*fewer, SetCount(model.tag, count)),
        ),
        Answer(make_message("count-applies-to-upgrade", model=bearer, count=count, upgrade=name)),
        leave_out=fewer,
        by_total=True,
    )
