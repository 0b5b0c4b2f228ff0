"""Lists in screenshots, photos and scans. Each OCR run takes about 2 s of CPU time."""

import io
import json
import os
import sys
from importlib.util import find_spec

import pytest
import segno
from django.urls import reverse
from PIL import Image

from builder.lists.exceptions import MultipleListsError, ParseError
from builder.lists.extraction import ocr
from builder.lists.extraction.layout import TextBox
from builder.lists.formats.code import write_code
from builder.lists.tasks import render_page_images
from builder.parties.links import scan_qr_code
from tests.support.answers import list_profile_ids
from tests.support.list_files import SAMPLES_DIRECTORY, make_zip
from tests.support.list_samples import assert_sample_is_read
from tests.support.parties import HELIAN, make_leader, make_party
from tests.support.photos import encode_test_image

DIRECTORY = SAMPLES_DIRECTORY / "pictures"
SAMPLES = json.loads((DIRECTORY / "expected.json").read_bytes())
PARTY = make_party(HELIAN, make_leader("flameshaper"))
BLANK_PICTURE = encode_test_image(Image.new("RGB", (99, 99), "grey"), "PNG")

requires_ocr = pytest.mark.skipif(not find_spec("rapidocr"), reason="needs the pictures extra")


def make_qr_picture(*texts, format="PNG"):
    picture = Image.new("RGB", (400 * len(texts), 400), "white")
    for index, text in enumerate(texts):
        segno.make_qr(text).save(file := io.BytesIO(), kind="png", scale=6)
        picture.paste(Image.open(file), (400 * index, 0))
    return encode_test_image(picture, format)


@pytest.fixture
def set_recognized_lines(monkeypatch):
    """Replace the OCR engine's output, to test what is made of it."""

    def set_lines(*lines, extra_boxes=()):
        boxes = [TextBox(line, 300, 600, 30 * index, 20) for index, line in enumerate(lines)]
        monkeypatch.setattr(
            "builder.lists.media_parsing.recognize_text", lambda _: [*boxes, *extra_boxes]
        )

    return set_lines


@pytest.mark.slow
@requires_ocr
@pytest.mark.parametrize("name", [name for name in SAMPLES if SAMPLES[name]["lines"]])
def test_sample_is_read_and_needs_confirming(parse_input, catalogue, name):
    parse_result = parse_input((DIRECTORY / name).read_bytes())
    assert_sample_is_read(parse_result.party, SAMPLES[name], parse_input, catalogue)
    question_codes = [question.content.code for question in parse_result.party.questions]
    assert parse_result.is_from_qr_code == ("qr" in name)
    assert ("confirm-picture" in question_codes) != parse_result.is_from_qr_code


@pytest.mark.slow
@requires_ocr
def test_picture_without_a_list_is_rejected(parse_input):
    with pytest.raises(ParseError) as error:
        parse_input((DIRECTORY / "no-list.jpg").read_bytes())
    assert error.value.code == "no-list-in-picture"
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_text_around_the_list_is_reported(parse_input, set_recognized_lines):
    channels = [TextBox(name, 0, 90, 30 * n, 20) for n, name in enumerate(["news", "chat", "art"])]
    lines = ("Citadel Guard (Leader)", "Anari", "9:41", "oh and please swap out the guard for me")
    set_recognized_lines(*lines, extra_boxes=channels)
    parse_result = parse_input(BLANK_PICTURE)
    assert list_profile_ids(parse_result.party) == ["citadel-guard", "anari"]
    assert [note.line for note in parse_result.notes if note.kind == "skipped"] == [3, 4, 5, 6, 7]
    assert [question.line for question in parse_result.party.questions] == [None, 4]


@pytest.mark.parametrize("format", ["pdf", "docx"])
def test_scan_or_pasted_screenshot_goes_through_ocr(parse_input, set_recognized_lines, format):
    set_recognized_lines("Flameshaper (Leader)")
    files = {
        "pdf": make_qr_picture("https://club.example/s/events", format="PDF"),
        "docx": make_zip(**{"word/document.xml": "<x/>", "word/media/1.png": BLANK_PICTURE}),
    }
    parse_result = parse_input(files[format])
    assert (parse_result.format, list_profile_ids(parse_result.party)) == (format, ["flameshaper"])
    assert "confirm-picture" in [q.content.code for q in parse_result.party.questions]


@pytest.mark.parametrize("format", ["PNG", "PDF"])
def test_qr_code_is_scanned(db, format):
    link = f"https://site.example/l/{write_code(PARTY)}"
    parse_result = scan_qr_code(make_qr_picture("WIFI:S:club;;", link, format=format))
    assert (parse_result.party, parse_result.is_from_qr_code) == (PARTY, True)


@pytest.mark.parametrize("data", [BLANK_PICTURE, write_code(PARTY).encode()], ids=["png", "text"])
def test_scan_without_a_qr_code_is_rejected(db, data):
    with pytest.raises(ParseError) as error:
        scan_qr_code(data)
    assert error.value.code == "no-qr-code"


def test_two_sheets_in_one_photo_are_two_lists(parse_input):
    with pytest.raises(MultipleListsError) as error:
        parse_input(make_qr_picture(write_code(PARTY), "afwh:0s:a_a"))
    assert len(error.value.iter_lists()) == 2


def test_without_the_extra_only_qr_codes_are_read(parse_input, monkeypatch):
    for module_name in ("onnxruntime", "rapidocr", "pillow_heif"):
        monkeypatch.setitem(sys.modules, module_name, None)
    monkeypatch.setattr(ocr, "load_engine", ocr.load_engine.__wrapped__)
    assert parse_input(make_qr_picture(write_code(PARTY))).party == PARTY
    for data in (BLANK_PICTURE, (DIRECTORY / "photo-iphone.heic").read_bytes()):
        with pytest.raises(ParseError, match=r"eldfall\[pictures\]"):
            parse_input(data)


def test_picture_of_too_many_pixels_is_rejected(parse_input):
    with pytest.raises(ParseError) as error:
        parse_input(encode_test_image(Image.new("1", (6000, 6000)), "PNG"))
    assert (error.value.code, error.value.status) == ("too-many-pixels", 413)


def test_page_image_is_upright_bounded_and_without_metadata():
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x013B: "Photographer"})  # Orientation and Artist
    photo = encode_test_image(Image.new("RGB", (2000, 1000)), "JPEG", exif=exif, comment="Home")
    (jpeg,) = render_page_images(photo)
    assert Image.open(io.BytesIO(jpeg)).size == (800, 1600)
    assert b"Photographer" not in jpeg and b"Home" not in jpeg
    assert len(render_page_images(make_qr_picture("x", format="PDF"))) == 1
    assert render_page_images(b"Flameshaper") == []


def test_api_reads_a_picture_larger_than_a_form(client, db):
    picture = make_qr_picture(write_code(PARTY)) + bytes(5 * 2**20)
    response = client.post(reverse("api:read"), picture, content_type="image/png")
    assert response.json()["format"] == "picture"
