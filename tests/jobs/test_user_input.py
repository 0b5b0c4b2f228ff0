"""Heavy work on users' input goes to the job pool, and ordinary lists do not."""

import pickle
import sys
from functools import partial
from unittest.mock import Mock

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from PIL import Image

from builder.events.models import Upload
from builder.jobs import queue
from builder.jobs.exceptions import JobAbortedError
from builder.jobs.process import PoolProcess
from builder.jobs.steps import StepOptions, run_step_here
from builder.lists.exceptions import InputTooLargeError, MultipleListsError
from builder.lists.formats.code import build_code_path
from builder.lists.formats.writers import write_text
from builder.lists.parsers.tables.workbook_loader import load_workbook_sheets
from builder.lists.tasks import run_parser
from builder.lists.types import OLE_SIGNATURE
from builder.photos import images
from builder.photos.models import Crop
from tests.support.http_client import EVENT_FORM_DATA
from tests.support.list_files import make_blank_pdf, make_ods, make_ods_row, make_workbook
from tests.support.parties import HELIAN, make_party
from tests.support.photos import encode_test_image, make_striped_image
from tests.support.saved_parties import save_party_for

pytestmark = pytest.mark.django_db

PARTY = make_party(HELIAN, "flameshaper")
LARGE_PARTY = make_party(HELIAN, *["flameshaper"] * 50)
DOCUMENT = b'{"faction": "helian-league", "models": [{"profile": "flameshaper"}]}'


def copy_by_pickle(value):
    return pickle.loads(pickle.dumps(value))


@pytest.fixture
def jobs(monkeypatch):
    """The jobs that were queued. Each runs in this thread, but is pickled as for a subprocess."""
    queued_jobs = []

    def run_pickled_job(scheduler, job):
        queued_jobs.append(job)
        try:
            return copy_by_pickle(run_step_here(copy_by_pickle(job.steps[-1])).result)
        except Exception as error:
            raise copy_by_pickle(error) from None

    monkeypatch.setattr(queue, "_scheduler", queue.Scheduler())
    monkeypatch.setattr(queue, "_wait_for_job", run_pickled_job)
    return queued_jobs


@pytest.mark.parametrize(
    ("make_data", "job_count"),
    [
        (lambda: b"Flameshaper", 0),
        (lambda: DOCUMENT, 0),
        (lambda: b"Flameshaper" + b"\n" * 3000, 1),
        (lambda: b"Flameshaper" + b"\n//" + b" x" * 100, 1),
        (lambda: make_workbook(List=[["Flameshaper"]]), 1),
        (lambda: make_blank_pdf(DOCUMENT), 1),
    ],
)
def test_only_files_and_long_text_are_parsed_in_a_job(parse_input, jobs, make_data, job_count):
    assert (parse_input(make_data()).party, len(jobs)) == (PARTY, job_count)


def test_ods_but_not_xlsx_is_parsed_one_at_a_time_on_the_machine(jobs):
    run_parser(len, make_ods(make_ods_row("Flameshaper")))
    run_parser(len, make_workbook(List=[["Flameshaper"]]))
    assert [job.options.needs_extra_memory for job in jobs] == [True, False]


def make_largest_ods():
    """Return 20 sheets that each span 6,000 rows and 100 columns, with 1 MB of text in all."""
    empty_cells = '<table:table-cell table:number-columns-repeated="99"/>'
    sheet = (
        make_ods_row(*["x" * 34] * 10, attributes='table:number-rows-repeated="149"')
        + make_ods_row(empty_cells, attributes='table:number-rows-repeated="5850"')
        + make_ods_row(empty_cells, "x")
    )
    sheet_start = '</table:table><table:table table:name="Sheet {}">'
    return make_ods(sheet, *(sheet_start.format(number) + sheet for number in range(2, 21)))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits memory.")
def test_largest_ods_fits_a_memory_limit_below_that_of_other_files(jobs):
    data, process = make_largest_ods(), PoolProcess()
    run_parser(len, data)
    assert jobs[0].options.memory_bytes == 416 * 2**20
    try:
        _, sheets = process.run_step(partial(load_workbook_sheets, data), jobs[0].options).result
    finally:
        process.close()
    assert [sheet.cell_count for sheet in sheets] == [149 * 10 + 1] * 20


def test_lists_of_several_players_come_back_from_a_job(parse_input, jobs):
    rows = [["Player", "Unit"], ["Ann", "Flameshaper"], ["Bo", "Anari"]]
    with pytest.raises(MultipleListsError, match="several players") as raised:
        parse_input(make_workbook(List=rows))
    assert len(list(raised.value.iter_lists())) == 2


def test_upload_of_several_players_is_split_in_a_job(admin_client, jobs):
    dashboard_url = admin_client.post(reverse("events:new"), EVENT_FORM_DATA).url
    file = SimpleUploadedFile("all.csv", b"Player,Unit\nAnn,Flameshaper\nBo,Anari")
    batch_url = admin_client.post(f"{dashboard_url}/files", {"files": file}).url
    jobs.clear()
    admin_client.post(f"{batch_url}/step")
    assert (Upload.objects.count(), len(jobs)) == (2, 1)


def test_aborted_job_is_a_rejection_of_its_input(parse_input, jobs, monkeypatch):
    def abort_job(scheduler, job):
        raise JobAbortedError("timeout")

    monkeypatch.setattr(queue, "_wait_for_job", abort_job)
    with pytest.raises(InputTooLargeError):
        parse_input(make_blank_pdf(DOCUMENT))
    with pytest.raises(images.PhotoRejectedError):
        images.normalize_uploaded_image(b"")


@pytest.mark.parametrize(
    ("data", "reason", "expected_code"),
    [
        (make_ods(), "timeout", "workbook-timeout"),
        (make_ods(), "crashed", "workbook-too-large"),
        (OLE_SIGNATURE, "out-of-memory", "workbook-too-large"),
        (b"content.xml " * 200, "timeout", "timeout"),
    ],
    ids=["slow ods", "large ods", "large xls", "text"],
)
def test_aborted_ods_or_xls_is_rejected_as_a_workbook(
    parse_input, jobs, monkeypatch, data, reason, expected_code
):
    monkeypatch.setattr(queue, "_wait_for_job", Mock(side_effect=JobAbortedError(reason)))
    with pytest.raises(InputTooLargeError) as raised:
        parse_input(data)
    assert raised.value.code == expected_code


def test_photo_is_decoded_and_cropped_in_jobs(jobs):
    full_jpeg = images.normalize_uploaded_image(encode_test_image(make_striped_image("red")))
    images.crop_jpeg(full_jpeg, Crop(), 100)
    assert len(jobs) == 2


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits memory.")
def test_largest_photo_fits_the_memory_limit():
    data = encode_test_image(
        Image.new("RGBA", (5000, 5000), (255, 0, 0, 200)), "WEBP", lossless=True, method=0
    )
    step, process = partial(images.normalize_uploaded_image, data), PoolProcess()
    try:
        jpeg = process.run_step(step, StepOptions(memory_bytes=queue.EXTRA_MEMORY_BYTES)).result
    finally:
        process.close()
    assert jpeg.startswith(b"\xff\xd8")


@pytest.mark.parametrize(("party", "job_count"), [(PARTY, 0), (LARGE_PARTY, 1)])
def test_only_large_party_is_exported_in_a_job(client, catalogue, jobs, party, job_count):
    response = client.get(
        reverse("parties:download", args=[save_party_for(client, party).key, "text"])
    )
    assert (response.text, len(jobs)) == (write_text(party, catalogue), job_count)


def test_pack_is_read_in_a_job(admin_client, jobs):
    url = reverse("editions:upload")
    assert admin_client.post(url, {"example": "chronicles-of-blood"}).context["pack"]
    assert admin_client.post(url, {"text": "{"}).context["errors"]
    assert len(jobs) == 2


@pytest.mark.parametrize(("party", "job_count"), [(PARTY, 0), (LARGE_PARTY, 1)])
def test_only_large_linked_party_is_rendered_in_a_job(client, jobs, party, job_count):
    cards = client.get(build_code_path(party)).context["cards"]
    assert (len(cards), len(jobs)) == (1, job_count)


def test_advice_is_computed_in_a_job(client, jobs):
    response = client.get(reverse("parties:advice", args=[save_party_for(client, PARTY).key]))
    assert response.context["suggestions"] and len(jobs) == 1


@pytest.mark.parametrize(
    ("route", "padding_length", "job_count"),
    [("validate", 0, 0), ("validate", 10_000, 1), ("advise", 0, 1)],
)
def test_api_runs_advice_and_long_documents_in_a_job(
    client, jobs, route, padding_length, job_count
):
    body = DOCUMENT + b" " * padding_length
    response = client.post(f"/api/v1/{route}", body, content_type="application/json")
    assert (response.status_code, len(jobs)) == (200, job_count)
