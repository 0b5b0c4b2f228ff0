"""Views that list a draft's records and edit one record."""

from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlencode

from django.contrib import messages
from django.contrib.admin.views.decorators import staff_member_required
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe
from pydantic import ValidationError

from builder.catalogue.models import Edition
from builder.catalogue.registry import RECORD_KINDS
from builder.editions.forms.controls import FormControl
from builder.editions.forms.drafts import (
    DraftState,
    compute_field_digests,
    fill_record_defaults,
    merge_record,
)
from builder.editions.forms.fields import build_group_spec, parse_posted_field
from builder.editions.previews import build_record_preview

# The other kinds are edited in the admin.
KINDS_WITH_FORMS = ("profiles", "upgrades", "items", "abilities", "spells", "factions")
_NON_SAVING_ACTIONS = {"add", "remove", "raise", "preview"}


@staff_member_required
@require_safe
def show_draft(request: HttpRequest, edition: str) -> HttpResponse:
    draft = get_object_or_404(Edition, pk=edition)
    if draft.published:
        return redirect("admin:catalogue_edition_change", draft.id)
    sections = [
        {
            "key": key,
            "noun": kind.noun,
            "title": kind.model._meta.verbose_name_plural,
            "rows": kind.model.objects.filter(edition=draft).order_by("name").only("slug", "name"),
            "admin_url": "" if key in KINDS_WITH_FORMS else _get_admin_url(key, "changelist"),
        }
        for key in dict.fromkeys((*KINDS_WITH_FORMS, *RECORD_KINDS))
        for kind in [RECORD_KINDS[key]]
    ]
    return render(request, "editions/draft.html", {"draft": draft, "sections": sections})


@staff_member_required
@require_http_methods(["GET", "HEAD", "POST"])
def edit_record(request: HttpRequest, edition: str, kind: str, slug: str = "") -> HttpResponse:
    """Show, preview or save the form of the draft's record `slug`, or of a new one if it is empty.

    A POST saves unless it comes from the Preview button or a list's Add, Remove or Move up button.
    A GET for a published edition redirects to the page that copies it to a draft.
    """
    if kind not in KINDS_WITH_FORMS:
        raise Http404
    if request.method == "POST" and _NON_SAVING_ACTIONS.isdisjoint(request.POST):
        with transaction.atomic():
            draft = get_object_or_404(Edition.objects.select_for_update(), pk=edition)
            return _handle_record_form(request, DraftState(draft), kind, slug, should_save=True)
    draft = get_object_or_404(Edition, pk=edition)
    if draft.published and request.method != "POST":
        return redirect("editions:copy", draft.id)
    return _handle_record_form(request, DraftState(draft), kind, slug, should_save=False)


def get_record_edit_url(draft: Edition, kind: str, slug: str) -> str:
    if kind in KINDS_WITH_FORMS:
        return reverse("editions:record", args=[draft.id, kind, slug])
    return f"{_get_admin_url(kind, 'changelist')}?edition__id__exact={draft.id}&q={slug}"


def _get_admin_url(kind: str, page: str, *args: object) -> str:
    return reverse(f"admin:catalogue_{RECORD_KINDS[kind].model._meta.model_name}_{page}", args=args)


def _handle_record_form(
    request: HttpRequest, draft_state: DraftState, kind: str, slug: str, *, should_save: bool
) -> HttpResponse:
    stored = draft_state.find_record(kind, slug)
    if request.method == "POST":
        values = parse_posted_field(build_group_spec(RECORD_KINDS[kind].schema), request.POST)
        base_digests = dict(parse_qsl(request.POST.get("seen", "")))
    elif slug and stored is None:
        raise Http404("This draft has no such record.")
    else:
        values = stored or {}
        base_digests = compute_field_digests(fill_record_defaults(kind, stored)) if stored else {}
    values = values | {"id": slug or draft_state.generate_record_id(values.get("name", ""))}
    conflicting_keys: list[str] = []
    if stored and should_save:
        with suppress(ValidationError):  # `validate_records` reports the errors below.
            posted, stored = fill_record_defaults(kind, values), fill_record_defaults(kind, stored)
            values, conflicting_keys = merge_record(posted, stored, base_digests)
            base_digests = compute_field_digests(stored)
    draft_state.put_record(kind, values)
    form, errors = draft_state.build_form(kind, values), draft_state.validate_records()
    record_errors = [error for error in errors if error.path[:2] == (kind, (values["id"],))]
    if should_save:
        for error in record_errors:
            form.add_error(error)
        _add_conflict_errors(form, draft_state.build_form(kind, stored or {}), conflicting_keys)
        if draft_state.draft.published:
            form.errors.append("This draft has been published, so it can no longer change.")
        elif slug and stored is None and base_digests:
            form.errors.append("This was removed in the meantime. Save again to put it back.")
            base_digests = {}
        if not form.invalid_controls:
            if values != stored:
                draft_state.save_record(kind, values)
            messages.success(request, f"Saved {values['name']}.")
            return redirect("editions:draft", draft_state.draft.id)
    context: dict[str, Any] = {"draft": draft_state.draft, "form": form, "kind": kind}
    if errors:
        validated_form = draft_state.build_form(kind, values)
        for error in record_errors:
            validated_form.add_error(error)
        context["invalid_controls"] = validated_form.invalid_controls
    else:
        bearer_id = request.POST.get("bearer", "")
        catalogue = draft_state.build_preview_catalogue()
        context["preview"] = build_record_preview(kind, values["id"], catalogue, bearer_id)
        context["selected_bearer_id"] = bearer_id
    if "HX-Request" in request.headers:
        return render(request, "editions/_record_preview.html", context)
    row = RECORD_KINDS[kind].model.objects.filter(edition=draft_state.draft, slug=slug).first()
    context |= {
        "title": row.name if row else f"New {RECORD_KINDS[kind].noun}",
        "base_digests": urlencode(base_digests),
        "suggestions": draft_state.suggestions,
        "delete_url": _get_admin_url(kind, "delete", row.pk) if row else "",
    }
    return render(request, "editions/record.html", context)


def _add_conflict_errors(form: FormControl, stored_form: FormControl, keys: list[str]) -> None:
    for control, stored_control in zip(form.children, stored_form.children, strict=True):
        if control.name in keys:
            control.errors.append(
                f"This was changed to “{stored_control.text or 'nothing'}” in the meantime. "
                "Save again to replace that with yours."
            )
