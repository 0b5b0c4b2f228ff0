"""Extract the text of a web page, applying its own style sheets. Nothing is fetched or run."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import cssselect2
import tinycss2
import tinyhtml5
from django.utils.translation import gettext_lazy as _

from builder.lists.exceptions import InputTooLargeError
from builder.lists.extraction.lines import (
    ExtractedDocument,
    LineWriter,
    make_damaged_document_error,
)
from builder.lists.limits import MAX_COLUMNS, MAX_UNPACKED_BYTES

_MAX_TAGS = 20_000
# The time to parse HTML grows with the square of its depth.
_MAX_DEPTH = 150
_MAX_STYLE_LENGTH = 200_000
_TAG = re.compile(r"<(/?)([a-zA-Z][\w:-]{0,30})")
_TAGS_WITHOUT_END = (
    *("area", "base", "br", "col", "dd", "dt", "embed", "hr", "img", "input", "li", "link"),
    *("meta", "option", "p", "path", "source", "td", "th", "tr", "wbr"),
)
_SKIPPED_TAGS = ("head", "script", "style", "template", "svg", "select")
_STRUCK_TAGS = ("s", "strike", "del")
_BLOCK_TAGS = (
    *("address", "article", "aside", "blockquote", "caption", "dd", "details", "div", "dl", "dt"),
    *("fieldset", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr"),
    *("li", "main", "nav", "ol", "p", "pre", "section", "summary", "table", "ul"),
)
_ZERO = r"0*\.?0+[a-z%]*"
_STRUCK_VALUES_BY_PROPERTY = {
    "text-decoration": ".*line-through.*",
    "text-decoration-line": ".*line-through.*",
    "display": "none",
    "visibility": "hidden|collapse",
    "opacity": _ZERO,
    "font-size": _ZERO,
    "color": "transparent",
}
_BACKGROUND_PROPERTIES = ("background", "background-color", "background-image")
_NO_BACKGROUND_VALUES = ("", "none", "transparent", "inherit", "initial", "unset")
_RELEVANT_PROPERTIES = {*_STRUCK_VALUES_BY_PROPERTY, *_BACKGROUND_PROPERTIES}
_PROPERTIES_BY_ATTRIBUTE = {"color": "color", "bgcolor": "background-color"}
_WHITE = re.compile(r"white|#?(?:fff){1,2}|rgba?\((?:255[, ]*){3}1?\)")
_SCREEN_MEDIA = re.compile(r"(?i)(?:^|,)\s*(?:only\s+)?(?:all|screen)\s*(?:,|$)")

_Declaration = tuple[str, str]  # a CSS property and its value, in lower case


def load_html(text: str) -> ExtractedDocument:
    _check_size(text)
    try:
        root = tinyhtml5.parse(text, namespace_html_elements=False)
        reader = _HtmlReader("\n".join(style.text or "" for style in root.iter("style")))
        reader.read_element(cssselect2.ElementWrapper.from_html_root(root), _TextStyle())
    except RecursionError:
        raise make_damaged_document_error() from None
    return ExtractedDocument(reader.writer.finish())


def _check_size(text: str) -> None:
    if len(text) > MAX_UNPACKED_BYTES or text.count("<") > _MAX_TAGS:
        raise _make_size_error()
    depth = 0
    for slash, name in _TAG.findall(text):
        if name.lower() not in _TAGS_WITHOUT_END:
            depth = max(0, depth - 1) if slash else depth + 1
        if depth > _MAX_DEPTH:
            raise _make_size_error()


def _make_size_error() -> InputTooLargeError:
    return InputTooLargeError(
        _(
            "The web page is past the limit of %(megabytes)s MB, %(tags)s tags, %(depth)s levels "
            "or %(style_kilobytes)s KB of styles. Paste the list's text."
        ),
        code="web-page-too-large",
        megabytes=MAX_UNPACKED_BYTES >> 20,
        tags=f"{_MAX_TAGS:,}",
        depth=_MAX_DEPTH,
        style_kilobytes=_MAX_STYLE_LENGTH // 1000,
    )


def _parse_declarations(declarations: str | Iterable[Any]) -> list[_Declaration]:
    return [
        (declaration.lower_name, tinycss2.serialize(declaration.value).strip().lower()[:200])
        for declaration in tinycss2.parse_blocks_contents(declarations, skip_comments=True)
        if declaration.type == "declaration" and declaration.lower_name in _RELEVANT_PROPERTIES
    ]


def _iter_style_rules(rules: Iterable[Any]) -> Iterator[Any]:
    """Yield the style rules in `rules`, and in any `@media` block that applies to every screen."""
    for rule in rules:
        if rule.type == "qualified-rule":
            yield rule
        elif _is_screen_media_rule(rule):
            yield from _iter_style_rules(tinycss2.parse_rule_list(rule.content or []))


def _is_screen_media_rule(rule: Any) -> bool:
    is_media_rule = rule.type == "at-rule" and rule.lower_at_keyword == "media"
    return is_media_rule and bool(_SCREEN_MEDIA.search(tinycss2.serialize(rule.prelude)[:200]))


@dataclass(frozen=True)
class _TextStyle:
    """What an element inherits of the styles that strike or hide text."""

    is_struck: bool = False
    is_white: bool = False
    is_shaded: bool = False

    def apply_declarations(self, declarations: Iterable[_Declaration]) -> "_TextStyle":
        is_struck, is_white, is_shaded = self.is_struck, self.is_white, self.is_shaded
        for name, value in declarations:
            # A later declaration does not cancel a strike, so that the text gets a question.
            if name in _STRUCK_VALUES_BY_PROPERTY:
                is_struck |= bool(re.fullmatch(_STRUCK_VALUES_BY_PROPERTY[name], value))
            if name == "color" and value != "inherit":
                is_white = bool(_WHITE.fullmatch(value))
            elif name in _BACKGROUND_PROPERTIES and value not in _NO_BACKGROUND_VALUES:
                is_shaded = not _WHITE.fullmatch(value)
        return _TextStyle(is_struck, is_white, is_shaded)


class _HtmlReader:
    def __init__(self, style_sheet: str) -> None:
        if len(style_sheet) > _MAX_STYLE_LENGTH:
            raise _make_size_error()
        self.writer = LineWriter()
        self.list_depth = self.preformatted_depth = 0
        self.matcher = cssselect2.Matcher()
        for rule in _iter_style_rules(tinycss2.parse_stylesheet(style_sheet)):
            if declarations := _parse_declarations(rule.content):
                # tinycss2 raises the others for a malformed `:nth-child()`.
                with suppress(cssselect2.SelectorError, AttributeError, StopIteration):
                    for selector in cssselect2.compile_selector_list(rule.prelude):
                        if not selector.pseudo_element:
                            self.matcher.add_selector(selector, declarations)

    def read_element(self, wrapper: Any, parent_style: _TextStyle) -> None:
        element, tag = wrapper.etree_element, wrapper.local_name
        if tag in _SKIPPED_TAGS:
            return
        style = parent_style.apply_declarations(self._iter_declarations(wrapper))
        is_struck = style.is_struck or (style.is_white and not style.is_shaded)
        self._start_element(tag)
        self._add_text(element.text, is_struck)
        child_wrappers = wrapper.iter_children()
        for child in element:
            if isinstance(child.tag, str):  # A comment's tag is a function.
                self.read_element(next(child_wrappers), style)
            self._add_text(child.tail, is_struck)
        self._end_element(tag, element.get("colspan", ""))

    def _iter_declarations(self, wrapper: Any) -> Iterator[_Declaration]:
        """Yield the declarations that apply to the element in `wrapper`, lowest priority first."""
        element = wrapper.etree_element
        if wrapper.local_name in _STRUCK_TAGS or "hidden" in element.attrib:
            yield "text-decoration", "line-through"
        for attribute, name in _PROPERTIES_BY_ATTRIBUTE.items():
            if attribute in element.attrib:
                yield name, element.get(attribute).strip().lower()[:200]
        for *_priority, declarations in self.matcher.match(wrapper):
            yield from declarations
        yield from _parse_declarations(element.get("style", ""))

    def _start_element(self, tag: str) -> None:
        writer = self.writer
        if tag in _BLOCK_TAGS or tag == "br":
            writer.end_line(keep_blank=tag == "br")
        if tag == "li":
            writer.set_bullet(self.list_depth)
            self.list_depth += 1
        elif tag == "pre":
            self.preformatted_depth += 1
        elif tag == "blockquote":
            writer.quotation_depth += 1
        elif tag == "hr":
            writer.add_text("---")
        elif tag == "tr":
            writer.start_row()
        elif tag in ("td", "th"):
            writer.start_cell()

    def _end_element(self, tag: str, column_span: str) -> None:
        writer = self.writer
        if tag in _BLOCK_TAGS:
            writer.end_line()
        if tag == "li":
            self.list_depth -= 1
        elif tag == "pre":
            self.preformatted_depth -= 1
        elif tag == "blockquote":
            writer.quotation_depth -= 1
        elif tag == "tr":
            writer.end_row()
        elif tag in ("td", "th") and re.fullmatch("[0-9]{1,3}", column_span):
            for _column in range(1, min(int(column_span), MAX_COLUMNS)):
                writer.start_cell()

    def _add_text(self, text: str | None, is_struck: bool) -> None:
        if not self.preformatted_depth:
            self.writer.add_collapsed_text(text or "", is_struck)
            return
        for index, line in enumerate((text or "").split("\n")):
            if index:
                self.writer.end_line(keep_blank=True)
            self.writer.add_text(line, is_struck)
