"""Extract lists from uploaded files and zip archives, within size and count limits."""

import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import PurePosixPath
from typing import IO

from django.core.files.uploadedfile import UploadedFile

from builder.encoding import ZIP_NAME_ENCODINGS, detect_encoding
from builder.lists.limits import MAX_BYTES, MAX_FILE_BYTES
from builder.lists.messages import make_message
from builder.lists.zip_members import estimate_member_count, has_bounded_compression, read_member
from rules.messages import MessageContent

MAX_FILES = 1000
# Allows for directories, OS metadata files and the parts of uncompressed workbooks.
_MAX_ZIP_ENTRIES = 50 * MAX_FILES
MAX_UNPACKED_BYTES = 64 * 1024 * 1024
FILE_TOO_LARGE_MESSAGE = make_message("file-too-large", megabytes=MAX_FILE_BYTES // 2**20)
_OS_METADATA_NAMES = {"thumbs.db", "desktop.ini", "__macosx"}
_CORRUPT_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    OverflowError,
    ValueError,
    RuntimeError,
)

_UTF8_NAME_FLAG = 0x800
_UNICODE_PATH_TAG = 0x7075  # APPNOTE.TXT, 4.6.9


@dataclass(frozen=True)
class UploadedList:
    name: str
    content: bytes = b""
    error: MessageContent = ""
    name_note: MessageContent = ""  # A warning if the encoding of `name` was guessed.
    review_json: str = ""  # For one of several lists in a picture: a review with that picture.


def extract_uploaded_lists(files: Iterable[UploadedFile]) -> Iterator[UploadedList]:
    """Yield each of `files` as an unparsed list, or each of its members if it is a zip archive.

    A workbook is one list, although it is a zip. A file that is damaged or too large yields an item
    with `error` set, and does not stop the others. Exceeding `MAX_FILES` or `MAX_UNPACKED_BYTES` in
    total yields one such item and ends the iteration.
    """
    return enforce_batch_limits(
        uploaded_list
        for file in files
        for uploaded_list in _extract_from_file(file.name or "", file)
    )


def enforce_batch_limits(
    uploaded_lists: Iterable[UploadedList], existing_count: int = 0
) -> Iterator[UploadedList]:
    """Yield `uploaded_lists` until `MAX_FILES` or `MAX_UNPACKED_BYTES` is exceeded.

    The first list over a limit is replaced by an item with `error` set, and the rest are skipped.
    `existing_count`, the number of uploads already in the batch, counts towards `MAX_FILES`.
    """
    total_bytes = 0
    for count, uploaded_list in enumerate(uploaded_lists, existing_count + 1):
        total_bytes += len(uploaded_list.content)
        if count > MAX_FILES or total_bytes > MAX_UNPACKED_BYTES:
            error = make_message("batch-full", limit=f"{MAX_FILES:,}")
            yield UploadedList(uploaded_list.name, error=error)
            return
        yield uploaded_list


def _extract_from_file(name: str, file: IO[bytes]) -> Iterator[UploadedList]:
    head = file.read(MAX_FILE_BYTES + 1)
    if not head.startswith(b"PK"):
        yield _make_uploaded_list(name, head)
        return
    if _count_zip_entries(file) > _MAX_ZIP_ENTRIES:
        yield UploadedList(name, error=make_message("zip-too-many-entries", limit=f"{MAX_FILES:,}"))
        return
    try:
        archive = zipfile.ZipFile(file)
    except _CORRUPT_ZIP_ERRORS:
        if name.lower().endswith(".zip"):
            yield UploadedList(name, error=make_message("zip-damaged"))
        else:
            yield _make_uploaded_list(name, head)
        return
    with archive:
        if _is_office_document(archive):
            yield _make_uploaded_list(name, head)
            return
        members = [member for member in archive.infolist() if _is_list_member(member)]
        if len(members) > MAX_FILES:
            yield UploadedList(
                name,
                error=make_message(
                    "zip-too-many-files", count=f"{len(members):,}", limit=f"{MAX_FILES:,}"
                ),
            )
        elif sum(min(member.file_size, MAX_FILE_BYTES) for member in members) > MAX_UNPACKED_BYTES:
            yield UploadedList(name, error=make_message("zip-too-large"))
        elif not members:
            yield UploadedList(name, error=make_message("zip-empty"))
        else:
            for member, (member_name, note) in zip(
                members, _decode_member_names(members), strict=True
            ):
                yield replace(_extract_member(archive, member, member_name), name_note=note)


def _count_zip_entries(file: IO[bytes]) -> int:
    file.seek(0)
    return sum(estimate_member_count(chunk) for chunk in iter(lambda: file.read(MAX_BYTES), b""))


def _is_office_document(archive: zipfile.ZipFile) -> bool:
    """Return whether `archive` is an office document, such as a workbook, and so a single list."""
    return not {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())


def _is_list_member(member: zipfile.ZipInfo) -> bool:
    parts = PurePosixPath(member.filename.replace("\\", "/")).parts
    if not parts or member.filename.endswith(("/", "\\")) or parts[-1].startswith("."):
        return False
    return _OS_METADATA_NAMES.isdisjoint(part.lower() for part in parts)


def _extract_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> UploadedList:
    if member.file_size > MAX_FILE_BYTES:
        return UploadedList(name, error=FILE_TOO_LARGE_MESSAGE)
    if member.flag_bits & 1:
        return UploadedList(name, error=make_message("zip-encrypted"))
    if not has_bounded_compression(member):
        return UploadedList(name, error=make_message("zip-unsupported-method"))
    try:
        content = read_member(archive, member, MAX_FILE_BYTES)
        if name.lower().endswith(".zip") and zipfile.is_zipfile(BytesIO(content)):
            return UploadedList(name, error=make_message("zip-nested"))
    except _CORRUPT_ZIP_ERRORS:
        return UploadedList(name, error=make_message("zip-member-damaged"))
    return _make_uploaded_list(name, content)


def _make_uploaded_list(name: str, content: bytes) -> UploadedList:
    if len(content) > MAX_FILE_BYTES:
        return UploadedList(name, error=FILE_TOO_LARGE_MESSAGE)
    return UploadedList(name, content)


def _decode_member_names(members: list[zipfile.ZipInfo]) -> Iterator[tuple[str, MessageContent]]:
    """Yield `(name, warning)` for each of `members`, with "/" as the path separator.

    zipfile assumes cp437 unless a name is flagged as UTF-8, so the encoding of the other names is
    guessed here. `warning` is "" unless the guess may be wrong for that name.
    """
    utf8_names = {member: _get_utf8_name(member) for member in members}
    undeclared_bytes = b"".join(
        b"/" + _get_raw_name(member) for member in members if not utf8_names[member]
    )
    encoding = detect_encoding(undeclared_bytes, ZIP_NAME_ENCODINGS) or "cp437"
    note = make_message("zip-name-encoding", encoding=encoding)
    for member in members:
        name = utf8_names[member] or _get_raw_name(member).decode(encoding, "replace")
        is_certain = utf8_names[member] or name.isascii() or encoding == "utf-8"
        yield name.replace("\\", "/"), "" if is_certain else note


def _get_utf8_name(member: zipfile.ZipInfo) -> str:
    """Return the name of `member` if the zip declares it in UTF-8, or else an empty string."""
    if member.flag_bits & _UTF8_NAME_FLAG:
        return member.filename or "Unnamed file"
    # A program that renames a member may leave a stale Unicode Path field, which its CRC reveals.
    expected_prefix, extra = struct.pack("<BI", 1, zlib.crc32(_get_raw_name(member))), member.extra
    while len(extra) >= 4:
        tag, size = struct.unpack_from("<HH", extra)
        field, extra = extra[4 : 4 + size], extra[4 + size :]
        if tag == _UNICODE_PATH_TAG and field.startswith(expected_prefix):
            return field.removeprefix(expected_prefix).decode(errors="replace")
    return ""


def _get_raw_name(member: zipfile.ZipInfo) -> bytes:
    return member.orig_filename.encode("cp437")
