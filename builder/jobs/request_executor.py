"""The threads that run a server worker's requests. One that waits for a job is not counted.

A fixed number of threads are active, and only those hold a database connection. A thread that waits
for a job is replaced by a new one, so waiting requests never delay the others. Afterwards it queues
like a new request, and the thread that dequeues it exits.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeVar

from django.db import connection

T = TypeVar("T")

_thread_state = threading.local()


class _Request(NamedTuple):
    future: Future[Any]
    handler: Callable[[], Any]

    def run_handler(self) -> None:
        if self.future.set_running_or_notify_cancel():
            try:
                self.future.set_result(self.handler())
            except BaseException as error:
                self.future.set_exception(error)


class RequestExecutor(Executor):
    """Runs submitted functions in order of arrival, on `thread_count` active threads."""

    def __init__(self, thread_count: int) -> None:
        # An `Event` makes the thread that dequeues it exit. It is set once that thread is inactive.
        self._queue: SimpleQueue[_Request | threading.Event] = SimpleQueue()
        self._is_shut_down = False
        self._shutdown_lock = threading.Lock()
        # One waiting thread stays active, so that a lone job costs no new database connection.
        self._active_waiter_lock = threading.Lock()
        for _ in range(thread_count):
            self._start_thread()

    def submit(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        self._queue.put(_Request(future, partial(function, *args, **kwargs)))
        return future

    def shutdown(self, wait: bool = False, *, cancel_futures: bool = True) -> None:
        """Cancel the queued requests. Each thread exits after its current one, and is not joined.

        The arguments are ignored.
        """
        with self._shutdown_lock, suppress(Empty):
            self._is_shut_down = True
            while True:
                item = self._queue.get_nowait()
                if isinstance(item, _Request):
                    item.future.cancel()
                else:
                    item.set()
        self._queue.put(threading.Event())

    @contextmanager
    def replace_current_thread(self) -> Iterator[None]:
        """Have a new thread run requests in place of the calling one during the block."""
        if self._active_waiter_lock.acquire(blocking=False):
            try:
                yield
            finally:
                self._active_waiter_lock.release()
            return
        connection.close()
        self._start_thread()
        try:
            yield
        finally:
            self._wait_until_active()

    def _wait_until_active(self) -> None:
        replacement_exited = threading.Event()
        with self._shutdown_lock:
            if self._is_shut_down:
                return
            self._queue.put(replacement_exited)
        replacement_exited.wait()

    def _start_thread(self) -> None:
        threading.Thread(target=self._run_requests, name="request").start()

    def _run_requests(self) -> None:
        _thread_state.executor = self
        while isinstance(item := self._queue.get(), _Request):
            item.run_handler()
            del item  # An idle thread must not retain the response.
        try:
            connection.close()
        finally:
            item.set()
            if self._is_shut_down:
                self._queue.put(item)  # It stops the next thread.


@contextmanager
def release_request_thread() -> Iterator[None]:
    """Let another request run while the calling thread blocks, if a `RequestExecutor` owns it.

    The thread's database connection may be closed, so no `QuerySet.iterator` may be in progress.
    """
    executor: RequestExecutor | None = getattr(_thread_state, "executor", None)
    if executor is None or connection.in_atomic_block:
        yield
    else:
        with executor.replace_current_thread():
            yield
