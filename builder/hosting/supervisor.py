"""Forks the worker processes, replaces any that exits or hangs, and stops them on a signal.

uvicorn's own supervisor starts each worker as a new interpreter, which shares no memory.
"""

import logging
import multiprocessing
import os
import signal
import socket
import time
from collections.abc import Callable
from multiprocessing.process import BaseProcess

log = logging.getLogger(__name__)

POLL_INTERVAL_SECONDS = 0.25
# The system kills a worker whose event loop has not run for this long, or that is as slow to stop.
HEARTBEAT_TIMEOUT_SECONDS = 30
_OPEN_FILE_LIMIT = 10_000

# It serves until its argument returns False, and calls that at least once a second.
RunWorker = Callable[[Callable[[], bool]], None]


class StopSignals:
    """Records SIGTERM, which lets running requests finish, and SIGINT (Ctrl+C), which does not.

    Creating it installs the handlers. A forked worker inherits them and a copy of the state.
    """

    def __init__(self) -> None:
        self._received: set[int] = set()
        for signal_number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(signal_number, lambda number, frame: self._received.add(number))

    def should_continue(self) -> bool:
        return not self._received

    def should_finish_requests(self) -> bool:
        return signal.SIGINT not in self._received


def supervise_workers(
    run_worker: RunWorker, worker_count: int, listener: socket.socket, signals: StopSignals
) -> None:
    """Keep `worker_count` processes in `run_worker` until a signal, then wait for them to exit."""
    _raise_open_file_limit()
    workers: list[BaseProcess] = []
    while signals.should_continue():
        for worker in [worker for worker in workers if not worker.is_alive()]:
            if worker.exitcode:
                log.error("Worker %s exited with code %s.", worker.pid, worker.exitcode)
            workers.remove(worker)
        while len(workers) < worker_count:
            workers.append(_start_worker(run_worker, signals))
        time.sleep(POLL_INTERVAL_SECONDS)
    listener.close()
    _stop_workers(workers, signals)


def _start_worker(run_worker: RunWorker, signals: StopSignals) -> BaseProcess:
    supervisor_pid = os.getpid()

    def should_continue() -> bool:
        # SIGALRM has no handler, so it ends the process even if a thread never releases the GIL.
        signal.alarm(HEARTBEAT_TIMEOUT_SECONDS)
        return signals.should_continue() and os.getppid() == supervisor_pid

    # Not a daemon, which could not start the processes that run jobs.
    worker = multiprocessing.get_context("fork").Process(target=run_worker, args=[should_continue])
    worker.start()
    return worker


def _stop_workers(workers: list[BaseProcess], signals: StopSignals) -> None:
    # The signal is repeated, since Ctrl+C may follow SIGTERM.
    while workers := [worker for worker in workers if worker.is_alive()]:
        signal_number = signal.SIGTERM if signals.should_finish_requests() else signal.SIGINT
        for worker in workers:
            assert worker.pid is not None
            os.kill(worker.pid, signal_number)
        workers[0].join(POLL_INTERVAL_SECONDS)


def _raise_open_file_limit() -> None:
    """Raise the limit on open files, often 1,024, which connections and their bodies share."""
    import resource  # Windows lacks it

    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    target_limit = _OPEN_FILE_LIMIT
    if hard_limit != resource.RLIM_INFINITY:
        target_limit = min(hard_limit, target_limit)
    if 0 < soft_limit < target_limit:
        resource.setrlimit(resource.RLIMIT_NOFILE, (target_limit, hard_limit))
