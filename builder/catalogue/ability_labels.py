"""Parse the ability labels that cards print."""

import re
from typing import NamedTuple

from django.utils.text import slugify

from rules.records import NUMERALS

_ABILITY_LABEL_PATTERN = re.compile(rf"(.+?)(?: ({'|'.join(NUMERALS)}))?(?: \((.+)\))?", re.DOTALL)


class ParsedAbilityLabel(NamedTuple):
    name: str
    level: int | None
    arguments: tuple[str, ...]


def parse_ability_label(text: str) -> ParsedAbilityLabel:
    """Split a label such as "Resistance II (Poison, Burn)" into name, level and arguments.

    The example gives ("Resistance", 2, ("Poison", "Burn")). Without a Roman numeral the level is
    None, and without brackets the arguments are empty.
    """
    match = _ABILITY_LABEL_PATTERN.fullmatch(text)
    if match is None:
        return ParsedAbilityLabel(text, None, ())
    name, numeral, arguments = match.groups()
    level = NUMERALS.index(numeral) + 1 if numeral else None
    return ParsedAbilityLabel(
        name, level, tuple(part.strip() for part in arguments.split(",")) if arguments else ()
    )


def make_spellcraft_id(name: str) -> str:
    return slugify(name, allow_unicode=True)
