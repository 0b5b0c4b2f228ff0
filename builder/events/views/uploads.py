"""Staff views for a drop of files: the upload, its progress, and the queue of lists to confirm."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from builder.events import tasks as event_tasks
from builder.events.forms import QueuedUploadForm, generate_nonce
from builder.events.models import Event, Upload
from builder.events.names import make_sort_key
from builder.events.permissions import can_view_main_lists, get_staff_viewer
from builder.events.services import submissions as submission_services
from builder.events.services import upload_queue
from builder.events.services.uploads import receive_files
from builder.events.services.versions import EventActionError
from builder.events.views.base import reject_unseen_prompts, render_staff_page, require_event_staff
from builder.events.views.dashboard import notify_if_waitlisted
from builder.events.visibility import build_submission
from builder.guards.middleware import get_arrival_time
from builder.jobs.progress import Progress
from builder.lists.exceptions import ParseError
from builder.reviews.presenters import ReviewPresenter
from builder.reviews.prompts import resolve_prompts
from builder.reviews.services import apply_resolution, correct_review_text


@require_event_staff
def upload_batch_files(request: HttpRequest, event: Event) -> HttpResponse:
    if files := request.FILES.getlist("files"):
        # The key derives from the form's nonce, so that a repeated submission fills the same batch.
        nonce = request.POST.get("nonce") or generate_nonce()
        key = submission_services.compute_request_id(event.key, nonce)[:24]
        receive_files(event, key, files, get_arrival_time(request))
        return redirect("events:batch", event.key, key)
    is_empty_post = request.method == "POST"
    earlier_batches = event.batches.order_by("-pk").annotate(
        upload_count=Count("uploads"),
        pending_count=Count("uploads", filter=Q(uploads__done=False) | Q(uploads__queued=True)),
    )
    status = 400 if is_empty_post else 200
    return render_staff_page(
        request,
        event,
        "upload",
        status,
        is_empty_post=is_empty_post,
        nonce=generate_nonce(),
        earlier_batches=earlier_batches,
    )


@require_event_staff
@require_safe
def show_batch_progress(request: HttpRequest, event: Event, batch: str) -> HttpResponse:
    upload_batch = get_object_or_404(event.batches, key=batch)
    viewer = get_staff_viewer(event, request.user)
    uploads = upload_batch.uploads.select_related("version__entry").defer(
        "content", "review_json", "version__document"
    )
    results = []
    for upload in uploads.filter(done=True).order_by("pk"):
        if upload.version:
            upload.version.entry.event = event
        results.append(
            (upload, build_submission(viewer, upload.version) if upload.version else None)
        )
    counts = {"done": len(results), "total": uploads.count()}
    message = ngettext(
        "%(done)s of %(total)s list read", "%(done)s of %(total)s lists read", counts["total"]
    )
    step_url = reverse("events:batch_read", args=[event.key, batch])
    return render_staff_page(
        request,
        event,
        "batch",
        results=results,
        progress=Progress(counts["done"], counts["total"], message % counts, step_url),
        entered_count=sum(upload.version_id is not None for upload, _submission in results),
        queued_uploads=[upload for upload, _submission in results if upload.queued],
        hides_notes=not can_view_main_lists(viewer, event),
    )


@require_event_staff
@require_POST
def advance_batch(request: HttpRequest, event: Event, batch: str) -> HttpResponse:
    upload_batch = get_object_or_404(event.batches, key=batch)
    event_tasks.process_batch_step(upload_batch, get_staff_viewer(event, request.user))
    return redirect("events:batch", event.key, batch)


@require_event_staff
@require_safe
def open_upload_queue(request: HttpRequest, event: Event) -> HttpResponse:
    return _redirect_to_next_upload(event)


@require_event_staff
@require_http_methods(["GET", "HEAD", "POST"])
def handle_queued_upload(request: HttpRequest, event: Event, upload_id: int) -> HttpResponse:
    """Show a queued upload, or on POST enter it, discard it or parse its `corrected_text`."""
    upload = upload_queue.get_queued_uploads(event).filter(pk=upload_id).first()
    if upload is None:
        messages.info(request, _("That file has already been entered or discarded."))
        return _redirect_to_next_upload(event, upload_id)
    if request.method != "POST":
        return _render_queued_upload(request, event, upload)
    if request.POST.get("digest") != _compute_review_digest(upload):
        messages.warning(request, _("Somebody has corrected this list meanwhile. Check it again."))
        return redirect(request.path)
    if "corrected_text" in request.POST:
        return _correct_queued_upload(request, event, upload)
    if "update" in request.GET:
        return _render_queued_upload(request, event, upload)
    if "discard" not in request.POST:
        return _enter_queued_upload(request, event, upload)
    if upload_queue.dequeue_upload(upload):
        messages.info(request, _("Discarded %(name)s.") % {"name": upload.name})
    return _redirect_to_next_upload(event, upload.pk)


@require_event_staff
@require_safe
def download_queued_upload(request: HttpRequest, event: Event, upload_id: int) -> HttpResponse:
    upload = get_object_or_404(upload_queue.get_queued_uploads(event), pk=upload_id)
    _check_can_view_uploads(request, event)
    if not upload.content:
        raise Http404
    headers = {"Content-Disposition": content_disposition_header(True, upload.name)}
    return HttpResponse(upload.content, content_type="application/octet-stream", headers=headers)


def _can_view_uploads(request: HttpRequest, event: Event) -> bool:
    return can_view_main_lists(get_staff_viewer(event, request.user), event)


def _check_can_view_uploads(request: HttpRequest, event: Event) -> None:
    if not _can_view_uploads(request, event):
        raise PermissionDenied(_("You play too, so this file is hidden. A judge can open it."))


def _compute_review_digest(upload: Upload) -> str:
    # Keyed, because a plain hash would let a blind organiser confirm a guess at the list.
    return salted_hmac("queued upload", upload.review_json, algorithm="sha256").hexdigest()


def _correct_queued_upload(request: HttpRequest, event: Event, upload: Upload) -> HttpResponse:
    _check_can_view_uploads(request, event)
    review, text = upload_queue.load_upload_review(event, upload), request.POST["corrected_text"]
    try:
        review = correct_review_text(review, text, event.build_constraints())
    except ParseError as error:
        return _render_queued_upload(request, event, upload, 400, text_error=error)
    upload_queue.update_queued_review(upload, review)
    return redirect(request.path)


def _enter_queued_upload(request: HttpRequest, event: Event, upload: Upload) -> HttpResponse:
    form, viewer = QueuedUploadForm(request.POST), get_staff_viewer(event, request.user)
    if not form.is_valid():
        return _render_queued_upload(request, event, upload, 400, form=form)
    review = upload_queue.load_upload_review(event, upload)
    # A blind organiser can only give the list to a player, who then confirms it.
    answers = request.POST if _can_view_uploads(request, event) else {}
    resolution = resolve_prompts(review.party, event.catalogue, event.build_constraints(), answers)
    player, entry_key = form.cleaned_data["player"], form.cleaned_data["entry"]
    try:
        reject_unseen_prompts(resolution)
        version = upload_queue.enter_upload(
            event, upload, apply_resolution(review, resolution), player, entry_key, viewer
        )
    except upload_queue.AmbiguousEntryError as error:
        return _render_queued_upload(request, event, upload, 409, form=form, entry_error=error)
    except EventActionError as error:
        return _render_queued_upload(request, event, upload, 409, form=form, error_message=error)
    if version:
        parameters = {
            "player": version.entry,
            "verdict": build_submission(viewer, version).status_label,
        }
        messages.success(request, _("Entered for %(player)s: %(verdict)s.") % parameters)
        notify_if_waitlisted(request, version.entry)
    return _redirect_to_next_upload(event, upload.pk)


def _redirect_to_next_upload(event: Event, previous_id: int = 0) -> HttpResponse:
    """Redirect to the queued upload after `previous_id`, or else the first, or to the dashboard."""
    upload_ids = list(upload_queue.get_queued_uploads(event).values_list("pk", flat=True))
    if not upload_ids:
        return redirect(event)
    next_id = next((id_ for id_ in upload_ids if id_ > previous_id), upload_ids[0])
    return redirect("events:queued_upload", event.key, next_id)


def _render_queued_upload(
    request: HttpRequest,
    event: Event,
    upload: Upload,
    status: int = 200,
    text_error: ParseError | None = None,
    **extra_context: Any,
) -> HttpResponse:
    upload_ids = list(upload_queue.get_queued_uploads(event).values_list("pk", flat=True))
    other_ids = sorted(set(upload_ids) - {upload.pk}, key=lambda id_: (id_ < upload.pk, id_))
    entered_names = upload_queue.get_active_entries(event).values_list("player", flat=True)
    review, digest = upload_queue.load_upload_review(event, upload), _compute_review_digest(upload)
    screen = None
    if _can_view_uploads(request, event):
        constraints, fields = event.build_constraints(), {"digest": digest}
        screen = ReviewPresenter(
            request, review, constraints, request.path, fields, text_error=text_error
        )
    context = {
        "upload": upload,
        "digest": digest,
        "screen": screen,
        "is_parsed": bool(review.party.models or review.party.questions),
        "form": QueuedUploadForm(
            initial={"player": request.POST.get("player", upload.suggested_player)}
        ),
        "player_names": sorted({*event.expected.splitlines(), *entered_names}, key=make_sort_key),
        "queued_count": len(upload_ids),
        "next_id": next(iter(other_ids), None),
    }
    return render_staff_page(request, event, "queued_upload", status, **context | extra_context)
