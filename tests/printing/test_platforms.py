"""Behaviour of macOS and Windows, simulated with Python's own code for them."""

import mimetypes
import os
from ctypes.macholib.dyld import dyld_find
from pathlib import Path

import pytest
from django.contrib.staticfiles import finders

from builder.printing import pango, pdf


@pytest.fixture
def wrong_registry(monkeypatch):
    """Windows' registry is read into this table, and any program can edit the registry."""
    mimetypes.init()
    for extension in (".css", ".js", ".svg", ".png", ".json", ".webmanifest"):
        monkeypatch.setitem(mimetypes.types_map, extension, "text/plain")


def test_stylesheet_is_applied_whatever_the_registry_says(wrong_registry):
    html = '<link rel="stylesheet" href="/static/printing/reference.css"><p style="page: letter">x'
    [page] = pdf.lay_out_html(html).pages
    assert page.width == pytest.approx(8.5 * 96)


def test_static_files_have_their_media_types_whatever_the_registry_says(client, wrong_registry):
    expected_types = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
    paths = {
        Path(path).suffix: path for finder in finders.get_finders() for path, _ in finder.list([])
    }
    for extension, expected_type in expected_types.items():
        assert client.head(f"/static/{paths[extension]}")["Content-Type"].startswith(expected_type)


def test_homebrew_library_is_found_without_an_inherited_dyld_variable(monkeypatch, tmp_path):
    library = tmp_path / "lib" / "libpango-1.0.dylib"
    library.parent.mkdir()
    library.touch()
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", {"HOMEBREW_PREFIX": str(tmp_path)})
        patch.setattr("sys.platform", "darwin")
        patch.setattr(pdf, "import_module", lambda name: dyld_find(library.name))
        pango.add_homebrew_library_path.cache_clear()
        assert pdf.import_backend() == str(library)
