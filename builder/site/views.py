"""The home page, and the pages that introduce the game."""

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from builder.browse.selectors import list_gameplay_topics
from builder.browse.shortcuts import get_requested_catalogue, render_catalogue_page
from builder.parties.selectors import get_listed_parties, load_party_summaries
from builder.site.presenters import list_faction_profiles, list_faction_summaries, summarize_faction
from rules.game.scoring import get_scheme_deck

RECENT_PARTY_COUNT = 3
# The reference's topics that a first game needs. The others are on its own page.
HOW_TO_PLAY_TOPICS = ("phase", "step", "attack", "stat", "item-stat")


@require_safe
@never_cache
def show_home(request: HttpRequest) -> HttpResponse:
    catalogue = get_requested_catalogue(request)
    context: dict[str, object] = {
        "summaries": list_faction_summaries(catalogue),
        "recent_parties": load_party_summaries(get_listed_parties(request)[:RECENT_PARTY_COUNT]),
    }
    return render_catalogue_page(request, "site/home.html", catalogue, context)


@require_safe
def show_faction(request: HttpRequest, faction_id: str) -> HttpResponse:
    catalogue = get_requested_catalogue(request)
    faction = catalogue.factions.get(faction_id)
    if faction is None:
        raise Http404(f"Edition {catalogue.edition.id} has no faction {faction_id!r}.")
    context: dict[str, object] = {
        "faction": faction,
        "summary": summarize_faction(faction, catalogue),
        "has_schemes": bool(get_scheme_deck(faction.id, catalogue)),
        "rows": list_faction_profiles(faction, catalogue),
        "summaries": list_faction_summaries(catalogue),
    }
    return render_catalogue_page(request, "site/faction.html", catalogue, context)


@require_safe
def show_new_here(request: HttpRequest) -> HttpResponse:
    catalogue = get_requested_catalogue(request)
    context: dict[str, object] = {"summaries": list_faction_summaries(catalogue)}
    return render_catalogue_page(request, "site/new_here.html", catalogue, context)


@require_safe
def show_how_to_play(request: HttpRequest) -> HttpResponse:
    catalogue = get_requested_catalogue(request)
    topics = list_gameplay_topics(catalogue)
    context: dict[str, object] = {
        "topics": [topic for topic in topics if topic.id in HOW_TO_PLAY_TOPICS],
        "has_reference": bool(topics),
    }
    return render_catalogue_page(request, "site/how_to_play.html", catalogue, context)
