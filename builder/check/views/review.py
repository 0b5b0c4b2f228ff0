"""The "Check a list" form and the review page for its result."""

from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from builder.catalogue.cache import get_catalogue
from builder.check.account_export import parse_account_export
from builder.check.account_import import import_account
from builder.check.forms import GameSettingsForm
from builder.jobs.queue import run_job
from builder.lists.detection import has_page_images
from builder.lists.exceptions import MultipleListsError, ParseError, QuotaExceededError
from builder.lists.formats.code import build_code_path
from builder.lists.limits import MAX_BYTES, MAX_FILE_BYTES, MAX_LINK
from builder.lists.messages import make_message
from builder.lists.presenters import get_party_title
from builder.parties.edition_comparison import validate_in_current_edition
from builder.parties.naming import assign_unique_name
from builder.parties.services.parties import create_party
from builder.reviews.presenters import ReviewPresenter
from builder.reviews.prompts import resolve_prompts
from builder.reviews.services import (
    apply_resolution,
    correct_review_text,
    create_review,
    is_stored_key,
    load_review,
    store_review,
)
from builder.reviews.types import ListReview
from rules.constraints import NO_CONSTRAINTS, PartyConstraints

MAX_LISTED_PLAYER_LISTS = 100


@require_http_methods(["GET", "HEAD", "POST"])
def check_list(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _render_check_form(request)
    upload, text = request.FILES.get("file"), request.POST.get("text", "")
    try:
        if not upload and not text.strip():
            raise ParseError(_("Paste a list, or choose a file."), code="no-list")
        data = upload.read() if upload else text
        if export := parse_account_export(data):
            return import_account(request, export)
        constraints = PartyConstraints(edition=request.POST.get("edition") or None)
        review = create_review(data[: MAX_FILE_BYTES + 1], constraints)
        if upload and text.strip() and text.split() != review.parse_result.original.split():
            messages.info(request, "The file was read, not the text in the box.")
        return _store_and_show_review(request, review)
    except MultipleListsError as error:
        # A part would lose the picture that it must be confirmed against.
        if isinstance(data, bytes) and has_page_images(data):
            return _render_check_form(request, error)
        player_lists = run_job(partial(_list_player_lists, error))
        return render(
            request,
            "check/player_lists.html",
            {"player_lists": player_lists, "edition": constraints.edition},
        )
    except ParseError as error:
        return _render_check_form(request, error)


def _list_player_lists(multiple_lists: MultipleListsError) -> list[tuple[str, str]]:
    """Return (location, text) for the first `MAX_LISTED_PLAYER_LISTS` lists in `multiple_lists`."""
    parts = (part for part in multiple_lists.iter_lists() if not part.error)
    return [
        (part.location, part.content.decode("utf-8-sig", "replace"))
        for part in islice(parts, MAX_LISTED_PLAYER_LISTS)
    ]


@require_safe
@never_cache
def show_review(request: HttpRequest, key: str) -> HttpResponse:
    try:
        return _render_review(request, key, load_review(key))
    except ParseError as error:
        return _render_check_form(request, error, status=404)


@require_http_methods(["GET", "HEAD", "POST"])
def submit_review_answer(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("check:form")
    key = request.POST.get("review", "")
    try:
        review = load_review(key)
        if "corrected_text" in request.POST:
            return _correct_text(request, key, review)
        if "update" in request.GET:
            return _render_review(request, key, review)
        if "size" in request.POST:
            return _change_game_settings(request, key, review)
        return _confirm_answers(request, key, review)
    except QuotaExceededError as error:
        messages.warning(request, str(error))
        return _redirect_to_review(request, key)
    except ParseError as error:
        return _render_check_form(request, error)


def _correct_text(request: HttpRequest, key: str, review: ListReview) -> HttpResponse:
    try:
        review = correct_review_text(review, request.POST["corrected_text"], NO_CONSTRAINTS)
    except ParseError as error:
        return _render_review(request, key, review, text_error=error)
    return _store_and_show_review(request, replace(review, previous_key=key))


def _change_game_settings(request: HttpRequest, key: str, review: ListReview) -> HttpResponse:
    form = GameSettingsForm(review.parse_result, request.POST)
    if not form.is_valid():
        return _render_review(request, key, review, invalid_form=form)
    parse_result = form.apply_changes()
    party = parse_result.party
    summary = make_message(f"judged-as-{party.kind}", play=party.play.title(), size=party.size)
    answers = (*review.answers, summary)
    return _store_and_show_review(
        request, replace(review, parse_result=parse_result, answers=answers, previous_key=key)
    )


def _confirm_answers(request: HttpRequest, key: str, review: ListReview) -> HttpResponse:
    catalogue = get_catalogue(review.party.edition)
    resolution = resolve_prompts(review.party, catalogue, NO_CONSTRAINTS, request.POST)
    if "save" in request.POST:
        party = resolution.party
        if review.parse_result.format == "link":  # usually another player's list
            party = replace(party, player="")
        return redirect(create_party(request, assign_unique_name(request, party)))
    return _store_and_show_review(
        request, replace(apply_resolution(review, resolution), previous_key=key)
    )


def _store_and_show_review(request: HttpRequest, review: ListReview) -> HttpResponse:
    return _redirect_to_review(request, store_review(review))


def _redirect_to_review(request: HttpRequest, key: str) -> HttpResponse:
    """Redirect to the review page for `key`, a result of `store_review`, or render that page.

    It is rendered directly if `key` is the signed review itself, which is too long for a URL.
    """
    if is_stored_key(key):
        return redirect("check:review", key)
    return _render_review(request, key, load_review(key))


def _render_check_form(
    request: HttpRequest, error: ParseError | None = None, status: int = 0
) -> HttpResponse:
    context = {
        "error": error,
        "text": request.POST.get("text", "")[:MAX_BYTES],
        "edition": request.POST.get("edition") or request.GET.get("edition", ""),
    }
    if error and not status:
        status = error.status
    return render(request, "check/form.html", context, status=status or 200)


def _render_review(
    request: HttpRequest,
    key: str,
    review: ListReview,
    *,
    invalid_form: GameSettingsForm | None = None,
    text_error: ParseError | None = None,
) -> HttpResponse:
    screen = ReviewPresenter(
        request,
        review,
        NO_CONSTRAINTS,
        reverse("check:answer"),
        {"review": key},
        text_error=text_error,
    )
    party, catalogue = screen.resolution.party, screen.catalogue
    code_path = build_code_path(party)
    context: dict[str, Any] = {
        "key": key,
        "game_form": invalid_form or GameSettingsForm(review.parse_result),
        "screen": screen,
        "party": party,
        "catalogue": catalogue,
        "verdict": screen.verdict,
        # Validating the unconfirmed party in another edition would call a guess legal.
        "current_verdict": validate_in_current_edition(
            review.party if screen.has_guesses else party
        ),
        "title": get_party_title(party, catalogue),
        "link": code_path if len(code_path) <= MAX_LINK else "",
    }
    status = 400 if invalid_form or text_error else 200
    return render(request, "check/review.html", context, status=status)
