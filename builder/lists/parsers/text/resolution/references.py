"""Resolve names that fit several records, and names that may refer to a listed entry."""

import re

from builder.lists.escaping import make_excerpt
from builder.lists.matching import NamedRecord
from builder.lists.messages import make_message
from builder.lists.parsed_party import ParsedEntry, ParsedParty
from builder.lists.parsers.text.lexer import Lexeme, Line
from builder.lists.parsers.text.resolution.state import ParserState
from rules.party import (
    AddUpgrade,
    Amendment,
    Answer,
    RemoveUpgrade,
    SetCount,
    SetLeader,
    SetProfile,
)

# A minus, the star of a correction or the bracket of an aside; or a minus before a count.
_SIGN = re.compile(r"^[-−–—*(]\s?|\s[-−–](?=\dx?$)")


def resolve_ambiguous_names(state: ParserState) -> None:
    """Give each ambiguous or misspelt name its likeliest record, with a question."""
    party = state.party
    bearers = {upgrade: model.tag for model in party.models for upgrade in model.upgrades}
    for entry, lexeme in state.ambiguous_names.items():
        candidates = _list_candidates(entry, lexeme, state)
        if not candidates:
            continue
        entry.id, party.is_recognised = candidates[0].id, True
        answers = [Answer(candidates[0].name)]
        if entry.is_model:
            removal: tuple[Amendment, ...] = (SetCount(entry.tag, 0),)
            answers += [Answer(c.name, (SetProfile(entry.tag, c.id),)) for c in candidates[1:]]
        else:
            tag, each, count = bearers.get(entry), entry.count is None, entry.copy_count
            removal = (RemoveUpgrade(tag, entry.id, each),) * min(count, 10)
            answers += [
                Answer(c.name, removal + (AddUpgrade(tag, c.id, each=each),) * len(removal))
                for c in candidates[1:]
            ]
        code = "which-model" if entry.is_model else "which-upgrade"
        message = make_message(code, subject=f"“{make_excerpt(lexeme.text)}”")
        party.add_line_question(entry.line, message, *answers, leave_out=removal)


def _list_candidates(entry: ParsedEntry, lexeme: Lexeme, state: ParserState) -> list[NamedRecord]:
    """Return the records that `lexeme` may name, narrowed by the faction and the declared cost."""
    party, kind = state.party, "profile" if entry.is_model else "upgrade"
    records = (
        lexeme.match.records if lexeme.match else state.lexer.names.list_near_matches(lexeme.text)
    )
    candidates = [record for record in records if record.kind == kind]
    factions = {party.faction, party.catalogue.neutral}
    available = [
        candidate
        for candidate in candidates
        if (record := party.get_record(ParsedEntry(candidate.id)))
        and not factions.isdisjoint(record.factions or factions)
    ]
    candidates = (available if party.faction else []) or candidates
    return [c for c in candidates if _get_cost(c, party) in entry.costs] or candidates


def _get_cost(candidate: NamedRecord, party: ParsedParty) -> int | None:
    record = party.get_record(ParsedEntry(candidate.id))
    return record.cost if record else None


def resolve_repeated_names(lines: list[Line], state: ParserState) -> None:
    """Decide, or ask, whether a repeated name is another copy, a reference or a correction."""
    party = state.party
    lines = sorted(lines, key=lambda line: bool(line.opening))  # a table's row is several lines
    signs = {line.number: _find_sign(line) for line in lines}
    texts = {line.number: line.opening + line.text for line in lines}

    def is_signed(entry: ParsedEntry, first: ParsedEntry) -> bool:
        return signs.get(entry.line or 0) not in ("", signs.get(first.line or 0))

    for entry in list(party.models):
        duplicates = [
            other for other in party.list_entries_with_profile(entry.id) if other is not entry
        ]
        earlier = [other for other in duplicates if (other.line or 0) < (entry.line or 0)]
        if entry in state.declared_leaders and duplicates and entry.copy_count == 1:
            _resolve_declared_leader(entry, duplicates, state)
        elif earlier and all(is_signed(entry, other) for other in earlier):
            party.lines[entry.line or 0] = texts[entry.line or 0]
            _ask_if_same_model(entry, earlier[-1], party, is_signed=True)
        elif earlier and _may_be_reference(entry, earlier[-1], state):
            _ask_if_same_model(entry, earlier[-1], party)
        first_copies: dict[str, ParsedEntry] = {}
        for upgrade in entry.upgrades:
            if is_signed(upgrade, first_copies.setdefault(upgrade.id, upgrade)):
                party.lines[upgrade.line or 0] = texts[upgrade.line or 0]
                _ask_if_upgrade_removed(upgrade, entry, party)


def _find_sign(line: Line) -> str:
    match = _SIGN.search(line.opening) or _SIGN.search(line.text)
    return match[0] if match else ""


def _may_be_reference(entry: ParsedEntry, earlier: ParsedEntry, state: ParserState) -> bool:
    has_other_form = (entry in state.possible_references) != (earlier in state.possible_references)
    return has_other_form and earlier not in state.declared_leaders


def _resolve_declared_leader(
    entry: ParsedEntry, duplicates: list[ParsedEntry], state: ParserState
) -> None:
    """A line such as "Leader: X" may refer to a listed model, or be that model's own line."""
    party = state.party
    listed = max(duplicates, key=lambda other: other.leader)
    profile = party.catalogue.profiles.get(entry.id)
    if profile is None or entry.upgrades or entry.mount:
        return
    # A table's row names its Leader after its models, under the same line number.
    is_same_row = listed.line == entry.line and entry is party.models[-1]
    is_reference = state.declared_leaders[entry] and (listed.line or 0) < (entry.line or 0)
    if profile.limit == 1 or listed.leader or is_same_row or is_reference:
        party.models.remove(entry)
        listed.leader = True
        message = make_message("listed-model-leads", name=profile.name, line=listed.line or 0)
        party.add_note("assumed", message, entry.line)
    else:
        _ask_if_same_model(entry, listed, party)


def _ask_if_same_model(
    entry: ParsedEntry, listed: ParsedEntry, party: ParsedParty, *, is_signed: bool = False
) -> None:
    name, removal, count = party.get_entry_name(listed), SetCount(entry.tag, 0), entry.copy_count
    merge: list[Amendment] = [*([SetLeader(listed.tag)] if entry.leader else []), removal]
    merge += [AddUpgrade(listed.tag, part.id, tuple(part.choices)) for part in entry.upgrades]
    more = make_message("several-more", count=count) if count > 1 else make_message("one-more")
    answers = [Answer(make_message("same-model"), tuple(merge)), Answer(more)]
    if is_signed:
        is_subtraction = count <= listed.copy_count
        code = "remove-copies" if is_subtraction else "set-total-count"
        new_count = SetCount(listed.tag, listed.copy_count - count if is_subtraction else count)
        answers.insert(0, Answer(make_message(code, count=count, name=name), (removal, new_count)))
    message = make_message("repeated-model", name=name, line=listed.line or 0)
    party.add_line_question(entry.line, message, *answers, leave_out=(removal,), by_total=True)


def _ask_if_upgrade_removed(upgrade: ParsedEntry, model: ParsedEntry, party: ParsedParty) -> None:
    name, removal = party.get_entry_name(upgrade), RemoveUpgrade(model.tag, upgrade.id, each=True)
    party.add_line_question(
        upgrade.line,
        make_message("repeated-upgrade", model=party.get_entry_name(model), upgrade=name),
        Answer(make_message("remove-upgrade", upgrade=name), (removal, removal)),
        Answer(make_message("one-more")),
        leave_out=(removal,),
    )
