"""The editor page, and the endpoint that applies changes and responds with an HTML patch."""

import zlib
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.core.cache.backends.locmem import LocMemCache
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from builder.accounts.guests import build_browser_owner_filter
from builder.catalogue.cache import get_catalogue
from builder.catalogue.selectors import get_profile_sort_options, list_newer_editions
from builder.catalogue.shortcuts import get_catalogue_or_404
from builder.catalogue.stat_groups import group_stat_cells
from builder.catalogue.summaries import search_profiles
from builder.jobs.exceptions import JobAbortedError
from builder.parties.idempotency import (
    ChangeOutcome,
    ClientChange,
    parse_changes,
)
from builder.parties.models import SavedParty
from builder.parties.presenters.editor import build_editor_context
from builder.parties.presenters.fragments import resolve_markers
from builder.parties.presenters.html_patch import make_patch
from builder.parties.presenters.offers import DEFAULT_SORT, RecruitFilters
from builder.parties.selectors import get_owned_party_or_404
from builder.parties.services.batches import apply_party_changes, run_party_task
from builder.parties.services.changes import filter_edited_fields
from builder.parties.services.parties import get_party_for_change
from builder.printing.cards.content import CardCell

# The editor's script sends this header, and receives JSON.
SCRIPT_HEADER = "X-Builder"
# This worker's last (digest, HTML) by party key. Rendering again would double a change's cost.
_last_html_cache = LocMemCache("editor-html", {"OPTIONS": {"MAX_ENTRIES": 100}})


def _compute_html_digest(html: str) -> str:
    """Return a checksum of `html`. It only detects a stale base, so a CRC suffices."""
    return f"{len(html):x}-{zlib.crc32(html.encode(errors='replace')):x}"


@require_safe
@never_cache
def show_editor(request: HttpRequest, key: str) -> HttpResponse:
    saved_party = get_owned_party_or_404(request, key)
    show = request.GET.get("show", "")
    if SCRIPT_HEADER in request.headers:
        return _build_patch_response(saved_party, show, "", {})
    return _render_editor_page(request, saved_party, show)


@require_safe
def search_recruits(request: HttpRequest) -> HttpResponse:
    """Respond with the ids of the profiles of `?edition=` that the search `?q=` finds."""
    catalogue = get_catalogue_or_404(request.GET.get("edition"))
    profiles = search_profiles(request.GET.get("q", ""), catalogue)
    return JsonResponse({"ids": [profile.id for profile in profiles]})


@require_http_methods(["GET", "POST"])
def change_party(request: HttpRequest, key: str) -> HttpResponse:
    original_party = get_party_for_change(request, key)
    # A rejected change renders the editor at this URL, so its relative links lead here.
    if request.method == "GET":
        return redirect(f"{original_party.get_absolute_url()}?{request.GET.urlencode()}")
    changes = parse_changes(request.POST)
    saved_party, outcomes = apply_party_changes(
        original_party,
        changes,
        partial(get_party_for_change, request, key),
        build_browser_owner_filter(request),
    )
    added_model_key = _find_added_model_key(original_party, saved_party)
    show = request.POST.get("open") or added_model_key or request.POST.get("show", "")
    if SCRIPT_HEADER in request.headers:
        return _build_patch_response(
            saved_party, show, _get_client_html(request, original_party), outcomes
        )
    for posted_change in changes:
        if error_message := outcomes[posted_change["id"]].get("refusal"):
            return _render_editor_page(request, saved_party, show, error_message, posted_change)
    _add_removal_messages(request, original_party, saved_party)
    query = urlencode([("show", show), *_list_filter_parameters(request)])
    return redirect(f"{saved_party.get_absolute_url()}?{query}")


def _list_filter_parameters(request: HttpRequest) -> list[tuple[str, str]]:
    """Return the Recruit list's query parameters, which a change without JavaScript must keep."""
    names = ("q", "tag", "sort", "all_stats")
    return [(name, value) for name in names for value in request.GET.getlist(name)]


def _find_added_model_key(original_party: SavedParty, saved_party: SavedParty) -> str:
    """Return the key of the last model of `saved_party` that `original_party` lacks, or ""."""
    original_keys = original_party.model_keys.split()
    added_keys = [key for key in saved_party.model_keys.split() if key not in original_keys]
    return added_keys[-1] if added_keys else ""


def _build_patch_response(
    saved_party: SavedParty, show: str, client_html: str, outcomes: dict[str, ChangeOutcome]
) -> HttpResponse:
    try:
        html = run_party_task(_render_editor_html, saved_party, show)
    except JobAbortedError:
        # The changes are stored, so the client must get their outcomes, or it would resend them.
        return JsonResponse({"outcomes": outcomes}, status=503)
    digest = _compute_html_digest(html)
    _last_html_cache.set(saved_party.key, (digest, html))
    response_data = {
        "outcomes": outcomes,
        "patch": make_patch(client_html, html),
        "digest": digest,
    }
    return JsonResponse(response_data, json_dumps_params={"separators": (",", ":")})


def _render_editor_html(saved_party: SavedParty, show: str) -> str:
    """Return the editor's HTML fragment for `saved_party`, with `show` in the detail column.

    `show` is a model's key, `POOL_KEY` or a profile to preview. There is no CSRF token, so that the
    same party always gives the same HTML.
    """
    return render_to_string("parties/_editor.html", build_editor_context(saved_party, show))


def _get_client_html(request: HttpRequest, saved_party: SavedParty) -> str:
    """Return the editor HTML that the client has, as the base for a patch, or "" if unknown.

    The posted `digest` identifies it. If it is not in this process's cache, as when another worker
    sent it, `saved_party` is rendered again and compared.
    """
    if client_digest := request.POST.get("digest"):
        cached_digest, cached_html = _last_html_cache.get(saved_party.key, ("", ""))
        if cached_digest == client_digest:
            return str(cached_html)
        with suppress(JobAbortedError):
            html = run_party_task(_render_editor_html, saved_party, request.POST.get("show", ""))
            if _compute_html_digest(html) == client_digest:
                return html
    return ""


def _add_removal_messages(
    request: HttpRequest, original_party: SavedParty, saved_party: SavedParty
) -> None:
    if not request.POST.get("action", "").startswith(("remove ", "remove-copy ", "take ")):
        return
    catalogue, keys = original_party.catalogue, saved_party.model_keys.split()
    removed_names = [
        model.nickname or catalogue.get_profile_name(model.profile)
        for model in original_party.party.models
        if model.key not in keys
    ]
    if not removed_names and len(saved_party.party.purchases) < len(original_party.party.purchases):
        removed_names = [catalogue.get_upgrade_name(request.POST["action"].split(" ", 2)[-1])]
    for name in removed_names:
        messages.success(request, f"Removed {name}. Undo brings it back.")


def _render_editor_page(
    request: HttpRequest,
    saved_party: SavedParty,
    show: str,
    error_message: str = "",
    rejected_change: ClientChange | None = None,
) -> HttpResponse:
    page_context = {
        "csrf_token": get_token(request),
        "error_message": error_message,
        "filter_query": urlencode(_list_filter_parameters(request)),
        "shows_all_stats": "all_stats" in request.GET,
    }
    filters = RecruitFilters(
        request.GET.get("q", ""),
        request.GET.get("sort", DEFAULT_SORT),
        tuple(request.GET.getlist("tag")),
    )
    # Without JavaScript, the page must redisplay the rejected input.
    rejected_fields = filter_edited_fields(rejected_change or {})
    context = run_party_task(
        _build_page_context, saved_party, show, filters, rejected_fields, page_context
    )
    context |= {
        "shows_all_stats": page_context["shows_all_stats"],
        "saved_party": saved_party,
        "catalogue": get_catalogue(context["edition_id"]),
        "newer_editions": list_newer_editions(context["edition_id"]),
    }
    return render(request, "parties/editor.html", context, status=400 if error_message else 200)


def _build_page_context(
    saved_party: SavedParty,
    show: str,
    filters: RecruitFilters,
    rejected_fields: ClientChange,
    page_context: dict[str, Any],
) -> dict[str, Any]:
    """Return those variables of the editor's full page that depend on the party's document."""
    party, edition = saved_party.party, saved_party.catalogue.edition
    context = build_editor_context(saved_party, show, filters, rejected_fields) | page_context
    context |= {
        "is_full_page": True,
        "sort_options": get_profile_sort_options(edition),
        "stat_groups": group_stat_cells([CardCell(name, "") for name in edition.stats]),
    }
    html = render_to_string("parties/_editor.html", context)
    hidden_fields_html = render_to_string("parties/_hidden_fields.html", context)
    return {
        "editor_html": resolve_markers(html, hidden_fields_html),
        "title": saved_party.title,
        "kind": party.kind,
        "edition_id": party.edition,
        "has_constraints": saved_party.constraints is not None,
    }
