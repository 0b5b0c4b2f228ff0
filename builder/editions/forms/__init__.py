"""Forms for drafts. Record forms are derived from the records' schemas."""
