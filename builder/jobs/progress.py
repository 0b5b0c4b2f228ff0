"""The progress of a job, as `templates/jobs/_progress.html` shows it."""

import random
from dataclasses import dataclass

from django.utils.translation import gettext as _

from builder.jobs.exceptions import JobPendingError

_JOBS_PER_BACKOFF_SECOND = 4
_MAX_BACKOFF_SECONDS = 15  # well within the scheduler's `JOB_EXPIRY_SECONDS`


@dataclass(frozen=True)
class Progress:
    """`completed_count` of `total_count` steps are done, as the sentence `message` says.

    For a job that requests advance, `step_url` is the URL to post to for the next steps.
    """

    completed_count: int
    total_count: int
    message: str
    step_url: str = ""

    @property
    def is_finished(self) -> bool:
        return self.completed_count >= self.total_count


def describe_pending_job(pending: JobPendingError) -> tuple[str, Progress, int]:
    """Return the page title, the progress and the seconds until the next poll of a print job."""
    completed_count, total_count = pending.completed_step_count, pending.step_count
    if completed_count or not pending.jobs_ahead:
        percent = 100 * completed_count // total_count
        message = _("Your PDF is %(percent)s%% done.") % {"percent": percent}
        return _("Making your PDF"), Progress(completed_count, total_count, message), 1
    message = _("Many people are printing at once. Yours is number %(position)s in line.") % {
        "position": pending.jobs_ahead + 1
    }
    # Each poll takes CPU time from the pool, so a client far back in the queue polls less often.
    backoff_seconds = min(pending.jobs_ahead // _JOBS_PER_BACKOFF_SECOND, _MAX_BACKOFF_SECONDS)
    # Jitter, so that waiting clients do not all retry at once.
    retry_seconds = backoff_seconds + random.randint(2, 5)
    return _("Your PDF is in the queue"), Progress(0, total_count, message), retry_seconds
