"""The servers, memory sampling and reporting that the benchmarks share."""

import atexit
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import django
import platformdirs

from tests.support.servers import RunningServer, run_server

BASELINE_COMMIT = "1ddfe5f"  # release 1.1.0
MAX_BASELINE_RATIO = 1.2
MEMORY_SAMPLE_INTERVAL_SECONDS = 0.25
MB = 2**20
# The rate limits are on, and `X-Forwarded-For` gives each client its address.
SERVER_VARIABLES = {"ELDFALL_PROXIES": "1", "ELDFALL_RATE_FACTOR": "1"}


@dataclass(frozen=True)
class Measurement:
    label: str
    seconds: float
    baseline_seconds: float
    is_met: bool
    notes: str = ""

    def format_row(self) -> str:
        cells = (
            self.label,
            f"{self.seconds * 1000:,.1f} ms",
            f"{self.baseline_seconds * 1000:,.1f} ms",
            f"{self.seconds / self.baseline_seconds:.2f}",
            self.notes,
            "met" if self.is_met else "MISSED",
        )
        return f"| {' | '.join(cells)} |"


def compute_p95(durations: list[float]) -> float:
    return sorted(durations)[math.ceil(0.95 * len(durations)) - 1]


def make_temporary_directory() -> Path:
    directory = tempfile.mkdtemp(prefix="eldfall-benchmark-")
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return Path(directory)


def start_django() -> None:
    """Set up Django on a new SQLite database. Call it before any import that needs Django."""
    os.environ.update(
        DJANGO_SETTINGS_MODULE="eldfall.settings", ELDFALL_DATA_DIR=str(make_temporary_directory())
    )
    with patch.dict(os.environ, DATABASE_URL=""):
        django.setup()
    from builder.catalogue.startup import ensure_database_ready

    ensure_database_ready()


def install_baseline() -> Path:
    """Return the `eldfall` executable of `BASELINE_COMMIT`, which is installed at first use."""
    directory = platformdirs.user_cache_path("eldfall-benchmark") / BASELINE_COMMIT
    executables, marker = directory / ".venv" / "bin", directory / ".installed"
    if not marker.exists():
        print(f"Installing commit {BASELINE_COMMIT} into {directory}, once.", file=sys.stderr)
        directory.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", BASELINE_COMMIT])
        subprocess.run(["tar", "-x"], input=archive, cwd=directory, check=True)
        for command in (
            [sys.executable, "-m", "venv", "--clear", ".venv"],
            [executables / "pip", "install", "-qq", "-c", "constraints.txt", "-e", "."],
        ):
            subprocess.run(command, cwd=directory, check=True)
        marker.touch()
    return executables / "eldfall"


def serve_checkout(
    worker_count: int, data_dir: Path | None = None
) -> AbstractContextManager[RunningServer]:
    return run_server(
        data_dir or make_temporary_directory(), f"--workers={worker_count}", **SERVER_VARIABLES
    )


def serve_baseline(worker_count: int) -> AbstractContextManager[RunningServer]:
    return run_server(
        make_temporary_directory(),
        f"--workers={worker_count}",
        command=[install_baseline()],
        # Without these two, its subprocesses could import the checkout's modules.
        PYTHONPATH="",
        PYTHONSAFEPATH="1",
        **SERVER_VARIABLES,
    )


def measure_memory_megabytes(server: RunningServer) -> float:
    """Return the proportional set size (PSS) of all the processes of `server`."""
    kilobytes = 0
    for directory in Path("/proc").glob("[0-9]*"):
        with suppress(ProcessLookupError, FileNotFoundError):  # the process has exited
            if os.getpgid(int(directory.name)) == server.process.pid:
                match = re.search(r"Pss:\s+(\d+)", (directory / "smaps_rollup").read_text())
                kilobytes += int(match[1]) if match else 0
    return kilobytes / 1024


@contextmanager
def sample_memory(server: RunningServer) -> Iterator[list[float]]:
    """Yield a list to which a thread appends the megabytes that `server` uses."""
    samples, stop_event = [measure_memory_megabytes(server)], threading.Event()

    def append_samples() -> None:
        while not stop_event.wait(MEMORY_SAMPLE_INTERVAL_SECONDS):
            samples.append(measure_memory_megabytes(server))

    thread = threading.Thread(target=append_samples)
    thread.start()
    try:
        yield samples
    finally:
        stop_event.set()
        thread.join()
