"""Check a PDF's size, and extract the party document that is attached to a list sheet."""

import io
import re
import zlib
from collections.abc import Iterator

from django.utils.translation import gettext_lazy as _

from builder.lists.exceptions import InputTooLargeError, ParseError
from builder.lists.limits import MAX_BYTES, MAX_UNPACKED_BYTES

ATTACHMENT_NAME = "party.json"
_MAX_DECOMPRESSED_BYTES = 10 * MAX_UNPACKED_BYTES  # A screenshot takes about 10 MB.
_MAX_STREAMS = 1000
_STEP_BYTES = 2**14
_STREAM_START = re.compile(rb"(?<!end)stream\s{0,8}")
# LZW is the only filter whose output qpdf cannot limit.
_LZW = re.compile(rb"/(?:L|#4[cC])(?:Z|#5[aA])(?:W|#57)")
# pikepdf on older Macs has no limits, so it only gets files that `_check_streams` can measure.
_UNMEASURABLE_FILTER = re.compile(rb"/DecodeParms|/Filter(?!\s*/FlateDecode)")
_ESCAPE = re.compile(rb"#([0-9a-fA-F]{2})")


def check_pdf(data: bytes) -> None:
    """Raise `ParseError` if the PDF `data` is cut off, or if its streams decompress too far."""
    if b"%%EOF" not in data[-2048:]:
        raise make_damaged_pdf_error()
    _check_streams(data)


def extract_attached_document(data: bytes) -> bytes | None:
    """Return the party document that is attached to the PDF `data`, or None if it is no sheet."""
    import pikepdf

    check_pdf(data)
    if _LZW.search(data):
        return None
    if hasattr(pikepdf.settings, "set_qpdf_limits"):
        # These limits are process-wide. Chained filters multiply the size, and list sheets have
        # none.
        pikepdf.settings.set_qpdf_limits(
            max_stream_filters=1,
            flate_max_memory=_MAX_DECOMPRESSED_BYTES,
            png_max_memory=_MAX_DECOMPRESSED_BYTES,
            run_length_max_memory=_MAX_DECOMPRESSED_BYTES,
            parser_max_container_size=100_000,
        )
    elif _UNMEASURABLE_FILTER.search(
        _ESCAPE.sub(lambda match: bytes.fromhex(match[1].decode()), data)
    ):
        return None
    try:
        with pikepdf.open(
            io.BytesIO(data), attempt_recovery=False, inherit_page_attributes=False
        ) as pdf:
            if ATTACHMENT_NAME not in pdf.attachments:
                return None
            stream = pdf.attachments[ATTACHMENT_NAME].get_file().obj
            raw_bytes, filters = stream.read_raw_bytes(), stream.get("/Filter")
            if filters is None:
                return raw_bytes
            if filters not in (pikepdf.Name.FlateDecode, pikepdf.Array([pikepdf.Name.FlateDecode])):
                return None
        return zlib.decompressobj().decompress(raw_bytes, MAX_BYTES + 1)
    except MemoryError:
        raise
    except Exception:  # pikepdf maps qpdf's errors to many exception types
        return None  # PDFium may still open it, and otherwise reports why not.


def make_damaged_pdf_error() -> ParseError:
    return ParseError(_("This PDF is cut off or damaged. Ask for it again."), code="pdf-damaged")


def _check_streams(data: bytes) -> None:
    """Raise `InputTooLargeError` if the streams of the PDF `data` decompress to too many bytes.

    The limit is on their total size, since qpdf only limits each one, and on their number.
    """
    total_bytes = 0
    for stream_count, match in enumerate(_STREAM_START.finditer(data), 1):
        for byte_count in _iter_inflated_sizes(memoryview(data)[match.end() :]):
            total_bytes += byte_count
            if total_bytes >= _MAX_DECOMPRESSED_BYTES:
                break
        if total_bytes >= _MAX_DECOMPRESSED_BYTES or stream_count > _MAX_STREAMS:
            raise InputTooLargeError(
                _(
                    "The PDF unpacks to more than the limit of %(megabytes)s MB or "
                    "%(streams)s streams."
                ),
                code="pdf-unpacks-too-large",
                megabytes=_MAX_DECOMPRESSED_BYTES >> 20,
                streams=f"{_MAX_STREAMS:,}",
            )


def _iter_inflated_sizes(data: memoryview) -> Iterator[int]:
    """Decompress the zlib stream at the start of `data` in steps, and yield each step's size.

    That is the larger of its input and output, since valid input can produce no output. The steps
    before an error count too: a checksum is found to be wrong only after all the work is done.
    """
    decompressor = zlib.decompressobj()
    for start in range(0, len(data), _STEP_BYTES):
        pending: bytes | memoryview = data[start : start + _STEP_BYTES]
        while pending:
            try:
                output = decompressor.decompress(pending, _STEP_BYTES)
            except zlib.error:
                return
            unread_count = len(decompressor.unconsumed_tail) + len(decompressor.unused_data)
            yield max(len(output), len(pending) - unread_count)
            if decompressor.eof:
                return
            pending = decompressor.unconsumed_tail
