"""Django admin for editions and records.

Staff can view every edition and change only drafts. The forms apply the same validation as a pack
import.
"""

import json
from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin
from django.db import models
from django.http import HttpRequest, HttpResponseRedirect, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html_join

from builder.catalogue.models import Edition, Record
from builder.catalogue.registry import RECORD_KINDS
from builder.catalogue.repository import get_edition_settings, load_edition_records
from builder.catalogue.schemas import SettingsSchema
from builder.catalogue.services import list_broken_starters, lock_draft, validate_draft_rows
from builder.catalogue.validators.base import ContentError, JsonNode, format_json_path

_KIND_KEYS_BY_MODEL = {kind.model: key for key, kind in RECORD_KINDS.items()}
LINE_LIST_FIELDS = {
    *("aliases", "guild_hall_codes", "factions", "classes", "traits", "skills", "combat_arts"),
    *("spellcrafts", "keywords", "summons", "missing", "plays", "elements"),
}

_OPTIONAL_LIST_COLUMNS = ("kind", "category", "spellcraft", "level", "cost", "limit")


class LinesField(forms.CharField):
    """A list of strings, entered one per line."""

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).split("\n") if line.strip()]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return (initial or []) != self.clean(data)


class StructureField(forms.JSONField):
    """A JSON field whose syntax errors give the line and column. Empty input is an empty list."""

    def to_python(self, value: Any) -> Any:
        try:
            return json.loads(value) if value else []
        except json.JSONDecodeError as error:
            location = f"line {error.lineno}, column {error.colno}"
            raise forms.ValidationError(f"Not valid JSON at {location}: {error.msg}.") from None
        except (ValueError, RecursionError):
            raise forms.ValidationError("This is too large or nested too deeply.") from None

    def bound_data(self, data: Any, initial: Any) -> Any:
        # Redisplay the input exactly as typed.
        return forms.fields.InvalidJSONInput(data or "")


def make_json_form_field(field: "models.Field[Any, Any]") -> forms.Field:
    label, widget = str(field.verbose_name).capitalize(), forms.Textarea({"rows": 4, "cols": 80})
    if field.name in LINE_LIST_FIELDS:
        return LinesField(label=label, required=False, widget=widget, help_text="One on each line.")
    initial = field.get_default()
    return StructureField(
        label=label, required=False, initial=initial, widget=widget, help_text="JSON, as in a pack."
    )


class _ValidatedModelForm(forms.ModelForm):  # type: ignore[type-arg]
    def add_content_errors(self, errors: Iterable[ContentError], prefix_length: int) -> None:
        """Add each of `errors` to the form field that its JSON path names, or else to the form.

        The first `prefix_length` elements of each path are ignored.
        """
        for error in errors:
            path = error.path[prefix_length:]
            key = str(path[0]) if path else ""
            if key == "id":
                key = "slug"
            if key in self.fields and len(path) == 1:
                self.add_error(key, error.message[0].upper() + error.message[1:])
            else:
                field_name = key if key in self.fields else None
                self.add_error(field_name, f"{format_json_path(path)}: {error.message}")


class EditionForm(_ValidatedModelForm):
    """The admin form for a draft's settings. It reports only errors in the settings themselves.

    If a new setting makes a record invalid, the draft's review page shows that error. A stored
    entry of `starters` (the edition's ready-made parties) that names a deleted faction or profile
    is no error and is saved, since that record may be restored before the draft is published.
    """

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        settings = get_edition_settings(self.instance) | self.cleaned_data
        errors = validate_draft_rows(settings, load_edition_records(self.instance))
        broken_starters = list_broken_starters(self.instance)
        ignored_paths = {
            starter.path
            for starter in JsonNode(settings)["starters"].entries
            if starter.value in broken_starters
        }
        settings_errors = (
            error
            for error in errors
            if error.path[0] not in RECORD_KINDS and error.path[:2] not in ignored_paths
        )
        self.add_content_errors(settings_errors, 0)


class RecordForm(_ValidatedModelForm):
    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        record = dict(self.cleaned_data)
        draft: Edition = record.pop("edition", None) or self.instance.edition
        record_id = record["id"] = record.pop("slug", None) or self.instance.slug
        key, records = _KIND_KEYS_BY_MODEL[type(self.instance)], load_edition_records(draft)
        other_records = [row for row in records[key] if row["id"] != record_id]
        if self.instance.pk is None and len(other_records) < len(records[key]):
            self.add_error("slug", f"“{record_id}” is already taken in {draft.id}.")
            return
        errors = validate_draft_rows(
            get_edition_settings(draft), records | {key: [*other_records, record]}
        )
        self.add_content_errors(
            (error for error in errors if error.path[:2] == (key, (record_id,))), 2
        )


def get_row_edition(row: Edition | Record) -> Edition:
    return row if isinstance(row, Edition) else row.edition


class DraftAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Base admin: staff can view every row, and change only the rows of drafts."""

    actions = None  # A bulk delete would bypass `lock_draft`.

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_staff

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_staff and (obj is None or get_row_edition(obj).published is None)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_change_permission(request, obj)

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if isinstance(db_field, models.JSONField):
            return make_json_form_field(db_field)
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        lock_draft(get_row_edition(obj).id)
        super().save_model(request, obj, form, change)

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        lock_draft(get_row_edition(obj).id)
        super().delete_model(request, obj)


class EditionAdmin(DraftAdmin):
    form = EditionForm
    list_display = ("id", "name", "format_state", "extends")
    readonly_fields = ("format_state", "render_record_links")
    fieldsets = (
        (None, {"fields": ("format_state", "render_record_links")}),
        ("Settings", {"fields": tuple(SettingsSchema.model_fields)}),
    )

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False  # An edition is created by copying another or importing a pack.

    @admin.display(description="State")
    def format_state(self, edition: Edition) -> str:
        if edition.published is None:
            return "Draft"
        return "Official, read-only" if edition.official else "Published, read-only"

    @admin.display(description="Records")
    def render_record_links(self, edition: Edition) -> str:
        links = (
            (
                reverse(f"admin:catalogue_{kind.model._meta.model_name}_changelist"),
                edition.id,
                str(kind.model._meta.verbose_name_plural).capitalize(),
                kind.model.objects.filter(edition=edition).count(),
            )
            for kind in RECORD_KINDS.values()
        )
        return format_html_join(" · ", '<a href="{}?edition__id__exact={}">{} ({})</a>', links)


class RecordAdmin(DraftAdmin):
    form = RecordForm
    list_filter = ("edition",)
    list_select_related = ("edition",)
    search_fields = ("name", "slug")
    ordering = ("name", "edition")
    save_on_top = True

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff and Edition.objects.filter(published=None).exists()

    def get_list_display(self, request: HttpRequest) -> Any:
        return (
            "name",
            "edition",
            *(name for name in _OPTIONAL_LIST_COLUMNS if hasattr(self.model, name)),
        )

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        # Parties and other records refer to the record by these fields.
        return ("edition", "slug") if obj else ()

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return [field.name for field in self.model._meta.fields if not field.primary_key]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        filters = QueryDict(request.GET.get("_changelist_filters", ""))
        return {"edition": filters.get("edition__id__exact")}

    def response_post_save_change(self, request: HttpRequest, obj: Any) -> HttpResponseRedirect:
        """Redirect to the admin's record list, filtered to show only the draft of `obj`.

        If the redirect URL already has an edition filter, that filter is kept instead. The filtered
        list links to the page that publishes the draft.
        """
        response = super().response_post_save_change(request, obj)
        if "edition__id__exact" in response.url:
            return response
        separator = "&" if "?" in response.url else "?"
        return HttpResponseRedirect(f"{response.url}{separator}edition__id__exact={obj.edition_id}")

    response_post_save_add = response_post_save_change

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        """Run Django's delete view, but redirect to the draft's record list outside the admin.

        The record forms that link to this view are reached from that list.
        """
        row = self.get_object(request, object_id)
        response = super().delete_view(request, object_id, extra_context)
        if row and isinstance(response, HttpResponseRedirect):
            return redirect("editions:draft", row.edition_id)
        return response

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        drafts = Edition.objects.filter(published=None)
        return super().formfield_for_foreignkey(db_field, request, queryset=drafts, **kwargs)


admin.site.site_header = admin.site.site_title = "Eldfall admin"
admin.site.register(Edition, EditionAdmin)
admin.site.register([kind.model for kind in RECORD_KINDS.values()], RecordAdmin)
