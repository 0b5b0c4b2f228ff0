"""Views that create and configure an event: settings, judges, the reveal and the table plan."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from builder.accounts.guests import build_owner_filter
from builder.catalogue.cache import get_catalogue
from builder.catalogue.dice import roll_set_up
from builder.catalogue.shortcuts import lock_edition_or_404
from builder.events.conflicts import StaleSettingsError, parse_digests
from builder.events.forms import AddJudgeForm, EventForm, TablePlanForm
from builder.events.models import Entry, Event
from builder.events.models.event import new_token
from builder.events.names import normalize_player_name, sanitize_line
from builder.events.permissions import get_staff_viewer, list_managed_events
from builder.events.rounds.selectors import get_event_results
from builder.events.selectors import get_plan_editions, list_entry_rows, list_table_cards
from builder.events.services import events as event_services
from builder.events.services.versions import lock_event
from builder.events.views.base import (
    get_request_user,
    mark_private,
    render_staff_page,
    require_event_staff,
    require_organiser,
)
from builder.printing.cache import evict_personal_pdfs
from builder.printing.options import get_card_options, set_options_cookie
from builder.printing.pdf import build_pdf_response, render_template_pdf
from builder.transactions import delete_in_batches

# Limited, so that a large event's sheets are rendered in several short requests.
TABLES_PER_PDF = 16


@mark_private
@require_safe
def show_event_list(request: HttpRequest) -> HttpResponse:
    entries = Entry.objects.filter(build_owner_filter(request)).select_related("event")
    context = {
        "events": list_managed_events(request.user),
        "entries": entries.order_by("-event__date"),
    }
    return render(request, "events/list.html", context)


@mark_private
@login_required
def add_event(request: HttpRequest) -> HttpResponse:
    form = EventForm(request.POST or None, initial={"edition": request.GET.get("edition")})
    if form.is_valid():
        _warn_if_past(request, form.cleaned_data["deadline"])
        return redirect(event_services.create_event(get_request_user(request), form.cleaned_data))
    context = {"form": form, "catalogue": form.catalogue}
    return render(request, "events/new.html", context, status=400 if form.errors else 200)


@require_organiser
def edit_event_settings(request: HttpRequest, event: Event) -> HttpResponse:
    form = _build_settings_form(request, event, bound=request.method == "POST")
    if not form.is_valid():
        return _render_settings_page(request, event, form, AddJudgeForm())
    try:
        changed_count = event_services.update_event_settings(
            event, form.cleaned_data, parse_digests(request.POST), timezone.now()
        )
    except StaleSettingsError as error:
        return _render_settings_conflict(request, event, form, error)
    message_suffix = (
        f" {changed_count} list{pluralize(changed_count, ' has,s have')} other errors now."
        if changed_count
        else ""
    )
    messages.success(request, f"Settings saved.{message_suffix}")
    if {"deadline", "time_zone"} & set(form.changed_data):
        _warn_if_past(request, form.cleaned_data["deadline"])
    return redirect(event)


@require_organiser
@require_POST
def edit_judges(request: HttpRequest, event: Event) -> HttpResponse:
    if "remove" in request.POST:
        event_services.remove_judge(event, request.POST["remove"])
        _warn_of_used_links(request, event, request.POST["remove"])
        query = {"removed": request.POST["remove"][:150]}
        return redirect(reverse("events:settings", args=[event.key], query=query, fragment="undo"))
    form = AddJudgeForm(request.POST)
    if form.is_valid() and form.cleaned_data["judge"] == request.user:
        form.add_error("judge", "You are the organiser already.")
    if form.errors:
        return _render_settings_page(
            request, event, _build_settings_form(request, event, bound=False), form
        )
    event.judges.add(form.cleaned_data["judge"])
    messages.success(request, f"{form.cleaned_data['judge']} now finds this event under Events.")
    return redirect("events:settings", event.key)


@require_organiser
@require_POST
def rotate_invitation(request: HttpRequest, event: Event) -> HttpResponse:
    Event.objects.filter(pk=event.pk).update(invitation=new_token())
    messages.success(
        request, "The old link and poster no longer work. Players’ private links still do."
    )
    return redirect("events:invite", event.key)


@require_organiser
def confirm_event_reveal(request: HttpRequest, event: Event) -> HttpResponse:
    if request.method == "POST":
        event_services.reveal_event(event, timezone.now())
    elif not event.revealed:
        return render_reveal_page(request, event)
    return redirect("events:public", event.key)


def render_reveal_page(request: HttpRequest, event: Event, **context: object) -> HttpResponse:
    """Render the page that asks the organiser to confirm making the event's lists public.

    Of the entries that may still submit late (`reopened`), it lists those that keep that right
    because a judge returned their list, and those that lose it.
    """
    returned_entries = event_services.list_returned_entries(event).order_by("player")
    closing_entries = event.entries.filter(reopened=True, removed=None).exclude(
        pk__in=returned_entries
    )
    return render_staff_page(
        request,
        event,
        "reveal",
        returned_entries=returned_entries,
        closing_entries=closing_entries.order_by("player"),
        **context,
    )


@require_organiser
@require_http_methods(["GET", "HEAD", "POST"])
def confirm_round_reveal(request: HttpRequest, event: Event, number: int) -> HttpResponse:
    if number not in event.round_numbers:
        raise Http404
    if request.method != "POST":
        rows = list_entry_rows(get_staff_viewer(event, request.user), event)
        round_parties = [row.rounds[number] for row in rows if number in row.rounds]
        context = {
            "number": number,
            "sealed_count": sum(not party.shown for party in round_parties),
            "missing_count": sum(row.entry.has_seat and number not in row.rounds for row in rows),
            "return_path": event.get_absolute_url(),
        }
        return render_staff_page(request, event, "reveal_round", **context)
    revealed_count = event_services.reveal_round(event, number)
    messages.success(
        request,
        f"Round {number}: {revealed_count} more part{pluralize(revealed_count, 'y,ies')} revealed.",
    )
    return redirect(event)


@require_organiser
@require_POST
def delete_event(request: HttpRequest, event: Event) -> HttpResponse:
    if normalize_player_name(request.POST.get("confirm", "")) != normalize_player_name(event.name):
        messages.error(request, "Nothing was deleted. Type the event’s name to delete it.")
        return redirect("events:settings", event.key)
    delete_in_batches(Event.objects.filter(pk=event.pk))
    evict_personal_pdfs()
    messages.success(request, f"Deleted {event.name}.")
    return redirect("events:list")


def _warn_of_used_links(request: HttpRequest, event: Event, username: str) -> None:
    """Add a message naming the entries whose one-time link from judge `username` was redeemed.

    Call it after `remove_judge`, which deletes that judge's unused links. The removed judge may
    still have access to the named entries: the site cannot distinguish a player from a judge who
    opens the link in another browser. No message is added if there are no such entries.
    """
    entries = event.entries.filter(single_use_link__issuer__username=sanitize_line(username))
    if players := ", ".join(entries.values_list("player", flat=True)):
        message = (
            f"Links from this judge were used for: {sanitize_line(players, 400)}. "
            "If a player does not have theirs, issue another."
        )
        messages.info(request, message)


def _warn_if_past(request: HttpRequest, deadline: datetime) -> None:
    if deadline < timezone.now():
        messages.warning(
            request,
            "That deadline has passed, so players cannot sign up or hand in. "
            "If you did not mean that, move it in the settings.",
        )


def _build_settings_form(
    request: HttpRequest, event: Event, *, bound: bool, edits: Mapping[str, Any] | None = None
) -> EventForm:
    """Return the settings form. Its initial values are those of `event`, overridden by `edits`."""
    stored_values = {name: getattr(event, name) for name in EventForm.base_fields}
    initial = stored_values.copy()
    initial["blind"] = event.blind and event.organiser_id is not None
    initial["edition"] = request.GET.get("edition", event.edition)
    initial |= edits or {}
    local_deadline = initial["deadline"].astimezone(ZoneInfo(initial["time_zone"]))
    initial["deadline"] = local_deadline.replace(tzinfo=None)
    return EventForm(
        request.POST if bound else None,
        initial=initial,
        stored_values=stored_values,
        locked_fields=event_services.get_locked_settings(event),
        min_rounds=max(
            event_services.get_last_submitted_round(event) or 1, get_event_results(event).last_round
        ),
    )


def _render_settings_conflict(
    request: HttpRequest, event: Event, posted_form: EventForm, error: StaleSettingsError
) -> HttpResponse:
    """Render the newest settings of `event`, overridden by those that the user edited."""
    event.refresh_from_db()
    edits = posted_form.edited_values
    for name in event_services.get_locked_settings(event):
        edits.pop(name, None)
    form = _build_settings_form(request, event, bound=False, edits=edits)
    form.conflict = error
    return _render_settings_page(request, event, form, AddJudgeForm())


def _render_settings_page(
    request: HttpRequest, event: Event, form: EventForm, judge_form: AddJudgeForm
) -> HttpResponse:
    return render_staff_page(
        request,
        event,
        "settings",
        400 if judge_form.errors else form.status,
        form=form,
        judge_form=judge_form,
        has_lists=event_services.get_last_submitted_round(event) is not None,
    )


@require_event_staff
@require_http_methods(["GET", "HEAD", "POST"])
def edit_table_plan(request: HttpRequest, event: Event) -> HttpResponse:
    form = TablePlanForm(request.POST if request.method == "POST" else None, event.tables)
    if form.is_valid():
        with transaction.atomic():
            event = lock_event(event)
            if not form.detect_conflict(TablePlanForm(None, event.tables).stored_values):
                _save_table_plan(event, form.plan)
                messages.success(request, "Saved the tables.")
                return redirect("events:tables", event.key)
    tables = _list_planned_tables(event.tables)
    batches = (
        tables[start : start + TABLES_PER_PDF] for start in range(0, len(tables), TABLES_PER_PDF)
    )
    context = {
        "event": event,
        "catalogue": get_catalogue(event.edition),
        "form": form,
        "tables": tables,
        "batches": [(batch[0]["number"], batch[-1]["number"]) for batch in batches],
    }
    return render(request, "events/tables.html", context, status=form.status)


def _save_table_plan(event: Event, plan: dict[str, Any]) -> None:
    event_services.charge_event_storage(event, plan)
    for edition in sorted(get_plan_editions(plan)):
        lock_edition_or_404(edition)
    Event.objects.filter(pk=event.pk).update(tables=plan)


@require_event_staff
@require_safe
def download_table_sheets(request: HttpRequest, event: Event) -> HttpResponse:
    tables = _list_planned_tables(event.tables)
    numbers = [str(table["number"]) for table in tables]
    first_number = request.GET.get("from") or next(iter(numbers), "")
    if first_number not in numbers:
        raise Http404("That table has no field card.")
    context = {
        "event": event,
        "edition": get_catalogue(event.edition).edition,
        "seed": event.tables["seed"],
        "tables": tables[numbers.index(first_number) :][:TABLES_PER_PDF],
        "paper": get_card_options(request).paper,
    }
    pdf = render_template_pdf("events/paper/tables.html", context)
    response = build_pdf_response(pdf, f"{event.name} tables from {first_number}")
    return set_options_cookie(request, response)


def _list_planned_tables(plan: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return `{"number": ..., "cards": ...}` for each table that has a field card.

    `plan` is a value of `Event.tables`. `cards` pairs each card with the dice rolled for its
    set-up, which are determined by the plan's seed and the table number.
    """
    return [
        {
            "number": number,
            "cards": [
                (card_option, roll_set_up(card_option.card, plan["seed"], number))
                for card_option in cards
            ],
        }
        for number in range(1, plan.get("count", 0) + 1)
        if (cards := list_table_cards(plan, number))
    ]
