"""Helpers for creating a draft edition and editing its records.

`CopyEditionForm` asks for a new draft's id and name. `DraftState` loads a draft into memory, to
build a record's form and to validate, preview and save the record. `merge_record` merges concurrent
edits of one record, which it detects by a digest of each field.
"""

import hashlib
import json
from itertools import count
from typing import Any

from django import forms
from django.utils.text import slugify

from builder.catalogue.cache import build_catalogue
from builder.catalogue.models import Edition
from builder.catalogue.registry import RECORD_KINDS, parse_content
from builder.catalogue.repository import (
    get_edition_settings,
    load_edition_records,
    serialize_content,
)
from builder.catalogue.services import validate_draft_rows
from builder.catalogue.validators.base import ContentError
from builder.editions.forms.controls import (
    FormControl,
    build_control,
    build_field_options,
    build_field_suggestions,
)
from builder.editions.forms.fields import build_group_spec
from builder.form_errors import DescriptiveForm
from rules import Catalogue

RecordData = dict[str, Any]


class CopyEditionForm(DescriptiveForm):
    edition = forms.CharField(
        label="Id",
        max_length=60,
        help_text="Small letters, digits and hyphens, such as errata-2027. Parties name it.",
    )
    name = forms.CharField(max_length=200, help_text="Shown on every page and print.")


class DraftState:
    """An in-memory copy of a draft's settings and records, used to edit one record.

    It builds the record's form, and validates and previews the whole draft with the posted record
    in place. Only `save_record` writes to the database. The copy's `starters` setting (the
    edition's ready-made parties) is emptied, so those parties are not validated.
    """

    def __init__(self, draft: Edition) -> None:
        self.draft = draft
        # No form or preview reads the starters, and publishing drops the invalid ones.
        self.settings: dict[str, Any] = get_edition_settings(draft) | {"starters": []}
        self.records = load_edition_records(draft)
        self.options_by_key = build_field_options(self.settings, self.records)
        self.suggestions = build_field_suggestions(self.records)

    def find_record(self, kind: str, record_id: str) -> RecordData | None:
        return next((row for row in self.records[kind] if row["id"] == record_id), None)

    def build_form(self, kind: str, record: RecordData) -> FormControl:
        form = build_control(
            build_group_spec(RECORD_KINDS[kind].schema), record, self.options_by_key
        )
        form.children = [control for control in form.children if control.name != "id"]
        return form

    def generate_record_id(self, name: str) -> str:
        """Return a slug of `name`, with "-2", "-3"... appended if a record of any kind has that id.

        Every kind is checked because a profile and an upgrade cannot share an id.
        """
        stem = slugify(name.replace("_", " "))[:90].strip("-") or "new"
        used_ids = {row["id"] for rows in self.records.values() for row in rows}
        candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        return next(candidate for candidate in candidates if candidate not in used_ids)

    def put_record(self, kind: str, record: RecordData) -> None:
        """Add `record` to the in-memory records of `kind`, replacing any that has the same id.

        It is placed last, because a duplicate-name error is reported on the later of two records.
        """
        other_records = [row for row in self.records[kind] if row["id"] != record["id"]]
        self.records[kind] = [*other_records, record]

    def validate_records(self) -> list[ContentError]:
        return validate_draft_rows(self.settings, self.records)

    def build_preview_catalogue(self) -> Catalogue:
        """Build an uncached `Catalogue` from the in-memory records, which must be valid."""
        edition = self.settings | {"id": self.draft.id}
        return build_catalogue(parse_content({"edition": edition, **self.records}))

    def save_record(self, kind: str, record: RecordData) -> None:
        """Create or update the draft's row for `record`, by its id. The draft must be locked."""
        fields = fill_record_defaults(kind, record)
        RECORD_KINDS[kind].model.objects.update_or_create(
            edition=self.draft, slug=fields.pop("id"), defaults=fields
        )


def fill_record_defaults(kind: str, record: RecordData) -> RecordData:
    """Return a copy of `record` as it is stored, with the defaults of the schema of `kind`.

    Raise pydantic's `ValidationError` if `record` does not match that schema.
    """
    return dict(serialize_content(RECORD_KINDS[kind].schema.model_validate(record)))


def compute_field_digests(record: RecordData) -> dict[str, str]:
    """Return a short hash of each field of `record`, by key, to detect concurrent changes.

    A form includes the hashes and posts them back. Surrounding whitespace is ignored, and an empty
    value hashes like None.
    """
    return {key: compute_json_digest(_strip_blanks(value)) for key, value in record.items()}


def merge_record(
    posted: RecordData, stored: RecordData, base_digests: dict[str, str]
) -> tuple[RecordData, list[str]]:
    """Return `stored` updated with the fields that the user changed in `posted`, and the conflicts.

    `base_digests` is the `compute_field_digests` result from when the form was rendered; `stored`
    may have changed since. The conflicts are the keys of the fields that `posted` and `stored` both
    changed, to different values. For those, the merged record has the value from `posted`.
    """
    posted_digests, stored_digests = compute_field_digests(posted), compute_field_digests(stored)
    changed_keys = [
        key
        for key in posted
        if posted_digests[key] not in (base_digests.get(key), stored_digests[key])
    ]
    conflicting_keys = [key for key in changed_keys if stored_digests[key] != base_digests.get(key)]
    return stored | {key: posted[key] for key in changed_keys}, conflicting_keys


def compute_json_digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def _strip_blanks(value: Any) -> Any:
    """Recursively strip the strings in `value`, and turn empty values into None.

    Dictionary entries that become None are dropped. This makes stored and posted values comparable:
    a form cannot distinguish blank from null, or keep leading and trailing spaces.
    """
    if isinstance(value, dict):
        parts = {key: _strip_blanks(part) for key, part in value.items()}
        return {key: part for key, part in parts.items() if part is not None} or None
    if isinstance(value, list):
        return [_strip_blanks(entry) for entry in value] or None
    return value.strip() or None if isinstance(value, str) else value
