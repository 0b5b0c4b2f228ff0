"""Views that show two lists side by side, and merge them into a roster."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from builder.guards.errors import flash_rejection
from builder.parties.merging import MergeRejectedError, merge_into_roster
from builder.parties.models import SavedParty
from builder.parties.naming import assign_unique_name, get_party_titles
from builder.parties.presenters.comparison import ComparedList, build_side_by_side
from builder.parties.selectors import get_owned_party_or_404
from builder.parties.services.parties import create_party
from builder.photos.selectors import get_photo_urls
from rules import validate


@require_safe
@never_cache
def compare_lists(request: HttpRequest, key: str) -> HttpResponse:
    """Compare a party with the party or version whose key is the parameter `with`.

    The default is the most recently changed other party, or else the newest version.
    """
    saved_party = get_owned_party_or_404(request, key)
    party_titles = get_party_titles(request)
    party_titles.pop(key, None)
    version_names = dict(saved_party.versions.reverse().values_list("key", "name"))
    other_key = request.GET.get("with") or next(iter(party_titles | version_names), "")
    context: dict[str, Any] = {
        "saved_party": saved_party,
        "party_titles": party_titles,
        "version_names": version_names,
        "other_key": other_key,
    }
    other_list = None
    if other_key in party_titles:
        other_party = get_owned_party_or_404(request, other_key)
        other_list = ComparedList.from_saved_party(other_party)
        context |= _preview_merge(saved_party, other_party)
    elif other_key in version_names and (
        version := saved_party.versions.filter(key=other_key).first()
    ):
        other_list = ComparedList.from_version(saved_party, version)
    if other_list:
        lists = (ComparedList.from_saved_party(saved_party), other_list)
        comparison = build_side_by_side(*lists, get_photo_urls(saved_party.owner_id))
        context |= {"lists": lists, "comparison": comparison}
    return render(request, "parties/compare_lists.html", context)


def _preview_merge(first: SavedParty, second: SavedParty) -> dict[str, Any]:
    try:
        roster = merge_into_roster(first.party, second.party)
    except MergeRejectedError as error:
        return {"merge_error": str(error)}
    return {"roster_verdict": validate(roster, first.catalogue)}


@require_POST
def merge_lists(request: HttpRequest, key: str, other: str) -> HttpResponse:
    first, second = get_owned_party_or_404(request, key), get_owned_party_or_404(request, other)
    with flash_rejection(request):
        roster = merge_into_roster(first.party, second.party)
        saved_roster = create_party(request, assign_unique_name(request, roster))
        messages.success(request, gettext("This roster is new. Both lists are unchanged."))
        return redirect(saved_roster)
    return redirect(reverse("parties:compare_lists", args=[key], query={"with": other}))
