"""Field errors that name the field, the value and the limit, in place of Django's defaults."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy

_MAX_QUOTED_LENGTH = 60

# Idempotency records store these codes and their parameters, so neither may be renamed.
FIELD_ERROR_MESSAGES = {
    "field-required": gettext_lazy("%(field)s is required."),
    "field-too-long": gettext_lazy(
        "%(field)s can have at most %(limit_value)s characters, not %(show_value)s."
    ),
    "field-null-character": gettext_lazy("%(field)s cannot contain a null character."),
    "number-out-of-range": gettext_lazy(
        "%(field)s must be a whole number from %(min_value)s to %(max_value)s, not “%(value)s”."
    ),
    "invalid-number": gettext_lazy("%(field)s must be a whole number, not “%(value)s”."),
    "invalid-option": gettext_lazy("%(field)s must be one of its options, not “%(value)s”."),
    "invalid-date": gettext_lazy("%(field)s must be a date like 2030-12-31, not “%(value)s”."),
    "invalid-time": gettext_lazy("%(field)s must be a time like 18:30, not “%(value)s”."),
    "invalid-date-time": gettext_lazy(
        "%(field)s must be a date and time like 2030-12-31 18:30, not “%(value)s”."
    ),
    "invalid-email": gettext_lazy(
        "%(field)s must be an address like name@example.com, not “%(value)s”."
    ),
}

_INVALID_CODES_BY_FIELD_CLASS = {
    forms.IntegerField: "invalid-number",
    forms.DateField: "invalid-date",
    forms.TimeField: "invalid-time",
    forms.DateTimeField: "invalid-date-time",
    forms.EmailField: "invalid-email",
}


class DescriptiveForm(forms.Form):
    """A form that reports `FIELD_ERROR_MESSAGES`, unless a field has its own `error_messages`."""

    def add_error(self, field: str | None, error: Any) -> None:
        if field in self.fields and hasattr(error, "error_list"):
            error = [_describe_error(self[field], item) for item in error.error_list]
        super().add_error(field, error)


def list_labelled_errors(form: forms.Form) -> list[str]:
    """Return the error messages of `form`, each naming its field, to be shown away from it."""
    return [
        f"{form[name].label}: {message}"
        if name in form.fields and error.code not in FIELD_ERROR_MESSAGES
        else message
        for name, errors in form.errors.as_data().items()
        for error in errors
        for message in error.messages
    ]


def _describe_error(field: forms.BoundField, error: forms.ValidationError) -> forms.ValidationError:
    classification = _classify_error(field, error)
    if classification is None or _has_custom_message(field.field, error.code or ""):
        return error
    code, params = classification
    return forms.ValidationError(FIELD_ERROR_MESSAGES[code], code, params | {"field": field.label})


def _has_custom_message(field: forms.Field, code: str) -> bool:
    default_messages = (
        getattr(field_class, "default_error_messages", {}).get(code)
        for field_class in type(field).__mro__
    )
    return all(field.error_messages.get(code) is not message for message in default_messages)


def _classify_error(
    field: forms.BoundField, error: forms.ValidationError
) -> tuple[str, dict[str, Any]] | None:
    """Return the key of `FIELD_ERROR_MESSAGES` for Django's `error`, and its parameters."""
    params = dict(error.params or {})
    value = {"value": str(params.get("value", field.data))[:_MAX_QUOTED_LENGTH]}
    limits = {name: getattr(field.field, name, None) for name in ("min_value", "max_value")}
    match error.code:
        case "required":
            return "field-required", {}
        case "max_length":
            return "field-too-long", {name: params[name] for name in ("limit_value", "show_value")}
        case "null_characters_not_allowed":
            return "field-null-character", {}
        case "invalid_choice":
            return "invalid-option", value
        case "invalid" | "min_value" | "max_value" if None not in limits.values():
            labels = {name: f"{limit:,}" for name, limit in limits.items()}
            return "number-out-of-range", value | labels
        case "invalid" if type(field.field) in _INVALID_CODES_BY_FIELD_CLASS:
            return _INVALID_CODES_BY_FIELD_CLASS[type(field.field)], value
    return None
