"""A TCP proxy to the test PostgreSQL server, which a test can disconnect or pause."""

import socket
from contextlib import contextmanager, suppress
from threading import Event, Thread
from urllib.parse import urlsplit, urlunsplit


class DatabaseProxy:
    def __init__(self, url):
        parts = urlsplit(url)
        self.target = (parts.hostname, parts.port or 5432)
        self.listener = socket.create_server(("127.0.0.1", 0))
        user, separator, _ = parts.netloc.rpartition("@")
        proxy_netloc = f"{user}{separator}127.0.0.1:{self.listener.getsockname()[1]}"
        self.url = urlunsplit((parts.scheme, proxy_netloc, parts.path, parts.query, ""))
        self.is_connected, self.sockets = True, []
        self.resume_event = Event()
        self.resume_event.set()

    def __enter__(self):
        Thread(target=self._accept_connections, daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self.sockets.append(self.listener)
        self.disconnect()

    def disconnect(self):
        self.is_connected = False
        while self.sockets:
            with self.sockets.pop() as open_socket, suppress(OSError):
                open_socket.shutdown(socket.SHUT_RDWR)

    def allow_connections(self):
        self.is_connected = True

    @contextmanager
    def pause(self):
        """Keep every connection open but forward nothing, as with a paused backend."""
        self.resume_event.clear()
        try:
            yield
        finally:
            self.resume_event.set()

    def _accept_connections(self):
        with suppress(OSError):
            while client_socket := self.listener.accept()[0]:
                if not self.is_connected:
                    client_socket.close()
                    continue
                server_socket = socket.create_connection(self.target)
                self.sockets += [client_socket, server_socket]
                for pair in ((client_socket, server_socket), (server_socket, client_socket)):
                    pair[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    Thread(target=_copy_data, args=(*pair, self.resume_event), daemon=True).start()


def _copy_data(source, sink, resume_event):
    with suppress(OSError):
        while data := source.recv(65536):
            resume_event.wait()
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
