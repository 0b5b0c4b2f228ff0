"""Time another player's taps while one visitor sends each load, against the idle server."""

import sqlite3
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from builder.lists.formats.document import write_json
from scripts.benchmarks import harness, loads
from scripts.benchmarks.clients import BrowserClient, EditorTab, measure_seconds, poll_print
from tests.support.servers import RunningServer
from tests.support.tournament import STARTER

MAX_IDLE_RATIO = 3
MAX_MEMORY_MEGABYTES = 1500
IDLE_SECONDS = 4
# A shorter load is repeated, so that there are enough taps for a p95.
MIN_LOAD_SECONDS = 6
TAP_INTERVAL_SECONDS = 0.03
WARM_UP_TAP_COUNT = 20


class Load(NamedTuple):
    label: str
    prepare: Callable[[loads.CreateClient], loads.SendLoad]
    expected_statuses: set[int]
    has_concurrent_print: bool = False


LOADS = {
    "photos": Load("ten 5000 × 5000 photos at once", loads.prepare_photos, {302, 429}),
    "ocr": Load("thirty photos of lists, ten at once", loads.prepare_list_photos, {200}),
    "parties": Load(
        "an import of 2,000 parties",
        partial(loads.prepare_account_import, party_count=2000, game_count=0),
        {302},
    ),
    "games": Load(
        "an import of 5,000 games",
        partial(loads.prepare_account_import, party_count=1, game_count=5000),
        {302},
    ),
    "zips": Load("ten zips of 60 MB, never read", loads.prepare_zips, {302, 413, 429}),
    "copies": Load("200 copies of a 240 KB party", loads.prepare_copies, {302, 429}),
    "sheet": Load(
        "a sheet of unbroken words", loads.prepare_long_sheet, {200}, has_concurrent_print=True
    ),
    "workbooks": Load("ten workbooks of 20 sheets", loads.prepare_workbooks, {200, 400, 413, 429}),
    "pipelining": Load("twelve connections that never read", loads.prepare_pipelining, {200}),
    "batch": Load("twenty changes to a 240 KB party", loads.prepare_batch, {200}),
    "pdf": Load("a PDF with bad checksums", loads.prepare_damaged_pdf, {413}),
    "backup": Load("a backup with a 1 GB line", loads.prepare_damaged_backup, {2}),
}


def measure_database_megabytes(data_dir: Path) -> float:
    query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    with closing(sqlite3.connect(data_dir / "eldfall.sqlite3")) as database:
        return database.execute(query).fetchone()[0] / harness.MB


def measure_taps(tab: EditorTab, should_stop: Callable[[], bool]) -> list[float]:
    durations: list[float] = []
    while not (durations and should_stop()):
        tab.client.connection.close()  # so that the taps reach every worker
        durations.append(measure_seconds(tab.send_tap))
        time.sleep(TAP_INTERVAL_SECONDS)
    return durations


def repeat_load(send_load: loads.SendLoad, min_seconds: float) -> Counter[int]:
    deadline = time.monotonic() + min_seconds
    statuses = Counter(send_load())
    while time.monotonic() < deadline:
        statuses.update(send_load())
    return statuses


def print_player_sheet(url: str, delay_seconds: float) -> tuple[int, float]:
    """Print an uncached sheet after `delay_seconds`. Return the status and the seconds it took."""
    time.sleep(delay_seconds)
    document, started_at = write_json(replace(STARTER, name=uuid4().hex)), time.perf_counter()
    response = poll_print(partial(BrowserClient(url).call_api, "sheet", document))
    return response.status, time.perf_counter() - started_at


def measure_load(
    load: Load, address: str, server: RunningServer, data_dir: Path, scale: float
) -> harness.Measurement:
    send_load = load.prepare(partial(BrowserClient, server.url, address))
    tab = EditorTab.open_starter(BrowserClient(server.url))
    load_seconds = MIN_LOAD_SECONDS * scale
    with harness.sample_memory(server) as megabytes, ThreadPoolExecutor() as pool:
        idle_deadline = time.monotonic() + IDLE_SECONDS * scale
        idle_durations = measure_taps(tab, lambda: time.monotonic() > idle_deadline)
        initial_megabytes = measure_database_megabytes(data_dir)
        load_future = pool.submit(repeat_load, send_load, load_seconds)
        if load.has_concurrent_print:
            print_future = pool.submit(print_player_sheet, server.url, load_seconds / 6)
        durations = measure_taps(tab, load_future.done)
    statuses = load_future.result()
    p95, idle_p95 = harness.compute_p95(durations), harness.compute_p95(idle_durations)
    notes = [
        f"peak {max(megabytes):,.0f} MB",
        f"stored {measure_database_megabytes(data_dir) - initial_megabytes:.0f} MB",
        f"slowest of {len(durations)} taps {max(durations) * 1000:,.0f} ms",
        ", ".join(f"{count} × {status}" for status, count in sorted(statuses.items())),
    ]
    is_met = (
        p95 <= MAX_IDLE_RATIO * idle_p95
        and max(megabytes) < MAX_MEMORY_MEGABYTES
        and set(statuses) <= load.expected_statuses
    )
    if load.has_concurrent_print:
        print_status, print_seconds = print_future.result()
        notes.append(f"another's print: {print_status} in {print_seconds:.1f} s")
        is_met = is_met and print_status == 200
    return harness.Measurement(load.label, p95, idle_p95, is_met, "; ".join(notes))


def run_benchmarks(names: list[str], options: Namespace) -> Iterator[harness.Measurement]:
    data_dir = harness.make_temporary_directory()
    with harness.serve_checkout(options.workers, data_dir) as server:
        # A worker's first requests are slow, and would inflate the first idle p95.
        tab = EditorTab.open_starter(BrowserClient(server.url))
        measure_taps(tab, lambda: tab.tap_count >= WARM_UP_TAP_COUNT * options.workers)
        for number, name in enumerate(names, 1):
            address = f"198.51.100.{number}"  # so that no load starts with another's usage
            yield measure_load(LOADS[name], address, server, data_dir, options.scale)
