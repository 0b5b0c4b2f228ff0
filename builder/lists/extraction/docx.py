"""Extract the text of a Word document (ECMA-376), with its headers, footers, notes and comments."""

import re
from xml.etree.ElementTree import Element

from builder.lists.extraction.lines import PAGE_NUMBER, ExtractedDocument, LineWriter
from builder.lists.extraction.office import list_style_chain, open_office_archive
from builder.lists.limits import MAX_COLUMNS

# In reading order.
_PART_PATTERNS = (r"header\d*", r"document\d*", r"(?:foot|end)notes", r"footer\d*", "comments")
_STRUCK_PROPERTIES = ("strike", "dstrike", "vanish")
_FALSE_VALUES = ("0", "false", "off")
_CHARACTERS_BY_TAG = {"tab": " ", "ptab": " ", "noBreakHyphen": "-"}
# "Fallback" repeats a text box for older programs.
_SKIPPED_TAGS = ("Fallback", "pPr", "rPr")


def load_docx(data: bytes) -> ExtractedDocument:
    with open_office_archive(data) as archive:
        has_styles = "word/styles.xml" in archive.names
        styles = archive.read_xml("word/styles.xml") if has_styles else Element("styles")
        lines: list[str] = []
        for pattern in _PART_PATTERNS:
            for name in sorted(set(archive.names)):
                if not re.fullmatch(rf"word/{pattern}\.xml", name):
                    continue
                part_lines = _PartReader(styles).read_lines(archive.read_xml(name))
                if name.startswith(("word/header", "word/footer")):
                    part_lines = [line for line in part_lines if not PAGE_NUMBER.fullmatch(line)]
                elif name == "word/comments.xml":
                    part_lines = [f"// {line}" for line in part_lines if line]
                lines += ["", *part_lines] if lines and part_lines else part_lines
        return ExtractedDocument(lines, archive.read_pictures("word/media/"))


def _get_value(element: Element, path: str) -> str | None:
    child = element.find(path)
    return None if child is None else child.get("val", "")


class _PartReader:
    def __init__(self, styles: Element) -> None:
        self.writer = LineWriter()
        self.styles = {style.get("styleId", ""): style for style in styles.iterfind("style")}
        self.parents = {
            name: _get_value(style, "basedOn") or "" for name, style in self.styles.items()
        }

    def read_lines(self, root: Element) -> list[str]:
        self._read_element(root, Element("p"), is_struck=False, is_in_shaded_table=False)
        return self.writer.finish()

    def _read_element(
        self, element: Element, paragraph: Element, *, is_struck: bool, is_in_shaded_table: bool
    ) -> None:
        writer, tag = self.writer, element.tag
        if tag in _SKIPPED_TAGS:
            return
        if tag in ("t", "delText"):
            writer.add_text(element.text, is_struck)
        elif tag in _CHARACTERS_BY_TAG:
            writer.add_text(_CHARACTERS_BY_TAG[tag], is_struck)
        elif tag == "sym":
            writer.add_text("•", is_struck)
        elif tag in ("br", "cr"):
            writer.end_line()
        elif tag in ("del", "moveFrom"):
            is_struck = True
        elif tag == "r":
            is_struck |= self._is_run_struck(
                element, paragraph, is_in_shaded_table=is_in_shaded_table
            )
        elif tag == "p":
            paragraph = element
            self._start_paragraph(element)
        elif tag == "tr":
            writer.start_row()
            is_struck |= element.find("trPr/del") is not None
        elif tag == "tbl":
            is_in_shaded_table |= self._may_table_be_shaded(element)
        elif tag == "tc":
            writer.start_cell()
        for child in element:
            self._read_element(
                child, paragraph, is_struck=is_struck, is_in_shaded_table=is_in_shaded_table
            )
        if tag == "p":
            writer.end_line(keep_blank=True)
        elif tag == "tr":
            writer.end_row()
        elif tag == "tc":
            for _ in range(1, min(int(_get_value(element, "tcPr/gridSpan") or 1), MAX_COLUMNS)):
                writer.start_cell()

    def _start_paragraph(self, paragraph: Element) -> None:
        self.writer.end_line()
        sources = [*self._list_styles(paragraph, "pPr/pStyle"), paragraph]
        if _find_last_value(sources, "pPr/numPr/numId") not in (None, "0"):
            self.writer.set_bullet(int(_find_last_value(sources, "pPr/numPr/ilvl") or 0))

    def _is_run_struck(self, run: Element, paragraph: Element, *, is_in_shaded_table: bool) -> bool:
        """Return whether `run` is struck, hidden or white, directly or through a style."""
        paragraph_styles = self._list_styles(paragraph, "pPr/pStyle")
        sources = [*paragraph_styles, *self._list_styles(run, "rPr/rStyle"), run]
        values = (_find_last_value(sources, f"rPr/{name}") for name in _STRUCK_PROPERTIES)
        if any(value not in (None, *_FALSE_VALUES) for value in values):
            return True
        is_white = (_find_last_value(sources, "rPr/color") or "").upper() == "FFFFFF"
        return is_white and not (is_in_shaded_table or _has_shading([paragraph, *sources]))

    def _may_table_be_shaded(self, table: Element) -> bool:
        return _has_shading([table, *self._list_styles(table, "tblPr/tblStyle")])

    def _list_styles(self, element: Element, path: str) -> list[Element]:
        chain = list_style_chain(_get_value(element, path), self.parents)
        return [self.styles[name] for name in chain if name in self.styles]


def _has_shading(sources: list[Element]) -> bool:
    """Return whether any of `sources`, or an element within it, sets a background colour."""
    fills = (shading.get("fill", "auto") for source in sources for shading in source.iter("shd"))
    return any(fill.lower() not in ("auto", "ffffff") for fill in fills)


def _find_last_value(sources: list[Element], path: str) -> str | None:
    """Return the value of the property `path` in the last of `sources` that sets it, or None."""
    values = (_get_value(source, path) for source in reversed(sources))
    return next((value for value in values if value is not None), None)
