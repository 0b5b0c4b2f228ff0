"""Inputs that exceed each limit. The compressed ones expand beyond a server's memory cap."""

import base64
import zipfile
import zlib
from io import BytesIO

import openpyxl
import pikepdf

MB = 2**20
DECOMPRESSED_BYTES = 2000 * MB


def make_long_json(size):
    return b'{"models": [' + b"{}," * (size // 3) + b"{}]}"


def make_deeply_nested_json():
    return b'{"models": [], "x-deep": ' + b"[" * 200_000 + b"]" * 200_000 + b"}"


def _make_deflate_stream(size=DECOMPRESSED_BYTES):
    """Return `size` spaces, compressed. A fully flushed block is independent, so it can repeat."""
    compressor = zlib.compressobj(9, wbits=-15)
    block = compressor.compress(b" " * 4 * MB) + compressor.flush(zlib.Z_FULL_FLUSH)
    return block * (size // (4 * MB)) + compressor.flush()


def _make_zip(names, *, size=DECOMPRESSED_BYTES, declared_size=None, other_members=()):
    with zipfile.ZipFile(buffer := BytesIO(), "w") as archive:
        for name, content in other_members:
            archive.writestr(name, content)
        compressed_data = _make_deflate_stream(size)
        for name in names:
            archive.writestr(name, compressed_data)
            member = archive.getinfo(name)
            member.compress_type, member.file_size = zipfile.ZIP_DEFLATED, declared_size or size
    return buffer.getvalue()


def make_zip_bomb(declared_size=None):
    return _make_zip(["list.txt"], declared_size=declared_size)


def make_zip_of_large_files():
    return _make_zip([f"{number}.txt" for number in range(500)], size=4 * MB)


def make_zip_of_many_files(count):
    """Return a zip whose directory lists one empty file `count` times."""
    with zipfile.ZipFile(buffer := BytesIO(), "w") as archive:
        archive.writestr("a", "")
        archive.filelist *= count
    return buffer.getvalue()


def make_workbook_bomb(declared_size=None):
    openpyxl.Workbook().save(buffer := BytesIO())
    sheet = "xl/worksheets/sheet1.xml"
    with zipfile.ZipFile(buffer) as archive:
        other_members = [(name, archive.read(name)) for name in archive.namelist() if name != sheet]
    # under 1 MB when compressed
    return _make_zip(
        [sheet], size=900 * MB, declared_size=declared_size, other_members=other_members
    )


def make_pdf_bomb():
    with pikepdf.new() as pdf:
        pdf.add_blank_page()
        pdf.attachments["party.json"] = b"{}"
        stream = pdf.attachments["party.json"].get_file().obj
        stream.write(b"\x78\xda" + _make_deflate_stream(900 * MB), filter=pikepdf.Name.FlateDecode)
        pdf.save(buffer := BytesIO(), compress_streams=False)
    return buffer.getvalue()


def make_pack_preview_bomb():
    """Return a pack encoded as the preview page's form encodes it."""
    return base64.b64encode(b"\x1f\x8b\x08" + bytes(7) + _make_deflate_stream()).decode()
