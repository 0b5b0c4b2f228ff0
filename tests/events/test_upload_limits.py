from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from builder.events import tasks as event_tasks
from builder.events.models import Batch, Bundle, Sheet, Upload
from builder.events.services import uploads
from builder.events.services.upload_queue import dequeue_upload
from builder.hosting.tasks import purge_expired_data
from builder.jobs.exceptions import JobAbortedError
from tests.events.test_bulk_upload import LIST_JSON, finish_batch, make_zip, upload_files
from tests.support.tournament import enter_player, make_event, reverse_event_url

MB = 2**20


def post_zip(client, event, megabytes, nonce=""):
    archive = make_zip({f"{number}.txt": bytes(MB) for number in range(megabytes)})
    fields = {"files": SimpleUploadedFile("all.zip", archive), "nonce": nonce}
    return client.post(reverse_event_url("drop_read", event.key), fields).status_code


@pytest.fixture
def small_quotas(monkeypatch):
    monkeypatch.setattr(uploads, "MAX_PENDING_BYTES_PER_EVENT", 3 * MB)
    monkeypatch.setattr(uploads, "MAX_PENDING_BYTES_PER_ORGANISER", 4 * MB)


def test_unparsed_bytes_are_bounded_for_each_event(event, judge, small_quotas):
    assert [post_zip(judge, event, 2, nonce) for nonce in "aab"] == [302, 302, 413]
    assert Upload.objects.count() == 2
    finish_batch(judge, event, Batch.objects.get())
    assert post_zip(judge, event, 2) == 413  # The unreadable files are queued.
    for upload in Upload.objects.all():
        dequeue_upload(upload)
    assert post_zip(judge, event, 2) == 302


def test_a_reused_nonce_does_not_bypass_the_quota(event, judge, small_quotas):
    post_zip(judge, event, 3, "same")
    upload_files(judge, event, {"other.txt": bytes(MB)}, "same")
    assert Upload.objects.count() == 3


def test_unparsed_bytes_are_bounded_for_each_organiser(event, organiser, small_quotas):
    other_event = make_event(organiser=event.organiser)
    assert [post_zip(organiser, target, 3) for target in (event, other_event)] == [302, 413]


def test_uploads_count_towards_the_storage_limit_of_an_address(
    rate_limit_clock, event, judge, settings
):
    settings.RATE_FACTOR = 0.01  # 2.56 MB
    assert [post_zip(judge, event, 2, nonce) for nonce in "ab"] == [302, 429]


def test_a_transaction_stores_at_most_two_megabytes(event, judge):
    with CaptureQueriesContext(connection) as queries:
        post_zip(judge, event, 5)
    assert sum('INTO "events_upload"' in query["sql"] for query in queries) == 3


def test_upload_in_a_temporary_file_is_stored(event, judge, settings):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 0
    upload_files(judge, event, {"all.zip": make_zip({"Ada.json": LIST_JSON})})
    assert bytes(Upload.objects.get().content) == LIST_JSON


def test_upload_whose_parsing_was_aborted_is_not_parsed_again(event, judge, monkeypatch):
    def abort_job(*args, **kwargs):
        raise JobAbortedError("timeout")

    monkeypatch.setattr(event_tasks, "create_review", abort_job)
    page = finish_batch(judge, event, upload_files(judge, event, {"Ada.json": LIST_JSON}))
    assert len(page.context["queued_uploads"]) == 1


@pytest.mark.parametrize(("age_days", "expected_counts"), [(6, [2, 2, 1, 1]), (8, [1, 1, 0, 0])])
def test_abandoned_bulk_work_is_purged_after_a_week(event, judge, age_days, expected_counts):
    finish_batch(judge, event, upload_files(judge, event, {"Ada.json": LIST_JSON}))
    upload_files(judge, event, {"Bo.json": LIST_JSON})
    version = enter_player(event, "Cy").get_current_version()
    event_tasks.create_bundle(event, [version], "a4")
    Sheet.objects.create(version=version, paper="a4", pdf=b"pdf")
    for model in (Batch, Bundle):
        model.objects.update(created=timezone.now() - timedelta(days=age_days))
    purge_expired_data()
    assert [model.objects.count() for model in (Batch, Upload, Bundle, Sheet)] == expected_counts
