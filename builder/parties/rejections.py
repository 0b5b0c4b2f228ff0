"""Why a change to a party or a collection is rejected: a code, parameters and a sentence.

Idempotency records store the code and the parameters, so neither may be renamed.
"""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.core import validators
from django.utils.functional import Promise
from django.utils.translation import gettext_lazy

from builder.catalogue.cache import EDITION_NOT_INSTALLED_MESSAGE
from builder.exceptions import OperationRejectedError
from builder.form_errors import FIELD_ERROR_MESSAGES
from builder.jobs.exceptions import ABORT_MESSAGES
from builder.lists.answers import OUTDATED_ANSWER_MESSAGE
from builder.lists.formats.document_errors import DOCUMENT_MESSAGES
from builder.parties.quotas import QUOTA_MESSAGES

# The parameter `field` is a key of this mapping, and is shown as its label.
FIELD_LABELS = {
    "name": gettext_lazy("Name"),
    "player": gettext_lazy("Player"),
    "faction": gettext_lazy("Faction"),
    "notes": gettext_lazy("Notes"),
    "size": gettext_lazy("Game Size"),
    "play": gettext_lazy("Format of play"),
    "kind": gettext_lazy("Kind"),
    "nickname": gettext_lazy("Nickname"),
}

REJECTION_MESSAGES: dict[str, str | Promise] = {
    # Any change.
    "too-old": gettext_lazy(
        "This change is too old to confirm. Check whether it was saved, and repeat it if not."
    ),
    # Invalid input to the editor.
    "unknown-action": gettext_lazy("The builder has no action “%(verb)s”."),
    "missing-arguments": gettext_lazy("The action “%(verb)s” needs %(count)s words after it."),
    "invalid-form": "%(errors)s",
    "invalid-field": gettext_lazy("%(field)s: %(cause)s"),
    "play-unavailable": gettext_lazy("%(edition)s has no %(play)s."),
    "suggestion-keys-invalid": gettext_lazy("The suggestion needs a key for each model."),
    "suggestion-too-large": gettext_lazy("The suggestion is too large to be applied."),
    # The party has changed since the editor showed it.
    "model-missing": gettext_lazy("Its model has been removed."),
    "upgrade-missing": gettext_lazy("Its upgrade has been moved or removed."),
    "answer-outdated": OUTDATED_ANSWER_MESSAGE,
    "suggestion-outdated": gettext_lazy(
        "The party has been changed elsewhere since this was suggested. Ask again."
    ),
    "field-conflict": gettext_lazy(
        "%(field)s was also changed in another tab or on another device."
    ),
    "overwrites-newer": gettext_lazy(
        "It conflicts with a newer change, made in another tab or on another device."
    ),
    "merge-conflict": gettext_lazy("The party has since been changed in the same place."),
    "undone-elsewhere": gettext_lazy("Another tab or device has just undone a change."),
    "only-other-tabs": gettext_lazy(
        "What is left to undo was done in another tab or device. Reload to undo it here."
    ),
    # The collection.
    "other-account": gettext_lazy("It was made in another account."),
    "unknown-miniature": gettext_lazy("This edition has no such miniature."),
    "invalid-count": gettext_lazy("The number owned must be a whole number from 0 to %(limit)s."),
    "count-conflict": gettext_lazy(
        "It was changed to %(count)s in another tab or on another device."
    ),
}

# The causes of "invalid-field", which an idempotency record may hold.
_DJANGO_MESSAGES = {
    "required": forms.Field.default_error_messages["required"],
    "invalid": forms.IntegerField.default_error_messages["invalid"],
    "invalid_choice": forms.ChoiceField.default_error_messages["invalid_choice"],
    "min_value": validators.MinValueValidator.message,
    "max_value": validators.MaxValueValidator.message,
    "max_length": validators.MaxLengthValidator.message,
    "null_characters_not_allowed": validators.ProhibitNullCharactersValidator.message,
}

_MESSAGES_BY_CODE: dict[str, str | Promise] = {
    **REJECTION_MESSAGES,
    **FIELD_ERROR_MESSAGES,
    **_DJANGO_MESSAGES,
    **ABORT_MESSAGES,
    **QUOTA_MESSAGES,
    **DOCUMENT_MESSAGES,
    "edition-not-installed": EDITION_NOT_INSTALLED_MESSAGE,
}
_UNKNOWN_CODE_MESSAGE = gettext_lazy("It was rejected when it was first sent.")


class ChangeRejectedError(OperationRejectedError):
    """A change was not applied, for the reason `code`, which determines the message."""

    def __init__(self, code: str, **params: Any) -> None:
        super().__init__(_MESSAGES_BY_CODE.get(code, _UNKNOWN_CODE_MESSAGE), code, **params)

    def format_param(self, name: str, value: object) -> object:
        return FIELD_LABELS[str(value)] if name == "field" else super().format_param(name, value)


class ChangeConflictError(ChangeRejectedError):
    """Two clients changed the same field. The player may resend their value to overwrite it."""


def make_form_error(form: forms.Form) -> ChangeRejectedError:
    """Return a rejection that lists the errors of `form`, whose fields are in `FIELD_LABELS`."""
    field_errors = [
        ChangeRejectedError(error.code or "invalid", **{**(error.params or {}), "field": name})
        for name, errors in form.errors.as_data().items()
        for error in errors
    ]
    return ChangeRejectedError("invalid-form", errors=field_errors)


def serialize_rejection(error: OperationRejectedError) -> dict[str, Any]:
    """Return the `code` and `params` of `error`, and of its causes, as JSON data."""
    params = {name: _serialize_param(value) for name, value in error.params.items()}
    return {"code": error.code, "params": params}


def deserialize_rejection(data: Mapping[str, Any]) -> ChangeRejectedError:
    """Return a rejection with the message of the one that `serialize_rejection` made `data` of."""
    params = {name: _deserialize_param(value) for name, value in data["params"].items()}
    return ChangeRejectedError(data["code"], **params)


def _serialize_param(value: object) -> object:
    if isinstance(value, OperationRejectedError):
        return serialize_rejection(value)
    if isinstance(value, list):
        return list(map(_serialize_param, value))
    return value if isinstance(value, int) else str(value)


def _deserialize_param(value: object) -> object:
    if isinstance(value, dict):
        return deserialize_rejection(value)
    return list(map(_deserialize_param, value)) if isinstance(value, list) else value
