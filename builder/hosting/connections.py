"""Limits on a worker's client connections: their number, their idle time and their buffered bytes.

uvicorn has no timeout for a client that stalls in a request or a response, and no way to evict one.
"""

import asyncio
import socket
import struct
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from typing import Any, cast

from uvicorn.protocols.http.h11_impl import H11Protocol

# Windows has only `select`, which is limited to 512 sockets.
MAX_CONNECTIONS = 450 if sys.platform == "win32" else 1000
IDLE_TIMEOUT_SECONDS = 120
# A larger request or response body is buffered on disk, and counts towards `MAX_SPOOLED_BYTES`.
MAX_IN_MEMORY_BYTES = 128 * 2**10
MAX_SPOOLED_BYTES = 256 * 2**20

_READ_BYTES = 64 * 2**10
_TCP_INFO = struct.Struct("52xI")  # `struct tcp_info` of linux/tcp.h, up to `tcpi_last_data_recv`

# The client's host and port, then the server's.
ConnectionKey = tuple[Any, ...]


class Phase(Enum):
    IDLE = auto()  # waiting for a request's headers
    RECEIVING = auto()  # waiting for its body
    PROCESSING = auto()  # queued for a thread or running in one, so not waiting for the client
    SENDING = auto()


class Connection(asyncio.BufferedProtocol):
    """One client's connection. It records activity, and passes each event to uvicorn's protocol."""

    def __init__(self, registry: "ConnectionRegistry", **uvicorn_options: Any) -> None:
        self.registry = registry
        self.http_protocol = H11Protocol(**uvicorn_options)
        self.phase = Phase.IDLE
        self.last_active_at = time.monotonic()
        self.spooled_bytes = 0
        self.should_close = False
        self.is_closed = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.socket = transport.get_extra_info("socket")
        client, server = map(transport.get_extra_info, ("peername", "sockname"))
        self.key = _make_key(client, server)
        # Headers and body are separate writes, and the second must not wait for an acknowledgement.
        with suppress(OSError):  # the client has closed the connection
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.http_protocol.connection_made(self.transport)
        self.registry.add_connection(self)

    def connection_lost(self, error: Exception | None) -> None:
        self.is_closed = True
        self.registry.remove_if_finished(self)
        self.http_protocol.connection_lost(error)

    def get_buffer(self, size_hint: int) -> memoryview:
        return self.registry.read_buffer

    def buffer_updated(self, byte_count: int) -> None:
        if self.phase in (Phase.PROCESSING, Phase.SENDING):
            # The client is pipelining. uvicorn reads ahead once for each request, without a limit.
            self.should_close = True
        else:
            self.record_activity()
        self.http_protocol.data_received(bytes(self.registry.read_buffer[:byte_count]))

    def eof_received(self) -> bool:
        """Return whether to stay open: a client that has finished sending may still be reading."""
        self.should_close = True
        return self.phase is Phase.PROCESSING

    def pause_writing(self) -> None:
        self.http_protocol.pause_writing()

    def resume_writing(self) -> None:
        self.http_protocol.resume_writing()

    @contextmanager
    def track_request(self) -> Iterator[None]:
        self.phase = Phase.RECEIVING
        try:
            yield
        finally:
            self.phase, self.spooled_bytes = Phase.IDLE, 0
            self.registry.remove_if_finished(self)

    def record_activity(self) -> None:
        self.last_active_at = time.monotonic()

    @property
    def idle_seconds(self) -> float:
        return time.monotonic() - self.last_active_at

    def set_body_size(self, byte_count: int) -> None:
        """Record that a body of `byte_count` is buffered. This may abort any waiting connection."""
        self.spooled_bytes = byte_count if byte_count > MAX_IN_MEMORY_BYTES else 0
        if self.spooled_bytes:
            self.registry.enforce_spool_limit()

    def abort(self) -> None:
        """Close the connection without sending what is buffered."""
        self.is_closed = True
        self.transport.abort()
        self.registry.remove_if_finished(self)


class ConnectionRegistry:
    """One worker's connections. Only the event loop's thread may use it.

    At a limit it aborts the connections that have been idle longest, so that stalled clients cannot
    lock out an active one. It never aborts one for the time that the site takes to respond.
    """

    def __init__(self) -> None:
        self.read_buffer = memoryview(bytearray(_READ_BYTES))
        self._connections: set[Connection] = set()
        self._connections_by_key: dict[ConnectionKey, Connection] = {}

    def add_connection(self, connection: Connection) -> None:
        self._connections.add(connection)
        self._connections_by_key[connection.key] = connection
        if len(self._connections) > MAX_CONNECTIONS:
            _abort_longest_idle(self._list_waiting_connections())

    def remove_if_finished(self, connection: Connection) -> None:
        """Remove `connection` if it is closed, unless its request still occupies the queue."""
        if connection.is_closed and connection.phase is not Phase.PROCESSING:
            self._connections.discard(connection)
            if self._connections_by_key.get(connection.key) is connection:
                del self._connections_by_key[connection.key]

    def find_connection(self, client: Any, server: Any) -> Connection | None:
        """Return the connection between the addresses `client` and `server`, or None if closed."""
        return self._connections_by_key.get(_make_key(client, server))

    def enforce_spool_limit(self) -> None:
        while self._count_spooled_bytes() > MAX_SPOOLED_BYTES:
            candidates = [each for each in self._list_waiting_connections() if each.spooled_bytes]
            if not candidates:
                return
            _abort_longest_idle(candidates)

    def abort_timed_out_connections(self) -> None:
        for connection in self._list_waiting_connections():
            if connection.idle_seconds > IDLE_TIMEOUT_SECONDS:
                connection.abort()

    def abort_connections(self, *phases: Phase) -> None:
        for connection in list(self._connections):
            if connection.phase in phases:
                connection.abort()

    def _list_waiting_connections(self) -> list[Connection]:
        return [each for each in self._connections if each.phase is not Phase.PROCESSING]

    def _count_spooled_bytes(self) -> int:
        """Return the total without the largest body, so that an export of any size can be sent."""
        sizes = [connection.spooled_bytes for connection in self._connections]
        return sum(sizes) - max(sizes, default=0)


def _abort_longest_idle(connections: Iterable[Connection]) -> None:
    min(connections, key=lambda connection: connection.last_active_at).abort()


def _make_key(client: Any, server: Any) -> ConnectionKey:
    """Return the key for two socket addresses. Either is None if the client has already left."""
    return (*(client or ())[:2], *(server or ())[:2])


def get_socket_arrival_time(client_socket: socket.socket, read_at: float) -> float:
    """Return the Unix time at which the data that was read at the Unix time `read_at` arrived.

    A busy process may read data seconds after it arrived. Only Linux reports the arrival time, so
    on other systems this returns `read_at`.
    """
    if sys.platform == "linux":
        with suppress(OSError):  # the client has closed the connection
            info = client_socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _TCP_INFO.size)
            (idle_milliseconds,) = _TCP_INFO.unpack(info)
            return float(min(read_at, time.time() - idle_milliseconds / 1000))
    return read_at
