"""The heaviest inputs that one visitor can send, each from one address to our own server.

Each `prepare_` function builds its input, and returns a function that sends it once and returns
the statuses. So building an input takes no CPU time from the measurement.
"""

import gzip
import json
import socket
import time
import zipfile
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from io import BytesIO
from urllib.parse import urlsplit
from uuid import uuid4

from PIL import Image

from builder.lists.formats.code import build_code_path
from builder.lists.formats.document import write_json
from rules.party import Question
from scripts.benchmarks.clients import BrowserClient, EditorTab, poll_print
from scripts.benchmarks.harness import MB, make_temporary_directory
from tests.support.http_client import ClientResponse
from tests.support.list_files import SAMPLES_DIRECTORY, make_workbook
from tests.support.photos import encode_test_image, get_photo_page_url
from tests.support.servers import run_eldfall
from tests.support.tournament import STARTER

SendLoad = Callable[[], list[int]]
CreateClient = Callable[[], BrowserClient]  # returns a client with no cookie, at the load's address

LARGE_PARTY = replace(STARTER, extra=(("x-pad", "a" * 240_000),))
LARGE_STATIC_FILE = "/static/drf_spectacular_sidecar/swagger-ui-dist/swagger-ui-bundle.js"
STALL_SECONDS = 3
TIMESTAMP = "2026-03-01T12:00:00Z"


def send_concurrently(requests: list[Callable[[], ClientResponse]]) -> list[int]:
    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(lambda send_request: send_request().status, requests))


def prepare_photos(create_client: CreateClient) -> SendLoad:
    image = Image.new("RGBA", (5000, 5000), (255, 0, 0, 200))
    photo, path = encode_test_image(image, "WEBP", lossless=True), get_photo_page_url("nightshade")
    return lambda: send_concurrently(
        [partial(create_client().upload_file, path, "photo", photo) for _ in range(10)]
    )


def prepare_list_photos(create_client: CreateClient) -> SendLoad:
    with Image.open(SAMPLES_DIRECTORY / "pictures/photo-dim-table.jpg") as image:
        photo = encode_test_image(image.resize((3024, 4032)), "JPEG")

    def send_ten_photos() -> list[int]:
        return send_concurrently(
            [partial(create_client().call_api, "read", photo) for _ in range(10)]
        )

    return lambda: [status for _ in range(3) for status in send_ten_photos()]


def prepare_account_import(
    create_client: CreateClient, party_count: int, game_count: int
) -> SendLoad:
    game = {"revision": 1, "finished": TIMESTAMP, "vp": 1, "vp_against": 0}
    games = [game | {"key": f"{number:x}"} for number in range(game_count)]
    parties = [
        {
            "created": TIMESTAMP,
            "updated": TIMESTAMP,
            "party": json.loads(write_json(replace(STARTER, name=f"Party {number}"))),
            "games": games,
        }
        for number in range(party_count)
    ]
    export = json.dumps({"format": "eldfall-account", "version": 1, "parties": parties}).encode()
    return lambda: [create_client().upload_file("/check", "file", export).status]


def prepare_zips(create_client: CreateClient) -> SendLoad:
    with zipfile.ZipFile(buffer := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(60):
            archive.writestr(f"{number}.txt", b" " * MB)
    organiser = create_client()
    path = f"{organiser.create_event()[0]}/files"
    return lambda: [
        organiser.upload_file(path, "files", buffer.getvalue()).status for _ in range(10)
    ]


def prepare_copies(create_client: CreateClient) -> SendLoad:
    path = f"{build_code_path(LARGE_PARTY)}/copy"
    return lambda: [create_client().post(path).status for _ in range(200)]


def prepare_long_sheet(create_client: CreateClient) -> SendLoad:
    questions = tuple(Question(line=n + 1, text="W" * 5000, content="Which?") for n in range(4))

    def print_sheet() -> list[int]:
        document = write_json(replace(STARTER, name=uuid4().hex, questions=questions))
        return [poll_print(partial(create_client().call_api, "sheet", document)).status]

    return print_sheet


def prepare_workbooks(create_client: CreateClient) -> SendLoad:
    # The first is just within the limit of 6,000 words. In the second, only each sheet is.
    workbooks = [
        make_workbook(**{f"Sheet{n}": [["pouch " * 10]] * row_count for n in range(20)})
        for row_count in (29, 590)
    ]
    return lambda: send_concurrently(
        [partial(create_client().call_api, "read", workbook) for workbook in workbooks * 5]
    )


def prepare_pipelining(create_client: CreateClient) -> SendLoad:
    client = create_client()
    url = urlsplit(client.url)
    request = (
        f"GET {LARGE_STATIC_FILE} HTTP/1.1\r\n"
        f"Host: {url.netloc}\r\nX-Forwarded-For: {client.address}\r\n\r\n"
    )

    def stall_connections() -> list[int]:
        with ExitStack() as stack:
            connections = [
                stack.enter_context(socket.create_connection((url.hostname, url.port), timeout=30))
                for _ in range(12)
            ]
            for connection in connections:
                connection.sendall(request.encode() * 50)
            time.sleep(STALL_SECONDS)
            return [int(connection.recv(64).split()[1]) for connection in connections]

    return stall_connections


def prepare_batch(create_client: CreateClient) -> SendLoad:
    client = create_client()
    tab = EditorTab(client, client.post(f"{build_code_path(LARGE_PARTY)}/copy").headers["Location"])

    def send_batch() -> list[int]:
        changes = [{"action": "settings", "name": uuid4().hex} for _ in range(20)]
        return [tab.send_changes(*changes).status]

    return send_batch


def prepare_damaged_pdf(create_client: CreateClient) -> SendLoad:
    stream = zlib.compress(bytes(8 * MB))[:-4] + b"\xff" * 4  # replaces the checksum
    pdf = b"%PDF-1.7\n" + (b"stream\n" + stream + b"\nendstream\n") * 240 + b"%%EOF"
    return lambda: [create_client().call_api("read", pdf).status]


def prepare_damaged_backup(create_client: CreateClient) -> SendLoad:
    """Prepare the one load that is a command, not a request. Its status is the exit status."""
    directory = make_temporary_directory()
    path = directory / "backup.gz"
    run_eldfall(directory, "backup", path).check_returncode()
    with path.open("ab") as file:
        file.write(gzip.compress(b"a" * MB) * 1024)

    def restore_backup() -> list[int]:
        result = run_eldfall(directory, "restore", path, "--overwrite")
        assert "damaged" in result.stderr, result.stderr
        return [result.returncode]

    return restore_backup
