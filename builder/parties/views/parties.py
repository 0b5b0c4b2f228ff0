"""Views that manage saved parties: list, start, copy, delete, change edition and compare."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from builder.catalogue.cache import get_catalogue, get_current_edition_id
from builder.catalogue.selectors import list_edition_choices, list_newer_editions
from builder.catalogue.shortcuts import get_catalogue_or_404
from builder.guards.errors import flash_rejection
from builder.lists.exceptions import QuotaExceededError
from builder.lists.limits import MAX_NAME
from builder.parties.edition_comparison import build_edition_change_plan
from builder.parties.forms import PartyNameForm
from builder.parties.models import SavedParty
from builder.parties.naming import assign_unique_name, get_party_titles, make_unique_name
from builder.parties.presenters.party import (
    MAX_PINS,
    PREVIEW_PREFIX,
    build_list_rows,
    build_stat_row,
    find_pinned_column,
    list_model_columns,
)
from builder.parties.rejections import make_form_error
from builder.parties.selectors import (
    compute_verdict_if_moved,
    get_deleted_parties,
    get_faction_filter_value,
    get_listed_parties,
    get_owned_party_or_404,
    get_win_loss_records,
    group_and_filter_parties,
    list_picked_parties,
    load_party_summaries,
)
from builder.parties.services.history import StaleRevisionError
from builder.parties.services.parties import (
    build_starter_party,
    create_party,
    delete_party,
    restore_party,
    save_party,
    sign_share_token,
)
from builder.parties.services.rosters import copy_with_picked_parties
from builder.photos.selectors import get_photo_urls
from rules import Catalogue, Party
from rules.party import PartyKind

PARTIES_PER_PAGE = 60

PARTY_CHANGED_MESSAGE = (
    "The party has changed since you last looked. This is what moving it would do now."
)


@require_safe
@never_cache
def show_my_parties(request: HttpRequest) -> HttpResponse:
    return _render_my_parties(request, {})


@require_POST
def rename_party(request: HttpRequest, key: str) -> HttpResponse:
    saved_party = get_owned_party_or_404(request, key)
    form = PartyNameForm(request.POST)
    error_message = "" if form.is_valid() else str(make_form_error(form))
    if not error_message:
        try:
            save_party(
                saved_party, replace(saved_party.party, **form.cleaned_data), saved_party.revision
            )
            return _redirect_to_my_parties(request)
        except QuotaExceededError as error:
            error_message = str(error)
        except StaleRevisionError:
            error_message = "The party changed at the same moment. Try again."
    error_context = {
        "renamed_key": key,
        "error_message": error_message,
        "rejected_name": request.POST.get("name", ""),
    }
    return _render_my_parties(request, error_context, status=400)


@require_POST
def copy_party(request: HttpRequest, key: str) -> HttpResponse:
    saved_party = get_owned_party_or_404(request, key)
    name = make_unique_name(
        saved_party.title, {saved_party.title, *get_party_titles(request).values()}
    )
    copy_with_picked_parties(request, saved_party, name)
    messages.success(request, gettext("Copied as “%(name)s”.") % {"name": name})
    return _redirect_to_my_parties(request)


@require_POST
def delete_saved_party(request: HttpRequest, key: str) -> HttpResponse:
    delete_party(request, key)
    return _redirect_to_my_parties(request, deleted=key)


@require_POST
def restore_deleted_party(request: HttpRequest, key: str) -> HttpResponse:
    saved_party = get_deleted_parties(request).filter(key=key).first()
    if saved_party is None:
        messages.warning(request, "There is no such deleted party to bring back.")
        return redirect("parties:list")
    restore_party(saved_party)
    if signed_token := sign_share_token(saved_party):
        messages.success(
            request, "It is restored. Its share link stays closed unless you reopen it."
        )
        return redirect(reverse("parties:share", args=[key], query={"revoked": signed_token}))
    return redirect("parties:list")


def _redirect_to_my_parties(request: HttpRequest, **extra_query: str) -> HttpResponse:
    """Redirect to My parties, with the search, faction filter and page in the URL of `request`."""
    query = {name: request.GET[name] for name in ("q", "faction", "page") if name in request.GET}
    return redirect(reverse("parties:list", query=query | extra_query))


def _render_my_parties(
    request: HttpRequest, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    search, faction_filter = request.GET.get("q", "")[:MAX_NAME], request.GET.get("faction", "")
    parties = load_party_summaries(get_listed_parties(request))
    page = Paginator(
        group_and_filter_parties(parties, search, faction_filter), PARTIES_PER_PAGE
    ).get_page(request.GET.get("page"))
    current_catalogue = get_catalogue(get_current_edition_id())
    cards = [
        (
            group.saved_party,
            compute_verdict_if_moved(group.saved_party, current_catalogue),
            [
                (saved_party, compute_verdict_if_moved(saved_party, current_catalogue))
                for saved_party in group.picked_parties
            ],
        )
        for group in page
    ]
    deleted_parties = load_party_summaries(get_deleted_parties(request)[:PARTIES_PER_PAGE])
    just_deleted = next(
        (
            saved_party
            for saved_party in deleted_parties
            if saved_party.key == request.GET.get("deleted")
        ),
        None,
    )
    faction_options = {
        get_faction_filter_value(saved_party): saved_party.faction_label for saved_party in parties
    }
    filters = urlencode(
        {name: text for name, text in (("q", search), ("faction", faction_filter)) if text}
    )
    context |= {
        "page": page,
        "party_groups": cards,
        "photos": get_photo_urls(parties[0].owner_id if parties else None),
        "records": get_win_loss_records(parties),
        "current_edition": current_catalogue.edition,
        "search": search,
        "faction_filter": faction_filter,
        "faction_options": sorted(faction_options.items(), key=lambda pair: pair[1]),
        "filters": filters and f"&{filters}",
        "deleted_parties": deleted_parties,
        "just_deleted": just_deleted,
    }
    return render(request, "parties/party_list.html", context, status=status)


@require_POST
def start_party(request: HttpRequest) -> HttpResponse:
    catalogue = None
    with flash_rejection(request):
        catalogue = get_catalogue(request.POST.get("edition") or None)
    if catalogue is None:
        return redirect("home")
    party = _build_requested_party(request, catalogue)
    if party is None:
        messages.error(request, f"Edition {catalogue.edition.id} has no such faction or starter.")
        return redirect("home")
    party = assign_unique_name(request, party)
    return redirect(create_party(request, party, opened_empty=not party.models))


def _build_requested_party(request: HttpRequest, catalogue: Catalogue) -> Party | None:
    edition, faction = catalogue.edition, request.POST.get("faction")
    for number, starter in enumerate(edition.starters):
        if request.POST.get("starter") == str(number):
            return build_starter_party(starter, catalogue)
    play = "guildsworn" if "guildsworn" in request.POST else edition.plays[0]
    if play not in edition.plays or (play == "rivalry" and faction not in catalogue.factions):
        return None
    faction = faction if faction in catalogue.factions else None
    kind: PartyKind = "roster" if request.POST.get("kind") == "roster" else "party"
    size = (
        edition.first_game_size
        if request.POST.get("kind") == "first"
        else edition.get_default_size(kind)
    )
    return Party(edition=edition.id, size=size, faction=faction, play=play, kind=kind)


@require_http_methods(["GET", "HEAD", "POST"])
def change_party_edition(request: HttpRequest, key: str) -> HttpResponse:
    """Preview a move to another edition, and apply it when the owner confirms with a POST."""
    saved_party, is_post = get_owned_party_or_404(request, key), request.method == "POST"
    requested_id = (request.POST if is_post else request.GET).get("to")
    if not requested_id and not is_post:
        newer = list_newer_editions(saved_party.party.edition)
        requested_id = newer[0].id if newer else None
    target = (
        get_catalogue_or_404(requested_id)
        if requested_id and requested_id != saved_party.party.edition
        else None
    )
    if is_post and target is None:
        return redirect(saved_party)
    context: dict[str, Any] = {"error_message": _get_edition_change_error(saved_party, target)}
    if target and not context["error_message"]:
        plan = build_edition_change_plan(saved_party.party, saved_party.catalogue, target)
        if is_post:
            is_current_revision = request.POST.get("revision") == str(saved_party.revision)
            try:
                save_party(
                    saved_party, plan.party, saved_party.revision if is_current_revision else 0
                )
            except StaleRevisionError:
                context["error_message"] = PARTY_CHANGED_MESSAGE
            else:
                messages.success(
                    request, f"Moved to {target.edition.name}. Use Undo to move it back."
                )
                return redirect(saved_party)
        context["plan"] = plan
        context["picked_parties"] = [
            (
                picked_party,
                picked_party.validate_party(replace(picked_party.party, edition=target.edition.id)),
            )
            for picked_party in list_picked_parties(saved_party)
        ]
    context |= {
        "saved_party": saved_party,
        "catalogue": saved_party.catalogue,
        "target": target.edition if target else None,
        "other_editions": [
            choice
            for choice in list_edition_choices(requested_id)
            if choice[0] != saved_party.party.edition
        ],
    }
    return render(request, "parties/change_edition.html", context, status=409 if is_post else 200)


def _get_edition_change_error(saved_party: SavedParty, target: Catalogue | None) -> str:
    if roster := saved_party.source_roster:
        return f"This party uses the edition of “{roster.title}”. Move that roster to change it."
    if saved_party.constraints:
        return f"This party is for {saved_party.constraints.label}, which fixes its edition."
    if target and saved_party.party.play not in target.edition.plays:
        play = saved_party.party.play.title()
        return f"{target.edition.name} has no {play}. Change the party’s format of play first."
    return ""


@require_safe
@never_cache
def compare_models(request: HttpRequest, key: str) -> HttpResponse:
    saved_party = get_owned_party_or_404(request, key)
    catalogue = saved_party.catalogue
    model_columns = list_model_columns(saved_party.party, saved_party.verdict, catalogue)
    pins = [pin for pin in request.GET.getlist("pin") if pin][:MAX_PINS]
    columns = [
        column for pin in pins if (column := find_pinned_column(pin, model_columns, catalogue))
    ]
    context = {
        "saved_party": saved_party,
        "catalogue": catalogue,
        "columns": columns,
        "has_missing_pins": len(columns) < len(pins),
        "stats": [(stat, build_stat_row(stat, columns)) for stat in catalogue.edition.stats],
        "lists": build_list_rows(columns),
        "pins": [column.pin for column in columns] + [""] * (MAX_PINS - len(columns)),
        "choices": {
            "As built": [(column.pin, column.name) for column in model_columns],
            "As printed": [
                (PREVIEW_PREFIX + profile.id, profile.name)
                for profile in catalogue.profiles.values()
                if profile.kind == "model"
            ],
        },
    }
    return render(request, "parties/compare.html", context)
