"""Views that export an event for its staff, as data files and PDFs."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST, require_safe

from builder.events import tasks as event_tasks
from builder.events.exports import EVENT_EXPORT_FORMATS
from builder.events.models import Bundle, Entry, Event, Version
from builder.events.names import make_sort_key
from builder.events.permissions import Viewer, get_staff_viewer, is_blind
from builder.events.printing import render_version_pdf
from builder.events.rounds.selectors import get_event_results
from builder.events.selectors import (
    filter_rows,
    list_entry_rows,
    list_names_without_entry,
)
from builder.events.views.base import render_staff_page, require_event_staff
from builder.events.views.dashboard import parse_ids
from builder.events.visibility import Submission, build_submission, get_visible_submission
from builder.jobs.progress import Progress
from builder.printing.options import get_card_options, set_options_cookie
from builder.printing.pdf import build_pdf_response, render_template_pdf
from builder.site_address import get_shareable_site_url

SEALED_LIST_MESSAGE = (
    "You chose to see only verdicts, and this is not revealed yet. A judge can do it."
)


@require_event_staff
@require_safe
def show_event_exports(request: HttpRequest, event: Event) -> HttpResponse:
    versions = _list_printable_versions(request, event, 0)
    unprinted_count = sum(not version.printed for version in versions)
    return render_staff_page(
        request, event, "exports", list_count=len(versions), unprinted_count=unprinted_count
    )


@require_event_staff
@require_safe
def download_event_export(request: HttpRequest, event: Event, extension: str) -> HttpResponse:
    if extension not in EVENT_EXPORT_FORMATS:
        raise Http404
    content_type, exporter = EVENT_EXPORT_FORMATS[extension]
    results = get_event_results(event)
    rows = list_entry_rows(get_staff_viewer(event, request.user), event, with_documents=True)
    # Paired entries are exported even if removed, because their games refer to them.
    paired_keys = results.players
    rows = [row for row in rows if row.entry.is_active or row.entry.key in paired_keys]
    filename = f"{slugify(event.name, allow_unicode=True)[:80] or 'event'}.{extension}"
    headers = {"Content-Disposition": content_disposition_header(True, filename)}
    return HttpResponse(exporter(event, rows, results), content_type=content_type, headers=headers)


@require_event_staff
@require_safe
def download_poster(request: HttpRequest, event: Event) -> HttpResponse:
    return _serve_event_pdf(request, event, "poster")


@require_event_staff
@require_safe
def download_check_in_sheet(request: HttpRequest, event: Event) -> HttpResponse:
    rows = filter_rows(list_entry_rows(get_staff_viewer(event, request.user), event), "all")
    names_without_entry = list_names_without_entry(event, rows)
    lines = [
        *((row.entry.player, row) for row in rows),
        *((name, None) for name in names_without_entry),
    ]
    lines.sort(key=lambda line: make_sort_key(line[0]))
    return _serve_event_pdf(
        request,
        event,
        "check_in",
        rows=rows,
        names_without_entry=names_without_entry,
        lines=lines,
        now=timezone.now(),
    )


@require_event_staff
@require_safe
def download_entry_sheet(
    request: HttpRequest, event: Event, entry: Entry, number: int
) -> HttpResponse:
    return serve_version_pdf(request, entry, number, get_staff_viewer(event, request.user))


@require_event_staff
@require_POST
def start_bundle(request: HttpRequest, event: Event) -> HttpResponse:
    scope = request.POST.get("which", "all")
    rounds = {f"round-{number}": number for number in event.round_numbers}
    versions = _list_printable_versions(request, event, rounds.get(scope, 0))
    if scope == "chosen":
        selected_ids = parse_ids(request.POST.getlist("chosen"))
        versions = [version for version in versions if version.pk in selected_ids]
    elif scope == "changed":
        versions = [version for version in versions if not version.printed]
    if not versions:
        sealed_players = _list_sealed_players(request, event, rounds.get(scope, 0))
        messages.warning(
            request,
            SEALED_LIST_MESSAGE if sealed_players else "That leaves no list that you can print.",
        )
        return redirect(event) if scope == "chosen" else redirect("events:exports", event.key)
    pdf_bundle = event_tasks.create_bundle(event, versions, get_card_options(request).paper)
    return set_options_cookie(request, redirect("events:bundle", event.key, pdf_bundle.key))


@require_event_staff
@require_safe
def show_bundle_progress(request: HttpRequest, event: Event, bundle: str) -> HttpResponse:
    pdf_bundle, versions = _load_bundle(request, event, bundle)
    rendered_count = len(versions) - len(
        event_tasks.list_unrendered_versions(pdf_bundle, versions, get_shareable_site_url(request))
    )
    sealed_players = _list_sealed_players(request, event, versions[0].round) if versions else []
    message = ngettext(
        "%(done)s of %(total)s sheet set", "%(done)s of %(total)s sheets set", len(versions)
    ) % {"done": rendered_count, "total": len(versions)}
    step_url = reverse("events:bundle_step_pdf", args=[event.key, bundle])
    return render_staff_page(
        request,
        event,
        "bundle",
        bundle=pdf_bundle,
        progress=Progress(rendered_count, len(versions), message, step_url),
        sealed_players=sealed_players,
    )


@require_event_staff
@require_POST
def advance_bundle(request: HttpRequest, event: Event, bundle: str) -> HttpResponse:
    pdf_bundle, versions = _load_bundle(request, event, bundle)
    event_tasks.render_bundle_step(pdf_bundle, versions, get_shareable_site_url(request))
    return redirect("events:bundle", event.key, bundle)


@require_event_staff
@require_safe
def download_bundle(request: HttpRequest, event: Event, bundle: str) -> HttpResponse:
    pdf_bundle, versions = _load_bundle(request, event, bundle)
    if event_tasks.list_unrendered_versions(pdf_bundle, versions, get_shareable_site_url(request)):
        return redirect("events:bundle", event.key, bundle)
    return build_pdf_response(event_tasks.merge_bundle(pdf_bundle, versions), f"{event.name} lists")


def serve_version_pdf(
    request: HttpRequest, entry: Entry, number: int, viewer: Viewer
) -> HttpResponse:
    if number not in (0, *entry.event.round_numbers):
        raise Http404
    submission = get_visible_submission(viewer, entry, number)
    if submission is None:
        raise Http404
    if not submission.is_visible:
        raise PermissionDenied("You can see only this list’s verdict. A judge can print it.")
    paper = get_card_options(request).paper
    pdf = render_version_pdf(submission.version, paper, get_shareable_site_url(request))
    return set_options_cookie(request, build_pdf_response(pdf, entry.player))


def _serve_event_pdf(
    request: HttpRequest, event: Event, name: str, **context: object
) -> HttpResponse:
    context |= {
        "event": event,
        "site": get_shareable_site_url(request),
        "paper": get_card_options(request).paper,
    }
    with timezone.override(event.zone):
        pdf = render_template_pdf(f"events/paper/{name}.html", context)
    response = build_pdf_response(pdf, f"{event.name} {name.replace('_', '-')}")
    return set_options_cookie(request, response)


def _list_round_submissions(
    request: HttpRequest, event: Event, round_number: int
) -> list[Submission]:
    rows = filter_rows(list_entry_rows(get_staff_viewer(event, request.user), event), "all")
    submissions = [row.rounds.get(round_number) if round_number else row.main_list for row in rows]
    return [submission for submission in submissions if submission]


def _list_printable_versions(
    request: HttpRequest, event: Event, round_number: int
) -> list[Version]:
    submissions = _list_round_submissions(request, event, round_number)
    return [submission.version for submission in submissions if submission.is_visible]


def _list_sealed_players(request: HttpRequest, event: Event, round_number: int) -> list[str]:
    """Return the names of the players whose list for `round_number` is hidden from the user.

    Round 0 is the fixed party or roster. The result is empty unless the user is a blind organiser,
    who may not print unrevealed lists.
    """
    if not is_blind(event, request.user):
        return []
    submissions = _list_round_submissions(request, event, round_number)
    return [submission.entry.player for submission in submissions if not submission.is_visible]


def _load_bundle(request: HttpRequest, event: Event, key: str) -> tuple[Bundle, list[Version]]:
    bundle = get_object_or_404(event.bundles, key=key)
    versions, viewer = (
        event_tasks.list_bundle_versions(bundle),
        get_staff_viewer(event, request.user),
    )
    if not all(build_submission(viewer, version).is_visible for version in versions):
        raise PermissionDenied(SEALED_LIST_MESSAGE)
    return bundle, versions
