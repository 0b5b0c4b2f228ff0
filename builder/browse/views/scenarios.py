"""Views and PDFs for Quests (scenarios), Schemes (secret objectives) and field cards.

A field card is a reference card with rules and tables for use during a game.
"""

from collections import Counter

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from builder.browse.shortcuts import get_requested_catalogue, render_catalogue_page
from builder.catalogue.formatting import (
    format_number_ranges,
    format_objective_timing,
    format_scheme_draw_rule,
    format_scheme_timings,
)
from builder.catalogue.selectors import list_field_cards
from builder.printing.options import get_card_options
from builder.printing.pdf import build_pdf_response, render_large_type_pdf
from builder.printing.views import wrap_print_view
from rules import Catalogue
from rules.game.scoring import get_scheme_deck, list_factions_with_decks


@require_safe
def show_quests(request: HttpRequest) -> HttpResponse:
    catalogue = get_requested_catalogue(request)
    newest_first = sorted(catalogue.quests.values(), key=lambda quest: -(quest.season or 0))
    return render_catalogue_page(request, "browse/quests.html", catalogue, {"quests": newest_first})


@require_safe
def show_quest(request: HttpRequest, quest_id: str) -> HttpResponse:
    catalogue = get_requested_catalogue(request)
    return render_catalogue_page(
        request, "browse/quest.html", catalogue, build_quest_context(request, catalogue, quest_id)
    )


@wrap_print_view
def download_quest(request: HttpRequest, quest_id: str) -> HttpResponse:
    catalogue = get_requested_catalogue(request)
    data = render_large_type_pdf(
        "browse/quest_pdf.html", build_quest_context(request, catalogue, quest_id)
    )
    return build_pdf_response(data, catalogue.quests[quest_id].name)


def build_quest_context(
    request: HttpRequest, catalogue: Catalogue, quest_id: str
) -> dict[str, object]:
    quest = catalogue.quests.get(quest_id)
    if quest is None:
        raise Http404(f"Edition {catalogue.edition.id} has no such Quest.")
    return {
        "quest": quest,
        "edition": catalogue.edition,
        "paper": get_card_options(request).paper,
        "objectives": [
            (objective, format_objective_timing(objective)) for objective in quest.objectives
        ],
        "draw_rule": format_scheme_draw_rule(quest) if catalogue.schemes else "",
        "data_notes": [
            note
            for note in catalogue.data_notes.values()
            if note.kind != "source" and f"quests/{quest.id}" in note.about
        ],
    }


@require_safe
def show_schemes(request: HttpRequest) -> HttpResponse:
    catalogue = get_requested_catalogue(request)
    faction_id = request.GET.get("faction", "")
    if faction_id and faction_id not in catalogue.factions:
        raise Http404("This edition has no such faction.")
    visible_schemes = (
        [scheme for scheme, _ in get_scheme_deck(faction_id, catalogue)]
        if faction_id
        else catalogue.schemes.values()
    )
    rows = [
        {
            "scheme": scheme,
            "timings": format_scheme_timings(scheme),
            "share": (share := scheme.get_deck_share(faction_id)),
            "d20": share and format_number_ranges(share.d20),
        }
        for scheme in visible_schemes
    ]
    context: dict[str, object] = {
        "faction": catalogue.factions.get(faction_id),
        "factions": list_factions_with_decks(catalogue),
        "rows": rows,
        "card_count": sum(scheme.count_copies(faction_id) for scheme in visible_schemes),
        "draw_rule": format_scheme_draw_rule(),
    }
    return render_catalogue_page(request, "browse/schemes.html", catalogue, context)


@require_safe
def show_field_cards(request: HttpRequest) -> HttpResponse:
    catalogue = get_requested_catalogue(request)
    cards = list(catalogue.field_cards.values())
    other_edition_counts = Counter(
        available.edition for available in list_field_cards() if available.card not in cards
    )
    context: dict[str, object] = {
        "cards": cards,
        "other_edition_counts": list(other_edition_counts.items()),
    }
    return render_catalogue_page(request, "browse/field_cards.html", catalogue, context)


@wrap_print_view
def download_field_cards(request: HttpRequest) -> HttpResponse:
    catalogue = get_requested_catalogue(request)
    card_id = request.GET.get("card")
    cards = [card for card in catalogue.field_cards.values() if not card_id or card.id == card_id]
    if not cards:
        raise Http404(f"Edition {catalogue.edition.id} has no such field card.")
    paper = get_card_options(request).paper
    context = {"cards": cards, "edition": catalogue.edition, "paper": paper}
    data = render_large_type_pdf("browse/field_cards_pdf.html", context)
    return build_pdf_response(
        data, cards[0].name if card_id else f"Field cards {catalogue.edition.id}"
    )
