"""The job pool works without the modules and functions that Windows lacks."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.servers import make_environment

pytestmark = pytest.mark.slow

XLS_PATH = Path(__file__).parents[1] / "lists" / "party.xls"
# A spawned process imports its parent's script, so the simulation applies to the pool too. The
# standard library and pebble choose their Unix modules by `sys.platform`, so they are loaded first.
WINDOWS_SCRIPT = """
import asyncio, ctypes, getpass, os, pathlib, shutil, signal, sys, tarfile, pebble
from types import SimpleNamespace
from unittest.mock import Mock

sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "grp", "termios"]))
del os.fork, os.nice, signal.setitimer, signal.ITIMER_PROF, signal.SIGPROF
ctypes.windll = Mock()

import django
from builder.jobs import process

process.sys = SimpleNamespace(platform="win32")

if __name__ == "__main__":
    django.setup()
    from builder.jobs.queue import start_pool
    from builder.lists.parsers.tables.workbook_loader import load_workbook_sheets
    from builder.lists.tasks import run_parser

    data = pathlib.Path(sys.argv[1]).read_bytes()
    command_result = run_parser(load_workbook_sheets, data)
    start_pool(0)
    server_result = run_parser(load_workbook_sheets, data)
    for format, sheets in (command_result, server_result):
        print(format, len(sheets))
"""


def test_workbook_is_loaded_in_a_subprocess_of_a_command_and_of_a_server(data_dir, tmp_path):
    script_path = tmp_path / "load_workbook.py"
    script_path.write_text(WINDOWS_SCRIPT)
    completed_process = subprocess.run(
        [sys.executable, script_path, XLS_PATH],
        env=make_environment(data_dir),
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert completed_process.stdout.splitlines() == ["xls 2"] * 2, completed_process.stderr
