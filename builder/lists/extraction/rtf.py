"""Extract the text of a Rich Text Format file (version 1.9.1 of the specification)."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass, replace

from django.utils.translation import gettext_lazy as _

from builder.lists.exceptions import InputTooLargeError
from builder.lists.extraction.lines import (
    ExtractedDocument,
    LineWriter,
    make_damaged_document_error,
)

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?"
    rb"|(?P<escapes>(?:\\'[0-9a-fA-F]{2})++)|\\(?P<symbol>.)|(?P<brace>[{}])|(?P<text>[^\\{}]++)",
    re.DOTALL,
)
_MAX_TOKENS = 300_000
_MAX_COLOURS = 1000
# Groups that hold no text of the document. So does one that starts with "\*".
_SKIPPED_DESTINATIONS = {
    *("fonttbl", "colortbl", "stylesheet", "info", "pict", "object", "listtable"),
    *("listoverridetable", "revtbl", "fldinst", "nonshppict", "sn", "sv", "shprslt"),
}
_READ_DESTINATIONS = {"annotation", "shpinst"}  # although they start with "\*"
_LIST_MARKER_DESTINATIONS = {"listtext", "pntext"}
_STRUCK_PROPERTIES = {"strike", "striked", "v", "deleted"}
_SHADING_PROPERTIES = {"highlight", "cb", "cbpat", "chcbpat", "clcbpat"}
_COLOUR_TABLE = re.compile(rb"\{\\colortbl([^{}]*+)")
_WHITE = rb"\red255\green255\blue255"
_CHARACTERS = {
    **dict.fromkeys(("tab", "emspace", "enspace", "~"), " "),
    **{"emdash": "—", "endash": "–", "bullet": "•", "_": "-"},
    **{"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”"},
    **{character: character for character in "\\{}"},
}


@dataclass(frozen=True)
class _GroupState:
    struck_properties: frozenset[str] = frozenset()
    is_white: bool = False
    is_shaded: bool = False
    is_skipped: bool = False
    fallback_length: int = 1  # the characters after each "\u" that are for older programs


def load_rtf(data: bytes) -> ExtractedDocument:
    return ExtractedDocument(_RtfReader(_find_white_indexes(data)).read_lines(data))


def _find_white_indexes(data: bytes) -> set[int]:
    """Return the indexes of white in the colour table of the document `data`."""
    match = _COLOUR_TABLE.search(data)
    colours = match[1].split(b";", _MAX_COLOURS) if match else []
    return {index for index, colour in enumerate(colours) if _WHITE in colour}


class _RtfReader:
    def __init__(self, white_indexes: set[int]) -> None:
        self.white_indexes = white_indexes
        self.writer = LineWriter()
        self.state = _GroupState()
        self.outer_states: list[_GroupState] = []
        self.encoding = "cp1252"
        self.pending_fallback_length = 0
        self.high_surrogate = ""
        self.is_destination_optional = False
        self.is_in_row = False

    def read_lines(self, data: bytes) -> list[str]:
        for token_count, token in enumerate(_TOKEN.finditer(data, data.index(b"{"))):
            if token_count > _MAX_TOKENS:
                raise InputTooLargeError(
                    _("The document has more than the limit of %(limit)s formatting codes."),
                    code="document-too-complex",
                    limit=f"{_MAX_TOKENS:,}",
                )
            if token["brace"] == b"{":
                self.outer_states.append(self.state)
            elif token["brace"]:
                self.state, self.pending_fallback_length = self.outer_states.pop(), 0
                if not self.outer_states:
                    return self.writer.finish()
            elif self.state.is_skipped:
                continue
            elif name := token["word"] or token["symbol"]:
                number = int(token["number"]) if token["number"] else None
                self._apply_control(name.decode("latin-1"), number)
            elif token["escapes"]:
                self._add_bytes(bytes.fromhex(token["escapes"].replace(b"\\'", b"").decode()))
            else:
                self._add_bytes(token["text"].translate(None, b"\r\n"))
        raise make_damaged_document_error()

    def _add_bytes(self, encoded_text: bytes) -> None:
        skipped_length = min(self.pending_fallback_length, len(encoded_text))
        self.pending_fallback_length -= skipped_length
        self._add_text(encoded_text[skipped_length:].decode(self.encoding, "replace"))

    def _add_text(self, text: str) -> None:
        is_invisible = self.state.is_white and not self.state.is_shaded
        self.writer.add_text(text, is_invisible or bool(self.state.struck_properties))

    def _add_code_unit(self, code_unit: int) -> None:
        text = self.high_surrogate + chr(code_unit)
        self.high_surrogate = chr(code_unit) if 0xD800 <= code_unit < 0xDC00 else ""
        if not self.high_surrogate:
            self._add_text(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
        self.pending_fallback_length = self.state.fallback_length

    def _apply_control(self, name: str, number: int | None) -> None:
        state, writer = self.state, self.writer
        is_optional, self.is_destination_optional = self.is_destination_optional, name == "*"
        if name in _SKIPPED_DESTINATIONS or (is_optional and name not in _READ_DESTINATIONS):
            self.state = replace(state, is_skipped=True)
        elif name in _LIST_MARKER_DESTINATIONS:
            self.state = replace(state, is_skipped=True)
            writer.set_bullet()
        elif name in _STRUCK_PROPERTIES:
            properties = state.struck_properties - {name}
            properties |= {name} if number != 0 else set()
            self.state = replace(state, struck_properties=properties)
        elif name == "plain":
            self.state = replace(state, struck_properties=frozenset(), is_white=False)
        elif name == "cf":
            self.state = replace(state, is_white=number in self.white_indexes)
        elif name in _SHADING_PROPERTIES and number and number not in self.white_indexes:
            self.state = replace(state, is_shaded=True)
        elif name in _CHARACTERS:
            self._add_text(_CHARACTERS[name])
        elif name == "u":
            self._add_code_unit((number or 0) % 2**16)
        elif name == "uc":
            self.state = replace(state, fallback_length=max(0, number or 0))
        elif name == "ansicpg":
            with suppress(LookupError):
                self.encoding = codecs.lookup(f"cp{number}").name
        elif name == "annotation":
            self._add_text(" // ")
        else:
            self._apply_layout_control(name)

    def _apply_layout_control(self, name: str) -> None:
        writer = self.writer
        if name in ("par", "line", "page", "sect", "\n", "\r"):
            writer.end_line(keep_blank=True)
        elif name in ("trowd", "intbl") and not self.is_in_row:
            writer.start_row()
            writer.start_cell()
            self.is_in_row = True
        elif name == "cell":
            writer.start_cell()
        elif name == "nestcell":
            writer.end_line()
        elif name == "row":
            writer.end_row()
            self.is_in_row = False
