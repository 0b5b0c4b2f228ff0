"""Real servers during worker crashes, backups and database outages."""

import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPException
from threading import Event

import pytest

from tests.support.database_proxy import DatabaseProxy
from tests.support.http_client import HttpClient
from tests.support.servers import run_eldfall, run_server

pytestmark = pytest.mark.slow

# Each change names the party after its revision, so a row shows whether it is consistent.
CONSISTENCY_SCRIPT = """
from builder.parties.models import SavedParty
for saved in SavedParty.objects.all():
    step = saved.steps.get(number=saved.step % 100)
    print(saved.key, saved.revision, saved.party.name == f"r{saved.revision}"
          and step.document == saved.document and saved.step == saved.revision - 1
          and saved.steps.count() == min(100, saved.revision))
"""


def rename_party(client, editor_path, revision):
    fields = {"name": f"r{revision + 1}", "size": 85, "play": "rivalry", "kind": "party"}
    return client.post_change(
        editor_path, revision, "settings", faction="coalition-of-thenion", **fields
    )


@contextmanager
def run_writers(url, count=4):
    """Yield a live mapping from each party's key to its last acknowledged revision."""
    acknowledged, stop = {}, Event()

    def write_changes(client, editor_path):
        revision = 2
        while not stop.is_set():
            with suppress(OSError, HTTPException):
                status = rename_party(client, editor_path, revision).status
                assert status == 200
                revision += 1
                acknowledged[editor_path.split("/")[-1]] = revision

    with ThreadPoolExecutor(count) as pool:
        try:
            writers = []
            for _ in range(count):
                editor_path = (client := HttpClient(url)).start_party()
                assert rename_party(client, editor_path, 1).status == 200
                acknowledged[editor_path.split("/")[-1]] = 2
                writers.append(pool.submit(write_changes, client, editor_path))
            yield acknowledged
        finally:
            stop.set()
        for writer in writers:
            writer.result()


def wait_for_writes(acknowledged, write_count):
    target_count, deadline = sum(acknowledged.values()) + write_count, time.monotonic() + 90
    while sum(acknowledged.values()) < target_count:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def assert_consistent(directory, acknowledged, **database):
    result = run_eldfall(directory, "shell", "-v0", "-c", CONSISTENCY_SCRIPT, **database)
    rows = [line.split() for line in result.stdout.splitlines()]
    assert {key for key, _, _ in rows} == acknowledged.keys(), result.stderr
    for key, revision, is_consistent in rows:
        assert int(revision) >= acknowledged[key] and is_consistent == "True"


def test_killed_worker_loses_no_acknowledged_change_and_leaves_no_partial_write(data_dir, database):
    with run_server(data_dir, "--workers", "2", **database) as server:
        list_children_command = ["pgrep", "-P", str(server.process.pid)]
        with run_writers(server.url) as acknowledged:
            for _ in range(5):
                wait_for_writes(acknowledged, 8)
                for worker in subprocess.check_output(list_children_command).split():
                    os.kill(int(worker), signal.SIGKILL)
            wait_for_writes(acknowledged, 8)
    assert_consistent(data_dir, acknowledged, **database)


def test_live_backup_is_consistent_and_restores_in_place(data_dir, database):
    backup_path = data_dir / "site.backup"
    with run_server(data_dir, "--workers", "1", **database) as server:
        with run_writers(server.url, 2) as acknowledged:
            before = dict(acknowledged)
            assert run_eldfall(data_dir, "backup", backup_path, **database).returncode == 0
        editor_path = (later_client := HttpClient(server.url)).start_party()
        assert (
            run_eldfall(data_dir, "restore", backup_path, "--overwrite", **database).returncode == 0
        )
        assert later_client.get(editor_path).status == 404
        assert_consistent(data_dir, before, **database)
        assert later_client.get(later_client.start_party()).status == 200


def test_pages_say_that_the_database_is_down_and_recover(tmp_path, postgresql):
    with DatabaseProxy(postgresql) as proxy, run_server(tmp_path, DATABASE_URL=proxy.url) as server:
        client = HttpClient(server.url)
        client.sign_up("Player1")
        editor_path = client.start_party()
        proxy.disconnect()
        for path in (editor_path, "/", "/account", "/admin/"):
            response = client.get(path)
            assert (response.status, response.headers["Refresh"]) == (503, "10")
            assert "database is not answering" in response.text
        assert rename_party(client, editor_path, 1).status == 503
        assert (client.get("/healthz").status, client.get("/nothing").status) == (503, 404)
        proxy.allow_connections()
        assert [client.get(editor_path).status for _ in range(20)] == [200] * 20
        assert rename_party(client, editor_path, 1).status == 200
