"""Parse a list in a picture, a PDF, a document or an e-mail.

A QR code is tried first. Otherwise a loader in `extraction` gives lines of text, which are parsed
like a typed list. Text that a loader may have misread gets a question that asks to confirm it.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from django.utils.translation import gettext_lazy as _
from PIL import Image

from builder.lists.detection import FileType, check_input_size, detect_file_type
from builder.lists.escaping import make_excerpt
from builder.lists.exceptions import InputTooLargeError, MultipleListsError, ParseError
from builder.lists.extraction.docx import load_docx
from builder.lists.extraction.html import load_html
from builder.lists.extraction.layout import TextBox, arrange_boxes, has_model_name
from builder.lists.extraction.lines import PAGE_NUMBER, Attachment, ExtractedDocument
from builder.lists.extraction.mail import load_email
from builder.lists.extraction.ocr import recognize_text
from builder.lists.extraction.odt import load_odt
from builder.lists.extraction.pdf import RENDER_SIDE, load_pdf_pages, render_pdf_pages
from builder.lists.extraction.pictures import load_picture, read_qr_codes
from builder.lists.extraction.relevance import blank_unrelated_lines
from builder.lists.extraction.rtf import load_rtf
from builder.lists.formats.code import find_links
from builder.lists.formats.document import GetCatalogue, read_document
from builder.lists.formats.pdf import extract_attached_document
from builder.lists.limits import MAX_OCR_PAGES
from builder.lists.matching import get_name_index
from builder.lists.messages import make_message
from builder.lists.parsers.peers.oni_quest_advisor import find_advisor_codes
from builder.lists.parsers.text.parser import add_remark_questions
from builder.lists.results import add_confirmation, add_notes
from builder.lists.types import ListFormat, ParseNote, ParseResult, PlayerList
from rules.checksum import compute_checksum
from rules.messages import Message

# The codes of the errors which mean that the input is sound, but is about something else.
_NO_LIST_CODES = (
    "not-a-list",
    "empty-list",
    "no-list-in-picture",
    "foreign-link",
    "image-too-small",
)
_MAX_NESTING_DEPTH = 3
_MAX_QR_CODES = 20
# The fraction of a page that pictures cover: if it may be a scan, and if it has more than a logo.
_SCAN_COVERAGE, _ILLUSTRATION_COVERAGE = 0.5, 0.1


@dataclass
class MediaParser:
    """Parses one file. It counts the file's OCR runs and nested files, to limit them."""

    get_catalogue: GetCatalogue
    parse_plain_input: Callable[[bytes | str], ParseResult]  # text or a workbook
    decode_text: Callable[[bytes], str]
    _ocr_page_count: int = 0
    _depth: int = 0

    def parse_file(self, data: bytes) -> ParseResult:
        check_input_size(data)
        match file_type := detect_file_type(data):
            case "picture":
                return self._parse_picture(data)
            case "pdf":
                return self._parse_pdf(data)
            case "docx":
                return self._parse_document(load_docx(data), file_type)
            case "odt":
                return self._parse_document(load_odt(data), file_type)
            case "rtf":
                return self._parse_document(load_rtf(data), file_type)
            case "html":
                return self._parse_document(load_html(self.decode_text(data)), file_type)
            case "email":
                return self._parse_email(load_email(data))
        return self.parse_plain_input(data)

    def scan_qr_code(self, data: bytes) -> ParseResult:
        """Parse only the QR code in the picture or PDF `data`."""
        file_type: FileType = detect_file_type(data)
        parse_result = None
        if file_type == "picture":
            parse_result = self._parse_qr_codes(read_qr_codes(load_picture(data)), file_type)
        elif file_type == "pdf":
            texts = (text for page in load_pdf_pages(data) for text in page.qr_codes)
            parse_result = self._parse_qr_codes(texts, file_type)
        if parse_result is None:
            raise ParseError(
                _("No QR code of a list was found. Take the photo closer, with the code in focus."),
                code="no-qr-code",
            )
        return parse_result

    def _parse_qr_codes(self, texts: Iterable[str], format: ListFormat) -> ParseResult | None:
        """Return the list that the QR codes' `texts` hold, or None if they hold none."""
        results_by_checksum: dict[str, ParseResult] = {}
        for text in list(dict.fromkeys(texts))[:_MAX_QR_CODES]:
            if not (find_links(text) or find_advisor_codes(text)):
                continue
            try:
                parse_result = self.parse_plain_input(text)
            except ParseError as error:
                if error.code != "broken-share-link":  # Other sites have "/s/" links too.
                    raise
            else:
                results_by_checksum.setdefault(compute_checksum(parse_result.party), parse_result)
        results = list(results_by_checksum.values())
        if len(results) > 1:
            parts = [PlayerList(f"QR {n}", r.original.encode()) for n, r in enumerate(results, 1)]
            raise MultipleListsError(partial(list, parts))
        if not results:
            return None
        parse_result = replace(results[0], format=format, is_from_qr_code=True)
        return add_notes(parse_result, [ParseNote("assumed", make_message("read-from-qr-code"))])

    def _parse_picture(self, data: bytes) -> ParseResult:
        image = load_picture(data)
        if parse_result := self._parse_qr_codes(read_qr_codes(image), "picture"):
            return parse_result
        self._count_ocr_pages(1)
        return self._parse_recognized_pages([recognize_text(image)], "picture")

    def _count_ocr_pages(self, count: int) -> None:
        self._ocr_page_count += count
        if self._ocr_page_count > MAX_OCR_PAGES:
            raise InputTooLargeError(
                _("The file has more than the limit of %(limit)s pictures or scanned pages."),
                code="too-many-pictures",
                limit=MAX_OCR_PAGES,
            )

    def _parse_recognized_pages(
        self, pages: Sequence[list[TextBox]], format: ListFormat
    ) -> ParseResult:
        catalogue = self.get_catalogue(None)
        names = get_name_index(catalogue)
        lines = [line for boxes in pages for line in arrange_boxes(boxes, names).lines]
        list_lines = blank_unrelated_lines(lines, names)
        parse_result = self._find_list(list_lines, format)
        if parse_result is None or not parse_result.party.models:
            raise ParseError(
                _("No list was found in this picture. Send a sharper one, or type the list."),
                code="no-list-in-picture",
            )
        other_lines = [
            "" if list_line else line for line, list_line in zip(lines, list_lines, strict=True)
        ]
        notes = [
            ParseNote("skipped", make_message("skipped", text=make_excerpt(line)), number)
            for number, line in enumerate(other_lines, 1)
            if line
        ]
        # A later message, such as "swap the guard", may change the list.
        remarks = [line if has_model_name(line, names) else "" for line in other_lines]
        party = add_remark_questions(parse_result.party, remarks, catalogue)
        parse_result = replace(parse_result, party=party, original=_format_original(lines))
        return add_confirmation(add_notes(parse_result, notes), make_message("confirm-picture"))

    def _parse_lines(self, lines: list[str], format: ListFormat) -> ParseResult:
        parse_result = self.parse_plain_input("\n".join(lines))
        return replace(parse_result, format=format, original=_format_original(lines))

    def _find_list(self, lines: list[str], format: ListFormat) -> ParseResult | None:
        """Like `_parse_lines`, but return None if `lines` are not about a list."""
        try:
            return self._parse_lines(lines, format)
        except ParseError as error:
            if error.code in _NO_LIST_CODES:
                return None
            raise

    def _parse_pdf(self, data: bytes) -> ParseResult:
        if (document := extract_attached_document(data)) is not None:
            note = ParseNote("assumed", make_message("read-from-attachment"))
            return ParseResult(read_document(document, self.get_catalogue), "pdf", (note,))
        pages = load_pdf_pages(data)
        if qr_result := self._parse_qr_codes((t for page in pages for t in page.qr_codes), "pdf"):
            return qr_result
        names = get_name_index(self.get_catalogue(None))
        page_texts = [arrange_boxes(page.boxes, names) for page in pages]
        lines = [line for page in page_texts for line in _strip_page_number(page.lines)]
        parse_result = self._find_list(lines, "pdf")
        has_models = parse_result and parse_result.party.models
        # Without models in its text, the list may be in any picture or form field.
        scan_indexes = [
            index
            for index, page in enumerate(pages)
            if not page.is_blank
            and (
                not page.boxes
                or (not has_models and (page.picture_coverage or page.has_annotations))
            )
        ]
        if scan_indexes:
            self._count_ocr_pages(len(scan_indexes))
            images: list[Image.Image] = render_pdf_pages(data, RENDER_SIDE, scan_indexes)
            scans = dict(zip(scan_indexes, map(recognize_text, images), strict=True))
            all_boxes = [scans.get(index, page.boxes) for index, page in enumerate(pages)]
            return self._parse_recognized_pages(all_boxes, "pdf")
        parse_result = parse_result or self._parse_lines(lines, "pdf")
        coverage = max(page.picture_coverage for page in pages)
        if coverage > _SCAN_COVERAGE:  # A scanner's own OCR may have made the text.
            return add_confirmation(parse_result, make_message("confirm-picture"))
        if coverage > _ILLUSTRATION_COVERAGE or any(page.has_annotations for page in pages):
            return add_confirmation(parse_result, make_message("confirm-page-extras"))
        if any(page.has_columns for page in page_texts):
            return add_confirmation(parse_result, make_message("confirm-columns"))
        return parse_result

    def _parse_document(self, document: ExtractedDocument, format: ListFormat) -> ParseResult:
        """Parse the text of `document`, or its pictures if the text has no model."""
        parse_result = self._find_list(document.lines, format)
        pictures = [a for a in document.attachments if detect_file_type(a.content) == "picture"]
        if parse_result and parse_result.party.models:
            return add_notes(parse_result, map(_make_skipped_note, pictures))
        if attached_result := self._parse_attachments(pictures):
            return self._add_covering_text(attached_result, document.lines, format)
        return parse_result or self._parse_lines(document.lines, format)

    def _parse_email(self, email: ExtractedDocument) -> ParseResult:
        """Parse the list that is attached to `email`, or else the one in its body."""
        try:
            attached_result = self._parse_attachments(email.attachments)
        except MultipleListsError:
            raise
        except ParseError as error:
            parse_result = self._find_list(email.lines, "email")
            if not (parse_result and parse_result.party.models):
                raise
            parse_result = add_confirmation(parse_result, _make_unread_message(error))
        else:
            if attached_result:
                parse_result = self._add_covering_text(attached_result, email.lines, "email")
            else:
                parse_result = self._parse_lines(email.lines, "email")
                parse_result = add_notes(parse_result, map(_make_skipped_note, email.attachments))
        # A forwarded e-mail's own sender is the player.
        is_forwarded = any(detect_file_type(a.content) == "email" for a in email.attachments)
        sender = (is_forwarded and parse_result.sender) or email.sender or parse_result.sender
        return replace(parse_result, sender=sender)

    def _parse_attachments(self, attachments: list[Attachment]) -> ParseResult | None:
        """Return the one list in `attachments`, or None. Raise `MultipleListsError` for several.

        An attachment that cannot be read adds a question to the list, or else raises its error.
        """
        results: dict[str, tuple[Attachment, ParseResult]] = {}
        notes, errors = [], []
        for attachment in attachments:
            try:
                parse_result = self._parse_attachment(attachment)
            except MultipleListsError:
                raise MultipleListsError(partial(_list_attached_files, attachments)) from None
            except ParseError as error:
                errors.append(error)
                continue
            if parse_result and parse_result.party.models:
                results.setdefault(compute_checksum(parse_result.party), (attachment, parse_result))
            else:
                notes.append(_make_skipped_note(attachment))
        if len(results) > 1:
            listed = [attachment for attachment, _ in results.values()]
            raise MultipleListsError(
                partial(_list_attached_files, attachments if errors else listed)
            )
        if errors and not results:
            raise errors[0]
        if not results:
            return None
        ((attachment, parse_result),) = results.values()
        if detect_file_type(attachment.content) in ("picture", "pdf"):
            parse_result = replace(parse_result, embedded_file=attachment.content)
        source_message = make_message("read-from-file", name=make_excerpt(attachment.name))
        parse_result = add_notes(parse_result, [ParseNote("assumed", source_message), *notes])
        for message in map(_make_unread_message, errors):
            parse_result = add_confirmation(parse_result, message)
        return parse_result

    def _parse_attachment(self, attachment: Attachment) -> ParseResult | None:
        """Return the list in `attachment`, or None. An error names the attachment."""
        self._depth += 1
        try:
            if self._depth > _MAX_NESTING_DEPTH:
                raise InputTooLargeError(
                    _("Files are nested more than the limit of %(limit)s deep."),
                    code="nested-too-deep",
                    limit=_MAX_NESTING_DEPTH,
                )
            return self.parse_file(attachment.content)
        except MultipleListsError:
            raise
        except ParseError as error:
            if error.code in _NO_LIST_CODES:
                return None
            raise type(error)(
                _("Attachment “%(name)s”: %(cause)s"),
                code=error.code,
                name=make_excerpt(attachment.name),
                cause=error,
            ) from None
        finally:
            self._depth -= 1

    def _add_covering_text(
        self, parse_result: ParseResult, lines: list[str], format: ListFormat
    ) -> ParseResult:
        """Append `lines`, which surround an attached list, and ask about any that may change it."""
        party = parse_result.party
        is_same_list = False
        with suppress(ParseError):
            covering_party = self._parse_lines(lines, format).party
            is_same_list = compute_checksum(covering_party) == compute_checksum(party)
        original_lines = [*parse_result.original.split("\n"), ""] if parse_result.original else []
        if not is_same_list:
            numbered_lines = [""] * len(original_lines) + lines
            party = add_remark_questions(party, numbered_lines, self.get_catalogue(party.edition))
        original = "\n".join([*original_lines, _format_original(lines)]).rstrip()
        return replace(parse_result, party=party, format=format, original=original)


def _format_original(lines: list[str]) -> str:
    return re.sub(r"(?<=\S)\t+", " | ", "\n".join(lines))


def _strip_page_number(lines: list[str]) -> list[str]:
    return lines[:-1] if lines and PAGE_NUMBER.fullmatch(lines[-1]) else lines


def _make_skipped_note(attachment: Attachment) -> ParseNote:
    return ParseNote("skipped", make_message("skipped", text=make_excerpt(attachment.name)))


def _make_unread_message(error: ParseError) -> Message:
    return make_message("confirm-unread-attachment", name=error.params["name"])


def _list_attached_files(attachments: list[Attachment]) -> list[PlayerList]:
    return [PlayerList(attachment.name, attachment.content) for attachment in attachments]
