"""The ASGI application that uvicorn serves: it runs a WSGI application in a pool of threads.

A request gets a thread only after all of it has arrived, and releases the thread before its
response is sent, so no thread waits for a client. Django's own ASGI handler is not used because it
takes twice the CPU time, and opens a database connection for each request.
"""

import asyncio
import gc
import re
import sys
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from io import BytesIO
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import IO, Any
from urllib.parse import unquote_to_bytes
from wsgiref.types import WSGIApplication, WSGIEnvironment

from builder.guards.middleware import ARRIVAL_TIME_KEY, MAX_UPLOAD_BYTES
from builder.hosting.connections import (
    MAX_IN_MEMORY_BYTES,
    Connection,
    ConnectionRegistry,
    Phase,
    get_socket_arrival_time,
)

MAX_HEADER_BYTES = 32 * 2**10  # with the URL, which can contain a whole party
MAX_BODY_BYTES = 2 * MAX_UPLOAD_BYTES  # above every limit that `body_size_middleware` applies
_LARGE_BODY_BYTES = 4 * 2**20
_WRITE_BYTES = 64 * 2**10
_URL_ORIGIN = re.compile(rb"^https?://[^/]*")  # a proxy may send an absolute URL
_STATUSES_WITHOUT_BODY = (HTTPStatus.NO_CONTENT, HTTPStatus.NOT_MODIFIED)

Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


@dataclass
class BufferedResponse:
    status: int
    headers: list[tuple[bytes, bytes]]
    body: IO[bytes]
    body_size: int


class WsgiGateway:
    def __init__(
        self, application: WSGIApplication, executor: Executor, registry: ConnectionRegistry
    ) -> None:
        self.application = application
        self.executor = executor
        self.registry = registry

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        connection = self.registry.find_connection(scope["client"], scope["server"])
        if connection is None:
            # It has closed. uvicorn logs an error unless it gets a response or reports that.
            while (await receive())["type"] != "http.disconnect":
                pass
            return
        # uvicorn would log a cancellation, which only means that the server has stopped.
        with suppress(asyncio.CancelledError, _ClientDisconnectedError), connection.track_request():
            try:
                response = await self._get_response(scope, receive, connection)
            except _RequestRejectedError as error:
                connection.should_close = True
                response = _make_error_response(error.status)
            await _send_response(send, response, connection)

    async def _get_response(
        self, scope: Message, receive: Receive, connection: Connection
    ) -> BufferedResponse:
        if error_status := _find_header_error(scope):
            raise _RequestRejectedError(error_status)
        with _open_body_file() as body:
            body_size = await _receive_body(receive, body, connection)
            connection.phase = Phase.PROCESSING
            environ = _build_environ(scope, body, body_size)
            read_at = time.time() - connection.idle_seconds
            environ[ARRIVAL_TIME_KEY] = get_socket_arrival_time(connection.socket, read_at)
            response = await asyncio.get_running_loop().run_in_executor(
                self.executor, _run_application, self.application, environ
            )
        # A caught exception keeps its frames, and their copies of the upload, in a reference cycle.
        # The collector counts objects, not bytes, so it could leave many of those in memory.
        if body_size > _LARGE_BODY_BYTES:
            gc.collect()
        return response


class _ClientDisconnectedError(Exception):
    pass


class _RequestRejectedError(Exception):
    """The request cannot be passed to the application."""

    def __init__(self, status: HTTPStatus) -> None:
        self.status = status


@contextmanager
def _open_body_file() -> Iterator[IO[bytes]]:
    try:
        with SpooledTemporaryFile(MAX_IN_MEMORY_BYTES) as body:
            yield body
    except OSError as error:
        raise _RequestRejectedError(HTTPStatus.INSUFFICIENT_STORAGE) from error


def _find_header_error(scope: Message) -> HTTPStatus | None:
    headers = scope["headers"]
    url_size = len(scope["raw_path"]) + len(scope["query_string"])
    if url_size + sum(len(name) + len(value) for name, value in headers) > MAX_HEADER_BYTES:
        return HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE
    # A proxy might choose the other header, and so disagree on where the next request starts.
    if {b"content-length", b"transfer-encoding"} <= {name for name, _ in headers}:
        return HTTPStatus.BAD_REQUEST
    return None


async def _receive_body(receive: Receive, body: IO[bytes], connection: Connection) -> int:
    """Write the request's body to the file `body`, rewind that, and return the body's full size.

    Bytes past `MAX_BODY_BYTES` are read and discarded. The site rejects such a request by its size,
    and a client that was cut off while sending would not see that response.
    """
    body_size, has_more = 0, True
    while has_more:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise _ClientDisconnectedError
        body_size += len(message["body"])
        has_more = message["more_body"]
        if body_size <= MAX_BODY_BYTES:
            body.write(message["body"])
            connection.set_body_size(body_size)
    body.seek(0)
    return body_size


def _build_environ(scope: Message, body: IO[bytes], body_size: int) -> WSGIEnvironment:
    """Return the WSGI environment (PEP 3333) for the request that the ASGI `scope` describes."""
    raw_path = _URL_ORIGIN.sub(b"", scope["raw_path"])
    server_host, server_port = scope["server"]
    environ: WSGIEnvironment = {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": "/" + unquote_to_bytes(raw_path).decode("latin-1").lstrip("/"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_NAME": server_host,
        "SERVER_PORT": str(server_port),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "REMOTE_ADDR": scope["client"][0],
        "CONTENT_LENGTH": str(body_size),
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": "http",
        "wsgi.input": body,
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
    }
    for name, raw_value in scope["headers"]:
        # With underscores, a client could imitate a proxy's header: X_Forwarded_For.
        if b"_" in name or name in (b"content-length", b"transfer-encoding"):
            continue
        key = name.decode("latin-1").upper().replace("-", "_")
        if key != "CONTENT_TYPE":
            key = f"HTTP_{key}"
        value = raw_value.decode("latin-1")
        separator = "; " if key == "HTTP_COOKIE" else ", "
        environ[key] = environ[key] + separator + value if key in environ else value
    return environ


def _run_application(application: WSGIApplication, environ: WSGIEnvironment) -> BufferedResponse:
    """Call `application` and buffer its whole response. This runs in a request thread."""
    status_code = 0
    headers: list[tuple[bytes, bytes]] = []
    chunks: list[bytes] = []

    def start_response(status: str, fields: list[tuple[str, str]], exc_info: Any = None) -> Any:
        nonlocal status_code, headers
        status_code = int(status[:3])
        headers = [(name.encode(), value.encode("latin-1").strip()) for name, value in fields]
        return chunks.append

    iterable = application(environ, start_response)
    try:
        chunks.extend(iterable)
    finally:
        if hasattr(iterable, "close"):
            iterable.close()
    if environ["REQUEST_METHOD"] == "HEAD" or status_code in _STATUSES_WITHOUT_BODY:
        return BufferedResponse(status_code, headers, BytesIO(), 0)
    content = b"".join(chunks)
    if not any(name.lower() == b"content-length" for name, _ in headers):
        headers.append((b"Content-Length", b"%d" % len(content)))
    return BufferedResponse(status_code, headers, _spool_content(content), len(content))


def _spool_content(content: bytes) -> IO[bytes]:
    """Return a file with `content`: on disk if it is large, unless the disk is full."""
    if len(content) > MAX_IN_MEMORY_BYTES:
        with suppress(OSError), ExitStack() as on_error:
            file = on_error.enter_context(TemporaryFile())
            file.write(content)
            file.seek(0)
            on_error.pop_all()
            return file
    return BytesIO(content)


def _make_error_response(status: HTTPStatus) -> BufferedResponse:
    content = status.phrase.encode()
    headers = [(b"Content-Type", b"text/plain"), (b"Content-Length", b"%d" % len(content))]
    return BufferedResponse(status, headers, BytesIO(content), len(content))


async def _send_response(send: Send, response: BufferedResponse, connection: Connection) -> None:
    """Send `response` in chunks and close its body. `send` waits while the client is behind."""
    connection.phase = Phase.SENDING
    connection.record_activity()
    connection.set_body_size(response.body_size)
    headers = response.headers
    if connection.should_close:
        headers = [*headers, (b"Connection", b"close")]
    with response.body as body:
        await send({"type": "http.response.start", "status": response.status, "headers": headers})
        has_more = True
        while has_more:
            chunk = body.read(_WRITE_BYTES)
            has_more = body.tell() < response.body_size
            await send({"type": "http.response.body", "body": chunk, "more_body": has_more})
            connection.record_activity()
            if has_more:
                await asyncio.sleep(0)  # lets other connections run, and uvicorn notice a closure
