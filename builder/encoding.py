"""Detect the character encoding of a user's file."""

from collections.abc import Sequence

import chardet
from django.utils.translation import gettext_lazy
from pydantic_core import from_json

ENCODING_NOTE_TEMPLATE = gettext_lazy("The file was read as {encoding}, not UTF-8.")

_UNICODE_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
FILE_ENCODINGS = (*_UNICODE_ENCODINGS, "cp1250", "cp1251", "cp1252", "cp1253", "cp932")
# Windows encodes the file names in a zip archive in DOS code pages.
ZIP_NAME_ENCODINGS = ("utf-8", "cp850", "cp852", "cp866")


def detect_encoding(data: bytes, candidates: Sequence[str] = FILE_ENCODINGS) -> str | None:
    """Return the likeliest encoding of `data` among `candidates`, or None if it is not text.

    ASCII is reported as "utf-8", of which it is a subset, and "cp125x" as "windows-125x".
    """
    name = chardet.detect(
        data,
        max_bytes=len(data) + 1,  # the only non-ASCII letter may be the last
        include_encodings={"ascii", *candidates},
        compat_names=False,
        prefer_superset=False,
    )["encoding"]
    return name and name.replace("ascii", "utf-8").replace("cp125", "windows-125")


def is_json(data: bytes) -> bool:
    """Return whether `data` is JSON, which is always UTF-8 (RFC 8259) and needs no detection."""
    try:
        from_json(data)
    except ValueError:
        return False
    return True


def format_encoding_note(encoding: str) -> str:
    """Return a message that names `encoding`, or "" for UTF-8, which users expect."""
    return "" if encoding.startswith("utf-8") else ENCODING_NOTE_TEMPLATE.format(encoding=encoding)
