"""Real `eldfall serve` processes on loopback, for tests and benchmarks."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit, urlunsplit
from urllib.request import ProxyHandler, build_opener
from uuid import uuid4

import psycopg

MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]


@dataclass
class RunningServer:
    url: str
    process: subprocess.Popen


def make_environment(data_dir, **variables):
    """Return a subprocess's environment: SQLite in `data_dir`, unless DATABASE_URL is passed."""
    return os.environ | {"ELDFALL_DATA_DIR": str(data_dir), "DATABASE_URL": ""} | variables


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def run_server(data_dir, *arguments, command=MANAGE, stderr=None, **variables):
    port = find_free_port()
    process = subprocess.Popen(
        [*command, "serve", "--port", str(port), *arguments],
        env=make_environment(data_dir, **variables),
        stdout=subprocess.DEVNULL,
        stderr=stderr,
        start_new_session=True,
    )
    try:
        server = RunningServer(f"http://127.0.0.1:{port}", process)
        _wait_until_healthy(server)
        yield server
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def create_temporary_postgresql(template_name="template1"):
    """Yield the URL of a new database on the server that DATABASE_URL names, then drop it.

    It is a copy of the database `template_name`, which by default is empty.
    """
    url, name = os.environ["DATABASE_URL"], f"scratch_{uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE {template_name}")
        try:
            parts = urlsplit(url)
            yield urlunsplit((parts.scheme, parts.netloc, f"/{name}", parts.query, ""))
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def _wait_until_healthy(server):
    opener, deadline = build_opener(ProxyHandler({})), time.monotonic() + 180
    while server.process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), opener.open(f"{server.url}/healthz", timeout=30):
            return
        time.sleep(0.1)
    raise RuntimeError("The server did not start.")


def run_eldfall(data_dir, *arguments, **variables):
    """Run one `eldfall` command, and return the completed process."""
    return subprocess.run(
        [*MANAGE, *map(str, arguments)],
        env=make_environment(data_dir, **variables),
        capture_output=True,
        text=True,
        timeout=180,
    )
