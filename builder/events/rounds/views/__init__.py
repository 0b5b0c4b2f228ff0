"""Views of an event's rounds, for staff and for players."""
