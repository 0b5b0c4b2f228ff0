"""Staff views across all entries: the dashboard, check-in, bulk removal and sheet comparison."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from builder.events.forms import ExpectedPlayersForm
from builder.events.models import Entry, Event
from builder.events.names import (
    MissingPlayer,
    find_missing_players,
    matches_name_search,
    normalize_player_name,
    sanitize_line,
)
from builder.events.permissions import can_view_main_lists, get_staff_viewer
from builder.events.selectors import (
    ROW_FILTERS,
    ROW_SORT_KEYS,
    EntryRow,
    filter_rows,
    list_entry_rows,
    list_names_without_entry,
)
from builder.events.services import attendance as attendance_services
from builder.events.services import rulings as ruling_services
from builder.events.services.events import charge_event_storage
from builder.events.services.upload_queue import get_queued_uploads
from builder.events.services.versions import lock_event
from builder.events.sheet_comparison import compare_printed_sheet
from builder.events.views.base import get_request_user, render_staff_page, require_event_staff
from builder.lists.exceptions import ParseError
from builder.lists.formats.code import write_code
from builder.lists.limits import MAX_FILE_BYTES, MAX_LINK
from builder.parties.links import scan_qr_code
from rules.checksum import compute_checksum
from rules.party import strip_private

_FILTER_FIELDS = ("show", "q", "faction", "order")

_MIN_OWNER_GROUP_SIZE = 3  # A browser with this many entries is listed as a group.

INVALID_CODE_MESSAGE = (
    "That is neither a checksum, such as 1-4KQ7-M2XD, nor the link in a sheet’s QR code."
)


@require_event_staff
@require_safe
def show_dashboard(request: HttpRequest, event: Event) -> HttpResponse:
    rows = list_entry_rows(get_staff_viewer(event, request.user), event)
    query = {name: request.GET.get(name, "") for name in _FILTER_FIELDS}
    query["show"] = query["show"] if query["show"] in ROW_FILTERS else "all"
    active_rows = filter_rows(rows, "all")
    return render_staff_page(
        request,
        event,
        "dashboard",
        query=query,
        rows=_filter_and_sort_rows(rows, query),
        has_entries=bool(rows),
        queued_count=get_queued_uploads(event).count(),
        can_scan=can_view_main_lists(get_staff_viewer(event, request.user), event),
        filters=[
            (name, label, len(filter_rows(rows, name))) for name, (label, _) in ROW_FILTERS.items()
        ],
        faction_labels=sorted(
            {row.visible_snapshot.faction_label for row in active_rows if row.visible_snapshot}
        ),
        sort_orders=list(ROW_SORT_KEYS),
        missing_players=_list_missing_players(event, rows),
        acceptable_lists=[
            row.main_list
            for row in active_rows
            if row.state == "waiting" and row.legal and not row.looks_like_party
        ],
        rounds=[_summarize_round(number, active_rows) for number in event.round_numbers],
        seated_count=sum(row.entry.has_seat for row in active_rows),
        list_count=sum(row.main_list is not None for row in active_rows),
    )


@require_event_staff
@require_POST
def accept_lists(request: HttpRequest, event: Event) -> HttpResponse:
    """Accept the legal versions whose ids are posted in `lists`, or else in `chosen`.

    `lists` is the pressed button's value, with ids separated by spaces, and `chosen` has the ticked
    checkboxes. Versions that are replaced or already ruled on are skipped. Redirect to the
    dashboard with the same query string, and a message with the counts.
    """
    version_ids = parse_ids(request.POST.get("lists", "").split() or request.POST.getlist("chosen"))
    accepted_count = ruling_services.accept_legal_versions(
        event, version_ids, get_request_user(request), timezone.now()
    )
    skipped_count = len(version_ids) - accepted_count
    message = f"Accepted {accepted_count} list{pluralize(accepted_count)}."
    if skipped_count:
        verb = pluralize(skipped_count, "is,are")
        message += (
            f" Left {skipped_count} that {verb} not legal, still to check, ruled on or replaced."
        )
    messages.info(request, message if version_ids else "Tick the lists to accept first.")
    return redirect(f"{event.get_absolute_url()}?{request.GET.urlencode()}".rstrip("?"))


@require_event_staff
def edit_expected_players(request: HttpRequest, event: Event) -> HttpResponse:
    form_data = request.POST if request.method == "POST" else None
    form = ExpectedPlayersForm(form_data, initial={"expected": event.expected})
    if form.is_valid():
        with transaction.atomic():
            event = lock_event(event)
            if not form.detect_conflict({"expected": event.expected}):
                charge_event_storage(event, form.cleaned_data["expected"])
                Event.objects.filter(pk=event.pk).update(expected=form.cleaned_data["expected"])
                return redirect("events:expected", event.key)
    rows = list_entry_rows(get_staff_viewer(event, request.user), event)
    expected_names = {normalize_player_name(name) for name in event.expected.splitlines()}
    unexpected_entries = [
        row.entry
        for row in filter_rows(rows, "all")
        if normalize_player_name(row.entry.player) not in expected_names
    ]
    missing = _list_missing_players(event, rows)
    return render_staff_page(
        request,
        event,
        "expected",
        form.status,
        form=form,
        missing_players=missing,
        unexpected_entries=unexpected_entries,
    )


@require_event_staff
@require_safe
def show_invitation(request: HttpRequest, event: Event) -> HttpResponse:
    return render_staff_page(request, event, "invite")


def parse_ids(values: Iterable[str]) -> set[int]:
    return {int(value) for value in values if value.isdecimal() and len(value) < 18}


def _filter_and_sort_rows(rows: list[EntryRow], query: dict[str, str]) -> list[EntryRow]:
    matching_rows = [
        row
        for row in filter_rows(rows, query["show"])
        if matches_name_search(row.entry.player, query["q"])
        and query["faction"] in ("", row.visible_snapshot and row.visible_snapshot.faction_label)
    ]
    return sorted(matching_rows, key=ROW_SORT_KEYS.get(query["order"], ROW_SORT_KEYS["player"]))


def _list_missing_players(event: Event, rows: list[EntryRow]) -> list[MissingPlayer]:
    active_rows = filter_rows(rows, "all")
    submitted_names = [row.entry.player for row in active_rows if row.main_list]
    missing = find_missing_players(event.expected.splitlines(), submitted_names)
    # Link to an existing entry that has no list, because a new walk-in would duplicate the name.
    keys_without_list = {
        normalize_player_name(row.entry.player): row.entry.key
        for row in active_rows
        if not row.main_list
    }
    return [
        replace(player, entry_key=keys_without_list.pop(normalize_player_name(player.name), ""))
        for player in missing
    ]


def _summarize_round(number: int, rows: list[EntryRow]) -> dict[str, int]:
    submissions = [row.rounds[number] for row in rows if number in row.rounds]
    return {
        "number": number,
        "submitted_count": len(submissions),
        "sealed_count": sum(not submission.shown for submission in submissions),
    }


@require_event_staff
def edit_attendance(request: HttpRequest, event: Event) -> HttpResponse:
    search_query = request.GET.get("q", "")
    if request.method == "POST":
        _apply_attendance_action(request, event)
        return redirect(
            reverse(
                "events:attendance",
                args=[event.key],
                query={"q": search_query} if search_query else None,
            )
        )
    rows = filter_rows(list_entry_rows(get_staff_viewer(event, request.user), event), "all")
    seated_entries = [row.entry for row in rows if row.entry.has_seat]
    matching_rows = [row for row in rows if matches_name_search(row.entry.player, search_query)]
    waitlisted_rows = sorted(
        (row for row in matching_rows if row.waitlist_position),
        key=lambda row: row.waitlist_position,
    )
    return render_staff_page(
        request,
        event,
        "attendance",
        search_query=search_query,
        seated_entries=seated_entries,
        absent_entries=[entry for entry in seated_entries if not entry.checked_in],
        checked_in_count=sum(entry.checked_in is not None for entry in seated_entries),
        is_checking_in=any(row.entry.checked_in for row in rows),
        groups=[
            ("Players", [row for row in matching_rows if row.entry.has_seat]),
            ("Waiting list", waitlisted_rows),
            ("Dropped", [row for row in matching_rows if row.entry.dropped]),
        ],
        names_without_entry=[
            name
            for name in list_names_without_entry(event, rows)
            if matches_name_search(name, search_query)
        ],
    )


def notify_promoted(request: HttpRequest, promoted_entries: Iterable[Entry]) -> None:
    if names := ", ".join(entry.player for entry in promoted_entries):
        messages.info(
            request, sanitize_line(f"Off the waiting list, with a place now: {names}.", 500)
        )


def notify_if_waitlisted(request: HttpRequest, entry: Entry) -> None:
    if position := attendance_services.get_waitlist_position(entry):
        message = f"The event is full, so {entry} is number {position} on the waiting list."
        messages.warning(request, message)


def _apply_attendance_action(request: HttpRequest, event: Event) -> None:
    """Apply the posted attendance button: its name is the action, and its value is the entry key.

    The actions are `check_in`, `check_out` (undo a check-in), `drop` (the player leaves the event),
    `bring_back` (undo a drop), `admit` (take the entry off the waiting list) and `check_in_all`,
    whose value has several keys. Only `check_in` also sets `Entry.link_verified`, the record that
    the real player holds the private link. An unknown single key raises Http404.
    """
    now = timezone.now()

    def get_posted_entry(button: str) -> Entry | None:
        key = sanitize_line(request.POST.get(button, ""))
        return get_object_or_404(event.entries, key=key) if key else None

    if keys := request.POST.get("check_in_all"):
        attendance_services.check_in_entries(event, sanitize_line(keys, len(keys)).split(), now)
    elif entry := get_posted_entry("check_in"):
        attendance_services.check_in_and_verify_link(entry, now)
    elif entry := get_posted_entry("check_out"):
        attendance_services.undo_check_in(entry)
    elif entry := get_posted_entry("drop"):
        messages.success(request, f"Dropped {entry}. Their lists and results stay.")
        notify_promoted(request, attendance_services.drop_entry(entry, now))
    elif entry := get_posted_entry("bring_back"):
        attendance_services.update_entry(entry, dropped=None)
        notify_if_waitlisted(request, entry)
    elif entry := get_posted_entry("admit"):
        attendance_services.admit_entry(entry)
        messages.success(request, f"{entry} has a place.")


class _RemovalForm(forms.Form):
    removed = forms.DateTimeField()


@require_event_staff
def handle_bulk_removal(request: HttpRequest, event: Event) -> HttpResponse:
    if request.method == "POST":
        return redirect(
            reverse("events:remove", args=[event.key], query=_apply_removal_action(request, event))
        )
    search_query, removed_at = request.GET.get("q", ""), _parse_removal_time(request.GET)
    entries = list(event.entries.filter(removed=None, withdrawn=None).order_by("-created", "-pk"))
    return render_staff_page(
        request,
        event,
        "remove",
        search_query=search_query,
        entries=[entry for entry in entries if matches_name_search(entry.player, search_query)],
        entry_groups=_group_entries_by_owner(entries),
        removed_at=removed_at,
        removed_count=event.entries.filter(removed=removed_at).count() if removed_at else 0,
    )


def _apply_removal_action(request: HttpRequest, event: Event) -> dict[str, str] | None:
    """Remove the entries whose keys are posted in `chosen`, or restore earlier removed ones.

    A posted `removed` time restores the entries removed at that time. After a removal, return
    `{"removed": time}` as the redirect's query, so that the page can offer to undo it. Otherwise
    return None.
    """
    if removed_at := _parse_removal_time(request.POST):
        entries = attendance_services.restore_entries(event, removed_at)
        message = f"Brought back {len(entries)} entr{pluralize(len(entries), 'y,ies')}."
        if waitlisted_count := sum(entry.waitlisted is not None for entry in entries):
            message += f" On the waiting list: {waitlisted_count}."
        messages.success(request, message)
        return None
    keys, now = " ".join(request.POST.getlist("chosen")), timezone.now()
    if not keys:
        messages.info(request, "Tick the entries to remove first.")
        return None
    notify_promoted(
        request,
        attendance_services.remove_entries(event, sanitize_line(keys, len(keys)).split(), now),
    )
    return {"removed": now.isoformat()}


def _parse_removal_time(fields: QueryDict) -> datetime | None:
    form = _RemovalForm(fields)
    return form.cleaned_data["removed"] if form.is_valid() else None


def _group_entries_by_owner(entries: list[Entry]) -> list[list[Entry]]:
    """Group `entries` by owner, and return the groups of `_MIN_OWNER_GROUP_SIZE` or more.

    The largest group comes first. Entries with no owner are omitted.
    """
    by_owner = defaultdict(list)
    for entry in entries:
        if entry.owner_id:
            by_owner[entry.owner_id].append(entry)
    groups = [group for group in by_owner.values() if len(group) >= _MIN_OWNER_GROUP_SIZE]
    return sorted(groups, key=len, reverse=True)


@require_event_staff
@require_safe
def show_sheet_comparison(request: HttpRequest, event: Event) -> HttpResponse:
    """Render the page on which staff check a player's printed list against the submitted ones.

    `?code=` identifies the printed list by its checksum, or by the code or link in its QR code; an
    invalid value gives status 400. The optional `?entry=` is the key of the only entry to compare
    with. A blind organiser gets 403 before the reveal, and afterwards no result that could disclose
    a round's sealed party.
    """
    viewer = get_staff_viewer(event, request.user)
    if not can_view_main_lists(viewer, event):
        return render_staff_page(request, event, "compare", 403, is_sealed=True)
    code_text = request.GET.get("code", "").strip()
    rows = list_entry_rows(viewer, event)
    entries = [row.entry for row in filter_rows(rows, "all") if row.main_list]
    entry = next((entry for entry in entries if entry.key == request.GET.get("entry")), None)
    context = {"code_text": code_text, "entries": entries, "selected_entry": entry}
    if not code_text:
        return render_staff_page(request, event, "compare", **context)
    try:
        comparison = compare_printed_sheet(viewer, event, code_text, entry)
    except ParseError as error:
        error_message = str(error) if len(code_text) > 20 else INVALID_CODE_MESSAGE
        return render_staff_page(
            request, event, "compare", 400, code_error=error_message, **context
        )
    return render_staff_page(request, event, "compare", comparison=comparison, **context)


@require_event_staff
@require_POST
def scan_sheet(request: HttpRequest, event: Event) -> HttpResponse:
    """Read the QR code in the posted photo `file`, and redirect to the entry that it belongs to.

    If the sheet fits no entry or several, redirect to the page of `show_sheet_comparison`.
    """
    viewer, file = get_staff_viewer(event, request.user), request.FILES.get("file")
    if file is None or not can_view_main_lists(viewer, event):
        return redirect("events:compare", event.key)
    try:
        party = strip_private(scan_qr_code(file.read(MAX_FILE_BYTES + 1)).party)
    except ParseError as error:
        messages.error(request, str(error))
        return redirect("events:compare", event.key)
    code = write_code(party)
    query = {"code": code if len(code) <= MAX_LINK else compute_checksum(party)}
    results = compare_printed_sheet(viewer, event, query["code"]).results
    if len(results) == 1 and not results[0].is_guess:
        return redirect(
            reverse("events:entry", args=[event.key, results[0].entry.key], query=query)
        )
    return redirect(reverse("events:compare", args=[event.key], query=query))
