"""Show, print and copy a party that is opened from a code link or an owner's share link."""

import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, wraps

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from builder.catalogue.cache import get_catalogue
from builder.events.models import Event
from builder.events.permissions import list_managed_events
from builder.lists.exceptions import ParseError
from builder.lists.formats.code import read_code, write_code
from builder.lists.presenters import STATUS_NAMES, get_faction_label, get_party_title
from builder.lists.tasks import run_on_party
from builder.parties.edition_comparison import CurrentEditionVerdict, validate_in_current_edition
from builder.parties.models import SavedParty
from builder.parties.naming import assign_unique_name
from builder.parties.presenters.party import build_party_lines
from builder.parties.presenters.picture import build_party_picture
from builder.parties.presenters.remarks import (
    get_current_verdict,
    list_edition_remarks,
    list_submission_remarks,
)
from builder.parties.services.parties import create_party
from builder.parties.sharing import SHARE_TOKEN_PATTERN, SharedParty, find_shared_party
from builder.photos.selectors import get_card_photo, get_photo_data_uris, get_print_photos
from builder.printing.cards.model import render_model_card_html
from builder.printing.share_picture import build_picture_response
from builder.printing.sheets import MAX_QR_BYTES
from builder.printing.views import (
    PrintableParty,
    build_print_download,
    render_print_page,
    wrap_print_view,
)
from builder.site_address import get_request_site_url, get_shareable_site_url
from rules import Catalogue, Party, Verdict, validate
from rules.catalogue import get_party_faction
from rules.constraints import get_event_date
from rules.party import strip_hidden
from rules.questions import is_constraint_failure


@dataclass(frozen=True)
class LinkedParty:
    party: Party
    catalogue: Catalogue
    path: str  # the link, without characters that a chat appended
    shared_party: SharedParty | None = None  # None for a code

    @property
    def saved_party(self) -> SavedParty | None:
        """The saved party whose later changes the link follows, if it does."""
        if self.shared_party and not self.shared_party.is_frozen:
            return self.shared_party.saved_party
        return None

    @property
    def has_picture(self) -> bool:
        """False for a sealed list, because chat apps keep a copy of a link's preview."""
        return not (self.shared_party and self.shared_party.is_sealed)

    @property
    def owner_id(self) -> int | None:
        """The id of the saved party's owner, whose photos are shown. None without a saved party."""
        return self.shared_party.saved_party.owner_id if self.shared_party else None

    @property
    def verdict(self) -> Verdict:
        return (
            self.shared_party.verdict if self.shared_party else validate(self.party, self.catalogue)
        )

    @property
    def current_verdict(self) -> CurrentEditionVerdict | None:
        if self.saved_party:
            return get_current_verdict(self.saved_party)
        return validate_in_current_edition(self.party)

    @property
    def is_outdated(self) -> bool:
        return bool(
            self.saved_party
            and self.saved_party.constraints
            and self.saved_party.constraints.is_outdated
        )

    @property
    def is_under_constraints(self) -> bool:
        if self.saved_party and (self.saved_party.constraints or self.saved_party.submissions):
            return True
        return any(map(is_constraint_failure, self.party.questions))


LinkView = Callable[[HttpRequest, LinkedParty], HttpResponse]


def resolve_code_link(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def call_view(request: HttpRequest, code: str = "", **kwargs: int) -> HttpResponse:
        try:
            party = strip_hidden(read_code(_strip_link_suffix(code), get_catalogue))
        except ParseError as error:
            return render(request, "check/invalid_code.html", {"error": error}, status=404)
        path = reverse("check:code", args=[write_code(party)])
        return _add_noindex_header(
            view(request, LinkedParty(party, get_catalogue(party.edition), path), **kwargs)
        )

    return call_view


def resolve_share_link(view: LinkView) -> Callable[..., HttpResponse]:
    @never_cache  # it can be revoked
    @wraps(view)
    def call_view(request: HttpRequest, token: str = "") -> HttpResponse:
        token = _strip_link_suffix(token).lower()
        shared_party = find_shared_party(token)
        if shared_party is None:
            is_truncated = not SHARE_TOKEN_PATTERN.fullmatch(token)
            return render(
                request, "check/invalid_share_link.html", {"is_truncated": is_truncated}, status=404
            )
        path = reverse("check:shared", args=[token])
        try:
            party = shared_party.party
        except ParseError as error:
            return render(request, "check/invalid_code.html", {"error": error}, status=404)
        linked_party = LinkedParty(party, shared_party.catalogue, path, shared_party)
        return _add_noindex_header(view(request, linked_party))

    return call_view


def _strip_link_suffix(text: str) -> str:
    """Return the code or token `text` up to its first character that is no ASCII letter or digit.

    This strips what chats append to a link, such as a full stop or "&utm_…" without a "?".
    """
    return re.split("[^A-Za-z0-9]", text)[0]


def _add_noindex_header(response: HttpResponse) -> HttpResponse:
    response["X-Robots-Tag"] = "noindex"
    return response


@require_safe
def show_linked_party(request: HttpRequest, linked_party: LinkedParty) -> HttpResponse:
    party, catalogue = linked_party.party, linked_party.catalogue
    verdict = linked_party.verdict
    lines = build_party_lines(party, catalogue, verdict).models
    cards = run_on_party(partial(_render_cards, linked_party.owner_id), party)
    shared_party = linked_party.shared_party
    link = (get_shareable_site_url(request) or get_request_site_url(request)) + linked_party.path
    code = write_code(party)
    # Chat apps cache pictures by URL, so it must change with the party.
    picture_url = f"{link}/picture.png?v={zlib.crc32(code.encode()):x}"
    context = {
        "picture_url": picture_url if linked_party.has_picture else "",
        "qr_link": link if len(link) <= MAX_QR_BYTES else "",
        "roster_parties": shared_party.list_roster_parties() if shared_party else [],
        "path": linked_party.path,
        "code": code,
        "party": party,
        "catalogue": catalogue,
        "verdict": verdict,
        "status_label": STATUS_NAMES[verdict.status],
        "is_under_constraints": linked_party.is_under_constraints,
        "current_verdict": linked_party.current_verdict,
        "outdated": linked_party.is_outdated,
        "title": get_party_title(party, catalogue),
        "faction_label": get_faction_label(party, catalogue),
        "faction": get_party_faction(party, catalogue),
        "model_names": ", ".join(line.name for line in lines),
        "cards": dict.fromkeys(cards),
        "events": [
            (event, _validate_for_event(party, event))
            for event in list_managed_events(request.user)
        ],
    }
    return render(request, "check/linked_party.html", context)


@require_safe
def show_linked_picture(request: HttpRequest, linked_party: LinkedParty) -> HttpResponse:
    if not linked_party.has_picture:
        raise Http404
    party, catalogue, verdict = linked_party.party, linked_party.catalogue, linked_party.verdict
    current_verdict = linked_party.current_verdict
    picture = build_party_picture(
        party,
        catalogue,
        verdict,
        get_print_photos(linked_party.owner_id, party, catalogue),
        names_edition=bool(current_verdict) or not catalogue.edition.official,
    )
    return build_picture_response(picture)


def _render_cards(owner_id: int | None, party: Party) -> list[str]:
    """Return the HTML of the card of each known model of `party`, with the owner's photos."""
    catalogue = get_catalogue(party.edition)
    photos = get_photo_data_uris(owner_id, party, catalogue)
    return [
        render_model_card_html(
            line.card,
            catalogue,
            nickname=line.nickname,
            cost=line.total,
            in_party=party.kind == "party",
            photo=get_card_photo(line.card, photos),
        )
        for line in build_party_lines(party, catalogue, validate(party, catalogue)).models
        if line.card
    ]


def _validate_for_event(party: Party, event: Event) -> Verdict:
    """Return the verdict on `party` after applying the settings and other constraints of `event`.

    If the event takes rosters and `party` is not one, it is validated as the party for one round.
    """
    constraints = event.build_constraints(int(event.kind == "roster" and party.kind == "party"))
    return constraints.validate_party(constraints.apply_to(party), event.catalogue)


@require_safe
def show_linked_card(request: HttpRequest, linked_party: LinkedParty, number: int) -> HttpResponse:
    """Show the card of the linked party's model with the 1-based `number`, without its photo.

    Raise `Http404` if there is no such model or it has no card.
    """
    party, catalogue = linked_party.party, linked_party.catalogue
    lines = build_party_lines(party, catalogue, validate(party, catalogue)).models
    line = dict(enumerate(lines, 1)).get(number)
    if line is None or line.card is None:
        raise Http404
    html = render_model_card_html(
        line.card,
        catalogue,
        nickname=line.nickname,
        cost=line.total,
        in_party=party.kind == "party",
    )
    context = {"catalogue": catalogue, "name": line.name, "card": html}
    return render(request, "check/card.html", context)


@require_POST
def copy_linked_party(request: HttpRequest, linked_party: LinkedParty) -> HttpResponse:
    party = assign_unique_name(request, replace(linked_party.party, player=""))
    return redirect(create_party(request, party))


@wrap_print_view
def show_linked_print_options(request: HttpRequest, linked_party: LinkedParty) -> HttpResponse:
    return render_print_page(request, _build_printable(linked_party), "Back to the list")


@wrap_print_view
def download_linked_cards(request: HttpRequest, linked_party: LinkedParty) -> HttpResponse:
    return build_print_download(request, _build_printable(linked_party), "cards")


@wrap_print_view
def download_linked_zip(request: HttpRequest, linked_party: LinkedParty) -> HttpResponse:
    return build_print_download(request, _build_printable(linked_party), "zip")


@wrap_print_view
def download_linked_sheet(request: HttpRequest, linked_party: LinkedParty) -> HttpResponse:
    return build_print_download(request, _build_printable(linked_party), "sheet")


@wrap_print_view
def download_linked_play_sheet(request: HttpRequest, linked_party: LinkedParty) -> HttpResponse:
    return build_print_download(request, _build_printable(linked_party), "play")


def _build_printable(linked_party: LinkedParty) -> PrintableParty:
    saved_party, current_verdict = linked_party.saved_party, linked_party.current_verdict
    submission_remarks = list_submission_remarks(saved_party) if saved_party else []
    return PrintableParty(
        event_date=saved_party.event_date if saved_party else get_event_date(linked_party.party),
        current_verdict_summary=current_verdict.summary if current_verdict else "",
        remarks=[*submission_remarks, *list_edition_remarks(current_verdict)],
        party=linked_party.party,
        catalogue=linked_party.catalogue,
        photos=get_print_photos(linked_party.owner_id, linked_party.party, linked_party.catalogue),
        path=linked_party.path,
        verdict=linked_party.verdict,
        has_outdated_constraints=linked_party.is_outdated,
    )
