"""Decide which job's step runs next, so that each client gets a fair share of the pool.

Each address, each browser within it and each job has a rank: a time that starts at its arrival and
is pushed back whenever it uses the pool. The lowest rank runs first, comparing addresses, then
browsers, then jobs. So clients are served in order of arrival, and light users overtake heavy ones.
"""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, cast

from builder.jobs.exceptions import (
    AbortReason,
    JobAbortedError,
    JobPendingError,
    PoolStoppedError,
)
from builder.jobs.steps import Step, StepOptions, StepResult

MAX_JOBS, MAX_JOBS_PER_ADDRESS, MAX_JOBS_PER_BROWSER = 512, 384, 64
# A job that no request has polled for this long is evicted, finished or not.
JOB_EXPIRY_SECONDS = 60
# How long a job that was aborted is rejected without running, if it is submitted again.
ABORT_RETENTION_SECONDS = 600
# Added to a rank for each second of work.
RANK_PENALTY_SECONDS = 5
# Work before a client's latest step delays it by at most this, so that a busy venue never starves.
MAX_RANK_DEBT_SECONDS = 10
# A short or urgent job is ranked as if it had arrived this much earlier.
HEAD_START_SECONDS = 30

StepRunner = Callable[[Step, StepOptions], StepResult]


class Priority(Enum):
    SHORT = auto()  # Its request waits until it ends. A process is reserved for these.
    URGENT = auto()  # A long job whose user has already waited for another.
    NORMAL = auto()  # A long job, whose request may end with a progress page.
    BACKGROUND = auto()  # It runs only while no other job is ready.


@dataclass(kw_only=True)
class JobClient:
    """The HTTP request that submits jobs.

    `address` and `browser` identify its share of the pool. `can_poll` is True if it can be sent a
    progress page and repeat the request. `job_keys` identifies the long jobs whose results it has
    received.
    """

    address: str = ""
    browser: str = ""
    can_poll: bool = False
    # Called before a new long job is queued. It raises to reject the job.
    check_limit: Callable[[], None] = lambda: None
    # Called with the number of pages that a step laid out.
    charge_pages: Callable[[int], None] = lambda page_count: None
    job_keys: list[bytes] = field(default_factory=list)

    @property
    def share_keys(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The keys of the address's share, and of the browser's share within it."""
        return (self.address,), (self.address, self.browser)


@dataclass(eq=False, kw_only=True)
class Job:
    """A sequence of steps. Its result is that of the last step."""

    key: bytes  # Requests that submit the same key share one job.
    digest: bytes  # Equal for jobs with the same input.
    input_bytes: int
    steps: Sequence[Step]
    client: JobClient
    priority: Priority
    options: StepOptions
    rank: float = 0
    last_polled_at: float = 0
    waiter_count: int = 0
    is_running: bool = False
    completed_step_count: int = 0
    result: Any = None
    error: Exception | None = None
    finished: threading.Event = field(default_factory=threading.Event)

    @property
    def is_short(self) -> bool:
        return self.priority is Priority.SHORT


class Scheduler:
    """The jobs of one server worker. All methods are thread-safe."""

    def __init__(self) -> None:
        self.jobs: dict[bytes, Job] = {}
        self.is_stopped = False
        self._share_ranks: dict[tuple[str, ...], float] = {}
        self._aborts: dict[bytes, tuple[AbortReason, float]] = {}  # digest -> (reason, time)
        self._is_reserved_process_busy = False
        self._changed = threading.Condition()

    def attach(self, new_job: Job) -> Job:
        """Return the queued job with the key of `new_job`, or else queue and return `new_job`.

        The job does not expire until `detach` is called. Raise `JobAbortedError` if the same input
        was recently aborted, and `JobPendingError` if there are too many long jobs to add one.
        """
        with self._changed:
            if self.is_stopped:
                raise PoolStoppedError
            self._evict_expired()
            if abort := self._aborts.get(new_job.digest):
                raise JobAbortedError(abort[0])
            if new_job.key not in self.jobs:
                self._add_job(new_job)
            job = self.jobs[new_job.key]
            job.waiter_count += 1
            self._changed.notify_all()
            return job

    def detach(self, job: Job) -> None:
        """End a request's wait for `job`. Raise `JobPendingError` if the job is unfinished."""
        with self._changed:
            job.waiter_count, job.last_polled_at = job.waiter_count - 1, time.monotonic()
            if not job.finished.is_set():
                sort_key = self._make_sort_key(job)
                jobs_ahead = sum(
                    not other.is_short and self._make_sort_key(other) < sort_key
                    for other in self._list_unfinished_jobs()
                )
                raise JobPendingError(jobs_ahead, job.completed_step_count, len(job.steps))

    def evict_finished_jobs(self, keys: Iterable[bytes]) -> None:
        with self._changed:
            for key in keys:
                if key in self.jobs and self.jobs[key].finished.is_set():
                    del self.jobs[key]

    def stop(self) -> None:
        """Fail every unfinished job with `PoolStoppedError`, and accept no more."""
        with self._changed:
            self.is_stopped = True
            for job in self._list_unfinished_jobs():
                job.error = PoolStoppedError()
                job.finished.set()

    def run_next_step(self, run_step: StepRunner, *, is_reserved: bool = False) -> Job | None:
        """Pass the next step of the most urgent job to `run_step`, and return that job.

        Store the result or exception on the job, and charge its client for the pages and the time.
        `is_reserved` means that `run_step` uses the process that is reserved for short jobs. Return
        None if no job is ready within 5 seconds.
        """
        with self._changed:
            job = self._changed.wait_for(lambda: self._select_next_job(is_reserved), timeout=5)
            if job is None:
                return None
            self._set_running(job, True, is_reserved)
        started_at = time.monotonic()
        try:
            job.result, page_count = run_step(job.steps[job.completed_step_count], job.options)
            if page_count:
                job.client.charge_pages(page_count)
        except Exception as error:
            job.error = error
        with self._changed:
            self._record_step(job, time.monotonic() - started_at)
            self._set_running(job, False, is_reserved)
        return job

    def _add_job(self, job: Job) -> None:
        address_key, browser_key = job.client.share_keys
        if not job.is_short:
            for share_key, max_count in (
                (None, MAX_JOBS),
                (address_key, MAX_JOBS_PER_ADDRESS),
                (browser_key, MAX_JOBS_PER_BROWSER),
            ):
                job_count = sum(
                    share_key in (None, *other.client.share_keys) for other in self.jobs.values()
                )
                if job_count >= max_count:
                    raise JobPendingError(job_count, 0, len(job.steps))
        job.rank = time.monotonic()
        for share_key in job.client.share_keys:
            self._share_ranks.setdefault(share_key, job.rank)
        self.jobs[job.key] = job

    def _set_running(self, job: Job, is_running: bool, is_reserved: bool) -> None:
        job.is_running = is_running
        if is_reserved:
            self._is_reserved_process_busy = is_running
        self._changed.notify_all()

    def _record_step(self, job: Job, elapsed_seconds: float) -> None:
        now, penalty = time.monotonic(), RANK_PENALTY_SECONDS * elapsed_seconds
        job.completed_step_count += 1
        job.rank += penalty
        for share_key in job.client.share_keys:
            rank = self._share_ranks.get(share_key, now)
            self._share_ranks[share_key] = min(rank, now + MAX_RANK_DEBT_SECONDS) + penalty
        if isinstance(job.error, JobAbortedError):
            self._aborts[job.digest] = cast(AbortReason, job.error.code), now
        if job.error or job.completed_step_count == len(job.steps):
            job.finished.set()

    def _select_next_job(self, is_reserved: bool) -> Job | None:
        self._evict_expired()
        unfinished_jobs = self._list_unfinished_jobs()
        # A browser runs one short job at a time, which leaves a process for other browsers.
        busy_browsers = {
            job.client.share_keys for job in unfinished_jobs if job.is_running and job.is_short
        }
        is_extra_memory_used = any(
            job.is_running and job.options.needs_extra_memory for job in unfinished_jobs
        )
        accepts_short_jobs = is_reserved or self._is_reserved_process_busy

        def is_ready(job: Job) -> bool:
            if job.options.needs_extra_memory and is_extra_memory_used:
                return False
            if job.is_short:
                return accepts_short_jobs and job.client.share_keys not in busy_browsers
            return not is_reserved and not job.is_running

        return min(filter(is_ready, unfinished_jobs), key=self._make_sort_key, default=None)

    def _make_sort_key(self, job: Job) -> tuple[float, ...]:
        address_rank, browser_rank = (self._share_ranks.get(k, 0) for k in job.client.share_keys)
        head_start = HEAD_START_SECONDS if job.priority in (Priority.SHORT, Priority.URGENT) else 0
        is_background = job.priority is Priority.BACKGROUND
        return is_background, address_rank, browser_rank - head_start, job.rank - head_start

    def _list_unfinished_jobs(self) -> list[Job]:
        return [job for job in self.jobs.values() if not job.finished.is_set()]

    def _evict_expired(self) -> None:
        now = time.monotonic()
        self.jobs = {
            key: job
            for key, job in self.jobs.items()
            if job.waiter_count or job.is_running or job.last_polled_at > now - JOB_EXPIRY_SECONDS
        }
        # An idle share keeps a rank that is in the future, so that serial jobs are charged too.
        active_keys = {key for job in self._list_unfinished_jobs() for key in job.client.share_keys}
        self._share_ranks = {
            key: rank for key, rank in self._share_ranks.items() if key in active_keys or rank > now
        }
        self._aborts = {
            digest: (reason, aborted_at)
            for digest, (reason, aborted_at) in self._aborts.items()
            if aborted_at > now - ABORT_RETENTION_SECONDS
        }
