"""The fonts and the stat strip."""

import base64
import io

import pytest
from fontTools.ttLib import TTFont
from lxml import html

from builder.fonts import WEB_FACE_NAMES, get_font_path, get_web_font_path
from builder.printing.cards.content import CardCell
from builder.site.templatetags.stats import stat_strip

POLISH_LETTERS = "ąćęłńóśźżĄĆĘŁŃÓŚŹŻ"
RUSSIAN_LETTERS = "Ёё" + "".join(map(chr, range(ord("А"), ord("я") + 1)))


def list_missing_letters(content, letters):
    code_points = TTFont(io.BytesIO(content)).getBestCmap()
    return [letter for letter in letters if ord(letter) not in code_points]


@pytest.mark.parametrize("face_name", WEB_FACE_NAMES)
def test_fonts_are_static_and_cover_polish_and_russian(client, face_name):
    assert "fvar" not in TTFont(io.BytesIO(get_font_path(face_name).read_bytes()))
    latin = get_web_font_path(face_name, "latin").read_bytes()
    assert base64.b64encode(latin) in client.get("/fonts/fonts.css").content
    extended = client.get(f"/fonts/{face_name}-extended.woff2").content
    assert list_missing_letters(latin, POLISH_LETTERS) == []
    assert list_missing_letters(extended, RUSSIAN_LETTERS) == []
    assert len(latin) < 21_000


@pytest.mark.django_db
def test_unknown_font_is_not_found(client):
    assert client.get("/fonts/unknown-extended.woff2").status_code == 404


def test_stat_strip_has_three_groups_and_marks_a_change(catalogue):
    cells = [CardCell(name, "8", "6" if name == "ARM" else "") for name in catalogue.edition.stats]
    strip = html.fromstring(stat_strip(cells, catalogue))
    assert [" ".join(group.xpath(".//dt/text()")) for group in strip] == [
        "STA SPD",
        "OFF DEF ACC INT AG",
        "T ARM HP M",
    ]
    [changed_cell] = strip.find_class("changed")
    assert changed_cell.text_content() == "ARM8, printed as 6"
