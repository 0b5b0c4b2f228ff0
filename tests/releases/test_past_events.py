"""An upgrade revalidates an earlier release's events only if they are not over."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.servers import run_eldfall

DATABASE_PATH = Path(__file__).parent / "1.1.0" / "eldfall.sqlite3.gz"
REVALIDATE_EVENTS = (
    "from builder.events.services.revalidation import apply_corrections_to_events;"
    "apply_corrections_to_events()"
)


@pytest.mark.slow
def test_past_event_keeps_its_verdicts(tmp_path):
    path = tmp_path / "eldfall.sqlite3"
    path.write_bytes(gzip.decompress(DATABASE_PATH.read_bytes()))
    query = "SELECT id FROM events_version WHERE current ORDER BY id"
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        # No list fits this size, so a revalidation would replace every version.
        database.execute("UPDATE events_event SET date = '2020-02-04', party_size = 1")
        expected_ids = database.execute(query).fetchall()
        run_eldfall(tmp_path, "shell", "-c", REVALIDATE_EVENTS).check_returncode()
        assert database.execute(query).fetchall() == expected_ids
