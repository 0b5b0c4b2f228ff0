"""Run heavy work as a job on this server worker's process pool, and wait for its result.

Until `start_pool` is called, as in a command, a job runs at once in the calling thread.
"""

import atexit
import hashlib
import logging
import multiprocessing
import pickle
import secrets
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from django.conf import settings
from django.db import connection
from django.utils.translation import get_language
from filelock import FileLock

from builder.jobs.exceptions import TooManyJobsError
from builder.jobs.request_executor import release_request_thread
from builder.jobs.scheduler import Job, JobClient, Priority, Scheduler
from builder.jobs.steps import Step, StepOptions, StepResult, is_inside_step, run_step_here

if TYPE_CHECKING:
    from builder.jobs.process import PoolProcess

log = logging.getLogger(__name__)

# How long a request blocks on a long job before it gets a progress page (a browser), or an error if
# its job has not started (an API client).
BROWSER_TIMEOUT_SECONDS, API_TIMEOUT_SECONDS = 3.0, 20.0
# The memory of the requests that wait for jobs. Each counts as its job's input and an overhead, so
# 64 small requests may wait for one browser, and 320 for one address, which a venue shares.
MAX_WAITING_BYTES = 64 * 2**20
MAX_WAITING_BYTES_PER_ADDRESS = 40 * 2**20
MAX_WAITING_BYTES_PER_BROWSER = 8 * 2**20
WAITER_OVERHEAD_BYTES = 128 * 2**10

SHORT_TIMEOUT_SECONDS = 30
EXTRA_MEMORY_BYTES = 512 * 2**20

T = TypeVar("T")

current_client: ContextVar[JobClient | None] = ContextVar("current_client", default=None)

_scheduler: Scheduler | None = None
_close_callbacks: list[Callable[[], None]] = []
# Without a pool, long jobs run one at a time, because Pango's font maps are not thread-safe.
_long_job_lock = threading.Lock()
_isolated_process_lock = threading.Lock()
_waiting_bytes: Counter[tuple[str, ...]] = Counter()  # by share; () is the total
_waiting_bytes_lock = threading.Lock()


def start_pool(
    process_count: int, initializer: Step | None = None, warm_up_step: Step | None = None
) -> None:
    """Run jobs on `process_count` processes, and on one more that is reserved for short jobs.

    Each process starts at its first step, and first calls `initializer`. If there is a
    `warm_up_step`, the reserved process is started ahead of need and runs it. The calling process
    must not be a daemon process.
    """
    from builder.jobs.process import PoolProcess  # Commands start faster without pebble.

    global _scheduler
    _scheduler = Scheduler()
    for index in range(process_count + 1):
        process = PoolProcess(initializer)
        _close_callbacks.append(process.close)
        arguments = [_scheduler, process, index == 0, warm_up_step]
        threading.Thread(target=_feed_process, args=arguments, name="jobs", daemon=True).start()
    atexit.register(stop_pool)


def stop_pool() -> None:
    """Kill the pool's processes. Unfinished and later jobs raise `PoolStoppedError`."""
    if _scheduler:
        _scheduler.stop()
    while _close_callbacks:
        _close_callbacks.pop()()


def _feed_process(
    scheduler: Scheduler, process: "PoolProcess", is_reserved: bool, warm_up_step: Step | None
) -> None:
    run_step = partial(_run_step_in_process, process)
    while not scheduler.is_stopped:
        job = scheduler.run_next_step(run_step, is_reserved=is_reserved)
        if job is None or job.finished.is_set():
            connection.close()  # `charge_pages` may have opened it.
        if job is None and process.has_used_extra_memory:
            process.stop_process()  # It is idle, and may hold a large model, as for OCR.
        if is_reserved and warm_up_step and not process.is_running:
            _warm_up_process(process, warm_up_step)


def _warm_up_process(process: "PoolProcess", warm_up_step: Step) -> None:
    try:
        process.run_step(warm_up_step, StepOptions())
    except Exception as error:  # A job that fails for the same reason reports it.
        log.debug("Warming up a process of the job pool failed: %r", error)


def _run_step_in_process(process: "PoolProcess", step: Step, options: StepOptions) -> StepResult:
    process.ensure_running()  # First, so that no other worker waits while it starts.
    with _lock_extra_memory() if options.needs_extra_memory else nullcontext():
        return process.run_step(step, options)


def run_job(
    final_step: Callable[[], T],
    preparatory_steps: Sequence[Step] = (),
    *,
    priority: Priority = Priority.SHORT,
    needs_extra_memory: bool = False,
    extra_memory_bytes: int = EXTRA_MEMORY_BYTES,
) -> T:
    """Run a job for `current_client`, and return `final_step()` or raise a step's exception.

    Each step is a `partial` of a module-level function and plain data, so that it can be pickled.
    It may query the database, on its own connection, so do not call this in a transaction.
    `preparatory_steps` only fill a cache for `final_step`, so that there is progress to show and
    other jobs can run between them. A job that `needs_extra_memory` gets `extra_memory_bytes`, and
    only one such job runs at a time on the machine.

    A short job is waited for; it raises `TooManyJobsError` if too many requests wait. Any
    other job is long: it raises `JobPendingError` if the request's wait times out, keeps running,
    and is found again by the `repr` of `final_step`. A step that exceeds its time or memory limit
    raises `JobAbortedError`, and is not retried.

    Inside another step, or if no pool was started, only `final_step` runs, in the calling thread.
    """
    if is_inside_step():
        return final_step()
    client = current_client.get()
    if _scheduler is None:
        return cast(T, _run_without_pool(final_step, client or JobClient(), priority))
    options = StepOptions(language=get_language())
    if needs_extra_memory:
        options = replace(options, memory_bytes=extra_memory_bytes, needs_extra_memory=True)
    job = _build_job([*preparatory_steps, final_step], client, priority, options)
    if client and not job.is_short:
        return cast(T, _poll_job(_scheduler, job, client))
    with _admit_waiter(job) as is_admitted:
        if not is_admitted:
            raise TooManyJobsError
        return cast(T, _wait_for_job(_scheduler, job))


def run_isolated(step: Callable[[], T], *, needs_extra_memory: bool = False) -> T:
    """Like `run_job(step)`, but use a subprocess even if no pool was started, as in a command.

    It is for native code that may abort its process. `step` must not query the database.
    """
    is_in_pool_process = is_inside_step() and multiprocessing.parent_process()
    if _scheduler or is_in_pool_process:
        return run_job(step, needs_extra_memory=needs_extra_memory)
    options = StepOptions(timeout_seconds=SHORT_TIMEOUT_SECONDS, language=get_language())
    if needs_extra_memory:
        options = replace(options, memory_bytes=EXTRA_MEMORY_BYTES)
    with _isolated_process_lock:
        return cast(T, _get_isolated_process().run_step(step, options).result)


@cache
def _get_isolated_process() -> "PoolProcess":
    from builder.jobs.process import PoolProcess

    process = PoolProcess()
    atexit.register(process.close)
    return process


def release_results(client: JobClient) -> None:
    """Evict the finished jobs of `client`, once its response is complete.

    Their results are kept until then, so that a request that waits for several jobs can be repeated
    without running the finished ones again.
    """
    if _scheduler and client.job_keys:
        _scheduler.evict_finished_jobs(client.job_keys)


def _run_without_pool(step: Step, client: JobClient, priority: Priority) -> Any:
    if priority is Priority.SHORT:
        return run_step_here(step).result
    client.check_limit()
    with _long_job_lock:
        result, page_count = run_step_here(step)
    if page_count:
        client.charge_pages(page_count)
    return result


def _build_job(
    steps: Sequence[Step], client: JobClient | None, priority: Priority, options: StepOptions
) -> Job:
    if priority is Priority.SHORT:
        options = replace(options, timeout_seconds=SHORT_TIMEOUT_SECONDS)
        job_input = pickle.dumps(steps[-1])
    else:
        job_input = ascii((steps[-1], options)).encode()
    key = digest = hashlib.sha256(job_input).digest()
    # The caller may modify a short job's result, and a user's job must not join a background one.
    if priority in (Priority.SHORT, Priority.BACKGROUND):
        key = secrets.token_bytes()
    return Job(
        key=key,
        digest=digest,
        input_bytes=len(job_input),
        steps=steps,
        client=client or JobClient(),
        priority=priority,
        options=options,
    )


def _wait_for_job(scheduler: Scheduler, new_job: Job) -> Any:
    job = scheduler.attach(new_job)
    with release_request_thread():
        job.finished.wait()
    scheduler.detach(job)
    scheduler.evict_finished_jobs([job.key])
    if job.error:
        raise job.error
    return job.result


def _poll_job(scheduler: Scheduler, new_job: Job, client: JobClient) -> Any:
    """Queue or join a long job, wait for as long as `client` may, and return the job's result.

    The request does not wait if too many others are waiting. There is no timeout once the job of a
    client that cannot poll has started.
    """
    if new_job.key not in scheduler.jobs:
        client.check_limit()
    job = scheduler.attach(new_job)
    with _admit_waiter(new_job) as is_admitted:
        if is_admitted and not job.finished.is_set():
            _wait_for_long_job(job, client)
    scheduler.detach(job)
    if job.error:
        scheduler.evict_finished_jobs([job.key])
        raise job.error
    client.job_keys.append(job.key)
    return job.result


def _wait_for_long_job(job: Job, client: JobClient) -> None:
    with release_request_thread():
        job.finished.wait(BROWSER_TIMEOUT_SECONDS if client.can_poll else API_TIMEOUT_SECONDS)
        if not client.can_poll and (job.is_running or job.completed_step_count):
            job.finished.wait()


@contextmanager
def _admit_waiter(job: Job) -> Iterator[bool]:
    """Yield whether the waiting requests are below each memory limit of the client of `job`.

    If so, the block counts as one more.
    """
    address_key, browser_key = job.client.share_keys
    limits = {
        (): MAX_WAITING_BYTES,
        address_key: MAX_WAITING_BYTES_PER_ADDRESS,
        browser_key: MAX_WAITING_BYTES_PER_BROWSER,
    }
    request_bytes = job.input_bytes + WAITER_OVERHEAD_BYTES
    with _waiting_bytes_lock:
        is_admitted = all(_waiting_bytes[key] < limit for key, limit in limits.items())
        charges = dict.fromkeys(limits, request_bytes) if is_admitted else {}
        _waiting_bytes.update(charges)
    try:
        yield is_admitted
    finally:
        with _waiting_bytes_lock:
            _waiting_bytes.subtract(charges)
            for key in charges:
                if not _waiting_bytes[key]:
                    del _waiting_bytes[key]


@contextmanager
def _lock_extra_memory() -> Iterator[None]:
    """Hold a lock that all workers on this machine share."""
    directory = Path(settings.DATA_DIR) / "cache"
    lock = FileLock(directory / "extra-memory.lock")
    # A waiter only polls. Without the outer lock, a busy worker would always reacquire first.
    with FileLock(directory / "extra-memory-queue.lock"):
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
