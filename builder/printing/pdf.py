"""Operations on any PDF: render it from HTML, join and send it.

WeasyPrint takes a second to import, so it is imported only when a PDF is first rendered.
"""

import io
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, redirect_stdout
from functools import partial
from html import escape, unescape
from importlib import import_module
from types import ModuleType
from typing import Any, Literal, TypeVar

import pikepdf
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from builder.exceptions import OperationRejectedError
from builder.jobs.queue import current_client, run_job
from builder.jobs.scheduler import Priority
from builder.jobs.steps import Step, add_page_count
from builder.lists.presenters import remove_direction_controls
from builder.printing.pango import add_homebrew_library_path, get_install_instructions

# WeasyPrint is very slow to wrap one long word: 6 seconds for 10,000 letters. No name is this long.
_LONG_WORD = re.compile(r"[^ \t\r\n]{256,}")
_LONG_TEXT_NODE = re.compile(r"(?<=>)[^<>]{256,}")
_WORD_PART_LENGTH = 32
_ZERO_WIDTH_SPACE = "\u200b"

T = TypeVar("T")


class PrintingUnavailableError(OperationRejectedError):
    """A library that printing needs is not installed. The message says how to install it."""

    status = 503
    title = _("This site cannot print yet")


def run_print_job(
    final_step: Callable[[], T], preparatory_steps: Sequence[Step] = (), *, is_urgent: bool = False
) -> T:
    """Run the steps as a long job (see `run_job`). The calling route needs the `PRINTS` limit.

    Outside a request no user is waiting, so the job has the lowest priority.
    """
    priority = Priority.URGENT if is_urgent else Priority.NORMAL
    if current_client.get() is None:
        priority = Priority.BACKGROUND
    return run_job(final_step, preparatory_steps, priority=priority)


def render_template_pdf(template: str, context: Mapping[str, Any]) -> bytes:
    """Render the Django `template` with `context` to an uncached PDF, using `render_html_pdf`.

    The template may use the fonts of `builder.fonts` and our static files.
    """
    return render_html_pdf(render_to_string(template, dict(context)))


def render_large_type_pdf(template: str, context: Mapping[str, Any]) -> bytes:
    """Like `render_template_pdf`, with `has_large_type` in `context` unless that adds pages."""
    large_html, compact_html = (
        render_to_string(template, {**context, "has_large_type": has_large_type})
        for has_large_type in (True, False)
    )
    return run_print_job(partial(_write_shorter_pdf, large_html, compact_html))


def _write_shorter_pdf(preferred_html: str, fallback_html: str) -> bytes:
    documents = [lay_out_html(preferred_html)]
    if len(documents[0].pages) > 1:
        documents.append(lay_out_html(fallback_html))
    return bytes(min(documents, key=lambda document: len(document.pages)).write_pdf())


def render_html_pdf(html: str, *stylesheets: str) -> bytes:
    """Render `html` to an uncached PDF in the job pool. `stylesheets` are static paths.

    Raise `PrintingUnavailableError` if Pango is not installed, and `JobPendingError` if the
    request times out waiting for the job.
    """
    return run_print_job(partial(_write_html_pdf, html, *stylesheets))


def lay_out_html(html: str, *stylesheets: str) -> Any:
    """Return the WeasyPrint document for `html`, and add its pages to the print job's page count.

    Unicode direction controls are removed from `html` first, and very long words are split.
    `stylesheets` are static file paths. Call this only from a step passed to `run_print_job`. Raise
    `PrintingUnavailableError` if Pango is not installed.
    """
    html = split_long_words(remove_direction_controls(html))
    document = import_backend().lay_out_document(html, stylesheets)
    add_page_count(len(document.pages))
    return document


def split_long_words(html: str) -> str:
    """Return `html` with zero-width spaces in each very long word of its text. Tags are kept."""

    def split_text_node(node: re.Match[str]) -> str:
        text, word_count = _LONG_WORD.subn(_split_word, unescape(node[0]))
        return escape(text) if word_count else node[0]

    return _LONG_TEXT_NODE.sub(split_text_node, html)


def _split_word(word: re.Match[str]) -> str:
    characters, part_length = [], 0
    for character in word[0]:
        # An accent stays with its letter.
        if part_length >= _WORD_PART_LENGTH and not unicodedata.combining(character):
            characters.append(_ZERO_WIDTH_SPACE)
            part_length = 0
        characters.append(character)
        part_length += 1
    return "".join(characters)


def _write_html_pdf(html: str, *stylesheets: str) -> bytes:
    return bytes(lay_out_html(html, *stylesheets).write_pdf())


def import_backend() -> ModuleType:
    add_homebrew_library_path()
    try:
        with redirect_stdout(sys.stderr):  # WeasyPrint reports a failure to load on stdout.
            return import_module("builder.printing.weasyprint_backend")
    except OSError as error:
        raise PrintingUnavailableError(
            _("PDFs need the Pango library, which is not installed. %(instructions)s"),
            code="pango-missing",
            instructions=get_install_instructions(),
        ) from error


def join_pdfs(parts: Iterable[tuple[str, bytes]]) -> bytes:
    """Return one PDF with the pages of `parts`, which are (bookmark title, PDF bytes) pairs.

    The first page of each part gets its bookmark, and the first part gives the print settings.
    Attached files are not copied.
    """
    with ExitStack() as exit_stack:
        joined_pdf = exit_stack.enter_context(pikepdf.new())
        with joined_pdf.open_outline() as outline:
            for bookmark, data in parts:
                outline.root.append(pikepdf.OutlineItem(bookmark, len(joined_pdf.pages)))
                source = exit_stack.enter_context(pikepdf.open(io.BytesIO(data)))
                if not joined_pdf.pages and "/ViewerPreferences" in source.Root:
                    preferences = source.make_indirect(source.Root.ViewerPreferences)
                    joined_pdf.Root.ViewerPreferences = joined_pdf.copy_foreign(preferences)
                joined_pdf.pages.extend(source.pages)
        joined_pdf.Root.PageMode = pikepdf.Name.UseOutlines
        return serialize_pdf(joined_pdf)


def serialize_pdf(pdf: pikepdf.Pdf) -> bytes:
    """Return the bytes of `pdf`. Streams that are already compressed are copied unchanged."""
    output = io.BytesIO()
    pdf.save(output, deterministic_id=True, fix_metadata_version=False)
    return output.getvalue()


def build_pdf_response(data: bytes, filename: str) -> HttpResponse:
    """Return a response that shows the PDF `data` inline, marked `private, no-cache`.

    `filename` may be untrusted text, with or without ".pdf". It is slugified and cut to 80
    characters, and is "eldfall" if nothing remains.
    """
    return build_file_response(data, filename.removesuffix(".pdf"), "pdf")


def build_file_response(data: bytes, name: str, extension: Literal["pdf", "zip"]) -> HttpResponse:
    stem = slugify(name, allow_unicode=True)[:80] or "eldfall"
    disposition = content_disposition_header(extension != "pdf", f"{stem}.{extension}")
    headers = {"Content-Disposition": disposition, "Cache-Control": "private, no-cache"}
    return HttpResponse(data, content_type=f"application/{extension}", headers=headers)
