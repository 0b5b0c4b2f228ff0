"""Tell the list in a screenshot or photo from what surrounds it, such as a phone's status bar."""

import re

from builder.lists.matching import NameIndex, split_words

# A message's time, with its ticks.
_CLOCK = re.compile(r"(?i)\W*\d{1,2}:\d\d\s*(?:[ap]m)?[\W√v]*")
_LIST_SYNTAX = re.compile(
    r"(?i)^\W*\d\s?[x×]\s?\w|^[-•*+]\s*[^\W\d]|^(?:player|name|faction|size|format|edition)\s*:"
    r"|\d\s*(?:rp|pts|points)\b|^\d{2,3}\s*/\s*\d{2,3}$"
    r"|\b(?:total|leader|pool|roster|guildsworn|checksum)\b"
)
_MAX_NAME_WORDS = 3


def blank_unrelated_lines(lines: list[str], names: NameIndex) -> list[str]:
    """Return `lines` with "" in place of a clock, and of each line before or after the list.

    The list reaches from the first to the last line for which `is_list_line` holds.
    """
    indexes = [index for index, line in enumerate(lines) if is_list_line(line, names)]
    return [
        line
        if indexes and indexes[0] <= index <= indexes[-1] and not _CLOCK.fullmatch(line)
        else ""
        for index, line in enumerate(lines)
    ]


def is_list_line(line: str, names: NameIndex) -> bool:
    """Return whether `line` has a list's syntax or a full name, or is at least half names.

    One word of a name among others, as in "great, see you", is more often small talk.
    """
    words = split_words(line[:200])
    if _LIST_SYNTAX.search(line[:200]) or ("\t" in line.strip() and len(words) > 1):
        return True
    name_indexes: set[int] = set()
    for start in range(len(words)):
        for end in range(start + 1, min(start + _MAX_NAME_WORDS, len(words)) + 1):
            phrase = words[start:end]
            if len("".join(phrase)) > 3 and (match := names.match(phrase)):
                if match.match_type in ("exact", "plural"):
                    return True
                name_indexes.update(range(start, end))
    return bool(words) and 2 * len(name_indexes) >= len(words)
