from builder.events.models.bulk import Batch, Bundle, Sheet, Upload
from builder.events.models.entry import Entry, Original, SingleUseLink, SubmissionSource, Version
from builder.events.models.event import Event

__all__ = [
    "Batch",
    "Bundle",
    "Entry",
    "Event",
    "Original",
    "Sheet",
    "SingleUseLink",
    "SubmissionSource",
    "Upload",
    "Version",
]
