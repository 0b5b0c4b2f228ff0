"""Derive form field specifications from type annotations, and parse POST data with them.

A field's name is its path, such as `effects.0.by`. Parsing gives a record in pack format, which the
catalogue's validators then check.
"""

import re
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields, is_dataclass, replace
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from django.http import QueryDict
from pydantic import BaseModel

from builder.catalogue.schemas import MAX_TEXT

_INTEGER_PATTERN = re.compile(r"[+-]?[0-9]{1,12}")
# Unsigned, because a signed stat on a mount is text that modifies its rider's.
_STAT_PATTERN = re.compile(r"[0-9]{1,12}")


@dataclass(frozen=True)
class FieldSpec:
    """The type, options and default of a form field, derived from a type annotation.

    A "group" is an object whose fields are in `parts`. A "variant" is one of several groups,
    selected by the value's `type` key. "stats" is a dict of stat values.
    """

    kind: Literal["text", "number", "checkbox", "stats", "list", "group", "variant"]
    # Keyed by field name, or by `type` for a variant.
    parts: Mapping[str, "FieldSpec"] = field(default_factory=dict)
    options: tuple[str, ...] = ()
    required: bool = False
    default: Any = None
    is_multiline: bool = False
    title: str = ""
    description: str = ""

    @property
    def entry(self) -> "FieldSpec":
        """The spec of a list's entries."""
        return self.parts["entry"]


@cache
def build_group_spec(model_class: type[Any]) -> FieldSpec:
    """Return a "group" `FieldSpec` with a part for each field of a pydantic schema or a dataclass.

    A dataclass's `type` field is omitted. Forms show the class name as the title, and a dataclass's
    docstring as the help text.
    """
    hints = get_type_hints(model_class, include_extras=True)
    defaults: dict[str, Any]
    if issubclass(model_class, BaseModel):
        defaults = {
            key: MISSING if info.is_required() else info.default
            for key, info in model_class.model_fields.items()
        }
    else:
        defaults = {part.name: part.default for part in fields(model_class) if part.name != "type"}
    parts = {
        key: replace(
            _build_field_spec(hints[key]),
            required=default is MISSING,
            default=None if default is MISSING else default,
        )
        for key, default in defaults.items()
    }
    title = re.sub(r"(?<=.)([A-Z])", r" \1", model_class.__name__).capitalize()
    description = (model_class.__doc__ or "").replace("`", "") if is_dataclass(model_class) else ""
    return FieldSpec("group", parts, title=title, description=description)


def _build_field_spec(annotation: Any) -> FieldSpec:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        limits = (limit for marker in arguments[1:] for limit in getattr(marker, "metadata", ()))
        is_multiline = any(getattr(limit, "max_length", 0) == MAX_TEXT for limit in limits)
        return replace(_build_field_spec(arguments[0]), is_multiline=is_multiline)
    if origin in (Union, UnionType):
        return _build_union_spec([member for member in arguments if member is not NoneType])
    if origin is Literal:
        return FieldSpec("text", options=arguments)
    if origin is tuple:
        return FieldSpec("list", {"entry": _build_field_spec(arguments[0])})
    if origin is dict:
        return FieldSpec("stats")
    if annotation is str:
        return FieldSpec("text")
    if annotation is bool:
        return FieldSpec("checkbox")
    if annotation in (int, float):
        return FieldSpec("number")
    if hasattr(annotation, "type"):
        return _build_union_spec([annotation])
    return build_group_spec(annotation)


def _build_union_spec(members: list[Any]) -> FieldSpec:
    if all(hasattr(member, "type") for member in members):
        return FieldSpec("variant", {member.type: build_group_spec(member) for member in members})
    if all(get_origin(member) is Literal for member in members):
        return FieldSpec(
            "text", options=tuple(value for member in members for value in get_args(member))
        )
    # A union of a number and a keyword is entered as a number.
    return _build_field_spec(members[0])


def parse_posted_field(spec: FieldSpec, post_data: QueryDict, name: str = "") -> Any:
    """Return the value that `post_data` has for the field path `name`, parsed according to `spec`.

    `name` is a dotted path such as "effects.0.by", or "" for the whole record. Nothing is
    validated: an invalid number is returned as text. A blank field gives None, except for a
    checkbox (False), required text (""), a list ([]) and stats (None for each posted stat).
    """
    text = post_data.get(name, "").replace("\r\n", "\n").strip()
    match spec.kind:
        case "checkbox":
            return bool(text)
        case "text":
            return text or ("" if spec.required else None)
        case "number":
            return _parse_number(text, _INTEGER_PATTERN)
        case "stats":
            return {
                key.removeprefix(f"{name}."): _parse_number(
                    post_data.get(key, "").strip(), _STAT_PATTERN
                )
                for key in post_data
                if key.startswith(f"{name}.")
            }
        case "list":
            return _parse_list(spec.entry, post_data, name)
        case "variant":
            variant = spec.parts.get(text)
            return {"type": text, **_parse_group(variant, post_data, name)} if variant else None
        case "group":
            parts = _parse_group(spec, post_data, name)
            return parts if not name or any(parts.values()) else None


def join_field_path(name: str, step: object) -> str:
    return f"{name}.{step}" if name else str(step)


def _parse_group(spec: FieldSpec, post_data: QueryDict, name: str) -> dict[str, Any]:
    parts = {
        key: parse_posted_field(part, post_data, join_field_path(name, key))
        for key, part in spec.parts.items()
    }
    return {key: value for key, value in parts.items() if value is not None}


def _parse_number(text: str, pattern: re.Pattern[str]) -> int | str | None:
    text = text.replace("−", "-")
    return int(text) if pattern.fullmatch(text) else text or None


def _parse_list(spec: FieldSpec, post_data: QueryDict, name: str) -> list[Any]:
    """Return the non-blank posted entries of the list field `name`, each parsed with `spec`.

    For a list of objects, the submit button in `post_data` is applied. The value of `remove` is the
    path of an entry to drop, and that of `raise` the path of one to move up by one. If `add` equals
    `name` and `spec.kind` is "group", an empty dict is appended.
    """
    if spec.kind == "text":
        return [
            text.replace("\r\n", "\n").strip() for text in post_data.getlist(name) if text.strip()
        ]
    pattern = re.compile(rf"{re.escape(name)}\.([0-9]{{1,2}})(?:\.|$)")
    indexes = sorted({int(match[1]) for key in post_data if (match := pattern.match(key))})
    entries: list[Any] = []
    for path in (join_field_path(name, index) for index in indexes):
        entry = parse_posted_field(spec, post_data, path)
        if entry and post_data.get("remove") != path:
            entries.insert(-1 if post_data.get("raise") == path else len(entries), entry)
    if post_data.get("add") == name and spec.kind == "group":
        entries.append({})
    return entries
