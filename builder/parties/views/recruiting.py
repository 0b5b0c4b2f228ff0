"""“Add to a party”, which a profile's page in the Catalogue links to."""

from dataclasses import replace

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from builder.catalogue.shortcuts import get_catalogue_or_404
from builder.parties.naming import assign_unique_name
from builder.parties.selectors import get_listed_parties, load_party_summaries
from builder.parties.services.parties import create_party
from rules import Catalogue, Model, Party
from rules.constraints import NO_CONSTRAINTS, PartyConstraints
from rules.offers import Offer, OptionEvaluator
from rules.records import Profile

# Only the most recently changed parties are considered.
MAX_PARTY_COUNT = 60


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def choose_party_for_profile(request: HttpRequest, profile_id: str) -> HttpResponse:
    """List the parties that could recruit `profile_id`. A POST starts a new one with it.

    The form of an existing party posts to the editor's own endpoint.
    """
    catalogue = get_catalogue_or_404(request.GET.get("edition"))
    profile = catalogue.profiles.get(profile_id)
    if profile is None or profile.kind != "model":
        raise Http404(f"Edition {catalogue.edition.id} has no model “{profile_id[:60]}”.")
    new_parties = _build_empty_parties(profile, catalogue)
    if request.method == "POST":
        party = new_parties.get(request.POST.get("faction", ""))
        if party is None:
            raise Http404(f"No such faction can recruit {profile.name}.")
        model = Model(profile.id, leader=catalogue.edition.leader)
        party = assign_unique_name(request, replace(party, models=(model,)))
        return redirect(create_party(request, party))
    offers_by_party = {
        saved: _find_offer(profile, saved.party, catalogue, saved.constraints or NO_CONSTRAINTS)
        for saved in load_party_summaries(get_listed_parties(request)[:MAX_PARTY_COUNT])
        if saved.party.edition == catalogue.edition.id
    }
    context = {
        "catalogue": catalogue,
        "profile": profile,
        "offers": [pair for pair in offers_by_party.items() if not pair[1].is_never_available],
        "new_factions": [catalogue.factions.get(faction_id) for faction_id in new_parties],
    }
    return render(request, "parties/add_profile.html", context)


def _build_empty_parties(profile: Profile, catalogue: Catalogue) -> dict[str, Party]:
    """Return each empty party that could recruit `profile`, by faction id, or "" for Guildsworn."""
    edition = catalogue.edition
    template = Party(edition=edition.id, size=edition.party_size, faction=None, play="guildsworn")
    parties = {
        faction_id: replace(template, faction=faction_id, play="rivalry")
        for faction_id in catalogue.factions
    } | {"": template}
    return {
        faction_id: party
        for faction_id, party in parties.items()
        if party.play in edition.plays
        and not _find_offer(profile, party, catalogue, NO_CONSTRAINTS).is_never_available
    }


def _find_offer(
    profile: Profile, party: Party, catalogue: Catalogue, constraints: PartyConstraints
) -> Offer:
    offers = OptionEvaluator(party, catalogue, constraints).list_model_offers()
    return next(offer for offer in offers if offer.record is profile)
