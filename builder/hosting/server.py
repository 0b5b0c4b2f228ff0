"""The HTTP server: uvicorn, in forked workers where the system can fork, or else in one process."""

import asyncio
import ctypes
import errno
import gc
import os
import platform
import socket
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any
from wsgiref.types import WSGIApplication

import uvicorn
from django.conf import settings
from django.core.management import CommandError
from django.core.wsgi import get_wsgi_application
from django.db import connection, connections
from django.template.loader import get_template

from builder.hosting.connections import IDLE_TIMEOUT_SECONDS, Connection, ConnectionRegistry, Phase
from builder.hosting.database_timeouts import enable_database_timeouts
from builder.hosting.gateway import MAX_HEADER_BYTES, WsgiGateway
from builder.hosting.supervisor import POLL_INTERVAL_SECONDS, StopSignals, supervise_workers
from builder.hosting.tasks import (
    start_purge_thread,
    warm_catalogue_and_urls,
    warm_web_fonts,
)
from builder.jobs.queue import start_pool, stop_pool
from builder.jobs.request_executor import RequestExecutor
from builder.site_address import format_site_url, list_network_urls

SHUTDOWN_TIMEOUT_SECONDS = 25
# Each active request thread holds a database connection. So may three background threads and two
# pool processes. Two servers of four workers then need 96 of the 97 that PostgreSQL allows.
REQUEST_THREAD_COUNTS = {"postgresql": 7, "sqlite": 12}

_M_ARENA_MAX = -8  # from malloc.h


def create_listener(host: str, port: int) -> socket.socket:
    """Return a socket that listens on `host` and `port`, or raise CommandError."""
    if not 0 <= port <= 65535:
        raise CommandError(f"--port must be between 0 and 65535, not {port}.", returncode=2)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), port), family=family)
    except (OSError, TypeError) as error:
        match getattr(error, "errno", None):
            case errno.EADDRINUSE:
                message = (
                    f"Port {port} is in use. Stop what is using it, or choose another with --port."
                )
            case errno.EACCES:
                message = (
                    f"Port {port} needs more rights than yours. Choose one above 1023 with --port."
                )
            case _:
                message = f"“{host}” is not an address of this machine. Try --host 0.0.0.0."
        raise CommandError(message, returncode=2) from error


def list_site_urls(listener: socket.socket) -> list[str]:
    """Return the site's root URLs: first for this machine, then any for other devices."""
    host, port = listener.getsockname()[:2]
    local_url = format_site_url({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port)
    return [local_url, *(url for url in list_network_urls(host, port) if url != local_url)]


def run_site(listener: socket.socket, worker_count: int, on_ready: Callable[[], None]) -> None:
    application = get_wsgi_application()
    _use_single_malloc_arena()
    _warm_caches()
    # This thread makes no more queries, and forked workers must not share a connection.
    connections.close_all()
    # These objects live as long as the server, so the garbage collector can skip them.
    gc.freeze()
    signals = StopSignals()
    run_worker = partial(_run_worker, application, listener, signals)
    on_ready()
    if hasattr(os, "fork"):
        supervise_workers(partial(run_worker, 1), worker_count, listener, signals)
    else:
        run_worker(worker_count, signals.should_continue)


def _use_single_malloc_arena() -> None:
    """Limit glibc's malloc to one arena (memory pool), to reduce the process's memory use.

    By default each thread has its own arena, which retains the memory of its largest request.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _warm_caches() -> None:
    """Load the URLs, catalogue, fonts and templates, so that no first request waits for them."""
    warm_catalogue_and_urls()
    warm_web_fonts()
    template_directories: Any = settings.TEMPLATES[0]["DIRS"]
    for path in Path(template_directories[0]).rglob("*.html"):
        get_template(path.relative_to(template_directories[0]).as_posix())


def _run_worker(
    application: WSGIApplication,
    listener: socket.socket,
    signals: StopSignals,
    job_process_count: int,
    should_continue: Callable[[], bool],
) -> None:
    enable_database_timeouts()
    # A forked worker runs no `atexit` handlers.
    with ExitStack() as on_exit:
        start_pool(job_process_count, enable_database_timeouts, warm_catalogue_and_urls)
        on_exit.callback(stop_pool)
        start_purge_thread()
        serve_requests(application, listener, should_continue, signals.should_finish_requests)


def serve_requests(
    application: WSGIApplication,
    listener: socket.socket,
    should_continue: Callable[[], bool],
    should_finish_requests: Callable[[], bool] = lambda: True,
) -> None:
    """Serve `application` on `listener` until `should_continue` returns False.

    Requests that have arrived then get up to `SHUTDOWN_TIMEOUT_SECONDS` to finish, for as long as
    `should_finish_requests` returns True. Both are polled every `POLL_INTERVAL_SECONDS`.
    """
    registry = ConnectionRegistry()
    request_threads = RequestExecutor(REQUEST_THREAD_COUNTS[connection.vendor])

    async def serve_until_stopped() -> None:
        server = _create_server(WsgiGateway(application, request_threads, registry), registry)
        serving = asyncio.create_task(server.serve(sockets=[listener]))
        while not serving.done() and should_continue():
            await asyncio.wait([serving], timeout=POLL_INTERVAL_SECONDS)
            registry.abort_timed_out_connections()
        server.should_exit = True
        deadline = time.monotonic() + SHUTDOWN_TIMEOUT_SECONDS
        while not serving.done() and should_finish_requests() and time.monotonic() < deadline:
            await asyncio.wait([serving], timeout=POLL_INTERVAL_SECONDS)
            registry.abort_connections(Phase.RECEIVING)
        registry.abort_connections(*Phase)
        if serving.done():
            serving.result()

    try:
        _run_in_loop_thread(serve_until_stopped())
    finally:
        request_threads.shutdown()


def _create_server(gateway: WsgiGateway, registry: ConnectionRegistry) -> uvicorn.Server:
    protocol_factory: Any = partial(Connection, registry)
    config = uvicorn.Config(
        gateway,
        interface="asgi3",
        http=protocol_factory,
        ws="none",
        lifespan="off",
        workers=1,
        timeout_keep_alive=IDLE_TIMEOUT_SECONDS,
        h11_max_incomplete_event_size=MAX_HEADER_BYTES,
        proxy_headers=False,  # ELDFALL_PROXIES alone determines whether they are trusted
        server_header=False,
        access_log=False,
        log_config=None,
    )
    return uvicorn.Server(config)


def _run_in_loop_thread(coroutine: Coroutine[Any, Any, None]) -> None:
    """Run `coroutine` to its end in a new thread, where uvicorn installs no signal handlers."""

    def run_loop() -> None:
        # Windows' default loop closes the listener if a client resets while it is being accepted.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(coroutine)

    with ThreadPoolExecutor(1, "event-loop") as loop_thread:
        future = loop_thread.submit(run_loop)
        while not future.done():
            # On Windows, no signal handler runs during a wait.
            wait([future], timeout=POLL_INTERVAL_SECONDS)
        future.result()
