"""The resumable jobs of an event. Each request runs a few steps on the job pool.

A batch stores uploaded files, then parses a few in each request. A bundle renders and caches a few
sheets in each request, then merges them into one PDF.
"""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy

from builder.catalogue.revisions import get_current_revision
from builder.events.archives import UploadedList, enforce_batch_limits
from builder.events.models import Batch, Bundle, Event, Sheet, Upload, Version
from builder.events.names import make_sort_key
from builder.events.permissions import Viewer
from builder.events.printing import render_version_pdf
from builder.events.services.submissions import compute_request_id
from builder.events.services.upload_queue import enter_or_queue_upload, queue_rejected_upload
from builder.events.services.uploads import store_uploads
from builder.exceptions import OperationRejectedError
from builder.guards.ratelimit import FILE_STORAGE
from builder.guards.storage import charge_storage
from builder.jobs.exceptions import JobAbortedError
from builder.jobs.queue import run_job
from builder.jobs.steps import Step, run_steps_within
from builder.lists.detection import detect_file_type
from builder.lists.exceptions import MultipleListsError, ParseError, QuotaExceededError
from builder.printing.pdf import join_pdfs, run_print_job
from builder.reviews.services import create_empty_review, create_review
from builder.reviews.types import write_review_json

STEP_BUDGET_SECONDS = 1.5
# How long a bundle, and an upload that nobody had parsed, are stored.
RETENTION = timedelta(days=7)


def list_expired_records(now: datetime) -> list[QuerySet[Any]]:
    """Return the querysets of abandoned bulk work, in the order in which to delete them."""
    cutoff = now - RETENTION
    return [
        Upload.objects.filter(done=False, batch__created__lt=cutoff),
        Batch.objects.filter(created__lt=cutoff, uploads=None),
        Bundle.objects.filter(created__lt=cutoff),
        Sheet.objects.filter(version__bundles=None),
    ]


def process_batch_step(
    batch: Batch, viewer: Viewer, *, time_budget_seconds: float = STEP_BUDGET_SECONDS
) -> None:
    """Parse the pending uploads of `batch` until `time_budget_seconds` have elapsed.

    Each is entered or queued by `enter_or_queue_upload`, as the staff member `viewer`. A rejected
    file is queued, with the reason in `Upload.notes`. A file with several players' lists is split
    into new uploads. At least one upload is processed per call, and each only once, even if two
    requests run concurrently.
    """

    def iter_steps() -> Iterator[Step]:
        while upload := batch.uploads.filter(done=False).order_by("pk").first():
            yield partial(_process_upload, batch.event, upload, viewer)

    run_steps_within(iter_steps(), time_budget_seconds)


def _process_upload(event: Event, upload: Upload, viewer: Viewer) -> None:
    content, constraints = bytes(upload.content), event.build_constraints()
    try:
        review = create_review(content, constraints)
    except MultipleListsError as multiple_lists:
        empty_review = create_empty_review(content, constraints)
        # An e-mail is split into its attachments, and each of those has its own images.
        shares_images = empty_review.images and detect_file_type(content) != "email"
        review_json = write_review_json(empty_review) if shares_images else ""
        try:
            run_job(partial(_split_upload, upload.pk, multiple_lists, review_json))
        except JobAbortedError as error:
            queue_rejected_upload(event, upload, empty_review, error)
    except (ParseError, JobAbortedError) as error:
        queue_rejected_upload(event, upload, create_empty_review(content, constraints), error)
    else:
        enter_or_queue_upload(event, upload, review, viewer)


def _split_upload(upload_id: int, multiple_lists: MultipleListsError, review_json: str) -> None:
    """Replace the upload `upload_id`, which holds several players' lists, with one for each.

    If it is a picture, `review_json` is a review that holds it, which each new upload gets.
    """
    upload = Upload.objects.filter(pk=upload_id, done=False).defer("content").first()
    if upload is None:  # A concurrent request has split it.
        return
    stem = PurePosixPath(upload.name).stem.replace(".", " ")
    player_lists = (
        UploadedList(f"{stem}, {part.location}", part.content, part.error, review_json=review_json)
        for part in multiple_lists.iter_lists()
    )
    # The parts are stored first, so that an interrupted split can be repeated.
    other_uploads = upload.batch.uploads.exclude(Q(pk=upload.pk) | Q(name__startswith=f"{stem}, "))
    pending_upload = Upload.objects.filter(pk=upload.pk, done=False)
    try:
        limited_lists = enforce_batch_limits(player_lists, other_uploads.count())
        store_uploads(upload.batch, limited_lists, upload.received)
    except QuotaExceededError as error:
        pending_upload.update(done=True, queued=True, notes=Upload.serialize_notes([str(error)]))
    else:
        pending_upload.delete()


@transaction.atomic
def create_bundle(event: Event, versions: Collection[Version], paper: str) -> Bundle:
    charge_storage(0, FILE_STORAGE, row_count=len(versions))
    bundle = event.bundles.create(paper=paper)
    bundle.versions.add(*versions)
    return bundle


def list_bundle_versions(bundle: Bundle) -> list[Version]:
    versions = list(bundle.versions.select_related("entry").defer("document", "verdict"))
    for version in versions:
        version.entry.event = bundle.event
    return sorted(
        versions,
        key=lambda version: (make_sort_key(version.entry.player), version.entry_id, version.round),
    )


def list_unrendered_versions(
    bundle: Bundle, versions: list[Version], site_url: str
) -> list[Version]:
    cached_sheets = Sheet.objects.filter(version__bundles=bundle, paper=bundle.paper)
    digests = dict(cached_sheets.values_list("version", "heading"))
    return [
        version
        for version in versions
        if digests.get(version.pk) != _compute_sheet_digest(version, site_url)
    ]


def render_bundle_step(
    bundle: Bundle,
    versions: list[Version],
    site_url: str,
    time_budget_seconds: float = STEP_BUDGET_SECONDS,
) -> None:
    """Render a PDF sheet for each of `versions` whose cached `Sheet` is missing or stale.

    Each is saved as a `Sheet`, in the paper size of `bundle`. Stop once `time_budget_seconds` have
    elapsed, but render at least one per call, so that repeated calls always finish.
    """
    steps = (
        partial(_store_sheet, version, bundle.paper, site_url)
        for version in list_unrendered_versions(bundle, versions, site_url)
    )
    run_steps_within(steps, time_budget_seconds)


def _store_sheet(version: Version, paper: str, site_url: str) -> None:
    try:
        pdf = render_version_pdf(version, paper, site_url)
    except JobAbortedError as error:
        message = gettext_lazy(
            "The list of %(player)s is too large to print. Tick the other lists and print those."
        )
        raise OperationRejectedError(message, error.code, player=version.entry.player) from error
    charge_storage(len(pdf), FILE_STORAGE)
    digest = _compute_sheet_digest(version, site_url)
    Sheet.objects.bulk_create(
        [Sheet(version=version, paper=paper, heading=digest, pdf=pdf)],
        update_conflicts=True,
        update_fields=["heading", "pdf"],
        unique_fields=["version", "paper"],
    )


def merge_bundle(bundle: Bundle, versions: list[Version]) -> bytes:
    """Return the cached sheets of `versions` as one PDF, in order and bookmarked by player.

    All versions of `bundle` are marked as printed. Every sheet must have been rendered already.
    """
    cached_sheets = Sheet.objects.filter(version__bundles=bundle, paper=bundle.paper)
    digests = dict(cached_sheets.values_list("version", "heading"))
    parts = [(_format_bookmark(version), version.pk, digests[version.pk]) for version in versions]
    merged_pdf = run_print_job(partial(_join_sheets, bundle.paper, parts))
    bundle.versions.filter(printed=False).update(printed=True)
    return merged_pdf


def _join_sheets(paper: str, parts: list[tuple[str, int, str]]) -> bytes:
    """Return one PDF of the cached sheets that `parts` name: (bookmark, version id, digest).

    The digests only identify the job, so that its result is not reused once a sheet has changed.
    """
    sheets = Sheet.objects.filter(paper=paper, version__in=[part[1] for part in parts])
    pdfs = dict(sheets.values_list("version", "pdf"))
    return join_pdfs((bookmark, bytes(pdfs[version_id])) for bookmark, version_id, _ in parts)


def _format_bookmark(version: Version) -> str:
    return version.entry.player + (f", round {version.round}" if version.round else "")


def _compute_sheet_digest(version: Version, site_url: str) -> str:
    """Return a hash of the inputs to the PDF sheet of `version`, other than the list itself.

    They are the player's name, the event's name, date and round count, `site_url`, the catalogue
    revision and any ruling with a reason. A cached `Sheet` with a different hash is stale.
    """
    event = version.entry.event
    # Every ruling that is printed on a sheet has a reason.
    ruling = (version.ruling, version.reason, str(version.ruled_by_id)) if version.reason else ()
    # Sheets are rendered from the current catalogue.
    revision = str(get_current_revision())
    event_fields = (event.name, event.date.isoformat(), str(event.rounds))
    return compute_request_id(version.entry.player, *event_fields, site_url, revision, *ruling)
