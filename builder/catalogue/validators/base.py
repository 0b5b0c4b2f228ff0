"""Validation errors, and safe access to unvalidated JSON.

Access never raises an exception, so that one error cannot hide another.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from rapidfuzz import fuzz, process, utils

from builder.exceptions import OperationRejectedError

# A str step is an object key, an int is a list index, and a 1-tuple is a record's id in a list.
JsonPath = tuple[str | int | tuple[str], ...]
MAX_LISTED_OPTIONS = 8


MAX_DEPTH = 12
MAX_COLLECTION_LENGTH = 2000
# Control characters except tab and newline, lone surrogates, and Unicode non-characters.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class ContentError:
    """One validation error in a pack or a draft: the JSON path of the value, and a message.

    It is not an exception. `InvalidContentError` is the exception that carries these.
    """

    path: JsonPath
    message: str

    @property
    def location(self) -> str:
        return format_json_path(self.path)

    def __str__(self) -> str:
        return f"{self.location}: {self.message}"


class InvalidContentError(OperationRejectedError):
    """A pack or a draft is invalid. `errors` holds every error, without duplicates."""

    def __init__(self, errors: Iterable[ContentError]) -> None:
        self.errors = tuple(dict.fromkeys(errors))
        super().__init__("\n".join(map(str, self.errors)), code="invalid-content")


def format_json_path(path: JsonPath) -> str:
    steps = (
        f".{step[:60]}"
        if isinstance(step, str)
        else f"[{step if isinstance(step, int) else step[0]}]"
        for step in path
    )
    return "".join(steps).removeprefix(".") or "The pack"


def suggest_spelling(value: str, valid_values: Iterable[str]) -> str:
    """Return " Did you mean “X”?" for the one of `valid_values` that is most similar to `value`.

    If none is similar, return " Use one of: ..." with all of them, or "" if there are none or more
    than `MAX_LISTED_OPTIONS`. The leading space lets the result be appended to an error message.
    """
    options = sorted(valid_values)
    nearest = process.extractOne(
        value[:100], options, scorer=fuzz.ratio, processor=utils.default_process, score_cutoff=60
    )
    if nearest:
        return f" Did you mean “{nearest[0]}”?"
    return f" Use one of: {', '.join(options)}." if 0 < len(options) <= MAX_LISTED_OPTIONS else ""


def format_json_value(value: object) -> str:
    """Return `value` for an error message: "an object", "a list", or JSON cut to 40 characters."""
    if isinstance(value, list | tuple | dict):
        return "an object" if isinstance(value, dict) else "a list"
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 40 else f"{text[:40]}…"


@dataclass(frozen=True)
class JsonNode:
    """A JSON value and its path. A missing key or a wrong type reads as an empty value."""

    value: Any
    path: JsonPath = ()

    def __getitem__(self, key: str) -> "JsonNode":
        return JsonNode(self.fields.get(key), (*self.path, key))

    @property
    def fields(self) -> dict[str, Any]:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def entries(self) -> list["JsonNode"]:
        values = self.value if isinstance(self.value, list) else []
        return [JsonNode(value, (*self.path, index)) for index, value in enumerate(values)]

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def number(self) -> int | None:
        return self.value if type(self.value) is int else None

    def make_error(self, message: str) -> ContentError:
        return ContentError(self.path, message)


def sanitize_json(value: Any, path: JsonPath, errors: list[ContentError]) -> Any:
    """Return a copy of the JSON `value`, located at `path`, that is safe to store and display.

    Unprintable characters become U+FFFD, a collection nested deeper than `MAX_DEPTH` becomes None,
    and one longer than `MAX_COLLECTION_LENGTH` is emptied. Each of these appends an error to
    `errors`. CRLF becomes LF without an error.
    """
    if isinstance(value, str):
        if value.isprintable():  # This is much faster than the regular expression.
            return value
        value = value.replace("\r\n", "\n")
        if match := _UNPRINTABLE.search(value):
            errors.append(
                ContentError(path, f"holds the unprintable character U+{ord(match[0]):04X}.")
            )
        return _UNPRINTABLE.sub("\ufffd", value)
    if not isinstance(value, list | dict):
        return value
    if len(path) > MAX_DEPTH:
        errors.append(ContentError(path, "is nested too deeply."))
        return None
    if len(value) > MAX_COLLECTION_LENGTH:
        errors.append(
            ContentError(
                path, f"has {len(value):,} entries; the limit is {MAX_COLLECTION_LENGTH:,}."
            )
        )
        return type(value)()
    if isinstance(value, list):
        return [sanitize_json(part, (*path, index), errors) for index, part in enumerate(value)]
    sanitized_items = ((sanitize_json(key, path, errors), part) for key, part in value.items())
    return {key: sanitize_json(part, (*path, key), errors) for key, part in sanitized_items}
