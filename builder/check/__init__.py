"""The "Check a list" pages, and the pages that code links and share links open."""
