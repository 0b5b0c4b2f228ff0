"""Clients that send what a browser does. Each request must work on the baseline release too."""

import gzip
import html
import json
import re
import time
from collections.abc import Callable
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from random import Random
from uuid import uuid4

from tests.support.http_client import EVENT_FORM_DATA, ClientResponse, HttpClient

PLAYER_ADDRESS = "192.0.2.1"
# Less than either server's keep-alive timeout, so that no request meets a closed connection.
MAX_IDLE_SECONDS = 2
PRINT_TIMEOUT_SECONDS = 600


def extract_match(pattern: str, text: str) -> str:
    match = re.search(pattern, text)
    assert match, f"The response has no match for {pattern}"
    return html.unescape(match[1])


def require_status(response: ClientResponse, expected_status: int = 200) -> ClientResponse:
    assert response.status == expected_status, f"Status {response.status}: {response.body[:300]}"
    return response


def measure_seconds(function: Callable[[], object]) -> float:
    started_at = time.perf_counter()
    function()
    return time.perf_counter() - started_at


class BrowserClient(HttpClient):
    """A client at `address` that accepts gzip and keeps its connection open. Not thread-safe."""

    def __init__(self, url: str, address: str = PLAYER_ADDRESS) -> None:
        super().__init__(url)
        self.address, self.last_used_at = address, 0.0
        self.connection = HTTPConnection(url.removeprefix("http://"), timeout=120)

    def send_request(self, method, path, body, headers=()) -> ClientResponse:
        if time.monotonic() - self.last_used_at > MAX_IDLE_SECONDS:
            self.connection.close()
        default_headers = {
            "Cookie": "; ".join(f"{name}={value}" for name, value in self.cookies.items()),
            "Accept-Encoding": "gzip",
            "X-Forwarded-For": self.address,
        }
        self.connection.request(method, path, body, default_headers | dict(headers))
        response = self.connection.getresponse()
        content, self.last_used_at = response.read(), time.monotonic()
        for header in response.headers.get_all("Set-Cookie", []):
            self.cookies |= {name: morsel.value for name, morsel in SimpleCookie(header).items()}
        if response.headers["Content-Encoding"] == "gzip":
            content = gzip.decompress(content)
        return ClientResponse(response.status, response.headers, content)

    def call_api(self, route: str, body: str | bytes) -> ClientResponse:
        headers = {"Content-Type": "application/json"}
        body = body.encode() if isinstance(body, str) else body
        return self.send_request("POST", f"/api/v1/{route}", body, headers)

    def create_event(self) -> tuple[str, str]:
        """Sign up and create an event. Return the paths of its dashboard and its invitation."""
        require_status(self.sign_up(f"organiser-{uuid4().hex[:8]}"), 302)
        dashboard_path = self.post("/events/new", **EVENT_FORM_DATA).headers["Location"]
        page = self.get(f"{dashboard_path}/invite")
        return dashboard_path, extract_match(r"(/join/[\w-]+)", page.text)

    def submit_list(self, invitation_path: str, player_name: str, document: str) -> None:
        form = {"player": player_name, "document": document, "nonce": uuid4().hex}
        require_status(self.post(f"{invitation_path}/hand-in", **form), 302)


def poll_print(send_request: Callable[[], ClientResponse]) -> ClientResponse:
    """Call `send_request` until its status is not 503, waiting as `Retry-After` says."""
    deadline = time.monotonic() + PRINT_TIMEOUT_SECONDS
    while (response := send_request()).status == 503 and time.monotonic() < deadline:
        time.sleep(int(response.headers["Retry-After"]))
    return response


class EditorTab:
    """The party at `path`, open in the editor. It sends changes and applies patches as queue.js."""

    def __init__(self, client: BrowserClient, path: str, seed: int = 0) -> None:
        self.client, self.path, self.rng = client, path, Random(seed)
        self.html, self.digest, self.tap_count = "", "", 0
        self.apply_patch(json.loads(client.get(path, {"X-Builder": "1"}).body))
        self.add_actions = sorted(set(re.findall(r'value="(add [\w-]+)"', self.html)))

    @classmethod
    def open_starter(cls, client: BrowserClient) -> "EditorTab":
        return cls(client, client.post("/parties/new", starter=1).headers["Location"])

    def apply_patch(self, payload: dict) -> None:
        old_lines, lines = self.html.split("\n"), []
        for item in payload["patch"]:
            lines += [item] if isinstance(item, str) else old_lines[item[0] : sum(item)]
        self.html, self.digest = "\n".join(lines), payload["digest"]

    def send_changes(self, *changes: dict[str, str]) -> ClientResponse:
        """Send `changes` as one batch, and assert that each is applied."""
        revision = extract_match(r'data-revision="(\d+)"', self.html)
        batch = [change | {"id": uuid4().hex, "revision": revision} for change in changes]
        response = self.client.post(
            f"{self.path}/change",
            {"X-Builder": "1"},
            changes=json.dumps(batch),
            show=extract_match(r'data-show="([\w-]*)"', self.html),
            digest=self.digest,
        )
        payload = json.loads(require_status(response).body)
        outcomes = payload["outcomes"].values()
        assert all(outcome.get("changed") for outcome in outcomes), outcomes
        self.apply_patch(payload)
        return response

    def list_model_keys(self) -> list[str]:
        return re.findall(r'id="m-([\w-]+)"', self.html)

    def add_random_model(self) -> None:
        self.send_changes({"action": self.rng.choice(self.add_actions)})

    def send_tap(self) -> None:
        """Add a model and remove it, on alternate calls."""
        if self.tap_count % 2:
            self.send_changes({"action": "undo"})
        else:
            self.add_random_model()
        self.tap_count += 1
