"""Quote, escape and sanitize user text for lists, CSV cells and messages."""

import json
import re
from contextlib import suppress
from typing import Any

from django.utils.translation import gettext_lazy as _
from pydantic_core import from_json

from builder.lists.exceptions import ParseError
from builder.lists.formats.schema import EXTRA_PREFIX
from rules.messages import clip_text

QUOTED_STRING_PATTERN = r'"(?:[^"\\]++|\\.)*+"'
_MARKUP_CHARACTERS = " \t*_`|"

_FORMULA_PREFIXES = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def quote_text(text: str) -> str:
    """Return `text` as a JSON string, with every unprintable character escaped."""
    encoded = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in encoded)


def unquote_text(text: str) -> str:
    """Return `text` without surrounding whitespace, Markdown characters (*_`|) and double quotes.

    If it is a JSON string literal, its escape sequences are decoded.
    """
    text = text.strip(_MARKUP_CHARACTERS).strip()
    if re.fullmatch(QUOTED_STRING_PATTERN, text):
        with suppress(ValueError):
            return str(json.loads(text, strict=False))
    return text[1:-1] if len(text) > 1 and text[0] in '"“„' and text[-1] in '"”“' else text


def quote_if_needed(text: str) -> str:
    is_safe = text[:1].isalnum() and text.isprintable() and unquote_text(text) == text
    return text if is_safe else quote_text(text)


def quote_extra(extra: tuple[tuple[str, Any], ...]) -> str:
    return quote_text(json.dumps(dict(extra), ensure_ascii=False, separators=(",", ":")))


def parse_extra(text: str, line: int) -> dict[str, Any]:
    """Parse `text`, the value of the "Extra" field of a text or CSV list, as a JSON object.

    The field holds the custom `x-` keys and the "quests" of a party document. Raise `ParseError`,
    citing the line number `line`, if `text` is not a JSON object or has any other key. The values
    are not checked here, but later by `read_document`.
    """
    with suppress(ValueError):
        extra = from_json(text.encode())  # unlike json.loads, it bounds the depth
        if isinstance(extra, dict) and all(
            key.startswith(EXTRA_PREFIX) or key == "quests" for key in extra
        ):
            return extra
    raise ParseError(
        _("Line %(line)s: extra must be a JSON object of “%(prefix)s” keys."),
        code="invalid-extra",
        line=line,
        prefix=EXTRA_PREFIX,
    )


def escape_csv_cell(value: object) -> str:
    """Return `value` as cell text, with a leading apostrophe if a spreadsheet could evaluate it.

    An `int` or `float` is never escaped, None becomes "", and NUL characters are removed. The
    result has no CSV quoting.
    """
    if value is None or isinstance(value, int | float):
        return "" if value is None else str(value)
    text = str(value).replace("\0", "")
    needs_escape = text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(
        _FORMULA_PREFIXES
    )
    return f"'{text}" if needs_escape else text


def replace_unprintable(text: str) -> str:
    """Replace unprintable characters with spaces, to prevent line and terminal injection."""
    return "".join(character if character.isprintable() else " " for character in text)


def make_excerpt(text: str) -> str:
    """Return user `text` as a parameter for a message: on one line and truncated."""
    return clip_text(" ".join(replace_unprintable(text[:200]).split()), 70)


def quote_excerpt(text: str) -> str:
    return f"“{make_excerpt(text)}”"
