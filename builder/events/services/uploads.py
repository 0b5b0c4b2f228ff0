"""Store the files of a batch until they are parsed, within a quota for each event and organiser.

Archives are unpacked in the job pool, and each transaction stores a bounded number of bytes.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile
from django.db import transaction
from django.db.models import Q, QuerySet, Sum
from django.db.models.functions import Length
from django.utils.translation import gettext_lazy

from builder.events.archives import MAX_UNPACKED_BYTES, UploadedList, extract_uploaded_lists
from builder.events.models import Batch, Event, Upload
from builder.events.names import sanitize_line
from builder.events.services.versions import lock_event
from builder.guards.ratelimit import FILE_STORAGE
from builder.guards.storage import charge_storage, measure_text
from builder.jobs.queue import run_job
from builder.lists.exceptions import QuotaExceededError
from builder.lists.limits import MAX_NAME
from builder.transactions import MAX_BATCH_BYTES, MAX_BATCH_ROWS, iterate_with_pauses

MB = 2**20
# The bytes of uploads that are unparsed or queued. An event has room for the largest batch.
MAX_PENDING_BYTES_PER_EVENT = MAX_UNPACKED_BYTES
MAX_PENDING_BYTES_PER_ORGANISER = 2 * MAX_UNPACKED_BYTES


class _ReceivedFile(NamedTuple):
    name: str
    source: bytes | Path  # Django writes a large upload to a temporary file.


def receive_files(
    event: Event, batch_key: str, files: Sequence[UploadedFile], now: datetime
) -> None:
    """Store the lists in `files`, which may be zip archives, in the batch `batch_key` of `event`.

    Raise QuotaExceededError or StorageLimitExceededError if they do not fit.
    """
    received_files = [_ReceivedFile(file.name or "", _get_source(file)) for file in files]
    list_count, content_bytes, name_bytes = run_job(partial(_measure_files, received_files))
    # A repeated submission stores nothing more, so its own batch does not count.
    _enforce_quota(event, Upload.objects.exclude(batch__key=batch_key), content_bytes)
    charge_storage(content_bytes + name_bytes, FILE_STORAGE, row_count=list_count)
    batch = event.batches.get_or_create(key=batch_key)[0]
    run_job(partial(_store_files, batch.pk, received_files, now))


def store_uploads(batch: Batch, uploaded_lists: Iterable[UploadedList], now: datetime) -> None:
    """Add `uploaded_lists`, which arrived at `now`, to `batch`, except those that it already has.

    Raise QuotaExceededError once the quota is full. The lists stored until then are kept.
    """
    uploads = (_build_upload(batch, uploaded_list, now) for uploaded_list in uploaded_lists)
    for group in iterate_with_pauses(_group_uploads(uploads)):
        _insert_uploads(batch.event, group)


def _group_uploads(uploads: Iterable[Upload]) -> Iterator[list[Upload]]:
    """Yield `uploads` in order, in groups that each fit one transaction."""
    group: list[Upload] = []
    for upload in uploads:
        byte_count = sum(
            len(member.content) + len(member.review_json) for member in (*group, upload)
        )
        if group and (byte_count > MAX_BATCH_BYTES or len(group) >= MAX_BATCH_ROWS):
            yield group
            group = []
        group.append(upload)
    if group:
        yield group


def _get_source(file: UploadedFile) -> bytes | Path:
    if isinstance(file, TemporaryUploadedFile):
        return Path(file.temporary_file_path())
    return bytes(file.read())


def _iter_lists(received_files: Sequence[_ReceivedFile]) -> Iterator[UploadedList]:
    def open_files() -> Iterator[UploadedFile]:
        for name, source in received_files:
            with source.open("rb") if isinstance(source, Path) else BytesIO(source) as file:
                yield UploadedFile(file, name)

    return extract_uploaded_lists(open_files())


def _measure_files(received_files: Sequence[_ReceivedFile]) -> tuple[int, int, int]:
    """Return the number of lists in `received_files`, and the bytes of their contents and names."""
    sizes = [
        (len(uploaded_list.content), measure_text(uploaded_list.name[-MAX_NAME:]))
        for uploaded_list in _iter_lists(received_files)
    ]
    return len(sizes), sum(content for content, _ in sizes), sum(name for _, name in sizes)


def _store_files(batch_id: int, received_files: Sequence[_ReceivedFile], now: datetime) -> None:
    # The event may have been deleted since the job was queued.
    if batch := Batch.objects.filter(pk=batch_id).first():
        store_uploads(batch, _iter_lists(received_files), now)


def _build_upload(batch: Batch, file: UploadedList, now: datetime) -> Upload:
    return Upload(
        batch=batch,
        name=sanitize_line(file.name[-MAX_NAME:]) or "Unnamed file",
        digest=hashlib.sha256(file.name.encode(errors="replace") + file.content).hexdigest(),
        content=file.content,
        received=now,
        done=bool(file.error),
        queued=bool(file.error),
        review_json=file.review_json,
        notes=Upload.serialize_notes([file.error or file.name_note]),
    )


@transaction.atomic
def _insert_uploads(event: Event, uploads: list[Upload]) -> None:
    lock_event(event)
    Upload.objects.bulk_create(uploads, ignore_conflicts=True)
    _enforce_quota(event, Upload.objects.all())


def _enforce_quota(event: Event, uploads: QuerySet[Upload], added_bytes: int = 0) -> None:
    """Raise QuotaExceededError if the pending `uploads` and `added_bytes` exceed a quota."""
    pending_uploads = uploads.filter(Q(done=False) | Q(queued=True))
    event_bytes = _sum_content_bytes(pending_uploads.filter(batch__event=event))
    if event_bytes + added_bytes > MAX_PENDING_BYTES_PER_EVENT:
        message = gettext_lazy(
            "An event holds up to %(megabytes)s MB of files that are not entered yet. "
            "Finish its earlier uploads, then upload these files again."
        )
        raise QuotaExceededError(
            message, code="event-upload-quota", megabytes=MAX_PENDING_BYTES_PER_EVENT // MB
        )
    if event.organiser_id is None:
        return
    organiser_uploads = pending_uploads.filter(batch__event__organiser=event.organiser_id)
    if _sum_content_bytes(organiser_uploads) + added_bytes > MAX_PENDING_BYTES_PER_ORGANISER:
        message = gettext_lazy(
            "An organiser’s events hold up to %(megabytes)s MB of files that are not entered yet. "
            "Finish their earlier uploads, then upload these files again."
        )
        raise QuotaExceededError(
            message, code="organiser-upload-quota", megabytes=MAX_PENDING_BYTES_PER_ORGANISER // MB
        )


def _sum_content_bytes(uploads: QuerySet[Upload]) -> int:
    return (
        uploads.aggregate(byte_count=Sum(Length("content") + Length("review_json")))["byte_count"]
        or 0
    )
