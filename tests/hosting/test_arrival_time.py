"""A request's time is when it reached the machine, however long the server takes to read it."""

import socket
import sys
import time

import pytest

from builder.hosting.connections import get_socket_arrival_time


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux reports the time")
def test_the_time_in_the_listen_backlog_is_not_counted():
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as client,
    ):
        before_sending = time.time()
        client.sendall(b"GET / HTTP/1.1\r\n\r\n")
        time.sleep(0.3)
        before_accepting = time.time()
        with listener.accept()[0] as accepted:
            accepted.recv(1024)
            arrival_time = get_socket_arrival_time(accepted, read_at=time.time())
            # The kernel counts in ticks of up to 10 ms.
            assert before_sending - 0.02 <= arrival_time < before_accepting
