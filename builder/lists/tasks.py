"""Decide which work on a list is heavy, and run that in the job pool."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from builder.jobs.exceptions import JobAbortedError
from builder.jobs.queue import run_job
from builder.lists.detection import check_input_size, detect_file_type, has_page_images
from builder.lists.exceptions import InputTooLargeError
from builder.lists.formats.document import GetCatalogue, read_document
from builder.lists.matching import split_words
from builder.lists.parsers.tables.grid import make_workbook_abort_error
from builder.lists.types import OLE_SIGNATURE
from rules import Party

# Ordinary lists and parties are below these sizes, so they never wait for the pool.
MAX_INLINE_TEXT_LENGTH = 2000
MAX_INLINE_WORDS = 100  # Matching an unknown word to the catalogue takes up to 1 ms.
MAX_INLINE_DOCUMENT_LENGTH = 6000
MAX_INLINE_PARTY_ENTRIES = 30
# JSON takes several times its own size in memory.
_MAX_LENGTH_WITHOUT_EXTRA_MEMORY = 3 * 2**20
# The largest allowed ods takes 400 MB, since calamine holds the full range of all 20 sheets. A
# crafted one takes all that it may, which must keep a server of four workers under 1.5 GB.
_WORKBOOK_MEMORY_BYTES = 416 * 2**20

_Input = TypeVar("_Input", bound=bytes | str)
_Result = TypeVar("_Result")


def run_parser(
    parse: Callable[[_Input], _Result],
    data: _Input,
    max_inline_length: int = MAX_INLINE_TEXT_LENGTH,
) -> _Result:
    """Return `parse(data)`, computed in the job pool unless `data` is short text.

    `parse`, its result and its exceptions must be picklable. Raise `InputTooLargeError` if the job
    exceeds its time or memory limit, or crashes. Do not call this in a transaction.
    """
    file_type = detect_file_type(data)
    if len(data) <= max_inline_length and file_type == "text":
        return parse(data)
    if file_type == "workbook" and _may_be_calamine_workbook(data):
        return _run_workbook_job(partial(parse, data))
    may_hold_pictures = file_type in ("picture", "pdf", "docx", "odt", "email")
    needs_extra_memory = may_hold_pictures or len(data) > _MAX_LENGTH_WITHOUT_EXTRA_MEMORY
    try:
        return run_job(partial(parse, data), needs_extra_memory=needs_extra_memory)
    except JobAbortedError as error:
        raise InputTooLargeError.from_rejection(error) from None


def _may_be_calamine_workbook(data: bytes | str) -> bool:
    """Return whether `data` may have a format in which 2 KB can exhaust a job's memory limit."""
    if not isinstance(data, bytes):
        return False
    return data.startswith(OLE_SIGNATURE) or b"content.xml" in data or b"xl/workbook.bin" in data


def _run_workbook_job(step: Callable[[], _Result]) -> _Result:
    """Return the result of `step`, which loads an ods, xls or xlsb, computed in the job pool."""
    try:
        return run_job(step, needs_extra_memory=True, extra_memory_bytes=_WORKBOOK_MEMORY_BYTES)
    except JobAbortedError as error:
        # An abort ends the pool's process, so the loader inside it cannot convert the error.
        raise make_workbook_abort_error(error) from None


def run_list_parser(parse: Callable[[_Input], _Result], data: _Input) -> _Result:
    """Like `run_parser`, for a list in any format. Short text of many words is a job too."""
    check_input_size(data)  # Sending `data` to the pool would copy it several times.
    start = data[:MAX_INLINE_TEXT_LENGTH]
    text = start.decode("latin-1") if isinstance(start, bytes) else start
    has_many_words = len(split_words(text)) > MAX_INLINE_WORDS
    return run_parser(parse, data, 0 if has_many_words else MAX_INLINE_TEXT_LENGTH)


def render_page_images(data: bytes | str) -> list[bytes]:
    """Return a JPEG for each page of a picture, a PDF or an e-mail's attachments, or else none.

    Each is upright, bounded in size and without metadata. They are made in the job pool. Raise
    `ParseError` if `data` is damaged or exceeds a limit.
    """
    if not (isinstance(data, bytes) and has_page_images(data)):
        return []
    check_input_size(data)
    return run_parser(_encode_page_images, data)


def _encode_page_images(data: bytes) -> list[bytes]:
    from builder.lists.extraction.previews import encode_page_images

    return encode_page_images(data)


def read_posted_document(source: bytes | str, get_catalogue: GetCatalogue) -> Party:
    """Like `read_document`, but in the job pool if the user's `source` is long."""
    read = partial(read_document, get_catalogue=get_catalogue)
    return run_parser(read, source, MAX_INLINE_DOCUMENT_LENGTH)


def run_on_party(process: Callable[[Party], _Result], party: Party) -> _Result:
    """Return `process(party)`, computed in the job pool if `party` has many models or upgrades.

    `process` and its result must be picklable. Do not call this in a transaction.
    """
    if len(party.models) + len(party.purchases) <= MAX_INLINE_PARTY_ENTRIES:
        return process(party)
    return run_job(partial(process, party))
