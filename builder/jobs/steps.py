"""A step is a picklable callable without arguments, and the unit of work of a job."""

import time
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple

from builder.jobs.exceptions import JobAbortedError

Step = Callable[[], Any]

_page_counts: ContextVar[list[int] | None] = ContextVar("page_counts", default=None)


class StepResult(NamedTuple):
    result: Any
    page_count: int  # The number of pages that the step laid out.


@dataclass(frozen=True)
class StepOptions:
    """The limits and the language under which a pool process runs a step."""

    timeout_seconds: float = 60  # Of CPU time, so that a busy machine does not abort a small job.
    memory_bytes: int = 192 * 2**20  # In addition to what the process already holds.
    needs_extra_memory: bool = False  # Only one such step runs at a time on the machine.
    language: str | None = None


def run_step_here(step: Step) -> StepResult:
    """Call `step` in this thread. Raise `JobAbortedError` in place of a `MemoryError`."""
    page_counts: list[int] = []
    reset_token = _page_counts.set(page_counts)
    try:
        return StepResult(step(), sum(page_counts))
    except MemoryError:
        pass  # Leaving the handler frees the step's frames, so that the error can be allocated.
    finally:
        _page_counts.reset(reset_token)
    raise JobAbortedError("out-of-memory")


def run_steps_within(steps: Iterable[Step], time_budget_seconds: float) -> None:
    """Advance a resumable job: call `steps` in order until `time_budget_seconds` have elapsed.

    Each step stores its outcome in the database, so that a later request to any worker can go on
    with the rest. At least one is called, so that repeated requests always finish the job.
    """
    deadline = time.monotonic() + time_budget_seconds
    for step in steps:
        step()
        if time.monotonic() >= deadline:
            return


def is_inside_step() -> bool:
    return _page_counts.get() is not None


def add_page_count(count: int) -> None:
    """Add `count` to the current step's total of pages, which the print rate limit charges for.

    Do nothing if no step is running.
    """
    if (page_counts := _page_counts.get()) is not None:
        page_counts.append(count)
