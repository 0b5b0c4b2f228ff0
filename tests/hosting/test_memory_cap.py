"""A server with a memory cap rejects input over each documented limit, with a message."""

import re
import shutil

import pytest

from tests.support import oversized
from tests.support.http_client import EVENT_FORM_DATA, HttpClient
from tests.support.oversized import MB
from tests.support.servers import MANAGE, run_eldfall, run_server

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("prlimit"), reason="needs prlimit"),
]
MEMORY_CAP_BYTES = 512 * MB
GRANT_STAFF_SCRIPT = "from builder.accounts.models import User; User.objects.update(is_staff=True)"
OVERSIZED_LISTS = {
    "long": (lambda: oversized.make_long_json(3 * MB // 2), "limit of 1 MB"),
    "deep": (oversized.make_deeply_nested_json, "nested|recursion"),
    "workbook": (oversized.make_workbook_bomb, "limit of 5 MB"),
    "workbook that states a small size": (
        lambda: oversized.make_workbook_bomb(declared_size=1000),
        "damaged",
    ),
    "PDF": (oversized.make_pdf_bomb, "limit of 50 MB"),
    "31 MB": (lambda: b"a" * 31 * MB, "limit of (1|4|20) MB"),
    "40 MB": (lambda: b"a" * 40 * MB, "limit of (32|20|4) MB"),
}
each_list = pytest.mark.parametrize(
    ("make_content", "message"), OVERSIZED_LISTS.values(), ids=OVERSIZED_LISTS
)


@pytest.fixture(scope="module")
def staff_client(make_data_dir):
    """A client that is logged in as staff, on a server with a memory cap."""
    directory = make_data_dir()
    capped_command = ["prlimit", f"--data={MEMORY_CAP_BYTES}", *MANAGE]
    with run_server(directory, "--workers", "1", command=capped_command) as server:
        (client := HttpClient(server.url)).sign_up("Organiser1")
        assert run_eldfall(directory, "shell", "-c", GRANT_STAFF_SCRIPT).returncode == 0
        yield client


@pytest.fixture(scope="module")
def dashboard_path(staff_client):
    return staff_client.post("/events/new", **EVENT_FORM_DATA).headers["Location"]


@pytest.fixture(scope="module")
def list_pages(staff_client, dashboard_path):
    invitation = re.search(r"/join/[\w-]+", staff_client.get(f"{dashboard_path}/invite").text)[0]
    entry = staff_client.post(f"{dashboard_path}/walk-in", player="Player 1").headers["Location"]
    return ["/check", f"{invitation}/read", f"{dashboard_path}/walk-in", f"{entry}/replace"]


def assert_rejected(response, message):
    assert response.status in (400, 413), response.status
    assert re.search(message, response.text), re.sub(r"<[^>]*>|\s+", " ", response.text)


def upload_to_dashboard(client, dashboard_path, content):
    """Upload one file to the event, and return the HTML of the resulting page."""
    response = client.upload_file(f"{dashboard_path}/files", "files", content)
    if response.status != 302:
        return response.text
    client.post(f"{response.headers['Location']}/step")
    return client.get(response.headers["Location"]).text


@pytest.mark.parametrize("route", ["validate", "advise", "cards", "sheet"])
@pytest.mark.parametrize("name", ["long", "deep", "40 MB"])
def test_api_rejects_oversized_document(staff_client, route, name):
    make_content, message = OVERSIZED_LISTS[name]
    headers = {"Content-Type": "application/json"}
    assert_rejected(
        staff_client.send_request("POST", f"/api/v1/{route}", make_content(), headers), message
    )


@each_list
def test_every_list_upload_rejects_oversized_file(
    staff_client, dashboard_path, list_pages, make_content, message
):
    content = make_content()
    assert_rejected(staff_client.send_request("POST", "/api/v1/read", content), message)
    for page in list_pages:
        assert_rejected(staff_client.upload_file(page, "file", content), message)
    assert re.search(message, upload_to_dashboard(staff_client, dashboard_path, content))


@pytest.mark.parametrize(
    ("make_content", "message"),
    [
        (oversized.make_zip_bomb, "larger than the limit of 20 MB"),
        (lambda: oversized.make_zip_bomb(declared_size=1000), "damaged inside the zip"),
        (oversized.make_zip_of_large_files, "unpacks to more than the limit of 64 MB"),
        (lambda: oversized.make_zip_of_many_files(1001), "the limit is 1,000"),
        (lambda: oversized.make_zip_of_many_files(690_000), "the limit is 1,000"),
    ],
    ids=["one file", "a small stated size", "many megabytes", "1,001 files", "690,000 files"],
)
def test_bulk_upload_rejects_oversized_zip(staff_client, dashboard_path, make_content, message):
    assert message in upload_to_dashboard(staff_client, dashboard_path, make_content())


def test_pack_upload_rejects_oversized_file(staff_client):
    page = "/editions/upload"
    assert (
        "limit of 4 MB"
        in staff_client.upload_file(page, "file", oversized.make_long_json(31 * MB)).text
    )
    assert (
        "nested too deeply"
        in staff_client.upload_file(page, "file", oversized.make_deeply_nested_json()).text
    )
    assert (
        "limit of 4 MB"
        in staff_client.post(page, previewed=oversized.make_pack_preview_bomb()).text
    )
    assert_rejected(staff_client.upload_file(page, "file", bytes(40 * MB)), "limit of 32 MB")


def test_printing_works_under_memory_cap(staff_client):
    assert staff_client.get(f"{staff_client.start_party()}/sheet.pdf").body.startswith(b"%PDF-")
