"""A job pool that a test advances manually, with no thread or process."""

from contextlib import contextmanager
from unittest.mock import patch

from builder.jobs import queue
from builder.jobs.scheduler import Scheduler
from builder.jobs.steps import run_step_here


@contextmanager
def pause_job_pool():
    """Yield a function that runs one queued step, and whose `scheduler` holds the queued jobs.

    After the block, jobs run immediately again.
    """
    scheduler = Scheduler()
    zero_timeouts = {"BROWSER_TIMEOUT_SECONDS": 0, "API_TIMEOUT_SECONDS": 0}

    def run_next_step(**options):
        return scheduler.run_next_step(lambda step, _: run_step_here(step), **options)

    run_next_step.scheduler = scheduler
    with patch.multiple(queue, _scheduler=scheduler, **zero_timeouts):
        yield run_next_step
