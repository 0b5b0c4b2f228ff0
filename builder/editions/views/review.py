"""The review page, which shows a draft's errors or changes and publishes it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.contrib.admin.views.decorators import staff_member_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from builder.catalogue.cache import get_catalogue
from builder.catalogue.diff import DiffSection, EditionDiff
from builder.catalogue.models import Edition, Upgrade
from builder.catalogue.repository import (
    get_edition_settings,
    list_ancestor_ids,
    load_edition_records,
)
from builder.catalogue.services import (
    compute_draft_diff,
    publish_draft,
    set_current_edition,
    validate_draft,
)
from builder.catalogue.validators.base import ContentError, InvalidContentError
from builder.editions.forms.controls import FormControl, get_field_label
from builder.editions.forms.drafts import DraftState, compute_json_digest
from builder.editions.previews import build_record_preview
from builder.editions.selectors import compute_edition_impact
from builder.editions.views.records import get_record_edit_url
from rules import Catalogue


@dataclass(frozen=True)
class ReviewMessage:
    """An error or a warning, with the URL of the page on which to fix it."""

    location: str
    text: str
    edit_url: str


@dataclass(frozen=True)
class AddedRecord:
    name: str
    edit_url: str
    form: FormControl
    card: str
    bearer: str


@staff_member_required
@require_http_methods(["GET", "HEAD", "POST"])
def show_draft_review(request: HttpRequest, edition: str) -> HttpResponse:
    draft = get_object_or_404(Edition, pk=edition)
    if draft.published:
        messages.info(request, f"{draft.name} is published already.")
        return redirect("editions:list")
    if request.method == "POST" and _try_publish(request, draft.id):
        return redirect("editions:list")
    # Computed first, so that an edit made while the page is built counts as unreviewed.
    context: dict[str, Any] = {"draft": draft, "review_digest": _compute_review_digest(draft)}
    draft_state = DraftState(draft)
    if errors := validate_draft(draft):
        context["errors"] = [_make_error_message(error, draft_state) for error in errors]
    else:
        context |= _build_diff_context(draft_state, compute_draft_diff(draft))
    return render(request, "editions/review.html", context)


@transaction.atomic
def _try_publish(request: HttpRequest, draft_id: str) -> bool:
    draft = get_object_or_404(Edition.objects.select_for_update(), pk=draft_id)
    if request.POST.get("seen") not in (None, _compute_review_digest(draft)):
        messages.error(
            request,
            "The draft or the current edition changed after you opened this page, so nothing was "
            "published. Look it over again.",
        )
        return False
    try:
        publish_draft(draft_id)
    except InvalidContentError:
        messages.error(request, "The draft has faults, so it was not published.")
        return False
    if "current" in request.POST:
        set_current_edition(draft_id)
        messages.success(request, f"Published {draft.name}. New parties use it from now on.")
    else:
        messages.success(request, f"Published {draft.name}.")
    return True


def _compute_review_digest(draft: Edition) -> str:
    return compute_json_digest(
        [get_edition_settings(draft), load_edition_records(draft), get_catalogue().edition.id]
    )


def _make_error_message(error: ContentError, draft_state: DraftState) -> ReviewMessage:
    match error.path:
        case (str(kind), (str(record_id),), *field_path):
            if record := draft_state.find_record(kind, record_id):
                field_labels = [get_field_label(str(step)) for step in field_path[:1]]
                location = ", ".join([record["name"], *field_labels])
                edit_url = get_record_edit_url(draft_state.draft, kind, record_id)
                return ReviewMessage(location, error.message, edit_url)
    settings_url = reverse("admin:catalogue_edition_change", args=[draft_state.draft.id])
    return ReviewMessage(get_field_label(str(error.path[0])), error.message, settings_url)


def _build_diff_context(draft_state: DraftState, differences: EditionDiff) -> dict[str, Any]:
    catalogue, current = draft_state.build_preview_catalogue(), get_catalogue().edition
    sections = (
        DiffSection(
            section.key, tuple(entry for entry in section.entries if entry.state != "added")
        )
        for section in differences.sections
    )
    builds_on_current = current.id in list_ancestor_ids(
        draft_state.draft.id, list(Edition.objects.all())
    )
    return {
        "has_differences": bool(differences),
        "differences": EditionDiff(differences.settings, tuple(s for s in sections if s.entries)),
        "added_records": list(_iter_added_records(draft_state, differences, catalogue)),
        "warnings": list(_iter_upgrade_warnings(draft_state.draft, differences, catalogue)),
        "base": Edition.objects.filter(pk=draft_state.draft.extends).first(),
        "bypassed_edition": None if builds_on_current else current,
        "impact": None if differences.cards_only else compute_edition_impact(catalogue),
    }


def _iter_added_records(
    draft_state: DraftState, differences: EditionDiff, catalogue: Catalogue
) -> Iterator[AddedRecord]:
    for section in differences.sections:
        for entry in section.entries:
            if entry.state == "added" and (
                record := draft_state.find_record(section.key, entry.id)
            ):
                preview = build_record_preview(section.key, entry.id, catalogue)
                yield AddedRecord(
                    entry.name,
                    get_record_edit_url(draft_state.draft, section.key, entry.id),
                    draft_state.build_form(section.key, record),
                    preview.card,
                    preview.bearer.name if preview.bearer else "",
                )


def _iter_upgrade_warnings(
    draft: Edition, differences: EditionDiff, catalogue: Catalogue
) -> Iterator[ReviewMessage]:
    """Yield a warning for each added or changed upgrade that may not do what its card text says.

    That is, its new effects or requirements leave it doing nothing for any model, or its text
    changed while they did not.
    """
    upgrade_ids = (
        entry.id
        for section in differences.sections
        for entry in section.entries
        if section.key == "upgrades" and entry.state != "removed"
    )
    for upgrade_id in upgrade_ids:
        new = Upgrade.objects.get(edition=draft, slug=upgrade_id)
        old = Upgrade.objects.filter(edition_id=draft.extends, slug=upgrade_id).first()
        warning = ""
        if old is None or (old.effects, old.requires) != (new.effects, new.requires):
            warning = build_record_preview("upgrades", upgrade_id, catalogue).warning
        elif old.effect != new.effect:
            warning = f"The text of {new.name} changed and its effects did not. Do they agree?"
        if warning:
            yield ReviewMessage(
                new.name, warning, get_record_edit_url(draft, "upgrades", upgrade_id)
            )
