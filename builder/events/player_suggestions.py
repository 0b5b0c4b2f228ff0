"""Suggest which player an uploaded list belongs to."""

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from builder.events.names import find_similar_name, normalize_player_name, sanitize_line

# Words that people and devices put in a file's name beside the player's.
_FILE_NAME_WORDS = frozenset(
    """army at book chat chronicles copy doc document dsc eldfall export file final for from fw fwd
    image img line list lists my new party photo picture pts points pxl re roster row rp scan
    screenshot sheet signal tournament unnamed untitled updated version warband whatsapp""".split()  # noqa: SIM905
)
# A version, a copy's number, a Game Size, or part of a date or a time.
_FILE_NAME_NUMBER = re.compile(
    r"v\d+|\(\d+\)|\d+(rp|pts)|[a-z]*\d{3,}|\d+([-.:]\d+)+|(book|sheet|list)\d+"
)
_MAX_NAME_WORDS = 4


class PlayerSuggestion(NamedTuple):
    name: str  # empty if nothing suggests one
    is_certain: bool = False  # the list may be entered under `name` without asking


def suggest_player(
    *,
    declared_name: str,
    sender: str,
    file_name: str,
    expected_names: Sequence[str],
    entered_names: Sequence[str],
    context_names: Iterable[str] = (),
) -> PlayerSuggestion:
    """Suggest a player from the name that a list declares, its `sender` and its `file_name`.

    The result is certain if the first of these that is present names one expected or entered
    player, and no other names a different one. If no players are expected, a new name is certain
    too, unless it is from a file's name that holds more. `context_names`, such as those of
    the event and the factions, are not taken for a player's.
    """
    stem = sanitize_line(PurePosixPath(file_name).stem.replace("_", " "))
    file_clue = _remove_file_name_words(stem, context_names)
    clues = [sanitize_line(declared_name), sanitize_line(sender), stem]
    known_names = {normalize_player_name(name): name for name in (*expected_names, *entered_names)}
    matches = [_find_named_players(clue, known_names) for clue in clues if clue]
    if not matches:
        return PlayerSuggestion("")
    if len(matches[0]) == 1:
        is_undisputed = bool(clues[0]) or all(match in ([], matches[0]) for match in matches)
        return PlayerSuggestion(matches[0][0], is_undisputed)
    if name := next((match[0] for match in matches if match), ""):
        return PlayerSuggestion(name)
    name_clues = [clue for clue in (clues[0], clues[1], file_clue) if clue]
    similar_names = (_find_similar_player(clue, expected_names) for clue in name_clues)
    if name := next(filter(None, similar_names), ""):
        return PlayerSuggestion(name)
    is_whole_name = bool(clues[0] or clues[1]) or (
        file_clue == stem != "" and _is_written_as_name(stem)
    )
    return PlayerSuggestion(next(iter(name_clues), ""), is_whole_name and not expected_names)


def _is_written_as_name(text: str) -> bool:
    """Return whether `text` has a few words, no other marks, and a capital first and last word."""
    words = text.split()
    has_capitals = not (words[0][0].islower() or words[-1][0].islower())
    return len(words) <= _MAX_NAME_WORDS and has_capitals and not re.search(r"[,()]", text)


def _remove_file_name_words(stem: str, context_names: Iterable[str]) -> str:
    context_words = {word for name in context_names for word in _list_words(name)}

    def is_name_word(word: str) -> bool:
        words = _list_words(word)
        is_number = _FILE_NAME_NUMBER.fullmatch(word.casefold())
        return not is_number and not words <= _FILE_NAME_WORDS | context_words

    # Hyphens separate the words of a name that has no spaces.
    has_hyphens_only = " " not in stem and not all(map(is_name_word, stem.split("-")))
    words = filter(is_name_word, stem.split("-" if has_hyphens_only else None))
    name = " ".join(words).strip(" -,")
    return name if any(map(str.isalpha, name)) else ""


def _find_named_players(clue: str, names_by_key: dict[str, str]) -> list[str]:
    """Return the players whose whole name is in `clue`, whatever its case and word order.

    A one-word name must be all that `clue` names, since "Jon Reed" is not the player "Jon".
    """
    if name := names_by_key.get(normalize_player_name(clue)):
        return [name]
    clue_words = _list_words(clue)
    other_words = {w for w in clue_words - _FILE_NAME_WORDS if not _FILE_NAME_NUMBER.fullmatch(w)}
    names = []
    for key, name in names_by_key.items():
        words = key.split()
        joined_forms = {"".join(words), "".join(reversed(words))}
        has_all_words = len(words) > 1 and set(words) <= clue_words
        if has_all_words or (len(other_words) == 1 and other_words <= joined_forms):
            names.append(name)
    return names


def _find_similar_player(clue: str, names: Collection[str]) -> str:
    return find_similar_name(clue, {name: normalize_player_name(name) for name in names})


def _list_words(text: str) -> set[str]:
    return set(normalize_player_name(text).split()) if any(map(str.isalnum, text)) else set()
