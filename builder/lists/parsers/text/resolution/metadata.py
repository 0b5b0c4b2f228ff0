"""Parse what a list says about itself: labels, faction, format, Game Size and totals."""

import re

from builder.lists.escaping import QUOTED_STRING_PATTERN, parse_extra, unquote_text
from builder.lists.limits import MAX_MODELS, MAX_NAME
from builder.lists.matching import make_name_key
from builder.lists.messages import make_message
from builder.lists.parsed_party import DeclaredValue, DeclaredValueKind
from builder.lists.parsers.text.lexer import UNPARSED_KINDS, Lexeme, Line, get_kinds, parse_label
from builder.lists.parsers.text.phrases import is_mention
from builder.lists.parsers.text.resolution.state import ParserState
from builder.lists.parsers.text.statement import Statement
from rules.party import Answer, PlayFormat, SetGame

_MIN_GAME_SIZE = 20
_VALUE_KINDS_BY_ROLE: dict[str, DeclaredValueKind] = {
    "total": "total",
    "subtotal": "subtotal",
    "left": "left",
    "size": "size",
    "models": "subtotal",
    "leader": "subtotal",
    "upgrades": "subtotal",
    "pool": "subtotal",
}


def parse_label_line(line: Line, state: ParserState) -> None:
    party, (label, typed_value) = state.party, parse_label(line.text)
    value = unquote_text(typed_value)
    # Our own exports name their edition, and their free text may say anything.
    is_literal = not party.is_handwritten
    if label == "faction":
        if re.fullmatch(f"id={QUOTED_STRING_PATTERN}", typed_value):
            party.faction = unquote_text(typed_value[3:])
        elif make_name_key(value[:MAX_NAME]):
            party.faction = party.add_unknown_name("faction", value, line.number)
    elif label in ("format", "size"):
        _parse_format(label, state.lexer.scan(value), line, state)
    elif label == "checksum":
        party.checksum = value[:MAX_NAME], line.number
    elif label == "extra" and value.startswith("{"):
        party.extra |= parse_extra(value, line.number)
    elif label == "extra":
        state.add_ambiguity(line, value)
    elif label == "notes":
        party.remarks.append(value)
        if value and not (is_literal and ("checksum" in state.labels or value != typed_value)):
            state.add_remark(Statement(line, state.lexer.scan(value), value, "label", "tail"))
    elif label in ("name", "player") and not getattr(party, label):
        setattr(party, label, value)
        lexemes = [] if is_literal else state.lexer.scan(value)
        if any(x.is_name_of("profile", in_full=True) or x.kind == "cost" for x in lexemes):
            state.add_ambiguity(line, value)
    elif label != "edition":
        lexemes = state.lexer.scan(value)
        if label == "sender":
            party.sender = party.sender or value.partition("<")[0].strip(' "')[:MAX_NAME]
        has_game_value = get_kinds(lexemes) & {"cost", "share", "guildsworn"}
        if label != "sender" and (has_game_value or any(map(is_mention, lexemes))):
            state.add_ambiguity(line, value)
        else:
            state.add_skipped_note("skipped-remark", line.text, line)


def _parse_format(label: str, lexemes: list[Lexeme], line: Line, state: ParserState) -> None:
    party, rest = state.party, []
    for lexeme in lexemes:
        is_number = lexeme.kind in ("number", "cost")
        if is_number and (label == "size" or party.kind or lexeme.numbers[0] >= _MIN_GAME_SIZE):
            set_size(lexeme.numbers[0], line, state)
        elif lexeme.kind == "roster":
            party.kind = "roster"
        elif make_name_key(lexeme.text) == "party":
            party.kind = "party"
        else:
            rest.append(lexeme)
    kinds = get_kinds(rest)
    party.is_recognised |= bool(kinds & {"rivalry", "guildsworn"})
    if (
        kinds & UNPARSED_KINDS
        or any(map(is_mention, rest))
        or ("starter" in kinds and not party.size)
    ):
        state.add_ambiguity(line, " ".join(lexeme.text for lexeme in rest))
    else:
        parse_metadata(rest, line, state)


def parse_metadata(
    lexemes: list[Lexeme], line: Line, state: ParserState, *, title: bool = False
) -> None:
    """Parse the faction, format of play and declared values in `lexemes`.

    In a `title`, which has unknown words too, a faction is only a hint.
    """
    party = state.party
    for index, lexeme in enumerate(lexemes):
        party.enforce_limit(len(party.declared_values), MAX_MODELS, "totals", line.number)
        if lexeme.is_name_of("faction") and lexeme.record:
            party.hinted_factions.add(lexeme.record.id)
            if not title:
                _set_faction(lexeme, line, state)
        elif lexeme.kind in ("guildsworn", "rivalry"):
            _set_play("guildsworn" if lexeme.kind == "guildsworn" else "rivalry", line, state)
        elif lexeme.kind == "roster":
            party.roster_title_line = line.number
        elif lexeme.kind == "share" and lexeme.numbers[1] >= _MIN_GAME_SIZE:
            party.declared_values.append(DeclaredValue("total", lexeme.numbers[0], line.number))
            set_size(lexeme.numbers[1], line, state)
        elif lexeme.kind in ("number", "cost"):
            kind = _classify_number(lexemes, index, state, title)
            if kind == "size":
                set_size(lexeme.numbers[0], line, state)
            else:
                party.declared_values.append(DeclaredValue(kind, lexeme.numbers[0], line.number))
        elif lexeme.numbers or lexeme.kind == "nickname" or (lexeme.kind == "name" and not title):
            state.add_ambiguity(line, lexeme.text)


def _classify_number(
    lexemes: list[Lexeme], index: int, state: ParserState, title: bool
) -> DeclaredValueKind:
    """Return what `lexemes[index]` declares, by the keyword after it or else the last before it."""
    since = next((i + 1 for i in reversed(range(index)) if lexemes[i].numbers), 0)
    after = lexemes[index + 1 : index + 2]
    if index + 2 < len(lexemes) and any(
        lexeme.numbers for lexeme in lexemes[index + 2 : index + 4]
    ):
        after = [lexeme for lexeme in after if lexeme.kind in ("left", "models")]
    keywords = [
        lexeme.kind
        for lexeme in lexemes[since:index] + after
        if lexeme.kind in _VALUE_KINDS_BY_ROLE
    ]
    if keywords[-1:] == ["models"] and lexemes[index].kind == "number":
        return "models"
    if keywords:
        return (
            "subtotal"
            if {"total", "upgrades"} <= set(keywords)
            else _VALUE_KINDS_BY_ROLE[keywords[-1]]
        )
    if state.party.models:
        return "foot"
    if title and not any(x.is_name_of("faction") or x.kind == "prose" for x in lexemes):
        return "title" if lexemes[index].kind == "cost" else "foot"
    # Other builders give a list's total after its name, in square brackets.
    return "title" if index and lexemes[index - 1].text == "[" else "head"


def set_size(size: int, line: Line, state: ParserState) -> None:
    party = state.party
    if party.size is None:
        party.size = size
    elif party.size != size:
        message = make_message("second-size", size=party.size)
        answers = (
            Answer(make_message("set-size", size=n), (SetGame(size=n),))
            for n in (size, party.size)
            if n
        )
        state.add_question(line, message, *answers)


def _set_play(play: PlayFormat, line: Line, state: ParserState) -> None:
    party = state.party
    if party.play is None:
        party.play = play
    elif party.play != play:
        message = make_message("second-play", play=party.play.title())
        answers = (Answer(p.title(), (SetGame(play=p),)) for p in (play, party.play))
        state.add_question(line, message, *answers)


def _set_faction(lexeme: Lexeme, line: Line, state: ParserState) -> None:
    assert lexeme.record and lexeme.match
    party, catalogue, state.faction_line = state.party, state.party.catalogue, line
    faction = party.accept_match(
        lexeme.record, lexeme.text, line.number, is_inexact=lexeme.match.match_type == "typo"
    )
    if faction == catalogue.neutral and (party.faction not in (None, faction) or party.models):
        state.add_note(
            "skipped", make_message("skipped-faction-heading", name=lexeme.record.name), line
        )
    elif party.faction in (None, faction):
        party.faction = faction
    else:
        both = (party.faction or "", faction)
        answers = (Answer(catalogue.get_faction_name(f), (SetGame(faction=f),)) for f in both)
        message = make_message("second-faction")
        state.add_question(line, message, *answers)
