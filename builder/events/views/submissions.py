"""Player views, reached by invitation or private link: sign-up, submission and the entry."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import wraps
from typing import Any

from django.contrib import messages
from django.db import IntegrityError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from builder.accounts.guests import build_owner_filter, get_or_create_owner
from builder.events.constraints import describe_overrides, is_probably_party
from builder.events.forms import (
    EventSignUpForm,
    ListInputForm,
    PlayerNameForm,
    PreviewedListForm,
    generate_nonce,
)
from builder.events.models import Entry, Event, SingleUseLink
from builder.events.names import sanitize_line
from builder.events.permissions import (
    Viewer,
    is_staff,
)
from builder.events.rounds.presenters import PlayerStatePresenter
from builder.events.saved_parties import get_link_token, save_submission_source
from builder.events.selectors import (
    MAX_LISTED_PARTIES,
    get_entry_history,
    partition_saved_parties,
)
from builder.events.services import attendance as attendance_services
from builder.events.services import submissions as submission_services
from builder.events.services.versions import EventActionError, get_entry_constraints
from builder.events.views.base import (
    View,
    format_form_errors,
    mark_private,
    reject_unseen_prompts,
    render_event_page,
    require_entry_token,
)
from builder.events.views.entries import enter_walk_in, reveal_round_party
from builder.events.views.exports import serve_version_pdf
from builder.events.visibility import (
    VisibleSubmission,
    get_visible_submission,
    list_current_submissions,
)
from builder.guards.errors import flash_rejection
from builder.guards.middleware import get_arrival_time
from builder.lists.exceptions import ParseError
from builder.lists.formats.document import write_compact_json
from builder.lists.types import ParseResult
from builder.parties.constraints import EventLink, NamedConstraints
from builder.parties.naming import assign_unique_name
from builder.parties.selectors import (
    get_accessible_parties,
    get_listed_parties,
    load_party_summaries,
)
from builder.parties.services.parties import create_party
from builder.reviews.presenters import ReviewPresenter
from builder.reviews.prompts import Resolution, resolve_prompts
from builder.reviews.services import (
    apply_resolution,
    correct_review_text,
    delete_review,
    store_review,
)
from builder.reviews.types import ListReview
from rules import Party


@dataclass(frozen=True)
class SubmissionTarget:
    """The event, round and entry that a submission URL refers to.

    `constraints` holds the round number, and `path` is the URL of the page where the submission
    starts. `entry` is None if the URL is the event's shared invitation link, not a private link.
    """

    event: Event
    constraints: NamedConstraints
    path: str
    entry: Entry | None = None

    def get_closed_reason(self, now: datetime) -> EventActionError | None:
        if self.entry:
            return submission_services.get_entry_closed_error(
                self.entry, self.constraints.round, now
            )
        return submission_services.get_closed_error(self.event, now)

    @property
    def reusable_versions(self) -> list[VisibleSubmission]:
        """The entry's current versions that the player may view and submit again or edit.

        When submitting for round 0 (the fixed party or roster), that is the round 0 version.
        Otherwise they are the parties of all rounds from 1. Empty if `entry` is None.
        """
        if self.entry is None:
            return []
        return [
            submission
            for submission in list_current_submissions(Viewer.LINK_HOLDER, self.entry)
            if submission.is_visible and bool(submission.round) == bool(self.constraints.round)
        ]


def resolve_submission_target(view: View) -> View:
    @wraps(view)
    def call_view(
        request: HttpRequest, invitation: str = "", receipt: str = "", number: int = 0
    ) -> HttpResponse:
        if invitation:
            event = Event.objects.filter(invitation=invitation).first()
            if event is None:
                return _render_expired_link(request)
            path = reverse("events:join", args=[invitation])
            return view(request, SubmissionTarget(event, event.build_constraints(), path))
        entry = Entry.objects.select_related("event").filter(receipt=receipt).first()
        if entry is None:
            return _render_expired_link(request)
        if number and number not in entry.event.round_numbers:
            raise Http404
        constraints = None
        with flash_rejection(request):
            constraints = _get_link_constraints(entry, number)
        if constraints is None:
            return redirect(entry.private_path)
        path = reverse("events:bring", args=[receipt, number])
        return view(request, SubmissionTarget(entry.event, constraints, path, entry))

    return mark_private(call_view)


def _get_link_constraints(entry: Entry, round_number: int) -> NamedConstraints:
    """Return the constraints of `round_number`, if the private link of `entry` may use them."""
    constraints = get_entry_constraints(entry, round_number)
    # Both the verdict and the builder would disclose the roster.
    roster = get_visible_submission(Viewer.PLAYER, entry) if round_number else None
    if roster and not roster.is_visible:
        raise EventActionError(
            _("This link can pick a round’s party once the rosters are revealed."),
            code="roster-sealed",
        )
    return constraints


def _render_expired_link(request: HttpRequest) -> HttpResponse:
    """Render the 404 page for a submission link that no longer works.

    The page repeats any posted list, because the player may have no other copy.
    """
    unsent_list = request.POST.get("document") or request.POST.get("text")
    return render(request, "events/expired_link.html", {"unsent_list": unsent_list}, status=404)


@resolve_submission_target
@require_safe
def start_submission(request: HttpRequest, target: SubmissionTarget) -> HttpResponse:
    """Render the page where a player chooses a list to submit, or the preview of a chosen one.

    The preview is shown if `?party=` is the key of one of the client's saved parties, or
    `?version=` is the number of one of `target.reusable_versions`. Nothing is submitted.
    """
    key, number = sanitize_line(request.GET.get("party", "")), request.GET.get("version")
    if key and (saved_party := get_accessible_parties(request).filter(key=key).first()):
        path = f"{target.path}?party={saved_party.key}"
        was_built_here = saved_party.constraints and saved_party.constraints.return_path == path
        return _render_submission_preview(
            request,
            target,
            ListReview(ParseResult(saved_party.party, "json")),
            editable_party=saved_party if was_built_here else None,
            source_key=saved_party.key,
        )
    for version in target.reusable_versions:
        if str(version.number) == number:
            return _render_submission_preview(
                request, target, ListReview(ParseResult(version.party, "json"))
            )
    return _render_submission_options(
        request, target, ListInputForm(constraints=target.constraints)
    )


@resolve_submission_target
@require_POST
def sign_up_for_event(request: HttpRequest, target: SubmissionTarget) -> HttpResponse:
    form, list_form = EventSignUpForm(request.POST), ListInputForm(constraints=target.constraints)
    if not form.is_valid():
        return _render_submission_options(request, target, list_form, sign_up_form=form)
    player, nonce = form.cleaned_data["player"], form.cleaned_data["nonce"] or generate_nonce()
    try:
        if _is_for_another_player(request, target):
            return enter_walk_in(request, target.event, player, None, nonce)
        owner = get_or_create_owner(request)
        entry = submission_services.register_player(
            target.event,
            player,
            get_arrival_time(request),
            nonce,
            owner,
            _get_ip_address(request),
        )
    except EventActionError as error:
        return _render_submission_options(request, target, list_form, str(error), form)
    return redirect(entry.private_path)


@resolve_submission_target
@require_POST
def parse_submission(request: HttpRequest, target: SubmissionTarget) -> HttpResponse:
    if "document" in request.POST:
        return _update_submission_preview(request, target)
    arrival_time = get_arrival_time(request)
    form = ListInputForm(request.POST, request.FILES, constraints=target.constraints)
    if not form.is_valid():
        return _render_submission_options(request, target, form)
    # Create the owner now, so that both requests of a double click carry the same cookie.
    get_or_create_owner(request)
    review = replace(
        form.cleaned_data["review"], event_key=target.event.key, arrival_time=arrival_time
    )
    return _render_submission_preview(request, target, review, review_key=store_review(review))


@resolve_submission_target
@require_POST
def open_submission_editor(request: HttpRequest, target: SubmissionTarget) -> HttpResponse:
    """Create a saved party under the event's constraints, and redirect to its editor.

    It is a copy of the posted `document` (the previewed list), or else empty. The editor links
    back to this submission. An invalid `document` renders the submission page with status 400.
    """
    constraints, form = target.constraints, PreviewedListForm(request.POST)
    if "document" not in request.POST:
        party = Party(
            edition="", size=0, faction=_choose_faction(target, request.POST.get("faction"))
        )
    elif form.is_valid():
        party = _resolve_posted_answers(request, target, form.cleaned_data["review"]).party
    else:
        return _restart_submission(request, target, form)
    party = constraints.apply_to(
        replace(party, faction=party.faction or _choose_faction(target, None))
    )
    if constraints.round and not party.name.strip():
        party = replace(party, name=sanitize_line(constraints.label))
    event, entry = target.event, target.entry
    event_link = EventLink(event.pk, entry.pk if entry else None, get_link_token(event, entry))
    try:
        saved_party = create_party(
            request,
            assign_unique_name(request, party),
            constraints,
            event_link=event_link,
            opened_empty="document" not in request.POST,
        )
    except IntegrityError:
        if Event.objects.filter(pk=event.pk).exists():
            raise
        return _render_expired_link(request)  # The event was deleted during this request.
    return redirect(saved_party)


@resolve_submission_target
@require_POST
def confirm_submission(request: HttpRequest, target: SubmissionTarget) -> HttpResponse:
    now = get_arrival_time(request)
    form, player_form = PreviewedListForm(request.POST), PlayerNameForm(request.POST)
    if not form.is_valid():
        return _restart_submission(request, target, form)
    review, nonce, entry = form.cleaned_data["review"], form.cleaned_data["nonce"], target.entry
    resolution = _resolve_posted_answers(request, target, review)
    party, confirmed_review = resolution.party, apply_resolution(review, resolution)
    # Adding a model to a typed list makes it a new list, whereas a picture may be misread.
    if review.images or not resolution.corrections:
        now = submission_services.get_submission_time(target.event, review, now)
    try:
        _check_confirmation(request, resolution)
        entry = entry or _get_entry_to_replace(request, target)
        if entry:
            submission_services.submit_version(
                entry, target.constraints.round, party, now, nonce, confirmed_review
            )
        elif not player_form.is_valid():
            return _render_submission_preview(request, target, review, 400, player_form)
        elif _is_for_another_player(request, target):
            name = player_form.cleaned_data["player"]
            response = enter_walk_in(request, target.event, name, confirmed_review, nonce)
            delete_review(form.cleaned_data["review_key"])
            return response
        else:
            name, owner = player_form.cleaned_data["player"], get_or_create_owner(request)
            entry = submission_services.submit_list(
                target.event,
                name,
                party,
                now,
                nonce,
                owner,
                _get_ip_address(request),
                confirmed_review,
            )
    except EventActionError as error:
        return _render_submission_preview(
            request, target, review, 409, player_form, error_message=error
        )
    delete_review(form.cleaned_data["review_key"])
    _link_source_party(request, entry, target.constraints.round)
    if target.constraints.round:
        messages.success(request, f"Your party for round {target.constraints.round} is in.")
    return redirect(entry.private_path)


def _link_source_party(request: HttpRequest, entry: Entry, round_number: int) -> None:
    """Link the submitted list to the saved party posted as `source`, or else to an equal one."""
    source_key = sanitize_line(request.POST.get("source", ""))
    saved_party = get_accessible_parties(request).filter(key=source_key).first()
    listed_parties = get_listed_parties(request)[:MAX_LISTED_PARTIES]
    candidates = () if saved_party else load_party_summaries(listed_parties)
    save_submission_source(entry, round_number, saved_party, candidates)


def _resolve_posted_answers(
    request: HttpRequest, target: SubmissionTarget, review: ListReview
) -> Resolution:
    return resolve_prompts(review.party, target.event.catalogue, target.constraints, request.POST)


def _check_confirmation(request: HttpRequest, resolution: Resolution) -> None:
    """Raise EventActionError if the player has yet to see a prompt, or to confirm their roster."""
    reject_unseen_prompts(resolution)
    if "looks_like_party" in request.POST and "is_roster" not in request.POST:
        raise EventActionError(
            _("Nothing is handed in yet. Confirm that this is your whole roster."),
            code="roster-unconfirmed",
        )


def _update_submission_preview(request: HttpRequest, target: SubmissionTarget) -> HttpResponse:
    """Render the preview again, with the posted answers or `corrected_text`. Submit nothing."""
    form = PreviewedListForm(request.POST)
    if not form.is_valid():
        return _restart_submission(request, target, form)
    review = form.cleaned_data["review"]
    if "corrected_text" not in request.POST:
        player_form = PlayerNameForm(initial={"player": request.POST.get("player", "")})
        return _render_submission_preview(request, target, review, 200, player_form)
    try:
        corrected_review = correct_review_text(
            review, request.POST["corrected_text"], target.constraints
        )
    except ParseError as error:
        return _render_submission_preview(request, target, review, 400, text_error=error)
    if not review.images:  # The new text is the list, so it has only just arrived.
        corrected_review = replace(corrected_review, arrival_time=get_arrival_time(request))
    previous_key = form.cleaned_data["review_key"]
    review_key = store_review(replace(corrected_review, previous_key=previous_key))
    return _render_submission_preview(request, target, corrected_review, review_key=review_key)


def _is_for_another_player(request: HttpRequest, target: SubmissionTarget) -> bool:
    """Return whether the user is staff of the event and has not posted `own_entry=yes`.

    Such a submission is made on another player's behalf, and staff must not receive the private
    link of any entry but their own.
    """
    return request.POST.get("own_entry") != "yes" and is_staff(target.event, request.user)


def _get_ip_address(request: HttpRequest) -> str:
    return str(request.META.get("REMOTE_ADDR", ""))


def _list_owned_entries(request: HttpRequest, target: SubmissionTarget) -> list[Entry]:
    """Return the client's entries in the event, or [] if `target` already names an entry."""
    if target.entry:
        return []
    return list(target.event.entries.filter(build_owner_filter(request)))


def _get_entry_to_replace(request: HttpRequest, target: SubmissionTarget) -> Entry | None:
    """Return the client's entry whose key is posted as `replaces`, or None without that field.

    The editor links back to the event's invitation even after the list was submitted, so a
    submission there may be a replacement. Raise EventActionError if the client does not own that
    entry.
    """
    if not (key := request.POST.get("replaces")):
        return None
    for entry in _list_owned_entries(request, target):
        if entry.key == key:
            return entry
    raise EventActionError(
        _("This browser no longer holds that entry. Replace it through its private link."),
        code="entry-not-owned",
    )


def _choose_faction(target: SubmissionTarget, requested_faction: str | None) -> str | None:
    constraints, factions = target.constraints, target.event.catalogue.factions
    if constraints.play == "guildsworn":
        return None
    if constraints.roster:
        return constraints.roster.faction
    return requested_faction if requested_faction in factions else next(iter(factions), None)


def _restart_submission(
    request: HttpRequest, target: SubmissionTarget, form: PreviewedListForm
) -> HttpResponse:
    list_form = ListInputForm(constraints=target.constraints)
    return _render_submission_options(
        request, target, list_form, f"The list did not arrive whole. {format_form_errors(form)}"
    )


def _render_submission_options(
    request: HttpRequest,
    target: SubmissionTarget,
    form: ListInputForm,
    error_message: str = "",
    sign_up_form: EventSignUpForm | None = None,
) -> HttpResponse:
    constraints, sign_up_form = target.constraints, sign_up_form or EventSignUpForm()
    listed_parties, collapsed_parties = partition_saved_parties(
        constraints, load_party_summaries(get_listed_parties(request)[:MAX_LISTED_PARTIES])
    )
    return render_event_page(
        request,
        target.event,
        "submit",
        400 if form.errors or sign_up_form.errors or error_message else 200,
        target=target,
        closed_reason=target.get_closed_reason(timezone.now()),
        form=form,
        error_message=error_message,
        listed_parties=listed_parties,
        collapsed_parties=collapsed_parties,
        sign_up_form=sign_up_form,
        viewer_is_staff=is_staff(target.event, request.user),
        free_seat_count=attendance_services.count_free_seats(target.event),
        reusable_versions=target.reusable_versions,
        owned_entries=_list_owned_entries(request, target),
    )


def _render_submission_preview(
    request: HttpRequest,
    target: SubmissionTarget,
    review: ListReview,
    status: int = 200,
    player_form: PlayerNameForm | None = None,
    *,
    review_key: str = "",
    source_key: str = "",
    text_error: ParseError | None = None,
    **extra_context: Any,
) -> HttpResponse:
    constraints, input_party = target.constraints, review.party
    hidden_fields = {
        "document": write_compact_json(input_party),
        "review_key": review_key or request.POST.get("review_key", ""),
        "source": source_key or request.POST.get("source", ""),
    }
    screen = ReviewPresenter(
        request, review, constraints, f"{target.path}/read", hidden_fields, text_error=text_error
    )
    party, verdict = screen.party, screen.verdict
    submission_time = submission_services.get_submission_time(target.event, review, timezone.now())
    replaceable_entries = [
        entry for entry in _list_owned_entries(request, target) if entry.is_open(submission_time)
    ]
    looks_like_party = not constraints.round and is_probably_party(
        target.event, input_party.kind, verdict.points.total
    )
    closed_reason = target.get_closed_reason(submission_time)
    context = {
        "target": target,
        "replaceable_entries": replaceable_entries,
        "screen": screen,
        "looks_like_party": "looks_like_party" in request.POST or looks_like_party,
        "viewer_is_staff": is_staff(target.event, request.user),
        "closed_reason": closed_reason,
        "error_message": "" if replaceable_entries else closed_reason,
        "party": party,
        "is_event_full": not target.entry
        and attendance_services.count_free_seats(target.event) == 0,
        "verdict": verdict,
        "override_notes": describe_overrides(constraints, input_party),
        "nonce": generate_nonce(),
    }
    player = sanitize_line(party.player or review.parse_result.sender)
    player_form = player_form or PlayerNameForm(initial={"player": player})
    # A replacement needs no player name.
    player_form.use_required_attribute = not replaceable_entries
    return render_event_page(
        request,
        target.event,
        "preview",
        status,
        player_form=player_form,
        **context | extra_context,
    )


@require_entry_token
@require_safe
def show_private_entry(request: HttpRequest, entry: Entry) -> HttpResponse:
    history = get_entry_history(Viewer.LINK_HOLDER, entry)
    is_open = not submission_services.get_entry_closed_error(entry, 0, timezone.now())
    return render_event_page(
        request,
        entry.event,
        "private_entry",
        entry=entry,
        history=history,
        is_open=is_open,
        step=PlayerStatePresenter(entry, request),
    )


@require_entry_token
@require_POST
def withdraw_own_entry(request: HttpRequest, entry: Entry) -> HttpResponse:
    with flash_rejection(request):
        submission_services.withdraw_entry(entry, get_arrival_time(request))
    return redirect(entry.private_path)


@require_entry_token
@require_http_methods(["GET", "HEAD", "POST"])
def reveal_party_as_player(request: HttpRequest, entry: Entry, number: int) -> HttpResponse:
    if number not in entry.event.round_numbers:
        raise Http404
    submission = get_visible_submission(Viewer.LINK_HOLDER, entry, number)
    # The holder of an unverified link could otherwise publish a list in order to read it.
    if submission and submission.needs_link_verification:
        return redirect(entry.private_path)
    return reveal_round_party(request, entry, number, entry.private_path)


@require_entry_token
@require_safe
def download_own_sheet(request: HttpRequest, entry: Entry, number: int) -> HttpResponse:
    return serve_version_pdf(request, entry, number, Viewer.LINK_HOLDER)


@mark_private
@require_http_methods(["GET", "HEAD", "POST"])
def redeem_single_use_link(request: HttpRequest, token: str) -> HttpResponse:
    """Show a confirmation page for a single-use link, and on POST redirect to the private link.

    The POST makes the client the entry's owner and replaces the entry's token; staff must also post
    `own_entry=yes`. A GET does not consume the link, because chat apps fetch a link to preview it.
    A used link redirects the entry's owner, and responds with 410 to anyone else.
    """
    link = SingleUseLink.objects.select_related("entry__event").filter(token=token).first()
    if link is None:
        return _render_expired_link(request)
    entry, event = link.entry, link.entry.event
    if link.used and event.entries.filter(build_owner_filter(request), pk=entry.pk).exists():
        return redirect(entry.private_path)
    if not submission_services.is_link_usable(link):
        return render_event_page(request, event, "single_use_link", 410, is_expired=True)
    context = {"player": entry.player, "viewer_is_staff": is_staff(event, request.user)}
    if request.method != "POST":
        return render_event_page(request, event, "single_use_link", **context)
    try:
        if context["viewer_is_staff"] and request.POST.get("own_entry") != "yes":
            raise EventActionError(
                _("This link is for the player’s own device. It has not been used."),
                code="link-for-player",
            )
        entry = submission_services.redeem_link(link, get_or_create_owner(request), timezone.now())
    except EventActionError as error:
        return render_event_page(
            request, event, "single_use_link", 409, error_message=error, **context
        )
    return redirect(entry.private_path)
