"""The supervisor's processes, with workers that only report their process id."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

SCRIPT = """
import os, socket, sys, time
from builder.hosting import supervisor

def run_worker(should_continue):
    should_continue()
    print(os.getpid(), flush=True)
    while should_continue():
        time.sleep(float(sys.argv[2]))

supervisor.HEARTBEAT_TIMEOUT_SECONDS = int(sys.argv[1])
supervisor.supervise_workers(run_worker, 1, socket.socket(), supervisor.StopSignals())
"""


@contextmanager
def run_supervisor(heartbeat_timeout, heartbeat_interval):
    command = [sys.executable, "-c", SCRIPT, str(heartbeat_timeout), str(heartbeat_interval)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_worker_without_a_heartbeat_is_replaced():
    with run_supervisor(heartbeat_timeout=1, heartbeat_interval=30) as process:
        assert int(process.stdout.readline()) != int(process.stdout.readline())
        assert b"exited with code" in process.stderr.readline()


def test_worker_exits_if_the_supervisor_is_killed():
    with run_supervisor(heartbeat_timeout=600, heartbeat_interval=0.05) as process:
        process.stdout.readline()
        process.kill()
        # The pipes close only when the worker has exited too.
        assert process.communicate(timeout=60) == (b"", b"")
