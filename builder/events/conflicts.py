"""Keep a form from a stale page from overwriting an event's newer settings.

A page carries a digest of each value that it was loaded with, in the hidden field `loaded`
(`events/_conflict.html`). A posted value may replace only the value that has that digest.
"""

import hashlib
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, urlencode

from django.utils.translation import gettext_lazy

from builder.exceptions import OperationRejectedError
from builder.form_errors import DescriptiveForm


class StaleSettingsError(OperationRejectedError):
    """Saving a form would overwrite `setting_names`, which changed after its page was loaded."""

    status = 409

    def __init__(self, setting_names: list[str]) -> None:
        super().__init__(
            gettext_lazy(
                "Nothing was saved, because the settings changed after you opened this page. The "
                "form now has the newer settings with your own edits. Check it and save again."
            ),
            code="stale-settings",
        )
        self.setting_names = setting_names


def _serialize_digests(values: Mapping[str, Any]) -> str:
    """Return the content of the field `loaded` for a page that shows `values`, keyed by name."""
    return urlencode({name: _compute_digest(value) for name, value in values.items()})


def parse_digests(form_data: Mapping[str, Any]) -> dict[str, str]:
    """Return, by name, the digest of each value that the posted form was loaded with."""
    return dict(parse_qsl(form_data.get("loaded", "")))


def reject_stale_values(
    stored_values: Mapping[str, Any],
    posted_values: Mapping[str, Any],
    loaded_digests: Mapping[str, str],
) -> None:
    """Raise StaleSettingsError if a posted value would replace one that its page did not show."""
    stale_names = [
        name
        for name, stored_value in stored_values.items()
        if name in posted_values
        and name in loaded_digests
        and posted_values[name] != stored_value
        and loaded_digests[name] != _compute_digest(stored_value)
    ]
    if stale_names:
        raise StaleSettingsError(stale_names)


def _compute_digest(value: object) -> str:
    if isinstance(value, datetime):
        value = value.astimezone(UTC)
    return hashlib.sha256(str(value).encode(errors="replace")).hexdigest()[:12]


class ConflictCheckedForm(DescriptiveForm):
    """A form that edits stored values, and can detect a stale page."""

    conflict: StaleSettingsError | None = None

    @cached_property
    def stored_values(self) -> Mapping[str, Any]:
        """The stored value of each field. By default, that is its initial value."""
        return {field.name: field.initial for field in self}

    @property
    def loaded_digests(self) -> str:
        """The content of the field `loaded`. Redisplayed input keeps that of its original page."""
        return self.data.get("loaded") or _serialize_digests(self.stored_values)

    @property
    def edited_values(self) -> dict[str, Any]:
        """The cleaned values that differ from those that the form's page was loaded with."""
        loaded_digests = parse_digests(self.data)
        return {
            name: value
            for name, value in self.cleaned_data.items()
            if _compute_digest(value) != loaded_digests.get(name)
        }

    @property
    def stale_labels(self) -> list[str]:
        names = self.conflict.setting_names if self.conflict else []
        return [str(self[name].label) for name in names]

    @property
    def status(self) -> int:
        """The HTTP status of a page that shows this form."""
        if self.conflict:
            return self.conflict.status
        return 400 if self.errors else 200

    def detect_conflict(self, stored_values: Mapping[str, Any]) -> bool:
        """Return whether saving this valid form would overwrite newer `stored_values`.

        If so, set `conflict`, and make the form show `stored_values` with the user's own edits.
        The caller must read `stored_values` under the event's lock, and hold it while saving.
        """
        try:
            reject_stale_values(stored_values, self.cleaned_data, parse_digests(self.data))
        except StaleSettingsError as error:
            self.conflict = error
            stored_digests = _serialize_digests(stored_values)
            self.data = {**stored_values, **self.edited_values, "loaded": stored_digests}
        return self.conflict is not None
