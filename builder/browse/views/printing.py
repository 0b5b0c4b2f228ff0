"""Views that print cards for some profiles, a faction or a Scheme deck, or blank cards."""

from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.urls import reverse

from builder.browse.profile_list import build_profile_filters, list_matching_profiles
from builder.browse.shortcuts import get_requested_catalogue
from builder.printing.cards.content import CardContent
from builder.printing.cards.decks import (
    build_blank_card,
    build_profile_deck,
    build_scheme_deck,
    list_faction_profile_ids,
)
from builder.printing.options import get_card_options, get_query_integer
from builder.printing.preview_page import render_preview_page
from builder.printing.views import build_deck_download, wrap_print_view
from rules import Catalogue
from rules.game.scoring import get_scheme_deck, list_factions_with_decks

DEFAULT_BLANK_COUNT, MAX_BLANK_COUNT = 4, 36


@wrap_print_view
def show_catalogue_print_preview(request: HttpRequest) -> HttpResponse:
    catalogue = get_requested_catalogue(request)
    subject = _parse_print_subject(request, catalogue)
    context = {
        "catalogue": catalogue,
        "subject": subject,
        "is_listed": subject.startswith("listed:"),
        "profiles": sorted(catalogue.profiles.values(), key=lambda profile: profile.name),
        "decks": list_factions_with_decks(catalogue),
        "blank_count": _get_blank_count(request),
        "max_blank_count": MAX_BLANK_COUNT,
    }
    cards, _ = _build_deck(request, catalogue)
    return render_preview_page(
        request,
        "browse/print.html",
        context,
        pdf_path=reverse("browse:cards"),
        zip_path=reverse("browse:cards_zip"),
        cards=cards,
    )


@wrap_print_view
def download_catalogue_cards(request: HttpRequest, is_zip: bool = False) -> HttpResponse:
    cards, title = _build_deck(request, get_requested_catalogue(request))
    return build_deck_download(request, cards, title, is_zip=is_zip)


def _parse_print_subject(request: HttpRequest, catalogue: Catalogue) -> str:
    """Return "faction:ID", "profile:ID", "listed:QUERY", "schemes:FACTION_ID" or "blanks".

    It is read from the query parameter `of`, or else from `profile` or `faction`. QUERY is a query
    string of the Profiles page. The default is "blanks", for blank cards. Raise `Http404` if
    `catalogue` has no such faction, profile or Scheme deck.
    """
    kind, _, subject_id = request.GET.get("of", "").partition(":")
    if not kind:
        kind = next((kind for kind in ("profile", "faction") if request.GET.get(kind)), "")
        subject_id = request.GET.get(kind, "")
    if kind == "schemes":
        if subject_id not in catalogue.factions or not get_scheme_deck(subject_id, catalogue):
            raise Http404("This edition has no such Scheme deck.")
        return f"{kind}:{subject_id}"
    if kind == "listed":
        return f"{kind}:{subject_id}"
    if kind not in ("profile", "faction"):
        return "blanks"
    if subject_id not in (catalogue.profiles if kind == "profile" else catalogue.factions):
        raise Http404(f"This edition has no such {kind}.")
    return f"{kind}:{subject_id}"


def _get_blank_count(request: HttpRequest) -> int:
    return min(get_query_integer(request, "blanks") or DEFAULT_BLANK_COUNT, MAX_BLANK_COUNT)


def _build_deck(request: HttpRequest, catalogue: Catalogue) -> tuple[list[CardContent], str]:
    """Return the cards that `request` asks for, and their title."""
    options = get_card_options(request)
    kind, _, subject_id = _parse_print_subject(request, catalogue).partition(":")
    if kind == "schemes":
        faction = catalogue.factions[subject_id]
        return build_scheme_deck(faction, catalogue, options), f"{faction.name} Scheme"
    title, profiles = "Blank", []
    if kind == "profile":
        title, profiles = catalogue.get_profile_name(subject_id), [subject_id]
    elif kind == "faction":
        title = catalogue.get_faction_name(subject_id)
        profiles = list_faction_profile_ids(subject_id, catalogue)
    elif kind == "listed":
        filters = build_profile_filters(QueryDict(subject_id), catalogue)
        title = catalogue.get_faction_name(filters.get_value("faction")) or "Catalogue"
        profiles = [profile.id for profile in list_matching_profiles(filters, catalogue)]
        if not profiles:
            raise Http404("No profile of this edition matches those filters.")
    cards = build_profile_deck(profiles, catalogue, options)
    return cards or [build_blank_card(catalogue)] * _get_blank_count(request), title
