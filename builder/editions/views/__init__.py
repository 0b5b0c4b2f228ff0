"""Views for published editions and drafts."""
