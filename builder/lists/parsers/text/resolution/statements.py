"""Add each statement to the parsed party, according to its kind and zone."""

import re
from itertools import pairwise

from builder.lists.limits import MAX_COPIES, MAX_NAME
from builder.lists.messages import make_message
from builder.lists.parsers.text.lexer import COUNT_KINDS, UNPARSED_KINDS, Lexeme, get_kinds
from builder.lists.parsers.text.phrases import group_phrases
from builder.lists.parsers.text.resolution.counts import resolve_counts
from builder.lists.parsers.text.resolution.entries import parse_entries
from builder.lists.parsers.text.resolution.metadata import parse_label_line, parse_metadata
from builder.lists.parsers.text.resolution.references import (
    resolve_ambiguous_names,
    resolve_repeated_names,
)
from builder.lists.parsers.text.resolution.state import Ambiguity, ParserState
from builder.lists.parsers.text.statement import Statement
from rules.party import Answer, SetLeader

_MODEL_DETAIL_KINDS = frozenset({"mounted", "foot", "no", "each", "both", "product", *COUNT_KINDS})
_MAX_DAY_OF_MONTH = 31
_SIGNATURE = re.compile(r"[,–—-] ?([^\W\d_]{2,30}(?: [^\W\d_]{1,30})?)$")


def resolve_statements(statements: list[Statement], state: ParserState) -> None:
    for statement, following in pairwise([*statements, None]):
        assert statement
        _resolve_statement(statement, following, state)
        for text in statement.struck_texts:
            state.ambiguities.append(Ambiguity(statement.line, text, state.model, is_struck=True))
    lines = list(dict.fromkeys(statement.line for statement in statements))
    resolve_ambiguous_names(state)
    resolve_counts(lines, state)
    resolve_repeated_names(lines, state)


def _resolve_statement(
    statement: Statement, following: Statement | None, state: ParserState
) -> None:
    line = statement.line
    match statement.kind:
        case "label":
            parse_label_line(line, state)
        case "footer":
            state.add_skipped_note("skipped-footer", line.text, line)
        case "heading":
            state.headings.append(statement)
        case "entry":
            parse_entries(statement, state)
            is_cut_off = statement.lexemes[-1].kind in ("and", "with")
            if following is None and is_cut_off and not statement.struck_texts:
                state.add_ambiguity(line, statement.lexemes[-1].text)
        case "keywords":
            is_above_model = following is not None and following.has_name_of("profile")
            _parse_keywords(statement, following if is_above_model else None, state)
        case _:
            if statement.kind == "text" and statement.zone == "head":
                _parse_head_text(statement, state)
            elif statement.kind != "comment" and statement.zone == "tail":
                state.party.sender = state.party.sender or _find_signature(statement)
            state.add_remark(statement)


def _parse_head_text(statement: Statement, state: ParserState) -> None:
    """Parse the faction, Game Size and total in a title or a sentence above the body."""
    line = statement.line
    for phrase in group_phrases(statement.lexemes):
        factions = [lexeme for lexeme in phrase if lexeme.is_name_of("faction")]
        other_kinds = get_kinds([lexeme for lexeme in phrase if lexeme not in factions])
        is_certain = not other_kinds & (UNPARSED_KINDS - {"talk", "greeting"} | {"name"})
        parse_metadata(factions, line, state, title=not is_certain)
    values = [x for x in statement.lexemes if not _is_incidental_number(x, statement)]
    ignored_kinds = ("guildsworn", "rivalry", "nickname", "product", "copy", *COUNT_KINDS)
    parse_metadata([x for x in values if x.kind not in ignored_kinds], line, state, title=True)
    state.party.titles.append((line.number, "realm" in statement.kinds))


def _is_incidental_number(lexeme: Lexeme, statement: Statement) -> bool:
    """Return whether `lexeme` is too small for a total or a Game Size, or is a day of the month."""
    if not lexeme.numbers:
        return False
    number = lexeme.numbers[-1]
    may_be_day = lexeme.kind == "number" and number <= _MAX_DAY_OF_MONTH
    return number <= MAX_COPIES or (may_be_day and (number % 5 > 0 or "date" in statement.kinds))


def _find_signature(statement: Statement) -> str:
    """Return the name in a signature or in "Thanks, Anna", or an empty string."""
    if statement.kind == "signature":
        return statement.text.strip(" ~*_.–—-")[:MAX_NAME]
    match = _SIGNATURE.search(statement.text[-MAX_NAME:])
    is_signed = "greeting" in statement.kinds and statement.lexemes[-1].kind == "unknown"
    return match[1] if match and is_signed and match[1].istitle() else ""


def _parse_keywords(statement: Statement, below: Statement | None, state: ParserState) -> None:
    """Parse a heading, a declared value or a detail of the last model.

    `below` is the next statement, if it names a model.
    """
    line, kinds = statement.line, statement.kinds
    is_child = state.is_child_line(line)
    is_cost = kinds - {"sep"} in ({"cost"}, {"number"}) and is_child and not line.has_gap
    if _is_unclear(statement, state):
        state.add_ambiguity(line, statement.text)
        return
    if kinds & _MODEL_DETAIL_KINDS or is_cost:
        parse_entries(statement, state)
        return
    if "total" not in kinds:
        if "leader" in kinds and "models" not in kinds:
            _parse_leader_line(statement, below, state)
        elif section := kinds & {"pool", "summons"} or kinds & {"upgrades", "models", "job"}:
            is_for_models = section <= {"models", "job"}
            is_model_detail = section == {"upgrades"} and is_child
            state.section = "" if is_for_models or is_model_detail else min(section)
            if is_for_models:
                state.add_skipped_note("skipped-heading", line.text, line)
    if "aside" in kinds:
        state.add_skipped_note("skipped", line.text, line)
    lexemes = statement.lexemes
    if below and kinds & {"leader", "models", "job"} and statement.max_number <= MAX_COPIES:
        lexemes = [x for x in lexemes if not x.numbers]  # "Models (4)" counts only its section
    parse_metadata(lexemes, line, state)


def _is_unclear(statement: Statement, state: ParserState) -> bool:
    """Return whether `statement` follows a model and is like "2 of each", "+1" or "* = Leader"."""
    lexemes, kinds, record = statement.lexemes, statement.kinds, state.party.get_record(state.last)
    if state.model is None or "total" in kinds:
        return False
    counts = [n for x in lexemes if x.kind != "cost" for n in x.numbers if n <= MAX_COPIES]
    if counts and kinds & {"prose", "is"}:  # "four of those"
        return True
    if counts and ("each" in kinds or kinds - {"sep"} == {"number"}):
        return record is None or counts != [record.cost]
    is_legend = lexemes[0].text == "=" and not statement.text.endswith("=")
    is_sentence = (
        "leader" in kinds and bool(kinds & {"prose", "is"}) and len(state.party.models) > 1
    )
    return is_sentence or ("leader" in kinds and is_legend)


def _parse_leader_line(statement: Statement, below: Statement | None, state: ParserState) -> None:
    """Apply a lone "Leader" to the model above it, or as a heading to the one below."""
    line, above = statement.line, state.model
    is_heading = below is not None and (
        line.is_heading or below.line.indent > line.indent or line.has_gap > below.line.has_gap
    )
    is_child = state.is_child_line(line)
    is_mark = is_child or statement.lexemes[0].text in ("(", "[") or bool(line.bullet)
    if above is None or (is_heading and not is_child):
        state.is_leader_next = True
    elif statement.max_number:
        state.add_ambiguity(line)
    elif is_mark or below is None or below.line.has_gap:
        above.leader = True
    else:
        name, next_tag = state.party.get_entry_name(above), str(len(state.party.models) + 1)
        state.add_question(
            line,
            make_message("which-leader"),
            Answer(make_message("leader-above", name=name), (SetLeader(above.tag),)),
            Answer(make_message("leader-below"), (SetLeader(next_tag),)),
        )
