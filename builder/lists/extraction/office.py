"""Open the zip archive of a docx or odt file within limits, and read its XML without namespaces.

Ignoring namespaces makes Strict and Transitional OOXML the same.
"""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree.ElementTree import Element
from xml.etree.ElementTree import ParseError as XmlParseError

from defusedxml.ElementTree import fromstring
from django.utils.translation import gettext_lazy as _

from builder.lists.exceptions import InputTooLargeError
from builder.lists.extraction.lines import Attachment, make_damaged_document_error
from builder.lists.limits import (
    MAX_ATTACHMENTS,
    MAX_FILE_BYTES,
    MAX_UNPACKED_BYTES,
    MAX_XML_ELEMENTS,
)
from builder.lists.zip_members import estimate_member_count, has_bounded_compression, read_member

_MAX_MEMBERS = 1000
_MAX_STYLE_DEPTH = 20
_DAMAGE_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, XmlParseError),
    *(EOFError, LookupError, OSError, OverflowError, RuntimeError, ValueError),
)


class OfficeArchive:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self.names = archive.namelist()
        self._xml_bytes = self._element_count = 0

    def read_xml(self, name: str) -> Element:
        content = self._read_member(name, MAX_UNPACKED_BYTES)
        self._xml_bytes += len(content)
        self._element_count += content.count(b"<")
        if self._xml_bytes > MAX_UNPACKED_BYTES or self._element_count > MAX_XML_ELEMENTS:
            raise _make_size_error()
        return parse_xml(content)

    def read_pictures(self, directory: str) -> list[Attachment]:
        """Return the first members in `directory`, up to `MAX_FILE_BYTES` in all."""
        pictures, remaining_bytes = [], MAX_FILE_BYTES
        for name in [name for name in self.names if name.startswith(directory)][:MAX_ATTACHMENTS]:
            content = self._read_member(name, remaining_bytes)
            remaining_bytes -= len(content)
            if remaining_bytes < 0:
                raise _make_size_error()
            if content:
                pictures.append(Attachment(name.removeprefix(directory), content))
        return pictures

    def _read_member(self, name: str, max_bytes: int) -> bytes:
        member = self._archive.getinfo(name)
        if not has_bounded_compression(member):
            raise make_damaged_document_error()
        return read_member(self._archive, member, max_bytes)


def parse_xml(content: bytes) -> Element:
    """Return the root of the XML `content`, with local names for all tags and attributes."""
    root: Element = fromstring(content, forbid_dtd=True)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
    return root


@contextmanager
def open_office_archive(data: bytes) -> Iterator[OfficeArchive]:
    """Yield the archive `data`. An error that damage causes in the block becomes a `ParseError`."""
    if estimate_member_count(data) > _MAX_MEMBERS:
        raise _make_size_error()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            yield OfficeArchive(archive)
    except _DAMAGE_ERRORS:
        raise make_damaged_document_error() from None


def list_style_chain(name: str | None, parents: dict[str, str]) -> list[str]:
    """Return the style `name` and its ancestors by the map `parents`, the most distant first."""
    chain: list[str] = []
    while name and len(chain) < _MAX_STYLE_DEPTH:
        chain.insert(0, name)
        name = parents.get(name)
    return chain


def _make_size_error() -> InputTooLargeError:
    return InputTooLargeError(
        _(
            "The document unpacks to more than the limit of %(megabytes)s MB of text, %(tags)s XML "
            "tags or %(picture_megabytes)s MB of pictures. Copy the list to a new one."
        ),
        code="document-unpacks-too-large",
        megabytes=MAX_UNPACKED_BYTES >> 20,
        tags=f"{MAX_XML_ELEMENTS:,}",
        picture_megabytes=MAX_FILE_BYTES >> 20,
    )
