"""The "first game" print of a starter party: its cards, a key to a card, the turn and a Quest."""

from dataclasses import dataclass

from django.http import Http404, HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext

from builder.browse.selectors import list_gameplay_topics
from builder.browse.shortcuts import get_requested_catalogue
from builder.browse.views.scenarios import build_quest_context
from builder.parties.services.parties import build_starter_party
from builder.printing.card_key import list_key_notes, render_key_pdf
from builder.printing.cards.content import CardContent
from builder.printing.cards.decks import build_party_deck
from builder.printing.cards.rendering import render_deck_pdf
from builder.printing.options import CardOptions, get_card_options, get_query_integer
from builder.printing.pdf import build_pdf_response, join_pdfs
from builder.printing.preview_page import render_preview_page
from builder.printing.selection import list_deck_entries, list_selected_cards
from builder.printing.views import wrap_print_view
from rules import Catalogue, Party
from rules.records import Quest

# The reference's topics on each page of the guide.
KEY_TOPICS = ("stat", "item-stat")
SEQUENCE_TOPICS = ("phase", "step")
ACTION_TOPICS = ("movement", "action", "attack")


@dataclass(frozen=True)
class FirstGame:
    catalogue: Catalogue
    party: Party
    cards: list[CardContent]
    quest: Quest | None


@wrap_print_view
def show_first_game(request: HttpRequest, faction_id: str) -> HttpResponse:
    game = _load_first_game(request, faction_id)
    return render_preview_page(
        request,
        "browse/first_game.html",
        {"catalogue": game.catalogue, "game": game},
        pdf_path=reverse("browse:first_game_pdf", args=[faction_id]),
        cards=game.cards,
        document=_render_guide_pdf(request, game),
    )


@wrap_print_view
def download_first_game(request: HttpRequest, faction_id: str) -> HttpResponse:
    game = _load_first_game(request, faction_id)
    parts = [(gettext("How to play"), _render_guide_pdf(request, game))]
    if cards := list_selected_cards(list_deck_entries(game.cards, request.GET)):
        # The cards come first, so that in duplex each front is on an odd page.
        deck_pdf = render_deck_pdf(cards, get_card_options(request), game.party.name)
        parts.insert(0, (gettext("Cards"), deck_pdf))
    return build_pdf_response(join_pdfs(parts), f"{game.party.name} first game")


def _load_first_game(request: HttpRequest, faction_id: str) -> FirstGame:
    """Return the starter of `faction_id` with the query's `size`, or else its smallest one.

    The Quest is the query's `quest`, or else the one with the least to read. Raise `Http404` if the
    faction has no starter.
    """
    catalogue, size = get_requested_catalogue(request), get_query_integer(request, "size")
    starters = [starter for starter in catalogue.edition.starters if starter.faction == faction_id]
    if not starters:
        raise Http404(f"Edition {catalogue.edition.id} has no starter party for that faction.")
    starter = min(starters, key=lambda starter: (starter.size != size, starter.size))
    party = build_starter_party(starter, catalogue)
    quest = catalogue.quests.get(request.GET.get("quest", "")) or min(
        catalogue.quests.values(), key=_measure_quest_text, default=None
    )
    cards = build_party_deck(party, catalogue, get_card_options(request))
    return FirstGame(catalogue, party, cards, quest)


def _measure_quest_text(quest: Quest) -> int:
    texts = [entry.text for entry in quest.rules] + [entry.text for entry in quest.objectives]
    return sum(map(len, (*texts, *quest.setup, *quest.ends)))


def _render_guide_pdf(request: HttpRequest, game: FirstGame) -> bytes:
    catalogue, options = game.catalogue, get_card_options(request)
    model_cards = game.cards[: len(game.party.models)]
    plainest_card = min(model_cards, key=lambda card: (len(card.spells), len(card.reminders)))
    key_options = CardOptions(ink=options.ink)  # The key always shows the larger size.
    topics = list_gameplay_topics(catalogue)
    context: dict[str, object] = {"quest": None, "edition": catalogue.edition}
    if game.quest:
        context = build_quest_context(request, catalogue, game.quest.id)
        if context["draw_rule"]:
            context["draw_rule"] = gettext("Leave them out of your first game.")
    context |= {
        "paper": options.paper,
        "ink": options.ink,
        "has_large_type": "quest" not in request.GET,  # The default Quest is the shortest.
        "key_notes": list_key_notes(plainest_card, key_options),
        "key_topics": [topic for topic in topics if topic.id in KEY_TOPICS],
        "sequence_topics": [topic for topic in topics if topic.id in SEQUENCE_TOPICS],
        "action_topics": [topic for topic in topics if topic.id in ACTION_TOPICS],
    }
    html = render_to_string("browse/first_game_pdf.html", context)
    return render_key_pdf(html, plainest_card, key_options)
