"""One process of the job pool, which runs steps at low priority under time and memory limits.

Steps run outside the server's process because C libraries cannot be interrupted, seldom release the
GIL and never release all of their memory. The process is spawned, because Windows cannot fork and
macOS's font libraries do not survive a fork.
"""

import ctypes
import faulthandler
import logging
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, NamedTuple

import django
from django.db import Error, connections
from django.utils import translation
from pebble import ProcessExpired, ProcessPool

from builder.jobs.exceptions import AbortReason, JobAbortedError, PoolStoppedError
from builder.jobs.steps import Step, StepOptions, StepResult, run_step_here

log = logging.getLogger(__name__)

# A process is replaced after this many steps, or once it retains this much memory between steps.
MAX_STEPS_PER_PROCESS = 400
MAX_RETAINED_BYTES = 160 * 2**20
# One that has used extra memory is stopped when idle. Until then it may keep the OCR models, so
# that a batch of photos loads them once.
MAX_RETAINED_BYTES_UNTIL_IDLE = 224 * 2**20
_START_ATTEMPT_COUNT = 2
NICENESS = 10
_BELOW_NORMAL_PRIORITY_CLASS = 0x4000  # from Windows' winbase.h
# The elapsed time that a step may take, as a multiple of its CPU time. Windows limits only this.
ELAPSED_TIMEOUT_FACTOR = 3
# A step that outlasts that by this long has lost the server that would have stopped it.
_ORPHAN_TIMEOUT_SECONDS = 10

_MIN_FREE_BYTES = 16 * 2**20
_SHARED_MEMORY_DIRECTORY = "/dev/shm"


def find_temporary_directory() -> str | None:
    """Return the default temporary directory if it has 16 MiB free, or else Linux's `/dev/shm`.

    Return None if neither is available. It is for small files, such as WeasyPrint's copies of our
    fonts.
    """
    with suppress(OSError):  # `gettempdir` raises if no directory is writable.
        if shutil.disk_usage(default_directory := tempfile.gettempdir()).free >= _MIN_FREE_BYTES:
            return default_directory
    return _SHARED_MEMORY_DIRECTORY if Path(_SHARED_MEMORY_DIRECTORY).is_dir() else None


class _StepFailure(NamedTuple):
    error: Exception
    # Pickling drops `error.__cause__`, but only a database driver's error says that a disk is full.
    driver_error: BaseException | None


class PoolProcess:
    """A subprocess that runs steps for one thread. It starts at the first step.

    Each has its own pebble pool of one process, so that it can be started and replaced by itself.
    A new process calls `initializer` once Django is set up.
    """

    def __init__(self, initializer: Step | None = None) -> None:
        self._initializer = initializer
        self.process: BaseProcess | None = None
        self.step_count = 0
        self.has_used_extra_memory = False
        self._pool: ProcessPool | None = None
        self._future: Future[Any] | None = None
        self._temporary_directory = ""
        self._is_closed = False
        self._lock = threading.RLock()

    @property
    def is_running(self) -> bool:
        process = self.process
        return bool(process and process.is_alive())

    def ensure_running(self) -> None:
        if self.is_running:
            return
        # A process that is still importing dies of a SIGTERM that was sent to the whole service.
        for _ in range(_START_ATTEMPT_COUNT):
            with suppress(JobAbortedError):  # No step is at fault, so none may be rejected for it.
                self._start_process()
                return
        raise RuntimeError("A process of the job pool failed to start.")

    def run_step(self, step: Step, options: StepOptions) -> StepResult:
        """Run `step` once in the process, and return its result or raise its exception.

        Raise `JobAbortedError` if it exceeds a limit of `options` or ends the process, and
        `PoolStoppedError` after `close`.
        """
        self.ensure_running()
        elapsed_timeout = ELAPSED_TIMEOUT_FACTOR * options.timeout_seconds
        try:
            outcome, retained_bytes = self._call(
                _run_limited_step, step, options, timeout_seconds=elapsed_timeout
            )
        except JobAbortedError as error:
            log.warning("A job was aborted (%s) in %s.", error.code, _get_step_name(step))
            self.stop_process()
            raise
        self.step_count += 1
        self.has_used_extra_memory |= options.needs_extra_memory
        max_bytes = (
            MAX_RETAINED_BYTES_UNTIL_IDLE if self.has_used_extra_memory else MAX_RETAINED_BYTES
        )
        if self.step_count >= MAX_STEPS_PER_PROCESS or retained_bytes > max_bytes:
            self.stop_process()
        if isinstance(outcome, _StepFailure):
            raise outcome.error from outcome.driver_error
        return StepResult(*outcome)

    def stop_process(self) -> None:
        """Kill the process, cancel its step and delete its temporary files."""
        with self._lock:
            if self._pool is None:
                return
            if self._future:
                self._future.cancel()
            self._pool.stop()  # type: ignore[no-untyped-call]
            if self.process:
                self.process.kill()
            self._pool.join()
            shutil.rmtree(self._temporary_directory, ignore_errors=True)
            self._pool, self._future, self.process, self.step_count = None, None, None, 0
            self.has_used_extra_memory = False

    def close(self) -> None:
        """Stop the process permanently. Any thread may call this."""
        self._is_closed = True
        self.stop_process()

    def _start_process(self) -> None:
        with self._lock:
            self.stop_process()
            if self._is_closed:
                raise PoolStoppedError
            self._temporary_directory = tempfile.mkdtemp(
                prefix="eldfall-", dir=find_temporary_directory()
            )
            self._pool = ProcessPool(
                max_workers=1,
                initializer=_initialize_process,
                initargs=[self._temporary_directory],
                context=multiprocessing.get_context("spawn"),
            )
        with _block_sigint():
            process_id = self._call(os.getpid)
        if self._initializer:
            self._call(self._initializer)
        children = multiprocessing.active_children()
        self.process = next((child for child in children if child.pid == process_id), None)

    def _call(self, function: Any, *args: Any, timeout_seconds: float | None = None) -> Any:
        reason: AbortReason
        try:
            with self._lock:
                if self._pool is None:
                    raise PoolStoppedError
                future = self._future = self._pool.schedule(function, args, timeout=timeout_seconds)
            return future.result()
        except CancelledError:
            raise PoolStoppedError from None
        except TimeoutError:
            reason = "timeout"
        except ProcessExpired as error:
            is_timeout = sys.platform != "win32" and error.exitcode == -signal.SIGPROF
            reason = "timeout" if is_timeout else "crashed"
        except BrokenExecutor:
            reason = "crashed"
        raise JobAbortedError(reason)


@contextmanager
def _block_sigint() -> Iterator[None]:
    """Block SIGINT in this thread, and so in a process that is spawned in the block.

    That process ignores Ctrl+C once it runs, but would print a traceback while it is importing.
    """
    if sys.platform == "win32":
        yield
        return
    # The first spawn would start this helper process, which unblocks SIGINT in this thread.
    resource_tracker.ensure_running()
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _get_step_name(step: Step) -> str:
    """Return the name of the function of `step`, without its arguments, which hold user data."""
    return getattr(getattr(step, "func", step), "__qualname__", "a step")


# The functions below run in the subprocess.


def _initialize_process(temporary_directory: str) -> None:
    # A service manager signals every process, and the server may still have a job to finish.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if sys.platform == "win32":
        from ctypes import c_void_p, windll

        current_process = c_void_p(-1)
        windll.kernel32.SetPriorityClass(current_process, _BELOW_NORMAL_PRIORITY_CLASS)
    else:
        import resource

        os.nice(NICENESS)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Users' files can cause crashes.
    tempfile.tempdir = temporary_directory
    threading.Thread(target=_exit_with_parent, args=[temporary_directory], daemon=True).start()
    django.setup()


def _exit_with_parent(temporary_directory: str) -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        shutil.rmtree(temporary_directory, ignore_errors=True)
        os._exit(0)


def _run_limited_step(step: Step, options: StepOptions) -> tuple[StepResult | _StepFailure, int]:
    """Return the result or exception of `step`, and the bytes of memory that the process retains.

    Only `JobAbortedError` is raised, so that a step's own `TimeoutError` is not taken for pebble's.
    """
    # Imported here because the subprocess imports this module before `django.setup`.
    from builder.catalogue.cache import reset_installed_editions

    reset_installed_editions()
    elapsed_timeout = ELAPSED_TIMEOUT_FACTOR * options.timeout_seconds
    # This watchdog needs no GIL, so it also ends a step that is stuck in C code.
    faulthandler.dump_traceback_later(elapsed_timeout + _ORPHAN_TIMEOUT_SECONDS, exit=True)
    outcome: StepResult | _StepFailure
    _set_cpu_timer(options.timeout_seconds)
    try:
        with translation.override(options.language), _limit_memory(options.memory_bytes):
            outcome = run_step_here(step)
    except JobAbortedError:
        raise
    except Exception as error:
        error.add_note(f"In the job pool:\n{traceback.format_exc()}")
        outcome = _StepFailure(error, error.__cause__ if isinstance(error, Error) else None)
    finally:
        _set_cpu_timer(0)
        faulthandler.cancel_dump_traceback_later()
        connections.close_all()
    if options.needs_extra_memory:
        _release_free_memory()
    return outcome, _read_memory_status("RssAnon")


def _release_free_memory() -> None:
    """Return to the system the freed memory that glibc's allocator would keep."""
    if sys.platform == "linux" and (malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        malloc_trim(0)


def _set_cpu_timer(seconds: float) -> None:
    """Have the system end this process after `seconds` more of CPU time. 0 cancels the timer."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)  # SIGPROF has no handler.


@contextmanager
def _limit_memory(extra_bytes: int) -> Iterator[None]:
    """Make allocations fail once the block has allocated `extra_bytes`. Only Linux enforces it."""
    if sys.platform != "linux":
        yield
        return
    import resource

    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_DATA)
    step_limit = _read_memory_status("VmData") + extra_bytes
    if soft_limit != resource.RLIM_INFINITY:
        step_limit = min(step_limit, soft_limit)
    resource.setrlimit(resource.RLIMIT_DATA, (step_limit, hard_limit))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (soft_limit, hard_limit))


def _read_memory_status(field_name: str) -> int:
    """Return the field `field_name` of Linux's /proc/self/status in bytes, or 0 if it is absent."""
    with suppress(OSError):
        for line in Path("/proc/self/status").read_text().splitlines():
            if line.startswith(f"{field_name}:"):
                return int(line.split()[1]) * 2**10
    return 0
