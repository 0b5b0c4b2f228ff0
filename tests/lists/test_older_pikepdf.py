"""Parsing a PDF when pikepdf has no decompression limits, as on an older Mac."""

import io
import zlib

import pikepdf
import pytest

from builder.lists.formats.pdf import extract_attached_document
from builder.printing.sheets import render_sheet_pdf
from tests.support.parties import SOGA, make_leader, make_party


@pytest.fixture(autouse=True)
def _no_limits(monkeypatch):
    monkeypatch.delattr(pikepdf.settings, "set_qpdf_limits", raising=False)


def test_list_sheet_attachment_is_extracted(catalogue):
    sheet = render_sheet_pdf(make_party(SOGA, make_leader("clan-champion")), catalogue)
    assert b"clan-champion" in extract_attached_document(sheet)


@pytest.mark.parametrize("name", [b"/Filter [", b"/F#69lter["])
def test_chained_filters_are_not_decoded(name):
    with pikepdf.new() as pdf:
        pdf.attachments["party.json"] = b"{}"
        pdf.Root.Extra = pdf.make_stream(b"")
        double_compressed = zlib.compress(zlib.compress(b"x"))
        pdf.Root.Extra.write(double_compressed, filter=[pikepdf.Name.FlateDecode] * 2)
        pdf.save(
            output := io.BytesIO(),
            compress_streams=False,
            stream_decode_level=pikepdf.StreamDecodeLevel.none,
        )
    assert extract_attached_document(output.getvalue().replace(b"/Filter [", name)) is None
