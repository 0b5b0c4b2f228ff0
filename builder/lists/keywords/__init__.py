"""Keywords of typed lists and tables, loaded from the TOML files in this package."""

import re
import tomllib
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

from builder.lists.matching import make_name_key

_NON_ROLE_KEYS = ("labels", "numbers", "tens")


def load_keywords(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


def _map_words_to_roles(tables: list[dict[str, Any]]) -> dict[str, str]:
    """Return {normalized keyword: role} from `tables`, which map roles to space-separated keywords.

    A role is a keyword's meaning, such as "leader" for "warlord". `_NON_ROLE_KEYS`
    are skipped. If several tables contain a keyword, the first takes precedence.
    """
    return {
        make_name_key(word): role
        for table in reversed(tables)
        for role, words in table.items()
        if role not in _NON_ROLE_KEYS
        for word in words.split()
    }


def _iter_number_words(language: dict[str, Any]) -> Iterator[tuple[str, int]]:
    """Yield (word, number) for the units and tens of `language`, and for their sums."""
    units = language["numbers"].split()
    for number, forms in enumerate(units, 1):
        yield from ((word, number) for word in forms.split("/"))
    for index, forms in enumerate(language.get("tens", "").split(), 2):
        for word in forms.split("/"):
            yield word, 10 * index
            yield from (
                (word + unit.split("/")[0], 10 * index + n) for n, unit in enumerate(units[:9], 1)
            )


_LANGUAGES, _BOILERPLATE = list(load_keywords("words").values()), load_keywords("boilerplate")
ROLES = _map_words_to_roles(_LANGUAGES)
LABELS = _map_words_to_roles([language["labels"] for language in _LANGUAGES])
NUMBER_WORDS = {
    key: number
    for language in _LANGUAGES
    for word, number in _iter_number_words(language)
    if (key := make_name_key(word)) not in ROLES
}
STAMPS = [re.compile(pattern, re.IGNORECASE) for pattern in _BOILERPLATE["stamps"]]
FOOTER = re.compile("|".join(_BOILERPLATE["footers"]), re.IGNORECASE)
