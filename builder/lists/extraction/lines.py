"""Collect the text of a document as lines, in the notation that `extraction` describes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby

from django.utils.translation import gettext_lazy as _

from builder.lists.exceptions import InputTooLargeError, ParseError
from builder.lists.limits import MAX_BYTES

TextRun = tuple[str, bool]  # the text, and whether it is struck, deleted or hidden

_CONTROL_CHARACTERS = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff\u2028\u2029]")
_SYMBOL_FONT_BULLETS = re.compile("[\uf020-\uf0ff]")
PAGE_NUMBER = re.compile(r"(?i)\W*(?:page\s*)?\d{1,2}(?:\s*(?:/|of)\s*(?:\d|10))?\W*")


@dataclass(frozen=True)
class Attachment:
    name: str
    content: bytes


@dataclass(frozen=True)
class ExtractedDocument:
    lines: list[str]
    attachments: list[Attachment] = field(default_factory=list)  # or its embedded pictures
    sender: str = ""


def join_runs(runs: Iterable[TextRun]) -> str:
    """Return `runs` as one printable line, with "~~" around each stretch of struck text."""
    return _SYMBOL_FONT_BULLETS.sub("•", _CONTROL_CHARACTERS.sub(" ", _mark_runs(runs)))


def mark_struck_runs(runs: list[TextRun]) -> TextRun:
    """Return a cell's `runs` as one. Its struck parts are marked, unless all of it is struck."""
    if {is_struck for text, is_struck in runs if text.strip()} == {True}:
        return "".join(text for text, _ in runs), True
    return _mark_runs(runs), False


def _mark_runs(runs: Iterable[TextRun]) -> str:
    parts = []
    for is_struck, group in groupby(runs, key=lambda run: run[1]):
        text = "".join(run_text for run_text, _ in group)
        parts.append(re.sub(r"\S(?:.*\S)?", r"~~\g<0>~~", text) if is_struck else text)
    return "".join(parts)


def make_damaged_document_error() -> ParseError:
    return ParseError(
        _("This document is cut off or damaged. Save it again, or paste its text."),
        code="document-damaged",
    )


class LineWriter:
    """Receives a document's text, line breaks and table cells in reading order."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._runs: list[TextRun] = []
        self._bullet = ""
        # The cells of each open row, outermost first. A cell is a list of lines.
        self._open_rows: list[list[list[str]]] = []
        self._length = 0
        self.quotation_depth = 0  # A quoted line starts with ">", as in a plain e-mail.

    def add_text(self, text: str | None, is_struck: bool = False) -> None:
        if text:
            self._runs.append((text, is_struck))
            self._count_characters(len(text))

    def add_collapsed_text(self, text: str, is_struck: bool) -> None:
        """Add `text` as a browser shows it: with single spaces, and none at the start of a line."""
        text = re.sub(r"[ \t\r\n\f]+", " ", text)
        is_after_space = not self._runs or self._runs[-1][0].endswith(" ")
        self.add_text(text.lstrip(" ") if is_after_space else text, is_struck)

    def add_line(self, line: str) -> None:
        """Add a whole `line` of plain text, whose tabs may separate cells."""
        self._count_characters(len(line) + 1)
        self._append_line(
            "\t".join(join_runs([(cell, False)]) for cell in line.split("\t")).rstrip()
        )

    def set_bullet(self, level: int = 0) -> None:
        """Start the current line with a bullet, indented for the 0-based list `level`."""
        self._bullet = "  " * min(level, 8) + "- "

    def end_line(self, *, keep_blank: bool = False) -> None:
        text = join_runs(self._runs).rstrip()
        self._runs = []
        if text:
            line = self._bullet + text.lstrip() if self._bullet else text
            is_quoted = self.quotation_depth and not self._open_rows
            self._append_line(f"> {line}" if is_quoted else line)
        elif keep_blank:
            self._append_line("")
        if text or keep_blank:
            self._bullet = ""

    def start_row(self) -> None:
        self.end_line()
        self._open_rows.append([])

    def start_cell(self) -> None:
        self.end_line()
        if self._open_rows:
            self._open_rows[-1].append([])
            self._count_characters(1)

    def end_row(self) -> None:
        self.end_line()
        cells = self._open_rows.pop() if self._open_rows else []
        filled_cells = [cell for cell in cells if any(cell)]
        has_inner_table = any("\t" in line for cell in cells for line in cell)
        # Such a table only lays out the page, as in most HTML e-mail.
        if has_inner_table or (len(filled_cells) == 1 and len(filled_cells[0]) > 1):
            for cell in filled_cells:
                for line in cell:
                    self._append_line(line)
        elif filled_cells:
            self._append_line("\t".join(map(_join_cell_lines, cells)).rstrip())

    def finish(self) -> list[str]:
        """Return all the lines, without leading, trailing or repeated blank ones."""
        while self._open_rows:
            self.end_row()
        self.end_line()
        text = re.sub(r"\n{3,}", "\n\n", "\n".join(self._lines)).strip("\n")
        return text.split("\n") if text else []

    def _append_line(self, line: str) -> None:
        is_in_cell = self._open_rows and self._open_rows[-1]
        (self._open_rows[-1][-1] if is_in_cell else self._lines).append(line)

    def _count_characters(self, count: int) -> None:
        self._length += count
        if self._length > MAX_BYTES:
            raise InputTooLargeError(
                _("The document is past the limit of 1 MB of text."), code="document-text-too-long"
            )


def _join_cell_lines(lines: list[str]) -> str:
    return ", ".join(line.strip().removeprefix("- ") for line in lines if line)
