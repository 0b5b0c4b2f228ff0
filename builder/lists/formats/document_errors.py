"""The errors in a party document, and in other JSON that pydantic validates.

The editor's idempotency records store these codes and parameters, so neither may be renamed.
"""

from collections.abc import Iterable
from difflib import get_close_matches

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from builder.catalogue.validators.base import format_json_value
from builder.lists.exceptions import ParseError
from builder.lists.formats.schema import (
    EXTRA_PREFIX,
    ModelDocument,
    PartyDocument,
    PurchaseDocument,
    QuestionDocument,
)

JsonPath = tuple[str | int, ...]
MAX_REPORTED_ERRORS = 5

# `path` locates the value, as in "models[0].profile". `reason` and `expected` come from pydantic.
DOCUMENT_MESSAGES: dict[str, str | Promise] = {
    "document-too-large": _("The document is larger than the limit of 1 MB."),
    "document-errors": "%(errors)s",
    "more-document-errors": _("And %(count)s more."),
    "invalid-json": _("This is not valid JSON: %(reason)s."),
    "truncated-json": _("This is not valid JSON: %(reason)s. Is the file cut off?"),
    "newer-document": _(
        "%(path)s: %(version)s is newer than this release reads (%(limit)s). Upgrade Eldfall."
    ),
    "missing-key": _("%(path)s: is missing."),
    "missing-faction": _("%(path)s: is missing. Give one, or set play to guildsworn."),
    "forbidden-key": _("%(path)s: no such key."),
    "misspelt-key": _("%(path)s: no such key. Did you mean “%(nearest)s”?"),
    "unknown-key": _("%(path)s: no such key. Your own keys start with “%(prefix)s”."),
    "expected-text": _("%(path)s: must be text, not %(value)s."),
    "expected-integer": _("%(path)s: must be a whole number, not %(value)s."),
    "expected-boolean": _("%(path)s: must be true or false, not %(value)s."),
    "expected-list": _("%(path)s: must be a list, not %(value)s."),
    "expected-object": _("%(path)s: must be an object, not %(value)s."),
    "expected-literal": _("%(path)s: must be %(expected)s, not %(value)s."),
    "invalid-value": _("%(path)s: %(reason)s, not %(value)s."),
    "invalid-number": _("%(path)s: holds a number that JSON does not have."),
    "unknown-amendment": _("%(path)s: needs a “do” that this release knows."),
    "text-too-long": _("%(path)s: has %(count)s characters; the limit is %(limit)s."),
    "too-many-entries": _("%(path)s: has %(count)s entries; the limit is %(limit)s."),
    "document-too-many-upgrades": _(
        "The document: has %(count)s upgrades; the limit is %(limit)s."
    ),
    "document-unknown-edition": _("%(path)s: %(cause)s"),
    "document-play-unavailable": _("%(path)s: edition %(edition)s has no %(play)s."),
}
_ROOT_LABEL = _("The document")

_CODES_BY_TYPE_ERROR = {
    "string_type": "expected-text",
    "int_type": "expected-integer",
    "bool_type": "expected-boolean",
    "list_type": "expected-list",
    "model_type": "expected-object",
}


def make_document_error(code: str, path: JsonPath | None = None, **params: object) -> ParseError:
    """Return the error for `code`, a key of `DOCUMENT_MESSAGES`, about the value at `path`."""
    if path is not None:
        location = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
        params["path"] = location.removeprefix(".") or _ROOT_LABEL
    return ParseError(DOCUMENT_MESSAGES[code], code, **params)


def make_unknown_key_error(path: JsonPath, key: str, known_keys: Iterable[str]) -> ParseError:
    key_path = (*path, key[:60])
    if nearest := get_close_matches(key[:40].lower(), list(known_keys), n=1):
        return make_document_error("misspelt-key", key_path, nearest=nearest[0])
    return make_document_error("unknown-key", key_path, prefix=EXTRA_PREFIX)


def combine_errors(errors: list[ParseError], error_count: int) -> ParseError:
    """Return one error that reports the first of `errors`, and how many of `error_count` remain."""
    if error_count == 1:
        return errors[0]
    reported_errors = errors[:MAX_REPORTED_ERRORS]
    if remaining_count := error_count - len(reported_errors):
        reported_errors.append(make_document_error("more-document-errors", count=remaining_count))
    return make_document_error("document-errors", errors=reported_errors)


def convert_validation_error(error: ValidationError) -> ParseError:
    """Return the error to raise for the pydantic `error` in a party document."""
    details = error.errors(include_url=False)
    # The other errors of a newer or foreign format are irrelevant.
    for detail in details:
        if detail["loc"] in (("format",), ("version",)):
            return _convert_detail(detail)
    return combine_errors(list(map(_convert_detail, details[:MAX_REPORTED_ERRORS])), len(details))


def describe_first_error(error: ValidationError) -> ParseError:
    """Return the first error in the pydantic `error`, to be shown as the cause of another.

    Use it for JSON other than a party document, such as a Guild Hall file. A missing key is
    reported without the "Did you mean" hint that a party document gets.
    """
    detail = error.errors(include_url=False)[0]
    if detail["type"] == "missing":
        return make_document_error("missing-key", detail["loc"])
    return _convert_detail(detail)


def _convert_detail(detail: ErrorDetails) -> ParseError:
    kind, path, value = detail["type"], detail["loc"], detail["input"]
    context = detail.get("ctx", {})
    if kind == "json_invalid":
        code = "truncated-json" if context["error"].startswith("EOF") else "invalid-json"
        return make_document_error(code, reason=context["error"])
    if kind == "missing":
        return _make_missing_key_error(path, present_keys=value)
    if kind == "less_than_equal" and path == ("version",):
        return make_document_error("newer-document", path, version=value, limit=context["le"])
    if kind == "extra_forbidden":
        return make_document_error("forbidden-key", path)
    if kind.startswith("union_tag"):
        return make_document_error("unknown-amendment", path)
    if kind in ("string_too_long", "too_long"):
        code = "text-too-long" if kind == "string_too_long" else "too-many-entries"
        return make_document_error(
            code, path, count=f"{len(value):,}", limit=f"{context['max_length']:,}"
        )
    value_text = format_json_value(value)
    if kind in _CODES_BY_TYPE_ERROR:
        return make_document_error(_CODES_BY_TYPE_ERROR[kind], path, value=value_text)
    if kind == "literal_error":
        return make_document_error(
            "expected-literal", path, expected=context["expected"], value=value_text
        )
    reason = detail["msg"].replace("Input should", "must")
    return make_document_error("invalid-value", path, reason=reason, value=value_text)


def _make_missing_key_error(path: JsonPath, present_keys: Iterable[str]) -> ParseError:
    """Report the missing key at `path`, or else the one of `present_keys` that misspells it."""
    known_keys = _get_known_keys(path)
    unknown_keys = [key[:40] for key in present_keys if key not in known_keys]
    if nearest := get_close_matches(str(path[-1]), unknown_keys, n=1):
        return make_unknown_key_error(path[:-1], nearest[0], known_keys)
    return make_document_error("missing-key", path)


def _get_known_keys(path: JsonPath) -> Iterable[str]:
    if len(path) == 1:
        return PartyDocument.model_fields
    if path[0] == "questions":
        return QuestionDocument.model_fields if len(path) == 3 else [str(path[-1])]
    return (ModelDocument if path[-3] == "models" else PurchaseDocument).model_fields
