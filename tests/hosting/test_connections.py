"""Slow and absent clients, and the translation to WSGI, on a server in the test's own process."""

import errno
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from http.client import HTTPResponse

import pytest

from builder.guards.middleware import ARRIVAL_TIME_KEY
from builder.hosting import connections, gateway
from builder.hosting.server import REQUEST_THREAD_COUNTS, serve_requests

MB = 2**20
# More than the system buffers for a client that does not read.
LARGE_CONTENT = bytes(range(256)) * (16 * MB // 256)
THREAD_COUNT = max(REQUEST_THREAD_COUNTS.values())


class LocalServer:
    """`/large` returns `LARGE_CONTENT`, and any other path describes the request in JSON.

    `/blocked` first waits for `unblocked`.
    """

    def __init__(self, listener, cleanup):
        self.address, self.cleanup = listener.getsockname(), cleanup
        self.started_requests = threading.Semaphore(0)
        self.unblocked, self.stopped = threading.Event(), threading.Event()
        self.paths = []

    def handle_request(self, environ, start_response):
        self.paths.append(path := environ["PATH_INFO"])
        self.started_requests.release()
        start_response("200 OK", [])
        if path == "/large":
            return [LARGE_CONTENT]
        if path == "/blocked":
            self.unblocked.wait(60)
        fields = {key: value for key, value in environ.items() if not key.startswith("wsgi.")}
        return [json.dumps(fields | {"body_size": len(environ["wsgi.input"].read())}).encode()]

    def send(self, data):
        """Open a connection, send `data`, and return its socket."""
        client = self.cleanup.enter_context(socket.create_connection(self.address, timeout=30))
        client.sendall(data)
        return client

    def wait_for_requests(self, count):
        for _ in range(count):
            assert self.started_requests.acquire(timeout=30)

    def assert_responsive(self):
        assert read_response(self.send(make_request("/other"))).status == 200


@pytest.fixture
def server(caplog):
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        with ExitStack() as cleanup:
            server = LocalServer(listener, cleanup)
            cleanup.callback(server.stopped.set)
            cleanup.callback(server.unblocked.set)
            server.future = pool.submit(
                serve_requests, server.handle_request, listener, lambda: not server.stopped.is_set()
            )
            yield server
        server.future.result()
    assert [record for record in caplog.get_records("call") if record.levelname == "ERROR"] == []


def make_request(path, *headers, method="GET", body=b""):
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: a", *headers, "\r\n"]).encode() + body


def make_upload(declared_size, sent_size, path="/upload"):
    header = f"Content-Length: {declared_size}"
    return make_request(path, header, method="POST", body=bytes(sent_size))


def read_response(client):
    (response := HTTPResponse(client)).begin()
    response.content = response.read()
    return response


def read_environ(client):
    return json.loads(read_response(client).content)


def count_bytes_until_closed(client):
    byte_count = 0
    with suppress(ConnectionResetError):
        while data := client.recv(MB):
            byte_count += len(data)
    return byte_count


def test_clients_that_pipeline_and_never_read_hold_no_thread(server):
    client_count = THREAD_COUNT + 1
    for _ in range(client_count):
        server.send(make_request("/large") * 50)
    server.wait_for_requests(client_count)
    server.assert_responsive()
    # Each client has the response that is being sent, and at most one that waits behind it.
    assert server.paths.count("/large") <= 2 * client_count


def test_unread_responses_past_the_spool_limit_are_dropped_oldest_first(server, monkeypatch):
    monkeypatch.setattr(connections, "MAX_SPOOLED_BYTES", len(LARGE_CONTENT))
    clients = []
    for _ in range(3):
        clients.append(server.send(make_request("/large")))
        clients[-1].recv(1, socket.MSG_PEEK)
        for _ in range(30):  # so that the system's buffers fill
            server.assert_responsive()
    assert count_bytes_until_closed(clients[0]) < len(LARGE_CONTENT)
    assert [read_response(client).content == LARGE_CONTENT for client in clients[1:]] == [True] * 2


def test_one_response_may_exceed_the_spool_limit(server, monkeypatch):
    monkeypatch.setattr(connections, "MAX_SPOOLED_BYTES", MB)
    assert read_response(server.send(make_request("/large"))).content == LARGE_CONTENT


def test_stalled_upload_past_the_spool_limit_is_dropped_for_an_active_one(server, monkeypatch):
    monkeypatch.setattr(connections, "MAX_SPOOLED_BYTES", 10 * MB)
    stalled = server.send(make_upload(30 * MB, 20 * MB))
    assert read_environ(server.send(make_upload(30 * MB, 30 * MB)))["body_size"] == 30 * MB
    assert count_bytes_until_closed(stalled) == 0


@pytest.mark.parametrize("data", [b"", b"GET / HT", make_upload(9, 1)])
def test_silent_client_times_out_but_a_slow_request_does_not(server, monkeypatch, data):
    waiting = server.send(make_request("/blocked"))
    server.wait_for_requests(1)
    monkeypatch.setattr(connections, "IDLE_TIMEOUT_SECONDS", 0.1)
    assert count_bytes_until_closed(server.send(data)) == 0
    monkeypatch.undo()
    server.unblocked.set()
    assert read_response(waiting).status == 200


def test_client_that_never_reads_times_out(server, monkeypatch):
    client = server.send(make_request("/large"))
    client.recv(1, socket.MSG_PEEK)
    monkeypatch.setattr(connections, "IDLE_TIMEOUT_SECONDS", 0.1)
    for _ in range(2):  # each closes at a later check than the last
        count_bytes_until_closed(server.send(b""))
    assert count_bytes_until_closed(client) < len(LARGE_CONTENT)


def test_connection_limit_evicts_the_longest_idle_client(server, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 3)
    waiting = server.send(make_request("/blocked"))
    server.wait_for_requests(1)
    older, newer = server.send(b""), server.send(b"")
    server.assert_responsive()
    assert count_bytes_until_closed(older) == 0
    server.unblocked.set()
    newer.sendall(make_request("/"))
    assert read_response(waiting).status == read_response(newer).status == 200


def test_connection_closes_after_the_response_if_data_arrives_meanwhile(server):
    client = server.send(make_request("/blocked"))
    server.wait_for_requests(1)
    client.sendall(make_request("/next"))
    server.assert_responsive()
    server.unblocked.set()
    assert read_response(client).headers["Connection"] == "close"


def test_connection_is_reused(server):
    client = server.send(b"")
    for size in (0, 10, MB):
        client.sendall(make_upload(size, size))
        assert read_environ(client)["body_size"] == size


def test_client_that_has_finished_sending_gets_its_response(server):
    client = server.send(make_request("/blocked"))
    client.shutdown(socket.SHUT_WR)
    server.assert_responsive()
    server.unblocked.set()
    assert read_response(client).status == 200


def test_stop_finishes_queued_requests_and_drops_incomplete_ones(server):
    incomplete = server.send(make_upload(9, 1))
    clients = [server.send(make_request("/blocked")) for _ in range(THREAD_COUNT + 2)]
    read_response(server.send(b"invalid\r\n\r\n"))  # so the others have been read
    server.stopped.set()
    assert count_bytes_until_closed(incomplete) == 0
    server.unblocked.set()
    assert {read_response(client).status for client in clients} == {200}


def test_arrival_time_excludes_the_wait_for_a_thread(server):
    clients = [server.send(make_request("/blocked")) for _ in range(THREAD_COUNT + 1)]
    read_response(server.send(b"invalid\r\n\r\n"))
    unblocked_at = time.time()
    server.unblocked.set()
    assert all(read_environ(client)[ARRIVAL_TIME_KEY] <= unblocked_at for client in clients)


def test_environ_has_the_decoded_path_and_no_header_with_an_underscore(server):
    headers = ["X-Forwarded-For: a", "X_Forwarded_For: b", "X-Forwarded-For: c"]
    headers += ["Cookie: d=1", "Cookie: e=2", "Content-Type: text/plain"]
    environ = read_environ(server.send(make_request("http://a//caf%C3%A9?q=%20", *headers)))
    assert environ["PATH_INFO"].encode("latin-1").decode() == "/café"
    assert (environ["QUERY_STRING"], environ["REMOTE_ADDR"]) == ("q=%20", "127.0.0.1")
    assert (environ["HTTP_X_FORWARDED_FOR"], environ["HTTP_COOKIE"]) == ("a, c", "d=1; e=2")
    assert environ["CONTENT_TYPE"] == "text/plain"


def test_chunked_body_gets_a_content_length(server):
    body = b"2\r\nab\r\n1\r\nc\r\n0\r\n\r\n"
    request = make_request("/", "Transfer-Encoding: chunked", method="POST", body=body)
    environ = read_environ(server.send(request))
    assert (environ["CONTENT_LENGTH"], environ["body_size"]) == ("3", 3)


def test_body_past_the_limit_is_counted_but_not_stored(server, monkeypatch):
    monkeypatch.setattr(gateway, "MAX_BODY_BYTES", MB)
    environ = read_environ(server.send(make_upload(3 * MB, 3 * MB)))
    assert environ["CONTENT_LENGTH"] == str(3 * MB) and environ["body_size"] <= MB


@pytest.mark.parametrize(
    ("request_data", "expected_statuses"),
    [
        (make_request("/" + "a" * 31 * 2**10), {200}),
        # uvicorn responds with 400 if the headers arrive in several parts.
        (make_request("/" + "a" * 33 * 2**10), {400, 431}),
        (make_request("/", "Content-Length: 5", "Transfer-Encoding: chunked"), {400}),
    ],
    ids=["31 KB", "33 KB", "two lengths"],
)
def test_oversized_or_ambiguous_headers_are_rejected(server, request_data, expected_statuses):
    assert read_response(server.send(request_data)).status in expected_statuses


def test_full_disk_rejects_a_large_upload_and_still_sends_a_large_response(server, monkeypatch):
    def raise_disk_full(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(gateway, "TemporaryFile", raise_disk_full)
    monkeypatch.setattr(gateway.SpooledTemporaryFile, "rollover", raise_disk_full)
    size = connections.MAX_IN_MEMORY_BYTES + 1
    assert read_response(server.send(make_upload(size, size))).status == 507
    assert read_response(server.send(make_request("/large"))).content == LARGE_CONTENT
