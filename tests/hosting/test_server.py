"""Both kinds of server: with workers, and as on Windows, with Unix-only modules unavailable."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from builder.hosting import server as hosting_server
from tests.support.http_client import HttpClient
from tests.support.servers import MANAGE, make_environment, run_server

pytestmark = pytest.mark.slow

# The standard library picks its own Unix modules by the system's name, so it is loaded first.
# pebble chooses `select.poll` in the same way, so it gets a complete copy of `select`.
WITHOUT_UNIX = [
    sys.executable,
    "-c",
    f"""
import asyncio, getpass, os, pathlib, runpy, select, shutil, signal, subprocess, sys, tarfile
import types, pebble.pool.channel
pebble.pool.channel.select = types.SimpleNamespace(**vars(select))
sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "grp", "termios"]))
del os.fork, os.nice, os.link, select.poll, signal.SIGHUP, signal.SIGQUIT
sys.path.insert(0, os.path.dirname({MANAGE[1]!r}))
runpy.run_path({MANAGE[1]!r}, run_name="__main__")
""",
]
PARTY = {"faction": "helian-league", "models": [{"profile": "flameshaper", "leader": True}]}
PARTIAL_REQUESTS = [
    b"GET / HTTP/1.1\r\nHost: 127.0.0.1\r\nAcc",
    b"POST /api/v1/validate HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 900\r\n\r\n{",
]


@pytest.fixture(scope="module", params=[MANAGE, WITHOUT_UNIX], ids=["workers", "without Unix"])
def server(request, make_data_dir):
    with run_server(make_data_dir(), "--workers", "1", command=request.param) as running_server:
        yield running_server


def open_connection(server):
    return socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=30)


@pytest.mark.parametrize("count", [200, 600])
def test_stalled_requests_do_not_block_other_clients(server, count):
    with ExitStack() as stalled:
        for number in range(count):
            stalled.enter_context(open_connection(server)).sendall(PARTIAL_REQUESTS[number % 2])
        with open_connection(server) as other_client:
            other_client.sendall(b"GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
            assert other_client.recv(100).startswith(b"HTTP/1.1 200")


def test_pipelined_downloads_that_nobody_reads_do_not_block_other_clients(server):
    path = b"/static/drf_spectacular_sidecar/swagger-ui-dist/swagger-ui-bundle.js"  # over 1 MB
    with ExitStack() as stalled:
        for _ in range(max(hosting_server.REQUEST_THREAD_COUNTS.values()) + 1):
            client = stalled.enter_context(open_connection(server))
            client.sendall(b"GET %s HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n" % path * 50)
            assert client.recv(12) == b"HTTP/1.1 200"
        for _ in range(50):
            assert HttpClient(server.url).get("/healthz").status == 200


def test_head_is_answered_without_a_body(server):
    with open_connection(server) as client:
        client.sendall(b"HEAD / HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n")
        head, _, body = client.makefile("rb").read().partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 200") and body == b""


def test_short_response_does_not_wait_for_next_pipelined_request():
    first_read, done = threading.Event(), threading.Event()

    def handle_request(environ, start_response):
        if environ["PATH_INFO"] == "/second":
            first_read.wait(60)
        start_response("200 OK", [("Content-Length", "0")])
        return []

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        pool.submit(
            hosting_server.serve_requests, handle_request, listener, lambda: not done.is_set()
        )
        try:
            with socket.create_connection(listener.getsockname(), timeout=30) as client:
                request = b"GET %s HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"
                client.sendall(request % b"/first" + request % b"/second")
                assert client.recv(1000).count(b"200 OK") == 1
                first_read.set()
                assert client.recv(1000).count(b"200 OK") == 1
        finally:
            first_read.set()
            done.set()


def test_api_print_completes_during_graceful_shutdown(server):
    http_client, body = HttpClient(server.url), json.dumps(PARTY).encode()
    assert http_client.send_request("POST", "/api/v1/cards", body).body.startswith(b"%PDF-")
    with open_connection(server) as client:
        head = b"POST /api/v1/sheet HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: %d\r\n\r\n"
        client.sendall(head % len(body) + body)
        assert http_client.get("/healthz").status == 200  # so the first request has been read
        server.process.send_signal(signal.SIGTERM)
        assert b"%PDF-" in client.makefile("rb").read()
    assert server.process.wait(60) == 0


@pytest.mark.parametrize("command", [MANAGE, WITHOUT_UNIX], ids=["workers", "without Unix"])
def test_ctrl_c_during_a_print_writes_no_traceback(data_dir, command):
    with run_server(data_dir, "--workers", "1", command=command, stderr=subprocess.PIPE) as server:
        with open_connection(server) as client:
            body = json.dumps(PARTY).encode()
            head = b"POST /api/v1/cards HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: %d\r\n\r\n"
            client.sendall(head % len(body) + body)
            assert (
                HttpClient(server.url).get("/healthz").status == 200
            )  # so the first has been read
            os.killpg(server.process.pid, signal.SIGINT)  # as a terminal does
            _, error_output = server.process.communicate(timeout=60)
        assert server.process.returncode == 0 and b"Traceback" not in error_output


def test_commands_that_start_together_without_unix_share_one_new_database(tmp_path):
    def run_validate(_):
        command = [*WITHOUT_UNIX, "validate", "-"]
        options = {"input": json.dumps(PARTY), "env": make_environment(tmp_path), "timeout": 180}
        return subprocess.run(command, capture_output=True, text=True, **options)

    with ThreadPoolExecutor() as pool:
        for result in pool.map(run_validate, range(2)):
            assert result.returncode == 0, result.stderr
