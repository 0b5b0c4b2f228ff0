"""The public pages of an event's lists, after the reveal."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from builder.events.models import Event
from builder.events.permissions import Viewer
from builder.events.rounds.selectors import get_event_results
from builder.events.selectors import (
    build_faction_chart,
    build_profile_chart,
    build_upgrade_chart,
    filter_rows,
    get_entry_history,
    list_entry_rows,
)
from builder.events.views.base import render_event_page


@never_cache
@require_safe
def show_public_lists(request: HttpRequest, key: str) -> HttpResponse:
    event = get_object_or_404(Event, key=key)
    has_games = bool(get_event_results(event).games)
    if not event.revealed:
        return render_event_page(request, event, "unrevealed", has_games=has_games)
    active_rows = filter_rows(list_entry_rows(Viewer.PUBLIC, event, with_outlines=True), "all")
    rows = [row for row in active_rows if row.main_list and not row.entry.waitlisted]
    parties = [row.main_list.party for row in rows if row.main_list and row.main_list.is_visible]
    catalogue = event.catalogue
    charts = [
        ("Factions", build_faction_chart(parties, catalogue)),
        ("Most-taken profiles", build_profile_chart(parties, catalogue)),
        ("Most-taken upgrades", build_upgrade_chart(parties, catalogue)),
    ]
    return render_event_page(
        request, event, "public", rows=rows, charts=charts, has_games=has_games
    )


@never_cache
@require_safe
def show_public_entry(request: HttpRequest, key: str, entry: str) -> HttpResponse:
    event = get_object_or_404(Event.objects.exclude(revealed=None), key=key)
    public_entry = get_object_or_404(
        event.entries, key=entry, withdrawn=None, removed=None, waitlisted=None
    )
    history = get_entry_history(Viewer.PUBLIC, public_entry)
    if history.main_list is None:
        raise Http404
    return render_event_page(request, event, "public_entry", entry=public_entry, history=history)
