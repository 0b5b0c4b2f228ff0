"""Assign the lines of a chat to their senders, and detect the lists of several players."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial

from builder.lists.escaping import quote_text
from builder.lists.exceptions import MultipleListsError
from builder.lists.parsers.text.lexer import Lexer, Line, get_kinds, parse_label
from builder.lists.types import PlayerList

_SPEAKER = re.compile(r"([^\W\d][\w .'’-]{0,30}):(?:\s+|$)")
_MIN_MODEL_LINES = 3  # of a list that has neither a faction nor a Leader


def find_list_sender(lines: list[Line], lexer: Lexer) -> str:
    """Return the sender of the list in `lines`, or "" if they are no chat.

    Raise `MultipleListsError` if several senders have a list.
    """
    if not any(line.sender for line in lines):
        _assign_speakers(lines, lexer)
    lines_by_sender = defaultdict(list)
    for line in lines:
        if line.sender:
            lines_by_sender[line.sender].append(line)
    lists = {sender: own for sender, own in lines_by_sender.items() if _is_list(own)}
    if len(lists) > 1:
        parts = [
            (sender, own[0].number, _format_list(sender, own)) for sender, own in lists.items()
        ]
        raise MultipleListsError(partial(_iter_player_lists, parts))
    candidates = lists or lines_by_sender
    return max(candidates, key=lambda sender: _count_models(candidates[sender]), default="")


def _assign_speakers(lines: list[Line], lexer: Lexer) -> None:
    """Set `Line.sender` from prefixes such as "Anna: ", and remove them.

    A nickname or a heading has the same form. So a prefix counts only if it is repeated and opens
    the text, or if the faction is on its line or the next.
    """
    matches = {line: match for line in lines if (match := _match_speaker(line))}
    prefix_counts = Counter(match[1] for match in matches.values())
    speakers = {
        matches[line][1]
        for index, line in enumerate(lines)
        if line in matches
        and (
            (index == 0 and prefix_counts[matches[line][1]] > 1)
            or _has_faction(lines[index : index + 2])
        )
    }
    sender = ""
    for line in lines:
        if line in matches and matches[line][1] in speakers:
            sender, line.text = matches[line][1], line.text[matches[line].end() :]
            line.source = line.text
            lexer.scan_line(line)
        line.sender = sender


def _match_speaker(line: Line) -> re.Match[str] | None:
    match = None if line.label or line.bullet else _SPEAKER.match(line.text)
    words = [lexeme for lexeme in line.lexemes if match and lexeme.end <= match.end(1)]
    return match if get_kinds(words) - {"sep"} == {"unknown"} else None


def _count_models(lines: list[Line]) -> int:
    return sum(lexeme.is_name_of("profile") for line in lines for lexeme in line.lexemes)


def _has_faction(lines: list[Line]) -> bool:
    lexemes = (lexeme for line in lines for lexeme in line.lexemes)
    return any(lexeme.is_name_of("faction") or lexeme.kind == "guildsworn" for lexeme in lexemes)


def _is_list(lines: list[Line]) -> bool:
    if _has_faction(lines) or any("leader" in get_kinds(line.lexemes) for line in lines):
        return _count_models(lines) > 1
    return sum(bool(_count_models([line])) for line in lines) >= _MIN_MODEL_LINES


def _format_list(sender: str, lines: list[Line]) -> str:
    """Return the `lines` of `sender` as a standalone list that names its player."""
    has_player = any(parse_label(line.text)[0] == "player" for line in lines)
    header = [] if has_player else [f"Player: {quote_text(sender)}"]
    separators = ("---\n" if line.has_rule else "\n" * line.has_gap for line in lines)
    texts = (separator + line.source for separator, line in zip(separators, lines, strict=True))
    return "\n".join([*header, *texts])


def _iter_player_lists(parts: list[tuple[str, int, str]]) -> Iterator[PlayerList]:
    for sender, line_number, text in parts:
        yield PlayerList(f"line {line_number} ({sender})", text.encode("utf-8-sig", "replace"))
