"""The Rounds tab: pairings, the clock, scoring, results, printouts and the public display."""

from dataclasses import asdict

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from builder.events.models import Entry, Event
from builder.events.names import make_sort_key
from builder.events.rounds.forms import ResultForm, RoundForm, ScoringForm
from builder.events.rounds.models import Round, Tournament
from builder.events.rounds.presenters import RoundSummary, build_round_summary
from builder.events.rounds.selectors import compute_game_vp, get_published_games, get_scoring
from builder.events.rounds.services import pairings as pairing_services
from builder.events.rounds.services.results import decide_result
from builder.events.services.attendance import list_entries_to_pair, list_seated_entries
from builder.events.services.events import reveal_event
from builder.events.services.versions import EventActionError, lock_event
from builder.events.views.base import (
    get_request_user,
    render_event_page,
    render_staff_page,
    require_event_staff,
    require_organiser,
)
from builder.events.views.settings import render_reveal_page
from builder.guards.errors import flash_rejection
from builder.printing.options import get_card_options, set_options_cookie
from builder.printing.pdf import build_pdf_response, render_template_pdf
from builder.site_address import get_shareable_site_url
from rules.tournament.standings import Scoring


@require_event_staff
@require_safe
def show_round(request: HttpRequest, event: Event, number: int | None = None) -> HttpResponse:
    paired_rounds = event.paired_rounds.order_by("number")
    round_ = paired_rounds.last() if number is None else paired_rounds.filter(number=number).first()
    if round_:
        return _render_round_page(request, round_)
    if number is not None:  # The draft was discarded.
        return redirect("rounds:latest", event.key)
    player_count, scoring = len(list_entries_to_pair(event)), get_scoring(event)
    return render_staff_page(
        request, event, "rounds/unpaired.html", player_count=player_count, scoring=scoring
    )


@require_organiser
@require_POST
def create_round_draft(request: HttpRequest, event: Event, number: int) -> HttpResponse:
    with flash_rejection(request):
        pairing_services.pair_round(event, number)
    return redirect("rounds:latest", event.key)


@require_organiser
@require_POST
def adjust_round(request: HttpRequest, event: Event, number: int) -> HttpResponse:
    stamp = request.POST.get("stamp", "")
    with flash_rejection(request):
        round_ = _get_round(event, number)
        match request.POST.get("action"):
            case "swap":
                entries = (
                    _get_posted_entry(request, event, "player"),
                    _get_posted_entry(request, event, "other"),
                )
                pairing_services.swap_entries(round_, stamp, *entries)
            case "add":
                pairing_services.add_late_player(
                    round_, stamp, _get_posted_entry(request, event, "player")
                )
            case "leave-out":
                pairing_services.remove_from_draft(
                    round_, stamp, _get_posted_entry(request, event, "player")
                )
            case "again":
                pairing_services.recompute_pairings(round_, stamp)
            case "discard":
                pairing_services.discard_draft(round_, stamp)
            case "take-back":
                pairing_services.revert_to_draft(round_, stamp)
    return redirect("rounds:latest", event.key)


@require_organiser
@require_POST
def save_round(request: HttpRequest, event: Event, number: int) -> HttpResponse:
    """Save the round's Quest and duration, publish it if `publish` is posted, and redirect.

    `publish=and-reveal` does not publish: it redirects to the page that confirms publishing and
    revealing the lists together. The settings stay saved even if publishing is rejected.
    """
    form = RoundForm(event, request.POST)
    with flash_rejection(request):
        round_ = _get_round(event, number)
        if not form.is_valid():
            return _render_round_page(request, round_, form)
        is_publishing, stamp = "publish" in request.POST, request.POST.get("stamp", "")
        # Saved even if publishing is then rejected.
        if not (is_publishing and round_.published):
            pairing_services.update_round_settings(round_, **form.cleaned_data)
        if request.POST.get("publish") == "and-reveal":
            path = reverse("rounds:reveal", args=[event.key, number], query={"stamp": stamp})
            return redirect(path)
        if is_publishing:
            pairing_services.publish_round(round_, stamp, timezone.now())
        else:
            messages.success(request, "The Quest and the clock are saved.")
    return redirect("rounds:round", event.key, number)


@require_organiser
@require_http_methods(["GET", "HEAD", "POST"])
def reveal_lists_and_publish_round(request: HttpRequest, event: Event, number: int) -> HttpResponse:
    with flash_rejection(request):
        round_ = _get_round(event, number)
        if request.method == "POST":
            with transaction.atomic():
                pairing_services.publish_round(
                    round_, request.POST.get("stamp", ""), timezone.now()
                )
                reveal_event(event, timezone.now())
        elif not (event.revealed and round_.published):
            stamp = request.GET.get("stamp", "")
            return render_reveal_page(request, event, round=round_, stamp=stamp)
    return redirect("rounds:round", event.key, number)


@require_event_staff
@require_POST
def update_clock(request: HttpRequest, event: Event, number: int) -> HttpResponse:
    with flash_rejection(request):
        if "reset" in request.POST:
            pairing_services.reset_clock(_get_round(event, number))
        else:
            pairing_services.start_clock(_get_round(event, number), timezone.now())
    return redirect("rounds:round", event.key, number)


@require_organiser
@require_http_methods(["GET", "HEAD", "POST"])
def edit_scoring(request: HttpRequest, event: Event) -> HttpResponse:
    posted_data = request.POST if request.method == "POST" else None
    form = ScoringForm(posted_data, initial=asdict(get_scoring(event)))
    if form.is_valid():
        with transaction.atomic():
            if not form.detect_conflict(asdict(get_scoring(lock_event(event)))):
                pairing_services.set_scoring(event, Scoring(**form.cleaned_data))
                messages.success(request, "The scoring is saved.")
                return redirect("rounds:latest", event.key)
    seed = Tournament.objects.filter(event=event).values_list("seed", flat=True).first()
    return render_staff_page(
        request, event, "rounds/scoring.html", form.status, form=form, seed=seed
    )


def _render_round_page(
    request: HttpRequest, round_: Round, form: RoundForm | None = None
) -> HttpResponse:
    event = round_.event
    summary = build_round_summary(event, round_)
    paired_rounds = list(event.paired_rounds.order_by("number"))
    is_latest = round_ == paired_rounds[-1]
    eligible_entries = set(list_entries_to_pair(event))
    paired_entries = set(summary.paired_entries)
    can_add_player = is_latest and pairing_services.can_add_player(round_)
    unpaired_entries = eligible_entries - paired_entries if can_add_player else set()
    return render_staff_page(
        request,
        event,
        "rounds/round.html" if round_.published else "rounds/draft.html",
        400 if form else 200,
        summary=summary,
        round=round_,
        scoring=summary.scoring,
        paired_rounds=paired_rounds,
        next_number=round_.number + 1 if is_latest and round_.number < event.rounds else None,
        form=form or RoundForm(event, initial={"quest": round_.quest, "minutes": round_.minutes}),
        selectable_entries=_sort_entries_by_name(eligible_entries | paired_entries),
        unpaired_entries=_sort_entries_by_name(unpaired_entries),
        absent_entries=_sort_entries_by_name(
            set(list_seated_entries(event)) - eligible_entries - paired_entries
        ),
        ineligible_entries=_sort_entries_by_name(paired_entries - eligible_entries),
        can_revert_to_draft=pairing_services.can_revert_to_draft(round_),
        reported_game_ids=set(round_.games.exclude(reports=None).values_list("pk", flat=True)),
    )


def _sort_entries_by_name(entries: set[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (make_sort_key(entry.player), entry.pk))


def _get_round(event: Event, number: int) -> Round:
    round_ = event.paired_rounds.filter(number=number).first()
    if round_ is None:
        raise EventActionError(pairing_services.STALE_PAIRINGS_MESSAGE, code="stale-pairings")
    return round_


def _get_posted_entry(request: HttpRequest, event: Event, field_name: str) -> Entry:
    # PostgreSQL rejects a NUL, even in a query parameter.
    entry = event.entries.filter(key=request.POST.get(field_name, "").replace("\0", " ")).first()
    if entry is None:
        raise EventActionError(_("Choose the players first."), code="no-player-chosen")
    return entry


@require_event_staff
@require_http_methods(["GET", "HEAD", "POST"])
def edit_game_result(request: HttpRequest, event: Event, game: int) -> HttpResponse:
    """Show a judge one game's reports, result and log, and save a posted result."""
    games = get_published_games(event)
    current_game = games.exclude(second=None).filter(pk=game).first()
    if current_game is None:
        messages.error(request, "That pairing was cancelled.")
        return redirect("rounds:latest", event.key)
    form = ResultForm(current_game, request.POST if request.method == "POST" else None)
    if form.is_valid():
        revision, note = form.cleaned_data["revision"], form.cleaned_data["note"]
        try:
            decide_result(
                current_game,
                form.outcome,
                revision,
                get_request_user(request),
                timezone.now(),
                note,
            )
        except EventActionError as error:
            # Redisplay the input beside the current result. Saving again overwrites that result.
            current_game = games.filter(pk=game).first() or current_game
            posted_values = request.POST.dict() | {"revision": current_game.revision}
            form = ResultForm(current_game, posted_values)
            form.add_error(None, str(error))
        else:
            round_url = reverse("rounds:round", args=[event.key, current_game.round.number])
            return redirect(f"{round_url}#table-{current_game.table}")
    return render_staff_page(
        request,
        event,
        "rounds/game.html",
        400 if form.errors else 200,
        game=current_game,
        form=form,
        vp=compute_game_vp(current_game, get_scoring(event)),
        log=current_game.log.select_related("entry", "judge").order_by("pk"),
        has_later_round=event.paired_rounds.filter(number__gt=current_game.round.number).exists(),
    )


@never_cache
@require_safe
def show_public_display(request: HttpRequest, key: str) -> HttpResponse:
    """Show anyone the pairings and standings for `?round=`, or else the latest published round.

    `key` is the event's key, and `?projector` selects the projector layout. The page has no data
    from any list.
    """
    event = get_object_or_404(Event, key=key)
    published_rounds = list(event.paired_rounds.exclude(published=None).order_by("number"))
    requested_rounds = [
        round_ for round_ in published_rounds if str(round_.number) == request.GET.get("round")
    ]
    summary = (
        build_round_summary(event, (requested_rounds or published_rounds)[-1])
        if published_rounds
        else None
    )
    is_projector = "projector" in request.GET
    return render_event_page(
        request,
        event,
        "rounds/public_display.html",
        summary=summary,
        paired_rounds=published_rounds,
        is_projector=is_projector,
    )


@require_event_staff
@require_safe
def download_pairings_pdf(request: HttpRequest, event: Event, number: int) -> HttpResponse:
    summary = _build_published_summary(event, number)
    seats = [
        (entry, row.game.table, row.game.get_opponent(entry))
        for row in summary.game_rows
        for entry in row.game.players
    ]
    seats.sort(key=lambda seat: make_sort_key(seat[0].player))
    return _build_printout_response(
        request, summary, "pairings", f"round {number} pairings", seats=seats
    )


@require_event_staff
@require_safe
def download_result_slips_pdf(request: HttpRequest, event: Event, number: int) -> HttpResponse:
    return _build_printout_response(
        request, _build_published_summary(event, number), "slips", f"round {number} result slips"
    )


@require_event_staff
@require_safe
def download_standings_pdf(request: HttpRequest, event: Event) -> HttpResponse:
    latest_round = event.paired_rounds.exclude(published=None).order_by("number").last()
    if latest_round is None:
        raise Http404
    return _build_printout_response(
        request, build_round_summary(event, latest_round), "standings", "standings"
    )


def _build_published_summary(event: Event, number: int) -> RoundSummary:
    rounds = event.paired_rounds.exclude(published=None)
    return build_round_summary(event, get_object_or_404(rounds, number=number))


def _build_printout_response(
    request: HttpRequest, summary: RoundSummary, template_name: str, title: str, **context: object
) -> HttpResponse:
    event = summary.round.event
    context |= {
        "event": event,
        "summary": summary,
        "paper": get_card_options(request).paper,
        "site": get_shareable_site_url(request),
    }
    with timezone.override(event.zone):
        pdf = render_template_pdf(f"rounds/paper/{template_name}.html", context)
    return set_options_cookie(request, build_pdf_response(pdf, f"{event.name} {title}"))
