"""Lay out HTML with WeasyPrint, using our fonts and with access to our static files only.

A document that has characters missing from every installed font gets a notice that names them.
"""

import logging
import mimetypes
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from anyascii import anyascii
from django.conf import settings
from django.contrib.staticfiles import finders
from PIL import ImageFile
from weasyprint import CSS, HTML
from weasyprint.text.fonts import FontConfiguration
from weasyprint.urls import URLFetcher, URLFetcherResponse

from builder.fonts import FONT_FACES, get_font_path

MAX_NAMED_COUNT = 12
# WeasyPrint's only report of a missing glyph, logged as it writes a PDF.
_MISSING_GLYPH_WARNING = re.compile(r"\.notdef glyph .*\(U\+([0-9A-F]+)\)$", re.DOTALL)
_is_missing: dict[str, bool] = {}


# Importing WeasyPrint enables this for the whole process, which would accept truncated photos.
ImageFile.LOAD_TRUNCATED_IMAGES = False

# Never requested: it is only the base for resolving relative URLs.
BASE_URL = "https://eldfall.invalid"
FONT_PATHS = {f"/fonts/{name}": get_font_path(name) for name in FONT_FACES}
# Python's built-in table. The module's own functions also read Windows' registry.
_MEDIA_TYPES = mimetypes.MimeTypes()


class _WarningCollector(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.characters: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if match := _MISSING_GLYPH_WARNING.match(record.getMessage()):
            self.characters.add(chr(int(match[1], 16)))


def list_missing_characters(html: str, write_pdf: Callable[[str], object]) -> list[str]:
    """Return the distinct non-ASCII characters of `html` that no installed font has, in order.

    Each character is probed once in a process, by passing a small HTML document to `write_pdf` and
    reading the warnings that WeasyPrint logs.
    """
    characters = dict.fromkeys(re.findall(r"[^\x00-\x7f]", html))
    if unprobed := [character for character in characters if character not in _is_missing]:
        logger, collector = logging.getLogger("weasyprint"), _WarningCollector()
        logger.addHandler(collector)
        try:
            write_pdf(f"""<body style="font-family: 'Source Sans Pro'">{"<br>".join(unprobed)}""")
        finally:
            logger.removeHandler(collector)
        _is_missing.update({character: character in collector.characters for character in unprobed})
    return [character for character in characters if _is_missing[character]]


def describe_missing_glyphs(text: str) -> str:
    """Return a notice of the characters of `text` that no installed font has, or "" if none."""
    characters = list_missing_characters(
        text, lambda probe: _render_document(probe, []).write_pdf()
    )
    return format_missing_glyph_notice(characters) if characters else ""


def format_missing_glyph_notice(characters: Sequence[str]) -> str:
    """Return a sentence that says that no installed font can print `characters`.

    It gives the code point and transliteration of the first `MAX_NAMED_COUNT`. It is ASCII with no
    quote or backslash, so that it is valid inside a CSS string.
    """
    names = ", ".join(map(_format_character, characters[:MAX_NAMED_COUNT]))
    if len(characters) > MAX_NAMED_COUNT:
        return f"No installed font can print {len(characters)} characters, including {names}."
    return f"No installed font can print {names}."


def _format_character(character: str) -> str:
    code_point = f"U+{ord(character):04X}"
    transliteration = " ".join(re.findall(r"[A-Za-z0-9]+", anyascii(character)))
    return f"{code_point} ({transliteration})" if transliteration else code_point


class StaticFileFetcher(URLFetcher):  # type: ignore[misc]
    """A URL fetcher that allows only our static files and our fonts."""

    def fetch(self, url: str, headers: Any = None) -> Any:
        file = (
            _find_static_file(unquote(urlsplit(url).path))
            if url.startswith(f"{BASE_URL}/")
            else None
        )
        if file is None:
            raise ValueError("Only this site's static files can be printed.")
        content_type = _MEDIA_TYPES.guess_type(file)[0] or "application/octet-stream"
        return URLFetcherResponse(url, file.read_bytes(), {"Content-Type": content_type})


def lay_out_document(html: str, stylesheets: tuple[str, ...]) -> Any:
    """Return a WeasyPrint document, with a printed notice of any character that has no font."""
    styles = [*map(_load_stylesheet, stylesheets)]
    if notice := describe_missing_glyphs(html):
        styles.append(_load_stylesheet("printing/missing_glyphs.css"))
        styles.append(CSS(string=f'html {{ --notice: "{notice}" }}'))
    return _render_document(html, styles)


def _render_document(html: str, styles: list[Any]) -> Any:
    source = HTML(string=html, base_url=f"{BASE_URL}/", url_fetcher=_get_url_fetcher())
    return source.render(font_config=_load_font_configuration(), stylesheets=styles)


def _find_static_file(path: str) -> Path | None:
    if path.startswith(settings.STATIC_URL):
        static_path = finders.find(path.removeprefix(settings.STATIC_URL))
        return Path(static_path) if static_path else None
    return FONT_PATHS.get(path)


@cache
def _get_url_fetcher() -> StaticFileFetcher:
    return StaticFileFetcher()


@cache
def _load_font_configuration() -> Any:
    font_configuration = FontConfiguration()
    font_face_rules = "".join(
        f'@font-face {{ font-family: "{face.family}"; font-weight: {face.weight};'
        f" src: url({BASE_URL}/fonts/{name}) }}"
        for name, face in FONT_FACES.items()
    )
    CSS(string=font_face_rules, font_config=font_configuration, url_fetcher=_get_url_fetcher())
    return font_configuration


@cache
def _load_stylesheet(path: str) -> Any:
    url = f"{BASE_URL}{settings.STATIC_URL}{path}"
    return CSS(url=url, font_config=_load_font_configuration(), url_fetcher=_get_url_fetcher())
