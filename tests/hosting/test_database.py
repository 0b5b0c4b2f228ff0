"""Timeouts, connection counts and durability, on real servers and databases."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from builder.hosting.database_timeouts import RESPONSE_TIMEOUT_SECONDS
from tests.support.database_proxy import DatabaseProxy
from tests.support.http_client import HttpClient
from tests.support.servers import run_eldfall, run_server

pytestmark = pytest.mark.slow

OTHER_BACKENDS = """
    FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
    AND backend_type = 'client backend'
"""


def test_lock_wait_gives_503_and_rejects_the_queue_behind_it(tmp_path, postgresql):
    with run_server(tmp_path, "--workers", "1", DATABASE_URL=postgresql) as server:
        client = HttpClient(server.url)
        party_path = client.start_party()
        with psycopg.connect(postgresql) as blocker, ThreadPoolExecutor(150) as pool:
            blocker.execute("LOCK TABLE parties_savedparty IN ACCESS EXCLUSIVE MODE")
            # If each waited for its own timeout, these would exceed the client's timeout.
            statuses = {response.status for response in pool.map(client.get, [party_path] * 150)}
            assert statuses == {503}
            assert client.get("/healthz").status == 200
            waiting = blocker.execute(f"SELECT pid {OTHER_BACKENDS} AND wait_event_type = 'Lock'")
            assert waiting.fetchall() == []
        assert client.post_change(party_path, 1, "add nightshade").status == 200


def test_hung_database_gives_503_and_the_site_recovers(tmp_path, postgresql):
    with (
        DatabaseProxy(postgresql) as proxy,
        run_server(tmp_path, "--workers", "1", DATABASE_URL=proxy.url) as server,
    ):
        client = HttpClient(server.url)
        paths = ["/healthz", client.start_party()] * 10
        with ThreadPoolExecutor(len(paths)) as pool:
            assert {response.status for response in pool.map(client.get, paths)} == {200}
            with proxy.pause():
                assert {response.status for response in pool.map(client.get, paths)} == {503}
            assert {response.status for response in pool.map(client.get, paths)} == {200}


def test_two_default_servers_fit_the_default_max_connections(tmp_path, postgresql):
    with run_server(tmp_path, "--workers", "1", DATABASE_URL=postgresql) as server:
        client = HttpClient(server.url)
        with ThreadPoolExecutor(40) as pool:
            list(pool.map(client.get, [client.start_party()] * 120))
        with psycopg.connect(postgresql) as connection:
            [(connection_count,)] = connection.execute(f"SELECT count(*) {OTHER_BACKENDS}")
    background_thread_count, worker_count, reserved_count = 3, 4, 3
    assert 2 * worker_count * (connection_count + background_thread_count) < 100 - reserved_count


def test_commands_have_no_statement_or_response_timeout(tmp_path, postgresql):
    script = f"""
from django.db import connection
connection.cursor().execute("SELECT pg_sleep({RESPONSE_TIMEOUT_SECONDS + 1})")
"""
    result = run_eldfall(tmp_path, "shell", "-c", script, DATABASE_URL=postgresql)
    assert result.returncode == 0, result.stderr


def test_sqlite_syncs_every_commit(data_dir):
    script = """
from django.db import connection
for name in ("journal_mode", "synchronous", "fullfsync"):
    print(connection.cursor().execute(f"PRAGMA {name}").fetchone()[0])
"""
    assert run_eldfall(data_dir, "shell", "-v0", "-c", script).stdout.split() == ["wal", "2", "1"]
