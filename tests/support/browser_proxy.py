"""A TCP proxy between the browser and the live server, which a test can disconnect or stall."""

import select
import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class BrowserProxy:
    def __init__(self, server_url):
        server = urlsplit(server_url)
        self.server = server.hostname, server.port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://{server.hostname}:{self.listener.getsockname()[1]}"
        self.sockets = [self.listener]
        self.is_stalled = False  # if True, data is accepted but not forwarded
        threading.Thread(target=self._accept_connections, daemon=True).start()

    def disconnect(self):
        for open_socket in self.sockets:
            with suppress(OSError):
                open_socket.shutdown(socket.SHUT_RDWR)
            open_socket.close()

    def _accept_connections(self):
        with suppress(OSError):
            while True:
                socket_pair = self.listener.accept()[0], socket.create_connection(self.server)
                self.sockets.extend(socket_pair)
                threading.Thread(target=self._copy_data, args=socket_pair, daemon=True).start()

    def _copy_data(self, client_socket, server_socket):
        with suppress(OSError, ValueError), client_socket, server_socket:
            while True:
                source = select.select([client_socket, server_socket], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                if not self.is_stalled:
                    (server_socket if source is client_socket else client_socket).sendall(data)
