"""The reasons why a job gives no result."""

from typing import Literal

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy

from builder.exceptions import OperationRejectedError

AbortReason = Literal["timeout", "out-of-memory", "crashed"]

ABORT_MESSAGES: dict[str, str | Promise] = {
    "timeout": gettext_lazy("It took too long, so it was stopped. Try something smaller."),
    "out-of-memory": gettext_lazy(
        "It needed too much memory, so it was stopped. Try something smaller."
    ),
    "crashed": gettext_lazy("It could not be finished. It may be damaged or too large."),
}


class JobAbortedError(OperationRejectedError):
    """A step timed out, ran out of memory or ended its process. `code` says which."""

    status = 413
    title = gettext_lazy("That is too much work for this site")

    def __init__(self, code: AbortReason) -> None:
        super().__init__(ABORT_MESSAGES[code], code=code)


class TooManyJobsError(OperationRejectedError):
    """A short job was not queued, because too many requests are already waiting."""

    status = 429
    title = gettext_lazy("Wait a little")
    retry_seconds = 2

    def __init__(self) -> None:
        message = gettext_lazy("The site is still working on what you sent before. Try again soon.")
        super().__init__(message, code="too-many-jobs")


class PoolStoppedError(OperationRejectedError):
    """The server began to stop before the job finished."""

    status = 503
    title = gettext_lazy("The site is stopping")
    retry_seconds = 10

    def __init__(self) -> None:
        message = gettext_lazy("The site stopped before this was done. Try again when it is back.")
        super().__init__(message, code="stopping")


class JobPendingError(Exception):
    """A long job has not finished within the request's timeout, or the queue is full.

    A queued job keeps running, and a repeated request waits for the same job. `jobs_ahead` is the
    number of unfinished jobs that run before it.
    """

    def __init__(self, jobs_ahead: int, completed_step_count: int, step_count: int) -> None:
        self.jobs_ahead = jobs_ahead
        self.completed_step_count, self.step_count = completed_step_count, step_count
