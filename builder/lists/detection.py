"""Detect the type of a file from its content, cheaply enough to do so outside the job pool."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from typing import Literal

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from builder.lists.exceptions import InputTooLargeError, ParseError
from builder.lists.limits import MAX_BYTES, MAX_FILE_BYTES, MAX_WORKBOOK_BYTES
from builder.lists.types import OLE_SIGNATURE, ZIP_SIGNATURE

FileType = Literal["text", "workbook", "picture", "pdf", "docx", "odt", "rtf", "html", "email"]

FORMAT_HINT = _("Paste the list's text, or send it as a screenshot, PDF, docx or xlsx.")
HEIF_SIGNATURE = rb"\0\0..ftyp(?:hei[cmsx]|hev[cmsx]|mif1|msf1)"

_HEAD_LENGTH = 2**16
_TEXT_START = rb"(?i)(?:\xef\xbb\xbf)?\s*+"
_SIGNATURES: dict[FileType, bytes] = {
    "picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|\0\0..ftypavif|"
    + HEIF_SIGNATURE,
    "pdf": rb"%PDF-",
    "rtf": _TEXT_START + rb"\{\\rtf",
    "html": _TEXT_START
    + rb"(?:<\?xml[^>]*+>\s*+|<!--[^>]*+>\s*+)*+"
    + rb"<(?:!doctype\s+html|html|head|meta|body|table|div|p|[ou]l|h[1-3])[\s>]",
}
_EMAIL_HEADER_BLOCK = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:From [^\n]*+\n)?((?:[\w-]++:[^\n]*+\n(?:[ \t][^\n]++\n)*+)++)"
)
# A person may type "From:" and "Subject:" above a list, but none of these.
_TRANSPORT_HEADER = re.compile(rb"(?im)^(?:mime-version|content-type|received|message-id):")

_UNSUPPORTED_MESSAGES_BY_SIGNATURE: dict[bytes, str | Promise] = {
    rb"\0\0..ftypM4A|ID3[\2-\4]|OggS\0|RIFF....WAVE": _(
        "This is a sound recording, which cannot be read as a list. %(hint)s"
    ),
    rb"\0\0..(?:ftyp|moov|wide)|\x1a\x45\xdf\xa3|RIFF....AVI ": _(
        "This is a video, which cannot be read as a list. %(hint)s"
    ),
    rb"II\*\0|MM\0\*": _("This is a TIFF or raw picture, which cannot be read. %(hint)s"),
    rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a": _(
        "This is a compressed archive, which cannot be read as a list. %(hint)s"
    ),
    _TEXT_START + rb"<\?xml": _("This is an XML file, which cannot be read as a list. %(hint)s"),
}
_UNSUPPORTED_MESSAGES_BY_OLE_STREAM = {
    "__substg1.0_": _(
        "This is an Outlook message (.msg), which cannot be read. Save it as .eml, or send its "
        "attachment."
    ),
    "WordDocument": _(
        "This is an old Word document (.doc), which cannot be read. Save it as docx or PDF, or "
        "paste its text."
    ),
}


def detect_file_type(data: bytes | str) -> FileType:
    """Return the type of `data`. "text" and "workbook" include what no loader can read."""
    head = data[:_HEAD_LENGTH]
    if isinstance(head, bytes) and head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        text = head.decode("utf-16", "replace")  # Word can save a web page so.
        return "html" if detect_file_type(text) == "html" else "text"
    head = head.encode(errors="replace") if isinstance(head, str) else head
    if isinstance(data, bytes) and data.startswith(ZIP_SIGNATURE):
        # A zip does not compress its members' names, nor OpenDocument its "mimetype" member.
        if b"application/vnd.oasis.opendocument.text" in head[:200]:
            return "odt"
        return "docx" if b"word/document" in data else "workbook"
    if isinstance(data, bytes) and data.startswith(OLE_SIGNATURE):
        return "workbook"
    for file_type, signature in _SIGNATURES.items():
        can_have_type = isinstance(data, bytes) or file_type in ("rtf", "html")
        if can_have_type and re.match(signature, head, re.DOTALL):
            return file_type
    headers = _EMAIL_HEADER_BLOCK.match(re.sub(rb"\r\n?", b"\n", head))
    return "email" if headers and _TRANSPORT_HEADER.search(headers[1]) else "text"


def has_page_images(data: bytes | str) -> bool:
    """Return whether `data` has a type for which `render_page_images` may return any."""
    return detect_file_type(data) in ("picture", "pdf", "email")


def check_input_size(data: bytes | str) -> None:
    """Raise `InputTooLargeError` if `data` is larger than the limit for its type."""
    limits: dict[FileType, int] = {"text": MAX_BYTES, "workbook": MAX_WORKBOOK_BYTES}
    if len(data) > limits.get(detect_file_type(data), MAX_FILE_BYTES):
        if isinstance(data, bytes):
            reject_unsupported_type(data)  # A smaller video would not help.
        raise InputTooLargeError(
            _(
                "The list is larger than the limit of %(text)s MB for text, %(workbook)s MB for a "
                "workbook, or %(other)s MB for a picture, PDF, document or e-mail."
            ),
            code="list-too-large",
            text=MAX_BYTES >> 20,
            workbook=MAX_WORKBOOK_BYTES >> 20,
            other=MAX_FILE_BYTES >> 20,
        )


def reject_unsupported_type(data: bytes) -> None:
    """Raise a `ParseError` that names the type of `data`, if that is known and cannot be read."""
    for signature, message in _UNSUPPORTED_MESSAGES_BY_SIGNATURE.items():
        if re.match(signature, data, re.DOTALL):
            raise ParseError(message, code="unsupported-file-type", hint=FORMAT_HINT)
    # A workbook may embed a document.
    if data.startswith(OLE_SIGNATURE) and "Workbook\0".encode("utf-16-le") not in data:
        for stream_name, message in _UNSUPPORTED_MESSAGES_BY_OLE_STREAM.items():
            if stream_name.encode("utf-16-le") in data:
                raise ParseError(message, code="unsupported-file-type")
