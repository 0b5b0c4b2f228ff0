"""Validate types, ranges and keys with pydantic, and convert its errors to `ContentError`."""

import json
from collections.abc import Iterator
from dataclasses import is_dataclass
from functools import cache
from typing import Any, get_args, get_type_hints

from django.utils.text import slugify
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from builder.catalogue.schemas import DICE_PATTERN
from builder.catalogue.validators.base import (
    ContentError,
    JsonNode,
    format_json_value,
    suggest_spelling,
)

_EXPECTED_TYPE_LABELS = {
    "string_type": "text",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "tuple_type": "a list",
    "list_type": "a list",
    "dict_type": "an object",
    "model_type": "an object",
    "dataclass_type": "an object",
}


def validate_schema(schema: type[BaseModel], node: JsonNode) -> Iterator[ContentError]:
    try:
        # Validate as JSON, so that strict mode accepts a list for a tuple and an object for a
        # class.
        schema.model_validate_json(json.dumps(node.value), strict=True)
    except ValidationError as error:
        for details in error.errors(include_url=False):
            if resolved := _resolve_error_location(schema, node, details["loc"]):
                error_node, keys = resolved
                if details["type"].startswith("union_tag"):
                    error_node = error_node["type"]
                # Pydantic also reports a list as too short when all its entries are invalid.
                if not (details["type"] == "too_short" and error_node.entries):
                    yield error_node.make_error(_format_pydantic_error(details, error_node, keys))


def _resolve_error_location(
    schema: type, node: JsonNode, steps: tuple[int | str, ...]
) -> tuple[JsonNode, list[str]] | None:
    """Follow a pydantic error's location `steps` from `node`, which was validated as `schema`.

    Return the node reached and the keys that its parent object allows. pydantic reports errors for
    every member of a union, so return None if this error is for a member other than the one that
    the input's `type` key selects.
    """
    classes, keys = [schema], []
    for step in steps:
        if isinstance(step, int):
            node = node.entries[step] if step < len(node.entries) else node
        elif len(classes) > 1:  # The step names the union member that pydantic tried.
            attempted_classes = [
                cls for cls in classes if step in (cls.__name__, getattr(cls, "type", ""))
            ]
            intended_classes = [
                cls for cls in classes if getattr(cls, "type", "") == node["type"].value
            ]
            if intended_classes and attempted_classes != intended_classes:
                return None
            classes = attempted_classes[:1]
        # Otherwise the step names a scalar type that pydantic tried.
        elif classes or step in node.fields:
            hints = _get_field_annotations(classes[0]) if classes else {}
            node, keys, classes = node[step], list(hints), _list_model_classes(hints.get(step))
    return node, keys


@cache
def _get_field_annotations(model_class: type) -> dict[str, Any]:
    if issubclass(model_class, BaseModel):
        return {name: field.annotation for name, field in model_class.model_fields.items()}
    return get_type_hints(model_class)


def _list_model_classes(annotation: Any) -> list[type]:
    if parts := get_args(annotation):
        return [cls for part in parts for cls in _list_model_classes(part)]
    is_class = isinstance(annotation, type)
    has_fields = is_class and (is_dataclass(annotation) or issubclass(annotation, BaseModel))
    return [annotation] if has_fields else []


def _format_pydantic_error(details: ErrorDetails, node: JsonNode, keys: list[str]) -> str:
    error_type, input_value, limits = details["type"], details["input"], details.get("ctx", {})
    input_text = format_json_value(input_value)
    match error_type:
        case "missing" | "union_tag_not_found":
            return "is missing."
        case "extra_forbidden" | "unexpected_keyword_argument":
            return f"no such key.{suggest_spelling(str(node.path[-1]), keys)}"
        case "union_tag_invalid":
            types = _parse_quoted_values(limits["expected_tags"])
            suggestion = suggest_spelling(node.text, types) or f" Use one of: {', '.join(types)}."
            return f"there is no effect {format_json_value(node.value)} for this place.{suggestion}"
        case "literal_error":
            suggestion = suggest_spelling(node.text, _parse_quoted_values(limits["expected"]))
            return f"cannot be {input_text}.{suggestion}"
        case "string_pattern_mismatch" if limits["pattern"] == DICE_PATTERN:
            return f'must be 1 to 20 dice of 2 to 100 faces, such as "2d6", not {input_text}.'
        case "string_pattern_mismatch":
            slug = slugify(node.text[:60].replace("_", " ").replace(".", " "))
            suggestion = f" Did you mean “{slug}”?" if slug else ""
            return f"must be small letters, digits and hyphens, not {input_text}.{suggestion}"
        case "value_error":
            return f"{limits['error']}."
        case "string_too_long":
            return f"has {len(input_value):,} characters; the limit is {limits['max_length']:,}."
        case "too_long":
            return f"has {len(input_value):,} entries; the limit is {limits['max_length']:,}."
        case "string_too_short" | "too_short":
            return "must not be empty."
        case "greater_than_equal":
            return f"must be at least {limits['ge']:,}, not {input_text}."
        case "less_than_equal":
            return f"must be at most {limits['le']:,}, not {input_text}."
    expected = (
        f"must be {_EXPECTED_TYPE_LABELS[error_type]}"
        if error_type in _EXPECTED_TYPE_LABELS
        else details["msg"]
    )
    return f"{expected.replace('Input should', 'must')}, not {input_text}."


def _parse_quoted_values(options: str) -> list[str]:
    return options.split("'")[1::2]
