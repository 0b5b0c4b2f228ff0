"""Views that export and print a saved party."""

import codecs
from dataclasses import replace
from functools import partial

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from builder.catalogue.cache import get_catalogue
from builder.lists.constraints import attach_constraint_failures
from builder.lists.exceptions import SerializationError
from builder.lists.formats.code import write_code
from builder.lists.formats.writers import WRITERS
from builder.lists.tasks import run_on_party
from builder.parties.models import SavedParty
from builder.parties.presenters.remarks import (
    get_current_verdict,
    list_edition_remarks,
    list_submission_remarks,
)
from builder.parties.selectors import get_owned_party_or_404, list_picked_parties
from builder.photos.selectors import get_print_photos
from builder.printing.views import (
    PrintableParty,
    build_print_download,
    render_print_page,
    wrap_print_view,
)
from rules import Party
from rules.party import strip_extra, strip_hidden, strip_private


@require_safe
@never_cache
def show_export_page(request: HttpRequest, key: str) -> HttpResponse:
    saved_party = get_owned_party_or_404(request, key)
    return _render_export_page(request, saved_party)


def _render_export_page(
    request: HttpRequest, saved_party: SavedParty, status: int = 200
) -> HttpResponse:
    exported_party = attach_constraint_failures(
        strip_private(saved_party.party), saved_party.catalogue, saved_party.verdict
    )
    text, error_message = "", ""
    try:
        text = run_on_party(partial(_write_party, "text"), _strip_for_chat(saved_party.party))
    except SerializationError as error:
        error_message = str(error)
    context = {
        "saved_party": saved_party,
        "catalogue": saved_party.catalogue,
        "text": text,
        "error_message": error_message,
        "rows": min(30, text.count("\n") + 1),
        "code": write_code(exported_party),
    }
    return render(request, "parties/export.html", context, status=status)


def _strip_for_chat(party: Party) -> Party:
    """Return `party` without notes, hidden data, `quests` or extension data, to paste in a chat."""
    return replace(strip_extra(strip_private(party)), quests=())


def _write_party(format: str, party: Party) -> str:
    return WRITERS[format].write(party, get_catalogue(party.edition))


@require_safe
@never_cache
def download_party(request: HttpRequest, key: str, format: str) -> HttpResponse:
    saved_party, writer = get_owned_party_or_404(request, key), WRITERS.get(format)
    if writer is None:
        raise Http404
    try:
        data = run_on_party(partial(_write_party, format), strip_hidden(saved_party.party)).encode()
    except SerializationError:
        return _render_export_page(request, saved_party, 409)
    if format == "csv":
        data = codecs.BOM_UTF8 + data  # otherwise Excel decodes it with a Windows code page
    filename = f"{slugify(saved_party.title, allow_unicode=True)[:60] or 'party'}.{writer.suffix}"
    disposition = content_disposition_header(as_attachment=True, filename=filename)
    return HttpResponse(
        data, f"{writer.media_type}; charset=utf-8", headers={"Content-Disposition": disposition}
    )


@wrap_print_view
def show_party_print_options(request: HttpRequest, key: str) -> HttpResponse:
    saved_party = get_owned_party_or_404(request, key)
    return render_print_page(
        request, _build_printable(saved_party), "Back to the builder", saved_party=saved_party
    )


@wrap_print_view
def download_party_pdf(request: HttpRequest, key: str, what: str) -> HttpResponse:
    return build_print_download(
        request, _build_printable(get_owned_party_or_404(request, key)), what
    )


def _build_printable(saved_party: SavedParty) -> PrintableParty:
    constraints, is_roster = saved_party.constraints, saved_party.party.kind == "roster"
    picked_parties = (
        [
            (picked_party.party, picked_party.verdict)
            for picked_party in list_picked_parties(saved_party)
        ]
        if is_roster
        else None
    )
    current_verdict = get_current_verdict(saved_party)
    return PrintableParty(
        party=saved_party.party,
        catalogue=saved_party.catalogue,
        photos=get_print_photos(saved_party.owner_id, saved_party.party, saved_party.catalogue),
        path=saved_party.get_absolute_url(),
        event=constraints.label if constraints and saved_party.is_for_event else "",
        verdict=saved_party.verdict,
        has_outdated_constraints=bool(constraints and constraints.is_outdated),
        event_date=saved_party.event_date,
        current_verdict_summary=current_verdict.summary if current_verdict else "",
        remarks=[*list_submission_remarks(saved_party), *list_edition_remarks(current_verdict)],
        roster_parties=picked_parties,
    )
