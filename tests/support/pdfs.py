"""Inspect generated PDFs. Lengths are in mm."""

from contextlib import closing

import pypdfium2

MM_PER_POINT = 25.4 / 72


def iter_pdf_pages(pdf):
    with closing(pypdfium2.PdfDocument(pdf)) as document:
        yield from document


def list_page_sizes(pdf):
    return [
        tuple(round(side * MM_PER_POINT, 1) for side in page.get_size())
        for page in iter_pdf_pages(pdf)
    ]


def list_page_texts(pdf):
    return [" ".join(page.get_textpage().get_text_range().split()) for page in iter_pdf_pages(pdf)]


def extract_pdf_text(pdf):
    return " ".join(list_page_texts(pdf))


def remove_whitespace(text):
    """Return `text` without whitespace, so that comparisons ignore line breaks."""
    return "".join(text.replace("\ufffe", "-").replace("\x02", "-").split())


def iter_page_characters(page):
    """Yield each character, its box (left, bottom, right, top) and its font size in points."""
    text = page.get_textpage()
    for index in range(text.count_chars()):
        character = chr(pypdfium2.raw.FPDFText_GetUnicode(text, index))
        if not character.isspace():
            matrix = pypdfium2.raw.FS_MATRIX()
            pypdfium2.raw.FPDFText_GetMatrix(text, index, matrix)
            font_size = pypdfium2.raw.FPDFText_GetFontSize(text, index) * abs(matrix.a)
            yield character, [edge * MM_PER_POINT for edge in text.get_charbox(index)], font_size


def measure_page_margins(page):
    """Return the left, top, right and bottom margins around the page's non-white pixels."""
    image = (
        page.render(scale=MM_PER_POINT * 10).to_pil().convert("L").point(lambda grey: grey < 200)
    )
    left, top, right, bottom = image.getbbox()
    return [edge / 10 for edge in (left, top, image.width - right, image.height - bottom)]
