"""Detect the format of a list from its content and call the parser for that format."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from django.utils.translation import gettext_lazy as _
from pydantic_core import from_json

from builder.encoding import detect_encoding, format_encoding_note, is_json
from builder.lists.detection import (
    FORMAT_HINT,
    check_input_size,
    detect_file_type,
    reject_unsupported_type,
)
from builder.lists.escaping import make_excerpt
from builder.lists.exceptions import ParseError
from builder.lists.finalize import finalize_party
from builder.lists.formats.code import (
    ResolveLink,
    find_links,
    make_several_links_error,
    parse_link,
    strip_links,
)
from builder.lists.formats.document import GetCatalogue, read_document
from builder.lists.messages import make_message
from builder.lists.parsers.peers.calad_guild import CALAD_FORMATS, parse_calad_guild
from builder.lists.parsers.peers.guild_hall import parse_guild_hall
from builder.lists.parsers.peers.oni_quest_advisor import (
    find_advisor_codes,
    parse_advisor_code,
    strip_advisor_codes,
)
from builder.lists.parsers.tables.csv_loader import load_csv_sheet, split_first_column
from builder.lists.parsers.tables.grid import SourceSheet
from builder.lists.parsers.tables.parser import parse_pasted_cell, parse_sheets
from builder.lists.parsers.text.lexer import split_lines
from builder.lists.parsers.text.parser import add_remark_questions, parse_lines
from builder.lists.results import add_confirmation, add_notes
from builder.lists.types import (
    NO_PARSE_DEFAULTS,
    WORKBOOK_SIGNATURES,
    ListFormat,
    ParseDefaults,
    ParseNote,
    ParseResult,
)
from rules import Catalogue

_CellParser = Callable[[str], ParseResult]
_GUILD_HALL_KEY = "armyCharacterList"  # identifies a Guild Hall save file

# A chat's code fence or a comment may come first.
_JSON_START = re.compile(
    r"[\s`]*+(?:json\s++)?(?:(?://|#)[^\n]*+\s*+)*+"
    r'(?=\{\s*+(?:["\'}“]|//|\w+:|$)|\[\s*+[{\["])'
)


def parse_list(
    data: bytes | str,
    get_catalogue: GetCatalogue,
    *,
    resolve_link: ResolveLink | None = None,
    edition: str | None = None,
    defaults: ParseDefaults = NO_PARSE_DEFAULTS,
    is_qr_code_only: bool = False,
) -> ParseResult:
    """Detect the file format of the list in `data` and parse it, or raise `ParseError`.

    `resolve_link` maps the token of a `/s/` share link to its party. `edition` applies if the list
    names none. `defaults` supplies the settings, such as the Game Size, that a list omits.
    `is_qr_code_only` rejects all but a picture or PDF with a list's QR code. The party's legality
    is not checked.
    """

    def get_catalogue_or_default(edition_id: str | None) -> Catalogue:
        try:
            return get_catalogue(edition if edition_id is None else edition_id)
        except LookupError as error:
            if edition_id is None:
                raise ParseError("%(cause)s", code="unknown-edition", cause=error) from None
            raise

    def parse_plain_input(source: bytes | str) -> ParseResult:
        return _parse_plain_input(
            source, get_catalogue_or_default, resolve_link, parse_plain_input, defaults
        )

    check_input_size(data)
    file_type = detect_file_type(data)
    if file_type in ("text", "workbook") and not is_qr_code_only:
        return parse_plain_input(data)
    # Imported lazily: its libraries would slow the start of every command.
    from builder.lists.media_parsing import MediaParser

    media_parser = MediaParser(
        get_catalogue_or_default, parse_plain_input, lambda content: decode_text(content)[0]
    )
    content = data.encode(errors="replace") if isinstance(data, str) else data
    if is_qr_code_only:
        return media_parser.scan_qr_code(content)
    return media_parser.parse_file(content)


def _parse_plain_input(
    data: bytes | str,
    get_catalogue: GetCatalogue,
    resolve_link: ResolveLink | None,
    parse_cell: _CellParser,
    defaults: ParseDefaults,
) -> ParseResult:
    """Parse `data` as a workbook, JSON or other text."""
    if isinstance(data, bytes) and data.startswith(WORKBOOK_SIGNATURES):
        reject_unsupported_type(data)
        return _parse_workbook(data, get_catalogue, parse_cell, defaults)
    text, notes = decode_text(data)
    if not text.strip():
        raise ParseError(_("The list is empty."), code="empty-list")
    json_start = _JSON_START.match(text)
    if not json_start:
        return add_notes(
            _parse_text(text, get_catalogue, resolve_link, parse_cell, defaults), notes
        )
    parse_result = _parse_json(text[json_start.end() :].rstrip("` \t\r\n"), get_catalogue, defaults)
    if json_start[0].strip("`json \t\r\n"):
        message = make_message("skipped-remark", text=make_excerpt(json_start[0]))
        notes.append(ParseNote("skipped", message))
        remarks = re.findall(r"(?://|#).*", json_start[0])
        catalogue = get_catalogue(parse_result.party.edition)
        party = add_remark_questions(parse_result.party, remarks, catalogue)
        parse_result = replace(parse_result, party=party)
    return add_notes(parse_result, notes)


def _parse_json(text: str, get_catalogue: GetCatalogue, defaults: ParseDefaults) -> ParseResult:
    if any(mark in text for mark in (_GUILD_HALL_KEY, *CALAD_FORMATS)):
        try:
            data = from_json(text)
        except ValueError:
            data = None  # `read_document` reports the location of the error
        if isinstance(data, dict) and _GUILD_HALL_KEY in data:
            return finalize_party(
                parse_guild_hall(data, get_catalogue(None)), "guild-hall", defaults=defaults
            )
        if isinstance(data, dict) and data.get("format") in CALAD_FORMATS:
            parsed_party = parse_calad_guild(data, get_catalogue(None))
            return finalize_party(parsed_party, "calad-guild", defaults=defaults)
    return ParseResult(read_document(text, get_catalogue), "json", original=text)


def _parse_workbook(
    data: bytes, get_catalogue: GetCatalogue, parse_cell: _CellParser, defaults: ParseDefaults
) -> ParseResult:
    # Imported lazily: openpyxl would add a third to the start of every command.
    from builder.lists.parsers.tables.workbook_loader import load_workbook_sheets

    format, sheets = load_workbook_sheets(data)
    parse_result = _parse_tables(
        format, list(map(split_first_column, sheets)), get_catalogue, parse_cell, defaults
    )
    if format == "xlsb":
        return add_confirmation(parse_result, make_message("confirm-xlsb"))
    return parse_result


def _parse_text(
    text: str,
    get_catalogue: GetCatalogue,
    resolve_link: ResolveLink | None,
    parse_cell: _CellParser,
    defaults: ParseDefaults,
) -> ParseResult:
    """Parse `text` as CSV, a typed list, or a message that contains a link or a party code.

    They are tried in that order: a link or code is used only if the text has neither a known model
    nor a checksum. `parse_cell` parses a CSV cell that holds a link, a code or JSON.
    """

    lines = split_lines(text)
    original = "\n".join(lines)
    if sheet := load_csv_sheet(lines):
        return _parse_tables("csv", [sheet], get_catalogue, parse_cell, defaults, original)
    links = find_links(original)
    if not links and find_advisor_codes(original):
        return _parse_advisor_message(lines, get_catalogue, defaults)
    if not links:
        if re.fullmatch(r"\s*+https?://\S++\s*", text):
            raise ParseError(
                _("This link is not one of ours, and links are never fetched. Paste the list."),
                code="foreign-link",
            )
        return finalize_party(
            parse_lines(enumerate(lines, 1), get_catalogue), "text", original, defaults
        )
    # A typed list takes precedence over a link beside it, because it is what people see.
    parsed_party = None
    with suppress(ParseError):
        parsed_party = parse_lines(enumerate(lines, 1), get_catalogue)
    if parsed_party and parsed_party.is_standalone:
        return finalize_party(parsed_party, "text", original, defaults)
    parse_result = parse_link(links, get_catalogue, resolve_link)
    skipped_notes = (ParseNote("skipped", make_message("skipped-around-link")),)
    is_link_only = len(text.split(None, 1)) == 1 or next(iter(links)) not in text
    if is_link_only:
        return replace(parse_result, original=original)
    catalogue = get_catalogue(parse_result.party.edition)
    party = add_remark_questions(parse_result.party, map(strip_links, lines), catalogue)
    return replace(parse_result, party=party, notes=skipped_notes, original=original)


def _parse_advisor_message(
    lines: list[str], get_catalogue: GetCatalogue, defaults: ParseDefaults
) -> ParseResult:
    """Parse `lines` that hold a code of Oni Quest Advisor, or the typed list beside that code."""
    original = "\n".join(lines)
    other_lines = list(map(strip_advisor_codes, lines))
    typed_party = None
    with suppress(ParseError):
        typed_party = parse_lines(enumerate(other_lines, 1), get_catalogue)
    # A single model is a remark, such as who leads, which the code cannot say.
    if typed_party and sum(m.id in typed_party.catalogue.profiles for m in typed_party.models) > 1:
        note = ParseNote("skipped", make_message("skipped-advisor-code"))
        return add_notes(finalize_party(typed_party, "text", original, defaults), [note])
    code, *other_codes = find_advisor_codes(original)
    if other_codes:
        raise make_several_links_error()
    catalogue = get_catalogue(None)
    parsed_party = parse_advisor_code(code, catalogue)
    parse_result = finalize_party(parsed_party, "oni-quest-advisor", original, defaults)
    party = add_remark_questions(parse_result.party, other_lines, catalogue)
    return replace(parse_result, party=party)


def _parse_tables(
    format: ListFormat,
    sheets: list[SourceSheet],
    get_catalogue: GetCatalogue,
    parse_cell: _CellParser,
    defaults: ParseDefaults,
    original: str = "",
) -> ParseResult:
    if pasted_result := parse_pasted_cell(sheets, parse_cell, get_catalogue):
        return pasted_result
    parsed_party, sheet = parse_sheets(sheets, get_catalogue)
    return finalize_party(parsed_party, format, original or sheet.text, defaults)


def decode_text(data: bytes | str) -> tuple[str, list[ParseNote]]:
    """Return (`data` as text, a list with a note that names its encoding unless that is UTF-8).

    A `str` is not decoded and gets no note. A leading BOM and trailing NUL or Ctrl-Z characters are
    removed. Raise `ParseError` if `data` cannot be decoded or is not plain text, such as an image.
    """
    text, notes = (
        (data.removeprefix("\ufeff"), []) if isinstance(data, str) else _decode_bytes(data)
    )
    text = text.rstrip("\0\x1a")
    if re.search("[\0-\x08\x0e-\x1a\x1c-\x1f\ud800-\udfff]", text):
        raise ParseError(
            _("This file is not text, a picture, a document or a workbook. %(hint)s"),
            code="not-text",
            hint=FORMAT_HINT,
        )
    return text, notes


def list_encoding_notes(encoding: str) -> list[ParseNote]:
    """Return a note that names `encoding`, or no note for UTF-8."""
    if not format_encoding_note(encoding):
        return []
    return [ParseNote("assumed", make_message("other-encoding", encoding=encoding))]


def _decode_bytes(data: bytes) -> tuple[str, list[ParseNote]]:
    reject_unsupported_type(data)
    encoding = "utf-8" if is_json(data) else detect_encoding(data)
    if encoding is None:
        raise ParseError(
            _(
                "This file is not text, a picture, a document or a workbook. %(hint)s Text that "
                "is saved as “UTF-8 with BOM” is always known."
            ),
            code="unknown-encoding",
            hint=FORMAT_HINT,
        )
    try:
        return data.decode(encoding), list_encoding_notes(encoding)
    except UnicodeDecodeError as error:
        raise ParseError(
            _("This file is cut off or damaged: byte %(offset)s is not %(encoding)s."),
            code="invalid-byte",
            offset=f"{error.start:,}",
            encoding=encoding,
        ) from None
