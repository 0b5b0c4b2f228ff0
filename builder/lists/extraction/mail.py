"""Extract the sender, subject, body and attachments of an e-mail (.eml)."""

import re
from email import message_from_bytes, policy
from email.message import EmailMessage

from django.utils.translation import gettext_lazy as _

from builder.lists.escaping import make_excerpt
from builder.lists.exceptions import InputTooLargeError, ParseError
from builder.lists.extraction.html import load_html
from builder.lists.extraction.lines import (
    Attachment,
    ExtractedDocument,
    LineWriter,
    make_damaged_document_error,
)
from builder.lists.limits import MAX_ATTACHMENTS

_MAX_PARTS = 100
_REPLY_PREFIXES = re.compile(r"(?i)^(?:(?:re|fwd?|aw|wg|tr|rv|odp):\s*)+")
_FORWARD_PREFIX = re.compile(r"(?i)(?:fwd?|wg|tr|rv|pd):")
_QUOTED_SENDER = re.compile(r"(?i)[> ]*+(?:from|von|de|od) ?:\s*+(.{1,200})")
# Digital signatures, contact cards, invitations and the styles of a saved web page.
_IGNORED_CONTENT_TYPE = re.compile(
    r"application/.*-signature|text/(?:x-)?vcard|text/(?:calendar|css)"
)


def load_email(data: bytes) -> ExtractedDocument:
    if data.count(b"\n--") + data.count(b"\r--") > _MAX_PARTS:
        raise _make_attachment_limit_error()
    try:
        message = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"), policy=policy.default)
        subject = _REPLY_PREFIXES.sub("", make_excerpt(str(message.get("Subject", ""))))
        body_lines, attachments = _read_parts(message)
        sender = _find_forwarded_sender(message, body_lines) or _get_sender(message["From"])
    except (ParseError, MemoryError):
        raise
    except Exception:  # `email` documents no exception for malformed headers, but raises many.
        raise make_damaged_document_error() from None
    if len(attachments) > MAX_ATTACHMENTS:
        raise _make_attachment_limit_error()
    lines = [subject, "", *body_lines] if subject else body_lines
    return ExtractedDocument(lines, attachments, sender)


def _make_attachment_limit_error() -> InputTooLargeError:
    return InputTooLargeError(
        _("The e-mail has more than the limit of %(limit)s attachments. Send the list by itself."),
        code="too-many-attachments",
        limit=MAX_ATTACHMENTS,
    )


def _find_forwarded_sender(message: EmailMessage, body_lines: list[str]) -> str:
    """Return the first sender that `body_lines` quote if `message` is a forward, or else ""."""
    if not _FORWARD_PREFIX.match(str(message.get("Subject", ""))):
        return ""
    match = next(filter(None, map(_QUOTED_SENDER.match, body_lines)), None)
    return _get_sender(policy.default.header_factory("From", match[1])) if match else ""


def _get_sender(from_header: object) -> str:
    addresses = getattr(from_header, "addresses", ())
    return make_excerpt(addresses[0].display_name or addresses[0].username) if addresses else ""


def _read_parts(part: EmailMessage) -> tuple[list[str], list[Attachment]]:
    """Return (the lines of the body, the attachments) of `part` and of the parts within it."""
    content_type = part.get_content_type()
    if content_type == "message/rfc822":
        return [], [Attachment(part.get_filename() or "e-mail", part.get_content().as_bytes())]
    if part.is_multipart():
        children = [child for child in part.iter_parts() if isinstance(child, EmailMessage)]
        if content_type == "multipart/alternative":
            # The last is the richest. A plain copy of HTML loses its strike-through.
            children = [c for c in children if c.get_content_type() != "text/calendar"][-1:]
        results = [_read_parts(child) for child in children]
        return (
            [line for lines, _ in results for line in lines],
            [attachment for _, attachments in results for attachment in attachments],
        )
    if _IGNORED_CONTENT_TYPE.fullmatch(content_type):
        return [], []
    content = part.get_payload(decode=True)
    content = content if isinstance(content, bytes) else b""
    is_file = part.is_attachment() or part.get_filename()
    if is_file or content_type not in ("text/plain", "text/html"):
        return [], [Attachment(make_excerpt(part.get_filename() or content_type), content)]
    try:
        text = content.decode(part.get_content_charset("utf-8"), "replace")
    except LookupError:  # such as "unknown-8bit"
        text = content.decode("utf-8", "replace")
    if content_type == "text/html":
        return load_html(text).lines, []
    if str(part.get_param("format", "")).lower() == "flowed":  # RFC 3676
        text = re.sub(r"(?<!\n--) \r?\n", " ", text)
    writer = LineWriter()
    for line in text.splitlines():
        writer.add_line(line)
    return writer.finish(), []
