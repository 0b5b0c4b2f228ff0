"""Truncated, unsupported and oversized input raises `ParseError`, never another exception."""

import io
import tracemalloc
import zipfile
import zlib
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from builder.lists.exceptions import ParseError
from builder.lists.formats import code
from builder.lists.formats.document import write_json
from builder.lists.formats.writers import WRITERS
from builder.lists.types import OLE_SIGNATURE
from rules import validate
from tests.support.list_files import (
    make_blank_pdf,
    make_guild_hall_character,
    make_guild_hall_list,
    make_workbook,
    make_zip,
    to_json_bytes,
)
from tests.support.parties import HELIAN, make_leader, make_party
from tests.support.party_strategies import EDGE_CASE_STRINGS, values

MB = 2**20
PARTY = make_party(HELIAN, make_leader("flameshaper", "pouch", nickname="A"), pool=["first-aid"])
WORKBOOK = make_workbook(List=[["Unit", "Qty"], ["Flameshaper", 2]])
SHEET = make_blank_pdf(write_json(PARTY).encode())
SHAPER = make_guild_hall_character(
    "FLAMESHAPER", "MANA_CATALYST", "ARCANE_TOME", elements=["AIR"], crafts={"A": 3}
)
WORDS = [
    *EDGE_CASE_STRINGS,
    *("Slayer Dragoon", "Lupus Rex", "Musha", "Fire", "Mana Catalyst", "on", "mounted", "with"),
    *("x0", "99x", "7", "56/60", "0/0", "20 pts", "²", "٣", "Upgrades", "roster", "Guildsworn"),
    *("Size:", "Faction:", "Edition:", "Name:", "Checksum:", "Format:", "Unit,Qty,Mount,Leader\n"),
    *('mount=""', 'choice="a"', 'extra="{}"', 'upgrade="\\ud800"', "//", *"\n\n\n\t,,:()+'"),
]


def make_workbook_with_sheet(sheet):
    with zipfile.ZipFile(io.BytesIO(WORKBOOK)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    return make_zip(**parts | {"xl/worksheets/sheet1.xml": sheet})


def make_pdf_with_wrong_checksums():
    stream = zlib.compress(bytes(8 * MB))[:-4] + b"\xff" * 4
    return b"%PDF-1.7\n" + (b"stream\n" + stream + b"\nendstream\n") * 7 + b"%%EOF"


def make_code(payload):
    compressed = zlib.compress(payload, wbits=-15)
    return f"EF1{code.encode_base62(zlib.crc32(compressed).to_bytes(4) + compressed)}".encode()


REJECTED_INPUTS = {
    "empty": (lambda: b" \n", "is empty"),
    "picture": (lambda: b"\x89PNG\r\n", "picture is damaged"),
    "binary": (lambda: bytes(range(256)), "not text"),
    "empty docx": (lambda: make_zip(**{"word/document.xml": ""}), "damaged"),
    "slides": (lambda: make_zip(**{"ppt/presentation.xml": ""}), "not a workbook"),
    "blank pdf": (make_blank_pdf, "is empty"),
    "video": (lambda: b"\0\0\0\x20ftypisom" + bytes(2 * MB), "a video"),
    "doc": (lambda: OLE_SIGNATURE + "WordDocument".encode("utf-16-le"), "old Word document"),
    "large picture": (lambda: b"\x89PNG" + bytes(20 * MB), "20 MB for a picture"),
    "docx that swells": (
        lambda: make_zip(**{"word/document.xml": b" " * 60 * MB}),
        "unpacks to more",
    ),
    "deep html": (lambda: b"<div>" * 10_000, "150 levels"),
    "cut rtf": (lambda: rb"{\rtf1 Flameshaper\par", "cut off"),
    "rtf of many groups": (lambda: rb"{\rtf1" + b"{" * MB, "formatting codes"),
    "other link": (lambda: b"https://other.example/list/5", "never fetched"),
    "cut json": (lambda: write_json(PARTY).encode()[:90], "cut off"),
    "cut guild hall": (
        lambda: to_json_bytes(make_guild_hall_list("NEUTRAL", SHAPER))[:-30],
        "cut off",
    ),
    "cut workbook": (lambda: WORKBOOK[:-99], "cut off"),
    "cut pdf": (lambda: SHEET[:-99], "cut off"),
    "cut utf-16": (lambda: "Flameshaper".encode("utf-16")[:-1], "cut off"),
    "large": (lambda: b"a" * (MB + 1), "limit of 1 MB"),
    "many models": (lambda: b"999999999x Flameshaper", "limit of 100 models"),
    "many upgrades": (lambda: b"99x Flameshaper + Pouch + Pouch + Pouch", "limit of 200 upgrades"),
    "many words": (lambda: b"pouch " * 150_000, "limit of 6,000 words"),
    "many open quotes": (lambda: b'\\"' * 400_000, "limit of 6,000 words"),
    "many lines": (lambda: b"1\n" * 500_000, "limit of 6,000 lines"),
    "many cells": (lambda: b"Unit,Qty\n" + (b"a," * 80 + b"\n") * 5000, "30,000 filled cells"),
    "deep json": (lambda: b'{"x-a":' + b"[" * 500_000, "recursion limit"),
    "workbook that swells": (lambda: make_workbook_with_sheet(b" " * 60 * MB), "unpacks to more"),
    "workbook of many tags": (lambda: make_workbook_with_sheet(b"<c/>" * MB), "unpacks to more"),
    "pdf that swells": (lambda: make_blank_pdf(b" " * 60 * MB), "unpacks to more"),
    "pdf with wrong checksums": (make_pdf_with_wrong_checksums, "unpacks to more"),
    "workbook of many words": (
        lambda: make_workbook(**{name: [["pouch " * 301]] for name in "ABCDEFGHIJKLMNOPQRST"}),
        "limit of 6,000 words",
    ),
    "workbook of much text": (
        lambda: make_workbook(**{name: [["a" * 30_000]] * 20 for name in "AB"}),
        "limit of 1 MB of text",
    ),
    "code of many values": (lambda: make_code(b"[" + b"[]," * 300_000 + b"[]]"), "holds too much"),
    "code that swells": (lambda: make_code(b" " * 60 * MB), "unpacks to more"),
}


@pytest.mark.parametrize("case", REJECTED_INPUTS)
def test_parse_error_names_cause_within_memory_limit(parse_input, case):
    make_input, cause = REJECTED_INPUTS[case]
    data = make_input()
    tracemalloc.start()
    try:
        with pytest.raises(ParseError, match=cause):
            parse_input(data)
        assert tracemalloc.get_traced_memory()[1] < 50 * MB
    finally:
        tracemalloc.stop()


@pytest.fixture
def assert_parses_or_rejects(parse_input, catalogue):
    """Assert that input raises `ParseError` or gives a party that validates and round-trips."""

    def assert_input_is_handled(data):
        party = None
        with suppress(ParseError):
            party = parse_input(data).party
        if party:
            validate(party, catalogue)
            writer = WRITERS["json" if party.questions else "text"]
            assert parse_input(writer.write(party, catalogue)).party == party

    return assert_input_is_handled


@given(
    st.lists(st.lists(st.sampled_from(WORDS), max_size=25).map(" ".join), min_size=5, max_size=5)
)
def test_random_keywords_never_crash_parser(assert_parses_or_rejects, texts):
    for text in texts:
        assert_parses_or_rejects(text)


@given(st.binary(max_size=60) | st.text(max_size=60))
def test_random_bytes_never_crash_parser(assert_parses_or_rejects, data):
    assert_parses_or_rejects(data)


@pytest.mark.parametrize("format", [*WRITERS, "xlsx", "pdf"])
@given(data=st.data())
def test_corrupted_file_never_crashes_parser(assert_parses_or_rejects, catalogue, format, data):
    content = {"xlsx": WORKBOOK, "pdf": SHEET}.get(format) or WRITERS[format].write(
        PARTY, catalogue
    ).encode()
    start = data.draw(st.integers(0, len(content)))
    end = start + data.draw(st.integers(0, 8))
    assert_parses_or_rejects(content[:start] + data.draw(st.binary(max_size=8)) + content[end:])


@given(data=st.data())
def test_any_value_anywhere_in_a_guild_hall_file(assert_parses_or_rejects, data):
    def replace_random_value(part):
        if not isinstance(part, dict | list) or not part or data.draw(st.integers(0, 9)) == 9:
            return data.draw(values)
        key = data.draw(
            st.sampled_from(list(part)[::-1] if isinstance(part, dict) else range(len(part)))
        )
        part = part.copy()
        part[key] = replace_random_value(part[key])
        return part

    assert_parses_or_rejects(
        to_json_bytes(replace_random_value(make_guild_hall_list("SAND_KINGDOMS", SHAPER)))
    )


@given(st.lists(values, max_size=8))
def test_random_payload_with_valid_crc_never_crashes_parser(assert_parses_or_rejects, fields):
    assert_parses_or_rejects(make_code(to_json_bytes(["2026-08", HELIAN, 85, *fields])))
