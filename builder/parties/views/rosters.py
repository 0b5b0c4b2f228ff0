"""Views of a roster's parties: the grid, picking one, and swapping an outside model in."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from builder.parties.forms import RosterPickForm
from builder.parties.models import SavedParty
from builder.parties.naming import assign_unique_name
from builder.parties.presenters.rosters import (
    compute_total_with_model,
    find_outside_model,
    list_quest_rows,
    list_swap_options,
)
from builder.parties.selectors import (
    get_owned_party_or_404,
    get_win_loss_records,
    list_picked_parties,
)
from builder.parties.services.history import StaleRevisionError
from builder.parties.services.parties import create_party, save_party
from builder.parties.services.rosters import swap_roster_model
from builder.photos.selectors import get_photo_urls
from rules import Model
from rules.usage import compute_roster_usage


@require_safe
@never_cache
def show_roster_parties(request: HttpRequest, key: str) -> HttpResponse:
    roster = get_owned_party_or_404(request, key)
    if roster.party.kind != "roster":
        return _redirect_non_roster(request, roster)
    picked_parties = list_picked_parties(roster)
    parties = [picked_party.party for picked_party in picked_parties]
    context = {
        "saved_party": roster,
        "catalogue": roster.catalogue,
        "parties": picked_parties,
        "photos": get_photo_urls(roster.owner_id),
        "records": get_win_loss_records([roster, *picked_parties]),
        "roster_usage": compute_roster_usage(roster.party, parties, roster.catalogue),
        "quest_rows": list_quest_rows(parties, roster.catalogue),
    }
    return render(request, "parties/roster.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def pick_roster_party(request: HttpRequest, key: str) -> HttpResponse:
    roster, is_post = get_owned_party_or_404(request, key), request.method == "POST"
    if roster.party.kind != "roster":
        return _redirect_non_roster(request, roster)
    used_names = {saved_party.title for saved_party in list_picked_parties(roster)}
    form = RosterPickForm(roster, request.POST if is_post else request.GET, used_names)
    if is_post and form.is_valid():
        return redirect(create_party(request, form.party, roster=roster))
    context = {
        "saved_party": roster,
        "catalogue": roster.catalogue,
        "photos": get_photo_urls(roster.owner_id),
        "form": form,
        "is_post": is_post,
    }
    return render(request, "parties/pick.html", context, status=400 if is_post else 200)


@require_POST
def copy_without_roster(request: HttpRequest, key: str) -> HttpResponse:
    saved_party = get_owned_party_or_404(request, key)
    party_copy = create_party(request, assign_unique_name(request, saved_party.party))
    messages.success(request, _("This copy is not tied to the roster."))
    return redirect(party_copy)


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def swap_into_roster(request: HttpRequest, key: str) -> HttpResponse:
    """Offer to put an outside model of the party `key` into its roster, and do so on a POST."""
    saved_party, is_post = get_owned_party_or_404(request, key), request.method == "POST"
    roster, incoming = saved_party.source_roster, find_outside_model(saved_party)
    if roster is None or incoming is None:
        messages.info(request, _("This party has no model to swap into a roster."))
        return redirect(saved_party)
    name = saved_party.catalogue.get_profile_name(incoming.profile)
    if is_post and _save_posted_swap(request, roster, incoming):
        message = _("%(model)s is now in the roster “%(roster)s”.")
        messages.success(request, message % {"model": name, "roster": roster.title})
        return redirect(saved_party)
    context = {
        "saved_party": roster,
        "picked_party": saved_party,
        "catalogue": roster.catalogue,
        "photos": get_photo_urls(roster.owner_id),
        "incoming": incoming,
        "incoming_name": name,
        "options": list_swap_options(roster, incoming, list_picked_parties(roster)),
        "total_with_model": compute_total_with_model(roster, incoming),
        "is_stale": is_post,
    }
    return render(request, "parties/swap.html", context, status=409 if is_post else 200)


def _save_posted_swap(request: HttpRequest, roster: SavedParty, incoming: Model) -> bool:
    """Save the swap, and return True, unless the posted page showed another roster or model."""
    outgoing_key = request.POST.get("outgoing", "")
    if (
        request.POST.get("revision") != str(roster.revision)
        or request.POST.get("incoming") != incoming.key
        or outgoing_key not in ("", *roster.model_keys.split())
    ):
        return False
    try:
        save_party(roster, swap_roster_model(roster.party, incoming, outgoing_key), roster.revision)
    except StaleRevisionError:
        return False
    return True


def _redirect_non_roster(request: HttpRequest, saved_party: SavedParty) -> HttpResponse:
    messages.warning(request, _("This is a party. Settings can make it a tournament roster."))
    return redirect(saved_party)
