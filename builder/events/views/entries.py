"""Staff views that create entries, and review one entry."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from builder.events.constraints import get_version_constraints
from builder.events.forms import (
    ListInputForm,
    RenameEntryForm,
    ReplacementForm,
    RulingForm,
    VersionNumberForm,
    WalkInForm,
)
from builder.events.models import Entry, Event, SingleUseLink
from builder.events.names import normalize_player_name, sanitize_line
from builder.events.permissions import can_view_main_lists, get_staff_viewer
from builder.events.selectors import filter_rows, get_entry_history, list_entry_rows
from builder.events.services import attendance as attendance_services
from builder.events.services import events as event_services
from builder.events.services import rulings as ruling_services
from builder.events.services import submissions as submission_services
from builder.events.services.versions import EventActionError
from builder.events.sheet_comparison import compare_printed_sheet
from builder.events.views.base import (
    check_form,
    get_request_user,
    reject_unseen_prompts,
    render_event_page,
    render_staff_page,
    require_event_staff,
    require_organiser,
)
from builder.events.views.dashboard import notify_if_waitlisted, notify_promoted
from builder.events.visibility import (
    VisibleSubmission,
    get_visible_submission,
    list_entry_submissions,
)
from builder.guards.middleware import get_arrival_time
from builder.lists.exceptions import ParseError
from builder.reviews.presenters import ReviewPresenter
from builder.reviews.prompts import resolve_prompts
from builder.reviews.services import delete_review, store_review
from builder.reviews.types import ListReview


@require_event_staff
@require_safe
def show_entry(request: HttpRequest, event: Event, entry: Entry) -> HttpResponse:
    """Show `entry`, below its comparison with the printed sheet whose `?code=` is given."""
    context: dict[str, Any] = {}
    viewer = get_staff_viewer(event, request.user)
    if (code_text := request.GET.get("code")) and can_view_main_lists(viewer, event):
        with suppress(ParseError):
            context["comparison"] = compare_printed_sheet(viewer, event, code_text, entry)
    return _render_entry_page(request, entry, **context)


@require_event_staff
@require_POST
def submit_ruling(request: HttpRequest, event: Event, entry: Entry) -> HttpResponse:
    form = RulingForm(request.POST)
    try:
        check_form(form)
        ruling_services.apply_ruling(
            entry, **form.cleaned_data, staff_user=get_request_user(request), now=timezone.now()
        )
    except EventActionError as error:
        return _render_entry_page(request, entry, 400, error_message=error, post_data=request.POST)
    messages.success(request, f"{form.cleaned_data['ruling'].title()} the list of {entry}.")
    return redirect(entry)


@require_event_staff
@require_http_methods(["GET", "HEAD", "POST"])
def confirm_entry_list(request: HttpRequest, event: Event, entry: Entry) -> HttpResponse:
    """Show the version `number` of `entry` beside its original. A POST stores the answers."""
    viewer = get_staff_viewer(event, request.user)
    form = VersionNumberForm(request.POST if request.method == "POST" else request.GET)
    number = form.cleaned_data["number"] if form.is_valid() else 1
    submission = next(
        (s for s in list_entry_submissions(viewer, entry) if s.number == number), None
    )
    if submission is None:
        raise Http404
    if not submission.is_visible:
        error_message = ruling_services.make_sealed_list_error()
        return _render_entry_page(request, entry, 400, error_message=error_message)
    if request.method != "POST" or "update" in request.GET:
        return _render_confirm_page(request, submission)
    constraints = get_version_constraints(submission.version)
    resolution = resolve_prompts(
        submission.review.party, event.catalogue, constraints, request.POST
    )
    try:
        reject_unseen_prompts(resolution)
        ruling_services.amend_list(entry, number, resolution.party, timezone.now(), viewer)
    except EventActionError as error:
        return _render_confirm_page(request, submission, 409, error)
    if resolution.summaries:
        messages.success(request, sanitize_line(" · ".join(map(str, resolution.summaries)), 500))
    return redirect(entry)


def _render_confirm_page(
    request: HttpRequest,
    submission: VisibleSubmission,
    status: int = 200,
    error: EventActionError | None = None,
) -> HttpResponse:
    entry = submission.entry
    screen = ReviewPresenter(
        request,
        submission.review,
        get_version_constraints(submission.version),
        reverse("events:confirm", args=[entry.event.key, entry.key]),
        {"number": submission.number},
    )
    context = {"entry": entry, "submission": submission, "screen": screen, "error_message": error}
    return render_staff_page(request, entry.event, "confirm", status, **context)


@require_event_staff
@require_POST
def undo_confirmation(request: HttpRequest, event: Event, entry: Entry) -> HttpResponse:
    form, viewer = VersionNumberForm(request.POST), get_staff_viewer(event, request.user)
    try:
        check_form(form)
        ruling_services.undo_answer(entry, form.cleaned_data["number"], timezone.now(), viewer)
    except EventActionError as error:
        return _render_entry_page(request, entry, 400, error_message=error)
    return redirect(entry)


@require_event_staff
@require_POST
def apply_entry_action(request: HttpRequest, event: Event, entry: Entry) -> HttpResponse:
    action = request.POST.get("action", "")
    field_updates: dict[str, tuple[dict[str, object], str]] = {
        "reopen": ({"reopened": True}, "Reopened: the player may hand in one more list."),
        "close": ({"reopened": False}, "The deadline holds for this player again."),
        "remove": ({"removed": timezone.now()}, "Removed. It can be restored from this page."),
        "restore": ({"removed": None, "withdrawn": None}, "Restored."),
    }
    if action in field_updates:
        fields, message = field_updates[action]
        notify_promoted(request, attendance_services.update_entry(entry, **fields))
        if action == "restore":
            notify_if_waitlisted(request, entry)
    elif action in ("issue", "reissue"):
        if action == "reissue":
            submission_services.revoke_links(entry)
            messages.success(request, "The old link no longer works. Give the player this one.")
        submission_services.issue_link(entry, get_request_user(request))
        return redirect(f"{entry.get_absolute_url()}#link")
    elif action == "rename":
        form = RenameEntryForm(request.POST)
        if not form.is_valid():
            return _render_entry_page(request, entry, 400, rename_form=form)
        ruling_services.rename_entry(entry, form.cleaned_data["player"])
        message = "Renamed."
    else:
        return _render_entry_page(request, entry, 400, error_message="The desk has no such action.")
    messages.success(request, message)
    return redirect(entry)


@require_organiser
@require_http_methods(["GET", "HEAD", "POST"])
def reveal_party_as_organiser(
    request: HttpRequest, event: Event, entry: Entry, number: int
) -> HttpResponse:
    return reveal_round_party(request, entry, number, entry.get_absolute_url())


def reveal_round_party(
    request: HttpRequest, entry: Entry, number: int, return_path: str
) -> HttpResponse:
    """Ask for confirmation on GET. On POST, reveal the party of `entry` for round `number`.

    The POST sets `Version.shown` and redirects to `return_path`. Raise Http404 if the event takes
    no party for that round. The caller checks permissions.
    """
    if number not in entry.event.round_numbers:
        raise Http404
    if request.method != "POST":
        return render_event_page(
            request,
            entry.event,
            "reveal_round",
            entry=entry,
            number=number,
            return_path=return_path,
        )
    event_services.reveal_entry_party(entry, number)
    return redirect(return_path)


@require_event_staff
@require_POST
def replace_entry_list(request: HttpRequest, event: Event, entry: Entry) -> HttpResponse:
    rounds = {str(number): number for number in event.round_numbers}
    number = rounds.get(request.POST.get("round", ""), 0)
    # The parser takes the roster's faction as its default, so the result could disclose it.
    roster = get_visible_submission(get_staff_viewer(event, request.user), entry)
    roster_version = roster.version if roster and roster.is_visible else None
    constraints = event.build_constraints(number, roster_version)
    now = get_arrival_time(request)
    form = ReplacementForm(request.POST, request.FILES, constraints=constraints)
    if form.is_valid():
        review, nonce, replaces = (
            form.cleaned_data[name] for name in ("review", "nonce", "replaces")
        )
        try:
            ruling_services.add_staff_version(
                entry, number, review.party, now, nonce, replaces, review
            )
        except ruling_services.UnconfirmedReplacementError as unconfirmed_error:
            # A browser does not refill a file input, so the list is stored for the next request.
            return _render_entry_page(
                request,
                entry,
                409,
                stored_review=store_review(review),
                selected_round=number,
                unconfirmed_error=unconfirmed_error,
            )
        except EventActionError as error:
            form.add_error(None, str(error))
        else:
            delete_review(form.cleaned_data["stored_review"])
            return _redirect_to_entered_list(request, entry, number)
    return _render_entry_page(request, entry, 400, list_form=form, selected_round=number)


@require_event_staff
def add_walk_in(request: HttpRequest, event: Event) -> HttpResponse:
    if request.method != "POST":
        form = WalkInForm(
            constraints=event.build_constraints(), initial={"player": request.GET.get("player", "")}
        )
        return render_staff_page(request, event, "walk_in", form=form)
    form = WalkInForm(request.POST, request.FILES, constraints=event.build_constraints())
    if form.is_valid():
        player, review, nonce = (form.cleaned_data[name] for name in ("player", "review", "nonce"))
        try:
            return enter_walk_in(request, event, player, review, nonce)
        except EventActionError as error:
            form.add_error(None, str(error))
    return render_staff_page(request, event, "walk_in", 400, form=form)


def enter_walk_in(
    request: HttpRequest, event: Event, player: str, review: ListReview | None, nonce: str
) -> HttpResponse:
    """Create an entry that staff make for `player`, and redirect to its staff page.

    `review` has its list, if any, and a repeated request with the same `nonce` reuses the entry.
    Unless its private link is already verified, a one-time link is issued, with which the player
    becomes the entry's owner. Raise EventActionError if a limit on entries or list size is
    exceeded.
    """
    party, now = review.party if review else None, get_arrival_time(request)
    entry = ruling_services.create_walk_in_entry(event, player, party, now, nonce, review)
    if entry.link_verified is None:
        submission_services.issue_link(entry, get_request_user(request))
    return _redirect_to_entered_list(request, entry)


def _redirect_to_entered_list(
    request: HttpRequest, entry: Entry, round_number: int = 0
) -> HttpResponse:
    """Redirect to `entry`, or to the confirming screen if its list for `round_number` needs it."""
    messages.success(request, f"Entered for {entry}.")
    notify_if_waitlisted(request, entry)
    viewer = get_staff_viewer(entry.event, request.user)
    submission = get_visible_submission(viewer, entry, round_number)
    if submission and submission.is_visible and submission.prompt_count:
        path_arguments, query = [entry.event.key, entry.key], {"number": submission.number}
        return redirect(reverse("events:confirm", args=path_arguments, query=query))
    return redirect(entry)


def _render_entry_page(
    request: HttpRequest, entry: Entry, status: int = 200, **extra_context: Any
) -> HttpResponse:
    event, viewer = entry.event, get_staff_viewer(entry.event, request.user)
    rows = list_entry_rows(viewer, event)
    entry_index = [row.entry for row in rows].index(entry)
    other_rows = filter_rows(rows[entry_index + 1 :] + rows[:entry_index], "all")
    history = get_entry_history(viewer, entry)
    pending_rounds = (number for number, party in history.rounds if not party or party.is_returned)
    context = {
        "entry": entry,
        "history": history,
        "selected_round": next(pending_rounds, 0) if event.revealed and not entry.reopened else 0,
        "rename_form": RenameEntryForm(initial={"player": entry.player}),
        "list_form": ListInputForm(constraints=event.build_constraints()),
        "same_name_entries": [
            row.entry
            for row in other_rows
            if normalize_player_name(row.entry.player) == normalize_player_name(entry.player)
        ],
        "next_entry": next((row.entry for row in other_rows if row.state == "waiting"), None),
        "single_use_link": SingleUseLink.objects.filter(entry=entry).first(),
    }
    return render_staff_page(request, event, "entry", status, **context | extra_context)
