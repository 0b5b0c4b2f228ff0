"""The print page and PDF downloads, shared by the apps that print a party or a deck."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from builder.lists.presenters import get_party_title
from builder.printing.cards.content import CardContent
from builder.printing.cards.decks import build_party_deck, build_roster_deck
from builder.printing.cards.rendering import render_deck_pdf
from builder.printing.images import render_deck_zip
from builder.printing.options import get_card_options, set_options_cookie
from builder.printing.pdf import PrintingUnavailableError, build_file_response, build_pdf_response
from builder.printing.preview_page import render_preview_page
from builder.printing.selection import select_download_cards
from builder.printing.sheets import (
    PartyWithVerdict,
    SheetRemark,
    build_qr_code,
    build_sheet_content,
    render_play_sheet_pdf,
    render_roster_sheet_pdf,
    render_sheet_pdf,
)
from builder.site_address import get_shareable_site_url
from rules import Catalogue, Party, Verdict
from rules.catalogue import Starter

View = Callable[..., HttpResponse]

PRINT_TABS = {"cards": "Cards", "sheet": "Tournament list", "play": "Play sheet"}
ROSTER_TABS = PRINT_TABS | {"parties": "With its parties"}
PDF_FILENAMES = {
    "cards": "cards.pdf",
    "sheet": "sheet.pdf",
    "play": "play-sheet.pdf",
    "parties": "parties.pdf",
}
OUTDATED_CONSTRAINTS_REMARK = SheetRemark(
    "Event",
    "Event’s settings may be out of date",
    "Judged under the size, bans and roster that an event once set. The event has been deleted, or "
    "its link replaced, so they may have changed.",
)


def wrap_print_view(view: View) -> View:
    """Return `view` restricted to GET and HEAD.

    If the query string has any print option, the response also saves all options in a cookie.
    """

    @require_safe
    @wraps(view)
    def handle_request(request: HttpRequest, *args: Any, **url_arguments: str) -> HttpResponse:
        return set_options_cookie(request, view(request, *args, **url_arguments))

    return handle_request


def build_deck_download(
    request: HttpRequest, cards: Sequence[CardContent], title: str, *, is_zip: bool = False
) -> HttpResponse:
    """Return the ticked ones of `cards` as a PDF, or as a zip of PNGs if `is_zip`."""
    options, cards = get_card_options(request), select_download_cards(cards, request.GET)
    name = f"{title[:60]} cards"
    if is_zip:
        return build_file_response(render_deck_zip(cards, options), name, "zip")
    return build_pdf_response(render_deck_pdf(cards, options, title), name)


@dataclass(frozen=True, kw_only=True)
class PrintableParty:
    """The input of a party's print page and PDFs, whether it is saved, checked or shared."""

    party: Party
    catalogue: Catalogue
    path: str  # The URL path of the party's page. `PDF_FILENAMES` are relative to it.
    event: str = ""
    event_date: str = ""
    verdict: Verdict
    current_verdict_summary: str = ""  # Set for a party in a superseded edition.
    photos: Mapping[str, bytes] | None = None
    has_outdated_constraints: bool = False  # If true, the sheet does not name the event.
    remarks: Sequence[SheetRemark] = ()
    roster_parties: Sequence[PartyWithVerdict] | None = None  # Set only for the roster's owner.

    @property
    def title(self) -> str:
        return get_party_title(self.party, self.catalogue)

    @property
    def all_remarks(self) -> list[SheetRemark]:
        if self.has_outdated_constraints:
            return [OUTDATED_CONSTRAINTS_REMARK, *self.remarks]
        return list(self.remarks)


def render_print_page(
    request: HttpRequest, printable: PrintableParty, back_label: str, **extra_context: object
) -> HttpResponse:
    """Render the print options and a PDF preview of `printable`.

    The query parameter `what` selects the printout: "cards" (the default), "sheet" (the tournament
    list), "play" (the stats and rules for a game) or, for a roster's owner, "parties" (the roster
    compared with its parties). If Pango is not installed, "sheet" is rendered as HTML for the
    browser to print, and the last two raise `PrintingUnavailableError`.
    `back_label` is the text of the link to the party.
    """
    tab = request.GET.get("what", "")
    tabs = PRINT_TABS if printable.roster_parties is None else ROSTER_TABS
    tab = tab if tab in tabs else "cards"
    context = {
        "printable": printable,
        "catalogue": printable.catalogue,
        "verdict": printable.verdict,
        "back_label": back_label,
        "tabs": tabs,
        "current_tab": tab,
        "starter": _find_starter(printable.party, printable.catalogue),
        **extra_context,
    }
    template, pdf_path = "printing/party.html", f"{printable.path}/{PDF_FILENAMES[tab]}"
    if tab == "cards":
        cards, zip_path = _build_deck(request, printable), f"{printable.path}/cards.zip"
        return render_preview_page(
            request, template, context, pdf_path=pdf_path, zip_path=zip_path, cards=cards
        )
    try:
        document = _render_tab_pdf(request, printable, tab)
    except PrintingUnavailableError:
        if tab != "sheet":
            raise
        return _render_browser_sheet(request, printable, context)
    return render_preview_page(request, template, context, pdf_path=pdf_path, document=document)


def _find_starter(party: Party, catalogue: Catalogue) -> Starter | None:
    """Return the edition's starter party that has the profiles of `party`, if any."""
    profile_ids = sorted(model.profile for model in party.models)
    starters = catalogue.edition.starters
    return next((starter for starter in starters if sorted(starter.models) == profile_ids), None)


def build_print_download(request: HttpRequest, printable: PrintableParty, tab: str) -> HttpResponse:
    """Return the PDF of `tab`, a key of `PDF_FILENAMES`, or the cards as PNGs if it is "zip"."""
    if tab in ("cards", "zip"):
        cards = _build_deck(request, printable)
        return build_deck_download(request, cards, printable.title, is_zip=tab == "zip")
    try:
        pdf = _render_tab_pdf(request, printable, tab)
    except PrintingUnavailableError as error:
        raise PrintingUnavailableError(
            _("The party’s print page lets your browser print the list. %(cause)s"),
            code="download-unavailable",
            cause=error,
        ) from error
    return build_pdf_response(pdf, f"{printable.title[:60]} {ROSTER_TABS[tab]}")


@never_cache
def _render_browser_sheet(
    request: HttpRequest, printable: PrintableParty, context: dict[str, Any]
) -> HttpResponse:
    """Render the tournament list as a web page for the browser to print."""
    sheet_arguments = _get_sheet_arguments(request, printable)
    content = build_sheet_content(printable.party, printable.catalogue, **sheet_arguments)
    sheet_context = context | content | {"qr": build_qr_code(content["link"]), "in_browser": True}
    return render(request, "printing/browser_sheet.html", sheet_context)


def _build_deck(request: HttpRequest, printable: PrintableParty) -> list[CardContent]:
    party, catalogue, options = printable.party, printable.catalogue, get_card_options(request)
    if printable.roster_parties:
        parties = [picked_party for picked_party, _verdict in printable.roster_parties]
        return build_roster_deck(party, parties, catalogue, options, printable.photos)
    return build_party_deck(party, catalogue, options, printable.photos)


def _render_tab_pdf(request: HttpRequest, printable: PrintableParty, tab: str) -> bytes:
    party, catalogue, options = printable.party, printable.catalogue, get_card_options(request)
    if tab == "play":
        return render_play_sheet_pdf(party, catalogue, paper=options.paper)
    if tab == "parties":
        roster, roster_parties = (party, printable.verdict), printable.roster_parties or ()
        return render_roster_sheet_pdf(
            roster, roster_parties, catalogue, options.paper, printable.all_remarks
        )
    return render_sheet_pdf(party, catalogue, **_get_sheet_arguments(request, printable))


def _get_sheet_arguments(request: HttpRequest, printable: PrintableParty) -> dict[str, Any]:
    return {
        "paper": get_card_options(request).paper,
        "event": "" if printable.has_outdated_constraints else printable.event,
        "event_date": printable.event_date,
        "verdict": printable.verdict,
        "remarks": printable.all_remarks,
        "site": get_shareable_site_url(request),
    }
