"""Packs: editions as JSON files. docs/packs.md specifies the format."""
