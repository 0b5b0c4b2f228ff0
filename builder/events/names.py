"""Sanitize, normalize, sort and match players' names."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from anyascii import anyascii
from rapidfuzz import fuzz, process

from builder.lists.limits import MAX_NAME
from builder.lists.matching import remove_accents
from builder.lists.presenters import clean_display_name, remove_direction_controls

# Control characters, and code points that a database or a workbook cannot store.
_UNSTORABLE_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_LIST_MARKER = re.compile(r"^(\d{1,3}[.)]|[-*•])\s+")
_APOSTROPHES = re.compile("['`\u00b4\u02bc\u2018\u2019]")
# Only Latin letters are transliterated: in other scripts, distinct names would collide.
_LATIN_LETTERS = re.compile("[\u00c0-\u024f]")
MIN_NAME_SIMILARITY = 82


@dataclass(frozen=True)
class MissingPlayer:
    name: str
    similar_name: str = ""  # The name of an unexpected entry that resembles `name`.
    entry_key: str = ""  # Set if the player has an entry that only lacks a list.


def sanitize_text(text: str) -> str:
    return _UNSTORABLE_CHARACTERS.sub(" ", remove_direction_controls(text))


def sanitize_line(text: str, max_length: int = MAX_NAME) -> str:
    return " ".join(clean_display_name(sanitize_text(text)).split())[:max_length]


def normalize_player_name(name: str) -> str:
    """Return a comparison key that ignores case, accents, punctuation and word order."""
    return " ".join(sorted(_normalize_words(name))) or name


def make_sort_key(name: str) -> list[str]:
    """Return a natural sort key that ignores case and accents: Player 2 before Player 10."""
    return [word.zfill(12) if word.isdigit() else word for word in _normalize_words(name)]


def _normalize_words(name: str) -> list[str]:
    unaccented = remove_accents(_APOSTROPHES.sub("", name).casefold())
    transliterated = _LATIN_LETTERS.sub(lambda letter: anyascii(letter[0]).lower(), unaccented)
    joined = re.sub(r"\bo (?=[a-z])", "o", transliterated)  # Treat "O Brien" like "O'Brien".
    return re.findall(r"[^\W_]+", joined)


def matches_name_search(name: str, search: str) -> bool:
    return all(
        word in normalize_player_name(name)
        for word in normalize_player_name(search.strip()).split()
    )


def parse_player_names(text: str) -> list[str]:
    """Return the player names in `text`, one per non-blank line, in order and with duplicates.

    If there is only one line, it is split at semicolons, or else at commas if it has two or more.
    Leading bullets and numbering are removed. The tab-separated cells of a line are joined, except
    for numbers and email addresses.
    """
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) == 1 and (";" in lines[0] or lines[0].count(",") > 1):
        lines = lines[0].split(";" if ";" in lines[0] else ",")
    names = [_extract_player_name(line) for line in lines]
    return [name for name in names if name]


def _extract_player_name(line: str) -> str:
    cells = line.strip().split("\t")
    # A row may also have a seat number and an email address.
    name_cells = [cell for cell in cells if "@" not in cell and not cell.strip(" .").isdigit()]
    return _LIST_MARKER.sub("", sanitize_line(" ".join(name_cells or cells)))


def find_missing_players(
    expected_names: Iterable[str], entered_names: Iterable[str]
) -> list[MissingPlayer]:
    """Return the players in `expected_names` who are not in `entered_names`.

    Names are compared without case, accents, punctuation and word order. Each entered name matches
    one expected player, so two players with the same name need two entries. `similar_name` is set
    to the closest unmatched entered name, if one is similar enough to be a misspelling.
    """
    unmatched_names: dict[str, list[str]] = {}
    for name in entered_names:
        unmatched_names.setdefault(normalize_player_name(name), []).append(name)
    missing_names = []
    for name in expected_names:
        if same_names := unmatched_names.get(normalize_player_name(name)):
            same_names.pop()
        else:
            missing_names.append(name)
    unexpected_names = {
        names[0]: normalized_name for normalized_name, names in unmatched_names.items() if names
    }
    return [
        MissingPlayer(name, find_similar_name(name, unexpected_names)) for name in missing_names
    ]


def find_similar_name(name: str, candidates: dict[str, str]) -> str:
    """Return the name most like `name`, or "". `candidates` maps names to their normalized form."""
    best_match = process.extractOne(
        normalize_player_name(name),
        candidates,
        scorer=fuzz.token_set_ratio,
        score_cutoff=MIN_NAME_SIMILARITY,
    )
    return best_match[2] if best_match else ""
