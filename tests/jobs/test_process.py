import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.db import OperationalError

from builder.guards import errors
from builder.jobs import process as process_module
from builder.jobs.exceptions import JobAbortedError, PoolStoppedError
from builder.jobs.process import PoolProcess
from builder.jobs.steps import StepOptions
from builder.printing.pdf import render_html_pdf
from tests.support.pdfs import extract_pdf_text

pytestmark = pytest.mark.slow

OPTIONS = StepOptions()
KILLED_SERVER_SCRIPT = """
import os, django
django.setup()
from builder.jobs.queue import run_job, start_pool
start_pool(1)
print(run_job(os.getpid) != os.getpid(), flush=True)
os._exit(0)
"""


@pytest.fixture(scope="module")
def pool_process():
    yield (shared_process := PoolProcess())
    shared_process.close()


def get_process_id(pool_process):
    return pool_process.run_step(os.getpid, OPTIONS).result


def test_a_pdf_is_made_in_another_process_at_low_priority(pool_process):
    pdf, page_count = pool_process.run_step(
        partial(render_html_pdf, "<p>Żmija<p style='break-before: page'>2"), OPTIONS
    )
    assert "Żmija" in extract_pdf_text(pdf) and page_count == 2
    assert get_process_id(pool_process) != os.getpid()
    assert pool_process.run_step(partial(os.nice, 0), OPTIONS).result == min(19, os.nice(0) + 10)


def test_process_survives_step_error_and_stdout_output(pool_process):
    with pytest.raises(ValueError, match="seven"):
        pool_process.run_step(partial(int, "seven"), OPTIONS)
    assert pool_process.run_step(partial(os.write, 1, b"\n"), OPTIONS).result == 1


def fill_database():
    database = sqlite3.connect(":memory:")
    try:
        database.executescript("PRAGMA max_page_count = 1; CREATE TABLE rows (value)")
    except sqlite3.Error as error:
        raise OperationalError(*error.args) from error
    finally:
        database.close()


def test_full_disk_is_recognized_in_the_error_of_a_step(pool_process, monkeypatch):
    monkeypatch.setattr(errors, "_disk_full_detected", threading.Event())
    with pytest.raises(OperationalError) as raised:
        pool_process.run_step(fill_database, OPTIONS)
    assert errors.is_disk_full_error(raised.value)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signal mask.")
def test_process_starts_with_sigint_blocked(pool_process):
    get_mask = partial(signal.pthread_sigmask, signal.SIG_BLOCK, [])
    assert pool_process.run_step(get_mask, OPTIONS).result == {signal.SIGINT}


def test_process_is_replaced_after_max_steps_or_crash(pool_process, monkeypatch):
    monkeypatch.setattr(process_module, "MAX_STEPS_PER_PROCESS", pool_process.step_count + 1)
    first_pid = get_process_id(pool_process)
    monkeypatch.undo()
    second_pid = get_process_id(pool_process)
    pool_process.process.kill()
    pool_process.process.join()
    assert len({first_pid, second_pid, get_process_id(pool_process)}) == 3
    with pytest.raises(ProcessLookupError):
        os.kill(first_pid, 0)


@pytest.mark.parametrize(
    ("step", "options", "code"),
    [
        (partial(time.sleep, 60), StepOptions(timeout_seconds=0.01), "timeout"),
        pytest.param(
            partial(bytearray, 2**26),
            StepOptions(memory_bytes=2**25),
            "out-of-memory",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits memory."),
        ),
        (partial(os._exit, 1), OPTIONS, "crashed"),
    ],
)
def test_step_is_aborted_and_its_process_is_killed(pool_process, step, options, code):
    process_id = get_process_id(pool_process)
    with pytest.raises(JobAbortedError) as raised:
        pool_process.run_step(step, options)
    assert raised.value.code == code
    with pytest.raises(ProcessLookupError):
        os.kill(process_id, 0)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows limits only elapsed time.")
def test_step_in_c_code_is_stopped_by_its_cpu_time(pool_process, monkeypatch):
    monkeypatch.setattr(process_module, "ELAPSED_TIMEOUT_FACTOR", 10**4)
    with pytest.raises(JobAbortedError) as raised:
        pool_process.run_step(partial(sum, range(10**12)), StepOptions(timeout_seconds=0.1))
    assert raised.value.code == "timeout"


def test_process_falls_back_when_temporary_directory_is_full_and_leaves_no_files(
    monkeypatch, tmp_path
):
    def raise_no_directory():
        raise FileNotFoundError("No usable temporary directory found")

    monkeypatch.setattr(tempfile, "gettempdir", raise_no_directory)
    monkeypatch.setattr(process_module, "_SHARED_MEMORY_DIRECTORY", str(tmp_path))
    pool_process = PoolProcess()
    pool_process.run_step(partial(render_html_pdf, "<p>Żmija"), OPTIONS)
    temporary_files = list(tmp_path.glob("*/*"))
    pool_process.stop_process()
    assert temporary_files and not list(tmp_path.iterdir())


def exit_on_first_call(marker_path):
    if not marker_path.exists():
        marker_path.touch()
        os._exit(1)


def test_process_that_dies_while_starting_is_started_again(tmp_path):
    pool_process = PoolProcess(partial(exit_on_first_call, tmp_path / "marker"))
    try:
        assert pool_process.run_step(partial(int, "7"), OPTIONS).result == 7
    finally:
        pool_process.close()


def test_closing_ends_a_long_step_and_starts_no_other_process():
    pool_process = PoolProcess()
    get_process_id(pool_process)
    with ThreadPoolExecutor() as pool:
        step = pool.submit(pool_process.run_step, partial(time.sleep, 60), OPTIONS)
        time.sleep(0.5)
        process = pool_process.process
        pool_process.close()
        assert not process.is_alive() and isinstance(step.exception(), PoolStoppedError)
    assert pool_process.process is None


def test_no_process_outlives_a_server_that_exits_without_cleanup():
    # The pool inherits the output pipe, so this returns only once every process has ended.
    command = [sys.executable, "-c", KILLED_SERVER_SCRIPT]
    assert subprocess.run(command, capture_output=True, timeout=120).stdout.split() == [b"True"]
