"""Split lines into statements, and classify each by its own words."""

import re
from collections.abc import Iterator
from dataclasses import replace

from builder.lists.escaping import make_excerpt
from builder.lists.keywords import FOOTER
from builder.lists.limits import MAX_COPIES
from builder.lists.messages import make_message
from builder.lists.parsers.text.lexer import (
    COUNT_KINDS,
    ENTRY_KINDS,
    UNPARSED_KINDS,
    Lexeme,
    Lexer,
    Line,
    get_kinds,
    remove_strike_markup,
)
from builder.lists.parsers.text.phrases import (
    get_source_text,
    is_mention,
    merge_unparsed_words,
    starts_as_remark,
)
from builder.lists.parsers.text.statement import Irregularity, Statement, StatementKind

_DITTO = re.compile(r"""[-–— ]{0,3}(?:["'”“„»«’,^↑⬆☝\ufe0f]{1,3}|//)[-–— ]{0,3}""")
_SENTENCE_KINDS = {"prose", "talk", "greeting", "unknown", "total", "is", "has"}
_NEUTRAL_KINDS = {
    "prose",
    "filler",
    "is",
    "as",
    "for",
    "on",
    "title",
    "event",
    "sep",
    "addition",
    "each",
    "has",
    "and",
    "with",
}
_LEAD_IN_KINDS = {"greeting", "title", "event"}


def iter_statements(lines: list[Line], sender: str, lexer: Lexer) -> Iterator[Statement]:
    """Yield the statements of `lines`. The lines of anyone but `sender` are comments."""
    has_entry = False
    for line in lines:
        for statement in _split_line(line, sender, lexer, is_in_head=not has_entry):
            has_entry |= statement.kind == "entry"
            yield statement


def _split_line(line: Line, sender: str, lexer: Lexer, *, is_in_head: bool) -> list[Statement]:
    if line.label:
        return [Statement(line, line.lexemes, line.text, "label")]
    if line.sender not in ("", sender):
        return [Statement(line, line.lexemes, line.text, "comment")]
    if _DITTO.fullmatch(line.text):
        return [Statement(line, [Lexeme("ditto", line.text, 0, len(line.text))], line.text)]
    if FOOTER.fullmatch(line.text.strip("*_ ")) and not any(map(is_mention, line.lexemes)):
        return [Statement(line, line.lexemes, line.text, "footer")]
    if "struck" in get_kinds(line.lexemes):
        return [_make_struck_statement(line, lexer)]
    lexemes = line.lexemes
    end = next((i for i, lexeme in enumerate(lexemes) if lexeme.text == "//"), len(lexemes))
    code, comment = lexemes[:end], lexemes[end + 1 :]
    if is_in_head and not code and any(lexeme.is_name_of("faction") for lexeme in comment):
        code, comment = comment, []  # deck lists put their header in a comment
    parts = _split_sentences(code)
    if is_in_head:
        parts = [part for sentence in parts for part in _split_lead_in(sentence)]
    parts = [part for part in parts if get_kinds(part) - {"sep"}]
    continuation = replace(line, has_gap=False, has_rule=False, bullet="", opening="")
    statements = [
        Statement(
            continuation if index else line,
            part,
            line.text if len(part) == len(lexemes) else get_source_text(part, line.text),
            _classify(part, line),
        )
        for index, part in enumerate(parts)
    ]
    if comment:
        text = get_source_text(comment, line.text)
        statements.append(Statement(continuation if parts else line, comment, text, "comment"))
    return statements


def _make_struck_statement(line: Line, lexer: Lexer) -> Statement:
    """Return an excluded entry if the line's name is struck, or else the line less that text."""
    live = [lexeme for lexeme in line.lexemes if lexeme.kind != "struck"]
    struck_texts = [remove_strike_markup(x.text) for x in line.lexemes if x.kind == "struck"]
    restored = replace(line, text=remove_strike_markup(line.text))
    lexer.scan_line(restored)
    has_struck_model = any(lexeme.is_name_of("profile") for lexeme in restored.lexemes)
    live_kinds = ("profile",) if has_struck_model else ENTRY_KINDS
    has_live_name = any(x.is_name_of(*live_kinds) or x.kind == "unknown" for x in live)
    if not has_live_name and _classify(restored.lexemes, restored) == "entry":
        message = make_message("struck-text", text=make_excerpt(", ".join(struck_texts)))
        irregularity = Irregularity(message, is_excluded=True)
        return Statement(restored, restored.lexemes, restored.text, "entry", "body", irregularity)
    kind = _classify(live, line) if get_kinds(live) - {"sep"} else "comment"
    return Statement(line, live, line.text, kind, struck_texts=struck_texts)


def _split_sentences(lexemes: list[Lexeme]) -> list[list[Lexeme]]:
    """Split `lexemes` at the ends of sentences, unless they are only names, numbers and marks."""
    if not get_kinds(lexemes) & _SENTENCE_KINDS:
        return [lexemes]
    sentences: list[list[Lexeme]] = [[]]
    for lexeme in lexemes:
        sentence = sentences[-1]
        has_ended = bool(sentence) and sentence[-1].text in (".", "!", "?")
        if has_ended and lexeme.kind != "sep" and lexeme.start > sentence[-1].end:
            is_abbreviation = len(sentence) == 2 and sentence[0].kind == "unknown"
            if not (is_abbreviation and sentence[-1].text == "."):
                sentences.append([])
        sentences[-1].append(lexeme)
    return sentences


def _split_lead_in(lexemes: list[Lexeme]) -> list[list[Lexeme]]:
    """Split off a greeting or the faction and Game Size that precede the first entry."""
    end = 0
    for index, lexeme in enumerate(lexemes):
        if is_mention(lexeme) or lexeme.kind == "leader":
            rest = lexemes[end:]
            is_title = index == end and lexeme.match_type == "short"  # "Oni slayers"
            return (
                [lexemes[:end], rest] if any(map(is_mention, rest)) and not is_title else [lexemes]
            )
        if lexeme.kind in (*COUNT_KINDS, "hedge", "removal", "swap", "no") and not end:
            break
        is_size = bool(end) and max(lexeme.numbers, default=0) > MAX_COPIES
        is_metadata = lexeme.is_name_of("faction") or lexeme.kind == "guildsworn" or is_size
        is_closed = bool(end) and lexeme.text in (":", ")", "]")
        is_closed |= bool(index) and lexeme.kind == "sep" and lexemes[index - 1].kind == "talk"
        if is_metadata or is_closed or lexeme.kind in _LEAD_IN_KINDS:
            end = index + 1
    return [lexemes]


def _classify(lexemes: list[Lexeme], line: Line) -> StatementKind:
    kinds = get_kinds(lexemes)
    if starts_as_remark(lexemes):
        return "text"
    merged = merge_unparsed_words(lexemes, line.text)
    if any(lexeme.is_name_of(*ENTRY_KINDS) or lexeme.kind == "literal" for lexeme in merged):
        return "entry"
    has_other_name = any(x.kind == "name" and not x.is_name_of("faction") for x in lexemes)
    is_text = kinds & UNPARSED_KINDS or has_other_name or kinds <= _NEUTRAL_KINDS
    return "text" if is_text or kinds & {"starter", "addition"} else "keywords"
