"""Extract the text of an OpenDocument text file, with its headers, footers, notes and comments."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

from builder.lists.extraction.lines import PAGE_NUMBER, ExtractedDocument, LineWriter
from builder.lists.extraction.office import list_style_chain, open_office_archive
from builder.lists.limits import MAX_COLUMNS

_PARAGRAPH_TAGS = ("p", "h")
_INLINE_TAGS = ("span", "a", "meta", "ruby", "ruby-base")
# Metadata, generated numbers, and deleted text, which is read where a "change" refers to it.
_SKIPPED_TAGS = (
    *("tracked-changes", "change-info", "creator", "creator-initials", "date"),
    *("number", "note-citation", "page-number", "page-count", "desc"),
)
_HIDDEN_TAGS = ("hidden-text", "hidden-paragraph")


class OdfStyles:
    """Tells which styles of an OpenDocument file strike or hide text."""

    def __init__(self, roots: Iterable[Element]) -> None:
        styles = {style.get("name", ""): style for root in roots for style in root.iter("style")}
        self._parents = {name: style.get("parent-style-name", "") for name, style in styles.items()}
        self._properties = {
            name: properties.attrib
            for name, style in styles.items()
            for properties in style.iterfind("text-properties")
        }

    def is_struck(self, style_name: str | None, default: bool = False) -> bool:
        """Return whether the style strikes or hides text, or `default` if it sets neither."""
        properties: dict[str, str] = {}
        for name in list_style_chain(style_name, self._parents):
            properties |= self._properties.get(name, {})
        if properties.get("display") in ("none", "condition"):
            return True
        line_style = properties.get("text-line-through-style")
        return default if line_style is None else line_style != "none"

    def is_white(self, style_name: str | None) -> bool:
        properties = self._properties.get(style_name or "", {})
        return properties.get("color", "").lower() == "#ffffff"


def load_odt(data: bytes) -> ExtractedDocument:
    with open_office_archive(data) as archive:
        content = archive.read_xml("content.xml")
        has_styles = "styles.xml" in archive.names
        styles_root = archive.read_xml("styles.xml") if has_styles else Element("styles")
        styles = OdfStyles([styles_root, content])

        def read_margin(tag: str) -> list[str]:
            lines = _BodyReader(styles, {}).read_lines(styles_root.iterfind(f"*/master-page/{tag}"))
            return [line for line in dict.fromkeys(lines) if not PAGE_NUMBER.fullmatch(line)]

        deletions = {
            region.get("id", ""): deletion
            for region in content.iter("changed-region")
            for deletion in region.iterfind("deletion")
        }
        body = _BodyReader(styles, deletions).read_lines(content.iterfind("body"))
        lines = [*read_margin("header"), *body, *read_margin("footer")]
        return ExtractedDocument(lines, archive.read_pictures("Pictures/"))


class _BodyReader:
    def __init__(self, styles: OdfStyles, deletions: dict[str, Element]) -> None:
        self.writer, self.styles, self.deletions = LineWriter(), styles, deletions
        self.list_depth = self.table_depth = 0
        self.remarks: list[str] = []

    def read_lines(self, elements: Iterable[Element]) -> list[str]:
        for element in elements:
            self._read_element(element, is_struck=False, is_inline=False)
        return [*self.writer.finish(), *(f"// {remark}" for remark in self.remarks if remark)]

    def _read_element(self, element: Element, *, is_struck: bool, is_inline: bool) -> None:
        writer, tag = self.writer, element.tag
        if tag in _SKIPPED_TAGS:
            return
        if tag in ("annotation", "note"):
            self.remarks += _BodyReader(self.styles, {}).read_lines(element)
            return
        if tag == "change":
            self._read_deletion(element.get("change-id", ""))
            return
        style_name = element.get("style-name")
        is_struck |= self.styles.is_struck(style_name) or tag in _HIDDEN_TAGS
        is_struck |= element.get("display") in ("none", "condition")
        is_struck |= self.styles.is_white(style_name) and not self.table_depth
        is_struck |= element.find("hidden-paragraph") is not None
        self._start_element(element, is_struck)
        # White space between block elements is not content.
        is_inline = (
            tag in _PARAGRAPH_TAGS or tag in _INLINE_TAGS or (is_inline and not len(element))
        )
        writer.add_text(element.text if is_inline else "", is_struck)
        for child in element:
            self._read_element(child, is_struck=is_struck, is_inline=is_inline)
            writer.add_text(child.tail if is_inline else "", is_struck)
        self._end_element(element)

    def _start_element(self, element: Element, is_struck: bool) -> None:
        writer, tag = self.writer, element.tag
        if tag in ("s", "tab"):
            writer.add_text(" ", is_struck)
        elif tag in ("line-break", *_PARAGRAPH_TAGS):
            writer.end_line()
        elif tag == "list-item":
            writer.set_bullet(self.list_depth)
            self.list_depth += 1
        elif tag == "table-row":
            writer.start_row()
            self.table_depth += 1
        elif tag in ("table-cell", "covered-table-cell"):
            writer.start_cell()

    def _end_element(self, element: Element) -> None:
        writer, tag = self.writer, element.tag
        if tag in _PARAGRAPH_TAGS:
            writer.end_line(keep_blank=True)
        elif tag == "list-item":
            self.list_depth -= 1
        elif tag == "table-row":
            writer.end_row()
            self.table_depth -= 1
        elif tag == "table-cell":
            for _ in range(1, min(int(element.get("number-columns-repeated", 1)), MAX_COLUMNS)):
                writer.start_cell()

    def _read_deletion(self, change_id: str) -> None:
        """Write the text of a tracked deletion, which the file stores apart from the body."""
        deletion = self.deletions.pop(change_id, Element("deletion"))
        for index, line in enumerate(_BodyReader(self.styles, {}).read_lines(deletion)):
            if index:
                self.writer.end_line()
            self.writer.add_text(line.replace("~~", ""), is_struck=True)
        # The last paragraph of a deletion is joined to the text that follows it.
        *earlier_paragraphs, last_paragraph = deletion.findall("p") + deletion.findall(
            "list//p"
        ) or [deletion]
        if earlier_paragraphs and not "".join(last_paragraph.itertext()):
            self.writer.end_line()
