"""A pytest plugin that runs the session in one large chunk of CPython's frame stack.

CPython keeps frames in chunks of 16 KiB, and a call that crosses the end of a chunk maps and unmaps
the next one (https://github.com/python/cpython/issues/142183). pytest, Django's middleware and its
templates together are deep enough for many loops to do so, which adds up to half to their CPU time.
"""

import sys

import pytest

# A frame of this many pointers takes 1 MiB. Its chunk is rounded up to 2 MiB, and the frames that
# it calls use the remainder.
FRAME_SLOT_COUNT = 2**17


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    this_plugin = sys.modules[__name__]
    run_session = config.pluginmanager.subset_hook_caller("pytest_cmdline_main", [this_plugin])
    return run_session(config=config)


pytest_cmdline_main.__code__ = pytest_cmdline_main.__code__.replace(co_stacksize=FRAME_SLOT_COUNT)
